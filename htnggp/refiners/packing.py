"""Packing order: a goal square that other pieces would wall off is filled before them."""

from __future__ import annotations

from htnggp.analysis.agent_abstraction import AgentAbstraction
from htnggp.analysis.subgoals import Subgoal
from htnggp.heuristics.matching import PatternDatabase
from htnggp.search.macro_space import MacroSpace


def by_zone(macros: MacroSpace | None, state: int, subgoals: list[Subgoal]) -> list[list[Subgoal]]:
    """Subgoals in groups that do not disturb each other, the nearest group first."""
    if macros is None or macros.matching is None or (start := macros.split(state)) is None:
        return [subgoals]
    matching, abstraction = macros.matching, macros.abstraction
    slots: dict[PatternDatabase | None, dict[Subgoal, int]] = {}
    for subgoal in subgoals:
        goal = macros.goal(subgoal.wire)
        slot = goal.slots[0] if goal and goal.slots else 0
        zones = matching.zones(slot or (goal.mask if goal else 0))
        slots.setdefault(zones[0] if zones else None, {})[subgoal] = slot
    others, groups, place = slots.pop(None, {}), [], start[1]
    stands = {
        zone: [
            step.start for step in abstraction.steps if zone and step.value & zone.spots & start[0]
        ]
        for zone in slots
    }
    while slots:
        reach = abstraction.reach(0, place) if len(slots) > 1 else bytearray(abstraction.places)
        options = ((zone, stand) for zone in slots for stand in stands[zone] or [place])
        zone, place = min(options, key=lambda option: reach[option[1]])
        groups.append(_packing_order(abstraction, slots.pop(zone)))
    return [*groups, list(others)] if others else groups


def _packing_order(abstraction: AgentAbstraction, slots: dict[Subgoal, int]) -> list[Subgoal]:
    """Backward from the goal: a piece that can be drawn out of its slot can go in last."""
    order, left = list[Subgoal](), dict(slots)
    while left:
        board = sum({slot & -slot for slot in left.values()})
        last = max(reversed(left), key=lambda subgoal: _leeway(abstraction, board, left[subgoal]))
        order.append(last)
        del left[last]
    return order[::-1]


def _leeway(abstraction: AgentAbstraction, board: int, slot: int, depth: int = 2) -> int:
    """How many macro actions, up to `depth`, can be undone on the slot's piece alone."""
    piece, anywhere = slot & board, bytearray(b"\1" * abstraction.places)
    return max(
        (
            1 + _leeway(abstraction, board ^ macro.flips, macro.flips ^ piece, depth - 1)
            for macro in (abstraction.backward.macros(board, anywhere, piece) if depth else ())
        ),
        default=0,
    )
