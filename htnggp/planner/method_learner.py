"""What one level teaches: solve it, then generalise the plan into methods.

The known methods try the level first, to show what they are worth on one that they have not seen.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from random import Random

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import goal_literals
from htnggp.analysis.recognition import fingerprint, predicates_of, views_of
from htnggp.budget import Budget
from htnggp.classical.conditions import UnsupportedError
from htnggp.classical.diagnosis import misfit
from htnggp.classical.from_games import game_problem
from htnggp.classical.problems import ClassicalProblem
from htnggp.errors import LimitError
from htnggp.learning.chains.records import learned_chains
from htnggp.learning.entries import Experience
from htnggp.learning.methods.goal_order import GoalExperiments, goal_methods
from htnggp.learning.methods.traces import Taught, Trace, causal_links, regress
from htnggp.learning.operators.learner import MAX_EXPERIMENTS, learn_operators
from htnggp.learning.operators.monitoring import Monitor
from htnggp.logic.terms import Facts, Term, format_term, parse_term
from htnggp.model.library import Entry, StoredMethod
from htnggp.model.operators import LearnedOperator
from htnggp.model.plan import Plan
from htnggp.model.tasks import Method
from htnggp.planner.courses import Enrolment
from htnggp.planner.outcome import setting_of
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import first_fault, puzzle_engine
from htnggp.planner.shares import Share
from htnggp.planner.solving import solve_puzzle
from htnggp.planner.studies import Study
from htnggp.planner.transferring import learn_strategy
from htnggp.planner.trials import MethodTrial
from htnggp.refiners.stored_methods import StoredMethods
from htnggp.worlds.game import Game
from htnggp.worlds.game_world import GameWorld

_SHARE_FOR_OPERATORS = 0.3
_SHARE_FOR_CHAINS = 0.4
_SHARE_FOR_SEARCH = 0.8
_SHARE_FOR_PRACTICE = 0.02
_PRACTICE_ROUNDS = 12
_FEW_LEVELS = 3
_MOST_DOUBTS = 3  # times that one plan is explained anew after a revision


class MethodLearner:
    """`experience` and `report` grow as it works, so a limit loses nothing that came before."""

    def __init__(
        self, game: Game, known: Entry | None, budget: Budget, seed: int = 0, jobs: int = 1
    ) -> None:
        self._game, self._known, self._budget = game, known, budget
        self._seed, self._jobs = seed, jobs
        self._engine = puzzle_engine(game)
        rulebook = self._engine.rulebook
        entry = Entry(
            name=PurePath(game.name).name,
            dynamics=fingerprint(rulebook),
            predicates=tuple(predicates_of(rulebook)),
            views=tuple(views_of(rulebook)),
            operators=known.operators if known else (),
        )
        self.experience = Experience(entry)
        self.report = Study(game.name, "unknown", "a limit was reached before the level was played")

    def _puzzle(self, budget: Budget, start: Facts | None = None) -> Puzzle:
        start = self._engine.prover.initial(budget.check_clock) if start is None else start
        puzzle = Puzzle(self._engine, budget, start, seed=self._seed)
        puzzle.adopt(self.experience.game)
        return puzzle

    def study(self, enrolment: Enrolment) -> None:
        """Chains are tried first. A level that they cannot win teaches by a search's trace.

        So does one that is won by the methods of a library that came with no agenda.
        """
        if not self.experience.game.operators:
            self._adopt(self._experiment(), revises=False)
        target = GameWorld(self._engine, self._budget).target
        methods, operators = _for_win(self._known), self.experience.game.operators
        first = self._trial(methods) if methods and target else None
        is_recalled = first is not None and first.moves is not None
        if target is not None and not (is_recalled and enrolment.came_without_agenda):
            before = self._budget.states
            if moves := self._by_chains(enrolment):
                if first and is_recalled:
                    tallies = first.tallies(self._budget.states - before)
                    self.experience = replace(self.experience, tallies=tallies)
                    self.report = replace(self.report, recalled=True)
                self._keep_strategy(list(map(format_term, moves)))
                return
            if first and not is_recalled and self.experience.game.operators != operators:
                first = self._trial(methods)
        with Share(self._budget, _SHARE_FOR_SEARCH) as part:
            setting = setting_of(self._game, None, None)
            plan = solve_puzzle(self._game, setting, self._puzzle(part), jobs=self._jobs)
        count = len(plan.moves) if plan.tree else None
        self.report = Study(self._game.name, plan.status, plan.reason, count)
        if first and first.moves is not None:
            self.report = Study(self._game.name, "solved", None, first.moves, recalled=True)
            self.experience = replace(self.experience, tallies=first.tallies(plan.stats.states))
        if plan.status != "solved" or target is None or not plan.moves:
            return
        self._keep_strategy(plan.moves)
        self._learn_from(self._puzzle(self._budget).start, plan)
        if not self.report.recalled:
            if not self._known or self._known.levels < _FEW_LEVELS:
                self._practise(len(plan.moves))
            self._try_again(plan.stats.states)

    def _by_chains(self, enrolment: Enrolment) -> list[Term] | None:
        """The moves by which the course's methods win, once they have learned from this level."""
        if enrolment.is_hopeless or not self.experience.game.operators:
            return None
        moves = None
        try:
            with Share(self._budget, _SHARE_FOR_CHAINS) as part, suppress(LimitError):
                moves = self._revise_and_play(enrolment, GameWorld(self._engine, part))
        except UnsupportedError as fault:
            enrolment.misfit = misfit(fault)
        enrolment.note(bool(moves))
        return moves

    def _revise_and_play(self, enrolment: Enrolment, world: GameWorld) -> list[Term] | None:
        monitor = Monitor(world, self.experience.game.operators, self._seed, MAX_EXPERIMENTS)
        monitor.revise(is_stuck=self._known is not None)
        for _ in range(_MOST_DOUBTS):
            if monitor.model.operators != self.experience.game.operators:
                self._adopt(monitor.model.operators, revises=True)
            if (moves := self._play_by_chains(enrolment, monitor)) or not monitor.revise():
                break
        return moves

    def _play_by_chains(self, enrolment: Enrolment, monitor: Monitor) -> list[Term] | None:
        world, operators = monitor.model.world, self.experience.game.operators
        level = enrolment.enrol(self, self._read, operators, world.budget)
        play = enrolment.course.play(level)
        is_recalled = not play.unmet and enrolment.had_methods
        if not enrolment.course.study(level):
            return None
        play = enrolment.course.play(level)
        moves = [parse_term(format_term(one.move)) for s in play.segments for one in s.transitions]
        if first_fault(world, moves) is not None:
            monitor.play(moves)
            return None
        self.experience = enrolment.added_to(self.experience, play)
        self.report = Study(self._game.name, "solved", None, len(moves), is_recalled)
        return moves

    def _read(self, operators: Sequence[LearnedOperator], budget: Budget) -> ClassicalProblem:
        world, known = GameWorld(self._engine, budget), self._known or self.experience.game
        return game_problem(world, operators, known.unranked, known.agenda)

    def _keep_strategy(self, moves: Sequence[str]) -> None:
        if self._known and self._known.strategy:
            return
        # As a target would be: its agent is told from a pursuer by trying rival moves.
        start = self._engine.prover.initial(self._budget.check_clock)
        strategy = learn_strategy(Puzzle(self._engine, self._budget, start, seed=self._seed), moves)
        entry = self.experience.game.model_copy(update={"strategy": strategy})
        self.experience = replace(self.experience, game=entry)
        self.report = replace(self.report, taught_strategy=strategy is not None)

    def _learn_from(self, start: Facts, plan: Plan) -> None:
        world = GameWorld(self._engine, self._budget, start)
        monitor = Monitor(world, self.experience.game.operators, self._seed, MAX_EXPERIMENTS)
        # A play avoids obstacles, so only experiments show a kind that no earlier level had.
        self.generalise(monitor, plan, is_thorough=True)

    def generalise(self, monitor: Monitor, plan: Plan, is_thorough: bool = False) -> None:
        """Revise the operators that mispredict a winning plan, and lift its subtrees into methods.

        Unless it `is_thorough`, the order of goals is tested only among several of a new kind.
        """
        played, moves = monitor.model.world, list(map(parse_term, plan.moves))
        trace = Trace(monitor.play(moves), moves)
        monitor.revise(is_stuck=is_thorough and self._known is not None)
        for _ in range(_MOST_DOUBTS):
            if monitor.model.operators != self.experience.game.operators:
                self._adopt(monitor.model.operators, revises=True)
            world = GameWorld(self._engine, self._budget, played.start, played.goal)
            model = ActionModel(world, self.experience.game.operators)
            wanted = (one for state in trace.states for one in goal_literals(model, state))
            goals = [goal for goal in dict.fromkeys(wanted) if world.holds(trace.states[-1], goal)]
            links = list(causal_links(model, trace, goals))
            # A move that seems idle may serve a condition that some operator lacks.
            monitor.play(moves[step] for step in sorted({step for step, _ in links}))
            if not monitor.revise():
                break
        for_goals = list(goal_methods(goals))
        self._add([*for_goals, *regress(model, trace, links, played.experiments)])
        known = {one.name for one in self._known.methods} if self._known else set()
        is_new = any(one.method.name not in known for one in for_goals)
        if is_thorough or (is_new and len(goals) > 1):
            methods = StoredMethods(model, _for_win(self.experience.applied_to(self._known)))
            self._add(GoalExperiments(methods, trace, goals).findings())

    def _practise(self, steps: int) -> None:
        """A few levels show too few cases, so win from other starts until the methods suffice."""
        chance, prover = Random(self._seed), self._engine.prover
        for _ in range(_PRACTICE_ROUNDS):
            methods = _for_win(self.experience.applied_to(self._known))
            if self._trial(methods).moves is not None:
                return
            with Share(self._budget, _SHARE_FOR_PRACTICE) as part, suppress(LimitError):
                own = self._puzzle(part)
                start = own.start
                for _ in range(chance.randint(1, 3 * steps + 1)):
                    if moves := prover.legal(start, prover.roles[0], part.check_clock):
                        after = own.world.step(start, chance.choice(sorted(moves, key=str)))
                        start = after if own.world.score(after) is None else start
                puzzle = self._puzzle(part, start)
                plan = solve_puzzle(self._game, setting_of(self._game, start, None), puzzle)
                if plan.status == "solved":
                    self._learn_from(start, plan)

    def _try_again(self, searched: int) -> None:
        """Methods are blamed only if they fail even now, and then the dropped ones get a chance."""
        entry = self.experience.applied_to(self._known)
        trial = self._trial(_for_win(entry))
        if trial.moves is None and entry.dropped:
            everything = sorted([*_for_win(entry), *entry.dropped], key=lambda one: one.rank or 0)
            wider = self._trial(everything)
            if wider.moves is not None:
                self.experience = replace(self.experience, tallies=wider.tallies(searched))
                return
        if trial.moves is None:
            self.experience = replace(self.experience, tallies=trial.tallies(searched))

    def _experiment(self) -> list[LearnedOperator]:
        with Share(self._budget, _SHARE_FOR_OPERATORS) as part, suppress(LimitError):
            limit = min(MAX_EXPERIMENTS, part.states_left)
            return learn_operators(self._engine, part, self._seed, limit=limit)[0]
        return []

    def _adopt(self, operators: Iterable[LearnedOperator], revises: bool) -> None:
        entry = self.experience.game.model_copy(update={"operators": tuple(operators)})
        self.experience = replace(self.experience, game=entry, revises=revises)

    def _add(self, taught: Iterable[Taught]) -> None:
        distinct = {repr(one): one for one in (*self.experience.taught, *taught)}
        self.experience = replace(self.experience, taught=tuple(distinct.values()))

    def _trial(self, methods: Iterable[Method]) -> MethodTrial:
        world = GameWorld(self._engine, self._budget)
        return MethodTrial(ActionModel(world, self.experience.game.operators), list(methods))


def _for_win(entry: Entry | None) -> list[StoredMethod]:
    """The methods that work under those for `win`, and not under the agenda."""
    chains = learned_chains(entry)
    return [one for one in entry.methods if one not in chains] if entry else []
