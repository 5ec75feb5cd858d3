"""The fewest insertions and deletions that make a run of moves do its job.

This is edit distance as a shortest path over pairs of a state and a place in the run. Keeping a
move is free, so a double-ended queue orders the search.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from htnggp.logic.terms import Facts, Term
from htnggp.planner.mending.trial import Trial

_MAX_EDITS = 3
_MAX_STEPS_TRIED = 300


class Entry(NamedTuple):
    """The old move at `offset`, or one that `is_new` and comes just before it."""

    offset: int
    move: Term
    is_new: bool


def edit(
    trial: Trial, start: Facts, moves: Sequence[Term], is_done: Callable[[Facts], bool]
) -> tuple[tuple[Entry, ...], Facts] | None:
    """Moves that are left over once the job is done are dropped for free."""
    # An entry waits unplayed, so that only those whose turn comes cost a state.
    pending: deque[tuple[int, Facts, int, tuple[Entry, ...], Entry | None]] = deque()
    pending.append((0, start, 0, (), None))
    seen: set[tuple[Facts, int]] = set()
    tried: set[tuple[Facts, Term]] = set()
    while pending and len(tried) < _MAX_STEPS_TRIED + len(moves) and not trial.is_spent:
        edits, state, offset, script, entry = pending.popleft()
        if entry is not None:
            if (after := trial.step(state, entry.move)) is None:
                continue
            tried.add((state, entry.move))
            state, script = after, (*script, entry)
        if (state, offset) in seen:
            continue
        seen.add((state, offset))
        if is_done(state):
            return script, state
        if offset < len(moves):
            pending.appendleft(
                (edits, state, offset + 1, script, Entry(offset, moves[offset], False))
            )
            if edits < _MAX_EDITS:
                pending.append((edits + 1, state, offset + 1, script, None))
        for move in trial.legal(state) if edits < _MAX_EDITS else ():
            pending.append((edits + 1, state, offset, script, Entry(offset, move, True)))
    return None
