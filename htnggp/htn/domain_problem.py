"""A problem in a domain of operators and methods, as the planner takes it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from htnggp.budget import Check
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Derivation, Obstacle, Refiner
from htnggp.htn.failures import failure_of
from htnggp.htn.lifted import ROOT_TASK, START, DomainMethods, LiftedProblem, Task
from htnggp.htn.problems import PlanningProblem
from htnggp.htn.replaying import OldTask, remainder, unwrapped
from htnggp.logic.terms import Term
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Failure, Plan
from htnggp.model.situation import Situation
from htnggp.worlds.protocol import World


class DomainProblem(PlanningProblem):
    """It can take up another state or other tasks, at a cost in proportion to the change."""

    start, root = START, ROOT_TASK

    def __init__(self, domain: Domain, problem: Problem, check: Check) -> None:
        self.situation = situation = Situation(domain, problem, check)
        self.lifted = LiftedProblem(situation, check)
        self.world = self.lifted.world
        self.has_costs = situation.metric.expression is not None
        # Callbacks may be slow, and with numbers the order of methods is a policy.
        self.is_shortened = not situation.numerics.is_used
        self.costs_only_grow = situation.metric.is_additive or not self.has_costs
        self._take_tasks()

    def _take_tasks(self) -> None:
        problem = self.situation.problem
        self.size = len(problem.state) + len(problem.tasks)
        self.is_totally_ordered, self.has_gaps = (
            self.lifted.is_totally_ordered,
            self.lifted.has_gaps,
        )
        self._methods: dict[tuple[bool, bool, bool], DomainMethods] = {}

    def assign(self, problem: Problem) -> None:
        """Take up the tasks of a problem that is otherwise the same."""
        self.situation.assign(problem)
        self.lifted.facts.take_new_objects()
        self.lifted.take_tasks()
        self._take_tasks()

    def restart(self, deleted: Iterable[Term], added: Iterable[Term]) -> None:
        """Start where these facts have changed. The situation must have admitted them."""
        self.lifted.facts.restart(deleted, added)
        self.lifted.world.doubt = None
        self.lifted.compiler.results.clear()

    @property
    def doubt(self) -> str | None:
        return self.lifted.world.doubt

    def check_with(self, check: Check) -> None:
        self.lifted.compiler.check = check

    def methods(
        self, interleave: bool = False, foresight: bool = True, gaps: bool = False
    ) -> DomainMethods:
        if (key := (interleave, foresight, gaps)) not in self._methods:
            self._methods[key] = DomainMethods(
                self.lifted, interleave=interleave, foresight=foresight, gaps=gaps
            )
        return self._methods[key]

    def decomposition(
        self, world: World, methods: Refiner, explains: bool = False
    ) -> Decomposition:
        shortfall = self._shortfall if explains else None
        return Decomposition(world, [methods], shortfall, priced=self.has_costs)

    def _shortfall(self, state: int, action: Any) -> tuple[int, int]:
        return self.lifted.shortfall(state, unwrapped(action))

    def method_names(self, task: Task) -> Sequence[str]:
        return [schema.name for schema in self.lifted.methods.get(task[0], ())]

    def term(self, value: Any) -> Term:
        return self.lifted.term(value)

    def write(self, value: Any) -> str:
        return self.lifted.write(value)

    def read_action(self, action: str) -> Task:
        return self.lifted.read_task(action)

    def senses(self) -> Collection[str]:
        return [name for name, operator in self.lifted.operators.items() if operator.senses]

    def effort(self, task: Task) -> int:
        return self.lifted.effort(task)

    def least_costs(self) -> Callable[[Task], Any]:
        least = self.lifted.least_costs()
        return lambda task: least.get(task[0], 0)

    def goals_left(self, state: int) -> int:
        return self.lifted.goals_left(state)

    def failure(self, obstacle: Obstacle) -> Failure:
        return failure_of(self.lifted, obstacle)

    def plan(
        self, derivation: Derivation | None, task_of: Callable[[Any], Any], **fields: Any
    ) -> Plan:
        problem = self.situation.problem
        return Plan._trusted(**{"moves": [], **fields}, problem=problem, version=problem.version)

    def old_tasks(self, plan: Plan, executed: int, checks_last: bool) -> list[OldTask]:
        lifted = self.lifted
        assert plan.tree is not None
        return remainder(
            plan.tree,
            executed,
            lambda node: ROOT_TASK if node.id == plan.root else lifted.read_task(node.task),
            lifted.read_literal,
            checks_last,
        )
