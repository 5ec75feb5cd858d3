"""Clauses compiled to Python functions: one loop for each atom, with unification spelled out.

No text from the rules enters the source. Symbols arrive as named constants, so a rule sheet cannot
run code.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress, count
from typing import Any, Protocol

from htnggp.logic.clauses import is_atom
from htnggp.logic.terms import Term, arguments, is_variable, name_of, variables

# Called with the tables, the values of the known arguments, and a function that takes each answer.
# It returns true when it proved a ground goal, which needs no second proof.
Procedure = Callable[[Any, tuple[Term, ...], Callable[[Term], object]], bool | None]
Index = dict[tuple[Term, ...], list[tuple[Term, ...]]]

KNOWN, OPEN = "?known", "?open"  # the two kinds of hole in the shape of a lookup
_MAX_LOOPS = 16  # Python refuses more than 20 nested blocks


class Linker(Protocol):
    """Gives the number of the table that answers each literal."""

    def is_stored(self, atom: Term) -> bool: ...
    def layer(self, atom: Term) -> int: ...
    def index_number(self, shape: Term) -> int: ...
    def goal_number(self, atom: Term, known: tuple[bool, ...]) -> int: ...
    def is_in_recursion(self, head: Term, atom: Term) -> bool: ...
    def poll(self) -> None: ...


class _Source:
    """The text of a function as it is written, and the variables bound so far."""

    def __init__(self, parameters: str) -> None:
        self.lines = [f"def procedure({parameters}):"]
        self.namespace: dict[str, Any] = {}
        self.bound: dict[str, str] = {}
        self.loops = 0
        self._numbers = count()

    def fresh(self) -> str:
        return f"v{next(self._numbers)}"

    def constant(self, value: object) -> str:
        name = self.fresh()
        self.namespace[name] = value
        return name

    def write(self, line: str) -> None:
        self.lines.append(" " * (self.loops + 1) + line)

    def require(self, condition: str) -> None:
        self.write(f"if not ({condition}): {'continue' if self.loops else 'return'}")

    def loop(self, target: str, rows: str) -> None:
        self.write(f"for {target} in {rows}:")
        self.loops += 1

    def is_known(self, term: Term) -> bool:
        return all(name in self.bound for name in variables(term))

    def build(self, term: Term) -> str:
        if not variables(term):
            return self.constant(term)
        return self.bound[term] if isinstance(term, str) else self.build_all(term)

    def build_all(self, terms: Sequence[Term]) -> str:
        if not variables(*terms):
            return self.constant(tuple(terms))
        return tuple_code([self.build(term) for term in terms])

    def match(self, pattern: Term, value: str) -> None:
        """Unify a pattern with the ground term that `value` names."""
        if self.is_known(pattern):
            self.require(f"{value} == {self.build(pattern)}")
        elif isinstance(pattern, str):
            self.bound[pattern] = value
        else:
            self.require(f"type({value}) is tuple and len({value}) == {len(pattern)}")
            self.unpack(pattern, value)

    def unpack(self, patterns: Sequence[Term | None], values: str) -> None:
        names = [self.fresh() for _ in patterns]
        self.write(f"{tuple_code(names)} = {values}")
        for pattern, name in zip(patterns, names, strict=True):
            if pattern is not None:
                self.match(pattern, name)

    def continue_in_new_function(self) -> None:
        call = f"{self.fresh()}({', '.join(['tables', 'add', *self.bound.values()])})"
        self.write(f"if {call}: return True")
        self.lines.append(f"def {call}:")
        self.loops = 0

    def function(self) -> Any:
        exec("\n".join(self.lines), self.namespace)
        return self.namespace["procedure"]


def tuple_code(items: Sequence[str]) -> str:
    return f"({''.join(item + ', ' for item in items)})"


def compile_index(shape: Term) -> Callable[[Sequence[Term]], Index]:
    """A function that files the facts of a shape by their known holes, listing their open ones."""
    holes: dict[str, list[Term]] = {KNOWN: [], OPEN: []}

    def number_holes(term: Term) -> Term:
        if not isinstance(term, str):
            return tuple(map(number_holes, term))
        if term not in holes:
            return term
        holes[term].append(f"{term}{len(holes[term])}")
        return holes[term][-1]

    source = _Source("facts")
    source.write("index = {}")
    source.loop("fact", "facts")
    source.match(number_holes(shape), "fact")
    key, row = source.build_all(holes[KNOWN]), source.build_all(holes[OPEN])
    source.write(f"index.setdefault({key}, []).append({row})")
    source.loops = 0
    source.write("return index")
    function: Callable[[Sequence[Term]], Index] = source.function()
    return function


def compile_clause(
    head: Term, known: tuple[bool, ...], body: Sequence[Term], linker: Linker
) -> Procedure:
    """The procedure for goals that give the `known` arguments of `head`. The body is in order."""
    source = _Source("tables, key, add")
    if any(known):
        source.unpack(list(compress(arguments(head), known)), "key")
    uses = Counter(name for term in (head, *body) for name in variables(term))
    for number, literal in enumerate(body):
        recursive = linker.is_in_recursion(head, literal)
        builds_goal = recursive and any(isinstance(part, tuple) for part in arguments(literal))
        if not is_atom(literal) or (source.is_known(literal) and not builds_goal):
            source.require(_test(source, literal, linker))
            continue
        if source.loops == _MAX_LOOPS:
            source.continue_in_new_function()
        if linker.is_stored(literal):
            _loop_over_facts(source, literal, linker, uses)
        else:
            _loop_over_answers(source, literal, linker, recursive)
        if sum(not source.is_known(later) for later in body[number:] if is_atom(later)) > 1:
            source.write(f"{source.constant(linker.poll)}()")  # a wide join can be cancelled
    source.write(f"add({source.build(head)})")
    if all(known):
        source.write("return True")
    procedure: Procedure = source.function()
    return procedure


def _test(source: _Source, formula: Term, linker: Linker) -> str:
    name, parts = name_of(formula), arguments(formula)
    if name == "not":
        return f"not ({_test(source, parts[0], linker)})"
    if name in ("and", "or"):
        tests = [f"({_test(source, part, linker)})" for part in parts]
        return f" {name} ".join(tests) or str(name == "and")
    if name == "distinct":
        return f"{source.build(parts[0])} != {source.build(parts[1])}"
    if linker.is_stored(formula):
        return f"{source.build(formula)} in tables.facts[{linker.layer(formula)}]"
    table = linker.goal_number(formula, (True,) * len(parts))
    return f"tables[{table}][{source.build_all(parts)}]"


def _loop_over_facts(source: _Source, atom: Term, linker: Linker, uses: Counter[str]) -> None:
    key: list[Term] = []
    found: list[Term] = []

    def shape_of(term: Term) -> Term:
        if source.is_known(term):
            key.append(term)
            return KNOWN
        if is_variable(term):
            found.append(term)
            return OPEN
        return (name_of(term), *map(shape_of, arguments(term)))

    index = f"tables[{linker.index_number(shape_of(atom))}]"
    if len(set(found)) == len(found) and all(uses[name_of(name)] == 1 for name in found):
        source.require(f"{source.build_all(key)} in {index}")  # any one fact will do
        return
    names = [source.fresh() for _ in found]
    source.loop(tuple_code(names), f"{index}.get({source.build_all(key)}, ())")
    for pattern, name in zip(found, names, strict=True):
        source.match(pattern, name)


def _loop_over_answers(source: _Source, atom: Term, linker: Linker, recursive: bool) -> None:
    # A recursive goal is given no newly built term, so that there are only finitely many goals.
    known = tuple(
        source.is_known(part) and not (recursive and isinstance(part, tuple))
        for part in arguments(atom)
    )
    pairs = list(zip(arguments(atom), known, strict=True))
    key = source.build_all([part for part, given in pairs if given])
    answer = source.fresh()
    source.loop(answer, f"tables[{linker.goal_number(atom, known)}][{key}]")
    source.unpack([None, *(None if given else part for part, given in pairs)], answer)
