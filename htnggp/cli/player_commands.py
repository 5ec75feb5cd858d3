"""The commands that play games with any number of roles. Each imports what it needs."""

import signal
import sys
from collections import Counter
from typing import Annotated

from typer import Exit, Option

import htnggp
from htnggp.budget import CANCELLED, Budget, Progress
from htnggp.cli import options
from htnggp.cli.terminal import NOT_DONE, emit, note, running, say
from htnggp.errors import InputError, LimitError
from htnggp.files import check_apart, check_writable

_STRATEGIES = (
    "default, uct, heuristic, guided, cutoff, planner, q-learning, q-learning:FILE, random, "
    "first-legal"
)
_HEADINGS = ("player", "mean score", "95% interval", "wins", "draws", "losses", "late", "illegal")
_SECONDS_TO_THINK, _SECONDS_TO_LOAD = 1.0, 30.0

MoveStates = Annotated[
    int | None, Option(metavar="N", help="Limit on states for a move, in place of the clocks.")
]


def _names(players: str) -> list[str]:
    return [name.strip() for name in players.split(",")]


def _log(line: str) -> None:
    note(f"htnggp: {line}")


def play(
    game: options.GameName,
    role: Annotated[
        str | None, Option(metavar="NAME", help="Your role.", show_default="the first")
    ] = None,
    players: Annotated[
        str | None, Option(metavar="A,B", help=f"One for each role: human, {_STRATEGIES}.")
    ] = None,
    level: options.Level = None,
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The computer's time for a move.", show_default="1"),
    ] = None,
    states: MoveStates = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
) -> None:
    """Play in the terminal, against the computer or another person."""
    from htnggp.players.interactive import HUMAN, InteractiveGame
    from htnggp.worlds.game import engine_of

    if game == "-":
        raise InputError("`play` reads your moves from standard input", "give the game as a file")
    if role is not None and players is not None:
        raise InputError("give --role or --players, not both")
    Budget(time, states, memory)
    rules = htnggp.load(game, level)
    engine = engine_of(rules)
    own = [HUMAN if one == engine.role(role) else "default" for one in engine.rulebook.roles]
    seconds = _SECONDS_TO_THINK if time is None and states is None else time

    def announce(progress: Progress) -> None:
        if progress.is_notice:
            _log(progress.activity)

    def clock(moves: int | None) -> Budget:
        if moves is None:
            return Budget(_SECONDS_TO_LOAD, None, memory, None, announce)
        limits = seconds and seconds * moves, states and states * moves
        return Budget(*limits, memory, None, announce)

    if not InteractiveGame(
        rules, _names(players) if players else own, clock, seed, input, say
    ).play():
        raise Exit(NOT_DONE)


def match(
    game: options.GameName,
    players: Annotated[
        str, Option(metavar="A,B", help=f"One for each role: {_STRATEGIES}, or http://HOST:PORT.")
    ],
    games: Annotated[
        int | None, Option(metavar="N", help="Games to play.", show_default="one for each role")
    ] = None,
    start_clock: Annotated[
        float | None, Option(metavar="SECONDS", help="Time to prepare a game.", show_default="5")
    ] = None,
    play_clock: Annotated[
        float | None,
        Option(
            "--play-clock", "--time", metavar="SECONDS", help="Time for a move.", show_default="1"
        ),
    ] = None,
    output: options.Output = None,
    level: options.Level = None,
    states: MoveStates = None,
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
) -> None:
    """Let programs play each other, taking each seat in turn."""
    from htnggp.views.words import table_text

    tables = [name.partition("q-learning:")[2] for name in _names(players)]
    check_apart(output, tables)
    check_writable(output, [game, *tables])
    with running(None, None, None) as run:
        record = htnggp.match(
            htnggp.load(game, level),
            _names(players),
            games=games,
            start_clock=start_clock,
            play_clock=play_clock,
            states=states,
            memory=memory,
            seed=seed,
            jobs=jobs,
            cancel=run.interrupted,
            on_progress=run.show,
        )
    if not record.games:
        raise LimitError(CANCELLED)
    for ending, count in Counter(played.ending for played in record.games).items():
        if ending != "terminal":
            _log(f"warning: all scored 0 in {count} of the games: {ending}")
    faults = [fault for played in record.games for fault in played.faults]
    unready = Counter((one.player, one.detail) for one in faults if one.kind == "not ready")
    for (place, detail), count in unready.items():
        _log(f"warning: in {count} of the games, {record.players[place]} {detail}")
    rows: list[tuple[object, ...]] = [_HEADINGS]
    for one in record.results:
        interval = f"{one.interval[0]:.1f} to {one.interval[1]:.1f}"
        counts = one.wins, one.draws, one.losses, one.late, one.illegal
        rows.append((one.player, f"{one.mean:.1f}", interval, *counts))
    say(record.to_json().rstrip() if as_json or output == "-" else table_text(rows))
    if output not in (None, "-"):
        emit(record.to_json(), output)
    run.exit_if_interrupted()


def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 9147,
    player: Annotated[str, Option(metavar="NAME", help=f"One of: {_STRATEGIES}.")] = "default",
    memory: options.Memory = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
) -> None:
    """Play for a game manager, by the GGP match protocol, until Ctrl-C."""
    from htnggp.players.server import Server

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with Server(host, port, _log, player, memory, seed, jobs) as server:
        print(f"listening on {server.url}", flush=True)
        server.serve_forever()
