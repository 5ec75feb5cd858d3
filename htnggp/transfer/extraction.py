"""Finds the strategy in a win: the actions without which the same moves would not have won."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from itertools import accumulate

from htnggp.analysis.survey import ActionClass, Survey
from htnggp.logic.terms import Term
from htnggp.model.strategies import Strategy, StrategyStep
from htnggp.transfer.elaboration import Case, family
from htnggp.worlds.game_world import GameWorld

_WORTH_KEEPING = ("collects", "overcomes", "restores", "ranks")


def strategy_of(survey: Survey, moves: Sequence[Term]) -> Strategy | None:
    world, features = survey.world, survey.features
    states = list(accumulate(moves, world.step, initial=world.start))
    found = map(partial(survey.class_of, survey.actions), states, moves, states[1:])
    done = {number: one for number, one in enumerate(found) if one and not one.is_mishap}
    undone: set[int] = set()
    for number in reversed(done):
        if _wins_without(survey, moves, done, {number, *undone}):
            undone.add(number)
    kept = {number: action for number, action in done.items() if number not in undone}
    case = Case(survey, list(kept.values()))
    needed = {number: case.class_of[one] for number, one in kept.items() if one in case.class_of}
    lasts = {name: number for number, name in needed.items()}
    steps = []
    for begun, (number, name) in zip([-1, *needed], needed.items(), strict=False):
        is_spent = not any(one.is_possible(states[number + 1]) for one in case.actions(name))
        places = map(features.place, states[begun + 1 : number + 2])
        route = tuple(filter(None, map(features.coordinates.get, places)))
        repeats = is_spent and lasts[name] == number
        steps.append(StrategyStep._trusted(action=name, repeats=repeats, route=route))
    about = [one for one in case.statements if one.about[0] in lasts]
    mentioned = {name for one in about for name in one.about[1:]}
    about += [one for one in case.statements if one.about[0] in mentioned]
    if not any(family(one.type) in _WORTH_KEEPING for one in about):
        return None
    return Strategy(walks=case.walks, steps=tuple(steps), statements=tuple(about))


def _wins_without(
    survey: Survey, moves: Sequence[Term], done: dict[int, ActionClass], undone: Collection[int]
) -> bool:
    """A move that is neither a walk nor an action that is kept is played even if it is illegal."""
    state = survey.world.start
    world = GameWorld(survey.world.engine, survey.world.budget, state)  # so none is remembered
    for number, move in enumerate(moves):
        legal = world.legal(state)
        matters = move in survey.walks or (number in done and number not in undone)
        if legal is None or (matters and move not in legal):
            break
        kept = {f for one in done[number].changes for f in one.facts} if number in undone else set()
        state = world.experiment(state, move) - kept | state & kept
    return world.is_won(state)
