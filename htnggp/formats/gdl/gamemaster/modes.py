"""From bodies that read left to right to safe GDL, in which the order of literals means nothing.

In Epilog a literal means what the variables bound so far make of it: `~cell(X, Y)` with Y free is
"for no Y". So a view is translated once for each way in which it is called (an adornment, as in
Ullman 1985), though few views mind. Where only the caller binds a variable, a guard lists every
value that a caller may pass. Views that play never calls are left out.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from htnggp.formats.gdl.gamemaster.built_ins import ALWAYS, COUNT, LEQ, MINUS, NEVER, PLUS, SAME
from htnggp.formats.gdl.gamemaster.syntax import Statements
from htnggp.formats.gdl.gamemaster.tables import Table, UntabledRules
from htnggp.formats.gdl.sheet import Rule
from htnggp.logic.clauses import (
    CONNECTIVES,
    MAX_CLAUSES_PER_RULE,
    Clause,
    is_atom,
    negate,
    signed_atoms,
)
from htnggp.logic.terms import (
    Signature,
    Term,
    arguments,
    compound,
    name_of,
    rename_apart,
    signature,
    substitute,
    unify,
    variables,
)

Terms: TypeAlias = tuple[Term, ...]
# For each rule of a view, the variables that the caller binds, of those that it minds.
_Mode: TypeAlias = tuple[tuple[str, ...], ...]

_QUESTIONS: tuple[tuple[Term, Terms], ...] = (
    (("role", "?r"), ()),
    (("init", "?f"), ()),
    (("legal", "?r", "?m"), ()),
    (("next", "?f"), ()),
    (("goal", "?r", "?n"), (("role", "?r"),)),
    ("terminal", ()),
)


class _Reading(NamedTuple):
    """A rule that is partly read. The atoms and guards in `context` bind its variables."""

    head: Term
    done: Terms
    context: Terms
    rest: Terms


def safe_rules(sheet: Statements, views: Sequence[Rule]) -> UntabledRules:
    return _Translator(sheet, views).untabled


class _Translator:
    def __init__(self, sheet: Statements, views: Sequence[Rule]) -> None:
        self.untabled = UntabledRules()
        self._sheet = sheet
        self._names = sheet.names
        self._views: dict[Signature, list[Rule]] = {}
        self._minded: dict[Signature, set[int]] = {}  # arguments where being bound matters
        self._copies: dict[Signature, dict[_Mode, str]] = {}
        self._pending: list[tuple[Signature, _Mode]] = []
        self._tabled: dict[tuple[int, Term, Terms], Term] = {}
        self._define(views)
        for question, context in _QUESTIONS:
            self._call(question, context)
        while self._pending:
            self._copy(*self._pending.pop())

    def _define(self, rules: Sequence[Rule]) -> None:
        for rule in rules:
            self._views.setdefault(signature(rule.head), []).append(rule)
        is_growing = True
        while is_growing:
            is_growing = False
            for rule in rules:
                needs = set(self._needs(rule))
                minded = self._minded.setdefault(signature(rule.head), set())
                for index, part in enumerate(arguments(rule.head)):
                    if index not in minded and needs.intersection(variables(part)):
                        minded.add(index)
                        is_growing = True

    def _needs(self, rule: Rule) -> list[str]:
        """The variables of the head that are used before the body binds them, or never bound."""
        bound: set[str] = set()
        early: set[str] = set()
        for literal in rule.body:
            name, parts = name_of(literal), arguments(literal)
            if name in (PLUS, MINUS, COUNT):
                used, binds = parts[:-1], parts[-1:]
            elif name in (SAME, LEQ, *CONNECTIVES):
                used, binds = parts, ()
            else:
                minded = self._minded.get(signature(literal), ())
                used, binds = tuple(parts[index] for index in minded), parts
            early.update(set(variables(*used)) - bound)
            bound.update(variables(*binds))
        return [name for name in variables(rule.head) if name in early or name not in bound]

    def _call(self, atom: Term, context: Terms) -> Term:
        """The atom, named for the copy of its view that suits what the context binds."""
        relation = signature(atom)
        if relation not in self._views:
            return atom
        mode = tuple(
            tuple(self._passed(atom, context, number, rule)) if self._minded[relation] else ()
            for number, rule in enumerate(self._views[relation])
        )
        copies = self._copies.setdefault(relation, {})
        if mode not in copies:
            name = relation[0]
            copies[mode] = self._names.fresh(name, name) if copies else name
            self._pending.append((relation, mode))
        return compound(copies[mode], *arguments(atom))

    def _passed(self, atom: Term, context: Terms, number: int, rule: Rule) -> Iterator[str]:
        """The variables that the rule needs and the call binds. Their guards gain its values."""
        unifier = unify(rename_apart(atom), rule.head)
        if unifier is None:
            yield from self._needs(rule)  # the call never reaches this rule, so it asks nothing
            return
        atoms = tuple(substitute(rename_apart(known), unifier) for known in context)
        for name in self._needs(rule):
            value = substitute(name, unifier)
            if set(variables(value)) <= set(variables(*atoms)):
                guard = self._guard((signature(atom), number), rule, name)
                self.untabled.clauses.append(Clause((name_of(guard), value), atoms))
                yield name

    def _guard(self, owner: object, rule: Rule, variable: str) -> Term:
        name = self._names.kept((owner, variable), f"{name_of(rule.head)}_argument")
        self.untabled.guards[name] = rule
        return name, variable

    def _copy(self, relation: Signature, mode: _Mode) -> None:
        for number, (rule, passed) in enumerate(zip(self._views[relation], mode, strict=True)):
            head = compound(self._copies[relation][mode], *arguments(rule.head))
            guards = tuple(self._guard((relation, number), rule, name) for name in passed)
            readings, cases = [_Reading(head, (), guards, rule.body)], 0
            while readings:
                reading = readings.pop()
                if reading.rest:
                    following = list(self._advance(rule, reading))
                    readings += reversed(following)
                    cases += max(0, len(following) - 1)
                else:
                    self._finish(rule, reading, reading.context[: len(guards)])
                if cases > MAX_CLAUSES_PER_RULE:
                    cause = f"the `|`s of this rule multiply to over {MAX_CLAUSES_PER_RULE} cases"
                    raise self._sheet.error(rule, head, cause, "give each a relation of its own")

    def _finish(self, rule: Rule, reading: _Reading, guards: Terms) -> None:
        head, body, context, _ = reading
        for name in Clause(head, context).unbound():
            written = "_" if name[2:].isdigit() and name[1] == "_" else name[1:]
            cause = f"unsafe rule: nothing binds {written}"
            cure = f"bind {written} with a positive condition in the same rule"
            raise self._sheet.error(rule, name, cause, cure)
        bound = set(variables(*filter(is_atom, body)))
        needed = (guard for guard in guards if not bound.issuperset(variables(guard)))
        self.untabled.rules.append(replace(rule, head=head, body=(*needed, *body)))
        self.untabled.clauses.append(Clause(head, context))

    def _advance(self, rule: Rule, reading: _Reading) -> Iterator[_Reading]:
        """Read one more literal, in each way that it can hold."""
        head, done, context, rest = reading
        literal, rest = rest[0], rest[1:]
        name, parts = name_of(literal), arguments(literal)
        if literal == NEVER:
            return
        if name == "and" or literal == ALWAYS:
            yield reading._replace(rest=(*parts, *rest) if name == "and" else rest)
        elif name not in (SAME, *CONNECTIVES):
            atom = self._atom(rule, literal, context)
            yield _Reading(head, (*done, atom), (*context, atom), rest)
        elif set(variables(literal)) <= set(variables(*context)):
            yield _Reading(head, (*done, self._test(rule, literal, context)), context, rest)
        elif name == "or":
            yield from (reading._replace(rest=(part, *rest)) for part in parts)
        elif name == "not":
            some = self._project(rule, "some", parts[0], _bound(context, literal), context)
            yield _Reading(head, (*done, ("not", some)), context, rest)
        elif (unifier := unify(*parts)) is not None:
            lists = (tuple(substitute(t, unifier) for t in own) for own in (done, context, rest))
            yield _Reading(substitute(head, unifier), *lists)

    def _test(self, rule: Rule, formula: Term, context: Terms) -> Term:
        """A formula whose variables are all bound."""
        name, parts = name_of(formula), arguments(formula)
        if name == SAME:
            return "not", ("distinct", *parts)
        if name not in CONNECTIVES:
            return self._atom(rule, formula, context)
        tests = [self._test(rule, part, context) for part in parts]
        return negate(tests[0]) if name == "not" else compound(name, *tests)

    def _project(
        self, rule: Rule, verb: str, formula: Term, kept: Iterable[str], context: Terms
    ) -> Term:
        """A call to a new view, which holds if the formula does for some of its other variables."""
        first = next((atom for atom, _ in signed_atoms(formula)), formula)
        about = name_of(first[1] if signature(first) == ("true", 1) else first).strip()
        head = compound(self._names.fresh(f"{verb}_{about}", about), *kept)
        self._define([replace(rule, head=head, body=(formula,))])
        return self._call(head, context)

    def _atom(self, rule: Rule, literal: Term, context: Terms) -> Term:
        name = name_of(literal)
        if name not in (PLUS, MINUS, LEQ, COUNT):
            return self._call(literal, context)
        # Each effect of an operation repeats its conditions, and they can share a table.
        if (site := (rule.start, literal, context)) not in self._tabled:
            tabulate = self._count if name == COUNT else self._arithmetic
            self._tabled[site] = tabulate(rule, literal, context)
        return self._tabled[site]

    def _arithmetic(self, rule: Rule, literal: Term, context: Terms) -> Term:
        name, parts = name_of(literal).strip(), arguments(literal)
        operands, result = (parts, ()) if name_of(literal) == LEQ else (parts[:-1], parts[-1:])
        inputs = tuple(variables(*operands))
        for free in (free for free in inputs if free not in variables(*context)):
            cause = f"`{name}` needs {free[1:]}, which is not bound yet"
            cure = f"bind {free[1:]} in an earlier condition"
            raise self._sheet.error(rule, literal, cause, cure)
        table = Table(self._names.fresh(f"{name}_table", name), literal, inputs, context, rule)
        self.untabled.arithmetic.append(table)
        return compound(table.name, *inputs, *result)

    def _count(self, rule: Rule, literal: Term, context: Terms) -> Term:
        """A running total along a numbered list of all that might be counted."""
        template, condition, result = arguments(literal)
        given = _bound(context, template, condition)
        inputs = tuple(name for name in variables(template) if name not in given)
        counted = self._project(rule, "counted", condition, (*given, *inputs), context)
        item, after, more, tally, total = (
            self._names.fresh(f"count_{part}", "countofall")
            for part in ("item", "after", "more", "tally", "total")
        )
        self.untabled.lists.append(Table(item, literal, inputs, (*context, counted), rule))
        guards = tuple(self._guard(tally, rule, name) for name in given)
        self.untabled.clauses += [Clause(guard, context) for guard in guards]
        i, j, m, n = (self._names.kept(("count", name), name) for name in ("?i", "?j", "?m", "?n"))
        step, so_far = (item, i, j, *inputs), (tally, *given, i, m)
        rules: list[tuple[Term, Terms]] = [
            ((after, i, j), (step,)),
            ((tally, *given, "0", "0"), guards),
            ((tally, *given, j, n), (step, so_far, counted, (after, m, n))),
            ((tally, *given, j, m), (step, so_far, ("not", counted))),
            ((more, i), (step,)),
            ((total, *given, m), (so_far, ("not", (more, i)))),
        ]
        for head, body in rules:
            self.untabled.rules.append(replace(rule, head=head, body=body))
            self.untabled.clauses.append(Clause(head, tuple(filter(is_atom, body))))
        return total, *given, result


def _bound(context: Terms, *terms: Term) -> list[str]:
    bound = variables(*context)
    return [name for name in variables(*terms) if name in bound]
