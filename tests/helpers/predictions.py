"""How well learned operators predict playouts that the learner never saw."""

import random
from collections.abc import Sequence

from htnggp.analysis.action_model import ActionModel
from htnggp.budget import Budget
from htnggp.logic.terms import Facts, Term
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.engine import Engine
from htnggp.worlds.game_world import GameWorld

Transition = tuple[Facts, set[Term], Term, Facts]


LONGEST_PLAYOUT = 200


def held_out(engine: Engine, count: int = 1000) -> list[Transition]:
    world, chance = GameWorld(engine, Budget.unlimited()), random.Random("held out")
    state, length, transitions = world.start, 0, list[Transition]()
    while len(transitions) < count:
        legal = world.legal(state)
        if not legal or length == LONGEST_PLAYOUT:
            state, length = world.start, 0
            continue
        move = chance.choice(legal)
        transitions.append((state, set(legal), move, world.experiment(state, move)))
        state, length = transitions[-1][-1], length + 1
    return transitions


def accuracy(
    engine: Engine, operators: Sequence[LearnedOperator], transitions: Sequence[Transition]
) -> float:
    predictor = ActionModel(GameWorld(engine, Budget.unlimited()), operators)
    right = sum(
        predictor.legal(state) == legal and predictor.next(state, move) == after
        for state, legal, move, after in transitions
    )
    return right / len(transitions)
