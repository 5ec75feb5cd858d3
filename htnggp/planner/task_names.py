"""Checks that `win` and `finish` end a valid play, and that a `go-to` only walks.

`tasks.promise` covers the conditions in tasks' names. These checks are of the moves below them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from htnggp.errors import IllegalMoveError, InvalidPlanError
from htnggp.logic.terms import Facts, Term, format_term, name_of, parse_term, signature
from htnggp.model.tree import Node, Tree
from htnggp.refiners.tasks import FINISH, GO_TO, WIN, promise
from htnggp.worlds.engine import Engine

Kind = tuple[str, int]


class Play(NamedTuple):
    """Legal moves and their states. `succeeds` says if a state is as good an end as the last."""

    engine: Engine
    moves: Sequence[Term]
    states: Sequence[Facts]
    succeeds: Callable[[Facts], bool]


def check_task_names(tree: Tree, play: Play, is_transferred: bool) -> None:
    """Repaired tasks are passed over: a repair may put moves after a `win` that it keeps."""
    extents = tree.extents()
    walks: defaultdict[Kind, dict[int, Node]] = defaultdict(dict)  # by kind of place, then by step
    for node in tree.nodes:
        if node.step is not None or node.change:
            continue
        task = parse_term(node.task)
        name, (first, last) = name_of(task).lower(), extents[node.id]
        # A library may have tasks of its own by these names, and an analogy may finish twice.
        is_built_in = node.origin != "method"
        ends = name == WIN or (name == FINISH and is_built_in and not is_transferred)
        if ends and isinstance(task, str) and not play.succeeds(play.states[last]):
            raise InvalidPlanError(
                f"node {node.id}, {node.task}, does not end the play: it stops after "
                f"{last} of the {len(play.moves)} moves"
            )
        if name == GO_TO and is_built_in and signature(task)[1] == 1:
            place = play.engine.condition(format_term(task[1]))
            if signature(place) == ("true", 1):
                walks[signature(place[1])] |= dict.fromkeys(range(first, last), node)
    for place_kind, steps in walks.items():
        _check_walks(play, place_kind, steps)


def check_true_tasks(tree: Tree, play: Play) -> None:
    """Each task has moves, is not its own child, and has a condition that is false at its start."""
    extents = tree.extents()
    for node in tree.nodes:
        if node.step is not None:
            continue
        (first, last), condition, fault = extents[node.id], promise(node), None
        if first == last and node.id != tree.root:
            fault = "has no moves"
        elif any(one.step is None and one.task == node.task for one in tree.children(node)):
            fault = "has itself as a subtask"
        elif condition:
            is_done = play.engine.prover.holds(play.states[first], play.engine.condition(condition))
            fault = "is done before it starts" if is_done else None
        if fault:
            raise InvalidPlanError(f"node {node.id}, {node.task}, {fault}")


def _check_walks(play: Play, place: Kind, steps: dict[int, Node]) -> None:
    """A walk may change a clock, the squares that it leaves and enters, and what nothing needs."""
    changes = [a ^ b for a, b in pairwise(play.states)]
    lasting: set[Kind] = set()  # the kinds that can stay as they are while the place changes
    for state, changed in zip(play.states, changes, strict=False):
        if place in (kinds := set(map(signature, changed))):
            lasting |= set(map(signature, state)) - kinds
    side_effects: defaultdict[Kind, dict[int, Term]] = defaultdict(dict)
    for step in sorted(steps):
        # A fact about a square repeats some of the place's arguments: `(clear b)` for `(on a b)`.
        runs = list(combinations(range(1, place[1] + 2), 2))
        squares = {fact[a:b] for fact in _of_kind(changes[step], place) for a, b in runs}
        for fact in sorted(changes[step], key=format_term):
            kind = signature(fact)
            if kind in lasting and fact[1:] not in squares and _is_avoidable(play, step, fact):
                side_effects[kind].setdefault(step, fact)
    for kind, facts in side_effects.items():
        if (blamed := _needed_step(play, kind, list(facts))) is not None:
            raise InvalidPlanError(
                f"node {steps[blamed].id}, {steps[blamed].task}, does more than walk: "
                f"move {blamed + 1}, {format_term(play.moves[blamed])}, "
                f"changes {format_term(facts[blamed])}"
            )


def _of_kind(facts: Facts, kind: Kind) -> Facts:
    return frozenset(fact for fact in facts if signature(fact) == kind)


def _is_avoidable(play: Play, step: int, fact: Term) -> bool:
    """Whether another move would have left the fact as it was."""
    prover, state = play.engine.prover, play.states[step]
    moves = prover.legal(state, prover.roles[0])
    return any((fact in prover.next(state, [move])) == (fact in state) for move in moves)


def _needed_step(play: Play, kind: Kind, steps: Sequence[int]) -> int | None:
    """Undo what these steps do to facts of a kind. If the play then fails, the last one undone."""
    state, undone = play.states[steps[0]], steps[0]
    for step in range(steps[0], len(play.moves)):
        try:
            before, state = state, play.engine.play(state, [play.moves[step]])
        except IllegalMoveError:
            return undone
        if step in steps:
            state, undone = state - _of_kind(state, kind) | _of_kind(before, kind), step
    return None if play.succeeds(state) else undone
