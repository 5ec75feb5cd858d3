"""Players as people name them: a strategy, `q-learning:FILE`, or a URL."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from htnggp.errors import InputError
from htnggp.files import check_writable
from htnggp.players.strategies import NAMES

if TYPE_CHECKING:
    from htnggp.players.q_table import QTable


@dataclass(frozen=True)
class Entry:
    """A built-in player. A Q-learner keeps its table from game to game, and in `path` if set."""

    strategy: str
    table: QTable | None = None
    path: str = ""

    def save(self) -> None:
        if self.table is not None and self.path:
            self.table.save(self.path)


def is_url(name: str) -> bool:
    return "://" in name


def read_entry(name: str, others: str = "") -> Entry:
    """The built-in player of a name. `others` says what else the caller takes, for the error."""
    strategy, _, path = name.partition(":")
    if strategy not in NAMES or (path and strategy != "q-learning"):
        cure = f"use one of: {', '.join(NAMES)}, q-learning:FILE{others}"
        raise InputError(f"there is no player `{name}`", cure)
    if strategy != "q-learning":
        return Entry(strategy)
    from htnggp.players.q_table import QTable

    check_writable(path or None)
    return Entry(strategy, QTable.open(path) if os.path.exists(path) else QTable(), path)
