"""Guards, counts and arithmetic as finite tables of facts.

A table has rows only for the values that the argument domains let reach it. A sum that feeds
itself, as a counter does, would grow for ever: past a bound, its result is the symbol `overflow`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from htnggp.errors import InputError
from htnggp.formats.gdl.gamemaster.built_ins import LEQ, PLUS
from htnggp.formats.gdl.gamemaster.syntax import Statements
from htnggp.formats.gdl.rulebook import FEEDBACK
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.formats.gdl.sheet import Rule
from htnggp.logic.clauses import Clause
from htnggp.logic.domains import Domains
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    name_of,
    signature,
    subterms,
    unify,
    variables,
)

# Bounds to try, as multiples of the sheet's largest number, and the rows that each may take.
_BOUNDS = ((10, 20_000), (5, 20_000), (2, 20_000), (1, 200_000))
_MAX_GUARD_ROWS = 50_000
_MAX_COUNTED = 2_000
_WHOLE = re.compile("-?[0-9]{1,15}")  # as far as Epilog's floating point is exact
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Table:
    """A built-in literal, with a row for each value that the context can give to `inputs`."""

    name: str
    literal: Term
    inputs: tuple[str, ...]
    context: tuple[Term, ...]
    rule: Rule


@dataclass
class UntabledRules:
    """GDL rules that lack their tables. `clauses` say how values flow through the rules."""

    rules: list[Rule] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    guards: dict[str, Rule] = field(default_factory=dict)
    arithmetic: list[Table] = field(default_factory=list)
    lists: list[Table] = field(default_factory=list)


class _TooLargeError(InputError):
    """A smaller bound on the numbers may help."""


def tables_for(sheet: Statements, untabled: UntabledRules) -> list[Rule]:
    """The facts of all the tables that the rules need, under the widest bound that fits."""
    read = {name_of(literal) for rule in untabled.rules for literal in rule.body}
    guards = {name: rule for name, rule in untabled.guards.items() if name in read}
    if not (guards or untabled.arithmetic or untabled.lists):
        return []
    terms = [term for rule in sheet.views for term in (rule.head, *rule.body)]
    terms += [term for one in sheet.operations for term in (one.effect, *one.rule.body)]
    numbers = (_whole(part) for term in terms for part in subterms(term))
    largest = max(TOP_SCORE, *(abs(number or 0) for number in numbers))
    for factor, max_rows in _BOUNDS:
        try:
            return list(_facts(sheet, untabled, guards, factor * largest, max_rows))
        except _TooLargeError as error:
            faults = error.diagnostics
    raise InputError(faults)


def _facts(
    sheet: Statements,
    untabled: UntabledRules,
    guards: Mapping[str, Rule],
    bound: int,
    max_rows: int,
) -> Iterator[Rule]:
    items: list[Rule] = []
    while True:  # a count can widen the domains from which the next list is made
        ranges = _Ranges(sheet, untabled, [Clause(item.head) for item in items], bound, max_rows)
        known, items = items, [item for table in untabled.lists for item in ranges.items(table)]
        if len(items) == len(known):
            break
    yield from items
    for table in untabled.arithmetic:
        yield from (_fact(table.rule, row) for row in ranges.rows[table.name])
    for name, rule in guards.items():
        values = ranges.values((True, (name, 1), 0))
        for (term,) in ranges.tuples([values], _MAX_GUARD_ROWS, rule, rule.head):
            yield _fact(rule, (name, term))


def _fact(rule: Rule, row: Term) -> Rule:
    return replace(rule, head=row, body=())


def _whole(term: Term) -> int | None:
    return int(term) if isinstance(term, str) and _WHOLE.fullmatch(term) else None


def _final_facts(rules: Sequence[Rule]) -> list[Term]:
    """Facts that end the game all by themselves, as `step(30)` often does."""
    links = [rule for rule in rules if len(rule.body) == 1 and not variables(*rule.body)]
    enough: set[Term] = {"terminal"}
    while more := {rule.body[0] for rule in links if rule.head in enough} - enough:
        enough |= more
    return [atom[1] for atom in enough if signature(atom) == ("true", 1)]


class _Ranges(Domains):
    """Argument domains in which arithmetic passes its results on. `rows` holds what it computed."""

    def __init__(
        self,
        sheet: Statements,
        untabled: UntabledRules,
        facts: list[Clause],
        bound: int,
        max_rows: int,
    ) -> None:
        self.rows: dict[str, list[Term]] = {table.name: [] for table in untabled.arithmetic}
        self._sheet = sheet
        self._bound = bound
        self._rows_left = max_rows
        self._tables = {table.name: table for table in untabled.arithmetic}
        self._numbers: dict[str, list[list[str]]] = {}
        self._seen: dict[tuple[str, str], set[Signature]] = {}
        # No move is made once the game is over, which stops most counters far short of the bound.
        moves = {operation.rule.start for operation in sheet.operations}
        for fact, table in product(_final_facts(untabled.rules), untabled.arithmetic):
            for atom in table.context if table.rule.start in moves else ():
                if len(found := unify(atom, ("true", fact)) or {}) == 1:
                    name, value = found.popitem()
                    self._seen.setdefault((table.name, name), set()).add(signature(value))
        sums = (Clause(table.name, table.context) for table in untabled.arithmetic)
        super().__init__([*untabled.clauses, *facts, *sums, *FEEDBACK])

    def _fire(self, clause: Clause) -> Iterator[Signature]:
        table = self._tables.get(name_of(clause.head))
        if table is None:
            yield from super()._fire(clause)
        elif all(map(self.may_hold, clause.atoms)):
            computed = (self._row(table, values) for values in self._new_inputs(table))
            if rows := [row for row in computed if row is not None]:
                self.rows[table.name] += rows
                relation = signature(rows[0])
                self._derivable.add(relation)
                for index, column in enumerate(zip(*map(arguments, rows), strict=True)):
                    self._values[True, relation, index].update(map(signature, column))
                yield relation

    def _new_inputs(self, table: Table) -> Iterator[tuple[str, ...]]:
        """Each choice of numbers for the inputs, once over all calls (semi-naive evaluation)."""
        if not table.inputs and table.name not in self._numbers:
            yield ()
        columns = self._numbers.setdefault(table.name, [[] for _ in table.inputs])
        values = self.of_variables(table.context)
        for index, name in enumerate(table.inputs):
            seen = self._seen.setdefault((table.name, name), set())
            new = values[name] - seen
            seen |= new
            numbers = sorted(word for word, arity in new if not arity and _NUMBER.fullmatch(word))
            choices = [*columns[:index], numbers, *columns[index + 1 :]]
            self._rows_left -= prod(map(len, choices))
            if self._rows_left < 0:
                cause = f"`{name_of(table.literal).strip()}` can meet too many numbers to tabulate"
                raise self._too_large(table.rule, table.literal, cause)
            if numbers:
                yield from product(*choices)
                columns[index] += numbers

    def _row(self, table: Table, values: tuple[str, ...]) -> Term | None:
        name, parts = name_of(table.literal), arguments(table.literal)
        numbers = []
        for part in parts if name == LEQ else parts[:-1]:
            operand = values[table.inputs.index(part)] if part in table.inputs else part
            if (number := _whole(operand)) is not None:
                numbers.append(number)
            elif isinstance(operand, str) and _NUMBER.fullmatch(operand):
                cause = f"`{name.strip()}` is not supported on {operand}, which can reach it"
                cure = "use whole numbers of at most 15 digits"
                raise self._sheet.error(table.rule, table.literal, cause, cure)
            else:
                return None
        if name == LEQ:
            return compound(table.name, *values) if numbers[0] <= numbers[1] else None
        result = sum(numbers) if name == PLUS else numbers[0] - sum(numbers[1:])
        if abs(result) > self._bound:
            return table.name, *values, self._sheet.names.kept(("number",), "overflow")
        return table.name, *values, str(result)

    def items(self, table: Table) -> Iterator[Rule]:
        """All that a `countofall` might count, each with the number before it and its own."""
        if all(map(self.may_hold, table.context)):
            values = self.of_variables(table.context)
            columns = [values[name] for name in table.inputs]
            rows = self.tuples(columns, _MAX_COUNTED, table.rule, table.literal)
            for number, row in enumerate(rows):
                yield _fact(table.rule, (table.name, str(number), str(number + 1), *row))

    def tuples(
        self, columns: Iterable[Collection[Signature]], limit: int, rule: Rule, culprit: Term
    ) -> list[tuple[Term, ...]]:
        """Every way to choose a ground term from each column."""
        cause = f"the variables here can take more than {limit} values, too many to tabulate"

        def choices(
            columns: Iterable[Collection[Signature]], inside: tuple[Signature, ...]
        ) -> list[tuple[Term, ...]]:
            terms = [[t for kind in sorted(own) for t in filled(kind, inside)] for own in columns]
            if prod(map(len, terms)) > limit:
                raise self._too_large(rule, culprit, cause)
            return list(product(*terms))

        def filled(kind: Signature, inside: tuple[Signature, ...]) -> list[Term]:
            if kind in inside:
                raise self._too_large(rule, culprit, cause)
            parts = (self.values((False, kind, index)) for index in range(kind[1]))
            return [compound(kind[0], *row) for row in choices(parts, (*inside, kind))]

        return choices(columns, ())

    def _too_large(self, rule: Rule, culprit: Term, cause: str) -> _TooLargeError:
        cure = "first bind its variables with a relation that lists their values"
        return _TooLargeError(self._sheet.error(rule, culprit, cause, cure).diagnostics)
