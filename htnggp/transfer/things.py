"""A game's facts, sorted into the player's place and *things*, each of which has an amount.

A thing is a flag, a quantity, or something that stands at places. So a hammer is one thing
whether a sheet holds it, counts it, or names it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from htnggp.analysis.agent_places import likenesses
from htnggp.analysis.structure import Structure
from htnggp.circuit.ground_game import set_bits
from htnggp.logic.terms import Term, arguments, format_term, signature
from htnggp.transfer.playground import Playground

_FEWEST_PLACES = 6
_MOVES_TRIED = 8
_STATES_TRIED = 3
_ANY = "_"


@dataclass(frozen=True, eq=False)
class Thing:
    """A quantity's `facts` are in rising order, and one of them holds."""

    name: str
    form: Literal["flag", "quantity", "placed"]
    facts: tuple[int, ...]
    mask: int

    def amount(self, state: int) -> int:
        own = state & self.mask
        if self.form != "quantity":
            return own.bit_count()
        return self.facts.index(own.bit_length() - 1) if own else -1

    def set_to(self, state: int, amount: int) -> int:
        """For a flag or a quantity."""
        if self.form == "flag":
            return state | self.mask if amount else state & ~self.mask
        return state & ~self.mask | 1 << self.facts[min(amount, len(self.facts) - 1)]


def find_places(playground: Playground) -> list[int]:
    """The like facts of which one holds, that depend most on the move, and change both ways."""
    game, start = playground.game, playground.start
    forks: dict[int, list[int]] = {}
    pending = [start]
    while pending and len(forks) <= _STATES_TRIED:
        state = pending.pop(0)
        moves = playground.view(state).legal[:_MOVES_TRIED]
        forks[state] = playground.play([(state, move) for move in moves])
        pending += [one for one in forks[state] if one not in forks and playground.view(one).legal]
    states = [start, *(end for ends in forks.values() for end in ends)]
    options = []
    for fact in (fact for fact in set_bits(start) if any(not one >> fact & 1 for one in states)):
        for like in likenesses(game.facts, game.facts[fact]):
            group = sum(1 << other for other in like)
            steps = {(old & group, new & group) for old, ends in forks.items() for new in ends}
            is_one = all((state & group).bit_count() == 1 for state in states)
            goes_back = any(old != new and (new, old) in steps for old, new in steps)
            if is_one and goes_back and len(like) >= _FEWEST_PLACES:
                variety = sum(len({end & group for end in ends}) for ends in forks.values())
                options.append((variety, len(like), like))
    return max(options)[2] if options else []


class Things:
    """A place is named by the bit of its fact. `sites` has that of each fact that is at one."""

    def __init__(self, playground: Playground, structure: Structure, places: list[int]) -> None:
        self._playground, self._structure = playground, structure
        facts = playground.game.facts
        self.places = sum(1 << fact for fact in places)
        self.clock = sum(1 << fact for counter in structure.counters for fact in counter.facts)
        models = [facts[fact] for fact in places]
        axes = (
            [n for n in range(1, len(models[0])) if len({m[n] for m in models}) > 1]
            if models
            else []
        )
        self._squares = {tuple(facts[fact][n] for n in axes): 1 << fact for fact in places}
        scales = [structure.scale(signature(models[0]), n - 1) for n in axes]
        self.ranks = {
            place: tuple(scale[value] for scale, value in zip(scales, square, strict=True) if scale)
            for square, place in self._squares.items()
        }
        self.sites: dict[int, int] = {}
        self.all = list(self._sorted(len(axes)))
        self._owner = {fact: thing for thing in self.all for fact in thing.facts}

    def _sorted(self, width: int) -> Iterator[Thing]:
        game, start = self._playground.game, self._playground.start
        placed: defaultdict[Term, list[int]] = defaultdict(list)
        counted: defaultdict[Term, list[int]] = defaultdict(list)
        for number in set_bits((1 << len(game.facts)) - 1 & ~(self.places | self.clock)):
            fact = game.facts[number]
            offsets = range(1, len(arguments(fact)) - width + 2) if width else ()
            at = next((n for n in offsets if fact[n : n + width] in self._squares), None)
            if at is None:
                counted[(*fact[:-1], _ANY) if arguments(fact) else fact].append(number)
            else:
                self.sites[number] = self._squares[tuple(fact[at : at + width])]
                placed[(*fact[:at], *[_ANY] * width, *fact[at + width :])].append(number)
        found = [_thing(pattern, "placed", own) for pattern, own in placed.items()]
        for pattern, own in counted.items():
            is_one = len(own) > 1 and sum(start >> fact & 1 for fact in own) == 1
            scale = is_one and self._structure.scale(signature(pattern), len(pattern) - 2)
            if scale:
                ranks = {fact: scale[game.facts[fact][-1]] for fact in own}
                found.append(_thing(pattern, "quantity", sorted(own, key=ranks.__getitem__)))
            else:
                found += [_thing(game.facts[fact], "flag", [fact]) for fact in own]
        scoring = self._playground.facts_read([self._playground.heuristic_goal])
        for thing in found:  # a flash that the next move wipes out is not a thing, unless it scores
            wires = (game.next[fact] for fact in thing.facts)
            if thing.mask & (start | scoring) or thing.mask & self._playground.facts_read(wires):
                yield thing

    def among(self, facts: int) -> list[Thing]:
        return list(dict.fromkeys(filter(None, map(self._owner.get, set_bits(facts)))))

    def changes(self, before: int, after: int) -> dict[Thing, int]:
        """1 for each thing whose amount rose, and -1 for each that fell."""
        amounts = (
            (one, one.amount(after) - one.amount(before)) for one in self.among(before ^ after)
        )
        return {thing: 1 if rise > 0 else -1 for thing, rise in amounts if rise}


def _thing(pattern: Term, form: Literal["flag", "quantity", "placed"], facts: list[int]) -> Thing:
    return Thing(format_term(pattern), form, tuple(facts), sum(1 << fact for fact in facts))
