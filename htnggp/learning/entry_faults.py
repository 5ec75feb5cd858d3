"""The mistakes that an edit by hand can leave in a library's entry, each with its cure."""

from __future__ import annotations

from collections.abc import Iterator, Set
from difflib import get_close_matches

from htnggp.analysis.goal_literals import GOAL_LITERAL
from htnggp.errors import Diagnostic
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import QUANTIFIERS, read_formula
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    format_term,
    is_variable,
    name_of,
    parse_term,
    signature,
    variables,
)
from htnggp.model.library import Agenda, Entry
from htnggp.model.networks import check_network
from htnggp.model.operators import LearnedOperator
from htnggp.model.tasks import Method, Precedence
from htnggp.refiners.routes import is_nearer
from htnggp.refiners.stored_methods import as_subtask
from htnggp.refiners.tasks import ACHIEVE, WIN

_Fault = tuple[str, str]  # a cause and its cure
_ARITIES = {"not": 1, "imply": 2, "forall": 2, "exists": 2, "=": 2, "distinct": 2, "true": 1}
_TESTS = ("not", "imply", "forall", "exists", "=", "distinct")


def entry_faults(entry: Entry) -> Iterator[Diagnostic]:
    checker, names = _Checker(entry), set[str]()
    found = [(f"operator `{one.name}`", checker.operator(one)) for one in entry.operators]
    for method in (*entry.methods, *entry.dropped):
        twice = [("another method has this name", "rename one")] * (method.name in names)
        found.append((f"method `{method.name}`", iter([*twice, *checker.method(method)])))
        names.add(method.name)
    if entry.agenda:
        found.append(("agenda", checker.agenda(entry.agenda)))
    for view in map(parse_term, entry.views):
        if name_of(view) != "<=" or not arguments(view):
            found.append((format_term(view), iter([("not a rule", "write `(<= HEAD BODY...)`")])))
    for place, faults in found:
        for cause, cure in dict.fromkeys(faults):
            yield Diagnostic(f"{entry.name}, {place}: {cause}", cure)


def without_faults(entry: Entry) -> Entry:
    """Learning must never write what reading would refuse, so such methods are left out."""
    checker = _Checker(entry)
    sound = {
        field: tuple(one for one in getattr(entry, field) if not any(checker.method(one)))
        for field in ("methods", "dropped")
    }
    return entry.model_copy(update=sound)


def _unknown(term: Term, known: Set[Signature], kind: str, cure: str) -> Iterator[_Fault]:
    name, arity = signature(term)
    if (name, arity) not in known:
        if others := sorted(number for other, number in known if other == name):
            cause = f"wrong arity: `{name}` takes {others[0]}, but {format_term(term)} has {arity}"
            yield cause, "give it one argument for each parameter"
        else:
            similar = get_close_matches(name, [other for other, _ in known], n=1)
            yield f"unknown {kind} `{name}`", f"did you mean `{similar[0]}`?" if similar else cure


def _bound_by(formula: Term) -> set[str]:
    name, parts = name_of(formula), [*map(_bound_by, arguments(formula))]
    if name == "and":
        return set().union(*parts)
    if name == "or":
        return set.intersection(*parts) if parts else set()
    if signature(formula) == ("=", 2) and arguments(formula[2]):  # it takes a nested term apart
        return set(variables(formula))
    return set() if name in _TESTS or is_nearer(formula) else set(variables(formula))


def _unbound(term: Term, bound: Set[str]) -> Iterator[_Fault]:
    for name in variables(term):
        if name not in bound:
            cure = "bind it in the task, or with a positive literal of the precondition"
            yield f"unbound variable {name} in {format_term(term)}", cure


