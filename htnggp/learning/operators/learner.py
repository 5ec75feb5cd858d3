"""Operators by experiment (Hinrichs and Forbus 2011): the rules propose, and play decides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema
from htnggp.budget import Budget, Check
from htnggp.errors import LimitError
from htnggp.learning.operators.candidates import CandidateRule, Proposer
from htnggp.learning.operators.exploration import Explorer
from htnggp.learning.operators.hypotheses import Beliefs, Hypothesis, common_effects
from htnggp.learning.operators.simplification import Simplifier, event_of, schema_of
from htnggp.learning.operators.tidying import Tidier
from htnggp.learning.operators.writing import operator_of
from htnggp.logic.terms import Facts, Term, name_of, signature
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.engine import Engine
from htnggp.worlds.game_world import GameWorld
from htnggp.worlds.queries import Queries

MAX_EXPERIMENTS = 5000
_MIN_QUIET = 1500  # experiments that teach nothing, after which a game with no open effect is known


class Learner:
    """`engine`'s rules propose the candidates. The world may hold a game that differs from it.

    `notes` says what kept it from learning more.
    """

    def __init__(
        self,
        engine: Engine,
        world: GameWorld,
        check: Check,
        seed: int = 0,
        at_random: bool = False,
    ) -> None:
        self.world = world
        self.check = check
        self._engine = engine
        self._queries = Queries(engine, lambda: self.check())
        proposer, proposals = Proposer(engine, world.start, check), list[CandidateRule]()
        try:
            proposals.extend(proposer.proposals())
        except LimitError:
            proposer.obstacles.add("the rules propose more candidates than there was time to list")
        self._obstacles = sorted(proposer.obstacles)
        self.beliefs = Beliefs(self._queries, proposals)
        self._experiments = Explorer(world, self.beliefs, seed, at_random).experiments()

    @property
    def notes(self) -> list[str]:
        unsettled = "the operators do not fit every experiment, so some of their effects are wrong"
        return [*self._obstacles, *[unsettled] * self.beliefs.has_given_up]

    def unseen_effects(self) -> int:
        return sum(not one.seen for own in self.beliefs.effects.values() for one in own)

    def experiment(self, limit: int = MAX_EXPERIMENTS) -> None:
        """Until there are `limit` experiments in all, little is left to learn, or time is up."""
        done, news, quiet = self.world.experiments, self.beliefs.news, 0
        with suppress(LimitError):
            while len(done) < limit and next(self._experiments, False) is None:
                self.check()
                news, quiet = self.beliefs.news, quiet + 1 if news == self.beliefs.news else 0
                if quiet >= _MIN_QUIET and not self.unseen_effects():
                    break

    def observe(self, state: Facts, move: Term) -> Facts | None:
        """Learn from a move that someone else chose. Returns its outcome, if it is legal."""
        legal = self.world.legal(state) or []
        self.beliefs.observe_legal(state, legal)
        if move not in legal:
            return None
        after = self.world.experiment(state, move)
        self.beliefs.observe_transition(state, move, after)
        return after

    def operators(self) -> list[LearnedOperator]:
        """What is believed now: operators, then events. They are simplified while time lasts."""
        beliefs = self.beliefs
        kinds = dict.fromkeys(
            signature(one.claim.move) for one in beliefs.believed(beliefs.legality)
        )
        common = common_effects([beliefs.believed(beliefs.effects[kind]) for kind in kinds])
        events = [[one] for one in beliefs.believed(beliefs.effects[signature(ANY_MOVE)])]
        return [
            *self._operators({one for alike in common for one in alike}),
            *self._events([*events, *common]),
        ]

    def conjectures(self) -> list[ActionSchema]:
        """Schemas for the effects that the rules propose, and that no experiment has shown."""
        beliefs, found = self.beliefs, []
        for legality in beliefs.legality:
            effects = beliefs.effects[signature(legality.claim.move)]
            unseen = [one.claim for one in effects if not (one.seen and legality.seen)]
            found += [schema_of(legality.claim, unseen)] if unseen else []
        events = beliefs.effects[signature(ANY_MOVE)]
        return [*found, *(event_of(one.claim) for one in events if not one.seen)]

    def _operators(self, events: set[Hypothesis]) -> Iterator[LearnedOperator]:
        beliefs, names, done = self.beliefs, Counter[str](), self.world.experiments
        tidier = Tidier(self._engine, {self.world.start, *done.values()}, self.check)
        # Tidying is quick, so every schema gets it before time is spent on simplifying any.
        schemas = {}
        for legality in beliefs.believed(beliefs.legality):
            effects = beliefs.believed(beliefs.effects[signature(legality.claim.move)])
            claims = [one.claim for one in effects if one not in events]
            schemas[legality] = tidier.tidied(schema_of(legality.claim, claims))
        for legality, schema in schemas.items():
            kind = signature(legality.claim.move)
            examples = [pair for pair in done if signature(pair[1]) == kind]
            with suppress(LimitError):
                self.check()
                if sum(signature(one.claim.move) == kind for one in beliefs.legality) > 1:
                    examples = [pair for pair in examples if pair[1] in legality.predicts(*pair)]
                if examples:
                    schema = Simplifier(self._queries, schema, examples).simplified()
                    schema = tidier.tidied(schema)
            needed = [
                literal for literal in legality.claim.conditions if literal in legality.needed
            ]
            yield operator_of(
                self._engine,
                _numbered(names, kind[0]),
                schema,
                needed,
                len(examples),
                beliefs.counterexamples[kind],
            )

    def _events(self, events: list[list[Hypothesis]]) -> Iterator[LearnedOperator]:
        names = Counter[str]()
        for alike in events:
            claim = alike[0].claim
            name = _numbered(
                names, f"{'add' if claim.adds else 'delete'}-{name_of(claim.fact or '')}"
            )
            needed = [
                literal
                for index, literal in enumerate(claim.conditions)
                if any(one.claim.conditions[index] in one.needed for one in alike)
            ]
            seen = sum(one.seen for one in alike)
            yield operator_of(self._engine, name, event_of(claim), needed, seen, 0)


def _numbered(names: Counter[str], name: str) -> str:
    names[name] += 1
    return name if names[name] == 1 else f"{name}-{names[name]}"


def until(budget: Budget, share: float) -> Check:
    """A check that stops after this share of the time left, unless states are counted."""
    deadline = budget.deadline(share)

    def check() -> None:
        budget.check_clock()
        if budget.seconds > deadline:
            raise LimitError("its share of the time ran out")

    return check


def learn_operators(
    engine: Engine,
    budget: Budget,
    seed: int = 0,
    world: GameWorld | None = None,
    limit: int = MAX_EXPERIMENTS,
) -> tuple[list[LearnedOperator], Learner]:
    budget.report("experimenting")
    learner = Learner(engine, world or GameWorld(engine, budget), until(budget, 0.3), seed)
    learner.check = until(budget, 0.7)
    learner.experiment(limit)
    learner.check = until(budget, 0.7)
    return learner.operators(), learner
