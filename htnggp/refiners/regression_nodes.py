"""The networks that regression offers, each with the node that it becomes in a finished tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.terms import Term
from htnggp.model.shapes import Shape, Span
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.tasks import GO_TO, WIN, achieve, agenda, conditions_of


class NextGoal(Unfinished):
    """One goal, and then `win` again. In the tree, the goals are siblings."""

    def finished(self, derivation: Derivation) -> Derivation:
        (_, first), (_, rest) = derivation.children
        is_spliced = rest.refinement is not None and rest.refinement.method == ""
        children = [first, *([child for _, child in rest.children] if is_spliced else [rest])]
        later = [index + 1 for index in _unprotected(rest)] if is_spliced else []
        network = agenda([child.task for child in children], {*_unprotected(derivation), *later})
        network.origin = self.origin
        return Derivation(WIN, network, list(enumerate(children)))


@dataclass(slots=True, eq=False)
class NextStep(NextGoal):
    """A step toward a `goal`, and then `win` again. If that goal is next, it takes the step in."""

    goal: Term = ""

    def finished(self, derivation: Derivation) -> Derivation:
        (_, step), (_, rest) = derivation.children
        if not rest.children or conditions_of(rest.children[0][1].task) != (self.goal,):
            return NextGoal.finished(self, derivation)
        whole = _with_first(step, rest.children[0][1], achieve(self.goal))
        return rest._replace(children=[(0, whole), *rest.children[1:]])


def _with_first(step: Derivation, later: Derivation, task: Term) -> Derivation:
    """A derivation of the task, by the step and then by what `later` does."""
    network = later.refinement
    assert network is not None
    if later.task != task:  # a walk stays a task of its own
        children, network = (
            [step, later],
            replace(in_turn("", [step.task, later.task]), origin=network.origin),
        )
        return Derivation(task, network, list(enumerate(children)))
    spans = [
        Span(kind, tuple(n + 1 for n in start), tuple(n + 1 for n in end))
        for kind, start, end in network.shape.spans
    ]
    children = [step, *(child for _, child in later.children)]
    network = replace(
        network,
        shape=Shape.chain(len(children), [Span("after", (0,)), *spans]),
        subtasks=[child.task for child in children],
        literals=[step.task[1], *network.literals],
    )
    return Derivation(task, network, list(enumerate(children)))


class Parts(Unfinished):
    """Tasks that add up to their parent. The tree has no level that only repeats another."""

    def finished(self, derivation: Derivation) -> Derivation:
        task = derivation.task
        children = [child for _, child in derivation.children if child.children]
        if len(children) == 1:
            is_same = conditions_of(children[0].task) == conditions_of(task)
            return children[0] if is_same else children[0]._replace(task=task)
        if not children or children[-1].task != task or _has_subtasks(children[-1]):
            return derivation
        children[-1:] = [child for _, child in children[-1].children]
        network = in_turn(self.method or "", [child.task for child in children])
        network.origin = self.origin
        return Derivation(task, network, list(enumerate(children)))


class Preconditions(Unfinished):
    """Moves, each after tasks for its preconditions. One that needed no move leaves no trace."""

    def finished(self, derivation: Derivation) -> Derivation:
        idle = {(n,) for n, child in derivation.children if child.refinement and not child.children}
        pairs = zip(self.shape.spans, self.literals, strict=True)
        spans, literals = zip(*(pair for pair in pairs if pair[0].start not in idle), strict=True)
        network = replace(self, shape=Shape.chain(self.shape.size, spans), literals=literals)
        return derivation._replace(refinement=network)


class Walk(Unfinished):
    """Moves that change nothing but a place."""

    def finished(self, derivation: Derivation) -> Derivation:
        return derivation._replace(task=(GO_TO, derivation.task[1]))


def _has_subtasks(derivation: Derivation) -> bool:
    return any(child.refinement for _, child in derivation.children)


def _unprotected(derivation: Derivation) -> list[int]:
    """The subtasks whose conditions later ones may undo."""
    assert derivation.refinement is not None
    shape = derivation.refinement.shape
    kept = {span.start for span in shape.spans if span.kind == "between"}
    return [index for index in range(shape.size - 1) if (index,) not in kept]


def in_turn(method: str, tasks: Sequence[Term]) -> MethodInstance:
    """The tasks in order. A later one may undo an earlier one."""
    return replace(agenda(tasks, range(len(tasks))), method=method)
