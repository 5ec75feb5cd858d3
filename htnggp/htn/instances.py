"""A domain's methods, compiled into joins over its store of facts.

In a total order, a variable is bound only when the first subtask that uses it begins, since the
state then says most about it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from htnggp.htn.lookahead import Lookahead
from htnggp.htn.methods import CompiledMethod, Stage
from htnggp.logic.formulas import KEYWORDS, free_terms, free_variables, instantiate
from htnggp.logic.terms import Term, arguments, is_variable, name_of, variables
from htnggp.model.schemas import Schema
from htnggp.worlds.compiler import Compiler

Values = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Condition:
    """A formula whose objects and free variables are numbered holes.

    With values, it is a literal.
    """

    formula: Term
    holes: tuple[str, ...]
    test: Callable[[Values], bool]


class Conditions:
    """Compiles each form of condition once, so that equal ground conditions are equal literals."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._known: dict[Term, Condition] = {}

    def split(self, formula: Term) -> tuple[Condition, list[str]]:
        """The condition, and the objects and variables that fill its holes."""
        terms = free_terms(formula)
        holes = {term: f"? {number}" for number, term in enumerate(terms)}
        form = instantiate(formula, holes)
        if form not in self._known:
            names = tuple(holes.values())
            self._known[form] = Condition(form, names, self._compiler.test(names, form))
        return self._known[form], terms


def head_conditions(schema: Schema) -> tuple[list[str], list[Term]]:
    """A variable for each argument of the task, and equalities for constants and repeats."""
    names: list[str] = []
    equalities: list[Term] = []
    for position, term in enumerate(arguments(schema.head)):
        is_own = is_variable(term) and term not in names
        names.append(name_of(term) if is_own else f"? argument {position}")
        if not is_own:
            equalities.append(("=", names[-1], term))
    return names, equalities


class DomainMethod(CompiledMethod):
    """With no `lookahead`, only the method's own conditions are tested."""

    def __init__(
        self,
        schema: Schema,
        compiler: Compiler,
        conditions: Conditions,
        lookahead: Lookahead | None,
        in_stages: bool,
    ) -> None:
        self.schema = schema
        self.compiler = compiler
        self.names, waiting = head_conditions(schema)
        waiting += schema.conditions
        late = self._late_variables(lookahead) if in_stages and lookahead else {}
        starts = sorted({0, *late.values()})
        self.stages = []
        for start, end in zip(starts, [*starts[1:], len(schema.subtasks)], strict=True):
            given = self.names[:]
            new = [
                name for name in schema.types if late.get(name, 0) == start and name not in given
            ]
            self.names += new
            needs = lookahead.needs(schema, start) if lookahead and schema.types else []
            tests = [test for condition in (*waiting, *needs) for test in self._so_far(condition)]
            waiting = [condition for condition in waiting if not self._is_bound(condition)]
            used = variables(*schema.subtasks, *schema.literals, *waiting)
            relevant = tuple(index for index, name in enumerate(self.names) if name in used)
            self.stages.append(
                Stage(
                    self._join(given, new, tests),
                    self._builder(schema.subtasks[:end]),
                    None if all(name in used for name in new) else relevant,
                )
            )
            if not start:
                forms = [conditions.split(literal) for literal in schema.literals]
                self._conditions = [condition for condition, _ in forms]
                self._first_width = len(self.names)
                self._fillers = self._builder([("values", *terms) for _, terms in forms])

    def _join(
        self, given: Sequence[str], new: Sequence[str], tests: Sequence[Term]
    ) -> Callable[[int, Values], Any]:
        extend = self.compiler.join(given, new, tests)  # over the state that the store is at
        return lambda state, values: extend(values)

    def _builder(self, atoms: Sequence[Term]) -> Callable[[Values], Any]:
        if variables(*atoms):
            return self.compiler.builder(self.names, atoms)
        ground = tuple(map(self.compiler.encode, atoms))  # a long problem is not worth compiling
        return lambda values: ground

    def _late_variables(self, lookahead: Lookahead) -> dict[str, int]:
        """The variables that the start does not need, each with the first subtask that does."""
        schema = self.schema
        changing = [part for part in schema.conditions if not lookahead.is_static(part)]
        early = set(variables(schema.head, *changing, *schema.literals))
        first_use: dict[str, int] = {}
        for index, subtask in enumerate(schema.subtasks if schema.shape.is_total else ()):
            for name in variables(subtask):
                first_use.setdefault(name, 0 if name in early else index)
        return first_use

    def _is_bound(self, condition: Term) -> bool:
        return all(name in self.names for name in free_variables(condition))

    def _so_far(self, condition: Term) -> Iterator[Term]:
        """What can be tested of a condition with the variables that are bound."""
        if self._is_bound(condition):
            yield condition
        elif name_of(condition) not in KEYWORDS:
            yield (
                "exists",
                tuple(name for name in variables(condition) if name not in self.names),
                condition,
            )

    def resume(self, state: int) -> None:
        self.compiler.store.visit(state)

    def literals(self, values: Values) -> Sequence[Any]:
        fillers = self._fillers(values[: self._first_width])
        return [(test, row[1:]) for test, row in zip(self._conditions, fillers, strict=True)]

    def described(self, values: Values) -> tuple[dict[str, str], Term]:
        schema, objects = self.schema, self.compiler.objects
        pairs = zip(self.names, values, strict=True)
        bindings = {name: objects[value] for name, value in pairs if name in schema.types}
        return bindings, instantiate(schema.precondition, bindings)
