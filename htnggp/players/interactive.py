"""A game at the terminal, between people and built-in players."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from htnggp.budget import Budget
from htnggp.errors import InputError, LimitError
from htnggp.logic.terms import Facts, Term, format_term, parse_term
from htnggp.planner.solving import solve_within
from htnggp.players.entries import read_entry
from htnggp.players.matches import check_players
from htnggp.players.player import RolePlayer
from htnggp.players.referee import LONGEST_GAME
from htnggp.players.role_context import RoleContext
from htnggp.players.warming import warm_up
from htnggp.views.board_text import board_lines
from htnggp.views.scenes.boards import layout_of
from htnggp.views.scenes.layouts import Layout
from htnggp.views.words import counted
from htnggp.worlds.game import Game, engine_of
from htnggp.worlds.state import State

HUMAN = "human"
_HELP = "Type a move or its number; or hint, undo or quit."
_LINE_WIDTH = 80
_MOVES_TO_SURVEY, _SECONDS_TO_SURVEY = 300, 0.5
_CLOCKS_TO_PREPARE, _CLOCKS_FOR_PLANNING = 3, 10


class _UndoError(Exception):
    pass


class InteractiveGame:
    """Plays one game turn by turn, and asks the people for their moves.

    `ask` shows a prompt and reads a line, or raises `EOFError`. `clock(n)` is the budget of n
    moves, and `clock(None)` that for loading.
    """

    def __init__(
        self,
        game: Game,
        players: Sequence[str],
        clock: Callable[[int | None], Budget],
        seed: int,
        ask: Callable[[str], str],
        say: Callable[[str], None],
    ) -> None:
        check_players(game, players)
        self._game, self._engine, self._clock, self._seed = game, engine_of(game), clock, seed
        self._ask, self._say = ask, say
        self._entries = {
            role: read_entry(name, f", {HUMAN}")
            for role, name in enumerate(players)
            if name != HUMAN
        }
        self._states = [self._engine.prover.initial()]
        self._decisions: list[int] = []  # the states in which a person chose
        self._players: dict[int, RolePlayer] = {}
        self._seen, self._changing = self._survey()
        self._layout: Layout | None = layout_of(self._engine, self._seen, self._changing)

    def _survey(self) -> tuple[Facts, Facts]:
        """The facts that some random play meets, and those that it changes, to lay out a board."""
        prover, chance, start = self._engine.prover, random.Random(0), self._states[0]
        facts, changing, check = start, set[Term](), Budget(_SECONDS_TO_SURVEY).check_clock
        with suppress(LimitError):
            for _ in range(_MOVES_TO_SURVEY):
                moves = list(map(chance.choice, prover.joint_options(facts, check)))
                facts = prover.next(facts, moves, check) if moves else start
                changing |= facts ^ start
        return start | changing, frozenset(changing)

    def play(self) -> bool:
        """Whether the game was played to its end."""
        warm_up(self._game, list(self._entries.values()), self._clock(None))
        for role, entry in self._entries.items():
            self._players[role] = RolePlayer(self._context(role), entry.strategy, entry.table)
        try:
            for player in self._players.values():
                player.prepare(self._states[0], self._clock(_CLOCKS_TO_PREPARE))
            self._say(_HELP)
            while self._turn():
                pass
        except EOFError:
            self._say("The game was left unfinished.")
            return False
        finally:
            for role, entry in self._entries.items():
                self._players[role].finish(self._states[-1])
                entry.save()
        return True

    def _context(self, role: int) -> RoleContext:
        return RoleContext(
            self._game, role, self._seed + role, 1, may_ground=role not in self._entries
        )

    def _turn(self) -> bool:
        prover, facts = self._engine.prover, self._states[-1]
        legal = [prover.legal(facts, role) for role in prover.roles]
        if prover.is_terminal(facts) or not all(legal) or len(self._states) > LONGEST_GAME:
            self._show(facts)
            self._say(self._ending(facts, legal))
            return False
        people = [role for role in range(len(legal)) if role not in self._entries]
        # A person with one move is asked only if nobody else has a choice to make.
        has_choice = any(len(own) > 1 for own in legal)
        asked = [role for role in people if len(legal[role]) > 1] if has_choice else people[:1]
        if asked or not people:
            self._show(facts)
        try:
            chosen = {role: self._read_move(role, legal[role]) for role in asked}
        except _UndoError:
            del self._states[self._decisions.pop() + 1 :]
            return True
        if asked:
            self._decisions.append(len(self._states) - 1)
        for role, own in enumerate(legal):
            if role in self._entries:
                chosen[role] = self._players[role].choose(facts, own, self._clock(1))
        moves = [chosen.get(role, own[0]) for role, own in enumerate(legal)]
        for role, move in enumerate(moves):
            if len(legal[role]) > 1 or not has_choice:
                self._say(f"{self._game.roles[role]} plays {format_term(move)}")
        self._states.append(prover.next(facts, moves))
        return True

    def _ending(self, facts: Facts, legal: Sequence[Sequence[Term]]) -> str:
        prover = self._engine.prover
        if prover.is_terminal(facts):
            scores = (f"{format_term(role)} {prover.score(facts, role)}" for role in prover.roles)
            return f"The game is over. Scores: {', '.join(scores)}"
        if all(legal):
            return f"The game is cut off after {LONGEST_GAME:,} moves."
        return f"{self._game.roles[list(map(bool, legal)).index(False)]} has no move: a dead end."

    def _show(self, facts: Facts) -> None:
        if not facts <= self._seen:
            self._seen, self._changing = self._seen | facts, self._changing | (facts - self._seen)
            self._layout = layout_of(self._engine, self._seen, self._changing)
        self._say("\n".join(["", *board_lines(self._layout, facts), ""]))

    def _read_move(self, role: int, legal: list[Term]) -> Term:
        entries = [f"{number:>3}. {format_term(move)}" for number, move in enumerate(legal, 1)]
        width = max(map(len, entries)) + 1
        across = max(1, _LINE_WIDTH // width)
        for first in range(0, len(entries), across):
            self._say("".join(one.ljust(width) for one in entries[first : first + across]).rstrip())
        while True:
            line = self._ask(f"{self._game.roles[role]}> ").strip()
            if re.fullmatch("[0-9]{1,9}", line) and 1 <= int(line) <= len(legal):
                return legal[int(line) - 1]
            if (move := self._typed_move(line, legal)) is not None:
                return move
            word = line.lower()
            if word in ("quit", "q", "exit"):
                raise EOFError
            if word in ("undo", "u"):
                if self._decisions:
                    raise _UndoError
                self._say("There is nothing to undo.")
            elif word in ("hint", "h"):
                self._say(self._hint(role, legal))
            else:
                mistake = f"`{line[:80]}` is not a legal move. " * (word not in ("", "help", "?"))
                self._say(mistake + _HELP)

    def _typed_move(self, line: str, legal: list[Term]) -> Term | None:
        for text in (line, f"({line})"):  # the parentheses may be left out
            with suppress(InputError):
                if (move := self._engine.term(text, "move")) in legal:
                    return move
        return None

    def _hint(self, role: int, legal: list[Term]) -> str:
        facts = self._states[-1]
        if len(self._game.roles) > 1:
            if role not in self._players:
                self._players[role] = RolePlayer(self._context(role), "uct")
            move = self._players[role].choose(facts, legal, self._clock(_CLOCKS_TO_PREPARE))
            return f"Hint: {legal.index(move) + 1}. {format_term(move)}"
        budget = self._clock(_CLOCKS_FOR_PLANNING)
        plan = solve_within(budget, self._game, state=State(facts), seed=self._seed)
        if plan.status == "unsolvable":
            return "There is no win from here. Try undo."
        if not plan.moves or not plan.score:
            return "No win was found. Try undo."
        number = legal.index(parse_term(plan.moves[0])) + 1
        outcome = f"a score of {plan.score} in {counted(len(plan.moves), 'move')}"
        return f"Hint: {number}. {plan.moves[0]}, which leads to {outcome}"
