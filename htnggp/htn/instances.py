"""A domain's methods, compiled into joins over its store of facts.

In a total order, a variable is bound only when the first subtask that uses it begins, since the
state then says most about it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from htnggp.errors import note_method
from htnggp.htn.lookahead import Lookahead
from htnggp.htn.methods import CompiledMethod, Instance, Stage
from htnggp.logic.formulas import KEYWORDS, free_terms, free_variables, instantiate
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    variables,
)
from htnggp.model.numerics import Numerics
from htnggp.model.schemas import Schema
from htnggp.worlds.compiler import Compiler

Values = tuple[int, ...]

_MARK = re.compile(r"\((\d+)\)")  # no term is written as one name in parentheses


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

    def __init__(self, compiler: Compiler, numerics: Numerics) -> None:
        self._compiler, self._numerics = compiler, numerics
        self._known: dict[Term, Condition] = {}

    def split(self, formula: Term) -> tuple[Condition, list[str]]:
        """The condition, and the objects and variables that fill its holes."""
        numerics = self._numerics
        named = (*numerics.functions, *numerics.callbacks)
        terms = [term for term in free_terms(formula) if term not in named]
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


class StageLayout(NamedTuple):
    """A stage tests these conditions to bind its `new` variables, and so grounds some subtasks."""

    given: tuple[str, ...]
    new: tuple[str, ...]
    tests: tuple[Term, ...]
    subtasks: tuple[Term, ...]
    is_ground: bool
    relevant: tuple[int, ...] | None


class Layout:
    """In which stages a method's variables are bound. `names` has them in that order.

    With no `lookahead`, only the method's own conditions are tested.
    """

    def __init__(self, schema: Schema, lookahead: Lookahead | None, in_stages: bool) -> None:
        self.schema = schema
        self.names, waiting = head_conditions(schema)
        waiting += schema.conditions
        late = self._late_variables(lookahead) if in_stages and lookahead and schema.types else {}
        starts = sorted({0, *late.values()})
        self.stages = []
        for start, end in zip(starts, [*starts[1:], len(schema.subtasks)], strict=True):
            given = tuple(self.names)
            new = tuple(n for n in schema.types if late.get(n, 0) == start and n not in given)
            self.names += new
            needs = lookahead.needs(schema, start) if lookahead and schema.types else []
            tests = tuple(test for one in (*waiting, *needs) for test in self._so_far(one))
            waiting = [condition for condition in waiting if not self._is_bound(condition)]
            used = variables(*schema.subtasks, *schema.literals, *waiting) if new else []
            relevant = tuple(index for index, name in enumerate(self.names) if name in used)
            subtasks = schema.subtasks[:end]
            is_ground = not (schema.types and variables(*subtasks))
            is_all = all(name in used for name in new)
            self.stages.append(
                StageLayout(given, new, tests, subtasks, is_ground, None if is_all else relevant)
            )
        # The precondition as text, in pieces: each second one is the index of a variable.
        marks = {name: f"({index})" for index, name in enumerate(self.names)}
        self.pieces = _MARK.split(format_term(instantiate(schema.precondition, marks)))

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


class DomainMethod(CompiledMethod):
    """A method's layout, with the functions of one problem."""

    def __init__(self, layout: Layout, compiler: Compiler, conditions: Conditions) -> None:
        self.schema, self.compiler, self._layout = layout.schema, compiler, layout
        self.stages = [
            Stage(self._join(one), self._builder(one, one.subtasks, one.is_ground), one.relevant)
            for one in layout.stages
        ]
        if self.schema.literals:
            first, forms = layout.stages[0], list(map(conditions.split, self.schema.literals))
            rows = [("values", *terms) for _, terms in forms]
            self._conditions = [condition for condition, _ in forms]
            self._first_width = len(first.given + first.new)
            self._fillers = self._builder(first, rows, not variables(*rows))

    def _join(self, stage: StageLayout) -> Callable[[int, Values], Any]:
        extend = self.compiler.join(stage.given, stage.new, stage.tests)
        return lambda state, values: extend(values)  # over the state that the store is at

    def _builder(
        self, stage: StageLayout, atoms: Sequence[Term], is_ground: bool
    ) -> Callable[[Values], Any]:
        if not is_ground:
            return self.compiler.builder(stage.given + stage.new, atoms)
        ground = tuple(map(self.compiler.facts.encode, atoms))  # too long to be worth compiling
        return lambda values: ground

    def instances(
        self, state: int, given: Values, stage: int = 0
    ) -> Generator[Instance, Any, None]:
        try:
            yield from super().instances(state, given, stage)
        except Exception as error:
            head = self.schema.head
            task = compound(
                name_of(head), *self.compiler.facts.names(given[: len(arguments(head))])
            )
            note_method(error, self.schema.name, format_term(task))
            raise

    def resume(self, state: int) -> None:
        self.compiler.store.visit(state)

    def literals(self, values: Values) -> Sequence[Any]:
        fillers = self._fillers(values[: self._first_width])
        return [(test, row[1:]) for test, row in zip(self._conditions, fillers, strict=True)]

    def described(self, values: Values) -> tuple[dict[str, str], Term]:
        names, pieces = self.compiler.facts.names(values), self._layout.pieces[:]
        pairs = zip(self._layout.names, names, strict=True)
        pieces[1::2] = [names[int(index)] for index in pieces[1::2]]
        return {name: value for name, value in pairs if name in self.schema.types}, "".join(pieces)
