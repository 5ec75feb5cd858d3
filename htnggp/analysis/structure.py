"""Finds the structure of a game's facts, however spelled: boards, places, pieces, quantities."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from htnggp.analysis.dynamics import StepCounter, forcing, step_counters
from htnggp.analysis.invariants import AgentVariable, Invariants
from htnggp.analysis.relations import StaticRelation, static_relations
from htnggp.budget import Check
from htnggp.circuit.ground_game import GroundGame, fact_wire
from htnggp.formats.gdl.keywords import LEGAL, NEXT, TRUE
from htnggp.logic.clauses import Clause
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    signature,
    substitute,
    subterms,
    variables,
)
from htnggp.worlds.engine import Engine

Square = tuple[Term, Term]

_FEWEST_LISTED = 4  # links of a chain, for their order in the sheet to be no accident


@dataclass(frozen=True)
class Board:
    """Facts whose arguments `axis` and `axis + 1` (from 0) are coordinates.

    If `is_full`, each square starts with exactly one fact.
    """

    kind: Signature
    axis: int
    is_full: bool

    def square(self, fact: Term) -> Square:
        return fact[self.axis + 1], fact[self.axis + 2]

    def piece(self, fact: Term) -> Term:
        """What stands there: the one other argument, or else the fact without its coordinates."""
        rest = (*fact[1 : self.axis + 1], *fact[self.axis + 3 :])
        return rest[0] if len(rest) == 1 else compound(name_of(fact), *rest)

    def moved(self, fact: Term, square: Square) -> Term:
        return *fact[: self.axis + 1], *square, *fact[self.axis + 3 :]


@dataclass(frozen=True)
class Quantity:
    """Facts whose argument `position` is a number. Each of `losing` ends the game without a win."""

    kind: Signature
    position: int
    losing: list[Term]
    winning: list[Term]


class Structure:
    """Finds each part when asked. With no ground `game`, it knows only initial and `seen` facts."""

    def __init__(
        self, engine: Engine, game: GroundGame | None, check: Check, seen: Facts = frozenset()
    ) -> None:
        self.game = game
        self.start = engine.prover.initial(check)
        if game and not game.covers(self.start):  # it was ground from a later state
            self.start = seen
        self.relations = static_relations(engine, check)
        self.counters: list[StepCounter] = (
            step_counters(game, game.encode(self.start)) if game else []
        )
        self._rulebook = engine.rulebook
        ticks = (
            {game.facts[fact] for counter in self.counters for fact in counter.facts}
            if game
            else set()
        )
        self.families: defaultdict[Signature, list[Term]] = defaultdict(list)
        for fact in sorted({*self.start, *(game.facts if game else seen)} - ticks, key=format_term):
            self.families[signature(fact)].append(fact)

    @cached_property
    def _scales(self) -> list[dict[Term, int]]:
        """Each chain as ranks. One that runs the way that time does is first, then plain ones."""
        facts = self.game.facts if self.game else []
        ticks = {
            (facts[a][-1], facts[b][-1])
            for own in self.counters
            for a, b in pairwise(own.facts)
            if arguments(facts[a]) and arguments(facts[b])
        }

        def preference(relation: StaticRelation) -> tuple[bool, int, int]:
            return (
                ticks.isdisjoint(pairwise(relation.chain)),
                relation.signature[1],
                -len(relation.chain),
            )

        # A chain that only the goal reads, such as a wanted tower, orders nothing.
        used = self._rulebook.dependencies.needed_by([NEXT, LEGAL])
        relations = sorted((one for one in self.relations if one.signature in used), key=preference)
        chains = [
            *(relation.chain for relation in relations if relation.chain),
            *sorted(
                (one for relation in relations for one in relation.slices), key=len, reverse=True
            ),
        ]
        return [{value: rank for rank, value in enumerate(chain)} for chain in chains]

    def values(self, kind: Signature, position: int) -> set[Term]:
        return {fact[position + 1] for fact in self.families[kind]}

    def possible_values(self, kind: Signature, position: int) -> set[Term]:
        """Those that the rules could put there, whether or not any play does."""
        values = self._rulebook.domains.values((False, kind, position))
        return {name for name, arity in values if not arity}

    def scale(self, kind: Signature, position: int) -> dict[Term, int] | None:
        """The order of an argument's values, if a chain holds them all."""
        values = self.values(kind, position)
        return next((scale for scale in self._scales if values <= scale.keys()), None)

    @cached_property
    def boards(self) -> dict[Signature, Board]:
        found = {}
        for kind in list(self.families):
            options = []
            for axis in range(kind[1] - 1):
                across, down = self.values(kind, axis), self.values(kind, axis + 1)
                filled = Counter(
                    fact[axis + 1 : axis + 3] for fact in self.start if signature(fact) == kind
                )
                is_wide = min(len(across), len(down)) > 1
                is_full = (
                    is_wide
                    and kind[1] > 2
                    and list(filled.values()) == [1] * (len(across) * len(down))
                )
                is_ordered = bool(self.scale(kind, axis) and self.scale(kind, axis + 1))
                squares = {fact[axis + 1 : axis + 3] for fact in self.families[kind]}
                is_square = (
                    is_wide and kind[1] > 2 and across == down and len(squares) == len(across) ** 2
                )
                if is_full or is_ordered or is_square:
                    options.append(
                        ((is_full, is_ordered, is_wide, across == down), Board(kind, axis, is_full))
                    )
            if options:
                found[kind] = max(options, key=lambda option: option[0])[1]
        return found

    def _linking_clauses(self) -> Iterator[Clause]:
        dependencies = self._rulebook.dependencies
        for relation in sorted(dependencies.needed_by([NEXT, LEGAL])):
            yield from dependencies.clauses.get(relation, ())

    @cached_property
    def places(self) -> list[tuple[Signature, Signature]]:
        """With no board: each kind of fact that a static graph leads from one place to another."""
        graphs = {
            relation.signature
            for relation in self.relations
            if relation.signature[1] > 1
            and not relation.chain
            and {"transitive", "numeric"}.isdisjoint(relation.properties)
        }
        domains, found = self._rulebook.domains, dict[tuple[Signature, Signature], None]()
        for clause in () if self.boards else self._linking_clauses():
            values = domains.of_variables(clause.atoms)
            for fact in (atom[1] for atom in clause.atoms if signature(atom) == TRUE):
                for atom in (atom for atom in clause.atoms if signature(atom) in graphs):
                    here = [name for name in variables(atom) if name in variables(fact)]
                    there = [name for name in variables(atom) if name not in here]
                    if any(len(values[a] & values[b]) > 1 for a in here for b in there):
                        found[signature(fact), signature(atom)] = None
        return list(found)

    @cached_property
    def quantities(self) -> list[Quantity]:
        computed = {
            (signature(clause.head[1]), position)
            for clause in self._rulebook.dependencies.clauses.get(NEXT, ())
            for position, term in enumerate(arguments(clause.head[1]))
            if is_variable(term) and ("true", clause.head[1]) not in clause.atoms
        }
        return [
            Quantity(kind, position, *self._thresholds(kind))
            for kind, position in sorted(computed)
            if kind in self.families and kind not in self.boards and position == kind[1] - 1
            if len(self.values(kind, position)) > 1 and self.scale(kind, position)
        ]

    def _thresholds(self, kind: Signature) -> tuple[list[Term], list[Term]]:
        game = self.game
        if game is None or not game.scores[0]:
            return [], []
        best = next(iter(game.scores[0].values()))
        facts = [index for index, fact in enumerate(game.facts) if signature(fact) == kind]
        losing = forcing(game, forcing(game, facts, game.terminal), best ^ 1)
        needed = game.circuit.conjuncts(best)
        winning = {
            *forcing(game, facts, best),
            *(fact for fact in facts if fact_wire(fact) in needed),
        }
        return [game.facts[fact] for fact in losing], [game.facts[fact] for fact in sorted(winning)]

    @cached_property
    def pieces(self) -> list[Term]:
        """What stands on a board; or with none, the objects that facts are about."""
        if self.boards:
            found = [
                board.piece(fact)
                for board in self.boards.values()
                for fact in self.families[board.kind]
            ]
        else:
            numbers = {(quantity.kind, quantity.position) for quantity in self.quantities}
            places = {kind for kind, _ in self.places}
            found = [
                value
                for kind in list(self.families)
                for position in range(kind[1])
                if (kind, position) not in numbers
                and (kind not in places or position < kind[1] - 1)
                for value in self.values(kind, position)
            ]
        return sorted(set(found), key=format_term)

    @cached_property
    def piece_classes(self) -> list[list[Term]]:
        """Pieces of one class of which the rules of play say the same. Goals do not count."""
        mentions: defaultdict[Term, Counter[Term]] = defaultdict(Counter)
        counting = {relation.signature for relation in self.relations if relation.chain}
        dynamic = self._rulebook.changing
        pieces = set(self.pieces)
        for clause in self._linking_clauses():
            if signature(clause.head) in counting - dynamic:
                continue
            whole = ("rule", clause.head, *clause.atoms, *clause.tests)
            numbered = {name: f"?{number}" for number, name in enumerate(variables(whole))}
            for piece in pieces.intersection(map(name_of, subterms(whole))):
                marked = {**numbered, name_of(piece): "?"}
                mentions[piece][substitute(whole, marked)] += 1
        facts = frozenset(fact for family in self.families.values() for fact in family)
        kinds = {} if self.boards else Invariants([facts], ()).classes
        classes: defaultdict[object, list[Term]] = defaultdict(list)
        for piece in self.pieces:
            classes[kinds.get(piece), frozenset(mentions[piece].items())].append(piece)
        return list(classes.values())

    def runs_downward(self, quantity: Quantity, agent: AgentVariable | None) -> bool:
        """Whether the quantity's chain begins at its top, as that of `(above 2 1)` does.

        Authors list a chain from the bottom. If it is in no order, the agent starts at the bottom.
        """
        scale = self.scale(quantity.kind, quantity.position) or {}
        chains = {one.signature for one in self.relations if one.chain == tuple(scale)}
        heads = (one.head for one in self._rulebook.clauses if signature(one.head) in chains)
        ranks = [scale[head[-1]] for head in heads if head[-1] in scale]
        if quantity.losing or ranks == sorted(ranks):
            return False
        place = agent.place(self.start) if agent and agent.variable.kind == quantity.kind else None
        is_listed_backward = len(ranks) >= _FEWEST_LISTED and ranks == sorted(ranks, reverse=True)
        return is_listed_backward or (place is not None and scale[place[-1]] == len(scale) - 1)
