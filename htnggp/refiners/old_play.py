"""A game's plan under repair: its tree, the states that it went through, and what it was for.

What a subtree was for is read from the old play, not from its name. So searched, explained,
method and hand-written trees are all repaired alike.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from htnggp.analysis.dynamics import ticking_kinds
from htnggp.analysis.invariants import Invariants
from htnggp.errors import InputError, InvalidPlanError
from htnggp.formats.gdl.keywords import LEGAL, TRUE
from htnggp.htn.grafting import sizes
from htnggp.htn.replaying import OldTask, remainder
from htnggp.htn.verification import check_shape
from htnggp.logic.clauses import parts_of
from htnggp.logic.terms import Facts, Term, format_term, name_of, parse_term, signature
from htnggp.model.plan import Plan
from htnggp.model.shapes import Shape, Span
from htnggp.model.tasks import nodes_of
from htnggp.model.tree import Node
from htnggp.refiners.finishing import game_tree
from htnggp.refiners.tasks import GO_TO, WIN, achieve, of_moves, promise
from htnggp.worlds.game_world import GameWorld, as_action

_FORKS, _MOVES_PER_FORK = 4, 3  # sampled beside the old play, to see what the choice of move steers


def is_go_to(node: Node) -> bool:
    return node.step is None and name_of(parse_term(node.task)) == GO_TO


class OldTree:
    """A plan's tasks, children first. A step is a move's index. Bare moves are taken as `win`."""

    def __init__(self, plan: Plan, world: GameWorld) -> None:
        self._world = world
        self.conditions = cache(self._conditions)
        term = cache(world.engine.term)
        self.moves = [term(move, "move") for move in plan.moves]
        try:
            self.tree = plan.tree or game_tree(of_moves(WIN, self.moves, "searched"))[0]
            if plan.tree:
                check_shape(self.tree, plan.moves)
            for node in self.tree.nodes:
                for named in map(nodes_of, node.constraints or ()):
                    if not set(named) <= set(node.children or ()):
                        raise InvalidPlanError(f"a constraint of node {node.id} names no child")
            self.tasks = remainder(self.tree, 0, self._task, lambda text: self._all(text)[1])
        except InvalidPlanError as fault:
            raise InputError(f"the plan's tree is malformed: {fault}") from None
        self.root = self.tasks[-1]
        self.leaves = {old.node.step: old for old in self.tasks if old.shape is None}
        for old in self.tasks:
            if old.shape and self.promised(old):  # so that the engine sees it go astray
                old.shape = Shape(
                    old.shape.size, old.shape.orderings, [*old.shape.spans, Span("after")]
                )
                old.literals.append(old.task[1])

    def _conditions(self, text: str | None) -> tuple[Term, ...]:
        """The parts of a condition. There are none if the game cannot read it."""
        with suppress(InputError):
            return parts_of("and", self._world.engine.condition(text)) if text else ()
        return ()

    def _all(self, text: str | None) -> Term:
        return achieve(*map(self._world.written, self.conditions(text)))

    def _task(self, node: Node) -> Term:
        if node.step is not None:
            return as_action(self.moves[node.step])
        return self._all(promise(node)) if self.conditions(promise(node)) else parse_term(node.task)

    def promised(self, old: OldTask | None) -> tuple[Term, ...]:
        """What a task's name says is true after it."""
        return self.conditions(promise(old.node)) if old else ()


@dataclass(frozen=True)
class PriorTask:
    """Old `steps` under `parent`: one `subtree`, with any walk up to it; or else loose moves.

    With no steps it is a new task. It makes `goals` true for good, or with None it wins. With no
    goals it prepares for later tasks, unless it `is_free` to serve whichever goal it can: because
    all that it was for is `obsolete`, or because nothing tells what it was for. Later tasks count
    on the `needed` facts.
    """

    parent: OldTask
    steps: range
    goals: tuple[Term, ...] | None = ()
    subtree: OldTask | None = None
    obsolete: tuple[Term, ...] = ()
    is_free: bool = False
    needed: Facts = frozenset()

    @property
    def owner(self) -> OldTask:
        return self.subtree or self.parent


