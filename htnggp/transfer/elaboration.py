"""A level as typed statements about classes of deeds and things. No type depends on a spelling."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

from htnggp.circuit.ground_game import fact_of
from htnggp.model.statements import HIERARCHY, Statement
from htnggp.transfer.survey import WALKING, Deed, Survey
from htnggp.transfer.things import Thing

Item = Deed | Thing
_Finding = tuple[str, tuple[Item | str, ...]]

_TOLD_APART = ("wields", "consumes")  # even where types count only by their superordinates


def family(kind: str) -> str:
    """A type's superordinate, unless that is the top of the hierarchy."""
    return kind if HIERARCHY[kind] == "statement" else HIERARCHY[kind]


class Case:
    """`classes` maps a name to items that play the same part. Ties in rank go to the `favoured`."""

    def __init__(self, survey: Survey, favoured: Sequence[Deed] = ()) -> None:
        self.survey = survey
        findings = list(dict.fromkeys([*self._about_deeds(), *self._ranks(favoured)]))
        involved = dict.fromkeys(i for _, about in findings for i in about if isinstance(i, Thing))
        findings += [(kind, (thing,)) for thing in involved for kind in self._kinds(thing)]
        self.classes: dict[str, list[Item]] = {}
        for members in _classes(findings):
            name = self._name(members)
            self.classes[f"{name} #{len(self.classes)}" if name in self.classes else name] = members
        self.class_of = {item: name for name, own in self.classes.items() for item in own}
        self.statements = list(
            dict.fromkeys(
                Statement._trusted(
                    type=kind,
                    about=tuple(i if isinstance(i, str) else self.class_of[i] for i in about),
                )
                for kind, about in findings
            )
        )

    def deeds(self, name: str) -> list[Deed]:
        """With the conjecture that what one of the class acts on, each can: a survey samples."""
        deeds = [item for item in self.classes.get(name, ()) if isinstance(item, Deed)]
        means = {(one.action, frozenset(one.needs)): one for one in deeds if one.needs}
        ends = {one.outcome: one for one in deeds if one.changes[one.outcome] < 0}
        for own, other in product(means.values(), ends.values()):
            alike = (one for one in deeds if (one.action, one.needs) == (own.action, own.needs))
            if all(one.outcome is not other.outcome for one in alike):
                deeds.append(replace(own, changes=other.changes, places=other.places))
                deeds[-1].outcome = other.outcome
        return deeds

    def _name(self, members: Sequence[Item]) -> str:
        labels = (one.name if isinstance(one, Thing) else self.survey.label(one) for one in members)
        names = list(dict.fromkeys(labels))
        return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} alike"

    @cached_property
    def _collected(self) -> set[Thing]:
        deeds = self.survey.deeds
        needed = {thing for deed in deeds for thing in deed.needs}
        return needed.union(*(deed.changes for deed in deeds if deed.takes))

    @cached_property
    def _bearings(self) -> dict[str, int]:
        """The facts that the end, the walks and the vital quantities depend on, by the rules."""
        playground = self.survey.playground
        game, read = playground.game, playground.facts_read
        deadly = read([game.terminal])
        vital = [one for one in self.survey.things.among(deadly) if one.form == "quantity"]
        return {
            "deadly": deadly,
            "blocking": read(game.legal[move] for move in self.survey.walks),
            "harmful": read(game.next[fact] for one in vital for fact in one.facts),
        }

    def _kinds(self, thing: Thing) -> list[str]:
        playground = self.survey.playground
        asked = [
            w for w in playground.game.circuit.conjuncts(playground.heuristic_goal) if not w & 1
        ]
        if thing in self._collected:
            return (
                ["wanted"]
                if thing.mask & playground.facts_read([playground.heuristic_goal])
                else ["resource"]
            )
        is_last = any(d.wins and d.outcome is thing for d in self.survey.deeds)
        if (is_last and thing.form == "flag") or any(fact_of(w) in thing.facts for w in asked):
            return ["wanted"]
        kinds = [kind for kind, facts in self._bearings.items() if facts & thing.mask]
        return ["vital"] if "deadly" in kinds and thing.form == "quantity" else kinds[:1]

    def _about_deeds(self) -> Iterator[_Finding]:
        for deed in self.survey.deeds:
            if deed.takes:
                yield "walks-onto" if deed.action == WALKING else "takes", (deed,)
            for thing in deed.needs:
                yield "consumes" if thing in deed.spends else "wields", (deed, thing)
            for thing, way in deed.changes.items():
                kinds = self._kinds(thing)
                if kinds == ["vital"]:
                    yield "restores" if way > 0 else "drains", (deed, thing)
                elif kinds and HIERARCHY[kinds[0]] == "hindrance":
                    how = {"placed": "removes", "flag": "disarms", "quantity": "weakens"}
                    yield how[thing.form], (deed, thing)
                elif thing is deed.outcome:
                    gain = "stocks-up" if thing.form == "quantity" else "acquires"
                    yield gain if way > 0 else "gives-up", (deed, thing)

    def _ranks(self, favoured: Sequence[Deed]) -> Iterator[_Finding]:
        """Where nobody walks: the choices in order of what they add to the quantities."""
        survey, playground = self.survey, self.survey.playground
        deeds = [deed for deed in survey.deeds if not deed.needs]
        quantities = [thing for thing in survey.things.all if thing.form == "quantity"]
        if survey.things.places or not quantities:
            return
        ends = playground.play([(playground.start, deed.moves[0]) for deed in deeds])
        if survey.waits:  # an income shows only a turn later
            ends = playground.play([(end, min(survey.waits)) for end in ends])
        worth = {
            d: sum(q.amount(end) for q in quantities) for d, end in zip(deeds, ends, strict=True)
        }
        if len(set(worth.values())) > 1:
            order = sorted(dict.fromkeys([*favoured, *deeds]), key=lambda d: -worth.get(d, 0))
            yield from (("ranks", (deed, str(rank))) for rank, deed in enumerate(order, 1))


def _classes(findings: Sequence[_Finding]) -> list[list[Item]]:
    """Items are alike if alike things are said of them, however often (a bisimulation)."""
    colours = {item: 0 for _, about in findings for item in about if not isinstance(item, str)}
    while True:
        said: dict[Item, set[object]] = {item: {colour} for item, colour in colours.items()}
        for kind, about in findings:
            broad = kind if kind in _TOLD_APART else family(kind)
            others = tuple(one if isinstance(one, str) else colours[one] for one in about)
            for position, item in enumerate(about):
                if not isinstance(item, str):
                    said[item].add((broad, position, others))
        groups: defaultdict[frozenset[object], list[Item]] = defaultdict(list)
        for item, own in said.items():
            groups[frozenset(own)].append(item)
        if len(groups) == len(set(colours.values())):
            return list(groups.values())
        colours = {item: number for number, own in enumerate(groups.values()) for item in own}
