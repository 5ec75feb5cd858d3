"""What one level teaches.

It is first given to the methods that are known, to see what they are worth on a level that they
have not seen. Then search wins it, and that trace is regressed.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import PurePath
from random import Random

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import goal_literals
from htnggp.analysis.recognition import fingerprint, predicates_of, views_of
from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.learning.entries import Experience
from htnggp.learning.methods.goal_order import GoalExperiments, goal_methods
from htnggp.learning.methods.traces import Taught, Trace, regress
from htnggp.learning.operators.learner import MAX_EXPERIMENTS, learn_operators
from htnggp.logic.terms import Term, parse_term
from htnggp.model.library import Entry
from htnggp.model.operators import LearnedOperator
from htnggp.model.plan import Plan, Status
from htnggp.model.tasks import Method
from htnggp.planner.outcome import setting_of
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.shares import Share
from htnggp.planner.solving import solve_puzzle
from htnggp.planner.transferring import learn_strategy
from htnggp.planner.trials import Trial
from htnggp.refiners.stored_methods import StoredMethods
from htnggp.worlds.game import Game
from htnggp.worlds.game_world import GameWorld

_SHARE_FOR_OPERATORS = 0.3
_SHARE_FOR_SEARCH = 0.8
_SHARE_FOR_PRACTICE = 0.02
_PRACTICE_ROUNDS = 12
_FEW_LEVELS = 3
_STATES_CHECKED = 20
_MOVES_CHECKED = 6


@dataclass(frozen=True)
class Study:
    """What came of one level. `recalled` says that methods won it before it was learned from.

    `added` and `dropped` name methods. `taught_strategy` says that other games can use the win.
    """

    game: str
    status: Status
    reason: str | None = None
    moves: int | None = None
    recalled: bool = False
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    taught_strategy: bool = False
    states: int = 0
    seconds: float = 0


def _trace(puzzle: Puzzle, plan: Plan) -> Trace:
    moves = list(map(parse_term, plan.moves))
    return Trace(list(accumulate(moves, puzzle.world.step, initial=puzzle.start)), moves)


class MethodLearner:
    """`experience` and `report` grow as it works, so a limit loses nothing that came before."""

    def __init__(
        self, game: Game, known: Entry | None, budget: Budget, seed: int, jobs: int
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

    def _puzzle(self, budget: Budget) -> Puzzle:
        start = self._engine.prover.initial(budget.check_clock)
        return Puzzle(self._engine, budget, start, seed=self._seed)

    def work(self) -> None:
        if not self.experience.game.operators:
            self._adopt(self._experiment(), revises=False)
        target = GameWorld(self._engine, self._budget).target
        first = self._trial(self._known.methods) if self._known and target else None
        with Share(self._budget, _SHARE_FOR_SEARCH) as part:
            puzzle = self._puzzle(part)
            plan = solve_puzzle(
                self._game, setting_of(self._game, None, None), puzzle, jobs=self._jobs
            )
        moves = len(plan.moves) if plan.tree else None
        self.report = Study(self._game.name, plan.status, plan.reason, moves)
        if first and first.moves is not None:
            self.report = Study(self._game.name, "solved", None, first.moves, recalled=True)
            self.experience = replace(self.experience, tallies=first.tallies(plan.stats.states))
        if plan.status != "solved" or target is None or not plan.moves:
            return
        if not (self._known and self._known.strategy):
            strategy = learn_strategy(self._puzzle(self._budget), plan.moves)
            entry = self.experience.game.model_copy(update={"strategy": strategy})
            self.experience = replace(self.experience, game=entry)
            self.report = replace(self.report, taught_strategy=strategy is not None)
        self._learn(_trace(puzzle, plan), target)
        if not self.report.recalled:
            if not self._known or self._known.levels < _FEW_LEVELS:
                self._practise(target, len(plan.moves))
            self._try_again(plan.stats.states)

    def _practise(self, target: Term, steps: int) -> None:
        """A few levels show too few cases, so win from other starts until the methods suffice."""
        chance, prover = Random(self._seed), self._engine.prover
        for _ in range(_PRACTICE_ROUNDS):
            methods = self.experience.applied_to(self._known).methods
            if self._trial(methods).moves is not None:
                return
            with Share(self._budget, _SHARE_FOR_PRACTICE) as part, suppress(LimitError):
                own = self._puzzle(part)
                start = own.start
                for _ in range(chance.randint(1, 3 * steps + 1)):
                    if moves := prover.legal(start, prover.roles[0], part.check_clock):
                        after = own.world.step(start, chance.choice(sorted(moves, key=str)))
                        start = after if own.world.score(after) is None else start
                puzzle = Puzzle(self._engine, part, start, seed=self._seed)
                plan = solve_puzzle(self._game, setting_of(self._game, start, None), puzzle)
                if plan.status == "solved":
                    self._learn(_trace(puzzle, plan), target)

    def _try_again(self, searched: int) -> None:
        """Methods are blamed only if they fail even now, and then the dropped ones get a chance."""
        entry = self.experience.applied_to(self._known)
        trial = self._trial(entry.methods)
        if trial.moves is None and entry.dropped:
            everything = sorted([*entry.methods, *entry.dropped], key=lambda one: one.rank or 0)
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

    def _adopt(self, operators: list[LearnedOperator], revises: bool) -> None:
        entry = self.experience.game.model_copy(update={"operators": tuple(operators)})
        self.experience = replace(self.experience, game=entry, revises=revises)

    def _predicts(self, operators: Iterable[LearnedOperator], trace: Trace) -> bool:
        world = GameWorld(self._engine, self._budget)
        predictor = ActionModel(world, operators)
        steps = zip(pairwise(trace.states), trace.moves, strict=True)
        if not all(predictor.next(before, move) == after for (before, after), move in steps):
            return False
        # A play avoids obstacles, so only the moves beside it show a kind that was never met.
        prover, check = self._engine.prover, self._budget.check_clock
        for state in trace.states[: min(len(trace.moves), _STATES_CHECKED)]:
            legal = prover.legal(state, prover.roles[0], check)
            if predictor.legal(state) != set(legal):
                return False
            for move in sorted(legal, key=str)[:_MOVES_CHECKED]:
                if predictor.next(state, move) != world.step(state, move):
                    return False
        return True

    def _model(self) -> ActionModel:
        return ActionModel(GameWorld(self._engine, self._budget), self.experience.game.operators)

    def _learn(self, trace: Trace, target: Term) -> None:
        if self._known and not self._predicts(self.experience.game.operators, trace):
            operators = self._experiment()
            if self._predicts(operators, trace):
                self._adopt(operators, revises=True)
        model = self._model()
        wanted = (one for state in trace.states for one in goal_literals(model, state, target))
        end = trace.states[-1]
        goals = [goal for goal in dict.fromkeys(wanted) if model.world.holds(end, goal)]
        self._add([*goal_methods(goals), *regress(model, trace, goals)])
        methods = StoredMethods(model, self.experience.applied_to(self._known).methods)
        self._add(GoalExperiments(methods, trace, goals).findings())

    def _add(self, taught: Iterable[Taught]) -> None:
        distinct = {repr(one): one for one in (*self.experience.taught, *taught)}
        self.experience = replace(self.experience, taught=tuple(distinct.values()))

    def _trial(self, methods: Iterable[Method]) -> Trial:
        return Trial(self._model(), list(methods))
