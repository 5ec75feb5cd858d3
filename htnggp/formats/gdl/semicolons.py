"""Tells Prolog's `;`, which means "or", from the `;` that starts a comment in infix GDL."""

import re

from htnggp.errors import InputError
from htnggp.files import Source

_GAP = r"(?:\s|%.*)*+"
_NAME = rf"(?:{_GAP}(?:[(~¬]|\\\+))*+{_GAP}[\w-]++(?:{_GAP}(?:\(\s*)?\))*+{_GAP}"
# Names with a sign between each two. Prose, and the start of the next rule, lack that sign.
_BODY = rf"(?P<body>{_NAME}(?:(?:[,;&^∧|∨(]|\\==?){_NAME})*+)"
_RULE_BODY = re.compile(rf"[%;].*|(?::-|<=|⇐|←){_BODY}(?P<end>\.(?!\w))?")
_FORMULA = re.compile(rf"\A{_BODY}(?P<end>\.|\Z)?")
_SEMICOLON = re.compile(r"%.*|;(?=\s*(?P<rest>.*))")


def with_bars(source: Source, is_formula: bool = False) -> str:
    """The text, with `|` for each `;` that joins the parts of a body that ends in a full stop.

    Raises `InputError` at a `;` that could as well be either.
    """
    text = source.text
    if ";" not in text:
        return text
    names = set(re.findall(r"[\w-]+", re.sub(r"[%;].*", "", text)))
    letters = list(text)
    for rule in (_FORMULA if is_formula else _RULE_BODY).finditer(text):
        start, end = rule.span("body")
        for sign in _SEMICOLON.finditer(text, start, end):
            rest, offset = sign["rest"], sign.start()
            goes_on = sign.end("rest") == end and text[end : end + 1] not in ("", "\n")
            is_remark = rest and re.fullmatch(r"[\w-]+\s*", rest) and rest.strip() not in names
            if rest is None or (is_remark and not goes_on):
                continue
            if rule["end"] is not None:
                letters[offset] = "|"
            elif not goes_on and not _is_between_rules(text[start:offset]):
                cure = 'write `|` for "or", or `%` for a comment'
                cause = 'this `;` could mean "or", or start a comment'
                raise InputError(cause, cure, source.position(offset))
    return "".join(letters)


def _is_between_rules(body: str) -> bool:
    """Whether what follows this much of a body starts a line, outside all parentheses."""
    return body.rstrip(" \t").endswith("\n") and body.count("(") == body.count(")")
