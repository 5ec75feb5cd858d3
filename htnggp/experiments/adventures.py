"""Adventure games, apart from how a rule sheet words them: rooms in a row, and a gate between each.

The hero starts on the left and must reach the exit on the right. Much of what lies about is junk.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import product
from random import Random
from typing import Literal

Square = tuple[int, int]

HEIGHT = 6
MOVES = 150
HEALTH, MOST_HEALTH = 2, 6
RANGE = 2  # of a shot, to the right
_FIRST_ROOM, _LATER_ROOM = 6, 3
_SNAKES = 3
_JUNK = ("bone", "boot", "cup", "feather", "leaf", "pebble", "rag", "shell", "spoon")


@dataclass(frozen=True)
class Use:
    """An action that uses up `inputs` and needs `tools`. It makes or clears `what`."""

    action: str
    inputs: tuple[str, ...]
    effect: Literal["make", "clear", "shoot", "heal", "harm"]
    what: str = ""
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gate:
    """A barrier. A river kills, a door blocks, snakes bite, and a sentry kills in its column."""

    kind: Literal["water", "door", "snake", "sentry"]
    items: tuple[str, ...]  # which lie somewhere before it
    uses: tuple[Use, ...]


@dataclass(frozen=True)
class Adventure:
    """The gates on the way to the exit, which counts only with the `prize`, if there is one."""

    gates: tuple[Gate, ...]
    prize: str | None = None

    def __add__(self, other: Adventure) -> Adventure:
        return Adventure(self.gates + other.gates, self.prize or other.prize)


@dataclass
class Level:
    """One layout. `obstacles` are water, doors and snakes. A sentry paces its column, and wraps."""

    uses: list[Use]
    prize: str | None
    width: int = 0
    hero: Square = (0, 0)
    exit: Square = (0, 0)
    floor: set[Square] = field(default_factory=set)
    items: dict[Square, str] = field(default_factory=dict)
    obstacles: dict[Square, str] = field(default_factory=dict)
    sentries: list[Square] = field(default_factory=list)

    @property
    def kinds(self) -> list[str]:
        """All that can be carried."""
        made = [use.what for use in self.uses if use.effect == "make"]
        return sorted({*self.items.values(), *made})


_BUILD = Use("build", ("plank", "plank", "nails"), "make", "bridge", ("hammer",))
_LAY = Use("lay", ("bridge",), "clear", "water")
_SHOOT = Use("shoot", ("bullet",), "shoot", tools=("rifle",))
_TIE = Use("tie", ("stick", "string"), "make", "kite")  # of no use
_RIVER = Gate("water", ("plank", "plank", "nails", "hammer"), (_BUILD, _LAY))
_DOOR = Gate("door", ("key",), (Use("unlock", ("key",), "clear", "door"),))
_PIT = Gate(
    "snake",
    ("potion", "scroll", "mushroom"),
    (
        Use("quaff", ("potion",), "heal"),
        Use("read", ("scroll",), "heal"),
        Use("taste", ("mushroom",), "harm"),
    ),
)
_SENTRY = Gate("sentry", ("bullet",), (_SHOOT,))
_FIRST_SENTRY = replace(_SENTRY, items=("bullet", "rifle"))
_WITH_ROPE = (_BUILD, replace(_LAY, tools=("rope",)))
_WITHOUT_HAMMER = (replace(_BUILD, tools=()), _LAY)
_LOAD = (Use("load", ("powder",), "make", "bullet"), _SHOOT)

ADVENTURES = {
    "escape": Adventure((_RIVER,)),
    "wargame": Adventure((_FIRST_SENTRY, _SENTRY)),
    "micro-rogue": Adventure((_DOOR, _PIT), "amulet"),
    # With a step more, or a step less.
    "escape-with-rope": Adventure((Gate("water", (*_RIVER.items, "rope"), _WITH_ROPE),)),
    "escape-without-hammer": Adventure((Gate("water", _RIVER.items[:-1], _WITHOUT_HAMMER),)),
    "wargame-with-loading": Adventure(
        (Gate("sentry", ("powder", "rifle"), _LOAD), Gate("sentry", ("powder",), _LOAD))
    ),
    "micro-rogue-without-door": Adventure((_PIT,), "amulet"),
}


def generate(adventure: Adventure, seed: int) -> Level:
    """Lay out a level at random, with all that each gate needs somewhere before it."""
    chance = Random(seed)
    uses = list(dict.fromkeys([*(use for gate in adventure.gates for use in gate.uses), _TIE]))
    level = Level(uses, adventure.prize)

    def columns(count: int) -> list[Square]:
        level.width += count
        return list(product(range(level.width - count + 1, level.width + 1), range(1, HEIGHT + 1)))

    def scatter(kinds: tuple[str, ...]) -> None:
        for kind, square in zip(kinds, chance.sample(free, len(kinds)), strict=True):
            level.items[square] = kind
            free.remove(square)

    free = columns(_FIRST_ROOM)
    level.floor.update(free)
    level.hero = free.pop(chance.randrange(HEIGHT))
    scatter((*_JUNK, *_TIE.inputs))
    for gate in adventure.gates:
        scatter(gate.items)
        row = chance.randint(1, HEIGHT)
        squares = columns(_SNAKES if gate.kind == "snake" else 1)
        if gate.kind in ("door", "snake"):
            squares = [square for square in squares if square[1] == row]
        if gate.kind == "sentry":
            level.sentries.append((level.width, row))
        else:
            level.obstacles.update(dict.fromkeys(squares, gate.kind))
        room = columns(_LATER_ROOM)
        level.floor.update(squares, room)
        free += room
    level.exit = free.pop(-1 - chance.randrange(HEIGHT))
    scatter((adventure.prize,) if adventure.prize else ())
    return level
