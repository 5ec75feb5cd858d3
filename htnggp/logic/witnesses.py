"""Keeps the truth of formulas up to date while facts change, by watching a witness for each.

A true goal rests on one proof, and a false conjunction on one false literal. The goal is proved
again only when its witness changes, as with the watched literals of a SAT solver. Witnesses are
chosen at random: if n subgoals come true in any order, about log n of them are ever watched.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress
from random import Random
from typing import NamedTuple, TypeAlias, TypeVar

from htnggp.logic.changing_tables import ChangingTables
from htnggp.logic.clauses import Clause, clauses_of, is_atom, join
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.ordering import order_body
from htnggp.logic.patterns import Values, match
from htnggp.logic.sizes import Sizes
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    is_variable,
    name_of,
    signature,
    substitute,
    variables,
)

Item = TypeVar("Item")

# What a truth value rests on: a ground atom's value, there being no new fact of a kind, or all.
Reason: TypeAlias = "Term | Signature | None"
_EVERYTHING = None

_FEW = 8  # so many choices are tried in their own order
_STEPS_PER_ATOM, _STEPS_PER_QUESTION = 30, 50


class _Stage(NamedTuple):
    """Part of a body: a test of what is bound, then an atom that binds more, unless it is last."""

    test: Term
    binder: Term | None


class _Rule(NamedTuple):
    """A clause for goals that give some arguments. `given` is the head's pattern for those."""

    head: Term
    given: tuple[Term, ...]
    stages: Sequence[_Stage]


class _TooSlowError(Exception):
    """Looking for witnesses has cost more than they can save."""


