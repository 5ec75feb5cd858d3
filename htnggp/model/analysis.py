"""What is known of a game, in its own symbols; and the same as typed statements."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from htnggp.model.operators import LearnedOperator
from htnggp.model.plan import Stats
from htnggp.model.statements import Statement
from htnggp.model.stored import Stored
from htnggp.model.tasks import Frozen

Winnability = Literal["strongly winnable", "weakly winnable", "not winnable"]


class CounterReport(Frozen):
    """A step counter. `deadline` is the fact that ends the game, after `steps` moves."""

    relation: str
    start: str
    deadline: str | None = None
    steps: int | None = None


class CoordinatesReport(Frozen):
    """Two arguments of a relation that span a grid. They count from 1."""

    relation: str
    arguments: tuple[int, int]
    size: tuple[int, int]


class PlacesReport(Frozen):
    relation: str
    graph: str


class QuantityReport(Frozen):
    relation: str
    argument: int
    losing: tuple[str, ...] = ()
    winning: tuple[str, ...] = ()
    raised_by: tuple[str, ...] = ()
    lowered_by: tuple[str, ...] = ()


class SubgameReport(Frozen):
    relations: tuple[str, ...]
    facts: int
    moves: int
    matters: bool


class WeightReport(Frozen):
    """What each occurrence of an element adds to a role's evaluation."""

    kind: Literal["table", "column", "dynamic"]
    element: str
    weight: float


class Analysis(Stored):
    """The result of `htnggp.analyze`. What was not found is empty, and `notes` says why."""

    format: Literal["htnggp-analysis"] = "htnggp-analysis"
    version: Literal[1] = 1
    name: str
    roles: tuple[str, ...]
    winnability: Winnability | None = None
    style: Literal["piece-moving", "marking"] | None = None
    relations: dict[str, tuple[str, ...]]
    counters: tuple[CounterReport, ...] = ()
    coordinates: tuple[CoordinatesReport, ...] = ()
    places: tuple[PlacesReport, ...] = ()
    quantities: tuple[QuantityReport, ...] = ()
    piece_classes: tuple[tuple[str, ...], ...] = ()
    latches: tuple[str, ...] = ()
    subgames: tuple[SubgameReport, ...] = ()
    subgoals: tuple[str, ...] = ()
    avatar: str | None = None
    directions: dict[str, tuple[int, int]]
    obstacles: tuple[str, ...] = ()
    threats: tuple[str, ...] = ()
    hazards: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()
    affordances: dict[str, tuple[str, ...]]
    operators: tuple[LearnedOperator, ...] = ()
    events: tuple[LearnedOperator, ...] = ()
    weights: dict[str, tuple[WeightReport, ...]] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()
    stats: Stats

    def statements(self) -> list[Statement]:
        """The findings, each with a type from `HIERARCHY`, for matching games with each other."""
        return [
            Statement(type=str(kind), about=tuple(map(str, about)))
            for kind, *about in self._findings()
        ]

    def _findings(self) -> Iterator[tuple[object, ...]]:
        yield from ((kind, name) for name, kinds in self.relations.items() for kind in kinds)
        for counter in self.counters:
            yield "counter", counter.relation
            if counter.deadline:
                yield "deadline", counter.relation, counter.deadline
        yield from (("coordinates", one.relation, *one.arguments) for one in self.coordinates)
        yield from (("places", one.relation, one.graph) for one in self.places)
        for quantity in self.quantities:
            yield "quantity", quantity.relation
            for kind, values in (
                ("losing-value", quantity.losing),
                ("winning-value", quantity.winning),
                ("raises", quantity.raised_by),
                ("lowers", quantity.lowered_by),
            ):
                yield from ((kind, quantity.relation, value) for value in values)
        yield from (("equivalent", *pieces) for pieces in self.piece_classes if len(pieces) > 1)
        yield from (("moves", move, self.avatar, *way) for move, way in self.directions.items())
        for name, moves in self.affordances.items():
            yield from (("affords", name, move) for move in moves)
        for kind, names in (
            ("avatar", [self.avatar] if self.avatar else []),
            ("latch", self.latches),
            ("subgoal", self.subgoals),
            ("obstacle", self.obstacles),
            ("threat", self.threats),
            ("hazard", self.hazards),
            ("resource", self.resources),
            ("exit", self.exits),
        ):
            yield from ((kind, name) for name in names)
