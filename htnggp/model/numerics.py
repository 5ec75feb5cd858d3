"""Which terms of a domain are computed: comparisons, updates, and calls of Python functions.

A plain predicate may have a name such as `<` or `assign`, and `(battery)` is the same term as the
object `battery`. So what a term means is settled here, from how the domain and a problem use it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from htnggp.errors import InputError
from htnggp.logic.arithmetic import COMPARISONS, UPDATES, fluents, number_of
from htnggp.logic.formulas import CONNECTIVES, QUANTIFIERS, leaves
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    parse_term,
    signature,
    subterms,
)
from htnggp.model.callbacks import Callback

NUMERIC = frozenset([*COMPARISONS, *UPDATES])
TOTAL_COST, TOTAL_TIME = "total-cost", "total-time"

_MAY_BE_NUMERIC = re.compile(rf"\(({'|'.join(NUMERIC)}) ")


def numeric_atoms(formulas: Iterable[tuple[str | None, bool]]) -> list[tuple[Term, bool]]:
    """The atoms whose names may be arithmetic. Each text, and each atom, may be an effect."""

    def atoms(formula: Term, is_effect: bool) -> Iterator[tuple[Term, bool]]:
        name, parts = name_of(formula), arguments(formula)
        if name in NUMERIC:
            yield formula, is_effect
        elif name in QUANTIFIERS or name in CONNECTIVES:
            for index, part in enumerate(parts[name in QUANTIFIERS :]):
                yield from atoms(part, is_effect and (name, index) != ("when", 0))

    likely = ((text, is_effect) for text, is_effect in formulas if text)
    return [
        atom
        for text, is_effect in likely
        if _MAY_BE_NUMERIC.search(text)
        for atom in atoms(parse_term(text), is_effect)
    ]


class Numerics:
    """`functions` has each function's arity, and `operators` the names that are arithmetic.

    `read` has the functions that some condition or amount rests on, and `changed` the kinds of
    update that each one gets.
    """

    def __init__(
        self,
        declared: Mapping[str, int],
        predicates: Collection[str],
        callbacks: Mapping[str, Callback],
        atoms: Sequence[tuple[Term, bool]],
        stated: Collection[Signature] = (),
    ) -> None:
        """A state has `stated` functions with values, and facts with the names of operators."""
        self.callbacks = callbacks
        self.has_effect_calls = False  # then any function may change in any way
        self.functions = dict(declared)
        self.valued = {name: arity for name, arity in sorted(stated) if name not in NUMERIC}
        self.read: set[str] = set()
        self.changed: dict[str, set[str]] = {}
        self.is_inferred = not declared
        self._note(compound(name, *"x" * arity) for name, arity in self.valued.items())
        plain = {*predicates, *(name for name, _ in stated if name in NUMERIC)}
        if not predicates:
            plain.update(name_of(atom) for atom, is_effect in atoms if _is_plain(atom, is_effect))
        self.operators = set(NUMERIC - plain - {"="})
        for atom, _ in atoms:
            is_ordering = name_of(atom) in self.operators and name_of(atom) in COMPARISONS
            if is_ordering or equates_name_and_numeral(atom):
                self._note(one for part in arguments(atom) for one in fluents(part))
        if not predicates:
            updates = {name_of(atom) for atom, _ in atoms if self._needs_a_function(atom)}
            self.operators -= {name_of(atom) for atom, _ in atoms} & UPDATES.keys() - updates
        for atom, is_effect in sorted(atoms, key=lambda pair: name_of(pair[0]) == "="):
            if len(arguments(atom)) == 2 and (self.is_update(atom) or self.is_comparison(atom)):
                self._note(one for part in arguments(atom) for one in fluents(part))
                self.read.update(
                    name_of(f) for part in atom[1 + is_effect :] for f in fluents(part)
                )
                if is_effect:
                    self.changed.setdefault(name_of(atom[1]), set()).add(name_of(atom))
        is_arithmetic = any(self.is_comparison(one) or self.is_update(one) for one, _ in atoms)
        self.is_used = bool(self.functions or callbacks or is_arithmetic)
        # Facts such as `(assign battery ?level)`, which nothing tests, may be meant as updates.
        untested = UPDATES.keys() - plain - self.operators
        self.doubtful = [atom for atom, _ in atoms if name_of(atom) in untested]

    def _note(self, terms: Iterable[Term]) -> None:
        for name, arity in map(signature, terms):
            if (self.is_inferred or name == TOTAL_COST) and name not in self.callbacks:
                self.functions.setdefault(name, arity)

    def _needs_a_function(self, atom: Term) -> bool:
        """Whether an atom with an update's name cannot be meant as a fact."""
        if name_of(atom) not in UPDATES or len(arguments(atom)) != 2:
            return False
        target, amount = arguments(atom)
        is_named = not is_variable(target) and number_of(target) is None
        is_number = number_of(amount) is not None or self._is_quantity(amount)
        return not isinstance(amount, str) or (
            is_named and (is_number or self._is_quantity(target))
        )

    def _is_quantity(self, term: Term) -> bool:
        return not isinstance(term, str) or term in self.functions or term in self.callbacks

    def is_comparison(self, leaf: Term) -> bool:
        if (name := name_of(leaf)) != "=":
            return name in self.operators and name in COMPARISONS
        return any(map(self._is_quantity, arguments(leaf)))

    def is_update(self, atom: Term) -> bool:
        return name_of(atom) in UPDATES and name_of(atom) in self.operators

    def is_computed(self, leaf: Term) -> bool:
        """Whether it takes more than a look at the facts to test this leaf, or to apply it."""
        name = name_of(leaf)
        return self.is_used and (
            name in self.callbacks or self.is_comparison(leaf) or self.is_update(leaf)
        )

    def calls(self, formula: Term) -> bool:
        """Whether a condition calls a Python function, as a test or for a number."""
        names = (name_of(term) for leaf, _ in leaves(formula) for term in subterms(leaf))
        return bool(self.callbacks) and any(name in self.callbacks for name in names)

    def outputs(self, leaf: Term) -> tuple[Term, ...]:
        """The arguments that a computed leaf can bind, once its others are known."""
        parts = arguments(leaf)
        if callback := self.callbacks.get(name_of(leaf)):
            return parts[callback.inputs(len(parts)) :]
        is_equation = name_of(leaf) == "=" and self.is_comparison(leaf)
        return tuple(filter(is_variable, parts)) if is_equation else ()


def _is_plain(atom: Term, is_effect: bool) -> bool:
    """Whether only a predicate could be used so."""
    parts = arguments(atom)
    is_misplaced = is_effect == (name_of(atom) in COMPARISONS)
    return all(isinstance(part, str) for part in parts) and (is_misplaced or len(parts) != 2)


def equates_name_and_numeral(atom: Term) -> bool:
    """Whether it is like `(= battery 10)`, which no one would write of two objects."""
    return is_value(atom) and any(fluents(atom[1]))


def is_value(fact: Term) -> bool:
    """Whether a fact gives a function its value, as `(= (battery r1) 10)` does."""
    return len(fact) == 3 and fact[0] == "=" and number_of(fact[2]) is not None


def read_callbacks(functions: Mapping[str, object]) -> dict[str, Callback]:
    """Each function under its own name, and with hyphens for its underscores."""
    found: dict[str, Callback] = {}
    for name, function in functions.items():
        if not callable(function):
            raise InputError(f"the callback `{name}` is {function!r:.80}", "give a function")
        found |= {one: Callback(one, function) for one in (name.replace("_", "-"), name)}
    return found
