"""`solve`: decomposition with a head start, a whole-game search beside it, then verification."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import accumulate
from math import inf
from typing import Any

from htnggp.budget import Budget, Progress, Signal
from htnggp.errors import InputError, LimitError
from htnggp.gdl.writer import kif_text
from htnggp.htn.networks import Derivation
from htnggp.htn.results import Plan, Setting, Stats, Status
from htnggp.logic.terms import Term, format_term
from htnggp.machine.engine import Engine
from htnggp.machine.game import Game
from htnggp.machine.prover import Facts
from htnggp.search.portfolio import Portfolio
from htnggp.search.readings import FINAL
from htnggp.search.space import CircuitSpace, Path, ProverSpace, Quest, Space
from htnggp.solver.explanation import explain
from htnggp.solver.game_world import GameWorld
from htnggp.solver.guidance import Guidance
from htnggp.solver.impossibility import score_bound, why_no_score
from htnggp.solver.replay import Replay, puzzle_engine
from htnggp.solver.tasks import WIN, game_tree, of_moves, tidy

_HEAD_START = 200_000  # states
_GROWTH = 8
_SECONDS_OF_GRACE = 0.5
_WHOLE_GAME_SHARE = 6  # its states for each one that decomposition gets


def solve(
    game: Game,
    *,
    state: Iterable[str] | None = None,
    goal: str | Iterable[str] | None = None,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    flat: bool = False,
    learning: bool = True,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Win a one-role game, or with `goal`, reach a state where those literals hold.

    It starts from `state`, or from the initial state. It stops after `time` seconds (30 unless
    `states` is given), after `states` states, or when `cancel` is set, and then returns the best
    plan so far. `memory` is in megabytes. `flat` turns decomposition off, and `learning` turns
    on guidance by analysis and experiments.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    return solve_within(
        budget, game, state=state, goal=goal, seed=seed, jobs=jobs, flat=flat, learning=learning
    )


def solve_within(
    budget: Budget,
    game: Game,
    *,
    state: Iterable[str] | None = None,
    goal: str | Iterable[str] | None = None,
    seed: int = 0,
    jobs: int = 1,
    flat: bool = False,
    learning: bool = True,
) -> Plan:
    engine = puzzle_engine(game)
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"jobs must be a whole number above 0, not {jobs!r}")
    if not isinstance(seed, int):
        raise InputError(f"seed must be a whole number, not {seed!r}")
    start = None if state is None else engine.facts(state)
    condition = None if goal is None else engine.condition(goal)
    setting = Setting(
        name=game.name,
        rules=kif_text(engine.rulebook.sheet),
        start=None if start is None else tuple(sorted(map(format_term, start))),
        goal=None if condition is None else format_term(condition),
    )
    fields = _Solver(engine, budget, condition, flat, learning).run(start, seed, jobs)
    return Plan(**fields, stats=Stats.of(budget), game=setting)


def _most_telling(root: Derivation) -> Derivation | Path:
    """A root with one child says nothing. Moves with no subtasks are better explained."""
    while len(root.children) == 1 and root.children[0][1].refinement is not None:
        root = root.children[0][1]._replace(task=WIN)
    if all(child.refinement is None for _, child in root.children):
        return tuple(child.task for _, child in root.children)
    return root


class _UnsolvableError(Exception):
    pass


class _Solver:
    def __init__(
        self, engine: Engine, budget: Budget, goal: Term | None, flat: bool, learning: bool
    ) -> None:
        self._engine = engine
        self._budget = budget
        self._goal = goal
        self._flat = flat
        self._learning = learning
        self._replay = Replay(engine, budget)
        self._seconds_per_step: float | None = None

    def run(self, start: Facts | None, seed: int, jobs: int) -> dict[str, Any]:
        """The fields of the plan."""
        space = None
        try:
            if start is None:
                start = self._engine.prover.initial(self._budget.check_clock)
            space, quest = self._open(start, seed)
            space.on_record = partial(self._leave_time_to_replay, space, start)
            found = self._search(space, quest, seed, jobs)
        except _UnsolvableError as proof:
            score = 0 if self._goal is None else None
            return {"status": "unsolvable", "reason": str(proof), "score": score}
        except LimitError as limit:
            if start is None or space is None or space.best is None or self._goal is not None:
                return {"status": "unknown", "reason": f"{limit} before any plan was found"}
            if space.best.score == space.bound:
                return self._present(space, start, space.best.moves, "solved")
            reason = f"{limit} before a score of {space.bound} was reached or ruled out"
            return {**self._present(space, start, space.best.moves, "partial"), "reason": reason}
        return self._present(space, start, found, "solved")

    def _open(self, start: Facts, seed: int) -> tuple[Space, Quest]:
        engine, budget, goal = self._engine, self._budget, self._goal
        rulebook = engine.rulebook
        domains = rulebook.domains_from(start)
        bound = score_bound(domains) if goal is None else 0
        game = engine.ground(start, budget, goal) if bound or goal is not None else None
        if game is not None and goal is None:
            bound = max(game.scores[0], default=0)
        if goal is None and not bound:
            raise _UnsolvableError(why_no_score(rulebook, domains, game))
        if game is None:
            return ProverSpace(engine.prover, budget, bound, seed), Quest(start, target=goal)
        space = CircuitSpace(game, budget, bound, seed)
        if goal is None:
            return space, Quest(game.encode(start), lure=game.scores[0][bound])
        wish = game.wire(game.wish_atom)
        if not wish:
            raise _UnsolvableError(f"{format_term(goal)} can never hold")
        return space, Quest(game.encode(start), target=wish, lure=wish)

    def _leave_time_to_replay(self, space: Space, start: Facts, moves: Path) -> None:
        """In a very large game, verification takes seconds, which the time limit must cover."""
        budget = self._budget
        if budget.counts_states:
            return
        if isinstance(space, ProverSpace):  # replaying now costs no more than searching did
            step = partial(self._replay.step, check=budget.check_clock)
            self._replay.score(reduce(step, moves, start), budget.check_clock)
        elif self._seconds_per_step is None and len(moves) > 1:
            facts = self._replay.step(start, space.move_term(moves[0]))  # this one compiles rules
            before = budget.seconds
            self._replay.step(facts, space.move_term(moves[1]))
            self._seconds_per_step = budget.seconds - before
        needed = 2 * len(moves) * (self._seconds_per_step or 0)
        budget.hold_back_time(max(0, needed - _SECONDS_OF_GRACE))

    def _goal_atoms(self, space: CircuitSpace, score: int | None) -> list[int]:
        if self._goal is not None:
            return [space.game.wish_atom]
        return [atom for value, atom in space.game.goal_atoms[0] if value == score]

    def _search(self, space: Space, quest: Quest, seed: int, jobs: int) -> Derivation | Path:
        """A tree or a path that does as well as any can."""
        reading = space.read(quest)
        space.record(reading, ())
        if space.fulfils(quest, reading):
            return ()
        if not reading & FINAL:
            world = guidance = portfolio = None
            if isinstance(space, CircuitSpace):
                guidance = Guidance(space, quest) if self._learning else None
                focus = guidance.focus if guidance else lambda target: None
                world = (
                    None
                    if self._flat
                    else GameWorld(space, quest, self._goal_atoms(space, space.bound), focus)
                )
            allowance = _HEAD_START
            while not (portfolio and portfolio.is_done):
                if world is not None:
                    self._budget.report("solving the subgoals")
                    if derivation := world.decompose(allowance):
                        return _most_telling(tidy(derivation))
                    world = world if world.was_cut_short else None
                if self._goal is None and space.best and space.best.score == space.bound:
                    break
                portfolio = portfolio or Portfolio(
                    space, quest, guidance.foci(self._engine, seed) if guidance else ()
                )
                self._budget.report("searching the whole game")
                portfolio.run(allowance * _WHOLE_GAME_SHARE if world else inf, jobs)
                allowance *= _GROWTH
            if portfolio and portfolio.path is not None:
                return portfolio.path
        if self._goal is not None:
            raise _UnsolvableError(
                f"every play was searched: none reaches {format_term(self._goal)}"
            )
        if space.best is None:
            raise _UnsolvableError("every play was searched: none ends the game")
        if not space.best.score:
            raise _UnsolvableError("every play was searched: none scores above 0")
        return space.best.moves

    def _present(
        self, space: Space, start: Facts, found: Derivation | Path, status: Status
    ) -> dict[str, Any]:
        derivation = found if isinstance(found, Derivation) else self._explain(space, start, found)
        tree, moves = game_tree(derivation, space.move_term, self._engine.plain)
        verdict = self._replay.verify(start, moves, tree, self._goal)
        return {
            "status": status,
            "score": verdict.score,
            "moves": moves,
            "root": tree.root,
            "nodes": tree.nodes,
        }

    def _explain(self, space: Space, start: Facts, path: Path) -> Derivation:
        cost = self._budget.states
        if self._flat or not path or not isinstance(space, CircuitSpace):
            return of_moves(WIN, path, "searched", cost)
        states = accumulate(map(space.move_term, path), self._replay.step, initial=start)
        goals = self._goal_atoms(space, space.best.score if space.best else None)
        return tidy(explain(space.game, goals, list(map(space.game.encode, states)), path, cost))
