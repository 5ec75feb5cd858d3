"""Chooses the experiments: walks that seek new situations for each action, and new facts.

An action's context is what holds of its arguments, lifted. A context that was never tried may show
an effect that was hidden so far, so it goes first. Then rare actions go before common ones. A walk
starts over from a state where some fact first held, as in iterated width (Lipovetzky and Geffner
2012), so a dead end costs one walk and a far corner is not lost. An action that was offered and
never made is returned to first.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from htnggp.budget import Budget
from htnggp.classical.conditions import Atom, atom_of, read_condition
from htnggp.learning.simulators.observations import Instance, Observation, Observations, liftings
from htnggp.learning.simulators.simulator import Simulator, actions_in, facts_in, state_after
from htnggp.logic.terms import parse_term

SHARE_FOR_EXPERIMENTS = 0.3  # of what a budget has left
STEPS_FOR_A_LOOK = 30  # enough to recognise a library's operators, and to type the objects
_WALK = 30  # steps
_PATIENCE = 300  # steps with nothing new
_STEPS, _STEPS_PER_SIMULATOR = 1000, 40
_PERSISTENCE = 10  # times as many steps, while no action was seen to change some goal's predicate
_CHANCE_OF_THE_FIRST = 0.25
_WEIGHED = 6  # actions of one name, in one state


class Visit(NamedTuple):
    """A state as the caller has it, what was seen of it, and the caller's form of each action."""

    state: Any
    seen: Observation
    actions: dict[Atom, Any]


@dataclass(eq=False)
class Subject:
    """One simulator under experiment. `restarts` counts the walks from each state worth one."""

    simulator: Simulator
    instance: Instance
    restarts: dict[Observation, int] = field(default_factory=dict)
    visits: dict[Observation, Visit] = field(default_factory=dict)
    reached: set[Atom] = field(default_factory=set)
    tried: Counter[Atom] = field(default_factory=Counter)


class Explorer:
    """Experiments on simulators of one domain, and keeps what it saw in `observations`."""

    def __init__(self, simulators: Sequence[Simulator], seed: int) -> None:
        self.observations = Observations()
        self.subjects = [Subject(one, Instance(facts_in(one, one.start))) for one in simulators]
        self._chance = Random(seed)
        self._contexts: set[Hashable] = set()
        self._uses: Counter[str] = Counter()
        self._untried: dict[str, tuple[Subject, Visit]] = {}  # where each such action was offered
        self._walks = 0
        self._wanted: set[str] = set()
        for subject in self.subjects:
            start = self.begin_at(subject, subject.simulator.start).seen
            goals = (read_condition(parse_term(one)) for one in subject.simulator.goal or ())
            self._wanted.update(atom_of(one)[0] for one in goals if not start.holds(one, {}))

    def begin_at(self, subject: Subject, state: Any) -> Visit:
        """Records a state of the caller's, from which walks may then start."""
        visit = self._visit(subject, state)
        self._keep(subject, visit)
        return visit

    def step(self, subject: Subject, visit: Visit, action: Atom) -> Visit:
        """Makes one experiment."""
        state = state_after(subject.simulator, visit.state, visit.actions[action])
        after = self._visit(subject, state)
        self.observations.add(visit.seen, action, after.seen)
        subject.tried[action] += 1
        self._uses[action[0]] += 1
        self._untried.pop(action[0], None)
        return after

    def explore(self, budget: Budget, steps: int | None = None) -> None:
        """Walks until nothing new turns up, or for about so many steps."""
        budget.report("experimenting")
        usual = _STEPS + _STEPS_PER_SIMULATOR * len(self.subjects)
        done = quiet = 0
        while True:
            persistence = 1 if steps or self._wanted <= self.observations.fluents else _PERSISTENCE
            is_spent = done >= (steps or usual) * persistence or quiet >= _PATIENCE * persistence
            if is_spent and (steps or not self._untried):
                return
            length, is_fruitful = self._walk(
                self.subjects[self._walks % len(self.subjects)], budget
            )
            self._walks += 1
            done += length
            quiet = 0 if is_fruitful else quiet + length

    def _visit(self, subject: Subject, state: Any) -> Visit:
        facts, actions = facts_in(subject.simulator, state), actions_in(subject.simulator, state)
        visit = Visit(state, self.observations.see(subject.instance, facts, actions), actions)
        for name in sorted({action[0] for action in actions}.difference(self._uses)):
            self._untried.setdefault(name, (subject, visit))
        return visit

    def _keep(self, subject: Subject, visit: Visit) -> None:
        subject.visits[visit.seen] = visit
        subject.restarts.setdefault(visit.seen, 0)

    def _walk(self, subject: Subject, budget: Budget) -> tuple[int, bool]:
        """The steps that one walk took, at least one, and whether it found anything new."""
        subject, visit = next(iter(self._untried.values()), None) or (subject, self._start(subject))
        known, length = len(self._contexts) + len(subject.reached), 1
        while visit.actions and length <= _WALK:
            budget.charge("experiments")
            visit = self.step(subject, visit, self._choice(subject, visit))
            if not visit.seen.differs <= subject.reached:
                subject.reached |= visit.seen.differs
                if visit.actions:
                    self._keep(subject, visit)
            length += 1
        return length, len(self._contexts) + len(subject.reached) > known

    def _start(self, subject: Subject) -> Visit:
        """The least used of the states, or at times the first, where nothing is yet used up."""
        restarts, chance = subject.restarts, self._chance
        start = next(iter(restarts))
        if chance.random() > _CHANCE_OF_THE_FIRST:
            start = min(restarts, key=lambda one: restarts[one] + chance.random())
        restarts[start] += 1
        return subject.visits[start]

    def _choice(self, subject: Subject, visit: Visit) -> Atom:
        chance, fluents = self._chance, self.observations.fluents
        about, by_name = defaultdict(list), defaultdict(list)
        for fact in visit.seen.facts:
            if fact[0] in fluents:
                about[fact[1:2]].append(fact)
        for action in sorted(visit.actions):
            by_name[action[0]].append(action)

        def context(action: Atom) -> Hashable:
            objects = set(action[1:])
            facts = (f for name in objects for f in about[name,] if objects.issuperset(f[2:]))
            lifted = liftings([*facts, *about[()]], action, has_constants=False)
            return action[0], tuple(map(action.index, action)), frozenset(lifted)

        # The weights make the names take turns, and yet leave room for chance.
        names = sorted(by_name, key=lambda name: self._uses[name] * chance.random())
        options = []
        for name in names:
            own = sorted(by_name[name], key=lambda one: subject.tried[one] + 2 * chance.random())
            options += own[:_WEIGHED]
        for action in options:
            if (situation := context(action)) not in self._contexts:
                self._contexts.add(situation)
                return action
        return next((one for one in options if not subject.tried[one]), options[0])
