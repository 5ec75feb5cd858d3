"""Learned operators and a game's level as PDDL, for a classical planner.

Events become effects of every action. Views of the state become derived predicates, and static
relations become facts. The goal is a terminal state with the best score.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import product

from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema, Effect, read_operator
from htnggp.errors import InputError
from htnggp.formats.gdl.keywords import LEGAL, TERMINAL, TRUE
from htnggp.formats.gdl.rulebook import best_goal_value
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.logic.clauses import Clause, join
from htnggp.logic.patterns import existential, free_variables
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    signature,
    substitute,
    unify,
    variables,
)
from htnggp.model.operators import LearnedOperator
from htnggp.worlds.engine import Engine

_KEYWORDS = (
    "and or not imply exists forall when oneof either object number define domain problem"
    " assign increase decrease scale-up scale-down minimize maximize total-cost total-time"
)


class PddlExport:
    """Writes the two files, `domain` and `problem`. `move` reads a step of their plan."""

    def __init__(self, engine: Engine, name: str, operators: Sequence[LearnedOperator]) -> None:
        self._engine = engine
        self._names: dict[tuple[str, object], str] = {}
        # Each with whether it is a variable's, since variables have names of their own.
        self._taken = set(product((False, True), _KEYWORDS.split()))
        self._predicates: dict[tuple[bool, Signature], str] = {}  # by whether it is a fact
        schemas = {operator.name: read_operator(engine, operator) for operator in operators}
        self._events = [schema for schema in schemas.values() if schema.move == ANY_MOVE]
        self._actions = {
            self._name("action", own): schema
            for own, schema in schemas.items()
            if schema.move != ANY_MOVE
        }
        actions = [self._action(own, schema) for own, schema in self._actions.items()]
        best = best_goal_value(engine.rulebook.domains) or str(TOP_SCORE)
        goal = self._formula(("and", TERMINAL[0], ("goal", engine.rulebook.roles[0], best)))
        start = sorted(engine.prover.initial(), key=format_term)
        facts = [self._formula(("true", fact)) for fact in start]
        derived = self._close(facts)
        predicates = [
            f"({' '.join([own, *(f'?x{n}' for n in range(kind[1]))])})"
            for (_, kind), own in self._predicates.items()
        ]
        constants = [own for (kind, _), own in self._names.items() if kind == "object"]
        title = self._name("domain", name.rpartition("/")[2].partition(".")[0])
        declarations = [
            "(:requirements :adl :derived-predicates)",
            f"(:constants {' '.join(constants)})",
            _section(":predicates", predicates, 4),
        ]
        self.domain = _section(f"define (domain {title})", [*declarations, *derived, *actions])
        level = [f"(:domain {title})", _section(":init", facts, 4), f"(:goal {goal})"]
        self.problem = _section(f"define (problem {title}-level)", level)

    def move(self, step: str) -> str:
        action, *values = step.strip().strip("()").lower().split()
        symbols = {own: str(key) for (kind, key), own in self._names.items() if kind == "object"}
        schema = self._actions[action]
        binding = dict(zip(schema.parameters, map(symbols.__getitem__, values), strict=True))
        return format_term(substitute(schema.move, binding))

    def _name(self, kind: str, key: object, text: str | None = None) -> str:
        """A name that PDDL allows, and that is not yet taken."""
        if (kind, key) not in self._names:
            word = re.sub("[^a-z0-9_-]", "_", (text or str(key)).lower())
            word = word if word[:1].isalpha() else f"n{word}"
            while (kind == "variable", word) in self._taken:
                word += "_"
            self._taken.add((kind == "variable", word))
            self._names[kind, key] = word
        return self._names[kind, key]

    def _term(self, term: Term) -> str:
        if not isinstance(term, str):
            cause = f"PDDL cannot express the nested term {format_term(term)}"
            raise InputError(cause, "flatten it in the rules")
        if is_variable(term):
            return "?" + self._name("variable", term, term[1:])
        return self._name("object", term)

    def _terms(self, terms: Iterable[Term]) -> str:
        return " ".join(map(self._term, terms))

    def _formula(self, formula: Term) -> str:
        name, parts = name_of(formula), arguments(formula)
        if name in ("and", "or", "not"):
            return f"({' '.join([name, *map(self._formula, parts)])})"
        if name == "exists":
            return f"(exists ({self._terms(variables(parts[0]))}) {self._formula(parts[1])})"
        if name in ("=", "distinct"):
            return f"(= {self._terms(parts)})" if name == "=" else f"(not (= {self._terms(parts)}))"
        is_fact = signature(formula) == TRUE
        atom = parts[0] if is_fact else formula
        if is_variable(atom):
            raise InputError("PDDL cannot express a variable that stands for a whole fact")
        key = is_fact, signature(atom)
        self._predicates[key] = self._name("predicate", key, name_of(atom))
        return f"({f'{self._predicates[key]} {self._terms(arguments(atom))}'.strip()})"

    def _effect(self, effect: Effect, parameters: Sequence[str]) -> str:
        literal = ("true", effect.fact)
        text = self._formula(literal if effect.adds else ("not", literal))
        if effect.conditions:
            text = f"(when {self._formula(join('and', effect.conditions))} {text})"
        free = free_variables(literal, *effect.conditions)
        own = [name for name in free if name not in parameters]
        return f"(forall ({self._terms(own)}) {text})" if own else text

    def _action(self, name: str, schema: ActionSchema) -> str:
        effects = [self._effect(effect, schema.parameters) for effect in schema.effects]
        for event in self._events:
            for fact, adds, conditions in event.effects:
                effect = Effect(fact, adds, (*event.precondition, *conditions))
                names = variables(fact, *effect.conditions)
                apart: dict[str, Term] = {own: f"?event-{own[1:]}" for own in names}
                effects.append(self._effect(effect.bound(apart), ()))
        precondition = self._formula(("and", ("not", TERMINAL[0]), *schema.precondition))
        fields = [
            f"; the move {format_term(schema.move)}",
            f":parameters ({self._terms(schema.parameters)})",
            f":precondition {precondition}",
            f":effect {_section('and', effects, 6)}",
        ]
        return _section(f":action {name}", fields, 4)

    def _close(self, facts: list[str]) -> list[str]:
        """Define each cited relation: a static one by more `facts`, a view by its rules."""
        dependencies = self._engine.rulebook.dependencies
        changing, derived, done = self._engine.rulebook.changing, [], set[Signature]()
        while pending := [
            kind for is_fact, kind in self._predicates if not is_fact and kind not in done
        ]:
            for name, arity in pending:
                done.add((name, arity))
                head = compound(name, *(f"?head-{position}" for position in range(arity)))
                if (name, arity) not in changing:
                    rows = sorted(self._engine.prover.solutions(frozenset(), head), key=str)
                    facts += [self._formula(compound(name, *row)) for row in rows]
                    continue
                if (name, arity) == LEGAL:
                    cause = "PDDL cannot express an end or a score that depends on `legal`"
                    raise InputError(cause)
                for case in (_case(head, clause) for clause in dependencies.clauses[name, arity]):
                    derived.append(f"(:derived {self._formula(head)} {self._formula(case)})")
        return derived


def _case(head: Term, clause: Clause) -> Term:
    unifier = unify(clause.head, head) or {}
    fits = [("=", name, unifier[name]) for name in variables(head) if name in unifier]
    own = {name: value for name, value in unifier.items() if name not in variables(head)}
    body = [substitute(literal, own) for literal in clause.atoms + clause.tests]
    return existential([*fits, *body], variables(head))


def _section(title: str, lines: Sequence[str], indent: int = 2) -> str:
    return f"\n{' ' * indent}".join([f"({title}", *lines]) + ")"
