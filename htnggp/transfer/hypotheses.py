"""Transferred steps are hypotheses, and are put to the test in the target.

The first step that is possible goes next. One that cannot be reached yet is put off. One that lacks
something which no other step supplies has failed, and is relearned by a search of its own. Other
ways to do earlier steps come after that, by limited discrepancy (Harvey and Ginsberg 1995).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from htnggp.transfer.paths import Leg, destinations, legs
from htnggp.transfer.survey import Deed, Survey, deed_done, is_open, is_possible
from htnggp.transfer.translation import Hypothesis

_PATIENCE = 1500  # states, after which a search gives way to the others
_DOUBT = 40  # discrepancies, before the rest of the game is searched for

# From a state, to the moves that do one of the deeds; or with none, that win.
Relearner = Callable[[int, Sequence[Deed]], tuple[int, ...] | None]


class Done(NamedTuple):
    """With no `hypothesis`, it is the end of the game. `states` is what its search cost."""

    hypothesis: Hypothesis | None
    leg: Leg
    states: int
    is_relearned: bool = False


@dataclass(frozen=True)
class _Stage:
    """`within` holds all places in reach, where a search has shown that."""

    state: int
    agenda: tuple[Hypothesis, ...]
    done: tuple[Done, ...] = ()
    within: frozenset[int] | None = None


def try_out(
    survey: Survey,
    hypotheses: Sequence[Hypothesis],
    relearn: Relearner,
    may_go_on: Callable[[], bool],
) -> tuple[Done, ...] | None:
    """The steps that won, if any did in time."""
    playground, order = survey.playground, count()
    playground.charge = "expanded"
    first = _Stage(playground.start, tuple(hypotheses))
    pending = [(0, 0, 0, _successors(survey, first, relearn))]
    fewest = {playground.start & ~playground.clock: 0}  # moves to each stage
    while pending and may_go_on():
        playground.budget.check()
        discrepancies, depth, _, options = heappop(pending)
        for stage in options:
            heappush(pending, (discrepancies + 1, depth, next(order), options))
            if stage is None:
                break
            if playground.view(stage.state).is_won:
                return stage.done
            moves = sum(len(done.leg.moves) for done in stage.done)
            if moves < fewest.get(stage.state & ~playground.clock, inf):
                fewest[stage.state & ~playground.clock] = moves
                onward = _successors(survey, stage, relearn)
                heappush(pending, (discrepancies, -len(stage.done), next(order), onward))
                break
    return None


def _successors(survey: Survey, stage: _Stage, relearn: Relearner) -> Iterator[_Stage | None]:
    """Each one after the first, and each None, is a discrepancy."""
    state, budget, within = stage.state, survey.playground.budget, stage.within
    live = [one for one in stage.agenda if any(is_open(deed, state) for deed in one.deeds)]
    firsts = sorted({one.name: one for one in reversed(live)}.values(), key=live.index)
    possible = [one for one in firsts if any(is_possible(deed, state) for deed in one.deeds)]
    failed = [one for one in firsts if one not in possible and _is_unsupplied(one, live, state)]
    paused: list[tuple[Hypothesis | None, Iterator[Leg | None]]] = []

    def go_on(one: Hypothesis | None, search: Iterator[Leg | None]) -> Done | None:
        before = budget.states
        for leg in search:
            if leg or budget.states - before > _PATIENCE:
                paused.append((one, search))
                return leg and Done(one, leg, budget.states - before)
        return None

    def relearned(one: Hypothesis | None) -> Iterator[_Stage]:
        before = budget.states
        if moves := relearn(state, one.deeds if one else ()):
            leg = _replayed(survey, state, moves, one)
            yield _after(stage, Done(one, leg, budget.states - before, is_relearned=True), None)

    for is_thrifty in (True, False) if _has_vital(survey) else (False,):
        is_first = is_thrifty == _has_vital(survey)
        for one in (*possible, None):
            deeds = one.deeds if one else ()
            places = destinations(survey, deeds, state)
            if is_first and places and within is not None and within.isdisjoint(places):
                continue
            reached: set[int] = set()
            search = legs(survey, state, deeds, one.step.trail if one else (), is_thrifty, reached)
            if done := go_on(one, search):
                yield _after(stage, done, within)
            elif is_first and (one, search) not in paused:
                within = frozenset(reached)
    if not paused and failed:
        yield from relearned(failed[0])
    elif not paused:  # more likely an earlier step went astray than that one is missing
        yield from [None] * _DOUBT
        yield from relearned(None)
    while paused:
        done = go_on(*paused.pop(0))
        yield done and _after(stage, done, None)


def _is_unsupplied(one: Hypothesis, others: Sequence[Hypothesis], state: int) -> bool:
    """Whether each of its deeds lacks something that no step on the agenda gives."""
    given = {deed.outcome for other in others for deed in other.deeds if is_open(deed, state)}
    return all(
        any(thing not in given and thing.amount(state) < least for thing, least in d.needs.items())
        for d in one.deeds
        if is_open(d, state)
    )


def _has_vital(survey: Survey) -> bool:
    """Whether walking can cost something, and still leave the player alive."""
    return any(deed.is_mishap for deed in survey.deeds)


def _replayed(survey: Survey, state: int, moves: tuple[int, ...], one: Hypothesis | None) -> Leg:
    *_, before, state = survey.playground.states_along(moves, state)
    return Leg(moves, state, deed_done(survey, one.deeds if one else (), before, moves[-1], state))


def _after(stage: _Stage, done: Done, within: frozenset[int] | None) -> _Stage:
    agenda = list(stage.agenda)
    if done.hypothesis and not done.hypothesis.step.repeats:
        agenda.remove(done.hypothesis)
    is_same_ground = done.leg.deed and done.leg.deed.takes
    return _Stage(
        done.leg.end, tuple(agenda), (*stage.done, done), within if is_same_ground else None
    )
