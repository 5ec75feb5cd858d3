"""The faults that make a domain or a problem meaningless, each with its place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from htnggp.errors import Diagnostic, InputError, suggestion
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
    Term,
    arguments,
    format_term,
    is_variable,
    name_of,
    parse_term,
    signature,
    variables,
)
from htnggp.model.mistakes import NUMERIC, Hierarchy, is_arithmetic
from htnggp.model.tasks import Between, Method, Operator, Precedence, nodes_of

if TYPE_CHECKING:
    from htnggp.model.domain import Domain

Owner = tuple[str, int]  # a field of the domain or problem, and an index in it
_ARITIES = {"not": 1, "imply": 2, "when": 2, "forall": 2, "exists": 2, "=": 2, "sortof": 3}
_FAULTS_SHOWN = 10


class Fault(NamedTuple):
    owner: Owner
    place: str
    term: Term | None
    cause: str
    cure: str


class DomainError(InputError):
    """A domain's or a problem's `faults`, to which a file's reader can add lines and columns."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__([Diagnostic(f"{one.place}: {one.cause}", one.cure) for one in faults])
        self.faults = faults

    def __reduce__(self) -> tuple[type[DomainError], tuple[Sequence[Fault]]]:
        return DomainError, (self.faults,)


def refuse(faults: Iterable[Fault]) -> None:
    if found := list(dict.fromkeys(faults)):
        raise DomainError(found[:_FAULTS_SHOWN])


def execution_order(network: Method) -> list[int]:
    """The subtasks in an order that the constraints allow: as listed, if that is one."""
    orderings = network.orderings()
    for constraint in network.constraints:
        if isinstance(constraint, Between):
            orderings += product(constraint.start, constraint.end)
    if all(before < after for before, after in orderings):
        return list(range(len(network.subtasks)))
    sorter = TopologicalSorter(dict.fromkeys(range(len(network.subtasks)), ()))
    for before, after in orderings:
        sorter.add(after, before)
    return list(sorter.static_order())


def check_network(owner: Owner, place: str, network: Method) -> Iterator[Fault]:
    size = len(network.subtasks)
    for constraint in network.constraints:
        for node in nodes_of(constraint):
            if node >= size:
                cause = f"a {constraint.kind}-constraint names subtask {node}, but there are {size}"
                yield Fault(owner, place, None, cause, "count subtasks from 0")
                return
    try:
        execution_order(network)
    except CycleError as error:
        cycle = " before ".join(network.subtasks[index] for index in error.args[1])
        yield Fault(owner, place, None, f"the ordering is cyclic: {cycle}", "remove one of these")


def bound_variables(method: Method) -> dict[str, str]:
    """Each variable that the method may use, with its type."""
    conjuncts = parts_of("and", read_formula(method.precondition))
    binders = [part for part in conjuncts if name_of(part) not in KEYWORDS or name_of(part) == "="]
    return dict.fromkeys(variables(parse_term(method.task), *binders), ANY_TYPE) | method.parameters


class _Place(NamedTuple):
    owner: Owner
    name: str
    scope: Mapping[str, str]

    def fault(self, term: Term | None, cause: str, cure: str) -> Fault:
        return Fault(self.owner, self.name, term, cause, cure)

    def within(self, part: str) -> _Place:
        return self._replace(name=f"{self.name}, {part}")


def _numeric(place: _Place, atom: Term) -> Fault:
    cause = f"{format_term(atom)} is arithmetic, and numeric fluents are not supported"
    return place.fault(atom, cause, "use facts; if this is one, declare its predicate")


def _novel(facts: Iterable[Term]) -> Iterator[Term]:
    """The facts worth checking: each has some name where no earlier one of its predicate had it."""
    seen: dict[tuple[Term, int], list[set[Term]]] = {}
    for fact in facts:
        if (columns := seen.get(kind := (fact[0], len(fact)))) is None:
            columns = seen[kind] = [set() for _ in fact]
        if isinstance(fact, str) or fact[0] in NUMERIC:
            yield fact
        elif not all(map(set.__contains__, columns, fact)):
            for column, name in zip(columns, fact, strict=True):
                column.add(name)
            yield fact


