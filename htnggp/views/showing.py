"""`show`: a plan, a repair or a library, in any of the four formats."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from htnggp.errors import InputError, InvalidPlanError
from htnggp.htn.verification import check_shape, demands
from htnggp.model.domain import Domain
from htnggp.model.plan import Plan
from htnggp.views.difference import as_repair, difference
from htnggp.views.text import plan_text, summary
from htnggp.views.words import printable
from htnggp.worlds.python_domain import PythonDomain

if TYPE_CHECKING:
    from htnggp.learning.library import Library
    from htnggp.views.graphs import Cluster

FORMATS = ("text", "html", "dot", "mermaid")

_FOLDERS = re.compile(r"^[^<>]*?[/\\](?=[^/\\]+\.\w+($|, level |: ))")  # before a file's name


def show(
    subject: Plan | Library,
    format: str = "text",
    *,
    diff: Plan | None = None,
    depth: int | None = None,
    constraints: bool = False,
    board: int | None = None,
    domain: object = None,
    library: Library | None = None,
) -> str:
    """Draw a plan or a library as `text`, `html`, `dot` or `mermaid`. Nothing is printed.

    `diff` is an older plan to set beside it. `depth` hides deeper nodes, or on a page folds them.
    In text, `constraints` lists them all, and `board` draws the state after so many moves; -1 is
    the end. A plan for a hand-written domain has states only if that `domain` is given. With a
    `library`, a plan's page shows the methods that it uses.
    """
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}", f"use one of: {', '.join(FORMATS)}")
    if depth is not None and (not isinstance(depth, int) or depth < 0):
        raise InputError(f"depth must be a whole number from 0, not {depth!r}")
    if not isinstance(diff, Plan | None):
        raise InputError("`diff` must be a plan, and `domain` a domain")
    if not isinstance(domain, Domain | None):
        domain = PythonDomain.of(domain)
    if board is not None and (format != "text" or diff is not None):
        raise InputError("a text board is for one plan, in the text format")
    if library is not None and (format != "html" or not isinstance(subject, Plan)):
        raise InputError("a library goes with a plan's page", "write that page, or show it alone")
    if not isinstance(subject, Plan):
        if diff is not None or board is not None:
            raise InputError("only a plan has a board, or can be compared with another")
        return _library(subject, format, depth, constraints)
    try:
        for plan in (subject, diff):
            if plan and plan.tree:
                check_shape(plan.tree, plan.moves)
                demands(plan.tree)
        if board is not None:
            return _board(subject, board, domain)
        if format == "html":
            return _plan_page(subject, diff, depth, domain, library)
        return _plan(subject, format, diff, depth, constraints)
    except InvalidPlanError as fault:
        raise InputError(f"the plan cannot be drawn: {fault}") from None


def _plan(plan: Plan, format: str, old: Plan | None, depth: int | None, constraints: bool) -> str:
    sides = None if old is None else difference(old, plan)
    if format == "text":
        from htnggp.views.difference_text import difference_text

        if sides is None:
            return plan_text(plan, depth, constraints)
        return printable(f"{summary(plan)}\n{difference_text(*sides, depth)}")
    from htnggp.views.graphs import tree_cluster

    if sides is not None:
        titled = zip(("old", "new"), sides, strict=True)
        return _graph([tree_cluster(one.tree, depth, title, one) for title, one in titled], format)
    if plan.tree is None:
        raise InputError(f"the plan has no tree to draw: {summary(plan)}")
    return _graph([tree_cluster(plan.tree, depth)], format)


def _graph(clusters: Sequence[Cluster], format: str) -> str:
    from htnggp.views.graphs import dot_text, mermaid_text

    return dot_text(clusters) if format == "dot" else mermaid_text(clusters)


def _plan_page(
    plan: Plan, old: Plan | None, depth: int | None, domain: object, library: Library | None
) -> str:
    from htnggp.learning.library import contents_of
    from htnggp.views.html import page
    from htnggp.views.plan_data import plan_data

    entries = () if library is None else contents_of(library).games
    methods = [method for entry in entries for method in entry.methods]
    if old is None:
        plans = [plan_data(plan, domain, methods)]
    else:
        before, after = difference(old, plan)
        marked = plan if after.is_recorded else as_repair(before, after, plan)
        plans = [plan_data(old, domain, methods, before), plan_data(marked, domain, methods, after)]
    title = plan.game.name if plan.game else plan.problem.name if plan.problem else "plan"
    return page(_FOLDERS.sub("", title), {"plans": plans, "depth": depth})


def _board(plan: Plan, step: int, domain: object) -> str:
    from htnggp.views.board_text import board_lines
    from htnggp.views.film import film_of

    moves = len(plan.moves)
    if not isinstance(step, int) or not -1 <= step <= moves:
        raise InputError(f"the plan has no state {step!r}", f"choose 0 to {moves}, or -1")
    film = film_of(plan, domain)
    if film is None:
        cure = "give its domain, as `--domain` or `domain=`"
        raise InputError("the plan does not say what its moves do", cure)
    step = moves if step < 0 else step
    heading = f"after move {step} of {moves}, {plan.moves[step - 1]}" if step else "at the start"
    return printable("\n".join([heading, *board_lines(film.layout(), film.state(step))]))


def _library(library: Library, format: str, depth: int | None, constraints: bool) -> str:
    from htnggp.learning.library import Library, contents_of
    from htnggp.views.graphs import library_clusters
    from htnggp.views.html import library_data, page
    from htnggp.views.library_text import library_text

    if not isinstance(library, Library):
        raise InputError(f"expected a plan or a library, not {library!r}")
    contents = contents_of(library)
    if format == "text":
        return printable(library_text(library, constraints, depth))
    if format == "html":
        return page("Library", {"library": library_data(contents.games, contents.description)})
    return _graph(list(library_clusters(contents.games, depth)), format)
