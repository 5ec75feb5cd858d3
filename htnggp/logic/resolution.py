"""Top-down resolution with tabling, for safe and stratified clauses (Tamaki and Sato 1986).

Each goal is solved once and its answers are kept in a table. Goals that wait on each other are
re-run until none gains an answer, so left recursion ends. Negation is failure: stratification
means that a negated goal's table is always complete.

Facts arrive in layers (a game gives its state, then the moves). A table lives in the deepest layer
that its relation rests on, so what is static is computed once for all states.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import compress
from typing import Any

from htnggp.logic.clauses import Clause, clauses_of
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.ordering import order_body
from htnggp.logic.procedures import OPEN, Index, Procedure, compile_clause, compile_index
from htnggp.logic.sizes import Sizes
from htnggp.logic.terms import Signature, Term, arguments, compound, name_of, signature, variables

_PRECOMPUTED_SIZE = 2000  # a static relation up to this size is computed whole, then looked up
_MAX_EAGER_DEPTH = 30  # deeper recursive goals are queued, to spare Python's stack
_POLLS_PER_CHECK = 256

Key = tuple[Term, ...]
_Bucket = tuple[Term, "Term | None"]


@dataclass(slots=True)
class Lookup:
    """A way to look up stored facts."""

    relation: Signature
    bucket: _Bucket
    build: Callable[[Sequence[Term]], Index]


@dataclass(slots=True)
class _Mode:
    """A derived relation, called with some of its arguments known."""

    relation: Signature
    known: tuple[bool, ...]
    component: int | None  # of a recursive relation
    procedures: list[Procedure] | None = None


class Program:
    """Answers goals from clauses, which it compiles as they are needed. For one thread at a time.

    `inputs` names the relation that each layer gives. `check` is called now and then, and may raise
    to stop a proof.
    """

    def __init__(
        self, dependencies: Dependencies, sizes: Sizes, inputs: Sequence[Signature]
    ) -> None:
        self.check: Callable[[], None] = lambda: None
        self.accessors: list[Lookup | _Mode] = []
        self.layer_of: dict[Signature, int] = {}
        for layer, relation in enumerate(inputs, 1):
            self.layer_of.update(dict.fromkeys(dependencies.resting_on([relation]), layer))
        self._dependencies = dependencies
        self._sizes = sizes
        self._numbers: dict[object, int] = {}
        self._queries: dict[Term, list[Procedure]] = {}
        self._polls = 0
        self._derived = {
            relation
            for relation, clauses in dependencies.clauses.items()
            if not all(clause.is_fact for clause in clauses)
        }
        self._facts = {
            relation: [clause.head for clause in clauses if clause.is_fact]
            for relation, clauses in dependencies.clauses.items()
        }
        self.static = Tables(self, None, (a for facts in self._facts.values() for a in facts))

    def poll(self) -> None:
        self._polls += 1
        if not self._polls % _POLLS_PER_CHECK:
            self.check()

    def is_stored(self, atom: Term) -> bool:
        return signature(atom) not in self._derived

    def layer(self, atom: Term) -> int:
        return self.layer_of.get(signature(atom), 0)

    def is_in_recursion(self, head: Term, atom: Term) -> bool:
        return self._dependencies.in_cycle(signature(head), signature(atom))

    def index_number(self, shape: Term) -> int:
        if shape not in self._numbers:
            self._numbers[shape] = len(self.accessors)
            self.accessors.append(Lookup(signature(shape), bucket_of(shape), compile_index(shape)))
        return self._numbers[shape]

    def goal_number(self, atom: Term, known: tuple[bool, ...]) -> int:
        relation = signature(atom)
        if (relation, known) not in self._numbers:
            recursive = self._dependencies.is_recursive(relation)
            component = self._dependencies.component_of[relation] if recursive else None
            self._numbers[relation, known] = len(self.accessors)
            self.accessors.append(_Mode(relation, known, component))
        return self._numbers[relation, known]

    def procedures(self, mode: _Mode) -> list[Procedure]:
        if mode.procedures is None:
            mode.procedures = self._compile_mode(mode)
        return mode.procedures

    def _compile_mode(self, mode: _Mode) -> list[Procedure]:
        if any(mode.known) and self._is_precomputed(mode):
            whole = self.goal_number(_blank(mode.relation), (False,) * len(mode.known))
            return [_filed(self.static[whole][()], mode.known)]
        rules = [
            rule
            for rule in self._dependencies.clauses[mode.relation]
            if not rule.is_fact or not self._facts[mode.relation]
        ]
        procedures = [self._compile(rule, mode.known) for rule in rules]
        if facts := self._facts[mode.relation]:
            procedures.insert(0, _filed(facts, mode.known))
        return procedures

    def _is_precomputed(self, mode: _Mode) -> bool:
        is_static = mode.relation not in self.layer_of
        is_small = self._sizes.of_relation(mode.relation) <= _PRECOMPUTED_SIZE
        return is_static and is_small and mode.component is None

    def _compile(self, clause: Clause, known: tuple[bool, ...]) -> Procedure:
        self.check()
        given = compress(arguments(clause.head), known)
        body = order_body(clause, variables(*given), self._sizes, self.is_stored)
        return compile_clause(clause.head, known, body, self)

    def define(self, clauses: Sequence[Clause]) -> None:
        """Add a relation on the first layer. Its callers may bind what its bodies do not."""
        relation = signature(clauses[0].head)
        self._dependencies.clauses[relation] = list(clauses)
        self._derived.add(relation)
        self._facts[relation] = []
        self.layer_of[relation] = 1

    def query(self, formula: Term) -> list[Procedure]:
        """Procedures whose answers list the values of the variables of a safe formula."""
        if formula not in self._queries:
            names = variables(formula)
            self._queries[formula] = [
                self._compile(clause, (False,) * len(names))
                for clause in clauses_of(("(query)", *names), [formula])
            ]
        return self._queries[formula]


def _blank(relation: Signature) -> Term:
    return compound(relation[0], *[OPEN] * relation[1])


def bucket_of(atom: Term) -> _Bucket:
    """Facts are grouped by the function in their last argument too: lookups tend to name it."""
    if type(atom) is str:
        return atom, None
    return atom[0], None if type(atom[-1]) is str else atom[-1][0]


def _filed(facts: Iterable[Term], known: tuple[bool, ...]) -> Procedure:
    index: dict[Key, list[Term]] = {}
    for fact in facts:
        index.setdefault(tuple(compress(arguments(fact), known)), []).append(fact)

    def procedure(tables: Tables, key: Key, add: Callable[[Term], object]) -> bool:
        for fact in index.get(key, ()):
            add(fact)
        return all(known) and key in index

    return procedure


class Tables(dict[int, Any]):
    """One layer of facts, and the indexes and answer tables that rest on it, by number."""

    def __init__(self, program: Program, parent: Tables | None, facts: Iterable[Term]) -> None:
        self.program = program
        self.fixpoints: dict[int, _Fixpoint] = {}
        self._layers: list[Tables] = [*parent._layers, self] if parent is not None else [self]
        self._own = list(facts)
        self._buckets: dict[_Bucket, list[Term]] | None = None
        below = parent.facts if parent is not None else []
        self.facts: list[Set[Term]] = [*below, frozenset(self._own)]

    def given(self, facts: Iterable[Term]) -> Tables:
        """The next layer, with these facts of its input relation."""
        return Tables(self.program, self, facts)

    def __missing__(self, number: int) -> Any:
        accessor = self.program.accessors[number]
        owner = self._layers[self.program.layer_of.get(accessor.relation, 0)]
        if owner is not self:
            table = owner[number]
        elif isinstance(accessor, _Mode):
            table = _Answers(self, accessor)
        else:
            table = accessor.build(self._stored(accessor))
        self[number] = table
        return table

    def _stored(self, lookup: Lookup) -> list[Term]:
        if self._buckets is None:
            self._buckets = defaultdict(list)
            for fact in self._own:
                self._buckets[bucket_of(fact)].append(fact)
        if lookup.bucket[1] is not None:
            return self._buckets.get(lookup.bucket, [])
        groups = (facts for bucket, facts in self._buckets.items() if bucket[0] == lookup.bucket[0])
        return [fact for facts in groups for fact in facts]

    def solutions(self, formula: Term) -> list[Key]:
        """The values of the formula's variables, in order of appearance, that make it true."""
        answers: dict[Term, None] = {}
        for procedure in self.program.query(formula):
            procedure(self, (), answers.setdefault)
        return [tuple(answer[1:]) for answer in answers]

    def holds(self, formula: Term) -> bool:
        """Whether a ground formula is true. Unlike `solutions`, this compiles nothing for it."""
        name, parts = name_of(formula), arguments(formula)
        if name == "not":
            return not self.holds(parts[0])
        if name in ("and", "or"):
            return (all if name == "and" else any)(map(self.holds, parts))
        if name == "distinct":
            return parts[0] != parts[1]
        if self.program.is_stored(formula):
            return formula in self.facts[self.program.layer(formula)]
        return bool(self[self.program.goal_number(formula, (True,) * len(parts))][parts])


