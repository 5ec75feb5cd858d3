"""Wins a level by methods alone: the goals' methods are interleaved, nearest first.

At each turn it takes the first tier that has a method for some open goal, and in it the instance
whose place is nearest. It does that method's first segment, and chooses again. It never goes back.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import chain, count, islice, product, takewhile
from math import inf
from random import Random
from typing import NamedTuple

from htnggp.classical.conditions import Atom, Values, ground, kind_of, opposite
from htnggp.classical.deferrals import Deferrals
from htnggp.classical.level import Level
from htnggp.classical.methods import LiftedMethod, LiftedMethods
from htnggp.classical.obstacles import promote_obstacles
from htnggp.classical.queries import matched
from htnggp.classical.segments import Segment, perform
from htnggp.classical.world import START
from htnggp.model.library import Agenda
from htnggp.model.tasks import Method

_FEW_ROWS = 24  # so few instances are measured one by one; more are looked for outwards
_TIES_COMPARED = _MOST_ONWARD = 5
_SPARE_SEGMENTS, _SEGMENTS_PER_GOAL = 30, 12  # that may pass with no progress


class Play(NamedTuple):
    """What the methods did, up to the `end` state, where so many goals are `unmet`."""

    segments: Sequence[Segment]
    end: int
    unmet: int

    @property
    def length(self) -> int:
        return sum(len(one.transitions) for one in self.segments)


class _Choice(NamedTuple):
    distance: float
    number: int
    method: LiftedMethod
    values: Values


class Dispatcher:
    """One play of a level, by these methods under this agenda."""

    def __init__(self, level: Level, methods: Iterable[Method], agenda: Agenda) -> None:
        self._level, self._world, self._goals = level, level.world, level.goals
        self._agenda, self._routes = agenda, level.routes
        compiled = [case for method in methods for case in level.compiled(method)]
        self.methods = LiftedMethods(level.routes, compiled)
        self._listed = {name for tier in agenda.tiers for name in tier}
        for_goals = [one for one in compiled if one.goal]
        self._tiers = [
            [one for one in for_goals if one.name not in self._listed],
            *(
                [one for name in tier for one in for_goals if one.name == name]
                for tier in agenda.tiers
            ),
            level.walks,
        ]
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        for method in chain.from_iterable(self._tiers):
            self._names[kind_of(method.goal)].add(method.name)
        self._visited: set[int] = set()
        self._chance: Random | None = None
        self._deferrals = Deferrals(level, self.methods, agenda.gathering, START)
        self._left_to_gather: Counter[str] = Counter()

    def play(self, start: int = START, chance: Random | None = None) -> Play:
        """With `chance`, ties between instances of one method are broken at random."""
        self._chance = chance
        goals, segments, state = self._goals, list[Segment](), start
        goals.reset(self._level.pairs(self._agenda.orders), start, self._names)
        self._visited = {start}
        self._deferrals = Deferrals(self._level, self.methods, self._agenda.gathering, start)
        self._left_to_gather = Counter(dict.fromkeys(self._agenda.gathering, len(goals.all)))
        patience = _SPARE_SEGMENTS + _SEGMENTS_PER_GOAL * len(goals.all)
        record, last_turn = goals.progress, patience
        while not goals.are_met and len(segments) < last_turn:
            self._world.budget.check()
            if (segment := self._next(state)) is None:
                break
            segments.append(segment)
            self._left_to_gather[segment.method.name] -= 1
            goals.follow(segment.transitions)
            self._deferrals.follow(segment.transitions)
            self._visited.add(state := segment.end)
            if goals.progress > record:
                record, last_turn = goals.progress, len(segments) + patience
        if segments and goals.are_met:
            segments[-1] = self._up_to_the_win(segments[-1])
            state = segments[-1].end
        return Play(segments, state, len(goals.all) - len(goals.settled))

    def _up_to_the_win(self, last: Segment) -> Segment:
        """A walk may meet the last goal on its way, and a game is over then."""
        world, start = self._world, last.transitions[0].before
        for step in last.transitions[:-1]:
            if self._goals.all.keys().isdisjoint(step.made_true()):
                continue
            for method, place in product(self._level.walks, step.added):
                values = matched(method.goal, place)
                walk = values and perform(self.methods, method, values, start, False)
                if walk and all(world.holds(walk.end, goal) for goal in self._goals.all):
                    return walk
        return last

    def _next(self, state: int) -> Segment | None:
        """Obstacles are seen to only when all else is blocked, and settled goals broken last."""
        found = self._best(state, is_careful=True)
        if found is None and promote_obstacles(self._level, self.methods, state):
            found = self._best(state, is_careful=True)
        if found is None:
            self._deferrals.forget()
        return found or self._best(state, is_careful=False)

    def _best(self, state: int, is_careful: bool) -> Segment | None:
        for tier in self._tiers:
            options = self._options(tier, state, is_careful, inf)
            if first := next(options, None):
                ties = islice(self._options(tier, state, is_careful, first[0]), _TIES_COMPARED)
                if self._agenda.ties == "first":
                    return self._any(first[1], ties) if self._chance else first[1]
                choose = min if self._agenda.ties == "fewest-onward" else max
                return choose([one for _, one in ties], key=partial(self._onward, tier))
        return None

    def _any(self, first: Segment, ties: Iterable[tuple[float, Segment]]) -> Segment:
        alike = [one for _, one in takewhile(lambda tie: tie[1].method is first.method, ties)]
        return self._chance.choice(alike) if self._chance and alike else first

    def _options(
        self, tier: Sequence[LiftedMethod], state: int, is_careful: bool, furthest: float
    ) -> Iterator[tuple[float, Segment]]:
        """The segments that work, each with its distance, the nearest first."""
        tried = set()
        for method in tier:
            may_defer = is_careful and self._left_to_gather[method.name] <= 0
            is_long = method.length > 1
            method.veto = (
                partial(self._deferrals.has_shorter, method) if may_defer and is_long else None
            )
        self._world.visit(state)
        for distance, _, method, values in self._nearest(tier, furthest):
            key = method, *map(values.get, method.segment_variables)
            if key in tried:
                continue
            tried.add(key)
            is_whole = method.name not in self._listed and method not in self._level.walks
            segment = perform(self.methods, method, values, state, is_whole)
            is_new = segment and segment.end not in self._visited
            if segment and is_new and not (is_careful and self._breaks_a_goal(segment)):
                yield distance, segment
            self._world.visit(state)

    def _breaks_a_goal(self, segment: Segment) -> bool:
        """A mover that stands where it must end is still free to go."""
        broken = (opposite(one) for step in segment.transitions for one in step.made_true())
        return any(
            not self._routes.is_place(goal) and not self._world.holds(segment.end, goal)
            for goal in broken
            if goal in self._goals.settled
        )

    def _onward(self, tier: Sequence[LiftedMethod], segment: Segment) -> int:
        """How many instances would be at hand after the segment (Warnsdorff's rule counts so)."""
        with self._goals.after(segment.transitions):
            return len([*islice(self._nearest(tier, 0), _MOST_ONWARD)])

    def _nearest(self, tier: Sequence[LiftedMethod], furthest: float) -> Iterator[_Choice]:
        """The instances for open goals, by the distance to their places, and then as listed."""
        searches = [(method, self._by_distance(method)) for method in tier]
        waiting, numbers = list[_Choice](), count()
        for distance in takewhile(lambda one: one <= furthest, count()):
            while waiting and waiting[0].distance <= distance:
                yield heappop(waiting)
            for method, search in searches[:]:
                if (rows := next(search, None)) is None:
                    searches.remove((method, search))
                for values in rows or ():
                    total = method.distance(values) if method.places[1:] else distance
                    choice = _Choice(total, next(numbers), method, values)
                    if total == distance:
                        yield choice
                    elif total < inf:
                        heappush(waiting, choice)
            if not (searches or waiting):
                return

    def _by_distance(self, method: LiftedMethod) -> Iterator[Iterable[Values]]:
        """Its instances whose main place is no move away, then one move, and so on."""
        place = method.main_place
        if method.length > 1 and method.for_some_goal.first({}) is None:
            return
        if place is None:
            yield method.anywhere.rows({})
            return

        def rows_at(places: Iterable[Atom]) -> Iterator[Values]:
            starts = (matched(place, one) for one in places)
            return (row for one in starts if one is not None for row in method.at_place.rows(one))

        yield rows_at(self._routes.positions(place[0]))
        rows = [*islice(method.anywhere.rows({}), _FEW_ROWS)]
        sampled = self._layers_of(dict.fromkeys(ground(place, row) for row in rows))
        if len(rows) < _FEW_ROWS:
            yield from map(rows_at, sampled)
            return
        for layer in self._outwards(place[0]):  # one of the sample may well be among the nearest
            yield rows_at(chain(next(sampled, ()), layer))

    def _outwards(self, predicate: str) -> Iterator[Iterable[Atom]]:
        frontiers = self._routes.frontiers(predicate)
        for distance in count(1):
            if not (frontiers := [one for one in frontiers if one.layer(distance)]):
                return
            yield chain.from_iterable(one.layer(distance) for one in frontiers)

    def _layers_of(self, places: Collection[Atom]) -> Iterator[Iterable[Atom]]:
        """A thing that cannot move at all, but is where it should be, comes with the first."""
        routes, is_true = self._routes, self._world.is_true
        fixed = [one for one in places if is_true(one) and not routes.is_place(one)]
        left = [(one, routes.towards(one)) for one in places if not is_true(one)]
        for distance in count(1):
            left = [(one, own) for one, own in left if own.layer(distance)]
            if not (left or fixed):
                return
            found = [one for one, own in left if own.reached.get(one, (0,))[0] == distance]
            found, fixed = found + fixed, []
            left = [pair for pair in left if pair[0] not in found]
            yield found
