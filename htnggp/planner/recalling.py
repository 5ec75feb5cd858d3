"""Wins a level with a library's methods: by its agenda, or else by its methods for `win`."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from htnggp.analysis.achievers import Achievers
from htnggp.classical.conditions import UnsupportedError
from htnggp.classical.diagnosis import describe, misfit
from htnggp.classical.from_games import game_problem
from htnggp.classical.recall import by_methods
from htnggp.htn.derivations import Derivation, actions_of
from htnggp.learning.library import Library, entry_for
from htnggp.learning.operators.assumptions import assumed_operators
from htnggp.logic.terms import format_term
from htnggp.model.library import Agenda, Entry
from htnggp.model.operators import LearnedOperator
from htnggp.model.plan import Failure
from htnggp.model.tasks import Method
from htnggp.model.tree import Origin
from htnggp.planner.chains import BriefSearch
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.replay import first_fault
from htnggp.refiners.chain import wins
from htnggp.refiners.finishing import finished
from htnggp.refiners.regression import Regression
from htnggp.refiners.stored_methods import StoredMethods, binds_its_tasks
from htnggp.refiners.stuck import first_obstacle
from htnggp.refiners.tasks import WIN

_PATIENCE_ALONE = 30_000  # steps
_SHARE_FOR_AGENDA = 0.5  # of the budget, where search can take over
_SHARE, _SHARE_WITH_SEARCHES = 0.1, 0.05


def stored_methods(puzzle: Puzzle, library: Library) -> StoredMethods | None:
    """None if the library has no methods for the game, or the game has no win."""
    entry = entry_for(library, puzzle.engine.rulebook)
    puzzle.adopt(entry)
    if entry is None or not entry.methods or puzzle.world.target is None:
        return None
    return StoredMethods(puzzle.model, filter(binds_its_tasks, entry.methods))


def recall(puzzle: Puzzle, library: Library, search: bool, shorten: bool) -> Derivation | None:
    """A win by the library's methods. With `search`, they get only a share of the budget.

    If they fail, the puzzle's `failure` says where.
    """
    entry, methods = entry_for(library, puzzle.engine.rulebook), stored_methods(puzzle, library)
    if entry is None or methods is None:
        return None
    puzzle.budget.report("applying stored methods")
    puzzle.failure = found = None
    # A person's own way to win goes before the agenda.
    is_advised = any(one.task == WIN and one.evidence is None for one in entry.methods)
    if is_advised:
        found = _by_win_methods(puzzle, entry, methods, search)
    if found is None and entry.agenda is not None:
        if search:
            with puzzle.budget.briefly(_SHARE_FOR_AGENDA, inf):
                found = by_agenda(puzzle, entry.unranked, entry.agenda, shorten=shorten)
        else:
            found = by_agenda(puzzle, entry.unranked, entry.agenda, shorten=shorten)
    if found is None and not is_advised:
        found = _by_win_methods(puzzle, entry, methods, search)
    if found is None and puzzle.monitor.revise(is_stuck=not search):
        return recall(puzzle, library, search, shorten)
    return found


def by_agenda(
    puzzle: Puzzle,
    methods: Sequence[Method],
    agenda: Agenda,
    origin: Origin = "method",
    shorten: bool = True,
    operators: Sequence[LearnedOperator] = (),
) -> Derivation | None:
    """A win that is planned with the operators alone, and that the rules then bear out.

    The operators are the puzzle's own, unless others are given.
    """
    world = puzzle.world
    try:
        problem = game_problem(world, operators or assumed_operators(puzzle.model), methods, agenda)
    except UnsupportedError as fault:
        puzzle.failure = puzzle.failure or misfit(fault)
        return None
    found = by_methods(
        problem, methods, agenda, puzzle.budget, spell=world.read, origin=origin, shorten=shorten
    )
    if isinstance(found, Failure):
        puzzle.failure = puzzle.failure or found
        return None
    moves = list(actions_of(found))
    if (index := first_fault(world, moves)) is None:
        puzzle.is_by_agenda = True
        return found
    puzzle.monitor.play(moves[: index + 1])
    action = format_term(moves[index]) if index < len(moves) else None
    puzzle.failure = Failure(task=WIN, action=action, kind="rules", moves=index)
    return None


def _by_win_methods(
    puzzle: Puzzle, entry: Entry, methods: StoredMethods, search: bool
) -> Derivation | None:
    world = puzzle.world
    if all(one.task != WIN for one in entry.methods) and entry.agenda is not None:
        return None
    attempts = [wins(world, [methods], puzzle.start, patience=_PATIENCE_ALONE)]
    if search:
        chain = [methods, Regression(Achievers(puzzle.model), wins=False), BriefSearch(puzzle)]
        attempts = [
            wins(world, [methods], puzzle.start, share=_SHARE),
            wins(world, chain, puzzle.start, share=_SHARE_WITH_SEARCHES),
        ]
    found = next((derivation for attempt in attempts for derivation in attempt), None)
    if found is None and not search and puzzle.failure is None:
        puzzle.failure = first_obstacle(methods)
    return finished(world, found) if found else None


def why_not_recalled(entry: Entry | None, failure: Failure | None, kind: str = "game") -> str:
    if entry is None:
        return f"the library knows no {kind} with these dynamics, and search is off"
    if not entry.methods:
        return f"the library has no methods for this {kind}, and search is off"
    level = "level" if kind == "game" else "problem"
    reason = f"the library's methods do not win this {level}, and search is off"
    return f"{reason}: {describe(failure)}" if failure else reason