class _Answers(dict[Key, Sequence[Term]]):
    """The complete answers to the goals of one mode, by the values of the known arguments."""

    def __init__(self, tables: Tables, mode: _Mode) -> None:
        self.tables = tables
        self.mode = mode

    def run(self, key: Key, answers: dict[Term, None]) -> None:
        program = self.tables.program
        program.poll()
        for procedure in program.procedures(self.mode):
            if procedure(self.tables, key, answers.setdefault):
                break

    def __missing__(self, key: Key) -> Sequence[Term]:
        component, fixpoints = self.mode.component, self.tables.fixpoints
        if component is None:
            answers: dict[Term, None] = {}
            self.run(key, answers)
            self[key] = tuple(answers)
        elif component in fixpoints:
            return fixpoints[component].answers_so_far(self, key)
        else:
            fixpoints[component] = _Fixpoint()
            try:
                fixpoints[component].complete(self, key)
            finally:
                del fixpoints[component]
        return self[key]


class _Goal:
    __slots__ = ("answers", "key", "readers", "table")

    def __init__(self, table: _Answers, key: Key) -> None:
        self.table = table
        self.key = key
        self.answers: dict[Term, None] = {}
        self.readers: dict[_Goal, None] = {}


class _Fixpoint:
    """The unfinished goals of one recursive component. None enters a table until all are done."""

    def __init__(self) -> None:
        self._goals: dict[tuple[int, Key], _Goal] = {}
        self._running: list[_Goal] = []
        self._stale: dict[_Goal, None] = {}

    def complete(self, table: _Answers, key: Key) -> None:
        self.answers_so_far(table, key)
        while self._stale:
            self._run(self._stale.popitem()[0])
        for goal in self._goals.values():
            goal.table[goal.key] = tuple(goal.answers)

    def answers_so_far(self, table: _Answers, key: Key) -> Sequence[Term]:
        goal = self._goals.get((id(table), key))
        if goal is None:
            goal = self._goals[id(table), key] = _Goal(table, key)
            if len(self._running) < _MAX_EAGER_DEPTH:
                self._run(goal)
            else:
                self._stale[goal] = None
        if self._running:
            goal.readers[self._running[-1]] = None
        return tuple(goal.answers)

    def _run(self, goal: _Goal) -> None:
        before = len(goal.answers)
        self._running.append(goal)
        goal.table.run(goal.key, goal.answers)
        self._running.pop()
        if len(goal.answers) > before:
            self._stale.update(goal.readers)
