"""Solves the circuit's search problems by macro actions, and turns the plans back into moves.

The rules judge each path that it finds.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate
from math import inf

from htnggp.analysis.agent_abstraction import CnfGoal, GroundOperator, bits
from htnggp.analysis.repositioning import Layout
from htnggp.circuit.gates import TRUE, Wire
from htnggp.circuit.tape import assemble
from htnggp.errors import IllegalMoveError
from htnggp.heuristics.matching import MatchingHeuristic, moves_pieces
from htnggp.search.macro_search import (
    AbstractPlan,
    MacroProblem,
    Rise,
    WeightedAStar,
    from_both_ends,
    rise_of,
)
from htnggp.search.space import CircuitSpace, Path, SearchProblem
from htnggp.worlds.game_world import GameWorld

_WEIGHT = 12.0  # moves, for each macro action that is still to do
_SHORTENING_WEIGHT = 3.0
_SHORTENING_SHARE = 0.5  # of the states that finding the path took
_SHORTENING_FLOOR = 40  # expansions
_SHARE_OF_BUDGET = 0.1
_MAX_MISTAKES = (
    3  # paths that the rules refuse, after which the abstraction is no guide to a problem
)


class MacroSpace:
    """One game's abstraction, with the `matching` heuristic if its macro actions move pieces.

    `whole` is the problem of the whole game, and `goal` is what that asks of the board.
    """

    def __init__(
        self,
        space: CircuitSpace,
        whole: SearchProblem,
        world: GameWorld,
        layout: Layout,
        goal: CnfGoal,
    ) -> None:
        self.layout = layout
        self._space = space
        self._whole = whole
        self._world = world
        # Pieces that are alike get one name, so that swapping them makes no new state.
        alike = _alike(layout, goal) if moves_pieces(layout.abstraction) else {}
        self._blur = cache(lambda facts: sum({alike.get(fact, fact) for fact in bits(facts)}))
        self.abstraction = layout.abstraction.blurred(self._blur) if alike else layout.abstraction
        self.matching = None
        if moves_pieces(self.abstraction) and (start := self.split(whole.start)):
            goal = goal.blurred(self._blur)
            self.matching = MatchingHeuristic(self.abstraction, start[0], goal, space.budget)

    def split(self, state: object) -> tuple[int, int] | None:
        """The board and the place."""
        parts = self.layout.split(state) if isinstance(state, int) else None
        return (self._blur(parts[0]), parts[1]) if parts else None

    def goal(self, wire: Wire) -> CnfGoal | None:
        goal = self.layout.goal(self._space.circuit, wire)
        return None if goal is None else goal.blurred(self._blur)

    def paths(self, problem: SearchProblem) -> Generator[Path | None, None, bool]:
        """It yields as a search does. It returns whether it has tried all that there is to try."""
        start, maintain = self.split(problem.start), self.goal(problem.maintain)
        goal = self.goal(problem.target or self._whole.heuristic_goal)
        if start is None or goal is None or maintain is None:
            return False
        budget, mistakes = self._space.budget, 0
        is_whole = problem.target == self._whole.target
        for abstract in self._abstract_problems(*start, goal, maintain, is_whole):
            spent = -budget.states
            for plan in self._plans(abstract):
                if mistakes >= _MAX_MISTAKES:
                    return False
                path = None
                if plan is not None:
                    plan = self._shortened(abstract, plan, spent + budget.states)
                    path = self._judged(problem, plan)
                    mistakes += path is None
                spent += budget.states
                yield path
                spent -= budget.states
        return not mistakes

    def _abstract_problems(
        self, board: int, place: int, goal: CnfGoal, maintain: CnfGoal, is_whole: bool
    ) -> Iterator[MacroProblem]:
        """First with only the pieces that could fill the goal's slots, and then with all."""
        problem = partial(MacroProblem, self.abstraction, board, [place], goal, maintain)
        if (matching := self.matching) is None:
            yield problem(rise_of(goal.unmet))
            return
        slots = [slot for slot in goal.slots if matching.zones(slot)]
        near = sum(zone.spots for zone in matching.zones(goal.mask | sum(set(slots))))
        slots += [slot for slot in maintain.slots if slot & near and slot not in slots]
        rise = matching.rise if is_whole or not slots else _toward(matching, slots)
        if near and board & matching.spots & ~near:
            yield problem(rise, near)
        yield problem(rise)

    def _plans(self, problem: MacroProblem) -> Iterator[AbstractPlan | None]:
        """Where the goal leaves each piece just one spot, the search can start there too."""
        abstraction, board, places, goal, maintain, _, among = problem
        budget, matching = self._space.budget, self.matching
        if matching and among == -1 and goal.places is None and not maintain.mask:
            end = sum(set(goal.slots)) or matching.spots & ~goal.mask
            end = end & matching.spots | board & ~matching.spots
            if end.bit_count() == board.bit_count() and goal.accepts(end):
                home = CnfGoal(board, board, places=frozenset(places))
                free = [at for at, barred in enumerate(abstraction.blockers) if not end & barred]
                rise = MatchingHeuristic(abstraction.backward, end, home, budget).rise
                backward = MacroProblem(abstraction.backward, end, free, home, maintain, rise)
                return from_both_ends(problem, backward, budget, _WEIGHT)
        return WeightedAStar(problem, budget, _WEIGHT).plans()

    def _shortened(self, problem: MacroProblem, plan: AbstractPlan, cost: int) -> AbstractPlan:
        """Search again, less greedily, for anything shorter."""
        budget = self._space.budget
        floor = _SHORTENING_FLOOR * self.abstraction.places
        share = min(_SHORTENING_SHARE * cost + floor, _SHARE_OF_BUDGET * budget.states_left)
        until, deadline = budget.states + share, budget.deadline(_SHARE_OF_BUDGET)
        if len(plan.macros) > 1:
            for other in WeightedAStar(problem, budget, _SHORTENING_WEIGHT).plans(plan.moves):
                if other is not None or budget.seconds > deadline or budget.states >= until:
                    return other or plan
        return plan

    def _moves(self, state: int, plan: AbstractPlan) -> Path | None:
        abstraction, start = self.layout.abstraction, self.layout.split(state)
        assert start is not None
        board, place = start
        moves: list[int] = []
        for macro in (*plan.macros, None):
            end = macro.start if macro else plan.place
            if (walk := abstraction.route(board, place, end, self._space.budget)) is None:
                return None
            moves += walk
            if macro is not None:
                if (step := next(self._instances(macro, board), None)) is None:
                    return None
                moves.append(step.move)
                board, place = board ^ step.flips, step.end
        return tuple(moves)

    def _instances(self, macro: GroundOperator, board: int) -> Iterator[GroundOperator]:
        for step in self.layout.abstraction.steps_from[macro.start]:
            is_like = step.end == macro.end and self._blur(step.flips) == macro.flips
            if is_like and board & step.mask == step.value:
                yield step

    def _judged(self, problem: SearchProblem, plan: AbstractPlan) -> Path | None:
        """The plan's moves, if by the rules they solve the problem."""
        assert isinstance(problem.start, int)
        game, path = self._space.game, self._moves(problem.start, plan)
        if not path:
            return None
        moves = map(self._space.move_term, path)
        try:
            played = accumulate(moves, self._world.step, initial=game.decode(problem.start))
            states = list(map(game.encode, played))
        except IllegalMoveError:
            return None
        won = TRUE if self._whole.target else self._whole.heuristic_goal
        wires = [problem.maintain, problem.target or game.terminal, game.terminal, won]
        tape = assemble(self._space.circuit, wires)
        kept, reached, over, good = tape.run(game.slices(states), len(states))  # a bit a state
        last = 1 << len(path)
        return path if kept == 2 * last - 1 and last & reached & (~over | good) else None


def _toward(matching: MatchingHeuristic, slots: Sequence[int]) -> Rise:
    """The distance to just these slots, with the deadlocks of the whole game."""
    rise = rise_of(cache(partial(matching.distance, slots)))
    return lambda board, macro: rise(board, macro) if matching.rise(board, macro) < inf else inf


def _alike(layout: Layout, goal: CnfGoal) -> dict[int, int]:
    """Named pieces are one class if the goal never tells them apart. Maps each to the first."""
    barred: defaultdict[int, list[int]] = defaultdict(list)
    for place, facts in enumerate(layout.abstraction.blockers):
        for fact in bits(facts):
            barred[fact].append(place)
    classes: defaultdict[tuple[int, ...], int] = defaultdict(int)
    for fact, places in barred.items():
        classes[tuple(places)] |= fact
    groups = [group for group in classes.values() if group.bit_count() > 1]
    parts = [goal.mask, *(part for clause in goal.clauses for part in clause)]
    if any(part & group not in (0, group) for group in groups for part in parts):
        return {}
    return {fact: group & -group for group in groups for fact in bits(group)}
