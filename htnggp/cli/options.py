"""The arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

GameName = Annotated[
    str,
    Argument(
        metavar="GAME",
        help="A rule sheet, a Sokoban level file, - for standard input, or a bundled name.",
    ),
]
Level = Annotated[int | None, Option(metavar="N", help="The level, counting from 1.")]
Seconds = Annotated[
    float | None,
    Option(
        metavar="SECONDS",
        help="Wall-clock limit, loading included.",
        show_default="30, unless --states is given",
    ),
]
States = Annotated[
    int | None,
    Option(metavar="N", help="Limit on states. With a seed and one job, the run repeats exactly."),
]
Memory = Annotated[
    int | None, Option(metavar="MB", help="Limit on the memory for planning.", show_default="2048")
]
Seed = Annotated[int, Option(metavar="N", help="Seed for random choices.")]
Jobs = Annotated[int, Option(metavar="N", min=1, max=256, help="Threads to use.")]
# Every command that searches takes these, even one that has no use for them.
UnusedSeed = Annotated[int, Option(hidden=True)]
UnusedJobs = Annotated[int, Option(hidden=True, min=1)]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Save the result in this file.")
]
Depth = Annotated[int | None, Option(metavar="N", min=0, help="Hide nodes deeper than this.")]
MethodsFile = Annotated[
    str | None,
    Option(metavar="FILE", help="Your own methods, as `show` prints them, to try first."),
]
NoSearch = Annotated[
    bool, Option("--no-search", help="Use the library's methods, and your own, alone.")
]
Optimal = Annotated[
    bool,
    Option("--optimal", help="Go on until no plan can have fewer moves, or a limit is reached."),
]
StateFile = Annotated[
    str | None, Option(metavar="FILE", help="The facts that hold now, as KIF terms or a JSON list.")
]
Goal = Annotated[
    str | None, Option(metavar="LITERALS", help="Reach a state where these hold, and not a win.")
]
PlanDomain = Annotated[
    str | None,
    Option("--domain", metavar="FILE", help="The plan's domain, which says what its moves do."),
]
