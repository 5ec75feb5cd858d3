"""The strategy in a win: the deeds without which the same moves would not have won."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from htnggp.model.strategies import Step, Strategy
from htnggp.transfer.elaboration import Case, family
from htnggp.transfer.survey import Deed, Survey, deed_done, is_possible

_WORTH_KEEPING = ("collects", "overcomes", "restores", "ranks")


def strategy_of(survey: Survey, moves: Sequence[int]) -> Strategy | None:
    playground, things = survey.playground, survey.things
    states = playground.states_along(moves)
    found = (
        deed_done(survey, survey.deeds, states[n], move, states[n + 1])
        for n, move in enumerate(moves)
    )
    deeds = {number: deed for number, deed in enumerate(found) if deed and not deed.is_mishap}
    undone: set[int] = set()
    for number in reversed(deeds):
        if _wins_without(survey, moves, deeds, {number, *undone}):
            undone.add(number)
    needed = {number: deed for number, deed in deeds.items() if number not in undone}
    case = Case(survey, list(needed.values()))
    described = {one.about[0] for one in case.statements}
    needed = {n: deed for n, deed in needed.items() if case.class_of.get(deed) in described}
    lasts = {case.class_of[deed]: number for number, deed in needed.items()}
    steps = []
    for begun, (number, deed) in zip([-1, *needed], needed.items(), strict=False):
        name = case.class_of[deed]
        is_spent = not any(is_possible(one, states[number + 1]) for one in case.deeds(name))
        squares = (things.ranks.get(one & things.places) for one in states[begun + 1 : number + 2])
        trail = tuple(filter(None, squares))
        steps.append(Step(deed=name, repeats=is_spent and lasts[name] == number, trail=trail))
    about = [one for one in case.statements if one.about[0] in lasts]
    mentioned = {name for one in about for name in one.about[1:]}
    about += [one for one in case.statements if one.about[0] in mentioned]
    if not any(family(one.type) in _WORTH_KEEPING for one in about):
        return None
    return Strategy(walks=bool(things.places), steps=tuple(steps), statements=tuple(about))


def _wins_without(
    survey: Survey, moves: Sequence[int], deeds: dict[int, Deed], undone: Collection[int]
) -> bool:
    """A move that is neither a walk nor a deed that is kept is played even if it is illegal."""
    playground = survey.playground
    state = playground.start
    for number, move in enumerate(moves):
        view = playground.view(state)
        matters = move in survey.walks or (number in deeds and number not in undone)
        if view.is_over or (matters and move not in view.legal):
            break
        [after] = playground.play([(state, move)])
        changed = sum(thing.mask for thing in deeds[number].changes) if number in undone else 0
        state = after & ~changed | state & changed
    return playground.view(state).is_won
