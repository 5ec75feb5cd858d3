"""Draws things that lie on one another, as blocks and the discs of Hanoi do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from htnggp.logic.paths import distances
from htnggp.logic.terms import Signature, Term, format_term, signature
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.positions import Positions, name_of_site
from htnggp.views.scenes.scene import Mark, Scene, Site, natural

_FEWEST_IN_A_TOWER = 3


def add_stacks(scene: Scene, play: Play, found: Positions) -> bool:
    """Returns whether the things are in stacks. If not, the scene is left as it was."""
    is_chained = _lie_on_each_other(play, found)
    sizes = next((one for one in _orders(play, found) if _keeps_to(play, found, one)), None)
    if found.agents or not (is_chained or (sizes and _are_towers(play, found, sizes))):
        return False
    scene.kind = "stacks"
    looks = {thing: scene.look(format_term(thing), "piece") for thing in found.things}
    for thing, size in (sizes or {}).items():
        scene.looks[looks[thing]].size = (size + 1) / len(looks)
    bases = {*found.places, *found.trays, *_spare_places(play, found)}
    sites = {one: scene.site(Site(name_of_site(one))) for one in sorted(bases, key=_by_name)}
    columns = _columns(play, found) if is_chained else {}
    for fact, (thing, holder) in found.where.items():
        if holder in sites:
            scene.marks[fact].append(Mark("at", looks[thing], sites[holder], columns.get(fact, 0)))
            site = scene.sites[sites[holder]]
            site.room = max(site.room, columns.get(fact, 0) + 1)
        else:
            scene.marks[fact].append(Mark("in", looks[thing], looks[holder]))
    scene.tallest = _tallest(play, found, is_chained)
    evident = {kind for kind in map(signature, found.badges) if kind[1] == 1}
    evident = {kind for kind in evident if _marks_the_tops(play, found, kind)}
    for fact, (thing, name) in found.badges.items():
        is_shown = signature(fact) not in evident
        scene.marks[fact] = (
            [Mark("badge", scene.look(name, "badge"), looks[thing])] if is_shown else []
        )
    return True


def _marks_the_tops(play: Play, found: Positions, kind: Signature) -> bool:
    """Whether a kind of fact says only that a thing is clear, which the stacks show anyway."""
    for state in play.states:
        holders = dict(found.where[fact] for fact in state if fact in found.where)
        marked = {fact[1] for fact in state if signature(fact) == kind} & holders.keys()
        tops = holders.keys() - holders.values()
        if marked - tops or any(holders[one] not in found.trays for one in tops - marked):
            return False
    return True


def _tallest(play: Play, found: Positions, is_chained: bool) -> int:
    now = dict(found.where[fact] for fact in play.start if fact in found.where)

    def height(thing: Term) -> int:
        if not is_chained:
            return list(now.values()).count(now[thing])
        return len(distances([thing], lambda one: [now[one]] if one in now else [])) - 1

    tallest = max(map(height, now), default=1)
    for _, _, come in play.steps:
        now |= (moved := dict(found.where[fact] for fact in come if fact in found.where))
        tallest = max([tallest, *map(height, moved)])
    return tallest


def _by_name(site: Term) -> list[tuple[int, int, str]]:
    return natural(name_of_site(site))


def _spare_places(play: Play, found: Positions) -> Iterator[Term]:
    """Those that the plan never uses, but that a static relation lists with the others."""
    for (_, arity), rows in play.static.items():
        names = {row[0] for row in rows} if arity == 1 else set()
        if names >= found.places.keys() and found.places and names.isdisjoint(found.things):
            yield from names


def _lie_on_each_other(play: Play, found: Positions) -> bool:
    """Whether no thing ever holds two, and some thing is seen both above one and below one."""
    pairs = [pair for pair in found.where.values() if pair[1] in found.things]
    for state in play.states:
        loads = Counter(found.where[fact][1] for fact in state if fact in found.where)
        if any(loads[thing] > 1 for thing in found.things):
            return False
    return not {upper for upper, _ in pairs}.isdisjoint(lower for _, lower in pairs)


def _orders(play: Play, found: Positions) -> Iterator[dict[Term, int]]:
    """Each total order of the things that a static relation gives, and its reverse."""
    for (_, arity), rows in play.static.items():
        pairs = {row for row in rows if arity == 2 and found.things.keys() >= set(row)}
        before = Counter(second for first, second in pairs if first != second)
        ranks = {thing: before[thing] for thing in found.things}
        if sorted(ranks.values()) == list(range(len(ranks))) and len(ranks) >= _FEWEST_IN_A_TOWER:
            yield ranks
            yield {thing: len(ranks) - 1 - rank for thing, rank in ranks.items()}


def _keeps_to(play: Play, found: Positions, sizes: dict[Term, int]) -> bool:
    """Whether the smaller always lies on the larger, and only the smallest at a place moves."""
    if any(sizes[a] > sizes[b] for a, b in found.where.values() if b in sizes):
        return False
    now = dict(found.where[fact] for fact in play.start if fact in found.where)
    for _, _, come in play.steps:
        for thing, holder in (found.where[fact] for fact in come if fact in found.where):
            ends = now.get(thing), holder
            if any(at in ends and sizes[one] < sizes[thing] for one, at in now.items()):
                return False
            now[thing] = holder
    return True


def _are_towers(play: Play, found: Positions, sizes: dict[Term, int]) -> bool:
    loads = Counter(found.where[fact][1] for fact in play.start if fact in found.where)
    return max(loads.values(), default=0) >= min(len(sizes), _FEWEST_IN_A_TOWER)


def _columns(play: Play, found: Positions) -> dict[Term, int]:
    """On a table, each lowest block keeps one column, which no other needs at the same time."""
    grounded = {fact for fact, (_, holder) in found.where.items() if holder not in found.things}
    now, rivals = grounded & play.start, defaultdict[Term, set[Term]](set)
    arrivals = [sorted(now, key=lambda fact: natural(format_term(fact)))]
    for fact in now:
        rivals[fact] |= now
    for _, gone, come in play.steps:
        now = now - gone | (come & grounded)
        arrivals.append(sorted(come & grounded, key=format_term))
        for fact in arrivals[-1]:
            rivals[fact] |= now
            for other in now:
                rivals[other].add(fact)
    columns: dict[Term, int] = {}
    for fact in dict.fromkeys(fact for own in arrivals for fact in own):
        base = found.where[fact][1]
        taken = {columns.get(other) for other in rivals[fact] if found.where[other][1] == base}
        columns[fact] = next(column for column in range(len(taken) + 1) if column not in taken)
    return columns
