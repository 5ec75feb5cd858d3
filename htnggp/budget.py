"""What one call may spend: time, states and memory; and the scheduler that shares it out."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from math import inf
from time import monotonic
from typing import Generic, Literal, Protocol, TypeAlias, TypeVar

from htnggp.errors import InputError, LimitError

DEFAULT_SECONDS = 30.0
DEFAULT_MEGABYTES = 2048
CANCELLED = "the run was cancelled"
COMPILING = "compiling the kernels; this happens once, and is not counted against the time"
_COUNT = ", with "
_SECONDS_BETWEEN_LOOKS = 0.05
_ITEMS_PER_CHECK = 32
_MOST_FOR_TIMED = 0.4  # of the time, for all timed entrants together

Spending = Literal["expanded", "reachability", "experiments", "replay"]

Check: TypeAlias = Callable[[], None]
Found = TypeVar("Found")
Item = TypeVar("Item")


class Signal(Protocol):
    """Anything like a `threading.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a call has come. A notice is worth showing even where progress is not."""

    activity: str
    states: int
    seconds: float
    score: int | None = None
    is_notice: bool = False


def check_seed_and_jobs(seed: int, jobs: int = 1) -> None:
    if not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"jobs must be a whole number above 0, not {jobs!r}")
    if not isinstance(seed, int):
        raise InputError(f"seed must be a whole number, not {seed!r}")


class Clock:
    """The seconds that work has had. If the work is in slices, the clock stops between them."""

    def __init__(self) -> None:
        self.idle = 0.0
        self.slice_ends = float("inf")  # by `monotonic`
        self.suspend: Callable[[], None] = never


class Budget:
    """Counts what a call spends, and raises `LimitError` when it runs out or is cancelled."""

    def __init__(
        self,
        time: float | None = None,
        states: int | None = None,
        memory: int | None = None,
        cancel: Signal | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        for name, limit in (("time", time), ("states", states), ("memory", memory)):
            if limit is not None and not (isinstance(limit, int | float) and limit > 0):
                raise InputError(f"{name} must be a number above 0, not {limit!r}")
        if cancel is not None and not hasattr(cancel, "is_set"):
            raise InputError(f"cancel must be a `threading.Event`, not {cancel!r}")
        if on_progress is not None and not callable(on_progress):
            raise InputError(f"on_progress must be a function, not {on_progress!r}")
        if time is None:
            time = DEFAULT_SECONDS if states is None else float("inf")
        self.time = time
        self.bytes = int(min((memory or DEFAULT_MEGABYTES) * 2**20, sys.maxsize))
        self.spent: dict[Spending, int] = dict.fromkeys(
            ("expanded", "reachability", "experiments", "replay"), 0
        )
        self.activity = "starting"
        self.score: int | None = None
        self.fault: str | None = None  # a crash that slowed the work; a limit's error names it
        self._state_limit = int(min(states or sys.maxsize, sys.maxsize))
        self._held_back = 0
        self._seconds_held_back = 0.0
        self._brief_states, self._brief_seconds = sys.maxsize, float("inf")
        self._cancel = cancel
        self._on_progress = on_progress
        self.clock = Clock()
        self._started = self._looked = monotonic()
        self._baseline: int | None = None
        self._lock = threading.Lock()
        self._whole: Budget | None = None

    def part(self, time: float, states: int | None) -> Budget:
        """A budget that also ends, for the same reason, when this one's time or memory does."""
        part = Budget(time, states, self.bytes // 2**20 or 1, None, self._relay)
        part._whole, part.clock = self, self.clock
        part._started = part._looked = monotonic() - self.clock.idle
        return part

    def _relay(self, progress: Progress) -> None:
        if progress.is_notice:
            self.report(progress.activity, is_notice=True)

    @classmethod
    def unlimited(cls) -> Budget:
        return cls(time=float("inf"), memory=sys.maxsize)

    @property
    def seconds(self) -> float:
        return monotonic() - self.clock.idle - self._started

    @property
    def seconds_left(self) -> float:
        return self.time - self.seconds

    @property
    def states(self) -> int:
        return sum(self.spent.values())

    @property
    def states_left(self) -> int:
        return min(self._state_limit - self._held_back, self._brief_states) - self.states

    @property
    def states_in_reserve(self) -> int:
        """Those that are left, with those that were held back."""
        return self._state_limit - self.states

    @property
    def counts_states(self) -> bool:
        """Whether states are limited, so that no choice may depend on the clock."""
        return self._state_limit < sys.maxsize

    def deadline(self, share: float) -> float:
        """The `seconds` at which this share of the time left is over; never, if states count."""
        return float("inf") if self.counts_states else self.seconds + share * self.seconds_left

    @contextmanager
    def briefly(self, share: float, states: float, seconds: float = float("inf")) -> Iterator[None]:
        """Work that can be done without. It ends quietly at any limit, after so many `states` or
        `seconds`, or when it has had this share of what is left."""
        outer = self._brief_states, self._brief_seconds
        self._brief_states = self.states + int(min(states, share * self.states_left))
        if not self.counts_states:
            left = min(self.time, self._brief_seconds) - self.seconds
            self._brief_seconds = self.seconds + min(seconds, share * left)
        try:
            with suppress(LimitError):
                yield
        finally:
            self._brief_states, self._brief_seconds = outer

    def spend(self, kind: Spending, states: int = 1) -> None:
        with self._lock:
            self.spent[kind] += states

    def charge(self, kind: Spending) -> None:
        """Spend one state, unless a limit has been reached."""
        self.check()
        self.spend(kind)

    def hold_back(self, states: int) -> None:
        """Keep `states` out of the search's reach, for replaying the plan that it finds."""
        self._held_back = max(self._held_back, states)

    def hold_back_time(self, seconds: float) -> None:
        """Stop this long before the time limit, for replaying the plan that is at hand."""
        self._seconds_held_back = seconds

    def check_cancelled(self) -> None:
        if self._whole is not None:
            self._whole.check_cancelled()
        if self._cancel is not None and self._cancel.is_set():
            raise LimitError(CANCELLED)

    def check_clock(self) -> None:
        if self._whole is not None:
            self._whole.check_clock()
        else:
            self.check_cancelled()
        if (now := monotonic()) >= self.clock.slice_ends:
            self.pause()
            now = monotonic()
        now -= self.clock.idle
        if now - self._started >= min(self.time - self._seconds_held_back, self._brief_seconds):
            raise LimitError(self._reached(f"the time limit of {self.time:g} s"))
        if now - self._looked >= _SECONDS_BETWEEN_LOOKS:
            self._looked = now
            if self._growth() > self.bytes:
                raise self.memory_error(LimitError)
            self.report(self.activity)

    def pause(self) -> None:
        """Hand control back if the slice is over. What the host does meanwhile is not counted."""
        if self.clock.slice_ends == inf or monotonic() < self.clock.slice_ends:
            return
        if self._whole is not None:
            self._whole.pause()
        elif self._baseline is None:
            self.clock.suspend()
        else:
            before = self._growth()
            self.clock.suspend()
            self._baseline += self._growth() - before

    def _growth(self) -> int:
        """What the process has gained since the first look. Searches size their own tables to fit;
        this catches all else."""
        import psutil

        resident: int = psutil.Process().memory_info().rss
        self._baseline = resident if self._baseline is None else self._baseline
        return resident - self._baseline

    @property
    def bytes_left(self) -> int:
        return self.bytes - self._growth()

    def memory_error(self, kind: type[LimitError]) -> LimitError:
        return kind(self._reached(f"the memory limit of {self.bytes // 2**20} MB"))

    def _reached(self, limit: str) -> str:
        return f"{self.fault}; then {limit} was reached" if self.fault else f"{limit} was reached"

    @contextmanager
    def aside(self) -> Iterator[Callable[[], None]]:
        """Work that is not checked. If it calls what this yields, it is not counted either."""
        started, before, forgiven = self.seconds, self._growth(), threading.Event()
        yield forgiven.set
        if forgiven.is_set():
            self._forgive(self.seconds - started, self._growth() - before)

    def _forgive(self, seconds: float, growth: int) -> None:
        self._started += seconds
        if self._baseline is not None:
            self._baseline += growth
        if self._whole is not None:
            self._whole._forgive(seconds, growth)

    def check(self) -> None:
        self.check_clock()
        if self.states_left <= 0:
            raise LimitError(self._reached(f"the limit on states, {self._state_limit:,},"))

    def count_subgoals(self, done: int, total: int) -> None:
        """Report how many of the goal's parts hold, after the activity that is under way."""
        self.report(f"{self.activity.partition(_COUNT)[0]}{_COUNT}{done} of {total} subgoals")

    def report(self, activity: str, *, is_notice: bool = False) -> None:
        if not is_notice:
            self.activity = activity
        if self._on_progress:
            self._on_progress(Progress(activity, self.states, self.seconds, self.score, is_notice))


@dataclass(eq=False)
class Entrant(Generic[Found]):
    """A search that takes turns with others. Its `steps` yield what it finds, or None to pause.

    The one with the least `handicap` goes next, and each state that it spends adds its `pace` to
    that. If a complete one ends, there is nothing more to find. One that `is_timed` has work that
    states do not measure: its handicap is in seconds, and it goes when all have had so many.
    """

    steps: Iterator[Found | None]
    is_complete: bool = False
    pace: float = 1
    handicap: float = 0
    is_timed: bool = False
    seconds: float = 0
    has_ended: bool = False


def take_turns(
    entrants: Sequence[Entrant[Found]],
    budget: Budget,
    take_turn: Callable[[Iterator[Found | None]], Found | None] = next,
    patience: float = 0,
    pause_cost: int = 0,
) -> Iterator[Found | None]:
    """The scheduler. It yields after each turn, until a complete entrant has ended, or all have.

    A turn costs `pause_cost` states more than it spends. An entrant keeps its turn until its
    handicap is `patience` times the least.
    """
    entrant = entrants[0]
    while running := [one for one in entrants if not one.has_ended]:
        due = _whose_turn(running)
        if entrant.has_ended or entrant.handicap > patience * due.handicap:
            entrant = due
        states, started, found = budget.states, budget.seconds, None
        try:
            found = take_turn(entrant.steps)
        except StopIteration:
            entrant.has_ended = True
            if entrant.is_complete:
                return
        seconds = budget.seconds - started
        cost = seconds if entrant.is_timed else budget.states - states + pause_cost
        entrant.seconds += seconds
        entrant.handicap += entrant.pace * cost
        yield found


def _whose_turn(running: Sequence[Entrant[Found]]) -> Entrant[Found]:
    """A timed entrant goes before all others if it is due, and otherwise after them."""
    seconds = sum(one.seconds for one in running)
    has_room = sum(one.seconds for one in running if one.is_timed) <= _MOST_FOR_TIMED * seconds

    def urgency(one: Entrant[Found]) -> tuple[int, float]:
        is_due = has_room and one.handicap <= seconds
        return (-1 if is_due else 1) if one.is_timed else 0, one.handicap

    return min(running, key=urgency)


def never() -> None:
    pass


def polled(items: Iterable[Item], check: Check) -> Iterator[Item]:
    """The items, with a check after every few, so that a long loop keeps to its limits."""
    if isinstance(items, Sized) and len(items) < _ITEMS_PER_CHECK:
        return iter(items)
    return _polled(iter(items), check)


def _polled(rest: Iterator[Item], check: Check) -> Iterator[Item]:
    while len(batch := list(islice(rest, _ITEMS_PER_CHECK))) == _ITEMS_PER_CHECK:
        yield from batch
        check()
    yield from batch
