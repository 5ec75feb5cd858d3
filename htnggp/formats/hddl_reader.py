"""HDDL, the language of the planning competition's hierarchical track (Höller and others 2020).

Classical PDDL is HDDL with no tasks or methods, so this reads that too.
HDDL ignores case: each name keeps the spelling that comes first.
"""

from collections.abc import Sequence
from typing import Any

from htnggp.errors import InputError
from htnggp.files import FilePath, Source, read_source
from htnggp.formats.hddl_facts import PlainFacts
from htnggp.formats.hddl_terms import Spellings, TermReader, keyword_of
from htnggp.logic.arithmetic import NUMBER_TYPE
from htnggp.logic.clauses import join
from htnggp.logic.expressions import Expression, read_expressions
from htnggp.logic.formulas import KEYWORDS, either_type, free_variables, leaves, read_formula
from htnggp.logic.terms import Term, format_term, name_of, parse_term, variables
from htnggp.model.domain import Domain, Problem
from htnggp.model.faults import DomainError, refuse
from htnggp.model.numerics import TOTAL_COST, TOTAL_TIME
from htnggp.model.situation import Situation
from htnggp.model.tasks import Before, Function, Method, Operator, Precedence, Predicate, Task

_SUBTASKS = {":subtasks": False, ":tasks": False, ":ordered-subtasks": True, ":ordered-tasks": True}
_NETWORK = (*_SUBTASKS, ":ordering", ":order", ":constraints", ":parameters")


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
        "function": vocabulary.numerics.functions,
        "task": [*vocabulary.tasks, *vocabulary.actions],
    }
    spellings = {(kind, name.lower()): name for kind, own in names.items() for name in sorted(own)}
    return _Reader(source, spellings).problem(domain)


