"""A rule sheet as a game manager sends it: every symbol renamed, and the rules shuffled."""

import random

from htnggp.files import Source
from htnggp.formats.gdl.keywords import GOAL, KEYWORDS
from htnggp.formats.gdl.reader import read_sheet
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.logic.terms import Term, format_term, map_symbols, signature, variables


def disguise(text: str, seed: int = 0, names: dict[str, str] | None = None) -> str:
    """Rename and shuffle a sheet, but for scores and the order of roles. `names` gets the names."""
    chance = random.Random(seed)
    names = {} if names is None else names
    rulebook = Rulebook(read_sheet(Source.of("sheet", text)))
    rules = rulebook.sheet.rules
    scores: set[Term] = {value for value, _ in rulebook.domains.values((True, GOAL, 1))}
    goals = (rule.head for rule in rules if signature(rule.head) == GOAL)
    scores.update(goal[2] for goal in goals if not variables(goal[2]))

    def rename(symbol: str) -> str:
        if symbol in KEYWORDS or symbol in scores:
            return symbol
        prefix = "?" if symbol.startswith("?") else ""
        return names.setdefault(symbol, f"{prefix}w{chance.getrandbits(40):x}")

    def write(term: Term) -> str:
        return format_term(map_symbols(term, rename))

    lines = [
        f"(<= {' '.join(map(write, (rule.head, *rule.body)))})" if rule.body else write(rule.head)
        for rule in rules
    ]
    roles = [line for line in lines if line.startswith("(role ")]
    others = [line for line in lines if line not in roles]
    chance.shuffle(others)
    return "\n".join(roles + others)
