"""Where moves commute, clingo chooses the set of them, and their order is found afterwards.

Each move is tried once from the start, to see what it flips and which moves it rules out. That is a
guess at what it does anywhere: a few pairs test the guess, and play tests each set.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations, permutations

from htnggp.analysis.dynamics import StepCounter, step_counters, ticks_of
from htnggp.circuit.gates import Wire
from htnggp.circuit.ground_game import set_bits
from htnggp.circuit.readings import FINAL
from htnggp.circuit.tape import transpose
from htnggp.logic.terms import Term, arguments, signature
from htnggp.search.answer_sets import Program
from htnggp.search.space import CircuitSpace, Path, Search, SearchProblem

_FEWEST_MOVES = 8
_MOST_MOVES = 5000
_PAIRS_TESTED = 128
_SHARE_THAT_MUST_AGREE = 0.9
_SETS_TRIED = 30
_SLICES = 1000


class _Effects:
    """What each of the `moves` flips, apart from counters, and which others it rules out."""

    def __init__(self, space: CircuitSpace, start: int, moves: Sequence[int], ticks: int) -> None:
        self.moves = moves
        self._space, self._start, self._ticks = space, start, ticks
        game, places = space.game, range(len(moves))
        self._after = game.successors([start] * len(moves), zip(moves))
        space.budget.spend("experiments", len(moves))
        self._flips = [(state ^ start) & ~ticks for state in self._after]
        self.flippers = list(map(set_bits, transpose(self._flips, len(game.facts))))
        legal = game.legal_tape.run(game.slices(self._after), len(moves))
        spared_by = [legal[move] for move in moves]
        self._spares = transpose(spared_by, len(moves))
        everyone = (1 << len(moves)) - 1
        self.rivals = [everyone ^ (spared_by[at] | self._spares[at] | 1 << at) for at in places]
        shared = [fact for fact, own in enumerate(self.flippers) if len(own) > 1]
        both = self._flips_of([self.flippers[fact][:2] for fact in shared])
        self.toggles = sum(
            1 << fact for fact, flips in zip(shared, both, strict=True) if not flips >> fact & 1
        )

    def _flips_of(self, pairs: Sequence[Sequence[int]]) -> list[int]:
        self._space.budget.spend("experiments", len(pairs))
        states = self._space.game.successors(
            [self._after[first] for first, _ in pairs],
            ([self.moves[second]] for _, second in pairs),
        )
        return [(state ^ self._start) & ~self._ticks for state in states]

    def commute(self) -> bool:
        drawn = (self._space.chance.sample(range(len(self.moves)), 2) for _ in range(_PAIRS_TESTED))
        pairs = [(one, other) for one, other in drawn if self._spares[one] >> other & 1]
        flips = self._flips
        expected = [(flips[a] | flips[b]) ^ (flips[a] & flips[b] & self.toggles) for a, b in pairs]
        agreed = sum(map(int.__eq__, expected, self._flips_of(pairs)))
        return agreed > 0 and agreed >= _SHARE_THAT_MUST_AGREE * len(pairs)

    def partitions(self) -> Iterator[list[list[list[int]]]]:
        """For each kind of move, the ways to cut it into groups of rivals; fewest groups first."""
        kinds: defaultdict[object, dict[int, Term]] = defaultdict(dict)
        for place, move in enumerate(map(self._space.move_term, self.moves)):
            kinds[signature(move)][place] = move
        for terms in kinds.values():
            yield sorted(filter(self._are_cliques, _groupings(terms)), key=len)

    def _are_cliques(self, groups: Iterable[Sequence[int]]) -> bool:
        for group in groups:
            members = sum(1 << place for place in group)
            if any(members & ~self.rivals[place] != 1 << place for place in group):
                return False
        return True


def _groupings(terms: dict[int, Term]) -> Iterator[list[list[int]]]:
    """By no argument, by one, by all but one, and by all."""
    arity = len(arguments(next(iter(terms.values()))))
    for size in sorted({0, min(1, arity), max(0, arity - 1), arity}):
        for positions in combinations(range(arity), size):
            groups: defaultdict[tuple[Term, ...], list[int]] = defaultdict(list)
            for place, term in terms.items():
                groups[tuple(arguments(term)[at] for at in positions)].append(place)
            yield list(groups.values())


def move_sets(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    assert isinstance(problem.start, int)
    (moves,) = space.stepper(problem).legal([problem.start])
    if not _FEWEST_MOVES <= len(moves) <= _MOST_MOVES:
        return False
    counters = step_counters(space.game, problem.start)
    effects = _Effects(space, problem.start, moves, ticks_of(counters))
    if not effects.commute():
        return False
    program, goal = Program(space.budget, seed), space.goal(problem)
    cone = space.circuit.cone([goal])
    if len(cone) + sum(own.bit_count() for own in effects.rivals) // 8 > program.room:
        return False
    literals: dict[Wire, int] = {}
    with program.building():
        chosen = [program.choice(program.true) for _ in moves]
        for place, rivals in enumerate(effects.rivals):
            space.budget.check_clock()
            for rival in set_bits(rivals & (1 << place) - 1):
                program.forbid(chosen[place], chosen[rival])
        ending = _Ending(program, effects, chosen, problem.start, counters)
        program.wire_up(space.circuit, cone, literals, lambda node: ending.literal(node - 1))
    for _ in range(_SETS_TRIED):
        found = yield from program.solve(literals[goal], chosen, _SLICES)
        if not isinstance(found, list):
            break
        yield _in_order(
            space, problem, {move for move, is_in in zip(moves, found, strict=True) if is_in}
        )
        with program.building():
            program.forbid(
                *(one if is_in else -one for one, is_in in zip(chosen, found, strict=True))
            )
    return False


class _Ending:
    """The state after the chosen moves."""

    def __init__(
        self,
        program: Program,
        effects: _Effects,
        chosen: Sequence[int],
        start: int,
        counters: Sequence[StepCounter],
    ) -> None:
        self._program, self._effects, self._chosen, self._start = program, effects, chosen, start
        self._step_of = {fact: step for own in counters for step, fact in enumerate(own.facts)}
        # Counting groups, and not moves, shows the solver that every row needs its queen.
        self._groups: list[int] = []
        for partitions in effects.partitions():
            used = [
                [program.any_of(*(chosen[place] for place in group)) for group in partition]
                for partition in partitions
                if len(partition) <= 2 * len(partitions[0])
            ]
            self._groups += used[0]
            for counted, filled in permutations(used, 2):  # as many moves as groups fill them all
                is_full = program.at_least(len(filled), counted)
                for group in filled:
                    program.forbid(is_full, -group)
        self._at_least = {0: program.true}

    def literal(self, fact: int) -> int:
        program = self._program
        if (step := self._step_of.get(fact)) is not None:
            for count in {step, step + 1} - self._at_least.keys():
                self._at_least[count] = program.at_least(count, self._groups)
            return program.all_of(self._at_least[step], -self._at_least[step + 1])
        flippers = [self._chosen[place] for place in self._effects.flippers[fact]]
        if self._effects.toggles >> fact & 1:
            flipped = reduce(self._differ, flippers)
        else:
            flipped = program.any_of(*flippers)
        return -flipped if self._start >> fact & 1 else flipped

    def _differ(self, first: int, second: int) -> int:
        program = self._program
        return program.any_of(program.all_of(first, -second), program.all_of(-first, second))


def _in_order(space: CircuitSpace, problem: SearchProblem, moves: set[int]) -> Path | None:
    """Of the moves that do not end the game, play one that leaves most of the others legal."""
    assert isinstance(problem.start, int)
    stepper, state = space.stepper(problem), problem.start
    path: Path = ()
    options = sorted(moves.intersection(stepper.legal([state])[0]))
    while options:
        space.budget.check()
        space.budget.spend("expanded", len(options))
        children, readings = zip(*stepper.play([state] * len(options), options), strict=True)
        for move, reading in zip(options, readings, strict=True):
            if space.fulfils(problem, reading):
                return space.accept(problem, (*path, move))
        left = [
            moves.intersection(legal) - {move}
            for move, legal in zip(options, stepper.legal(children), strict=True)
        ]
        going = [at for at, reading in enumerate(readings) if not reading & FINAL]
        if not going:
            break
        best = max(going, key=lambda at: len(left[at]))
        path, state, moves = (*path, options[best]), children[best], moves - {options[best]}
        options = sorted(left[best])
    return None
