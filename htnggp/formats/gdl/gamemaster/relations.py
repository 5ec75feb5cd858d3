"""What each relation of a sheet is: a view, a part of the state, a move or a built-in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from htnggp.formats.gdl.gamemaster.built_ins import COUNT, NEVER, REFUSED, USAGE, built_in
from htnggp.formats.gdl.gamemaster.syntax import Statements
from htnggp.formats.gdl.keywords import BASE, GOAL, INIT, KEYWORDS, ROLE, TERMINAL
from htnggp.formats.gdl.sheet import Rule
from htnggp.formats.gdl.validation import malformed
from htnggp.formats.gdl.warnings import misused_names
from htnggp.logic.clauses import CONNECTIVES, is_atom
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    rename_apart,
    signature,
    substitute,
    unify,
    variables,
)

LEGAL_MOVE = ("legal", 1)
CONTROL = ("control", 1)
_AS_IN_GDL = (ROLE, INIT, GOAL, TERMINAL)
_READ_BY_PLAYERS = {*_AS_IN_GDL, LEGAL_MOVE, CONTROL, BASE, ("action", 1)}
_MAX_UNFOLDING = 8  # recursive views are not followed for ever


class Relations:
    """Sorts a sheet's relations. `stored` has the kinds of fact, each with a rule that shows it."""

    def __init__(self, sheet: Statements) -> None:
        self._sheet = sheet
        self.views: dict[Signature, list[Rule]] = {}
        for rule in sheet.views:
            self.views.setdefault(signature(rule.head), []).append(rule)
        self.moves: dict[Signature, dict[Term, Rule]] = {}
        for rule in (operation.rule for operation in sheet.operations):
            self.moves.setdefault(signature(rule.head), {}).setdefault(rule.head, rule)
        self.legal_moves = dict(self._arguments_of(LEGAL_MOVE))
        facts = [*self._arguments_of(INIT), *self._arguments_of(BASE)]
        facts += [(move, rule) for move, rule in self.legal_moves.items() if self.may_stay(move)]
        facts += [
            (operation.effect, operation.rule)
            for operation in sheet.operations
            if not operation.adds or self.may_stay(operation.effect)
        ]
        self.stored: dict[Signature, Rule] = {}
        for fact, rule in facts:
            self.stored.setdefault(signature(fact), rule)
        self._own = {name for name, _ in (*self.views, *self.stored)}
        self._readings: list[Rule] = []

    def may_stay(self, term: Term) -> bool:
        """Whether it may match no operation. Epilog then adds it to the state, even a move."""
        unifiers = (unify(rename_apart(head), term) for head in self.moves.get(signature(term), ()))
        return not any(found is not None and substitute(term, found) == term for found in unifiers)

    def _arguments_of(self, relation: Signature) -> Iterator[tuple[Term, Rule]]:
        for rule in self.views.get(relation, ()):
            for shape in self._shapes(rule.head[1], rule.body, 0):
                yield shape, rule

    def _shapes(self, term: Term, body: Sequence[Term], depth: int) -> Iterator[Term]:
        """The term, or for a variable, as in `init(F) :- start(F)`, the terms that it can be."""
        if not is_variable(term):
            yield term
            return
        atom = next((part for part in body if is_atom(part) and term in variables(part)), None)
        if atom is not None and depth < _MAX_UNFOLDING:
            for rule in self.views.get(signature(atom), ()):
                if (found := unify(rename_apart(atom), rule.head)) is not None:
                    inner = [substitute(literal, found) for literal in rule.body]
                    yield from self._shapes(substitute(rename_apart(term), found), inner, depth + 1)

    def view(self, atom: Term) -> Term:
        """The atom under a name to which GDL gives no other meaning than the dialect does."""
        name = name_of(atom)
        if name not in KEYWORDS or signature(atom) in _AS_IN_GDL:
            return atom
        return compound(self._sheet.names.kept(("view", name), name, name), *arguments(atom))

    def reading(self, atom: Term) -> Term:
        """The atom as a GDL body reads it."""
        is_fact = signature(atom) in self.stored and signature(atom) not in self.views
        return ("true", atom) if is_fact else self.view(atom)

    def with_conditions(self, rule: Rule) -> Rule:
        """The rule with `true` around the facts in its body, and its built-ins marked."""
        offsets = dict(rule.offsets)
        atoms: list[Term] = []

        def condition(formula: Term) -> Term:
            name, parts = name_of(formula), arguments(formula)
            if name == "not" and (fault := malformed(formula)):
                raise self._sheet.error(rule, formula, *fault)
            if name in CONNECTIVES:
                result = compound(name, *map(condition, parts))
            elif (special := self._special(rule, formula)) is None:
                atoms.append(formula)
                result = self.reading(formula)
            elif name_of(special) == COUNT:
                result = (COUNT, parts[0], condition(parts[1]), parts[2])
            else:
                result = special
            offsets.setdefault(result, rule.offsets[formula])
            return result

        body = tuple(map(condition, rule.body))
        self._readings.append(replace(rule, body=tuple(atoms)))
        return Rule(rule.head, body, rule.start, offsets)

    def _special(self, rule: Rule, atom: Term) -> Term | None:
        name = name_of(atom)
        if is_variable(atom):
            cause = f"the variable {name[1:]} stands where a condition must, so it never holds"
            self._sheet.warn(rule, atom, cause, "check the `&` and parentheses around it")
            return NEVER
        if name == "==>":
            raise self._sheet.error(rule, atom, "`==>` in a condition", "it belongs after `::`")
        if name in self._own and atom not in ("true", "false"):
            return None
        if name in REFUSED:
            cause = f"Epilog's built-in `{name}` is not supported"
            cure = f"define `{name}` with facts or rules, or use: {', '.join(USAGE)}"
            raise self._sheet.error(rule, atom, cause, cure)
        if name not in USAGE or signature(atom) in self.views:
            return None
        if (meaning := built_in(atom)) is None:
            cause = f"Epilog's built-in `{name}` is not supported with these arguments"
            raise self._sheet.error(rule, atom, cause, f"write `{USAGE[name]}`")
        return meaning

    def warn_of_names(self) -> None:
        """Once all the conditions are read, the slips in their names."""
        rules = sorted(self._readings, key=lambda rule: rule.start)
        defined, wanted = {*self.views, *self.stored}, {*_READ_BY_PLAYERS, *self.moves}
        for slip in misused_names(rules, defined, wanted, "define it, or make it an effect"):
            self._sheet.warn(*slip)
