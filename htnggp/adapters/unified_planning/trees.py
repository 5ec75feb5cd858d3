"""A unified-planning decomposition as one of our plan trees.

It does not say where a method's precondition holds, or where an empty method sits. Each is put at
the earliest state that will do, which leaves the most room for what must follow.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from unified_planning.plans import ActionInstance
from unified_planning.plans.hierarchical_plan import MethodInstance

from htnggp.adapters.unified_planning.plans import move_of
from htnggp.adapters.unified_planning.problems import Translation
from htnggp.errors import InvalidPlanError
from htnggp.htn.replaying import UNPLANNED
from htnggp.logic.formulas import instantiate
from htnggp.logic.terms import Term, format_term, name_of, parse_term, unify, variables
from htnggp.model.gaps import MARK, MARK_METHOD, with_mark
from htnggp.model.networks import execution_order
from htnggp.model.plan import Plan
from htnggp.model.tasks import Before, Constraint, Method, Precedence
from htnggp.model.tree import Node

Binding = dict[str, str]
FirstState = Callable[[Term, int], int | None]  # where a condition first holds, from a state on


@dataclass
class _Task:
    """A node to be made. `instance` is an action's or a method's, or None if it is unplanned."""

    id: int
    task: str
    instance: Any
    subtask: int | None = None
    parent: _Task | None = None
    predecessors: list[_Task] = field(default_factory=list)
    start: int = 0
    end: int = 0


class TreeReader:
    """Reads one plan. Raises `InvalidPlanError` where it does not fit the problem's methods.

    With no `first_state`, preconditions are not looked at, as in a plan that is to be repaired.
    """

    def __init__(
        self, translation: Translation, actions: Sequence[Any], first_state: FirstState | None
    ) -> None:
        self._translation, self._names = translation, translation.names
        self._first_state = first_state
        self._methods = {one.name: one for one in translation.domain.methods}
        self._moves = [move_of(one, self._names) for one in actions]
        self._steps: defaultdict[int | str, list[int]] = defaultdict(list)
        for step, action in enumerate(actions):
            self._steps[id(action)].append(step)
            self._steps[self._moves[step]].append(step)
        self._unused = set(range(len(actions)))
        self._nodes: list[Node] = []
        self._size = 1

    def plan(self, instances: Sequence[Any]) -> Plan:
        """`instances` has one for each of the problem's tasks."""
        root = self._translation.situation.root
        pending = [self._expand(_Task(0, root.task, None), root, {}, instances)]
        while pending:
            if (task := next(pending[-1], None)) is None:
                pending.pop()
                continue
            assert task.parent is not None
            task.start = task.end = max([task.parent.start, *(p.end for p in task.predecessors)])
            if isinstance(task.instance, MethodInstance):
                method, binding = self._method(task.instance)
                children = in_order(task.instance.method, task.instance.decomposition)
                pending.append(self._expand(task, method, binding, children))
            else:
                self._add_leaf(task)
        if self._unused:
            step = min(self._unused)
            raise InvalidPlanError(f"move {step + 1}, {self._moves[step]}, belongs to no task")
        nodes = tuple(sorted(self._nodes, key=lambda node: node.id))
        problem = self._translation.problem
        return Plan(status="solved", moves=self._moves, root=0, nodes=nodes, problem=problem)

    def _method(self, instance: Any) -> tuple[Method, Binding]:
        name, parameters = (
            self._names.of("method", instance.method.name),
            instance.method.parameters,
        )
        if name not in self._methods:
            raise InvalidPlanError(f"the problem has no method `{name}`")
        keys, values = map(self._names.parameter, parameters), instance.parameters
        if len(parameters) != len(values) or not all(one.is_constant() for one in values):
            raise InvalidPlanError(f"`{name}` is not given one constant for each parameter")
        return self._methods[name], dict(zip(keys, map(self._names.text, values), strict=True))

    def task_of(self, instance: Any) -> str:
        if isinstance(instance, ActionInstance):
            return move_of(instance, self._names)
        method, binding = self._method(instance)
        return _ground(method.task, binding)

    def _add_leaf(self, task: _Task) -> None:
        fields: dict[str, Any] = {"at": task.start, "children": ()}
        if task.task == MARK:
            fields["method"] = MARK_METHOD.name
        elif task.instance is None:
            fields["method"] = UNPLANNED
        else:
            # A decomposition may hold copies of the plan's actions.
            steps = self._steps.get(id(task.instance)) or self._steps[task.task]
            if not (free := [step for step in steps if step in self._unused]):
                raise InvalidPlanError(f"the decomposition has {task.task}, which the plan lacks")
            if (step := next((one for one in free if one >= task.start), None)) is None:
                raise InvalidPlanError(
                    f"move {free[-1] + 1}, {task.task}, comes before a task that must precede it, "
                    "or before the precondition of a method above it holds"
                )
            self._unused.remove(step)
            fields, task.end = {"step": step}, step + 1
        self._nodes.append(Node(id=task.id, task=task.task, subtask=task.subtask, **fields))

    def _expand(
        self, task: _Task, method: Method, binding: Binding, instances: Sequence[Any]
    ) -> Iterator[_Task]:
        """Yields each child once its predecessors are placed, and then adds the task's node."""
        binding = self._bound(method, binding, instances)
        literals = [one for one in method.constraints if not isinstance(one, Precedence)]
        literals += [Before(literal=method.precondition)] if method.precondition else []
        if self._first_state and method.precondition:
            needed = instantiate(parse_term(method.precondition), binding)
            if (start := self._first_state(needed, task.start)) is None:
                cause = f"the precondition of `{method.name}` does not hold"
                raise InvalidPlanError(f"{cause} where {task.task} can begin")
            task.start, method = start, with_mark(method)
        children = [
            _Task(self._size + index, _ground(subtask, binding), instance, index, task)
            for index, (subtask, instance) in enumerate(
                zip(method.subtasks, [*instances, None], strict=False)
            )
        ]
        self._size += len(children)
        constraints: list[Constraint] = [
            one.model_copy(update={"literal": _ground(one.literal, binding)}) for one in literals
        ]
        for before, after in method.orderings():
            children[after].predecessors.append(children[before])
            constraints.append(Precedence(before=children[before].id, after=children[after].id))
        children = [children[index] for index in execution_order(method)]
        yield from children
        task.end = max([task.start, *(child.end for child in children)])
        node = Node(
            id=task.id,
            task=task.task,
            subtask=task.subtask,
            method=method.name,
            origin="method",
            bindings=binding,
            children=tuple(child.id for child in children),
            constraints=tuple(constraints),
            at=None if children else task.start,
        )
        self._nodes.append(node)

    def _bound(self, method: Method, binding: Binding, instances: Sequence[Any]) -> Binding:
        """With the variables that only the subtasks, or the problem's constraints, give values."""
        situation = self._translation.situation
        owner = "the problem" if method is situation.root else f"`{method.name}`"
        if len(instances) != len(method.subtasks):
            raise InvalidPlanError(f"{owner} has {len(method.subtasks)} subtasks")
        for subtask, instance in zip(method.subtasks, instances, strict=True):
            wanted = instantiate(parse_term(subtask), binding)
            if instance is None:
                if variables(wanted) or name_of(wanted) in situation.vocabulary.actions:
                    raise InvalidPlanError(f"nothing does the subtask {format_term(wanted)}")
                continue
            if (found := unify(wanted, parse_term(given := self.task_of(instance)))) is None:
                raise InvalidPlanError(f"{owner} needs {format_term(wanted)}, and not {given}")
            binding = binding | {name: format_term(value) for name, value in found.items()}
        free = {name: kind for name, kind in method.parameters.items() if name not in binding}
        tests = [parse_term(one.literal) for one in method.constraints if isinstance(one, Before)]
        facts = situation.start() if tests else set()
        for values in product(*map(situation.members, free.values())):
            whole = binding | dict(zip(free, values, strict=True))
            if all(situation.holds(facts, instantiate(test, whole)) for test in tests):
                for name, kind in method.parameters.items():
                    if whole[name] not in situation.members(kind):
                        raise InvalidPlanError(f"{owner} needs a {kind}, and not {whole[name]}")
                return whole
        raise InvalidPlanError(f"no values of its variables meet the constraints of {owner}")


def in_order(network: Any, decomposition: Any) -> list[Any]:
    """What does each of the network's subtasks."""
    wanted, given = [one.identifier for one in network.subtasks], decomposition.subtasks
    if given.keys() != set(wanted):
        raise InvalidPlanError(f"the decomposition has the subtasks {[*given]}, and not {wanted}")
    return [given[identifier] for identifier in wanted]


def _ground(text: str, binding: Binding) -> str:
    return format_term(instantiate(parse_term(text), binding))
