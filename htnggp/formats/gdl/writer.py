"""A rule sheet as text, in KIF or in classic infix. Comments are not kept."""

from __future__ import annotations

import re
from dataclasses import replace

from htnggp.errors import InputError
from htnggp.formats.gdl.infix import SYMBOL
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.formats.gdl.sheet import Rule, Sheet
from htnggp.logic.clauses import clauses_of
from htnggp.logic.terms import (
    Term,
    arguments,
    is_variable,
    map_symbols,
    name_of,
    substitute,
    unused_name,
    variables,
)


def kif_text(sheet: Sheet) -> str:
    return "".join(f"{_kif_rule(rule)}\n" for rule in sheet.rules)


def portable_kif(rulebook: Rulebook) -> str:
    """The game on one line, for reasoners that know no `and` and need every rule to be safe."""
    written = " ".join(map(_kif_rule, rulebook.sheet.rules))
    if not rulebook.unsafe_rules and not re.search(r"\(and |\(not \((not|or) ", written):
        return written  # a player may know the game by its rules, as a Q-table does
    rules = []
    for rule, clause in rulebook.derivations:
        # Stratification's copies of a relation go back to the name before the space.
        head, *body = (
            map_symbols(part, lambda symbol: symbol.partition(" ")[0])
            for part in (clause.head, *clause.atoms, *clause.tests)
        )
        for case in clauses_of(head, body, allows_and=False):
            rules.append(_kif_rule(replace(rule, head=head, body=case.atoms + case.tests)))
    return " ".join(dict.fromkeys(rules))


def _kif_rule(rule: Rule) -> str:
    """The rule in KIF, with new names for variables that differ only by case."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for variable in variables(rule.head, *rule.body):
        free = unused_name(variable.lower(), taken)
        names[variable] = variable if free == variable.lower() else free
        taken.add(free)
    head, *body = (substitute(part, names) for part in (rule.head, *rule.body))
    return str(replace(rule, head=head, body=tuple(body)))


def infix_text(sheet: Sheet) -> str:
    return "".join(f"{_infix_rule(sheet, rule)}\n" for rule in sheet.rules)


def _infix_rule(sheet: Sheet, rule: Rule) -> str:
    names: dict[str, str] = {}
    for variable in variables(rule.head, *rule.body):
        name = re.sub(r"\W", "_", variable[1:], flags=re.ASCII).capitalize()
        name = name if name[:1].isalpha() else f"V{name}"
        while name in names.values():
            name += "_"
        names[variable] = name

    def term_text(term: Term) -> str:
        if is_variable(term):
            return names[name_of(term)]
        name = name_of(term)[0].lower() + name_of(term)[1:]  # a capital would make a variable
        if not re.fullmatch(SYMBOL, name):
            raise InputError([sheet.fault(rule, term, f"infix cannot spell `{name}`", "rename it")])
        return f"{name}({', '.join(map(term_text, arguments(term)))})" if arguments(term) else name

    def formula_text(formula: Term) -> str:
        name, parts = name_of(formula), arguments(formula)
        if name == "not":
            return f"~{formula_text(parts[0])}"
        if name in ("and", "or") and parts:
            return f"({(' & ' if name == 'and' else ' | ').join(map(formula_text, parts))})"
        return term_text(formula)

    body = " & ".join(map(formula_text, rule.body))
    return f"{term_text(rule.head)} :- {body}" if body else term_text(rule.head)
