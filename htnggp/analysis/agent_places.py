"""Finds the facts that are like a given one, and so could be places of one agent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from htnggp.logic.terms import Term, arguments, signature


def likenesses(facts: Sequence[Term], model: Term) -> Iterator[list[int]]:
    """The facts of the model's kind; then those that also share one of its arguments, or two."""
    kind = [number for number, fact in enumerate(facts) if signature(fact) == signature(model)]
    for size in range(min(3, len(arguments(model)))):
        for shared in combinations(range(1, len(model)), size):
            yield [other for other in kind if all(facts[other][i] == model[i] for i in shared)]
