"""Games by path, from standard input, or by bundled name."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from htnggp.errors import InputError
from htnggp.files import FilePath, bundled_folder, read_source
from htnggp.machine.game import Game

_LEVEL = re.compile(r"\.level-(\d+)$")


def bundled_games() -> dict[str, list[Path]]:
    """The files of each bundled game, by level. `NAME.kif`, then `NAME.level-2.kif` and so on."""
    games: dict[str, list[Path]] = {}
    for path in sorted(
        bundled_folder("games").glob("*.kif"), key=lambda path: (len(path.name), path.name)
    ):
        games.setdefault(_LEVEL.sub("", path.stem), []).append(path)
    return dict(sorted(games.items()))


def load(game: FilePath, level: int | None = None) -> Game:
    """Read a rule sheet from a path, from `-` (standard input), or by a bundled name.

    `level` counts from 1. A file of that name comes before a bundled game.
    """
    if not isinstance(game, str | os.PathLike):
        raise InputError(f"expected a path or the name of a game, not {game!r}")
    name = os.fspath(game)
    bundled = {} if name == "-" or os.path.isfile(name) else bundled_games()
    if bundled and name not in bundled and not os.path.exists(name):
        similar = get_close_matches(name, bundled, n=1)
        raise InputError(
            f"`{name[:200]}` is neither a file nor a bundled game",
            f"did you mean `{similar[0]}`?"
            if similar
            else f"the bundled games are: {', '.join(bundled)}",
        )
    levels: Sequence[FilePath] = bundled.get(name, [name])
    if level is not None and level not in range(1, len(levels) + 1):
        count = f"levels 1 to {len(levels)}" if len(levels) > 1 else "only one level"
        raise InputError(f"{name} has {count}, so there is no level {level!r}")
    source = read_source(levels[int(level or 1) - 1])
    return Game(source.text, name if name in bundled else source.name)
