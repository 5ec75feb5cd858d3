"""The faults that leave a rule sheet without a meaning (Love and others, the GDL specification)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from htnggp.errors import Diagnostic, InputError, Position
from htnggp.formats.gdl.keywords import (
    ARITIES,
    DOES,
    GAME_RELATIONS,
    GOAL,
    INIT,
    LEGAL,
    NEXT,
    ROLE,
    TERMINAL,
    TRUE,
    set_apart,
)
from htnggp.formats.gdl.sheet import Rule, Sheet
from htnggp.logic.clauses import CONNECTIVES, Clause, clauses_of, signed_atoms
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.stratification import original, separate_strata
from htnggp.logic.terms import (
    Term,
    arguments,
    format_term,
    is_variable,
    name_of,
    signature,
    variables,
)
from htnggp.logic.unfolding import can_be_bound, unfold_unsafe

Derivation = tuple[Rule, Clause]  # a clause, and the rule that it came from


def validate(sheet: Sheet) -> tuple[list[Derivation], list[Diagnostic]]:
    """The safe clauses of a valid sheet, and a warning for each unsafe rule that does no harm.

    Otherwise `InputError` lists the faults.
    """
    _refuse([fault for rule in sheet.rules for fault in _misplaced_keywords(sheet, rule)])
    written = [(rule, clause) for rule in sheet.rules for clause in _clauses(sheet, rule)]
    derivations = _separate_strata(written)
    dependencies = Dependencies(clause for _, clause in derivations)
    faults = [
        *_missing_role(sheet, dependencies),
        *_forbidden_dependencies(sheet, derivations, dependencies),
        *_faulty_cycles(sheet, derivations, dependencies),
    ]
    unsafe = [(rule, clause) for rule, clause in written if clause.unbound()]
    if unsafe:
        safe = _made_safe(sheet, written)
        if safe is None:
            faults += _unsafe_rules(sheet, _to_blame(unsafe, written))
        derivations = safe or []
    _refuse(faults)
    return derivations, [replace(fault, is_warning=True) for fault in _unsafe_rules(sheet, unsafe)]


def _separate_strata(written: Sequence[Derivation]) -> list[Derivation]:
    separated = separate_strata([clause for _, clause in written])
    return [(written[index][0], clause) for index, clause in separated]


def _faulty_cycles(
    sheet: Sheet, derivations: Sequence[Derivation], dependencies: Dependencies
) -> list[Diagnostic]:
    return [
        *_negative_cycles(sheet, derivations, dependencies),
        *(fault for fault in recursion_faults(sheet, derivations) if not fault.is_warning),
    ]


def _made_safe(sheet: Sheet, written: Sequence[Derivation]) -> list[Derivation] | None:
    """Safe clauses for the same game, if callers bind every variable that play depends on."""
    if sheet.origins is not None:  # a translation has already passed on what callers bind
        return None
    unfolded = unfold_unsafe([clause for _, clause in written], GAME_RELATIONS)
    if unfolded is None:
        return None
    safe = _separate_strata([(written[index][0], clause) for index, clause in unfolded])
    return None if _faulty_cycles(sheet, safe, Dependencies(c for _, c in safe)) else safe


def _to_blame(unsafe: list[Derivation], written: Sequence[Derivation]) -> list[Derivation]:
    """The unsafe clauses that no caller could mend, or else all that play uses."""
    needed = Dependencies(clause for _, clause in written).needed_by(GAME_RELATIONS)
    used = [(rule, clause) for rule, clause in unsafe if signature(clause.head) in needed]
    hopeless = [(rule, clause) for rule, clause in used if not can_be_bound(clause, GAME_RELATIONS)]
    return hopeless or used or unsafe


def _refuse(faults: Sequence[Diagnostic]) -> None:
    if faults:
        raise InputError(in_order(faults))


def in_order(faults: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Each fault once, from the top of the file down."""
    nowhere = Position("", 0, 0)
    return sorted(dict.fromkeys(faults), key=lambda fault: fault.position or nowhere)


def _clauses(sheet: Sheet, rule: Rule) -> list[Clause]:
    try:
        return clauses_of(set_apart(rule.head), list(map(set_apart, rule.body)))
    except InputError as error:
        fault = error.diagnostics[0]
        raise InputError([sheet.fault(rule, None, fault.cause, fault.cure)]) from error


def sentences(formula: Term) -> Iterator[Term]:
    """The formula and every formula inside it."""
    yield formula
    if name_of(formula) in CONNECTIVES:
        for part in arguments(formula):
            yield from sentences(part)


def malformed(sentence: Term) -> tuple[str, str] | None:
    """The cause and cure of what keeps a term from being a sentence."""
    name, arity = signature(sentence)
    if is_variable(sentence):
        return f"the variable {name} stands where a sentence must", "write `(relation ...)`"
    if name == "<=" and arity and not isinstance(sentence[1], str):
        return "a rule inside a rule", "a `)` is missing before this"
    if name in ARITIES and ARITIES[name] != arity:
        wanted = f"{ARITIES[name]} argument{'' if ARITIES[name] == 1 else 's'}"
        return f"`{name}` takes {wanted}, not {arity}", "check the parentheses"
    return None


