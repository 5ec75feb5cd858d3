"""Holds a planned tree to the causal links of its moves, so that each task says truly why.

A task keeps only the conditions that it makes true and that something later needs, and only the
run of subtasks that lead to them. What it cannot keep goes to its parent.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import takewhile

from htnggp.analysis.causal_links import CausalLinks, atom_of
from htnggp.htn.derivations import Derivation, parents_first
from htnggp.logic.clauses import join, negate, push_negation, signed_atoms
from htnggp.logic.terms import Term, arguments, name_of, variables
from htnggp.refiners.explanation import Explanation, Stretch, joined, without_repeats
from htnggp.refiners.tasks import ACHIEVE, GO_TO, conditions_of
from htnggp.worlds.game_world import GameWorld

_NEAR = 8  # moves from its task's end, within which even a single move is tested by experiment


def promised(world: GameWorld, root: Derivation) -> set[Term]:
    """The conditions in a finished tree's tasks, as the rules write them."""
    tasks = (one.task for one in parents_first(root) if one.refinement)
    conditions = (world.read(one) for task in tasks for one in conditions_of(task))
    signed = (pair for one in conditions for pair in signed_atoms(one))
    return {atom if is_positive else negate(atom) for atom, is_positive in signed}


def with_true_tasks(
    explanation: Explanation, root: Derivation, dropped: Collection[int]
) -> Derivation:
    """A finished derivation without its `dropped` steps. The `explanation` is of the rest."""
    links = explanation.links
    done: list[list[Stretch]] = []
    pending = [(root, False)]
    old_step = step = 0
    while pending:
        node, is_ready = pending.pop()
        if node.refinement is None:
            done.append([] if old_step in dropped else [Stretch(step, step + 1, node)])
            old_step, step = old_step + 1, step + len(done[-1])
        elif not is_ready:
            pending += [(node, True), *((child, False) for _, child in reversed(node.children))]
        else:
            groups = [done.pop() for _ in node.children][::-1]
            parts = without_repeats(node.task, [part for group in groups for part in group])
            if not pending:
                return _rebuilt(links, node, node.task, parts, bool(dropped)).derivation
            if name_of(node.task) == GO_TO and _is_more_than_a_walk(
                explanation, node, parts, bool(dropped)
            ):
                node = node._replace(task=(ACHIEVE[0], *node.task[1:]))
            done.append(_true_task(explanation, node, parts, bool(dropped)) if parts else [])
    return root


def _is_more_than_a_walk(
    explanation: Explanation, node: Derivation, parts: Sequence[Stretch], is_changed: bool
) -> bool:
    """With moves gone, an old walk may push. Any walk may meet a goal by an unforeseen effect."""
    links, place = explanation.links, node.task[1]
    doubted = [part.first for part in parts if not explanation.places[part.first]]
    if is_changed:
        return bool(doubted)
    for step in doubted:
        facts = {one: atom_of(one)[1] for one in links.effects[step] if not links.is_clock(one)}
        places = [fact for fact in facts.values() if name_of(fact) == name_of(place)]
        squares = {symbol for fact in places for symbol in arguments(fact)}
        # That a square is visited, or clear, belongs to the walk.
        others = (
            one for one, fact in facts.items() if not squares >= set(arguments(fact) or [fact])
        )
        if any(len(links.moves) in links.uses(step + 1, one) for one in others):
            return True
    return False


def _true_task(
    explanation: Explanation, node: Derivation, parts: list[Stretch], is_changed: bool
) -> list[Stretch]:
    """The task, between the parts that do not serve it; or just the parts, if it has no use."""
    links = explanation.links
    if not conditions_of(node.task) or variables(node.task):
        return [_rebuilt(links, node, node.task, parts, is_changed)]
    first, end = parts[0].first, parts[-1].end
    literals = _literals(links, end, links.world.read(node.task[1]))
    made = {
        one: links.since(end, one)
        for one in literals
        if links.holds(end, one) and links.since(end, one) > first and links.is_needed(end, one)
    }
    if not made and not parts[-1].parts and name_of(node.task) != GO_TO:
        made = dict.fromkeys(explanation.main_effect(end - 1), end)  # it is named for a side effect
    if not made:
        return parts
    is_searched = node.refinement is not None and node.refinement.states is not None
    if is_searched and (deeper := explanation.deepened(parts, made)):
        parts = _true_parts(explanation, deeper)
    last = next(index for index, part in enumerate(parts) if part.end >= max(made.values()))
    start = _first_to_serve(explanation, parts[: last + 1], made)
    if not (own := parts[start : last + 1]):
        return parts
    conditions = [links.world.written(one) for one in made if made[one] > own[0].first]
    task, only = (node.task[0], join("and", conditions)), own[0].derivation
    if own[1:] or not only.refinement or conditions_of(only.task) != conditions_of(task):
        own = [_rebuilt(links, node, task, without_repeats(task, own), is_changed)]
    return [*parts[:start], *own, *parts[last + 1 :]]


def _true_parts(explanation: Explanation, parts: Sequence[Stretch]) -> list[Stretch]:
    """The same, for parts that were explained just now."""
    found: list[Stretch] = []
    for part in parts:
        own = _true_parts(explanation, part.parts)
        found += _true_task(explanation, part.derivation, own, False) if own else [part]
    return found


def _first_to_serve(
    explanation: Explanation, parts: Sequence[Stretch], made: Collection[Term]
) -> int:
    """Where the unbroken run of parts begins that lead to conditions, which are false there."""
    links, start, end = explanation.links, len(parts) - 1, parts[-1].end
    serving = set(takewhile(parts[0].first.__le__, links.causes(end, made)))
    for part in reversed(parts[:-1]):
        steps = range(part.first, part.end)
        is_tested = part.parts or (end - part.end <= _NEAR and not explanation.places[part.first])
        if serving.isdisjoint(steps) or (is_tested and links.can_spare(steps, end, made)):
            break
        start -= 1
    while start < len(parts) and all(links.holds(parts[start].first, one) for one in made):
        start += 1
    return start


def _literals(links: CausalLinks, state: int, formula: Term) -> list[Term]:
    """The formula as a conjunction, where each `or` gives way to the part that holds."""
    formula = push_negation(formula)
    if name_of(formula) not in ("and", "or"):
        return [formula]
    parts = list(arguments(formula))
    if name_of(formula) == "or":
        parts = [part for part in parts if links.holds(state, part)][:1]
    return [literal for part in parts for literal in _literals(links, state, part)]


def _rebuilt(
    links: CausalLinks, node: Derivation, task: Term, parts: Sequence[Stretch], is_changed: bool
) -> Stretch:
    """The node over these parts. It keeps its network if they are the subtasks that it had."""
    network = node.refinement
    assert network is not None
    new = [(part.derivation.task, bool(part.parts)) for part in parts]
    old = [(child.task, bool(child.children)) for _, child in node.children]
    if task == node.task and new == old and not is_changed:
        children = [
            (one[0], part.derivation) for one, part in zip(node.children, parts, strict=True)
        ]
        return Stretch(parts[0].first, parts[-1].end, node._replace(children=children), parts)
    rebuilt = joined(links, task, parts, network.origin)
    fresh = rebuilt.derivation.refinement
    assert fresh is not None
    fresh.method, fresh.states = network.method, network.states
    return rebuilt
