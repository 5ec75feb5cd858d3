"""The tree of a win by analogy. What a step gains is protected until a later step needs it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.terms import Term
from htnggp.model.analogies import Analogy
from htnggp.model.shapes import Shape, Span
from htnggp.transfer.hypotheses import Done
from htnggp.transfer.outcomes import outcome
from htnggp.transfer.survey import Survey
from htnggp.worlds.engine import Engine


def borrowed_tree(
    engine: Engine, survey: Survey, steps: Sequence[Done], analogies: Sequence[Analogy]
) -> Derivation:
    game = survey.playground.game
    states = survey.playground.states_along([move for step in steps for move in step.leg.moves])
    ends = list(accumulate(len(step.leg.moves) for step in steps))
    children: list[Derivation] = []
    constraints: list[tuple[Span, Term]] = []
    for index, (step, at) in enumerate(zip(steps, ends, strict=True)):
        task: Term = "finish"
        if deed := step.leg.deed:
            fact, holds = outcome(survey, deed, states[at - 1], states[at])
            literal: Term = ("true", game.facts[fact])
            literal = literal if holds else ("not", literal)
            task = ("achieve", engine.plain(literal))
            constraints.append((Span("after", (index,)), literal))
            for later in range(index + 1, len(steps)):
                if (user := steps[later].leg.deed) and deed.outcome in user.needs:
                    if all(state >> fact & 1 for state in states[at : ends[later - 1] + 1]):
                        constraints.append((Span("between", (index,), (later,)), literal))
                    break
        children.append(_subtask(task, step, [game.moves[move] for move in step.leg.moves]))
    root = MethodInstance(
        f"as in {' and '.join(one.source for one in analogies)}",
        Shape.chain(len(children), [span for span, _ in constraints]),
        [child.task for child in children],
        [literal for _, literal in constraints],
        "transferred",
    )
    return Derivation("win", root, list(enumerate(children)))


def _subtask(task: Term, step: Done, moves: Sequence[Term]) -> Derivation:
    borrowed = None if step.is_relearned else step.hypothesis
    refinement = MethodInstance(
        f"as {borrowed.step.deed}" if borrowed else "",
        Shape.chain(len(moves)),
        moves,
        origin="transferred" if borrowed else "searched",
        states=step.states,
    )
    return Derivation(task, refinement, list(enumerate(map(Derivation, moves))))
