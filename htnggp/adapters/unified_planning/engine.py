"""The engine: what it supports, and its results in the terms of unified-planning."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import IO, Any
from warnings import warn

from unified_planning.engines import (
    Engine,
    FailedValidationReason,
    LogLevel,
    LogMessage,
    OptimalityGuarantee,
    PlanGenerationResult,
    ValidationResult,
    ValidationResultStatus,
)
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines.mixins import (
    OneshotPlannerMixin,
    PlanRepairerMixin,
    PlanValidatorMixin,
)
from unified_planning.model import ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION
from unified_planning.plans import HierarchicalPlan, PlanKind

from htnggp.adapters.unified_planning.names import Names
from htnggp.adapters.unified_planning.plans import exported
from htnggp.adapters.unified_planning.problems import Translation
from htnggp.adapters.unified_planning.repairing import repaired
from htnggp.adapters.unified_planning.validation import (
    InapplicableActionError,
    UnmetGoalError,
    validate,
)
from htnggp.budget import Budget
from htnggp.errors import InputError, InvalidPlanError, LimitError
from htnggp.model.plan import Plan
from htnggp.planner.domains import plan_within

NAME = "htnggp"
_FEATURES = """
    ACTION_BASED HIERARCHICAL SIMPLE_NUMERIC_PLANNING GENERAL_NUMERIC_PLANNING
    FLAT_TYPING HIERARCHICAL_TYPING BOUNDED_TYPES INT_FLUENTS REAL_FLUENTS OBJECT_FLUENTS
    BOOL_FLUENT_PARAMETERS BOUNDED_INT_FLUENT_PARAMETERS
    BOOL_ACTION_PARAMETERS BOUNDED_INT_ACTION_PARAMETERS
    NEGATIVE_CONDITIONS DISJUNCTIVE_CONDITIONS EQUALITIES
    EXISTENTIAL_CONDITIONS UNIVERSAL_CONDITIONS STATE_INVARIANTS UNDEFINED_INITIAL_NUMERIC
    CONDITIONAL_EFFECTS FORALL_EFFECTS INCREASE_EFFECTS DECREASE_EFFECTS
    STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS FLUENTS_IN_BOOLEAN_ASSIGNMENTS
    STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS FLUENTS_IN_NUMERIC_ASSIGNMENTS
    STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS FLUENTS_IN_OBJECT_ASSIGNMENTS
    ACTIONS_COST PLAN_LENGTH FINAL_VALUE STATIC_FLUENTS_IN_ACTIONS_COST FLUENTS_IN_ACTIONS_COST
    INT_NUMBERS_IN_ACTIONS_COST REAL_NUMBERS_IN_ACTIONS_COST
    METHOD_PRECONDITIONS TASK_NETWORK_CONSTRAINTS INITIAL_TASK_NETWORK_VARIABLES
    TASK_ORDER_TOTAL TASK_ORDER_PARTIAL
