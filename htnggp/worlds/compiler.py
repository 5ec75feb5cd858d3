"""Conditions compiled once to Python expressions, with a join over indexes for their variables.

No text from the domain enters the source: names arrive as constants, and objects as numbers.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import Change, free_variables, normal_form, quantified
from htnggp.logic.procedures import tuple_code
from htnggp.logic.terms import Term, arguments, compound, format_term, is_variable, name_of
from htnggp.model.situation import Situation
from htnggp.worlds.store import Store

Scope = dict[str, str]  # the Python name of each bound variable

Function = Callable[[Any], Any]
_POLLS_PER_CHECK = 512


class Compiler:
    """Compiles one problem's conditions and effects to functions, which read `store` as it is.

    Each function takes a tuple of values for its `parameters`.
    """

    def __init__(self, situation: Situation, check: Callable[[], None]) -> None:
        self.objects = list(situation.objects)
        self.numbers = {name: number for number, name in enumerate(self.objects)}
        self.store = Store(map(self.encode, situation.facts))
        self._situation = situation
        self._check = check
        self._polls = 0
        self._namespace: dict[str, Any] = {"facts": self.store.facts, "poll": self._poll}
        self._constants: dict[object, str] = {}
        self._names = count()
        self._counts = Counter(fact[0] for fact in self.store.facts)
        self._values: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
        for fact in self.store.facts:
            for position in range(1, len(fact)):
                self._values[fact[0], position].add(fact[position])

    def encode(self, atom: Term) -> tuple[Any, ...]:
        return name_of(atom), *[self.numbers[name_of(name)] for name in arguments(atom)]

    def decode(self, atom: tuple[Any, ...]) -> Term:
        return compound(atom[0], *[self.objects[number] for number in atom[1:]])

    def _poll(self) -> bool:
        self._polls += 1
        if not self._polls % _POLLS_PER_CHECK:
            self._check()
        return True

    def _constant(self, key: object, make: Callable[[], object]) -> str:
        if key not in self._constants:
            self._constants[key] = f"c{next(self._names)}"
            self._namespace[self._constants[key]] = make()
        return self._constants[key]

    def _bind(self, name: str, scope: Scope) -> str:
        scope[name] = f"v{next(self._names)}"
        return scope[name]

    def _function(self, parameters: Sequence[str], body: Callable[[Scope], str]) -> Function:
        scope: Scope = {}
        names = tuple_code([self._bind(name, scope) for name in parameters])
        exec(f"def function(values):\n {names} = values\n return {body(scope)}", self._namespace)
        function: Function = self._namespace.pop("function")
        return function

    def test(self, parameters: Sequence[str], condition: Term) -> Callable[[Any], bool]:
        return self._function(parameters, lambda scope: self._test(normal_form(condition), scope))

    def builder(self, parameters: Sequence[str], atoms: Iterable[Term]) -> Callable[[Any], Any]:
        """A function that gives the ground atoms."""
        return self._function(
            parameters, lambda scope: tuple_code([self._atom(atom, scope) for atom in atoms])
        )

    def join(
        self, parameters: Sequence[str], wanted: Sequence[str], conditions: Sequence[Term]
    ) -> Callable[[Any], Iterable[tuple[int, ...]]]:
        """A function that extends its values lazily by those of `wanted` that meet the conditions.

        The conditions are in normal form, and give each wanted variable a type.
        """

        def body(scope: Scope) -> str:
            loops = self._loops(conditions, scope)
            return f"(values + {tuple_code([scope[name] for name in wanted])} {loops})"

        return self._function(parameters, body)

    def operator(
        self, parameters: Sequence[str], precondition: Term, effects: Sequence[Change]
    ) -> Callable[[Any], Any]:
        """A function that gives the deleted and the added facts, or None if it does not apply."""

        def listed(scope: Scope, adds: bool) -> str:
            return tuple_code([self._effect(one, scope) for one in effects if one.adds == adds])

        def body(scope: Scope) -> str:
            applies = self._test(normal_form(precondition), scope)
            return f"({listed(scope, False)}, {listed(scope, True)}) if {applies} else None"

        return self._function(parameters, body)

    def _effect(self, change: Change, scope: Scope) -> str:
        if not change.is_conditional:
            return self._atom(change.atom, scope)
        loops = self._loops(change.conjuncts(), inner := dict(scope))
        return f"*[{self._atom(change.atom, inner)} {loops}]"

    def _value(self, term: Term, scope: Scope) -> str:
        return scope[name_of(term)] if is_variable(term) else str(self.numbers[name_of(term)])

    def _name(self, atom: Term) -> str:
        return self._constant(name_of(atom), lambda: name_of(atom))

    def _atom(self, atom: Term, scope: Scope) -> str:
        values = (self._value(term, scope) for term in arguments(atom))
        return tuple_code([self._name(atom), *values])

    def _type(self, sort: Term) -> str:
        kind = format_term(sort[3])
        members = self._situation.members(kind)
        return self._constant(("type", kind), lambda: dict.fromkeys(map(self.numbers.get, members)))

    def _test(self, condition: Term, scope: Scope) -> str:
        name, parts = name_of(condition), arguments(condition)
        if name in ("and", "or"):
            tests = [self._test(part, scope) for part in parts]
            return f"({f' {name} '.join(tests) or name == 'and'})"
        if name == "not":
            return f"(not {self._test(parts[0], scope)})"
        if name == "exists":
            inner = {old: new for old, new in scope.items() if old not in quantified(condition)}
            return f"any(True {self._loops(parts_of('and', parts[1]), inner)})"
        if name == "=":
            return f"({self._value(parts[0], scope)} == {self._value(parts[1], scope)})"
        if name == "sortof":
            if self._size(condition, {}) == len(self.objects):
                return "True"
            return f"({self._value(parts[0], scope)} in {self._type(condition)})"
        return f"({self._atom(condition, scope)} in facts)"

    def _size(self, condition: Term, scope: Scope) -> float:
        """About how many ways a condition has to bind its variables; infinite if it only tests."""
        name, parts = name_of(condition), arguments(condition)
        if name == "sortof":
            return len(self._situation.members(format_term(parts[2])))
        known = [not is_variable(part) or part in scope for part in parts]
        if name in ("or", "not", "exists") or (name == "=" and not any(known)):
            return float("inf")
        size = float(self._counts[name])
        for position, is_known in enumerate(known, 1):
            if is_known and size:
                size /= len(self._values[name, position])
        return size - 0.5  # on a tie, a fact says more than a type

    def _loops(self, conditions: Iterable[Term], scope: Scope) -> str:
        """The clauses of a comprehension that binds every variable. It adds them to `scope`."""
        waiting = {condition: free_variables(condition) for condition in conditions}
        clauses, depth = ["for _ in (0,)"], 0
        while True:
            for condition, names in list(waiting.items()):
                if all(name in scope for name in names):
                    clauses.append(f"if {self._test(condition, scope)}")
                    del waiting[condition]
            if not waiting:
                return " ".join(clause for clause in clauses if clause != "if True")
            if depth:
                clauses.append("if poll()")  # a wide join can be cancelled
            chosen = min(waiting, key=lambda condition: self._size(condition, scope))
            del waiting[chosen]
            clauses.append(self._loop(chosen, scope))
            depth += 1

    def _loop(self, condition: Term, scope: Scope) -> str:
        name, parts = name_of(condition), [name_of(part) for part in arguments(condition)]
        if name == "sortof":
            return f"for {self._bind(parts[0], scope)} in {self._type(condition)}"
        known = tuple(
            position
            for position, part in enumerate(parts, 1)
            if not is_variable(part) or part in scope
        )
        values = [self._value(parts[position - 1], scope) for position in known]
        if name == "=":
            return f"for {self._bind(parts[2 - known[0]], scope)} in {tuple_code(values)}"
        index = self._constant((name, known), lambda: self.store.index(name, known))
        key = tuple_code([self._name(condition), *values]) if known else self._name(condition)
        targets, repeats = ["_"], []
        for position, part in enumerate(parts, 1):
            if position in known:
                targets.append("_")
            elif part in scope:
                targets.append(f"v{next(self._names)}")
                repeats.append(f" if {targets[-1]} == {scope[part]}")
            else:
                targets.append(self._bind(part, scope))
        return f"for {tuple_code(targets)} in {index}.get({key}, ()){''.join(repeats)}"
