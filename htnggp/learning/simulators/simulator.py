"""A world that is given by three of the caller's functions, and by no rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from typing import Any, TypeAlias

from htnggp.classical.conditions import Atom, text_of
from htnggp.errors import InputError
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import KEYWORDS
from htnggp.logic.terms import Term, format_term, parse_term, parse_terms, signature

Goal: TypeAlias = str | Iterable[str | tuple[Any, ...]]

_NAME = re.compile(r"[^\s()?][^\s()]*")
_FORM = 'write "(on a b)" or ("on", "a", "b")'


class Simulator:
    """A world to learn and plan in, given by functions and not by rules.

    `facts(state)` gives the facts that hold, and `actions(state)` the actions that apply, each as
    KIF text or a tuple. `step(state, action)` returns the state after one of those actions. It
    gets a deep copy, which it may change. `goal` lists the literals that a plan must make true.
    """

    def __init__(
        self,
        start: Any,
        *,
        facts: Callable[[Any], Iterable[Any]],
        actions: Callable[[Any], Iterable[Any]],
        step: Callable[[Any, Any], Any],
        goal: Goal | None = None,
        name: str = "simulator",
    ) -> None:
        for role, function in (("facts", facts), ("actions", actions), ("step", step)):
            if not callable(function):
                raise InputError(f"`{role}` must be a function, not {function!r:.200}")
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError(f"a simulator's name must be one word, not {name!r}")
        self.start, self.name = _copy(start), name
        self.goal = None if goal is None else _read_goal(goal)
        self._facts, self._actions, self._step = facts, actions, step

    def starting_from(self, state: Any, *, goal: Goal | None = None) -> Simulator:
        """The same world from another start, and with another goal if one is given."""
        return Simulator(
            state,
            facts=self._facts,
            actions=self._actions,
            step=self._step,
            goal=self.goal if goal is None else goal,
            name=self.name,
        )

    def __repr__(self) -> str:
        return f"<Simulator: {self.name}>"


def check_goal(simulator: Simulator) -> None:
    if simulator.goal is None:
        raise InputError(f"the simulator `{simulator.name}` has no goal", "give it a `goal`")


def facts_in(simulator: Simulator, state: Any) -> frozenset[Atom]:
    facts = _listed(simulator, "facts", simulator._facts, state)
    return frozenset([flat_atom(fact, "fact") for fact in facts])


def actions_in(simulator: Simulator, state: Any) -> dict[Atom, Any]:
    """Each action that applies, with the caller's own form of it."""
    actions = _listed(simulator, "actions", simulator._actions, state)
    return {flat_atom(action, "action"): action for action in actions}


def state_after(simulator: Simulator, state: Any, action: Any) -> Any:
    # One copy of both, since an action may hold a part of the state.
    state, own = _copy((state, action))
    with _noting(simulator, "step", action):
        after = simulator._step(state, own)
    if after is None:
        cause = f"`step` returned None for {text_of(flat_atom(action, 'action'))}"
        raise InputError(f"{cause}, which `actions` offered", "return the next state")
    return after


def _listed(simulator: Simulator, role: str, function: Callable[[Any], Any], state: Any) -> Any:
    with _noting(simulator, role):
        given = function(state)
        if isinstance(given, Iterator):  # a generator runs the caller's code only now
            given = list(given)
    return terms_in(given, f"what `{role}` returns")


@contextmanager
def _noting(simulator: Simulator, role: str, action: Any = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        which = "" if action is None else f", for the action {text_of(flat_atom(action, 'action'))}"
        error.add_note(f"raised by `{role}` of the simulator `{simulator.name}`{which}")
        raise


def _copy(state: Any) -> Any:
    try:
        return deepcopy(state)
    except TypeError as error:
        cure = "give its class a `__deepcopy__`, or keep that part outside the state"
        raise InputError(f"a simulator's state cannot be copied: {error}", cure) from error


def terms_in(given: object, subject: str) -> Iterable[Any]:
    """The members of a collection of facts or actions. One text may hold them all."""
    if isinstance(given, str):
        return [format_term(term) for term in parse_terms(given)]
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise InputError(f"{subject} must be a list or a set, not {given!r:.200}")
    return given


def flat_atom(value: object, kind: str) -> Atom:
    """Reads a `kind` of term, a fact or an action, which is a name and then objects."""
    if isinstance(value, tuple | list):
        return _of_words(tuple(map(str, value)), kind)
    if not isinstance(value, str):
        raise InputError(f"{value!r:.200} is no {kind}", _FORM)
    return _of_text(value, kind)


@lru_cache(maxsize=2**16)
def _of_text(text: str, kind: str) -> Atom:
    term = parse_term(text)
    return _of_words((term,) if isinstance(term, str) else tuple(map(format_term, term)), kind)


@lru_cache(maxsize=2**16)
def _of_words(words: tuple[str, ...], kind: str) -> Atom:
    if not words:
        raise InputError(f"an empty tuple is no {kind}", _FORM)
    subject = f"the {kind} ({' '.join(words)})"
    if words[0] in KEYWORDS:
        raise InputError(f"{subject} begins with a keyword", f"rename `{words[0]}`")
    for word in words:
        if not _NAME.fullmatch(word):
            cure = "a name has no space or parenthesis, and does not begin with `?`"
            raise InputError(f"`{word}` in {subject} is not a name", cure)
    return f"{words[0]}/{len(words) - 1}", *words[1:]


def _read_goal(goal: Goal) -> tuple[str, ...]:
    def term(value: Any) -> Term:
        is_listed = isinstance(value, tuple | list)
        return tuple(map(term, value)) if is_listed else parse_term(str(value))

    literals = []
    for given in terms_in(goal, "`goal`"):
        for part in parts_of("and", parse_term(format_term(term(given)))):
            is_negated = signature(part) == ("not", 1)
            atom = text_of(flat_atom(format_term(part[1] if is_negated else part), "goal literal"))
            literals.append(f"(not {atom})" if is_negated else atom)
    if not literals:
        raise InputError("the goal has no literal", "list some, or leave `goal` out")
    return tuple(literals)
