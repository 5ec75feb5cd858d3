"""Clauses: rules whose bodies are split into atoms that bind variables, and tests that do not.

A formula is a term built with `and`, `or`, `not` and `distinct`. A disjunction stays whole as a
test when other literals bind its variables; only one that must bind them is multiplied out.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from htnggp.errors import InputError
from htnggp.logic.terms import Term, arguments, compound, name_of, variables

CONNECTIVES = frozenset({"and", "or", "not"})
MAX_CLAUSES_PER_RULE = 10_000


@dataclass(frozen=True, slots=True)
class Clause:
    """A rule: `head` holds when all `atoms` and `tests` do. Tests negate nothing but atoms."""

    head: Term
    atoms: tuple[Term, ...] = ()
    tests: tuple[Term, ...] = ()

    @property
    def is_fact(self) -> bool:
        return not self.atoms and not self.tests

    def mentions(self) -> Iterator[tuple[Term, bool]]:
        """Each atom of the body, and whether it is positive."""
        for atom in self.atoms:
            yield atom, True
        for test in self.tests:
            yield from signed_atoms(test)

    def unbound(self) -> list[str]:
        """The variables that make the clause unsafe."""
        bound = set(variables(*self.atoms))
        return [name for name in variables(self.head, *self.tests) if name not in bound]


def is_atom(formula: Term) -> bool:
    return name_of(formula) not in CONNECTIVES and name_of(formula) != "distinct"


def signed_atoms(formula: Term, positive: bool = True) -> Iterator[tuple[Term, bool]]:
    """Each atom of a formula, and whether it stands under an even number of `not`s."""
    name = name_of(formula)
    if name in CONNECTIVES:
        for part in arguments(formula):
            yield from signed_atoms(part, positive != (name == "not"))
    elif name != "distinct":
        yield formula, positive


def negate(formula: Term) -> Term:
    return formula[1] if name_of(formula) == "not" else ("not", formula)


def join(connective: str, parts: Iterable[Term]) -> Term:
    """`(and ...)` or `(or ...)`, flattened, or the part itself when there is just one."""
    flat = [inner for part in parts for inner in parts_of(connective, part)]
    return flat[0] if len(flat) == 1 else compound(connective, *flat)


def parts_of(connective: str, formula: Term) -> tuple[Term, ...]:
    return arguments(formula) if name_of(formula) == connective else (formula,)


def push_negation(formula: Term, positive: bool = True) -> Term:
    """The negation normal form of the formula, or of its opposite."""
    name = name_of(formula)
    if name == "not":
        return push_negation(formula[1], not positive)
    if name in CONNECTIVES:
        connective = "and" if (name == "and") == positive else "or"
        return join(connective, (push_negation(part, positive) for part in arguments(formula)))
    return formula if positive else ("not", formula)


def clauses_of(head: Term, body: Sequence[Term], *, allows_and: bool = True) -> list[Clause]:
    """The clauses that together mean `head :- body`. With `allows_and`, tests may hold `and`."""
    if not body:
        return [Clause(head)]
    clauses: list[Clause] = []
    pending = [parts_of("and", push_negation(compound("and", *body)))]
    while pending:
        literals = pending.pop()
        atoms = tuple(filter(is_atom, literals))
        bound = set(variables(*atoms))
        for index, literal in enumerate(literals):
            if _must_bind(literal, bound) or (not allows_and and _needs_and(literal)):
                pending.extend(
                    literals[:index] + parts_of("and", branch) + literals[index + 1 :]
                    for branch in reversed(arguments(literal))
                )
                break
        else:
            tests = tuple(literal for literal in literals if not is_atom(literal))
            clauses.append(Clause(head, atoms, tests))
        if len(clauses) > MAX_CLAUSES_PER_RULE:
            cause = f"the `or`s of this rule multiply to more than {MAX_CLAUSES_PER_RULE} cases"
            raise InputError(cause, "give each `or` a relation of its own")
    return clauses


def _needs_and(literal: Term) -> bool:
    """Whether it is anything but a literal, or an `or` of some."""
    branches = parts_of("or", literal)
    return not branches or any(name_of(branch) == "and" for branch in branches)


def _must_bind(literal: Term, bound: set[str]) -> bool:
    if name_of(literal) != "or":
        return False
    return not bound.issuperset(variables(*(atom for atom, sign in signed_atoms(literal) if sign)))
