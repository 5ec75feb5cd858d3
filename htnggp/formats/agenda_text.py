"""Reads the `agenda` block of a file of advice, as `show` prints it for a library.

agenda
  settle (on ?y ?z) before (on ?x ?y)
  take the nearest of on-by-stack, on-from-pickup
  else the nearest of on-after-clear
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from htnggp.errors import InputError, Position
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term, format_term, is_variable, map_symbols, parse_terms
from htnggp.model.library import Agenda, GoalOrder

_ORDER = re.compile(r"settle\s(.+?)\sbefore\s(.+?)(?:,?\swhere\s(.+))?", re.IGNORECASE)
_TIER = re.compile(r"(?:take|else)\s+the\s+nearest\s+of\s(.+)", re.IGNORECASE)
_GATHER = re.compile(r"gather\s+by\s(.+?)(?:,\s*even\s.*)?", re.IGNORECASE)
_TIES = re.compile(r"of\s+equals\b.*\b(fewest|most)\b.*", re.IGNORECASE)
_FORM = (
    "write `settle GOAL before GOAL`, `take the nearest of METHOD, ...`,"
    " `else the nearest of METHOD, ...` or `gather by METHOD, ...`"
)


def read_agenda(lines: Iterable[tuple[str, Position]], spell: Callable[[str], str]) -> Agenda:
    """The agenda that the lines under its heading describe."""
    orders, tiers, gathering, ties = [], [], list[str](), "first"

    def formula(text: str) -> str:
        terms: list[Term] = [
            map_symbols(term, lambda word: word.lower() if is_variable(word) else spell(word))
            for term in parse_terms(text)
        ]
        return format_term(join("and", terms))

    for line, position in lines:
        if found := _ORDER.fullmatch(line):
            try:
                first, then, where = (one and formula(one) for one in found.groups())
            except InputError as error:
                raise InputError(error.diagnostics[0].cause, _FORM, position) from None
            orders.append(GoalOrder(first=first, then=then, precondition=where))
        elif found := _TIER.fullmatch(line):
            tiers.append(found[1].replace(",", " ").split())
        elif found := _GATHER.fullmatch(line):
            gathering += found[1].replace(",", " ").split()
        elif found := _TIES.fullmatch(line):
            ties = f"{found[1].lower()}-onward"
        else:
            raise InputError("this is no line of an agenda", _FORM, position)
    fields = {"orders": orders, "tiers": tiers, "gathering": gathering, "ties": ties}
    return Agenda.model_validate(fields)
