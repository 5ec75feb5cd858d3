"""Follows old steps in the new setting, and walks by another way wherever the old one fails."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

from htnggp.htn.derivations import Derivation
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.planner.mending.chores import Survey
from htnggp.planner.mending.patches import Graft, Piece
from htnggp.planner.mending.trial import Trial
from htnggp.refiners.tasks import GO_TO, of_moves


def go_to(trial: Trial, place: Term | None, moves: Sequence[Term]) -> Derivation:
    task = GO_TO, trial.puzzle.engine.plain(("true", place or ""))
    return of_moves(task, moves, "searched")


class Retracing:
    """`pieces` lead to `state`, and stand for the old moves before `step`."""

    def __init__(self, survey: Survey, trial: Trial, step: int, state: Facts) -> None:
        self._survey = survey
        self._trial = trial
        self.step = step
        self.state = state
        self.pieces: list[Piece] = []
        self.faults: dict[int, str] = {}
        self.marks = {step: (0, state)}  # the steps that it can go back to

    def add(self, pieces: Sequence[Piece], step: int, state: Facts) -> None:
        self.pieces += pieces
        self.step, self.state = step, state
        self.marks[step] = len(self.pieces), state

    def branch(self) -> Retracing:
        other = copy(self)
        other.pieces, other.faults, other.marks = [*self.pieces], {**self.faults}, {**self.marks}
        return other

    def back_to(self, step: int) -> None:
        count, self.state = self.marks[step]
        self.step, self.pieces = step, self.pieces[:count]
        self.marks = {earlier: mark for earlier, mark in self.marks.items() if earlier <= step}

    def follow(self, stop: int) -> bool:
        """Whether it got to `stop`, or won. If not, the move at `step` cannot do what it did."""
        survey, trial = self._survey, self._trial
        while self.step < stop and not trial.is_won(self.state):
            turn = next((step for step in range(self.step, stop) if not survey.is_walk(step)), stop)
            if not self._walk_up_to(turn):
                return False
            if turn < stop and not trial.is_won(self.state):
                after = trial.step(self.state, survey.old.moves[turn])
                if after is None or not trial.meets(after, survey.gains(range(turn, turn + 1))):
                    return False
                self.add([turn], turn + 1, after)
        return True

    def _walk_up_to(self, turn: int) -> bool:
        survey, walks, old, first = self._survey, self._survey.walks, self._survey.old, self.step
        if not survey.knows(turn):
            return True
        there, moves = survey.states[turn], old.moves[first:turn]
        states = self._trial.play(self.state, moves)
        is_there = walks.place(states[-1]) == walks.place(there) and len(states) > len(moves)
        if is_there and not walks.scenery(states[-1] ^ self.state):
            for step, state in enumerate(states[1:], first):
                self.add([step], step + 1, state)
            return True
        if (route := walks.route(self.state, there)) is None:
            return False
        detour, end = route
        if not moves:
            self.add(
                [Graft(old.seam(turn), go_to(self._trial, walks.place(end), detour))], turn, end
            )
            return True
        head = _shared(moves, detour)
        tail = _shared(moves[head:][::-1], detour[head:][::-1])
        owner = old.parent[old.leaf[min(first + head, turn - 1)]]
        self.faults[owner] = f"its walk no longer leads to {format_term(walks.place(there) or '')}"
        grafts = [Graft(owner, Derivation(move)) for move in detour[head : len(detour) - tail]]
        self.add([*range(first, first + head), *grafts, *range(turn - tail, turn)], turn, end)
        return True


def _shared(one: Sequence[Term], other: Sequence[Term]) -> int:
    """The length of the common beginning."""
    pairs = list(zip(one, other, strict=False))
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))