class Vocabulary:
    """The names of a domain, with their arities. Making one checks the domain.

    `objects` also gathers those that a domain with no types uses without declaring them.
    Arguments of the wrong type are kept in `mistyped`, and refused with a problem, so that a saved
    domain still opens.
    """

    def __init__(self, domain: Domain) -> None:
        self.hierarchy = Hierarchy(domain.types)
        self.mistyped: list[Fault] = []
        self._signatures = {
            "predicate": {one.name: one.parameters for one in domain.predicates},
            "task": {one.name: one.parameters for one in domain.tasks}
            | {one.name: one.parameters for one in domain.operators},
        }
        self._tested: set[str] = set()
        self._stated: set[str] = set()
        self._suspects: list[tuple[_Place, Term]] = []  # atoms that may be arithmetic
        self.types = {ANY_TYPE, *domain.types}.union(*map(type_names, domain.types.values()))
        self.objects = dict(domain.constants)
        self.predicates = {one.name: len(one.parameters) for one in domain.predicates}
        self.actions = {one.name: len(one.parameters) for one in domain.operators}
        self.tasks = {one.name: len(one.parameters) for one in domain.tasks}
        self._infers_predicates = not domain.predicates
        if not domain.tasks:
            for head in (parse_term(method.task) for method in domain.methods):
                self.tasks.setdefault(*signature(head))
        refuse(self._check_domain(domain))

    def _check_domain(self, domain: Domain) -> Iterator[Fault]:
        place = _Place(("constants", 0), "the constants", {})
        yield from self._check_types(place, domain.constants.values())
        for kind in ("predicate", "task", "operator", "method"):
            names: set[str] = set()
            for index, item in enumerate(getattr(domain, f"{kind}s")):
                place = _Place((f"{kind}s", index), f"{kind} `{item.name}`", item.parameters)
                if item.name in names or (kind == "operator" and item.name in self.tasks):
                    other = kind if item.name in names else "compound task"
                    yield place.fault(None, f"another {other} has this name", "rename one")
                if kind == "predicate" and item.name in KEYWORDS:
                    yield place.fault(None, "this name is a keyword", "rename it")
                if kind != "method" or domain.semantics != "hddl":
                    names.add(item.name)
                yield from self._check_parameters(place, item.parameters)
                if isinstance(item, Operator):
                    yield from self._check_part(place, "precondition", item.precondition)
                    yield from self._check_part(place, "effect", item.effect)
                elif isinstance(item, Method):
                    place, head = place._replace(scope=bound_variables(item)), parse_term(item.task)
                    yield from self._check_use(place, head, self.tasks, "compound task")
                    yield from self._check_method(place, item)

    def check_problem(
        self, objects: Mapping[str, str], facts: Sequence[Term], root: Method
    ) -> None:
        """Add a problem's objects, and raise `DomainError` if it does not fit the domain."""
        for name, kind in objects.items():  # a constant that is declared again keeps its type
            known = self.objects.get(name, ANY_TYPE)
            self.objects[name] = kind if known == ANY_TYPE else either_type(known, kind)
        place = _Place(("problem", 0), "the problem", root.parameters)
        state = _Place(place.owner, "the problem's state", {})
        faults = [
            *self._check_types(place, objects.values()),
            *self._check_parameters(place, root.parameters),
            *self._check_method(place, root),
            *(fault for fact in _novel(facts) for fault in self._check_atom(state, fact, True)),
        ]
        sums = [one for one in self._suspects if is_arithmetic(one[1], self._tested, self._stated)]
        refuse([*faults, *self.mistyped, *(_numeric(where, atom) for where, atom in sums)])

    def check_condition(self, formula: Term) -> None:
        refuse(self._check_formula(_Place(("plan", 0), "a constraint of the plan", {}), formula))

    def _check_method(self, place: _Place, method: Method) -> Iterator[Fault]:
        yield from check_network(place.owner, place.name, method)
        yield from self._check_part(place, "precondition", method.precondition)
        known = {**self.tasks, **self.actions}
        for index, subtask in enumerate(map(parse_term, method.subtasks)):
            yield from self._check_use(place.within(f"subtask {index}"), subtask, known, "task")
        for one in method.constraints:
            if not isinstance(one, Precedence):
                yield from self._check_part(place, f"{one.kind}-constraint", one.literal)

    def _check_part(self, place: _Place, part: str, text: str | None) -> Iterator[Fault]:
        return self._check_formula(place.within(part), read_formula(text), part == "effect")

    def _check_types(self, place: _Place, kinds: Iterable[str]) -> Iterator[Fault]:
        for name in (name for kind in dict.fromkeys(kinds) for name in type_names(kind)):
            if name not in self.types:
                cure = suggestion(name, self.types, "declare it in `types`")
                yield place.fault(name, f"unknown type `{name}`", cure)

    def _check_parameters(self, place: _Place, parameters: Mapping[str, str]) -> Iterator[Fault]:
        for name in parameters:
            if not name.startswith("?"):
                cause = f"the parameter `{name}` is not a variable"
                yield place.fault(name, cause, f"write ?{name}")
        yield from self._check_types(place, parameters.values())

    def _check_use(
        self, place: _Place, term: Term, arities: Mapping[str, int], kind: str
    ) -> Iterator[Fault]:
        name, given = format_term(term if isinstance(term, str) else term[0]), len(arguments(term))
        if name not in arities:
            cure = "declare it" if kind == "predicate" else "give it an operator or a method"
            yield place.fault(term, f"unknown {kind} `{name}`", suggestion(name, arities, cure))
        elif arities[name] != given:
            sizes = f"`{name}` takes {arities[name]}, but {format_term(term)} has {given}"
            cure = "give it one argument for each parameter"
            yield place.fault(term, f"wrong arity: {sizes}", cure)
        else:
            wanted = self._signatures[kind.removeprefix("compound ")].get(name, {})
            self.mistyped += self._check_arguments(place, term, wanted.values())
        yield from self._check_operands(place, term)

    def _check_arguments(self, place: _Place, term: Term, kinds: Iterable[str]) -> Iterator[Fault]:
        for name, kind in zip(map(format_term, arguments(term)), kinds, strict=False):
            own = place.scope.get(name) or self.objects.get(name, kind)
            fits = self.hierarchy.overlap if is_variable(name) else self.hierarchy.is_under
            if not fits(own, kind) and self.types.issuperset(type_names(own) + type_names(kind)):
                cause = f"wrong type: `{name}` in {format_term(term)} is `{own}`, not `{kind}`"
                yield place.fault(term, cause, "check the order and the types of the arguments")
                return

    def _check_operands(self, place: _Place, term: Term) -> Iterator[Fault]:
        if name_of(term) == "=":
            self._suspects.append((place, term))
        for operand in operands(term):
            if not isinstance(operand, str) and name_of(term) in NUMERIC:
                yield _numeric(place, term)
            elif not isinstance(operand, str):
                what = f"{format_term(operand)} in {format_term(term)}"
                cure = "check the parentheses"
                yield place.fault(term, f"{what} is not an object or a variable", cure)
            elif is_variable(operand):
                if operand not in place.scope:
                    cause = f"unbound variable {operand} in {format_term(term)}"
                    yield place.fault(term, cause, f"add {operand} to the parameters")
            elif len(self.types) == 1:
                self.objects.setdefault(operand, ANY_TYPE)
            elif operand not in self.objects:
                cure = suggestion(operand, self.objects, "declare it with its type")
                yield place.fault(term, f"unknown object `{operand}` in {format_term(term)}", cure)

    def _check_atom(self, place: _Place, atom: Term, is_stated: bool) -> Iterator[Fault]:
        name = name_of(atom)
        (self._stated if is_stated else self._tested).add(name)
        if name in KEYWORDS or is_variable(name):
            cause = f"{format_term(atom)} stands where a fact must"
            yield place.fault(atom, cause, "write `(predicate object ...)`")
            return
        if name in NUMERIC and not self._infers_predicates and name not in self.predicates:
            yield _numeric(place, atom)
            return
        if self._infers_predicates:
            self._suspects += [(place, atom)] if name in NUMERIC else []
            self.predicates.setdefault(name, len(arguments(atom)))
        yield from self._check_use(place, atom, self.predicates, "predicate")

    def _check_formula(
        self, place: _Place, formula: Term, is_effect: bool = False
    ) -> Iterator[Fault]:
        name, parts = name_of(formula), arguments(formula)
        if len(parts) != _ARITIES.get(name, len(parts)):
            cause = f"`{name}` takes {_ARITIES[name]}, but has {len(parts)} arguments"
            yield place.fault(formula, cause, "check the parentheses")
        elif name not in KEYWORDS:
            yield from self._check_atom(place, formula, is_effect)
        elif name not in ("and", "not", "forall") and (name == "when") != is_effect:
            cause = f"`{name}` cannot stand in {'an effect' if is_effect else 'a condition'}"
            yield place.fault(formula, cause, "an effect depends on a condition by `when`")
        elif name == "not" and is_effect:
            yield from self._check_atom(place, parts[0], True)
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
            yield from self._check_operands(place, formula)
            yield from self._check_types(place, map(format_term, parts[2:]))
        else:
            for index, part in enumerate(parts):
                is_test = (name, index) == ("when", 0)
                yield from self._check_formula(place, part, is_effect and not is_test)
