"""Sharing one budget among levels, and among the stages of learning from one."""

from __future__ import annotations

from math import inf

from htnggp.budget import DEFAULT_SECONDS, Budget


class Share:
    """A share of what a budget has left. What is spent in it is charged to the whole."""

    def __init__(
        self,
        whole: Budget,
        share: float,
        most_states: int | None = None,
        most_seconds: float | None = None,
    ) -> None:
        whole.check()
        self._whole = whole
        states = max(1, int(whole.states_left * share)) if whole.counts_states else None
        states = min(filter(None, [states, most_states]), default=None)
        is_open = whole.time == inf and states is None
        time = DEFAULT_SECONDS if is_open else max(0.001, round(whole.seconds_left * share, 3))
        time = min(time, most_seconds or inf)
        self._own = whole.part(time, states)

    def __enter__(self) -> Budget:
        return self._own

    def __exit__(self, *_: object) -> None:
        for kind, states in self._own.spent.items():
            self._whole.spend(kind, states)
