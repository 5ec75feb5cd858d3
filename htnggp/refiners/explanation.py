"""Gives a tree to moves that a wider search found, by regressing the goal through causal links.

A task ends with the move that makes its condition true, and reaches back for as long as the moves
lead to that. Within it, each precondition of that move is a subtask.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import filterfalse, groupby, islice, pairwise, starmap
from typing import NamedTuple

from htnggp.analysis.causal_links import CausalLinks, atom_of, is_fact
from htnggp.analysis.invariants import Invariants
from htnggp.formats.gdl.keywords import TRUE
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.clauses import negate
from htnggp.logic.terms import Term, format_term, name_of, signature, variables
from htnggp.model.shapes import Shape, Span
from htnggp.model.tree import Origin
from htnggp.refiners.tasks import FINISH, GO_TO, achieve, conditions_of

_LONGEST_FLAT = 6  # moves
_MOST_DEPTH = 20
_MOST_CONDITIONS = 4  # in one task's name
_MOST_STAIRS = 2  # tasks in a row that have just one subtask, followed by moves

Landmarks = dict[int, list[Term]]  # by the state in which they become true


class Stretch(NamedTuple):
    """A finished derivation, whose moves lead from state `first` to state `end`."""

    first: int
    end: int
    derivation: Derivation
    parts: Sequence[Stretch] = ()


def joined(
    links: CausalLinks, task: Term, parts: Sequence[Stretch], origin: Origin | None
) -> Stretch:
    """A task over these parts. What each achieves is protected until its last use."""
    spans: list[Span] = []
    literals: list[Term] = []
    starts, end = [part.first for part in parts], parts[-1].end
    for index, part in enumerate(parts):
        own = conditions_of(part.derivation.task) if part.derivation.refinement else ()
        for literal in (links.world.read(one) for one in own if not variables(one)):
            spans.append(Span("after", (index,)))
            literals.append(literal)
            used = max(links.uses(part.end, literal), default=0)
            if used >= part.end < end:
                user = (bisect_right(starts, used) - 1,) if used < end else ()
                spans.append(Span("between", (index,), user))
                literals.append(literal)
    children = [part.derivation for part in parts]
    shape, subtasks = Shape.chain(len(parts), spans), [child.task for child in children]
    network = MethodInstance("", shape, subtasks, literals, origin)
    return Stretch(starts[0], end, Derivation(task, network, list(enumerate(children))), parts)


def without_repeats(task: Term, parts: Sequence[Stretch]) -> list[Stretch]:
    """A subtask that is the task again gives way to its own subtasks."""
    groups = (one.parts if one.parts and one.derivation.task == task else [one] for one in parts)
    return [part for group in groups for part in group]


class Explanation:
    """Cuts a play into tasks. Without `invariants`, it takes those that the play itself shows."""

    def __init__(self, links: CausalLinks, invariants: Invariants | None = None) -> None:
        self.links, self._world = links, links.world
        played = dict(
            zip(zip(links.states, links.moves, strict=False), links.states[1:], strict=True)
        )
        self._invariants = invariants or Invariants(links.states, links.clocks, played)

    def whole(self, root: Term) -> Derivation:
        """The tree of the whole play, with a subtask for each literal of the goal."""
        links, end = self.links, len(self.links.moves)
        goals = self._landmarks(0, end, links.conditions(end))
        last = max(goals, default=0)
        parts = self._cover(0, last, goals, 1) if goals else []
        rest = self._cover(last, end, {}, 1)
        if parts and rest and root != FINISH:
            rest = [joined(links, FINISH, rest, "explained")]
        if len(parts := parts + rest) == 1 and parts[0].derivation.refinement:
            parts = list(parts[0].parts)
        whole = joined(links, root, self._with_walks(parts), "searched").derivation
        assert whole.refinement is not None
        whole.refinement.states = self._world.budget.states  # the search was the root's own
        return whole

    def deepened(
        self, parts: Sequence[Stretch], conditions: Iterable[Term]
    ) -> list[Stretch] | None:
        """Subtasks for many moves that one search found for the conditions, where nobody walks."""
        first, end = parts[0].first, parts[-1].end
        is_flat = all(name_of(one.derivation.task) == GO_TO for one in parts if one.parts)
        if not is_flat or end - first <= _LONGEST_FLAT or any(self.places):
            return None
        landmarks = self._landmarks(first, end, conditions)
        if len(landmarks) > 1:
            landmarks = self._lasting(first, end) | landmarks
        found = self._cover(first, end, landmarks, 1)
        found = list(found[0].parts) if len(found) == 1 else found
        return found if any(one.parts for one in found) else None

    @cached_property
    def places(self) -> list[Term | None]:
        """For each move that only walks, where to. Where no two in a row do, nobody walks."""
        agent = self._invariants.agent
        found = [
            agent.place(after) if agent and agent.is_walk(before, after) else None
            for before, after in pairwise(self.links.states)
        ]
        is_walking = any(map(all, pairwise(found)))
        return [("true", one) if one and is_walking else None for one in found]

    def _landmarks(self, first: int, step: int, conditions: Iterable[Term]) -> Landmarks:
        """Those of a step's conditions that became true after state `first`."""
        found: Landmarks = defaultdict(list)
        for literal in conditions:
            if (
                not self.links.is_clock(literal)
                and (made := self.links.since(step, literal)) > first
            ):
                found[made].append(literal)
        return {
            made: best for made, own in found.items() if (best := self._most_telling(made, own))
        }

    def _most_telling(self, state: int, literals: list[Term]) -> list[Term]:
        """What became true says more than what ceased to be."""
        for is_negative in (False, True):
            own = (one for one in literals if (name_of(one) == "not") == is_negative)
            if needed := [
                *islice(filter(partial(self.links.is_needed, state), own), _MOST_CONDITIONS)
            ]:
                return needed
        return []

    def _cover(self, first: int, end: int, landmarks: Landmarks, depth: int) -> list[Stretch]:
        """Siblings for the moves from `first` to `end`. Each landmark ends one of them."""
        parts: list[Stretch] = []
        cuts = sorted([first, *landmarks])
        while end > first:
            conditions = landmarks[end] if end in landmarks else self.main_effect(end - 1)
            if conditions and depth <= _MOST_DEPTH:
                start = self._start(cuts[bisect_right(cuts, end - 1) - 1], end, conditions)
                parts.append(self._task(start, end, conditions, depth))
            else:
                parts.append(Stretch(end - 1, end, Derivation(self.links.moves[end - 1])))
            end = parts[-1].first
        return parts[::-1]

    def main_effect(self, step: int) -> list[Term]:
        """What waits longest for its use says most about why a move was made."""
        links = self.links
        made = [*self._views_made[step + 1], *links.effects[step]]
        waits = {one: uses[0] for one in made if (uses := links.uses(step + 1, one))}
        needed = [one for one in waits if not links.is_clock(one)]
        needed.sort(key=lambda one: (is_fact(one), name_of(one) == "not", -waits[one]))
        needed.sort(key=lambda one: one != self.places[step])
        return [*islice(filter(partial(links.is_needed, step + 1), needed), 1)]

    @cached_property
    def _views_made(self) -> Landmarks:
        found: Landmarks = defaultdict(list)
        for step in range(len(self.links.moves)):
            for view in filterfalse(is_fact, self.links.conditions(step)):
                found[self.links.since(step, view)].append(view)
        return found

    def _start(self, earliest: int, end: int, conditions: Sequence[Term]) -> int:
        start = end
        for step in self.links.causes(end, conditions):
            if step < max(start - 1, earliest):
                break
            start = step
        start = min(start, end - 1)
        while all(self.links.holds(start, one) for one in conditions):
            start += 1
        return start

    def _task(self, first: int, end: int, conditions: Sequence[Term], depth: int) -> Stretch:
        written = list(map(self._world.written, conditions))
        if self.places[end - 1] in conditions and all(self.places[first:end]):
            place = self._world.written(self.places[end - 1] or "")
            return joined(self.links, (GO_TO, place), list(self._moves(first, end)), "explained")
        if len({self.links.since(end, one) for one in conditions}) > 1:
            parts = self._cover(first, end, self._lasting(first, end), depth + 1)
        else:
            landmarks = self._preconditions(first, end, conditions)
            parts = [*self._cover(first, end - 1, landmarks, depth + 1), *self._moves(end - 1, end)]
        task = achieve(*written)
        parts = self._with_walks(without_repeats(task, parts))
        if _stairs(parts) > _MOST_STAIRS:
            parts = without_repeats(task, [*parts[0].parts, *parts[1:]])
        return joined(self.links, task, parts, "explained")

    def _lasting(self, first: int, end: int) -> Landmarks:
        """For each move, the fact that it adds for good, if something needs that after `end`."""
        links, found = self.links, Landmarks()
        for fact in sorted(links.states[end], key=format_term):
            made = links.since(end, literal := ("true", fact))
            if made > first and not links.is_clock(literal) and links.is_needed(end, literal):
                found.setdefault(made, [literal])
        return found

    def _preconditions(self, first: int, end: int, conditions: Sequence[Term]) -> Landmarks:
        """Those of the last move; and if it only takes a value further, those of the one before.

        The moves of such a chain are siblings, so they have no conditions of their own.
        """
        links, found = self.links, Landmarks()
        behind = (links.facts_behind(links.uses(end, one)[0], one) for one in conditions)
        effect = next((one for own in behind for one in own if one in links.effects[end - 1]), None)
        while True:
            step = end - 1
            needs = links.conditions(step, effect)
            own = self._landmarks(first, step, needs)
            sources = [one for one in needs if effect and self._is_source(step, one, effect, own)]
            # A piece is in its place before the way ahead of it is free.
            effect = min(sources, key=partial(links.since, step), default=None)
            if effect is None or (end := links.since(step, effect)) <= first:
                return self._merged(first, own) | found
            if self.places[step] and max(own, default=0) > end:  # the way here was for that
                return {made: one[:1] for made, one in own.items() if made > end} | found
            found = {made: one[:1] for made, one in own.items()} | {end: []} | found

    def _merged(self, first: int, landmarks: Landmarks) -> Landmarks:
        """Conditions of one kind are achieved together, if on the way one held and was undone."""
        own = {made: literals[0] for made, literals in landmarks.items()}
        kinds = {
            signature(atom[1] if is_fact(atom) else atom) for atom in map(atom_of, own.values())
        }
        is_alike = len(own) > 1 and len(kinds) == 1 and not any(self.places)
        earlier = ((state, one) for made, one in own.items() for state in range(first, made))
        if is_alike and any(starmap(self.links.holds, earlier)):
            return {max(own): list(own.values())}
        return {made: [one] for made, one in own.items()}

    def _is_source(self, step: int, need: Term, effect: Term, landmarks: Landmarks) -> bool:
        """Whether the move takes `need` on to `effect`, as when a piece goes one square further."""
        links = self.links
        if name_of(effect) == "not":
            return need == effect[1]
        if signature(need) != TRUE or signature(need[1]) != signature(effect[1]):
            return False
        if (agent := self._invariants.agent) and agent.variable.has(effect[1]):
            return agent.variable.has(need[1])
        made = links.since(step, need)
        if made and links.moves[made - 1] == links.moves[step]:
            return True
        if negate(need) not in links.effects[step]:
            return False
        if self._invariants.variables_of(effect[1]):
            return self._invariants.clash(need, effect)
        return made == min(landmarks, default=0)

    def _moves(self, first: int, end: int) -> Iterator[Stretch]:
        for step in range(first, end):
            yield Stretch(step, step + 1, Derivation(self.links.moves[step]))

    def _with_walks(self, parts: Sequence[Stretch]) -> list[Stretch]:
        """Each run of bare walks as a `go-to`, if its place is new and needed."""
        found: list[Stretch] = []
        links = self.links

        def is_walk(part: Stretch) -> bool:
            return part.derivation.refinement is None and bool(self.places[part.first])

        for walks, own in groupby(parts, is_walk):
            run = list(own)
            place = self.places[run[-1].first] if walks and len(run) < len(parts) else None
            if (
                place
                and links.is_needed(run[-1].end, place)
                and not links.holds(run[0].first, place)
            ):
                run = [joined(links, (GO_TO, self._world.written(place)), run, "explained")]
            found += run
        return found


def _stairs(parts: Sequence[Stretch]) -> int:
    """How many tasks in a row have nothing but one subtask and then moves."""
    count = 0
    while parts and parts[0].parts and parts[1:] and not any(one.parts for one in parts[1:]):
        count, parts = count + 1, parts[0].parts
    return count
