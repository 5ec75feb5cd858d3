"""Names in a translated sheet. GDL ignores case, so no two of them may differ by case alone."""

from collections.abc import Iterable
from itertools import count

from htnggp.formats.gdl.keywords import KEYWORDS
from htnggp.formats.gdl.sheet import Spelling


class Names:
    """Makes unused names. `origins` gives the sheet's own name for each that stands for one."""

    def __init__(self, words: Iterable[str]) -> None:
        self.spelling = Spelling()
        self.origins: dict[str, str] = {}
        self._taken = {*KEYWORDS, *(word.lower() for word in words)}
        self._kept: dict[object, str] = {}

    def own(self, word: str) -> str:
        """The sheet's symbol or variable: itself, unless an earlier one differs only by case."""
        return word if self.spelling.learn(word) == word else self.kept(word, word, word)

    def fresh(self, stem: str, origin: str | None = None) -> str:
        options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(name for name in options if name.lower() not in self._taken)
        self._taken.add(name.lower())
        if origin is not None:
            self.origins[name] = self.origins.get(origin, origin)
        return self.spelling.learn(name)

    def kept(self, purpose: object, stem: str, origin: str | None = None) -> str:
        """A fresh name the first time, and the same one whenever the purpose comes again."""
        if purpose not in self._kept:
            self._kept[purpose] = self.fresh(stem, origin)
        return self._kept[purpose]
