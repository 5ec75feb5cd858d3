"""Learns from a series of levels: where the methods stick, a search shows the way.

Whatever is learned is then judged by the levels that it wins alone, and by the moves that it takes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import cycle, islice
from math import inf
from random import Random

from htnggp.budget import Budget
from htnggp.classical.conditions import Condition
from htnggp.classical.dispatch import Dispatcher, Play
from htnggp.classical.level import Level
from htnggp.classical.problems import ClassicalProblem
from htnggp.classical.shortening import trimmed
from htnggp.classical.subgoal_search import SubgoalSearch
from htnggp.classical.world import START, ClassicalWorld, Transition
from htnggp.learning.chains import agendas
from htnggp.learning.chains.folding import folded_methods
from htnggp.learning.chains.orders import candidate_orders
from htnggp.learning.chains.regression import Regressor, making_way
from htnggp.learning.chains.steps import stepping_methods
from htnggp.learning.chains.tuning import HillClimb
from htnggp.learning.chains.writing import form_of, in_order_of_use
from htnggp.logic.terms import Term, parse_term, signature, unused_name
from htnggp.model.library import Agenda, GoalOrder
from htnggp.model.tasks import Method
from htnggp.refiners.tasks import ACHIEVE

_STATES_PER_GOAL, _STATES_IN_PRACTICE = 20_000, 1500
_PRACTICE_ROUNDS, _STATES_FOR_ALL_PRACTICE = 30, 60_000
_GOALS_AT_THE_START, _GOALS_WHEN_STUCK = 12, 40
_MOST_LESSONS = 12  # for one level, each after the methods stuck
_MOST_METHODS = 60  # more show that chains do not suit the game
_LEVELS_JUDGED = 10
_ROUNDS = 3
_SHARE_FOR_AGENDAS = 0.5
_QUIET_LEVELS = 8  # after so many with nothing new, only a loss is learned from


class Course:
    """`methods` and `agenda` are always fit for use, so a limit loses nothing that came before.

    The `given` methods are a person's own. They come first, and stay as they are.
    """

    def __init__(
        self,
        methods: Iterable[Method] = (),
        agenda: Agenda | None = None,
        given: Sequence[Method] = (),
    ) -> None:
        self.methods, self.agenda, self._given = list(methods), agenda or Agenda(), given
        self.levels: list[Level] = []
        self.taught: Counter[str] = Counter()  # by how many levels
        self._names: dict[Term, str] = {form_of(one): one.name for one in self.methods}
        self._counted: set[str] = set()
        self._quiet = 0
        self._orders: dict[GoalOrder, None] = {}

    def play(self, level: Level, start: int = START) -> Play:
        """What the methods make of a level by themselves, without the segments that were idle."""
        return self._play(level, self.agenda, start)

    def _play(self, level: Level, agenda: Agenda, start: int = START) -> Play:
        dispatcher = Dispatcher(level, [*self._given, *self.methods], agenda)
        play = dispatcher.play(start)
        return (
            play
            if play.unmet
            else play._replace(segments=trimmed(dispatcher.methods, play.segments))
        )

    def enrol(self, problem: ClassicalProblem, budget: Budget) -> Level:
        """Adds a level to those that are judged. All of them now spend from this budget."""
        world, self._counted = ClassicalWorld(problem, budget), set()
        if not (self._is_recursive or self._fold(world)):
            self._add(stepping_methods(problem))
        self.levels.append(Level(world, [*self._given, *self.methods]))
        self.charge(budget)
        self._orders |= dict.fromkeys(candidate_orders(self.levels[-1]))
        return self.levels[-1]

    def charge(self, budget: Budget) -> None:
        for level in self.levels:
            level.world.budget = budget

    @property
    def _is_recursive(self) -> bool:
        return any(signature(parse_term(one.task)) != ACHIEVE for one in self.methods)

    def _fold(self, world: ClassicalWorld) -> bool:
        """A recursion takes the place of all that smaller levels taught."""
        if methods := folded_methods(world):
            self.methods, self._names, self.agenda = [], {}, Agenda()
            self._add(methods)
            self.levels = [Level(level.world, self._given) for level in self.levels]
        return bool(methods)

    def study(self, level: Level) -> bool:
        """Learns from one level. True if the methods then win it."""
        self._quiet += 1
        if not self._is_recursive and self._quiet <= _QUIET_LEVELS:
            search = SubgoalSearch(level, _STATES_IN_PRACTICE * 3)
            for goal, plan in islice(search.plans(START, [*level.goals.all]), _GOALS_AT_THE_START):
                self._learn(level, goal, plan)
            self._add(making_way(level, search.successors(START)))
        if self._mend(level):
            return True
        for _ in range(_ROUNDS):
            if not self._climb(self._judged(level), is_thorough=False):
                break
            if self._mend(level):
                return True
        return False

    def improvise(self, level: Level) -> bool:
        """Learns just enough to win one large level, and tries a few agendas for fewer moves."""
        self._quiet = _QUIET_LEVELS
        if not self.study(level):
            return False
        with level.world.budget.briefly(_SHARE_FOR_AGENDAS, inf):
            climb = HillClimb(self._play, [level], self.agenda)
            for agenda in climb.quick_gains(list(self._orders)):
                self.agenda = agenda
        return True

    def review(self) -> None:
        """Settles the agenda on the largest levels, and then practises from other starts."""
        for _ in range(_ROUNDS):
            if not self.levels or not self._climb(self._judged(), is_thorough=True):
                break
            for level in self._judged():
                self._mend(level)
        if self.levels and not self._is_recursive:
            self._practise(self._judged())

    def _practise(self, levels: Sequence[Level]) -> None:
        """Small levels show too few cases. What only these starts teach is a last resort."""
        chance, known = Random(0), {one.name for one in self.methods}
        last_state = levels[0].world.budget.states + _STATES_FOR_ALL_PRACTICE
        for level in islice(cycle(levels), _PRACTICE_ROUNDS):
            if level.world.budget.states > last_state:
                return
            search = SubgoalSearch(level, _STATES_IN_PRACTICE)
            start = search.wander(START, chance.randint(1, 2 * len(level.goals.all) + 2), chance)
            self._mend(level, start, search, known)

    def _judged(self, first: Level | None = None) -> list[Level]:
        largest = sorted(self.levels, key=lambda one: (one is not first, -len(one.goals.all)))
        return largest[:_LEVELS_JUDGED]

    def _mend(
        self,
        level: Level,
        start: int = START,
        search: SubgoalSearch | None = None,
        preferred: Container[str] | None = None,
    ) -> bool:
        """Learns from each place where the methods stick, while that teaches something new.

        Given the names of `preferred` methods, it puts all others in the last tier.
        """
        search = search or SubgoalSearch(level, _STATES_PER_GOAL)
        for _ in range(_MOST_LESSONS):
            play = self.play(level, start)
            if not play.unmet:
                return True
            settled = {one for one in level.goals.settled if not level.routes.is_place(one)}
            stuck = [*islice(level.goals.open, _GOALS_WHEN_STUCK)]
            lessons = (one for kept in (settled, ()) for one in search.plans(play.end, stuck, kept))
            if self._is_recursive or not any(self._learn(level, *lesson) for lesson in lessons):
                break
            if preferred is not None:
                self.agenda = agendas.deferred(self.agenda, preferred)
        return False

    def _learn(self, level: Level, goal: Condition, plan: Sequence[Transition]) -> bool:
        has_room = len(self.methods) < _MOST_METHODS
        return has_room and self._add(Regressor(level, plan).methods(goal))

    def _add(self, methods: Iterable[Method]) -> bool:
        """True if any is new."""
        count = len(self.methods)
        for method in methods:
            if (form := form_of(method)) not in self._names:
                taken = [*self._names.values(), *(one.name for one in self._given)]
                self._quiet = 0
                self._names[form] = unused_name(method.name, taken)
                self.methods.append(method.model_copy(update={"name": self._names[form]}))
            self.taught[self._names[form]] += self._names[form] not in self._counted
            self._counted.add(self._names[form])
        self.methods = in_order_of_use(self.methods)
        self.agenda = agendas.extended(self.agenda, agendas.profiles(self.methods))
        return len(self.methods) > count

    def _climb(self, levels: Sequence[Level], is_thorough: bool) -> bool:
        """Improves the agenda. Unless it `is_thorough`, it stops once no level is lost."""
        before, climb = self.agenda, HillClimb(self._play, levels, self.agenda)
        for agenda in climb.gains(agendas.profiles(self.methods), list(self._orders)):
            self.agenda = agenda
            if climb.wins_all and not is_thorough:
                break
        return self.agenda != before
