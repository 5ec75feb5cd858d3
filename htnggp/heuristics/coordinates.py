"""How far apart two facts are, where their arguments lie along successor chains."""

from __future__ import annotations

from functools import cache, cached_property

from htnggp.analysis.relations import static_relations
from htnggp.logic.terms import Term, subterms
from htnggp.worlds.game_world import GameWorld


class Coordinates:
    """The Manhattan distance between facts. It is 0 in a game that has no coordinates."""

    def __init__(self, world: GameWorld) -> None:
        self._world = world
        self.gap = cache(self._gap)
        self.kind = cache(self._kind)

    @cached_property
    def _scales(self) -> list[dict[Term, int]]:
        relations = static_relations(self._world.engine, self._world.check)
        chains = [chain for one in relations for chain in (one.chain, *one.slices) if chain]
        return [{value: number for number, value in enumerate(chain)} for chain in chains]

    def _is_coordinate(self, part: Term) -> bool:
        return any(part in scale for scale in self._scales)

    def _kind(self, fact: Term) -> Term:
        """The fact with its coordinates left blank."""
        if self._is_coordinate(fact):
            return ""
        return fact if isinstance(fact, str) else (fact[0], *map(self._kind, fact[1:]))

    def _gap(self, fact: Term, target: Term) -> int:
        sites = (filter(self._is_coordinate, subterms(one)) for one in (fact, target))
        return sum(
            next((abs(s[one] - s[other]) for s in self._scales if one in s and other in s), 0)
            for one, other in zip(*sites, strict=False)
        )
