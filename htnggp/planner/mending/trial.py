"""The new setting, as a repair tries things in it, on a share of the budget."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, TypeAlias

from htnggp.budget import Check, never
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.htn.derivations import Derivation, actions_of
from htnggp.logic.clauses import join
from htnggp.logic.terms import Facts, Term, name_of, variables
from htnggp.planner.puzzle import Puzzle
from htnggp.worlds.engine import Engine

if TYPE_CHECKING:
    from htnggp.learning.library import Library

Aim: TypeAlias = "tuple[Term, ...] | None"  # conditions to make true, or None to win


_SHARE = 0.25  # of the budget; the rest is for solving afresh
_LEAST_ALLOWANCE = 60_000  # states
_SEARCHES_PER_ALLOWANCE = 4


class Trial:
    """Searches may together cost half of `old_cost`, the old plan's, or a modest least amount."""

    def __init__(self, puzzle: Puzzle, old_cost: int, library: Library | None) -> None:
        self.puzzle = puzzle
        self.budget = budget = puzzle.budget
        self._library = library
        allowance = min(max(old_cost // 2, _LEAST_ALLOWANCE), int(_SHARE * budget.states_left))
        self._per_search = allowance // _SEARCHES_PER_ALLOWANCE
        self._last_state = budget.states + allowance
        self._last_walk = budget.states + 2 * _SHARE * budget.states_left
        self._seconds = inf if budget.counts_states else _SHARE * budget.seconds_left
        self._deadline = inf
        self._failures: dict[tuple[Facts, Aim, frozenset[Term]], float] = {}  # with the effort

    def start_clock(self) -> None:
        """Grounding comes before this, since solving afresh would need it too."""
        self._deadline = self.budget.seconds + self._seconds

    @property
    def is_spent(self) -> bool:
        return self.budget.states >= self._last_state or self.budget.seconds > self._deadline

    @property
    def may_walk(self) -> bool:
        """A walk is cheap and may save a whole subtree, so it can go past the allowance."""
        budget = self.budget
        return budget.states < self._last_walk and budget.seconds < self._deadline + self._seconds

    def holds(self, state: Facts, condition: Term) -> bool:
        return holds(self.puzzle.engine, state, condition, self.budget.check_clock)

    def meets(self, state: Facts, aim: Aim) -> bool:
        return self.is_won(state) if aim is None else all(self.holds(state, part) for part in aim)

    def score(self, state: Facts) -> int | None:
        return self.puzzle.world.score(state, self.budget.check_clock)

    def is_won(self, state: Facts) -> bool:
        if self.puzzle.goal is not None:
            return self.holds(state, self.puzzle.goal)
        score = self.score(state) or 0
        return score == TOP_SCORE or (score > 0 and score >= self.puzzle.bound)

    def legal(self, state: Facts) -> list[Term]:
        prover = self.puzzle.engine.prover
        if self.score(state) is not None:
            return []
        return prover.legal(state, prover.roles[0], self.budget.check_clock)

    def step(self, state: Facts, move: Term) -> Facts | None:
        """None if the move cannot be played."""
        prover, check = self.puzzle.engine.prover, self.budget.check_clock
        self.budget.check()
        if self.score(state) is None and prover.is_legal(state, prover.roles[0], move, check):
            return self.puzzle.world.step(state, move, check)
        return None

    def play(self, state: Facts, moves: Iterable[Term]) -> list[Facts]:
        """The state and those after it, until a move cannot be played or the game is won."""
        states = [state]
        for move in moves:
            if self.is_won(states[-1]) or (after := self.step(states[-1], move)) is None:
                break
            states.append(after)
        return states

    def learn(
        self, state: Facts, aim: Aim, protected: Sequence[Term], effort: float = 1
    ) -> tuple[Derivation, Facts] | None:
        """A new subtree, by a stored method or else by search, and the state that it ends in."""
        question = state, aim, frozenset(protected)
        if self._failures.get(question, 0) >= effort or self.is_spent:
            return None
        formula = None if aim is None else join("and", aim)
        allowance = min(int(effort * self._per_search), self._last_state - self.budget.states)
        for derivation in chain(
            self._recall(state, formula, protected),
            self.puzzle.solutions(state, formula, protected, allowance),
        ):
            moves = list(actions_of(derivation))
            states = self.play(state, moves)
            if len(states) > len(moves) and self.meets(states[-1], aim):
                return derivation, states[-1]
        self._failures[question] = effort
        return None

    def _recall(
        self, state: Facts, aim: Term | None, protected: Sequence[Term]
    ) -> Iterable[Derivation]:
        if self._library is None:
            return ()
        from htnggp.planner.chains import method_solutions

        return method_solutions(self.puzzle, self._library, state, aim, protected)


def holds(engine: Engine, state: Facts, condition: Term, check: Check = never) -> bool:
    """A fact is looked up, which spares the prover indexing the state."""
    if name_of(condition) == "true" and condition[1] in state:
        return True
    if name_of(condition) == "true" and not variables(condition):
        return False
    return engine.prover.holds(state, condition, check)
