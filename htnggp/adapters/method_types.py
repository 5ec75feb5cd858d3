"""Gives the variables of learned methods the types that a domain's declarations imply.

A library leaves types out, or tests them by `sortof`. Other planners want them declared.
"""

from collections.abc import Iterable, Mapping, Sequence

from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import ANY_TYPE, CONNECTIVES, QUANTIFIERS, quantified, read_formula
from htnggp.logic.terms import Term, arguments, compound, format_term, name_of, parse_term, subterms
from htnggp.model.domain import Domain
from htnggp.model.tasks import Method


def typed_methods(methods: Iterable[Method], domain: Domain) -> tuple[Method, ...]:
    return tuple(map(_Typing(domain).method, methods))


class _Typing:
    def __init__(self, domain: Domain) -> None:
        self._is_under = domain._vocabulary().hierarchy.is_under
        self._predicates = {one.name: one.parameters for one in domain.predicates}
        self._actions = {one.name: one.parameters for one in domain.operators}

    def method(self, method: Method) -> Method:
        subtasks = list(map(parse_term, method.subtasks))
        types, precondition = self._scope(
            method.parameters, read_formula(method.precondition), subtasks
        )
        text = None if precondition == "and" else format_term(precondition)
        return method.model_copy(update={"parameters": types, "precondition": text})

    def _scope(
        self, names: Iterable[str], formula: Term, subtasks: Sequence[Term] = ()
    ) -> tuple[dict[str, str], Term]:
        """The narrowest type of each variable, and the formula without the tests that they make."""
        parts, types = list(parts_of("and", formula)), dict.fromkeys(names, ANY_TYPE)
        sorts = {one: (one[1], format_term(one[3])) for one in parts if name_of(one) == "sortof"}
        uses = [*_uses(subterms(formula), self._predicates), *_uses(subtasks, self._actions)]
        for term, kind in (*sorts.values(), *uses):
            if isinstance(term, str) and term in types and self._is_under(kind, types[term]):
                types[term] = kind
        implied = [
            test
            for test, (term, kind) in sorts.items()
            if self._is_under(types.get(format_term(term), ANY_TYPE), kind)
        ]
        return types, join("and", [self._formula(one) for one in parts if one not in implied])

    def _formula(self, formula: Term) -> Term:
        name, parts = name_of(formula), arguments(formula)
        if name in CONNECTIVES:
            return compound(name, *map(self._formula, parts))
        if name not in QUANTIFIERS:
            return formula
        types, body = self._scope(quantified(formula), parts[1])
        words = (word for one, kind in types.items() for word in (one, "-", parse_term(kind)))
        return name, tuple(words), body


def _uses(
    terms: Iterable[Term], declared: Mapping[str, Mapping[str, str]]
) -> Iterable[tuple[Term, str]]:
    """Each argument of a declared name, with the type of its place."""
    for term in terms:
        yield from zip(arguments(term), declared.get(name_of(term), {}).values(), strict=False)
