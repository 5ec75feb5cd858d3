"""A one-role game as a world: the one place where the prover plays moves for the planner."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import count

from htnggp.budget import Budget, Check, Spending, never
from htnggp.errors import IllegalMoveError, LimitError
from htnggp.formats.gdl.keywords import GOAL, TRUE
from htnggp.formats.gdl.rulebook import best_goal_value
from htnggp.formats.gdl.scores import score_of
from htnggp.logic.clauses import CONNECTIVES
from htnggp.logic.patterns import Values, free_variables, parametrised
from htnggp.logic.terms import (
    Facts,
    Term,
    arguments,
    compound,
    name_of,
    signature,
    substitute,
    variables,
)
from htnggp.worlds.engine import Engine
from htnggp.worlds.protocol import World
from htnggp.worlds.queries import Queries, as_rules, as_written

ACTION = ("does", 1)


def as_action(move: Term) -> Term:
    """A move as a primitive task. It is wrapped, since a game may give a move any task's name."""
    return ACTION[0], move


class Lines:
    """The lines of play that long replays have proved, as a trie of moves and what they change."""

    def __init__(self) -> None:
        self._branches: dict[tuple[int, Term], tuple[int, Facts]] = {}
        self._numbers = count(1)

    def follow(self, line: int, move: Term) -> tuple[int, Facts] | None:
        """The line that is one move longer, and the facts that the move toggles. 0 is the start."""
        return self._branches.get((line, move))

    def extend(self, line: int, move: Term, changed: Facts) -> tuple[int, Facts]:
        return self._branches.setdefault((line, move), (next(self._numbers), changed))


