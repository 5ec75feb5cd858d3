"""What must be true of every repair of a game's plan, worked out from the two plans alone."""

import htnggp


def moves_under(plan):
    """For each node's id, its moves in order of play."""
    steps = {}
    for node, _ in reversed(list(plan.tree.walk())):
        below = [step for child in node.children or () for step in steps[child]]
        steps[node.id] = below if node.step is None else [node.step]
    return {node: [plan.moves[step] for step in sorted(own)] for node, own in steps.items()}


def assert_sound(game, old, mended):
    assert mended.status == "solved", mended.reason
    assert htnggp.verify(game, mended).score == mended.score
    before, after = moves_under(old), moves_under(mended)
    for node in mended.nodes:
        assert node.change in ("kept", "repaired", "added")
        assert (node.was is None) == (node.change == "added")
        if node.change == "kept":
            assert (node.task, after[node.id]) == (old.tree[node.was].task, before[node.was])
    survivors = [node.was for node in mended.nodes if node.was is not None]
    pruned = [
        node.id
        for gone in mended.repair.pruned
        for node, _ in htnggp.htn.Tree(root=gone.was, nodes=old.nodes).walk()
    ]
    assert sorted(survivors + pruned) == sorted(node.id for node in old.nodes)


def repaired(game, old, **options):
    mended = htnggp.repair(game, old, **{"states": 300_000, **options})
    assert_sound(game, old, mended)
    return mended


def changes(plan):
    """The root's subtasks, each with its mark."""
    return [(node.task, node.change) for node in plan.tree.children(plan.tree[plan.root])]


ROOMS = """
#############
# . # . # . #
#   #   #   #
# $ # $ # $ #
#   #   #   #
## ### ### ##
#@          #
#           #
#############
"""


def rooms(*marks):
    """The level with each `(x, y, mark)` drawn in."""
    rows = [list(row) for row in ROOMS.strip().splitlines()]
    for x, y, mark in marks:
        rows[y][x] = mark
    return "\n".join(map("".join, rows))
