"""Says where a library's methods for `win` stuck: the task, and the condition that was false."""

from __future__ import annotations

from itertools import islice

from htnggp.htn.decomposition import Decomposition
from htnggp.htn.derivations import Obstacle
from htnggp.logic.clauses import is_atom
from htnggp.logic.patterns import match
from htnggp.logic.terms import Facts, Term, format_term, substitute
from htnggp.model.plan import Failure
from htnggp.refiners.stored_methods import StoredMethods
from htnggp.refiners.tasks import WIN

_STEPS = 2000
_WORK = 0.2  # of the budget that is left


def first_obstacle(methods: StoredMethods) -> Failure | None:
    """What stopped the deepest attempt in a brief run of the methods alone."""
    world = methods.model.world
    search = Decomposition(world, [methods])
    with world.budget.briefly(_WORK, _STEPS):
        for _ in islice(search.run(WIN, world.start), _STEPS):
            world.budget.check()
    with world.budget.briefly(_WORK, _STEPS):
        return _failure(methods, search.obstacle) if search.obstacle else None
    return None


def _failure(methods: StoredMethods, obstacle: Obstacle) -> Failure:
    world, task, moves = methods.model.world, format_term(obstacle.task), obstacle.steps
    method = obstacle.refinement.method if obstacle.refinement else None
    if obstacle.kind == "action":
        move = format_term(obstacle.subject[1])
        return Failure(task=task, method=method, action=move, kind="move", moves=moves)
    if obstacle.kind != "task":
        literal = format_term(world.written(world.read(obstacle.subject)))
        return Failure(task=task, method=method, kind=obstacle.kind, condition=literal, moves=moves)
    faults = [
        (*_first_false(methods, obstacle.state, conditions, given), name)
        for name, head, conditions in methods.conditions()
        if (given := match(head, obstacle.task)) is not None
    ]
    if not faults:
        return Failure(task=task, kind="task", moves=moves)
    _, condition, method = max(faults, key=lambda fault: fault[0])
    if condition is None:
        return Failure(task=task, method=method, kind="progress", moves=moves)
    text = format_term(world.written(condition))
    return Failure(task=task, method=method, kind="precondition", condition=text, moves=moves)


def _first_false(
    methods: StoredMethods, state: Facts, conditions: tuple[Term, ...], given: dict[str, Term]
) -> tuple[float, Term | None]:
    """The share of the conditions that hold together, and the first that does not."""
    parts, values = sorted(conditions, key=lambda part: not is_atom(part)), given
    for count, part in enumerate(parts):
        rows = methods.model.world.solve(methods.with_goals(state), parts[: count + 1], given)
        if not rows:
            return count / len(parts), substitute(part, values)
        values = rows[0]
    return 1, None
