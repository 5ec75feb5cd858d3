"""A plan as text: a line on the result, then the tree, with a line for each node."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from htnggp.model.plan import Plan
from htnggp.model.tasks import After, Before, Between, Constraint, Precedence
from htnggp.model.tree import MAX_INDENT, Node, Tree
from htnggp.refiners.piece_tasks import PIECE_METHODS
from htnggp.views.analogy_text import headline
from htnggp.views.difference import move_counts
from htnggp.views.words import counted, printable

_KEPT_SHOWN = 3
_PRUNED_SHOWN = 12


def plan_text(plan: Plan, depth: int | None = None, constraints: bool = False) -> str:
    """The plan as text. `depth` hides deeper nodes, and `constraints` lists them all."""
    lines = [summary(plan)]
    if plan.reason and plan.tree:
        lines.append(plan.reason)
    if plan.lurd:
        lines.append(plan.lurd)
    if plan.tree:
        lines += [*change_lines(plan), *map(headline, plan.analogies or ())]
        lines += [f"relearned {one.kind} {one.name}: {one.reason}" for one in plan.relearned or ()]
        lines += ["", *_tree_lines(plan.tree, depth, constraints)]
    return printable("\n".join(lines))


def summary(plan: Plan) -> str:
    cost = f"({counted(plan.stats.states, 'state')}, {plan.stats.seconds:.2f} s)"
    if plan.status in ("unsolvable", "unknown"):
        return f"{plan.status}: {plan.reason} {cost}"
    proof = {None: "", True: ", proved optimal", False: ", not proved optimal"}[plan.optimal]
    score = "" if plan.score is None else f"score {plan.score} in "
    price = "" if plan.cost is None else f", cost {plan.cost:.12g}"
    return f"{plan.status}: {score}{counted(len(plan.moves), 'move')}{price}{proof} {cost}"


def _tree_lines(tree: Tree, limit: int | None, in_full: bool) -> Iterator[str]:
    extents, counts = tree.extents(), move_counts(tree)
    lasts = {node.children[-1] for node in tree.nodes if node.children}
    notes = {} if in_full else _protections(tree, extents)
    repaired = (node for node in tree.nodes if node.change == "repaired")
    inserted = {one.id for node in repaired for one in tree.children(node) if one.change == "added"}
    guides: list[str] = []
    for node, depth in tree.walk():
        if limit is not None and depth > limit:
            continue
        is_last = node.id in lasts
        guides[min(max(depth - 1, 0), MAX_INDENT) :] = []
        branch = "".join(guides) + ("" if not depth else "└─ " if is_last else "├─ ")
        if depth:
            guides.append("   " if is_last else "│  ")
        level = f"(depth {depth}) " if depth > MAX_INDENT + 1 else ""
        label = f"#{node.id} " if in_full else ""
        if node.step is not None:
            mark = "  [added]" if node.id in inserted else ""
            yield f"{branch}{level}{label}{node.step + 1}. {node.task}{mark}"
            continue
        is_named = node.origin in ("method", "transferred") or node.method in PIECE_METHODS
        how = [node.method if is_named else None, node.origin]
        how = [word for word in how if word not in (None, "method", node.task)]
        if depth == limit and node.children:
            first, last = extents[node.id]
            is_whole = counts[node.id] == last - first
            own = "" if is_whole else f"{counts[node.id]} of the "
            how.append(own + _stretch(first, last))
        if node.change:
            how.append(f"{node.change}: {node.fault}" if node.fault else node.change)
        remarks = f"  [{', '.join(map(str, how))}]" if how else ""
        yield f"{branch}{level}{label}{node.task}{remarks}{notes.get(node.id, '')}"
        for constraint in node.constraints or () if in_full else ():
            yield f"{''.join(guides)}{'│' if node.children else ' '}  {describe(constraint)}"


def _stretch(first: int, last: int) -> str:
    if first == last:
        return "no moves"
    return f"move {last}" if last == first + 1 else f"moves {first + 1}-{last}"


def _protections(tree: Tree, extents: dict[int, tuple[int, int]]) -> dict[int, str]:
    """For each task, how long what it achieved is protected."""
    kept: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for parent in tree.nodes:
        for constraint in parent.constraints or ():
            if isinstance(constraint, Between) and len(constraint.start) == 1:
                ends = (extents.get(node, (0, 0))[0] for node in constraint.end)
                until = min(ends, default=extents[parent.id][1])
                kept[constraint.start[0], until].append(constraint.literal)
    notes: defaultdict[int, str] = defaultdict(str)
    for (node, until), literals in kept.items():
        if until > extents.get(node, (0, 0))[1]:
            is_own = len(literals) == 1 and _is_named_after(tree[node], literals[0])
            what = "it" if is_own else " ".join(literals)
            if len(literals) > _KEPT_SHOWN:
                what = counted(len(literals), "condition")
            notes[node] += f"  keep {what} through move {until}"
    return notes


def _is_named_after(node: Node, literal: str) -> bool:
    return literal.replace("(true ", "").rstrip(")") in node.task


def describe(constraint: Constraint) -> str:
    def named(nodes: tuple[int, ...], otherwise: str) -> str:
        return " ".join(f"#{node}" for node in nodes) or otherwise

    match constraint:
        case Precedence(before=before, after=after):
            return f"#{before} precedes #{after}"
        case Before(nodes=nodes, literal=literal):
            return f"before {named(nodes, 'all')}: {literal}"
        case After(nodes=nodes, literal=literal):
            return f"after {named(nodes, 'all')}: {literal}"
        case Between(start=start, end=end, literal=literal):
            return f"between {named(start, 'the start')} and {named(end, 'the end')}: {literal}"


def change_lines(plan: Plan, in_full: bool = False) -> list[str]:
    """What a repair kept, changed and pruned."""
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
    untold = [gone for gone in pruned if in_full or gone.reason not in told]
    shown = untold if in_full else untold[:_PRUNED_SHOWN]
    lines += [f"pruned {gone.task}: {gone.reason}" for gone in shown]
    if len(untold) > len(shown):
        lines.append(f"pruned {len(untold) - len(shown)} more")
    return lines
