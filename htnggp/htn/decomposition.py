"""Depth-first decomposition, with each task done as one block.

The outcomes of a task in a state are tabled, as in Earley's parser. So no task is solved twice
from the same state, recursion of any kind ends in a finite world, and the search is complete for
totally ordered networks. The search keeps its own stack: a plan may be any depth.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from htnggp.budget import Budget
from htnggp.htn.networks import Derivation, Progress, Refinement, Step, World

# Asked for refinements of a task, in a state and under protections, once its methods have failed.
Improviser: TypeAlias = Callable[[Any, Any, Collection[Any]], Iterable[Refinement]]
_Children: TypeAlias = "tuple[int, Derivation, _Children] | None"  # newest first


@dataclass(slots=True, eq=False)
class _Call:
    """A task begun in some state: its outcomes so far, and the networks that wait for them."""

    task: Any
    protected: frozenset[Any]
    outcomes: dict[Any, Derivation] = field(default_factory=dict)
    waiting: list[tuple[_Attempt, Step, _Children]] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class _Attempt:
    """A refinement that is being tried for a call, and the points that it has reached."""

    call: _Call
    refinement: Refinement
    reached: set[tuple[Progress, Any]] = field(default_factory=set)


class _Point(NamedTuple):
    """Part of the way through an attempt. `step` is set where one of several was chosen."""

    attempt: _Attempt
    progress: Progress
    state: Any
    children: _Children
    step: Step | None = None


class Decomposition:
    """One search. Iterate `plans` for a derivation to each state that the task can end in."""

    def __init__(self, world: World, budget: Budget, improvise: Improviser | None = None) -> None:
        self._world = world
        self._budget = budget
        self._improvise = improvise
        self._calls: dict[tuple[Any, Any, frozenset[Any]], _Call] = {}
        self._choices: list[Iterator[_Point]] = []

    def plans(self, task: Any, state: Any) -> Iterator[tuple[Derivation, Any]]:
        root = _Call(task, frozenset())
        choices = self._choices
        choices.append(self._attempts(root, state))
        while choices:
            self._budget.check()
            point = next(choices[-1], None)
            if point is None:
                choices.pop()
            elif (outcome := self._advance(*point)) and point.attempt.call is root:
                yield outcome

    def _attempts(self, call: _Call, state: Any) -> Iterator[_Point]:
        refinements = self._world.refinements(state, call.task, call.protected)
        if self._improvise:
            refinements = chain(refinements, self._improvise(state, call.task, call.protected))
        for refinement in refinements:
            attempt = _Attempt(call, refinement)
            if self._all_hold(attempt, refinement.shape.on_entry, state):
                yield _Point(attempt, refinement.shape.start, state, None)

    def _all_hold(self, attempt: _Attempt, spans: Iterable[int], state: Any) -> bool:
        return all(self._world.holds(state, attempt.refinement.literals[span]) for span in spans)

    def _advance(
        self,
        attempt: _Attempt,
        progress: Progress,
        state: Any,
        children: _Children,
        step: Step | None,
    ) -> tuple[Derivation, Any] | None:
        """Run an attempt until it fails, has a choice to make, or gives a new outcome."""
        world, refinement = self._world, attempt.refinement
        shape = refinement.shape
        while len(progress) < shape.size:
            refinement.furthest = max(refinement.furthest, len(progress))
            if step is None and not shape.is_total:
                self._choose_subtask(_Point(attempt, progress, state, children))
                return None
            step = step or shape.only_step(len(progress))
            if step.before and not self._all_hold(attempt, step.before, state):
                return None
            task, protected = refinement.subtasks[step.subtask], attempt.call.protected
            if step.during:
                protected = protected.union(refinement.literals[span] for span in step.during)
            if not world.is_primitive(task):
                self._begin(task, state, protected, (attempt, step, children))
                return None
            state = world.apply(state, task)
            if state is None or not all(world.holds(state, literal) for literal in protected):
                return None
            if step.after and not self._all_hold(attempt, step.after, state):
                return None
            progress, children, step = (
                step.progress,
                (step.subtask, Derivation(task), children),
                None,
            )
        return self._finish(attempt, state, children)

    def _choose_subtask(self, point: _Point) -> None:
        attempt, progress, state, children, _ = point
        # Marked apart from `_resume`'s marks, which come just before this.
        if (progress, (state,)) not in attempt.reached:
            attempt.reached.add((progress, (state,)))
            steps = attempt.refinement.shape.steps(progress)
            self._choices.append(_Point(attempt, progress, state, children, step) for step in steps)

    def _begin(
        self,
        task: Any,
        state: Any,
        protected: frozenset[Any],
        waiter: tuple[_Attempt, Step, _Children],
    ) -> None:
        call = self._calls.get((task, state, protected))
        if call is None:
            call = self._calls[task, state, protected] = _Call(task, protected)
            self._choices.append(self._attempts(call, state))
        elif call.outcomes:
            self._choices.append(self._resume([waiter], list(call.outcomes.items())))
        call.waiting.append(waiter)

    def _finish(
        self, attempt: _Attempt, state: Any, children: _Children
    ) -> tuple[Derivation, Any] | None:
        call = attempt.call
        if state in call.outcomes:
            return None
        in_order = []
        while children:
            in_order.append(children[:2])
            children = children[2]
        derivation = call.outcomes[state] = Derivation(
            call.task, attempt.refinement, in_order[::-1]
        )
        self._choices.append(self._resume(call.waiting[:], [(state, derivation)]))
        return derivation, state

    def _resume(
        self,
        waiting: list[tuple[_Attempt, Step, _Children]],
        outcomes: list[tuple[Any, Derivation]],
    ) -> Iterator[_Point]:
        for attempt, step, children in waiting:
            for state, derivation in outcomes:
                if (step.progress, state) not in attempt.reached and self._all_hold(
                    attempt, step.after, state
                ):
                    attempt.reached.add((step.progress, state))
                    yield _Point(
                        attempt, step.progress, state, (step.subtask, derivation, children)
                    )
