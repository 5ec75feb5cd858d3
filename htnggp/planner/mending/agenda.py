"""Mends the chores in their old order, and gives each new subgoal a chore of its own.

A chore that cannot be mended where it stands is first moved. Then it climbs: it is merged with the
chore that most likely spoiled it, and the two are relearned as one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from htnggp.logic.terms import Facts, Term, format_term, name_of
from htnggp.planner.mending.chores import Chore, Survey
from htnggp.planner.mending.patches import Patch
from htnggp.planner.mending.remedies import Remedies
from htnggp.planner.mending.trial import Trial

_MAX_SETBACKS = 12


class Agenda:
    """Play takes up the old plan at step `resumption`."""

    def __init__(self, survey: Survey, trial: Trial, resumption: int) -> None:
        self._survey = survey
        self._trial = trial
        self._faults: dict[int, str] = {}
        self._done: list[tuple[Chore, Patch]] = []
        self._pending = deque(self._still_to_do(resumption))
        self._moved: set[frozenset[Term]] = set()
        self._misplaced: set[Term] = set()  # goals that an obsolete one's turn did not suit
        claimed = {goal for chore in self._pending for goal in chore.goals or ()}
        self._unclaimed = [goal for goal in survey.goals if goal not in claimed]
        root = survey.old.root
        ends_old = bool(self._pending) and self._pending[-1].goals is None
        ending = self._pending.pop() if ends_old else Chore(root, None)
        # Whatever is still false by then gets a subtree of its own. The last goal may end the game.
        closing = [Chore(root, (goal,)) for goal in survey.goals]
        self._pending += [*closing, ending]
        self.setback = "no subtask could end the game"

    def _still_to_do(self, resumption: int) -> Iterator[Chore]:
        start = self._trial.puzzle.start
        for chore in self._survey.chores():
            if chore.steps.stop > resumption:
                if chore.steps.start < resumption:
                    self._faults[chore.owner] = f"play is already past old move {resumption}"
                yield replace(
                    chore, steps=range(max(chore.steps.start, resumption), chore.steps.stop)
                )
            elif chore.goals and not self._trial.meets(start, chore.goals):
                yield chore
            else:
                self._faults[chore.owner] = "play is already past it"

    @property
    def _state(self) -> Facts:
        return self._done[-1][1].state if self._done else self._trial.puzzle.start

    def mend(self) -> Patch | None:
        """The whole of a winning play. If there is none, `setback` says why."""
        setbacks = 0
        while self._pending and not self._trial.is_won(self._state):
            chore = self._pending.popleft()
            patch = self._remedies(chore).best()
            if self._only_shifts_trouble(chore, patch):
                continue
            if patch is None:
                setbacks += 1
                if setbacks > _MAX_SETBACKS or not self._rearrange(chore):
                    return None
                continue
            if chore.obsolete and chore.is_free and not patch.pieces:
                self._pending.extendleft(self._successor(chore))
            self._done.append((chore, patch))
        if not self._trial.is_won(self._state):
            return None
        faults = {
            chore.owner: "the game is won without it" for chore in self._pending if chore.steps
        }
        faults.pop(self._survey.old.root, None)
        faults |= self._faults
        for _, patch in self._done:
            faults |= patch.faults
        pieces = [piece for _, patch in self._done for piece in patch.pieces]
        return Patch(pieces, self._state, tuple(self._survey.goals), faults)

    def _only_shifts_trouble(self, chore: Chore, patch: Patch | None) -> bool:
        """To rid a place of something may just put it in another. A final search does better."""
        if not chore.goals or any(name_of(goal) != "not" for goal in chore.goals):
            return False
        if patch is None or not patch.pieces or not (patch.faults or not chore.steps):
            return patch is None
        deeds = {step for step in chore.steps if not self._survey.is_walk(step)}
        if deeds and deeds <= {piece for piece in patch.pieces if isinstance(piece, int)}:
            return False  # it puts things where the old plan did, which later chores count on
        goals, holds = self._survey.goals, self._trial.holds
        return sum(holds(patch.state, goal) - holds(self._state, goal) for goal in goals) <= 0

    def _successor(self, obsolete: Chore) -> list[Chore]:
        """A new goal takes the turn of an obsolete one, which is likely to suit it."""
        for goal in self._unclaimed:
            is_tried = goal in self._misplaced or any(goal in goals for goals in self._moved)
            if not is_tried and not self._trial.holds(self._state, goal):
                return [Chore(obsolete.parent, (goal,), obsolete=obsolete.obsolete)]
        return []

    def _remedies(self, chore: Chore) -> Remedies:
        survey, state, trial = self._survey, self._state, self._trial
        protected = dict.fromkeys(goal for _, patch in self._done for goal in patch.goals)
        needed: set[Term] = set()
        for later in self._pending:
            if later.steps and not later.is_free and survey.knows(later.steps.stop):
                needed |= survey.states[later.steps.start] - survey.states[later.steps.stop]
        spared = survey.walks.scenery(state & needed) - survey.touched(chore.steps)
        reserved = [("true", fact) for fact in sorted(spared, key=format_term)]
        settled = [
            goal for goal in self._unclaimed if goal not in protected and trial.holds(state, goal)
        ]
        return Remedies(
            survey, trial, chore, state, [*protected], [*reserved, *settled], self._unclaimed
        )

    def _rearrange(self, stuck: Chore) -> bool:
        """Whether there is another agenda to try."""
        engine = self._trial.puzzle.engine
        names = " and ".join(format_term(engine.plain(goal)) for goal in stuck.goals or ())
        self.setback = f"no subtask could {f'achieve {names}' if names else 'end the game'}"
        if self._trial.is_spent:
            return False
        acting = [index for index, (_, patch) in enumerate(self._done) if patch.pieces]
        changed = [
            index
            for index in acting
            if self._done[index][1].faults or not self._done[index][0].steps
        ]
        culprit = max(changed or acting, default=None)
        goals = frozenset(stuck.goals or ())
        if stuck.obsolete and not stuck.steps and not changed:
            self._misplaced |= goals
            self._pending.extendleft(self._successor(stuck))
            return True
        if goals and goals not in self._moved:
            self._moved.add(goals)
            if not changed and any(chore.steps and chore.goals for chore in self._pending):
                last = max(
                    i for i, chore in enumerate(self._pending) if chore.steps and chore.goals
                )
                self._pending.insert(last + 1, stuck)
                return True
            if acting:
                self._rewind(changed[-1] if changed else 0)
                self._pending.appendleft(stuck)
                return True
        if culprit is None:
            return self._merge_with_next(stuck)
        earlier, patch = self._done[culprit]
        self._rewind(culprit)
        self._pending.popleft()
        self._merge(stuck, earlier, patch.goals)
        return self._has_more_to_keep()

    def _merge_with_next(self, stuck: Chore) -> bool:
        waiting = (
            chore for chore in self._pending if not self._trial.meets(self._state, chore.goals)
        )
        later = next(
            (chore for chore in waiting if set(chore.goals or ()) - set(stuck.goals or ())), None
        )
        if stuck.goals is None or later is None:
            return False
        self._pending.remove(later)
        self._merge(stuck, later, later.goals or ())
        return self._has_more_to_keep()

    def _has_more_to_keep(self) -> bool:
        """Otherwise the repair has climbed to the root, which is for `solve`."""
        pieces = (piece for _, patch in self._done for piece in patch.pieces)
        is_kept = any(isinstance(piece, int) for piece in pieces)
        return is_kept or any(chore.steps and not chore.obsolete for chore in self._pending)

    def _merge(self, stuck: Chore, other: Chore, goals: tuple[Term, ...]) -> None:
        for chore in (stuck, other):
            if chore.node is not None:
                self._faults[chore.node] = f"{self.setback}, so it was relearned with a neighbour"
        both = None if stuck.goals is None else tuple(dict.fromkeys((*goals, *stuck.goals)))
        self._moved.add(frozenset(both or ()))
        self._pending.appendleft(Chore(other.parent, both, is_merged=True))

    def _rewind(self, index: int) -> None:
        self._pending.extendleft(chore for chore, _ in reversed(self._done[index:]))
        del self._done[index:]
