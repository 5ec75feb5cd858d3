"""The hierarchy of a domain's types."""

from collections.abc import Mapping

from htnggp.logic.formulas import ANY_TYPE, type_names
from htnggp.logic.graphs import components


class Hierarchy:
    """Which types lie under which. `parents` maps each type to its parent."""

    def __init__(self, parents: Mapping[str, str]) -> None:
        self._parents = parents
        self._answers: dict[tuple[str, str], bool] = {}

    def is_under(self, own: str, kind: str) -> bool:
        """Whether an object that is declared with the type `own` is of type `kind`."""
        if (own, kind) not in self._answers:
            above = components(
                type_names(own), lambda name: type_names(self._parents.get(name, ANY_TYPE))
            )
            names = {ANY_TYPE}.union(*above)
            self._answers[own, kind] = not names.isdisjoint(type_names(kind))
        return self._answers[own, kind]

    def overlap(self, first: str, second: str) -> bool:
        return any(
            self.is_under(own, first) and self.is_under(own, second)
            for own in (first, second, *self._parents)
        )
