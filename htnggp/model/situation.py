"""A checked problem in its domain, and what its formulas mean, by their plain definitions.

The verifier uses this. The search uses compiled code, which tests hold to it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import islice, product

from htnggp.budget import Check, never, polled
from htnggp.errors import IllegalMoveError, InputError
from htnggp.logic.arithmetic import (
    COMPARISONS,
    Number,
    evaluate,
    is_defined,
    numeral,
    updated,
)
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import (
    Change,
    changes,
    free_variables,
    instantiate,
    leaves,
    of_types,
    quantified,
    read_formula,
)
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term, signature
from htnggp.model.callbacks import FactBase
from htnggp.model.domain import Domain, Problem
from htnggp.model.fact_sets import FactSet, lookups, read_fact, value_fact
from htnggp.model.metrics import Metric
from htnggp.model.numerics import NUMERIC, is_value
from htnggp.model.validation import Vocabulary

State = Set[Term] | FactBase
Update = tuple[str, Term, Number]  # its kind, its fluent and its amount


class Situation:
    """Evaluates a problem's formulas and actions. Raises `InputError` if it does not fit."""

    def __init__(
        self, domain: Domain, problem: Problem, check: Check = never, *, is_whole: bool = True
    ) -> None:
        """A problem that is not `is_whole` only stands in for one, and need give no values."""
        if not isinstance(domain, Domain) or not isinstance(problem, Problem):
            given = f"{type(domain).__name__} and {type(problem).__name__}"
            raise InputError(f"expected a Domain and a Problem, not {given}")
        self.domain = domain
        self.problem = problem
        self.facts = list(map(read_fact, polled(problem.state, check)))
        self.root = problem._as_method()
        numeric = [fact for fact in self.facts if fact[0] in NUMERIC and name_of(fact) in NUMERIC]
        stated = {signature(fact[1] if is_value(fact) else fact) for fact in polled(numeric, check)}
        self.vocabulary = Vocabulary.of(domain, stated, self.root)
        self.vocabulary.check_problem(problem.objects, self.facts, self.root, check)
        if is_whole:
            self.vocabulary.check_numbers(problem.metric)
        self.numerics = self.vocabulary.numerics
        self.metric = Metric(problem.metric, self.numerics)
        values = FactSet(filter(is_value, polled(numeric, check))).values
        self.facts += [
            value_fact(name, 0)
            for name in sorted(self.metric.from_zero - values.keys(), key=format_term)
        ]
        self.objects = self.vocabulary.objects
        self._members: dict[str, dict[str, None]] = {}

    @cached_property
    def _operators(self) -> dict[str, tuple[dict[str, str], list[Term], list[Change]]]:
        return {
            operator.name: (
                operator.parameters,
                [
                    *of_types(operator.parameters),
                    *parts_of("and", read_formula(operator.precondition)),
                ],
                list(changes(read_formula(operator._whole_effect()))),
            )
            for operator in self.domain.operators
        }

    def start(self) -> FactSet:
        return FactSet(self.facts)

    def admit(self, facts: Iterable[Term]) -> None:
        """Check facts that were observed later. Their new names become objects."""
        known = len(self.objects)
        try:
            self.vocabulary.check_facts(facts)
        finally:
            self._admit_objects(known)

    def assign(self, problem: Problem) -> None:
        """Take up the tasks of a problem that is otherwise the same."""
        known, root = len(self.objects), problem._as_method()
        try:
            self.vocabulary.check_tasks(root)
        finally:
            self._admit_objects(known)
        self.problem, self.root = problem, root

    def objects_after(self, known: int) -> list[str]:
        """The objects but the first so many."""
        return list(islice(reversed(self.objects.keys()), len(self.objects) - known))[::-1]

    def _admit_objects(self, known: int) -> None:
        for name in self.objects_after(known):
            for kind, members in self._members.items():
                if self.vocabulary.fits(name, kind):
                    members[name] = None

    def members(self, kind: str) -> Mapping[str, None]:
        """The objects of a type, in the order they were declared."""
        if kind not in self._members:
            fits = self.vocabulary.hierarchy.is_under
            kinds = {own for own in set(self.objects.values()) if fits(own, kind)}
            names = [name for name, own in self.objects.items() if own in kinds]
            self._members[kind] = dict.fromkeys(names)
        return self._members[kind]

    def _bindings(
        self, facts: State, types: Mapping[str, str], formula: Term
    ) -> Iterator[dict[str, str]]:
        """Each choice of values for the variables that are quantified in a formula."""
        if not self.numerics.is_used or not types:
            for values in product(*map(self.members, types.values())):
                yield dict(zip(types, values, strict=True))
            return
        (variable, kind), *rest = types.items()
        made = (
            one for one in self._made(facts, variable, formula) if one not in self.members(kind)
        )
        fitting = (name for name in made if self.vocabulary.fits(name, kind))
        for name in (*self.members(kind), *dict.fromkeys(fitting)):
            for others in self._bindings(facts, dict(rest), instantiate(formula, {variable: name})):
                yield {variable: name, **others}

    def _made(self, facts: State, variable: str, formula: Term) -> Iterator[str]:
        """The values that facts, callbacks and equations offer a variable, objects or not."""
        for leaf, _ in leaves(formula):
            name, parts = name_of(leaf), [format_term(part) for part in arguments(leaf)]
            if variable not in parts:
                continue
            at, outputs = parts.index(variable), self.numerics.outputs(leaf)
            if not self.numerics.is_computed(leaf):
                rows = lookups(facts).matching(name, {})
                yield from (format_term(row[at + 1]) for row in rows if len(row) == len(leaf))
            elif variable in outputs and set(free_variables(leaf)) <= set(outputs):
                if callback := self.numerics.callbacks.get(name):
                    size = len(parts) - len(outputs)
                    answers = callback.answers(lookups(facts), parts[:size], len(outputs))
                    yield from (answer[at - size] for answer in answers if at >= size)
                elif is_defined(value := self.value(facts, leaf[2 - at])):
                    yield numeral(value)

    def value(self, facts: State, expression: Term) -> Number:
        known = lookups(facts)

        def value_of(fluent: Term) -> Number:
            callback = self.numerics.callbacks.get(name_of(fluent))
            return callback.number(known, _names(fluent)) if callback else known.value(fluent)

        return evaluate(expression, value_of)

    def holds(self, facts: State, formula: Term) -> bool:
        name, parts = name_of(formula), arguments(formula)
        if name in ("and", "or"):
            return (all if name == "and" else any)(self.holds(facts, part) for part in parts)
        if name == "not":
            return not self.holds(facts, parts[0])
        if name == "imply":
            return not self.holds(facts, parts[0]) or self.holds(facts, parts[1])
        if name in ("forall", "exists"):
            bindings = self._bindings(facts, quantified(formula), parts[1])
            instances = (instantiate(parts[1], one) for one in bindings)
            return (all if name == "forall" else any)(self.holds(facts, one) for one in instances)
        if name == "sortof":
            return self.vocabulary.fits(format_term(parts[0]), format_term(parts[2]))
        if not self.numerics.is_computed(formula):
            return parts[0] == parts[1] if name == "=" else formula in facts
        if callback := self.numerics.callbacks.get(name):
            return callback.holds(lookups(facts), _names(formula))
        return COMPARISONS[name](*(self.value(facts, part) for part in parts))

    def first_false(self, facts: State, conditions: Iterable[Term]) -> Term | None:
        conjuncts = (part for condition in conditions for part in parts_of("and", condition))
        return next((part for part in conjuncts if not self.holds(facts, part)), None)

    def _binding(self, action: Term) -> dict[str, str]:
        if self.vocabulary.actions.get(name_of(action)) != len(arguments(action)):
            raise IllegalMoveError(f"{format_term(action)} matches no operator's name and arity")
        parameters = self._operators[name_of(action)][0]
        return dict(zip(parameters, map(format_term, arguments(action)), strict=True))

    def unmet_precondition(self, facts: State, action: Term) -> Term | None:
        binding = self._binding(action)
        needed = self._operators[name_of(action)][1]
        return self.first_false(facts, (instantiate(part, binding) for part in needed))

    def after(self, actions: Iterable[str]) -> frozenset[str]:
        """The facts once these actions follow the problem's state."""
        facts = self.start()
        for action in actions:
            self.apply(facts, parse_term(action))
        return frozenset(map(format_term, facts))

    def cost(self, actions: Iterable[str]) -> Number | None:
        """What these actions add to the metric, from the problem's state. None if there is none."""
        return None if self.metric.expression is None else sum(self.costs(actions))

    def costs(self, actions: Iterable[str]) -> Iterator[Number]:
        metric, facts = self.metric, self.start()
        for action in map(parse_term, actions):
            before = 0 if metric.is_additive else self.value(facts, metric.rest)
            own = metric.cost(name_of(action), self._changes(facts, action)[2])
            self.apply(facts, action)
            yield own if metric.is_additive else own + self.value(facts, metric.rest) - before

    def apply(self, facts: set[Term], action: Term) -> set[Term]:
        """Change `facts` in place, and return them."""
        deleted, added = self.effects(facts, action)
        facts.difference_update(deleted)
        facts.update(added)
        return facts

    def effects(self, facts: State, action: Term) -> tuple[list[Term], list[Term]]:
        """What an action deletes, and what it then adds. Raises `IllegalMoveError` if it cannot."""
        if (unmet := self.unmet_precondition(facts, action)) is not None:
            cause = f"{format_term(action)} needs {format_term(unmet)}, which is false"
            raise IllegalMoveError(cause)
        deleted, added, updates = self._changes(facts, action)
        for fluent, value in updated(updates, lambda one: self._current(facts, one)).items():
            if not is_defined(value):
                cause = f"{format_term(action)} leaves {format_term(fluent)} with no value"
                raise IllegalMoveError(f"{cause}: some number that it needs is undefined")
            if is_defined(old := lookups(facts).value(fluent)):
                deleted.append(value_fact(fluent, old))
            if is_defined(old) or fluent not in self.metric.counters:
                added.append(value_fact(fluent, value))
        return deleted, added

    def _current(self, facts: State, fluent: Term) -> Number:
        """A state need not keep count of what only the metric reads."""
        value = lookups(facts).value(fluent)
        return 0 if fluent in self.metric.counters and not is_defined(value) else value

    def _changes(self, facts: State, action: Term) -> tuple[list[Term], list[Term], list[Update]]:
        binding, found = self._binding(action), list[tuple[Term, bool]]()
        for change in self._operators[name_of(action)][2]:
            condition = instantiate(change.condition, binding)
            for own in self._bindings(facts, change.parameters, condition):
                if self.holds(facts, instantiate(condition, own)):
                    found.append((instantiate(change.atom, binding | own), change.adds))
        return self.resolved(facts, found)

    def resolved(
        self, facts: State, effects: Iterable[tuple[Term, bool]]
    ) -> tuple[list[Term], list[Term], list[Update]]:
        """What ground effects delete, add and update. Each comes with whether it is positive."""
        changed: dict[bool, list[Term]] = {False: [], True: []}
        updates: list[Update] = []
        pending = list(effects)
        for atom, adds in pending:
            if not self.numerics.is_computed(atom):
                changed[adds].append(atom)
            elif callback := self.numerics.callbacks.get(name_of(atom)):
                for effect in callback.effects(lookups(facts), _names(atom)):
                    pending += self._given(atom, effect)
            else:
                updates.append((name_of(atom), atom[1], self.value(facts, atom[2])))
        return changed[False], changed[True], updates

    def _given(self, call: Term, effect: Term) -> list[tuple[Term, bool]]:
        place = f"what the callback {format_term(call)} gave"
        self.vocabulary.check_effect(place, effect)
        parts = list(changes(effect))
        if any(one.is_conditional for one in parts):
            raise InputError(f"{place} has a condition", "give facts, their negations and updates")
        return [(one.atom, one.adds) for one in parts]


def _names(call: Term) -> Sequence[str]:
    return [format_term(part) for part in arguments(call)]
