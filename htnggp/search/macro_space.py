"""Search over compound moves: `go-to`, then a deed. The prover judges each path it finds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from itertools import accumulate

from htnggp.analysis.agent_abstraction import CnfGoal, GroundOperator, bits
from htnggp.analysis.repositioning import Layout
from htnggp.analysis.subgoals import Subgoal
from htnggp.circuit.gates import TRUE, Wire
from htnggp.circuit.ground_game import fact_wire
from htnggp.circuit.tape import assemble
from htnggp.errors import IllegalMoveError
from htnggp.heuristics.matching import FAR, MatchingHeuristic, moves_pieces
from htnggp.search.macro_search import (
    AbstractPlan,
    Estimate,
    MacroProblem,
    WeightedAStar,
    from_both_ends,
)
from htnggp.search.space import CircuitSpace, Path, SearchProblem
from htnggp.worlds.game_world import GameWorld

_WEIGHT = 12.0  # moves, for each deed that is still to do
_SHORTENING_WEIGHT = 3.0
_SHORTENING_SHARE = 0.5  # of the states that finding the path took
_SHORTENING_FLOOR = 40  # expansions
_SHARE_OF_BUDGET = 0.1
_MAX_MISTAKES = 3  # paths that the rules refuse, after which the terrain is no guide


class MacroSpace:
    """`whole` is the quest for the whole game, and `goal` is what it asks of the terrain."""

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
        self._mistakes = 0
        self._alike = _alike(layout, goal) if moves_pieces(layout.abstraction) else {}
        self._blur = cache(self._blurred) if self._alike else int
        self.abstraction = (
            layout.abstraction.blurred(self._blur) if self._alike else layout.abstraction
        )
        self.pieces = None
        if moves_pieces(self.abstraction) and (start := self.split(whole.start)):
            self.pieces = MatchingHeuristic(
                self.abstraction, start[0], self._blurred_aim(goal), space.budget
            )

    def _blurred(self, facts: int) -> int:
        return sum({self._alike.get(fact, fact) for fact in bits(facts)})

    def _blurred_aim(self, aim: CnfGoal) -> CnfGoal:
        blur = self._blur
        clauses = [(blur(some), blur(others)) for some, others in aim.clauses]
        return CnfGoal(blur(aim.mask), blur(aim.value), clauses, aim.places)

    def split(self, state: object) -> tuple[int, int] | None:
        """The board and the place."""
        parts = self.layout.split(state) if isinstance(state, int) else None
        return (self._blur(parts[0]), parts[1]) if parts else None

    def aim(self, wire: Wire) -> CnfGoal | None:
        aim = self.layout.aim(self._space.circuit, wire)
        return None if aim is None else self._blurred_aim(aim)

    def arrival(self, before: int, after: int) -> Subgoal | None:
        """Where a move took the player, if it changed nothing else."""
        old, new = self.layout.split(before), self.layout.split(after)
        if old is None or new is None or old[0] != new[0]:
            return None
        fact = self.layout.places[new[1]]
        return Subgoal(fact_wire(fact), ("true", self._space.game.facts[fact]))

    def paths(self, problem: SearchProblem) -> Generator[Path | None, None, bool]:
        """It yields as a search does. It returns whether it has tried all that there is to try."""
        start = self.split(problem.start)
        aim, maintain = (
            self.aim(problem.target or self._whole.heuristic_goal),
            self.aim(problem.maintain),
        )
        if start is None or aim is None or maintain is None:
            return False
        budget, mistakes = self._space.budget, self._mistakes
        for subproblem in self._subproblems(
            *start, aim, maintain, problem.target == self._whole.target
        ):
            spent = -budget.states
            for abstract in self._plans(subproblem):
                if self._mistakes >= _MAX_MISTAKES:
                    return False
                path = None
                if abstract is not None:
                    abstract = self._shortened(subproblem, abstract, spent + budget.states)
                    path = self._judged(problem, abstract)
                    self._mistakes += path is None
                spent += budget.states
                yield path
                spent -= budget.states
        return self._mistakes == mistakes

    def _subproblems(
        self, board: int, place: int, aim: CnfGoal, maintain: CnfGoal, is_whole: bool
    ) -> Iterator[MacroProblem]:
        """First with only the pieces that could fill the aim's slots, and then with all."""
        pieces = self.pieces
        if pieces is None:

            def rise(board: int, macro: GroundOperator) -> int:
                return aim.unmet(board ^ macro.flips) - aim.unmet(board)

            yield MacroProblem(self.abstraction, board, [place], aim, maintain, rise)
            return
        slots = [slot for slot in aim.slots if pieces.zones(slot)]
        near = sum(zone.spots for zone in pieces.zones(aim.mask | sum(set(slots))))
        slots += [slot for slot in maintain.slots if slot & near and slot not in slots]
        estimate = pieces.rise if is_whole or not slots else _toward(pieces, slots)
        if near and board & pieces.spots & ~near:
            yield MacroProblem(self.abstraction, board, [place], aim, maintain, estimate, near)
        yield MacroProblem(self.abstraction, board, [place], aim, maintain, estimate)

    def _plans(self, subproblem: MacroProblem) -> Iterator[AbstractPlan | None]:
        """Where the aim leaves each piece just one spot, the search can start there too."""
        budget, pieces, aim, abstraction = (
            self._space.budget,
            self.pieces,
            subproblem.aim,
            self.abstraction,
        )
        if (
            pieces
            and subproblem.among == -1
            and aim.places is None
            and not subproblem.maintain.mask
        ):
            end = sum(set(aim.slots)) or pieces.spots & ~aim.mask
            end = end & pieces.spots | subproblem.board & ~pieces.spots
            if end.bit_count() == subproblem.board.bit_count() and aim.accepts(end):
                home = CnfGoal(
                    subproblem.board, subproblem.board, places=frozenset(subproblem.places)
                )
                free = [
                    place for place, barred in enumerate(abstraction.blockers) if not end & barred
                ]
                rise = MatchingHeuristic(abstraction.backward, end, home, budget).rise
                backward = MacroProblem(
                    abstraction.backward, end, free, home, subproblem.maintain, rise
                )
                return from_both_ends(subproblem, backward, budget, _WEIGHT)
        return WeightedAStar(subproblem, budget, _WEIGHT).plans()

    def _shortened(
        self, subproblem: MacroProblem, abstract: AbstractPlan, cost: int
    ) -> AbstractPlan:
        """Search again, less greedily, for anything shorter."""
        budget = self._space.budget
        floor = _SHORTENING_FLOOR * self.abstraction.places
        share = min(_SHORTENING_SHARE * cost + floor, _SHARE_OF_BUDGET * budget.states_left)
        until, deadline = budget.states + share, (1 - _SHARE_OF_BUDGET) * budget.seconds_left
        if len(abstract.macros) > 1:
            for other in WeightedAStar(subproblem, budget, _SHORTENING_WEIGHT).plans(
                abstract.moves
            ):
                if other is not None:
                    return other
                is_late = not budget.counts_states and budget.seconds_left < deadline
                if is_late or budget.states >= until:
                    break
        return abstract

    def _moves(self, state: int, abstract: AbstractPlan) -> Path | None:
        abstraction, start = self.layout.abstraction, self.layout.split(state)
        assert start is not None
        board, place = start
        moves: list[int] = []
        for macro in (*abstract.macros, None):
            walk, visited = abstraction.route(
                board, place, macro.start if macro else abstract.place
            )
            self._space.budget.spend("reachability", visited)
            if walk is None:
                return None
            moves += walk
            if macro is not None:
                step = next(self._instances(macro, board), None)
                if step is None:
                    return None
                moves.append(step.move)
                board, place = board ^ step.flips, step.end
        return tuple(moves)

    def _instances(self, macro: GroundOperator, board: int) -> Iterator[GroundOperator]:
        for step in self.layout.abstraction.steps_from[macro.start]:
            is_like = step.end == macro.end and self._blur(step.flips) == macro.flips
            if is_like and board & step.mask == step.value:
                yield step

    def _judged(self, problem: SearchProblem, abstract: AbstractPlan) -> Path | None:
        """The outline's moves, if by the rules they fulfil the quest."""
        assert isinstance(problem.start, int)
        game, path = self._space.game, self._moves(problem.start, abstract)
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
        kept, reached, over, good = assemble(self._space.circuit, wires).run(
            game.slices(states), len(states)
        )
        last = 1 << len(path)
        return path if kept == 2 * last - 1 and last & reached & (~over | good) else None


def _toward(pieces: MatchingHeuristic, slots: Sequence[int]) -> Estimate:
    distance = cache(lambda board: pieces.distance(board, slots))

    def rise(board: int, macro: GroundOperator) -> int | None:
        after = board ^ macro.flips
        if pieces.rise(board, macro) is None or distance(after) >= FAR:
            return None
        return distance(after) - distance(board)

    return rise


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
