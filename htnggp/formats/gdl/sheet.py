"""A rule sheet as it was written: rules that remember their place, and each symbol's spelling."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from htnggp.errors import Diagnostic
from htnggp.files import Source
from htnggp.formats.gdl.keywords import KEYWORDS
from htnggp.logic.terms import Term, format_term, map_symbols


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule as it was written. `offsets` holds where each of its terms first appears."""

    head: Term
    body: tuple[Term, ...]
    start: int = field(compare=False)
    offsets: Mapping[Term, int] = field(compare=False)

    def __str__(self) -> str:
        return format_term(("<=", self.head, *self.body) if self.body else self.head)


class Spelling:
    """Keeps each symbol's first spelling: GDL ignores case, but people expect their own back."""

    def __init__(self) -> None:
        self._first = {keyword: keyword for keyword in KEYWORDS}

    def learn(self, symbol: str) -> str:
        return self._first.setdefault(symbol.lower(), symbol)

    def respell(self, term: Term) -> Term:
        return map_symbols(term, lambda symbol: self._first.get(symbol.lower(), symbol))


@dataclass(frozen=True)
class Sheet:
    """The rules of one text, with the `warnings` that only its reader can give.

    A sheet that was translated has `origins`: the author's own name for each name that was made.
    """

    source: Source
    rules: tuple[Rule, ...]
    spelling: Spelling
    warnings: tuple[Diagnostic, ...] = ()
    origins: Mapping[str, str] | None = None

    def fault(
        self, rule: Rule, term: Term | None, cause: str, cure: str, *, is_warning: bool = False
    ) -> Diagnostic:
        """A diagnostic that points at `term`, or at the rule."""
        offset = rule.start if term is None else rule.offsets.get(term, rule.start)
        if origins := self.origins:
            cause = re.sub(r"\??[\w-]+", lambda name: origins.get(name[0], name[0]), cause)
        return Diagnostic(cause, cure, self.source.position(offset), is_warning)
