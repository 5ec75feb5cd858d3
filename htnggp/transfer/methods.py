"""Writes translated strategies as methods for the target, which the one interpreter runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from htnggp.analysis.action_model import ActionModel
from htnggp.htn.derivations import Derivation
from htnggp.logic.terms import format_term
from htnggp.model.analogies import Analogy
from htnggp.model.strategies import Strategy
from htnggp.model.tasks import Method
from htnggp.refiners.approaches import Objective
from htnggp.refiners.stored_methods import StoredMethods
from htnggp.refiners.surveyed_actions import GO_ON, PERFORM, SurveyedActions, protecting
from htnggp.refiners.tasks import WIN
from htnggp.transfer.elaboration import Case


class TransferredMethods(StoredMethods):
    """`win` takes the steps in order, passes any that fails, and leaves the rest to `helper`."""

    origin = "transferred"
    left_to_others = (PERFORM, (GO_ON, 0))

    def __init__(
        self,
        model: ActionModel,
        helper: SurveyedActions,
        case: Case,
        sources: Sequence[tuple[Analogy, Strategy]],
    ) -> None:
        self._labels = {WIN: f"as in {' and '.join(analogy.source for analogy, _ in sources)}"}
        methods = []
        for analogy, strategy in sources:
            for borrowing, step in zip(analogy.steps, strategy.steps, strict=True):
                if borrowing.target is not None:
                    task = f"step-{len(self._labels)}"
                    self._labels[task] = f"as {step.action}"
                    objective = Objective(case.actions(borrowing.target), route=step.route)
                    subtasks = (format_term(helper.task_for(objective)), *[task] * step.repeats)
                    methods.append(Method(name=f"take-{task}", task=task, subtasks=subtasks))
                    methods.append(Method(name=f"pass-{task}", task=task))
        _, *tasks = self._labels
        super().__init__(model, [*methods, Method(name=WIN, task=WIN, subtasks=(*tasks, GO_ON))])

    def labelled(self, root: Derivation) -> Derivation | None:
        """A finished win with its steps as siblings. None if it took no step of any source."""
        if not any(child.task in self._labels for _, child in root.children):
            return None
        world, children = self.model.world, list(self._steps(root))
        return protecting(world, world.start, WIN, children, self.origin, self._labels[WIN])

    def _steps(self, node: Derivation) -> Iterator[Derivation]:
        for _, child in node.children:
            assert node.refinement is not None and child.refinement is not None
            if child.task == GO_ON:
                yield from (own for _, own in child.children)
            elif child.task in self._labels:
                yield from self._steps(child)
            else:
                method, origin = self._labels[node.task], node.refinement.origin
                network = replace(child.refinement, method=method, origin=origin)
                yield child._replace(refinement=network)
