"""Invariants that observed play shows: state variables, mutexes, classes of objects, the agent.

A state variable is a group of facts of which at most one holds. They guide the planner, and prove
nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain, combinations
from typing import NamedTuple

from htnggp.formats.gdl.keywords import TRUE
from htnggp.logic.terms import Facts, Signature, Term, arguments, signature

Transitions = Mapping[tuple[Facts, Term], Facts]  # a state and a move, to the next state

Key = tuple[Term, ...]

_MOST_ARGUMENTS = 6


class StateVariable(NamedTuple):
    """The facts of one `kind` that have the arguments `key` at these `positions`, from 1."""

    kind: Signature
    positions: tuple[int, ...]
    key: tuple[Term, ...]

    @classmethod
    def of(cls, fact: Term, positions: tuple[int, ...]) -> StateVariable:
        return cls(signature(fact), positions, tuple(fact[n] for n in positions))

    def has(self, fact: Term) -> bool:
        return signature(fact) == self.kind and tuple(fact[n] for n in self.positions) == self.key


class AgentVariable(NamedTuple):
    """The state variable that says where the agent stands. Its values are *places*.

    A `vacancy` is a mark for an empty place, which swaps with the agent. A *walk* changes only
    the place, the vacancies and the `clocks`.
    """

    variable: StateVariable
    vacancy: StateVariable | None
    clocks: Collection[Signature]

    def place(self, state: Facts) -> Term | None:
        return next(filter(self.variable.has, state), None)

    def site(self, place: Term) -> tuple[Term, ...]:
        """The arguments that tell this place from the others."""
        fixed = self.variable.positions
        return tuple(part for n, part in enumerate(arguments(place), 1) if n not in fixed)

    def scenery(self, facts: Facts) -> Facts:
        """The facts that walking leaves alone."""
        return frozenset(
            fact
            for fact in facts
            if signature(fact) not in self.clocks
            and not self.variable.has(fact)
            and not (self.vacancy and self.vacancy.has(fact))
        )

    def is_walk(self, before: Facts, after: Facts) -> bool:
        changed = before ^ after
        return self.place(changed) is not None and not self.scenery(changed)


class Invariants:
    """What stayed true in all the `states` that were seen. `clocks` change whatever is played.

    The agent is found from `transitions` between those states.
    """

    def __init__(
        self,
        states: Collection[Facts],
        clocks: Collection[Signature],
        transitions: Transitions | None = None,
    ) -> None:
        self.clocks = clocks
        self.transitions = dict(transitions or {})
        self.variables_of = cache(self._variables_of)
        self._crowded = cache(self._crowded_keys)
        self._states = states
        self._states_with = Counter[Signature]()
        self._constant_keys = cache(self._keys_of_every_state)
        self._traded = cache(self._traded_keys)
        self._changes = cache(self._changes_of)
        self._groups: defaultdict[Signature, set[Facts]] = defaultdict(set)
        for state in states:
            by_kind: defaultdict[Signature, list[Term]] = defaultdict(list)
            for fact in state:
                by_kind[signature(fact)].append(fact)
            for kind, facts in by_kind.items():
                self._groups[kind].add(frozenset(facts))
                self._states_with[kind] += 1

    def _variables_of(self, fact: Term) -> frozenset[StateVariable]:
        """The widest state variables of which the fact is a value."""
        kind, found = signature(fact), list[StateVariable]()
        for positions in _proper_subsets(kind[1] if self._groups[kind] else 0):
            is_narrower = any(set(one.positions) <= set(positions) for one in found)
            variable = StateVariable.of(fact, positions)
            if not is_narrower and self._is_variable(variable):
                found.append(variable)
        return frozenset(found)

    def _is_variable(self, variable: StateVariable) -> bool:
        """A group may have had one fact by chance, so it must also have been seen to lose one.

        Where groups like it have had several, it must always have had one, and traded it.
        """
        kind, positions, key = variable
        if crowded := self._crowded(kind, positions):
            is_single = key not in crowded and key in self._traded(kind, positions)
            return is_single and self.always_set(variable)
        return not self.transitions or any(gone for gone, _ in self._changes(kind))

    def _changes_of(self, kind: Signature) -> list[tuple[list[Term], list[Term]]]:
        """For each transition, the facts of this kind that went, and those that came."""
        return [
            (
                [fact for fact in state - after if signature(fact) == kind],
                [fact for fact in after - state if signature(fact) == kind],
            )
            for (state, _), after in self.transitions.items()
        ]

    def _traded_keys(self, kind: Signature, positions: tuple[int, ...]) -> set[tuple[Term, ...]]:
        def keys(facts: list[Term]) -> set[tuple[Term, ...]]:
            return {StateVariable.of(fact, positions).key for fact in facts}

        return {key for gone, come in self._changes(kind) for key in keys(gone) & keys(come)}

    def _crowded_keys(self, kind: Signature, positions: tuple[int, ...]) -> set[tuple[Term, ...]]:
        """The keys that two facts have shared in some state."""
        crowded = set[tuple[Term, ...]]()
        for facts in self._groups[kind]:
            seen = set[tuple[Term, ...]]()
            for fact in facts:
                key = tuple([fact[n] for n in positions])
                (crowded if key in seen else seen).add(key)
        return crowded

    def is_single_valued(self, variable: StateVariable) -> bool:
        return variable.key not in self._crowded(variable.kind, variable.positions)

    def always_set(self, variable: StateVariable) -> bool:
        return variable.key in self._constant_keys(variable.kind, variable.positions)

    def _keys_of_every_state(self, kind: Signature, positions: tuple[int, ...]) -> set[Key]:
        if self._states_with[kind] < len(self._states):
            return set()
        groups = self._groups[kind]
        return set.intersection(
            *({tuple([one[n] for n in positions]) for one in own} for own in groups)
        )

    def is_position(self, fact: Term) -> bool:
        """Whether it is a value of a state variable that always has one."""
        return any(map(self.always_set, self.variables_of(fact)))

    def are_mutex(self, one: Term, other: Term) -> bool:
        """Whether two facts are different values of one state variable."""
        return one != other and not self.variables_of(one).isdisjoint(self.variables_of(other))

    def clash(self, one: Term, other: Term) -> bool:
        """Whether two conditions, as the rules write them, are facts that are mutex."""
        return signature(one) == signature(other) == TRUE and self.are_mutex(one[1], other[1])

    def is_walk(self, before: Facts, after: Facts, place: Term) -> bool:
        """Whether a step did nothing but give a state variable the value `place`.

        A mark for an empty square may swap with it.
        """
        gone, come = (
            [fact for fact in facts if signature(fact) not in self.clocks]
            for facts in (before - after, after - before)
        )
        left = [fact for fact in gone if self.are_mutex(fact, place)]
        if place not in come or not left or len(gone) != len(come) or len(come) > 2:
            return False
        marks = {*gone, *come} - {place, left[-1]}
        old, new = (Counter(chain(*map(arguments, facts))) for facts in (gone, come))
        return not marks or (len(set(map(signature, marks))) == 1 and old == new)

    def timeless(self, facts: Facts) -> Facts:
        """The facts that are not clocks."""
        return frozenset(fact for fact in facts if signature(fact) not in self.clocks)

    @cached_property
    def classes(self) -> dict[Term, frozenset[tuple[Signature, int]]]:
        """The class of each object: the arguments of facts that such objects fill.

        One that was seen in only some of the arguments of a class joins it, if it fits no other.
        """
        filled = defaultdict[Term, frozenset[tuple[Signature, int]]](frozenset)
        for kind, groups in self._groups.items():
            for fact in frozenset().union(*groups):
                for position, name in enumerate(arguments(fact), 1):
                    filled[name] |= {(kind, position)}
        seen = set(filled.values())
        widest = [one for one in seen if not any(one < other for other in seen)]
        homes = {one: [other for other in widest if one <= other] for one in seen}
        return {name: own if homes[own][1:] else homes[own][0] for name, own in filled.items()}

    @cached_property
    def agent(self) -> AgentVariable | None:
        """The state variable that always has a value, and that the choice of move steers most.

        It must move as much as all others of its kind together, as the gap among tiles does, and as
        no block of a tower does. Or else the others must mostly move with it, as pursuers do.
        """
        changes = self._steered_changes()
        states = {state for state, _ in self.transitions}
        ranks = {one: (-len(set(own)), -len(own), repr(one)) for one, own in changes.items()}
        for variable in sorted(changes, key=ranks.__getitem__):
            if all(any(map(variable.has, state)) for state in states):
                by_kind = sum(len(own) for one, own in changes.items() if one[:2] == variable[:2])
                agent = AgentVariable(variable, None, self.clocks)
                is_alone = 2 * len(changes[variable]) >= by_kind or self._is_followed(variable)
                return agent._replace(vacancy=self._vacancy(agent)) if is_alone else None
        return None

    def _is_followed(self, variable: StateVariable) -> bool:
        """Whether it moves at least as often as others of its kind do while it stays."""
        lead = 0
        for gone, come in self._changes(variable.kind):
            old, new = (
                {StateVariable.of(fact, variable.positions) for fact in facts}
                for facts in (gone, come)
            )
            lead += 1 if variable in old & new else -len(old & new)
        return lead >= 0

    def _steered_changes(self) -> dict[StateVariable, list[tuple[Term, Term]]]:
        """Each variable's changes of value that another move would not have made."""
        outcomes: defaultdict[Facts, set[Facts]] = defaultdict(set)
        for (state, _), after in self.transitions.items():
            outcomes[state].add(after)
        forks = {state: ends for state, ends in outcomes.items() if len(ends) > 1}
        changes: defaultdict[StateVariable, list[tuple[Term, Term]]] = defaultdict(list)
        for state, ends in (forks or outcomes).items():
            inevitable = frozenset.intersection(*ends) if forks else frozenset()
            for after in ends:
                gone = self.timeless(state - after)
                olds = {one: fact for fact in gone for one in self.variables_of(fact)}
                for new in after - state - inevitable:
                    for variable in olds.keys() & self.variables_of(new):
                        changes[variable].append((olds[variable], new))

        def is_patrol(own: list[tuple[Term, Term]]) -> bool:
            """It changes at every step, and goes the same way each time that it comes round."""
            return len(dict(own)) == len(set(own)) < len(own) == len(self.transitions)

        return {variable: own for variable, own in changes.items() if not is_patrol(own)}

    def _vacancy(self, agent: AgentVariable) -> StateVariable | None:
        """The kind of fact that always appears where the agent was, and at times vanishes."""
        appearing: list[set[StateVariable]] = []
        vanished = set[Term]()
        for (state, _), after in self.transitions.items():
            left, entered = agent.place(state - after), agent.place(after - state)
            if left is not None and entered is not None:
                come = self.timeless(after - state) - {entered}
                appearing.append({*_marks(come, agent.site(left), agent.variable)})
                vanished |= state - after
        always = set.intersection(*appearing) if appearing else set()
        return min((one for one in always if any(map(one.has, vanished))), key=repr, default=None)


def _marks(facts: Facts, site: tuple[Term, ...], agent: StateVariable) -> Iterator[StateVariable]:
    """For each fact at the site, the facts that say the same of any site."""
    for fact in facts:
        if set(site) <= set(arguments(fact)):
            others = tuple(n for n, part in enumerate(arguments(fact), 1) if part not in site)
            is_alike = signature(fact) == agent.kind
            yield StateVariable.of(fact, agent.positions if is_alike else others)


def _proper_subsets(arity: int) -> Iterator[tuple[int, ...]]:
    for size in range(arity if arity <= _MOST_ARGUMENTS else 0):
        yield from combinations(range(1, arity + 1), size)
