"""The transfer experiment's results, as a table and as a plot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from statistics import mean, median

from htnggp.errors import InputError, missing_extra
from htnggp.experiments.scenarios import ALLOWANCE, MOST_TRIALS
from htnggp.experiments.transfer import ALONE, TRANSFER, Result
from htnggp.experiments.trials import interval, regret
from htnggp.files import check_writable, write_bytes
from htnggp.formats.gdl.scores import TOP_SCORE

_FAR_TYPES = ("C", "A", "N", "V")
_PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Row:
    """`states` and `seconds` are medians. `margin` is half the 95% interval, over seeds."""

    type: str
    arm: str
    runs: int
    won: int
    states: float
    total_states: int
    seconds: float
    regret: float
    margin: float | None


def _by_type(results: Sequence[Result]) -> dict[str, list[Result]]:
    groups: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        groups[result.scenario.type].append(result)
    return groups


def rows_of(results: Sequence[Result]) -> list[Row]:
    groups = _by_type(results)
    if groups.keys() >= set(_FAR_TYPES):
        groups["+".join(_FAR_TYPES)] = [one for kind in _FAR_TYPES for one in groups[kind]]
    return [_row(kind, arm, own) for kind, own in groups.items() for arm in own[0].runs]


def _row(kind: str, arm: str, results: Sequence[Result]) -> Row:
    """Scenarios on one seed share sources, so only seeds count as independent."""
    regrets: defaultdict[int, list[float]] = defaultdict(list)
    for result in results:
        regrets[result.seed].append(regret(result.runs[arm], result.runs[ALONE]))
    runs = [result.runs[arm] for result in results]
    return Row(
        kind,
        arm,
        len(runs),
        sum(run.curve[-1] == TOP_SCORE for run in runs),
        median(run.states for run in runs),
        sum(run.states for run in runs),
        median(run.seconds for run in runs),
        *interval([mean(own) for own in regrets.values()]),
    )


def table(rows: Sequence[Row]) -> str:
    lines = [f"{'type':9}{'arm':22}{'won':>10}{'states':>10}{'seconds':>9}  regret"]
    for row in rows:
        margin = "" if row.margin is None else f" ± {row.margin:.1f}"
        lines.append(
            f"{row.type:9}{row.arm:22}{f'{row.won} of {row.runs}':>10}{row.states:10,.0f}"
            f"{row.seconds:9.2f}{'' if row.arm == ALONE else f'{row.regret:8.1f}{margin}'}"
        )
    allowance = f"A trial has {ALLOWANCE:,} states, and a run at most {MOST_TRIALS} trials."
    return "\n".join([*lines, f"States and seconds are medians. {allowance}"])


def plotter(path: str) -> Callable[[Sequence[Result]], None]:
    """What would stop the plot is raised now, before the experiment has run."""
    target = Path(path)
    if target.suffix.lower() not in _PICTURES:
        raise InputError(f"cannot plot to {path}", f"end its name in {' or '.join(_PICTURES)}")
    check_writable(path)
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise missing_extra("Matplotlib", "plot") from error

    def plot(results: Sequence[Result]) -> None:
        groups, trials = _by_type(results), range(MOST_TRIALS)
        figure = Figure(figsize=(1 + 2 * len(groups), 2.8), layout="constrained")
        [panels] = figure.subplots(1, len(groups), sharey=True, squeeze=False)
        for panel, (kind, own) in zip(panels, groups.items(), strict=True):
            for arm, style in ((TRANSFER, "-"), (ALONE, "--")):
                scores = [mean(one.runs[arm].score(n) for one in own) for n in trials]
                panel.semilogx([n + 1 for n in trials], scores, style, label=arm)
            panel.set(title=kind, xlabel="trial")
        panels[0].set(ylabel="mean score", ylim=(-3, 103))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        picture = BytesIO()
        figure.savefig(picture, format=target.suffix[1:].lower(), dpi=100)
        write_bytes(path, picture.getvalue())

    return plot
