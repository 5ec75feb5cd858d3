"""Reads from the circuit how facts change: counters, latches, subgames, and fatal facts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from htnggp.circuit.gates import FALSE, NOT_A_GATE, TRUE, Circuit, Wire
from htnggp.circuit.ground_game import GroundGame, fact_of, fact_wire, set_bits
from htnggp.formats.gdl.keywords import DOES, NEXT
from htnggp.formats.gdl.keywords import TRUE as HOLDS
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.logic.graphs import components
from htnggp.logic.paths import distances
from htnggp.logic.terms import Signature, is_variable, signature

_SHORTEST_COUNTER = 3
_LANES = 4096  # at once, since each gate holds a bit for each


class StepCounter(NamedTuple):
    """Facts of which one follows another, whatever is played. The game ends at `deadline`."""

    facts: list[int]
    deadline: int | None


class Subgame(NamedTuple):
    """Facts and moves that touch no others. It `matters` if the score or the end depends on it."""

    facts: list[int]
    moves: list[int]
    matters: bool


def _entailed(circuit: Circuit, known: dict[Wire, int], wires: Iterable[Wire]) -> list[int]:
    """For each wire, the lanes where it must be true, given the lanes where some inputs are."""
    wires = list(wires)
    known = defaultdict(int, {TRUE: -1, **known})
    for node in circuit.cone(wires):
        a, b = circuit.left[node], circuit.right[node]
        if a != NOT_A_GATE:
            known[2 * node] = known[a] & known[b]
            known[2 * node + 1] = known[a ^ 1] | known[b ^ 1]
    return [known[wire] for wire in wires]


def forcing(game: GroundGame, facts: Sequence[int], wire: Wire) -> list[int]:
    """Those of the facts that each make the wire true, whatever else holds."""
    lanes = _entailed(
        game.circuit, {fact_wire(fact): 1 << lane for lane, fact in enumerate(facts)}, [wire]
    )[0]
    return [facts[lane] for lane in set_bits(lanes & (1 << len(facts)) - 1)]


def step_counters(game: GroundGame, start: int) -> list[StepCounter]:
    follower = {wire: fact for fact, wire in enumerate(game.next)}
    counters = []
    for first in set_bits(start):
        facts = [first]
        while not game.next[first] and fact_wire(facts[-1]) in follower:
            facts.append(follower[fact_wire(facts[-1])])
        if len(facts) >= _SHORTEST_COUNTER:
            counters.append(
                StepCounter(facts, next(iter(forcing(game, facts, game.terminal)), None))
            )
    return counters


def ticks_of(counters: Iterable[StepCounter]) -> int:
    """The counters' facts, as the bits of a state."""
    return sum({1 << fact for counter in counters for fact in counter.facts})


def ticking_kinds(rulebook: Rulebook) -> frozenset[Signature]:
    """Without a circuit: the kinds of fact whose next values depend on nothing but their own."""
    changing = {*rulebook.dependencies.resting_on([HOLDS, DOES]), HOLDS, DOES}
    kinds, driven = set(), set()
    for clause in rulebook.dependencies.clauses.get(NEXT, ()):
        if is_variable(clause.head[1]):
            return frozenset()
        kinds.add(kind := signature(clause.head[1]))
        for atom, _ in clause.mentions():
            is_own = signature(atom) == HOLDS and signature(atom[1]) == kind
            if not is_own and signature(atom) in changing:
                driven.add(kind)
    return frozenset(kinds - driven)


def latches(game: GroundGame, wires: Iterable[Wire] | None = None) -> set[Wire]:
    """Those of the wires, or of all facts and their negations, that once true stay true."""
    if wires is None:
        changing = [fact for fact, wire in enumerate(game.next) if wire > TRUE]
        wires = [fact_wire(fact) ^ is_false for fact in changing for is_false in (0, 1)]
    own = [wire for wire in set(wires) if 0 <= fact_of(wire) < len(game.facts)]
    found = set()
    for first in range(0, len(own), _LANES):
        known = {wire: 1 << lane for lane, wire in enumerate(own[first : first + _LANES])}
        successors = [game.next[fact_of(wire)] ^ wire & 1 for wire in known]
        later = _entailed(game.circuit, known, successors)
        found |= {wire for wire, lanes in zip(known, later, strict=True) if lanes & known[wire]}
    return found


