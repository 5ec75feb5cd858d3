"""Turns a derivation into the tree of a plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from htnggp.budget import never
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.model.tasks import After, Before, Between, Constraint, Precedence
from htnggp.model.tree import Change, Node, Tree


def grow_tree(
    derivation: Derivation,
    write: Callable[[Any], str],
    change: Callable[[Derivation], Change] | None = None,
    pause: Callable[[], None] = never,
) -> tuple[Tree, list[str]]:
    """The tree of a derivation, and its actions in order. `write` gives tasks and literals.

    `change` marks each node. A kept one is repaired if anything below is.
    """
    nodes: list[Node] = []
    moves: dict[int, str] = {}
    new_node = Node._trusted
    # A network waits, under its children, until they have their ids.
    pending: list[tuple[Derivation, int, list[int]] | int] = [(derivation, 0, [0])]
    opened: list[tuple[Derivation, list[int]]] = []
    while pending:
        pause()
        entry = pending.pop()
        if isinstance(entry, int):
            _close(nodes, entry, *opened.pop(), write)
            continue
        derivation, index, sibling_ids = entry
        task, refinement, children, position = derivation[:4]
        position = len(moves) if position is None else position
        sibling_ids[index] = number = len(nodes)
        text, mark = write(task), change(derivation) if change else None
        if refinement is None:
            nodes.append(new_node(id=number, task=text, change=mark, step=position))
            moves[position] = text
        else:
            at = None if children else position
            nodes.append(new_node(id=number, task=text, change=mark, at=at))
            ids = [0] * len(children)
            opened.append((derivation, ids))
            pending.append(number)
            pending += [(child, index, ids) for index, child in reversed(children)]
    return Tree._trusted(root=0, nodes=tuple(nodes)), [moves[step] for step in range(len(moves))]


def _close(
    nodes: list[Node],
    number: int,
    derivation: Derivation,
    ids: list[int],
    write: Callable[[Any], str],
) -> None:
    """Fill in a compound node, which nobody else has seen yet."""
    refinement, fields = derivation.refinement, vars(nodes[number])
    assert refinement is not None
    for index, listed in enumerate(refinement.listed or ()):
        vars(nodes[ids[index]])["subtask"] = listed
    fields.update(refinement.details())
    fields.update(
        method=refinement.method,
        origin=refinement.origin,
        children=tuple([ids[index] for index, _ in derivation.children]),
        constraints=(*(fields["constraints"] or ()), *_constraints(refinement, ids, write)),
        states=refinement.states,
    )
    if fields["change"] == "kept" and any(nodes[child].change != "kept" for child in ids):
        fields["change"] = "repaired"


@lru_cache(maxsize=4096)
def _precedence(before: int, after: int) -> Precedence:
    """Small plans have much the same ones, and a model is slow to make."""
    return Precedence._trusted(before=before, after=after)


def _constraints(
    refinement: MethodInstance, ids: list[int], write: Callable[[Any], str]
) -> Iterator[Constraint]:
    def named(indexes: Sequence[int]) -> tuple[int, ...]:
        return tuple([ids[index] for index in indexes])

    for before, after in refinement.shape.orderings:
        yield _precedence(ids[before], ids[after])
    spans = zip(refinement.shape.spans, refinement.literals, strict=True)
    for (kind, start, end), literal in spans:
        if kind == "between":
            yield Between._trusted(start=named(start), end=named(end), literal=write(literal))
        else:
            model = Before if kind == "before" else After
            yield model._trusted(nodes=named(start + end), literal=write(literal))
