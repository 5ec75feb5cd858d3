"""Plan in a GTPyhop domain with our engine, and get a tree.

The domain's functions are called as they are. GTPyhop's own planner and its globals play no part,
so plans in different domains can run in different threads.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any

from pydantic import PrivateAttr

from htnggp.adapters.gtpyhop_export import export
from htnggp.adapters.snapshots import Snapshot, fields, term_of
from htnggp.budget import Budget, Progress, Signal
from htnggp.errors import InputError, LimitError
from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import (
    Derivation,
    Instances,
    MethodInstance,
    Obstacle,
    Refiner,
    actions_of,
)
from htnggp.htn.failures import describe
from htnggp.htn.growing import grow_tree
from htnggp.htn.racing import Entrant, race
from htnggp.logic.terms import compound, format_term
from htnggp.model.domain import ROOT
from htnggp.model.plan import Failure, Plan, Stats, Status
from htnggp.model.shapes import Shape, Span
from htnggp.worlds.protocol import World

__all__ = ["PyhopPlan", "export", "plan"]


class PyhopPlan(Plan):
    """A `Plan` that also has its `actions` as the domain's own tuples, and its `final_state`."""

    _actions: list[tuple[Any, ...]] = PrivateAttr(default_factory=list)
    _final_state: Any = None
    _met_limit: bool = False

    @property
    def actions(self) -> list[tuple[Any, ...]]:
        return self._actions

    @property
    def final_state(self) -> Any:
        return self._final_state


