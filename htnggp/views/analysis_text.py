"""A game's analysis as text. A heading with nothing under it is left out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term
from htnggp.model.analysis import Analysis, WeightReport
from htnggp.model.operators import LearnedOperator
from htnggp.views.words import counted

_LISTED = 12


def analysis_text(analysis: Analysis) -> str:
    traits = [counted(len(analysis.roles), "role"), analysis.style, analysis.winnability]
    lines = [f"{analysis.name}: {', '.join(filter(None, traits))}"]
    for heading, items in _sections(analysis):
        if items:
            lines += ["", heading, *(f"  {item}" for item in items)]
    cost = f"{counted(analysis.stats.experiments, 'experiment')}, {analysis.stats.seconds:.2f} s"
    return "\n".join([*lines, "", cost])


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + (
        f" and {len(items) - _LISTED} more" if items[_LISTED:] else ""
    )


def _labelled(pairs: dict[str, Sequence[str]]) -> list[str]:
    return [f"{label}: {_some(items)}" for label, items in pairs.items() if items]


def _sections(found: Analysis) -> Iterator[tuple[str, Sequence[str]]]:
    yield "Static relations", _labelled(dict(found.relations))
    yield (
        "Counters",
        [
            f"{one.relation}: from {one.start}"
            + (
                f", with a deadline at {one.deadline}, after {one.steps} moves"
                if one.deadline
                else ""
            )
            for one in found.counters
        ],
    )
    yield (
        "Coordinates",
        [
            f"{one.relation}: arguments {one.arguments[0]} and {one.arguments[1]}, "
            f"{one.size[0]} by {one.size[1]}"
            for one in found.coordinates
        ],
    )
    yield "Places", [f"{one.relation}: linked by {one.graph}" for one in found.places]
    quantities = []
    for one in found.quantities:
        facts = {
            "loses at": one.losing,
            "wins at": one.winning,
            "rose after": one.raised_by,
            "fell after": one.lowered_by,
        }
        quantities += [
            f"{one.relation}: argument {one.argument}",
            *(f"  {line}" for line in _labelled(dict(facts))),
        ]
    yield "Quantities", quantities
    yield "Classes of piece", [_some(pieces) for pieces in found.piece_classes]
    yield "Latches", [_some(found.latches)] if found.latches else []
    yield (
        "Independent subgames",
        [
            f"{_some(one.relations)}: {counted(one.facts, 'fact')}, {counted(one.moves, 'move')}"
            + ("" if one.matters else "; irrelevant")
            for one in found.subgames
        ],
    )
    yield "Subgoals, in order", [_some(found.subgoals)] if found.subgoals else []
    yield (
        f"Movement of {found.avatar}",
        [f"{move}: {x:+} {y:+}" for move, (x, y) in found.directions.items()],
    )

    def affording(names: Sequence[str]) -> list[str]:
        return [
            f"{name} (affords {' '.join(found.affordances[name])})"
            if name in found.affordances
            else name
            for name in names
        ]

    roles = ("obstacles", "threats", "hazards", "resources", "exits")
    yield "Entities", _labelled({role: affording(getattr(found, role)) for role in roles})
    yield "Operators", [line for operator in found.operators for line in _operator_lines(operator)]
    yield "Events", [line for operator in found.events for line in _operator_lines(operator)]
    for role, weights in found.weights.items():
        counts = [one for one in weights if one.kind != "dynamic"]
        rows = [one for one in weights if one.kind == "dynamic"]
        yield f"Weights for {role}", [*_weight_lines(counts, 2 * _LISTED), *_weight_lines(rows, 5)]
    yield "Notes", found.notes


def _weight_lines(weights: Sequence[WeightReport], most: int) -> Iterator[str]:
    yield from (f"{one.weight:+.4f}  {one.element}" for one in weights[:most])
    if weights[most:]:
        yield f"and {len(weights) - most} more, which --json lists"


def _operator_lines(operator: LearnedOperator) -> Iterator[str]:
    evidence = operator.evidence
    wrong = (
        f", {counted(evidence.counterexamples, 'counterexample')}"
        if evidence.counterexamples
        else ""
    )
    tried = counted(evidence.experiments, "experiment")
    yield f"{operator.move or operator.name}  [{tried}{wrong}]"
    for label, formula in (("if  ", operator.precondition), ("then", operator.effect)):
        for index, part in enumerate(parts_of("and", read_formula(formula))):
            yield f"  {'    ' if index else label} {format_term(part)}"
