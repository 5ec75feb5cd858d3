"""`repair`: keep what holds of an old plan, relearn what does not, and only then solve afresh."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import TYPE_CHECKING

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.formats.gdl.keywords import LEGAL
from htnggp.learning.library import entry_for
from htnggp.logic.terms import signature
from htnggp.model.plan import Plan, Pruned, Repair, Setting, Status
from htnggp.planner.learning import relearn
from htnggp.planner.mending.agenda import Agenda
from htnggp.planner.mending.chores import Survey
from htnggp.planner.mending.grafting import Grafting, same_subtrees
from htnggp.planner.mending.old_play import OldPlay, OldTree
from htnggp.planner.mending.patches import Patch
from htnggp.planner.mending.rejoining import rejoin
from htnggp.planner.mending.restating import Restating
from htnggp.planner.mending.trial import Trial
from htnggp.planner.mending.walks import Walks
from htnggp.planner.outcome import empty_plan, setting_of, verified_plan
from htnggp.planner.puzzle import Puzzle, UnsolvableError
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.solving import solve_puzzle
from htnggp.worlds.game import Game

if TYPE_CHECKING:
    from htnggp.learning.library import Library


def repair(
    game: Game,
    plan: Plan,
    *,
    state: Iterable[str] | None = None,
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
    """
    budget = Budget(time, states, memory, cancel, on_progress)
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
    old = OldTree(plan, engine)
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
    mended = _Repair(game, setting, plan, old, puzzle, library).run(executed, seed, jobs)
    return relearn(game, puzzle, mended, library, seed) if library and learn else mended


class _Repair:
    def __init__(
        self,
        game: Game,
        setting: Setting,
        plan: Plan,
        old: OldTree,
        puzzle: Puzzle,
        library: Library | None,
    ) -> None:
        self._game, self._setting, self._plan, self._old = game, setting, plan, old
        self._library = library
        cost = max(plan.stats.states, sum(node.states or 0 for node in plan.nodes))
        self._trial = Trial(puzzle, cost, library)
        self._as_it_was: Patch | None = None
        self._walks: Walks | None = None

    def run(self, executed: int, seed: int, jobs: int) -> Plan:
        try:
            outcome = self._unfitness() or self._mend(executed)
        except (LimitError, UnsolvableError) as obstacle:
            outcome = str(obstacle)
        if isinstance(outcome, Patch):
            return self._grafted(outcome)
        used = self._trial.puzzle
        puzzle = Puzzle(used.engine, used.budget, used.start, used.goal, seed)
        puzzle.world = used.world
        fresh = solve_puzzle(self._game, self._setting, puzzle, jobs=jobs, library=self._library)
        if self._as_it_was is not None and used.goal is None:
            # The top score may be out of reach, and the old moves as good as any.
            score = used.world.score(self._as_it_was.state)
            if score and score >= (fresh.score or 0):
                status: Status = "solved" if fresh.status == "solved" else "partial"
                return self._grafted(self._as_it_was, status, fresh.reason)
        return self._marked_as_fresh(fresh, outcome)

    def _unfitness(self) -> str | None:
        if not self._old.moves:
            return "the old plan has no moves"
        puzzle = self._trial.puzzle
        domains = puzzle.engine.rulebook.domains_from(puzzle.start)
        if domains.values((True, LEGAL, 1)).isdisjoint(map(signature, self._old.moves)):
            return "the old plan is for another game: this one has none of its moves"
        return None

    def _mend(self, executed: int) -> Patch | str:
        """A winning patch, or why there is none."""
        trial, old = self._trial, self._old
        puzzle = trial.puzzle
        puzzle.budget.report("replaying the old plan")
        played = trial.play(puzzle.start, old.moves)
        self._as_it_was = Patch(range(len(played) - 1), played[-1])
        if trial.is_won(played[-1]) and not executed:
            return self._as_it_was
        survey = Survey(old, OldPlay(self._plan, old.moves, puzzle, self._setting.rules), trial)
        self._walks = survey.walks
        resumption = 0 if self._setting.start is None else survey.resumption(puzzle.start, executed)
        puzzle.budget.report("repairing")
        trial.start_clock()
        is_astray = survey.walks.scenery(survey.states[resumption] ^ puzzle.start)
        if self._setting.start is not None and is_astray and (patch := rejoin(survey, trial)):
            return patch
        agenda = Agenda(survey, trial, resumption)
        return agenda.mend() or agenda.setback

    def _grafted(self, patch: Patch, status: Status = "solved", reason: str | None = None) -> Plan:
        puzzle, grafting = self._trial.puzzle, Grafting(self._old, patch)
        moves = puzzle.engine.terms(grafting.moves, "move")
        states = list(accumulate(moves, puzzle.world.step, initial=puzzle.start))
        tree = Restating(puzzle.engine, self._old, patch, grafting.tree, states, self._walks).tree()
        plan = verified_plan(
            self._game, self._setting, puzzle, tree, grafting.moves, status, reason
        )
        return plan.model_copy(update={"repair": Repair(pruned=tuple(grafting.pruned()))})

    def _marked_as_fresh(self, fresh: Plan, why: str) -> Plan:
        old = self._old
        root = {"change": "repaired", "was": old.root, "fault": why}
        same = dict(same_subtrees(old.tree, fresh.tree)) if fresh.tree else {}
        marks = {node: {"change": "kept", "was": was} for node, was in same.items()}
        nodes = tuple(
            node.model_copy(
                update=root if node.id == fresh.root else marks.get(node.id, {"change": "added"})
            )
            for node in fresh.nodes
        )
        found_again = set(same.values())
        pruned = tuple(
            Pruned(was=node.id, task=node.task, moves=old.size[node.id], reason=why)
            for node in old.tree.children(old.tree[old.root])
            if node.id not in found_again
        )
        return fresh.model_copy(
            update={"nodes": nodes, "repair": Repair(pruned=pruned, afresh=why)}
        )
