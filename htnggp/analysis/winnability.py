"""Whether a game is strongly or weakly winnable (Genesereth, Love and Pell 2005), by exhausting it.

It is strongly winnable if some role can force its highest goal value, and weakly winnable if each
role can get its own when all cooperate. With one role, the two are the same.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import product

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame
from htnggp.circuit.tape import transpose
from htnggp.model.analysis import Winnability

_MAX_WORK = 40_000_000  # transitions, times the size of a state


def winnability(game: GroundGame, start: int, budget: Budget) -> Winnability | None:
    """None if the game is too large."""
    roles, terminal = range(len(game.moves_of)), len(game.moves)
    best_outputs = [terminal + 1 + sum(map(len, game.scores[:role])) for role in roles]
    won: list[list[int]] = [[] for _ in roles]
    parents: defaultdict[int, list[tuple[int, tuple[int, ...]]]] = defaultdict(list)
    replies: list[defaultdict[tuple[int, int], int]] = [defaultdict(int) for _ in roles]
    layer, seen, room = (
        [start],
        {start},
        min(_MAX_WORK // (len(game.facts) + 100), budget.states_left),
    )
    while layer:
        budget.check_clock()
        steps = []
        views = transpose(game.view_tape.run(game.slices(layer), len(layer)), len(layer))
        for state, view in zip(layer, views, strict=True):
            for role in roles:
                if view >> terminal & 1 and game.scores[role] and view >> best_outputs[role] & 1:
                    won[role].append(state)
            legal = [[move for move in own if view >> move & 1] for own in game.moves_of]
            for joint in () if view >> terminal & 1 else product(*legal):
                steps.append((state, joint))
                if len(steps) > room:
                    return None
        room -= len(steps)
        budget.spend("expanded", len(steps))
        children = game.successors([state for state, _ in steps], (joint for _, joint in steps))
        layer = []
        for (state, joint), child in zip(steps, children, strict=True):
            parents[child].append((state, joint))
            for role in roles:
                replies[role][state, joint[role]] += 1
            if child not in seen:
                seen.add(child)
                layer.append(child)
    for role in roles:
        forced, pending = set(won[role]), list(won[role])
        while pending:
            for state, joint in parents[pending.pop()]:
                replies[role][state, joint[role]] -= 1
                if not replies[role][state, joint[role]] and state not in forced:
                    forced.add(state)
                    pending.append(state)
        if start in forced:
            return "strongly winnable"
    return "weakly winnable" if all(won) else "not winnable"
