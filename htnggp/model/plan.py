"""A plan as it is returned and saved: its moves, its tree, and what it cost."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, JsonValue, NonNegativeInt

from htnggp.budget import Budget
from htnggp.model.analogies import Analogy
from htnggp.model.domain import Problem
from htnggp.model.stored import Stored
from htnggp.model.tasks import Frozen, GivenTerm, Sentence
from htnggp.model.tree import Node, Tree

Status = Literal["solved", "partial", "unsolvable", "unknown"]


class Stats(Frozen):
    """`states` is the sum of the four counts that follow it."""

    states: int = 0
    expanded: int = 0
    reachability: int = 0
    experiments: int = 0
    replay: int = 0
    seconds: float = 0.0

    @classmethod
    def of(cls, budget: Budget) -> Stats:
        return cls._trusted(states=budget.states, seconds=round(budget.seconds, 3), **budget.spent)


class Setting(Frozen):
    """What a game's plan was made for. `start` and `goal` are set where they are not the game's."""

    name: str
    rules: str
    start: tuple[Sentence, ...] | None = None
    goal: str | None = None


class Failure(Frozen):
    """What blocked the deepest attempt, after `moves` moves: `condition`, in `method` of `task`.

    `kind` is `precondition`, `goal` or a kind of constraint. `action` is set if it was an action's.
    """

    task: str
    method: str | None = None
    action: str | None = None
    kind: str
    condition: str | None = None
    moves: int


class Pruned(Frozen):
    """A subtree of the old plan, with so many moves, that a repair left out. `was` is its id."""

    was: NonNegativeInt
    task: Sentence
    moves: NonNegativeInt
    reason: str


class Repair(Frozen):
    """What a repair left out. `afresh` says why, if the game had to be solved from nothing."""

    pruned: tuple[Pruned, ...] = ()
    afresh: str | None = None


class Relearned(Frozen):
    """An operator or a method that planning added or revised, and why."""

    kind: Literal["operator", "method"]
    name: str
    reason: str


class PythonValues(Frozen):
    """The Python values of a plan, as a file holds them: each node's task, and two states."""

    tasks: tuple[JsonValue, ...] = ()
    start: JsonValue = None
    end: JsonValue = None


class Plan(Stored):
    """The result of planning. With no plan to show, `moves` is empty and `tree` is None.

    A plan for a game also has its `score` and `game`; one for a domain has its `problem`. One for
    a Sokoban level also has its moves as `lurd`. `cost` is set where actions have costs. `optimal`
    is set where the least cost or the fewest moves were asked for, and says whether that is proved.
    `true_tasks` lets `verify` ask more of the tree. If a limit came before a domain's plan,
    `first_moves` are those of the attempt that was under way.
    """

    format: Literal["htnggp-plan"] = "htnggp-plan"
    version: Literal[1, 2] = 1
    status: Status
    reason: str | None = None
    failure: Failure | None = None
    score: int | None = None
    cost: int | float | None = None
    optimal: bool | None = None
    true_tasks: bool | None = None
    moves: list[Sentence] = Field(default_factory=list)
    first_moves: list[Sentence] | None = None
    lurd: str | None = None
    root: NonNegativeInt | None = None
    nodes: tuple[Node, ...] = ()
    repair: Repair | None = None
    relearned: tuple[Relearned, ...] | None = None
    analogies: tuple[Analogy, ...] | None = None
    stats: Stats = Stats.model_construct()
    game: Setting | None = None
    problem: Problem | None = None
    python: PythonValues | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            status: Status,
            moves: Iterable[GivenTerm] = (),
            root: int | None = None,
            nodes: Iterable[Node | Mapping[str, object]] = (),
            **fields: Any,
        ) -> None: ...

    @cached_property
    def tree(self) -> Tree | None:
        return None if self.root is None else Tree(root=self.root, nodes=self.nodes)

    def _having(self, **fields: object) -> Self:
        """With fields that version 1 lacks. Only a plan that needs one is of version 2."""
        update = {name: value for name, value in fields.items() if value is not None}
        return self.model_copy(update={**update, "version": 2}) if update else self

    def __repr__(self) -> str:
        score = "" if self.score is None else f", score {self.score}"
        cost = "" if self.cost is None else f", cost {self.cost}"
        return f"<Plan: {self.status}{score}, {len(self.moves)} moves{cost}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        """Jupyter calls this. The views lie above this package, so it asks the facade for them."""
        page = import_module("htnggp").show(self, "html")
        return (
            f'<iframe srcdoc="{escape(page)}" sandbox="allow-scripts" title="plan"'
            ' style="width: 100%; height: 640px; border: 0"></iframe>'
        )
