"""The course of one game or domain during one call of `learn`, and what it adds to the library."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from htnggp.budget import Budget
from htnggp.classical.dispatch import Play
from htnggp.classical.level import Level
from htnggp.classical.problems import ClassicalProblem
from htnggp.learning.chains.course import Course
from htnggp.learning.chains.records import learned_chains
from htnggp.learning.chains.writing import form_of, moves_of
from htnggp.learning.entries import Experience
from htnggp.logic.terms import signature
from htnggp.model.library import Entry, StoredMethod, Utility
from htnggp.model.operators import LearnedOperator
from htnggp.model.plan import Failure

# From operators to the level as they see it. It may raise `UnsupportedError`.
Reading = Callable[[Sequence[LearnedOperator], Budget], ClassicalProblem]

_LOSSES_BORNE = 3


class Enrolment:
    """Keeps a course in step with its operators, which a later level may revise."""

    def __init__(self, known: Entry | None) -> None:
        chains = learned_chains(known)
        self._given = [one for one in known.unranked if one not in chains] if known else []
        self.course = Course(chains, known.agenda if known else None, self._given)
        self._operators = known.operators if known else ()
        self._readings: dict[object, Reading] = {}
        self.came_without_agenda = known is not None and known.agenda is None
        self.had_methods = False  # before the latest level
        self.misfit: Failure | None = None  # why some level was no classical problem
        self._recorded = {form_of(one): one for one in self.course.methods}
        self._counted: Counter[str] = Counter()
        self._outcomes: Counter[bool] = Counter()

    @property
    def is_hopeless(self) -> bool:
        """Whether chains have lost too often to be worth a try on the next level."""
        return self._outcomes[False] >= max(_LOSSES_BORNE, self._outcomes[True] + 1)

    @property
    def has_won(self) -> bool:
        return bool(self._outcomes[True])

    def enrol(
        self, key: object, read: Reading, operators: Sequence[LearnedOperator], budget: Budget
    ) -> Level:
        """Adds a level to the course, under a `key` of the caller's."""
        problem, self.had_methods = read(operators, budget), bool(self.course.methods)
        self._readings.pop(key, None)
        if tuple(operators) != self._operators:
            self._revise(operators, budget)
        level = self.course.enrol(problem, budget)
        self._readings[key] = read
        return level

    def _revise(self, operators: Sequence[LearnedOperator], budget: Budget) -> None:
        """The methods that rest on a changed operator are learned again."""
        now = {one.meaning for one in operators}
        changed = {one.kind for one in self._operators if one.meaning not in now}
        old, self._operators = self.course, tuple(operators)
        kept = (one for one in old.methods if changed.isdisjoint(map(signature, moves_of(one))))
        self.course = Course(kept, old.agenda, self._given)
        self.course.taught = old.taught
        for read in self._readings.values():
            self.course.study(self.course.enrol(read(operators, budget), budget))

    def note(self, is_won: bool) -> None:
        self._outcomes[is_won] += 1

    def added_to(self, experience: Experience, play: Play | None = None) -> Experience:
        """The experience with the course's methods, and the evidence that is new since the last."""
        course, used = self.course, {one.method.name for one in play.segments} if play else ()
        fresh, self._counted = course.taught - self._counted, course.taught.copy()
        methods = tuple(
            StoredMethod(
                **{name: value for name, value in one if name not in ("rank", "evidence")},
                evidence=Utility(taught=fresh[one.name], tried=int(one.name in used)),
            )
            for one in course.methods
        )
        forms = {form_of(one): one for one in course.methods}
        outdated = tuple(one for form, one in self._recorded.items() if form not in forms)
        self._recorded = forms
        game = experience.game.model_copy(update={"methods": methods, "agenda": course.agenda})
        return replace(experience, game=game, outdated=outdated)
