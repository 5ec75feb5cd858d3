"""The states of a plan, kept as the start and what each move changes."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from htnggp.errors import IllegalMoveError, InputError
from htnggp.files import Source
from htnggp.htn.python_plans import actions_in, python_problem_of, states_of
from htnggp.logic.terms import Facts, Term, parse_term
from htnggp.model.domain import Domain
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.views.boards import Layout, layout_of
from htnggp.worlds.engine import Engine
from htnggp.worlds.state_variables import facts_of


@dataclass(frozen=True)
class Film:
    """A plan's states: `changes[n]` are the facts that move `n + 1` flips. Games have `engine`."""

    start: Facts
    changes: list[Facts]
    engine: Engine | None = None

    @property
    def facts(self) -> Facts:
        return self.start.union(*self.changes)

    def layout(self) -> Layout | None:
        """How to draw these states, or None if there is no board."""
        changing = frozenset().union(*self.changes)
        return layout_of(self.engine, self.facts, changing) if self.engine else None

    def state(self, step: int) -> Facts:
        facts = set(self.start)
        for change in self.changes[:step]:
            facts ^= change
        return frozenset(facts)


def film_of(plan: Plan, domain: object = None) -> Film | None:
    """Replay a plan. None for a domain's plan without the domain, which has the operators."""
    if plan.game is not None:
        engine = Engine(Source.of(plan.game.name, plan.game.rules))
        own = plan.game.start
        start = engine.prover.initial() if own is None else engine.facts(own)
        return _film(start, _played(engine, start, plan), engine)
    if plan.problem is None and domain is not None and not isinstance(domain, Domain):
        states = states_of(python_problem_of(domain, plan), actions_in(plan))
        facts_in = (facts_of(state.value) for state in states)
        return _film(next(facts_in), facts_in, None)
    if plan.problem is not None and isinstance(domain, Domain):
        situation = Situation(domain, plan.problem)
        facts = situation.start()
        later = (situation.apply(facts, parse_term(move)) for move in plan.moves)
        return _film(frozenset(facts), later, None)
    return None


def _played(engine: Engine, state: Facts, plan: Plan) -> Iterator[Facts]:
    terms = {move: engine.term(move, "move") for move in set(plan.moves)}
    for move in plan.moves:
        yield (state := engine.play(state, [terms[move]]))


def _film(start: Facts, states: Iterator[Set[Term]], engine: Engine | None) -> Film:
    changes: list[Facts] = []
    before = start
    try:
        for after in map(frozenset, states):
            changes.append(before ^ after)
            before = after
    except IllegalMoveError as error:
        raise InputError(f"the plan does not replay: move {len(changes) + 1}: {error}") from None
    return Film(start, changes, engine)
