"""What mending produces: old steps to keep, and new subtrees to hang on old nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from htnggp.htn.derivations import Derivation
from htnggp.logic.terms import Facts, Term


class Graft(NamedTuple):
    """A new move or subtree under an old node, or one that `replaces` all that was under it."""

    node: int
    derivation: Derivation
    replaces: bool = False


Piece: TypeAlias = int | Graft


class Patch(NamedTuple):
    """Pieces in order of play, the state that they end in, and the goals that they achieve.

    `faults` says, by old node, why it failed or was left out.
    """

    pieces: Sequence[Piece]
    state: Facts
    goals: tuple[Term, ...] = ()
    faults: Mapping[int, str] = {}
