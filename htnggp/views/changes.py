"""What a repair kept, changed and pruned, as lines of text."""

from __future__ import annotations

from collections import Counter

from htnggp.model.plan import Plan

_PRUNED_SHOWN = 12


def change_lines(plan: Plan) -> list[str]:
    if plan.repair is None:
        return []
    if plan.repair.afresh:
        return [f"planned afresh, since {plan.repair.afresh}"]
    tasks = Counter(n.change for n in plan.nodes if n.step is None and n.id != plan.root)
    moves = Counter(node.change for node in plan.nodes if node.step is not None)
    pruned = plan.repair.pruned
    lines = [
        f"subtasks: {tasks['kept']} kept, {tasks['repaired']} repaired, {tasks['added']} added;"
        f" moves: {moves['kept']} kept, {moves['added']} added,"
        f" {sum(gone.moves for gone in pruned)} dropped"
    ]
    # A repaired task's own line says why it lost what it did.
    told = {node.fault for node in plan.nodes}
    untold = [gone for gone in pruned if gone.reason not in told]
    lines += [f"pruned {gone.task}: {gone.reason}" for gone in untold[:_PRUNED_SHOWN]]
    if len(untold) > _PRUNED_SHOWN:
        lines.append(f"pruned {len(untold) - _PRUNED_SHOWN} more")
    return lines
