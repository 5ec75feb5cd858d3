"""The tree of a play. Segments that bring one goal about, one after another, share a task."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from htnggp.classical.conditions import Condition, atom_of, bound, written
from htnggp.classical.methods import WALK
from htnggp.classical.routes import Routes
from htnggp.classical.segments import Segment
from htnggp.classical.world import Transition
from htnggp.htn.derivations import Derivation, MethodInstance, parents_first
from htnggp.htn.methods import Instance
from htnggp.logic.terms import Term, format_term, parse_term, signature
from htnggp.model.shapes import Shape, Span
from htnggp.model.tree import Origin
from htnggp.refiners.tasks import ACHIEVE, GO_TO, WIN

AGENDA = "agenda"  # the method of `win`


@dataclass(slots=True, eq=False, kw_only=True)
class _Network(MethodInstance):
    bindings: dict[str, str] | None

    def details(self) -> dict[str, Any]:
        return {"bindings": self.bindings or None}


class TreeBuilder:
    """Writes a finished derivation. `spell` gives a constraint's literal as the plan should."""

    def __init__(self, routes: Routes, origin: Origin, spell: Callable[[Term], Term]) -> None:
        self._routes, self._world = routes, routes.world
        self._origin, self._spell = origin, spell

    def root(self, segments: Sequence[Segment]) -> Derivation:
        runs = groupby(segments, lambda one: one.goal)
        children = [node for goal, own in runs for node in self._for_goal(goal, list(own))]
        return self._node(WIN, AGENDA, children)

    def _for_goal(self, goal: Condition, segments: Sequence[Segment]) -> Iterator[Derivation]:
        """One task for each run of segments that ends with the goal, and else one for each."""
        start = 0
        for index, segment in enumerate(segments):
            if any(goal in step.made_true() for step in segment.transitions[-1:]):
                yield self._achieving(goal, segments[start : index + 1])
                start = index + 1
        for segment in segments[start:]:
            yield from self._preparing(segment)

    def _achieving(self, goal: Condition, segments: Sequence[Segment]) -> Derivation:
        parts = [self._preparing(one) for one in segments[:-1]]
        children = [*(node for own in parts for node in own), *self._children(segments[-1])]
        if segments[-1].method.name == WALK and len(children) == 1:
            return children[0]
        spans = list(self._conditions(segments[-1], len(children) - 1))
        index = -1
        for number, (segment, own) in enumerate(zip(segments, parts, strict=False)):
            index += len(own)
            later = [step for one in segments[number + 1 :] for step in one.transitions][:-1]
            purpose = self._purpose(segment)
            if purpose and self._lasts(purpose, later):
                spans.append((Span("between", (index,), (len(children) - 1,)), purpose))
        first = next((one for one in segments if one.method.is_direct), segments[0])
        spans.append((Span("after"), goal))
        return self._node((ACHIEVE[0], written(goal)), first.method.name, children, spans, first)

    def _lasts(self, literal: Condition, steps: Sequence[Transition]) -> bool:
        """Whether the steps leave it true. No step names a view, so that must be asked anew."""
        if atom_of(literal)[0] in self._world.problem.views:
            return all(self._world.holds(one.after, literal) for one in steps)
        return not any(atom_of(literal) in (*one.added, *one.deleted) for one in steps)

    def _purpose(self, segment: Segment) -> Condition | None:
        """What a segment has made true for the sake of a later one."""
        if not segment.method.is_direct or segment.is_whole or segment.method.purpose is None:
            return None
        purpose, last = bound(segment.method.purpose, segment.values), segment.transitions[-1]
        holds = self._world.holds
        is_made = holds(last.after, purpose) and not holds(segment.transitions[0].before, purpose)
        return purpose if is_made else None

    def _preparing(self, segment: Segment) -> list[Derivation]:
        children = self._children(segment)
        if (purpose := self._purpose(segment)) is None:
            return children
        spans = [*self._conditions(segment, len(children) - 1), (Span("after"), purpose)]
        task = ACHIEVE[0], written(purpose)
        return [self._node(task, segment.method.name, children, spans, segment)]

    def _conditions(self, segment: Segment, index: int) -> Iterator[tuple[Span, Condition]]:
        """The changing facts that the segment's own move needs."""
        step, fluents = segment.transitions[-1], self._world.problem.fluents
        if segment.derivation.children[-1][1].refinement is None:
            for part in step.action.precondition:
                if atom_of(part)[0] in fluents:
                    yield Span("before", (), (index,)), bound(part, step.values)

    def _children(self, segment: Segment) -> list[Derivation]:
        """Its subtasks, without those that needed no move, and with no task directly in itself."""
        done: dict[int, list[Derivation]] = {}
        for one in reversed(parents_first(segment.derivation)[1:]):
            if one.refinement is None:
                done[id(one)] = [Derivation(parse_term(format_term(one.task[1])))]
                continue
            task, name = self._task(one), one.refinement.method or ""
            children = _unrolled(task, [node for _, own in one.children for node in done[id(own)]])
            done[id(one)] = (
                [self._node(task, name, children, of=one.refinement)] if children else []
            )
        children = [node for _, own in segment.derivation.children for node in done[id(own)]]
        is_walk = segment.method.name == WALK
        return children if is_walk else _unrolled((ACHIEVE[0], written(segment.goal)), children)

    def _task(self, derivation: Derivation) -> Term:
        task = derivation.task
        if signature(task) != ACHIEVE:
            return parse_term(format_term(task))
        is_walk = derivation.refinement and derivation.refinement.method == WALK
        return GO_TO if is_walk else ACHIEVE[0], written(task[1])

    def _node(
        self,
        task: Term,
        method: str,
        children: Sequence[Derivation],
        spans: Sequence[tuple[Span, Condition]] = (),
        of: Segment | MethodInstance | None = None,
    ) -> Derivation:
        values = of.values if isinstance(of, Segment | Instance) else {}
        network = _Network(
            method,
            Shape.chain(len(children), [span for span, _ in spans]),
            [child.task for child in children],
            [self._spell(written(literal)) for _, literal in spans],
            self._origin,
            bindings={name: value for name, value in values.items() if " " not in name},
        )
        return Derivation(task, network, list(enumerate(children)))


def _unrolled(task: Term, children: Sequence[Derivation]) -> list[Derivation]:
    groups = (
        one.children if one.refinement and one.task == task else [(0, one)] for one in children
    )
    return [child for own in groups for _, child in own]
