"""Fits operators to a simulator: which of a library's suit it, and what its problem then is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from htnggp.budget import Budget
from htnggp.classical.conditions import (
    UnsupportedError,
    atom_of,
    read_condition,
    text_of,
)
from htnggp.errors import InputError
from htnggp.learning.library import Library, contents_of
from htnggp.learning.simulators.exploration import Explorer, Subject
from htnggp.learning.simulators.learner import (
    correct_predictions,
    predicts_actions,
)
from htnggp.learning.simulators.object_types import types_of_objects
from htnggp.learning.simulators.observations import Observation
from htnggp.learning.simulators.schemas import Schema, domain_of
from htnggp.logic.formulas import ANY_TYPE
from htnggp.logic.terms import parse_term
from htnggp.model.domain import Problem
from htnggp.model.library import Entry
from htnggp.planner.domains import entry_of


class Reading:
    """One simulator's objects, as some operators would have them typed."""

    def __init__(
        self, explorer: Explorer, subject: Subject, schemas: Sequence[Schema], budget: Budget
    ) -> None:
        self.simulator, self._instance = subject.simulator, subject.instance
        self._schemas, self._budget = schemas, budget
        states = explorer.observations.states.values()
        self._states = [one for one in states if one.instance is subject.instance]

    def _types(self, goal: Sequence[str] | None) -> dict[str, set[str]]:
        atoms = [atom_of(read_condition(parse_term(one))) for one in goal or ()]
        return types_of_objects(self._schemas, self._states, atoms, self._budget)

    def is_exact(self) -> bool:
        typing = {self._instance: self._types(self.simulator.goal)}
        return predicts_actions(self._schemas, self._states, typing, self._budget)

    def problem(
        self, start: Observation | None = None, goal: Sequence[str] | None = None
    ) -> Problem:
        goal = goal or self.simulator.goal or ()
        types = sorted(self._types(goal).items())
        return Problem(
            name=self.simulator.name,
            objects={name: _written(sorted(own)) for name, own in types},
            state=tuple(map(text_of, sorted((start or self._states[0]).facts))),
            goal=" ".join(goal) or None,
        )


def _written(types: Sequence[str]) -> str:
    return f"(either {' '.join(types)})" if len(types) > 1 else next(iter(types), ANY_TYPE)


def fitting_entries(library: Library, explorer: Explorer) -> Iterator[tuple[Entry, list[Schema]]]:
    """The entries whose operators predict the effects that were seen, the best first.

    A simulator has no rules to be known by, and its size must not matter.
    """
    found = []
    for entry in contents_of(library).games:
        with suppress(UnsupportedError, InputError):
            schemas = [Schema.of(one) for one in entry.operators]
            is_domain = entry_of(domain_of("domain", schemas)).dynamics == entry.dynamics
            if is_domain and (correct := correct_predictions(schemas, explorer.observations)):
                found.append(((correct, entry.levels), entry, schemas))
    for _, entry, schemas in sorted(found, key=lambda one: one[0], reverse=True):
        yield entry, schemas
