"""An old and a new tree in two columns, with twins on one line."""

from difflib import SequenceMatcher
from itertools import zip_longest

from htnggp.model.tree import MAX_INDENT
from htnggp.views.difference import Side

_SIGNS = {"kept": "=", "repaired": "~", "added": "+", "pruned": "-"}
_WIDEST = 60


def difference_text(old: Side, new: Side, depth: int | None) -> str:
    left, right = _lines(old, depth), _lines(new, depth)
    twins = [new.twins.get(node, -1 - node) for node in right]
    olds, news = list(left.values()), list(right.values())
    rows = [("old", "new")]
    for _, a, b, c, d in SequenceMatcher(None, list(left), twins, autojunk=False).get_opcodes():
        rows += zip_longest(olds[a:b], news[c:d], fillvalue="")
    width = min(_WIDEST, max(len(first) for first, _ in rows))
    reasons = [f"~ {new.tree[node].task}: {why}" for node, why in new.reasons.items()]
    reasons += [
        f"- {old.tree[node].task}: {why}"
        for node, why in old.reasons.items()
        if node not in old.twins
    ]
    key = "  ".join(f"{sign} {change}" for change, sign in _SIGNS.items())
    table = [f"{first:{width}} │ {second}".rstrip() for first, second in rows]
    return "\n".join([key, "", *table, *([""] if reasons else []), *reasons])


def _lines(side: Side, limit: int | None) -> dict[int, str]:
    return {
        node.id: f"{_SIGNS[side.changes[node.id]]} {'  ' * min(depth, MAX_INDENT)}"
        + (node.task if node.step is None else f"{node.step + 1}. {node.task}")
        for node, depth in side.tree.walk()
        if limit is None or depth <= limit
    }
