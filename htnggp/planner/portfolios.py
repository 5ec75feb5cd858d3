"""Which searches take on the whole game: with a circuit, without one, and while it is awaited."""

from __future__ import annotations

from htnggp.analysis.dynamics import step_counters, ticking_kinds
from htnggp.budget import Entrant
from htnggp.circuit.readings import FINAL
from htnggp.errors import LimitError
from htnggp.planner.pruning import PruningRules
from htnggp.search.portfolio import Portfolio
from htnggp.search.space import CircuitSpace, Pruning, Search, SearchProblem, Space
from htnggp.worlds.engine import Engine

_SECONDS_TO_AWAIT_GROUNDING = 2.0  # nearly every game that grounds at all has done so by then
_STATES_PER_LOOK = 5


def whole_game(
    engine: Engine, space: Space, problem: SearchProblem, guidance: PruningRules | None, seed: int
) -> Portfolio:
    if not isinstance(space, CircuitSpace):
        kinds = ticking_kinds(engine.rulebook)
        return Portfolio(space, problem, [Pruning(kinds=kinds)] if kinds else [])
    timed = [
        Entrant(_sets(space, problem, seed), pace=3, handicap=0.2, is_timed=True),
        Entrant(_phases(space, problem, seed), pace=3, handicap=0.5, is_timed=True),
        Entrant(_sequences(space, problem, seed), pace=10, handicap=1.0, is_timed=True),
    ]
    prunings = guidance.prunings(engine, seed) if guidance else []
    # Clingo counts no states, so it has no part in a run that must repeat.
    return Portfolio(space, problem, prunings, [] if space.budget.counts_states else timed)


def _counters(space: CircuitSpace, problem: SearchProblem) -> list[list[int]]:
    assert isinstance(problem.start, int)
    return [counter.facts for counter in step_counters(space.game, problem.start)]


# Each of these is imported at its first turn, which small puzzles never reach.
def _sets(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    from htnggp.search.move_sets import move_sets

    return (yield from move_sets(space, problem, _counters(space, problem), seed % 2**31))


def _phases(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    from htnggp.search.cosets import phased_search

    ticks = sum(1 << fact for counter in _counters(space, problem) for fact in counter)
    return (yield from phased_search(space, problem, ticks, seed % 2**31))


def _sequences(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    from htnggp.search.bounded import bounded_planning

    return (yield from bounded_planning(space, problem, seed % 2**31))


class StandIn:
    """The prover's search, for the time in which the grounder's process is slow to answer."""

    def __init__(self, engine: Engine, space: Space, problem: SearchProblem) -> None:
        self._engine, self._space, self._problem = engine, space, problem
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
            self._portfolio = whole_game(self._engine, space, problem, None, 0)
        self._portfolio.run(_STATES_PER_LOOK)
        if self._portfolio.is_done:
            raise LimitError("grounding is slow, and the prover finished first")
