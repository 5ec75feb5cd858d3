"""A classical problem as a one-role game, so that `solve` can search for its plan.

Each action is a move, and the goal ends the game with a score of 100. A type, and a predicate that
no action changes, is a static relation. One that only says where no piece is becomes a view.

    plan = htnggp.solve(htnggp.Game(rules_of(domain, problem)))
    actions = actions_of(domain, problem, plan.moves)
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from htnggp.errors import InputError
from htnggp.formats.gdl.keywords import KEYWORDS
from htnggp.formats.vacancies import Vacancy, vacancies
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import KEYWORDS as PDDL_KEYWORDS
from htnggp.logic.formulas import (
    Change,
    changes,
    free_variables,
    normal_form,
    of_type,
    of_types,
    read_formula,
)
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    parse_term,
    unused_name,
    variables,
)
from htnggp.model.domain import Domain, Problem
from htnggp.model.situation import Situation
from htnggp.model.tasks import Operator

_RESERVED = (*KEYWORDS, *PDDL_KEYWORDS, "random", "win", "achieve", "go-to", "finish", "nearer")
_UNSAFE = re.compile(r"[^a-z0-9_-]")


def rules_of(domain: Domain, problem: Problem) -> str:
    """A GDL sheet in KIF whose wins are the problem's plans, up to where the goal first holds."""
    return "\n".join(map(format_term, _Sheet(Situation(domain, problem)).rules())) + "\n"


def actions_of(domain: Domain, problem: Problem, moves: Iterable[str]) -> list[str]:
    """The ground actions for moves of that game, spelled as the domain and the problem do."""
    originals = _Symbols(Situation(domain, problem)).originals

    def action(move: Term) -> str:
        words = [name_of(move), *map(format_term, arguments(move))]
        if not all(word in originals for word in words):
            raise InputError(f"{format_term(move)} is no move of this problem's game")
        return format_term(compound(*(originals[word] for word in words)))

    return [action(parse_term(move.lower())) for move in moves]


class _Symbols:
    """Gives each name a symbol of its own, since GDL ignores case and reserves some words.

    A name keeps its spelling, in lower case, unless that is unsafe or taken.
    """

    def __init__(self, situation: Situation) -> None:
        self.originals: dict[str, str] = {}
        self._taken = set(_RESERVED)
        self._symbols: dict[tuple[str, str], str] = {}
        vocabulary = situation.vocabulary
        # These come first, so that moves can be read back without writing the rules.
        for kind, names in (("action", vocabulary.actions), ("object", vocabulary.objects)):
            self.originals |= {self.of(kind, name): name for name in names}

    def of(self, kind: str, name: str) -> str:
        if (kind, name) not in self._symbols:
            stem = _UNSAFE.sub("_", name.lower())
            if kind != "variable" and not stem[0].isalpha():
                stem = f"x{stem}"
            self._symbols[kind, name] = self.new(f"?{stem[1:]}" if kind == "variable" else stem)
        return self._symbols[kind, name]

    def new(self, stem: str) -> str:
        symbol = unused_name(stem, self._taken)
        self._taken.add(symbol)
        return symbol


