"""Where the player stands, and how to stand somewhere else, as sampled moves show it.

A *clock* is a kind of fact that changes alike whatever move is made. The *place* is the kind that
has one fact in every state, and that most moves change. A *vacancy* says that a place is
empty. A *walk* changes nothing but those. The samples include the old play, whose places the new
level may lack.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from htnggp.logic.terms import Facts, Signature, Term, arguments, name_of, signature
from htnggp.planner.mending.trial import Trial

_STATES_PROBED = 4
_MOVES_PROBED = 4


Kind: TypeAlias = tuple[Signature, int, Term]  # the facts with this term at this index
_Samples: TypeAlias = Sequence[tuple[Facts, Facts]]  # the states before and after a move


def _kinds(fact: Term) -> set[Kind]:
    parts = (name_of(fact), *arguments(fact))
    return {(signature(fact), index, part) for index, part in enumerate(parts)}


def _is_of(kind: Kind | None, fact: Term) -> bool:
    return bool(kind and signature(fact) == kind[0] and (not kind[1] or fact[kind[1]] == kind[2]))


def _place_kind(samples: _Samples, clocks: Collection[Signature]) -> Kind | None:
    changes = Counter(
        kind
        for before, after in samples
        for kind in {kind for fact in before - after for kind in _kinds(fact)}
        if kind[0] not in clocks
    )
    for kind in sorted(changes, key=lambda kind: (-changes[kind], kind[1], repr(kind))):
        counts = (sum(_is_of(kind, fact) for fact in state) for pair in samples for state in pair)
        if 2 * changes[kind] > len(samples) and all(count == 1 for count in counts):
            return kind
    return None


def _vacancy_kinds(samples: _Samples, place: Kind) -> set[Kind]:
    """Those that always appear where the player was, and at times vanish."""
    appearing: list[set[Kind]] = []
    for before, after in samples:
        for left in (fact for fact in before - after if _is_of(place, fact)):
            site = {part for index, part in enumerate(arguments(left), 1) if index != place[1]}
            there = (fact for fact in after - before if site <= set(arguments(fact)))
            appearing.append({kind for fact in there for kind in _kinds(fact)})
    vanishing = {kind for before, after in samples for f in before - after for kind in _kinds(f)}
    return {
        kind
        for kind in vanishing.intersection(*appearing)
        if kind != place and kind[1] == (place[1] if kind[0] == place[0] else 0)
    }


class Walks:
    def __init__(self, trial: Trial, old_states: Sequence[Facts]) -> None:
        self._trial = trial
        self._steps: dict[tuple[Facts, Term], Facts] = {}
        forks = list(self._probe(trial.puzzle.start))
        samples = [*pairwise(old_states), *((state, end) for state, ends in forks for end in ends)]
        always = [set(map(signature, before ^ after)) for before, after in samples] or [set()]
        chosen = {signature(fact) for _, ends in forks for end in ends for fact in end ^ ends[0]}
        self._clocks = set.intersection(*always) - chosen
        self._place = _place_kind(samples, self._clocks)
        self._afoot = {self._place, *_vacancy_kinds(samples, self._place)} if self._place else set()
        if not any(self.is_walk(*sample) for sample in samples):
            self._place, self._afoot = None, set()

    def _probe(self, state: Facts) -> Iterator[tuple[Facts, list[Facts]]]:
        seen = {state}
        for _ in range(_STATES_PROBED):
            ends = [self._step(state, move) for move in self._trial.legal(state)[:_MOVES_PROBED]]
            yield state, ends
            state = next((end for end in ends if end not in seen), state)
            seen.add(state)

    def _step(self, state: Facts, move: Term) -> Facts:
        if (state, move) not in self._steps:
            budget = self._trial.budget
            budget.check()
            budget.spend("reachability")
            prover = self._trial.puzzle.engine.prover
            self._steps[state, move] = prover.next(state, [move], budget.check_clock)
        return self._steps[state, move]

    def place(self, state: Facts) -> Term | None:
        return next((fact for fact in state if _is_of(self._place, fact)), None)

    def timeless(self, facts: Facts) -> Facts:
        return frozenset(fact for fact in facts if signature(fact) not in self._clocks)

    def scenery(self, facts: Facts) -> Facts:
        """The facts that walking leaves alone."""
        return frozenset(f for f in self.timeless(facts) if self._afoot.isdisjoint(_kinds(f)))

    def is_walk(self, before: Facts, after: Facts) -> bool:
        changed = self.timeless(before ^ after)
        return bool(changed) and not self.scenery(changed)

    def spread(self, state: Facts) -> Iterator[tuple[list[Term], Facts]]:
        """A shortest walk to each place, the nearest first, with the state that it ends in."""
        seen = {self.place(state)}
        pending: deque[tuple[list[Term], Facts]] = deque([([], state)])
        yield pending[0]
        while pending and self._place and self._trial.may_walk:
            moves, state = pending.popleft()
            for move in self._trial.legal(state):
                after = self._step(state, move)
                if self.is_walk(state, after) and self.place(after) not in seen:
                    seen.add(self.place(after))
                    pending.append(([*moves, move], after))
                    yield pending[-1]

    def route(self, state: Facts, there: Facts) -> tuple[list[Term], Facts] | None:
        """A shortest walk to where the player stands in another state."""
        place = self.place(there)
        return next((walk for walk in self.spread(state) if self.place(walk[1]) == place), None)
