"""`repair`: keep what holds of an old plan, relearn what does not, and only then solve afresh."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from htnggp.analysis.achievers import Achievers
from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import goal_literals
from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.files import Source
from htnggp.formats.gdl.keywords import LEGAL
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.htn.derivations import Derivation, Refiner
from htnggp.htn.grafting import Piece, graft, pruned, replaced
from htnggp.htn.replaying import OldTask
from htnggp.learning.library import entry_for
from htnggp.learning.operators.learner import Learner
from htnggp.learning.simulators.simulator import Simulator
from htnggp.logic.terms import Facts, Signature, Term, format_term, signature
from htnggp.model.plan import Plan, Repair, Setting, Stats, Status
from htnggp.model.tree import Tree
from htnggp.planner.learning import relearn
from htnggp.planner.outcome import empty_plan, setting_of, verified_plan
from htnggp.planner.puzzle import Puzzle, UnsolvableError
from htnggp.planner.recalling import stored_methods
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.simulator_planner import SimulatorPlanner
from htnggp.planner.solving import solve_puzzle
from htnggp.refiners.circuit_search import CircuitSearch
from htnggp.refiners.goal_splitting import GoalSplitting
from htnggp.refiners.ground_tasks import Effort
from htnggp.refiners.local_edit import RepairProblem
from htnggp.refiners.old_agenda import OldAgenda
from htnggp.refiners.old_constraints import Requirement, Restatement, requirements
from htnggp.refiners.old_play import OldPlay, OldTree
from htnggp.refiners.regression import Regression
from htnggp.refiners.tasks import FINISH, WIN
from htnggp.worlds.engine import Engine
from htnggp.worlds.game import Game
from htnggp.worlds.game_world import GameWorld, as_action

if TYPE_CHECKING:
    from htnggp.learning.library import Library

_SHARE = 0.25  # of the budget, for one try at mending; the rest is for solving afresh
_LEAST_ALLOWANCE = 60_000  # states
_SEARCHES_PER_ALLOWANCE = 8
_REACH, _REACH_WITH_METHODS = 400, 12  # states that a local edit may look at


def repair(
    game: Game | Simulator,
    plan: Plan,
    *,
    state: Iterable[str] | Any = None,
    library: Library | None = None,
    learn: bool = False,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Mend a plan that was made for another level of the game, or for another state.

    The new plan starts from `state`, or from the initial state. Each node's `change` says whether
    it was kept, repaired or added, and the plan's `repair` says what was pruned. The limits are
    those of `solve`. With `learn`, the library gains what was relearned, and `save` keeps that.
    For a `Simulator`, `state` is one of its own.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    if isinstance(game, Simulator):
        if learn:
            raise InputError("a simulator's repair adds no methods", "use `htnggp.learn`")
        return SimulatorPlanner(game, library, seed).repair_within(budget, plan, state=state)
    return repair_within(
        budget, game, plan, state=state, library=library, learn=learn, seed=seed, jobs=jobs
    )


def repair_within(
    budget: Budget,
    game: Game,
    plan: Plan,
    *,
    state: Iterable[str] | None = None,
    library: Library | None = None,
    learn: bool = False,
    seed: int = 0,
    jobs: int = 1,
    executed: int = 0,
) -> Plan:
    """`executed` is how many of the plan's moves were made, where that is known."""
    engine = puzzle_engine(game)
    if not isinstance(plan, Plan):
        raise InputError(f"expected a plan, not {plan!r}", "`htnggp.Plan.open` reads a saved one")
    if plan.problem is not None:
        raise InputError("this plan is for an HTN domain, not a game", "use `htnggp.htn.repair`")
    check_seed_and_jobs(seed, jobs)
    if library is not None:
        from htnggp.learning.library import contents_of

        contents_of(library)  # refuses anything else now, and not only if a method is needed
    elif learn:
        raise InputError("there is no library to learn into", "give a library")
    start = None if state is None else engine.facts(state)
    goal = None
    if plan.game and plan.game.goal is not None:
        try:
            goal = engine.condition(plan.game.goal)
        except InputError as error:
            raise InputError(f"the plan's own goal is for another game: {error}") from None
    setting = setting_of(game, start, goal)
    try:
        start = engine.prover.initial(budget.check_clock) if start is None else start
    except LimitError as limit:
        return empty_plan(setting, budget, "unknown", f"{limit} before any plan was found")
    puzzle = Puzzle(engine, budget, start, goal, seed)
    puzzle.adopt(entry_for(library, engine.rulebook) if library else None)
    mended = _Repair(game, setting, plan, puzzle, library, executed).run(jobs)
    return relearn(game, puzzle, mended, library, seed) if library and learn else mended


