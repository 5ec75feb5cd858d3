"""Learned operators as people read them, and prediction from those alone.

They are written in the language of hand-written domains. A fact stands bare, unless a relation of
the game has its name; then it keeps its `true`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from htnggp.analysis.proposals import ANY_MOVE, free_variables
from htnggp.gdl.keywords import TRUE
from htnggp.htn.formulas import ANY_TYPE, KEYWORDS, read_formula
from htnggp.htn.models import Frozen, Operator, Sentence
from htnggp.learning.drafts import Draft, Effect
from htnggp.learning.queries import Queries
from htnggp.logic.clauses import CONNECTIVES, join, parts_of
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    parse_term,
    signature,
    substitute,
    unused_name,
    variables,
)
from htnggp.machine.engine import Engine
from htnggp.machine.prover import Check, Facts, never


class Evidence(Frozen):
    """How often it was tried, and how often a belief about it was wrong.

    `needed` lists the preconditions that a near miss showed to matter; the others were never seen
    to be false alone.
    """

    experiments: int
    counterexamples: int = 0
    needed: tuple[str, ...] = ()


class LearnedOperator(Operator):
    """`move` is legal where the precondition holds.

    With no move, it is an event: it just happens.
    """

    move: Sentence | None = None
    evidence: Evidence


def as_written(engine: Engine, formula: Term) -> Term:
    name = name_of(formula)
    if name == "exists":
        return name, formula[1], as_written(engine, formula[2])
    if name in CONNECTIVES:
        return compound(name, *(as_written(engine, part) for part in arguments(formula)))
    is_unclear = signature(formula) == TRUE and (
        is_variable(formula[1]) or name_of(formula[1]) in KEYWORDS
    )
    return formula if is_unclear else engine.plain(formula)


def as_rules(engine: Engine, formula: Term) -> Term:
    """A stored condition, with each fact in its `true`, and with no `imply` or `forall`."""
    name = name_of(formula)
    if name == "imply":
        return "or", ("not", as_rules(engine, formula[1])), as_rules(engine, formula[2])
    if name == "forall":
        return "not", as_rules(engine, ("exists", formula[1], ("not", formula[2])))
    if name == "exists":
        return name, tuple(variables(formula[1])), as_rules(engine, formula[2])
    if name in CONNECTIVES:
        return compound(name, *(as_rules(engine, part) for part in arguments(formula)))
    is_relation = (
        name in ("=", "distinct", "true")
        or signature(formula) in engine.rulebook.dependencies.component_of
    )
    return formula if is_relation else ("true", formula)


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
    draft: Draft,
    needed: Sequence[Term],
    experiments: int,
    counterexamples: int,
) -> LearnedOperator:
    names = _readable_names(variables(draft.move, *draft.precondition))

    def text(formula: Term) -> str:
        return format_term(as_written(engine, substitute(formula, names)))

    effects: list[Term] = []
    for effect in sorted(draft.effects, key=lambda effect: not effect.adds):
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
        move=None if draft.move == ANY_MOVE else format_term(substitute(draft.move, names)),
        parameters={name_of(names[parameter]): ANY_TYPE for parameter in draft.parameters},
        precondition=text(join("and", draft.precondition)) if draft.precondition else None,
        effect=format_term(join("and", dict.fromkeys(effects))) if effects else None,
        evidence=Evidence(
            experiments=experiments,
            counterexamples=counterexamples,
            needed=tuple(map(text, needed)),
        ),
    )


def read_operator(engine: Engine, operator: LearnedOperator) -> Draft:
    effects = []
    for change in parts_of("and", read_formula(operator.effect)):
        change = change[2] if name_of(change) == "forall" else change
        condition, change = arguments(change) if name_of(change) == "when" else ("and", change)
        adds = name_of(change) != "not"
        fact = as_rules(engine, change if adds else change[1])[1]
        effects.append(Effect(fact, adds, parts_of("and", as_rules(engine, condition))))
    precondition = parts_of("and", as_rules(engine, read_formula(operator.precondition)))
    return Draft(
        parse_term(operator.move) if operator.move else ANY_MOVE, precondition, tuple(effects)
    )


class Predictor:
    """Plays a game by operators and events.

    Of the rules, it has only views and static relations.
    """

    def __init__(
        self, engine: Engine, operators: Iterable[LearnedOperator], check: Check = never
    ) -> None:
        self._queries = Queries(engine, check)
        self._drafts = [read_operator(engine, operator) for operator in operators]

    def _applicable(self, state: Facts) -> Iterator[tuple[Draft, list[Term]]]:
        for draft in self._drafts:
            query = self._queries.compile(ANY_MOVE, draft.move, draft.precondition)
            yield draft, query(state, ANY_MOVE) if query else []

    def legal(self, state: Facts) -> set[Term]:
        return {move for _, moves in self._applicable(state) for move in moves} - {ANY_MOVE}

    def next(self, state: Facts, move: Term) -> Facts:
        changed: dict[bool, set[Term]] = {False: set(), True: set()}
        for draft, moves in self._applicable(state):
            own = ANY_MOVE if draft.move == ANY_MOVE else move
            for effect in draft.effects if own in moves else ():
                changed[effect.adds] |= draft.changes(self._queries, effect, state, own) or set()
        return state - changed[False] | changed[True]
