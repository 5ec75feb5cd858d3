"""One page that needs no other file: the viewer in `page/`, and a plan or a library as its data."""

from __future__ import annotations

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template
from typing import Any

from htnggp.htn.verification import stretch
from htnggp.logic.terms import format_term
from htnggp.model.library import Entry, StoredMethod
from htnggp.model.plan import Plan
from htnggp.model.tasks import Constraint, Precedence, nodes_of
from htnggp.model.tree import Node, Tree
from htnggp.views.analogy_text import headline, strategy_lines
from htnggp.views.difference import Side
from htnggp.views.film import Film
from htnggp.views.graphs import network_cluster
from htnggp.views.library_text import agenda_lines, conjuncts, counts_states
from htnggp.views.text import change_lines, summary

_SCRIPTS = ("dom", "tree", "board", "details", "plan", "library", "main")
_REASONS_SHOWN = 2

Data = dict[str, Any]


def page(title: str, data: Data) -> str:
    folder = files("htnggp.views") / "page"
    script = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    text = json.dumps({"title": title, **data}, separators=(",", ":"))
    return Template((folder / "page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        style=(folder / "page.css").read_text(encoding="utf-8"),
        script=script,
        digest=b64encode(sha256(script.encode()).digest()).decode(),
        data=text.replace("<", "\\u003c"),  # so that no symbol can end the element
    )


def plan_data(plan: Plan, film: Film | None, side: Side | None = None) -> Data:
    """All that the page's scripts need to show one plan, as JSON values."""
    return {
        "summary": summary(plan),
        "notes": [*filter(None, [plan.tree and plan.reason]), *_notes(plan, side)],
        "analogies": [one.model_dump() for one in plan.analogies or ()],
        "moves": plan.moves,
        "nodes": _nodes(plan.tree, side) if plan.tree else [],
        "film": _film(film) if film else None,
    }


def _notes(plan: Plan, side: Side | None) -> list[str]:
    if side is None:
        return [*change_lines(plan)[:1], *map(headline, plan.analogies or ())]
    tasks = Counter(side.changes[node.id] for node in side.tree.nodes if node.step is None)
    moves = Counter(side.changes[node.id] for node in side.tree.nodes if node.step is not None)
    counts = (", ".join(f"{n} {change}" for change, n in one.items()) for one in (tasks, moves))
    reasons = [f"{side.tree[node].task}: {why}" for node, why in side.reasons.items()]
    return ["tasks: {}; moves: {}".format(*counts), *reasons[:_REASONS_SHOWN]]


def _nodes(tree: Tree, side: Side | None) -> list[Data]:
    """Parents first, each with its depth. Constraints name nodes by their place in this list."""
    extents, walk = tree.extents(), list(tree.walk())
    places = {node.id: place for place, (node, _) in enumerate(walk)}

    def span(parent: Node, constraint: Constraint) -> Data:
        first, last = stretch(constraint, extents, extents[parent.id])
        return {
            "kind": constraint.kind,
            "nodes": [places[node] for node in nodes_of(constraint)],
            "literal": None if isinstance(constraint, Precedence) else constraint.literal,
            "first": first,
            "last": last,
        }

    def fields(node: Node, depth: int) -> Data:
        own = node.constraints or ()
        children = node.children or ()
        ordered = {(one.before, one.after) for one in own if isinstance(one, Precedence)}
        is_chain = len(children) > 1 and ordered == set(pairwise(children))
        shown = [one for one in own if not (is_chain and isinstance(one, Precedence))]
        found = {
            **node.model_dump(include={"id", "task", "method", "origin", "bindings", "states"}),
            "depth": depth,
            "first": extents[node.id][0],
            "last": extents[node.id][1],
            "isMove": node.step is not None or None,
            "isChain": is_chain or None,
            "constraints": [span(node, one) for one in shown] or None,
            "change": side.changes[node.id] if side else node.change,
            "reason": side.reasons.get(node.id) if side else node.fault,
            "twin": side.twins.get(node.id) if side else None,
        }
        return {name: value for name, value in found.items() if value is not None}

    return [fields(node, depth) for node, depth in walk]


def _film(film: Film) -> Data:
    facts = sorted(film.facts, key=format_term)
    numbers = {fact: number for number, fact in enumerate(facts)}
    layout = film.layout()
    return {
        "facts": list(map(format_term, facts)),
        "start": sorted(numbers[fact] for fact in film.start),
        "changes": [sorted(numbers[fact] for fact in change) for change in film.changes],
        "board": layout and {**vars(layout), "spots": list(map(layout.spots.get, facts))},
    }


def library_data(entries: Sequence[Entry], description: str | None) -> Data:
    def method(one: StoredMethod, is_dropped: bool) -> Data:
        network = network_cluster(one)
        return {
            "name": one.name,
            "isDropped": is_dropped,
            "vertices": {vertex.name: vertex.lines for vertex in network.vertices},
            "edges": network.edges,
            "evidence": one.evidence and one.evidence.model_dump(),
            "countsStates": counts_states(one),
        }

    games = [
        {
            "name": entry.name,
            "levels": entry.levels,
            "agenda": entry.agenda and list(agenda_lines(entry.agenda)),
            "strategy": entry.strategy and strategy_lines(entry.strategy),
            "operators": [
                {
                    "name": one.move or f"event {one.name}",
                    "precondition": conjuncts(one.precondition),
                    "effect": conjuncts(one.effect),
                    "evidence": one.evidence.model_dump(),
                }
                for one in entry.operators
            ],
            "methods": [
                *(method(one, False) for one in entry.methods),
                *(method(one, True) for one in entry.dropped),
            ],
        }
        for entry in entries
    ]
    return {"description": description, "games": games}
