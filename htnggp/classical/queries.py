"""Joins over indexed facts, which choose their order as they go.

At each step the atom with the fewest matching facts is taken next, so a join fails at once where a
hand is not free, however many balls there are. Parts that share no variable are solved apart.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from math import inf
from typing import Protocol, TypeAlias

from htnggp.classical.conditions import (
    Atom,
    Condition,
    Rule,
    UnsupportedError,
    Values,
    Views,
    conjuncts,
    is_atom,
    text_of,
    unfolded,
)
from htnggp.logic.patterns import free_variables, independent_groups
from htnggp.logic.terms import is_variable, variables
from htnggp.worlds.store import Store

Test: TypeAlias = Callable[[Values], bool]
_Solver: TypeAlias = Callable[[Values], Iterable[None]]  # writes each solution into the values

_VETO = "the veto"  # no symbol holds a space
_DETOUR = 16  # the weight of a choice that binds no wanted variable, while some are unbound


class Relations(Protocol):
    """Where the facts of each predicate are kept, and the rules of those that are views."""

    views: Views

    def store_of(self, predicate: str) -> Store: ...

    def poll(self) -> None:
        """Called as a join works, so that a limit can end it."""


class Query:
    """Extends values for the `given` variables so that the conditions hold.

    A `veto` on some variables is asked as soon as they are bound. Solutions that differ only
    outside the `wanted` variables may be left out. It reads the stores as they are, so a loop that
    was suspended must be resumed in the state where it began.
    """

    def __init__(
        self,
        relations: Relations,
        conditions: Sequence[Condition],
        given: Collection[str] = (),
        wanted: Collection[str] | None = None,
        veto: tuple[Sequence[str], Test] | None = None,
    ) -> None:
        self._relations, self._veto = relations, veto
        conditions = [*conditions, (_VETO, *veto[0])] if veto else conditions
        self._wanted = set(free_variables(*conditions) if wanted is None else wanted)
        self._compiled = cache(self._compile)
        self._solve = self._compiled(tuple(conditions), frozenset(given))

    def rows(self, given: Values) -> Iterator[Values]:
        values = dict(given)
        return (dict(values) for _ in self._solve(values))

    def first(self, given: Values) -> Values | None:
        values = dict(given)
        for _ in self._solve(values):
            return values
        return None

    def _compile(self, parts: tuple[Condition, ...], known: frozenset[str]) -> _Solver:
        closed = [part for part in parts if known.issuperset(free_variables(part))]
        tests = list(map(self._test, closed))
        rest = [part for part in parts if part not in closed]
        groups = [tuple(group) for group in independent_groups(rest, dict.fromkeys(known, ""))]
        loops: list[_Solver] = []
        for group in groups:
            solver = self._branching(group, known)  # type: ignore[arg-type]
            is_wanted = not (self._wanted - known).isdisjoint(free_variables(*group))
            loops += [solver] * is_wanted
            if not is_wanted or groups[1:]:
                tests.append(partial(_has_solution, solver))
        inner = _nested(loops)

        def solve(values: Values) -> Iterable[None]:
            for test in tests:
                if not test(values):
                    return ()
            return inner(values)

        return solve if tests else inner

    def _test(self, part: Condition) -> Test:
        if self._veto and part[0] == _VETO:
            vetoes = self._veto[1]
            return lambda values: not vetoes(values)
        return compiled_test(self._relations, part)

    def _branching(self, parts: tuple[Condition, ...], known: frozenset[str]) -> _Solver:
        relations, options = self._relations, []
        unknown = self._wanted.intersection(free_variables(*parts)) - known
        for atom in parts:
            if is_atom(atom) and atom[0] not in relations.views:
                fixed = tuple(n for n in range(1, len(atom)) if _is_known(atom[n], known))
                index = relations.store_of(atom[0]).index(atom[0], fixed)
                key = (atom[0], *(atom[n] for n in fixed)) if fixed else None
                weight = _DETOUR if unknown and unknown.isdisjoint(atom) else 1
                after = cache(partial(self._after, atom, parts, known))
                options.append((index, key, atom[0], after, weight))
        if not options:
            raise UnsupportedError(f"nothing binds the variables of {text_of(parts[0])}")

        def solve(values: Values) -> Iterator[None]:
            relations.poll()
            least, fewest, chosen, get = inf, None, options[0][3], values.get
            for index, key, predicate, after, weight in options:
                facts = index.get(tuple(map(get, key, key)) if key else predicate)
                if not facts:
                    return
                if (cost := (len(facts) - 1) * weight) < least:
                    least, fewest, chosen = cost, facts, after
            slots, rest = chosen()
            for fact in fewest or ():
                for position, name in slots:
                    values[name] = fact[position]
                yield from rest(values)

        return solve

    def _after(
        self, atom: Atom, parts: tuple[Condition, ...], known: frozenset[str]
    ) -> tuple[list[tuple[int, str]], _Solver]:
        """The variables that an atom binds, by position, and the join of what is then left."""
        slots = [(n, atom[n]) for n in range(1, len(atom)) if not _is_known(atom[n], known)]
        names = {name for _, name in slots}
        repeats = len(names) < len(slots)  # then the atom stays, as a test
        rest = tuple(part for part in parts if part != atom or repeats)
        return slots, self._compiled(rest, known | names)


def _is_known(term: str, known: Collection[str]) -> bool:
    return not is_variable(term) or term in known


def _has_solution(solver: _Solver, values: Values) -> bool:
    for _ in solver(values):
        return True
    return False


def _nested(loops: Sequence[_Solver]) -> _Solver:
    if len(loops) < 2:
        return loops[0] if loops else lambda _: (None,)
    outer, inner = loops[0], _nested(loops[1:])
    return lambda values: (None for _ in outer(values) for _ in inner(values))


def compiled_test(relations: Relations, condition: Condition) -> Test:
    """Whether the condition holds, given values for all its free variables."""
    head, *parts = condition
    if head == "not":
        inner = compiled_test(relations, parts[0])
        return lambda values: not inner(values)
    if head == "=":
        left, right = parts
        return lambda values: values.get(left, left) == values.get(right, right)
    if head in ("and", "or"):
        tests = [compiled_test(relations, part) for part in parts]
        quantifier = all if head == "and" else any
        return lambda values: quantifier(test(values) for test in tests)
    if head == "exists":
        outer = tuple(free_variables(condition))
        return _by_rules(relations, [Rule(("", *outer), conjuncts(parts[1]))], ("", *outer))
    if head in relations.views:
        return _by_rules(relations, relations.views[head], condition)
    facts = relations.store_of(head).facts
    return lambda values: tuple(map(values.get, condition, condition)) in facts


def _by_rules(relations: Relations, rules: Sequence[Rule], atom: Atom) -> Test:
    cases = []
    for head, body in rules:
        for values, parts in unfolded(body, relations.views):
            pattern = [values.get(term, term) for term in head[1:]]
            cases.append((pattern, Query(relations, parts, variables(*pattern), ())))

    def test(values: Values) -> bool:
        objects = [values.get(term, term) for term in atom[1:]]
        for pattern, query in cases:
            given = matched(pattern, objects)
            if given is not None and query.first(given) is not None:
                return True
        return False

    return test


def matched(pattern: Sequence[str], objects: Sequence[str]) -> Values | None:
    """The values that turn a flat pattern into the objects, or None."""
    values: Values = {}
    for term, value in zip(pattern, objects, strict=False):
        if (values.setdefault(term, value) if term[0] == "?" else term) != value:
            return None
    return values
