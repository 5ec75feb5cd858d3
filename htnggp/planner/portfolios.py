"""Chooses the searches of a whole game: with a circuit, without one, and while it is awaited."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from htnggp.analysis.dynamics import ticking_kinds
from htnggp.budget import Entrant
from htnggp.circuit.readings import FINAL
from htnggp.errors import LimitError
from htnggp.heuristics import Heuristic
from htnggp.planner.pruning import PruningRules
from htnggp.search.best_first import best_first
from htnggp.search.portfolio import Portfolio
from htnggp.search.space import CircuitSpace, Pruning, Search, SearchProblem, Space
from htnggp.worlds.engine import Engine

_SECONDS_TO_AWAIT_GROUNDING = 2.0  # nearly every game that grounds at all has done so by then
_STATES_PER_LOOK = 5


def by_prover(
    engine: Engine, space: Space, problem: SearchProblem, heuristic: Heuristic | None
) -> Portfolio:
    kinds = ticking_kinds(engine.rulebook)
    informed = best_first(space, replace(problem, heuristic=heuristic))
    others = [Entrant(informed, pace=2)] if heuristic else []
    return Portfolio(space, problem, [Pruning(kinds=kinds)] if kinds else [], others)


def by_circuit(
    space: CircuitSpace,
    problem: SearchProblem,
    heuristic: Heuristic | None,
    rules: PruningRules | None,
    seed: int,
) -> Portfolio:
    """The `heuristic` is of sets of facts. It and clingo are too slow to be paced by states."""
    timed = [
        Entrant(_sets(space, problem, seed), pace=3, handicap=0.2, is_timed=True),
        Entrant(_phases(space, problem, seed), pace=3, handicap=0.5, is_timed=True),
        Entrant(_sequences(space, problem, seed), pace=10, handicap=1, is_timed=True),
    ]
    if heuristic:
        informed = replace(problem, heuristic=lambda state: heuristic(space.game.decode(state)))
        timed.append(Entrant(best_first(space, informed), pace=25, handicap=3, is_timed=True))
    prunings = rules.prunings() if rules else []
    # The clock has no part in a run that must repeat.
    return Portfolio(space, problem, prunings, [] if space.budget.counts_states else timed)


# Each of these is imported at its first turn, which small puzzles never reach.
def _sets(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    from htnggp.search.move_sets import move_sets

    return (yield from move_sets(space, problem, seed))


def _phases(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    from htnggp.search.cosets import phased_search

    return (yield from phased_search(space, problem, seed))


def _sequences(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    from htnggp.search.bounded import bounded_planning

    return (yield from bounded_planning(space, problem, seed))


class StandIn:
    """Searches by the prover while the grounder's process is slow to answer."""

    def __init__(
        self, space: Space, problem: SearchProblem, make_portfolio: Callable[[], Portfolio]
    ) -> None:
        self._space, self._problem, self._make_portfolio = space, problem, make_portfolio
        self._begins = space.budget.seconds + _SECONDS_TO_AWAIT_GROUNDING
        self._portfolio: Portfolio | None = None

    def search(self) -> None:
        """Take a few steps. Raises `LimitError` once there is no more need for a circuit."""
        space, problem = self._space, self._problem
        if space.budget.counts_states or space.budget.seconds < self._begins:
            return
        if self._portfolio is None:
            if space.read(problem) & FINAL:
                raise LimitError("grounding is slow, and there is nothing to search")
            self._portfolio = self._make_portfolio()
        self._portfolio.run(_STATES_PER_LOOK)
        if self._portfolio.is_done:
            raise LimitError("grounding is slow, and the prover finished first")
