"""Classic infix GDL, such as `legal(P, noop) :- role(P) & ~true(control(P))`.

It is read into the expressions that the same rule would have in KIF.
"""

from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.formats.gdl.semicolons import with_bars
from htnggp.logic.expressions import Expression, parse

SYMBOL = r"-?[^\WA-Z_](\w|-(?=\w))*"
_GRAMMAR = rf"""
start: (rule "."?)*
formula: disjunction "."?
?rule: atom | atom _IF disjunction -> implication
?disjunction: conjunction (_OR conjunction)*
?conjunction: literal ((_AND | ",") literal)*
?literal: atom | NOT literal -> negation | "(" disjunction ")" | term _DIFFERS term -> distinct
?atom: symbol | symbol "(" (term ("," term)*)? ")" -> application
?term: atom | VARIABLE -> variable
symbol: SYMBOL
_IF: ":-" | "<=" | "⇐" | "←"
_AND: "&" | "^" | "∧"
_OR: "|" | "∨"
_DIFFERS: "\\==" | "\\="
NOT: "~" | "¬" | "\\+"
VARIABLE: /[A-Z_]\w*/
SYMBOL: /{SYMBOL}/
%ignore /\s+/
%ignore /[%;][^\n]*/
"""


def form(name: str, offset: int, *parts: Expression) -> Expression:
    return Expression.group(offset, Expression(offset, name), *parts)


class Builder(Transformer[Token, list[Expression]]):
    """Turns Lark's parse of infix rules into expressions. Lark calls a method for each rule."""

    def start(self, rules: list[Expression]) -> list[Expression]:
        return rules

    formula = start

    def symbol(self, items: list[Token]) -> Expression:
        return Expression.leaf(items[0])

    def variable(self, items: list[Token]) -> Expression:
        offset, name, *_ = Expression.leaf(items[0])
        return Expression(offset, f"?_{offset}" if name == "_" else f"?{name}")

    def application(self, parts: list[Expression]) -> Expression:
        return Expression.group(parts[0].offset, *parts)

    def negation(self, items: list[Any]) -> Expression:
        return form("not", items[0].start_pos, items[1])

    def distinct(self, parts: list[Expression]) -> Expression:
        return form("distinct", parts[0].offset, *parts)

    def conjunction(self, parts: list[Expression]) -> Expression:
        return form("and", parts[0].offset, *parts)

    def disjunction(self, parts: list[Expression]) -> Expression:
        return form("or", parts[0].offset, *parts)

    def implication(self, parts: list[Expression]) -> Expression:
        head, body = parts
        is_conjunction = body.parts and body.parts[0].word == "and"
        return form("<=", head.offset, head, *(body.parts[1:] if is_conjunction else [body]))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["start", "formula"], transformer=Builder())


def read_infix(source: Source, *, is_formula: bool = False) -> list[Expression]:
    """Rules and facts, or else one formula, as the body of a rule would be."""
    text = with_bars(source, is_formula)
    try:
        return parse(_parser(), source, text, "formula" if is_formula else "start")
    except UnexpectedInput as error:
        cure = "write rules as `head(X) :- body(X) & ~other(X)`, or in KIF"
        cure = "write it as `first(X) & ~second(X)`, or in KIF" if is_formula else cure
        raise syntax_error(source, error, cure) from error


def syntax_error(source: Source, error: UnexpectedInput, cure: str) -> InputError:
    offset = error.pos_in_stream or 0
    found = f"unexpected `{source.text[offset : offset + 1]}`"
    if isinstance(error, UnexpectedToken):
        ended = error.token.type == "$END"
        found = "the text ends in the middle of a rule" if ended else f"unexpected `{error.token}`"
        if "RPAR" in (error.accepts or ()):
            cure = "a `,` or `)` is missing before this" if not ended else "add the missing `)`"
    return InputError(found, cure, source.position(offset))