def _misplaced_keywords(sheet: Sheet, rule: Rule) -> Iterator[Diagnostic]:
    name = name_of(rule.head)
    if signature(rule.head) == ("sees", 2):
        cause = "`sees` belongs to GDL-II, which is not supported"
        yield sheet.fault(rule, rule.head, cause, "use a game with no hidden information")
    elif name in CONNECTIVES or name in ("true", "does", "distinct"):
        cure = {"true": "use `init` or `next`", "does": "use `legal`"}.get(name)
        cause = f"`{name}` cannot be a fact or the head of a rule"
        yield sheet.fault(rule, rule.head, cause, cure or "it belongs in the body of a rule")
    elif name == "role" and rule.body:
        yield sheet.fault(rule, rule.head, "`role` cannot be derived", "list each role as a fact")
    elif fault := malformed(rule.head):
        yield sheet.fault(rule, rule.head, *fault)
    for sentence in (sentence for literal in rule.body for sentence in sentences(literal)):
        if fault := malformed(sentence):
            yield sheet.fault(rule, sentence, *fault)
        elif signature(sentence) == NEXT:
            cure = "give the condition a relation of its own, and use that in both rules"
            yield sheet.fault(rule, sentence, "`next` cannot stand in the body of a rule", cure)


def _missing_role(sheet: Sheet, dependencies: Dependencies) -> Iterator[Diagnostic]:
    if ROLE not in dependencies.clauses:
        yield Diagnostic("the game has no role", "add `(role NAME)`", sheet.source.position(0))


def _unsafe_rules(sheet: Sheet, derivations: Sequence[Derivation]) -> Iterator[Diagnostic]:
    for rule, clause in derivations:
        for name in clause.unbound():
            culprit, where = rule.head, "in the head"
            for sentence in (sentence for part in rule.body for sentence in sentences(part)):
                if name_of(sentence) in ("not", "distinct") and name in variables(sentence):
                    culprit, where = sentence, f"under `{name_of(sentence)}`"
                    break
            atoms = [atom for part in rule.body for atom, sign in signed_atoms(part) if sign]
            if name in variables(*atoms):
                cause = f"unsafe rule: {name} is bound in only some branches of `or`"
            else:
                cause = f"unsafe rule: {name} appears only {where}"
            cure = f"bind {name} with a positive literal in the same rule"
            yield sheet.fault(rule, culprit, cause, cure)


def _negative_cycles(
    sheet: Sheet, derivations: Sequence[Derivation], dependencies: Dependencies
) -> Iterator[Diagnostic]:
    for rule, clause in derivations:
        for atom, positive in clause.mentions():
            if not positive and dependencies.in_cycle(signature(clause.head), signature(atom)):
                head, negated = name_of(rule.head), name_of(original(atom))
                through = "its own negation" if head == negated else f"`not {negated}`"
                back = "" if head == negated else f", and `{negated}` depends on `{head}`"
                cause = f"not stratified: `{head}` depends on {through}{back}"
                yield sheet.fault(rule, original(atom), cause, "break the cycle through `not`")


def _forbidden_dependencies(
    sheet: Sheet, derivations: Sequence[Derivation], dependencies: Dependencies
) -> Iterator[Diagnostic]:
    on_moves = dependencies.resting_on([DOES])
    on_state = dependencies.resting_on([TRUE])
    for rule, clause in derivations:
        head = signature(rule.head)
        for atom, _ in clause.mentions():
            if head in (INIT, LEGAL, GOAL, TERMINAL) and signature(atom) in on_moves:
                keyword, cure = "does", "record the move with `next`, and test that fact"
            elif head == INIT and signature(atom) in on_state:
                keyword, cure = "true", "derive the first state from facts that never change"
            else:
                continue
            through = "" if name_of(atom) == keyword else f", as it does by `{name_of(atom)}`"
            cause = f"`{head[0]}` cannot depend on `{keyword}`{through}"
            yield sheet.fault(rule, atom, cause, cure)


def recursion_faults(sheet: Sheet, derivations: Sequence[Derivation]) -> Iterator[Diagnostic]:
    """Breaches of the recursion restriction. One that builds no terms is finite: a warning."""
    dependencies = Dependencies(clause for _, clause in derivations)

    def recursive_atoms(clause: Clause) -> list[Term]:
        head = signature(clause.head)
        return [atom for atom in clause.atoms if dependencies.in_cycle(head, signature(atom))]

    building = {
        dependencies.component_of[signature(clause.head)]
        for _, clause in derivations
        if recursive_atoms(clause)
        and any(isinstance(part, tuple) and variables(part) for part in arguments(clause.head))
    }
    for rule, clause in derivations:
        recursive = recursive_atoms(clause)
        bounded = set(variables(*(atom for atom in clause.atoms if atom not in recursive)))
        for atom in recursive:
            for part in arguments(atom):
                if part not in arguments(clause.head) and not bounded.issuperset(variables(part)):
                    term = format_term(part)
                    cause = f"the recursion restriction is broken: nothing bounds {term}"
                    cure = f"bind {term} with a literal from outside the recursion"
                    is_finite = dependencies.component_of[signature(atom)] not in building
                    yield sheet.fault(rule, atom, cause, cure, is_warning=is_finite)
