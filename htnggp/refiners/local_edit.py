"""Keeps a prior task's moves, with the smallest change that makes them work.

In order: keep them; walk to where they began, and keep them; rejoin them wherever play is off
their course; drop those that are not legal; search a little way on from one of them. A task that
has to change loses its loops. Nothing is ground, so an edit costs only the states that it looks at.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from htnggp.formats.gdl.keywords import TRUE
from htnggp.heuristics.coordinates import Coordinates
from htnggp.logic.clauses import join
from htnggp.logic.paths import Path, breadth_first, cheapest_first
from htnggp.logic.terms import Facts, Term, format_term, signature
from htnggp.refiners.old_constraints import Requirement
from htnggp.refiners.old_play import OldPlay, PriorTask, as_conditions
from htnggp.search.shortening import without_loops
from htnggp.worlds.game_world import GameWorld, as_action

# These count the states that a search may look at.
_BRIDGE, _BRIDGE_PER_SQUARE, _GUESSED_BRIDGE = 40, 4, 300
_DETOUR = 2000
_INSERTIONS = 100  # in all, for one task

_LAST_STEPS = 6  # a search may set out from any of these
_WEIGHT = 6  # the moves that it may take to bring a fact one square nearer to its goal


@dataclass
class RepairProblem:
    """An old play, to be made to win in `world` while the `requirements` hold.

    A local search may look at `reach` states. `executed` is set if play is under way, and may take
    up the old plan anywhere.
    """

    world: GameWorld
    play: OldPlay
    requirements: Collection[Requirement]
    is_won: Callable[[Facts], bool]
    is_spent: Callable[[], bool]
    reach: int
    executed: int | None

    def __post_init__(self) -> None:
        self.coordinates = Coordinates(self.world)

    def required(self, kinds: Collection[str], first: int, last: int) -> list[Term]:
        """The conditions of those kinds that cover any of the old states `first` to `last`."""
        found = (one for one in self.requirements if one.constraint.kind in kinds)
        return [one.condition for one in found if one.first <= last and first <= one.last]

    def named(self, conditions: Iterable[Term]) -> str:
        return format_term(self.world.engine.plain(join("and", conditions)))


class Script(NamedTuple):
    """Old steps, by number, and new moves, with the state that they end in."""

    entries: Sequence[int | Term]
    end: Facts


class LocalEdit:
    """Looks for scripts that do one task from the state `start`.

    The task must achieve its `aim`, or with None, win. For the sake of later tasks it should also
    make `legacy` true, and leave `spared` true.
    """

    def __init__(
        self, problem: RepairProblem, task: PriorTask, start: Facts, protected: Collection[Term]
    ) -> None:
        self._problem, self._world, self._play = problem, problem.world, problem.play
        self._task, self._start, self._moves = task, start, problem.play.old.moves
        play, own = problem.play, problem.play.touched(task.steps)
        self._choices = [goal for goal in play.goals if not self._world.holds(start, goal)]
        held = [one for one in play.goals if one not in self._choices and one[-1] not in own]
        self.aim = play.aim(task)
        self.legacy = play.gains(task.steps) & task.needed
        self.spared = [*held, *as_conditions(start & task.needed - own)]
        whole = task.subtree.steps if task.subtree else task.steps
        self._body = range(max(whole.start, task.steps.start), whole.stop)
        self._protect(protected)
        self._as_it_was = self._played(start, task.steps)
        self.fault = self._diagnosis(protected) if task.steps else None
        self._protected = protected

    def _protect(self, conditions: Collection[Term]) -> None:
        self._kept_facts = {one[1] for one in conditions if signature(one) == TRUE}
        self._kept_others = [one for one in conditions if signature(one) != TRUE]

    def _all_hold(self, state: Facts, conditions: Iterable[Term]) -> bool:
        return all(self._world.holds(state, one) for one in conditions)

    def _after(self, state: Facts, step: int, new_move: Term | None = None) -> Facts | None:
        """The state after the old move at a step, or a new one just before it, if it is allowed."""
        self._world.budget.check()
        required, is_old = self._problem.required, new_move is None
        if is_old and not self._all_hold(state, required(("before", "between"), step, step)):
            return None
        after = self._world.apply(state, as_action(new_move or self._moves[step]))
        if after is None or not self._kept_facts <= after:
            return None
        due = required(
            ("after", "between") if is_old else ("between",), step + is_old, step + is_old
        )
        return after if self._all_hold(after, (*self._kept_others, *due)) else None

    def is_done(self, state: Facts) -> bool:
        if self._world.score(state, self._world.check) is not None or self.aim is None:
            return self._problem.is_won(state)
        if self._task.is_free:
            return any(self._world.holds(state, goal) for goal in self._choices)
        return self._all_hold(state, self.aim) or self._problem.is_won(state)

    def _played(self, state: Facts, steps: range) -> list[Facts]:
        """The state and those after it, until an old move is not allowed or the game is won."""
        states = [state]
        for step in steps:
            if self._problem.is_won(states[-1]) or (after := self._after(states[-1], step)) is None:
                break
            states.append(after)
        return states

    def _completed(self, way: Sequence[Term], steps: range, states: list[Facts]) -> Script | None:
        """New moves, and then the old steps that led through the states, if they do the task."""
        is_through = len(states) > len(steps) or self._problem.is_won(states[-1])
        script = Script([*way, *steps[: len(states) - 1]], states[-1])
        return script if is_through and self.is_done(script.end) else None

    def _diagnosis(self, protected: Collection[Term]) -> str:
        """Why the old moves may not do the task."""
        task, world, named, states = self._task, self._world, self._problem.named, self._as_it_was
        if task.obsolete:
            return f"{named(task.obsolete)} is no longer a goal"
        if self.aim and self._all_hold(self._start, self.aim):
            return f"{named(self.aim)} holds already"
        if len(states) <= len(task.steps):
            step = task.steps[len(states) - 1]
            move = f"old move {step + 1}, {format_term(self._moves[step])},"
            if world.score(states[-1], world.check) is not None:
                return f"{move} comes after the game is over"
            if (after := world.apply(states[-1], as_action(self._moves[step]))) is None:
                return f"{move} is not legal"
            undone = [one for one in protected if not world.holds(after, one)]
            return f"{move} {f'undoes {named(undone)}' if undone else 'breaks a constraint'}"
        if task.is_free:
            return "its moves achieve no goal"
        missed = [part for part in self.aim or () if not world.holds(states[-1], part)]
        return f"its moves no longer {f'achieve {named(missed)}' if missed else 'win'}"

    def best(self) -> tuple[Script, str | None] | None:
        """A script that does the task, and the fault that it mends, unless the subtree is whole."""
        task, start = self._task, self._start
        if (script := self._completed((), task.steps, self._as_it_was)) or not task.steps:
            return script and (script, None)
        if self.aim and self.is_done(start) and (task.goals or self.legacy <= start):
            script = self._legal_moves(0)
            is_useful = self.is_done(script.end) and not all(
                map(self._play.is_idle, script.entries)
            )
            return script if is_useful else Script((), start), self.fault
        if self._choices or not task.is_free:
            self._protect([*self._protected, *self.spared])
            is_astray = self._problem.executed is not None and start == self._world.start
            if script := None if is_astray else self._bridged():
                return script, None
            second_best = None
            for script in map(self._without_loops, filter(None, self._changes())):
                if self.is_done(script.end):
                    if task.is_free or self.legacy <= script.end:
                        return script, self.fault
                    second_best = second_best or script
            if second_best:
                return second_best, self.fault
        may_prepare = task.is_free and (self.legacy or not task.obsolete)
        is_legal = len(self._as_it_was) > len(task.steps)
        return (Script(task.steps, self._as_it_was[-1]), None) if may_prepare and is_legal else None

    def _without_loops(self, script: Script) -> Script:
        """A way back to the old course may retrace it. Those moves, there and back, are cut."""
        if self._problem.requirements:  # one may ask for just such a visit
            return script
        states = self._course(script.entries)
        timeless = list(map(self._play.invariants.timeless, states))
        if len(states) <= len(script.entries) or len(set(timeless)) == len(states):
            return script
        entries = [script.entries[step] for step in without_loops(timeless)]
        direct = self._course(entries)
        is_as_good = len(direct) > len(entries) and self.is_done(direct[-1])
        return Script(entries, direct[-1]) if is_as_good else script

    def _course(self, entries: Iterable[int | Term]) -> list[Facts]:
        """The start and the states after it, as far as the moves are allowed."""
        states = [self._start]
        for entry in entries:
            move = self._moves[entry] if isinstance(entry, int) else entry
            if (after := self._after(states[-1], self._body.start, move)) is None:
                break
            states.append(after)
        return states

    def _changes(self) -> Iterator[Script | None]:
        is_known = self._play.knows(self._body.stop)
        yield self.rejoined() if is_known and not self._task.obsolete else None
        yield self._legal_moves(0)
        yield None if is_known else self._legal_moves(_INSERTIONS)
        yield self._searched()

    def _paths(
        self, starts: Iterable[Facts], step: int, goals: Iterable[Term], on_foot: bool = False
    ) -> Iterator[Path[Facts, Term]]:
        """Ways by new moves before an old step, first those that bring a fact near to a goal."""
        gap, kind = self._problem.coordinates.gap, self._problem.coordinates.kind
        play, goals = self._play, list(goals)

        def successors(state: Facts) -> Iterator[tuple[Term, Facts]]:
            for move in () if self._problem.is_spent() else self._world.legal(state) or ():
                after = self._after(state, step, move)
                if after is not None and (not on_foot or play.walks(state, after)):
                    yield move, after

        def estimate(state: Facts) -> float:
            place, free = play.place(state), state - self._kept_facts
            pairs = ((fact, goal) for goal in goals for fact in free if kind(fact) == kind(goal))
            weight = 1 if on_foot else _WEIGHT
            return min(
                (weight * gap(*pair) + gap(place or "", pair[0]) for pair in pairs), default=0
            )

        if not goals:
            return breadth_first(starts, successors, play.invariants.timeless)
        return cheapest_first(starts, successors, estimate, play.invariants.timeless)

    def _bridged(self) -> Script | None:
        """A walk, and then the subtree as it was. If its old start is not known, each is tried."""
        play, body, start, subtree = self._play, self._body, self._start, self._task.subtree
        here, there = play.place(start), play.states[body.start] if play.knows(body.start) else None
        is_whole = subtree is not None and subtree.steps == body
        if not here or not is_whole or (there and (there ^ start) & play.touched(body)):
            return None
        place, limit = play.place(there or frozenset()), _GUESSED_BRIDGE
        if place:
            limit = _BRIDGE + _BRIDGE_PER_SQUARE * self._problem.coordinates.gap(here, place)
        for walk in islice(self._paths([start], body.start, filter(None, [place]), True), limit):
            if not place or place in walk.end:
                script = self._completed(walk.steps, body, self._played(walk.end, body))
                if script or place:
                    return script
        return None

    def rejoined(self) -> Script | None:
        """The old steps, with a short way back to them wherever play is off their course.

        Play is on course where the player's place, and all that the steps change, is as it was.
        """
        play, state, step = self._play, self._start, self._body.start
        stop, touched = min(self._body.stop, len(play.states) - 1), play.touched(self._body)
        entries: list[int | Term] = []

        def course(state: Facts) -> tuple[Term | None, Facts]:
            return play.place(state), state & touched

        while step < stop and not self._problem.is_won(state):
            if course(state) == course(play.states[step]) and (after := self._again(state, step)):
                entries.append(step)
                state, step = after, step + 1
                continue
            ahead = {course(play.states[one]): one for one in range(step, stop + 1)}
            for way in self._ways_back(state, step, min((on - state for _, on in ahead), key=len)):
                later = ahead.get(course(way.end))
                if later is not None and (later == stop or self._again(way.end, later)):
                    entries += way.steps
                    state, step = way.end, later
                    break
            else:
                return None
        rest = self._played(state, self._body[step - self._body.start :])
        return Script([*entries, *range(step, step + len(rest) - 1)], rest[-1])

    def _ways_back(self, state: Facts, step: int, lacking: Facts) -> Iterator[Path[Facts, Term]]:
        """Single moves; then walks, unless facts are `lacking`; then any way towards those."""
        yield from takewhile(lambda way: way.cost <= 1, self._paths([state], step, ()))
        if self._play.agent and not lacking:
            yield from islice(self._paths([state], step, (), on_foot=True), _DETOUR)
        yield from islice(self._paths([state], step, lacking), self._problem.reach)

    def _again(self, state: Facts, step: int) -> Facts | None:
        """The state after an old move, if it makes true what it did."""
        before, then = self._play.states[step : step + 2]
        after = self._after(state, step)
        return after if after and self._play.invariants.timeless(then - before) <= after else None

    def _legal_moves(self, reach: int) -> Script:
        """The old moves that are allowed, or that a search of `reach` states in all can allow."""
        entries: list[int | Term] = []
        state = self._start
        for step in self._body:
            limit = 1 if self.is_done(state) else 1 + reach
            for way in islice(self._paths([state], step, ()), limit):
                reach -= way.last is not None
                if (after := self._after(way.end, step)) is not None:
                    entries += [*way.steps, step]
                    state = after
                    break
        return Script(entries, state)

    def _searched(self) -> Script | None:
        """The old moves up to some point, then new ones. Any that end like the old are those."""
        play, steps, start = self._play, self._task.steps, self._start
        starts = {start: 0}
        for done, state in enumerate(self._as_it_was[1:], 1):
            step = steps.start + done
            if play.knows(step) and play.place(state) != play.place(play.states[step]):
                break
            starts = {one: n for one, n in starts.items() if n > done - _LAST_STEPS or not n}
            starts[state] = done
        wanted = self._choices if self._task.is_free else self.aim or ()
        goals = [one[1] for one in wanted if signature(one) == TRUE and one[1] not in start]
        due = self._problem.required(("after",), steps.stop, steps.stop)
        for path in islice(self._paths(starts, steps.stop, goals), self._problem.reach):
            if self.is_done(path.end) and self._all_hold(path.end, due):
                head, way, tail = steps[: starts[path.nodes[0]]], path.steps, steps.stop
                while way and tail > head.stop and way[-1] == self._moves[tail - 1]:
                    way, tail = way[:-1], tail - 1
                return Script([*head, *way, *range(tail, steps.stop)], path.end)
        return None
