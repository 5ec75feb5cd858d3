"""The rules of a game, run by resolution: the judge of all that the circuit finds."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from time import monotonic

from htnggp.budget import Check, never
from htnggp.errors import LimitError
from htnggp.formats.gdl.keywords import DOES, TRUE
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.formats.gdl.scores import best_score
from htnggp.logic.resolution import Program, Tables
from htnggp.logic.sizes import Sizes
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    format_term,
    is_variable,
    name_of,
    signature,
    variables,
)

TOO_DEEP = "the rules nest too deeply to be proved"

_MOST_ROWS_TO_LIST = 20_000
_MOVES_PER_CHECK = 4096
_DEAR_SECONDS = 0.02  # legal moves that took this long to prove are remembered
_MOST_REMEMBERED = 1000
_DEEPEST_FACT, _LARGEST_FACT = 300, 10_000


class OvergrownError(LimitError):
    """A move would make a fact that is too large to work with."""


class Prover:
    """Answers questions about states, with no grounding. Threads may share it: they take turns."""

    def __init__(self, rulebook: Rulebook) -> None:
        self.roles = rulebook.roles
        self._rulebook = rulebook
        self._lock = threading.RLock()
        self._facts_per_state: Counter[object] = Counter()
        self.sizes = Sizes(rulebook.dependencies, rulebook.domains, self._density)
        self._program = Program(rulebook.dependencies, self.sizes, (TRUE, DOES))
        self._latest: tuple[Facts, Tables] | None = None
        self._initial: Facts | None = None
        self._dear_moves: dict[tuple[Facts, Term], tuple[Term, ...]] = {}

    def is_listable(self, relation: Signature) -> bool:
        """Whether a static relation is small enough to list, just to learn something of it."""
        return self.sizes.of_relation(relation) <= _MOST_ROWS_TO_LIST

    def _density(self, atom: Term) -> float | None:
        """Few of the facts and moves that can be, are: guess from the initial state."""
        if signature(atom) not in (TRUE, DOES):
            return None
        function = signature(atom[-1])
        domains = self._rulebook.domains
        if is_variable(atom[-1]):
            space = domains.width((True, signature(atom), len(atom) - 2))
        else:
            space = prod(domains.width((False, function, index)) for index in range(function[1]))
        if signature(atom) == DOES:
            return 1 / space
        return min(1.0, (self._facts_per_state[function] or space**0.5) / space)

    @contextmanager
    def proving(self, facts: Facts, check: Check) -> Iterator[Tables]:
        """The tables of one state, for a run of questions."""
        with self._lock:
            self._program.check = check
            if self._latest is None or self._latest[0] is not facts:
                self._latest = facts, self._program.static.given([("true", fact) for fact in facts])
            try:
                yield self._latest[1]
            except RecursionError as error:
                raise LimitError(TOO_DEEP) from error
            finally:
                self._program.check = never

    def initial(self, check: Check = never) -> Facts:
        if self._initial is None:
            with self.proving(frozenset(), check) as tables:
                self._initial = frozenset(row[0] for row in tables.solutions(("init", "?fact")))
            self._facts_per_state.update(map(signature, self._initial))
        return self._initial

    def solutions(
        self, facts: Facts, formula: Term, check: Check = never
    ) -> list[tuple[Term, ...]]:
        with self.proving(facts, check) as tables:
            return tables.solutions(formula)

    def holds(self, facts: Facts, formula: Term, check: Check = never) -> bool:
        """Whether a formula is true, for some values of its variables if it has any."""
        with self.proving(facts, check) as tables:
            return bool(tables.solutions(formula)) if variables(formula) else tables.holds(formula)

    def is_terminal(self, facts: Facts, check: Check = never) -> bool:
        return self.holds(facts, "terminal", check)

    def is_legal(self, facts: Facts, role: Term, move: Term, check: Check = never) -> bool:
        if (known := self._dear_moves.get((facts, role))) is not None:
            return move in known
        return self.holds(facts, ("legal", role, move), check)

    def legal(self, facts: Facts, role: Term, check: Check = never) -> list[Term]:
        if (known := self._dear_moves.get((facts, role))) is not None:
            return list(known)
        started = monotonic()
        rows = self.solutions(facts, ("legal", role, "?move"), check)
        written = {}
        for number, (move,) in enumerate(rows, 1):
            written[format_term(move)] = move
            if not number % _MOVES_PER_CHECK:
                check()
        moves = [written[text] for text in sorted(written)]
        is_dear = monotonic() - started > _DEAR_SECONDS and len(moves) < _MOVES_PER_CHECK
        if is_dear and len(self._dear_moves) < _MOST_REMEMBERED:
            self._dear_moves[facts, role] = tuple(moves)
        return moves

    def joint_options(self, facts: Facts, check: Check = never) -> list[list[Term]]:
        """Each role's legal moves; or the empty list, if the game is over or a role has no move."""
        if self.is_terminal(facts, check):
            return []
        legal = [self.legal(facts, role, check) for role in self.roles]
        return legal if all(legal) else []

    def score(self, facts: Facts, role: Term, check: Check = never) -> int:
        return best_score(row[0] for row in self.solutions(facts, ("goal", role, "?score"), check))

    def next(self, facts: Facts, moves: Sequence[Term], check: Check = never) -> Facts:
        """The state after one move for each role, which is taken to be legal."""
        with self.proving(facts, check) as tables:
            after = tables.given(("does", *pair) for pair in zip(self.roles, moves, strict=True))
            state = frozenset(row[0] for row in after.solutions(("next", "?fact")))
        for fact in state - facts:
            refuse_overgrowth(fact)
        return state


def refuse_overgrowth(fact: Term) -> None:
    """A term that doubles at each move would soon take for ever to hash, past any limit."""
    layer, symbols = [fact], 0
    for _ in range(_DEEPEST_FACT + 1):
        layer = [part for term in layer if type(term) is tuple for part in term]
        symbols += len(layer)
        if not layer:
            return
        if symbols > _LARGEST_FACT:
            break
    raise OvergrownError(
        f"a `{name_of(fact)}` fact grew beyond the limit of {_LARGEST_FACT:,} parts, "
        f"nested {_DEEPEST_FACT} deep"
    )
