"""Run one search by itself, with no planner around it."""

from htnggp.budget import Budget
from htnggp.search.space import CircuitSpace
from htnggp.worlds.game import engine_of


def space_of(game, bound=100):
    engine = engine_of(game)
    ground = engine.ground(engine.prover.initial(), Budget())
    return CircuitSpace(ground, Budget.unlimited(), bound, 0), ground.encode(
        engine.prover.initial()
    )


def finish(search):
    """The first path, or else whether the search saw every state."""
    try:
        while (path := next(search)) is None:
            pass
    except StopIteration as end:
        return end.value
    return path
