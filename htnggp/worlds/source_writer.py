"""Writes conditions and effects as Python expressions, with a join over indexes for variables.

No text from the domain enters the source: names and objects arrive as constants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from types import CodeType
from typing import Any, NamedTuple

from htnggp.logic.arithmetic import OPERATIONS, is_operation, number_of
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import (
    Change,
    changes,
    free_variables,
    normal_form,
    of_types,
    quantified,
    read_formula,
)
from htnggp.logic.procedures import tuple_code
from htnggp.logic.terms import Term, arguments, compound, format_term, is_variable, name_of
from htnggp.model.callbacks import Callback
from htnggp.model.numerics import Numerics
from htnggp.model.tasks import Operator
from htnggp.worlds.encoding import value_predicate

Scope = dict[str, str]  # the Python name of each bound variable
Binder = tuple[str, tuple[bool, ...] | None]  # a type, or a predicate and its known arguments
Request = tuple[Any, ...]  # the kind of a constant or of a question, and then its details

_INFIX = {"<": "<", ">": ">", "<=": "<=", ">=": ">=", "=": "==", "+": "+", "-": "-", "*": "*"}


class Program(NamedTuple):
    """A function's code, and what each of its `constants` must be.

    It serves any problem that gives the same `answers` as the one that it was written for.
    """

    code: CodeType
    constants: dict[Request, str]
    answers: dict[Request, Any]


class SourceWriter:
    """Writes one function, which takes a tuple of values. `answer` knows the problem's sizes."""

    def __init__(self, numerics: Numerics, answer: Callable[[Request], Any]) -> None:
        self._numerics, self._answer = numerics, answer
        self._constants: dict[Request, str] = {}
        self._answers: dict[Request, Any] = {}
        self._names = count()

    def _constant(self, *request: Any) -> str:
        return self._constants.setdefault(request, f"c{len(self._constants)}")

    def _ask(self, *question: Any) -> Any:
        self._answers[question] = self._answer(question)
        return self._answers[question]

    def _bind(self, name: str, scope: Scope) -> str:
        scope[name] = f"v{next(self._names)}"
        return scope[name]

    def _program(self, parameters: Iterable[str], body: Callable[[Scope], str]) -> Program:
        scope: Scope = {}
        names = tuple_code([self._bind(name, scope) for name in parameters])
        source = f"def function(values):\n {names} = values\n return {body(scope)}"
        return Program(compile(source, "<condition>", "exec"), self._constants, self._answers)

    def test(self, parameters: Sequence[str], condition: Term) -> Program:
        return self._program(parameters, lambda scope: self._test(normal_form(condition), scope))

    def builder(self, parameters: Sequence[str], atoms: Sequence[Term]) -> Program:
        return self._program(
            parameters, lambda scope: tuple_code([self._atom(atom, scope) for atom in atoms])
        )

    def join(
        self, parameters: Sequence[str], wanted: Sequence[str], conditions: Sequence[Term]
    ) -> Program:
        def body(scope: Scope) -> str:
            loops = self._loops(conditions, scope)
            return f"(values + {tuple_code([scope[name] for name in wanted])} {loops})"

        return self._program(parameters, body)

    def operator(self, operator: Operator) -> Program:
        groups: list[list[Change]] = [[], [], [], []]
        for one in changes(read_formula(operator._whole_effect())):
            is_call = name_of(one.atom) in self._numerics.callbacks
            groups[2 + is_call if self._numerics.is_computed(one.atom) else one.adds].append(one)
        needs = join("and", [*of_types(operator.parameters), read_formula(operator.precondition)])

        def body(scope: Scope) -> str:
            applies = self._test(normal_form(needs), scope)
            listed = [
                tuple_code([self._effect(one, scope) for one in group])
                for group in groups[: 4 if groups[2] or groups[3] else 2]
            ]
            return f"{tuple_code(listed)} if {applies} else None"

        return self._program(operator.parameters, body)

    def expression(self, expression: Term) -> Program:
        return self._program((), lambda scope: self._number(expression, scope))

    def _effect(self, change: Change, scope: Scope) -> str:
        write = self._update if self._numerics.is_update(change.atom) else self._atom
        if not change.is_conditional:
            return write(change.atom, scope)
        loops = self._loops(change.conjuncts(), inner := dict(scope))
        return f"*[{write(change.atom, inner)} {loops}]"

    def _update(self, update: Term, scope: Scope) -> str:
        fluent = self._atom(_stored(update[1]), scope)
        return tuple_code([self._name(update), fluent, self._number(update[2], scope)])

    def _number(self, expression: Term, scope: Scope) -> str:
        name, parts = name_of(expression), arguments(expression)
        if is_operation(expression):
            operands = [self._number(part, scope) for part in parts]
            if name in _INFIX and parts[1:]:
                return f"({f' {_INFIX[name]} '.join(operands)})"
            operation = self._constant("value", OPERATIONS[name])
            return f"{operation}({', '.join(operands)})"
        if is_variable(expression):
            return f"amounts[{scope[name]}]"
        if (number := number_of(expression)) is not None:
            return self._constant("value", number)
        if callback := self._numerics.callbacks.get(name):
            return self._calling("number", callback, expression, scope)
        fluent, known = _stored(expression), tuple(range(1, len(parts) + 1))
        key = self._atom(fluent, scope) if parts else self._name(fluent)
        return f"({self._index(name_of(fluent), known)}.get({key}) or no_value)[0][-1]"

    def _calling(self, use: str, callback: Callback, call: Term, scope: Scope) -> str:
        values = [self._value(term, scope) for term in arguments(call)]
        return f"{self._constant('call', callback, use)}({', '.join(values)})"

    def _index(self, predicate: str, known: tuple[int, ...]) -> str:
        return self._constant("index", predicate, known)

    def _value(self, term: Term, scope: Scope) -> str:
        return (
            scope[name_of(term)] if is_variable(term) else self._constant("object", name_of(term))
        )

    def _name(self, atom: Term) -> str:
        return self._constant("value", name_of(atom))

    def _atom(self, atom: Term, scope: Scope) -> str:
        values = (self._value(term, scope) for term in arguments(atom))
        return tuple_code([self._name(atom), *values])

    def _type(self, sort: Term, to_test: bool = False) -> str:
        return self._constant("type", format_term(sort[3]), to_test)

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
        if callback := self._numerics.callbacks.get(name):
            return self._calling("holds", callback, condition, scope)
        if self._numerics.is_computed(condition):
            return f"({f' {_INFIX[name]} '.join(self._number(part, scope) for part in parts)})"
        if name == "=":
            return f"({self._value(parts[0], scope)} == {self._value(parts[1], scope)})"
        if name == "sortof":
            if self._ask("is_universal", format_term(parts[2])):
                return "True"
            return f"({self._value(parts[0], scope)} in {self._type(condition, to_test=True)})"
        return f"({self._atom(condition, scope)} in facts)"

    def _binder(self, condition: Term, scope: Scope) -> Binder | None:
        """How a condition could bind its variables, unless it can only test them."""
        name, parts = name_of(condition), arguments(condition)
        if name == "sortof":
            return format_term(parts[2]), None
        known = tuple(not is_variable(part) or part in scope for part in parts)
        if name in ("or", "not", "exists") or (name == "=" and not any(known)):
            return None
        return None if self._numerics.is_computed(condition) else (name, known)

    def _loops(self, conditions: Iterable[Term], scope: Scope) -> str:
        """The clauses of a comprehension that binds every variable. It adds them to `scope`."""
        waiting = {condition: free_variables(condition) for condition in conditions}
        clauses, depth = ["for _ in (0,)"], 0
        in_order = self._numerics.is_used and any(self._is_sequenced(one, scope) for one in waiting)
        while True:
            chosen = None
            for condition, names in list(waiting.items()):
                if all(name in scope for name in names):
                    clauses.append(f"if {self._test(condition, scope)}")
                    del waiting[condition]
                elif in_order and self._can_bind(condition, scope):
                    chosen = condition
                    break
            if not waiting:
                return " ".join(clause for clause in clauses if clause != "if True")
            if depth:
                clauses.append("if poll()")  # a wide join can be cancelled
            chosen = chosen or self._narrowest(list(waiting), scope, in_order)
            del waiting[chosen]
            clauses.append(self._loop(chosen, scope))
            depth += 1

    def _is_sequenced(self, condition: Term, scope: Scope) -> bool:
        """Whether it makes the written order matter: a callback counts on the tests before it."""
        outputs = self._numerics.outputs(condition)
        return self._numerics.calls(condition) or any(one not in scope for one in outputs)

    def _can_bind(self, condition: Term, scope: Scope) -> bool:
        if not self._numerics.is_computed(condition):
            return name_of(condition) != "sortof" and self._binder(condition, scope) is not None
        parts, outputs = arguments(condition), self._numerics.outputs(condition)
        if name_of(condition) == "=":
            inputs = [part for part in parts if part not in outputs or part in scope]
        else:
            inputs = list(parts[: len(parts) - len(outputs)])
        needed = free_variables(compound("inputs", *inputs))
        return bool(outputs) and all(name in scope for name in needed)

    def _narrowest(self, conditions: Sequence[Term], scope: Scope, in_order: bool) -> Term:
        """The one with the fewest ways to bind. What will be computed is not taken from a type."""
        computed = {name for one in conditions if in_order for name in self._numerics.outputs(one)}
        binders = {one: binder for one in conditions if (binder := self._binder(one, scope))}
        chosen = [one for one in binders if not computed or one[1] not in computed] or list(binders)
        return chosen[self._ask("narrowest", *map(binders.get, chosen)) if chosen[1:] else 0]

    def _computing_loop(self, condition: Term, scope: Scope) -> str:
        parts = arguments(condition)
        if (callback := self._numerics.callbacks.get(name_of(condition))) is None:
            is_first = is_variable(parts[0]) and parts[0] not in scope
            value = self._number(parts[is_first], scope)
            return f"for {self._bind(name_of(parts[not is_first]), scope)} in as_object({value})"
        size = callback.inputs(len(parts))
        given = [self._constant("value", callback), str(len(parts) - size)]
        given += [self._value(part, scope) for part in parts[:size]]
        targets, tests = [], []
        for part in parts[size:]:
            if is_variable(part) and part not in scope:
                targets.append(self._bind(name_of(part), scope))
            else:
                targets.append(f"v{next(self._names)}")
                tests.append(f" if {targets[-1]} == {self._value(part, scope)}")
        return f"for {tuple_code(targets)} in answers({', '.join(given)}){''.join(tests)}"

    def _loop(self, condition: Term, scope: Scope) -> str:
        if self._numerics.is_computed(condition):
            return self._computing_loop(condition, scope)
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
        index = self._index(name, known)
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


def _stored(fluent: Term) -> Term:
    """The atom under which the store keeps a fluent's value."""
    return compound(value_predicate(name_of(fluent)), *arguments(fluent))
