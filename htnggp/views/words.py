"""Small pieces of wording. This imports nothing heavy, so any command may use it."""

import re

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """With control characters spelled out, so that no symbol can command a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
