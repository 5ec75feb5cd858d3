"""The networks that regression offers, each with the node that it becomes in a finished tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.terms import Term
from htnggp.model.shapes import Shape
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.tasks import GO_TO, WIN, agenda, conditions_of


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
