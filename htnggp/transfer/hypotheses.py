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
from typing import NamedTuple

from htnggp.transfer.paths import Leg, destinations, legs
from htnggp.transfer.survey import Deed, Survey, deed_done, is_open, is_possible
from htnggp.transfer.translation import Hypothesis

_PATIENCE = 1500  # states, after which a search gives way to the others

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
    seen = {playground.start}
    while pending and may_go_on():
        discrepancies, depth, _, options = heappop(pending)
        for stage in options:
            heappush(pending, (discrepancies + 1, depth, next(order), options))
            if stage is not None and playground.view(stage.state).is_won:
                return stage.done
            if stage is not None and stage.state not in seen:
                seen.add(stage.state)
                onward = _successors(survey, stage, relearn)
                heappush(pending, (discrepancies, -len(stage.done), next(order), onward))
            break
    return None


def _successors(survey: Survey, stage: _Stage, relearn: Relearner) -> Iterator[_Stage | None]:
    """Each one after the first, and each None, is a discrepancy."""
    state, budget, within = stage.state, survey.playground.budget, stage.within
    live = [one for one in stage.agenda if any(is_open(deed, state) for deed in one.deeds)]
    firsts = list({one.name: one for one in reversed(live)}.values())
    firsts.sort(key=live.index)
    possible = [one for one in firsts if any(is_possible(deed, state) for deed in one.deeds)]
    lacking = [one for one in firsts if one not in possible and not _was_done(stage, one)]
    is_short = lacking or [one for one in firsts if one not in possible and not one.step.repeats]
    paused: list[tuple[Hypothesis | None, Iterator[Leg | None]]] = []
    for is_thrifty in (True, False) if _has_vital(survey) else (False,):
        is_first = is_thrifty == _has_vital(survey)
        for one in (*possible, None):
            deeds = one.deeds if one else ()
            places = destinations(survey, deeds, state)
            is_cut_off = is_first and places and within is not None and within.isdisjoint(places)
            if is_cut_off or (one is None and is_short):
                continue
            reached: set[int] = set()
            search = legs(survey, state, deeds, one.step.trail if one else (), is_thrifty, reached)
            before = budget.states
            for leg in search:
                if leg or budget.states - before > _PATIENCE:
                    paused.append((one, search))
                    if leg:
                        yield _after(stage, Done(one, leg, budget.states - before), within)
                    break
            else:
                within = frozenset(reached) if is_first else within
    if not paused:
        failed = is_short or [one for one in firsts if one not in possible]
        for one in (*failed[:1], None):
            before = budget.states
            if moves := relearn(state, one.deeds if one else ()):
                leg = _replayed(survey, state, moves, one)
                yield _after(stage, Done(one, leg, budget.states - before, is_relearned=True), None)
    while paused:
        one, search = paused.pop(0)
        before = budget.states
        for leg in search:
            if leg or budget.states - before > _PATIENCE:
                paused.append((one, search))
                yield leg and _after(stage, Done(one, leg, budget.states - before), None)
                break


def _was_done(stage: _Stage, one: Hypothesis) -> bool:
    return any(done.hypothesis and done.hypothesis.name == one.name for done in stage.done)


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
