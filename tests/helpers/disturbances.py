"""Episodes in which an agent meets the same kind of fault twice."""

import random
from collections.abc import Callable
from typing import NamedTuple

import htnggp

_STATES = 100_000


class Episode(NamedTuple):
    """`disturbed` gives the state that the agent sees at the first fault or the second, if due."""

    game: htnggp.Game
    disturbed: Callable[[int, int, htnggp.State], htnggp.State | None]  # fault, moves made, state


def meddled_with(sheet: str, seed: int) -> Episode:
    """Someone makes six random moves, after the agent's third and after its sixth."""
    game = htnggp.Game(sheet)

    def disturbed(fault: int, moves: int, state: htnggp.State) -> htnggp.State | None:
        if moves < 3 * (fault + 1):
            return None
        chance, seen = random.Random(f"{seed} {fault}"), {state}
        for _ in range(6):
            options = [game.next_state(state, move) for move in game.legal_moves(state)]
            fresh = [one for one in options if one not in seen and not game.is_terminal(one)]
            seen.add(state := chance.choice(fresh or [state]))
        return state

    return Episode(game, disturbed)


def doors_that_slam(maze, style: str) -> Episode:
    """A door three steps ahead locks, and its key turns up three steps back."""
    steps = [(1 + 2 * fault) * len(maze.route) // 5 for fault in range(2)]
    keys, places, doors = (
        [maze.name(maze.route[step + offset], style) for step in steps] for offset in (-3, 0, 3)
    )
    game = htnggp.Game(f"{maze.sheet(style)} (opens k0 {doors[0]}) (opens k1 {doors[1]})")

    def disturbed(fault: int, moves: int, state: htnggp.State) -> htnggp.State | None:
        news = f"(locked {doors[fault]})", f"(key k{fault} {keys[fault]})"
        return game.state([*state, *news]) if f"(at {places[fault]})" in state else None

    return Episode(game, disturbed)


class Repairs(NamedTuple):
    """An agent's plans at the two faults. `control` mends the second with nothing learned."""

    first: htnggp.Plan
    second: htnggp.Plan
    control: htnggp.Plan


def repairs_in(episode: Episode) -> Repairs:
    game, plans, moves = episode.game, [], 0
    agent, state = htnggp.Agent(game, states=_STATES), game.initial_state
    while not game.is_terminal(state):
        surprise = episode.disturbed(len(plans), moves, state) if len(plans) < 2 else None
        if surprise and plans:
            control = htnggp.repair(game, agent.plan, state=surprise, states=_STATES)
        move = agent.act(surprise or state)
        plans += [agent.plan] if surprise else []
        state, moves = game.next_state(surprise or state, move), moves + 1
    assert game.score(state) == 100
    return Repairs(*plans, control)