class Witnesses:
    """Answers whether formulas hold in tables of one-argument atoms, such as `(true FACT)`.

    Compiled clauses are much faster than the search for a witness. So that search has an allowance
    of steps, and a formula that overdraws it is proved afresh after every change.
    """

    def __init__(self, tables: ChangingTables, dependencies: Dependencies, sizes: Sizes) -> None:
        self._tables, self._program = tables, tables.program
        self._dependencies, self._sizes = dependencies, sizes
        self._truth: dict[Term, bool] = {}
        self._watchers: defaultdict[Reason, set[Term]] = defaultdict(set)
        self._rules: dict[tuple[Signature, tuple[bool, ...]], list[_Rule]] = {}
        self._unwatched: set[Term] = set()
        self._chance = Random(0)
        clauses = (clause for group in dependencies.clauses.values() for clause in group)
        written = sum(1 + len(clause.atoms) + len(clause.tests) for clause in clauses)
        self._allowance = _STEPS_PER_ATOM * (written + len(tables.atoms))

    def holds(self, formula: Term) -> bool:
        """Whether a safe formula is true, for some values of its variables if it has any."""
        self._allowance += _STEPS_PER_QUESTION
        if formula not in self._truth and formula not in self._unwatched:
            try:
                self._watch(formula)
            except (_TooSlowError, RecursionError):
                self._unwatched.add(formula)
        if formula not in self._truth:
            ask = self._tables.solutions if variables(formula) else self._tables.holds
            self._remember(formula, bool(ask(formula)), [_EVERYTHING])
        return self._truth[formula]

    def forget(self, changed: Iterable[Term]) -> list[Term]:
        """Take note of atoms that were toggled. Returns the formulas that are now in doubt."""
        pending: list[Reason] = [_EVERYTHING]
        for atom in changed:
            pending += [atom, signature(atom[1])] if atom in self._tables.atoms else [atom]
        doubted = []
        while pending:
            for formula in self._watchers.pop(pending.pop(), ()):
                if self._truth.pop(formula, None) is not None:
                    doubted.append(formula)
                    pending.append(formula)
        return doubted

    def _remember(self, formula: Term, truth: bool, reasons: Iterable[Reason]) -> None:
        self._truth[formula] = truth
        for reason in reasons:
            self._watchers[reason].add(formula)

    def _watch(self, formula: Term) -> None:
        if variables(formula):
            rules = [self._rule(clause, ()) for clause in clauses_of("(query)", [formula])]
            self._prove(formula, rules, ())
        else:
            reasons: list[Reason] = []
            self._remember(formula, self._test(formula, reasons), reasons)

    def _prove(self, goal: Term, rules: Sequence[_Rule], given: tuple[Term, ...]) -> None:
        failures: list[Reason] = []
        proof = next(self._derive(rules, given, failures), None)
        self._remember(goal, proof is not None, failures if proof is None else proof[1])

    def _test(self, formula: Term, reasons: list[Reason]) -> bool:
        """Whether a ground formula is true. What the answer rests on is added to `reasons`."""
        name, parts = name_of(formula), arguments(formula)
        if name == "not":
            return not self._test(parts[0], reasons)
        if name in ("and", "or"):
            decisive, first = name == "or", len(reasons)
            for part in self._shuffled(parts):
                own = len(reasons)
                if self._test(part, reasons) == decisive:
                    del reasons[first:own]
                    return decisive
            return not decisive
        if not self._program.layer(formula):
            return self._tables.holds(formula)
        if self._dependencies.is_recursive(signature(formula)):
            reasons.append(_EVERYTHING)
            return self._tables.holds(formula)
        reasons.append(formula)
        if self._program.is_stored(formula):
            return formula in self._tables.atoms
        if formula not in self._truth:
            self._prove(formula, self._rules_for(formula, (True,) * len(parts)), parts)
        return self._truth[formula]

    def _derive(
        self, rules: Sequence[_Rule], given: tuple[Term, ...], failures: list[Reason]
    ) -> Iterator[tuple[Term, list[Reason]]]:
        """Each answer of the rules, with what it rests on. `failures` gains why none follow."""
        for rule in self._shuffled(rules):
            if (values := match(rule.given, given)) is not None:
                for solution, reasons in self._solve(rule.stages, values, failures):
                    yield substitute(rule.head, solution), reasons

    def _solve(
        self, stages: Sequence[_Stage], values: Values, failures: list[Reason]
    ) -> Iterator[tuple[Values, list[Reason]]]:
        (test, binder), reasons = stages[0], list[Reason]()
        if not self._test(substitute(test, values) if values else test, reasons):
            failures += reasons
        elif binder is None:
            yield values, reasons
        else:
            for found, support in self._bind(substitute(binder, values), failures):
                for solution, rest in self._solve(stages[1:], values | found, failures):
                    yield solution, reasons + support + rest

    def _bind(self, atom: Term, failures: list[Reason]) -> Iterator[tuple[Values, list[Reason]]]:
        """The values that make an atom true, one at a time, since the first is often enough."""
        program, is_changing = self._program, bool(self._program.layer(atom))
        if program.is_stored(atom):
            if is_changing:
                failures.append(_EVERYTHING if is_variable(atom[1]) else signature(atom[1]))
            names, rows = self._tables.rows(atom)
            for row in self._shuffled(rows):
                if (values := match(names, row)) is not None:
                    yield values, [substitute(atom, values)] if is_changing else []
            return
        known = tuple(not variables(part) for part in arguments(atom))
        given = tuple(compress(arguments(atom), known))
        if is_changing and not self._dependencies.is_recursive(signature(atom)):
            answers = self._derive(self._rules_for(atom, known), given, failures)
        else:
            reasons: list[Reason] = [_EVERYTHING] if is_changing else []
            failures += reasons
            tabled = self._tables[program.goal_number(atom, known)][given]
            answers = ((answer, reasons) for answer in self._shuffled(tabled))
        for answer, support in answers:
            if (values := match(atom, answer)) is not None:
                yield values, support

    def _rules_for(self, atom: Term, known: tuple[bool, ...]) -> list[_Rule]:
        mode = signature(atom), known
        if mode not in self._rules:
            clauses = self._dependencies.clauses[signature(atom)]
            self._rules[mode] = [self._rule(clause, known) for clause in clauses]
        return self._rules[mode]

    def _rule(self, clause: Clause, known: tuple[bool, ...]) -> _Rule:
        given = tuple(compress(arguments(clause.head), known))
        bound, stages, tests = set(variables(*given)), list[_Stage](), list[Term]()
        for literal in order_body(clause, bound, self._sizes, self._program.is_stored):
            if is_atom(literal) and not bound.issuperset(variables(literal)):
                stages.append(_Stage(join("and", tests), literal))
                bound.update(variables(literal))
                tests = []
            else:
                tests.append(literal)
        return _Rule(clause.head, given, [*stages, _Stage(join("and", tests), None)])

    def _shuffled(self, choices: Collection[Item]) -> Iterator[Item]:
        """The choices in a random order, which is drawn only as far as it is needed."""
        left = list(choices)[::-1]
        while left:
            self._program.poll()
            self._allowance -= 1
            if self._allowance < 0:
                raise _TooSlowError
            if len(choices) > _FEW:
                drawn = self._chance.randrange(len(left))
                left[drawn], left[-1] = left[-1], left[drawn]
            yield left.pop()
