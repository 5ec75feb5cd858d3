"""Turns what the engine derived for a game into the tree that people read."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from htnggp.htn.derivations import Derivation, MethodInstance, parents_first
from htnggp.htn.growing import grow_tree
from htnggp.logic.terms import Term, format_term, name_of, parse_term, variables
from htnggp.model.shapes import Shape, Span
from htnggp.model.tree import Node, Tree
from htnggp.refiners.tasks import in_order
from htnggp.worlds.game_world import GameWorld


class Unfinished(MethodInstance):
    """An instance whose node in the tree can be written only once its subtasks are done."""

    __slots__ = ()

    @classmethod
    def of(cls, network: MethodInstance) -> MethodInstance:
        return cls(network.method, network.shape, network.subtasks, network.literals)

    def finished(self, derivation: Derivation) -> Derivation:
        """The derivation as the tree shows it. Its children are finished already."""
        raise NotImplementedError


def finished(world: GameWorld, derivation: Derivation) -> Derivation:
    """The derivation with bare moves, with literals as the rules write them, and without the tasks
    that needed no move."""
    done: dict[int, Derivation] = {}
    for one in reversed(parents_first(derivation)):
        if one.refinement is None:
            done[id(one)] = Derivation(one.task[1])
            continue
        node = one._replace(children=[(index, done[id(child)]) for index, child in one.children])
        if isinstance(one.refinement, Unfinished):
            node = one.refinement.finished(node)
        done[id(one)] = without_empty_tasks(world, node)
    return done[id(derivation)]


def unrolled(derivation: Derivation) -> Derivation:
    """A finished derivation in which each subtask that repeats its task gives way to its own."""
    done: dict[int, Derivation] = {}
    for one in reversed(parents_first(derivation)):
        children = [(index, done[id(child)]) for index, child in one.children]
        node = one._replace(children=children)
        if one.refinement and any(
            child.children and child.task == one.task for _, child in children
        ):
            groups = (
                child.children if child.children and child.task == one.task else [(0, child)]
                for _, child in children
            )
            node = in_order(
                one.task, [part for own in groups for _, part in own], one.refinement.origin
            )
            assert node.refinement is not None
            node.refinement.method = one.refinement.method
        done[id(one)] = node
    return done[id(derivation)]


def without_empty_tasks(world: GameWorld, derivation: Derivation) -> Derivation:
    """One node, without its subtasks that have no move. Their constraints pass to a neighbour."""
    task, network, children = derivation[:3]
    if network is None:
        return derivation
    turn = {index: number for number, (index, _) in enumerate(children)}
    kept = [(index, child) for index, child in children if child.children or not child.refinement]
    turns = [turn[index] for index, _ in kept]
    constraints: dict[tuple[Span, Term], None] = {}
    for (kind, start, end), literal in zip(network.shape.spans, network.literals, strict=True):
        earlier = max((bisect_right(turns, turn[index]) - 1 for index in start), default=-1)
        later = min((bisect_left(turns, turn[index]) for index in end), default=len(kept))
        span = Span(kind, (earlier,) * (earlier >= 0), (later,) * (later < len(kept)))
        is_placed = {
            "before": later < len(kept) or not end,
            "after": earlier >= 0 or not start,
            "between": earlier < len(kept) - 1,
        }[kind]
        if is_placed and not variables(literal):  # the prover has no quantifiers
            constraints[span, world.read(literal)] = None
    spans, indexes = [span for span, _ in constraints], [index for index, _ in kept]
    network = replace(
        network,
        shape=Shape(len(kept), _orderings(network.shape, indexes), spans),
        subtasks=[child.task for _, child in kept],
        literals=[literal for _, literal in constraints],
        listed=network.listed and [network.listed[index] for index in indexes],
    )
    return Derivation(task, network, [(number, child) for number, (_, child) in enumerate(kept)])


def _orderings(shape: Shape, kept: list[int]) -> Iterator[tuple[int, int]]:
    """The transitive reduction of the shape's order on the kept subtasks, by their new indexes."""
    if shape.is_total:
        yield from ((number - 1, number) for number in range(1, len(kept)))
        return
    earlier: list[set[int]] = []
    for direct in shape.predecessors:
        earlier.append(direct.union(*(earlier[index] for index in direct)))
    for second in kept:
        firsts = earlier[second].intersection(kept)
        for first in sorted(firsts):
            if not any(first in earlier[other] for other in firsts):
                yield kept.index(first), kept.index(second)


def game_tree(derivation: Derivation) -> tuple[Tree, list[str]]:
    """The tree and the moves of a finished derivation."""
    tree, moves = grow_tree(derivation, format_term)
    return name_methods(tree), moves


def name_methods(tree: Tree) -> Tree:
    """Methods that have no name are numbered after their tasks: `win-1`, `achieve-2`."""
    taken = {node.method for node in tree.nodes}
    numbers: Counter[str] = Counter()

    def named(node: Node) -> Node:
        name, method = name_of(parse_term(node.task)), node.method
        while node.method == "" and method in taken:
            numbers[name] += 1
            method = f"{name}-{numbers[name]}"
        return node.model_copy(update={"method": method})

    nodes = tuple(named(node) if node.method == "" else node for node in tree.nodes)
    return Tree._trusted(root=tree.root, nodes=nodes)
