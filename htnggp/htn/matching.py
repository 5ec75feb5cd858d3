"""The ways in which a node's children can be a method's subtasks, where a tree does not say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from htnggp.errors import InvalidPlanError
from htnggp.logic.formulas import instantiate
from htnggp.logic.terms import Term, format_term, name_of, parse_term, unify, variables
from htnggp.model.gaps import MARK
from htnggp.model.schemas import Schema
from htnggp.model.tree import Node, Tree

Binding = dict[str, str]


class _Choice(NamedTuple):
    """A child for a subtask. `last` is the latest step in it, or in any that must precede it."""

    child: int | str
    last: int
    binding: Binding


class Matcher:
    """`check_clock` is called as it works, since the ways may be many."""

    def __init__(self, tree: Tree, check_clock: Callable[[], None]) -> None:
        self.tree = tree
        self._check_clock = check_clock
        self._terms = {node.id: parse_term(node.task) for node in tree.nodes}
        self._steps: dict[int, tuple[int, int]] = {}  # the first and last, if a node has any
        self._leaves: dict[int | str, int] = {MARK: 1}
        self._forms: dict[int, int] = {}  # equal for subtrees that may change places
        forms: dict[object, int] = {}
        for node, _ in reversed(list(tree.walk())):
            children = node.children or ()
            steps = [step for child in children for step in self._steps.get(child, ())]
            if steps := steps if node.step is None else [node.step]:
                self._steps[node.id] = min(steps), max(steps)
            self._leaves[node.id] = max(1, sum(map(self.leaves, children)))
            form = node.task, node.method, node.step, *map(self._forms.get, children)
            self._forms[node.id] = forms.setdefault(form, len(forms))

    def leaves(self, task: int | str) -> int:
        return self._leaves[task]

    def check(self, node: Node, schemas: Sequence[Schema]) -> None:
        """Raises `InvalidPlanError` unless the node matches one of these."""
        place = "the root" if node.id == self.tree.root else f"node {node.id}, {node.task}"
        if not schemas:
            raise InvalidPlanError(f"{place}: this task has no method `{node.method}`")
        if not any(next(self.matches(node, schema), None) for schema in schemas):
            owner = "the problem" if node.id == self.tree.root else f"`{node.method}`"
            binding = _extend({}, schemas[0].head, self._terms[node.id]) or {}
            wanted = (format_term(instantiate(one, binding)) for one in schemas[0].subtasks)
            raise InvalidPlanError(
                f"{place}: its children are not the subtasks of {owner}, in an order that it "
                f"allows; those are {' '.join(wanted) or 'none'}"
            )

    def matches(self, node: Node, schema: Schema) -> Iterator[tuple[list[int | str], Binding]]:
        """A child for each subtask, and the values that this gives the variables."""
        subtasks, children = schema.subtasks, node.children or ()
        start = _extend({}, schema.head, self._terms[node.id])
        if start is None or len(children) != len(subtasks) - subtasks.count(MARK):
            return
        if not subtasks:
            yield [], start
            return
        candidates: defaultdict[Term, list[int]] = defaultdict(list)  # by task, and by its name
        for child in sorted(children, key=lambda child: self._steps.get(child, (-1, -1))):
            for key in (self._terms[child], ("named", name_of(self._terms[child]), "?")):
                candidates[key].append(child)
        twins = _twins(schema)
        chosen: list[_Choice] = []
        used: set[int | str] = set()

        def options(binding: Binding) -> Iterator[_Choice]:
            index = len(chosen)
            last = max((chosen[one].last for one in schema.shape.predecessors[index]), default=-1)
            if subtasks[index] == MARK:
                yield _Choice(MARK, last, binding)
                return
            subtask, tried = instantiate(subtasks[index], binding), set()
            pool = candidates[("named", name_of(subtask), "?") if variables(subtask) else subtask]
            skipped = pool.index(int(chosen[twins[index]].child)) if index in twins else 0
            for child in pool[skipped:]:
                if child in used or self._forms[child] in tried:
                    continue
                tried.add(self._forms[child])
                first, end = self._steps.get(child, (last + 1, last))
                extended = _extend(binding, subtask, self._terms[child])
                if extended is not None and first > last:
                    yield _Choice(child, end, extended)
                if schema.shape.is_total and child in self._steps:
                    return  # a later one would leave this one no place

        pending = [options(start)]
        while pending:
            self._check_clock()
            if len(chosen) == len(pending):
                used.discard(chosen.pop().child)
            choice = next(pending[-1], None)
            if choice is None:
                pending.pop()
                continue
            chosen.append(choice)
            used.add(choice.child)
            if len(chosen) == len(subtasks):
                yield [one.child for one in chosen], choice.binding
            else:
                pending.append(options(choice.binding))


def _twins(schema: Schema) -> dict[int, int]:
    """For a subtask, an earlier one that could change places with it. One order of them will do."""
    shape, twins = schema.shape, {}
    latest: dict[object, int] = {}
    for index, subtask in enumerate(() if shape.is_total else schema.subtasks):
        later = [other for other, own in enumerate(shape.predecessors) if index in own]
        spans = [(index in span.start, index in span.end) for span in shape.spans]
        role = subtask, frozenset(shape.predecessors[index]), tuple(later), tuple(spans)
        if role in latest:
            twins[index] = latest[role]
        latest[role] = index
    return twins


def _extend(binding: Binding, pattern: Term, task: Term) -> Binding | None:
    found = unify(pattern, task)
    if found is None:
        return None
    return binding | {name: format_term(value) for name, value in found.items()}
