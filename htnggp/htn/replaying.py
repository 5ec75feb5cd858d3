"""An old plan tree as a refiner, so that the engine keeps whatever still holds.

Each task is first offered the network that it had. Only if that fails, within the task itself,
is it offered to the refiners that follow. So the smallest subtree around a fault is
replanned first, and the repair climbs only when that fails too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from htnggp.htn.derivations import Derivation, Instances, MethodInstance, Refiner, ask
from htnggp.model.schemas import spans_of
from htnggp.model.shapes import Shape
from htnggp.model.tasks import After, Before, Between, Constraint, Precedence
from htnggp.model.tree import Change, Node, Tree
from htnggp.worlds.protocol import World

_MEMORIES_PER_TASK = 2
UNPLANNED = ":unplanned"  # the method of a task that waits for what an action will sense
_PENALTY = 8  # in steps, for giving up an old network where searches weigh their options


@dataclass(eq=False)
class OldTask:
    """A node of the old tree, with what is left of its network. `work` counts its leaves."""

    node: Node
    task: Any
    extent: tuple[int, int]
    work: int = 1
    is_begun: bool = False
    children: list[OldTask] = field(default_factory=list)
    shape: Shape | None = None
    literals: list[Any] = field(default_factory=list)
    parent: OldTask | None = field(default=None, repr=False)

    @property
    def steps(self) -> range:
        return range(*self.extent)

    def lineage(self) -> Iterator[OldTask]:
        """Itself, its parent, and so on up to the root."""
        old: OldTask | None = self
        while old is not None:
            yield old
            old = old.parent


class Replayed(MethodInstance):
    __slots__ = ("old",)

    old: OldTask

    @classmethod
    def of(cls, old: OldTask, subtasks: list[Any]) -> Replayed:
        assert old.shape is not None
        listed = [child.node.subtask for child in old.children]
        replayed = cls(
            old.node.method, old.shape, subtasks, old.literals, old.node.origin, listed=listed
        )
        replayed.old = old
        return replayed

    def details(self) -> dict[str, Any]:
        return {"bindings": self.old.node.bindings, "begun": self.old.is_begun or None}


def remainder(
    tree: Tree,
    executed: int,
    read_task: Callable[[Node], Any],
    read_literal: Callable[[str], Any],
    checks_last: bool = False,
) -> list[OldTask]:
    """What is left of the tree after so many moves, children first and the root last.

    With `checks_last`, a task that the last move finished stays, if it has an after-constraint.
    """
    extents = tree.extents()
    left: dict[int, OldTask] = {}
    unfinished = {tree.root}
    for node, _ in reversed(list(tree.walk())):
        first, last = extents[node.id]
        promises = (one for one in node.constraints or () if isinstance(one, After))
        is_due = checks_last and first < last == executed and any(promises)
        if is_due or node.method == UNPLANNED or not unfinished.isdisjoint(node.children or ()):
            unfinished.add(node.id)
        if first < executed and last <= executed and node.id not in unfinished:
            continue
        old = left[node.id] = OldTask(
            node, read_task(node), (first, last), is_begun=bool(node.begun) or first < executed
        )
        if node.step is not None:
            continue
        kept = sorted(
            (child for child in node.children or () if child in left), key=extents.__getitem__
        )
        rank = {child: position for position, child in enumerate(kept)}
        constraints = [
            current
            for constraint in node.constraints or ()
            if (current := _still_to_hold(constraint, extents, first, rank, executed))
        ]
        orderings = [
            (rank[c.before], rank[c.after]) for c in constraints if isinstance(c, Precedence)
        ]
        spans = list(spans_of(constraints, rank))
        old.children = [left[child] for child in kept]
        for child in old.children:
            child.parent = old
        old.work = max(1, sum(child.work for child in old.children))
        old.shape = Shape(len(kept), orderings, [span for span, _ in spans])
        old.literals = [read_literal(literal) for _, literal in spans]
    return list(left.values())


def _still_to_hold(
    constraint: Constraint,
    extents: dict[int, tuple[int, int]],
    start: int,
    left: Collection[int],
    executed: int,
) -> Constraint | None:
    """The constraint on the rest of a network that began at `start`, unless it is past."""
    if isinstance(constraint, Precedence):
        return constraint if constraint.before in left and constraint.after in left else None
    if isinstance(constraint, After):
        if not constraint.nodes or any(node in left for node in constraint.nodes):
            return constraint
        is_due_now = max(extents[node][1] for node in constraint.nodes) == executed
        return Before(literal=constraint.literal) if is_due_now else None
    if isinstance(constraint, Between) and not constraint.end:
        return constraint
    nodes = constraint.end if isinstance(constraint, Between) else constraint.nodes
    return (
        constraint if min((extents[node][0] for node in nodes), default=start) >= executed else None
    )


class ReplayWorld(World):
    """A world in which the actions of an old plan can be played too."""

    def __init__(self, world: World) -> None:
        self._world = world

    def is_primitive(self, task: Any) -> bool:
        return task.shape is None if isinstance(task, OldTask) else self._world.is_primitive(task)

    def apply(self, state: Any, action: Any) -> Any | None:
        return self._world.apply(state, unwrapped(action))

    def holds(self, state: Any, literal: Any) -> bool:
        return self._world.holds(state, literal)

    def cost(self, state: Any, action: Any, after: Any) -> Any:
        return self._world.cost(state, unwrapped(action), after)


class InOldOrder(ReplayWorld):
    """Keeps old actions in their old order. Its states also hold the step of the latest one."""

    def apply(self, state: tuple[Any, int], action: Any) -> tuple[Any, int] | None:
        inner, latest = state
        step = action.node.step or 0 if isinstance(action, OldTask) else latest
        after = super().apply(inner, action) if step >= latest else None
        return None if after is None else (after, step)

    def holds(self, state: tuple[Any, int], literal: Any) -> bool:
        return super().holds(state[0], literal)

    def cost(self, state: tuple[Any, int], action: Any, after: tuple[Any, int]) -> Any:
        return super().cost(state[0], action, after[0])


class OldPlan(Refiner):
    """Offers each task its old network, and asks the `chain` only where that fails.

    In a world that is `InOldOrder`, tasks interleave, and both are always offered, at different
    prices. An old network is offered only where it `still_applies`, and after the instances of any
    methods that are `more_urgent` than its own.
    """

    origin = None

    def __init__(
        self,
        world: ReplayWorld,
        old_tasks: list[OldTask],
        chain: Sequence[Refiner],
        still_applies: Callable[[Any, OldTask], bool] = lambda state, old: True,
        more_urgent: Callable[[OldTask], Collection[str | None]] = lambda old: (),
    ) -> None:
        self._still_applies, self._more_urgent = still_applies, more_urgent
        self._world = world
        self._chain = chain
        self._interleave = isinstance(world, InOldOrder)
        self._root = old_tasks[-1]
        # A new network may call for a task that the old tree knows how to do.
        self._memories: defaultdict[Any, list[OldTask]] = defaultdict(list)
        for old in reversed(old_tasks[:-1]):
            if (
                old.shape
                and not old.is_begun
                and len(self._memories[old.task]) < _MEMORIES_PER_TASK
            ):
                self._memories[old.task].append(old)

    def refine(self, state: Any, task: Any, protected: Collection[Any]) -> Instances:
        inner = state[0] if self._interleave else state
        others: Iterable[MethodInstance] = ask(self._chain, inner, unwrapped(task), protected)
        penalty = 0
        if isinstance(task, OldTask) and self._still_applies(inner, task):
            urgent = self._more_urgent(task)
            for refinement in ask(self._chain, inner, task.task, protected) if urgent else ():
                if refinement.method not in urgent:
                    break
                yield refinement
            replayed = Replayed.of(task, task.children)
            is_sound = (yield replayed).done == replayed.shape.size and not self._interleave
            holding = (self._world.holds(state, literal) for literal in replayed.literals)
            if is_sound and (task.children or all(holding)):
                return
            if task is self._root:  # its finished tasks stay finished, but any other may change
                others = [Replayed.of(task, [old.task for old in task.children])]
            penalty = _PENALTY * self._interleave * task.work
        elif not isinstance(task, OldTask):
            for old in self._memories.get(task, ()):
                if self._still_applies(inner, old) and not self._more_urgent(old):
                    yield Replayed.of(old, old.children)
        for refinement in others:
            refinement.penalty = penalty
            yield refinement


def unwrapped(task: Any) -> Any:
    return task.task if isinstance(task, OldTask) else task


def _old_task(derivation: Derivation) -> OldTask | None:
    """The old node whose action or network this is."""
    if isinstance(derivation.refinement, Replayed):
        return derivation.refinement.old
    is_old_action = derivation.refinement is None and isinstance(derivation.task, OldTask)
    return derivation.task if is_old_action else None


def change_of(derivation: Derivation) -> Change:
    old = _old_task(derivation)
    if old is None:
        return "repaired" if isinstance(derivation.task, OldTask) else "added"
    now = {index: _old_task(child) for index, child in derivation.children}
    if now != dict(enumerate(old.children)):
        return "repaired"
    # Where subtasks interleave, the world has kept the old order. Blocks may have changed it.
    extents = [old.children[index].extent for index, _ in derivation.children]
    moving = [(first, last) for first, last in extents if first < last]
    is_reordered = any(earlier[1] > later[0] for earlier, later in pairwise(moving))
    return "repaired" if is_reordered and derivation.position is None else "kept"