class _Reader(TermReader):
    def __init__(self, source: Source, spellings: Spellings) -> None:
        known = {("function", name): name for name in (TOTAL_COST, TOTAL_TIME)}
        super().__init__(source, known | spellings)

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
                    cause = f"two subtasks are labelled `{label.word}`"
                    raise self._error(label, cause, "rename one")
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
                    cause = f"no subtask is labelled `{label.word}`"
                    raise self._error(label, cause, "use a subtask's label")
            before, after = (labels[label.word.lower()] for label in pair)
            orderings.append(Precedence(before=before, after=after))
        return subtasks, orderings, bool(keys) and _SUBTASKS[keys[0]]

    def _definition(
        self, kind: str, expressions: list[Expression]
    ) -> tuple[Expression, str, list[Expression]]:
        whole, *others = expressions or [Expression(0, "")]
        if any(keyword_of(one) in ("defdomain", "defproblem") for one in (whole, *others)):
            cure = "write it in HDDL, JSON or Python"
            raise self._error(whole, "this is in the language of SHOP, which is not read", cure)
        header = whole.parts[1] if keyword_of(whole) == "define" and whole.parts[1:] else whole
        if keyword_of(header) != kind or len(header.parts) != 2:
            cure = f"begin with `(define ({kind} NAME)`"
            if keyword_of(header) in {"domain", "problem"} - {kind}:
                cure = "give the domain first, then the problem"
            raise self._error(header, f"this is not an HDDL {kind}", cure)
        if others:
            cure = "a `)` closes it too early"
            raise self._error(others[0], "text after the end of `define`", cure)
        return whole, self._name(kind, header.parts[1]), list(whole.parts[2:])

    def domain(self) -> Domain:
        whole, name, sections = self._definition("domain", read_expressions(self._source))
        lists: dict[str, Any] = {"predicates": [], "tasks": [], "operators": [], "methods": []}
        names: dict[str, list[Expression]] = {":types": [], ":constants": [], ":requirements": []}
        # Methods come last, so that names get the spelling of their declarations.
        for section in sorted(sections, key=lambda section: keyword_of(section) == ":method"):
            keyword, parts = keyword_of(section), self._group(section)[1:]
            if keyword in names:
                names[keyword] += parts
                if keyword != ":requirements":
                    self._typed("type" if keyword == ":types" else "object", parts)
            elif keyword == ":predicates":
                for item in parts:
                    self._begin("predicates", lists, item)
                    first, *rest = self._group(item) or [item]
                    with self._located(item):
                        title, parameters = (
                            self._name("predicate", first),
                            self._typed("object", rest),
                        )
                        _declare(lists["predicates"], Predicate(name=title, parameters=parameters))
            elif keyword == ":functions":
                self._functions(lists, parts)
            elif keyword in (":task", ":action", ":method") and parts:
                field = {":task": "tasks", ":action": "operators", ":method": "methods"}[keyword]
                self._begin(field, lists, section)
                with self._located(section):
                    lists[field].append(self._declaration(keyword, section))
            else:
                raise self._unsupported(section)
        with self._located(whole):
            types = self._typed("type", names[":types"])
            constants = self._typed("object", names[":constants"])
            methods = lists["methods"]
            is_plain = len({one.name for one in methods if not one.precondition}) == len(methods)
            lists["semantics"] = None if is_plain else "hddl"
            domain = Domain(name=name, types=types, constants=constants, **lists)
            refuse(domain._vocabulary().mistyped)
            return domain

    def _functions(self, lists: dict[str, Any], parts: Sequence[Expression]) -> None:
        for item in parts:
            if item.word.lower().removeprefix("-") in ("", NUMBER_TYPE) and item.word:
                continue
            if item.word or not item.parts:
                cause = f"a function's value is a number, not `{item.word or '()'}`"
                raise self._error(item, cause, "use a predicate for a relation between objects")
            lists.setdefault("functions", [])
            self._begin("functions", lists, item)
            with self._located(item):
                name, given = self._name("function", item.parts[0]), item.parts[1:]
                function = Function(name=name, parameters=self._typed("object", given))
                lists["functions"].append(function)

    def _metric(self, section: Expression) -> str:
        """What is to be made least."""
        direction = section.parts[1].word.lower() if len(section.parts) == 3 else None
        if direction not in ("minimize", "maximize"):
            cure = "write `(:metric minimize (total-cost))`"
            raise self._error(section, "this is not a metric", cure)
        metric = self._quantity(section.parts[2])
        return format_term(metric if direction == "minimize" else ("-", metric))

    def _begin(self, field: str, lists: dict[str, list[Any]], section: Expression) -> None:
        self._owner = field, len(lists[field])
        self._offsets[self._owner, None] = section.offset

    def _unsupported(self, section: Expression) -> InputError:
        cure = "time and derived predicates are not supported; else check the parentheses"
        return self._error(section, f"cannot read the section `{keyword_of(section) or '('}`", cure)

    def _declaration(self, keyword: str, section: Expression) -> Task | Operator | Method:
        _, title, *parts = section.parts
        if keyword == ":method":
            return self._method(self._name("method", title), section)
        fields = self._fields(parts, (":parameters", ":precondition", ":effect"))
        name, parameters = self._name("task", title), self._parameters(fields)
        precondition = _text(self._formula(fields.get(":precondition")))
        effect = _text(self._formula(fields.get(":effect")))
        if keyword == ":action":
            return Operator(
                name=name, parameters=parameters, precondition=precondition, effect=effect
            )
        if precondition or effect:
            cause = f"the compound task `{name}` has a precondition or an effect"
            raise self._error(section, cause, "move it to the task's methods or actions")
        return Task(name=name, parameters=parameters)

    def _method(self, name: str, section: Expression) -> Method:
        fields = self._fields(section.parts[2:], (":task", ":precondition", *_NETWORK))
        if ":task" not in fields:
            cure = "name the task that it refines"
            raise self._error(section, f"method `{name}` has no `:task`", cure)
        parameters, task = self._parameters(fields), self._atom("task", fields[":task"])
        conditions = fields.get(":precondition"), fields.get(":constraints")
        precondition = join("and", map(self._formula, conditions))
        for variable in (*variables(task), *free_variables(precondition)):
            if variable not in parameters:  # our own methods would bind it, but HDDL's must not
                place = Expression(self._offsets[self._owner, variable], variable)
                cause = f"method `{name}`: unbound variable {variable}"
                raise self._error(place, cause, f"add {variable} to the parameters")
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

    def _state(self, plain: PlainFacts, literals: Sequence[Expression]) -> tuple[str, ...]:
        """The facts that hold. What is not listed is false, so a negated fact adds nothing."""
        listed = [one for one in literals if keyword_of(one) != "not" or len(one.parts) != 2]
        facts = self._facts(plain.listed(self._source.text))
        facts += [self._atom("predicate", one) for one in listed]
        true = set(facts)
        for one in literals:
            if keyword_of(one) == "not" and self._atom("predicate", one.parts[-1]) in true:
                raise self._error(one, "this fact is listed as both true and false", "keep one")
        return tuple(map(format_term, facts))

    def problem(self, domain: Domain) -> Problem:
        plain = PlainFacts.of(self._source.text)
        whole, name, sections = self._definition("problem", plain.other_expressions(self._source))
        self._owner = ("problem", 0)
        given: dict[str, Sequence[Expression]] = {}
        metric = None
        for section in sections:
            keyword = keyword_of(section)
            if keyword == ":metric" and metric is None:
                metric = self._metric(section)
                continue
            if keyword not in (":domain", ":requirements", ":objects", ":htn", ":init", ":goal"):
                raise self._unsupported(section)
            given[keyword] = [*given.get(keyword, ()), *section.parts[1:]]
            if keyword == ":htn":
                self._offsets[self._owner, None] = section.offset
        if plain.end and all(section.offset != plain.section for section in sections):
            cause, cure = "this `:init` is inside another section", "close that one before it"
            raise self._error(Expression(plain.section, ""), cause, cure)
        if ":htn" not in given and domain.methods:
            raise self._error(whole, "the problem has no tasks", "add an `(:htn ...)` section")
        if ":htn" not in given and not given.get(":goal"):
            raise self._error(whole, "the problem has no goal", "add a `(:goal ...)` section")
        objects = self._typed("object", given.get(":objects", ()))
        fields = self._fields(given.get(":htn", ()), _NETWORK)
        parameters = self._parameters(fields)
        tasks, orderings, ordered = self._network(fields)
        limits = _text(self._formula(fields.get(":constraints")))
        with self._located(whole):
            state = self._state(plain, given.get(":init", ()))
            goal = join("and", map(self._formula, given.get(":goal", ())))
            problem = Problem(
                name=name,
                objects=objects,
                state=state,
                parameters=parameters,
                tasks=tuple(map(format_term, tasks)),
                constraints=(*orderings, *([Before(literal=limits)] if limits else [])),
                ordered=ordered,
                goal=_text(goal) if ":htn" in given else format_term(goal),
                metric=metric,
            )
            meant = [part for part in given.get(":domain", ()) if part.word]
            try:
                Situation(domain, problem)
            except DomainError:
                # Many published problems misname their domain, so only a misfit makes it a fault.
                is_misnamed = meant and meant[0].word.lower() != domain.name.lower()
                if is_misnamed and _is_foreign(problem, domain):
                    cause = f"this problem is for the domain `{meant[0].word}`, not `{domain.name}`"
                    raise self._error(meant[0], cause, "give that domain") from None
                raise
        return problem


def _declare(predicates: list[Predicate], new: Predicate) -> None:
    """Add a predicate. One that is declared again with other types takes either."""
    for index, old in enumerate(predicates):
        if old.name == new.name and len(old.parameters) == len(new.parameters):
            kinds = map(either_type, old.parameters.values(), new.parameters.values())
            parameters = dict(zip(old.parameters, kinds, strict=True))
            predicates[index] = Predicate(name=old.name, parameters=parameters)
            return
    predicates.append(new)


def _is_foreign(problem: Problem, domain: Domain) -> bool:
    known = domain._vocabulary()
    if problem._is_classical():
        wanted = (name_of(atom) for atom, _ in leaves(read_formula(problem.goal)))
        return not known.predicates.keys() >= {name for name in wanted if name not in KEYWORDS}
    names = {name_of(parse_term(task)) for task in problem.tasks}
    return names.isdisjoint([*known.tasks, *known.actions])


def _text(formula: Term) -> str | None:
    return None if formula == "and" else format_term(formula)
