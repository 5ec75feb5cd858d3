"""An action's precondition, by safe action-model learning (Juba, Le and Stern 2021).

It begins as the lifted facts that held whenever the action applied. A near miss is a place where
those hold and the action was not offered. Each near miss calls for one more condition: a negated
fact, a type, or a fact about a constant. Last, each condition goes that the others imply in every
state that was seen.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import combinations

from htnggp.classical.conditions import (
    Atom,
    Condition,
    Values,
    atom_of,
    ground,
    kind_of,
    opposite,
    text_of,
    type_atom,
    type_named,
)
from htnggp.learning.simulators.matching import Matcher
from htnggp.learning.simulators.object_types import Classes
from htnggp.learning.simulators.observations import (
    ContradictionError,
    Observation,
    binding,
    constants_in,
    liftings,
    names_any,
    parameters_of,
)
from htnggp.logic.terms import variables

_MISSES_AT_ONCE = 60
_UNTRIED_PER_STATE = 8  # near misses, where a log does not say what was refused


class Rank(IntEnum):
    """How plausible a condition is, as the cause of a near miss. The least is preferred."""

    FACT = 0
    STATIC_NEGATION = 1
    INEQUALITY = 2
    OTHER_TYPE = 3  # the object is known to be of another class
    NEGATION = 4
    VALUE = 5  # it has a constant that no action names, such as a colour
    NO_TYPE = 6  # no action has named the object
    OBJECT = 7  # it has a constant that actions name
    NARROW_TYPE = 8


class PreconditionLearner:
    """Learns for one kind of action, from the states that offered it and from all the others."""

    def __init__(
        self,
        offers: Sequence[tuple[Observation, Atom]],
        matcher: Matcher,
        classes: Classes,
        fluents: Container[str],
    ) -> None:
        self._matcher, self._classes, self._fluents = matcher, classes, fluents
        state, first = offers[0]
        self._parameters = parameters_of(first)
        self.action: Atom = (first[0], *self._parameters)
        self._offers = [(state, binding(action)) for state, action in offers]
        self._own_arguments = {name for _, action in offers for name in action[1:]}
        self._is_invariant = cache(self._always_holds)
        self._always = sorted(filter(self._is_invariant, self._lifted(state, first)))
        self._chosen: dict[Condition, Rank] = {
            atom: Rank.FACT for atom in self._always if not constants_in(atom)
        }
        named = variables(*(atom for atom in self._chosen if atom[0] != "="))
        for index, name in enumerate(self._parameters, 1):
            if name not in named:
                self._chosen[type_atom(name, classes.wide[first[0], index])] = Rank.OTHER_TYPE

    def learn(self, deletes: Container[Atom]) -> list[Condition]:
        """The literals and the type atoms. A fact that the action `deletes` is never pruned."""
        misses = []
        untried: Counter[Observation] = Counter()
        added: list[Condition] = []
        for state, values in self._matcher.matches([*self._chosen], self._parameters):
            action = ground(self.action, values)
            if action in state.offered or not all(self._holds(one, state, values) for one in added):
                continue
            untried[state] += not state.refuses(action)
            if state.refuses(action) or untried[state] <= _UNTRIED_PER_STATE:
                misses.append((state, action))
            if len(misses) == _MISSES_AT_ONCE:
                added += self._explain(misses)
                misses = []
        self._explain(misses)
        self._prune(deletes)
        self._refuse_enumeration()
        return sorted(self._chosen, key=lambda one: (one[0] == "not", atom_of(one)[1:], one))

    def _always_holds(self, literal: Condition) -> bool:
        return all(state.holds(literal, values) for state, values in self._offers)

    def _holds(self, condition: Condition, state: Observation, values: Values) -> bool:
        if kind := type_named(condition[0]):
            return kind in self._classes.typing[state.instance][values[condition[1]]]
        return state.holds(condition, values)

    def _lifted(self, state: Observation, action: Atom) -> Iterator[Atom]:
        """All that holds, in terms of the action, but for static facts about other objects."""
        objects, fluents = set(action[1:]), self._fluents
        facts = (f for f in state.facts if f[0] in fluents or not f[1:] or names_any(f, objects))
        for atom in liftings(facts, action):
            if atom[0] in fluents or not atom[1:] or names_any(atom, self._parameters):
                yield atom
        values = binding(action)
        yield from (("=", a, b) for a, b in combinations(values, 2) if values[a] == values[b])

    def _explain(self, misses: Sequence[tuple[Observation, Atom]]) -> list[Condition]:
        """Adds conditions that rule the near misses out. The hardest to explain choose first."""
        pending = []
        for state, action in misses:
            if causes := self._causes(state, action):
                pending.append(causes)
            elif state.refuses(action):
                raise self._contradiction(
                    f"{text_of(action)} was refused, though all that is said of its arguments "
                    "has also held where it applied"
                )
        added = []
        while pending:
            rank = max(min(causes.values()) for causes in pending)
            votes = Counter(one for causes in pending for one in causes)
            hardest = (causes for causes in pending if min(causes.values()) == rank)
            options = {one for causes in hardest for one in causes if causes[one] == rank}
            best = min(options, key=lambda one: (-votes[one], _oddness(one)))
            self._chosen[best] = min(rank, Rank.OTHER_TYPE) if rank == Rank.NO_TYPE else rank
            added.append(best)
            pending = [causes for causes in pending if best not in causes]
        return added

    def _causes(self, state: Observation, action: Atom) -> dict[Condition, Rank]:
        """The conditions that fail here, and held whenever the action applied."""
        values, classes, is_refused = binding(action), self._classes, state.refuses(action)
        negations = (("not", atom) for atom in self._lifted(state, action))
        literals: list[Condition] = [one for one in self._always if not state.holds(one, values)]
        literals += [one for one in negations if self._is_invariant(one)]
        causes = {one: self._rank(one) for one in literals}
        for index, (name, value) in enumerate(values.items(), 1):
            own = classes.typing[state.instance][value]
            if (wide := classes.wide[action[0], index]) not in own:
                causes[type_atom(name, wide)] = Rank.OTHER_TYPE if own else Rank.NO_TYPE
            elif (narrow := classes.narrow[action[0], index]) not in own:
                causes[type_atom(name, narrow)] = Rank.NARROW_TYPE
        if is_refused:
            return causes
        # That a log never names an object is no reason to rule it out. And a fact about one of the
        # action's own arguments is more likely an accident than a constant.
        needed = {one for one in self._always if not names_any(one, self._own_arguments)}
        return {one: rank for one, rank in causes.items() if rank < Rank.VALUE or one in needed}

    def _rank(self, literal: Condition) -> Rank:
        atom = atom_of(literal)
        if constants_in(atom):
            return Rank.OBJECT if names_any(atom, self._classes.arguments) else Rank.VALUE
        if atom[0] == "=":
            return Rank.INEQUALITY
        return Rank.NEGATION if atom[0] in self._fluents else Rank.STATIC_NEGATION

    def _prune(self, deletes: Container[Atom]) -> None:
        def doubt(one: Condition) -> tuple[float, object]:
            rank = self._chosen[one]
            # A type that is there anyway makes an inequality needless.
            return (Rank.OTHER_TYPE + 0.5 if rank == Rank.INEQUALITY else rank), _oddness(one)

        for condition in sorted(self._chosen, key=doubt, reverse=True):
            if condition not in deletes:
                others = [one for one in self._chosen if one != condition]
                exceptions = self._matcher.matches([*others, opposite(condition)], self._parameters)
                if next(exceptions, None) is None:
                    del self._chosen[condition]

    def _refuse_enumeration(self) -> None:
        """Ruling out one object after another would only mimic an argument that is missing."""
        negations = [one for one, rank in self._chosen.items() if rank == Rank.OBJECT]
        for first, second in combinations(sorted(negations, key=str), 2):
            if first[0] == "not" and kind_of(first) == kind_of(second):
                raise self._contradiction(
                    f"it needs {text_of(first)} and {text_of(second)}, about objects that it "
                    "does not name"
                )

    def _contradiction(self, cause: str) -> ContradictionError:
        name = self.action[0].rpartition("/")[0]
        cure = (
            "a precondition is a list of literals, so give the action an argument for each object "
            "that it depends on, and give each alternative its own action"
        )
        return ContradictionError(f"no operator fits `{name}`: {cause}", cure)


def _oddness(literal: Condition) -> tuple[int, bool, int, bool, str]:
    """Of two conditions that say the same, `(road ?a ?b)` reads better than `(road ?b ?a)`."""
    terms = atom_of(literal)[1:]
    inversions = sum(a >= b for a, b in combinations(terms, 2))
    constants = len(constants_in(atom_of(literal)))
    return constants, literal[0] == "not", inversions, len(terms) < 2, str(literal)
