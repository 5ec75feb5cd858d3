"""Why one move made a condition true, with variables wherever the operator allows any value.

This is explanation-based generalisation (Mitchell, Keller and Kedar-Cabelli 1986): the explanation
is built with variables, beside the values that they had. The learned operators explain facts, and
the rules only say what views mean.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema
from htnggp.formats.gdl.keywords import TRUE
from htnggp.logic.clauses import is_atom, negate, parts_of
from htnggp.logic.patterns import Values, lifted, match, numbered
from htnggp.logic.terms import (
    Facts,
    Term,
    arguments,
    name_of,
    signature,
    substitute,
    unify,
    variables,
)

_MAX_VIEWS_DEEP = 8


class Cause(NamedTuple):
    """`move` makes `aim` true where `conditions` hold. `values` is the case that was seen."""

    aim: Term
    move: Term
    conditions: list[Term]
    values: Values


def cause_of(
    model: ActionModel, aim: Term, before: Facts, move: Term, after: Facts
) -> Cause | None:
    """None if no learned operator accounts for the change."""
    return _Explanation(model, before, move, after).of(aim)


class _Explanation:
    def __init__(self, model: ActionModel, before: Facts, move: Term, after: Facts) -> None:
        self._model = model
        self._before, self._move, self._after = before, move, after
        self._numbers = count()
        self._equal: Values = {}
        self._values: Values = {}

    def of(self, aim: Term) -> Cause | None:
        pattern, self._values = lifted(aim, numbered("? aim "))
        literal, conditions = pattern, list[Term]()
        for _ in range(_MAX_VIEWS_DEEP):
            adds = name_of(literal) != "not"
            atom = literal if adds else literal[1]
            if signature(atom) == TRUE:
                break
            # A view that became true has a proof now, and one that became false had one before.
            state, other = (self._after, self._before) if adds else (self._before, self._after)
            proof = self._unfolded(self._meaning(atom, state) or [], state)
            changed = [
                part for part in proof if not self._model.world.holds(other, self._ground(part))
            ]
            if not changed:
                return None
            conditions += [part for part in proof if not (adds and part in changed)]
            literal = changed[0] if adds else negate(changed[0])
        else:
            return None
        for move, body in self._achievers(atom[1], adds):
            conditions += self._unfolded(body if adds else [atom, *body], self._before)
            aim, move = self._resolved(pattern), self._resolved(move)
            general = _condensed(list(map(self._resolved, conditions)), aim, move)
            return Cause(aim, move, general, self._values)
        return None

    def _resolved(self, term: Term) -> Term:
        return substitute(term, self._equal)

    def _ground(self, term: Term) -> Term:
        return substitute(self._resolved(term), self._values)

    def _apart(self, *terms: Term) -> list[Term]:
        number = next(self._numbers)
        names: Values = {name: f"{name} {number}" for name in variables(*terms)}
        return [substitute(term, names) for term in terms]

    def _assume(self, own: Term, given: Term, body: Sequence[Term], state: Facts) -> bool:
        """Make two terms one, if the body then holds with the values so far."""
        unifier = unify(self._resolved(given), self._resolved(own))
        values = None if unifier is None else self._values
        for name, term in (unifier or {}).items():
            if values is not None and name in values:
                values = match(term, values[name], values)
        if unifier is None or values is None:
            return False
        equal = {name: substitute(term, unifier) for name, term in self._equal.items()} | unifier
        ways = self._model.world.solve(state, [substitute(part, equal) for part in body], values)
        if ways:
            self._equal, self._values = equal, ways[0]
        return bool(ways)

    def _meaning(self, formula: Term, state: Facts) -> Sequence[Term] | None:
        """The literals by which a view or a compound formula holds."""
        name, parts = name_of(formula), arguments(formula)
        cases: list[Sequence[Term]]
        if name in ("and", "or"):
            branches = parts if name == "or" else [formula]
            cases = [(formula, *parts_of("and", branch)) for branch in branches]
        elif name == "exists":
            own = self._apart(*variables(parts[0]))
            inner = substitute(parts[1], dict(zip(variables(parts[0]), own, strict=True)))
            cases = [(formula, *parts_of("and", inner))]
        else:
            clauses = self._model.clauses(formula)
            cases = [self._apart(one.head, *one.atoms, *one.tests) for one in clauses]
        return next(
            (body for head, *body in cases if self._assume(head, formula, body, state)), None
        )

    def _unfolded(self, literals: Sequence[Term], state: Facts) -> list[Term]:
        """With each view and disjunction replaced by the case of it that holds."""
        model, found = self._model, []
        for literal in literals:
            is_compound = name_of(literal) in ("and", "or", "exists")
            is_view = model.is_view(literal) and not model.is_recursive(literal)
            if name_of(literal) == "=" and self._assume(literal[1], literal[2], (), state):
                continue
            opens = is_view or (is_compound and not model.is_static(literal))
            meaning = self._meaning(literal, state) if opens else None
            found += [literal] if meaning is None else self._unfolded(meaning, state)
        return found

    def _achievers(self, fact: Term, adds: bool) -> Iterator[tuple[Term, list[Term]]]:
        schemas = self._model.schemas
        events = [schema for schema in schemas if schema.move == ANY_MOVE]
        for schema in schemas:
            if schema.move == ANY_MOVE or match(schema.move, self._move) is None:
                continue
            for effect, body in _effects(schema, events, adds, self._apart):
                move, own, *body = self._apart(schema.move, effect, *body)
                known = self._values
                self._values = match(move, self._move, known) or known
                if self._assume(own, fact, body, self._before):
                    yield move, body
                self._values = known


def _condensed(conditions: list[Term], *fixed: Term) -> list[Term]:
    """Without each atom that another implies: `(holding ?any)` beside `(holding ?x)`."""
    kept = list(dict.fromkeys(conditions))
    for part in filter(is_atom, kept[::-1]):
        others = [other for other in kept if other != part]
        shared: Values = {name: name for name in variables(*fixed, *others)}
        if any(match(part, other, shared) is not None for other in others):
            kept = others
    return kept


def _effects(
    schema: ActionSchema,
    events: Sequence[ActionSchema],
    adds: bool,
    apart: Callable[..., list[Term]],
) -> Iterator[tuple[Term, list[Term]]]:
    """Each fact that a move may add or delete, with all that must hold for that."""
    for effect in schema.effects:
        if effect.adds == adds:
            yield effect.fact, [*schema.precondition, *effect.conditions]
    for event in events:
        for effect in event.effects:
            if effect.adds == adds:
                fact, *body = apart(effect.fact, *event.precondition, *effect.conditions)
                yield fact, [*schema.precondition, *body]