class GameWorld(World):
    """Plays a game by its rules. It charges each transition to the budget once, and remembers it.

    Play begins at `start`, and `goal` stands in for a win. `experiments` holds the transitions that
    were played to learn from. Each of `observers` is told of every other new transition, and
    with None for its outcome, of each action that did not apply.
    """

    def __init__(
        self, engine: Engine, budget: Budget, start: Facts | None = None, goal: Term | None = None
    ) -> None:
        self.engine = engine
        self.budget = budget
        self.check = budget.check_clock
        self.start = engine.prover.initial(self.check) if start is None else start
        self.goal = goal
        self.experiments: dict[tuple[Facts, Term], Facts] = {}
        self.observers: list[Callable[[Facts, Term, Facts | None], None]] = []
        self.lines = Lines()
        self.read = cache(self._read)
        self._parametrised = cache(parametrised)
        self._prover = engine.prover
        self._steps: dict[tuple[Facts, Term], Facts] = {}
        self._states = {self.start: self.start}
        self._arrivals: dict[Facts, tuple[Facts, Term] | None] = {self.start: None}
        self._legal: dict[Facts, list[Term] | None] = {}
        self._scores: dict[Facts, int | None] = {}

    @cached_property
    def target(self) -> Term | None:
        """What `win` is for: the goal, or the best score that the rules mention, unless it is 0."""
        if self.goal is not None:
            return self.goal
        rulebook = self.engine.rulebook
        best = best_goal_value(rulebook.domains_from(self.start))
        return (GOAL[0], rulebook.roles[0], best) if best and score_of(best) else None

    def is_won(self, state: Facts) -> bool:
        """Whether the target holds, and the game is over if that is a score."""
        if self.target is None or (self.goal is None and self.score(state, self.check) is None):
            return False
        return self._prover.holds(state, self.target, self.check)

    def legal(self, state: Facts) -> list[Term] | None:
        """The legal moves, or None if the game is over."""
        if state not in self._legal:
            prover, check = self._prover, self.check
            is_over = prover.is_terminal(state, check)
            self._legal[state] = None if is_over else prover.legal(state, prover.roles[0], check)
        return self._legal[state]

    def score(self, state: Facts, check: Check = never) -> int | None:
        """The final score, or None if the game is not over."""
        if state not in self._scores:
            prover = self._prover
            is_over = prover.is_terminal(state, check)
            self._scores[state] = prover.score(state, prover.roles[0], check) if is_over else None
        return self._scores[state]

    def step(
        self, state: Facts, move: Term, check: Check = never, kind: Spending = "replay"
    ) -> Facts:
        """The state after a move, or `IllegalMoveError`. By default no limit can stop it."""
        if (state, move) not in self._steps:
            after = self.experiments.get((state, move))
            if after is None:
                after = self._charged(kind, self.engine.play(state, [move], check))
            self._steps[state, move] = after
            if state in self._arrivals:
                self._arrivals.setdefault(after, (state, move))
            for observer in self.observers:
                observer(state, move, after)
        return self._steps[state, move]

    def known_step(self, state: Facts, move: Term) -> Facts | None:
        """The state after a move, if `step` has already played it."""
        return self._steps.get((state, move))

    def experiment(self, state: Facts, move: Term) -> Facts:
        """The state after one of the `legal` moves, played to learn from."""
        if (state, move) not in self.experiments:
            after = self._steps.get((state, move))
            if after is None:
                self.budget.check()
                after = self._charged("experiments", self._prover.next(state, [move], self.check))
            self.experiments[state, move] = after
        return self.experiments[state, move]

    def suppose(self, state: Facts, move: Term, check: Check) -> Facts | None:
        """The state after a move, if it can be made. Nothing is learned from this experiment."""
        prover = self._prover
        if self.budget.states_in_reserve <= 0:
            raise LimitError("no state is left for an experiment")
        if not prover.is_legal(state, prover.roles[0], move, check):
            return None
        if prover.is_terminal(state, check):
            return None
        self.budget.spend("experiments")
        return prover.next(state, [move], check)

    def set_up(self, state: Facts) -> Facts:
        """A state that was put together for an experiment. It costs as much as one played to."""
        if state not in self._states:
            self.budget.check()
            self._charged("experiments", state)
        return self._states[state]

    def _charged(self, kind: Spending, after: Facts) -> Facts:
        self.budget.spend(kind)
        return self._states.setdefault(after, after)

    def path_to(self, state: Facts) -> list[Term] | None:
        """The moves by which `step` first came to the state from the start, if it has."""
        if state not in self._arrivals:
            return None
        moves = []
        while arrival := self._arrivals[state]:
            state, move = arrival
            moves.append(move)
        return moves[::-1]

    def is_primitive(self, task: Term) -> bool:
        return signature(task) == ACTION

    def apply(self, state: Facts, action: Term) -> Facts | None:
        try:
            return self.step(state, action[1], self.check)
        except IllegalMoveError:
            for observer in self.observers:
                observer(state, action[1], None)
            return None

    def _read(self, formula: Term) -> Term:
        """A condition as the rules would write it, with each fact in its `true`."""
        return _without_equality(as_rules(self.engine, formula))

    def written(self, formula: Term) -> Term:
        """A condition as tasks and libraries write it, with its facts bare."""
        return as_written(self.engine, formula)

    def holds(self, state: Facts, literal: Term) -> bool:
        """Whether a condition, in either spelling, is true for some values of its variables."""
        formula = self.read(literal)
        if name_of(formula) == "not":
            return not self.holds(state, formula[1])
        if signature(formula) == TRUE and formula[1] in state:
            return True
        if variables(formula):
            pattern, values = self._parametrised(formula)  # so that like formulas compile once
            return bool(self.solve(state, [pattern], values))
        return signature(formula) != TRUE and self._prover.holds(state, formula, self.check)

    @cached_property
    def queries(self) -> Queries:
        return Queries(self.engine, self.check)

    def solve(self, state: Facts, conditions: Sequence[Term], values: Values) -> list[Values]:
        """Each way to extend `values` so that the conditions hold, in a repeatable order."""
        if not conditions:
            return [values]
        names = free_variables(*conditions)
        given = compound("given", *(name for name in names if name in values))
        wanted = [name for name in names if name not in values]
        query = self.queries.compile(given, compound("row", *wanted), conditions)
        rows = sorted(query(state, substitute(given, values)), key=str) if query else []
        return [values | dict(zip(wanted, arguments(row), strict=True)) for row in rows]


def _without_equality(formula: Term) -> Term:
    name = name_of(formula)
    if name == "exists":
        return name, formula[1], _without_equality(formula[2])
    if name in CONNECTIVES:
        return compound(name, *map(_without_equality, arguments(formula)))
    return ("not", ("distinct", *arguments(formula))) if name == "=" else formula
