"""Puts a scene together: the board if there is one, then gauges, and then what stands where."""

from __future__ import annotations

from htnggp.logic.terms import Signature
from htnggp.views.scenes.gauges import add_gauges, first_quantity, is_conserved
from htnggp.views.scenes.grids import add_board
from htnggp.views.scenes.layouts import Layout
from htnggp.views.scenes.maps import Map
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.positions import Positions
from htnggp.views.scenes.scene import Scene, labels
from htnggp.views.scenes.stacks import add_stacks

_LARGEST_WITH_NAMES = 10
_LONGEST_NAME = 5


def scene_of(play: Play, layout: Layout | None) -> Scene:
    scene = Scene()
    if layout is not None and not _only_counts(play, layout):
        add_board(scene, play, layout)
    rest = [kind for kind, facts in play.kinds.items() if not any(f in scene.marks for f in facts)]
    found = Positions(play, rest, {one.name for one in scene.looks if one.style == "agent"})
    add_gauges(scene, play, found.uses)
    if scene.kind is not None or not add_stacks(scene, play, found):
        Map(scene, play, found).add()
    _add_labels(scene)
    return scene


def _add_labels(scene: Scene) -> None:
    """A small grid has room for a short name in full."""
    looks = [one for one in scene.looks if one.style not in ("destination", "wall", "door")]
    is_small = max(len(scene.columns), len(scene.rows)) <= _LARGEST_WITH_NAMES
    is_alone = sum(one.style == "agent" for one in looks) == 1
    for look, label in zip(looks, labels([one.name for one in looks]), strict=True):
        is_short = len(look.name) <= (
            _LONGEST_NAME + 2 if look.style == "ground" else _LONGEST_NAME
        )
        look.label = look.label or label
        if look.style == "agent" and is_alone:
            look.label = "@"
        elif is_small and is_short and look.name.isalpha():
            look.label = look.name


def _only_counts(play: Play, layout: Layout) -> bool:
    """Whether what looks like a board holds amounts, such as the people on each bank of a river."""

    def is_table(kind: Signature) -> bool:
        first = first_quantity(play, kind)
        names = (value for n in range(1, first) for value in play.values(kind, n))
        is_named = first > 1 and not any(str(name)[-1].isdigit() for name in names)
        return is_named and is_conserved(play, kind, range(first, kind[1] + 1))

    return all(is_table(kind) for kind, facts in play.kinds.items() if facts[0] in layout.spots)
