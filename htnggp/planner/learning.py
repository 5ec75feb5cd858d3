"""Learning into a library: from levels that `learn` plays, and from plans that were repaired."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from typing import Any

from htnggp.analysis.recognition import fingerprint
from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.htn.derivations import actions_of
from htnggp.learning.entries import Experience
from htnggp.learning.library import Library, contents_of, entry_for, record
from htnggp.learning.methods.candidates import same_method
from htnggp.learning.simulators.simulator import Simulator
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term, parse_term, substitute, variables
from htnggp.model.domain import Domain, Problem
from htnggp.model.library import Entry
from htnggp.model.plan import Failure, Plan, Relearned, Stats
from htnggp.model.tasks import Method
from htnggp.planner.courses import Enrolment
from htnggp.planner.domains import DomainStudies
from htnggp.planner.method_learner import MethodLearner
from htnggp.planner.puzzle import Puzzle
from htnggp.planner.recalling import recall
from htnggp.planner.replay import puzzle_engine
from htnggp.planner.shares import Share
from htnggp.planner.simulators import learn_in_simulators
from htnggp.planner.studies import Studies, Study
from htnggp.worlds.game import Game

_SHARE_FOR_RELEARNING = 0.25  # of what a repair has left


def learn(
    games: Iterable[Game] | Iterable[Problem] | Iterable[Simulator],
    library: Library,
    *,
    domain: Domain | None = None,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> list[Study]:
    """Play the games, and add what they teach to the library. Call `library.save()` to keep it.

    With a `domain`, the games are its classical problems. Simulators must be of one domain. `time`
    and `states` limit the whole call. With neither, each level may take 30 seconds.
    """
    budget = Budget(inf if time is None else time, states, memory, cancel, on_progress)
    is_many = isinstance(games, Iterable) and not isinstance(games, str | Problem)
    levels: list[Any] = list(games) if is_many else [games]
    contents_of(library)
    if any(isinstance(one, Simulator) for one in levels):
        if domain is not None:
            raise InputError("a simulator's operators are learned", "leave `domain` out")
        check_seed_and_jobs(seed, jobs)
        return learn_in_simulators(budget, levels, library, seed)
    if domain is not None:
        problems = [(getattr(one, "name", "it"), one) for one in levels]
        studies = DomainStudies(budget, library, domain, problems)
        return studies.of_all(problems)
    for game in levels:
        if not isinstance(game, Game):
            cure = "give their `domain`" if isinstance(game, Problem) else "use `htnggp.load`"
            raise InputError(f"expected a list of games, not {game!r:.200}", cure)
        puzzle_engine(game)
    check_seed_and_jobs(seed, jobs)
    return GameStudies(budget, library, seed, jobs).of_all(levels)


def study(budget: Budget, game: Game, library: Library, seed: int = 0) -> Study:
    """Learns from one level by itself."""
    return GameStudies(budget, library, seed).of_all([game])[0]


class GameStudies(Studies[Game]):
    def __init__(self, budget: Budget, library: Library, seed: int = 0, jobs: int = 1) -> None:
        super().__init__(budget, library)
        self._seed, self._jobs = seed, jobs

    def name_of(self, level: Game) -> str:
        return level.name

    def dynamics_of(self, level: Game) -> str:
        return fingerprint(puzzle_engine(level).rulebook)

    def learn_from(
        self, level: Game, known: Entry | None, enrolment: Enrolment, budget: Budget
    ) -> tuple[Study, Experience]:
        learner = MethodLearner(level, known, budget, self._seed, self._jobs)
        with suppress(LimitError):
            learner.study(enrolment)
        return learner.report, learner.experience

    def play_alone(self, level: Game, budget: Budget) -> tuple[int | None, Failure | None]:
        engine = puzzle_engine(level)
        puzzle = Puzzle(engine, budget, engine.prover.initial(budget.check_clock), seed=self._seed)
        found = recall(puzzle, self.library, search=False, shorten=False)
        return len([*actions_of(found)]) if found else None, puzzle.failure


def relearn(game: Game, puzzle: Puzzle, plan: Plan, library: Library, seed: int = 0) -> Plan:
    """Add what a repaired plan teaches to the library. Returns the plan, with that `relearned`."""
    added = [node for node in plan.nodes if node.change == "added"]
    by_methods = {child for one in added if one.origin == "method" for child in one.children or ()}
    has_news = plan.relearned or any(not one.children and one.id not in by_methods for one in added)
    if plan.status != "solved" or not has_news:
        return plan
    known = entry_for(library, puzzle.engine.rulebook)
    with suppress(LimitError), Share(puzzle.budget, _SHARE_FOR_RELEARNING) as part:
        learner = MethodLearner(game, known, part, seed)
        with suppress(LimitError):
            learner.generalise(puzzle.monitor, plan)
        if learner.experience.game.operators:
            record(library, learner.experience)
    now = entry_for(library, puzzle.engine.rulebook)
    old = {one.name: one for one in known.methods} if known else {}
    methods = [
        Relearned(kind="method", name=one.name, reason=reason)
        for one in (now.methods if now else ())
        if (reason := _change(old.get(one.name), one))
    ]
    plan = plan._having(relearned=(*puzzle.relearned(), *methods) or None)
    return plan.model_copy(update={"stats": Stats.of(puzzle.budget)})


def _change(old: Method | None, new: Method) -> str | None:
    """What a method has gained, if anything."""
    if old is None:
        return f"a new way to {new.task}"
    before, after = (
        [*parts_of("and", read_formula(one.precondition)), *map(parse_term, one.subtasks)]
        for one in (old, new)
    )
    # A method that takes a chain's place may have other names for its task's variables.
    names = dict(zip(*(variables(parse_term(one.task)) for one in (old, new)), strict=False))
    before = [substitute(part, names) for part in before]
    if gained := [format_term(part) for part in after if part not in before]:
        return f"it gained {' '.join(gained)}"
    return None if same_method(old, new) else "it lost a condition or a constraint"
