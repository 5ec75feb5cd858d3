"""A plan for a domain, as we save it or as another planner prints it."""

import re
from collections.abc import Iterator

from htnggp.errors import InputError
from htnggp.files import FilePath, Source, read_source
from htnggp.formats.ipc import is_ipc, read_ipc
from htnggp.formats.move_lists import bare_moves
from htnggp.logic.terms import compound, format_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan
from htnggp.model.situation import Situation
from htnggp.model.stored import read_json

_WORD = re.compile(r"[^\s()\[\],]+")
_ACTION = re.compile(r"\s*((?:[^\s()]+(?=\())?\([^()]*\)|[^\s()][^()]*$)[\s,]*")


def load_plan(plan: FilePath, domain: Domain, problem: Problem) -> Plan:
    """Read a saved plan, one in the competition's format, or a list of actions, to verify it."""
    source = read_source(plan)
    if source.text.lstrip().startswith("{"):
        return Plan._from_source(source)
    if source.kind:
        cure = "give the domain, the problem and the plan, in that order"
        raise InputError(f"{source.name} is {source.kind}, not a plan", cure)
    names = _Names(Situation(domain, problem))
    if is_ipc(source):
        found = read_ipc(source, names.task, names.method)
        if problem._is_classical() and found.tree and not found.tree[found.tree.root].children:
            found = Plan(status="solved", moves=found.moves)  # no tasks, so `root` names none
    else:
        found = Plan(status="solved", moves=[names.task(text) for text in _actions(source)])
    return found.model_copy(update={"problem": problem})


class _Names:
    """Gives names the domain's spelling, since planners print them in any case."""

    def __init__(self, situation: Situation) -> None:
        vocabulary = situation.vocabulary
        kinds = {
            "task": [*vocabulary.tasks, *vocabulary.actions],
            "object": list(vocabulary.objects),
            "method": [method.name for method in situation.domain.methods],
        }
        self._exact = {(kind, name): name for kind, own in kinds.items() for name in own}
        self._folded = {(kind, name.lower()): name for kind, name in self._exact}

    def _spell(self, kind: str, word: str) -> str:
        return self._exact.get((kind, word)) or self._folded.get((kind, word.lower()), word)

    def task(self, text: str) -> str:
        """From `(go a b)`, `go a b`, `go(a, b)` or `go[a,b]`."""
        if not (words := _WORD.findall(text)):
            raise InputError(f"`{text.strip()}` names no task or action")
        objects = [self._spell("object", word) for word in words[1:]]
        return format_term(compound(self._spell("task", words[0]), *objects))

    def method(self, word: str) -> str:
        return self._spell("method", word)


def _actions(source: Source) -> Iterator[str]:
    if source.text.lstrip().startswith("["):
        for number, text in enumerate(read_json(source), 1):
            if not isinstance(text, str):
                raise InputError(f"{source.name}: action {number} must be a string, not {text!r}")
            yield text
        return
    for number, whole in enumerate(bare_moves(source).text.split("\n"), 1):
        line, column = whole.partition(";")[0].rstrip(), 0
        while column < len(line):
            if (found := _ACTION.match(line, column)) is None:
                place = source.position(source.offset(number, column + 1))
                raise InputError("this is not an action", "write `(name object ...)`", place)
            yield found[1]
            column = found.end()
