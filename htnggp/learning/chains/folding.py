"""Invents a recursive task, by folding a plan whose parts repeat the whole.

Some object is moved only once in the plan. That move splits it in two, and each half splits
likewise. If all the splits fit one pattern, the pattern is a method that calls itself. What a half
needs that its parent's move does not name, such as a spare peg, becomes an extra parameter.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from htnggp.classical.conditions import Atom, Condition, Values, ground, is_atom, text_of, written
from htnggp.classical.problems import Action
from htnggp.classical.queries import Query
from htnggp.classical.world import START, ClassicalWorld, Transition
from htnggp.learning.chains.writing import method_of
from htnggp.logic.paths import breadth_first
from htnggp.logic.patterns import free_variables, words_of
from htnggp.logic.terms import Term, compound, name_of, substitute, unused_name, variables
from htnggp.model.tasks import After, Method
from htnggp.refiners.stored_methods import as_subtask
from htnggp.refiners.tasks import ACHIEVE

_MOST_STATES, _MOST_MOVES = 2200, 12  # of a level whose shortest plan is looked for; in one state
_LEAST_HEIGHT = 3
_MOST_EXTRAS = 2


@dataclass
class _Call:
    """A part of the plan that begins in `state`: its pivotal move's values, and its halves."""

    state: int
    values: Values
    halves: tuple[_Call | None, _Call | None]

    def all(self) -> Iterator[_Call]:
        yield self
        for half in filter(None, self.halves):
            yield from half.all()

    @property
    def height(self) -> int:
        return 1 + max((half.height for half in self.halves if half), default=0)


def folded_methods(world: ClassicalWorld) -> list[Method]:
    """The methods of a recursion that gives a small level's shortest plan, if there is one."""
    if len(world.problem.actions) != 1:
        return []
    plan, action = _shortest_plan(world), world.problem.actions[0]
    for subject in free_variables(*action.precondition) if plan else ():
        root = _split(plan or (), subject)
        is_deep = root and root.height >= _LEAST_HEIGHT
        if root and is_deep and (methods := _Folding(world, action, root).methods()):
            return methods
    return []


def _shortest_plan(world: ClassicalWorld) -> list[Transition] | None:
    [action] = world.problem.actions
    query = Query(world, action.precondition)

    def successors(state: int) -> Iterator[tuple[Transition, int]]:
        world.visit(state)
        moves = dict.fromkeys(substitute(action.move, row) for row in query.rows({}))
        found = (world.transition(state, move) for move in moves if len(moves) <= _MOST_MOVES)
        return ((one, one.after) for one in found if one)

    for _, path in zip(range(_MOST_STATES), breadth_first([START], successors), strict=False):
        world.budget.check()
        if all(world.holds(path.end, goal) for goal in world.problem.goals):
            return path.steps
    return None


def _split(plan: Sequence[Transition], subject: str) -> _Call | None:
    """None unless the plan and each of its parts has just one subject that moves only once."""
    counts = Counter(step.values[subject] for step in plan)
    pivots = [number for number, step in enumerate(plan) if counts[step.values[subject]] == 1]
    if len(pivots) != 1:
        return None
    parts = plan[: pivots[0]], plan[pivots[0] + 1 :]
    first, second = (_split(part, subject) if part else None for part in parts)
    if bool(first) != bool(parts[0]) or bool(second) != bool(parts[1]):
        return None
    return _Call(plan[0].before, dict(plan[pivots[0]].values), (first, second))


