"""The plan under repair: its tree, and the states that it went through where it worked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from htnggp.errors import IllegalMoveError, InputError, InvalidPlanError
from htnggp.files import Source
from htnggp.htn.verification import check_shape
from htnggp.logic.terms import Facts, Term, name_of, parse_term
from htnggp.model.plan import Plan
from htnggp.model.tree import Node, Tree
from htnggp.planner.puzzle import Puzzle
from htnggp.refiners.finishing import game_tree
from htnggp.refiners.tasks import GO_TO, WIN, of_moves
from htnggp.worlds.engine import Engine
from htnggp.worlds.game_world import GameWorld


class OldTree:
    """A step is a move's index. A plan with moves and no tree is taken as `win` over them."""

    def __init__(self, plan: Plan, engine: Engine) -> None:
        self.moves = [engine.term(move, "move") for move in plan.moves]
        flat = of_moves(WIN, self.moves, "searched")
        try:
            self.tree: Tree = plan.tree or game_tree(flat)[0]
            if plan.tree:
                check_shape(self.tree, plan.moves)
            self.steps = {node: range(*extent) for node, extent in self.tree.extents().items()}
        except InvalidPlanError as fault:
            raise InputError(f"the plan's tree is malformed: {fault}") from None
        nodes = self.tree.nodes
        self.root = self.tree.root
        self.parent = {child: node.id for node in nodes for child in node.children or ()}
        self.leaf = {node.step: node.id for node in nodes if node.step is not None}

    @cached_property
    def size(self) -> dict[int, int]:
        """The moves under each node."""
        size: dict[int, int] = {}
        for node, _ in reversed(list(self.tree.walk())):
            size[node.id] = (node.step is not None) + sum(
                map(size.__getitem__, node.children or ())
            )
        return size

    def is_block(self, node: int) -> bool:
        """Whether no other task's moves come between its own."""
        return self.size[node] == len(self.steps[node])

    def ancestors(self, node: int) -> Iterator[int]:
        while node in self.parent:
            yield (node := self.parent[node])

    def seam(self, step: int) -> int:
        """Where to insert something just before a step, so that no subtree needlessly changes."""
        above = self.ancestors(self.leaf[step])
        return next((node for node in above if self.steps[node].start < step), self.root)


def is_go_to(node: Node) -> bool:
    return node.step is None and name_of(parse_term(node.task)) == GO_TO


class OldPlay:
    """`states` starts with the old start, and is as long as the plan's moves could be followed.

    A plan that does not hold its own rules `is_guessed`: it is played in the new game instead.
    """

    def __init__(self, plan: Plan, moves: Sequence[Term], puzzle: Puzzle, rules: str) -> None:
        self._budget = budget = puzzle.budget
        self._engine, replay = puzzle.engine, puzzle.world
        self._goal: Term | None = None
        self.is_guessed = True
        start = None
        if plan.game:
            with suppress(InputError):
                start = self._recall(plan, rules)
            if self._engine is not puzzle.engine:
                replay = GameWorld(self._engine, budget)
        self.has_other_rules = self._engine is not puzzle.engine
        self.states = [self._engine.prover.initial(budget.check_clock) if start is None else start]
        with suppress(IllegalMoveError):
            for move in moves:
                budget.check()
                self.states.append(replay.step(self.states[-1], move, budget.check_clock))
        self.is_guessed |= len(self.states) <= len(moves)

    def _recall(self, plan: Plan, rules: str) -> Facts | None:
        assert plan.game is not None
        engine, setting = self._engine, plan.game
        if setting.rules != rules:
            engine = Engine(Source.of(setting.name, setting.rules))
            kinds = engine.rulebook.kinds_of_fact
            if len(engine.rulebook.roles) > 1 or kinds.isdisjoint(
                self._engine.rulebook.kinds_of_fact
            ):
                return None
        start = None if setting.start is None else engine.facts(setting.start)
        self._goal = None if setting.goal is None else engine.condition(setting.goal)
        self._engine, self.is_guessed = engine, False
        return start

    def was_needed(self, fact: Term) -> bool:
        """Whether the old plan would have done worse had it ended without this fact."""
        prover, end, check = self._engine.prover, self.states[-1], self._budget.check_clock
        self._budget.spend("experiments")
        if self._goal is not None:
            return not prover.holds(end - {fact}, self._goal, check)
        role = prover.roles[0]
        return prover.score(end - {fact}, role, check) < prover.score(end, role, check)
