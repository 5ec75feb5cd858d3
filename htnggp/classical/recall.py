"""Plays one level by a library's entry, and gives the tree of the win or the cause of the loss."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from htnggp.budget import Budget
from htnggp.classical.diagnosis import failure_of
from htnggp.classical.dispatch import Dispatcher
from htnggp.classical.level import Level
from htnggp.classical.problems import ClassicalProblem
from htnggp.classical.shortening import other_plays, reordered, trimmed
from htnggp.classical.trees import TreeBuilder
from htnggp.classical.world import ClassicalWorld
from htnggp.htn.derivations import Derivation
from htnggp.logic.terms import Term
from htnggp.model.library import Agenda
from htnggp.model.plan import Failure
from htnggp.model.tasks import Method
from htnggp.model.tree import Origin

_SHARE_FOR_REORDERING, _STATES_FOR_REORDERING = 0.2, 300_000


def by_methods(
    problem: ClassicalProblem,
    methods: Sequence[Method],
    agenda: Agenda,
    budget: Budget,
    *,
    spell: Callable[[Term], Term] = lambda literal: literal,
    origin: Origin = "method",
    shorten: bool = True,
) -> Derivation | Failure:
    """A finished derivation of `win`. `spell` writes the literals of its constraints."""
    level = Level(ClassicalWorld(problem, budget), methods)
    dispatcher = Dispatcher(level, methods, agenda)
    play = dispatcher.play()
    if play.unmet:
        return failure_of(level, dispatcher.methods, play)
    segments = trimmed(dispatcher.methods, play.segments)
    if shorten:
        with budget.briefly(_SHARE_FOR_REORDERING, _STATES_FOR_REORDERING):
            for shorter in other_plays(dispatcher, segments):
                segments = shorter
            segments = reordered(dispatcher.methods, segments)
    return TreeBuilder(level.routes, origin, spell).root(segments)
