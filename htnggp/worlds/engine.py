"""A game over terms: its prover, its circuit, and the reading of what callers write."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from time import monotonic

from htnggp.budget import Budget, Check, never
from htnggp.circuit.asp import OWN_GOAL
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.grounding import GrounderError, ground
from htnggp.errors import IllegalMoveError, InputError, LimitError
from htnggp.files import Source
from htnggp.formats.gdl.keywords import DOES, KEYWORDS, TRUE, set_apart
from htnggp.formats.gdl.reader import read_sheet, read_terms
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.formats.gdl.validation import malformed
from htnggp.logic.clauses import CONNECTIVES, Clause, clauses_of, is_atom, join
from htnggp.logic.terms import (
    Facts,
    Term,
    arguments,
    compound,
    format_term,
    name_of,
    signature,
    variables,
)
from htnggp.worlds.prover import Prover
from htnggp.worlds.state import State

_SHARE_OF_TIME_FOR_GROUNDING = 0.5
_SECONDS_PER_GATE = 2e-5
_MOVES_SHOWN = 12


class Engine:
    """What the rest of htnggp needs from a game, over terms and not strings."""

    def __init__(self, source: Source) -> None:
        self.rulebook = Rulebook(read_sheet(source))
        self.prover = Prover(self.rulebook)
        self._ground: GroundGame | None = None

    def terms(self, texts: str | Iterable[str], what: str) -> list[Term]:
        """The terms in one text, or in several."""
        terms = []
        for text in [texts] if isinstance(texts, str) or not isinstance(texts, Iterable) else texts:
            if not isinstance(text, str):
                raise InputError(f"a {what} must be a string, not {text!r}")
            source = Source.of(f"<{what}>", text)
            terms += read_terms(source, self.rulebook.sheet.spelling, is_query=what == "query")
        return terms

    def term(self, text: str, what: str) -> Term:
        terms = self.terms(text, what)
        if len(terms) != 1 or variables(*terms):
            raise InputError(f"`{text}` is not one {what}", "write one term with no variables")
        return terms[0]

    def role(self, name: str | None) -> Term:
        roles = self.rulebook.roles
        role = roles[0] if name is None else self.term(name, "role")
        if role not in roles:
            raise InputError(f"`{name}` is not a role", f"use one of: {_listed(roles)}")
        return role

    def facts(self, state: Iterable[str] | str) -> Facts:
        if isinstance(state, State):
            return state._facts
        facts = [
            fact[1] if name_of(fact) in ("true", "init") and len(fact) == 2 else fact
            for fact in self.terms(state, "fact")
        ]
        known = self.rulebook.kinds_of_fact
        for fact in facts:
            if variables(fact):
                raise InputError(f"the fact {format_term(fact)} holds a variable")
            if signature(fact) not in known:
                kinds = ", ".join(f"{name}/{arity}" for name, arity in sorted(known))
                cause = f"the rules know no fact like {format_term(fact)}"
                raise InputError(cause, f"they have {kinds}")
        return frozenset(facts)

    def condition(self, goal: str | Iterable[str]) -> Term:
        """A safe formula about a state. A bare fact stands for `(true FACT)`."""
        parts = [self._wrap_facts(term) for term in self.terms(goal, "query")]
        if not parts:
            raise InputError("the query is empty", "write one such as `(legal ?p ?m)`")
        formula = join("and", parts)
        for clause in clauses_of(("query", *variables(formula)), [formula]):
            for name in clause.unbound():
                cure = "bind it with a positive literal"
                raise InputError(f"unsafe query: nothing binds {name}", cure)
        return formula

    def _wrap_facts(self, formula: Term) -> Term:
        if fault := malformed(formula):
            raise InputError(*fault)
        if name_of(formula) == "distinct":
            return formula
        if not is_atom(formula):
            return compound(name_of(formula), *map(self._wrap_facts, arguments(formula)))
        relation = signature(set_apart(formula))
        if relation in self.rulebook.dependencies.component_of or relation in (TRUE, DOES):
            if relation in self.rulebook.dependencies.resting_on([DOES]):
                cause = f"`{name_of(formula)}` depends on a move, and a query is about a state"
                raise InputError(cause)
            return set_apart(formula)
        if relation in self.rulebook.unfolded:
            cause = f"`{name_of(formula)}` rests on an unsafe rule, so it cannot be queried"
            raise InputError(cause, "`htnggp check` shows the rule")
        name, arity = signature(formula)
        if (name, arity) in self.rulebook.kinds_of_fact:
            return ("true", formula)
        raise InputError(f"the rules have no relation or fact `{name}` of arity {arity}")

    def plain(self, formula: Term) -> Term:
        """The formula without the `true` wrappers that `condition` would put back."""
        if isinstance(formula, tuple) and formula[0] in CONNECTIVES:
            return formula[0], *map(self.plain, formula[1:])
        if signature(formula) != TRUE:
            return formula
        fact = formula[1]
        is_relation = signature(set_apart(fact)) in self.rulebook.dependencies.component_of
        return formula if is_relation or name_of(fact) in (*KEYWORDS, "<=") else fact

    def answers(self, facts: Facts, formula: Term, budget: Budget) -> list[dict[str, str]]:
        rows = self.prover.solutions(facts, formula, budget.check_clock)
        written = sorted(tuple(map(format_term, row)) for row in rows)
        return [dict(zip(variables(formula), row, strict=True)) for row in written]

    def play(self, facts: Facts, moves: Sequence[Term], check: Check = never) -> Facts:
        """The next state, if the game goes on and each role's move is legal."""
        if self.prover.is_terminal(facts, check):
            raise IllegalMoveError(f"{_listed(moves)} cannot be played: the game is over")
        for role, move in zip(self.rulebook.roles, moves, strict=True):
            if not self.prover.is_legal(facts, role, move, check):
                legal = self.prover.legal(facts, role)
                raise IllegalMoveError(
                    f"{format_term(move)} is not legal for {format_term(role)}; "
                    f"the legal moves are: {_listed(legal) or 'none'}"
                )
        return self.prover.next(facts, moves, check)

    def known_ground(self, start: Facts) -> GroundGame | None:
        """The circuit, if one that covers `start` has been built."""
        game = self._ground
        return game if game is not None and game.covers(start) else None

    def ground(
        self, start: Facts, budget: Budget, goal: Term | None = None, meanwhile: Check = never
    ) -> GroundGame | None:
        """The circuit for play from `start`, or None, with a notice that says why there is none.

        `meanwhile` is called again and again while clingo works, and gives up by `LimitError`.
        """
        if goal is None and (known := self.known_ground(start)):
            return known
        deadline = monotonic() + budget.seconds_left * _SHARE_OF_TIME_FOR_GROUNDING

        def check() -> None:
            budget.check_clock()
            if monotonic() > deadline:
                raise LimitError("grounding takes more than half of the time")

        budget.report("grounding the rules")
        own_goal: list[Clause] = [] if goal is None else clauses_of(OWN_GOAL, [goal])
        try:
            rules = ground(self.rulebook, start, own_goal, budget.bytes, check, meanwhile)
            game = GroundGame(rules, self.rulebook.roles, check)
            # Tapes and analyses take time for each gate too, in steps that cannot be interrupted.
            if len(game.circuit.left) * _SECONDS_PER_GATE > budget.seconds_left:
                raise LimitError("the circuit is too large for the time that is left")
        except (LimitError, RecursionError) as error:
            cause = str(error) if isinstance(error, LimitError) else "the rules nest too deeply"
            if isinstance(error, GrounderError):
                budget.fault = cause
            budget.check_clock()
            budget.report(f"the slower prover stands in for the circuit: {cause}", is_notice=True)
            return None
        if goal is None:
            self._ground = game
        return game


def _listed(terms: Sequence[Term]) -> str:
    more = f" and {len(terms) - _MOVES_SHOWN} more" if len(terms) > _MOVES_SHOWN else ""
    return " ".join(map(format_term, terms[:_MOVES_SHOWN])) + more
