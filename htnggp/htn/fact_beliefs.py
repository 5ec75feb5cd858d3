"""An actor's belief in a domain of facts. Each call costs only what has changed."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import Any

from htnggp.budget import never
from htnggp.errors import InputError, LimitError, suggestion
from htnggp.htn.beliefs import Belief, Changes, Prediction, Request, fulfil
from htnggp.htn.domain_problem import DomainProblem
from htnggp.htn.lifted import START
from htnggp.htn.planning import refusing_bare_goal, unread
from htnggp.logic.arithmetic import number_of
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.fact_sets import read_fact, two_values
from htnggp.model.numerics import is_value
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.model.tasks import GivenTerms, TaskNetwork

_MISSPELT = 0.7  # how alike two names must be
_read = lru_cache(maxsize=8192)(read_fact)


def sentences(given: Any, what: str) -> tuple[str, ...]:
    try:
        return TaskNetwork(subtasks=given).subtasks
    except InputError as error:
        cause = str(error).removeprefix("TaskNetwork: subtasks").lstrip(":[]0123456789 ")
        raise InputError(f"{what}: {cause}", "give KIF texts or tuples") from None


def _standard(facts: Any) -> list[str]:
    """Facts as the belief spells them."""
    texts = sentences(facts, "a state is a collection of facts") if facts else ()
    return [format_term(_read(text)) if text.startswith("(= ") else text for text in texts]


def _quantity(text: str) -> tuple[Term, Any] | None:
    return (_read(text)[1], number_of(_read(text)[2])) if text.startswith("(= ") else None


class FactBelief(Belief):
    """The problem is compiled at the first plan, and from then on only told what has changed."""

    def __init__(self, domain: Domain, problem: Problem) -> None:
        self._domain, self._problem = domain, problem
        self._situation = Situation(domain, problem, is_whole=False)
        self._facts = dict.fromkeys(map(format_term, self._situation.facts))
        self._known = set(self._facts)  # the same, in no order; two sets compare quickest
        self._values = {
            fact[1]: format_term(fact) for fact in self._situation.facts if is_value(fact)
        }
        self._compiled: DomainProblem | None = None
        self._untold: dict[str, None] = {}  # what has changed since it was last told
        self._unchecked = False
        self._objects: tuple[int, dict[str, str]] = 0, problem.objects
        self._expected: tuple[list[str], list[str]] = [], []

    def __getstate__(self) -> dict[str, Any]:
        """A copy compiles the problem again."""
        now = {"_problem": self.problem_now(), "_compiled": None, "_situation": None}
        return {**vars(self), **now, "_objects": (0, {})}

    def __setstate__(self, state: dict[str, Any]) -> None:
        situation = Situation(state["_domain"], state["_problem"], is_whole=False)
        vars(self).update(state, _situation=situation)

    def observe(self, state: GivenTerms) -> Changes:
        if isinstance(state, Mapping) and not all(state.values()):
            raise InputError(
                "a state is the facts that hold, and not a dict", "leave the others out"
            )
        try:
            given: Any = state if isinstance(state, set | frozenset) else None
            if given is None:
                state = _standard(state) if isinstance(state, str) else list(state)
                given = set(state)
        except TypeError:
            given = set(_standard(state or [state]))
        unknown = given - self._known
        others = _standard(unknown)
        # Counting spares a second pass over the state, if what is gone is what should be.
        gone = {text for text in self._expected[1] if text in self._known and text not in given}
        if len(given) - len(unknown) + len(gone) != len(self._known):
            gone = self._known - given
        gone.difference_update(others)
        for text in others:  # here a new value does not replace one that is also given
            old = self._values.get(_read(text)[1]) if text.startswith("(= ") else None
            if old not in (None, text) and old not in gone:
                raise two_values(_read(text)[1], *(number_of(_read(one)[2]) for one in (old, text)))
        return self._change(others, gone)

    def change(self, added: GivenTerms, removed: GivenTerms) -> Changes:
        return self._change(self._spelt(added), self._spelt(removed))

    def _spelt(self, given: Any) -> list[str]:
        """Facts, or one as a tuple. A name like a known one is refused, as a likely slip."""
        vocabulary = self._situation.vocabulary
        known = ChainMap(vocabulary.predicates, vocabulary.numerics.functions)
        is_one = isinstance(given, tuple) and given[1:] and isinstance(given[0], str)
        is_one = is_one and (
            given[0] == "=" or vocabulary.predicates.get(given[0]) == len(given) - 1
        )
        texts = _standard([given] if is_one else given)
        for fact in map(_read, texts):
            name = name_of(fact[1] if is_value(fact) else fact)
            is_new = name not in known and not (is_value(fact) and fact[1] in self._values)
            if is_new and (alike := get_close_matches(name, list(known), 1, _MISSPELT)):
                cure = f"did you mean `{alike[0]}`? If not, put such a fact in the problem's state"
                raise InputError(f"nothing in the domain or the problem is called `{name}`", cure)
        return texts

    def _change(self, added: Collection[str], removed: Iterable[str]) -> Changes:
        new = {text: _read(text) for text in added if text not in self._facts}
        values: dict[Term, str] = {}
        for text, fact in new.items():
            if is_value(fact) and (other := values.setdefault(fact[1], text)) != text:
                raise two_values(fact[1], number_of(_read(other)[2]), number_of(fact[2]))
        if self._compiled is None:
            self._unchecked = True
        elif new:
            self._situation.admit(new.values())
        gone = {text for text in removed if text in self._facts}.difference(added)
        gone.update(self._values[fluent] for fluent in values if fluent in self._values)
        for text in gone:
            del self._facts[text]
            if text.startswith("(= ") and is_value(fact := _read(text)):
                del self._values[fact[1]]
        self._facts.update(dict.fromkeys(new))
        self._known -= gone
        self._known.update(new)
        self._values.update(values)
        self._untold.update(dict.fromkeys((*gone, *new)))
        return set(filter(self._matters, (*gone, *new)))

    def _matters(self, text: str) -> bool:
        """Whether some formula may name the fact. A clock that none reads needs no repair."""
        situation, fact = self._situation, _read(text)
        numerics = situation.numerics
        if not is_value(fact):
            return name_of(fact) in situation.vocabulary.tested or bool(numerics.callbacks)
        name = name_of(fact[1])
        is_named = name in situation.metric.read or name in numerics.changed or numerics.callbacks
        return bool(is_named) and name not in situation.metric.counters

    def _up_to_date(self) -> DomainProblem:
        """The compiled problem, at the present state. No search may be under way."""
        if self._compiled is None:
            self._untold.clear()
            self._unchecked = False
            self._take(DomainProblem(self._domain, self.problem_now(), never))
        assert self._compiled is not None
        added = [_read(text) for text in self._untold if text in self._facts]
        if self._unchecked:
            self._situation.admit(added)
            self._unchecked = False
        self._compiled.restart([_read(t) for t in self._untold if t not in self._facts], added)
        self._untold.clear()
        return self._compiled

    def _take(self, compiled: DomainProblem) -> None:
        self._compiled, self._situation = compiled, compiled.situation

    def problem_now(self) -> Problem:
        """It keeps the objects that have been seen, since old tasks may name them."""
        objects = self._situation.objects
        if self._objects[0] != len(objects):
            constants = self._domain.constants
            self._objects = len(objects), {k: v for k, v in objects.items() if k not in constants}
        version = 2 if self._values else self._problem.version
        now = {"state": tuple(self._facts), "objects": self._objects[1], "version": version}
        return self._problem.model_copy(update=now)

    def predict(self, plan: Plan, step: int) -> Prediction | None:
        compiled = self._up_to_date()
        compiled.check_with(never)
        lifted = compiled.lifted
        lifted.facts.store.visit(START)
        found = lifted.world.transition(lifted.facts.encode(_read(plan.moves[step])))
        deleted, added = (
            [format_term(lifted.facts.decode(f)) for f in own] for own in (found or ((), ()))[:2]
        )
        self._expected = added, deleted
        changes = {text for text in deleted if text in self._facts}.difference(added)
        changes.update(text for text in added if text not in self._facts)
        changes = set(filter(self._matters, changes))
        return found and Prediction(changes, _quantity)

    def assume(self) -> Changes:
        return self._change(*self._expected)

    def planning(self, request: Request) -> Callable[[], Plan]:
        if self._compiled is not None:
            self._up_to_date()
        else:
            self._untold.clear()
            self._unchecked = False
        return partial(self._plan, self.problem_now(), request)

    def _plan(self, problem: Problem, request: Request) -> Plan:
        if self._compiled is None:
            try:
                self._take(DomainProblem(self._domain, problem, request.budget.check_clock))
            except LimitError as limit:
                return unread(request.budget, limit, problem)
        assert self._compiled is not None
        self._situation.problem = problem
        return fulfil(refusing_bare_goal(self._compiled), request, problem.goal is not None)

    def read_ban(self, action: Any) -> Term:
        [term] = map(parse_term, sentences([action], "an action"))
        arities = self._situation.vocabulary.actions
        if name_of(term) not in arities:
            cure = suggestion(name_of(term), arities, "only an action can be banned")
            raise InputError(f"the domain has no action `{name_of(term)}`", cure)
        if len(arguments(term)) not in (0, size := arities[name_of(term)]):
            cure = "give its name alone, or a variable such as ?x for any object"
            raise InputError(f"`{name_of(term)}` takes {size}, unlike {format_term(term)}", cure)
        return term

    def assign(self, tasks: GivenTerms) -> None:
        network = {"tasks": sentences(tasks, "the tasks"), "constraints": ()}
        problem = self._problem.model_copy(update=network)
        if (problem.tasks, ()) != (self._problem.tasks, self._problem.constraints):
            (self._compiled or self._situation).assign(problem)
            self._problem = problem

    def senses(self) -> Collection[str]:
        return [one.name for one in self._domain.operators if one.senses]
