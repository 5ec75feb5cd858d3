"""Draws what stands at each place, what it carries, and where the goal wants it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from htnggp.logic.terms import Signature, Term, format_term, name_of, signature
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.positions import Positions, name_of_site
from htnggp.views.scenes.scene import Mark, Scene, Site, Style, named_blank, natural
from htnggp.views.scenes.sites import Sites

_LONGEST_BODY = 6
_MOST_BODIES = 3000  # facts, each of which takes a proof


class Map:
    """Adds places, trays and things to a scene. Beside a board, it adds only trays."""

    def __init__(self, scene: Scene, play: Play, found: Positions) -> None:
        self._scene, self._play, self._found = scene, play, found
        self._sites: dict[Term, int] = {}
        self._looks: dict[Term, int] = {}
        self._fixtures = self._static_positions()
        self._is_own_grid = False

    def add(self) -> None:
        scene, found = self._scene, self._found
        places = sorted(found.places, key=lambda one: natural(format_term(one)))
        if scene.kind is None and places:
            doors = {frozenset(ends) for _, ends in self._fixtures.values()}
            sites = Sites(scene, self._play, found, doors)
            sites.lay_out(places)
            self._sites, self._is_own_grid = sites.numbers, scene.kind == "grid"
        for thing in sorted(found.things, key=lambda one: natural(name_of_site(one))):
            style: Style = "agent" if thing in found.agents else "piece"
            style = "blank" if self._is_own_grid and found.is_gap(thing) else style
            family = None if self._is_own_grid else self._class_of(thing)
            self._looks[thing] = scene.look(name_of_site(thing), style, family)
        for tray in (*places, *found.trays):
            if tray not in self._sites:
                carrier = self._looks.get(found.trays.get(tray) or "")
                self._sites[tray] = scene.site(Site(name_of_site(tray), carrier=carrier))
        self._add_positions()
        self._add_static()
        self._add_properties()
        homes = {mark[1:3] for marks in scene.marks.values() for mark in marks if mark.kind == "at"}
        if scene.kind is None and len(homes) > len({look for look, _ in homes}):
            scene.kind = "map"  # of trays alone, such as the banks of a river
        self._measure_room()

    def _class_of(self, thing: Term) -> str:
        """Things share a colour if they have a static type in common, or a stem to their names."""
        static = self._play.static.items()
        types = [name for (name, arity), rows in static if arity == 1 and (thing,) in rows]
        return " ".join(types) or name_of_site(thing).rstrip("0123456789")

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
        """The squares that each long piece covers, if the rules have a view of them."""
        engine, found = self._play.engine, self._found
        if not (engine and self._is_own_grid) or len(found.where) > _MOST_BODIES or found.agents:
            return {}
        of_moves = engine.rulebook.dependencies.resting_on([("does", 2)])
        views = engine.rulebook.changing - of_moves - {("true", 1)}
        for name in sorted(name for name, arity in views if arity == 1):
            bodies = {}
            for fact, (_, place) in found.where.items():
                body = [row[0] for row in engine.prover.solutions(frozenset([fact]), (name, "?x"))]
                if place not in body or len(body) > _LONGEST_BODY or set(body) - self._sites.keys():
                    break
                bodies[fact] = body
            else:
                states = self._play.states
                covered = ([one for f in state for one in bodies.get(f, ())] for state in states)
                if all(len(set(own)) == len(own) for own in covered):
                    return {fact: body for fact, body in bodies.items() if body[1:]}
        return {}

    def _static_positions(self) -> dict[Term, tuple[str, list[Term]]]:
        """The objects that changing facts speak of, and that never leave one place or two."""
        play, found = self._play, self._found
        facts = (fact for fact in play.changing if fact not in self._scene.marks)
        named = {fact[1] for fact in facts if signature(fact)[1] == 1}
        loose = named - found.things.keys() - found.places.keys() - found.trays.keys()
        seen: defaultdict[tuple[Term, str], dict[Term, None]] = defaultdict(dict)
        for (name, _), rows in play.static.items():
            for row in rows:
                own, places = [x for x in row if x in loose], [x for x in row if x in found.places]
                if len(own) == 1 and 0 < len(places) == len(row) - 1:
                    seen[own[0], name].update(dict.fromkeys(places))
        return {one: (name, list(own)) for (one, name), own in seen.items() if len(own) <= 2}

    def _add_static(self) -> None:
        """Marks what is special about a place, and what is wanted there."""
        scene, found, sites = self._scene, self._found, self._sites
        for (name, arity), rows in self._play.static.items():
            if arity == 1 and 2 * len(rows) <= len(found.places):
                marked = [sites[place] for (place,) in rows if place in found.places]
                scene.fixed += [Mark("at", scene.look(name, "ground"), site) for site in marked]
        for (thing, place), name in dict(self._destinations()).items():
            look = scene.look(f"{name} {self._short_name(thing)}", "destination")
            scene.fixed.append(Mark("at", look, sites[place], self._looks[thing]))
        for thing, (name, places) in self._fixtures.items():
            if not places[1:]:
                self._looks[thing] = scene.look(format_term(thing), "piece", name)
                scene.fixed.append(Mark("at", self._looks[thing], sites[places[0]]))

    def _short_name(self, thing: Term) -> str:
        return "@" if self._found.agents == {thing} else name_of_site(thing)

    def _destinations(self) -> Iterator[tuple[tuple[Term, Term], str]]:
        """A thing and a place that the goal joins, or that a static relation does."""
        found, reached = self._found, set(self._found.where.values())
        for fact, (thing, place) in found.where.items():
            if fact in self._play.goal and place in found.places and not found.is_gap(thing):
                yield (thing, place), "goal:"
        for (name, arity), rows in self._play.static.items():
            if arity == 2 and len({row[0] for row in rows}) == len(rows):
                pairs = ((a, b) for a, b in rows if a in found.things and b in found.places)
                # A square has no room for the relation's name, which need not mean a goal.
                yield from ((one, name) for one in pairs if one in reached or not self._is_own_grid)

    def _add_properties(self) -> None:
        scene, play, found = self._scene, self._play, self._found
        styles = dict(self._tag_styles())
        blank = named_blank({name for _, name in found.tags.values()})
        for fact, (place, name) in found.tags.items():
            is_blank = name == blank
            look = scene.look(name, styles.get(signature(fact), "blank" if is_blank else "ground"))
            scene.marks[fact].append(Mark("at", look, self._sites[place]))
        for fact, (thing, name) in found.badges.items():
            if thing in self._looks:
                self._add_badge(fact, name, thing)
        trays: dict[str, int] = {}
        for kind, facts in play.kinds.items():
            if kind[1] == 1 and play.changes(kind) and not any(f in scene.marks for f in facts):
                for fact in facts:
                    self._add_loose(fact, trays)

    def _tag_styles(self) -> Iterator[tuple[Signature, Style]]:
        """Facts that keep their count are nameless pieces, or the squares that those leave free."""
        play, tags = self._play, self._found.tags
        counts = Counter(signature(fact) for fact in tags if fact in play.start)
        for kind in (one for one in counts if one[1] == 1):
            own = set(play.kinds[kind])
            if all(len(gone & own) == len(come & own) for _, gone, come in play.steps):
                yield kind, "blank" if 2 * counts[kind] > len(self._found.places) else "piece"

    def _add_badge(self, fact: Term, name: str, thing: Term) -> None:
        badge = self._scene.look(name, "badge")
        self._scene.marks[fact].append(Mark("badge", badge, self._looks[thing]))

    def _add_loose(self, fact: Term, trays: dict[str, int]) -> None:
        """A fact about an object with no position: a door, a fixture's state, or else a list."""
        scene, name, subject = self._scene, name_of(fact), fact[1]
        _, places = self._fixtures.get(subject, ("", []))
        if subject in self._looks:
            self._add_badge(fact, name, subject)
        elif places:
            look = scene.look(f"{name} {format_term(subject)}", "door")
            scene.looks[look].label = format_term(subject)
            scene.marks[fact].append(Mark("side", look, *(self._sites[one] for one in places)))
        elif subject not in self._sites:
            if name not in trays:
                trays[name] = scene.site(Site(name))
            look = scene.look(format_term(subject), "piece")
            scene.marks[fact].append(Mark("at", look, trays[name]))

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
