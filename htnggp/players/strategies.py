"""The strategies by name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from htnggp.budget import Budget
from htnggp.errors import InputError
from htnggp.logic.terms import Facts, Term
from htnggp.planner.replay import puzzle_engine
from htnggp.players.role_context import RoleContext
from htnggp.worlds.game import Game

if TYPE_CHECKING:
    from htnggp.players.q_table import QTable

SEARCHES = ("uct", "heuristic", "guided", "cutoff")
BASELINES = ("random", "first-legal")
NAMES = ("default", *SEARCHES, "planner", "q-learning", *BASELINES)


class Strategy(Protocol):
    """Plays one role in one game. A spent budget may raise `LimitError`."""

    def prepare(self, facts: Facts, budget: Budget) -> None: ...

    def choose(self, facts: Facts, budget: Budget) -> Term | None:
        """A legal move, where the role has several; or None for any."""

    def finish(self, facts: Facts) -> None: ...


def check_name(name: object, game: Game) -> None:
    if name not in NAMES:
        raise InputError(f"there is no player {name!r}", f"use one of: {', '.join(NAMES)}")
    if name == "planner":
        puzzle_engine(game)


def strategy_for(name: str, context: RoleContext, table: QTable | None) -> Strategy:
    """Make the strategy of any name but a baseline's. Each is imported on first use."""
    if name == "q-learning":
        from htnggp.players.q_learning import QLearner

        return QLearner(context, table)
    from htnggp.players.searching import SearchStrategy

    if name == "planner" or (name == "default" and len(context.game.roles) == 1):
        from htnggp.players.planning import PlanningStrategy

        return PlanningStrategy(context, SearchStrategy(context, "uct"))
    return SearchStrategy(context, name)
