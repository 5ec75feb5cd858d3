"""HDDL, the language of the planning competition's hierarchical track (Höller and others 2020).

HDDL ignores case: each name keeps the spelling that comes first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from htnggp.errors import Diagnostic, InputError
from htnggp.files import FilePath, Source, read_source
from htnggp.htn.domain import Domain, Problem
from htnggp.htn.formulas import (
    ANY_TYPE,
    CONNECTIVES,
    KEYWORDS,
    QUANTIFIERS,
    free_variables,
    typed_list,
)
from htnggp.htn.models import Before, Method, Operator, Precedence, Predicate, Task
from htnggp.htn.situation import Situation
from htnggp.htn.validation import DomainError, Owner
from htnggp.logic.clauses import join
from htnggp.logic.expressions import Expression, read_expressions
from htnggp.logic.terms import Term, compound, format_term, name_of, parse_term, variables

_SUBTASKS = {":subtasks": False, ":tasks": False, ":ordered-subtasks": True, ":ordered-tasks": True}
_NETWORK = (*_SUBTASKS, ":ordering", ":order", ":constraints", ":parameters")
_NUMERIC = ("increase", "decrease", "assign", "<", ">", "<=", ">=")

Spellings = dict[tuple[str, str], str]


def load_hddl(domain: FilePath, problem: FilePath) -> tuple[Domain, Problem]:
    """Read an HDDL domain and one of its problems."""
    model = read_domain(read_source(domain))
    return model, read_problem(read_source(problem), model)


def read_domain(source: Source) -> Domain:
    return _Reader(source, {}).domain()


def read_problem(source: Source, domain: Domain) -> Problem:
    vocabulary = domain._vocabulary()
    names = {
        "type": vocabulary.types,
        "object": vocabulary.objects,
        "predicate": vocabulary.predicates,
        "task": [*vocabulary.tasks, *vocabulary.actions],
    }
    spellings = {(kind, name.lower()): name for kind, own in names.items() for name in sorted(own)}
    return _Reader(source, spellings).problem(domain)


class _Reader:
    def __init__(self, source: Source, spellings: Spellings) -> None:
        self._source = source
        self._spellings = {**spellings, ("type", ANY_TYPE): ANY_TYPE}
        self._owner: Owner = ("", 0)
        self._offsets: dict[tuple[Owner, Term | None], int] = {}

    def _error(self, expression: Expression, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, self._source.position(expression.offset))

    @contextmanager
    def _located(self, whole: Expression) -> Iterator[None]:
        """Give the faults that the models find a line and a column."""
        try:
            yield
        except DomainError as error:
            faults = []
            for owner, place, term, cause, cure in error.faults:
                offset = self._offsets.get(
                    (owner, term), self._offsets.get((owner, None), whole.offset)
                )
                faults.append(Diagnostic(f"{place}: {cause}", cure, self._source.position(offset)))
            raise InputError(faults) from None
        except InputError as error:
            if error.diagnostics[0].position:
                raise
            raise self._error(
                whole, error.diagnostics[0].cause, error.diagnostics[0].cure
            ) from None

    def _note(self, term: Term, expression: Expression) -> Term:
        self._offsets.setdefault((self._owner, term), expression.offset)
        return term

    def _name(self, kind: str, expression: Expression) -> str:
        word = expression.word
        if not word or word.startswith(":"):
            raise self._error(expression, "a name must stand here", "check the parentheses")
        self._note(self._spellings.setdefault((kind, word.lower()), word), expression)
        return self._spellings[kind, word.lower()]

    def _group(self, expression: Expression) -> Sequence[Expression]:
        if expression.word:
            cause = f"`{expression.word}` stands where a list must"
            raise self._error(expression, cause, "check the parentheses")
        return expression.parts

    def _items(self, expression: Expression | None) -> Sequence[Expression]:
        """`()`, one item, or `(and item ...)`."""
        if expression is None or not self._group(expression):
            return ()
        return expression.parts[1:] if _keyword(expression) == "and" else [expression]

    def _typed_words(self, kind: str, parts: Sequence[Expression]) -> list[Term]:
        words: list[Term] = []
        for part in parts:
            if words[-1:] != ["-"]:
                words.append(self._name(kind, part))
            elif _keyword(part) == "either":
                words.append(join("either", [self._name("type", one) for one in part.parts[1:]]))
            else:
                words.append(self._name("type", part))
        return words

    def _typed(self, kind: str, parts: Sequence[Expression]) -> dict[str, str]:
        with self._located(parts[0] if parts else Expression(0, "")):
            return typed_list(self._typed_words(kind, parts))

    def _atom(self, kind: str, expression: Expression) -> Term:
        if not self._group(expression):
            raise self._error(
                expression, f"a {kind} must stand here", "write `(name argument ...)`"
            )
        name, *rest = expression.parts
        if name.word.lower() in _NUMERIC or (
            name.word == "=" and not all(part.word for part in rest)
        ):
            raise self._error(expression, "numeric fluents are not supported", "remove them")
        terms = [self._name("object", part) for part in rest]
        return self._note(compound(self._name(kind, name), *terms), expression)

    def _formula(self, expression: Expression | None) -> Term:
        if expression is None or not self._group(expression):
            return "and"
        keyword, parts = _keyword(expression), expression.parts[1:]
        if keyword in CONNECTIVES:
            formula = compound(keyword, *map(self._formula, parts))
        elif keyword in QUANTIFIERS and len(parts) == 2:
            declared = tuple(self._typed_words("object", self._group(parts[0])))
            body = self._formula(parts[1])
            formula = (
                (keyword, declared if declared[1:] else declared[0], body) if declared else body
            )
        elif keyword == "sortof":
            formula = compound(keyword, *self._typed_words("object", parts))
        elif keyword in KEYWORDS and keyword != "=":
            raise self._error(
                expression, f"`{keyword}` takes variables and a formula", "check the parentheses"
            )
        else:
            return self._atom("predicate", expression)
        return self._note(formula, expression)

    def _fields(self, parts: Sequence[Expression], allowed: Sequence[str]) -> dict[str, Expression]:
        fields = {}
        for index in range(0, len(parts), 2):
            key = parts[index].word.lower()
            if key not in allowed or key in fields or index + 1 == len(parts):
                problem = (
                    "unexpected" if key not in allowed else "repeated" if key in fields else "empty"
                )
                cure = f"give each of {' '.join(allowed)} at most once, with a value"
                raise self._error(parts[index], f"{problem} `{parts[index].word or '('}`", cure)
            fields[key] = parts[index + 1]
        return fields

    def _parameters(self, fields: dict[str, Expression]) -> dict[str, str]:
        given = fields.get(":parameters")
        return self._typed("object", self._group(given)) if given else {}

    def _network(self, fields: dict[str, Expression]) -> tuple[list[Term], list[Precedence], bool]:
        keys = [key for key in fields if key in _SUBTASKS]
        if len(keys) > 1:
            raise self._error(fields[keys[1]], "a second list of subtasks", "keep one")
        subtasks: list[Term] = []
        labels: dict[str, int] = {}
        for item in self._items(fields[keys[0]] if keys else None):
            if len(self._group(item)) == 2 and not item.parts[1].word:
                label, item = item.parts
                if labels.setdefault(label.word.lower(), len(subtasks)) != len(subtasks):
                    raise self._error(
                        label, f"two subtasks are labelled `{label.word}`", "rename one"
                    )
            subtasks.append(self._atom("task", item))
        if ":ordering" in fields and ":order" in fields:
            raise self._error(fields[":order"], "a second list of orderings", "keep one")
        orderings = []
        for item in self._items(fields.get(":ordering", fields.get(":order"))):
            pair = [part for part in self._group(item) if part.word != "<"]
            if len(pair) != 2 or len(item.parts) != 3:
                raise self._error(item, "this is not an ordering", "write `(< first second)`")
            for label in pair:
                if label.word.lower() not in labels:
                    raise self._error(
                        label, f"no subtask is labelled `{label.word}`", "use a subtask's label"
                    )
            before, after = (labels[label.word.lower()] for label in pair)
            orderings.append(Precedence(before=before, after=after))
        return subtasks, orderings, bool(keys) and _SUBTASKS[keys[0]]

    def _definition(self, kind: str) -> tuple[Expression, str, list[Expression]]:
        whole, *others = read_expressions(self._source) or [Expression(0, "")]
        header = whole.parts[1] if _keyword(whole) == "define" and whole.parts[1:] else whole
        if _keyword(header) != kind or len(header.parts) != 2:
            is_other = _keyword(header) in ("domain", "problem") and _keyword(header) != kind
            cure = (
                "give the domain first, then the problem"
                if is_other
                else f"begin with `(define ({kind} NAME)`"
            )
            raise self._error(header, f"this is not an HDDL {kind}", cure)
        if others:
            raise self._error(
                others[0], "text after the end of `define`", "a `)` closes it too early"
            )
        return whole, self._name(kind, header.parts[1]), list(whole.parts[2:])

    def domain(self) -> Domain:
        whole, name, sections = self._definition("domain")
        lists: dict[str, Any] = {
            "predicates": [],
            "tasks": [],
            "operators": [],
            "methods": [],
        }
        names: dict[str, list[Expression]] = {":types": [], ":constants": [], ":requirements": []}
        # Methods come last, so that names get the spelling of their declarations.
        for section in sorted(sections, key=lambda section: _keyword(section) == ":method"):
            keyword, parts = _keyword(section), self._group(section)[1:]
            if keyword in names:
                names[keyword] += parts
                self._typed(
                    "type" if keyword == ":types" else "object",
                    parts if keyword != ":requirements" else (),
                )
            elif keyword == ":predicates":
                for item in parts:
                    self._begin("predicates", lists, item)
                    first, *rest = self._group(item) or [item]
                    with self._located(item):
                        predicate = Predicate(
                            name=self._name("predicate", first),
                            parameters=self._typed("object", rest),
                        )
                    lists["predicates"].append(predicate)
            elif keyword in (":task", ":action", ":method") and parts:
                field = {":task": "tasks", ":action": "operators", ":method": "methods"}[keyword]
                self._begin(field, lists, section)
                with self._located(section):
                    lists[field].append(self._declaration(keyword, section))
            else:
                raise self._unsupported(section)
        with self._located(whole):
            types, constants = (
                self._typed("type", names[":types"]),
                self._typed("object", names[":constants"]),
            )
            return Domain(name=name, types=types, constants=constants, **lists)

    def _begin(self, field: str, lists: dict[str, list[Any]], section: Expression) -> None:
        self._owner = field, len(lists[field])
        self._offsets[self._owner, None] = section.offset

    def _unsupported(self, section: Expression) -> InputError:
        cure = "numbers, time and derived predicates are not supported; else check the parentheses"
        return self._error(section, f"cannot read the section `{_keyword(section) or '('}`", cure)

    def _declaration(self, keyword: str, section: Expression) -> Task | Operator | Method:
        _, title, *parts = section.parts
        if keyword == ":method":
            return self._method(self._name("method", title), section)
        more = (":precondition", ":effect") if keyword == ":action" else ()
        fields = self._fields(parts, (":parameters", *more))
        name, parameters = self._name("task", title), self._parameters(fields)
        if keyword == ":task":
            return Task(name=name, parameters=parameters)
        precondition, effect = (
            _text(self._formula(fields.get(key))) for key in (":precondition", ":effect")
        )
        return Operator(name=name, parameters=parameters, precondition=precondition, effect=effect)

    def _method(self, name: str, section: Expression) -> Method:
        fields = self._fields(section.parts[2:], (":task", ":precondition", *_NETWORK))
        if ":task" not in fields:
            raise self._error(
                section, f"method `{name}` has no `:task`", "name the task that it refines"
            )
        parameters, task = self._parameters(fields), self._atom("task", fields[":task"])
        precondition = join(
            "and", [self._formula(fields.get(key)) for key in (":precondition", ":constraints")]
        )
        for variable in (*variables(task), *free_variables(precondition)):
            if variable not in parameters:  # our own methods would bind it, but HDDL's must not
                place = Expression(self._offsets[self._owner, variable], variable)
                raise self._error(
                    place,
                    f"method `{name}`: unbound variable {variable}",
                    f"add {variable} to the parameters",
                )
        subtasks, orderings, ordered = self._network(fields)
        return Method(
            name=name,
            task=format_term(task),
            parameters=parameters,
            precondition=_text(precondition),
            subtasks=tuple(map(format_term, subtasks)),
            constraints=tuple(orderings),
            ordered=ordered,
        )

    def problem(self, domain: Domain) -> Problem:
        whole, name, sections = self._definition("problem")
        self._owner = ("problem", 0)
        given: dict[str, Sequence[Expression]] = {}
        for section in sections:
            keyword = _keyword(section)
            if keyword not in (":domain", ":requirements", ":objects", ":htn", ":init", ":goal"):
                raise self._unsupported(section)
            given[keyword] = [*given.get(keyword, ()), *section.parts[1:]]
            if keyword == ":htn":
                self._offsets[self._owner, None] = section.offset
        if ":htn" not in given:
            raise self._error(whole, "the problem has no tasks", "add an `(:htn ...)` section")
        objects = self._typed("object", given.get(":objects", ()))
        fields = self._fields(given[":htn"], _NETWORK)
        parameters = self._parameters(fields)
        tasks, orderings, ordered = self._network(fields)
        limits = _text(self._formula(fields.get(":constraints")))
        with self._located(whole):
            problem = Problem(
                name=name,
                objects=objects,
                state=tuple(
                    format_term(self._atom("predicate", fact)) for fact in given.get(":init", ())
                ),
                parameters=parameters,
                tasks=tuple(map(format_term, tasks)),
                constraints=(*orderings, *([Before(literal=limits)] if limits else [])),
                ordered=ordered,
                goal=_text(join("and", map(self._formula, given.get(":goal", ())))),
            )
            meant = [part for part in given.get(":domain", ()) if part.word]
            try:
                Situation(domain, problem)
            except DomainError:
                # Many published problems misname their domain, so only a misfit makes it a fault.
                if (
                    meant
                    and meant[0].word.lower() != domain.name.lower()
                    and _is_foreign(problem, domain)
                ):
                    cause = f"this problem is for the domain `{meant[0].word}`, not `{domain.name}`"
                    raise self._error(meant[0], cause, "give that domain") from None
                raise
        return problem


def _is_foreign(problem: Problem, domain: Domain) -> bool:
    known = domain._vocabulary()
    names = {name_of(parse_term(task)) for task in problem.tasks}
    return names.isdisjoint([*known.tasks, *known.actions])


def _keyword(expression: Expression) -> str:
    return expression.parts[0].word.lower() if expression.parts else ""


def _text(formula: Term) -> str | None:
    return None if formula == "and" else format_term(formula)
