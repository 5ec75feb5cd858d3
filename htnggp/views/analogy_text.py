"""Analogies and strategies as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.model.analogies import Analogy
from htnggp.model.strategies import Strategy

_AGAIN = ", for as long as possible"


def analogy_text(analogies: Sequence[Analogy]) -> str:
    return "\n\n".join("\n".join(_lines(analogy)) for analogy in analogies)


def headline(analogy: Analogy) -> str:
    return f"by analogy with {analogy.source} (similarity {analogy.similarity:.2f})"


def _lines(analogy: Analogy) -> Iterator[str]:
    yield headline(analogy)
    yield "\nCorrespondences"
    for one in analogy.correspondences:
        yield f"  {one.source}  ->  {one.target}"
        yield f"      by {one.by}: {', '.join(one.support)}"
    if analogy.inferences:
        yield "\nExpected from the source, but not seen here"
        yield from (f"  {inference}" for inference in analogy.inferences)
    yield "\nStrategy"
    for number, step in enumerate(analogy.steps, 1):
        done = f"{step.target}{_AGAIN * step.repeats}" if step.target else "dropped"
        yield f"  {number}. {done}  [as {step.source}]"


def strategy_lines(strategy: Strategy) -> list[str]:
    return [f"{step.action}{_AGAIN * step.repeats}" for step in strategy.steps]
