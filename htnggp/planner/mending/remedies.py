"""Mends one chore, by the smallest remedy that works.

In order: keep it; walk to where it began, and keep it; walk by other ways between its other moves;
insert or drop a few leaves; relearn the smallest task around the fault; relearn the whole chore.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from htnggp.htn.derivations import Derivation
from htnggp.logic.clauses import join
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.planner.mending.chores import Chore, Survey
from htnggp.planner.mending.leaf_edits import edit
from htnggp.planner.mending.patches import Graft, Patch, Piece
from htnggp.planner.mending.retracing import Retracing, go_to
from htnggp.planner.mending.trial import Aim, Trial

_STEPS_EDITED_BEFORE_A_FAULT = 6
_STARTS_GUESSED = 300
_FIRST_EFFORT = 0.25  # another order, or a merger, is often cheaper than a long search


class Remedies:
    """From `state`, with `protected` goals still true after it.

    Later chores rely on the `reserved` conditions, so a search first tries to leave those alone.
    """

    def __init__(
        self,
        survey: Survey,
        trial: Trial,
        chore: Chore,
        state: Facts,
        protected: Sequence[Term],
        reserved: Sequence[Term],
        unclaimed: Sequence[Term],
    ) -> None:
        self._survey, self._old, self._walks = survey, survey.old, survey.walks
        self._trial, self._chore, self._state = trial, chore, state
        self._protected, self._reserved = tuple(protected), tuple(reserved)
        self._choices = [goal for goal in unclaimed if not trial.holds(state, goal)]
        self._aim = self._aim_of(chore.node, chore.steps) if chore.goals == () else chore.goals
        whole = chore.steps if chore.node is None else self._old.steps[chore.node]
        self._body = range(max(whole.start, chore.steps.start), whole.stop)
        self._is_whole = chore.node is not None and self._body == whole
        self._faults: dict[int, str] = {}

    def _aim_of(self, node: int | None, steps: range) -> tuple[Term, ...]:
        survey = self._survey
        if stated := survey.stated_aim(node) if node is not None else ():
            return stated
        place = self._walks.place(survey.states[steps.stop]) if survey.knows(steps.stop) else None
        return survey.gains(steps) or ((("true", place),) if place and steps else ())

    def _is_done(self, state: Facts) -> bool:
        trial = self._trial
        if trial.is_won(state):
            return True
        if trial.score(state) is not None or not trial.meets(state, self._protected):
            return False
        if self._chore.is_free:
            return any(trial.holds(state, goal) for goal in self._choices)
        return trial.meets(state, self._aim)

    def _patch(self, pieces: Sequence[Piece], state: Facts) -> Patch:
        goals = self._choices if self._chore.is_free else self._chore.goals or ()
        achieved = tuple(goal for goal in goals if self._trial.holds(state, goal))
        return Patch(pieces, state, achieved, self._faults)

    def _named(self, aim: Sequence[Term]) -> str:
        return format_term(self._trial.puzzle.engine.plain(join("and", aim)))

    def best(self) -> Patch | None:
        """A chore that only prepared for others, or has nothing left to serve, may be left out."""
        chore, state = self._chore, self._state
        if not chore.steps:
            return self._patch((), state) if self._is_done(state) else self._relearned()
        played = self._trial.play(state, self._old.moves[chore.steps.start : chore.steps.stop])
        as_it_was = self._patch(chore.steps[: len(played) - 1], played[-1])
        is_legal = len(played) > len(chore.steps)
        if self._is_done(played[-1]) and (is_legal or self._trial.is_won(played[-1])):
            return as_it_was
        if patch := self._bridged() if self._survey.knows(self._body.start) else None:
            return patch
        self._faults = {chore.owner: self._diagnosis(played)}
        if self._is_done(state) and self._aim:
            self._faults = {chore.owner: f"{self._named(self._aim)} holds already"}
            return self._patch((), state)
        if patch := next(filter(None, self._changes()), None):
            return patch
        if chore.is_free and is_legal and (not chore.obsolete or self._survey.legacy(self._body)):
            return as_it_was  # it may still prepare for others
        return self._patch((), state) if chore.goals == () else None

    def _diagnosis(self, played: Sequence[Facts]) -> str:
        chore, trial, end = self._chore, self._trial, played[-1]
        if chore.obsolete:
            return f"{self._named(chore.obsolete)} is no longer a goal"
        if len(played) <= len(chore.steps):
            step = chore.steps[len(played) - 1]
            trouble = "is not legal" if trial.score(end) is None else "comes after the game is over"
            return f"old move {step + 1}, {format_term(self._old.moves[step])}, {trouble}"
        if undone := [goal for goal in self._protected if not trial.holds(end, goal)]:
            return f"its moves undo {self._named(undone)}"
        if chore.is_free:
            return "its moves achieve no goal"
        missed = [part for part in self._aim or () if not trial.holds(end, part)]
        return f"its moves no longer {f'achieve {self._named(missed)}' if missed else 'win'}"

    def _changes(self) -> Iterator[Patch | None]:
        if self._chore.is_free and not self._choices:
            return
        retracing = Retracing(self._survey, self._trial, self._resumption(), self._state)
        if retracing.follow(self._body.stop) and self._is_done(retracing.state):
            yield self._retraced(retracing)
        legacy = self._survey.legacy(self._body)
        yield self._edited(retracing, legacy)
        if not self._survey.knows(self._body.start):
            yield self._bridged()
        if not self._chore.is_free:
            yield self._climbed(retracing.branch())
            yield self._relearned()
            yield self._edited(retracing, ()) if legacy else None

    def _bridged(self) -> Patch | None:
        """Where the old start is not known, each place is tried."""
        survey, walks, body = self._survey, self._walks, self._body
        if not self._is_whole:
            return None
        starts = islice(walks.spread(self._state), _STARTS_GUESSED)
        if survey.knows(body.start):
            there = survey.states[body.start]
            if (there ^ self._state) & survey.touched(body):
                return None
            starts = islice(filter(None, [walks.route(self._state, there)]), 1)
        for walk, state in starts:
            played = self._trial.play(state, self._old.moves[body.start : body.stop])
            if len(played) > len(body) and self._is_done(played[-1]):
                bridge = Graft(
                    self._old.seam(body.start), go_to(self._trial, walks.place(state), walk)
                )
                self._faults = {}
                return self._patch([bridge, *body] if walk else body, played[-1])
        return None

    def _resumption(self) -> int:
        """The first step at which all that the chore changes was as it is now."""
        survey, body = self._survey, self._body
        touched = survey.touched(body)
        known = takewhile(survey.knows, body)
        alike = (step for step in known if not (survey.states[step] ^ self._state) & touched)
        return next(alike, body.start)

    def _retraced(self, retracing: Retracing) -> Patch:
        self._faults = retracing.faults | self._faults
        return self._patch(retracing.pieces, retracing.state)

    def _edited(self, retracing: Retracing, legacy: Aim) -> Patch | None:
        old, body, owner = self._old, self._body, self._chore.owner
        earliest = retracing.step - _STEPS_EDITED_BEFORE_A_FAULT
        first = min(step for step in retracing.marks if step >= earliest)
        count, state = retracing.marks[first]
        moves, trial = old.moves[first : body.stop], self._trial
        found = edit(
            trial, state, moves, lambda end: self._is_done(end) and trial.meets(end, legacy)
        )
        if found is None:
            return None
        script, end = found
        pieces = retracing.pieces[:count]
        walk = [entry.move for entry in script[: -len(body)]]
        if self._is_whole and not pieces and sum(not entry.is_new for entry in script) == len(body):
            there = self._trial.play(state, walk)[-1]
            is_in_front = not any(entry.is_new for entry in script[-len(body) :])
            if is_in_front and self._walks.is_walk(state, there):
                self._faults = {}
                bridge = go_to(self._trial, self._walks.place(there), walk)
                return self._patch([Graft(old.seam(body.start), bridge), *body], end)
        for offset, move, is_new in script:
            step = first + offset
            parent = old.seam(step) if body.start < step < body.stop else owner
            pieces.append(Graft(parent, Derivation(move)) if is_new else step)
        self._faults = retracing.faults | self._faults
        return self._patch(pieces, end)

    def _climbed(self, retracing: Retracing) -> Patch | None:
        old, body = self._old, self._body
        while not retracing.follow(body.stop):
            failed = retracing.step
            for node in takewhile(self._chore.owner.__ne__, old.ancestors(old.leaf[failed])):
                steps = old.steps[node]
                if steps.start not in retracing.marks or steps.stop > body.stop or steps == body:
                    continue
                aim, state = self._aim_of(node, steps), retracing.marks[steps.start][1]
                if found := self._learn(state, aim, steps) if aim else None:
                    retracing.back_to(steps.start)
                    grafts = [Graft(node, found[0], replaces=True)] if found[0].children else []
                    retracing.add(grafts, steps.stop, found[1])
                    move = format_term(old.moves[failed])
                    retracing.faults[node] = f"old move {failed + 1}, {move}, no longer works"
                    break
            else:
                return None
        return self._retraced(retracing) if self._is_done(retracing.state) else None

    def _learn(self, state: Facts, aim: Aim, steps: range) -> tuple[Derivation, Facts] | None:
        """It first aims to leave things as the old steps did, so that later chores still hold."""
        trial, protected = self._trial, self._protected
        effort = 1 if self._chore.is_merged or aim is None else _FIRST_EFFORT
        if aim is None:
            return trial.learn(state, None, (), effort)
        gains = () if self._chore.obsolete else self._survey.gains(steps)
        careful = [part for part in self._reserved if trial.holds(state, part)]
        fuller = tuple(dict.fromkeys((*aim, *gains)))
        found = trial.learn(state, fuller, (*protected, *careful), effort)
        found = found or trial.learn(state, aim, protected, effort)
        if found and found[0].refinement and found[0].refinement.origin == "searched":
            task = "achieve", trial.puzzle.engine.plain(join("and", aim))
            return found[0]._replace(task=task), found[1]
        return found

    def _relearned(self) -> Patch | None:
        chore = self._chore
        found = None if self._aim == () else self._learn(self._state, self._aim, self._body)
        if found is None or not self._is_done(found[1]):
            return None
        return self._patch([Graft(chore.owner, found[0], chore.node is not None)], found[1])
