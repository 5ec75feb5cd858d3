"""A scene: the sites of a picture, and the marks that each fact puts on them while it holds."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from htnggp.logic.terms import Term

_LABEL_LENGTH = 3
_BLANKS = ("blank", "empty", "vacant", "none", "gap", "nolight", "free", "off")

Style: TypeAlias = Literal[
    "piece", "agent", "blank", "ground", "target", "solid", "wall", "door", "destination", "badge"
]


@dataclass
class Look:
    """How one thing, or one kind of mark, is drawn. Looks of one `family` share a colour.

    A `long` piece joins up with itself on the next square. In a stack, `size` is its width from 0
    to 1, and the smaller lies on top.
    """

    name: str
    style: Style
    family: str
    label: str = ""
    long: bool = False
    size: float | None = None


@dataclass
class Site:
    """A place, at a column and a row. A tray has neither, and may be carried by a look."""

    name: str
    x: int | None = None
    y: int | None = None
    carrier: int | None = None
    room: int = 1  # the most that it ever holds


class Mark(NamedTuple):
    """A look is `at` a site, `in` or on another look, a `badge` on one, or on a `side` of a site.

    For a side, `extra` is the site beyond it. For a stack's lowest piece, it is the column. A
    `gauge` has no look: `where` is the gauge, and `extra` its value and the text for that.
    """

    kind: Literal["at", "in", "badge", "side", "gauge"]
    look: int
    where: int
    extra: Any = None


class Gauge(NamedTuple):
    name: str
    least: float
    most: float


@dataclass
class Scene:
    """In a grid, the first sites are its squares, row by row. A square with no name is missing.

    `marks` are those of each fact, and `fixed` ones are always there. `blocks` is the size of the
    inner grids of a nested one.
    """

    kind: Literal["grid", "map", "stacks"] | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    blocks: tuple[int, int] | None = None
    tallest: int = 0  # of the stacks
    sites: list[Site] = field(default_factory=list)
    roads: list[tuple[int, int]] = field(default_factory=list)
    one_way: list[tuple[int, int]] = field(default_factory=list)  # of the roads, from and to
    looks: list[Look] = field(default_factory=list)
    gauges: list[Gauge] = field(default_factory=list)
    marks: defaultdict[Term, list[Mark]] = field(default_factory=lambda: defaultdict(list))
    fixed: list[Mark] = field(default_factory=list)
    _numbers: dict[tuple[str, str], int] = field(default_factory=dict)

    def look(self, name: str, style: Style, family: str | None = None) -> int:
        """The number of a look, which is made if it is new."""
        if (name, style) not in self._numbers:
            self._numbers[name, style] = len(self.looks)
            self.looks.append(Look(name, style, family or name))
        return self._numbers[name, style]

    def shows(self, fact: Term) -> bool:
        """Whether a fact can be seen in the drawing. A square has no room for a badge."""
        marks = self.marks.get(fact)
        is_badge = any(mark.kind == "badge" for mark in marks or ())
        return marks is not None and not (is_badge and self.kind == "grid")

    def site(self, site: Site) -> int:
        self.sites.append(site)
        return len(self.sites) - 1


def natural(name: str) -> list[tuple[int, int, str]]:
    """A key that puts `car2` before `car10`, and numbers before words."""
    parts = filter(None, re.split(r"([0-9]{1,18})", name))
    return [(0, int(one), "") if one.isascii() and one.isdigit() else (1, 0, one) for one in parts]


def named_blank(names: Collection[str]) -> str | None:
    """The value whose name says that a square is empty. Beside `a` or `w`, a `b` is a piece."""
    spellings = {name.lower(): name for name in names}
    words = [*_BLANKS, *(["b"] if spellings.keys().isdisjoint("awr") else [])]
    return next((spellings[word] for word in words if word in spellings), None)


def labels(names: Sequence[str]) -> list[str]:
    """Short and distinct: the name, or its first letters and its number, or else a number."""
    stems = Counter(re.sub(r"\d+$", "", name) for name in names if name[-1:].isdigit())
    found: dict[str, None] = {}
    for number, name in enumerate(names):
        word = re.sub(r"\W", "", name) or "?"
        capitals = word[0] + "".join(filter(str.isupper, word[1:]))[:1]
        digits = re.sub(r".*\D", "", word)
        is_one_series = len(stems) == 1 and stems.total() > _LABEL_LENGTH
        options = [
            *([name] if len(name) <= _LABEL_LENGTH else []),
            *([digits] if digits and is_one_series else []),
            *([word[0] + digits, word[:2] + digits] if digits else []),
            *([capitals] if len(capitals) > 1 else []),
            word[:2],
            word[:3],
            word[0] + word[-1],
            f"#{number}",
        ]
        found[next(option for option in options if option not in found)] = None
    return list(found)
