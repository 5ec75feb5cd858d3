"""Derives pruning rules and macro actions for the searches. They guide, and never prove anything.

- Facts that cannot bear on the outcome, and step counters, are left out of duplicate detection.
- Of the moves that cannot bear on it, only one is tried, to let time pass.
- Where experiments show that moves are only ever used up, each open subgoal is a landmark that one
  of its achievers must meet. A subgoal with no achiever left is a dead end, and otherwise the
  search branches on the subgoal with the fewest.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, starmap

from htnggp.analysis.achievers import Achievers
from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.dynamics import relevant_inputs, step_counters, ticks_of
from htnggp.analysis.repositioning import find_layout
from htnggp.circuit.gates import FALSE, TRUE, Circuit, Wire
from htnggp.circuit.ground_game import fact_of
from htnggp.logic.terms import Term, signature
from htnggp.search.macro_space import MacroSpace
from htnggp.search.space import CircuitSpace, Pruning, SearchProblem
from htnggp.worlds.game_world import GameWorld

_MIN_LANDMARKS = 4
_SHORT_WALK = 4  # moves
_OPTIONS_COUNTED = 3


class PruningRules:
    """The rules for one game. `whole` is the problem of winning it. Facts are bits of a state."""

    def __init__(self, space: CircuitSpace, whole: SearchProblem, model: ActionModel) -> None:
        assert isinstance(whole.start, int)
        self._space, self._whole, self._start, self._model = space, whole, whole.start, model
        game = space.game
        relevant = relevant_inputs(game, whole.target or FALSE)
        self._irrelevant = sum(1 << n for n in range(len(game.facts)) if n + 1 not in relevant)
        idle = [n for n in range(len(game.moves)) if game.first_move_node + n not in relevant]
        self._moves = _first_only(space.circuit, game.legal, idle) if idle[1:] else None
        counters = step_counters(game, whole.start)
        ticks = ticks_of(counters)
        driven = [wire for fact, wire in enumerate(game.next) if not ticks >> fact & 1]
        # A counter that moves or effects depend on is part of the position.
        read = self._facts_under([*game.legal, *driven])
        self._clocks = [clock for one in counters if not (clock := ticks_of([one])) & read]

    def _facts_under(self, wires: Sequence[Wire]) -> int:
        cone, facts = self._space.circuit.cone(wires), len(self._space.game.facts)
        return sum(1 << node - 1 for node in cone if 0 < node <= facts)

    def macros(self) -> MacroSpace | None:
        """None unless the game has an agent, and some moves only reposition it."""
        space, invariants = self._space, self._model.invariants
        # A piece on a spot that cannot matter is still a piece, so kinds are ignored only whole.
        kinds = list(map(signature, space.game.facts))
        needed = {kind for fact, kind in enumerate(kinds) if not self._irrelevant >> fact & 1}
        ignored = sum(1 << fact for fact, kind in enumerate(kinds) if kind not in needed)
        ignored |= sum(self._clocks)
        agent, idle = invariants.agent, space.game.decode(ignored)
        steps = (
            (state - idle, after - idle) for (state, _), after in invariants.transitions.items()
        )
        if agent is None or not any(starmap(agent.is_walk, steps)):
            return None
        layout = find_layout(space.game, agent, self._start, ignored, space.budget)
        if layout and (goal := layout.goal(space.circuit, self._whole.heuristic_goal)):
            return MacroSpace(space, self._whole, self._model.world, layout, goal)
        return None

    def pruning(self, target: Wire | None) -> Pruning | None:
        """For a search for `target`, or for a win. A clock that must be waited for is kept."""
        conjuncts = self._space.circuit.conjuncts(target or self._whole.heuristic_goal)
        awaited = sum({1 << fact_of(wire) for wire in conjuncts if wire > 1 and not wire & 1})
        ending, ignored = self._facts_under([self._space.game.terminal]), self._irrelevant
        for clock in self._clocks:
            if not clock & awaited and (target is not None or ending & ~clock):
                ignored |= clock
        return Pruning(ignored, self._moves) if ignored or self._moves else None

    def prunings(self) -> list[Pruning]:
        """For the whole game, the narrowest first."""
        return list(filter(None, [self._landmark_pruning(), self.pruning(self._whole.target)]))

    def _landmark_pruning(self) -> Pruning | None:
        game, circuit, world = self._space.game, self._space.circuit, self._model.world
        landmarks = [
            wire
            for wire in circuit.conjuncts(self._whole.heuristic_goal)
            if 0 <= fact_of(wire) < len(game.facts) and self._start >> fact_of(wire) & 1 == wire & 1
        ]
        if len(landmarks) < _MIN_LANDMARKS or not _uses_up_moves(world):
            return None
        achievers, moves = Achievers(self._model), dict[Wire, list[int]]()
        for wire in landmarks:
            fact: Term = "true", game.facts[fact_of(wire)]
            ways = {
                one.move for one in achievers.of(("not", fact) if wire & 1 else fact, world.start)
            }
            moves[wire] = [number for number, move in enumerate(game.moves) if move in ways]
            if not moves[wire]:
                return None
        return Pruning(self._irrelevant, _fewest_first(circuit, game.legal, moves))


def _first_only(circuit: Circuit, legal: Sequence[Wire], moves: Sequence[int]) -> tuple[Wire, ...]:
    """Legality, where only the first legal one of these moves is allowed."""
    allowed, taken = list(legal), FALSE
    for move in moves:
        allowed[move] = circuit.both(legal[move], taken ^ 1)
        taken = circuit.either(taken, legal[move])
    return tuple(allowed)


def _uses_up_moves(world: GameWorld) -> bool:
    """Whether, along a short walk, a move once made or illegal is never legal again."""
    state = world.start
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
