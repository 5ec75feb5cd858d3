"""What the planning engine needs of any world."""

from typing import Any, Protocol


class World(Protocol):
    """States and the actions between them. States, actions and literals are any hashable values."""

    def is_primitive(self, task: Any) -> bool:
        """Whether the task is an action."""

    def apply(self, state: Any, action: Any) -> Any | None:
        """The state after the action, or None if it does not apply."""

    def holds(self, state: Any, literal: Any) -> bool: ...

    def cost(self, state: Any, action: Any, after: Any) -> Any:
        """What it costs to go from one state to the next by this action."""
        return 1
