"""A problem in a domain that is written in Python, as the planner takes it.

The domain's functions are called as they are. GTPyhop's own planner and its globals play no part,
so plans in different domains can run in different threads.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from types import GeneratorType
from typing import Any

from htnggp.errors import InputError, note_function, note_method, suggestion
from htnggp.htn.decomposition import Call, Children, Decomposition, Point
from htnggp.htn.derivations import (
    Derivation,
    Instances,
    MethodInstance,
    Obstacle,
    Refiner,
    in_tree_order,
)
from htnggp.htn.problems import PlanningProblem
from htnggp.htn.replaying import OldTask, remainder
from htnggp.logic.terms import Term
from htnggp.model.domain import ROOT, Problem
from htnggp.model.plan import Failure, Plan
from htnggp.model.python_plan import PythonPlan, Values, whole_values
from htnggp.model.shapes import Shape, Span
from htnggp.worlds.protocol import World
from htnggp.worlds.python_domain import PythonDomain
from htnggp.worlds.python_world import (
    PythonWorld,
    action_identity,
    is_multigoal,
    task_term,
    task_text,
    unmet_goals,
)
from htnggp.worlds.snapshots import Snapshot, StateSnapshot

ALREADY_TRUE = "already-true"


@lru_cache(maxsize=256)
def _shape(size: int, is_goal: bool) -> Shape:
    return Shape.chain(size, [Span("after")] * is_goal)


def _name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", None) or repr(function)


class _Search(Decomposition):
    """Tables tasks until the world is in doubt. From then on it merges no states, as in Pyhop."""

    source: PythonWorld

    def _begin(self, task: Any, protected: frozenset[Any], waiter: Point) -> None:
        if self.source.doubt and isinstance(waiter.state, Snapshot):
            waiter = waiter._replace(state=waiter.state.distinct())
        super()._begin(task, protected, waiter)

    def _finish(
        self, call: Call, refinement: MethodInstance, state: Any, steps: int, children: Children
    ) -> Derivation | None:
        state = state.distinct() if self.source.doubt and isinstance(state, Snapshot) else state
        return super()._finish(call, refinement, state, steps, children)


class PythonProblem(PlanningProblem, Refiner):
    """A state, and a list of actions, tasks, unigoals and multigoals. It is its own refiner."""

    origin = "method"
    root = ROOT
    is_depth_first = True
    world: PythonWorld

    def __init__(self, domain: Any, state: Any, tasks: Sequence[Any] | None) -> None:
        self.domain = PythonDomain.of(domain)
        self.world = PythonWorld(self.domain)
        self.has_costs = bool(self.domain._costs)
        self.restart(state)
        self.assign(tasks)

    def restart(self, state: Any) -> None:
        if isinstance(state, Problem) or state is None:
            cause = f"a domain in Python takes a state of your own, not {type(state).__name__}"
            raise InputError(cause, "give that state, and `tasks=`")
        self.start = StateSnapshot.of_copy(state)
        self._given = state
        self.world.doubt = None

    def assign(self, tasks: Sequence[Any] | None) -> None:
        if not isinstance(tasks, list):
            cure = 'give a list of tuples, such as `tasks=[("deliver", "letter")]`'
            raise InputError(f"the to-do list must be a list, not {tasks!r:.200}", cure)
        self.todo = self._network(None, tasks)

    @property
    def doubt(self) -> str | None:
        return self.world.doubt

    def methods(
        self, interleave: bool = False, foresight: bool = True, gaps: bool = False
    ) -> Refiner:
        return self

    def decomposition(
        self, world: World, methods: Refiner, explains: bool = False
    ) -> Decomposition:
        search = _Search(world, [methods], priced=True)
        search.source = self.world
        return search

    def item(self, item: Any, method: str | None = None) -> Snapshot:
        domain = self.domain
        name = item[0] if isinstance(item, list | tuple) and item else None
        known = domain._actions, domain._methods, domain._goal_methods
        if isinstance(name, str) and (name in known[0] or name in known[1] or name in known[2]):
            return Snapshot(item)
        if is_multigoal(item):
            return Snapshot(item)
        cause = f"{_source(method)} has {item!r}, which is no action, task or goal of the domain"
        cure = 'write a tuple, such as `("name", argument)` or `("name",)`'
        names = [one for table in known for one in table]
        raise InputError(cause, suggestion(name, names, "") if isinstance(name, str) else cure)

    def _network(
        self, method: str | None, items: Any, goal: Snapshot | None = None
    ) -> MethodInstance:
        if not isinstance(items, list):
            raise InputError(
                f"{_source(method)} is {items!r}", "return a list of subtasks, or False"
            )
        subtasks = [self.item(item, method) for item in items]
        shape = _shape(len(items), goal is not None)
        return MethodInstance(method, shape, subtasks, [goal] if goal else ())

    def _methods_of(self, item: Any) -> tuple[Sequence[Callable[..., Any]], Sequence[Any], bool]:
        """A task's methods, the arguments for them, and whether it is a goal."""
        domain = self.domain
        if is_multigoal(item):
            tag = getattr(item, "goal_tag", None) if domain._has_tags else None
            return domain._multigoal_methods.get(tag, ()), [item], True
        if item[0] in domain._methods:
            return domain._methods[item[0]], item[1:], False
        return domain._goal_methods[item[0]], item[1:], True

    def is_goal(self, task: Snapshot) -> bool:
        return self._methods_of(task.value)[2]

    def method_names(self, task: Any) -> Sequence[str]:
        return [] if task == ROOT else [ALREADY_TRUE, *map(_name, self._methods_of(task.value)[0])]

    def refine(self, state: Snapshot, task: Any, protected: Collection[Any]) -> Instances:
        if task is ROOT:
            yield self.todo
        else:
            yield from self.instances(state, task)

    def instances(
        self, state: Snapshot, task: Snapshot, only: str | None = None
    ) -> Iterator[MethodInstance]:
        """Those of every method of the task, or of those that have one name."""
        methods, given, is_goal = self._methods_of(task.value)
        may_skip = is_goal and (self.domain._has_tags or not is_multigoal(task.value))
        if may_skip and self.world.holds(state, task):
            yield from [self._network(ALREADY_TRUE, [], task)] * (only in (None, ALREADY_TRUE))
            return
        unwatched: list[str] = []  # one look at the state serves several methods that do not apply
        for method in methods if only is None else [m for m in methods if _name(m) == only]:
            unwatched.append(name := _name(method))
            for items in self._results(method, state, task, given):
                self.world.watch(unwatched or [name], state, task)
                unwatched = []
                yield self._network(name, items, task if is_goal else None)
        if unwatched:
            self.world.watch(unwatched, state, task)

    def _results(
        self, method: Callable[..., Any], state: Snapshot, task: Snapshot, given: Sequence[Any]
    ) -> Iterator[Any]:
        try:
            result = method(state.value, *given)
            for items in result if isinstance(result, GeneratorType) else (result,):
                if items is not None and items is not False:
                    yield items
        except Exception as error:
            note_function(error, f"`{_name(method)}`")
            note_method(error, _name(method), self.write(task))
            raise

    def still_applies(self, state: Snapshot, old: OldTask) -> bool:
        """A method's conditions are hidden in its code, so it is asked again."""
        if old.is_begun or old.task is ROOT:
            return True
        wanted = [Snapshot(child.task.value, ()) for child in old.children]
        return any(
            [Snapshot(one.value, ()) for one in instance.subtasks] == wanted
            for instance in self.instances(state, old.task, old.node.method)
        )

    def term(self, value: Any) -> Term:
        return ROOT if value is ROOT else task_term(value.value)

    def write(self, value: Any) -> str:
        return ROOT if value is ROOT else task_text(value.value)

    def identity(self, action: Snapshot) -> Any:
        return action_identity(action.value)

    def read_action(self, action: Any) -> Snapshot:
        return self.item(action)

    def senses(self) -> Collection[str]:
        return self.domain._senses

    def failure(self, obstacle: Obstacle) -> Failure:
        condition = None
        if obstacle.kind == "after":
            unmet = next(unmet_goals(obstacle.state.value, obstacle.subject.value), None)
            condition = self.write(Snapshot(unmet) if unmet else obstacle.subject)
        return Failure(
            task=self.write(obstacle.task),
            method=obstacle.refinement.method if obstacle.refinement else None,
            action=self.write(obstacle.subject) if obstacle.kind == "action" else None,
            kind="after" if condition else "precondition",
            condition=condition,
            moves=obstacle.steps,
        )

    def plan(
        self, derivation: Derivation | None, task_of: Callable[[Any], Any], **fields: Any
    ) -> PythonPlan:
        nodes = list(in_tree_order(derivation)) if derivation else []
        tasks = [getattr(task_of(one.task), "value", None) for one in nodes]
        end = next((one.end for one in reversed(nodes) if one.refinement is None), self.start)
        start = self.start.value
        if self.doubt or end is self.start:  # a method may have changed it, and the caller may
            start = StateSnapshot.of_copy(self._given).value
        values = Values(tasks, start, getattr(end, "value", None) if tasks else None)
        found = PythonPlan._trusted(**{"moves": [], **fields})
        object.__setattr__(found, "__pydantic_private__", {"_values": values, "_met_limit": False})
        return found

    def old_tasks(self, plan: Plan, executed: int, checks_last: bool) -> list[OldTask]:
        values = whole_values(plan)
        assert plan.tree is not None
        tasks = dict(zip((node.id for node in plan.nodes), values.tasks, strict=True))
        found = remainder(
            plan.tree,
            executed,
            lambda node: ROOT if node.id == plan.root else self.item(tasks[node.id]),
            str,
            checks_last,
        )
        for old in found:
            old.literals = [old.task] * len(old.literals)
        self.assign([old.task.value for old in found[-1].children])  # in case all is planned afresh
        return found


def _source(method: str | None) -> str:
    return f"what the method `{method}` returned" if method else "the to-do list"