"""
_LIMITS = {"the time limit": Status.TIMEOUT, "the memory limit": Status.MEMOUT}

Warn = Callable[[str], None]


class HtnggpEngine(Engine, OneshotPlannerMixin, PlanValidatorMixin, PlanRepairerMixin):  # type: ignore[misc]
    """Plans, validates and repairs, for hierarchical and for classical problems.

    With `optimal`, `solve` looks for the best plan. `timeout` is in seconds, for a call that has
    none of its own. `memory` is in megabytes.
    """

    def __init__(
        self, *, optimal: bool = False, timeout: float | None = None, memory: int | None = None
    ) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        PlanRepairerMixin.__init__(self)
        if not isinstance(optimal, bool):
            raise InputError(f"optimal must be True or False, not {optimal!r}")
        self._optimal, self._memory = optimal, memory
        self._timeout = Budget(inf if timeout is None else timeout, memory=memory).time

    @property
    def name(self) -> str:
        return NAME

    @staticmethod
    def supported_kind() -> Any:
        return ProblemKind(_FEATURES.split(), version=LATEST_PROBLEM_KIND_VERSION)

    @staticmethod
    def supports(problem_kind: Any) -> bool:
        return bool(problem_kind <= HtnggpEngine.supported_kind())

    @staticmethod
    def supports_plan(plan_kind: Any) -> bool:
        return plan_kind in (PlanKind.SEQUENTIAL_PLAN, PlanKind.HIERARCHICAL_PLAN)

    @staticmethod
    def satisfies(optimality_guarantee: Any) -> bool:
        return bool(optimality_guarantee == OptimalityGuarantee.SATISFICING)

    def _budget(self, timeout: float | None = None) -> Budget:
        return Budget(self._timeout if timeout is None else max(timeout, 1e-9), memory=self._memory)

    def _translated(self, problem: Any, names: Names, budget: Budget) -> Translation:
        """The library only warns of unsupported features, if the engine was asked for by name."""
        if not self.skip_checks and not self.supports(kind := problem.kind):
            lacking = sorted(kind.features - self.supported_kind().features)
            raise InputError(f"htnggp does not support {', '.join(lacking)}")
        return Translation(problem, names, budget.check_clock)

    def _check_plan(self, plan: Any) -> None:
        flat = plan.action_plan if isinstance(plan, HierarchicalPlan) else plan
        if flat.kind != PlanKind.SEQUENTIAL_PLAN:
            cure = "convert its actions to a SequentialPlan"
            raise InputError(f"htnggp does not support a {flat.kind.name}", cure)

    def _solve(
        self,
        problem: Any,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> Any:
        if heuristic is not None:
            warn("htnggp does not use the heuristic that it was given", stacklevel=3)
        budget = self._budget(timeout)

        def solve(ours: Translation, _: Warn) -> Plan:
            return plan_within(budget, ours.domain, ours.problem, None, True, self._optimal)

        result = self._result(problem, budget, solve)
        if output_stream is not None:
            output_stream.writelines(f"{one.message}\n" for one in result.log_messages)
        return result

    def _repair(self, problem: Any, plan: Any) -> Any:
        budget = self._budget()

        def mend(ours: Translation, note: Warn) -> Plan:
            return repaired(ours, plan, budget, note)

        return self._result(problem, budget, mend, plan)

    def _result(
        self,
        problem: Any,
        budget: Budget,
        work: Callable[[Translation, Warn], Plan],
        old: Any = None,
    ) -> Any:
        """The result of some planning. An `old` plan that still holds is returned as it is."""
        names, logs, plan = Names(problem), [], None

        def log(message: object, level: Any = LogLevel.WARNING) -> None:
            logs.append(LogMessage(level, names.restored(str(message))))

        try:
            ours = self._translated(problem, names, budget)
            if old is not None and self._still_holds(ours, old, budget):
                status, plan = Status.SOLVED_SATISFICING, old
            else:
                found = work(ours, log)
                status = _status(found)
                if found.status == "solved":
                    plan = exported(found, problem, names)
                elif found.reason:
                    log(found.reason, LogLevel.INFO)
        except LimitError as limit:
            status = _status(Plan(status="unknown", reason=str(limit)))
            log(limit, LogLevel.INFO)
        except InputError as error:
            status = Status.UNSUPPORTED_PROBLEM
            log(error, LogLevel.ERROR)
        metrics = {"engine_internal_time": f"{budget.seconds:.3f}"}
        return PlanGenerationResult(status, plan, NAME, metrics, logs)

    def _still_holds(self, ours: Translation, plan: Any, budget: Budget) -> bool:
        self._check_plan(plan)
        if isinstance(plan, HierarchicalPlan) != ours.is_hierarchical:
            return False
        try:
            validate(ours, plan, budget)
        except InvalidPlanError:
            return False
        return True

    def _validate(self, problem: Any, plan: Any) -> Any:
        names, budget = Names(problem), self._budget()

        def verdict(status: Any, error: Exception, **fields: Any) -> Any:
            logs = [LogMessage(LogLevel.INFO, names.restored(str(error)))]
            return ValidationResult(status, NAME, logs, **fields)

        invalid, reasons = ValidationResultStatus.INVALID, FailedValidationReason
        try:
            self._check_plan(plan)
            ours = self._translated(problem, names, budget)
            value = validate(ours, plan, budget)
        except InapplicableActionError as error:
            reason = reasons.INAPPLICABLE_ACTION
            return verdict(invalid, error, reason=reason, inapplicable_action=error.action)
        except UnmetGoalError as error:
            return verdict(invalid, error, reason=reasons.UNSATISFIED_GOALS)
        except InvalidPlanError as error:
            return verdict(invalid, error)
        except (InputError, LimitError) as error:
            return verdict(ValidationResultStatus.UNKNOWN, error)
        metrics = None if ours.metric is None else {ours.metric: value}
        return ValidationResult(ValidationResultStatus.VALID, NAME, [], metrics)


def _status(plan: Plan) -> Any:
    if plan.status == "solved":
        return Status.SOLVED_OPTIMALLY if plan.optimal else Status.SOLVED_SATISFICING
    if plan.status == "unsolvable":
        return Status.UNSOLVABLE_PROVEN
    reached = (status for words, status in _LIMITS.items() if words in (plan.reason or ""))
    return next(reached, Status.UNSOLVABLE_INCOMPLETELY)
