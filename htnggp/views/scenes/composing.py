"""Puts a scene together: the board if there is one, then gauges, and then what stands where."""

from __future__ import annotations

from htnggp.logic.terms import Signature
from htnggp.views.boards import Layout
from htnggp.views.scenes.gauges import add_gauges, first_quantity, is_conserved
from htnggp.views.scenes.grids import add_board
from htnggp.views.scenes.maps import Map
from htnggp.views.scenes.play import Play
from htnggp.views.scenes.positions import Positions
from htnggp.views.scenes.scene import Scene, labels
from htnggp.views.scenes.stacks import add_stacks


def scene_of(play: Play, layout: Layout | None) -> Scene:
    scene = Scene()
    if layout is not None and not _only_counts(play, layout):
        add_board(scene, play, layout)
    rest = [kind for kind, facts in play.kinds.items() if not any(f in scene.marks for f in facts)]
    found = Positions(play, rest)
    add_gauges(scene, play, found.uses)
    if scene.kind is not None or not add_stacks(scene, play, found):
        Map(scene, play, found).add()
    unlabelled = [one for one in scene.looks if one.style not in ("wish", "wall")]
    for look, label in zip(unlabelled, labels([one.name for one in unlabelled]), strict=True):
        look.label = look.label or label
    return scene


def _only_counts(play: Play, layout: Layout) -> bool:
    """Whether what looks like a board holds amounts, such as the people on each bank of a river."""

    def is_table(kind: Signature) -> bool:
        first = first_quantity(play, kind)
        names = (value for n in range(1, first) for value in play.values(kind, n))
        is_named = first > 1 and not any(str(name)[-1].isdigit() for name in names)
        return is_named and is_conserved(play, kind, range(first, kind[1] + 1))

    return all(is_table(kind) for kind, facts in play.kinds.items() if facts[0] in layout.spots)
