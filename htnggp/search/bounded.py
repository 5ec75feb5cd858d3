"""Bounded planning (Kautz and Selman 1992): the circuit is unrolled, and clingo picks the moves."""

from __future__ import annotations

from htnggp.circuit.gates import Wire
from htnggp.search.answer_sets import Program
from htnggp.search.space import CircuitSpace, Search, SearchProblem

_SLICES_PER_HORIZON = 3
_GROWTH = 1.3


def bounded_planning(space: CircuitSpace, problem: SearchProblem, seed: int) -> Search:
    """A plan may be shorter than the horizon, so horizons can be skipped and hard ones left."""
    assert isinstance(problem.start, int)
    game, circuit, goal = space.game, space.circuit, space.goal(problem)
    seeing = circuit.cone([goal, game.terminal, *game.legal])
    moving = sorted(set(circuit.cone(game.next)) - set(seeing))
    program = Program(space.budget, seed)
    true = program.true
    facts = [true if problem.start >> fact & 1 else -true for fact in range(len(game.facts))]
    done, horizon = -true, 1
    steps: list[list[int]] = []
    while program.room > len(seeing) + len(moving):
        literals: dict[Wire, int] = {}
        with program.building():
            program.wire_up(circuit, seeing, literals, [0, *facts].__getitem__)
            done = program.any_of(done, literals[goal])
            program.forbid(-done, literals[game.terminal])
            moves = [program.choice(program.all_of(literals[one], -done)) for one in game.legal]
            program.forbid(program.at_least(2, moves))
            program.forbid(-done, *(-move for move in moves))
            program.wire_up(circuit, moving, literals, [0, *facts, *moves].__getitem__)
        facts = [literals[wire] for wire in game.next]
        if len(steps) >= horizon:
            asked = [move for step in steps for move in step]
            found = yield from program.solve(done, asked, _SLICES_PER_HORIZON)
            if isinstance(found, list):
                path = tuple(at % len(moves) for at, is_made in enumerate(found) if is_made)
                yield space.accept(problem, path)
                break
            horizon = int(horizon * _GROWTH) + 1
        steps.append(moves)
        yield None
    return False
