"""What a batch came to, as a table and as JSON."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from htnggp.experiments import regrets
from htnggp.experiments.batch import Outcome
from htnggp.experiments.batch_rows import Row
from htnggp.experiments.scenarios import Scenario
from htnggp.experiments.transfer import Result
from htnggp.views.words import counted, printable, table_text

_HEADINGS = ("game", "level", "seed", "status", "score", "moves", "states", "seconds")


def is_success(outcome: Outcome) -> bool:
    return sum(row.status in ("solved", "measured") for row in outcome.rows) == outcome.tasks


def is_all_invalid(outcome: Outcome) -> bool:
    return sum(row.status == "invalid" for row in outcome.rows) == outcome.tasks


def faults_of(outcome: Outcome) -> list[str]:
    """A line for each fault. A bad level is reported once, however many seeds met it."""
    faults = (
        row.reason
        if row.status == "invalid"
        else f"{row.game}{f', level {row.level}' * bool(row.level)}, seed {row.seed}: {row.reason}"
        for row in outcome.rows
        if row.status in ("invalid", "failed")
    )
    return [printable(fault) for fault in dict.fromkeys(faults) if fault]


def report_data(outcome: Outcome, library: str | None) -> dict[str, Any]:
    data = {
        "tasks": outcome.tasks,
        "resumed": outcome.resumed,
        "statuses": Counter(row.status for row in outcome.rows),
        "rows": [row.data() for row in outcome.rows],
    }
    if measured := _regrets(outcome):
        data["regrets"] = list(map(asdict, measured))
    if library is not None:
        data |= {"library": library, "methods": _methods(outcome)}
    return data


def report_text(outcome: Outcome, library: str | None) -> str:
    parts = []
    if rows := [_cells(row) for row in outcome.rows if not row.runs]:
        columns = [column for column in zip(_HEADINGS, *rows, strict=True) if any(column[1:])]
        parts.append(table_text(list(zip(*columns, strict=True))))
    if measured := _regrets(outcome):
        parts.append(regrets.table(measured))
    counts: Counter[str] = Counter(row.status for row in outcome.rows)
    counts["not run"] = outcome.tasks - len(outcome.rows)
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.most_common() if count)
    summary = f"{counted(outcome.tasks, 'task')}: {tally}"
    if outcome.resumed:
        summary += f"; {outcome.resumed:,} from an earlier run"
    if library is not None:
        summary += f"; {library} has {counted(_methods(outcome), 'method')}"
    return printable("\n".join([*parts, summary]))


def _cells(row: Row) -> list[str]:
    numbers = ((row.score, ""), (row.length, ","), (row.states, ","), (row.seconds, ".2f"))
    texts = ("" if number is None else format(number, style) for number, style in numbers)
    return [row.game, str(row.level or ""), str(row.seed), row.status, *texts]


def _regrets(outcome: Outcome) -> list[regrets.Row]:
    results = [
        Result(Scenario(row.settings["type"], row.settings["sources"], row.game), row.seed, runs)
        for row in outcome.rows
        if (runs := row.runs)
    ]
    return regrets.rows_of(results)


def _methods(outcome: Outcome) -> int:
    return sum(len(entry.methods) for entry in outcome.library.games) if outcome.library else 0
