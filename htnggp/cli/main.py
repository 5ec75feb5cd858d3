"""The `htnggp` command: its subcommands, and the exit status for each kind of failure."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup

from htnggp.budget import CANCELLED
from htnggp.cli import (
    asking_commands,
    batch_commands,
    domain_commands,
    game_commands,
    library_commands,
    plan_commands,
    player_commands,
    repair_commands,
    transfer_commands,
    view_commands,
)
from htnggp.cli.examples import example
from htnggp.cli.terminal import BAD_INPUT, INTERRUPTED, NOT_DONE, note, print_json
from htnggp.errors import Error, InputError, LimitError
from htnggp.views.words import printable


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _usage_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _usage_errors():
            return super().invoke(ctx)


@contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Typer does not export the class of its usage errors.
        if hasattr(error, "format_message") and hasattr(error, "message"):
            if _wants_json():
                print_json({"error": error.format_message()})
            error.message = printable(error.message)
        raise


def _wants_json() -> bool:
    return "--json" in sys.argv[1:]


app = Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    plan_commands.solve,
    repair_commands.repair,
    library_commands.learn,
    transfer_commands.transfer,
    plan_commands.verify,
    view_commands.show,
    asking_commands.why,
    asking_commands.hint,
    game_commands.check,
    game_commands.query,
    game_commands.analyze,
    game_commands.simulate,
    player_commands.play,
    player_commands.match,
    player_commands.serve,
    domain_commands.plan,
    domain_commands.convert,
    transfer_commands.generate,
    transfer_commands.experiment,
):
    app.command(epilog=example(command.__name__))(command)
app.add_typer(batch_commands.app, name="batch")


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"htnggp {version('htnggp')}")
        raise Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Solve one-player GDL games, and explain the plans as task trees.

    Try `htnggp solve sokoban`. Other bundled games: 3-puzzle, 8-puzzle, blocks-world, city, escape,
    hanoi, maze, micro-rogue, tic-tac-toe, wargame.
    """


def main() -> None:
    # Planning makes millions of small objects and few cycles: collect less often.
    gc.set_threshold(50_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Results that are redirected are files, and the locale's encoding may lack a symbol.
            is_file = stream is sys.stdout and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_file else None, errors="replace")
    try:
        try:
            app(prog_name="htnggp")
        finally:
            gc.freeze()  # the last collection would only delay the exit
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(NOT_DONE)
    except LimitError as error:
        _fail(error, INTERRUPTED if str(error) == CANCELLED else NOT_DONE)
    except Error as error:
        _fail(error, BAD_INPUT)
    except (RecursionError, MemoryError, OSError) as error:
        cause = {RecursionError: "terms are nested too deeply", MemoryError: "out of memory"}
        _fail(Error(cause.get(type(error), str(error))), BAD_INPUT)


def _fail(error: Error, status: int) -> None:
    has_place = isinstance(error, InputError) and error.diagnostics[0].position
    note(str(error) if has_place else f"htnggp: {error}")
    if _wants_json():
        print_json({"error": str(error)})
    sys.exit(status)
