"""The states of a plan, kept as the start and what each move changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from htnggp.budget import Budget
from htnggp.errors import IllegalMoveError, InputError
from htnggp.files import Source
from htnggp.htn.python_plans import actions_in, python_problem_of, states_of
from htnggp.htn.python_problem import PythonProblem
from htnggp.logic.arithmetic import plain
from htnggp.logic.terms import Facts, Term, parse_term
from htnggp.model.domain import Domain
from htnggp.model.plan import Plan, Setting
from htnggp.model.situation import Situation
from htnggp.refiners.plan_links import plan_situation
from htnggp.views.scenes.boards import layout_of
from htnggp.views.scenes.layouts import Layout
from htnggp.views.scenes.play import Play
from htnggp.worlds.engine import Engine
from htnggp.worlds.game_world import GameWorld
from htnggp.worlds.replays import start_replay
from htnggp.worlds.state_variables import facts_of


@dataclass(frozen=True)
class Film:
    """A plan's states: `changes[n]` are the facts that move `n + 1` flips. Games have `engine`.

    `costs` has that of each move, if actions have costs.
    """

    start: Facts
    changes: list[Facts]
    moves: list[Term]
    engine: Engine | None = None
    costs: list[float] | None = None

    @cached_property
    def play(self) -> Play:
        return Play(self.start, self.changes, self.moves, self.engine)

    def layout(self) -> Layout | None:
        """Where these states' facts stand on a board, or None if there is none."""
        play = self.play
        played = [(move, come) for move, _, come in play.steps]
        return layout_of(self.engine, play.facts, play.changing, played) if self.engine else None

    def state(self, step: int) -> Facts:
        facts = set(self.start)
        for change in self.changes[:step]:
            facts ^= change
        return frozenset(facts)


def film_of(plan: Plan, domain: object = None) -> Film | None:
    """Replay a plan. None for a domain's plan without the domain, which has the operators."""
    try:
        if plan.game is not None:
            return _of_game(plan, plan.game)
        if plan.problem is not None and isinstance(domain, Domain):
            return _of_domain(plan, plan_situation(domain, plan.problem))
        if plan.problem is None and domain is not None and not isinstance(domain, Domain):
            return _of_python(plan, python_problem_of(domain, plan))
    except IllegalMoveError as error:
        raise InputError(f"the plan does not replay: {error}") from None
    return None


def _of_game(plan: Plan, game: Setting) -> Film:
    engine = Engine(Source.of(game.name, game.rules))
    start = engine.prover.initial() if game.start is None else engine.facts(game.start)
    terms = {move: engine.term(move, "move") for move in set(plan.moves)}
    moves, changes = [terms[move] for move in plan.moves], list[Facts]()
    replay = start_replay(GameWorld(engine, Budget.unlimited(), start, None), len(moves))
    for move in moves:
        with _numbered(len(changes)):
            changes.append(replay.play(move))
    return Film(start, changes, moves, engine)


def _of_domain(plan: Plan, situation: Situation) -> Film:
    facts, moves, changes = situation.start(), list(map(parse_term, plan.moves)), list[Facts]()
    for move in moves:
        with _numbered(len(changes)):
            deleted, added = situation.effects(facts, move)
        gone = frozenset(fact for fact in deleted if fact in facts).difference(added)
        changes.append(gone.union(fact for fact in added if fact not in facts))
        facts.difference_update(deleted)
        facts.update(added)
    has_costs = situation.metric.expression is not None
    costs = list(map(plain, situation.costs(plan.moves))) if has_costs else None
    return Film(frozenset(situation.facts), changes, moves, None, costs)


def _of_python(plan: Plan, problem: PythonProblem) -> Film:
    actions = actions_in(plan)
    states = list(states_of(problem, actions))
    facts = [facts_of(state.value) for state in states]
    steps = zip(states, map(problem.item, actions), states[1:], strict=False)
    costs = [plain(problem.world.cost(*step)) for step in steps] if problem.has_costs else None
    changes = [before ^ after for before, after in pairwise(facts)]
    return Film(facts[0], changes, list(map(parse_term, plan.moves)), None, costs)


@contextmanager
def _numbered(done: int) -> Iterator[None]:
    try:
        yield
    except IllegalMoveError as error:
        raise IllegalMoveError(f"move {done + 1}: {error}") from None
