"""A checked problem in its domain, and what its formulas mean, by their plain definitions.

The verifier and the acting loop use this. The search uses compiled code, which tests hold to it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import product
from sys import intern

from htnggp.errors import IllegalMoveError, InputError
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import changes, instantiate, of_types, quantified, read_formula
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term
from htnggp.model.domain import Domain, Problem


class Situation:
    """Evaluates a problem's formulas and actions. Raises `InputError` if it does not fit."""

    def __init__(self, domain: Domain, problem: Problem) -> None:
        if not isinstance(domain, Domain) or not isinstance(problem, Problem):
            given = f"{type(domain).__name__} and {type(problem).__name__}"
            raise InputError(f"expected a Domain and a Problem, not {given}")
        self.domain = domain
        self.problem = problem
        self.facts = list(map(_read_fact, problem.state))
        self.root = problem._as_method()
        self.vocabulary = domain._vocabulary()
        self.vocabulary.check_problem(problem.objects, self.facts, self.root)
        self.objects = self.vocabulary.objects
        self._members: dict[str, dict[str, None]] = {}
        self._operators = {
            operator.name: (
                operator.parameters,
                [
                    *of_types(operator.parameters),
                    *parts_of("and", read_formula(operator.precondition)),
                ],
                list(changes(read_formula(operator.effect))),
            )
            for operator in domain.operators
        }

    def members(self, kind: str) -> Mapping[str, None]:
        """The objects of a type, in the order they were declared."""
        if kind not in self._members:
            fits = self.vocabulary.hierarchy.is_under
            names = (name for name, own in self.objects.items() if fits(own, kind))
            self._members[kind] = dict.fromkeys(names)
        return self._members[kind]

    def _bindings(self, types: Mapping[str, str]) -> Iterator[dict[str, str]]:
        for values in product(*map(self.members, types.values())):
            yield dict(zip(types, values, strict=True))

    def holds(self, facts: Set[Term], formula: Term) -> bool:
        name, parts = name_of(formula), arguments(formula)
        if name in ("and", "or"):
            return (all if name == "and" else any)(self.holds(facts, part) for part in parts)
        if name == "not":
            return not self.holds(facts, parts[0])
        if name == "imply":
            return not self.holds(facts, parts[0]) or self.holds(facts, parts[1])
        if name in ("forall", "exists"):
            instances = (instantiate(parts[1], one) for one in self._bindings(quantified(formula)))
            return (all if name == "forall" else any)(self.holds(facts, one) for one in instances)
        if name == "sortof":
            return parts[0] in self.members(format_term(parts[2]))
        return parts[0] == parts[1] if name == "=" else formula in facts

    def first_false(self, facts: Set[Term], conditions: Iterable[Term]) -> Term | None:
        conjuncts = (part for condition in conditions for part in parts_of("and", condition))
        return next((part for part in conjuncts if not self.holds(facts, part)), None)

    def _binding(self, action: Term) -> dict[str, str]:
        if self.vocabulary.actions.get(name_of(action)) != len(arguments(action)):
            raise IllegalMoveError(f"{format_term(action)} matches no operator's name and arity")
        parameters = self._operators[name_of(action)][0]
        return dict(zip(parameters, map(format_term, arguments(action)), strict=True))

    def unmet_precondition(self, facts: Set[Term], action: Term) -> Term | None:
        binding = self._binding(action)
        needed = self._operators[name_of(action)][1]
        return self.first_false(facts, (instantiate(part, binding) for part in needed))

    def after(self, actions: Iterable[str]) -> frozenset[str]:
        """The facts once these actions follow the problem's state."""
        facts = set(self.facts)
        for action in actions:
            self.apply(facts, parse_term(action))
        return frozenset(map(format_term, facts))

    def apply(self, facts: set[Term], action: Term) -> set[Term]:
        """Change `facts` in place, and return them."""
        deleted, added = self.effects(facts, action)
        facts.difference_update(deleted)
        facts.update(added)
        return facts

    def effects(self, facts: Set[Term], action: Term) -> tuple[list[Term], list[Term]]:
        """What an action deletes, and what it then adds. Raises `IllegalMoveError` if it cannot."""
        if (unmet := self.unmet_precondition(facts, action)) is not None:
            cause = f"{format_term(action)} needs {format_term(unmet)}, which is false"
            raise IllegalMoveError(cause)
        binding = self._binding(action)
        changed: dict[bool, list[Term]] = {False: [], True: []}
        for change in self._operators[name_of(action)][2]:
            for own in self._bindings(change.parameters):
                if self.holds(facts, instantiate(change.condition, binding | own)):
                    changed[change.adds].append(instantiate(change.atom, binding | own))
        return changed[False], changed[True]


def _read_fact(text: str) -> Term:
    """As `parse_term`, but quick for a flat fact, and with each name stored once."""
    is_flat = text.rfind("(") == 0 and text.find(")") == len(text) - 1 and " " in text
    return tuple(map(intern, text[1:-1].split())) if is_flat else parse_term(text)
