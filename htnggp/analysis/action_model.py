"""One level of a game, as the place where lifted conditions are evaluated.

Libraries write a fact bare, as operators do. The rules write `(true FACT)`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from htnggp.analysis.action_schemas import read_operator
from htnggp.analysis.recognition import behind_moves
from htnggp.budget import Check
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, TRUE
from htnggp.logic.clauses import CONNECTIVES, Clause
from htnggp.logic.patterns import Values, free_variables
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    signature,
    substitute,
    subterms,
    variables,
)
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.engine import Engine
from htnggp.worlds.queries import Queries, as_rules, as_written


def _without_equality(formula: Term) -> Term:
    name = name_of(formula)
    if name == "exists":
        return name, formula[1], _without_equality(formula[2])
    if name in CONNECTIVES:
        return compound(name, *map(_without_equality, arguments(formula)))
    return ("not", ("distinct", *arguments(formula))) if name == "=" else formula


class Level:
    """A kind of fact that none of the learned `operators` changes counts as static."""

    def __init__(self, engine: Engine, operators: Iterable[LearnedOperator], check: Check) -> None:
        self.engine = engine
        self.check = check
        self.schemas = [read_operator(engine, operator) for operator in operators]
        self.read = cache(self._read)
        self.facts_behind = cache(self._facts_behind)
        self._dependencies = engine.rulebook.dependencies
        self._views = self._dependencies.resting_on([TRUE]) - {TRUE}
        self._changing = {signature(e.fact) for schema in self.schemas for e in schema.effects}
        self._queries = Queries(engine, check)

    def _read(self, formula: Term) -> Term:
        """As the rules would write it."""
        return _without_equality(as_rules(self.engine, formula))

    def written(self, formula: Term) -> Term:
        return as_written(self.engine, formula)

    def _facts_behind(self, formula: Term) -> frozenset[Signature]:
        """The kinds of changing fact that a formula rests on."""
        atoms = [part for part in subterms(formula) if not is_variable(part)]
        for relation in self._dependencies.needed_by(self._views & set(map(signature, atoms))):
            for clause in self._dependencies.clauses.get(relation, ()):
                atoms += [atom for atom, _ in clause.mentions()]
        facts = [atom[1] for atom in atoms if signature(atom) == TRUE]
        is_about_all = any(map(is_variable, facts))
        return frozenset(
            self._changing & (self._changing if is_about_all else {*map(signature, facts)})
        )

    def is_static(self, formula: Term) -> bool:
        return not self.facts_behind(formula)

    def is_view(self, atom: Term) -> bool:
        return signature(atom) in self._views and not self.is_static(atom)

    def is_recursive(self, atom: Term) -> bool:
        return self._dependencies.is_recursive(signature(atom))

    def clauses(self, atom: Term) -> Sequence[Clause]:
        return self._dependencies.clauses.get(signature(atom), ())

    def holds(self, state: Facts, formula: Term) -> bool:
        """For a formula with no free variables."""
        if signature(formula) == TRUE:
            return formula[1] in state
        if name_of(formula) == "not":
            return not self.holds(state, formula[1])
        if variables(formula):
            return bool(self.solve(state, [formula], {}))
        return self.engine.prover.holds(state, formula, self.check)

    def solve(self, state: Facts, conditions: Sequence[Term], values: Values) -> list[Values]:
        """Each way to extend `values` so that the conditions hold, in a repeatable order."""
        if not conditions:
            return [values]
        names = free_variables(*conditions)
        given = compound("given", *(name for name in names if name in values))
        wanted = [name for name in names if name not in values]
        query = self._queries.compile(given, compound("row", *wanted), conditions)
        rows = sorted(query(state, substitute(given, values)), key=str) if query else []
        return [values | dict(zip(wanted, arguments(row), strict=True)) for row in rows]

    @cached_property
    def singled_out(self) -> dict[Term, Term]:
        """The objects that the dynamics treat apart, as a table is, each with a test on `?it`."""
        needed = behind_moves(self.engine.rulebook)
        changing = self._dependencies.resting_on([TRUE, DOES, *GAME_RELATIONS])
        tests: dict[Term, Term] = {}
        for relation in sorted(needed):
            if relation[1] == 1 and relation not in changing:
                rows = self.solve(frozenset(), [(relation[0], "?it")], {})
                tests.update({row["?it"]: (relation[0], "?it") for row in rows if len(rows) == 1})
            for clause in self._dependencies.clauses.get(relation, ()):
                parts = (clause.head, *clause.atoms, *clause.tests) if relation in changing else ()
                for part in (inner for outer in parts for inner in subterms(outer)):
                    if isinstance(part, str) and not is_variable(part):
                        tests[part] = ("=", "?it", part)
        return tests
