"""An HTN planner that solves one-player GDL games, and explains its plans as task trees.

Only the names here and in `htnggp.htn` are public. Each is imported on first use, so that a
command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from htnggp.errors import (
    Error,
    IllegalMoveError,
    InputError,
    InvalidPlanError,
    LimitError,
    MissingExtraError,
    NoPlanError,
)

if TYPE_CHECKING:
    from htnggp import htn
    from htnggp.budget import Progress
    from htnggp.formats.domain_files import load_domain, load_problem
    from htnggp.formats.hddl_reader import load_hddl
    from htnggp.formats.plan_files import load_plan
    from htnggp.htn.results import Plan
    from htnggp.learning.library import Library
    from htnggp.learning.report import Analysis
    from htnggp.machine.game import Game
    from htnggp.machine.state import State
    from htnggp.players.matches import match
    from htnggp.players.player import Player
    from htnggp.players.q_table import QTable
    from htnggp.players.records import Match
    from htnggp.solver.agent import Agent
    from htnggp.solver.analyzing import analyze
    from htnggp.solver.loading import load
    from htnggp.solver.repairing import repair
    from htnggp.solver.replay import verify
    from htnggp.solver.solving import solve
    from htnggp.solver.studying import learn
    from htnggp.solver.transferring import analogies
    from htnggp.views.showing import show

_HOMES = {
    "Agent": "solver.agent",
    "Analysis": "learning.report",
    "analogies": "solver.transferring",
    "analyze": "solver.analyzing",
    "Game": "machine.game",
    "Library": "learning.library",
    "Match": "players.records",
    "match": "players.matches",
    "Plan": "htn.results",
    "Player": "players.player",
    "QTable": "players.q_table",
    "Progress": "budget",
    "State": "machine.state",
    "learn": "solver.studying",
    "load": "solver.loading",
    "load_hddl": "formats.hddl_reader",
    "load_domain": "formats.domain_files",
    "load_plan": "formats.plan_files",
    "load_problem": "formats.domain_files",
    "repair": "solver.repairing",
    "show": "views.showing",
    "solve": "solver.solving",
    "verify": "solver.replay",
}

__all__ = [
    "Agent",
    "Analysis",
    "Error",
    "Game",
    "IllegalMoveError",
    "InputError",
    "InvalidPlanError",
    "Library",
    "LimitError",
    "Match",
    "MissingExtraError",
    "NoPlanError",
    "Plan",
    "Player",
    "Progress",
    "QTable",
    "State",
    "analogies",
    "analyze",
    "htn",
    "learn",
    "load",
    "load_domain",
    "load_hddl",
    "load_plan",
    "load_problem",
    "match",
    "repair",
    "show",
    "solve",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name == "htn":
        return import_module("htnggp.htn")
    if name not in _HOMES:
        raise AttributeError(f"module 'htnggp' has no attribute {name!r}")
    return getattr(import_module(f"htnggp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
