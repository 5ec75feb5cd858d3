"""A Q-table, and its file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from typing import Literal, Self

from pydantic import FiniteFloat, NonNegativeInt, model_validator

from htnggp.circuit.ground_game import set_bits
from htnggp.errors import InputError
from htnggp.files import FilePath, read_source
from htnggp.logic.terms import Term, format_term, parse_term
from htnggp.model.stored import Stored
from htnggp.model.tasks import Frozen
from htnggp.worlds.game import Game, engine_of


@dataclass(slots=True, eq=False)
class Row:
    """The moves of one role in one state, with the value of each and how often it was tried."""

    moves: list[Term]
    values: list[float]
    tries: list[int]

    def best(self) -> int:
        return self.values.index(max(self.values))


class _StoredRow(Frozen):
    role: str
    state: tuple[NonNegativeInt, ...]
    moves: dict[str, tuple[FiniteFloat, NonNegativeInt]]


class _StoredTable(Stored):
    format: Literal["htnggp-q-table"] = "htnggp-q-table"
    version: Literal[1] = 1
    game: str | None = None
    rules: str | None = None
    facts: tuple[str, ...]
    rows: tuple[_StoredRow, ...]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        for number, row in enumerate(self.rows):
            if not row.moves or max(row.state, default=-1) >= len(self.facts):
                raise InputError(f"row {number} has no moves, or a fact that is not listed")
        return self


class QTable:
    """What Q-learning knows of one game. It starts empty; `len` counts its rows."""

    def __init__(self) -> None:
        self._game: str | None = None
        self._rules: str | None = None
        self._bits: dict[Term, int] = {}
        self._rows: dict[Term, dict[int, Row]] = {}  # by role, then by a bit for each fact

    def __len__(self) -> int:
        return sum(map(len, self._rows.values()))

    @classmethod
    def open(cls, path: FilePath) -> QTable:
        stored, table = _StoredTable._from_source(read_source(path)), cls()
        table._game, table._rules = stored.game, stored.rules
        facts = list(map(parse_term, stored.facts))
        term_of = cache(parse_term)  # rows share their moves
        for row in stored.rows:
            values, tries = map(list, zip(*row.moves.values(), strict=True))
            key = key_of(table, (facts[index] for index in row.state))
            own = table._rows.setdefault(parse_term(row.role), {})
            own[key] = Row(list(map(term_of, row.moves)), values, tries)
        return table

    def save(self, path: FilePath) -> None:
        rows = tuple(
            _StoredRow._trusted(
                role=format_term(role),
                state=tuple(set_bits(key)),
                moves={
                    format_term(move): (value, tries)
                    for move, value, tries in zip(row.moves, row.values, row.tries, strict=True)
                },
            )
            for role, own in self._rows.items()
            for key, row in own.items()
        )
        facts = tuple(map(format_term, self._bits))
        _StoredTable(game=self._game, rules=self._rules, facts=facts, rows=rows).save(path)


def key_of(table: QTable, facts: Iterable[Term]) -> int:
    """A state as a key of the table: a number with a bit for each of its facts."""
    bits, held = table._bits, set(facts)
    for fact in sorted(held - bits.keys(), key=format_term):
        bits[fact] = len(bits)
    return sum(1 << bits[fact] for fact in held)


def rows_of(table: QTable, game: Game, role: int) -> dict[int, Row]:
    """The role's rows, by `key_of` their states. The first game to ask claims the table."""
    rulebook = engine_of(game).rulebook
    rules = sha256("\n".join(sorted(map(str, rulebook.sheet.rules))).encode()).hexdigest()
    if table._rules not in (None, rules):
        raise InputError(
            f"this Q-table was learned from the rules of {table._game}, and these are different",
            "give each game a table of its own",
        )
    table._game, table._rules = table._game or game.name, rules
    return table._rows.setdefault(rulebook.roles[role], {})