class _Checker:
    def __init__(self, entry: Entry) -> None:
        pairs = (text.rpartition("/") for text in entry.predicates)
        self._predicates = {(name, int(arity)) for name, _, arity in pairs if arity.isdecimal()}
        moves = (parse_term(one.move) for one in entry.operators if one.move)
        self._moves = {signature(as_subtask(move)) for move in moves}
        heads = (parse_term(one.task) for one in (*entry.methods, *entry.dropped))
        conditions = (parts_of("and", read_formula(one.precondition)) for one in entry.methods)
        self._places = {signature(part[1]) for own in conditions for part in own if is_nearer(part)}
        self._tasks = {ACHIEVE, (WIN, 0), *map(signature, heads)}

    def operator(self, operator: LearnedOperator) -> Iterator[_Fault]:
        yield from self._condition(read_formula(operator.precondition), None)
        for change in parts_of("and", read_formula(operator.effect)):
            for keyword in ("forall", "when"):
                if signature(change) == (keyword, 2):
                    yield from self._condition(change[1], None) if keyword == "when" else ()
                    change = change[2]
            fact = change[1] if signature(change) == ("not", 1) else change
            if signature(fact) != ("true", 1):
                yield from _unknown(fact, self._predicates, "fact", "add it to `predicates`")

    def method(self, method: Method) -> Iterator[_Fault]:
        yield from ((f.cause, f.cure) for f in check_network(("methods", 0), "", method))
        task, precondition = parse_term(method.task), read_formula(method.precondition)
        bound = _bound_by(precondition).union(variables(task))
        aims = (one[1] for one in map(parse_term, method.subtasks) if signature(one) == ACHIEVE)
        places = variables(*(aim for aim in aims if signature(aim) in self._places))
        bound |= method.parameters.keys() & places  # a map settles those
        if signature(task) in self._moves or is_variable(task):
            yield f"{method.task} is not a compound task", "give the task a name of its own"
        for part in parts_of("and", precondition):
            for inner in arguments(part) if is_nearer(part) else [part]:
                yield from self._condition(inner, bound, allows_goals=True)
        for subtask in [task, *map(parse_term, method.subtasks)]:
            cure = "give it an operator or a method"
            yield from _unknown(subtask, self._tasks | self._moves, "task", cure)
            if signature(subtask) == ACHIEVE:
                yield from self._condition(subtask[1], bound)
            elif signature(subtask) in self._tasks:
                yield from _unbound(subtask, bound)
            else:
                yield from _unbound(subtask, bound.union(method.parameters))
        for constraint in method.constraints:
            if not isinstance(constraint, Precedence):
                yield from self._condition(parse_term(constraint.literal), bound)

    def agenda(self, agenda: Agenda) -> Iterator[_Fault]:
        """A name that no method has is passed over, so that a method can simply be deleted."""
        for order in agenda.orders:
            goals = [parse_term(order.first), parse_term(order.then)]
            for formula in (*goals, read_formula(order.precondition)):
                yield from self._condition(formula, _bound_by(formula).union(variables(*goals)))

    def _condition(
        self, formula: Term, bound: set[str] | None, allows_goals: bool = False
    ) -> Iterator[_Fault]:
        """With no `bound`, variables are not checked."""
        name, parts = name_of(formula), arguments(formula)
        if len(parts) != _ARITIES.get(name, len(parts)):
            yield f"`{name}` takes {_ARITIES[name]}, but has {len(parts)}", "check the parentheses"
        elif name in QUANTIFIERS:
            own = set(variables(parts[0]))
            if name == "exists" and bound is not None:
                yield from _unbound(("exists", *sorted(own)), _bound_by(parts[1]))
            yield from self._condition(
                parts[1], None if bound is None else bound | own, allows_goals
            )
        elif name in ("and", "or", "not", "imply") or (
            allows_goals and signature(formula) == (GOAL_LITERAL, 1)
        ):
            for part in parts:
                yield from self._condition(part, bound, allows_goals)
        else:
            if name not in ("=", "distinct", "true", "sortof"):
                yield from _unknown(
                    formula, self._predicates, "predicate", "add it to `predicates`"
                )
            yield from () if bound is None else _unbound(formula, bound)
