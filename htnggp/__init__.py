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
    NoPlanError,
)

if TYPE_CHECKING:
    from htnggp import htn
    from htnggp.budget import Progress
    from htnggp.formats.domain_files import load_domain, load_problem
    from htnggp.formats.hddl_reader import load_hddl
    from htnggp.htn.results import Plan
    from htnggp.learning.report import Analysis
    from htnggp.machine.game import Game
    from htnggp.machine.state import State
    from htnggp.solver.analyzing import analyze
    from htnggp.solver.loading import load
    from htnggp.solver.replay import verify
    from htnggp.solver.solving import solve

_HOMES = {
    "Analysis": "learning.report",
    "analyze": "solver.analyzing",
    "Game": "machine.game",
    "Plan": "htn.results",
    "Progress": "budget",
    "State": "machine.state",
    "load": "solver.loading",
    "load_hddl": "formats.hddl_reader",
    "load_domain": "formats.domain_files",
    "load_problem": "formats.domain_files",
    "solve": "solver.solving",
    "verify": "solver.replay",
}

__all__ = [
    "Analysis",
    "Error",
    "Game",
    "IllegalMoveError",
    "InputError",
    "InvalidPlanError",
    "LimitError",
    "NoPlanError",
    "Plan",
    "Progress",
    "State",
    "analyze",
    "htn",
    "load",
    "load_domain",
    "load_hddl",
    "load_problem",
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