class _Outcome(NamedTuple):
    """A winning play, with the requirements that it breaks."""

    tree: Tree
    moves: list[str]
    broken: list[Requirement]
    repair: Repair


class _Repair:
    def __init__(
        self,
        game: Game,
        setting: Setting,
        plan: Plan,
        puzzle: Puzzle,
        library: Library | None,
        executed: int,
    ) -> None:
        self._game, self._setting, self._plan, self._library = game, setting, plan, library
        self._puzzle, self._world, self._budget = puzzle, puzzle.world, puzzle.budget
        self._executed = executed
        self._old = OldTree(plan, puzzle.world)
        self._states = [puzzle.start]  # that the old moves lead through
        self._why = ""  # that mending failed

    def run(self, jobs: int) -> Plan:
        outcome = None
        try:
            outcome = self._replayed() or self._mended(())
        except (LimitError, UnsolvableError) as obstacle:
            self._why = str(obstacle)
        if outcome is not None:
            return self._verified(self._honouring(outcome))
        puzzle, why = self._puzzle, self._why
        fresh = solve_puzzle(self._game, self._setting, puzzle, jobs=jobs, library=self._library)
        # The top score may be out of reach, and the old moves as good as any.
        score = self._world.score(self._states[-1]) if puzzle.goal is None else None
        if score and score >= (fresh.score or 0):
            status: Status = "solved" if fresh.status == "solved" else "partial"
            return self._verified(self._as_it_was(), status, fresh.reason)
        faults = {self._old.root: why}
        if fresh.tree is None:
            gone = tuple(pruned(self._old.tasks, {self._old.tree.root}, faults))
            return fresh.model_copy(update={"repair": Repair(pruned=gone, afresh=why)})
        outcome = self._outcome(replaced(self._old.tree, fresh.tree), fresh.moves, faults, why)
        if fresh.status == "solved" and (better := self._honouring(outcome)) is not outcome:
            return self._verified(better)
        marks = {"nodes": outcome.tree.nodes, "repair": outcome.repair}
        return fresh.model_copy(update={**marks, "stats": Stats.of(self._budget)})

    def _is_won(self, state: Facts) -> bool:
        if self._puzzle.goal is not None:
            return self._world.is_won(state)
        score = self._world.score(state, self._world.check) or 0
        return score == TOP_SCORE or (score > 0 and score >= self._puzzle.bound)

    def _replayed(self) -> _Outcome | None:
        """The old moves, if they still win."""
        self._budget.report("replaying the old plan")
        states = self._states
        for move in self._old.moves:
            self._budget.check()
            after = (
                None if self._is_won(states[-1]) else self._world.apply(states[-1], as_action(move))
            )
            if after is None:
                break
            states.append(after)
        if not self._is_won(states[-1]) or self._executed or not self._old.moves:
            return None
        return self._as_it_was()

    def _as_it_was(self) -> _Outcome:
        leaves = map(self._old.leaves.__getitem__, range(len(self._states) - 1))
        return self._grafted([Piece(one.parent or one, Derivation(one)) for one in leaves], {})

    def _mended(self, required: Collection[Requirement]) -> _Outcome | None:
        budget, old, puzzle = self._budget, self._old, self._puzzle
        if len(self._states) == 1 and _kinds_of_move(puzzle).isdisjoint(map(signature, old.moves)):
            other = "is for another game: this one has none of its moves"
            self._why = f"the old plan {other if old.moves else 'has no moves'}"
            return None
        budget.report("repairing")
        cost = max(self._plan.stats.states, sum(node.states or 0 for node in self._plan.nodes))
        allowance = int(min(max(cost // 2, _LEAST_ALLOWANCE), _SHARE * budget.states_left))
        last_state, deadline = budget.states + allowance, budget.deadline(2 * _SHARE)
        stored = None if self._library is None else stored_methods(puzzle, self._library)
        methods = [stored] if stored else []

        def is_spent() -> bool:
            return budget.states >= last_state or budget.seconds > deadline

        def searches() -> Iterator[Sequence[Refiner]]:
            """Each is made only if the last has failed. Macro actions, once known, are quicker."""
            ground = vars(puzzle).get("ground")
            if not (ground and ground.macros):
                yield [*methods, Regression(self._achievers)]
            if ground := puzzle.ground:
                per_search = allowance // _SEARCHES_PER_ALLOWANCE
                effort = Effort(budget, 2 * per_search, per_search, deadline)
                yield [GoalSplitting(ground, effort), CircuitSearch(ground, effort)]

        reach = _REACH_WITH_METHODS if methods else _REACH
        executed = None if self._setting.start is None else self._executed
        problem = RepairProblem(
            self._world, self._play, required, self._is_won, is_spent, reach, executed
        )
        agenda = OldAgenda(problem, lambda: [methods] if methods else [], searches)
        pieces = agenda.repair()
        self._why = agenda.setback
        return None if pieces is None else self._grafted(pieces, agenda.faults)

    @cached_property
    def _achievers(self) -> Achievers:
        return Achievers(self._puzzle.model)

    @cached_property
    def _play(self) -> OldPlay:
        """The old moves under the plan's own rules, if it holds them, or else under the new."""
        setting, world, goals = self._plan.game, self._world, _goals(self._world)
        engine = world.engine
        with suppress(InputError):
            if setting and setting.rules != self._setting.rules:
                engine = Engine(Source.of(setting.name, setting.rules))
            kinds = engine.rulebook.kinds_of_fact & world.engine.rulebook.kinds_of_fact
            if setting and kinds and len(engine.rulebook.roles) == 1:
                start = None if setting.start is None else engine.facts(setting.start)
                goal = None if setting.goal is None else engine.condition(setting.goal)
                if engine is world.engine:
                    start = engine.prover.initial(world.check) if start is None else start
                    return OldPlay(self._old, world, start, goals, goals)
                then = GameWorld(engine, self._budget, start, goal)
                return OldPlay(self._old, then, then.start, goals, _goals(then))
        return OldPlay(self._old, world, world.engine.prover.initial(world.check), goals, None)

    def _honouring(self, outcome: _Outcome) -> _Outcome:
        """Mend again for each requirement that is broken, and hold on to those that are met."""
        with suppress(LimitError, UnsolvableError):
            wanted = [
                one
                for one in (requirements(self._old) if outcome.broken else ())
                if not one.is_a_means(self._play)
            ]
            for broken in wanted:
                met = {one for one in wanted if one not in outcome.broken}
                other = None if broken in met else self._mended({*met, broken})
                if other and {*met, broken}.isdisjoint(other.broken):
                    outcome = other
        return outcome

    def _grafted(self, pieces: Sequence[Piece], faults: Mapping[OldTask, str]) -> _Outcome:
        return self._outcome(*graft(self._old.tasks, pieces, format_term), faults)

    def _outcome(
        self, tree: Tree, moves: list[str], faults: Mapping[OldTask, str], afresh: str | None = None
    ) -> _Outcome:
        restatement = Restatement(self._old, vars(self).get("_play"), self._world, tree, moves)
        gone = pruned(self._old.tasks, {node.was for node in tree.nodes}, faults)
        repair = Repair(pruned=tuple(gone), afresh=afresh)
        return _Outcome(restatement.tree(faults), moves, restatement.broken, repair)

    def _verified(
        self, outcome: _Outcome, status: Status = "solved", reason: str | None = None
    ) -> Plan:
        tree, moves, _, repair = outcome
        if (root := tree[tree.root]).task in (WIN, FINISH):  # only a solved plan is a `win`
            root = root.model_copy(update={"task": WIN if status == "solved" else FINISH})
            nodes = tuple(root if node.id == root.id else node for node in tree.nodes)
            tree = Tree._trusted(root=root.id, nodes=nodes)
        plan = verified_plan(self._game, self._setting, self._puzzle, tree, moves, status, reason)
        return plan.model_copy(update={"repair": repair})


def _kinds_of_move(puzzle: Puzzle) -> set[Signature]:
    return puzzle.engine.rulebook.domains_from(puzzle.start).values((True, LEGAL, 1))


def _goals(world: GameWorld) -> list[Term]:
    """The literals of a win. Which facts can change is read from the rules, with no experiment."""
    model = ActionModel(world, (), Learner(world.engine, world, world.check).conjectures())
    return [world.read(literal) for literal in goal_literals(model, world.start)]
