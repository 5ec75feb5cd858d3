"""One page that needs no other file: the viewer in `page/`, and a plan or a library as its data."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from htnggp.model.library import Entry, StoredMethod
from htnggp.views.analogy_text import strategy_lines
from htnggp.views.graphs import network_cluster
from htnggp.views.library_text import agenda_lines, conjuncts, counts_states

_SCRIPTS = (
    *("dom", "tree", "film", "looks", "grid", "places", "viewport", "picture"),
    *("why", "details", "plan", "library", "main"),
)

Data = dict[str, Any]


def page(title: str, data: Data) -> str:
    folder = files("htnggp.views") / "page"
    script = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    text = json.dumps({"title": title, **data}, separators=(",", ":"))
    return Template((folder / "page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        style=(folder / "page.css").read_text(encoding="utf-8"),
        drawing=(folder / "drawing.css").read_text(encoding="utf-8"),
        script=script,
        digest=b64encode(sha256(script.encode()).digest()).decode(),
        data=text.replace("<", "\\u003c"),  # so that no symbol can end the element
    )


def method_data(method: StoredMethod, is_dropped: bool = False) -> Data:
    network = network_cluster(method)
    return {
        "name": method.name,
        "isDropped": is_dropped,
        "vertices": {vertex.name: vertex.lines for vertex in network.vertices},
        "edges": network.edges,
        "evidence": method.evidence and method.evidence.model_dump(),
        "countsStates": counts_states(method),
    }


def library_data(entries: Sequence[Entry], description: str | None) -> Data:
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
                *(method_data(one, False) for one in entry.methods),
                *(method_data(one, True) for one in entry.dropped),
            ],
        }
        for entry in entries
    ]
    return {"description": description, "games": games}
