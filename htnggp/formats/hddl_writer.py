"""Domains and problems as HDDL, or as PDDL where they have no tasks.

HDDL has no before, after or between. Where every network is totally ordered, a constraint on one
state becomes a task whose only method is empty and has the literal as its precondition. A
between-constraint that spans a subtask has no such form, and is refused.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os.path import realpath
from typing import overload

from htnggp.errors import InputError
from htnggp.files import FilePath, path_name, write_text
from htnggp.logic.arithmetic import NUMBER_TYPE, is_operation, number_of
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import (
    ANY_TYPE,
    CONNECTIVES,
    QUANTIFIERS,
    free_terms,
    free_variables,
    quantified,
    read_formula,
    type_names,
)
from htnggp.logic.terms import Term, arguments, compound, format_term, is_variable, name_of
from htnggp.model.domain import Domain, Problem
from htnggp.model.networks import bound_variables
from htnggp.model.numerics import TOTAL_COST
from htnggp.model.schemas import Schema
from htnggp.model.situation import Situation
from htnggp.model.tasks import Function, Method, Predicate, Task

_CLASSICAL = ":strips :typing :negative-preconditions"
_HIERARCHICAL = ":hierarchy :typing :negative-preconditions :method-preconditions"
_REQUIRED_BY = {
    "(forall ": ":universal-preconditions",
    "(exists ": ":existential-preconditions",
    "(or ": ":disjunctive-preconditions",
    "(imply ": ":disjunctive-preconditions",
    "(when ": ":conditional-effects",
    "(= ": ":equality",
}


def _typed(names: Mapping[str, str]) -> str:
    return " ".join(f"{name} - {kind}" for name, kind in names.items())


def _declared(names: Mapping[str, str]) -> str:
    """A type with two parents, or an object with two types, is listed once for each."""
    return " ".join(f"{name} - {one}" for name, kind in names.items() for one in type_names(kind))


def _signatures(
    declared: Sequence[Predicate | Task | Function], arities: Mapping[str, int]
) -> dict[str, dict[str, str]]:
    """The parameters of each name: as declared, or with no types if nothing is declared."""
    if declared:
        return {one.name: one.parameters for one in declared}
    return {name: {f"?x{n + 1}": ANY_TYPE for n in range(size)} for name, size in arities.items()}


@overload
def to_hddl(domain: Domain) -> str: ...


@overload
def to_hddl(domain: Domain, problem: Problem) -> tuple[str, str]: ...


def to_hddl(domain: Domain, problem: Problem | None = None) -> str | tuple[str, str]:
    """The domain as HDDL text; or, given a problem, the domain's text and the problem's.

    A classical problem and its domain are written as PDDL, and so with no methods.
    """
    if not isinstance(domain, Domain):
        raise InputError(f"expected a Domain, not {type(domain).__name__}")
    if not isinstance(problem, Problem | None):
        raise InputError(f"expected a Problem, not {type(problem).__name__}")
    if problem is not None and problem._is_classical():
        domain = domain.model_copy(update={"tasks": (), "methods": ()})
    domain_text, problem_text = hddl_texts(domain, problem)
    return domain_text if problem_text is None else (domain_text, problem_text)


def save_hddl(
    domain: Domain, problem: Problem, domain_path: FilePath, problem_path: FilePath
) -> None:
    """Write the texts of `to_hddl` to two files, which `load_hddl` reads."""
    if problem is None:
        raise InputError("expected a Problem, not None", "for a domain alone, use `to_hddl`")
    if realpath(path_name(domain_path)) == realpath(path_name(problem_path)):
        raise InputError("the domain and the problem have the same path", "give each a file")
    for path, text in zip((domain_path, problem_path), to_hddl(domain, problem), strict=True):
        write_text(path, text)


def hddl_texts(domain: Domain, problem: Problem | None = None) -> tuple[str, str | None]:
    """The domain, and the problem if one is given. The domain then has what the problem needs."""
    domain._refuse_callbacks("HDDL")
    situation = Situation(domain, problem or Problem(), is_whole=problem is not None)
    _refuse_clashes(situation)
    writer = _Writer(situation)
    problem_text = writer.problem() if problem else None
    return writer.domain(), problem_text


def _refuse_clashes(situation: Situation) -> None:
    domain, vocabulary = situation.domain, situation.vocabulary
    kinds: list[Iterable[str]] = [
        domain.types,
        situation.objects,
        vocabulary.predicates,
        [*vocabulary.tasks, *vocabulary.actions],
        [method.name for method in domain.methods],
        *(one.parameters for one in domain.operators),
        *(one.parameters for one in domain.tasks),
        *(one.parameters for one in domain.predicates),
        *map(bound_variables, domain.methods),
    ]
    for names in kinds:
        first: dict[str, str] = {}
        for name in names:
            if (other := first.setdefault(name.lower(), name)) != name:
                cause = f"HDDL ignores case, so `{other}` and `{name}` would be one name"
                raise InputError(cause, "rename one")


class _Writer:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._vocabulary = situation.vocabulary
        self._constants = situation.domain._vocabulary().objects
        self._schemas = [Schema.of(method, None) for method in situation.domain.methods]
        without_goal = situation.problem.model_copy(update={"goal": None})
        self._root = Schema.of(without_goal._as_method(), None)
        self._checks: list[Method] = []
        domain, problem = situation.domain, situation.problem
        self._is_classical = not (
            domain.methods or domain.tasks or problem.tasks or problem.constraints
        )

    def _form(self, formula: Term) -> str:
        name, parts = name_of(formula), arguments(formula)
        if name in QUANTIFIERS:
            return f"({name} ({_typed(quantified(formula))}) {self._form(parts[1])})"
        write = self._quantity if self._situation.numerics.is_computed(formula) else format_term
        return f"({' '.join([name, *map(self._form if name in CONNECTIVES else write, parts)])})"

    def _quantity(self, expression: Term) -> str:
        name, parts = name_of(expression), arguments(expression)
        if number_of(expression) is not None or is_variable(expression):
            return name
        write = self._quantity if is_operation(expression) else format_term
        return f"({' '.join([name, *map(write, parts)])})"

    def _check_task(self, schema: Schema, literal: Term) -> Term:
        """A new task whose only method is empty, and needs the literal."""
        vocabulary, objects = self._vocabulary, self._situation.objects
        taken = {*vocabulary.tasks, *vocabulary.actions, *(one.name for one in self._schemas)}
        name = f"check-{len(self._checks) + 1}"
        while {name, f"{name}-holds"} & {other.lower() for other in taken}:
            name += "x"
        types = {variable: schema.types[variable] for variable in free_variables(literal)}
        self._constants |= {one: objects[one] for one in free_terms(literal) if one in objects}
        task = compound(name, *types)
        head, test = format_term(task), format_term(literal)
        check = Method(name=f"{name}-holds", task=head, parameters=types, precondition=test)
        self._checks.append(check)
        return task

    def _compiled(self, schema: Schema) -> tuple[list[Term], dict[int, list[Term]]]:
        """Literals for the start of the network, and for each later gap between its subtasks."""
        shape, gaps = schema.shape, schema.literals_by_gap("HDDL")
        may_interleave = not all(other.shape.is_total for other in (*self._schemas, self._root))
        for number, (span, literal) in enumerate(zip(shape.spans, schema.literals, strict=True)):
            is_at_start = literal in gaps.get(0, ()) if shape.is_total else number in shape.on_entry
            if may_interleave and (not is_at_start or span.kind != "before"):
                raise InputError(
                    f"HDDL cannot express the {span.kind}-constraint {format_term(literal)} of "
                    f"`{schema.name}`, since tasks may interleave",
                    "order every network totally, or make it a precondition of an action",
                )
        return gaps.pop(0, []), gaps

    def _network(self, schema: Schema, gaps: Mapping[int, Sequence[Term]]) -> Iterator[str]:
        subtasks = []
        for gap in range(schema.shape.size + 1):
            if gaps.get(gap):
                subtasks.append(self._check_task(schema, join("and", gaps[gap])))
            subtasks += schema.subtasks[gap : gap + 1]
        labelled = " ".join(f"(t{index} {self._form(task)})" for index, task in enumerate(subtasks))
        is_total = schema.shape.is_total
        yield f":{'ordered-' if is_total else ''}subtasks ({'and ' if subtasks else ''}{labelled})"
        # In a partial order, the only check is at the start of the problem, before all else.
        checks = len(subtasks) - schema.shape.size
        orderings = [(before + checks, after + checks) for before, after in schema.shape.orderings]
        orderings += [(0, after) for after in range(1, len(subtasks)) if checks]
        if not is_total and orderings:
            pairs = " ".join(f"(< t{before} t{after})" for before, after in orderings)
            yield f":ordering (and {pairs})"

    def _method(self, schema: Schema) -> str:
        at_start, gaps = self._compiled(schema)
        conjuncts = [*parts_of("and", schema.precondition), *at_start]
        lines = [f"(:method {schema.name}", f":parameters ({_typed(schema.types)})"]
        lines.append(f":task {self._form(schema.head)}")
        sorts = [part for part in conjuncts if name_of(part) == "sortof"]
        if others := [part for part in conjuncts if part not in sorts]:
            lines.append(f":precondition {self._form(join('and', others))}")
        lines += self._network(schema, gaps)
        if sorts:
            lines.append(f":constraints {self._form(join('and', sorts))}")
        return "\n    ".join(lines) + ")"

    def domain(self) -> str:
        domain, vocabulary = self._situation.domain, self._vocabulary
        methods = [self._method(schema) for schema in self._schemas]
        methods += [self._method(Schema.of(check, None)) for check in self._checks]
        predicates = _signatures(domain.predicates, vocabulary.predicates)
        tasks = _signatures(domain.tasks, vocabulary.tasks)
        tasks |= {check.name.removesuffix("-holds"): check.parameters for check in self._checks}
        sections = [f"(:types {_declared(domain.types)})"] if domain.types else []
        if constants := self._named(self._constants):
            sections.append(f"(:constants {_declared(constants)})")
        arities = vocabulary.numerics.functions
        functions = _signatures((), arities) | _signatures(domain.functions or (), {})
        for key, names in ((":predicates", predicates), (":functions", functions)):
            if listed := [f"({f'{name} {_typed(own)}'.strip()})" for name, own in names.items()]:
                sections.append("\n    ".join([f"({key}", *listed]) + ")")
        sections += [f"(:task {name} :parameters ({_typed(own)}))" for name, own in tasks.items()]
        sections += methods
        for operator in domain.operators:
            lines = [f"(:action {operator.name}", f":parameters ({_typed(operator.parameters)})"]
            formulas = {":precondition": operator.precondition, ":effect": operator._whole_effect()}
            for key, text in formulas.items():
                lines += [f"{key} {self._form(read_formula(text))}"] if text else []
            sections.append("\n    ".join(lines) + ")")
        body = "\n  ".join(sections)
        needed = dict.fromkeys(flag for mark, flag in _REQUIRED_BY.items() if mark in body)
        if functions:
            needed[":action-costs" if set(functions) == {TOTAL_COST} else ":numeric-fluents"] = None
        requirements = " ".join([_CLASSICAL if self._is_classical else _HIERARCHICAL, *needed])
        return f"(define (domain {domain.name})\n  (:requirements {requirements})\n  {body})\n"

    def _named(self, objects: Mapping[str, str]) -> dict[str, str]:
        """The objects, but for numerals that need no declaring."""
        unlisted = NUMBER_TYPE if self._vocabulary.has_numerals else None
        return {name: kind for name, kind in objects.items() if kind != unlisted}

    def problem(self) -> str:
        situation = self._situation
        at_start, gaps = self._compiled(self._root)
        network = " ".join(self._network(self._root, {0: at_start, **gaps}))
        objects = {one: own for one, own in situation.objects.items() if one not in self._constants}
        metric, facts = situation.metric, list(situation.facts)
        unstated = metric.weights.keys() - situation.start().values.keys()
        facts += [("=", name, "0") for name in sorted(unstated)]
        sections = [
            f"(define (problem {situation.problem.name})",
            f"(:domain {situation.domain.name})",
            f"(:objects {_declared(self._named(objects))})",
        ]
        if not (self._is_classical and situation.problem.goal):
            sections.append(f"(:htn :parameters ({_typed(self._root.types)}) {network})")
        sections.append("\n    ".join(["(:init", *map(self._form, facts)]) + ")")
        if situation.problem.goal:
            sections.append(f"(:goal {self._form(read_formula(situation.problem.goal))})")
        if metric.expression:
            sections.append(f"(:metric minimize {self._quantity(metric.expression)})")
        return "\n  ".join(sections) + ")\n"
