"""`Game`: a game as callers see it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from htnggp.budget import Budget
from htnggp.errors import Diagnostic, InputError
from htnggp.files import Source
from htnggp.formats.gdl.warnings import find_warnings
from htnggp.formats.sokoban.boards import board_rules, read_board
from htnggp.formats.sokoban.level_files import Drawing, find_drawings, level_name
from htnggp.logic.terms import format_term, variables
from htnggp.worlds.engine import Engine
from htnggp.worlds.state import State

_FILE_NAME = re.compile(r"[\w./\\:-]{1,200}")


class Game:
    """The rules of a game. Facts, moves and roles are KIF strings. Threads may share a game.

    Where `role` may be left out, it is the first role.
    """

    def __init__(self, rules: str, name: str = "<rules>") -> None:
        """Read a rule sheet, or the first Sokoban level, from text. Errors call it `name`."""
        if not isinstance(rules, str):
            raise InputError(f"rules must be text, not {rules!r}", "`htnggp.load` reads a file")
        if _FILE_NAME.fullmatch(rules):
            raise InputError(f"`{rules}` is a name, and not rules", "`htnggp.load` reads a file")
        source = Source.of(name, rules)
        drawings = find_drawings(source)
        if drawings:
            self._read_level(drawings, 1)
        else:
            self.name = name
            self._engine = Engine(source)
            self._is_level = False

    def _read_level(self, drawings: Sequence[Drawing], number: int) -> None:
        self.name = level_name(drawings, number)
        self._engine = Engine(Source(self.name, board_rules(read_board(drawings[number - 1]))))
        self._is_level = True

    def __reduce__(self) -> tuple[Callable[..., "Game"], tuple[Source, str, bool]]:
        """A pickle holds the rules' text, and nothing that was worked out from it."""
        return _restored, (self._engine.rulebook.sheet.source, self.name, self._is_level)

    def __repr__(self) -> str:
        return f"Game({self.name!r})"

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(map(format_term, self._engine.rulebook.roles))

    @cached_property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """What is allowed in the rules, but is probably a slip."""
        return tuple(find_warnings(self._engine.rulebook))

    @property
    def initial_state(self) -> State:
        return State(self._engine.prover.initial())

    def state(self, facts: Iterable[str] | str) -> State:
        """The state in which just these facts hold."""
        return State(self._engine.facts(facts))

    def is_terminal(self, state: State) -> bool:
        return self._engine.prover.is_terminal(self._engine.facts(state))

    def score(self, state: State, role: str | None = None) -> int:
        """The role's goal value. It counts only in a terminal state."""
        return self._engine.prover.score(self._engine.facts(state), self._engine.role(role))

    def legal_moves(self, state: State, role: str | None = None) -> list[str]:
        """The moves in sorted order; none once the game is over."""
        engine = self._engine
        facts, player = engine.facts(state), engine.role(role)
        if engine.prover.is_terminal(facts):
            return []
        return [format_term(move) for move in engine.prover.legal(facts, player)]

    def next_state(self, state: State, move: str | Sequence[str]) -> State:
        """The state after a move, or after a list with one move for each role."""
        engine = self._engine
        facts = engine.facts(state)
        moves = engine.terms(move, "move")
        for name in variables(*moves):
            raise InputError(f"a move holds the variable {name}", "take one from `legal_moves`")
        if len(moves) != len(self.roles):
            raise InputError(
                f"the number of moves is {len(moves)}, and of roles {len(self.roles)}",
                f"give one term, such as `(move up)`, for each of: {', '.join(self.roles)}",
            )
        return State(engine.play(facts, moves))

    def query(self, goal: str, state: State | None = None) -> list[dict[str, str]]:
        """Each way to bind the variables of `goal` in the state, or in the initial state."""
        engine = self._engine
        facts = engine.prover.initial() if state is None else engine.facts(state)
        return engine.answers(facts, engine.condition(goal), Budget.unlimited())


def _restored(source: Source, name: str, is_level: bool) -> Game:
    game = Game.__new__(Game)
    game.name, game._engine, game._is_level = name, Engine(source), is_level
    return game


def level_game(drawings: Sequence[Drawing], number: int) -> Game:
    """The game of one level of a Sokoban file, counting from 1."""
    game = Game.__new__(Game)
    game._read_level(drawings, number)
    return game


def is_level(game: Game) -> bool:
    """Whether the game was read from a Sokoban file, so that its moves can be written as LURD."""
    return game._is_level


def engine_of(game: Game) -> Engine:
    if not isinstance(game, Game):
        raise InputError(f"expected a game, not {game!r}", "get one from `htnggp.load`")
    return game._engine
