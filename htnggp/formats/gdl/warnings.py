"""What is allowed in a rule sheet, but is probably a slip."""

from collections.abc import Iterable, Iterator, Sequence, Set

from htnggp.errors import Diagnostic, suggestion
from htnggp.formats.gdl.keywords import (
    BASE,
    DOES,
    GAME_RELATIONS,
    GOAL,
    INPUT,
    LEGAL,
    NEXT,
    TERMINAL,
    TRUE,
)
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.formats.gdl.scores import score_of
from htnggp.formats.gdl.sheet import Rule
from htnggp.formats.gdl.unreachable import unreachable_goals
from htnggp.formats.gdl.validation import in_order, recursion_faults
from htnggp.logic.clauses import signed_atoms
from htnggp.logic.terms import (
    Signature,
    Term,
    format_term,
    is_variable,
    name_of,
    signature,
    subterms,
    variables,
)

_Slip = tuple[Rule, Term, str, str]  # where, the cause and the cure


def find_warnings(rulebook: Rulebook) -> list[Diagnostic]:
    sheet = rulebook.sheet
    slips: list[_Slip] = []
    recursions: Iterable[Diagnostic] = ()
    # A translated sheet's names were checked as they were written, and its recursion is not GDL's.
    if sheet.origins is None:
        defined = {*(signature(rule.head) for rule in sheet.rules), TRUE, DOES}
        wanted = {*GAME_RELATIONS, BASE, INPUT}
        slips += misused_names(sheet.rules, defined, wanted, "define it, or wrap it in `true`")
        recursions = recursion_faults(sheet, rulebook.derivations)
    slips += [*_undeclared_roles(rulebook), *_bad_goals(rulebook)]
    found = [*sheet.warnings, *rulebook.unsafe_rules, *recursions, *_missing_parts(rulebook)]
    return in_order([*found, *(sheet.fault(*slip, is_warning=True) for slip in slips)])


def _missing_parts(rulebook: Rulebook) -> Iterator[Diagnostic]:
    for relation, effect in (
        (LEGAL, "no move can be made"),
        (NEXT, "every move empties the state"),
        (GOAL, "every play scores 0"),
        (TERMINAL, "the game never ends"),
    ):
        if relation not in rulebook.dependencies.clauses:
            cause = f"there is no `{relation[0]}` rule, so {effect}"
            yield Diagnostic(cause, "add one", rulebook.sheet.source.position(0), is_warning=True)


def _body_atoms(rule: Rule) -> list[Term]:
    return [atom for literal in rule.body for atom, _ in signed_atoms(literal)]


def misused_names(
    rules: Sequence[Rule], defined: Set[Signature], wanted: Set[Signature], how_to_define: str
) -> list[_Slip]:
    """Arities that clash, and relations that are undefined, or unused and not `wanted`."""
    return [*_arity_clashes(rules), *_undefined_and_unused(rules, defined, wanted, how_to_define)]


def _arity_clashes(rules: Sequence[Rule]) -> Iterator[_Slip]:
    arities: dict[tuple[str, str], list[int]] = {}
    for rule in rules:
        for atom in (rule.head, *_body_atoms(rule)):
            functions = [term for term in subterms(atom) if isinstance(term, tuple)][1:]
            for kind, term in (("relation", atom), *(("function", term) for term in functions)):
                name, arity = signature(term)
                seen = arities.setdefault((kind, name), [arity])
                if arity not in seen:
                    seen.append(arity)
                    cause = f"the {kind} `{name}` has arity {arity} here, and {seen[0]} earlier"
                    yield rule, term, cause, "use one arity, or two names"


def _undefined_and_unused(
    rules: Sequence[Rule], defined: Set[Signature], wanted: Set[Signature], how_to_define: str
) -> Iterator[_Slip]:
    names = sorted({name for name, _ in defined})
    used = set(wanted)
    for rule in rules:
        for atom in _body_atoms(rule):
            if signature(atom) not in defined and signature(atom) not in used:
                cure = suggestion(name_of(atom), set(names) - {name_of(atom)}, how_to_define)
                cause = f"the relation `{name_of(atom)}` is undefined, so it never holds"
                yield rule, atom, cause, cure
            used.add(signature(atom))
    for rule in rules:
        if signature(rule.head) not in used:
            used.add(signature(rule.head))
            cause = f"the relation `{name_of(rule.head)}` is unused"
            yield rule, rule.head, cause, "use it in a rule, or remove it"


def _undeclared_roles(rulebook: Rulebook) -> Iterator[_Slip]:
    for rule in rulebook.sheet.rules:
        if signature(rule.head) in (LEGAL, GOAL):
            role = rule.head[1]
            if not variables(role) and role not in rulebook.roles:
                cause = f"`{name_of(rule.head)}` for `{format_term(role)}`, which is not a role"
                cure = f"the roles are: {', '.join(map(format_term, rulebook.roles))}"
                yield rule, role, cause, cure


def _bad_goals(rulebook: Rulebook) -> Iterator[_Slip]:
    for rule, literal in unreachable_goals(rulebook, rulebook.domains.may_hold):
        value = format_term(rule.head[2])
        cause = f"the goal value {value} cannot be reached: {format_term(literal)} can never hold"
        cure = "check its rules"
        if stranger := rulebook.domains.stranger(literal):
            cure = f"no rule ever puts `{format_term(stranger)}` there"
        yield rule, rule.head, cause, cure
    for rule in rulebook.sheet.rules:
        if signature(rule.head) == GOAL:
            paid = rule.head[2]
            if not is_variable(paid) and score_of(paid) is None:
                cause = f"the goal value `{format_term(paid)}` counts as 0"
                yield rule, paid, cause, "use a whole number from 0 to 100"
