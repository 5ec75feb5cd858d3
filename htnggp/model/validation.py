"""A domain's names, against which its formulas and its problems are checked."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from htnggp.budget import Check, never, polled
from htnggp.errors import InputError, suggestion
from htnggp.logic.arithmetic import NUMBER_TYPE, number_of
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import (
    ANY_TYPE,
    KEYWORDS,
    QUANTIFIERS,
    either_type,
    operands,
    quantified,
    read_formula,
    type_names,
)
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    format_term,
    is_variable,
    map_symbols,
    name_of,
    parse_term,
    signature,
)
from htnggp.model.callbacks import is_point
from htnggp.model.faults import Fault, Place, refuse
from htnggp.model.hierarchy import Hierarchy
from htnggp.model.networks import bound_variables, check_network
from htnggp.model.numeric_faults import NumericChecks
from htnggp.model.numerics import NUMERIC, Numerics, is_value, numeric_atoms, read_callbacks
from htnggp.model.tasks import Method, Operator, Precedence

if TYPE_CHECKING:
    from htnggp.model.domain import Domain

_ARITIES = {"not": 1, "imply": 2, "when": 2, "forall": 2, "exists": 2, "=": 2, "sortof": 3}
_MOST_REMEMBERED, _MOST_RESULTS = 32, 10_000

Made = TypeVar("Made")


def _conditions(method: Method) -> list[tuple[str | None, bool]]:
    literals = [one.literal for one in method.constraints if not isinstance(one, Precedence)]
    return [(text, False) for text in (method.precondition, *literals)]


def _any_number(symbol: str) -> str:
    return symbol if number_of(symbol) is None else "0"


def _novel(facts: Iterable[Term]) -> Iterator[Term]:
    """The facts worth checking: each has some name where no earlier one of its predicate had it."""
    seen: dict[tuple[Term, int, bool], list[set[Term]]] = {}
    for fact in facts:
        atom = fact[1] if is_value(fact) else fact
        if (columns := seen.get(kind := (atom[0], len(atom), atom is fact))) is None:
            columns = seen[kind] = [set() for _ in atom]
        if isinstance(atom, str):
            yield fact
        elif not all(map(set.__contains__, columns, atom)):
            for column, name in zip(columns, atom, strict=True):
                column.add(name)
            yield fact


class Vocabulary:
    """The names of a domain, with their arities. Making one checks the domain.

    `objects` also gathers those that a domain with no types uses without declaring them.
    Arguments of the wrong type are kept in `mistyped`, and refused with a problem, so that a saved
    domain still opens.
    """

    @classmethod
    def of(
        cls, domain: Domain, stated: Iterable[Signature] = (), root: Method | None = None
    ) -> Vocabulary:
        """A vocabulary of one's own. A problem may settle which of its names are arithmetic."""
        atoms = numeric_atoms(_conditions(root)) if root else ()
        key = frozenset(stated), tuple((map_symbols(atom, _any_number), False) for atom, _ in atoms)
        if (known := domain._memo.get(key)) is None:
            known = cls(domain, *key)
            if len(domain._memo) < _MOST_REMEMBERED:
                domain._memo[key] = known
        own: Vocabulary = copy.copy(known)
        own.objects, own.predicates = dict(known.objects), dict(known.predicates)
        own.mistyped = list(known.mistyped)
        return own

    def __init__(
        self, domain: Domain, stated: frozenset[Signature], atoms: Sequence[tuple[Term, bool]]
    ) -> None:
        self._memo: dict[Hashable, Any] = {}
        self.hierarchy = Hierarchy(domain.types)
        self.mistyped: list[Fault] = []
        self._signatures = {
            "predicate": {one.name: one.parameters for one in domain.predicates},
            "function": {one.name: one.parameters for one in domain.functions or ()},
            "task": {one.name: one.parameters for one in domain.tasks}
            | {one.name: one.parameters for one in domain.operators},
        }
        formulas = [text for method in domain.methods for text in _conditions(method)]
        for one in domain.operators:
            formulas += [(one.precondition, False), (one._whole_effect(), True)]
        self.numerics = Numerics(
            {name: len(own) for name, own in self._signatures["function"].items()},
            self._signatures["predicate"],
            read_callbacks(domain.callbacks or {}),
            [*numeric_atoms(formulas), *atoms],
            stated,
        )
        self.types = {ANY_TYPE, *domain.types}.union(*map(type_names, domain.types.values()))
        self.is_typed = len(self.types) > 1
        # Numerals have a type of their own, unless the domain uses that name for its objects.
        typed: tuple[Any, ...] = (
            *domain.operators,
            *domain.methods,
            *domain.tasks,
            *domain.predicates,
        )
        asks = any(NUMBER_TYPE in one.parameters.values() for one in typed)
        self.has_numerals = NUMBER_TYPE not in self.types and (self.numerics.is_used or asks)
        self.numerics.is_used |= self.has_numerals
        self.types |= {NUMBER_TYPE} if self.has_numerals else set()
        self._stated: set[str] = set()  # the predicates that effects and the state name
        self.tested: set[str] = set()  # the predicates that formulas name
        self.objects = dict(domain.constants)
        self.predicates = {one.name: len(one.parameters) for one in domain.predicates}
        self.actions = {one.name: len(one.parameters) for one in domain.operators}
        self.tasks = {one.name: len(one.parameters) for one in domain.tasks}
        self._infers_predicates = not domain.predicates
        if not domain.tasks:
            for head in (parse_term(method.task) for method in domain.methods):
                self.tasks.setdefault(*signature(head))
        refuse(self._check_domain(domain))
        self.constants = tuple(self.objects)

    def remembered(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """What is worked out once for all the problems that read the domain's names alike."""
        found: Made | None = self._memo.get(key)
        if found is None:
            if len(self._memo) >= _MOST_RESULTS:
                self._memo.clear()
            found = self._memo[key] = make()
        return found

    def _check_domain(self, domain: Domain) -> Iterator[Fault]:
        place = Place(("constants", 0), "the constants", {})
        yield from self._check_types(place, domain.constants.values())
        for kind in ("predicate", "function", "task", "operator", "method"):
            names: set[str] = set()
            for index, item in enumerate(getattr(domain, f"{kind}s") or ()):
                place = Place((f"{kind}s", index), f"{kind} `{item.name}`", item.parameters)
                if item.name in names or (kind == "operator" and item.name in self.tasks):
                    other = kind if item.name in names else "compound task"
                    yield place.fault(None, f"another {other} has this name", "rename one")
                if kind in ("predicate", "function") and item.name in self.numerics.callbacks:
                    yield place.fault(None, "a callback has this name", "remove this declaration")
                if kind in ("predicate", "function") and item.name in KEYWORDS:
                    yield place.fault(None, "this name is a keyword", "rename it")
                if kind != "method" or domain.semantics != "hddl":
                    names.add(item.name)
                yield from self._check_parameters(place, item.parameters)
                if isinstance(item, Operator):
                    yield from self._check_part(place, "precondition", item.precondition)
                    yield from self._check_part(place, "effect", item.effect)
                    if item.cost is not None:
                        yield from self._numbers.of(place.within("cost"), parse_term(item.cost))
                elif isinstance(item, Method):
                    place, head = place._replace(scope=bound_variables(item)), parse_term(item.task)
                    yield from self._check_use(place, head, self.tasks, "compound task")
                    yield from self._check_method(place, item)

    @property
    def _numbers(self) -> NumericChecks:
        return NumericChecks(self.numerics, self._check_quantity, self._check_names)

    def check_problem(
        self,
        objects: Mapping[str, str],
        facts: Sequence[Term],
        root: Method,
        check: Check = never,
    ) -> None:
        """Add a problem's objects, and raise `DomainError` if it does not fit the domain."""
        for name, kind in objects.items():  # a constant that is declared again keeps its type
            known = self.objects.get(name, ANY_TYPE)
            self.objects[name] = kind if known == ANY_TYPE else either_type(known, kind)
        self.tested, self._stated = set(self.tested), set(self._stated)
        place = Place(("problem", 0), "the problem", root.parameters)
        faults = [
            *self._check_types(place, objects.values()),
            *self._check_parameters(place, root.parameters),
            *self._check_method(place, root, check),
            *self._check_facts(_novel(polled(facts, check))),
        ]
        refuse([*faults, *self.mistyped])

    def check_numbers(self, metric: str | None) -> None:
        place = Place(("problem", 0), "the problem", {})
        refuse(self._numbers.of_problem(place, metric, self.predicates, self.objects))
        if self._infers_predicates and self.numerics.callbacks:
            refuse(self._numbers.of_misspelt_calls(place, self.tested - self._stated))

    def check_facts(self, facts: Iterable[Term]) -> None:
        """Add the objects of more facts, and raise `DomainError` if those do not fit."""
        self._refuse(self._check_facts(facts))

    def check_tasks(self, root: Method) -> None:
        self._refuse(self._check_method(Place(("problem", 0), "the tasks", root.parameters), root))

    def check_effect(self, place: str, effect: Term) -> None:
        self._check_apart(place, effect, True)

    def _check_apart(self, place: str, formula: Term, is_effect: bool) -> None:
        """The names in a formula that came from planning do not become objects."""
        objects, self.objects = self.objects, cast(Any, ChainMap({}, self.objects))
        try:
            refuse(self._check_formula(Place(("plan", 0), place, {}), formula, is_effect))
        finally:
            self.objects = objects
            self.mistyped.clear()

    def _refuse(self, faults: Iterable[Fault]) -> None:
        found = list(faults)
        mistyped, self.mistyped = self.mistyped, []
        refuse([*found, *mistyped])

    def _check_facts(self, facts: Iterable[Term]) -> Iterator[Fault]:
        state = Place(("problem", 0), "the problem's state", {})
        for fact in facts:
            if not is_value(fact):
                self._stated.add(name_of(fact))
                yield from self._check_atom(state, fact)
            elif self.numerics.is_inferred and name_of(fact[1]) not in self.numerics.functions:
                yield from self._check_names(state, fact[1])
            else:
                yield from self._check_quantity(state, fact[1])

    def fits(self, name: str, kind: str) -> bool:
        """Whether a name is of a type. One that was computed need not be among the `objects`."""
        if is_point(name) and self.numerics.callbacks:
            return kind != NUMBER_TYPE
        own = self.objects.get(name) or self._undeclared_type(name)
        is_possible = name in self.objects or self.numerics.is_used
        return is_possible and own is not None and self.hierarchy.is_under(own, kind)

    def _undeclared_type(self, name: str) -> str | None:
        if self.has_numerals and number_of(name) is not None:
            return NUMBER_TYPE
        is_made = bool(self.numerics.callbacks) and is_point(name)
        return ANY_TYPE if is_made or not self.is_typed else None

    def check_condition(self, formula: Term) -> None:
        self._check_apart("a constraint of the plan", formula, False)

    def _check_method(self, place: Place, method: Method, check: Check = never) -> Iterator[Fault]:
        yield from check_network(place.owner, place.name, method)
        yield from self._check_part(place, "precondition", method.precondition)
        known = {**self.tasks, **self.actions}
        for index, subtask in enumerate(map(parse_term, polled(method.subtasks, check))):
            yield from self._check_use(place.within(f"subtask {index}"), subtask, known, "task")
        for one in method.constraints:
            if not isinstance(one, Precedence):
                own = place.within(f"{one.kind}-constraint")
                for part in polled(parts_of("and", read_formula(one.literal)), check):
                    yield from self._check_formula(own, part)

    def _check_part(self, place: Place, part: str, text: str | None) -> Iterator[Fault]:
        return self._check_formula(place.within(part), read_formula(text), part == "effect")

    def _check_types(self, place: Place, kinds: Iterable[str]) -> Iterator[Fault]:
        for name in (name for kind in dict.fromkeys(kinds) for name in type_names(kind)):
            if name not in self.types:
                cure = suggestion(name, self.types, "declare it in `types`")
                yield place.fault(name, f"unknown type `{name}`", cure)

    def _check_parameters(self, place: Place, parameters: Mapping[str, str]) -> Iterator[Fault]:
        for name in parameters:
            if not name.startswith("?"):
                cause = f"the parameter `{name}` is not a variable"
                yield place.fault(name, cause, f"write ?{name}")
        yield from self._check_types(place, parameters.values())

    def _check_use(
        self, place: Place, term: Term, arities: Mapping[str, int], kind: str
    ) -> Iterator[Fault]:
        name, given = format_term(term if isinstance(term, str) else term[0]), len(arguments(term))
        if name not in arities:
            cure = "give it an operator or a method" if kind.endswith("task") else "declare it"
            yield place.fault(term, f"unknown {kind} `{name}`", suggestion(name, arities, cure))
        elif arities[name] != given:
            sizes = f"`{name}` takes {arities[name]}, but {format_term(term)} has {given}"
            cure = "give it one argument for each parameter"
            yield place.fault(term, f"wrong arity: {sizes}", cure)
        else:
            wanted = self._signatures[kind.removeprefix("compound ")].get(name, {})
            self.mistyped += self._check_arguments(place, term, wanted.values())
        yield from self._check_names(place, term)

    def _check_arguments(self, place: Place, term: Term, kinds: Iterable[str]) -> Iterator[Fault]:
        for name, kind in zip(map(format_term, arguments(term)), kinds, strict=False):
            own = place.scope.get(name) or self.objects.get(name, kind)
            fits = self.hierarchy.overlap if is_variable(name) else self.hierarchy.is_under
            is_made = own == ANY_TYPE and self.numerics.callbacks and is_point(name)
            if not (fits(own, kind) or is_made) and self.types.issuperset(
                type_names(own) + type_names(kind)
            ):
                cause = f"wrong type: `{name}` in {format_term(term)} is `{own}`, not `{kind}`"
                yield place.fault(term, cause, "check the order and the types of the arguments")
                return

    def _check_quantity(self, place: Place, fluent: Term) -> Iterator[Fault]:
        return self._check_use(place, fluent, self.numerics.functions, "function")

    def _check_names(self, place: Place, term: Term) -> Iterator[Fault]:
        for operand in operands(term):
            if not isinstance(operand, str):
                what = f"{format_term(operand)} in {format_term(term)}"
                cure = "check the parentheses"
                yield place.fault(term, f"{what} is not an object or a variable", cure)
            elif is_variable(operand):
                if operand not in place.scope:
                    cause = f"unbound variable {operand} in {format_term(term)}"
                    yield place.fault(term, cause, f"add {operand} to the parameters")
            elif operand in self.objects:
                continue
            elif kind := self._undeclared_type(operand):
                self.objects[operand] = kind
            else:
                cure = suggestion(operand, self.objects, "declare it with its type")
                yield place.fault(term, f"unknown object `{operand}` in {format_term(term)}", cure)

    def _check_atom(self, place: Place, atom: Term) -> Iterator[Fault]:
        name = name_of(atom)
        if name in KEYWORDS or is_variable(name) or self.numerics.is_computed(atom):
            cause = f"{format_term(atom)} stands where a fact must"
            form = "(= (function object ...) number)" if name == "=" else "(predicate object ...)"
            yield place.fault(atom, cause, f"write `{form}`")
            return
        if self._infers_predicates:
            self.predicates.setdefault(name, len(arguments(atom)))
        yield from self._check_use(place, atom, self.predicates, "predicate")

    def _check_formula(
        self, place: Place, formula: Term, is_effect: bool = False
    ) -> Iterator[Fault]:
        name, parts = name_of(formula), arguments(formula)
        if len(parts) != _ARITIES.get(name, len(parts)):
            cause = f"`{name}` takes {_ARITIES[name]}, but has {len(parts)} arguments"
            yield place.fault(formula, cause, "check the parentheses")
        elif (name in NUMERIC or self.numerics.callbacks) and self._numbers.takes(place, formula):
            self.numerics.has_effect_calls |= is_effect and name in self.numerics.callbacks
            yield from self._numbers.of_leaf(place, formula, is_effect)
        elif name not in KEYWORDS:
            self.tested.add(name)
            self._stated.update([name] * is_effect)
            yield from self._check_atom(place, formula)
        elif name not in ("and", "not", "forall") and (name == "when") != is_effect:
            cause = f"`{name}` cannot stand in {'an effect' if is_effect else 'a condition'}"
            yield place.fault(formula, cause, "an effect depends on a condition by `when`")
        elif name == "not" and is_effect:
            self.tested.add(name_of(parts[0]))
            yield from self._check_atom(place, parts[0])
        elif name in QUANTIFIERS:
            try:
                declared = quantified(formula)
            except InputError as error:
                yield place.fault(formula, error.diagnostics[0].cause, error.diagnostics[0].cure)
                return
            yield from self._check_parameters(place, declared)
            inner = place._replace(scope={**place.scope, **declared})
            yield from self._check_formula(inner, parts[1], is_effect)
        elif name in ("=", "sortof"):
            yield from self._check_names(place, formula)
            yield from self._check_types(place, map(format_term, parts[2:]))
        else:
            for index, part in enumerate(parts):
                is_test = (name, index) == ("when", 0)
                yield from self._check_formula(place, part, is_effect and not is_test)