def _dormant(game: GroundGame, start: int, moves: int) -> set[int]:
    """Facts that are false in every play of so many moves: the later steps of a counter."""
    followers: defaultdict[int, list[int]] = defaultdict(list)
    sources = set_bits(start)
    for fact, wire in enumerate(game.next):
        if wire & 1 or fact_of(wire) >= len(game.facts):
            sources.append(fact)
        else:
            followers[fact_of(wire)].append(fact)
    earliest = distances(sources, followers.__getitem__)
    return {fact for fact in range(len(game.facts)) if earliest.get(fact, moves + 1) > moves}


def idle_facts(game: GroundGame, start: int, moves: int, target: Wire) -> int:
    """The facts that within so many moves bear on no legality, end, score or target, as bits.

    A clock is among them if nothing reads it until later.
    """
    wires = [target, game.terminal, *game.legal, *game.scores[0].values()]
    read = _influences(game, wires, {fact + 1 for fact in _dormant(game, start, moves)})
    return sum(1 << fact for fact in range(len(game.facts)) if fact + 1 not in read)


def is_out_of_reach(game: GroundGame, circuit: Circuit, start: int, moves: int, wire: Wire) -> bool:
    """Whether the wire waits for a step that a counter cannot get to in so many moves."""
    known = {fact_wire(fact) ^ 1: 1 for fact in _dormant(game, start, moves)}
    return bool(_entailed(circuit, known, [wire ^ 1])[0])


def _influences(game: GroundGame, wires: Iterable[Wire], fixed: Container[int] = ()) -> set[int]:
    """The input nodes that can ever bear on the wires, through effects or through legality.

    Nothing bears on the `fixed` nodes.
    """
    circuit, sources = game.circuit, [*game.next, *game.legal]

    def feeding(node: int) -> list[int]:
        if node <= circuit.inputs:
            return [sources[node - 1] >> 1] if node and node not in fixed else []
        if node in circuit.loops:
            return [circuit.loops[node].feedback[node] >> 1]
        return [circuit.left[node] >> 1, circuit.right[node] >> 1]

    reached = distances((wire >> 1 for wire in wires), feeding)
    return {node for node in reached if 0 < node <= circuit.inputs}


def relevant_inputs(game: GroundGame, target: Wire = FALSE) -> set[int]:
    """The input nodes that can bear on the end, a score or the target.

    Legality matters too, unless an irrelevant move is always there to let time pass.
    """
    wires = [target, game.terminal, *(wire for own in game.scores for wire in own.values())]
    relevant = _influences(game, wires)
    nodes = enumerate(game.legal, game.first_move_node)
    can_pass = any(legal == TRUE and node not in relevant for node, legal in nodes)
    return relevant if can_pass else relevant | _influences(game, game.legal)


def subgames(game: GroundGame, counters: Sequence[StepCounter]) -> list[Subgame]:
    """Counters tick for every subgame alike, so they join none."""
    circuit, sources = game.circuit, [*game.next, *game.legal]
    neutral = {0, *(fact + 1 for counter in counters for fact in counter.facts)}
    edges: defaultdict[int, list[int]] = defaultdict(list)

    def connect(node: int, others: Iterable[int]) -> None:
        for other in others:
            if other not in neutral:
                edges[node].append(other)
                edges[other].append(node)

    for node in circuit.cone(sources):
        if circuit.left[node] != NOT_A_GATE:
            connect(node, (circuit.left[node] >> 1, circuit.right[node] >> 1))
            if node not in edges:
                neutral.add(node)
        elif node in circuit.loops:
            connect(node, [circuit.loops[node].feedback[node] >> 1])
    inputs = [node for node in range(1, circuit.inputs + 1) if node not in neutral]
    for node in inputs:
        connect(node, [sources[node - 1] >> 1])
    relevant, found = relevant_inputs(game), []
    for component in map(sorted, components(inputs, edges.__getitem__)):
        facts = [node - 1 for node in component if node < game.first_move_node]
        moves = [
            node - game.first_move_node
            for node in component
            if game.first_move_node <= node <= circuit.inputs
        ]
        if facts and moves:
            found.append(Subgame(facts, moves, not relevant.isdisjoint(component)))
    return found
