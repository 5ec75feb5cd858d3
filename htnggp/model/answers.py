"""What `why` and `hint` answer, as data and in sentences."""

from collections.abc import Iterator, Sequence

from htnggp.model.plan import Plan
from htnggp.model.tasks import Frozen

_LINKS_SHOWN = 5
WITHOUT_LINKS = "To trace its causal links, a game's plan must score, and any other needs --domain."
UNNEEDED = "Nothing later needs what it changes: it passes a turn, or avoids a loss."
ONLY_ASKED_FOR = "No later action needs what it changes: its task asks for it."


class Link(Frozen):
    """A `condition` that one move made true, and that a later one needs. Moves count from 1.

    With no `made_by` it holds from the start, and with no `needed_by` the goal needs it.
    """

    condition: str
    made_by: int | None = None
    needed_by: int | None = None
    needing_move: str | None = None

    @property
    def _user(self) -> str:
        return f"move {self.needed_by}, {self.needing_move}," if self.needed_by else "the goal"


class Why(Frozen):
    """What a move `makes` true, what it `keeps` for later, and its `tasks` from the root down.

    The first two are None if the plan scores nothing, or lacks its game's rules. Only with
    `true_tasks` is the move known to serve its tasks. A problem that `has_tasks` may ask for a move
    for its own sake.
    """

    number: int
    move: str
    tasks: tuple[str, ...]
    true_tasks: bool = False
    makes: tuple[Link, ...] | None = None
    keeps: tuple[Link, ...] | None = None
    has_tasks: bool | None = None

    def __str__(self) -> str:
        lines = [f"Move {self.number} is {self.move}.", *_serving(self.tasks, self.true_tasks)]
        if self.makes is None or self.keeps is None:
            return "\n".join([*lines, WITHOUT_LINKS])
        lines += _few(
            [f"It makes {one.condition} true, which {one._user} needs." for one in self.makes]
        )
        if not self.makes:
            lines.append(ONLY_ASKED_FOR if self.has_tasks else UNNEEDED)
        kept = [
            f"It must not disturb {one.condition}, which "
            + (f"move {one.made_by} made true" if one.made_by else "holds from the start")
            + f" and {one._user} needs."
            for one in self.keeps
        ]
        return "\n".join([*lines, *(_few(kept) or ["There is nothing that it must not disturb."])])


class Hint(Frozen):
    """The next `move`, its `tasks` from the root down, and the whole `plan` from there."""

    move: str
    tasks: tuple[str, ...]
    plan: Plan

    def __str__(self) -> str:
        count = len(self.plan.moves)
        end = f"It leads to a score of {self.plan.score} in {count} move{'s' * (count > 1)}"
        end += "." if self.plan.status == "solved" else ", which may not be the best."
        return "\n".join(
            [f"Play {self.move}.", *_serving(self.tasks, bool(self.plan.true_tasks)), end]
        )


def _serving(tasks: Sequence[str], is_known: bool) -> Iterator[str]:
    verb = "serves" if is_known else "is part of"
    if tasks:
        yield f"It {verb} {f', which {verb} '.join(reversed(tasks))}."


def _few(lines: list[str]) -> list[str]:
    more = len(lines) - _LINKS_SHOWN
    return lines if more <= 1 else [*lines[:_LINKS_SHOWN], f"The same goes for {more} more."]