class _Sheet:
    """Writes the rules. A condition that is no literal gets a relation of its own."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._symbols = _Symbols(situation)
        self._role = self._symbols.new("agent")
        self._vacancies = {one.vacant: one for one in vacancies(situation)}
        self._effects = {
            operator.name: [
                change
                for change in changes(read_formula(operator.effect))
                if name_of(change.atom) not in self._vacancies
            ]
            for operator in situation.domain.operators
        }
        every = [change for own in self._effects.values() for change in own]
        self._fluents = {name_of(change.atom): len(arguments(change.atom)) for change in every}
        self._deleted = {name_of(change.atom) for change in every if not change.adds}
        self._used_types: dict[str, None] = {}
        self._helpers: list[Term] = []
        self._numbers = count(1)

    def rules(self) -> Iterator[Term]:
        situation = self._situation
        yield "role", self._role
        for operator in situation.domain.operators:
            yield from self._action(operator)
        yield from self._frame()
        won = self._symbols.new("solved")
        yield _rule(won, self._body([normal_form(read_formula(situation.problem.goal))], {}))
        yield _rule("terminal", [won])
        yield _rule(("goal", self._role, "100"), [won])
        yield _rule(("goal", self._role, "0"), [("not", won)])
        yield from self._helpers
        for vacancy in self._vacancies.values():
            yield from self._view(vacancy)
        for kind in self._used_types:
            symbol = self._symbols.of("type", kind)
            yield from ((symbol, self._operand(name)) for name in situation.members(kind))
        for fact in (one for one in situation.facts if name_of(one) not in self._vacancies):
            yield ("init", self._atom(fact)) if name_of(fact) in self._fluents else self._atom(fact)

    def _action(self, operator: Operator) -> Iterator[Term]:
        types = operator.parameters
        move = compound(self._symbols.of("action", operator.name), *map(self._operand, types))
        precondition = normal_form(read_formula(operator.precondition))
        yield _rule(
            ("legal", self._role, move), self._body([precondition, *of_types(types)], types)
        )
        for change in self._effects[operator.name]:
            conditions = self._body(change.conjuncts(), types | change.parameters)
            yield _rule(self._outcome(change), [("does", self._role, move), *conditions])

    def _outcome(self, change: Change) -> Term:
        atom = self._atom(change.atom)
        return ("next", atom) if change.adds else self._deletion(name_of(change.atom), atom)

    def _deletion(self, predicate: str, atom: Term) -> Term:
        return compound(self._symbols.of("deletion", f"deleted-{predicate}"), *arguments(atom))

    def _frame(self) -> Iterator[Term]:
        """A fact stays unless it is deleted. An addition has a rule of its own, and so wins."""
        for name, arity in self._fluents.items():
            atom = self._atom(compound(name, *(f"?x{n}" for n in range(1, arity + 1))))
            kept = [("not", self._deletion(name, atom))] if name in self._deleted else []
            yield _rule(("next", atom), [("true", atom), *kept])

    def _view(self, vacancy: Vacancy) -> Iterator[Term]:
        """A spot is vacant unless a piece is on it. The spots are those of the start."""
        spot, taken = (self._symbols.new(word) for word in ("spot", "taken"))
        piece = compound(vacancy.piece, *(f"?x{n}" for n in range(1, vacancy.arity + 1)))
        here = self._operand(vacancy.spot(piece))
        yield _rule((taken, here), [("true", self._atom(piece))])
        vacant = self._atom((vacancy.vacant, vacancy.spot(piece)))
        yield _rule(vacant, [(spot, here), ("not", (taken, here))])
        for fact in self._situation.facts:
            if name_of(fact) in (vacancy.vacant, vacancy.piece):
                yield spot, self._operand(vacancy.spot(fact))

    def _operand(self, term: Term) -> str:
        return self._symbols.of("variable" if is_variable(term) else "object", name_of(term))

    def _atom(self, atom: Term) -> Term:
        name = self._symbols.of("predicate", name_of(atom))
        return compound(name, *map(self._operand, arguments(atom)))

    def _body(self, conditions: Iterable[Term], types: Mapping[str, str]) -> list[Term]:
        """The literals for conditions in normal form: first those that bind, and then the tests."""
        parts = [part for one in conditions for part in parts_of("and", one)]
        atoms = (part for part in parts if name_of(part) not in PDDL_KEYWORDS)
        everything = [of_type(name, "object") for name in variables(*atoms)]
        literals = [self._literal(part, types) for part in parts if part not in everything]
        return sorted(dict.fromkeys(literals), key=lambda one: name_of(one) in ("not", "distinct"))

    def _literal(self, formula: Term, types: Mapping[str, str]) -> Term:
        name, parts = name_of(formula), arguments(formula)
        if name == "not" and name_of(parts[0]) == "=":
            return "distinct", *map(self._operand, arguments(parts[0]))
        if name == "not":
            return "not", self._literal(parts[0], types)
        if name == "=":
            return "not", ("distinct", *map(self._operand, parts))
        if name == "sortof":
            kind = format_term(parts[2])
            self._used_types[kind] = None
            return self._symbols.of("type", kind), self._operand(parts[0])
        if name in ("or", "exists"):
            return self._helper(formula, types)
        return ("true", self._atom(formula)) if name in self._fluents else self._atom(formula)

    def _helper(self, formula: Term, types: Mapping[str, str]) -> Term:
        """An atom that is true just where a disjunction or an `exists` is."""
        free = {name: types.get(name, "object") for name in free_variables(formula)}
        name = self._symbols.new(f"condition-{next(self._numbers)}")
        head = compound(name, *map(self._operand, free))
        for case in arguments(formula) if name_of(formula) == "or" else [formula[2]]:
            self._helpers.append(_rule(head, self._body([case, *of_types(free)], free)))
        return head


def _rule(head: Term, body: list[Term]) -> Term:
    return ("<=", head, *body) if body else head
