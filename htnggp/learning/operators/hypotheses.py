"""Beliefs about when moves are legal and what they change, and how each experiment revises them.

A proposal is believed only once it has been seen to come true. Its conditions stay until an
experiment shows that one is not needed, which is the safe side to err on (Stern and Juba 2017). A
belief that predicts what does not happen is refuted. What happens unpredicted is a counterexample:
a belief is widened to cover it, or a new one is made from it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice

from htnggp.analysis.action_schemas import ANY_MOVE
from htnggp.learning.operators.candidates import CandidateRule
from htnggp.logic.patterns import canonical
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    arguments,
    compound,
    signature,
    substitute,
    unify,
    variables,
)
from htnggp.worlds.queries import Queries, Query

_MAX_REVISIONS = 400  # beliefs tried on counterexamples, after which more would be churn
_MAX_WIDENINGS = 60  # for one counterexample
_RECALLED = 60  # experiments that a revised belief must agree with


@dataclass(eq=False)
class Hypothesis:
    """`seen` counts the times that it came true. Each of `needed` was seen to matter."""

    claim: CandidateRule
    query: Query
    parent: Hypothesis | None = None
    seen: int = 0
    needed: set[Term] = field(default_factory=set)

    def predicts(self, state: Facts, move: Term) -> list[Term]:
        """The legal moves, or the facts that the move changes."""
        is_given_move = self.claim.fact is not None and self.claim.move != ANY_MOVE
        return self.query(state, move if is_given_move else ANY_MOVE)


class Beliefs:
    """`news` goes up whenever what is believed changes."""

    def __init__(self, queries: Queries, proposals: Iterable[CandidateRule]) -> None:
        self.news = 0
        self.counterexamples: defaultdict[Signature, int] = defaultdict(int)
        self.legality: list[Hypothesis] = []
        self.effects: defaultdict[Signature, list[Hypothesis]] = defaultdict(
            list
        )  # by kind of move
        self._queries = queries
        self._tried: set[CandidateRule] = set()
        self._revisions = 0
        self._views: list[tuple[Facts, set[Term]]] = []
        self._transitions: defaultdict[Signature, list[tuple[Facts, Term, Facts]]] = defaultdict(
            list
        )
        for proposal in proposals:
            self._tried.add(proposal)
            if hypothesis := self.hypothesis(proposal):
                self._home(proposal).append(hypothesis)

    def hypothesis(
        self, claim: CandidateRule, parent: Hypothesis | None = None
    ) -> Hypothesis | None:
        given, wanted = (ANY_MOVE, claim.move) if claim.fact is None else (claim.move, claim.fact)
        query = self._queries.compile(given, wanted, claim.conditions)
        return Hypothesis(claim, query, parent) if query else None

    def _home(self, claim: CandidateRule) -> list[Hypothesis]:
        return self.legality if claim.fact is None else self.effects[signature(claim.move)]

    @property
    def has_given_up(self) -> bool:
        """Whether counterexamples came faster than beliefs could be mended."""
        return self._revisions >= _MAX_REVISIONS

    def about(self, move: Term) -> list[Hypothesis]:
        return [*self.effects[signature(move)], *self.effects[signature(ANY_MOVE)]]

    def believed(self, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
        """Those that have come true, and that no wider one has replaced."""
        replaced = {hypothesis.parent for hypothesis in hypotheses}
        return [one for one in hypotheses if one.seen and one not in replaced]

    def _confirm(self, hypothesis: Hypothesis) -> None:
        self.news += not hypothesis.seen
        hypothesis.seen += 1

    def _refute(self, hypothesis: Hypothesis, kind: Signature) -> None:
        self._home(hypothesis.claim).remove(hypothesis)
        self.counterexamples[kind] += 1
        self.news += 1

    def observe_legal(self, state: Facts, moves: Sequence[Term]) -> None:
        legal, explained = set(moves), set[Term]()
        self._views.append((state, legal))
        for hypothesis in self.legality[:]:
            predicted = hypothesis.predicts(state, ANY_MOVE)
            if not legal.issuperset(predicted):
                self._refute(hypothesis, signature(hypothesis.claim.move))
            elif predicted:
                self._confirm(hypothesis)
                explained.update(predicted)
        for move in moves:
            if move not in explained:
                rivals = [one for one in self.legality if unify(one.claim.move, move) is not None]
                explained.update(
                    self._cover(state, move, move, rivals, [CandidateRule(move, None, True, ())])
                )

    def observe_transition(self, state: Facts, move: Term, after: Facts) -> None:
        for kind in (signature(move), signature(ANY_MOVE)):
            self._transitions[kind].append((state, move, after))
        fired = [(one, facts) for one in self.about(move) if (facts := one.predicts(state, move))]
        added: set[Term] = set()
        deleted: set[Term] = set()
        for hypothesis, facts in sorted(fired, key=lambda pair: not pair[0].claim.adds):
            if hypothesis.claim.adds:
                is_true = after.issuperset(facts)
            else:  # an addition beats a deletion
                is_true = added.issuperset(after.intersection(facts))
            if is_true:
                (added if hypothesis.claim.adds else deleted).update(facts)
            else:
                self._refute(hypothesis, signature(move))
                fired.remove((hypothesis, facts))
        for hypothesis, facts in fired:
            if hypothesis.claim.adds:
                is_visible = any(fact not in state or fact in deleted for fact in facts)
            else:
                is_visible = any(fact in state and fact not in after for fact in facts)
            if is_visible:
                self._confirm(hypothesis)
        for adds, surprises in ((True, after - state - added), (False, state - after - deleted)):
            covered: set[Term] = set()
            for fact in sorted(surprises, key=str):
                if fact not in covered:
                    rivals = [
                        one
                        for one in self.about(move)
                        if one.claim.adds == adds and unify(one.claim.fact or "", fact) is not None
                    ]
                    covered.update(
                        self._cover(state, move, fact, rivals, _guesses(move, fact, adds))
                    )

    def _cover(
        self,
        state: Facts,
        move: Term,
        surprise: Term,
        rivals: list[Hypothesis],
        guesses: Iterable[CandidateRule],
    ) -> list[Term]:
        """Adopt a belief that predicts the surprise, and return all that it predicts here."""
        self.counterexamples[signature(move)] += 1
        options = [
            *islice(_widenings(rivals), _MAX_WIDENINGS),
            *((guess, None) for guess in guesses),
        ]
        for claim, parent in options:
            if claim in self._tried or self._revisions >= _MAX_REVISIONS:
                continue
            self._revisions += 1
            hypothesis = self.hypothesis(claim, parent)
            if hypothesis and surprise in (predicted := hypothesis.predicts(state, move)):
                self._tried.add(claim)
                if self._agrees_with_the_past(hypothesis):
                    self._home(claim).append(hypothesis)
                    hypothesis.seen = parent.seen if parent else 0
                    hypothesis.seen += 1
                    self.news += 1
                    return predicted
        return []

    def _agrees_with_the_past(self, hypothesis: Hypothesis) -> bool:
        claim = hypothesis.claim
        if claim.fact is None:
            return all(
                legal.issuperset(hypothesis.predicts(state, ANY_MOVE))
                for state, legal in self._views[-_RECALLED:]
            )
        for state, move, after in self._transitions[signature(claim.move)][-_RECALLED:]:
            wrong = {
                fact for fact in hypothesis.predicts(state, move) if (fact in after) != claim.adds
            }
            for other in self.about(move) if wrong and not claim.adds else ():
                wrong.difference_update(other.predicts(state, move) if other.claim.adds else ())
            if wrong:
                return False
        return True


def common_effects(by_kind: Sequence[Sequence[Hypothesis]]) -> list[list[Hypothesis]]:
    """Effects that every kind of move has, whatever its arguments: each as its copies.

    A deletion stays with the moves if they add such facts, as when a piece leaves its square.
    """
    copies: defaultdict[tuple[bool, Term], dict[int, Hypothesis]] = defaultdict(dict)
    for number, hypotheses in enumerate(by_kind):
        for one in hypotheses:
            move, fact, adds, conditions = one.claim
            change = ("change", fact or "", *conditions)
            is_blank = list(arguments(move)) == variables(move)
            # A game's only move has nothing to be compared with.
            has_rivals = len(by_kind) > 1 or bool(arguments(move))
            if is_blank and has_rivals and set(variables(move)).isdisjoint(variables(change)):
                copies[adds, canonical(change)].setdefault(number, one)
    common = [list(alike.values()) for alike in copies.values() if len(alike) == len(by_kind)]
    shared = {one for alike in common for one in alike}
    placed = [
        canonical(one.claim.fact or "")
        for hypotheses in by_kind
        for one in hypotheses
        if one.claim.adds and one not in shared
    ]
    return [
        alike
        for alike in common
        if alike[0].claim.adds
        or all(unify(alike[0].claim.fact or "", fact) is None for fact in placed)
    ]


def without(claim: CandidateRule, dropped: Iterable[Term]) -> CandidateRule:
    gone = set(dropped)
    return claim._replace(conditions=tuple(one for one in claim.conditions if one not in gone))


def _widenings(rivals: Sequence[Hypothesis]) -> Iterator[tuple[CandidateRule, Hypothesis]]:
    for size in (1, 2):
        for rival in rivals:
            doubtful = [one for one in rival.claim.conditions if one not in rival.needed]
            for dropped in combinations(doubtful, size):
                yield without(rival.claim, dropped), rival


def _guesses(move: Term, fact: Term, adds: bool) -> Iterator[CandidateRule]:
    """The change with the move's arguments as variables; for a deletion, its other ones too."""
    names = {
        value: f"?x {number}"
        for number, value in enumerate(arguments(move))
        if isinstance(value, str)
    }
    pattern = compound(signature(move)[0], *(substitute(part, names) for part in arguments(move)))
    lifted = [substitute(part, names) for part in arguments(fact)]
    if not adds:
        blanks = [f"?y {number}" for number in range(len(lifted))]
        others = [
            part if part in names.values() else blank
            for part, blank in zip(lifted, blanks, strict=True)
        ]
        for parts in (blanks, others):
            wide = compound(signature(fact)[0], *parts)
            yield CandidateRule(pattern, wide, False, (("true", wide),))
    yield CandidateRule(pattern, compound(signature(fact)[0], *lifted), adds, ())
