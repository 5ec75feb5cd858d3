"""What planning, repair and acting need of a problem, whatever its domain is written in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any

from htnggp.budget import Check
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Derivation, Obstacle, Refiner
from htnggp.htn.replaying import OldTask
from htnggp.logic.terms import Term, format_term
from htnggp.model.plan import Failure, Plan
from htnggp.worlds.protocol import World


class PlanningProblem(ABC):
    """A world, the methods that refine its tasks, and where they begin.

    If it `is_depth_first`, no other search looks for its first plan. If it `is_shortened`, a little
    more search follows that plan even if it need not be optimal.
    `size` is how much longer than usual a plan may well be.
    """

    world: World
    start: Any
    root: Any
    size = 0
    is_totally_ordered = True
    is_depth_first = False
    is_shortened = False
    has_gaps = False
    has_costs = False
    costs_only_grow = True

    @property
    @abstractmethod
    def doubt(self) -> str | None:
        """Why a search that ends has proved nothing, if so."""

    @abstractmethod
    def methods(
        self, interleave: bool = False, foresight: bool = True, gaps: bool = False
    ) -> Refiner:
        """The domain's methods. See `DomainMethods` for the options."""

    @abstractmethod
    def method_names(self, task: Any) -> Sequence[str]:
        """Those of a task's methods, in the order that they are tried."""

    @abstractmethod
    def term(self, value: Any) -> Term:
        """A task or a literal in the user's own names."""

    @abstractmethod
    def read_action(self, action: Any) -> Any:
        """An action as the user gives it, as a task."""

    @abstractmethod
    def senses(self) -> Collection[str]:
        """The names of the actions that sense."""

    @abstractmethod
    def failure(self, obstacle: Obstacle) -> Failure: ...

    @abstractmethod
    def plan(
        self, derivation: Derivation | None, task_of: Callable[[Any], Any], **fields: Any
    ) -> Plan:
        """A plan with these fields, and its problem. `task_of` unwraps a repair's tasks."""

    @abstractmethod
    def old_tasks(self, plan: Plan, executed: int, checks_last: bool) -> list[OldTask]:
        """What is left of a plan, as `remainder` gives it."""

    def write(self, value: Any) -> str:
        return format_term(self.term(value))

    def identity(self, action: Any) -> Any:
        """An action as a term, or as a tuple like one, that equals only that of the same action."""
        return self.term(action)

    def check_with(self, check: Check) -> None:  # noqa: B027
        """Keep any long step of the next search to these limits."""

    def decomposition(
        self, world: World, methods: Refiner, explains: bool = False
    ) -> Decomposition:
        return Decomposition(world, [methods], priced=self.has_costs)

    def still_applies(self, state: Any, old: OldTask) -> bool:
        """Whether an old task's method applies, as far as its constraints do not say."""
        return True

    def effort(self, task: Any) -> int:
        """The fewest leaves that a task can have."""
        return 1

    def least_costs(self) -> Callable[[Any], Any]:
        """For a task, a cost that none of its plans is below."""
        return lambda task: 0

    def goals_left(self, state: Any) -> int:
        return 0
