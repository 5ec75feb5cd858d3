"""Running stored methods on the HTN engine, and giving what they find in a game's own terms."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from htnggp.analysis.action_model import Level
from htnggp.htn.decomposition import Decomposition, Improviser
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.patterns import match
from htnggp.logic.terms import Facts, Term, format_term, signature, substitute, variables
from htnggp.model.shapes import Shape, Span
from htnggp.model.tasks import Before
from htnggp.refiners.routes import is_nearer
from htnggp.refiners.stored_methods import (
    ACHIEVE,
    SOME_MOVE,
    Instance,
    MethodWorld,
    as_move,
    mentions_goals,
)

_ERRAND = "the errand"  # a root that holds protections; no symbol holds a space
_STEPS_PER_MOVE = 40  # more patience for each move that an attempt has got past


@dataclass(slots=True, eq=False)
class Improvised(MethodInstance):
    """The moves of a derivation that a search found, which takes their place in the tree."""

    derivation: Derivation | None = None


@dataclass(slots=True, eq=False)
class _Applied(MethodInstance):
    fields: dict[str, Any] = field(default_factory=dict)

    def details(self) -> dict[str, Any]:
        return self.fields


class _Errand:
    """The world, with one more task: to do another while some conditions stay true."""

    def __init__(self, world: MethodWorld, task: Term, protected: Sequence[Term]) -> None:
        self.is_primitive, self.apply, self.holds = world.is_primitive, world.apply, world.holds
        self.extensions = world.extensions
        self._world = world
        shape = Shape.chain(1, [Span("between")] * len(protected))
        self._root = MethodInstance(None, shape, [task], protected)

    def refinements(self, state: Facts, task: Term, protected: Collection[Term]) -> Any:
        is_root = task is _ERRAND
        return [self._root] if is_root else self._world.refinements(state, task, protected)


def outcomes(
    world: MethodWorld,
    task: Term,
    state: Facts,
    protected: Sequence[Term] = (),
    patience: int = 300,
    improvise: Improviser | None = None,
    share: float = 1,
) -> Iterator[tuple[Derivation, Facts]]:
    """Each way to do the task, with its end state.

    It gives up after `patience` steps, and some more for each move of the longest attempt. So
    methods that lead nowhere cost little, and backtracking cannot stand in for search. It also
    gives up once it has spent this `share` of what the budget had left.
    """
    search = Decomposition(_Errand(world, task, protected), improvise)
    budget = world.budget
    last_state = budget.states + share * budget.states_left
    deadline = budget.deadline(share)
    for steps, derivation in enumerate(search.run(_ERRAND, state)):
        budget.check()
        if derivation is not None:
            yield derivation.children[0][1], search.end_state
            continue
        is_stuck = steps > patience + _STEPS_PER_MOVE * search.furthest
        if is_stuck or budget.states > last_state or budget.seconds > deadline:
            return


def leaves(derivation: Derivation) -> Iterator[tuple[Term, tuple[Term, ...]]]:
    """Each move, with the tasks above it."""
    pending: list[tuple[Derivation, tuple[Term, ...]]] = [(derivation, ())]
    while pending:
        (task, refinement, children, _), above = pending.pop()
        if refinement is None:
            yield task, above
        above = above if task in above[-1:] else (*above, task)
        pending += [(child, above) for _, child in reversed(children)]


def parents_first(derivation: Derivation) -> list[Derivation]:
    found = [derivation]
    for one in found:
        found += [child for _, child in one.children]
    return found


def spoken(level: Level, derivation: Derivation) -> Derivation:
    """Without tasks that needed no move, and with only such literals as the prover can check."""
    done: dict[int, Derivation] = {}
    for one in reversed(parents_first(derivation)):
        task, refinement, children, _ = one
        if isinstance(refinement, Improvised) and refinement.derivation:
            done[id(one)] = refinement.derivation
        elif isinstance(refinement, Instance):
            own = [(index, done[id(child)]) for index, child in children]
            done[id(one)] = _applied(level, task, refinement, own)
        else:
            done[id(one)] = children[0][1] if refinement and refinement.method == SOME_MOVE else one
    return done[id(derivation)]


def _applied(
    level: Level, task: Term, instance: Instance, children: list[tuple[int, Derivation]]
) -> Derivation:
    schema, values = instance.schema, instance.values
    kept: list[tuple[int, Derivation]] = []
    latest: dict[int, tuple[int, ...]] = {}  # for each subtask, the last kept one up to it
    for index, child in children:
        if child.refinement is None:
            values = match(schema.subtasks[index], child.task, values) or values
            child = Derivation(as_move(child.task))
        if child.refinement is None or child.children:
            kept.append((index, child))
        latest[index] = (len(kept) - 1,) if kept else ()
    place = {index: number for number, (index, _) in enumerate(kept)}
    constraints: dict[tuple[Span, Term], None] = {}
    for (kind, start, end), literal in zip(schema.shape.spans, instance.literals, strict=True):
        first = max((latest[index] for index in start), default=())
        last = tuple(place[index] for index in end if index in place)
        is_placed = len(last) == len(end) and (kind != "after" or first or not start)
        if is_placed and not variables(literal):
            constraints[Span(kind, first, last), level.read(literal)] = None
    conditions = [
        level.read(substitute(part, instance.values))
        for part in parts_of("and", schema.precondition)
        if not is_nearer(part) and not mentions_goals(part)
    ]
    conditions = [part for part in conditions if not variables(part)]
    fields: dict[str, Any] = {
        "bindings": {name: format_term(values[name]) for name in values} or None
    }
    if conditions:
        fields["constraints"] = (Before._trusted(literal=format_term(join("and", conditions))),)
    earlier: list[set[int]] = []
    for direct in schema.shape.predecessors:
        earlier.append(direct.union(*(earlier[index] for index in direct)))
    orderings = [
        (place[one], place[two])
        for two in place
        for one in sorted(earlier[two] & place.keys())
        if not any(one in earlier[other] for other in earlier[two] & place.keys())
    ]
    refinement = _Applied(
        schema.name,
        Shape(len(kept), orderings, [span for span, _ in constraints]),
        [child.task for _, child in kept],
        [literal for _, literal in constraints],
        listed=[schema.listed[index] for index, _ in kept],
        fields=fields,
    )
    if signature(task) == ACHIEVE and variables(task):  # the prover has no quantifiers
        task = "ensure", task[1]
    return Derivation(task, refinement, [(n, child) for n, (_, child) in enumerate(kept)])
