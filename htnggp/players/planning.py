"""The strategy for one role: follow the solver's plan, and seek a better one if there may be."""

from __future__ import annotations

from htnggp.budget import Budget
from htnggp.logic.terms import Facts, Term
from htnggp.planner.shares import Share
from htnggp.planner.solving import solve_within
from htnggp.players.role_context import RoleContext
from htnggp.players.strategies import Strategy
from htnggp.worlds.state import State

_SHARE_FOR_PLANNING = 0.7  # the rest is for verifying the plan, or for the fallback


class PlanningStrategy:
    """Plays a puzzle by the planner's plan. `fallback` moves where no plan was found."""

    def __init__(self, context: RoleContext, fallback: Strategy) -> None:
        self._context, self._fallback = context, fallback
        self._moves: list[str] = []  # the last is the next to make
        self._score = -1
        self._is_settled = False
        self._expected: Facts | None = None
        self._tries = 0

    def prepare(self, facts: Facts, budget: Budget) -> None:
        self._catch_up(facts, budget)
        if self._is_settled:
            return
        context = self._context
        self._tries += 1
        with Share(budget, _SHARE_FOR_PLANNING) as part:
            start = None if facts == context.engine.prover.initial() else State(facts)
            seed = context.seed + self._tries
            plan = solve_within(
                part, context.game, state=start, seed=seed, jobs=context.jobs, shorten=False
            )
        if plan.moves and (plan.score or 0) > self._score:
            self._moves, self._score, self._expected = plan.moves[::-1], plan.score or 0, facts
        self._is_settled = plan.status in ("solved", "unsolvable")

    def _catch_up(self, facts: Facts, budget: Budget) -> None:
        """Forced moves are made without us. Any other surprise ends the plan."""
        while self._moves and self._expected != facts:
            self._advance(budget)
        if self._expected != facts:
            self._score, self._is_settled, self._expected = -1, False, facts

    def _advance(self, budget: Budget) -> Term:
        engine = self._context.engine
        assert self._expected is not None
        move = engine.term(self._moves[-1], "move")
        self._expected = engine.prover.next(self._expected, [move], budget.check_clock)
        self._moves.pop()
        return move

    def choose(self, facts: Facts, budget: Budget) -> Term | None:
        self.prepare(facts, budget)
        if self._moves and self._score > 0:
            return self._advance(Budget.unlimited())
        return self._fallback.choose(facts, budget)

    def finish(self, facts: Facts) -> None:
        self._fallback.finish(facts)
