"""`why` and `hint`: what one move of a plan is for, and which move to make next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from htnggp.analysis.link_tables import links_around
from htnggp.budget import Budget, Progress, Signal
from htnggp.errors import IllegalMoveError, InputError, NoPlanError
from htnggp.model.answers import Hint, Why
from htnggp.model.domain import Domain
from htnggp.model.plan import Plan
from htnggp.model.tree import Tree
from htnggp.planner.replay import listed_moves, puzzle_engine, verify
from htnggp.planner.solving import solve_within
from htnggp.refiners.plan_links import supports_of
from htnggp.worlds.game import Game, engine_of

if TYPE_CHECKING:
    from htnggp.learning.library import Library


def why(plan: Plan, number: int, *, domain: Domain | None = None, time: float | None = None) -> Why:
    """What the move with this number makes true, what needs that, and what it must not disturb.

    Moves count from 1. A plan that scores nothing, or lacks its game's rules or its `domain`, has
    only tasks.
    """
    if not isinstance(plan, Plan):
        raise InputError(f"expected a plan, not {plan!r}", "`htnggp.Plan.open` reads a saved one")
    if not plan.moves:
        raise InputError(f"the plan has no moves: its status is {plan.status}")
    if not isinstance(number, int) or not 1 <= number <= len(plan.moves):
        raise InputError(f"there is no move {number!r}", f"give one from 1 to {len(plan.moves)}")
    if domain is not None and plan.problem is None:
        raise InputError("this plan has no problem for a domain", "leave the domain out")
    tasks = _tasks_above(plan.tree, number - 1)
    answer = Why(
        number=number, move=plan.moves[number - 1], tasks=tasks, true_tasks=bool(plan.true_tasks)
    )
    budget, engine = Budget(time), None
    if plan.game is not None and (plan.score or plan.status != "partial"):
        verify(game := Game(plan.game.rules, plan.game.name), plan)
        engine = engine_of(game)
    if (supports := supports_of(plan, engine, domain, budget.check_clock)) is None:
        return answer
    makes, keeps = links_around(supports, plan.moves, number)
    has_tasks = plan.problem is not None and bool(plan.problem.tasks)
    return answer.model_copy(
        update={"makes": makes, "keeps": keeps, "has_tasks": has_tasks or None}
    )


def _tasks_above(tree: Tree | None, step: int) -> tuple[str, ...]:
    """From the root down to the move's own task."""
    path: list[str] = []
    for node, depth in tree.walk() if tree else ():
        if node.step == step:
            return tuple(path[:depth])
        path[depth:] = [node.task]
    return ()


def hint(
    game: Game,
    *,
    moves: Sequence[str] | str | None = None,
    state: Iterable[str] | None = None,
    library: Library | None = None,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Hint:
    """The next move after the `moves` so far, or from a `state`, with the tasks that it serves.

    The limits are those of `solve`. Raises `NoPlanError` if no play that scores is found.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    return hint_within(budget, game, moves, state, library, seed, jobs)


def hint_within(
    budget: Budget,
    game: Game,
    moves: Sequence[str] | str | None,
    state: Iterable[str] | None,
    library: Library | None,
    seed: int,
    jobs: int,
) -> Hint:
    puzzle_engine(game)
    if moves is not None and state is not None:
        raise InputError("both moves and a state are given", "give just one of them")
    now = game.initial_state if state is None else game.state(state)
    for number, move in enumerate(listed_moves(game, moves or ()), 1):
        try:
            now = game.next_state(now, move)
        except IllegalMoveError as error:
            raise InputError(f"move {number}: {error}") from error
    if game.is_terminal(now):
        raise NoPlanError(f"the game is over, with a score of {game.score(now)}")
    start = None if now == game.initial_state else now
    plan = solve_within(budget, game, state=start, library=library, seed=seed, jobs=jobs)
    if not plan.moves or not plan.score:
        verdict = "there is no win" if plan.status == "unsolvable" else "no win was found"
        raise NoPlanError(f"{verdict} from here: {plan.reason}")
    return Hint(move=plan.moves[0], tasks=_tasks_above(plan.tree, 0), plan=plan)
