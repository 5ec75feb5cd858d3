"""Which static relations are functional, transitive, cyclic, or successor chains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from htnggp.budget import Check
from htnggp.formats.gdl.keywords import GAME_RELATIONS, GOAL, LEGAL, NEXT, TERMINAL
from htnggp.logic.graphs import components
from htnggp.logic.terms import Signature, Term, arguments, compound, signature, variables
from htnggp.worlds.engine import Engine

_SHORTEST_CHAIN = 3

Rows = Sequence[tuple[Term, ...]]


@dataclass(frozen=True)
class StaticRelation:
    """A static relation's rows, and the orders that they give.

    `chain` lists its values in order, if it (or it with one argument fixed) is a successor.
    `slices` are the chains that it holds where a rule fixes all but two of its arguments.
    """

    signature: Signature
    rows: Rows
    properties: tuple[str, ...]
    chain: tuple[Term, ...]
    slices: tuple[tuple[Term, ...], ...]


def static_relations(engine: Engine, check: Check) -> list[StaticRelation]:
    """Those that play depends on, and that are small enough to list."""
    dependencies = engine.rulebook.dependencies
    changing = engine.rulebook.changing
    tables = {}
    for name, arity in sorted(
        dependencies.needed_by([NEXT, LEGAL, GOAL, TERMINAL]) - changing - {*GAME_RELATIONS}
    ):
        if arity and " " not in name and engine.prover.is_listable((name, arity)):
            atom = compound(name, *(f"?{position}" for position in range(arity)))
            tables[name, arity] = engine.prover.solutions(frozenset(), atom, check)
    chains = {
        relation: max(_chains(rows), key=len, default=()) for relation, rows in tables.items()
    }
    calls: defaultdict[Signature, dict[Term, None]] = defaultdict(dict)
    for clause in engine.rulebook.clauses:
        for atom, _ in clause.mentions():
            calls[signature(atom)][atom] = None
    numbers = {value for chain in chains.values() for value in chain}
    return [
        StaticRelation(
            relation,
            rows,
            tuple(_properties(rows, chains[relation], numbers, check)),
            chains[relation],
            tuple(dict.fromkeys(_slices(rows, calls[relation], check))),
        )
        for relation, rows in tables.items()
        if rows
    ]


def _chains(rows: Rows) -> Iterator[tuple[Term, ...]]:
    slices: defaultdict[object, list[tuple[Term, ...]]] = defaultdict(list)
    for row in rows:
        if len(row) == 2:
            slices[None].append(row)
        for fixed in (1, 0) if len(row) == 3 else ():
            slices[fixed, row[fixed]].append(row[:fixed] + row[fixed + 1 :])
    for pairs in slices.values():
        successor = {pair[0]: pair[1] for pair in pairs}
        firsts = successor.keys() - successor.values()
        if len(firsts) == 1 and len(pairs) == len(successor) == len(set(successor.values())):
            chain = list(firsts)
            while chain[-1] in successor:
                chain.append(successor[chain[-1]])
            if len(chain) == len(pairs) + 1 >= _SHORTEST_CHAIN:
                yield tuple(chain)


def _slices(rows: Rows, calls: Iterable[Term], check: Check) -> Iterator[tuple[Term, ...]]:
    shapes = dict.fromkeys(
        tuple(None if variables(part) else part for part in arguments(call)) for call in calls
    )
    for shape in shapes:
        if len(shape) > 2 and shape.count(None) == 2:
            check()
            yield from _chains(
                [
                    tuple(value for value, fixed in zip(row, shape, strict=True) if fixed is None)
                    for row in rows
                    if all(fixed in (None, value) for value, fixed in zip(row, shape, strict=True))
                ]
            )


def _properties(
    rows: Rows, chain: Sequence[Term], numbers: Collection[Term], check: Check
) -> Iterator[str]:
    arity = len(rows[0])
    if arity > 1 and len({row[:-1] for row in rows}) == len(rows) > 1:
        yield "functional"
    if all(value in numbers for row in rows for value in row):
        yield "numeric"
    if arity != 2:
        return
    if chain:
        yield "successor"
    after: defaultdict[Term, set[Term]] = defaultdict(set)
    for before, value in rows:
        after[before].add(value)
    check()
    paths = [(before, value) for before, value in rows if value in after]
    if paths and all(after[value] <= after[before] for before, value in paths):
        yield "transitive"
    if any(len(cycle) > 1 for cycle in components(list(after), lambda value: after.get(value, ()))):
        yield "cyclic"
