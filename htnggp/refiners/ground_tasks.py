"""Gives the refiners that work on the circuit their tasks as wires, and a limit on their effort."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf

from htnggp.analysis.subgoals import GroundGoals, Subgoal
from htnggp.budget import Budget
from htnggp.circuit.gates import Wire
from htnggp.logic.clauses import parts_of
from htnggp.logic.terms import Facts, Term
from htnggp.search.macro_space import MacroSpace
from htnggp.search.space import CircuitSpace, Pruning, SearchProblem
from htnggp.worlds.game_world import GameWorld


class GroundTasks:
    """Translates the world's states and conditions into the circuit's terms, and back.

    `whole` is the search problem of the whole game, and `goals` are ground atoms that each win it.
    """

    def __init__(
        self,
        world: GameWorld,
        space: CircuitSpace,
        whole: SearchProblem,
        goals: Sequence[int],
        macros: MacroSpace | None = None,
        pruning: Callable[[Wire], Pruning | None] | None = None,
    ) -> None:
        self.world = world
        self.space = space
        self.whole = whole
        self.goals = goals
        self.pruning = pruning
        self.macros = macros
        self.splitter = GroundGoals(space.game, space.circuit)
        self.parts: Sequence[Subgoal] = ()  # of the goal, as it was last split
        self._subgoals: dict[Term, Subgoal | None] = {}

    def encode(self, state: Facts) -> int | None:
        """None for a state that the circuit cannot represent."""
        return self.space.game.encode(state) if self.space.game.covers(state) else None

    def report_progress(self, state: int) -> None:
        if self.parts:
            holds = self.space.circuit.truth(self.space.game.slices([state]))
            done = sum(holds(part.wire) for part in self.parts)
            self.space.budget.count_subgoals(done, len(self.parts))

    def condition(self, subgoal: Subgoal) -> Term:
        """The subgoal as a task writes it."""
        written = self.world.written(subgoal.formula)
        self._subgoals[written] = subgoal
        return written

    def subgoal(self, condition: Term) -> Subgoal | None:
        """None if the condition has variables, or cites a view that the circuit lacks."""
        if condition not in self._subgoals:
            self._subgoals[condition] = self.splitter.of_formula(self.world.read(condition))
        return self._subgoals[condition]

    def wires(self, conditions: Iterable[Term]) -> list[Wire | None]:
        parts = (part for condition in conditions for part in parts_of("and", condition))
        return [subgoal.wire if subgoal else None for subgoal in map(self.subgoal, parts)]


@dataclass
class Effort:
    """Limits one round of decomposition: the states that it has `left`, and those of one search.

    Between one agenda and the next, tasks may offer so many `retries` beyond their first solutions.
    `was_cut_short` says whether a larger round could do better.
    """

    budget: Budget
    left: int
    per_search: int
    deadline: float = inf
    retries: float = inf
    was_cut_short: bool = False

    def can_spend(self, floor: int = 0) -> bool:
        can = self.left > floor and self.budget.seconds < self.deadline
        self.was_cut_short |= not can
        return can
