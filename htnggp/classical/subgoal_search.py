"""Searches for single goals, to show the learner how it is done.

The search sees no walking: a step of it is a route and then one move. It keeps only states that
show a new fact, or failing that a new pair (iterated width; Lipovetzky and Geffner 2012). So other
goals' objects add to its work, but do not multiply it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import combinations
from random import Random
from typing import TypeAlias

from htnggp.classical.conditions import Atom, Condition, atom_of, ground, opposite
from htnggp.classical.level import Level
from htnggp.classical.queries import Query
from htnggp.classical.routes import reachable
from htnggp.classical.world import Transition
from htnggp.logic.paths import breadth_first
from htnggp.logic.terms import Term, signature, substitute

_WIDTHS = (1, 2, None)

_Moves: TypeAlias = Sequence[Transition]


class SubgoalSearch:
    """Finds plans with few moves other than walking. It gives up after `most_states`."""

    def __init__(self, level: Level, most_states: int) -> None:
        self._world, self._routes, self._most_states = level.world, level.routes, most_states
        self.successors = cache(self._expand)
        self._queries: list[tuple[Term, tuple[Atom, ...], Query]] = []
        steps = {step.move for step in level.routes.steps}
        # The simplest action first: it leaves the fewest choices to get wrong.
        for action in sorted(self._world.problem.actions, key=lambda one: len(one.variables)):
            is_walk = action.move in steps and len(action.effects) == 2
            effects = (one.conditions for one in action.effects if one.adds)
            for more in () if is_walk else dict.fromkeys([(), *effects]):
                self._add_queries(action.move, [*action.precondition, *more])
        kinds = self._world.problem.kinds
        counts = Counter(kinds.values())
        self._odd = {name for name, own in kinds.items() if counts[own] == 1}

    def _add_queries(self, move: Term, conditions: Sequence[Condition]) -> None:
        """One for each choice of the places that are still to be walked to."""
        places = [one for one in conditions if self._routes.has_steps(one)]
        for size in range(len(places) + 1):
            for far in combinations(places, size):
                parts = [reachable(one) if one in far else one for one in conditions]
                self._queries.append((move, far, Query(self._world, parts)))

    def plans(
        self, start: int, goals: Sequence[Condition], protected: Collection[Condition] = ()
    ) -> Iterator[tuple[Condition, _Moves]]:
        """A plan for each of the goals that it can find one for, the easiest first.

        All are looked for in one search, which leaves the `protected` literals true.
        """
        left = [goal for goal in goals if not self._world.holds(start, goal)]
        budget = self._world.budget
        for width in _WIDTHS:
            spent, novelty = 0, _Novelty(start, width)
            paths = breadth_first([start], partial(self._novel, novelty, protected))
            while left and spent <= self._most_states:
                budget.check()
                before, path = budget.states, next(paths, None)
                if path is None:
                    break
                ends = [(goal, self._finish(path.end, goal)) for goal in left]
                spent += budget.states - before
                for goal, last in ends:
                    if last is not None:
                        left.remove(goal)
                        yield goal, [step for moves in (*path.steps, last) for step in moves]
            if spent > self._most_states:
                return

    def _novel(
        self, novelty: _Novelty, protected: Collection[Condition], state: int
    ) -> Iterator[tuple[_Moves, int]]:
        for moves in self.successors(state):
            made = [one for step in moves for one in step.made_true()]
            made = [one for one in made if not self._routes.is_place(atom_of(one))]
            is_safe = not any(opposite(one) in protected for one in made)
            if is_safe and novelty.admits(state, moves[-1].after, made):
                yield moves, moves[-1].after

    def wander(self, state: int, turns: int, chance: Random) -> int:
        """The state after so many random moves, each with the walk that leads to it."""
        for _ in range(turns):
            options = self._options(state)
            kinds = sorted({signature(move) for move, _ in options})
            kind = chance.choice(kinds) if kinds else None
            own = [one for one in options if signature(one[0]) == kind]
            if own and (moves := self._played(state, *chance.choice(own))):
                state = moves[-1].after
        return state

    def _finish(self, state: int, goal: Condition) -> _Moves | None:
        if self._world.holds(state, goal):
            return []
        return self._walk(state, [goal]) if self._routes.is_place(goal) else None

    def _walk(self, state: int, places: Sequence[Atom]) -> list[Transition] | None:
        found: list[Transition] = []
        for place in places:
            self._world.visit(state)
            moves = self._routes.moves(place) if self._routes.is_place(place) else None
            if not moves or not (steps := self._world.transitions(state, moves)):
                return None
            found += steps
            state = steps[-1].after
        return found

    def _options(self, state: int) -> list[tuple[Term, tuple[Atom, ...]]]:
        """Each move that might be made, with the places to go to first."""
        self._world.visit(state)
        options = [
            (substitute(move, row), tuple(ground(place, row) for place in far))
            for move, far, query in self._queries
            for row in query.rows({})
        ]
        return list(dict.fromkeys(options))

    def _played(self, state: int, move: Term, places: Sequence[Atom]) -> _Moves:
        self._world.poll()
        if (walk := self._walk(state, places)) is None:
            return ()
        last = self._world.transition(walk[-1].after if walk else state, move)
        return [*walk, last] if last else ()

    def _expand(self, state: int) -> list[_Moves]:
        """The nearest first; and of equals, a move to an odd object, such as the table."""
        options = sorted(self._options(state), key=lambda one: self._odd.isdisjoint(one[0]))
        found = (self._played(state, *option) for option in options)
        return sorted(filter(None, found), key=len)


class _Novelty:
    """Admits a state that makes some `width` literals true together for the first time."""

    def __init__(self, start: int, width: int | None) -> None:
        self._width = width
        self._seen: set[frozenset[Condition]] = set()
        self._changes: dict[int, frozenset[Condition]] = {start: frozenset()}

    def admits(self, before: int, after: int, made: Sequence[Condition]) -> bool:
        if self._width is None:
            return True
        changes = self._changes[before].difference(map(opposite, made)).union(made)
        others = changes if self._width > 1 else ()
        tuples = {frozenset((one, other)) for one in made for other in (one, *others)}
        if tuples <= self._seen:
            return False
        self._seen |= tuples
        self._changes.setdefault(after, changes)
        return True
