"""From the dialect's text to views (`head :- body`) and operations (`move :: body ==> effects`)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from lark import Lark, UnexpectedInput

from htnggp.errors import Diagnostic, InputError
from htnggp.files import Source
from htnggp.formats.gdl.gamemaster.names import Names
from htnggp.formats.gdl.infix import SYMBOL, Builder, form, syntax_error
from htnggp.formats.gdl.semicolons import with_bars
from htnggp.formats.gdl.sheet import Rule
from htnggp.logic.clauses import CONNECTIVES, join, parts_of
from htnggp.logic.expressions import Expression, parse
from htnggp.logic.terms import Term, arguments, compound, is_variable, name_of

# Epilog reads a bracketed variable as a literal, and a formula that stands alone. Published sheets
# have such slips, and play in spite of them.
_GRAMMAR = rf"""
start: (statement "."?)*
?statement: disjunction | atom ":-" disjunction -> implication | atom "::" effect -> operation
?effect: disjunction | disjunction "==>" effect -> transition
?disjunction: conjunction ("|" conjunction)*
?conjunction: literal ("&" literal)*
?literal: atom | NOT literal -> negation | "(" effect ")" | "(" variable ")"
?atom: symbol | symbol "(" (term ("," term)*)? ")" -> application
?term: disjunction | variable
variable: VARIABLE
symbol: SYMBOL
NOT: "~"
VARIABLE: /[A-Z_]\w*/
SYMBOL: /-?[0-9]+\.[0-9]+|{SYMBOL}/
%ignore /\s+/
%ignore /[%;][^\n]*/
"""
_FOREIGN = {
    ":=": ("function definitions (`:=`)", "define a relation whose last argument is the result"),
    "[": ("lists (`[...]`)", "use a compound term, or a fact for each item"),
    "!": ("lists (`!`)", "use a compound term, or a fact for each item"),
    '"': ('strings (`"..."`)', "use a symbol"),
}


@dataclass(frozen=True, slots=True)
class Operation:
    """One effect of a move. The head of `rule` is the move, and its body the conditions."""

    rule: Rule
    effect: Term
    adds: bool


@dataclass(frozen=True)
class Statements:
    """A sheet in the dialect, as it was read: its views and its operations."""

    source: Source
    names: Names
    views: list[Rule]
    operations: list[Operation]
    warnings: list[Diagnostic]

    def error(self, rule: Rule, term: Term, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, self.source.position(rule.offsets.get(term, rule.start)))

    def warn(self, rule: Rule, term: Term, cause: str, cure: str) -> None:
        position = self.source.position(rule.offsets.get(term, rule.start))
        self.warnings.append(Diagnostic(cause, cure, position, is_warning=True))


class _Builder(Builder):
    def operation(self, parts: list[Expression]) -> Expression:
        return form("::", parts[0].offset, *parts)

    def transition(self, parts: list[Expression]) -> Expression:
        return form("==>", parts[0].offset, *parts)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


def read_statements(source: Source) -> Statements:
    expressions = _parse(source)
    names = Names(word for expression in expressions for word in _words(expression))
    sheet = Statements(source, names, [], [], [])
    for expression in expressions:
        offsets: dict[Term, int] = {}
        term = _term(expression, names, offsets)
        name, parts = name_of(term), arguments(term)
        head, *body = parts if name in ("<=", "::") else (term,)
        rule = Rule(head, tuple(body), expression.offset, offsets)
        if name == "::":
            sheet.operations.extend(_operations(sheet, rule, (), body[0]))
        elif is_variable(head) or name_of(head) in (*CONNECTIVES, "==>"):
            cure = "check the `&`, `:-` and parentheses before it"
            sheet.warn(rule, term, "this is neither a fact nor a rule, so it is ignored", cure)
        else:
            sheet.views.append(rule)
    return sheet


def _parse(source: Source) -> list[Expression]:
    try:
        return parse(_parser(), source, with_bars(source))
    except UnexpectedInput as error:
        offset = error.pos_in_stream or 0
        for mark, (what, cure) in _FOREIGN.items():
            if source.text.startswith(mark, offset):
                cause = f"Epilog's {what} are not supported"
                raise InputError(cause, cure, source.position(offset)) from error
        cure = "write `head(X) :- body(X) & ~other(X)`, or `move(X) :: conditions ==> effects`"
        raise syntax_error(source, error, cure) from error


def _words(expression: Expression) -> Iterator[str]:
    yield expression.word
    for part in expression.parts:
        yield from _words(part)


def _term(expression: Expression, names: Names, offsets: dict[Term, int]) -> Term:
    first, *rest = expression.parts or [expression]  # a word is a compound with no arguments
    term = compound(names.own(first.word), *(_term(part, names, offsets) for part in rest))
    offsets.setdefault(term, expression.offset)
    return term


def _operations(
    sheet: Statements, rule: Rule, conditions: tuple[Term, ...], effect: Term
) -> Iterator[Operation]:
    name, parts = name_of(effect), arguments(effect)
    if name == "==>":
        both = parts_of("and", join("and", (*conditions, parts[0])))
        yield from _operations(sheet, rule, both, parts[1])
    elif name == "and":
        for part in parts:
            yield from _operations(sheet, rule, conditions, part)
    else:
        adds = name != "not" or len(parts) != 1
        atom = effect if adds else parts[0]
        if is_variable(atom) or name_of(atom) in (*CONNECTIVES, "==>"):
            cure = "write `fact`, `~fact` or a move, and join them with `&`"
            raise sheet.error(rule, effect, "this cannot be an effect", cure)
        yield Operation(Rule(rule.head, conditions, rule.start, rule.offsets), atom, adds)