def plan(
    domain: Any,
    state: Any,
    todo: Sequence[Any],
    *,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> PyhopPlan:
    """Do a list of actions, tasks, unigoals and multigoals. The limits are those of `htnggp.solve`.

    `domain` is a `gtpyhop.Domain`, or an `htnggp.adapters.pyhop.Domain`. An exception in one of its
    functions reaches the caller unchanged.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    if not hasattr(domain, "_action_dict"):
        raise InputError(f"expected a GTPyhop or Pyhop domain, not {domain!r}")
    if not isinstance(todo, list):
        raise InputError(f"the to-do list must be a list, not {todo!r}")
    world = _PyhopWorld(domain, todo)
    search, start = _Search(world, [world]), Snapshot(copy.deepcopy(state), ())
    met_limit = False
    status: Status
    try:
        derivation = race([Entrant(search.run(ROOT, start), is_complete=True)], budget)
        status, reason = "unsolvable", "no decomposition works"
        if world.doubt:
            status, reason = "unknown", f"no plan was found, which is no proof, as {world.doubt}"
    except LimitError as limit:
        derivation, status, reason = None, "unknown", f"{limit} before a plan was found"
        met_limit = True
    if derivation is None:
        failure = world.failure(search.obstacle) if search.obstacle else None
        reason = f"{reason}; {describe(failure)}" if failure else reason
        failed = PyhopPlan(status=status, reason=reason, failure=failure, stats=Stats.of(budget))
        failed._met_limit = met_limit
        return failed
    tree, moves = grow_tree(derivation, world.write)
    stats = Stats.of(budget)
    found = PyhopPlan(status="solved", moves=moves, root=0, nodes=tree.nodes, stats=stats)
    found._actions = [tuple(action.value) for action in actions_of(derivation)]
    found._final_state = search.end_state.value
    return found


def _is_multigoal(item: Any) -> bool:
    return any(kind.__name__ == "Multigoal" for kind in type(item).__mro__)


def _wanted(goal: Any) -> list[tuple[Any, ...]]:
    if not _is_multigoal(goal):
        return [tuple(goal)]
    return [(name, *pair) for name, values in fields(goal).items() for pair in values.items()]


def _unmet(state: Any, goal: Any) -> Iterator[tuple[str, Any, Any]]:
    for name, argument, value in _wanted(goal):
        if not hasattr(getattr(state, name, None), "get"):
            raise InputError(f"a goal is about `{name}`, which is not a dict in the state")
        if getattr(state, name).get(argument) != value:
            yield name, argument, value


class _Search(Decomposition):
    """Tables tasks until the world is in doubt. From then on it merges no states, as in Pyhop."""

    _world: _PyhopWorld

    def _begin(self, task: Any, protected: frozenset[Any], waiter: Any) -> None:
        if self._world.doubt:
            waiter = waiter._replace(state=waiter.state.distinct())
        super()._begin(task, protected, waiter)

    def _finish(
        self, call: Any, refinement: MethodInstance, state: Any, steps: int, children: Any
    ) -> Derivation | None:
        state = state.distinct() if self._world.doubt else state
        return super()._finish(call, refinement, state, steps, children)


class _PyhopWorld(World, Refiner):
    """A domain's functions as a world and its methods. States and to-do items are snapshots.

    A goal is also the literal that its method must achieve. `doubt` says why snapshots no longer
    tell states apart, once a function has changed a value that one of them stands for.
    """

    origin = "method"

    def __init__(self, domain: Any, todo: list[Any]) -> None:
        self._actions = dict(domain._action_dict)
        self._task_methods = dict(domain._task_method_dict)
        self._unigoal_methods = dict(domain._unigoal_method_dict)
        self._multigoal_methods = list(domain._multigoal_method_list)
        self._todo = todo
        self.doubt: str | None = None
        self._shape = cache(lambda size, is_goal: Shape.chain(size, [Span("after")] * is_goal))

    def _item(self, item: Any, source: str) -> Snapshot:
        if not _is_multigoal(item):
            name = item[0] if isinstance(item, list | tuple) and item else None
            known = (self._actions, self._task_methods, self._unigoal_methods)
            if not isinstance(name, str) or not any(name in names for names in known):
                cause = f"{source} has {item!r}, which is no action, task or goal of the domain"
                raise InputError(cause)
        return Snapshot(item)

    def _network(
        self, method: str | None, items: Any, goal: Snapshot | None = None
    ) -> MethodInstance:
        source = f"what the method `{method}` returned" if method else "the to-do list"
        if not isinstance(items, list):
            raise InputError(f"{source} is {items!r}", "return a list of subtasks, or False")
        subtasks = [self._item(item, source) for item in items]
        shape = self._shape(len(items), goal is not None)
        return MethodInstance(method, shape, subtasks, [goal] if goal else ())

    def _watch(self, function: str, *given: Snapshot) -> None:
        if not self.doubt and any(snapshot.may_have_changed() for snapshot in given):
            self.doubt = f"`{function}` was given a value that it changed, or that cannot be read"

    def is_primitive(self, task: Snapshot) -> bool:
        return not _is_multigoal(task.value) and task.value[0] in self._actions

    def apply(self, state: Snapshot, action: Snapshot) -> Snapshot | None:
        name, *given = action.value
        after = self._actions[name](copy.deepcopy(state.value), *given)
        self._watch(name, action)
        if after is None or after is False:
            return None
        if not isinstance(after, type(state.value)):
            cure = "return the state, or False"
            raise InputError(f"the action `{name}` returned {after!r}", cure)
        return Snapshot(after, action.originals)

    def holds(self, state: Snapshot, goal: Snapshot) -> bool:
        return next(_unmet(state.value, goal.value), None) is None

    def refine(self, state: Snapshot, task: Any, protected: Collection[Any]) -> Instances:
        if task == ROOT:
            yield self._network(None, self._todo)
            return
        item, goal = task.value, task
        if _is_multigoal(item):
            methods, given = self._multigoal_methods, [item]
        elif item[0] in self._task_methods:
            methods, given, goal = self._task_methods[item[0]], item[1:], None
        elif self.holds(state, task):
            yield self._network("already-true", [], task)
            return
        else:
            methods, given = self._unigoal_methods[item[0]], item[1:]
        for method in methods:
            name, items = getattr(method, "__name__", repr(method)), method(state.value, *given)
            self._watch(name, state, task)
            if items is not None and items is not False:
                yield self._network(name, items, goal)

    def write(self, task: Any) -> str:
        if task == ROOT:
            return ROOT
        if _is_multigoal(task.value):
            return format_term(("achieve", term_of(task.value)))
        return format_term(compound(str(term_of(task.value[0])), *map(term_of, task.value[1:])))

    def failure(self, obstacle: Obstacle) -> Failure:
        condition = None
        if obstacle.kind == "after":
            unmet = next(_unmet(obstacle.state.value, obstacle.subject.value))
            condition = self.write(Snapshot(unmet))
        return Failure(
            task=self.write(obstacle.task),
            method=obstacle.refinement.method if obstacle.refinement else None,
            action=self.write(obstacle.subject) if obstacle.kind == "action" else None,
            kind="after" if condition else "precondition",
            condition=condition,
            moves=obstacle.steps,
        )
