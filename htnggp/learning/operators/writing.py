"""Learned operators as people read them.

They are written in the language of hand-written domains. A fact stands bare, unless a relation of
the game has its name; then it keeps its `true`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema
from htnggp.logic.clauses import join
from htnggp.logic.formulas import ANY_TYPE
from htnggp.logic.patterns import free_variables
from htnggp.logic.terms import (
    Term,
    format_term,
    name_of,
    substitute,
    unused_name,
    variables,
)
from htnggp.model.operators import Evidence, LearnedOperator
from htnggp.worlds.engine import Engine
from htnggp.worlds.queries import as_written


def _readable_names(names: Iterable[str], taken: Iterable[Term] = ()) -> dict[str, Term]:
    """The sheet's own names for variables, numbered where they would clash."""
    chosen: dict[str, Term] = {}
    used = set(taken)
    for name in names:
        stem = name.partition(" ")[0].replace("?argument", "?v")
        chosen[name] = unused_name(stem, used)
        used.add(chosen[name])
    return chosen


def operator_of(
    engine: Engine,
    name: str,
    schema: ActionSchema,
    needed: Sequence[Term],
    experiments: int,
    counterexamples: int,
) -> LearnedOperator:
    names = _readable_names(variables(schema.move, *schema.precondition))

    def text(formula: Term) -> str:
        return format_term(as_written(engine, substitute(formula, names)))

    effects: list[Term] = []
    for effect in sorted(schema.effects, key=lambda effect: not effect.adds):
        own = [one for one in variables(effect.fact, *effect.conditions) if one not in names]
        renaming = {**names, **_readable_names(own, names.values())}
        fact, adds, conditions = effect.bound(renaming)
        change = as_written(engine, ("true", fact) if adds else ("not", ("true", fact)))
        change = (
            ("when", as_written(engine, join("and", conditions)), change) if conditions else change
        )
        each = tuple(
            one for one in free_variables(("fact", fact), *conditions) if one not in names.values()
        )
        effects.append(("forall", each, change) if each else change)
    return LearnedOperator(
        name=name,
        move=None if schema.move == ANY_MOVE else format_term(substitute(schema.move, names)),
        parameters={name_of(names[parameter]): ANY_TYPE for parameter in schema.parameters},
        precondition=text(join("and", schema.precondition)) if schema.precondition else None,
        effect=format_term(join("and", dict.fromkeys(effects))) if effects else None,
        evidence=Evidence(
            experiments=experiments,
            counterexamples=counterexamples,
            needed=tuple(map(text, needed)),
        ),
    )
