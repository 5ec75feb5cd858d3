"""The facts that a formula rests on in one state, found by unfolding the rules with the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set

from htnggp.budget import Check
from htnggp.formats.gdl.keywords import TRUE
from htnggp.logic.clauses import is_atom, join, negate, push_negation
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.patterns import canonical
from htnggp.logic.resolution import Tables
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    name_of,
    rename_apart,
    signature,
    substitute,
    unify,
    variables,
)

Body = Sequence[Term]


class Proofs:
    """Explains formulas that hold `now`. `reasons` has the literals that each rests on directly.

    A view is false because each of its instances is. Only those over the facts of `ever` are
    looked at, since no move has a hand in the rest. `since` says when a fact last changed: of
    several false facts, the one that has been so the longest is the reason.
    """

    def __init__(
        self,
        rules: Dependencies,
        changing: Set[Signature],
        now: Tables,
        ever: Tables,
        since: Callable[[Term], int],
        check: Check,
    ) -> None:
        self.reasons: dict[Term, list[Term]] = {}
        self._rules = rules
        self._changing = changing
        self._now, self._ever, self._since, self._check = now, ever, since, check
        self._proved: dict[Term, Body] = {}

    def unfold(self, formula: Term) -> None:
        """Add a safe formula to `reasons`, with each view that it rests on."""
        pending = [formula]
        while pending:
            self._check()
            part = pending.pop()
            atom = part[1] if name_of(part) == "not" else part
            if part in self.reasons or (signature(atom) == TRUE and not variables(atom)):
                continue
            if not is_atom(atom) or (atom is part and variables(part)):
                parts = next(self._instances([part], [part], self._now), ())
            elif signature(atom) in self._changing:
                parts = self._proof(atom) if atom is part else list(self._refutation(atom))
            else:
                parts = ()
            self.reasons[part] = list(dict.fromkeys(self._literals(parts)))
            pending += self.reasons[part]

    def _literals(self, parts: Body) -> Iterator[Term]:
        """The literals by which these formulas hold, without the static ones."""
        for part in map(push_negation, parts):
            name = name_of(part)
            if name == "and":
                yield from self._literals(arguments(part))
            elif name == "or":
                yield from self._literals([*filter(self._now.holds, arguments(part))][:1])
            elif signature(part[1] if name == "not" else part) in self._changing:
                yield canonical(part)

    def _bodies(self, atom: Term) -> Iterator[Body]:
        goal = rename_apart(canonical(atom))
        for clause in self._rules.clauses.get(signature(atom), ()):
            if (unifier := unify(goal, clause.head)) is not None:
                yield [substitute(part, unifier) for part in (*clause.atoms, *clause.tests)]

    def _instances(self, body: Body, binders: Body, tables: Tables) -> Iterator[Body]:
        """The body, with the values of each way in which the binders hold."""
        query = join("and", binders)
        if not (names := variables(query)):
            yield from [body] * tables.holds(query)
            return
        for row in sorted(tables.solutions(canonical(query)), key=str):
            values = dict(zip(names, row, strict=True))
            yield [substitute(part, values) for part in body]

    def _proof(self, view: Term) -> Body:
        """The body by which a view holds. In a recursive one, no atom leans on itself."""

        def ways(atom: Term) -> Iterator[Body]:
            for body in self._bodies(atom):
                yield from self._instances(body, body, self._now)

        def unproved(body: Body) -> list[Term]:
            own = (one for one in body if self._rules.in_cycle(signature(view), signature(one)))
            return [one for one in own if one not in self._proved]

        if not self._rules.is_recursive(signature(view)):
            return next(ways(view))
        options: dict[Term, list[Body]] = {}
        pending = unproved([view])
        while pending:
            if (atom := pending.pop()) not in options:
                options[atom] = list(ways(atom))
                pending += [inner for body in options[atom] for inner in unproved(body)]
        while view not in self._proved:
            self._check()
            for atom in reversed(options):
                for body in options[atom]:
                    if not unproved(body):
                        self._proved.setdefault(atom, body)
        return self._proved[view]

    def _refutation(self, view: Term) -> Iterator[Term]:
        """For each false instance of a view, a condition that rules it out."""
        for body in self._bodies(view):
            atoms = list(filter(is_atom, body))
            views = [one for one in atoms if signature(one) in self._changing - {TRUE}]
            binders = [one for one in atoms if one not in views]
            for instance in self._instances(body, binders, self._ever):
                yield from self._reasons_against(instance)

    def _reasons_against(self, body: Body) -> Iterator[Term]:
        false = [part for part in body if not variables(part) and not self._now.holds(part)]
        if false:
            yield negate(min(false, key=self._age))
        elif unbound := next((one for one in body if is_atom(one) and variables(one)), None):
            yield negate(unbound)
            for instance in self._instances(body, [unbound], self._now):
                yield from self._reasons_against(instance)

    def _age(self, literal: Term) -> float:
        """Lower for a reason that owes less to the moves."""
        atom = literal[1] if name_of(literal) == "not" else literal
        if signature(atom) == TRUE:
            return self._since(atom)
        return 0.5 if name_of(atom) in ("and", "or") or signature(atom) in self._changing else -1
