"""The relations to which GDL gives a meaning."""

from htnggp.logic.clauses import CONNECTIVES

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
