"""A one-role game as something to experiment on. It shows states and moves, and never its rules."""

from __future__ import annotations

from htnggp.budget import Budget
from htnggp.logic.terms import Facts, Term
from htnggp.worlds.engine import Engine


class Laboratory:
    """`transitions` holds each experiment.

    One that is repeated is remembered, and costs nothing.
    """

    def __init__(self, engine: Engine, budget: Budget, start: Facts | None = None) -> None:
        self.start = engine.prover.initial(budget.check_clock) if start is None else start
        self.transitions: dict[tuple[Facts, Term], Facts] = {}
        self._prover = engine.prover
        self._budget = budget
        self._legal: dict[Facts, list[Term] | None] = {}
        self._states = {self.start: self.start}

    def legal(self, state: Facts) -> list[Term] | None:
        """None if the game is over."""
        if state not in self._legal:
            prover, check = self._prover, self._budget.check_clock
            is_over = prover.is_terminal(state, check)
            self._legal[state] = None if is_over else prover.legal(state, prover.roles[0], check)
        return self._legal[state]

    def score(self, state: Facts) -> int:
        return self._prover.score(state, self._prover.roles[0], self._budget.check_clock)

    def play(self, state: Facts, move: Term) -> Facts:
        if (state, move) not in self.transitions:
            self._budget.check()
            self._budget.spend("experiments")
            after = self._prover.next(state, [move], self._budget.check_clock)
            self.transitions[state, move] = self._states.setdefault(after, after)
        return self.transitions[state, move]
