"""Carries an old plan's constraints into the repaired tree, and names those that it breaks.

A constraint that only repeats what its task's name or its method says is the planner's own
reasoning, and goes with that task. Any other is a *requirement*, which a repair works to keep.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from htnggp.formats.gdl.keywords import TRUE
from htnggp.htn.replaying import OldTask
from htnggp.htn.verification import stretch
from htnggp.logic.clauses import join
from htnggp.logic.terms import Facts, Term, format_term, name_of, parse_term, signature
from htnggp.model.tasks import After, Before, Between, Constraint, Precedence, nodes_of
from htnggp.model.tree import Node, Tree
from htnggp.refiners.finishing import name_methods
from htnggp.refiners.old_play import OldPlay, OldTree, as_conditions, is_go_to
from htnggp.refiners.tasks import promise
from htnggp.worlds.game_world import GameWorld


class Requirement(NamedTuple):
    """A constraint of an old task. Its `condition` covers the old states `first` to `last`."""

    owner: OldTask
    constraint: Before | After | Between
    condition: Term
    first: int
    last: int

    def is_a_means(self, play: OldPlay) -> bool:
        """Whether it only protects an old goal, or a precondition until the move that needs it."""
        constraint, tree = self.constraint, play.old.tree
        ends = constraint.end if isinstance(constraint, Between) else ()
        ends = constraint.nodes if isinstance(constraint, Before) else ends
        if self.owner.node.origin and any(tree[end].step is not None for end in ends):
            return play.is_precondition(self.condition, self.last)
        return self.condition in play.old_goals and self.condition not in play.goals


def requirements(old: OldTree) -> Iterator[Requirement]:
    extents = {task.node.id: task.extent for task in old.tasks}
    for task in reversed(old.tasks):
        for one in task.node.constraints or ():
            if isinstance(one, Precedence) or not (parts := old.conditions(one.literal)):
                continue
            is_precondition = task.node.origin == "method" and one == Before(literal=one.literal)
            if not is_precondition and not _repeats_a_name(old, task, one):
                yield Requirement(
                    task, one, join("and", parts), *stretch(one, extents, task.extent)
                )


def _repeats_a_name(old: OldTree, owner: OldTask, constraint: Before | After | Between) -> bool:
    """Whether it says no more than that a task achieves its condition, or that this lasts."""
    named = constraint.start if isinstance(constraint, Between) else constraint.nodes
    promised = {part for node in named for part in old.conditions(promise(old.tree[node]))}
    if isinstance(constraint, After):
        promised.update(old.promised(owner))
    return bool(promised) and promised.issuperset(old.conditions(constraint.literal))


class Restatement:
    """Makes a repaired tree true of its own moves: its names, its constraints and its faults.

    `broken` holds the requirements that it does not meet.
    """

    def __init__(
        self, old: OldTree, play: OldPlay | None, world: GameWorld, tree: Tree, moves: Sequence[str]
    ) -> None:
        self._old, self._play, self._world, self._tree = old, play, world, tree
        self._goals = play.goals if play else ()
        terms = map(parse_term, moves)
        self._states = list(accumulate(terms, world.step, initial=world.start))
        self._extents = tree.extents()
        self._ids = {node.was: node.id for node in tree.nodes if node.was is not None}
        self.broken = [one for one in requirements(old) if not self._meets(one)]
        self._moot = {(one.owner, one.constraint) for one in self.broken if self._is_moot(one)}

    def _is_moot(self, requirement: Requirement) -> bool:
        """Whether it is a precondition of a move that is gone, and so not worth a word."""
        constraint = requirement.constraint
        is_gone = isinstance(constraint, Before) and self._ids.keys().isdisjoint(constraint.nodes)
        return is_gone and bool(
            self._play and nodes_of(constraint) and requirement.is_a_means(self._play)
        )

    def _is_true(self, state: Facts, condition: Term) -> bool:
        """No limit stops this, since a plan is at hand. A fact is looked up, which is quicker."""
        if signature(condition) == TRUE and condition[1] in state:
            return True
        return self._world.engine.prover.holds(state, condition)

    def _holds(self, text: str | None, first: int, last: int) -> bool:
        parts, states = self._old.conditions(text), self._states[first : last + 1]
        return bool(parts) and all(self._is_true(one, p) for one in states for p in parts)

    def _heir(self, old: OldTask) -> Node:
        """The new node for an old task, or else for its nearest ancestor that has one."""
        ids = (self._ids.get(one.node.id) for one in old.lineage())
        return self._tree[next(one for one in ids if one is not None)]

    def _meets(self, requirement: Requirement) -> bool:
        """What a pruned task asked of its own subtasks goes with it."""
        owner, constraint = requirement.owner, requirement.constraint
        if owner.node.id not in self._ids and nodes_of(constraint):
            return True
        return self._carried(self._heir(owner), constraint) is not None

    def _carried(self, node: Node, old: Constraint) -> Constraint | None:
        """The constraint on the new node, if it holds there. A span that lost an end grows."""
        ids = {was: self._ids[was] for was in nodes_of(old) if was in self._ids}
        if isinstance(old, Between):
            ends = ([ids[was] for was in end if was in ids] for end in (old.start, old.end))
            fields: dict[str, object] = dict(zip(("start", "end"), map(tuple, ends), strict=True))
        elif not ids.keys() >= set(nodes_of(old)):
            return None
        elif isinstance(old, Precedence):
            fields = {"before": ids[old.before], "after": ids[old.after]}
        else:
            fields = {"nodes": tuple(ids.values())}
        new = old.model_copy(update=fields)
        return new if self._is_sound(node, new) else None

    def _is_sound(self, node: Node, constraint: Constraint) -> bool:
        first, last = stretch(constraint, self._extents, self._extents[node.id])
        return first <= last and (
            isinstance(constraint, Precedence) or self._holds(constraint.literal, first, last)
        )

    def tree(self, faults: Mapping[OldTask, str]) -> Tree:
        nodes = {node.id: node for node in self._tree.nodes}
        for old in self._old.tasks:
            if old.shape and (number := self._ids.get(old.node.id)) is not None:
                nodes[number] = self._restated(old, nodes[number], nodes, faults.get(old))
        return name_methods(Tree._trusted(root=self._tree.root, nodes=tuple(nodes.values())))

    def _restated(
        self, old: OldTask, node: Node, nodes: Mapping[int, Node], fault: str | None
    ) -> Node:
        children = [nodes[child] for child in node.children or ()]
        task = self._true_name(node)
        constraints, lost = list(node.constraints or ()), []
        if not constraints and [child.was for child in children] != list(old.node.children or ()):
            constraints += self._chain(node, children)
        renamed = {child.was for child in children if child.fault and promise(child)}
        for one in old.node.constraints or ():
            is_gone = any(was not in self._ids for was in nodes_of(one))
            if isinstance(one, Precedence) and is_gone:
                continue
            is_own = not isinstance(one, Precedence) and _repeats_a_name(self._old, old, one)
            if not (is_own and is_gone) and (carried := self._carried(node, one)):
                constraints.append(carried)
            elif not (
                is_own and (is_gone or renamed.intersection(nodes_of(one)) or task != node.task)
            ):
                lost.append(one)
        lost += [one.constraint for one in self.broken if self._heir(one.owner).id == node.id]
        lost = [one for one in lost if (old, one) not in self._moot]
        is_kept = node.change == "kept" and task == node.task
        is_kept = is_kept and all(child.change == "kept" for child in children)
        fault = None if is_kept else fault or (f"it was {node.task}" if task != node.task else None)
        has_some = constraints or old.node.constraints is not None
        update = {
            "task": task,
            "change": "kept" if is_kept else "repaired",
            "fault": "; ".join(filter(None, [fault, self._without(lost)])) or None,
            "constraints": tuple(dict.fromkeys(constraints)) if has_some else None,
        }
        return node.model_copy(update=update)

    def _without(self, lost: Collection[Constraint]) -> str | None:
        tree = self._old.tree
        names = dict.fromkeys(
            f"{tree[one.before].task} before {tree[one.after].task}"
            if isinstance(one, Precedence)
            else one.literal
            for one in lost
        )
        return f"it works without {', '.join(names)}" if names else None

    def _true_name(self, node: Node) -> str:
        """A task that no longer does what its name says is named after what it does now."""
        first, last = self._extents[node.id]
        start, end, world = self._states[first], self._states[last], self._world
        name, said = name_of(parse_term(node.task)), promise(node)
        does_more = self._play.scenery(end - start) if self._play and is_go_to(node) else None
        if does_more and node.change != "kept":
            name, aim = "achieve", as_conditions(does_more)
        elif said is None or self._holds(said, last, last):
            return node.task
        else:
            parts = self._old.conditions(said)
            aim = tuple(part for part in parts if self._is_true(end, part))
            goals = [] if is_go_to(node) else [g for g in self._goals if self._is_true(end, g)]
            aim += tuple(goal for goal in goals if not self._is_true(start, goal))
            made, kinds = as_conditions(end - start), {signature(part[-1]) for part in parts}
            aim = aim or (tuple(one for one in made if signature(one[1]) in kinds) or made)[:1]
        written = list(dict.fromkeys(map(world.engine.plain, aim)))
        return format_term((name, join("and", written))) if written else name

    def _chain(self, node: Node, children: Sequence[Node]) -> Iterator[Constraint]:
        """A changed network is a chain, in which each new goal is protected from then on."""
        found: list[Constraint] = [
            Precedence._trusted(before=one.id, after=other.id) for one, other in pairwise(children)
        ]
        for child in children:
            for goal in self._old.conditions(promise(child) if child.change != "kept" else None):
                if goal in self._goals:
                    found.append(After._trusted(nodes=(child.id,), literal=format_term(goal)))
                    if child is not children[-1]:
                        found.append(Between._trusted(start=(child.id,), literal=format_term(goal)))
        return (constraint for constraint in found if self._is_sound(node, constraint))
