"""Parenthesised expressions that remember where they were written. KIF is made of them."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput

from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.logic.terms import MAX_NESTING

_GRAMMAR = r"""
start: _item*
_item: word | group
word: WORD
group: OPEN _item* ")"
OPEN: "("
WORD: /[^\s();]+/
%ignore /\s+/
%ignore /;[^\n]*/
"""


class Expression(NamedTuple):
    """A word, or a group of `parts` whose word is empty."""

    offset: int
    word: str
    parts: tuple[Expression, ...] = ()
    depth: int = 0

    @classmethod
    def leaf(cls, token: Token) -> Expression:
        return cls(token.start_pos or 0, str(token))

    @classmethod
    def group(cls, offset: int, *parts: Expression) -> Expression:
        return cls(offset, "", parts, 1 + max((part.depth for part in parts), default=0))


class _Builder(Transformer[Token, list[Expression]]):
    def start(self, items: list[Expression]) -> list[Expression]:
        return items

    def word(self, items: list[Token]) -> Expression:
        return Expression.leaf(items[0])

    def group(self, items: tuple[Token, *tuple[Expression, ...]]) -> Expression:
        return Expression.group(items[0].start_pos or 0, *items[1:])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


def read_expressions(source: Source) -> list[Expression]:
    try:
        expressions: list[Expression] = _parser().parse(source.text)  # type: ignore[assignment]
    except UnexpectedInput as error:
        raise _unbalanced(source) from error
    refuse_deep_nesting(source, expressions)
    return expressions


def refuse_deep_nesting(source: Source, expressions: list[Expression]) -> None:
    for expression in expressions:
        if expression.depth > MAX_NESTING:
            raise InputError(
                f"this is nested more than {MAX_NESTING} deep",
                "name some of its parts",
                source.position(expression.offset),
            )


def _unbalanced(source: Source) -> InputError:
    """The only way to break this grammar is with a parenthesis: find the one to blame."""
    opened: list[int] = []
    for token in _parser().lex(source.text):
        offset = token.start_pos or 0
        if token == "(":
            opened.append(offset)
        elif token == ")":
            if not opened:
                cure = "remove it, or restore the `(` that it belongs to"
                return InputError("this `)` closes nothing", cure, source.position(offset))
            opened.pop()
    cure = "add the `)` that is missing from this expression"
    return InputError("this `(` is never closed", cure, source.position(opened[-1]))
