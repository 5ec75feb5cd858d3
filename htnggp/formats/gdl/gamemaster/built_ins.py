"""Epilog's built-in relations: those that we translate, and those that we refuse."""

from __future__ import annotations

from htnggp.logic.terms import Term, arguments, name_of

# No symbol holds a space, so these cannot be mistaken for a sheet's own relations.
SAME, PLUS, MINUS, LEQ, COUNT = " same", " plus", " minus", " leq", " countofall"
ALWAYS: Term = (SAME, "0", "0")
NEVER: Term = ("not", ALWAYS)

USAGE = {
    "true": "true",
    "false": "false",
    "same": "same(X, Y)",
    "distinct": "distinct(X, Y)",
    "leq": "leq(X, Y)",
    "plus": "plus(X, Y, ..., Sum)",
    "minus": "minus(X, Y, ..., Difference)",
    "countofall": "countofall(Term, Condition, Number)",
}
_ARITIES = {"true": 0, "false": 0, "same": 2, "distinct": 2, "leq": 2, "countofall": 3}

_REFUSED = """
    evaluate member mutex symleq less symless matches submatches if choose map
    setofall bagofall sumofall avgofall minofall maxofall
    times quotient remainder mod min max abs sign floor ceil round trunc pow sqrt cbrt hypot imul
    exp expm1 log log1p log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh random
    maximum minimum range midrange sum median mean variance stddev
    append revappend reverse length listify delistify
    symbolize newsymbolize stringify stringifyall readstring readstringall
    stringappend stringjoin stringmin timestamp
"""
REFUSED = frozenset(_REFUSED.split())


def built_in(atom: Term) -> Term | None:
    """What an atom named in `USAGE` means, or None if it has the wrong number of arguments."""
    name, parts = name_of(atom), arguments(atom)
    if len(parts) != _ARITIES.get(name, max(3, len(parts))):
        return None
    if name == "distinct":
        return "not", (SAME, *parts)
    return {"true": ALWAYS, "false": NEVER}.get(name, (f" {name}", *parts))
