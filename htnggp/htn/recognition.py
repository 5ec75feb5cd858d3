"""Whether given actions are a plan: the searches look for a decomposition that yields just them.

Another planner gives bare actions, or a tree with no bindings and no places for its empty tasks.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from htnggp.errors import InputError, InvalidPlanError
from htnggp.htn.derivations import Instances, MethodInstance, Obstacle, Refiner, actions_of
from htnggp.htn.domain_problem import DomainProblem
from htnggp.htn.lifted import DomainMethods
from htnggp.htn.matching import Matcher
from htnggp.htn.searches import Planner
from htnggp.logic.formulas import instantiate
from htnggp.logic.terms import format_term, name_of, parse_term
from htnggp.model.gaps import MARK
from htnggp.model.schemas import Schema
from htnggp.model.shapes import Shape
from htnggp.model.tree import Node, Tree
from htnggp.worlds.protocol import World


def check_actions(planner: Planner, moves: Sequence[Any]) -> None:
    """Check that some decomposition gives just these moves, which must apply in turn.

    Raises `LimitError` if it cannot tell in time.
    """
    script = _Script(planner, moves)
    if not script.is_derived(planner.root, partial(_ActionsWorld, script), planner.effort):
        cause = "the actions apply, but no decomposition of the problem's tasks gives just these"
        if script.followed < len(moves):
            move = planner.problem.write(script.actions[script.followed])
            cause += f"; none goes on with move {script.followed + 1}, {move}"
        raise InvalidPlanError(cause)


def check_decomposition(planner: Planner, moves: Sequence[str], tree: Tree) -> None:
    """Check that the moves follow by just the methods and subtasks that the tree names."""
    script, matcher = _Script(planner, moves), Matcher(tree, planner.budget.check_clock)
    plain = _TreeWorld(script, matcher, planner.methods())
    for node, _ in tree.walk():
        if node.step is None:
            matcher.check(node, plain.schemas(node))
    if not script.is_derived(tree.root, partial(_TreeWorld, script, matcher), matcher.leaves):
        raise InvalidPlanError(_fault(planner, tree, planner.obstacle))


def _fault(planner: Planner, tree: Tree, obstacle: Obstacle | None) -> str:
    if obstacle is None or obstacle.kind == "action":
        return "the actions are in no order that the methods' orderings and preconditions allow"
    node = tree[obstacle.task]
    if obstacle.kind == "task":
        cause = f"the precondition of `{node.method}` does not hold where the task can begin"
    else:
        cause = f"the {obstacle.kind}-constraint {planner.problem.write(obstacle.subject)} fails"
    return f"node {node.id}, {node.task}: {cause}"


class _Script:
    """The actions, and the state before each. Some attempt has `followed` so many of them."""

    def __init__(self, planner: Planner, moves: Sequence[Any]) -> None:
        self.planner = planner
        self.actions = list(map(planner.problem.read_action, moves))
        self.world = planner.problem.world
        self.followed = 0
        self.states = [planner.start]
        for action in self.actions:
            state = self.world.apply(self.states[-1], action)
            assert state is not None
            self.states.append(state)

    def is_derived(
        self, root: Any, adapt: Callable[[Any], _ActionsWorld], effort: Callable[[Any], int]
    ) -> bool:
        planner, size = self.planner, len(self.actions)
        planner.world, planner.root, planner.start = adapt(planner.methods()), root, 0
        planner.adapt, planner.effort, planner.distance = adapt, effort, lambda done: size - done
        entrants = planner.entrants()
        while derivation := planner.race(entrants):
            if len(list(actions_of(derivation))) == size:
                return True
        return False


@dataclass(slots=True, eq=False, kw_only=True)
class _Scripted(MethodInstance):
    """An instance that is extended in the script's states, which the engine knows by number."""

    inner: MethodInstance
    script: _Script

    @classmethod
    def of(cls, inner: MethodInstance, script: _Script) -> _Scripted:
        network = inner.method, inner.shape, inner.subtasks, inner.literals
        return cls(*network, inner=inner, script=script)

    def extensions(self, state: int) -> Iterable[MethodInstance]:
        fuller = self.inner.extensions(self.script.states[state])
        return (self.of(one, self.script) for one in fuller)


class _ActionsWorld(World, Refiner):
    """A world in which only the script's next action applies. A state counts those done."""

    origin = "method"

    def __init__(self, script: _Script, methods: Refiner) -> None:
        self._script = script
        self._world, self._methods = script.world, methods

    def is_primitive(self, task: Any) -> bool:
        return self._world.is_primitive(task)

    def apply(self, state: int, action: Any) -> int | None:
        if self._script.actions[state : state + 1] != [action]:
            return None
        self._script.followed = max(self._script.followed, state + 1)
        return state + 1

    def holds(self, state: int, literal: Any) -> bool:
        return self._world.holds(self._script.states[state], literal)

    def refine(self, state: int, task: Any, protected: Collection[Any]) -> Instances:
        for instance in self._methods.refine(self._script.states[state], task, protected):
            yield _Scripted.of(instance, self._script)


class _TreeWorld(_ActionsWorld):
    """A world that follows a given tree. A task is a node's id, or a precondition's mark."""

    def __init__(self, script: _Script, matcher: Matcher, methods: Refiner) -> None:
        super().__init__(script, methods)
        assert isinstance(methods, DomainMethods)
        assert isinstance(script.planner.problem, DomainProblem)
        self._schemas = methods.schemas_by_task
        self._matcher = matcher
        self._tree = matcher.tree
        self._lifted = script.planner.problem.lifted
        self._joins: dict[Schema, Callable[[Any], Iterable[tuple[int, ...]]]] = {}
        self._mark = MethodInstance(None, Shape.chain(0), ())

    def is_primitive(self, task: Any) -> bool:
        return task != MARK and self._tree[task].step is not None

    def apply(self, state: int, action: int) -> int | None:
        return state + 1 if self._tree[action].step == state else None

    def schemas(self, node: Node) -> list[Schema]:
        if node.id == self._tree.root:
            return [self._lifted.root]
        try:
            self._lifted.read_task(node.task)
        except InputError as error:
            raise InvalidPlanError(f"node {node.id}: {error}") from None
        own = self._schemas.get(name_of(parse_term(node.task)), ())
        return [schema for schema in own if schema.name == node.method]

    def refine(self, state: int, task: Any, protected: Collection[Any]) -> Instances:
        if task == MARK:
            yield self._mark
            return
        node = self._tree[task]
        for schema in self.schemas(node):
            for children, given in self._matcher.matches(node, schema):
                for binding in self._bindings(state, schema, given):
                    texts = (format_term(instantiate(one, binding)) for one in schema.literals)
                    literals = list(map(self._lifted.read_literal, texts))
                    yield MethodInstance(schema.name, schema.shape, children, literals)

    def _bindings(self, state: int, schema: Schema, given: dict[str, str]) -> list[dict[str, str]]:
        """The values for its other variables with which the method applies here."""
        compiler, known = self._lifted.compiler, sorted(given)
        wanted = [name for name in schema.types if name not in given]
        if schema not in self._joins:
            self._joins[schema] = compiler.join(known, wanted, schema.conditions)
        compiler.store.visit(self._script.states[state])
        rows = self._joins[schema](tuple(compiler.facts.number(given[name]) for name in known))
        return [
            {name: compiler.objects[value] for name, value in zip(known + wanted, row, strict=True)}
            for row in islice(rows, None if schema.literals else 1)
        ]
