"""Surveys a level, and wins it with what that finds: alone, or by analogy with other games."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import inf

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.dynamics import latches
from htnggp.analysis.features import Features
from htnggp.analysis.invariants import AgentVariable
from htnggp.analysis.survey import Survey
from htnggp.budget import Budget, Check
from htnggp.errors import InvalidPlanError
from htnggp.formats.gdl.keywords import TERMINAL
from htnggp.htn.derivations import Derivation
from htnggp.learning.library import Library, contents_of
from htnggp.logic.clauses import parts_of
from htnggp.logic.terms import Facts, Term, parse_term
from htnggp.model.analogies import Analogy
from htnggp.model.strategies import Strategy
from htnggp.planner.puzzle import SMALL_LEVEL, Puzzle, UnsolvableError
from htnggp.planner.replay import replay
from htnggp.refiners.chain import wins
from htnggp.refiners.finishing import finished, game_tree
from htnggp.refiners.surveyed_actions import SurveyedActions
from htnggp.refiners.tasks import WIN
from htnggp.transfer.elaboration import Case
from htnggp.transfer.extraction import strategy_of
from htnggp.transfer.methods import TransferredMethods
from htnggp.transfer.translation import Controls, translate
from htnggp.worlds.game_world import GameWorld

_FEWEST_PLACES = 6
_MOVES_TRIED = 8
_SHARE = 0.4  # of the states and the time that are left, for the survey and then for planning
_STATES_PER_TRY = 10  # that planning may spend, for each move that the survey tried


def strategy_analogies(
    puzzle: Puzzle, name: str, sources: Sequence[tuple[str, Strategy]]
) -> tuple[list[Analogy], str]:
    """The analogies to the closest strategies. If there are none, the text says why."""
    try:
        survey = _survey(puzzle, puzzle.budget.check, {strategy.walks for _, strategy in sources})
        if survey and (found := translate(sources, Case(survey), Controls())):
            return [analogy for analogy, _ in found], ""
        if puzzle.circuit_space is None:
            return [], f"{name} cannot be surveyed, since it does not ground within the limits"
    except UnsolvableError as proof:
        return [], str(proof)
    return [], f"{name} is not close to {' or '.join(own for own, _ in sources)}"


def learn_strategy(puzzle: Puzzle, moves: Sequence[str]) -> Strategy | None:
    """The strategy in moves that reach the best score that the rules mention."""
    with suppress(_OutOfShareError):
        if survey := _survey(puzzle, _share(puzzle.budget)):
            return strategy_of(survey, list(map(parse_term, moves)))
    return None


def by_survey(puzzle: Puzzle, is_before_regression: bool) -> Derivation | None:
    """A win with the tools, threats and obstacles that a survey finds.

    It goes before regression only where there are threats, since no operator mentions those.
    """
    if is_before_regression != _has_threats(puzzle):
        return None
    with suppress(_OutOfShareError):
        if (survey := _survey(puzzle, _share(puzzle.budget))) and survey.useful:
            return _win(survey, SurveyedActions(survey))
    return None


def by_analogy(
    puzzle: Puzzle, library: Library, controls: Controls | None = None
) -> tuple[Derivation, list[Analogy]] | None:
    """As `by_survey`, but with the steps of the library's closest strategies first.

    A level of many goals is passed over: a survey would ground it, which it seldom needs.
    """
    sources = strategy_sources(library)
    if not sources or (puzzle.is_guided and puzzle.world.target and puzzle.has_many_goals):
        return None
    with suppress(_OutOfShareError):
        kinds = {strategy.walks for _, strategy in sources}
        if survey := _survey(puzzle, _share(puzzle.budget), kinds):
            case, helper = Case(survey), SurveyedActions(survey)
            drawn = translate(sources, case, controls or Controls())
            methods = TransferredMethods(ActionModel(puzzle.world, ()), helper, case, drawn)
            has_steps = any(step.target for analogy, _ in drawn for step in analogy.steps)
            if has_steps and (root := _win(survey, helper, methods)):
                return root, [analogy for analogy, _ in drawn]
    return None


def strategy_sources(library: Library) -> list[tuple[str, Strategy]]:
    return [(entry.name, entry.strategy) for entry in contents_of(library).games if entry.strategy]


class _OutOfShareError(Exception):
    """The survey, or planning with it, has spent its part of the budget."""


def _share(budget: Budget, states: float = inf) -> Check:
    last_state = budget.states + min(states, _SHARE * budget.states_left)
    deadline = budget.deadline(_SHARE)

    def check() -> None:
        budget.check()
        if budget.states > last_state or budget.seconds > deadline:
            raise _OutOfShareError

    return check


def _has_threats(puzzle: Puzzle) -> bool:
    """Whether a small level with an agent can end otherwise than by its goal or a clock."""
    if len(puzzle.start) > SMALL_LEVEL or (target := puzzle.world.target) is None:
        return False
    if (model := puzzle.model).invariants.agent is None:
        return False

    def conditions(head: Term) -> set[Term]:
        bodies = (one.atoms + one.tests for one in model.clauses(head) if one.head == head)
        return {part for body in bodies for one in body for part in parts_of("or", one)}

    losses = conditions(TERMINAL[0]) - conditions(target)
    return any(model.facts_behind(one).difference(model.invariants.clocks) for one in losses)


def _survey(puzzle: Puzzle, check: Check, walks: Collection[bool] = (True, False)) -> Survey | None:
    """None if there is nothing to carry or count, or whether the agent `walks` is not as asked."""
    space = None if puzzle.goal is not None else puzzle.circuit_space
    if space is None or not puzzle.world.legal(puzzle.start) or not any(latches(space.game)):
        return None
    agent = puzzle.model.invariants.agent
    places = sum(map(agent.variable.has, space.game.facts)) if agent else 0
    if agent and (places < _FEWEST_PLACES or not _can_go_back(puzzle.world, agent)):
        agent = None
    if (agent is not None) not in walks:
        return None
    features = Features(puzzle.world, space.game, agent)
    carried = [one for one in features.all if one.form != "placed"]
    counted = [one for one in features.among(features.behind_goal) if one.form == "quantity"]
    return Survey(features, check) if (carried if agent else counted) else None


def _can_go_back(world: GameWorld, agent: AgentVariable) -> bool:
    """Whether a first step can be undone, as a walk can and a rising income cannot."""

    def ends(state: Facts) -> Iterator[Facts]:
        return (world.experiment(state, move) for move in (world.legal(state) or [])[:_MOVES_TRIED])

    home = agent.place(world.start)
    away = islice((state for state in ends(world.start) if agent.place(state) != home), 2)
    return any(agent.place(end) == home for state in away for end in ends(state))


def _win(
    survey: Survey, helper: SurveyedActions, methods: TransferredMethods | None = None
) -> Derivation | None:
    world = survey.world
    world.budget.report("trying another game's strategy" if methods else "using what was surveyed")
    survey.check = _share(world.budget, _STATES_PER_TRY * len(survey.arrivals))
    for found in wins(world, [methods, helper] if methods else [helper], world.start, patience=inf):
        for helper.names_walks in (True, False):  # what seemed a mere walk may have done more
            done = finished(world, found)._replace(task=WIN)
            if (root := methods.labelled(done) if methods else done) is None:
                return None
            with suppress(InvalidPlanError):
                tree, moves = game_tree(root)
                replay(world, moves, tree)
                return root
    return None
