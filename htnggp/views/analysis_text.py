"""A game's analysis as text. A heading with nothing under it is left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term
from htnggp.model.analysis import (
    Analysis,
    CounterReport,
    QuantityReport,
    SubgameReport,
    WeightReport,
)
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
    more = f" and {len(items) - _LISTED} more" if items[_LISTED:] else ""
    return ", ".join(items[:_LISTED]) + more


def _labelled(pairs: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{label}: {_some(items)}" for label, items in pairs.items() if items]


def _sections(found: Analysis) -> Iterator[tuple[str, Sequence[str]]]:
    def affording(name: str) -> str:
        moves = found.affordances.get(name)
        return name if moves is None else f"{name} (affords {' '.join(moves)})"

    yield "Static relations", _labelled(found.relations)
    yield "Counters", list(map(_counter_line, found.counters))
    grid = "{0.relation}: arguments {0.arguments[0]} and {0.arguments[1]}, {1} by {2}"
    yield "Coordinates", [grid.format(one, *one.size) for one in found.coordinates]
    yield "Places", [f"{one.relation}: linked by {one.graph}" for one in found.places]
    yield "Quantities", [line for one in found.quantities for line in _quantity_lines(one)]
    yield "Classes of piece", [_some(pieces) for pieces in found.piece_classes]
    yield "Latches", [_some(found.latches)] if found.latches else []
    yield "Independent subgames", list(map(_subgame_line, found.subgames))
    yield "Subgoals, in order", [_some(found.subgoals)] if found.subgoals else []
    steps = [f"{move}: {x:+} {y:+}" for move, (x, y) in found.directions.items()]
    yield f"Movement of {found.avatar}", steps
    roles = ("obstacles", "threats", "hazards", "resources", "exits")
    yield "Entities", _labelled({one: list(map(affording, getattr(found, one))) for one in roles})
    yield "Operators", [line for operator in found.operators for line in _operator_lines(operator)]
    yield "Events", [line for operator in found.events for line in _operator_lines(operator)]
    for role, weights in found.weights.items():
        counts = [one for one in weights if one.kind != "dynamic"]
        rows = [one for one in weights if one.kind == "dynamic"]
        yield f"Weights for {role}", [*_weight_lines(counts, 2 * _LISTED), *_weight_lines(rows, 5)]
    yield "Notes", found.notes


def _counter_line(counter: CounterReport) -> str:
    end = f", with a deadline at {counter.deadline}, after {counter.steps} moves"
    return f"{counter.relation}: from {counter.start}{end if counter.deadline else ''}"


def _quantity_lines(quantity: QuantityReport) -> Iterator[str]:
    yield f"{quantity.relation}: argument {quantity.argument}"
    ends = {"loses at": quantity.losing, "wins at": quantity.winning}
    causes = {"rose after": quantity.raised_by, "fell after": quantity.lowered_by}
    yield from (f"  {line}" for line in _labelled(ends | causes))


def _subgame_line(subgame: SubgameReport) -> str:
    size = f"{counted(subgame.facts, 'fact')}, {counted(subgame.moves, 'move')}"
    return f"{_some(subgame.relations)}: {size}{'' if subgame.matters else '; irrelevant'}"


def _weight_lines(weights: Sequence[WeightReport], most: int) -> Iterator[str]:
    yield from (f"{one.weight:+.4f}  {one.element}" for one in weights[:most])
    if weights[most:]:
        yield f"and {len(weights) - most} more, which --json lists"


def _operator_lines(operator: LearnedOperator) -> Iterator[str]:
    evidence = counted(operator.evidence.experiments, "experiment")
    if wrong := operator.evidence.counterexamples:
        evidence += f", {counted(wrong, 'counterexample')}"
    yield f"{operator.move or operator.name}  [{evidence}]"
    for label, formula in (("if  ", operator.precondition), ("then", operator.effect)):
        for index, part in enumerate(parts_of("and", read_formula(formula))):
            yield f"  {'    ' if index else label} {format_term(part)}"
