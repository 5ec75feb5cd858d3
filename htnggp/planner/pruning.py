"""What analysis and experiments tell the searches. It only guides them, and never proves anything.

- Facts that cannot bear on the outcome, and step counters, are left out of duplicate detection.
- Of the moves that cannot bear on it, only one is tried, to let time pass.
- Where experiments show that moves are only ever used up, each open subgoal is a landmark that one
  of its achievers must meet. A subgoal with no achiever left is a dead end, and otherwise the
  search branches on the subgoal with the fewest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from htnggp.analysis.dynamics import relevant_inputs, step_counters
from htnggp.analysis.repositioning import find_layout
from htnggp.circuit.gates import FALSE, TRUE, Circuit, Wire
from htnggp.circuit.ground_game import fact_of
from htnggp.errors import LimitError
from htnggp.learning.operators.learner import Learner, until
from htnggp.logic.terms import Facts, Term, signature, substitute, unify
from htnggp.search.macro_space import MacroSpace
from htnggp.search.space import CircuitSpace, Pruning, SearchProblem
from htnggp.worlds.engine import Engine
from htnggp.worlds.game_world import GameWorld

_MIN_LANDMARKS = 4
_SHORT_WALK = 4  # moves
_EXPERIMENTS = 40
_SHARE_OF_TIME = 0.15
_OPTIONS_COUNTED = 3


class PruningRules:
    def __init__(self, space: CircuitSpace, whole: SearchProblem) -> None:
        assert isinstance(whole.start, int)
        game = space.game
        self._space = space
        self._whole = whole
        self._start = whole.start
        relevant = relevant_inputs(game, whole.target or FALSE)
        idle = [
            move for move in range(len(game.moves)) if game.first_move_node + move not in relevant
        ]
        self._irrelevant = sum(
            1 << fact for fact in range(len(game.facts)) if fact + 1 not in relevant
        )
        self._moves: tuple[Wire, ...] | None = None
        if len(idle) > 1:
            allowed, taken = list(game.legal), FALSE
            for move in idle:
                allowed[move] = space.circuit.both(game.legal[move], taken ^ 1)
                taken = space.circuit.either(taken, game.legal[move])
            self._moves = tuple(allowed)
        counters = step_counters(game, whole.start)
        ticks = {fact for counter in counters for fact in counter.facts}
        driven = [*game.legal, *(wire for fact, wire in enumerate(game.next) if fact not in ticks)]
        timed = set(game.circuit.cone(driven))
        # A counter that moves or effects depend on is part of the position.
        self._clocks = [
            {fact + 1 for fact in counter.facts}
            for counter in counters
            if timed.isdisjoint(fact + 1 for fact in counter.facts)
        ]

    def macros(self, world: GameWorld) -> MacroSpace | None:
        """None unless some moves only reposition the player."""
        space, ticks = self._space, (node for clock in self._clocks for node in clock)
        # A piece on a spot that cannot matter is still a piece, so kinds are ignored only whole.
        kinds = list(map(signature, space.game.facts))
        needed = {kind for fact, kind in enumerate(kinds) if not self._irrelevant >> fact & 1}
        ignored = sum(1 << fact for fact, kind in enumerate(kinds) if kind not in needed)
        ignored |= sum(1 << node - 1 for node in ticks)
        layout = find_layout(space.game, self._start, ignored, space.budget)
        goal = layout.goal(space.circuit, self._whole.heuristic_goal) if layout else None
        return MacroSpace(space, self._whole, world, layout, goal) if layout and goal else None

    def pruning(self, target: Wire | None) -> Pruning | None:
        """For a search for `target`, or for a win. A clock that must be waited for is kept."""
        circuit, game = self._space.circuit, self._space.game
        awaited = {
            wire >> 1
            for wire in circuit.conjuncts(target or self._whole.heuristic_goal)
            if not wire & 1
        }
        ending = {node for node in circuit.cone([game.terminal]) if 0 < node <= circuit.inputs}
        ignored = self._irrelevant
        for clock in self._clocks:
            if clock.isdisjoint(awaited) and (target is not None or not ending <= clock):
                ignored |= sum(1 << node - 1 for node in clock)
        return Pruning(ignored, self._moves) if ignored or self._moves else None

    def prunings(self, engine: Engine, seed: int) -> list[Pruning]:
        """For the whole game, the narrowest first."""
        return [
            pruning
            for pruning in (self._landmark_pruning(engine, seed), self.pruning(self._whole.target))
            if pruning
        ]

    def _landmark_pruning(self, engine: Engine, seed: int) -> Pruning | None:
        game, budget = self._space.game, self._space.budget
        holds = self._space.circuit.truth(game.slices([self._start]))
        landmarks = [
            wire
            for wire in self._space.circuit.conjuncts(self._whole.heuristic_goal)
            if 0 <= fact_of(wire) < len(game.facts) and not holds(wire)
        ]
        if len(landmarks) < _MIN_LANDMARKS:
            return None
        with suppress(LimitError):
            budget.report("experimenting")
            world = GameWorld(engine, budget, game.decode(self._start))
            if _uses_up_moves(world):
                learner = Learner(engine, world, until(budget, _SHARE_OF_TIME), seed)
                learner.experiment(_EXPERIMENTS)
                achievers = {wire: list(self._achievers(learner, wire)) for wire in landmarks}
                if all(achievers.values()):
                    return Pruning(
                        self._irrelevant, _fewest_first(self._space.circuit, game.legal, achievers)
                    )
        return None

    def _achievers(self, learner: Learner, landmark: Wire) -> Iterator[int]:
        game, beliefs = self._space.game, learner.beliefs
        fact = game.facts[fact_of(landmark)]
        patterns: dict[Term, None] = {}
        for hypotheses in beliefs.effects.values():
            for claim in (one.claim for one in beliefs.believed(hypotheses)):
                unifier = (
                    unify(claim.fact or "", fact) if claim.adds != bool(landmark & 1) else None
                )
                if unifier is not None:
                    patterns[substitute(claim.move, unifier)] = None
        learner.check()
        for number, move in enumerate(game.moves):
            if any(_fits(pattern, move) for pattern in patterns):
                yield number


def _fits(pattern: Term, move: Term) -> bool:
    is_possible = signature(pattern) == signature(move) and all(
        wanted == given or wanted[0][0] == "?" or isinstance(wanted, tuple)
        for wanted, given in zip(pattern, move, strict=True)
    )
    return is_possible and unify(pattern, move) is not None


def _uses_up_moves(world: GameWorld) -> bool:
    """Whether, along a short walk, a move once made or illegal is never legal again."""
    state: Facts = world.start
    for _ in range(_SHORT_WALK):
        legal = world.legal(state)
        if not legal:
            break
        state = world.experiment(state, legal[0])
        if not set(legal[1:]).issuperset(world.legal(state) or ()):
            return False
    return True


def _fewest_first(
    circuit: Circuit, legal: Sequence[Wire], achievers: dict[Wire, list[int]]
) -> tuple[Wire, ...]:
    """For each move, whether it is a legal achiever of the first open landmark with the fewest."""
    at_least: dict[Wire, list[Wire]] = {}
    for landmark, moves in achievers.items():
        counts = [TRUE] + [FALSE] * _OPTIONS_COUNTED
        for move in moves:
            counts[1:] = [
                circuit.either(more, circuit.both(fewer, legal[move]))
                for fewer, more in pairwise(counts)
            ]
        at_least[landmark] = [*counts, FALSE]
    chosen, is_taken = dict.fromkeys(achievers, FALSE), FALSE
    for options in range(_OPTIONS_COUNTED + 1):
        for landmark, counts in at_least.items():
            qualifies = circuit.both(landmark ^ 1, counts[options + 1] ^ 1)
            chosen[landmark] = circuit.either(
                chosen[landmark], circuit.both(qualifies, is_taken ^ 1)
            )
            is_taken = circuit.either(is_taken, qualifies)
    wanted = [is_taken ^ 1] * len(legal)  # with every landmark met, any move may end the game
    for landmark, moves in achievers.items():
        for move in moves:
            wanted[move] = circuit.either(wanted[move], chosen[landmark])
    return tuple(map(circuit.both, wanted, legal))
