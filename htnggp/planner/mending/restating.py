"""Makes a grafted tree true of its new play: its names, its constraints, and its marks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from htnggp.errors import InputError
from htnggp.htn.verification import stretch
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.terms import Facts, Term, format_term, name_of, parse_term, signature
from htnggp.model.tasks import After, Between, Constraint, Precedence, nodes_of
from htnggp.model.tree import Node, Tree
from htnggp.planner.mending.grafting import renumbered
from htnggp.planner.mending.old_play import OldTree, is_go_to
from htnggp.planner.mending.patches import Patch
from htnggp.planner.mending.trial import holds
from htnggp.planner.mending.walks import Walks
from htnggp.refiners.finishing import name_methods
from htnggp.refiners.tasks import promise
from htnggp.worlds.engine import Engine


class Restating:
    """`states` are those of the new play."""

    def __init__(
        self,
        engine: Engine,
        old: OldTree,
        patch: Patch,
        tree: Tree,
        states: Sequence[Facts],
        walks: Walks | None,
    ) -> None:
        self._engine, self._old, self._patch = engine, old, patch
        self._tree, self._states, self._walks = tree, states, walks
        self._extents = tree.extents()
        self._condition = cache(self._read)
        self._nodes: dict[int, Node] = {}

    def tree(self) -> Tree:
        order = [node for node, _ in self._tree.walk()]
        for node in reversed(order):
            self._nodes[node.id] = node if node.step is not None else self._restated(node)
        ids = {node.id: number for number, node in enumerate(order)}
        nodes = tuple(renumbered(self._nodes[node.id], ids) for node in order)
        return name_methods(Tree._trusted(root=0, nodes=nodes))

    def _read(self, text: str) -> Term | None:
        try:
            return self._engine.condition(text)
        except InputError:
            return None

    def _holds(self, text: str, first: int, last: int) -> bool:
        condition = self._condition(text)
        states = self._states[first : last + 1]
        return condition is not None and all(holds(self._engine, one, condition) for one in states)

    def _restated(self, node: Node) -> Node:
        before = None if node.was is None else self._old.tree[node.was]
        task = self._true_name(node)
        is_reshaped = before is not None and (node.children or ()) != (before.children or ())
        sound = [c for c in node.constraints or () if self._is_sound(node, c)]
        constraints = [*sound, *self._new_constraints(node)] if is_reshaped else sound
        fields: dict[str, object] = {"task": task}
        if constraints or node.constraints:
            fields["constraints"] = tuple(dict.fromkeys(constraints))
        if before is not None:
            is_kept = task == before.task and not is_reshaped and self._has_old_order(node)
            fault = self._patch.faults.get(node.id)
            if task != before.task:
                fault = fault or f"it was {before.task}"
            if is_kept and node.change == "kept":
                lost = [c for c in node.constraints or () if c not in sound]
                literals = " ".join(c.literal for c in lost if not isinstance(c, Precedence))
                fields["fault"] = f"it works without {literals}" if literals else None
            else:
                fields |= {"change": "repaired", "fault": fault}
        return node.model_copy(update=fields)

    def _has_old_order(self, node: Node) -> bool:
        """Whether all below is kept, and is played in the order that it was."""
        children = node.children or ()
        if any(self._nodes[child].change != "kept" for child in children):
            return False
        old, new = self._old.steps, self._extents
        if all(old[a].stop <= old[b].start for a, b in pairwise(children)):
            return all(new[a][1] <= new[b][0] for a, b in pairwise(children))
        return len({new[child][0] - old[child].start for child in children}) == 1

    def _true_name(self, node: Node) -> str:
        """A task that no longer does what its name says is named after what it does now."""
        first, last = self._extents[node.id]
        said = promise(node)
        start, end, engine = self._states[first], self._states[last], self._engine
        if is_go_to(node) and self._walks and (made := self._walks.scenery(end - start)):
            conditions = (engine.plain(("true", fact)) for fact in sorted(made, key=format_term))
            return format_term(("achieve", join("and", conditions)))
        if said is None or self._holds(said, last, last):
            return node.task
        parts = parts_of("and", parse_term(said))
        still = [part for part in parts if self._holds(format_term(part), last, last)]
        goals = () if is_go_to(node) else self._patch.goals
        gains = [
            goal for goal in goals if holds(engine, end, goal) and not holds(engine, start, goal)
        ]
        facts = sorted(end - start, key=format_term)
        alike = [fact for fact in facts if signature(fact) in set(map(signature, parts))]
        gains = gains or ([] if still else [("true", fact) for fact in (alike or facts)[:1]])
        aim = list(dict.fromkeys([*still, *map(engine.plain, gains)]))
        name = name_of(parse_term(node.task))
        return format_term((name, join("and", aim))) if aim else name

    def _is_sound(self, node: Node, constraint: Constraint) -> bool:
        if not set(node.children or ()).issuperset(nodes_of(constraint)):
            return False
        first, last = stretch(constraint, self._extents, self._extents[node.id])
        if first > last:
            return False
        return isinstance(constraint, Precedence) or self._holds(constraint.literal, first, last)

    def _new_constraints(self, node: Node) -> Iterator[Constraint]:
        """A changed network is a chain, in which each new goal is protected from then on."""
        children = node.children or ()
        found: list[Constraint] = [
            Precedence._trusted(before=a, after=b) for a, b in pairwise(children)
        ]
        for child in map(self._nodes.__getitem__, children):
            said = promise(child) if child.change != "kept" else None
            aim = self._condition(said) if said else None
            for goal in parts_of("and", aim) if aim else ():
                if goal in self._patch.goals:
                    found.append(After._trusted(nodes=(child.id,), literal=format_term(goal)))
                    if child.id != children[-1]:
                        found.append(Between._trusted(start=(child.id,), literal=format_term(goal)))
        return (constraint for constraint in found if self._is_sound(node, constraint))
