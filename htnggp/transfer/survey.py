"""Experiments that show what can be done in a level, though not what is worth doing.

The player is set down at each place and tries each move. Then it is handed all that it gained, and
tries the moves that this makes legal; and so on. What a deed needs is found by taking things away.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from htnggp.circuit.ground_game import set_bits
from htnggp.logic.terms import format_term, name_of
from htnggp.transfer.playground import Playground
from htnggp.transfer.things import Thing, Things

WALKING = "walking "  # no symbol holds a space
_ROUNDS = 6
_TRIES_PER_ACTION = 70  # in a round after the first
_ALTERNATIVES = 3
_MOVES_PER_PLACE = 64
_FEW_PLACES = 12

Amounts = dict[Thing, int]


@dataclass(eq=False)
class Deed:
    """Holding at least `needs`, an `action` makes `changes`, and lowers `spends`.

    `takes` is what it picks up from the ground. `places` are where it was seen to end.
    """

    action: str
    needs: Amounts
    changes: Amounts
    spends: list[Thing]
    takes: Thing | None
    wins: bool
    moves: list[int] = field(default_factory=list)
    places: set[int] = field(default_factory=set)
    outcome: Thing = field(init=False)  # the change that sets it apart

    @property
    def is_mishap(self) -> bool:
        """A loss on the way, such as a bite."""
        return self.action == WALKING and not self.needs and max(self.changes.values()) < 0


class Survey:
    """`paths` leads from each place to its neighbours. `moving` are facts that move unbidden."""

    def __init__(self, playground: Playground, things: Things) -> None:
        self.playground, self.things = playground, things
        self.paths: defaultdict[int, set[int]] = defaultdict(set)
        self.arrivals: dict[tuple[int, int], int] = {}  # by place and move
        self.walks: set[int] = set()
        self.waits: set[int] = set()
        self.moving = 0
        self._deeds: dict[object, Deed] = {}
        self._tried: set[tuple[int, int]] = set()
        self._notable: dict[int, None] = {}
        self._gains: Amounts = {}
        self._marks: list[Thing] = []
        self._stages = self._first_round()
        for _ in range(_ROUNDS):
            if not self._hand_over():
                break
            self._later_round()
        # To pick a thing up by waiting on it, the player must have been set down there.
        self.deeds = [
            deed
            for deed in self._deeds.values()
            if not (deed.takes and self.waits.issuperset(deed.moves))
        ]
        shared = Counter(thing for deed in self.deeds for thing in deed.changes)
        for deed in self.deeds:
            deed.outcome = min(deed.changes.items(), key=lambda one: (shared[one[0]], -one[1]))[0]

    def label(self, deed: Deed) -> str:
        moves = self.playground.game.moves
        is_one = len(deed.moves) == 1 and deed.moves[0] not in self.walks
        action = format_term(moves[deed.moves[0]]) if is_one else deed.action.strip()
        return f"{action} {'+' if deed.changes[deed.outcome] > 0 else '-'}{deed.outcome.name}"

    def _staged(self) -> dict[int, int]:
        """The start, with the player at each place. A mark for an empty square swaps with it."""
        playground, things = self.playground, self.things
        start, home = playground.start, playground.start & things.places
        ends = playground.play([(start, move) for move in playground.view(start).legal[:1]])
        left = [
            fact
            for end in ends
            for fact in set_bits(end & ~start)
            if things.sites.get(fact) == home
        ]
        marks = {
            things.sites[fact]: 1 << fact
            for n in left
            for t in things.among(1 << n)
            for fact in t.facts
        }
        stages = {home: start}
        for place in (1 << fact for fact in set_bits(things.places & ~home)):
            if not marks:
                stages[place] = start ^ home ^ place
            elif start & marks.get(place, 0):
                stages[place] = start ^ home ^ place ^ marks[home] ^ marks[place]
        self._marks = things.among(sum(marks.values()))
        return stages

    def _first_round(self) -> dict[int, int]:
        playground, places = self.playground, self.things.places
        stages = self._staged()
        fresh = list(stages.values())
        while fresh:
            playground.look(fresh)
            tries = [
                (s, move) for s in fresh for move in playground.view(s).legal[:_MOVES_PER_PLACE]
            ]
            fresh = []
            for (before, move), after in zip(tries, playground.play(tries), strict=True):
                self._observe(before, move, after)
                if (after & places).bit_count() == 1 and after & places not in stages:
                    fresh.append(stages.setdefault(after & places, after))
        for place, others in list(self.paths.items()):
            for other in others:
                if place not in self.paths[other]:  # something bars the way back
                    self._notable[other] = None
        for place, other in [(a, b) for a in self.paths for b in self.paths[a]]:
            self.paths[other].add(place)
        self.waits -= self.walks
        return stages

    def _observe(self, before: int, move: int, after: int) -> None:
        things, view = self.things, self.playground.view(after)
        here, there = before & things.places, after & things.places
        self._tried.add((here, move))
        changes = self._changes(before, after)
        if here != there:
            self.walks.add(move)
            self.paths[here].add(there)
            self.arrivals[here, move] = there
        elif not changes and not self._gains:
            self.waits.add(move)
        for thing in things.among(before ^ after):
            if thing.form == "placed" and thing not in changes and thing not in self._marks:
                self.moving |= thing.mask
        if view.is_over and not view.is_won:
            self._notable[here] = None
            if not self._gains and any(self._is_at(one, before & ~after, there) for one in changes):
                self._record(before, move, {}, is_fatal=True)  # what lies there can still be taken
        elif self._wanted(changes):
            for needs in self._needs(before, move, after):
                self._record(self._holding(before, needs), move, needs)

    def _is_at(self, thing: Thing, facts: int, place: int) -> bool:
        return any(self.things.sites.get(fact) == place for fact in set_bits(facts & thing.mask))

    def _changes(self, before: int, after: int) -> Amounts:
        changes = self.things.changes(before, after)
        return {thing: way for thing, way in changes.items() if thing not in self._marks}

    def _wanted(self, changes: Amounts) -> Amounts:
        """Without the using up of what the player was handed."""
        return {one: way for one, way in changes.items() if way > 0 or not self._is_belonging(one)}

    def _is_belonging(self, thing: Thing) -> bool:
        return thing in self._gains and thing.amount(self.playground.start) <= 0

    def _holding(self, state: int, amounts: Amounts) -> int:
        for thing in self._gains:
            state = thing.set_to(state, amounts.get(thing, thing.amount(self.playground.start)))
        return state

    def _needs(self, before: int, move: int, after: int) -> Iterator[Amounts]:
        """The rules propose what could matter, and experiments settle it."""
        playground, game = self.playground, self.playground.game
        wanted = self._wanted(self._changes(before, after))

        def works(amounts: Amounts) -> bool:
            state = self._holding(before, amounts)
            if move not in playground.view(state).legal:
                return False
            return wanted.items() <= self._changes(state, *playground.play([(state, move)])).items()

        read = 0
        if self._gains:
            flipped = set_bits((before ^ after) & sum(thing.mask for thing in wanted))
            read = playground.facts_read([game.legal[move], *(game.next[n] for n in flipped)])
        pending = [{one: n for one, n in self._gains.items() if one.mask & read}]
        for offered in pending:
            if len(pending) > 1 and not works(offered):
                continue
            needs = dict(offered)
            for thing, most in offered.items():
                least = thing.amount(playground.start)
                enough = (n for n in range(least, most) if works({**needs, thing: n}))
                needs[thing] = next(enough, most)
                if needs[thing] == least:
                    del needs[thing]
            yield needs
            if len(needs) < len(offered) and len(pending) < _ALTERNATIVES:
                pending += [{k: n for k, n in offered.items() if k != one} for one in needs]

    def _record(self, before: int, move: int, needs: Amounts, is_fatal: bool = False) -> None:
        [after] = self.playground.play([(before, move)])
        changes = self._changes(before, after)
        if is_fatal:
            changes = {one: way for one, way in changes.items() if way > 0 or one.form == "placed"}
        spends = [thing for thing in needs if changes.get(thing, 0) < 0]
        is_gain = any(way > 0 and one.form != "placed" for one, way in changes.items())
        gone = (one for one, way in changes.items() if way < 0 and one.form == "placed")
        takes = next(gone, None) if is_gain and not needs else None
        changes = {one: way for one, way in changes.items() if one not in (*spends, takes)}
        action = name_of(self.playground.game.moves[move])
        if changes:
            action = WALKING if (before ^ after) & self.things.places else action
            new = Deed(action, needs, changes, spends, takes, self.playground.view(after).is_won)
            key = action, frozenset(needs.items()), frozenset(changes.items())
            deed = self._deeds.setdefault(key, new)
            deed.moves += [move] * (move not in deed.moves)
            deed.places.add(after & self.things.places)

    def _hand_over(self) -> bool:
        start, gains = self.playground.start, Counter[Thing]()
        for deed in self._deeds.values():
            for thing, way in deed.changes.items():
                if way > 0 and thing.form != "placed" and not deed.wins:
                    gains[thing] += deed.takes.amount(start) if deed.takes else 1
        usable = self.playground.facts_read(self.playground.game.legal)
        new = {
            thing: 1 if thing.form == "flag" else thing.amount(start) + number
            for thing, number in gains.items()
            if thing not in self._gains and thing.mask & usable
        }
        self._gains |= new
        return bool(new)

    def _asked_for(self) -> Iterator[int]:
        """The places that the rules name for a move which has not been legal yet."""
        tried, handed = {move for _, move in self._tried}, sum(one.mask for one in self._gains)
        for move, wire in enumerate(self.playground.game.legal):
            read = 0 if move in tried else self.playground.facts_read([wire])
            if read & handed and (read & self.things.places).bit_count() <= _FEW_PLACES:
                yield from (1 << fact for fact in set_bits(read & self.things.places))

    def _later_round(self) -> None:
        """At the start, beside what was dangerous or in the way, and where untried moves ask."""
        playground, home = self.playground, self.playground.start & self.things.places
        named = dict.fromkeys([home, *self._notable, *self._asked_for()])
        places = [place for place in named if place in self._stages]
        lying = sum({deed.takes.mask for deed in self._deeds.values() if deed.takes})
        states = []
        for place in places:  # a thing underfoot would seem to be gained by any move
            underfoot = sum(1 << n for n in set_bits(lying) if self.things.sites[n] == place)
            states.append(self._holding(self._stages[place] & ~underfoot, self._gains))
        playground.look(states)
        game, handed = playground.game, sum(thing.mask for thing in self._gains)

        @cache
        def action(move: int) -> tuple[str, int]:
            """Moves of one name that need different things are different actions."""
            return name_of(game.moves[move]), playground.facts_read([game.legal[move]]) & handed

        by_action: defaultdict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
        for place, state in zip(places, states, strict=True):
            for move in playground.view(state).legal:
                if (place, move) not in self._tried:
                    self._tried.add((place, move))
                    by_action[action(move)].append((state, move))
        for tries in by_action.values():
            self._try(_spread(tries))

    def _try(self, tries: Sequence[tuple[int, int]]) -> None:
        for (before, move), after in zip(tries, self.playground.play(tries), strict=True):
            wanted = self._wanted(self._changes(before, after))
            known = [d for d in self._deeds.values() if d.changes == wanted and move in d.moves]
            for deed in known:
                deed.places.add(after & self.things.places)
            if not known:
                self._observe(before, move, after)


def _spread(tries: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """An even sample. A stride of the golden ratio falls in step with no list of moves."""
    order = sorted(range(len(tries)), key=lambda number: number * 0.618034 % 1)
    return [tries[number] for number in sorted(order[:_TRIES_PER_ACTION])]


def is_possible(deed: Deed, state: int) -> bool:
    """Whether the player holds what the deed needs, and it has something left to act on."""
    return is_open(deed, state) and all(n <= one.amount(state) for one, n in deed.needs.items())


def is_open(deed: Deed, state: int) -> bool:
    if deed.takes:
        return bool(state & deed.takes.mask)
    amount = deed.outcome.amount(state)
    if deed.changes[deed.outcome] < 0:
        return amount > 0
    return amount < len(deed.outcome.facts) - (deed.outcome.form == "quantity")


def deed_done(
    survey: Survey, deeds: Sequence[Deed], before: int, move: int, after: int
) -> Deed | None:
    """The one of the deeds that this move did, if any."""
    changes = survey.things.changes(before, after)
    fitting = [
        deed
        for deed in deeds
        if changes.get(deed.outcome) == deed.changes[deed.outcome] and is_possible(deed, before)
        if all(thing in changes for thing in deed.spends)
    ]
    return max(fitting, key=lambda deed: move in deed.moves, default=None)
