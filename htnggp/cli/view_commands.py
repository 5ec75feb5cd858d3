"""The command that draws plans and libraries. It imports what it needs, to start fast."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import htnggp
from htnggp.cli import options
from htnggp.cli.library_commands import read_library
from htnggp.cli.terminal import PICTURE_FORMATS, emit
from htnggp.errors import InputError
from htnggp.files import check_writable, read_source


class Format(StrEnum):
    text = "text"
    html = "html"
    dot = "dot"
    mermaid = "mermaid"


def show(
    file: Annotated[str, Argument(metavar="FILE", help="A saved plan, or a library.")],
    style: Annotated[
        Format | None,
        Option("--format", help="How to draw it.", show_default="by the output's suffix, or text"),
    ] = None,
    diff: Annotated[
        str | None, Option(metavar="OLD", help="Set this older plan beside it.")
    ] = None,
    depth: options.Depth = None,
    constraints: Annotated[
        bool, Option("--constraints", help="List every constraint, and number the nodes.")
    ] = False,
    board: Annotated[
        int | None, Option(metavar="N", help="Print the board after N moves; -1 is the end.")
    ] = None,
    domain: options.PlanDomain = None,
    library: Annotated[
        str | None, Option(metavar="FILE", help="On a plan's page, show the methods that it uses.")
    ] = None,
    output: options.Output = None,
) -> None:
    """Draw a saved plan or a library."""
    from htnggp.formats.domain_files import is_library, stored_source

    suffix = Path(output or "").suffix.lower()
    if suffix in (".pdf", ".svg", ".png"):
        cure = f"pipe `--format dot` to Graphviz: dot -T{suffix[1:]} -o {output}"
        cure += "; or write a page, which has SVG buttons" if suffix == ".svg" else ""
        raise InputError(f"`show` does not write {suffix} files", cure)
    check_writable(output, [file, diff, domain, library])
    source = stored_source(file, "library") if file.endswith(".library") else read_source(file)
    subject: htnggp.Plan | htnggp.Library
    if is_library(source):
        from htnggp.learning.library import library_from

        subject = library_from(source)
    else:
        subject = htnggp.Plan._from_source(source)
    text = htnggp.show(
        subject,
        style or PICTURE_FORMATS.get(suffix, "text"),
        diff=None if diff is None else htnggp.Plan.open(diff),
        depth=depth,
        constraints=constraints,
        board=board,
        domain=None if domain is None else htnggp.load_domain(domain),
        library=read_library(library),
    )
    emit(text, output)
