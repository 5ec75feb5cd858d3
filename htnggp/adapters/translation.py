"""Writes a library entry's operators and methods in the terms of a plain HTN domain.

An action is a move, with the same name and arguments. Each kind of `achieve` becomes a task of its
own, views are replaced by their rules, and goals become facts. Other planners cannot protect a
condition while a subtask runs, so every network is put in its listed order, and a protected
condition is checked after each subtask that it spans.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from htnggp.adapters.plain_methods import (
    aim_of,
    finds_routes,
    fitted,
    flat_arguments,
    own_methods,
    plain_methods,
    shape_of,
    uses_agenda,
)
from htnggp.analysis.goal_literals import GOAL_LITERAL
from htnggp.errors import InputError
from htnggp.formats.gdl.keywords import LEGAL, TRUE
from htnggp.logic.clauses import join, negate, parts_of
from htnggp.logic.formulas import ANY_TYPE, CONNECTIVES, QUANTIFIERS, changes, leaves, read_formula
from htnggp.logic.patterns import Values, existential, free_variables, words_of
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    parse_term,
    signature,
    substitute,
    subterms,
    unused_name,
    variables,
)
from htnggp.model.domain import Domain
from htnggp.model.library import Entry
from htnggp.model.operators import LearnedOperator
from htnggp.model.schemas import Schema
from htnggp.model.tasks import After, Method, Operator
from htnggp.refiners.routes import is_nearer
from htnggp.refiners.stored_methods import as_move
from htnggp.refiners.tasks import ACHIEVE, WIN


def _typed(names: Sequence[str]) -> dict[str, str]:
    return dict.fromkeys(names, ANY_TYPE)


class Translation:
    """Writes one game's entry as a domain.

    `atoms` are the relations that it has mentioned, and `goals` the predicates that state goals.
    """

    def __init__(self, entry: Entry, rules: Sequence[Term]) -> None:
        self.atoms: set[Signature] = set()
        self.goals: set[Signature] = set()
        self._entry = entry
        self._rules: dict[Signature, list[Term]] = {}
        for rule in rules:
            self._rules.setdefault(signature(rule[1]), []).append(rule)
        texts = [text for one in entry.operators for text in (one.precondition, one.effect)]
        parts = (part for text in texts for part in subterms(read_formula(text)))
        # A library writes `true` only where a relation has the fact's name.
        self._marked = {signature(part[1]) for part in parts if signature(part) == TRUE}
        self._moves: dict[Signature, list[LearnedOperator]] = {}
        for one in entry.operators:
            if one.move:
                self._moves.setdefault(signature(parse_term(one.move)), []).append(one)
        self._names: dict[tuple[str, object], str] = {("task", (WIN, 0)): WIN}
        self._aims: dict[Term, Term] = {}
        self._choices: list[Method] = []
        self._numbers = count(1)

    def keep_names(self, domain: Domain) -> None:
        """Leaves the domain's predicates and actions their names, which nothing new may take."""
        for kind in domain._vocabulary().predicates.items():
            self._names["atom", (False, kind)] = kind[0]
        for kind in self._moves:
            self._names["task", ("move", kind)] = kind[0]

    def _name(self, kind: str, key: object, wanted: str) -> str:
        if (kind, key) not in self._names:
            taken = {name for (other, _), name in self._names.items() if other == kind}
            self._names[kind, key] = unused_name(wanted, taken)
        return self._names[kind, key]

    def _apart(self, *terms: Term) -> Values:
        number = next(self._numbers)
        return {name: f"{name}-v{number}" for name in variables(*terms)}

    def condition(self, formula: Term, as_rule: bool = False, within: Sequence[Term] = ()) -> Term:
        """A condition in the domain's names. `within` are the views that are being replaced.

        `as_rule` reads it as the rules do, and not as a library does.
        """
        name, parts = name_of(formula), arguments(formula)
        if name in QUANTIFIERS:
            return name, tuple(variables(parts[0])), self.condition(parts[1], as_rule, within)
        if name in CONNECTIVES:
            return compound(name, *(self.condition(part, as_rule, within) for part in parts))
        if name in ("=", "distinct"):
            return formula if name == "=" else ("not", ("=", *flat_arguments(formula)))
        if name == "sortof" and len(parts) == 3 and parts[1] == "-":
            return formula
        if signature(formula) == (GOAL_LITERAL, 1) and not is_variable(parts[0]):
            pattern, given = shape_of(parts[0])
            fact = compound(self._name("atom", pattern, f"goal-{words_of(pattern)}"), *given)
            self.goals.add(signature(fact))
            return fact
        if signature(formula) in self._rules:
            return self._view(formula, within)
        atom = parts[0] if signature(formula) == TRUE else formula
        kind = signature(atom)
        is_marked = atom is not formula and (kind in self._marked or not as_rule)
        self.atoms.update([kind] if atom is formula else [])
        return compound(self._name("atom", (is_marked, kind), kind[0]), *flat_arguments(atom))

    def _view(self, atom: Term, within: Sequence[Term]) -> Term:
        if signature(atom) in (LEGAL, *map(signature, within)):
            what = f"`{name_of(atom)}`, which is recursive or about moves"
            raise InputError(f"an HTN domain cannot express {what}")
        cases = []
        for rule in self._rules[signature(atom)]:
            head, *body = arguments(substitute(rule, self._apart(rule)))
            values, tests = fitted(flat_arguments(head), flat_arguments(atom))
            if all(map(variables, tests)):  # else two constants differ
                inner = [*within, atom]
                body = [self.condition(substitute(part, values), True, inner) for part in body]
                cases.append(existential([*tests, *body], variables(atom)))
        return join("or", cases)

    def _case(self, operator: LearnedOperator, given: Sequence[Term]) -> tuple[list[Term], Term]:
        """Its conditions and its effect, for a move with these arguments."""
        move = parse_term(operator.move or "event")
        whole: Term = "case", move, *map(read_formula, (operator.precondition, operator.effect))
        own = self._apart(whole)
        values, tests = fitted(flat_arguments(substitute(move, own)), given)
        _, precondition, effect = arguments(substitute(substitute(whole, own), values))
        return [*tests, *parts_of("and", self.condition(precondition))], effect

    def _action(self, kind: Signature) -> Operator:
        operators = self._moves[kind]
        names = variables(parse_term(operators[0].move or ""))
        names = names if len(names) == kind[1] else [f"?x{n + 1}" for n in range(kind[1])]
        cases = [self._case(one, tuple(names)) for one in operators]
        # The agenda ignores events too. A ticking clock would hide every loop from a planner.
        ticking = () if uses_agenda(self._entry) else self._entry.operators
        events = [self._case(one, ()) for one in ticking if not one.move]
        effects: list[Term] = []
        for number, (conditions, effect) in enumerate([*cases, *events]):
            hidden = set(free_variables(join("and", conditions))).difference(names)
            for _, test, atom, adds in changes(_unquantified(effect)):
                change = self.condition(atom if adds else ("not", atom))
                tests = [*parts_of("and", self.condition(test))]
                is_sure = number == 0 and len(cases) == 1
                if not is_sure or hidden.intersection(variables(change, *tests)):
                    tests = [*conditions, *tests]
                change = ("when", join("and", tests), change) if tests else change
                each = tuple(name for name in free_variables(atom, *tests) if name not in names)
                effects.append(("forall", each, change) if each else change)
        precondition = join("or", [existential(conditions, names) for conditions, _ in cases])
        return Operator(
            name=self._name("task", ("move", kind), kind[0]),
            parameters=_typed(names),
            precondition=None if precondition == "and" else format_term(precondition),
            effect=format_term(join("and", effects)) if effects else None,
        )

    def _task(self, task: Term) -> Term:
        if signature(task) != ACHIEVE:
            return compound(
                self._name("task", signature(task), name_of(task)), *flat_arguments(task)
            )
        pattern, given = shape_of(task[1])
        name = self._name("task", (ACHIEVE, pattern), f"achieve-{words_of(pattern)}")
        self._aims[compound(name, *free_variables(pattern))] = pattern
        return compound(name, *given)

    def _subtask(self, task: Term, bound: Sequence[str]) -> Term:
        """A move with open arguments gets a task of its own, which binds them when it is due."""
        move = as_move(task)
        if signature(task) in (ACHIEVE, (WIN, 0)) or signature(move) not in self._moves:
            return self._task(task)
        name = self._name("task", ("move", signature(move)), name_of(move))
        action = compound(name, *flat_arguments(move))
        if set(bound).issuperset(variables(move)):
            return action
        name = self._name("task", len(self._choices), f"some-{name_of(move)}")
        head = compound(name, *(one for one in variables(move) if one in bound))
        for operator in self._moves[signature(move)]:
            conditions = join("and", self._case(operator, arguments(move))[0])
            self._choices.append(self._written(f"do-{name}", head, conditions, [action]))
        return head

    def _written(
        self,
        name: str,
        task: Term,
        precondition: Term,
        subtasks: Sequence[Term] = (),
        checks: Sequence[After] = (),
    ) -> Method:
        head = list(arguments(task))
        for place, term in enumerate(head):
            if not is_variable(term):  # some HDDL readers take only variables there
                head[place] = unused_name("?given", variables(*head, precondition, *subtasks))
                precondition = join(
                    "and", [("=", head[place], term), *parts_of("and", precondition)]
                )
        task = compound(name_of(task), *head)
        return Method(
            name=self._name("task", ("method", next(self._numbers)), name),
            task=format_term(task),
            parameters=_typed([*variables(task, *subtasks), *free_variables(precondition)]),
            precondition=None if precondition == "and" else format_term(precondition),
            subtasks=tuple(map(format_term, subtasks)),
            constraints=tuple(checks),
        )

    def _method(self, method: Method) -> Method:
        schema = Schema.of(method, None)
        conditions = [*parts_of("and", schema.precondition)]
        conditions += [negate(schema.head[1])] if signature(schema.head) == ACHIEVE else []
        checks = []
        for done, literal in dict.fromkeys(_checkpoints(schema)):
            if done:
                text = format_term(self.condition(literal))
                checks.append(After(nodes=(done - 1,), literal=text))
            else:
                conditions.append(literal)
        precondition = self.condition(join("and", dict.fromkeys(conditions)))
        task = self._task(schema.head)
        bound = [*variables(task), *free_variables(precondition)]
        subtasks = []
        for subtask in schema.subtasks:
            subtasks.append(self._subtask(subtask, bound))
            bound += variables(subtasks[-1])
        return self._written(method.name, task, precondition, subtasks, checks)

    def _obstacle_methods(self) -> list[Method]:
        """The methods that achieve something which the steps of a route depend on."""

        def predicates(formula: Term) -> set[str]:
            return {name_of(atom) for atom, _ in leaves(self.condition(formula))} - {"=", "sortof"}

        methods, needed = own_methods(self._entry), set[str]()
        for step in filter(finds_routes, methods):
            parts = parts_of("and", read_formula(step.precondition))
            own = predicates(join("and", [one for one in parts if not is_nearer(one)]))
            needed |= own - predicates(aim_of(step) or "and")
        others = (one for one in methods if not finds_routes(one))
        return [one for one in others if needed & predicates(aim_of(one) or "and")]

    def methods(self) -> tuple[Method, ...]:
        """All the methods, with no types. Raises `InputError` if none is for `win`."""
        plain = plain_methods(self._entry, self._obstacle_methods())
        if not any(one.task == WIN for one in plain):
            raise InputError(f"the library has no methods that win {self._entry.name}")
        methods = list(map(self._method, plain))
        idle = [
            self._written(f"already-{words_of(aim)}", task, self.condition(aim))
            for task, aim in self._aims.items()
        ]
        return *idle, *methods, *self._choices

    def domain(self) -> Domain:
        operators = tuple(map(self._action, self._moves))
        stem = self._entry.name.partition(".")[0]
        name = "".join(one if one.isalnum() else "-" for one in stem) or "learned"
        return Domain(name=name, operators=operators, methods=self.methods())


def _unquantified(effect: Term) -> Term:
    """An effect's own variables keep their names, and are quantified again afterwards."""
    parts = parts_of("and", effect)
    return join("and", [part[2] if name_of(part) == "forall" else part for part in parts])


def _checkpoints(schema: Schema) -> Iterator[tuple[int, Term]]:
    """Each literal of a constraint, with each number of finished subtasks at which it must hold."""
    for span, literal in zip(schema.shape.spans, schema.literals, strict=True):
        yield from ((gap, literal) for gap in span.gaps(schema.shape.size))
