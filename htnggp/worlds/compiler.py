"""Turns one problem's conditions and effects into Python functions over its store of facts.

An agent plans again and again in one domain, and writing the code would be most of each plan. So
the code is kept with the domain, and a later problem only gives it other constants.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from htnggp.budget import Check
from htnggp.logic.arithmetic import Number, is_defined, numeral
from htnggp.logic.formulas import ANY_TYPE
from htnggp.logic.terms import Term
from htnggp.model.callbacks import Callback
from htnggp.model.situation import Situation
from htnggp.model.tasks import Operator
from htnggp.worlds.encoding import NO_VALUE, StoredFacts
from htnggp.worlds.source_writer import Binder, Program, Request, SourceWriter

_POLLS_PER_CHECK = 128


class Compiler:
    """Each function reads `store` as it is, and takes a tuple of values for its `parameters`.

    `check` is called in wide joins. `results` has what callbacks with no state gave in this search.
    """

    def __init__(self, situation: Situation, check: Check) -> None:
        self.facts = StoredFacts(situation, check)
        self.objects, self.store = self.facts.objects, self.facts.store
        self.check = check
        self.results: dict[tuple[Any, ...], Any] = {}
        self._situation = situation
        self._polls = 0
        self._distinct: dict[tuple[str, int], int] = {}
        self._names: dict[str, Any] = {
            "facts": self.store.facts,
            "amounts": self.facts.amounts,
            "no_value": NO_VALUE,
            "poll": self._poll,
            "answers": self._answers,
            "as_object": self._as_object,
        }

    def test(self, parameters: Sequence[str], condition: Term) -> Callable[[Any], bool]:
        return self._function(SourceWriter.test, tuple(parameters), condition)

    def builder(self, parameters: Sequence[str], atoms: Iterable[Term]) -> Callable[[Any], Any]:
        """A function that gives the ground atoms."""
        return self._function(SourceWriter.builder, tuple(parameters), tuple(atoms))

    def join(
        self, parameters: Sequence[str], wanted: Sequence[str], conditions: Sequence[Term]
    ) -> Callable[[Any], Iterable[tuple[int, ...]]]:
        """A function that extends its values lazily by those of `wanted` that meet the conditions.

        The conditions are in normal form, and give each wanted variable a type.
        """
        return self._function(SourceWriter.join, *map(tuple, (parameters, wanted, conditions)))

    def operator(self, operator: Operator) -> Callable[[Any], Any]:
        """A function that gives the deleted and the added facts, or None if it does not apply.

        If some effects are computed, it also gives the updates, and then the calls to make.
        """
        return self._function(SourceWriter.operator, operator, key=operator.name)

    def expression(self, expression: Term) -> Callable[[Any], Number]:
        return self._function(SourceWriter.expression, expression)

    def _function(
        self, write: Callable[..., Program], *given: Any, key: Hashable = None
    ) -> Callable[[Any], Any]:
        known: list[Program] = self._situation.vocabulary.remembered((write, key or given), list)
        for program in known:
            if all(self._answer(one) == answer for one, answer in program.answers.items()):
                break
        else:
            program = write(SourceWriter(self._situation.numerics, self._answer), *given)
            known.append(program)
        names = {name: self._constant(*request) for request, name in program.constants.items()}
        names.update(self._names)
        exec(program.code, names)
        function: Callable[[Any], Any] = names.pop("function")
        return function

    def _constant(self, kind: str, subject: Any, detail: Any = None) -> Any:
        if kind == "value":
            return subject
        if kind == "object":
            return self.facts.number(subject)
        if kind == "index":
            return self.store.index(subject, detail)
        if kind == "type":
            return self.facts.of_type(subject)[detail]
        use = getattr(subject, detail)
        return partial(self._call if subject.takes_state else self._call_once, use)

    def _answer(self, question: Request) -> Any:
        situation, (kind, *details) = self._situation, question
        if kind == "narrowest":
            sizes = list(map(self._size, details))
            return sizes.index(min(sizes))
        # Whether every name is of a type, so that it need not be tested.
        if situation.numerics.is_used:
            return details[0] == ANY_TYPE and not situation.vocabulary.is_typed
        return len(situation.members(details[0])) == len(situation.objects)

    def _size(self, binder: Binder) -> float:
        """About how many ways it has to bind its variables."""
        name, known = binder
        if known is None:
            return len(self._situation.members(name))
        facts = self.facts.initial.get(name, ())
        size = float(len(facts))
        for position, is_known in enumerate(known, 1):
            if is_known and size:
                if (name, position) not in self._distinct:
                    self._distinct[name, position] = len({fact[position] for fact in facts})
                size /= self._distinct[name, position]
        return size - 0.5  # on a tie, a fact says more than a type

    def _call(self, use: Callable[[StoredFacts, list[str]], Any], *values: int) -> Any:
        self.check()
        return use(self.facts, self.facts.names(values))

    def _call_once(self, *call: Any) -> Any:
        if (result := self.results.get(call)) is None:
            result = self.results[call] = self._call(*call)
        return result

    def _answers(self, callback: Callback, size: int, *values: int) -> Iterator[tuple[int, ...]]:
        for answer in callback.answers(self.facts, self.facts.names(values), size):
            self.check()
            yield tuple(map(self.facts.number, answer))

    def _as_object(self, value: Number) -> tuple[int, ...]:
        return (self.facts.number(numeral(value)),) if is_defined(value) else ()

    def _poll(self) -> bool:
        self._polls += 1
        if not self._polls % _POLLS_PER_CHECK:
            self.check()
        return True
