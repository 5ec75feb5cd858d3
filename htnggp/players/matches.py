"""`match`: a series of games, in which the players take each role in turn."""

import os
import random
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from math import inf

from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.errors import InputError, LimitError
from htnggp.players.contestants import BuiltIn, Called, Contestant, Function, Remote
from htnggp.players.daemon_executor import DaemonExecutor
from htnggp.players.entries import Entry, is_url, read_entry
from htnggp.players.records import Match, PlayedGame, results_of
from htnggp.players.referee import Clock, Lineup, Referee
from htnggp.players.warming import warm_up
from htnggp.worlds.game import Game, engine_of

START_CLOCK, PLAY_CLOCK = 5.0, 1.0
_START_STATES_PER_PLAY_STATE = 8


def match(
    game: Game,
    players: Sequence[str | Function],
    *,
    games: int | None = None,
    start_clock: float | None = None,
    play_clock: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Match:
    """Play `games` games, or one for each role. If cancelled, return those that were finished.

    A player is a strategy's name, `q-learning:FILE`, a URL, or a function from a state and a role
    to a move. Clocks are in seconds, and are 5 and 1 unless `states` limits each move instead.
    """
    roles = len(engine_of(game).rulebook.roles)
    _check(game, players, games, start_clock, play_clock)
    check_seed_and_jobs(seed, jobs)
    Budget(None, states, memory)
    if states is None or any(isinstance(player, str) and is_url(player) for player in players):
        start_clock, play_clock = start_clock or START_CLOCK, play_clock or PLAY_CLOCK
    whole = Budget(inf, None, sys.maxsize, cancel, on_progress)
    entries = {
        place: read_entry(player, ", or a URL")
        for place, player in enumerate(players)
        if isinstance(player, str) and not is_url(player)
    }
    contestants = [
        _contestant(player, entries.get(place), start_clock, play_clock)
        for place, player in enumerate(players)
    ]
    played: list[PlayedGame] = []
    with ExitStack() as stack, suppress(LimitError):
        warm_up(game, list(entries.values()), Budget(None, None, memory, cancel, on_progress))
        for entry in entries.values():
            stack.callback(entry.save)
        lineup = Lineup(
            contestants,
            [stack.enter_context(closing(DaemonExecutor())) for _ in contestants],
            Clock(start_clock, states and states * _START_STATES_PER_PLAY_STATE),
            Clock(play_clock, states),
            memory,
            jobs,
            whole,
        )
        chance, total = random.Random(seed), games or roles
        for number in range(total):
            whole.report(f"game {number + 1} of {total}")
            order = [(place + number) % roles for place in range(roles)]
            played.append(Referee(game, lineup, order, chance.getrandbits(64)).play())
    if not played and not (cancel and cancel.is_set()):
        raise LimitError("the rules are too large to play one game")
    names = [p if isinstance(p, str) else getattr(p, "__name__", "function") for p in players]
    return Match(
        game=game.name,
        roles=list(game.roles),
        players=names,
        start_clock=start_clock,
        play_clock=play_clock,
        seed=seed,
        scores=[list(one.scores) for one in played],
        results=results_of(names, played),
        games=played,
    )


def check_players(game: Game, players: Sequence[object]) -> None:
    """Refuse a list that does not give each role a player of its own."""
    if isinstance(players, str) or not isinstance(players, Sequence):
        raise InputError(f"players must be a list, not {players!r}")
    if len(players) != len(game.roles):
        raise InputError(
            f"the game needs a player for each of its roles ({', '.join(game.roles)}), "
            f"and {len(players)} {'was' if len(players) == 1 else 'were'} given"
        )
    names = [name for name in players if isinstance(name, str) and ":" in name]
    places = [name if is_url(name) else os.path.realpath(name.partition(":")[2]) for name in names]
    for name, place in zip(names, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"`{name}` is listed twice", "a server or a table serves one seat")


def _check(game: Game, players: Sequence[object], games: int | None, *clocks: float | None) -> None:
    check_players(game, players)
    if games is not None and (not isinstance(games, int) or games < 1):
        raise InputError(f"games must be a whole number above 0, not {games!r}")
    for clock in clocks:
        if clock is not None and not (isinstance(clock, int | float) and 0 < clock < inf):
            raise InputError(f"a clock must be a number of seconds above 0, not {clock!r}")


def _contestant(
    player: str | Function, entry: Entry | None, start_clock: float | None, play_clock: float | None
) -> Contestant:
    if entry is not None:
        return BuiltIn(entry)
    if isinstance(player, str):
        return Remote(player, start_clock or START_CLOCK, play_clock or PLAY_CLOCK)
    if not callable(player):
        raise InputError(f"a player must be a name, a URL or a function, not {player!r}")
    return Called(player)
