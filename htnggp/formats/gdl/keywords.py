"""The relations to which GDL gives a meaning."""

from htnggp.logic.clauses import CONNECTIVES
from htnggp.logic.terms import Term, arguments, compound, name_of

ROLE = ("role", 1)
INIT = ("init", 1)
TRUE = ("true", 1)
DOES = ("does", 2)
NEXT = ("next", 1)
LEGAL = ("legal", 2)
GOAL = ("goal", 2)
TERMINAL = ("terminal", 0)
BASE = ("base", 1)
INPUT = ("input", 2)

GAME_RELATIONS = (ROLE, INIT, NEXT, LEGAL, GOAL, TERMINAL)
ARITIES = dict((*GAME_RELATIONS, TRUE, DOES, ("distinct", 2), ("not", 1)))
KEYWORDS = frozenset({*ARITIES, *CONNECTIVES, BASE[0], INPUT[0], "sees"})

# To GDL these are plain symbols, but learned operators and methods give them a meaning.
_OUR_WORDS = frozenset({"=", "exists", "forall", "imply", "when", "sortof", "nearer"})


def set_apart(formula: Term) -> Term:
    """The formula, with `game.` before each relation that has the name of one of our own words."""
    name = name_of(formula)
    if name in CONNECTIVES:
        return compound(name, *map(set_apart, arguments(formula)))
    return compound(f"game.{name}", *arguments(formula)) if name in _OUR_WORDS else formula
