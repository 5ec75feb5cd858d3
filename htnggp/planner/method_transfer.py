"""Wins a game that the library does not know with another game's methods, and with no search."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from math import inf

from htnggp.analysis.recognition import views_of
from htnggp.classical.conditions import UnsupportedError
from htnggp.classical.from_games import game_problem
from htnggp.classical.problems import ClassicalProblem
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, TRUE
from htnggp.htn.derivations import Derivation
from htnggp.learning.chains.steps import stepping_methods
from htnggp.learning.library import Library, contents_of, entry_for
from htnggp.learning.operators.assumptions import assumed_operators
from htnggp.logic.terms import Signature
from htnggp.model.analogies import Analogy
from htnggp.model.library import Entry
from htnggp.model.operators import LearnedOperator
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.recalling import by_agenda
from htnggp.transfer.action_models import Translation, dynamics_of
from htnggp.transfer.copies import copies
from htnggp.transfer.cousins import Cousin, Target
from htnggp.transfer.roles import place_left

_SHARE = 0.4  # of the budget, where search can take over
_SHARE_FOR_READING, _SECONDS_FOR_READING = 0.2, 3  # a goal's rule may have countless ways to hold
_MOST_COUSINS = 3
_SMALL_GAME = 150  # terms. Reading a larger game takes time, so it needs a source of like size.


def method_sources(library: Library) -> list[Entry]:
    """The entries whose methods may carry over."""
    return [one for one in contents_of(library).games if one.agenda and one.unranked]


def by_transferred_methods(
    puzzle: Puzzle, library: Library, search: bool = True, shorten: bool = True
) -> tuple[Derivation, list[Analogy]] | None:
    """A win by the closest sources' methods, unless the library has methods for the game itself.

    With `search`, they get only a share of the budget.
    """
    sources, budget = method_sources(library), puzzle.budget
    if not sources or puzzle.world.target is None or not puzzle.is_guided:
        return None
    operators, views = assumed_operators(puzzle.model), views_of(puzzle.engine.rulebook)
    size = _size(operators, views)
    if size > max(_SMALL_GAME, *(2 * _size(one.operators, one.views) for one in sources)):
        return None
    if (own := entry_for(library, puzzle.engine.rulebook)) and own.methods:
        return None
    is_refuted = False
    with budget.briefly(_SHARE, inf) if search else nullcontext(), suppress(UnsupportedError):
        for analogy, methods, agenda in _translations(puzzle, operators, views, sources):
            budget.report(f"trying the methods of {analogy.source}")
            found = by_agenda(puzzle, methods, agenda, "transferred", shorten, operators)
            if found is not None:
                return found, [analogy]
            is_refuted = puzzle.failure is not None and puzzle.failure.kind == "rules"
            puzzle.failure = None  # it would name methods that the library does not hold
            if is_refuted:
                break
    if is_refuted and puzzle.monitor.revise():
        return by_transferred_methods(puzzle, library, search, shorten)
    return None


def _translations(
    puzzle: Puzzle,
    operators: Sequence[LearnedOperator],
    views: Sequence[str],
    entries: Sequence[Entry],
) -> Iterator[Translation]:
    """Copies first, and then cousins, the closest first. Only a cousin needs the level's goals."""
    target = dynamics_of(operators, views)
    sources: list[tuple[Entry, ClassicalProblem]] = []
    has_routes = any(stepping_methods(target))
    for entry in entries:
        may_be_cousin = has_routes and any(map(place_left, entry.unranked))
        if may_be_cousin or _arities(entry.operators) == _arities(operators):
            with suppress(UnsupportedError):
                dynamics = dynamics_of(entry.operators, entry.views)
                yield from copies(entry, dynamics, target, _static_relations(puzzle))
                sources += [(entry, dynamics)] if may_be_cousin else []
    if sources and (level := _target(puzzle, operators)):
        cousins = [Cousin(entry, dynamics, level) for entry, dynamics in sources]
        close = sorted((one for one in cousins if one.closeness), key=lambda one: -one.closeness)
        yield from (one.translation() for one in close[:_MOST_COUSINS])


def _size(operators: Sequence[LearnedOperator], views: Sequence[str]) -> int:
    """The number of compound terms in the moves' operators and in the views."""
    texts = (f"{one.precondition} {one.effect}" for one in operators if one.move)
    return sum(text.count("(") for text in (*texts, *views))


def _arities(operators: Sequence[LearnedOperator]) -> list[int]:
    """The number of arguments of each kind of move."""
    return sorted(kind[1] for kind in {one.kind for one in operators} if kind)


def _static_relations(puzzle: Puzzle) -> list[Signature]:
    """The smaller first, so that a long table of ticks comes last."""
    dependencies = puzzle.engine.rulebook.dependencies
    others = dependencies.resting_on([TRUE, DOES, *GAME_RELATIONS])
    used = dependencies.needed_by(GAME_RELATIONS) & dependencies.clauses.keys()
    return sorted(used - others, key=lambda one: (len(dependencies.clauses[one]), one))


def _target(puzzle: Puzzle, operators: Sequence[LearnedOperator]) -> Target | None:
    with puzzle.budget.briefly(_SHARE_FOR_READING, inf, _SECONDS_FOR_READING):
        return Target(game_problem(puzzle.world, operators))
    return None
