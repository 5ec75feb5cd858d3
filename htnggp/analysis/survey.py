"""Experiments that find a level's map, tools, threats and obstacles.

The agent is set down at each place and tries each move. Then it is handed all that it gained, and
tries the moves that this makes legal; and so on. What an action needs is found by taking things
away.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from htnggp.analysis.features import NOWHERE, Feature, Features
from htnggp.budget import Check
from htnggp.logic.terms import Facts, Term, name_of

WALKING = "walking "  # no symbol holds a space
HINDRANCES = ("deadly", "blocking", "harmful")
_ROUNDS = 6
_TRIES_PER_ACTION = 70  # in a round after the first
_ALTERNATIVES = 3
_MOVES_PER_PLACE = 64
_FEW_PLACES = 12

Amounts = dict[Feature, int]


@dataclass(eq=False)
class ActionClass:
    """The `moves` of one `name` that, given at least `needs`, make `changes` and lower `spends`.

    `takes` is what they pick up from the ground. `places` are where they were seen to end.
    """

    name: str
    needs: Amounts
    changes: Amounts
    spends: list[Feature]
    takes: Feature | None
    wins: bool
    moves: list[Term] = field(default_factory=list)
    places: set[Term] = field(default_factory=set)
    outcome: Feature = field(init=False)  # the change that sets it apart

    @property
    def is_mishap(self) -> bool:
        """Whether it is a loss on the way, such as a bite."""
        return self.name == WALKING and not self.needs and max(self.changes.values()) < 0

    def is_open(self, state: Facts) -> bool:
        """Whether it has something left to act on."""
        if self.takes or self.changes[self.outcome] < 0:
            return (self.takes or self.outcome).amount(state) > 0
        most = len(self.outcome.values) - (self.outcome.form == "quantity")
        return self.outcome.amount(state) < most

    def lacks(self, state: Facts) -> list[Feature]:
        return [feature for feature, least in self.needs.items() if feature.amount(state) < least]

    def is_possible(self, state: Facts) -> bool:
        return self.is_open(state) and not self.lacks(state)


class Survey:
    """What the experiments showed: `actions`, and the map.

    `neighbours` has the places next to each, and `safe` those that a walk reached with no loss.
    `moving` are the facts that move unbidden. `check` may stop the work.
    """

    def __init__(self, features: Features, check: Check) -> None:
        self.features, self.world, self.check = features, features.world, check
        self.neighbours: defaultdict[Term, set[Term]] = defaultdict(set)
        self.safe: defaultdict[Term, set[Term]] = defaultdict(set)
        self.arrivals: dict[tuple[Term, Term], Term] = {}  # by each place and move that was tried
        self.walks: set[Term] = set()
        self.waits: set[Term] = set()
        self.moving: set[Term] = set()
        self._classes: dict[object, ActionClass] = {}
        self._notable: set[Term] = {features.place(self.world.start)}
        self._gains: Amounts = {}
        self.world.budget.report("surveying the level")
        stages = self._first_round()
        for _ in range(_ROUNDS):
            if not self._hand_over():
                break
            self._later_round(stages)
        # To pick a thing up by waiting on it, the agent must have been set down there.
        classes = self._classes.values()
        self.actions = [one for one in classes if not (one.takes and self.waits >= {*one.moves})]
        shared = Counter(feature for action in self.actions for feature in action.changes)
        for one in self.actions:
            one.outcome = min(one.changes.items(), key=lambda pair: (shared[pair[0]], -pair[1]))[0]

    def legal(self, state: Facts) -> list[Term]:
        self.check()
        return self.world.legal(state) or []

    def is_lost(self, state: Facts) -> bool:
        return self.world.score(state, self.check) is not None and not self.world.is_won(state)

    def is_hurt(self, before: Facts, after: Facts) -> bool:
        changes = self.features.changes(before, after)
        return any(way < 0 and feature.form == "quantity" for feature, way in changes.items())

    def class_of(
        self, actions: Iterable[ActionClass], before: Facts, move: Term, after: Facts
    ) -> ActionClass | None:
        """The one of these actions that a move was, if any."""
        changes = self.features.changes(before, after)
        fitting = [
            one
            for one in actions
            if changes.get(one.outcome) == one.changes[one.outcome] and one.is_possible(before)
            if all(feature in changes for feature in one.spends)
        ]
        return max(fitting, key=lambda one: move in one.moves, default=None)

    def _first_round(self) -> dict[Term, Facts]:
        """Tries each move at each place, and returns the state that stood for each place."""
        features, start = self.features, self.world.start
        free = [place for place, mark in features.vacancies.items() if mark in start]
        places = list(dict.fromkeys([features.place(start), *(free or features.places)]))
        stages: dict[Term, Facts] = {}
        for place in places:
            if place not in stages:
                stages[place] = features.placed_at(start, place)
            for move in self.legal(stages[place])[:_MOVES_PER_PLACE]:
                after = self._observe(stages[place], move)
                if (there := features.place(after)) not in (NOWHERE, *places):
                    places.append(there)
                    stages[there] = after
        for place, other in [(a, b) for a, own in self.neighbours.items() for b in own]:
            if place not in self.neighbours[other]:  # something bars the way back
                self._notable.add(other)
                self.neighbours[other].add(place)
        self.waits -= self.walks
        return stages

    def _observe(self, before: Facts, move: Term) -> Facts:
        features, after = self.features, self.world.experiment(before, move)
        here, there = features.place(before), features.place(after)
        changes, is_lost = features.changes(before, after), self.is_lost(after)
        self.arrivals[here, move] = there
        if here != there:
            self.walks.add(move)
            self.neighbours[here].add(there)
            if not (is_lost or self._gains or self.is_hurt(before, after)):
                self.safe[here].add(there)
        elif not changes and not self._gains:
            self.waits.add(move)
        for feature in features.among(before ^ after):
            if feature.form == "placed" and feature not in changes:
                self.moving |= feature.facts
        if is_lost:
            self._notable.add(here)
            gone = frozenset(fact for fact in before - after if features.sites.get(fact) == there)
            if not self._gains and not changes.keys().isdisjoint(features.among(gone)):
                self._record(before, move, {}, is_fatal=True)  # what lies there can still be taken
        elif effects := self._effects(before, after):
            known = [a for a in self._classes.values() if a.changes == effects and move in a.moves]
            for action in known:
                action.places.add(there)
            for needs in () if known else self._needs(before, move, after):
                self._record(self._holding(before, needs), move, needs)
        return after

    def _effects(self, before: Facts, after: Facts) -> Amounts:
        """The changes, without the using up of what the agent was handed."""
        handed = {one for one in self._gains if one.amount(self.world.start) <= 0}
        changes = self.features.changes(before, after)
        return {one: way for one, way in changes.items() if way > 0 or one not in handed}

    def _holding(self, state: Facts, amounts: Amounts) -> Facts:
        for feature in self._gains:
            state = feature.set_to(state, amounts.get(feature, feature.amount(self.world.start)))
        return self.world.set_up(state)

    def _needs(self, before: Facts, move: Term, after: Facts) -> Iterator[Amounts]:
        """Each least set of belongings with which the move has its effects.

        The rules propose what could matter, and experiments settle it.
        """
        features, effects = self.features, self._effects(before, after)

        def works(amounts: Amounts) -> bool:
            state = self._holding(before, amounts)
            if move not in self.legal(state):
                return False
            changes = features.changes(state, self.world.experiment(state, move))
            return effects.items() <= changes.items()

        flipped = (fact for feature in effects for fact in feature.facts & (before ^ after))
        read = features.behind_move(move) | features.behind(flipped) if self._gains else set()
        pending = [{one: n for one, n in self._gains.items() if one.facts & read}]
        for offered in pending:
            if not works(offered):
                continue
            needs = dict(offered)
            for feature, most in offered.items():
                least = feature.amount(self.world.start)
                enough = (n for n in range(least, most) if works({**needs, feature: n}))
                needs[feature] = next(enough, most)
                if needs[feature] == least:
                    del needs[feature]
            yield needs
            if len(needs) < len(offered) and len(pending) < _ALTERNATIVES:
                pending += [{k: n for k, n in offered.items() if k != one} for one in needs]

    def _record(self, before: Facts, move: Term, needs: Amounts, is_fatal: bool = False) -> None:
        features, after = self.features, self.world.experiment(before, move)
        changes, there = features.changes(before, after), features.place(after)
        if is_fatal:
            changes = {one: way for one, way in changes.items() if way > 0 or one.form == "placed"}
        spends = [feature for feature in needs if changes.get(feature, 0) < 0]
        is_gain = any(way > 0 and one.form != "placed" for one, way in changes.items())
        gone = (one for one, way in changes.items() if way < 0 and one.form == "placed")
        takes = next(gone, None) if is_gain and not needs else None
        changes = {one: way for one, way in changes.items() if one not in (*spends, takes)}
        if changes:
            name = name_of(move) if there == features.place(before) else WALKING
            new = ActionClass(name, needs, changes, spends, takes, self.world.is_won(after))
            key = name, frozenset(needs.items()), frozenset(changes.items())
            action = self._classes.setdefault(key, new)
            action.moves += [move] * (move not in action.moves)
            action.places.add(there)

    def _hand_over(self) -> bool:
        """Gives the agent all that it could gain and use. It says whether any of that is new."""
        start, gains = self.world.start, Counter[Feature]()
        for action in self._classes.values():
            for feature, way in action.changes.items():
                if way > 0 and feature.form != "placed" and not action.wins:
                    gains[feature] += action.takes.amount(start) if action.takes else 1
        new = {
            feature: 1 if feature.form == "flag" else feature.amount(start) + number
            for feature, number in gains.items()
            if feature not in self._gains and feature.facts & self.features.behind_legal
        }
        self._gains |= new
        return bool(new)

    def _later_round(self, stages: dict[Term, Facts]) -> None:
        """Tries new moves at the start, beside dangers and obstacles, and where their rules ask."""
        features = self.features
        handed = frozenset(fact for feature in self._gains for fact in feature.facts)
        for move in set(features.moves) - {move for _, move in self.arrivals}:
            read = features.behind_move(move)
            if read & handed and len(named := read.intersection(stages)) <= _FEW_PLACES:
                self._notable |= named
        lying = {fact for one in self._classes.values() if one.takes for fact in one.takes.facts}
        by_action: defaultdict[object, list[tuple[Facts, Term]]] = defaultdict(list)
        for place in filter(self._notable.__contains__, stages):
            # A thing underfoot would seem to be gained by any move.
            underfoot = {fact for fact in lying if features.sites[fact] == place}
            state = self._holding(stages[place] - underfoot, self._gains)
            for move in self.legal(state):
                if (place, move) not in self.arrivals:
                    self.arrivals[place, move] = place
                    kind = name_of(move), features.behind_move(move) & handed
                    by_action[kind].append((state, move))
        for tries in by_action.values():
            # An even sample: a stride of the golden ratio falls in step with no list of moves.
            order = sorted(range(len(tries)), key=lambda number: number * 0.618034 % 1)
            for number in sorted(order[:_TRIES_PER_ACTION]):
                self._observe(*tries[number])

    @cached_property
    def hazards(self) -> dict[Feature, str]:
        """The features that, by the rules, bear on the end, on walks, or on a vital quantity."""
        features = self.features
        deadly = features.among(features.behind_end)
        vital = [feature for feature in deadly if feature.form == "quantity"]
        harmful = features.among(features.behind(fact for one in vital for fact in one.facts))
        blocking = features.among(frozenset().union(*map(features.behind_move, self.walks)))
        roles = {"harmful": harmful, "blocking": blocking, "deadly": deadly, "vital": vital}
        return {feature: role for role, own in roles.items() for feature in own}

    @cached_property
    def roles(self) -> dict[Feature, str]:
        """The part that each feature plays: `wanted`, `resource`, `vital`, or a hindrance."""
        features, roles = self.features, dict(self.hazards)
        roles |= dict.fromkeys(features.among(frozenset(features.goal_facts)), "wanted")
        roles |= {a.outcome: "wanted" for a in self.actions if a.wins and a.outcome.form == "flag"}
        for action in self.actions:
            for feature in (*action.needs, *(action.changes if action.takes else ())):
                roles[feature] = "wanted" if feature.facts & features.behind_goal else "resource"
        return roles

    @cached_property
    def worth(self) -> dict[ActionClass, int]:
        """Where nobody walks: the sum of the quantities after each choice, if the sums differ."""
        quantities = [feature for feature in self.features.all if feature.form == "quantity"]
        worth = {}
        for action in self.actions if quantities and not self.features.places else ():
            if not action.needs and action.moves[0] in self.legal(self.world.start):
                end = self.world.experiment(self.world.start, action.moves[0])
                for wait in [move for move in self.legal(end) if move in self.waits][:1]:
                    end = self.world.experiment(end, wait)  # an income shows only a turn later
                worth[action] = sum(quantity.amount(end) for quantity in quantities)
        return worth if len(set(worth.values())) > 1 else {}

    def serving(self, *roles: str) -> list[ActionClass]:
        """The actions that raise a feature in one of these roles; or, of hindrances, change it."""
        own = {feature for feature, role in self.roles.items() if role in roles}
        if set(roles).isdisjoint(HINDRANCES):
            return self.suppliers(own)
        return [one for one in self.actions if own & one.changes.keys() and not one.is_mishap]

    def suppliers(self, features: Iterable[Feature]) -> list[ActionClass]:
        wanted = set(features)
        return [one for one in self.actions if any(one.changes.get(f, 0) > 0 for f in wanted)]

    @cached_property
    def useful(self) -> list[ActionClass]:
        """The actions that serve a purpose or gain what protects, and all that supply them."""
        gear = (one for one in self.hazards if self.roles[one] == "resource")
        found = [*self.serving("wanted", "vital"), *self.serving(*HINDRANCES)]
        found += [*self.suppliers(gear), *self.worth]
        for action in found:
            found += [one for one in self.suppliers(action.needs) if one not in found]
        return list(dict.fromkeys(found))
