"""After a small disturbance, a few moves lead back to a state of the old play."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.htn.derivations import Derivation
from htnggp.logic.terms import Facts, Term
from htnggp.planner.mending.chores import Survey
from htnggp.planner.mending.patches import Graft, Patch
from htnggp.planner.mending.trial import Trial

_MAX_STATES = 100


def rejoin(survey: Survey, trial: Trial) -> Patch | None:
    """The nearest way back that still wins, which a step counter may forbid."""
    old, timeless = survey.old, survey.walks.timeless
    steps = {timeless(state): step for step, state in enumerate(survey.states[: len(old.moves)])}
    for way, state in _nearby(survey, trial):
        step = steps.get(timeless(state))
        if step is None:
            continue
        played = trial.play(state, old.moves[step:])
        if trial.is_won(played[-1]):
            grafts = [Graft(old.seam(step), Derivation(move)) for move in way]
            pieces = [*grafts, *range(step, step + len(played) - 1)]
            return Patch(pieces, played[-1], tuple(survey.goals), _faults(survey, step, way))
    return None


def _nearby(survey: Survey, trial: Trial) -> Iterator[tuple[list[Term], Facts]]:
    """Breadth first."""
    start, timeless = trial.puzzle.start, survey.walks.timeless
    found: list[tuple[list[Term], Facts]] = [([], start)]
    seen, tried = {timeless(start)}, 0
    yield found[0]
    for way, state in found:
        for move in trial.legal(state):
            if (tried := tried + 1) > _MAX_STATES or trial.is_spent:
                return
            after = trial.step(state, move)
            if after is not None and timeless(after) not in seen:
                seen.add(timeless(after))
                found.append(([*way, move], after))
                yield found[-1]


def _faults(survey: Survey, step: int, way: Sequence[Term]) -> dict[int, str]:
    faults = survey.passed(step)
    if way:
        faults[survey.old.seam(step)] = f"play left the plan, and rejoins it at old move {step + 1}"
    return faults
