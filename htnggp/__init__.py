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
    from htnggp.formats.hddl_writer import save_hddl, to_hddl
    from htnggp.formats.ipc import save_ipc, to_ipc
    from htnggp.formats.plan_files import load_plan
    from htnggp.learning.library import Library
    from htnggp.learning.simulators.simulator import Simulator
    from htnggp.model.analysis import Analysis
    from htnggp.model.plan import Plan
    from htnggp.planner.agent import Agent
    from htnggp.planner.analogies import analogies
    from htnggp.planner.analyzing import analyze
    from htnggp.planner.asking import hint, why
    from htnggp.planner.domains import plan
    from htnggp.planner.learning import learn
    from htnggp.planner.loading import load
    from htnggp.planner.repairing import repair
    from htnggp.planner.replay import verify
    from htnggp.planner.simulators import learn_operators, problem_for
    from htnggp.planner.solving import solve
    from htnggp.players.matches import match
    from htnggp.players.player import Player
    from htnggp.players.q_table import QTable
    from htnggp.players.records import Match
    from htnggp.views.showing import show
    from htnggp.worlds.game import Game
    from htnggp.worlds.state import State

_HOMES = {
    "Agent": "planner.agent",
    "Analysis": "model.analysis",
    "analogies": "planner.analogies",
    "analyze": "planner.analyzing",
    "Game": "worlds.game",
    "Library": "learning.library",
    "Match": "players.records",
    "match": "players.matches",
    "Plan": "model.plan",
    "Player": "players.player",
    "QTable": "players.q_table",
    "Progress": "budget",
    "Simulator": "learning.simulators.simulator",
    "State": "worlds.state",
    "hint": "planner.asking",
    "learn": "planner.learning",
    "learn_operators": "planner.simulators",
    "load": "planner.loading",
    "load_hddl": "formats.hddl_reader",
    "load_domain": "formats.domain_files",
    "load_plan": "formats.plan_files",
    "load_problem": "formats.domain_files",
    "plan": "planner.domains",
    "problem_for": "planner.simulators",
    "repair": "planner.repairing",
    "save_hddl": "formats.hddl_writer",
    "save_ipc": "formats.ipc",
    "show": "views.showing",
    "solve": "planner.solving",
    "to_hddl": "formats.hddl_writer",
    "to_ipc": "formats.ipc",
    "verify": "planner.replay",
    "why": "planner.asking",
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
    "Simulator",
    "State",
    "analogies",
    "analyze",
    "hint",
    "htn",
    "learn",
    "learn_operators",
    "load",
    "load_domain",
    "load_hddl",
    "load_plan",
    "load_problem",
    "match",
    "plan",
    "problem_for",
    "repair",
    "save_hddl",
    "save_ipc",
    "show",
    "solve",
    "to_hddl",
    "to_ipc",
    "verify",
    "why",
]


if not TYPE_CHECKING:  # or else a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name == "htn":
            return import_module("htnggp.htn")
        if name not in _HOMES:
            raise AttributeError(f"module 'htnggp' has no attribute {name!r}")
        return getattr(import_module(f"htnggp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
