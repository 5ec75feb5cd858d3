"""Parenthesised expressions that remember where they were written. KIF is made of them."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.logic.terms import MAX_NESTING

_MOST_UNFINISHED = 10 * MAX_NESTING  # no grammar of ours stacks ten items for one level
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
    """The words and groups of a text. `InputError` points at a parenthesis that has no partner."""
    try:
        return parse(_parser(), source, source.text)
    except UnexpectedInput as error:
        raise _unbalanced(source) from error


def parse(parser: Lark, source: Source, text: str, start: str = "start") -> list[Expression]:
    """Runs a parser of expressions on the source's text, and stops where that nests too deeply."""
    run = parser.parse_interactive(text, start)
    unfinished, token = run.parser_state.value_stack, None
    try:
        for token in run.iter_parse():
            if len(unfinished) > _MOST_UNFINISHED:
                first = next((one for one in unfinished if isinstance(one, Token)), token)
                raise _too_deep(source, first.start_pos or 0)
        expressions: list[Expression] = run.feed_eof(token)  # type: ignore[no-untyped-call]
    except UnexpectedToken as error:
        error.interactive_parser = run  # which knows what could have come instead
        raise
    for expression in expressions:
        if expression.depth > MAX_NESTING:
            raise _too_deep(source, expression.offset)
    return expressions


def _too_deep(source: Source, offset: int) -> InputError:
    cause = f"this is nested more than {MAX_NESTING} deep"
    return InputError(cause, "name some of its parts", source.position(offset))


def _unbalanced(source: Source) -> InputError:
    """The only way to break this grammar is with a parenthesis: find the one to blame."""
    tokens = list(_parser().lex(source.text))
    # HDDL is one expression, but its sections, such as `(:action`, must each be whole.
    starts = [n for n, token in enumerate(tokens[1:]) if tokens[n] == "(" and token[0] == ":"]
    for start, end in pairwise(starts):
        if fault := _stray(source, tokens[start:end]):
            return fault
    fault = _stray(source, tokens[starts[-1] : -1]) if starts else None
    fault = fault or _stray(source, tokens)
    assert fault is not None
    return fault


def _stray(source: Source, tokens: list[Token]) -> InputError | None:
    opened: list[Token] = []
    ends: list[Token] = []
    suspects: list[Token] = []  # still open, though a later line starts in its column
    is_section = len(tokens) > 1 and tokens[0] == "(" and tokens[1][0] == ":"

    def blame(token: Token, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, source.position(token.start_pos or 0))

    for before, token in zip([None, *tokens], tokens, strict=False):
        if token == "(":
            starts_line = before is not None and before.line != token.line
            if starts_line and opened[1:] and (token.column or 0) == opened[-1].column:
                suspects.append(opened[-1])
            opened.append(token)
        elif token == ")" and opened:
            opened.pop()
            ends += [] if opened else [token]
        elif token == ")" and is_section:
            cause = f"this `)` ends `({tokens[1]}`, and a later one closes nothing"
            return blame(ends[0], cause, "look for a `(` that is missing, or a `)` too many")
        elif token == ")":
            cure = "remove it, or restore the `(` that it belongs to"
            return blame(token, "this `)` closes nothing", cure)
    if not opened:
        return None
    cure = "add the `)` that is missing from this expression"
    culprit = suspects[0] if is_section and suspects else opened[-1]
    return blame(culprit, "this `(` is never closed", cure)
