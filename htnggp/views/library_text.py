"""A library as text: for each game its operators, then its methods in the order they are tried."""

import re
from collections.abc import Iterator

from htnggp.learning.library import Library, contents_of
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term
from htnggp.model.library import Agenda, Entry, StoredMethod
from htnggp.views.analogy_text import strategy_lines
from htnggp.views.text import describe
from htnggp.views.words import counted

_WIDTH = 100


def library_text(library: Library, constraints: bool = False, depth: int | None = None) -> str:
    """The library as text. `constraints` lists them and numbers the subtasks; depth 0 is names."""
    contents = contents_of(library)
    games = ["\n".join(_entry_lines(entry, constraints)) for entry in contents.games]
    if depth == 0:
        games = ["\n".join(re.findall(r"(?m)^\S.*", game)) for game in games]
    return "\n\n".join(filter(None, [contents.description, *games])) or "The library is empty."


def _entry_lines(entry: Entry, constraints: bool) -> Iterator[str]:
    sizes = counted(len(entry.operators), "operator"), counted(len(entry.methods), "method")
    yield f"{entry.name}: {' and '.join(sizes)}, learned from {counted(entry.levels, 'level')}"
    for operator in entry.operators:
        yield f"\noperator {operator.move}" if operator.move else f"\nevent {operator.name}"
        yield from _wrapped("if", conjuncts(operator.precondition))
        yield from _wrapped("then", conjuncts(operator.effect))
    for method in entry.methods:
        yield f"\nmethod {method.name} for {method.task}{worth(method)}"
        yield from _wrapped("if", conjuncts(method.precondition))
        steps = [f"#{n} {task}" if constraints else task for n, task in enumerate(method.subtasks)]
        yield from _wrapped("do", steps or ["nothing"])
        yield from (f"       {describe(one)}" for one in method.constraints if constraints)
    if entry.agenda:
        yield "\nagenda"
        yield from (f"  {line}" for line in agenda_lines(entry.agenda))
    if entry.strategy:
        yield "\nstrategy for other games"
        yield from (f"  {n}. {step}" for n, step in enumerate(strategy_lines(entry.strategy), 1))
    if entry.dropped:
        yield ""
    for method in entry.dropped:
        yield f"dropped {method.name} for {method.task}{worth(method)}"


def agenda_lines(agenda: Agenda) -> Iterator[str]:
    for order in agenda.orders:
        where = f", where {order.precondition}" if order.precondition else ""
        yield f"settle {order.first} before {order.then}{where}"
    for number, tier in enumerate(agenda.tiers):
        yield f"{'else' if number else 'take'} the nearest of {', '.join(tier)}"
    if agenda.gathering:
        yield f"gather by {', '.join(agenda.gathering)}, even where a shorter method applies"
    if agenda.ties != "first":
        yield f"of equals, take the one that leaves the {agenda.ties.split('-')[0]} moves at hand"


def counts_states(method: StoredMethod) -> bool:
    """Whether its evidence is in states. A chain is judged by the levels that it wins instead."""
    evidence = method.evidence
    return method.rank is not None or bool(evidence and (evidence.saved or evidence.wasted))


def worth(method: StoredMethod) -> str:
    if method.evidence is None:
        return ""
    evidence = method.evidence
    taught = f"from {counted(evidence.taught, 'level')}"
    if not counts_states(method):
        return f"  [{taught}]" if evidence.taught else ""
    return f"  [{taught}; saved {counted(evidence.saved, 'state')}, wasted {evidence.wasted:,}]"


def conjuncts(text: str | None) -> list[str]:
    return list(map(format_term, parts_of("and", read_formula(text))))


def _wrapped(label: str, parts: list[str]) -> Iterator[str]:
    lines: list[str] = []
    for part in parts:
        if not lines or len(lines[-1]) + len(part) >= _WIDTH:
            lines.append(f"  {'' if lines else label:4}")
        lines[-1] += f" {part}"
    return iter(lines)
