"""Terms that are well formed, but cannot mean what their author meant: wrong types, and numbers."""

import re
from collections.abc import Collection, Mapping

from htnggp.logic.formulas import ANY_TYPE, type_names
from htnggp.logic.graphs import components
from htnggp.logic.terms import Term, arguments, format_term, is_variable, name_of

COMPARISONS = ("<", ">", "<=", ">=")
UPDATES = ("increase", "decrease", "assign", "scale-up", "scale-down")
NUMERIC = (*COMPARISONS, *UPDATES, "=")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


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


def is_arithmetic(atom: Term, tested: Collection[str], stated: Collection[str]) -> bool:
    """Whether an atom compares or updates a number, and is no plain fact with such a name.

    Conditions name the `tested` predicates. Effects and the state name the `stated` ones.
    """
    name, parts = name_of(atom), [format_term(part) for part in arguments(atom)]
    if len(parts) != 2:
        return False
    if name in COMPARISONS:
        return name not in stated
    is_fluent = not is_variable(parts[0]) and not _NUMBER.fullmatch(parts[0])
    has_number = _NUMBER.fullmatch(parts[1]) is not None
    if name == "=":
        return is_fluent and has_number
    return name not in tested and is_fluent and (has_number or parts[0] in stated)
