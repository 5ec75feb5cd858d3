"""Random playouts: how fast a game runs, how long it lasts, and how it scores."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame
from htnggp.errors import LimitError
from htnggp.worlds.engine import Engine

_SHARE_FOR_NEW_GAMES = 0.9  # the rest of the budget lets the games under way end
_GATES_PER_CALL = 2_000_000
_CIRCUIT_LANES = 1024


@dataclass
class Tally:
    """What one thread has played. Games that are cut off count in `moves` and `unfinished`."""

    moves: int = 0
    games: int = 0
    dead_ends: int = 0
    unfinished: int = 0
    points: Counter[int] = field(default_factory=Counter)


@dataclass(frozen=True)
class Simulation:
    """What playouts found. `mean_length` is None if a game was cut off, as it would be low."""

    machine: str
    states: int
    seconds: float
    states_per_second: float
    playouts: int
    dead_ends: int
    unfinished: int
    mean_length: float | None
    mean_scores: list[float] | None


def simulate(engine: Engine, budget: Budget, seed: int = 0, jobs: int = 1) -> Simulation:
    """Play random games until the budget is spent, on the circuit if the game grounds."""
    start = engine.prover.initial(budget.check_clock)
    # A step of the circuit is 1,024 states, which a small limit on states cannot hold.
    is_small = budget.states_left <= 1000 * _CIRCUIT_LANES
    is_over = engine.prover.is_terminal(start, budget.check_clock)
    game = None if is_small or is_over else engine.ground(start, budget)
    if game is None:
        started, tallies = monotonic(), [_play_by_prover(engine, budget, random.Random(seed))]
    else:
        started, tallies = _play_by_circuit(game, game.encode(start), budget, seed, jobs)
    seconds = monotonic() - started
    moves, games, dead_ends, unfinished = (
        sum(getattr(tally, name) for tally in tallies)
        for name in ("moves", "games", "dead_ends", "unfinished")
    )
    points = sum((tally.points for tally in tallies), Counter[int]())
    roles = range(len(engine.rulebook.roles))
    return Simulation(
        machine="prover" if game is None else "circuit",
        states=moves,
        seconds=round(seconds, 3),
        states_per_second=round(moves / seconds),
        playouts=games,
        dead_ends=dead_ends,
        unfinished=unfinished,
        mean_length=round(moves / (games + dead_ends), 3) if games and not unfinished else None,
        mean_scores=[round(points[role] / games, 3) for role in roles] if games else None,
    )


def _rounds(budget: Budget) -> Iterator[bool]:
    """Whether to start new games, for as long as the budget lasts."""
    seconds, states = budget.seconds_left, budget.states_left
    reserve = 1 - _SHARE_FOR_NEW_GAMES
    with suppress(LimitError):
        while True:
            budget.check()
            has_time = budget.seconds_left >= seconds * reserve
            yield has_time and budget.states_left >= states * reserve


def _play_by_prover(engine: Engine, budget: Budget, chance: random.Random) -> Tally:
    prover, tally, check = engine.prover, Tally(), budget.check_clock
    state, length = prover.initial(), 0
    with suppress(LimitError):
        for restarts in _rounds(budget):
            if legal := prover.joint_options(state, check):
                state = prover.next(state, [chance.choice(moves) for moves in legal], check)
                length += 1
                budget.spend("expanded")
                continue
            if prover.is_terminal(state, check):
                scores = [prover.score(state, role, check) for role in prover.roles]
                tally.games += 1
                tally.points.update(dict(enumerate(scores)))
            else:
                tally.dead_ends += 1
            tally.moves += length
            state, length, was_empty = prover.initial(), 0, not length
            if was_empty or not restarts:
                break
    tally.moves += length
    tally.unfinished = int(length > 0)
    return tally


def _play_by_circuit(
    game: GroundGame, start: int, budget: Budget, seed: int, jobs: int
) -> tuple[float, list[Tally]]:
    """When play began, and each thread's tally."""
    import numpy as np

    from htnggp.circuit import simulator_kernels as kernels
    from htnggp.circuit.native import warm_up

    facts = np.array([-(start >> bit & 1) for bit in range(len(game.facts))], dtype=np.int64)
    gates = len(game.view_tape.instructions) + len(game.next_tape.instructions) + len(game.moves)
    longest, period = _GATES_PER_CALL // (gates + 200) + 1, len(game.turns) or 1

    def play(work: kernels.Workspace) -> Tally:
        playing = work.masks[kernels.PLAYING]
        playing[:], work.memory[1 : 1 + len(facts)] = ~playing, facts.view(np.uint64)[:, None]
        counts = np.zeros(kernels.FIRST_SCORE + len(work.payouts), dtype=np.int64)
        for restarts in _rounds(budget):
            steps = min(longest, budget.states_left // (20 * jobs * _CIRCUIT_LANES) + 1)
            before = counts[kernels.MOVES]
            if budget.states_left >= jobs * _CIRCUIT_LANES:
                kernels.play(work, facts, counts, period, steps, restarts)
            budget.spend("expanded", moves := int(counts[kernels.MOVES] - before))
            is_stuck = not moves and (steps > len(game.moves_of) or not restarts)
            if is_stuck or not (restarts or playing.any()):
                break
        _, moves, games, dead_ends, *paid = counts.tolist()
        tally = Tally(moves, games, dead_ends, int(np.unpackbits(playing.view(np.uint8)).sum()))
        for (role, score), times in zip(work.payouts.tolist(), paid, strict=True):
            tally.points[role] += score * times
        return tally

    workspaces = [kernels.workspace(game, seed, job) for job in range(jobs)]
    warm_up(budget, lambda: kernels.play(workspaces[0], facts, facts, period, 0, True))  # no steps
    budget.report("playing at random")
    started = monotonic()
    with ThreadPoolExecutor(jobs) as threads:
        return started, list(threads.map(play, workspaces))
