"""Depth-first decomposition, with each task done as one block.

The outcomes of a task in a state are tabled, as in Earley's parser. So no task is solved twice
from the same state, recursion of any kind ends in a finite world, and the search is complete for
totally ordered networks. The search keeps its own stack: a plan may be any depth.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from htnggp.budget import never
from htnggp.htn.derivations import (
    Derivation,
    MethodInstance,
    Obstacle,
    Refiner,
    Setback,
    actions_of,
    ask,
    deeper,
)
from htnggp.model.shapes import Progress, SubtaskChecks
from htnggp.worlds.protocol import World

_FREED_AT_ONCE = 64

Children: TypeAlias = "tuple[int, Derivation, Children] | None"  # newest first


class Call:
    """A task begun in some state: its outcomes so far, and the attempts that wait for them.

    An outcome is an end state, with its derivation and its number of actions. `done` and
    `cause` say how its latest method instance has fared. `caller` is the attempt that began it.
    """

    __slots__ = (
        *("caller", "cause", "depth", "done", "outcomes"),
        *("protected", "steps", "task", "waiting"),
    )

    def __init__(self, task: Any, protected: frozenset[Any], caller: Point | None = None) -> None:
        self.task = task
        self.protected = protected
        self.caller = caller
        self.steps: int = caller.steps if caller else 0
        self.depth: int = caller.call.depth + 1 if caller else 0
        self.outcomes: dict[Any, tuple[Derivation, int]] = {}
        self.waiting: list[Point] = []
        self.done = 0
        self.cause: tuple[Any, ...] = ()

    def setback(self) -> Setback:
        setback, self.done, self.cause = Setback(self.done, *self.cause), 0, ()
        return setback


class Point(NamedTuple):
    """Part of the way through a refinement of a call. `step` is set once the next one is chosen."""

    call: Call
    refinement: MethodInstance
    progress: Progress
    state: Any
    steps: int
    children: Children = None
    step: SubtaskChecks | None = None


class Decomposition:
    """One search. `obstacle` stopped its deepest attempt; its latest plan ends in `end_state`.

    `furthest` is the most actions that have come before any task. `shortfall` ranks the actions
    that do not apply, so that the obstacle is the one that came nearest. If it is `priced`, its
    derivations have costs.
    """

    _counts_cost = False  # whether `steps` sums the costs of actions, and not their number

    def __init__(
        self,
        world: World,
        chain: Sequence[Refiner],
        shortfall: Callable[[Any, Any], tuple[int, int]] | None = None,
        *,
        priced: bool = False,
    ) -> None:
        self.has_crashed = False
        self._priced = priced
        self._point: Point | None = None
        self._shortfall = shortfall
        self.obstacle: Obstacle | None = None
        self.end_state: Any = None
        self.furthest = 0
        self._world = world
        self._chain = chain
        self._calls: dict[tuple[Any, Any, frozenset[Any]], Call] = {}
        self._reached: set[tuple[Call, MethodInstance, Progress, Any]] = set()
        self._choices: list[Iterator[Point]] = []

    def run(
        self, task: Any, state: Any, protected: Iterable[Any] = ()
    ) -> Iterator[Derivation | None]:
        """Yields a derivation for each state that the task can end in; else None, each step."""
        root = Call(task, frozenset(protected))
        choices = self._choices
        choices.append(self._attempts(root, state))
        try:
            while choices:
                point = next(choices[-1], None)
                if point is None:
                    choices.pop()
                else:
                    self._point = point
                    derivation = self._advance(point)
                    yield derivation if point.call is root else None
        except Exception:
            self.has_crashed = True
            raise
        finally:
            self.free()

    def free(self, pause: Callable[[], None] = never) -> None:
        """Empty the tables, so that the plan's tree can use their memory. This ends the search."""
        choices, reached, calls = self._choices, self._reached, self._calls
        while choices or reached or calls:
            for _ in range(_FREED_AT_ONCE):
                if choices:
                    choices.pop()
                elif reached:
                    reached.pop()
                elif calls:
                    calls.popitem()[1].waiting.clear()
                else:
                    return
            pause()

    def forget_attempt(self) -> None:
        self._point = None

    @property
    def place(self) -> tuple[Any, MethodInstance] | None:
        """The task and the method instance that it last worked on."""
        return self._point and (self._point.call.task, self._point.refinement)

    def first_actions(self) -> list[Any]:
        """The actions so far of the attempt that is under way."""
        done, point = [], self._point
        while point is not None:
            children = point.children
            while children:
                done.append(children[1])
                children = children[2]
            point = point.call.caller
        return [action for one in reversed(done) for action in actions_of(one)]

    def _fail(
        self,
        call: Call,
        refinement: MethodInstance | None,
        steps: int,
        state: Any,
        kind: Any,
        subject: Any,
    ) -> None:
        call.cause = kind, subject
        if self.obstacle is None or steps >= self.obstacle.steps:
            obstacle = Obstacle(steps, call.depth, state, kind, subject, call.task, refinement)
            if kind == "action" and self._shortfall:
                obstacle.shortfall = self._shortfall(state, subject)
            self.obstacle = deeper(self.obstacle, obstacle)

    def _all_hold(
        self, call: Call, refinement: MethodInstance, spans: Iterable[int], state: Any, steps: int
    ) -> bool:
        for span in spans:
            literal = refinement.literals[span]
            if not self._world.holds(state, literal):
                self._fail(
                    call, refinement, steps, state, refinement.shape.spans[span].kind, literal
                )
                return False
        return True

    def _attempts(self, call: Call, state: Any) -> Iterator[Point]:
        refinement = None
        for refinement in ask(self._chain, state, call.task, call.protected, call.setback):
            shape = refinement.shape
            if self._all_hold(call, refinement, shape.on_entry, state, call.steps):
                yield Point(call, refinement, shape.start, state, call.steps)
        if refinement is None:
            self._fail(call, None, call.steps, state, "task", call.task)

    def _advance(self, point: Point) -> Derivation | None:
        """Go on until the attempt fails, has a choice to make, or gives its call a new outcome."""
        call, refinement, progress, state, steps, children, step = point
        world, shape = self._world, refinement.shape
        while (done := len(progress)) < shape.size:
            if done > call.done:
                call.done = done
            if step is None and (not shape.is_total or done == len(refinement.subtasks)):
                self._branch(Point(call, refinement, progress, state, steps, children))
                return None
            step = step or shape.only_step(done)
            if step.before and not self._all_hold(call, refinement, step.before, state, steps):
                return None
            task, protected = refinement.subtasks[step.subtask], call.protected
            if step.during:
                protected = protected.union(refinement.literals[span] for span in step.during)
            if not world.is_primitive(task):
                waiter = Point(call, refinement, progress, state, steps, children, step)
                self._begin(task, protected, waiter)
                return None
            before, state = state, world.apply(state, task)
            if state is None:
                self._fail(call, refinement, steps, before, "action", task)
                return None
            if self._priced:
                leaf = Derivation(task, None, (), None, world.cost(before, task, state), state)
            else:
                leaf = Derivation(task)
            steps += leaf.cost if self._counts_cost else 1
            for literal in protected:
                if not world.holds(state, literal):
                    self._fail(call, refinement, steps, state, "between", literal)
                    return None
            if step.after and not self._all_hold(call, refinement, step.after, state, steps):
                return None
            children = step.subtask, leaf, children
            progress, step = step.progress, None
        call.done = shape.size
        return self._finish(call, refinement, state, steps, children)

    def _is_new(self, point: Point) -> bool:
        before = len(self._reached)
        self._reached.add(point[:4])
        return len(self._reached) > before

    def _branch(self, point: Point) -> None:
        """Choose the next subtask of a partial order, or the values of a total one's variables."""
        if not self._is_new(point):
            return
        refinement = point.refinement
        if refinement.shape.is_total:
            self._choices.append(_extended(point))
        else:
            steps = refinement.shape.steps(point.progress)
            self._choices.append(point._replace(step=step) for step in steps)

    def _begin(self, task: Any, protected: frozenset[Any], waiter: Point) -> None:
        # A first subtask is come to in only one way, and `_branch` checks partial orders.
        if waiter.children and waiter.refinement.shape.is_total and not self._is_new(waiter):
            return
        key = task, waiter.state, protected
        call = self._calls.get(key)
        if call is None:
            call = self._calls[key] = Call(task, protected, waiter)
            self._choices.append(self._attempts(call, waiter.state))
            if waiter.steps > self.furthest:
                self.furthest = waiter.steps
        elif call.outcomes:
            self._choices.append(self._resume([waiter], list(call.outcomes.items())))
        call.waiting.append(waiter)

    def _finish(
        self, call: Call, refinement: MethodInstance, state: Any, steps: int, children: Children
    ) -> Derivation | None:
        if state in call.outcomes:
            return None
        in_order = []
        while children:
            in_order.append(children[:2])
            children = children[2]
        derivation = Derivation(call.task, refinement, in_order[::-1])
        outcome = call.outcomes[state] = derivation, steps - call.steps
        self.end_state = state
        self._choices.append(self._resume(tuple(call.waiting), ((state, outcome),)))
        return derivation

    def _resume(
        self, waiting: Iterable[Point], outcomes: Collection[tuple[Any, tuple[Derivation, int]]]
    ) -> Iterator[Point]:
        for call, refinement, _, _, before, earlier, step in waiting:
            assert step is not None
            for state, (derivation, length) in outcomes:
                steps = before + length
                if not step.after or self._all_hold(call, refinement, step.after, state, steps):
                    children = step.subtask, derivation, earlier
                    yield Point(call, refinement, step.progress, state, steps, children)


def _extended(point: Point) -> Iterator[Point]:
    for extension in point.refinement.extensions(point.state):
        extension.origin = point.refinement.origin
        yield point._replace(refinement=extension)
