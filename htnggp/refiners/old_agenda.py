"""The refiner at the root of a game's repair. It finds an order in which the old tasks work."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Instances, MethodInstance, Refiner
from htnggp.htn.grafting import Piece
from htnggp.htn.replaying import OldPlan, OldTask, ReplayWorld
from htnggp.logic.terms import Facts, Term
from htnggp.model.shapes import Shape, Span
from htnggp.refiners.local_edit import LocalEdit, RepairProblem
from htnggp.refiners.old_play import PriorTask
from htnggp.refiners.prior_tasks import Chains, PriorTasks, Relearning, pieces_of
from htnggp.refiners.tasks import WIN

_SETBACKS = 12


class _PriorWorld(ReplayWorld):
    def is_primitive(self, task: object) -> bool:
        return not isinstance(task, PriorTask) and super().is_primitive(task)


class OldAgenda(Refiner):
    """Refines `win` into the prior tasks in their old order, and a last task for all that is left.

    A task that fails is moved, and then merged with the change that most likely spoiled it.
    `faults` says why old tasks had to change, and `setback` why the latest order failed.
    """

    origin = None

    def __init__(self, problem: RepairProblem, methods: Chains, searches: Chains) -> None:
        self.setback = "no subtask could end the game"
        self._problem, self._world, self._play = problem, problem.world, problem.play
        self._root, self._replay_world = problem.play.old.root, _PriorWorld(problem.world)
        relearning = Relearning(problem, methods), Relearning(problem, searches)
        self._prior_tasks = PriorTasks(problem, *relearning)
        self.faults = self._prior_tasks.faults
        # It is told of the root alone, so that no old subtree is used a second time.
        self._old_plan = OldPlan(self._replay_world, [self._root], relearning)
        self._starts: dict[PriorTask, Facts] = {}
        self._resumption = 0

    def repair(self) -> list[Piece] | None:
        """The pieces of a winning play."""
        executed = self._problem.executed
        if executed is not None and (pieces := self._resumed(executed)) is not None:
            return pieces
        for root in Decomposition(self._replay_world, [self]).run(WIN, self._world.start):
            self._world.budget.check()
            if root is not None:
                return [one for _, child in root.children for one in pieces_of(child, self.faults)]
        return None

    def _resumed(self, executed: int) -> list[Piece] | None:
        """Take up the old plan at the step most like the start. To rejoin it may be enough."""
        play, start, end = self._play, self._world.start, len(self._play.old.moves)

        def unlikeness(step: int) -> tuple[int, int, int]:
            changed = play.invariants.timeless(play.states[step] ^ start)
            return len(play.scenery(changed)), len(changed), abs(step - executed)

        whole = PriorTask(self._root, range(end), None)
        script = LocalEdit(self._problem, whole, start, ()).rejoined()
        if script and self._problem.is_won(script.end):
            step = next((one for one in script.entries if isinstance(one, int)), end)
            pieces = self._prior_tasks.pieces(start, whole, script, None)
        else:
            step, pieces = min(range(len(play.states)), key=unlikeness), None
        self._resumption = step
        for task in play.prior_tasks:
            if task.steps.start < step:
                past = "it" if task.steps.stop <= step else f"old move {step}"
                self.faults[task.owner] = f"play is already past {past}"
        if pieces and not isinstance(pieces[0].derivation.task, OldTask):
            self.faults[pieces[0].parent] = f"play rejoins the plan at old move {step + 1}"
        return pieces

    def refine(self, state: Facts, task: object, protected: Collection[Term]) -> Instances:
        if isinstance(task, PriorTask):
            self._starts[task] = state
            return self._prior_tasks.refine(state, task, protected)
        return self._agendas() if task == WIN else self._old_plan.refine(state, task, protected)

    def _still_to_do(self) -> list[PriorTask]:
        world, tasks, end = self._world, [], len(self._play.old.moves)
        for task in self._play.prior_tasks:
            if task.steps.stop > self._resumption:
                first = max(task.steps.start, self._resumption)
                tasks.append(replace(task, steps=range(first, task.steps.stop)))
            elif not all(world.holds(world.start, goal) for goal in task.goals or ()):
                self.faults.pop(task.owner, None)
                tasks.append(task)
        if not tasks or tasks[-1].goals is not None:
            return [*tasks, PriorTask(self._root, range(end, end), None)]
        new = [PriorTask(self._root, tasks[-1].steps[:0], (one,)) for one in self._play.unclaimed]
        return [*tasks[:-1], *new, tasks[-1]]

    def _agendas(self) -> Instances:
        problem, tasks, moved = self._problem, self._still_to_do(), set[object]()
        for _ in range(_SETBACKS):
            tasks = self._with_needs(tasks)
            done = (yield _network(tasks)).done
            stuck, is_last = tasks[done], done == len(tasks) - 1
            aim = f"achieve {problem.named(stuck.goals)}" if stuck.goals else "end the game"
            self.setback = f"no subtask could {aim}"
            changed = [
                index for index in range(done) if self._has_changed(*tasks[index : index + 2])
            ]
            if not is_last and stuck.goals not in moved:
                moved.add(stuck.goals)
                del tasks[done]
                elsewhere = -1 if tasks[done:-1] else 0  # last, or else first
                tasks.insert(changed[-1] if changed else elsewhere, stuck)
            elif done or not is_last:
                tasks = self._merged(tasks, changed[-1] if changed else max(0, done - 1), done)
            has_more_to_keep = any(task.steps and not task.obsolete for task in tasks)
            if problem.is_spent() or not (has_more_to_keep or problem.requirements):
                return

    def _has_changed(self, task: PriorTask, following: PriorTask) -> bool:
        """Whether a task, when it was last done, made other facts true than in the old play."""
        gains = self._play.scenery(self._starts[following] - self._starts[task])
        return bool(gains) and gains != self._play.gains(task.steps)

    def _merged(self, tasks: list[PriorTask], culprit: int, stuck: int) -> list[PriorTask]:
        """One new task for the goals of both. If it would be no wider, the last task gets them."""
        first, holds, goals = tasks[culprit], self._world.holds, self._play.goals
        if first.subtree and culprit < stuck:
            self.faults[first.subtree] = f"{self.setback}, so it was relearned with a neighbour"
        start, end = self._starts[first], self._starts[tasks[min(culprit + 1, stuck)]]
        gained = [goal for goal in goals if holds(end, goal) and not holds(start, goal)]
        lacking = [goal for goal in goals if not holds(self._starts[tasks[stuck]], goal)]
        both = tuple(dict.fromkeys([*gained, *(tasks[stuck].goals or lacking)]))
        is_new = both and set(both) != set(first.goals or ())
        merged = [PriorTask(first.parent, first.steps[:0], both)] if is_new else []
        later = [task for task in tasks[culprit + 1 : -1] if task is not tasks[stuck]]
        return [*tasks[:culprit], *merged, *later, tasks[-1]]

    def _with_needs(self, tasks: Sequence[PriorTask]) -> list[PriorTask]:
        needed, found = frozenset[Term](), []
        for task in reversed(tasks):
            found.append(replace(task, needed=needed))
            needed |= frozenset() if task.is_free else self._play.losses(task.steps)
        return found[::-1]


def _network(tasks: Sequence[PriorTask]) -> MethodInstance:
    """The tasks in order. What each achieves is protected until the last one begins."""
    last = len(tasks) - 1
    goals = [(index, goal) for index, task in enumerate(tasks[:-2]) for goal in task.goals or ()]
    spans = [Span("between", (index,), (last,)) for index, _ in goals]
    return MethodInstance("", Shape.chain(len(tasks), spans), tasks, [goal for _, goal in goals])
