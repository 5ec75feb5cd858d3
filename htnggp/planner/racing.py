"""Wins a whole game on its circuit: by decomposition, by macro actions, or by single moves.

The three take turns, and decomposition has a head start. `--flat` is the same race without it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import inf

from htnggp.budget import Entrant, take_turns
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
_EXPANSIONS_PER_PIECE = 400  # the head start, where an agent moves pieces
_GROWTH = 8  # from one round of decomposition to the next
_SEARCHES_PER_ROUND = 8  # one task may take this fraction of a round's states
_SHARE_OF_TIME = 0.2  # of what is left, for one round
_SHARE_OF_STATES = 0.9  # so that the whole-game search has some game to return
_WHOLE_GAME_PACE = 1 / 6  # it gets six states for each one that decomposition gets
_SINGLE_MOVE_PACE = 4 * _WHOLE_GAME_PACE  # beside macro actions
_MACRO_LEAD, _LEAD_WITH_PIECES = 1_200_000, 4_000_000  # states, before single moves join in
_STATES_PER_TURN = 300_000  # for single moves
_EXPANSIONS_PER_TURN = 32  # for macro actions


def race(
    space: Space,
    problem: SearchProblem,
    ground: GroundTasks | None,
    macros: MacroSpace | None,
    make_portfolio: Callable[[], Portfolio],
    jobs: int,
) -> Derivation | Path | None:
    """A tree or a path that solves the problem. With None, `space.best` is the best there is."""
    budget, head_start, lead = space.budget, _HEAD_START, _MACRO_LEAD
    if macros and macros.matching:
        head_start = _EXPANSIONS_PER_PIECE * macros.abstraction.places * macros.matching.count
        lead = _LEAD_WITH_PIECES

    def by_subgoals(ground: GroundTasks, states: int) -> Iterator[Derivation | None]:
        while True:
            budget.report("solving the subgoals")
            deadline = budget.deadline(_SHARE_OF_TIME)
            allowance = min(states, int(_SHARE_OF_STATES * budget.states_left))
            effort = Effort(budget, allowance, states // _SEARCHES_PER_ROUND, deadline)
            chain = GoalSplitting(ground, effort), CircuitSearch(ground, effort)
            for found, _ in outcomes(ground.world, chain, WIN, ground.world.start, (), inf, inf):
                yield found
            decomposition.handicap += states
            decomposition.has_ended = not effort.was_cut_short
            states *= _GROWTH
            yield None

    def by_macros(macros: MacroSpace) -> Iterator[Path | None]:
        for expansions, path in enumerate(macros.paths(problem)):
            if path or not expansions % _EXPANSIONS_PER_TURN:
                budget.activity = "searching the whole game by macro actions"
                yield path and space.accept(problem, path)
        decomposition.has_ended = True  # no subtask can do what the whole search could not

    def by_single_moves() -> Iterator[Path | None]:
        portfolio = make_portfolio()
        while not portfolio.is_done:
            budget.report("searching the whole game")
            portfolio.run(max(_STATES_PER_TURN, budget.states // _GROWTH), jobs)
            yield portfolio.path

    decomposition = Entrant[Derivation | Path](iter(()), pace=0)
    if ground is not None:
        decomposition.steps = by_subgoals(ground, head_start)
    single_moves = Entrant[Derivation | Path](by_single_moves(), True, _WHOLE_GAME_PACE)
    entrants = [decomposition, single_moves]
    if macros is not None:
        entrants.insert(1, Entrant(by_macros(macros), pace=_WHOLE_GAME_PACE))
        single_moves.pace = _SINGLE_MOVE_PACE
        single_moves.handicap = _WHOLE_GAME_PACE * min(lead, budget.states_left / _GROWTH)
    for found in take_turns(entrants, budget):
        is_won = problem.target is None and space.best and space.best.score == space.bound
        if found is not None or is_won:
            return found
    return None
