"""`batch`: run the tasks that have no row yet, and keep each result as it comes.

A row reaches its file before its experience reaches the library, and the library names the tasks
that it has taken in. So wherever a run is killed, the next one knows what is left to do.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from htnggp.budget import Budget, Signal
from htnggp.errors import InputError
from htnggp.experiments.batch_rows import Row, results_file
from htnggp.experiments.batch_tasks import Task, perform
from htnggp.experiments.cluster import cluster_pool
from htnggp.experiments.processes import Failure, completed, local_pool
from htnggp.learning.library import Contents, Library, contents_of, merge_into


class Outcome(NamedTuple):
    """A batch's rows, in the order of its tasks, without plans. An earlier run made `resumed`."""

    rows: list[Row]
    tasks: int
    resumed: int
    library: Contents | None


def run_batch(
    tasks: Sequence[Task],
    output: str | None,
    jobs: int,
    scheduler: str | None,
    reporter: Budget,
    cancel: Signal,
    *,
    reads: Library | None = None,
    fills: str | None = None,
) -> Outcome:
    """Run the tasks. They are given the library that the batch `reads`, or that it `fills`."""
    if output and fills and os.path.realpath(output) == os.path.realpath(fills):
        raise InputError(f"{output} cannot hold both the rows and the library", "name two files")
    distinct: dict[str, Task] = {}
    for task in tasks:
        distinct.setdefault(task.row.task, task)
    if copies := len(tasks) - len(distinct):
        reporter.report(f"copies of other tasks, and so left out: {copies:,}", is_notice=True)
    library = contents_of(reads) if reads else None
    done: dict[str, Row] = {}

    def keep(rows: Iterable[Row]) -> None:
        nonlocal library
        experiences = {}
        for row in rows:
            if row.task in distinct and row.task not in done:
                blank = distinct[row.task].row  # the file may have been renamed since
                names = {"game": blank.game, "level": blank.level}
                done[row.task] = row.having(plan=None, experience=None, **names)
                if row.experience:
                    experiences[row.task] = row.experience.experience()
        if fills is not None:
            library = merge_into(fills, experiences)

    with ExitStack() as stack:
        file = None if output is None else stack.enter_context(results_file(output))
        keep(file.rows() if file else ())
        resumed = len(done)
        if waiting := [task for key, task in distinct.items() if key not in done]:
            notify = partial(reporter.report, is_notice=True)
            pool = local_pool(jobs) if scheduler is None else cluster_pool(scheduler, notify)
            # Drawn one by one, so each task gets the library as it stands by then.
            calls = ((task.row, partial(perform, task, library)) for task in waiting)
            for blank, row in completed(stack.enter_context(pool), calls, cancel):
                if isinstance(row, Failure):
                    row = blank.having(status="failed", reason=row.reason)
                if file:
                    file.append(row)
                keep([row])
                reporter.report(f"{len(done):,} of {len(distinct):,} tasks")
    return Outcome([done[key] for key in distinct if key in done], len(distinct), resumed, library)
