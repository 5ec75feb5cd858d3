"""The plan format of the planning competition's hierarchical track."""

import re
from collections.abc import Callable

from htnggp.errors import InputError
from htnggp.files import FilePath, Source, write_text
from htnggp.model.domain import ROOT
from htnggp.model.gaps import MARK
from htnggp.model.plan import Plan
from htnggp.model.tree import Node

_START = re.compile(r"(?m)^[^\S\n]*==>[^\S\n]*$")
_FILLED = re.compile(r"(?m)^[^\S\n]*[^\s;].*")
_IDS = r"((?:\s+\d{1,18})*)"
_ROOT = re.compile(f"root{_IDS}", re.IGNORECASE)
_ACTION = re.compile(r"(\d{1,18})\s+((?!.*\s->\s).+)")
_TASK = re.compile(rf"(\d{{1,18}})\s+(.+?)\s->\s+(\S+){_IDS}")
_TOP = "__top"  # the task that PANDA puts above the problem's own


def save_ipc(plan: Plan, path: FilePath) -> None:
    """Write a plan to a file in the competition's format, which `load_plan` reads."""
    write_text(path, to_ipc(plan))


def to_ipc(plan: Plan) -> str:
    """The plan as the competition's validators read it. A classical one is just its actions."""
    if not isinstance(plan, Plan):
        raise InputError(f"expected a Plan, not {type(plan).__name__}")
    if plan.status == "solved" and plan.problem is None:
        cure = "write it with `plan.save`"
        raise InputError("the competition's format is for the plans of a `Domain`", cure)
    return ipc_text(plan)


def ipc_text(plan: Plan) -> str:
    if plan.status == "solved" and plan.problem and plan.problem._is_classical():
        return "".join(f"({move.strip('()')})\n" for move in plan.moves)
    tree = plan.tree
    if tree is None and plan.status == "solved":  # it was read from a list of actions
        lines = [f"{step} {move.strip('()')}" for step, move in enumerate(plan.moves)]
        return "\n".join(["==>", *lines, "<==", ""])
    if tree is None:
        raise InputError(f"there is no plan to write: its status is {plan.status}")
    root = tree[tree.root]
    actions = sorted((n.step, n.id, n.task) for n in tree.nodes if n.step is not None)
    lines = ["==>", *(f"{number} {task.strip('()')}" for _, number, task in actions)]
    lines.append(" ".join(map(str, ["root", *(root.children or ())])))
    for node, _ in tree.walk():
        if node.step is None and node is not root and node.task != MARK:
            children = [child.id for child in tree.children(node) if child.task != MARK]
            words = [node.id, node.task.strip("()"), "->", node.method, *children]
            lines.append(" ".join(map(str, words)))
    return "\n".join([*lines, "<==", ""])


def is_ipc(source: Source) -> bool:
    return _START.search(source.text) is not None


def read_ipc(
    source: Source, read_task: Callable[[str], str], read_method: Callable[[str], str]
) -> Plan:
    """The plan between `==>` and `<==`. With no `root` line, it is just its actions."""
    start = _START.search(source.text)
    assert start is not None
    nodes: dict[int, Node] = {}
    moves: list[str] = []
    top: tuple[int, ...] | None = None
    for line in _FILLED.finditer(source.text, start.end()):
        text, place = line[0].partition(";")[0].strip(), source.position(line.start())
        if text.startswith("<=="):
            break
        if top is None and (found := _ROOT.fullmatch(text)):
            top = tuple(map(int, found[1].split()))
            continue
        found = (_ACTION if top is None else _TASK).fullmatch(text)
        if found is None:
            form = "`ID ACTION`, or `root ID ...`" if top is None else "`ID TASK -> METHOD ID ...`"
            raise InputError("this is not a line of a plan", f"write {form}", place)
        number, task = int(found[1]), read_task(found[2])
        if number in nodes:
            raise InputError(f"two tasks have the id {number}", "number each once", place)
        if top is None:
            nodes[number] = Node(id=number, task=task, step=len(moves))
            moves.append(task)
        else:
            children = tuple(map(int, found[4].split()))
            method = read_method(found[3])
            nodes[number] = Node(id=number, task=task, method=method, children=children)
    if top is None:
        return Plan(status="solved", moves=moves)
    if len(top) == 1 and top[0] in nodes and nodes[top[0]].task == _TOP:
        top = nodes.pop(top[0]).children or ()
    named = [*nodes, *top, *(child for node in nodes.values() for child in node.children or ())]
    root = Node(id=max(named, default=0) + 1, task=ROOT, children=top)
    return Plan(status="solved", moves=moves, root=root.id, nodes=(root, *nodes.values()))
