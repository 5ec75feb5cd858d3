"""Finds what stands where, in a world with no coordinates.

A *thing* has a state variable for its position. The values are *places*, other things, and *trays*.
A tray stands for a position that names no place, such as `(aboard car1)`. If some thing is always
at the place where the tray is filled and emptied, then that thing carries the tray.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations

from htnggp.logic.arithmetic import number_of
from htnggp.logic.paths import distances
from htnggp.logic.terms import Signature, Term, arguments, format_term, name_of, signature
from htnggp.views.scenes.gauges import first_quantity
from htnggp.views.scenes.play import Play

Road = tuple[Term, Term]

_MOST_LINKS_PER_PLACE = 9  # a relation with more on average orders or compares, and is no map
_SMALL_MAP = 6


def name_of_site(site: Term) -> str:
    """A place's own name, or the predicate that a tray or an agent is named after."""
    is_made_up = not isinstance(site, str) and site[1:] in ((), ("tray",))
    return name_of(site) if is_made_up else format_term(site)


def _nodes(roads: Iterable[Road]) -> set[Term]:
    return {place for road in roads for place in road}


class Positions:
    """`where` has the thing and its holder for each fact that is a position.

    `tags` are facts about a place, and `badges` facts about a thing. Each has its subject and name.
    An agent is a thing that is named after its predicate, as `(at room1)` has. `holders` are drawn
    already, on a board, so a fact that joins one to something else says what it holds.
    """

    def __init__(self, play: Play, kinds: Collection[Signature], holders: Collection[Term]) -> None:
        self._holders = holders
        self.where: dict[Term, tuple[Term, Term]] = {}
        self.tags: dict[Term, tuple[Term, str]] = {}
        self.badges: dict[Term, tuple[Term, str]] = {}
        self.things: dict[Term, str] = {}  # each with the name of its class
        self.agents: set[Term] = set()
        self.places: dict[Term, None] = {}
        self.trays: dict[Term, Term | None] = {}  # each with its carrier
        self.roads: dict[Road, None] = {}
        self.travelled: dict[Road, None] = {}
        self._play = play
        self._graphs = self._static_graphs()
        changing = [kind for kind in kinds if play.changes(kind) and kind not in play.clocks]
        pairs = [kind for kind in changing if kind[1] == 2 and kind[0] != "="]
        for kind in sorted((one for one in pairs if not first_quantity(play, one)), key=self._rank):
            self._take_pairs(kind)
        singles = [kind for kind in changing if kind[1] == 1]
        for kind in singles:
            self._take_agent(kind)
        self._take_roads([kind for kind in singles if not self.uses(kind)])
        self.has_listed_roads = bool(self.roads)
        for kind in singles:
            if not self.uses(kind) and not first_quantity(play, kind):
                self._take_singles(kind)
        self._find_carriers()
        self._drop_unreachable()

    def uses(self, kind: Signature) -> bool:
        return any(
            fact in self.where or fact in self.tags or fact in self.badges
            for fact in self._play.kinds[kind]
        )

    def is_gap(self, thing: Term) -> bool:
        """Whether an agent is only the one place where nothing else is."""
        if thing not in self.agents:
            return False
        held = [self.where[fact][1] for fact in self._play.start if fact in self.where]
        return len(set(held)) == len(held) == len(self.places) > 2

    def _static_graphs(self) -> list[list[Road]]:
        """The pairs of each two arguments of a static relation, where they could be roads."""
        graphs = []
        for (_, arity), rows in self._play.static.items():
            for a, b in combinations(range(arity if arity <= 3 else 0), 2):
                roads = list(dict.fromkeys((row[a], row[b]) for row in rows if row[a] != row[b]))
                starts, ends = {one for one, _ in roads}, {one for _, one in roads}
                is_sparse = len(roads) <= _MOST_LINKS_PER_PLACE * len(starts | ends)
                if 3 * len(starts & ends) >= len(starts | ends) > 0 and is_sparse:
                    graphs.append(roads)
        return graphs

    def _share_in_graph(self, values: Collection[Term]) -> float:
        inside = (len(_nodes(roads).intersection(values)) for roads in self._graphs)
        return max(inside, default=0) / len(values)

    def _rank(self, kind: Signature) -> tuple[bool, int]:
        """Things that are seen to move come first, since they tell most."""
        play = self._play
        moves = any(play.is_variable(kind, key) and play.trades(kind, key) for key in (1, 2))
        return not moves, -len(play.values(kind, 1)) - len(play.values(kind, 2))

    def _key_of(self, kind: Signature) -> int | None:
        """Which of two arguments is the thing."""
        play = self._play

        def likelihood(key: int) -> tuple[bool, ...]:
            own, other = play.values(kind, key), play.values(kind, 3 - key)
            return (
                all(one in self._holders for one in other),
                not self.things.keys().isdisjoint(own),
                self.places.keys().isdisjoint(own),
                bool(play.trades(kind, key)),
                self._share_in_graph(other) > self._share_in_graph(own),
                key == 1,
            )

        return max((n for n in (1, 2) if play.is_variable(kind, n)), key=likelihood, default=None)

    def _is_elsewhere_too(self, facts: Iterable[Term], key: int) -> bool:
        """Whether a thing has a position while such a fact holds, which is then no position."""
        subjects = {fact: fact[key] for fact in facts}
        for state in self._play.states:
            placed = {self.where[fact][0] for fact in state if fact in self.where}
            if any(thing in placed for fact, thing in subjects.items() if fact in state):
                return True
        return False

    def _take_pairs(self, kind: Signature) -> None:
        if (key := self._key_of(kind)) is None:
            return
        facts = self._play.kinds[kind]
        notes = {fact: (fact[key], f"{kind[0]} {format_term(fact[3 - key])}") for fact in facts}
        own = self._play.values(kind, key)
        if self.things.keys().isdisjoint(own) and self._are_places(kind, key):
            self.places.update(dict.fromkeys(own))
            is_content = not self.tags
            contents = {fact: (fact[key], format_term(fact[3 - key])) for fact in facts}
            self.tags |= contents if is_content else notes
        elif self._is_elsewhere_too(facts, key):
            self.badges |= notes
        elif self._is_position(kind, key):
            for fact in facts:
                self._place(fact, fact[key], fact[3 - key])

    def _is_position(self, kind: Signature, key: int) -> bool:
        """Whether a subject has two values in turn, or goes from this kind of fact to another."""
        play, own = self._play, set(self._play.values(kind, key))
        if any(fact[1] == fact[2] for fact in play.kinds[kind]):  # nothing is at itself
            return False
        if len(own) < len(play.kinds[kind]) or not own.isdisjoint(self.things):
            return True
        for _, gone, come in play.steps:
            for ends, others in (gone, come), (come, gone):
                subjects = {fact[key] for fact in ends if signature(fact) == kind}
                if any(subjects.intersection(arguments(f)) for f in others if signature(f)[1] < 3):
                    return True
        return False

    def _are_places(self, kind: Signature, key: int) -> bool:
        """Whether a state variable says what is at a place, and not where a thing is."""
        play = self._play
        own, values = play.values(kind, key), play.values(kind, 3 - key)
        if self._is_map(own) or not self.places.keys().isdisjoint(own):
            return True
        named = {part for step in play.steps for part in step.move[1:]}
        is_row = all(number_of(one) is not None for one in own) and named.isdisjoint(values)
        is_permutation = set(own).issuperset(values)
        return (is_row or is_permutation) and play.is_always_set(kind, key)

    def _is_map(self, values: Collection[Term]) -> bool:
        """Whether a static relation joins them both ways, as it does places, and seldom things."""
        two_way = (set(roads).intersection((b, a) for a, b in roads) for roads in self._graphs)
        return len(values) > 2 and any(_nodes(roads).issuperset(values) for roads in two_way)

    def _place(self, fact: Term, thing: Term, holder: Term, is_tray: bool = False) -> None:
        self.where[fact] = thing, holder
        self.things.setdefault(thing, name_of(fact))
        self.places.pop(thing, None)
        if is_tray:
            self.trays[holder] = None
        elif holder not in self.things:
            self.places[holder] = None

    def _take_agent(self, kind: Signature) -> None:
        play, values = self._play, self._play.values(kind, 1)
        if not (play.is_always_set(kind) and self.things.keys().isdisjoint(values)):
            return
        if first_quantity(play, kind) and not self._is_with_transfers(kind):
            return
        self.agents.add(agent := (kind[0],))
        for fact in play.kinds[kind]:
            self._place(fact, agent, fact[1])

    def _is_with_transfers(self, kind: Signature) -> bool:
        """Whether a number is always that of the place at which things come and go."""
        here, seen = next(f[1] for f in self._play.start if signature(f) == kind), Counter[bool]()
        for _, gone, come in self._play.steps:
            moved = (self.where[fact][1] for fact in gone | come if fact in self.where)
            seen.update(one == here for one in moved if one in self._play.values(kind, 1))
            here = next((fact[1] for fact in come if signature(fact) == kind), here)
        return seen[True] > 0 and not seen[False]

    def _take_roads(self, singles: Collection[Signature]) -> None:
        """The static graphs over places, which bring the places that the plan never visits."""
        known = set(self.places)
        for kind in singles if not known and not self.things else ():
            if not first_quantity(self._play, kind) and self._is_map(self._play.values(kind, 1)):
                known.update(self._play.values(kind, 1))
        # Where nothing travels, a row of places is shown as a row, whatever else joins them.
        rows = [one for one in self._graphs if len(one) < len(_nodes(one)) and known <= _nodes(one)]
        for roads in rows[:1] if rows and not self.things else self._graphs:
            nodes = _nodes(roads)
            if nodes.isdisjoint(self.things) and len(nodes & known) > (len(known) > 1):
                numbers = [n for one in nodes & known if (n := number_of(one)) is not None]
                if numbers:  # the same chain may also count the moves
                    span = min(numbers), max(numbers)
                    inside = {one for one in nodes if span[0] <= (number_of(one) or 0) <= span[1]}
                    roads = [road for road in roads if inside.issuperset(road)]
                self.roads.update(dict.fromkeys(_without_shortcuts(roads)))
        self.places.update(dict.fromkeys(place for road in self.roads for place in road))

    def _take_singles(self, kind: Signature) -> None:
        facts, values = self._play.kinds[kind], self._play.values(kind, 1)
        if not self.things.keys().isdisjoint(values):
            if self._is_elsewhere_too(facts, 1):
                self.badges |= {f: (f[1], kind[0]) for f in facts if f[1] in self.things}
                return
            for fact in facts:
                self._place(fact, fact[1], (kind[0], "tray"), is_tray=True)
        elif not self.places.keys().isdisjoint(values):
            self.tags |= {fact: (fact[1], kind[0]) for fact in facts if fact[1] in self.places}

    def _drop_unreachable(self) -> None:
        """A thing on another that is nowhere cannot be drawn, so its fact is left for the list."""
        for state in self._play.states:
            loads: defaultdict[Term, list[Term]] = defaultdict(list)
            facts = [fact for fact in state if fact in self.where]
            for thing, holder in map(self.where.__getitem__, facts):
                loads[holder].append(thing)
            reached = distances([*self.places, *self.trays], loads.__getitem__)
            for fact in (one for one in facts if self.where[one][1] not in reached):
                del self.where[fact]

    def _find_carriers(self) -> None:
        """Also turns into trays the places, such as a hand, that are off the agents' own map."""
        visited = {place for thing, place in self.where.values() if thing in self.agents}
        on_map = _nodes(self.roads) | visited
        if on_map and self.agents:
            self.trays |= {place: None for place in self.places if place not in on_map}
        now = dict(self.where[fact] for fact in self._play.start if fact in self.where)
        present: defaultdict[Term, list[set[Term]]] = defaultdict(list)
        travelled: dict[Road, None] = {}
        for _, gone, come in self._play.steps:
            left, entered = (
                dict(self.where[f] for f in own if f in self.where) for own in (gone, come)
            )
            for thing in left.keys() & entered.keys():
                ends = left[thing], entered[thing]
                for tray, place in (ends, ends[::-1]):
                    if tray in self.trays and place not in self.trays:
                        present[tray].append({one for one, at in now.items() if at == place})
                travelled[ends] = None
            now = {thing: place for thing, place in now.items() if thing not in left} | entered
        in_trays = {thing for thing, place in self.where.values() if place in self.trays}
        for tray, groups in present.items():
            carriers = set.intersection(*groups) - in_trays
            self.trays[tray] = min(carriers, key=format_term, default=None)
        for tray in list(self.trays):
            if tray in self.places and self.trays[tray] is None and not self.roads:
                del self.trays[tray]  # a place that the plan had no need to visit
            else:
                self.places.pop(tray, None)
        travelled = {road: None for road in travelled if self.places.keys() >= set(road)}
        if not self.roads and len(travelled) <= _SMALL_MAP * len(self.places):
            self.roads = travelled
        self.travelled = travelled


def _without_shortcuts(roads: list[Road]) -> list[Road]:
    """A transitive relation, such as that of floors above floors, is cut down to its steps."""
    onward: defaultdict[Term, set[Term]] = defaultdict(set)
    for start, end in roads:
        onward[start].add(end)
    if not all(onward[end] <= onward[start] for start, end in roads):
        return roads
    return [(a, b) for a, b in roads if not any(b in onward[middle] for middle in onward[a])]