class _Folding:
    """Anti-unifies the calls: finds where each parameter of each half gets its value."""

    def __init__(self, world: ClassicalWorld, action: Action, root: _Call) -> None:
        self._world, self._action, self._root = world, action, root
        self._parents = [call for call in root.all() if any(call.halves)]
        self._sides = [side for side in (0, 1) if root.halves[side]]
        self._parameters = free_variables(*action.precondition)
        self._extras: list[str] = []
        self._links: dict[str, list[Condition]] = {}  # each local variable, and what binds it
        self._static = [one for one in world.problem.facts if one[0] not in world.problem.fluents]

    def methods(self) -> list[Method]:
        if any(
            bool(call.halves[s]) != (s in self._sides) for call in self._parents for s in (0, 1)
        ):
            return []
        sources: dict[tuple[int, str], str] = {}
        for name in self._parameters:  # extras are appended as they are found
            for side in self._sides:
                if (source := self._source(side, name)) is None:
                    return []
                sources[side, name] = source
        return list(self._written(sources))

    def _facts(self, call: _Call) -> set[Atom]:
        self._world.visit(call.state)
        return self._world.store.facts.union(self._static)

    def _source(self, side: int, name: str) -> str | None:
        """The parent's variable that always has the value of this parameter of a half."""
        halves = ((call, call.halves[side]) for call in self._parents)
        cases = [(call, half.values[name]) for call, half in halves if half and name in half.values]
        for own in [*self._parameters, *self._links]:
            if all(call.values[own] == value for call, value in cases):
                return own
        if name in self._extras:
            return None
        taken = [*self._parameters, *self._links]
        if link := self._link(cases, new := unused_name(f"?next-{name[1:]}", taken)):
            self._links[new] = link
        elif len(self._extras) < _MOST_EXTRAS:
            self._extras.append(new := unused_name("?spare", taken))
            self._parameters.append(new)
        else:
            return None
        for call, value in cases:
            call.values[new] = value
        return new

    def _link(self, cases: Sequence[tuple[_Call, str]], new: str) -> list[Condition] | None:
        """Conditions that always lead from one of the parent's values to just this one.

        They are a binary atom; or if that is an order, such as `smaller`, the very next in it.
        """
        predicates = sorted({fact[0] for fact in self._facts(self._root) if len(fact) == 3})
        for is_order, name, own, way in product(
            (False, True), predicates, self._parameters, (1, -1)
        ):
            link: list[Condition] = [(name, *(new, own)[::way])]
            if is_order:
                between = (name, *(new, "?between")[::way]), (name, *("?between", own)[::way])
                link.append(("not", ("exists", ("?between",), ("and", *between))))
            query = Query(self._world, link, [own])
            if all(self._values_of(query, call, new) == [value] for call, value in cases):
                return link
        return None

    def _values_of(self, query: Query, call: _Call, name: str) -> list[str]:
        self._world.visit(call.state)
        return [row[name] for row in query.rows(call.values)]

    def _guards(self) -> list[Condition]:
        """What is true of the parameters at the start of every call, with the extras all apart."""
        names = {self._root.values[name]: name for name in self._parameters}
        atoms = [ground(fact, names) for fact in sorted(self._facts(self._root))]
        found: list[Condition] = [
            atom
            for atom in atoms
            if atom[1:] and variables(atom) == [*dict.fromkeys(atom[1:])]
            if all(ground(atom, call.values) in self._facts(call) for call in self._parents)
        ]
        pairs = product(self._extras, self._parameters)
        return found + [
            ("not", ("=", extra, other))
            for extra, other in pairs
            if all(call.values[extra] != call.values[other] for call in self._parents)
        ]

    def _written(self, sources: dict[tuple[int, str], str]) -> Iterator[Method]:
        action, root, links = (
            self._action,
            self._root,
            [one for own in self._links.values() for one in own],
        )
        name, move = f"{name_of(action.move)}-all", as_subtask(action.move)
        task = compound(name, *self._parameters)
        goals = (
            one for one in action.adds if ground(one, root.values) in self._world.problem.goals
        )
        aim, guards = next(goals, None), self._guards()
        if aim is None or not set(self._parameters) <= set(variables(aim, *guards)):
            return

        def half(side: int) -> list[Term]:
            own = [sources[side, one] for one in self._parameters if side in self._sides]
            return [compound(name, *own)] if own else []

        after = [After(literal=text_of(aim))]
        wanted = ACHIEVE[0], written(aim)
        yield method_of(
            f"{words_of(wanted[1])}-by-{name}", wanted, map(written, guards), [task], after
        )
        yield method_of(f"{name}-in-parts", task, map(written, links), [*half(0), move, *half(1)])
        nothing = "not", ("exists", tuple(self._links), ("and", *filter(is_atom, links)))
        yield method_of(f"{name}-at-once", task, [written(nothing)] if links else [], [move])
