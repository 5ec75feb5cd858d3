"""Describes a surveyed level as typed statements about classes of actions and features.

No type depends on a spelling.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from htnggp.analysis.features import Feature
from htnggp.analysis.survey import HINDRANCES, WALKING, ActionClass, Survey
from htnggp.logic.terms import format_term
from htnggp.model.statements import HIERARCHY, Statement

Item = ActionClass | Feature
_Finding = tuple[str, tuple[Item | str, ...]]

_TOLD_APART = ("wields", "consumes")  # even where types count only by their superordinates
_OVERCOMING = {"placed": "removes", "flag": "disarms", "quantity": "weakens"}


def family(kind: str) -> str:
    """A type's superordinate, unless that is the top of the hierarchy."""
    return kind if HIERARCHY[kind] == "statement" else HIERARCHY[kind]


class Case:
    """`classes` maps a name to items that play the same part, and those `needed` lead to a win.

    Ties in rank go to the `favoured`.
    """

    def __init__(self, survey: Survey, favoured: Sequence[ActionClass] = ()) -> None:
        self._survey, self.walks = survey, bool(survey.features.places)
        choices = dict.fromkeys([*favoured, *survey.worth] if survey.worth else ())
        order = sorted(choices, key=lambda action: -survey.worth.get(action, 0))
        findings = [one for action in survey.actions for one in self._about(action)]
        findings += [("ranks", (action, str(rank))) for rank, action in enumerate(order, 1)]
        involved = dict.fromkeys(
            i for _, about in findings for i in about if isinstance(i, Feature)
        )
        findings += [(survey.roles[one], (one,)) for one in involved if one in survey.roles]
        self.classes: dict[str, list[Item]] = {}
        for members in _classes(findings):
            first, *others = dict.fromkeys(map(self._label, members))
            name = f"{first} and {len(others)} alike" if others else first
            self.classes[f"{name} #{len(self.classes)}" if name in self.classes else name] = members
        self.class_of = {item: name for name, own in self.classes.items() for item in own}
        needs = (feature for action in survey.useful for feature in action.needs)
        purposes = (feature for feature, role in survey.roles.items() if role != "resource")
        useful = (*survey.useful, *needs, *purposes)
        self.needed = {self.class_of[item] for item in useful if item in self.class_of}
        named = (
            (kind, tuple(i if isinstance(i, str) else self.class_of[i] for i in about))
            for kind, about in findings
        )
        self.statements = [Statement(type=kind, about=own) for kind, own in dict.fromkeys(named)]

    def actions(self, name: str) -> tuple[ActionClass, ...]:
        """With the conjecture that what one of the class removes, each can: a survey samples."""
        seen = [item for item in self.classes.get(name, ()) if isinstance(item, ActionClass)]
        found = {(one.name, frozenset(one.needs), one.outcome): one for one in seen}
        for own, other in product(seen, seen):
            if own.needs and other.changes[other.outcome] < 0:
                guess = replace(other, name=own.name, needs=own.needs, spends=own.spends)
                guess.outcome = other.outcome
                found.setdefault((own.name, frozenset(own.needs), other.outcome), guess)
        return tuple(dict.fromkeys([*seen, *found.values()]))

    def _label(self, item: Item) -> str:
        if isinstance(item, Feature):
            return item.name
        is_one = len(item.moves) == 1 and item.moves[0] not in self._survey.walks
        action = format_term(item.moves[0]) if is_one else item.name.strip()
        return f"{action} {'+' if item.changes[item.outcome] > 0 else '-'}{item.outcome.name}"

    def _about(self, action: ActionClass) -> Iterator[_Finding]:
        if action.takes:
            yield "walks-onto" if action.name == WALKING else "takes", (action,)
        for feature in action.needs:
            yield "consumes" if feature in action.spends else "wields", (action, feature)
        for feature, way in action.changes.items():
            role = self._survey.roles.get(feature)
            if role == "vital":
                yield "restores" if way > 0 else "drains", (action, feature)
            elif role in HINDRANCES:
                yield _OVERCOMING[feature.form], (action, feature)
            elif feature is action.outcome:
                gain = "stocks-up" if feature.form == "quantity" else "acquires"
                yield gain if way > 0 else "gives-up", (action, feature)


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
