"""A plan's states and moves, as the evidence from which a scene is worked out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from htnggp.analysis.dynamics import ticking_kinds
from htnggp.analysis.invariants import Invariants, StateVariable
from htnggp.analysis.structure import Structure
from htnggp.budget import never
from htnggp.logic.terms import Facts, Signature, Term, arguments, format_term, signature
from htnggp.views.scenes.scene import natural
from htnggp.worlds.engine import Engine

_STATES_SAMPLED = 80
_FACTS_SAMPLED = 200_000  # in all, so that large states are sampled less

Rows = Sequence[tuple[Term, ...]]


class Step(NamedTuple):
    move: Term
    gone: Facts
    come: Facts


class Play:
    """`kinds` has the facts that hold at some time, and `states` a sample of the states.

    `goal` has the facts that the goal is known to need.
    """

    def __init__(
        self, start: Facts, changes: Sequence[Facts], moves: Iterable[Term], engine: Engine | None
    ) -> None:
        self.start, self.engine = start, engine
        self.goal: Facts = frozenset()
        self.changing: Facts = frozenset().union(*changes)
        self.facts = start | self.changing
        self.kinds: defaultdict[Signature, list[Term]] = defaultdict(list)
        for fact in sorted(self.facts, key=lambda fact: natural(format_term(fact))):
            self.kinds[signature(fact)].append(fact)
        self.steps: list[Step] = []
        self.states = [start]
        samples = min(_STATES_SAMPLED, max(4, _FACTS_SAMPLED // (len(start) + 1)))
        state, stride = set(start), len(changes) // samples + 1
        for number, (move, change) in enumerate(zip(moves, changes, strict=True), 1):
            gone = frozenset(fact for fact in change if fact in state)
            self.steps.append(Step(move, gone, change - gone))
            state ^= change
            if not number % stride or number == len(changes):
                self.states.append(frozenset(state))
        self.clocks = ticking_kinds(engine.rulebook) if engine else frozenset()

    @cached_property
    def structure(self) -> Structure | None:
        return Structure(self.engine, None, never, self.facts) if self.engine else None

    @cached_property
    def _invariants(self) -> Invariants:
        return Invariants(set(self.states), self.clocks)

    def changes(self, kind: Signature) -> bool:
        return not self.changing.isdisjoint(self.kinds[kind])

    @cached_property
    def static(self) -> Mapping[Signature, Rows]:
        """The rules' static relations, and the kinds of fact that this plan leaves alone."""
        found: dict[Signature, Rows] = {
            kind: list(map(arguments, facts))
            for kind, facts in self.kinds.items()
            if not self.changes(kind) and kind[0] != "="
        }
        relations = self.structure.relations if self.structure else ()
        return found | {one.signature: one.rows for one in relations}

    def values(self, kind: Signature, position: int) -> list[Term]:
        """Those of an argument, counted from 1."""
        return list(dict.fromkeys(fact[position] for fact in self.kinds[kind]))

    def is_variable(self, kind: Signature, *key: int) -> bool:
        """Whether the arguments at these positions name a state variable: one value at most."""
        variables = (StateVariable.of(fact, key) for fact in self.kinds[kind])
        return all(map(self._invariants.is_single_valued, variables))

    def is_always_set(self, kind: Signature, *key: int) -> bool:
        variables = (StateVariable.of(fact, key) for fact in self.kinds[kind])
        return self.is_variable(kind, *key) and all(map(self._invariants.always_set, variables))

    def trades(self, kind: Signature, *key: int) -> int:
        """How often such a variable goes from one value straight to another."""

        def keys(facts: Facts) -> set[tuple[Term, ...]]:
            return {tuple(fact[n] for n in key) for fact in facts if signature(fact) == kind}

        return sum(len(keys(gone) & keys(come)) for _, gone, come in self.steps)
