"""Sorts a level's facts into the agent's place and numeric features, which a survey measures.

A feature is a flag, a quantity, or the number of things of one kind on the board. So a hammer is
one feature whether a sheet holds it, counts it, or names it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from htnggp.analysis.invariants import AgentVariable
from htnggp.analysis.structure import Structure
from htnggp.circuit.gates import Wire
from htnggp.circuit.ground_game import GroundGame, fact_of
from htnggp.logic.terms import Facts, Term, arguments, format_term, signature
from htnggp.worlds.game_world import GameWorld

NOWHERE: Term = ""  # the place of an agent in a game that has none
_ANY = "_"


@dataclass(frozen=True, eq=False)
class Feature:
    """A quantity's `values` are in rising order, and one of them holds."""

    name: str
    form: Literal["flag", "quantity", "placed"]
    values: tuple[Term, ...]

    @cached_property
    def facts(self) -> Facts:
        return frozenset(self.values)

    def amount(self, state: Facts) -> int:
        own = state & self.facts
        return max(map(self.values.index, own), default=-1) if self.form == "quantity" else len(own)

    def set_to(self, state: Facts, amount: int) -> Facts:
        """For a flag or a quantity."""
        if self.form == "flag":
            return state | self.facts if amount else state - self.facts
        return state - self.facts | {self.values[min(amount, len(self.values) - 1)]}


class Features:
    """A level's features, and which facts its ground rules read. `sites` has each fact's place."""

    def __init__(self, world: GameWorld, game: GroundGame, agent: AgentVariable | None) -> None:
        self.world, self._game = world, game
        self._structure = Structure(world.engine, game, world.check, world.start)
        self.clock = {game.facts[n] for counter in self._structure.counters for n in counter.facts}
        self.places = [fact for fact in game.facts if agent and agent.variable.has(fact)]
        self._places = frozenset(self.places)
        self._squares = {agent.site(place): place for place in self.places} if agent else {}
        self._vacancy = agent.vacancy if agent else None
        self._wires = dict(zip(game.facts, game.next, strict=True))
        goal = game.scores[0][max(game.scores[0])]
        self.behind_goal, self.behind_end = self._read([goal]), self._read([game.terminal])
        self.behind_legal = self._read(game.legal)
        self.behind_move = cache(lambda move: self._read([game.legal[game.moves.index(move)]]))
        asked = (fact_of(wire) for wire in game.circuit.conjuncts(goal) if not wire & 1)
        self.goal_facts = {game.facts[n] for n in asked if 0 <= n < len(game.facts)}
        self.moves = game.moves
        self.sites: dict[Term, Term] = {}
        self.vacancies: dict[Term, Term] = {}  # by place
        self.all = [one for one in self._sorted() if self._lasts(one)]
        self._owners = {fact: feature for feature in self.all for fact in feature.values}

    def _read(self, wires: Iterable[Wire]) -> Facts:
        game = self._game
        nodes = game.circuit.cone(wires)
        return frozenset(game.facts[n - 1] for n in nodes if 0 < n < game.first_move_node)

    def behind(self, facts: Iterable[Term]) -> Facts:
        """The facts on which it depends whether these are true after a move."""
        return self._read(self._wires[fact] for fact in facts if fact in self._wires)

    def _sorted(self) -> Iterator[Feature]:
        width = len(next(iter(self._squares), ()))
        placed: defaultdict[Term, list[Term]] = defaultdict(list)
        others: defaultdict[Term, list[Term]] = defaultdict(list)
        for fact in self._game.facts:
            if fact in self._places or fact in self.clock:
                continue
            offsets = range(1, len(arguments(fact)) - width + 2) if width else ()
            at = next((n for n in offsets if fact[n : n + width] in self._squares), None)
            if at is None:
                others[(*fact[:-1], _ANY) if arguments(fact) else fact].append(fact)
                continue
            self.sites[fact] = self._squares[tuple(fact[at : at + width])]
            if self._vacancy and self._vacancy.has(fact):
                self.vacancies[self.sites[fact]] = fact
            else:
                placed[(*fact[:at], *[_ANY] * width, *fact[at + width :])].append(fact)
        yield from (Feature(format_term(key), "placed", tuple(own)) for key, own in placed.items())
        for key, own in others.items():
            is_one = len(own) > 1 and len(self.world.start.intersection(own)) == 1
            if is_one and (scale := self._structure.scale(signature(key), len(key) - 2)):
                ranks = {fact: scale[fact[-1]] for fact in own}
                yield Feature(format_term(key), "quantity", (*sorted(own, key=ranks.__getitem__),))
            else:
                yield from (Feature(format_term(fact), "flag", (fact,)) for fact in own)

    def _lasts(self, feature: Feature) -> bool:
        """A flash that the next move wipes out is no feature, unless it scores."""
        facts = feature.facts
        return bool(facts & (self.world.start | self.behind_goal) or facts & self.behind(facts))

    @cached_property
    def coordinates(self) -> dict[Term, tuple[int, ...]]:
        """Each place as ranks along the board's axes, if they have an order."""
        kind = signature(self.places[0]) if self.places else ("", 0)
        axes = [n for n in range(kind[1]) if len({place[n + 1] for place in self.places}) > 1]
        scales = [(n + 1, scale) for n in axes if (scale := self._structure.scale(kind, n))]
        return {place: tuple(scale[place[n]] for n, scale in scales) for place in self.places}

    def place(self, state: Facts) -> Term:
        return next(iter(state & self._places), NOWHERE)

    def placed_at(self, state: Facts, place: Term) -> Facts:
        """The state with the agent set down elsewhere, for an experiment."""
        here = self.place(state)
        if here == place:
            return state
        left = {self.vacancies[here]} if here in self.vacancies else set()
        return self.world.set_up(state - {here, self.vacancies.get(place)} | {place, *left})

    def among(self, facts: Facts) -> list[Feature]:
        found = {self._owners[fact] for fact in facts if fact in self._owners}
        return sorted(found, key=lambda feature: feature.name)

    def changes(self, before: Facts, after: Facts) -> dict[Feature, int]:
        """1 for each feature whose amount rose, and -1 for each that fell."""
        rises = {one: one.amount(after) - one.amount(before) for one in self.among(before ^ after)}
        return {feature: 1 if rise > 0 else -1 for feature, rise in rises.items() if rise}
