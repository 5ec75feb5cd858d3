"""Trees and task networks as graphs, and graphs as DOT and Mermaid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from htnggp.model.library import Entry
from htnggp.model.tasks import After, Before, Between, Method
from htnggp.model.tree import Tree
from htnggp.views.difference import Side
from htnggp.views.library_text import agenda_lines, worth
from htnggp.views.words import printable

# Tints of Okabe and Ito's colours. A label also says each in words.
_FILLS = {"repaired": "#fbe3b3", "added": "#c5e4f7", "pruned": "#e2e2e2", "transferred": "#f0d3e4"}


class Vertex(NamedTuple):
    name: str
    lines: Sequence[str]
    is_move: bool = False
    style: str | None = None


class Edge(NamedTuple):
    """An arrow. One with a `label` is a constraint, and is dashed."""

    start: str
    end: str
    label: str = ""


@dataclass
class Cluster:
    title: str
    vertices: list[Vertex] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


def tree_cluster(
    tree: Tree, limit: int | None, title: str = "", side: Side | None = None
) -> Cluster:
    cluster = Cluster(title)
    for node, depth in tree.walk():
        if limit is not None and depth > limit:
            continue
        change = side.changes[node.id] if side else node.change
        reason = side.reasons.get(node.id) if side else node.fault
        method = node.method if node.origin in ("method", "transferred") else None
        how = ", ".join(filter(None, [method, node.origin, change]))
        task = node.task if node.step is None else f"{node.step + 1}. {node.task}"
        style = next((word for word in (change, node.origin) if word in _FILLS), None)
        lines = list(filter(None, [task, how, reason]))
        cluster.vertices.append(Vertex(f"n{node.id}", lines, node.step is not None, style))
        if depth != limit:
            cluster.edges += [Edge(f"n{node.id}", f"n{child}") for child in node.children or ()]
    return cluster


def library_clusters(entries: Sequence[Entry], limit: int | None) -> Iterator[Cluster]:
    """Each game's operators, agenda and methods. At depth 0, a method is its task."""
    for entry in entries:
        operators = Cluster(f"{entry.name}: operators")
        for number, one in enumerate(entry.operators):
            rule = f"if {one.precondition or 'always'}", f"then {one.effect or 'nothing'}"
            operators.vertices.append(Vertex(f"o{number}", [one.move or one.name, *rule], True))
        yield operators
        if entry.agenda and (lines := list(agenda_lines(entry.agenda))):
            yield Cluster(f"{entry.name}: agenda", [Vertex("agenda", lines)])
        for method in entry.methods:
            cluster = network_cluster(method, f"{method.name}{worth(method)}")
            yield Cluster(cluster.title, cluster.vertices[:1]) if limit == 0 else cluster


def network_cluster(method: Method, title: str = "") -> Cluster:
    """The task, then its subtasks in their order. A condition joins the nodes that it spans."""
    notes: list[list[str]] = [[task] for task in method.subtasks]
    head = [method.task, *([f"if {method.precondition}"] if method.precondition else [])]
    orderings = method.orderings()
    later = {after for _, after in orderings}
    edges = [Edge("task", f"s{n}") for n in range(len(notes)) if n not in later]
    edges += [Edge(f"s{before}", f"s{after}") for before, after in orderings]
    for one in method.constraints:
        if isinstance(one, Before | After):
            for lines in [notes[node] for node in one.nodes if node < len(notes)] or [head]:
                lines.append(f"{one.kind}: {one.literal}")
        elif isinstance(one, Between) and not one.end:
            for lines in [notes[node] for node in one.start if node < len(notes)] or [head]:
                lines.append(f"keep to the end: {one.literal}")
        elif isinstance(one, Between):
            starts = [f"s{node}" for node in one.start] or ["task"]
            edges += [Edge(a, f"s{b}", f"keep {one.literal}") for a in starts for b in one.end]
    subtasks = [Vertex(f"s{number}", lines, is_move=True) for number, lines in enumerate(notes)]
    return Cluster(title, [Vertex("task", head), *subtasks], edges)


def dot_text(clusters: Sequence[Cluster]) -> str:
    def quoted(*lines: str) -> str:
        special = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;", ord("\n"): " "}
        return '"' + "\\n".join(printable(line).translate(special) for line in lines) + '"'

    lines = [
        "digraph {",
        '  graph [rankdir=LR, fontname="sans-serif", labeljust=l];',
        '  node [shape=box, fontname="sans-serif", fillcolor=white];',
        '  edge [fontname="sans-serif"];',
    ]
    for number, cluster in enumerate(clusters):
        name = f"c{number}_"
        if cluster.title:
            lines += [f"  subgraph cluster_{number} {{", f"  label={quoted(cluster.title)};"]
        for vertex in cluster.vertices:
            style = "filled" if vertex.is_move else "filled,rounded"
            fill = f', fillcolor="{_FILLS[vertex.style]}"' if vertex.style else ""
            label = quoted(*vertex.lines)
            lines.append(f'  {name}{vertex.name} [label={label}, style="{style}"{fill}];')
        for start, end, label in cluster.edges:
            marks = f" [label={quoted(label)}, style=dashed]" if label else ""
            lines.append(f"  {name}{start} -> {name}{end}{marks};")
        lines += ["  }"] if cluster.title else []
    return "\n".join([*lines, "}"])


def mermaid_text(clusters: Sequence[Cluster]) -> str:
    def quoted(*lines: str) -> str:
        safe = (
            "".join(c if c.isalnum() or c in " (),.?-" else f"#{ord(c)};" for c in printable(line))
            for line in lines
        )
        return '"' + "<br>".join(safe) + '"'

    lines = ["flowchart LR"]
    for number, cluster in enumerate(clusters):
        name = f"c{number}_"
        lines += [f"  subgraph c{number} [{quoted(cluster.title)}]"] if cluster.title else []
        for vertex in cluster.vertices:
            shape = "[{}]" if vertex.is_move else "({})"
            style = f":::{vertex.style}" if vertex.style else ""
            lines.append(f"  {name}{vertex.name}{shape.format(quoted(*vertex.lines))}{style}")
        for start, end, label in cluster.edges:
            arrow = f"-.->|{quoted(label)}|" if label else "-->"
            lines.append(f"  {name}{start} {arrow} {name}{end}")
        lines += ["  end"] if cluster.title else []
    used = {vertex.style for cluster in clusters for vertex in cluster.vertices}
    styles = [f"  classDef {k} fill:{fill},color:#000" for k, fill in _FILLS.items() if k in used]
    return "\n".join([*lines, *styles])
