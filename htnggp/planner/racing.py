"""Decomposition gets a head start. Then it takes turns with searches of the whole game."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import inf

from htnggp.budget import Budget
from htnggp.htn.derivations import Derivation
from htnggp.refiners.chain import outcomes
from htnggp.refiners.circuit_search import CircuitSearch
from htnggp.refiners.goal_splitting import GoalSplitting
from htnggp.refiners.ground_tasks import Effort, GroundTasks
from htnggp.refiners.tasks import WIN
from htnggp.search.macro_space import MacroSpace
from htnggp.search.portfolio import Portfolio
from htnggp.search.space import Path, SearchProblem, Space

_HEAD_START = 200_000  # states
_GROWTH = 8
_SEARCHES_PER_ALLOWANCE = 8  # one task may take this fraction of a round's states
_SHARE_OF_TIME = 0.2  # of what is left, for one round of decomposition
_WHOLE_GAME_SHARE = 6  # its states for each one that decomposition gets
_EXPANSIONS_PER_SUBGOAL = 400  # the head start, where there are compound moves
_COMPOUND_LEAD = 1_000_000  # states, before single moves are searched too
_SINGLE_MOVE_SHARE = 0.25  # of the states that compound moves get


def race(
    space: Space,
    problem: SearchProblem,
    ground: GroundTasks | None,
    macros: MacroSpace | None,
    make_portfolio: Callable[[], Portfolio],
    jobs: int,
) -> Derivation | Path | None:
    """A tree or a path that fulfils the quest. With None, `space.best` is the best there is."""
    budget, portfolio, allowance = space.budget, None, _HEAD_START
    paths = macros.paths(problem) if macros else None
    if macros and macros.pieces:
        allowance = _EXPANSIONS_PER_SUBGOAL * macros.abstraction.places * macros.pieces.count
    while not (portfolio and portfolio.is_done):
        if ground is not None:
            budget.report("solving the subgoals")
            per_search = allowance // _SEARCHES_PER_ALLOWANCE
            effort = Effort(budget, allowance, per_search, budget.deadline(_SHARE_OF_TIME))
            chain = GoalSplitting(ground, effort), CircuitSearch(ground, effort)
            world = ground.world
            for derivation, _ in outcomes(world, chain, WIN, world.start, (), inf, inf):
                return derivation
            ground = ground if effort.was_cut_short else None
        if problem.target is None and space.best and space.best.score == space.bound:
            return None
        turn: float = allowance * _WHOLE_GAME_SHARE
        allowance *= _GROWTH
        if paths is not None:
            budget.report("searching the whole game by compound moves")
            try:
                if path := _take_turn(paths, budget, turn):
                    return space.accept(problem, path)
            except StopIteration:
                paths = ground = None  # no subtask can do what the whole search could not
            if paths and budget.states < min(_COMPOUND_LEAD, budget.states_left / _GROWTH):
                continue
        portfolio = portfolio or make_portfolio()
        budget.report("searching the whole game")
        portfolio.run(turn * _SINGLE_MOVE_SHARE if paths else turn if ground else inf, jobs)
    return portfolio.path


def _take_turn(paths: Iterator[Path | None], budget: Budget, states: float) -> Path | None:
    until = budget.states + states
    while budget.states < until:
        if path := next(paths):
            return path
    return None
