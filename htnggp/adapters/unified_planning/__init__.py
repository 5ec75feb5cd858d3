"""An engine for the unified-planning library: one-shot planner, plan validator and repairer."""

from typing import Any

from htnggp.errors import missing_extra

try:
    from unified_planning.environment import get_environment
except ImportError as error:
    raise missing_extra("unified-planning", "up") from error

from htnggp.adapters.unified_planning.engine import NAME, HtnggpEngine

__all__ = ["HtnggpEngine", "register"]


def register(environment: Any = None) -> None:
    """Offer the engine under the name `htnggp`, in this environment or else in the global one."""
    factory = get_environment(environment).factory
    if NAME not in factory.engines:
        factory.add_engine(NAME, __name__, HtnggpEngine.__name__)
