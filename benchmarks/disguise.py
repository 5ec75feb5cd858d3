"""A rule sheet as a game manager sends it: every symbol renamed, and the rules shuffled."""

import random

from htnggp.files import Source
from htnggp.gdl.keywords import KEYWORDS
from htnggp.gdl.reader import read_sheet
from htnggp.gdl.scores import score_of
from htnggp.logic.terms import Term, format_term, map_symbols


def disguise(text: str, seed: int = 0) -> str:
    """Numbers from 0 to 100 keep their names, since they may be scores. Roles keep their order."""
    chance = random.Random(seed)
    names: dict[str, str] = {}

    def rename(symbol: str) -> str:
        if symbol in KEYWORDS or score_of(symbol) is not None:
            return symbol
        prefix = "?" if symbol.startswith("?") else ""
        return names.setdefault(symbol, f"{prefix}w{chance.getrandbits(40):x}")

    def write(term: Term) -> str:
        return format_term(map_symbols(term, rename))

    rules = read_sheet(Source.of("sheet", text)).rules
    lines = [
        f"(<= {' '.join(map(write, (rule.head, *rule.body)))})" if rule.body else write(rule.head)
        for rule in rules
    ]
    roles = [line for line in lines if line.startswith("(role ")]
    others = [line for line in lines if line not in roles]
    chance.shuffle(others)
    return "\n".join(roles + others)
