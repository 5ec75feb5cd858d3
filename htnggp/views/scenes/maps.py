"""Draws places with what stands at each: as squares if their roads make a grid, or else as a map."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

from htnggp.logic.terms import Term, format_term, name_of, signature
from htnggp.views.scenes.compass import best_turn, direction_of
from htnggp.views.scenes.placement import Square, as_path, in_rows, on_grid, spread
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.positions import Positions
from htnggp.views.scenes.scene import Mark, Scene, Site, Style, natural
from htnggp.views.scenes.stacks import name_of_site

_LONGEST_BODY = 6
_MOST_BODIES = 3000  # facts, each of which takes a proof
_MOST_ON_A_SQUARE = 4


class Map:
    """Adds places, trays and things to a scene. Beside a board, it adds only trays."""

    def __init__(self, scene: Scene, play: Play, found: Positions) -> None:
        self._scene, self._play, self._found = scene, play, found
        self._sites: dict[Term, int] = {}
        self._looks: dict[Term, int] = {}
        self._fixtures = self._static_positions()

    def add(self) -> None:
        scene, found = self._scene, self._found
        for thing in sorted(found.things, key=lambda one: natural(name_of_site(one))):
            style: Style = "agent" if thing in found.agents else "piece"
            self._looks[thing] = scene.look(name_of_site(thing), style, self._class_of(thing))
        places = sorted(found.places, key=lambda one: natural(format_term(one)))
        if scene.kind is None and places:
            self._lay_out(places)
        for tray in (*places, *found.trays):
            if tray not in self._sites:
                carrier = self._looks.get(found.trays.get(tray) or "")
                self._sites[tray] = scene.site(Site(name_of_site(tray), carrier=carrier))
        self._add_positions()
        self._add_static()
        self._add_properties()
        self._measure_room()

    def _class_of(self, thing: Term) -> str:
        """Things share a colour if they have a static type in common, or a stem to their names."""
        types = [
            n for (n, arity), rows in self._play.static.items() if arity == 1 and (thing,) in rows
        ]
        return " ".join(types) or name_of_site(thing).rstrip("0123456789")

    def _lay_out(self, places: list[Term]) -> None:
        scene, numbers = self._scene, {place: n for n, place in enumerate(places)}
        pairs = (
            sorted(numbers[one] for one in road)
            for road in self._found.roads
            if numbers.keys() >= set(road)
        )
        roads = sorted({(a, b) for a, b in pairs if a != b})
        if (
            squares := on_grid(list(map(format_term, places)), roads)
        ) and self._most() <= _MOST_ON_A_SQUARE:
            self._lay_out_grid(places, self._turned(places, squares), roads)
            return
        order = as_path(len(places), roads)
        squares = squares or (self._line(places, order) if order else spread(len(places), roads))
        scene.kind, scene.roads = "map", roads
        for place, (x, y) in zip(places, squares, strict=True):
            self._sites[place] = scene.site(Site(format_term(place), x, y))

    def _most(self) -> int:
        where = self._found.where
        loads = (Counter(where[f][1] for f in state if f in where) for state in self._play.states)
        return max(
            (n for own in loads for at, n in own.items() if at in self._found.places), default=0
        )

    def _journeys(self) -> Iterator[tuple[Square, Term, Term]]:
        """Each time that a move or a road names a direction, with the places that it joins."""
        where = self._found.where
        for move, gone, come in self._play.steps:
            left, entered = (dict(where[f] for f in own if f in where) for own in (gone, come))
            movers = left.keys() & entered.keys()
            for thing in (
                (movers & self._found.agents or movers) if (way := direction_of(move)) else ()
            ):
                yield way, left[thing], entered[thing]

    def _line(self, places: list[Term], order: list[int]) -> list[Square]:
        """Floors stand one above another, if the moves between them say up and down."""
        ranks = {places[place]: rank for rank, place in enumerate(order)}
        journeys = [
            (way, ranks[b] - ranks[a]) for way, a, b in self._journeys() if {a, b} <= ranks.keys()
        ]
        across, down = (sum(way[n] * length for way, length in journeys) for n in (0, 1))
        forward = order[::-1] if (down or across) < 0 else order
        return in_rows(forward, 1 if down else 0)

    def _turned(self, places: list[Term], squares: list[Square]) -> list[Square]:
        at = dict(zip(places, squares, strict=True))
        seen = [
            (way, (at[b][0] - at[a][0], at[b][1] - at[a][1]))
            for way, a, b in self._journeys()
            if {a, b} <= at.keys()
        ]
        size = 1 + max(x for x, _ in squares), 1 + max(y for _, y in squares)
        turn = best_turn(seen, is_ambiguous=not self._found.agents or self._has_gap())
        return [turn.of(square, size) for square in squares]

    def _has_gap(self) -> bool:
        return any(self._is_gap(agent) for agent in self._found.agents)

    def _is_gap(self, agent: Term) -> bool:
        """Whether an agent is only the one place where nothing else is."""
        where = self._found.where
        held = [where[fact][1] for fact in self._play.start if fact in where]
        return (
            agent in self._found.agents
            and len(set(held)) == len(held) == len(self._found.places) > 2
        )

    def _lay_out_grid(
        self, places: list[Term], squares: list[Square], roads: list[tuple[int, int]]
    ) -> None:
        scene, named = self._scene, dict(zip(squares, places, strict=True))
        width, height = (1 + max(square[n] for square in squares) for n in (0, 1))
        scene.kind, scene.columns, scene.rows = "grid", [""] * width, [""] * height
        # Roads that were only travelled, and not listed, say nothing of walls or missing squares.
        is_listed = self._found.has_listed_roads
        for y, x in product(range(height), range(width)):
            number = scene.site(
                Site(format_term(named.get((x, y), "" if is_listed else " ")), x, y)
            )
            self._sites[named.get((x, y), "")] = number
        self._sites.pop("", None)
        joined = {frozenset((squares[a], squares[b])) for a, b in roads}
        for (x, y), place in named.items() if is_listed else ():
            for other in (one for one in ((x + 1, y), (x, y + 1)) if one in named):
                if frozenset(((x, y), other)) not in joined and not self._is_door(
                    place, named[other]
                ):
                    wall = scene.look("wall", "wall")
                    scene.fixed.append(
                        Mark("side", wall, self._sites[place], self._sites[named[other]])
                    )
        for thing, look in self._looks.items():
            scene.looks[look].family = scene.looks[look].name
            if self._is_gap(thing):
                scene.looks[look].style = "blank"

    def _is_door(self, *ends: Term) -> bool:
        return any(set(ends) == set(own) for _, own in self._fixtures.values())

    def _add_positions(self) -> None:
        scene, bodies = self._scene, self._bodies()
        for fact, (thing, holder) in self._found.where.items():
            look = self._looks[thing]
            if holder not in self._sites:
                scene.marks[fact].append(Mark("in", look, self._looks[holder]))
                continue
            scene.looks[look].long |= fact in bodies
            places = bodies.get(fact, [holder])
            scene.marks[fact] += [Mark("at", look, self._sites[place]) for place in places]

    def _bodies(self) -> dict[Term, list[Term]]:
        """The squares that a long piece covers, if the rules have a view of them."""
        engine, where = self._play.engine, self._found.where
        if (
            engine is None
            or self._scene.kind != "grid"
            or len(where) > _MOST_BODIES
            or self._found.agents
        ):
            return {}
        for name in sorted(
            name for name, arity in engine.rulebook.changing if arity == 1 and name != "true"
        ):
            bodies = {}
            for fact, (_, place) in where.items():
                body = [
                    row[0] for row in engine.prover.solutions(frozenset([fact]), (name, "?place"))
                ]
                if not (
                    place in body and len(body) <= _LONGEST_BODY and self._sites.keys() >= set(body)
                ):
                    break
                bodies[fact] = body
            else:
                covered = (
                    [one for f in state for one in bodies.get(f, ())] for state in self._play.states
                )
                if all(len(set(own)) == len(own) for own in covered):
                    return {fact: body for fact, body in bodies.items() if body[1:]}
        return {}

    def _static_positions(self) -> dict[Term, tuple[str, list[Term]]]:
        """The objects that changing facts speak of, and that never leave one place or two."""
        play, found = self._play, self._found
        named = {fact[1] for fact in play.changing if signature(fact)[1] == 1}
        loose = named - found.things.keys() - found.places.keys() - found.trays.keys()
        fixtures = {}
        for (name, _), rows in play.static.items():
            for row in rows:
                own, places = [x for x in row if x in loose], [x for x in row if x in found.places]
                if len(own) == 1 and 0 < len(places) == len(row) - 1 <= 2:
                    fixtures[own[0]] = name, places
        return fixtures

    def _add_static(self) -> None:
        """Marks from static facts: where each thing is wanted, and what is special about a place."""
        scene, found, sites = self._scene, self._found, self._sites
        for (name, arity), rows in self._play.static.items():
            if arity == 1 and 2 * len(rows) <= len(found.places):
                marked = [sites[place] for (place,) in rows if place in found.places]
                scene.fixed += [Mark("at", scene.look(name, "ground"), site) for site in marked]
            is_single = arity == 2 and len({row[0] for row in rows}) == len(rows)
            for thing, place in rows if is_single else ():
                if thing in found.things and place in found.places:
                    look = scene.look(
                        f"{name} {name_of_site(thing)}",
                        "wish",
                        scene.looks[self._looks[thing]].family,
                    )
                    scene.looks[look].label = name_of_site(thing)
                    scene.fixed.append(Mark("at", look, sites[place], self._looks[thing]))
        for thing, (name, places) in self._fixtures.items():
            if not places[1:]:
                self._looks[thing] = scene.look(format_term(thing), "piece", name)
                scene.fixed.append(Mark("at", self._looks[thing], sites[places[0]]))

    def _add_properties(self) -> None:
        scene, play, found, sites = self._scene, self._play, self._found, self._sites
        counts = Counter(name for fact, (_, name) in found.tags.items() if fact in play.start)
        for fact, (place, name) in found.tags.items():
            moves = signature(fact)[1] == 1 and self._keeps_its_count(signature(fact))
            style: Style = (
                "ground"
                if not moves
                else "blank"
                if 2 * counts[name] > len(found.places)
                else "piece"
            )
            scene.marks[fact].append(Mark("at", scene.look(name, style), sites[place]))
        for fact, (thing, name) in found.badges.items():
            if thing in self._looks:
                scene.marks[fact].append(
                    Mark("badge", scene.look(name, "badge"), self._looks[thing])
                )
        trays: dict[str, int] = {}
        for kind, facts in play.kinds.items():
            is_free = (
                kind[1] == 1 and play.changes(kind) and not any(f in scene.marks for f in facts)
            )
            for fact in facts if is_free else ():
                self._add_loose(fact, trays)

    def _keeps_its_count(self, kind: tuple[str, int]) -> bool:
        own = set(self._play.kinds[kind])
        return all(len(gone & own) == len(come & own) for _, gone, come in self._play.steps)

    def _add_loose(self, fact: Term, trays: dict[str, int]) -> None:
        """A fact about an object with no position: a door, a fixture's state, or else a list."""
        scene, name, subject = self._scene, name_of(fact), fact[1]
        _, places = self._fixtures.get(subject, ("", []))
        if subject in self._looks:
            scene.marks[fact].append(Mark("badge", scene.look(name, "badge"), self._looks[subject]))
        elif places:
            look = scene.look(f"{name} {format_term(subject)}", "wall")
            scene.looks[look].label = format_term(subject)
            scene.marks[fact].append(Mark("side", look, *(self._sites[one] for one in places)))
        elif subject not in self._sites:
            if name not in trays:
                trays[name] = scene.site(Site(name))
            scene.marks[fact].append(
                Mark("at", scene.look(format_term(subject), "piece"), trays[name])
            )

    def _measure_room(self) -> None:
        """The most marks that each site holds, with all that those hold."""
        scene = self._scene
        for state in self._play.states if scene.kind == "map" else ():
            marks = [*scene.fixed, *(mark for fact in state for mark in scene.marks.get(fact, ()))]
            inside: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
            for kind, look, where, _ in marks:
                carrier = scene.sites[where].carrier if kind == "at" else None
                inside[(kind, where) if carrier is None else ("in", carrier)].append(look)
            for number, site in enumerate(scene.sites):
                held = list(inside["at", number])
                for look in held:
                    held += [one for one in inside["in", look] if one not in held]
                site.room = max(site.room, len(held))
