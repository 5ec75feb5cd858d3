"""The chains of refiners that `solve` runs before it searches the whole game."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import islice
from math import inf

from htnggp.analysis.achievers import Achievers
from htnggp.analysis.goal_literals import unmet_goals
from htnggp.analysis.pebble_graph import PebbleGraph, pieces_of
from htnggp.errors import LimitError
from htnggp.heuristics.relaxation import RelaxedPlan
from htnggp.htn.derivations import Derivation, Instances, Refiner, length_of
from htnggp.logic.terms import Facts, Term, variables
from htnggp.planner.puzzle import SMALL_LEVEL, Puzzle
from htnggp.planner.transferring import by_survey
from htnggp.refiners.chain import wins
from htnggp.refiners.circuit_search import CircuitSearch
from htnggp.refiners.finishing import finished
from htnggp.refiners.ground_tasks import Effort
from htnggp.refiners.means_ends import MeansEnds
from htnggp.refiners.projections import Projections
from htnggp.refiners.regression import Regression
from htnggp.refiners.shared_trips import SharedTrips, gather_first, nearest_first
from htnggp.refiners.tasks import FINISH, WIN, conditions_of
from htnggp.worlds.game_world import GameWorld

_SHARE = 0.1  # of the budget, for one try on a slow level
_SHARE_WITH_SEARCHES = 0.05
_SHARE_FOR_REGRESSION = 0.6
_STALL = 0.12  # of the time, in which it must get further
_SHARE_FOR_SECOND_TRIES = 0.2  # of the time: a failure that took longer is not tried again
_STATES_TO_COMPARE = 3000
_STATES_PER_TASK = 20_000
_BRIEF_SECONDS = 1
_SEARCHES = 12
_FEW_GOALS, _GOALS_SAMPLED = 2, 12
_DEAR_WORK = 5000
_MOST_FACTS_TO_GROUND = 5000
_FAILED_SEARCHES = 2
_SOLUTIONS_PER_TASK = 2
_FEW_PIECES = 8  # a search of the whole game finds the fewest moves for so many


def regress(
    puzzle: Puzzle,
    share: float = _SHARE_FOR_REGRESSION,
    teach: Callable[[Puzzle], Derivation | None] | None = None,
) -> Derivation | None:
    """A win by regression through learned operators: alone, and then with a few searches.

    Projections and `teach` go first, each for the kind of level that it suits.
    """
    world = puzzle.world
    if world.target is None or world.score(puzzle.start, world.check) is not None:
        return None
    achievers = Achievers(puzzle.model)
    if puzzle.goal_count is None:
        return None
    if found := _piece_by_piece(puzzle, share) or (teach and teach(puzzle)):
        return found
    if _is_better_left_to_macros(puzzle, achievers):
        return None
    puzzle.budget.report("planning with learned operators")
    # A small game whose moves are slow to prove is soon won on its circuit, so it gets one try.
    if _is_slow(puzzle) and len(puzzle.start) <= SMALL_LEVEL and puzzle.ground:
        found = _first_win(world, [Regression(achievers)], _SHARE)
        return found or by_survey(puzzle, is_before_regression=False)
    deadline = puzzle.budget.deadline(_SHARE_FOR_SECOND_TRIES)
    found = _shortest_by_operators(achievers, share)
    if found is None and puzzle.budget.seconds < deadline:
        if puzzle.monitor.revise(is_stuck=True):
            return regress(puzzle, share / 2)
        found = _first_win(world, [MeansEnds(Regression(achievers))], share)
        puzzle.is_rough |= found is not None
    found = found or by_survey(puzzle, is_before_regression=False)
    # Searches over macro actions split the goal better by themselves.
    if found is None and puzzle.ground is not None and not puzzle.ground.macros:
        return _first_win(world, [Regression(achievers), BriefSearch(puzzle)], share)
    return found


def regress_briefly(puzzle: Puzzle) -> Derivation | None:
    """A win by the operators alone, if it is soon found. Nothing is ground."""
    with puzzle.budget.briefly(_SHARE_FOR_REGRESSION, _STATES_PER_TASK, _BRIEF_SECONDS):
        return _shortest_by_operators(Achievers(puzzle.model), 1)
    return None


def _piece_by_piece(puzzle: Puzzle, share: float) -> Derivation | None:
    """A win in which each subgoal is searched in its own projection, if pieces share one gap."""
    model = puzzle.model
    pieces = pieces_of(model.invariants, puzzle.start) if len(puzzle.start) > _FEW_PIECES else None
    if pieces is None or len(pieces.sites(puzzle.start)) <= _FEW_PIECES:
        return None
    puzzle.budget.report("searching each subgoal in its own abstraction")
    projections = Projections(PebbleGraph(model, pieces), Regression(Achievers(model)))
    found = _first_win(puzzle.world, [projections], share)
    if found is None and puzzle.monitor.revise():
        return _piece_by_piece(puzzle, share)
    return found


def _is_slow(puzzle: Puzzle) -> bool:
    """Whether the clock ended the experiments, or a survey has taken much of the time."""
    budget = puzzle.budget
    is_late = not budget.counts_states and budget.seconds > _SHARE_FOR_SECOND_TRIES * budget.time
    return puzzle.monitor.was_cut_short or is_late


def _is_better_left_to_macros(puzzle: Puzzle, achievers: Achievers) -> bool:
    """Where an agent pushes many pieces about, relaxed plans are dear, and blind to deadlocks."""
    if puzzle.model.invariants.agent is None or achievers.size > _MOST_FACTS_TO_GROUND:
        return False
    goals = unmet_goals(puzzle.model, puzzle.start)[:_GOALS_SAMPLED]
    if len(goals) <= _FEW_GOALS:
        return False
    sample = RelaxedPlan(achievers, puzzle.start, goals, lambda goal, way: True, _DEAR_WORK)
    ground = puzzle.ground if sample.work >= _DEAR_WORK else None
    return bool(ground and ground.macros and ground.macros.matching)


def _shortest_by_operators(achievers: Achievers, share: float) -> Derivation | None:
    """The shortest win of a few ways to choose what comes next. On a large level, the first."""
    world, found = achievers.model.world, list[Derivation]()
    last_state, deadline = world.budget.states + _STATES_TO_COMPARE, world.budget.deadline(_STALL)
    had_choice = False
    for policy in (nearest_first, gather_first, None):
        if policy is gather_first and not (found and had_choice):
            continue
        regression = Regression(achievers, wins=policy is None)
        trips = [SharedTrips(regression, policy)] if policy else []
        try:
            found += filter(None, [_first_win(world, [*trips, regression], share)])
        except LimitError:
            if not found:
                raise
        had_choice = any(one.had_choice for one in trips)
        if found and (world.budget.states > last_state or world.budget.seconds > deadline):
            break
    # On a tie, one goal at a time reads best.
    return min(reversed(found), key=length_of, default=None)


def _first_win(world: GameWorld, chain: Sequence[Refiner], share: float) -> Derivation | None:
    for found in wins(world, chain, world.start, patience=inf, share=share, stall=_STALL):
        root = finished(world, found)
        while len(root.children) == 1 and any(
            child.refinement for _, child in root.children[0][1].children
        ):
            root = root.children[0][1]._replace(task=WIN)
        return root
    return None


class BriefSearch(Refiner):
    """Searches for a few tasks, and grounds the game only if it must.

    It soon stops, since the search of the whole game is still to come.
    """

    origin = "searched"

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._searches = self._failures = 0

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        puzzle = self._puzzle
        is_spent = self._searches >= _SEARCHES or self._failures >= _FAILED_SEARCHES
        is_open = conditions_of(task) and not puzzle.world.holds(state, task[1])
        if is_spent or not (is_open or task == FINISH) or variables(task):
            return
        if puzzle.ground is None:
            return
        self._searches += 1
        self._failures += 1
        share = int(puzzle.budget.states_left * _SHARE_WITH_SEARCHES / _FAILED_SEARCHES)
        allowance = min(_STATES_PER_TASK, share)
        search = CircuitSearch(puzzle.ground, Effort(puzzle.budget, allowance, allowance))
        paths = search.refine(state, task, protected)
        for number, found in enumerate(islice(paths, _SOLUTIONS_PER_TASK)):
            self._failures -= not number
            puzzle.is_rough = True
            yield found
