"""Search over compound moves: `go-to`, then a deed. The prover judges each path it finds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from itertools import accumulate

from htnggp.analysis.repositioning import Layout
from htnggp.analysis.subgoals import Subgoal
from htnggp.errors import IllegalMoveError
from htnggp.learning.pieces import FAR, Pieces, moves_pieces
from htnggp.machine.circuit import TRUE, Wire
from htnggp.machine.ground_game import fact_wire
from htnggp.machine.tape import assemble
from htnggp.search.deeds import DeedSearch, Errand, Estimate, Outline, from_both_ends
from htnggp.search.space import CircuitSpace, Path, Quest
from htnggp.search.terrain import Aim, Step, bits
from htnggp.solver.replay import Replay

_WEIGHT = 12.0  # moves, for each deed that is still to do
_SHORTENING_WEIGHT = 3.0
_SHORTENING_SHARE = 0.5  # of the states that finding the path took
_SHORTENING_FLOOR = 40  # expansions
_SHARE_OF_BUDGET = 0.1
_MAX_MISTAKES = 3  # paths that the rules refuse, after which the terrain is no guide


class Compounds:
    """`whole` is the quest for the whole game, and `goal` is what it asks of the terrain."""

    def __init__(
        self, space: CircuitSpace, whole: Quest, replay: Replay, layout: Layout, goal: Aim
    ) -> None:
        self.layout = layout
        self._space = space
        self._whole = whole
        self._replay = replay
        self._mistakes = 0
        self._alike = _alike(layout, goal) if moves_pieces(layout.terrain) else {}
        self._blur = cache(self._blurred) if self._alike else int
        self.terrain = layout.terrain.blurred(self._blur) if self._alike else layout.terrain
        self.pieces = None
        if moves_pieces(self.terrain) and (start := self.split(whole.start)):
            self.pieces = Pieces(self.terrain, start[0], self._blurred_aim(goal), space.budget)

    def _blurred(self, facts: int) -> int:
        return sum({self._alike.get(fact, fact) for fact in bits(facts)})

    def _blurred_aim(self, aim: Aim) -> Aim:
        blur = self._blur
        clauses = [(blur(some), blur(others)) for some, others in aim.clauses]
        return Aim(blur(aim.mask), blur(aim.value), clauses, aim.places)

    def split(self, state: object) -> tuple[int, int] | None:
        """The board and the place."""
        parts = self.layout.split(state) if isinstance(state, int) else None
        return (self._blur(parts[0]), parts[1]) if parts else None

    def aim(self, wire: Wire) -> Aim | None:
        aim = self.layout.aim(self._space.circuit, wire)
        return None if aim is None else self._blurred_aim(aim)

    def arrival(self, before: int, after: int) -> Subgoal | None:
        """Where a move took the player, if it changed nothing else."""
        old, new = self.layout.split(before), self.layout.split(after)
        if old is None or new is None or old[0] != new[0]:
            return None
        fact = self.layout.places[new[1]]
        return Subgoal(fact_wire(fact), ("true", self._space.game.facts[fact]))

    def paths(self, quest: Quest) -> Generator[Path | None, None, bool]:
        """It yields as a search does. It returns whether it has tried all that there is to try."""
        start = self.split(quest.start)
        aim, guard = self.aim(quest.target or self._whole.lure), self.aim(quest.guard)
        if start is None or aim is None or guard is None:
            return False
        budget, mistakes = self._space.budget, self._mistakes
        for errand in self._errands(*start, aim, guard, quest.target == self._whole.target):
            spent = -budget.states
            for outline in self._outlines(errand):
                if self._mistakes >= _MAX_MISTAKES:
                    return False
                path = None
                if outline is not None:
                    outline = self._shortened(errand, outline, spent + budget.states)
                    path = self._judged(quest, outline)
                    self._mistakes += path is None
                spent += budget.states
                yield path
                spent -= budget.states
        return self._mistakes == mistakes

    def _errands(
        self, board: int, place: int, aim: Aim, guard: Aim, is_whole: bool
    ) -> Iterator[Errand]:
        """First with only the pieces that could fill the aim's slots, and then with all."""
        pieces = self.pieces
        if pieces is None:

            def rise(board: int, deed: Step) -> int:
                return aim.unmet(board ^ deed.flips) - aim.unmet(board)

            yield Errand(self.terrain, board, [place], aim, guard, rise)
            return
        slots = [slot for slot in aim.slots if pieces.zones(slot)]
        near = sum(zone.spots for zone in pieces.zones(aim.mask | sum(set(slots))))
        slots += [slot for slot in guard.slots if slot & near and slot not in slots]
        estimate = pieces.rise if is_whole or not slots else _toward(pieces, slots)
        if near and board & pieces.spots & ~near:
            yield Errand(self.terrain, board, [place], aim, guard, estimate, near)
        yield Errand(self.terrain, board, [place], aim, guard, estimate)

    def _outlines(self, errand: Errand) -> Iterator[Outline | None]:
        """Where the aim leaves each piece just one spot, the search can start there too."""
        budget, pieces, aim, terrain = self._space.budget, self.pieces, errand.aim, self.terrain
        if pieces and errand.among == -1 and aim.places is None and not errand.guard.mask:
            end = sum(set(aim.slots)) or pieces.spots & ~aim.mask
            end = end & pieces.spots | errand.board & ~pieces.spots
            if end.bit_count() == errand.board.bit_count() and aim.accepts(end):
                home = Aim(errand.board, errand.board, places=frozenset(errand.places))
                free = [place for place, barred in enumerate(terrain.blockers) if not end & barred]
                rise = Pieces(terrain.backward, end, home, budget).rise
                backward = Errand(terrain.backward, end, free, home, errand.guard, rise)
                return from_both_ends(errand, backward, budget, _WEIGHT)
        return DeedSearch(errand, budget, _WEIGHT).outlines()

    def _shortened(self, errand: Errand, outline: Outline, cost: int) -> Outline:
        """Search again, less greedily, for anything shorter."""
        budget = self._space.budget
        floor = _SHORTENING_FLOOR * self.terrain.places
        share = min(_SHORTENING_SHARE * cost + floor, _SHARE_OF_BUDGET * budget.states_left)
        until, deadline = budget.states + share, (1 - _SHARE_OF_BUDGET) * budget.seconds_left
        if len(outline.deeds) > 1:
            for other in DeedSearch(errand, budget, _SHORTENING_WEIGHT).outlines(outline.moves):
                if other is not None:
                    return other
                is_late = not budget.counts_states and budget.seconds_left < deadline
                if is_late or budget.states >= until:
                    break
        return outline

    def _moves(self, state: int, outline: Outline) -> Path | None:
        terrain, start = self.layout.terrain, self.layout.split(state)
        assert start is not None
        board, place = start
        moves: list[int] = []
        for deed in (*outline.deeds, None):
            walk, visited = terrain.route(board, place, deed.start if deed else outline.place)
            self._space.budget.spend("reachability", visited)
            if walk is None:
                return None
            moves += walk
            if deed is not None:
                step = next(self._instances(deed, board), None)
                if step is None:
                    return None
                moves.append(step.move)
                board, place = board ^ step.flips, step.end
        return tuple(moves)

    def _instances(self, deed: Step, board: int) -> Iterator[Step]:
        for step in self.layout.terrain.steps_from[deed.start]:
            is_like = step.end == deed.end and self._blur(step.flips) == deed.flips
            if is_like and board & step.mask == step.value:
                yield step

    def _judged(self, quest: Quest, outline: Outline) -> Path | None:
        """The outline's moves, if by the rules they fulfil the quest."""
        assert isinstance(quest.start, int)
        game, path = self._space.game, self._moves(quest.start, outline)
        if not path:
            return None
        moves = map(self._space.move_term, path)
        try:
            played = accumulate(moves, self._replay.step, initial=game.decode(quest.start))
            states = list(map(game.encode, played))
        except IllegalMoveError:
            return None
        won = TRUE if self._whole.target else self._whole.lure
        wires = [quest.guard, quest.target or game.terminal, game.terminal, won]
        kept, reached, over, good = assemble(self._space.circuit, wires).run(
            game.slices(states), len(states)
        )
        last = 1 << len(path)
        return path if kept == 2 * last - 1 and last & reached & (~over | good) else None


def _toward(pieces: Pieces, slots: Sequence[int]) -> Estimate:
    distance = cache(lambda board: pieces.distance(board, slots))

    def rise(board: int, deed: Step) -> int | None:
        after = board ^ deed.flips
        if pieces.rise(board, deed) is None or distance(after) >= FAR:
            return None
        return distance(after) - distance(board)

    return rise


def _alike(layout: Layout, goal: Aim) -> dict[int, int]:
    """Named pieces are one class if the goal never tells them apart. Maps each to the first."""
    barred: defaultdict[int, list[int]] = defaultdict(list)
    for place, facts in enumerate(layout.terrain.blockers):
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
