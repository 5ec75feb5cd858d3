"""Makes clauses safe where only their callers bind some variables, by unfolding the calls.

    differ(X, Y) :- distinct(X, Y)
    pair(A, B) :- item(A), item(B), differ(A, B)

become `pair(A, B) :- item(A), item(B), distinct(A, B)` (Tamaki and Sato 1984). The safe clauses of
such a relation stay, under a new name, since they are only a part of it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from htnggp.logic.clauses import CONNECTIVES, MAX_CLAUSES_PER_RULE, Clause, clauses_of
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    name_of,
    signature,
    substitute,
    unify,
    unused_name,
    variables,
)

Numbered = tuple[int, Clause]  # a clause, and the index of its source

_MOST_UNFOLDINGS = 8  # of one source's clauses; a recursion can pass a variable on for ever


def can_be_bound(clause: Clause, roots: Collection[Signature]) -> bool:
    """Whether a caller could bind all that the clause does not. Roots have no callers."""
    offered = () if signature(clause.head) in roots else variables(clause.head)
    return set(clause.unbound()).issubset(offered)


def unfold_unsafe(clauses: Sequence[Clause], roots: Collection[Signature]) -> list[Numbered] | None:
    """Safe clauses that give the roots the same meaning, or None if a variable stays unbound.

    A relation that rests on an unsafe clause is left out if the roots do not need it.
    """
    dependencies = Dependencies(clauses)
    unsafe = {signature(clause.head) for clause in clauses if clause.unbound()}
    unused = dependencies.resting_on(unsafe) - dependencies.needed_by(roots)
    program = [pair for pair in enumerate(clauses) if signature(pair[1].head) not in unused]
    taken = {name.lower() for name, _ in dependencies.component_of}
    unfoldings: Counter[int] = Counter()
    while pending := [(index, clause) for index, clause in program if clause.unbound()]:
        dependencies = Dependencies(clause for _, clause in program)
        # Callers go first, so that a call under `not` stands beside the atoms that bind it.
        source, last = max(pending, key=lambda p: dependencies.component_of[signature(p[1].head)])
        unfoldings[source] += 1
        unfolding = _Unfolding(signature(last.head), dependencies, taken)
        if unfoldings[source] > _MOST_UNFOLDINGS or not unfolding.is_possible(roots):
            return None
        limit = len(clauses) + MAX_CLAUSES_PER_RULE
        unfolded = ((index, new) for index, old in program for new in unfolding.rewrite(old))
        program = list(islice(unfolded, limit))
        if len(program) == limit:
            return None
    return program


class _Unfolding:
    """Moves the unsafe clauses of one relation into its callers. It adds new names to `taken`."""

    def __init__(self, relation: Signature, dependencies: Dependencies, taken: set[str]) -> None:
        self._relation, self._dependencies, self._taken = relation, dependencies, taken
        clauses = dependencies.clauses[relation]
        self._unsafe = [clause for clause in clauses if clause.unbound()]
        self._safe_name = self._new_name() if len(clauses) > len(self._unsafe) else None

    def _new_name(self) -> str:
        name = unused_name(self._relation[0].lower(), self._taken)
        self._taken.add(name)
        return name

    def is_possible(self, roots: Collection[Signature]) -> bool:
        called = {signature(atom) for clause in self._unsafe for atom, _ in clause.mentions()}
        return self._relation not in called and all(
            can_be_bound(clause, roots) for clause in self._unsafe
        )

    def rewrite(self, clause: Clause) -> Iterator[Clause]:
        if clause in self._unsafe:
            return
        helpers: list[Clause] = []
        tests = tuple(self._name_calls(test, clause, helpers) for test in clause.tests)
        head = self._safe_part(clause.head)
        for caller in (Clause(head, clause.atoms, tests), *helpers):
            yield from self._resolvents(caller)

    def _safe_part(self, atom: Term) -> Term:
        if self._safe_name and signature(atom) == self._relation:
            return compound(self._safe_name, *arguments(atom))
        return atom

    def _name_calls(self, test: Term, caller: Clause, helpers: list[Clause]) -> Term:
        """Gives each call in a test a clause of its own, with the caller's atoms that bind it."""
        if name_of(test) in CONNECTIVES:
            parts = [self._name_calls(part, caller, helpers) for part in arguments(test)]
            return compound(name_of(test), *parts)
        if signature(test) != self._relation:
            return test
        needed, head = set(variables(test)), signature(caller.head)
        binders = [atom for atom in caller.atoms if needed.intersection(variables(atom))]
        # A recursive binder would put the caller on a cycle through `not`.
        outer = [atom for atom in binders if not self._dependencies.in_cycle(head, signature(atom))]
        binders = outer if needed.issubset(variables(*outer)) else binders
        # A binder may turn out to be unsafe too, so the caller passes on its variables as well.
        body = (*binders, test)
        helpers.append(Clause(compound(self._new_name(), *variables(*body)), body))
        return helpers[-1].head

    def _resolvents(self, caller: Clause) -> Iterator[Clause]:
        """One clause for each way to answer the caller's calls of the relation."""
        call = next((atom for atom in caller.atoms if signature(atom) == self._relation), None)
        if call is None:
            yield caller
            return
        others = tuple(atom for atom in caller.atoms if atom != call)
        if self._safe_name:
            atoms = (*others, self._safe_part(call))
            yield from self._resolvents(Clause(caller.head, atoms, caller.tests))
        for callee in self._unsafe:
            head, *body = _renamed_apart(callee, caller)
            if (unifier := unify(head, call)) is not None:
                literals = (caller.head, *others, *caller.tests, *body)
                head, *body = (substitute(literal, unifier) for literal in literals)
                for resolvent in clauses_of(head, body):
                    yield from self._resolvents(resolvent)


def _renamed_apart(clause: Clause, other: Clause) -> list[Term]:
    """The head and the body of the clause, with no variable that the other has."""
    literals = (clause.head, *clause.atoms, *clause.tests)
    taken = set(variables(other.head, *other.atoms, *other.tests))
    names = {}
    for variable in variables(*literals):
        names[variable] = unused_name(variable, taken)
        taken.add(names[variable])
    return [substitute(literal, names) for literal in literals]