class OldPlay:
    """The old moves as played in `world`, set against the new game's `goals`.

    `states` go as far as the moves could be followed. Without `old_goals` the plan's own rules are
    not known, and `world` only stands in for them.
    """

    def __init__(
        self,
        old: OldTree,
        world: GameWorld,
        start: Facts,
        goals: Sequence[Term],
        old_goals: Sequence[Term] | None,
    ) -> None:
        self.old, self.goals, self._world = old, goals, world
        self.old_goals = old_goals or ()
        self.states = [start]
        for move in old.moves:
            world.budget.check()
            if (after := world.apply(self.states[-1], as_action(move))) is None:
                break
            self.states.append(after)
        self.invariants = self._invariants()
        self.agent = self.invariants.agent
        self._since = {goal: self._true_since(goal) for goal in (*goals, *self.old_goals)}
        if old_goals is None and not world.is_won(self.states[-1]):
            # Past the last goal that it met, the plan may not be doing what it was meant to.
            del self.states[max(self._since.values(), default=0) + 1 :]
        self._changes = [self.scenery(one ^ other) for one, other in pairwise(self.states)]
        self.prior_tasks = list(self._cut())
        claimed = {goal for task in self.prior_tasks for goal in task.goals or ()}
        self.unclaimed = [goal for goal in goals if goal not in claimed]

    def _invariants(self) -> Invariants:
        world, states = self._world, self.states
        seen = dict(zip(zip(states, self.old.moves, strict=False), states[1:], strict=False))
        for state in states[:: len(states) // _FORKS + 1]:
            for move in (world.legal(state) or ())[:_MOVES_PER_FORK]:
                seen[state, move] = world.experiment(state, move)
        clocks = ticking_kinds(world.engine.rulebook)
        return Invariants({*states, *seen.values()}, clocks, seen)

    def _true_since(self, condition: Term) -> int:
        """The number of moves after which it held to the end; 0 if no move made it so."""
        since = len(self.states)
        while since and self._world.holds(self.states[since - 1], condition):
            since -= 1
        return since % len(self.states)

    def scenery(self, facts: Facts) -> Facts:
        """The facts that neither time nor walking changes."""
        return self.agent.scenery(facts) if self.agent else self.invariants.timeless(facts)

    def place(self, state: Facts) -> Term | None:
        return self.agent.place(state) if self.agent else None

    def walks(self, before: Facts, after: Facts) -> bool:
        return self.agent is not None and self.agent.is_walk(before, after)

    def knows(self, step: int) -> bool:
        """Whether the old state before this step is known."""
        return step < len(self.states)

    def is_walk(self, step: int) -> bool:
        return self.knows(step + 1) and self.walks(*self.states[step : step + 2])

    def touched(self, steps: range) -> Facts:
        """The scenery that the steps changed."""
        return frozenset().union(*self._changes[steps.start : steps.stop])

    def gains(self, steps: range) -> Facts:
        """The scenery that the steps made true, if that is known."""
        if not self.knows(steps.stop):
            return frozenset()
        return self.scenery(self.states[steps.stop] - self.states[steps.start])

    def losses(self, steps: range) -> Facts:
        """The scenery that the steps used up, if that is known."""
        if not self.knows(steps.stop):
            return frozenset()
        return self.scenery(self.states[steps.start] - self.states[steps.stop])

    def is_idle(self, step: object) -> bool:
        """Whether a step only moves one thing, as a walk or an empty trip does."""
        changed = self.touched(range(step, step + 1)) if isinstance(step, int) else ()
        return not changed or (len(changed) == 2 and self.invariants.are_mutex(*changed))

    def aim(self, task: PriorTask) -> tuple[Term, ...] | None:
        """What must be true after the task. One that only prepares must do what it did."""
        if task.goals != () or task.is_free:
            return task.goals
        place = self.place(self.states[task.steps.stop]) if self.knows(task.steps.stop) else None
        made = self.gains(task.steps) or frozenset([place] if place else ())
        return self.old.promised(task.subtree) or as_conditions(made)

    def is_precondition(self, condition: Term, step: int) -> bool:
        """Whether an old move was legal only thanks to a condition. A view is taken to be one."""
        atom = condition[1] if name_of(condition) == "not" else condition
        if signature(atom) != TRUE or not self.knows(step):
            return True
        legal = LEGAL[0], self._world.engine.rulebook.roles[0], self.old.moves[step]
        return not self._world.holds(self.states[step] ^ {atom[1]}, legal)

    def _cut(self) -> Iterator[PriorTask]:
        """The old tree, cut into stretches that each serve at most one goal, in order of play."""
        first, parent = 0, self.old.root  # of the loose moves so far
        for unit in self._units():
            assert unit.parent is not None
            steps, is_loose = unit.steps, unit.shape is None or is_go_to(unit.node)
            is_lead_in = all(map(self._is_on_foot, range(first, steps.start)))
            if not is_lead_in and (unit.parent is not parent or not is_loose):
                yield self._prior_task(parent, range(first, steps.start), None)
                first = steps.start
            parent = unit.parent
            if not is_loose or steps.stop == len(self.old.moves) or self._cuts_within(steps):
                yield self._prior_task(parent, range(first, steps.stop), None if is_loose else unit)
                first = steps.stop

    def _is_on_foot(self, step: int) -> bool:
        parent = self.old.leaves[step].parent
        return self.is_walk(step) or (parent is not None and is_go_to(parent.node))

    def _cuts_within(self, steps: range) -> int:
        return len({since for since in self._since.values() if since - 1 in steps})

    def _units(self) -> list[OldTask]:
        """The largest subtrees that serve at most one goal, and that are played in one run."""
        units, pending, size = [], list(self.old.root.children), sizes(self.old.tasks)
        while pending:
            self._world.check()
            old = pending.pop()
            has_tasks = any(child.shape and not is_go_to(child.node) for child in old.children)
            is_opaque = not self.knows(old.steps.stop) and not self.old.promised(old)
            may_serve_more = self._cuts_within(old.steps) > 1 or (has_tasks and is_opaque)
            if may_serve_more or size[old] < len(old.steps):
                pending += old.children
            elif old.steps:
                units.append(old)
        return sorted(units, key=lambda old: old.extent)

    def _prior_task(self, parent: OldTask, steps: range, subtree: OldTask | None) -> PriorTask:
        served = [goal for goal, since in self._since.items() if since - 1 in steps]
        is_opaque = False
        if not self.knows(steps.stop):
            kinds, stated = set(map(_kind, self.goals)), self.old.promised(subtree)
            served += [part for part in stated if _kind(part) in kinds and part not in served]
            is_opaque = not stated and bool(self.goals)
        obsolete = tuple(goal for goal in served if goal not in self.goals)
        goals = tuple(goal for goal in served if goal in self.goals)
        if obsolete:  # that something left on its way to an obsolete goal is no reason to keep it
            goals = tuple(goal for goal in goals if name_of(goal) != "not")
        is_free = not goals and (bool(obsolete) or is_opaque)
        task = PriorTask(parent, steps, goals, subtree, obsolete, is_free)
        is_ending = steps.stop == len(self.old.moves) and not goals and not is_free
        return replace(task, goals=None) if is_ending else task


def as_conditions(facts: Facts) -> tuple[Term, ...]:
    return tuple(("true", fact) for fact in sorted(facts, key=format_term))


def _kind(condition: Term) -> object:
    return signature(condition[1] if signature(condition) == ("true", 1) else condition)
