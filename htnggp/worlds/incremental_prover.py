"""The rules of a one-role game, run on one state that changes in place.

It gives the prover's answers, but a move costs about what it changes. The next state is what the
effect rules make, and what some frame rule keeps. So only the facts that fail a frame rule, or that
have none, can be lost, and only those are put to the rules for `next`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from htnggp.budget import Check
from htnggp.errors import LimitError
from htnggp.formats.gdl.keywords import DOES, LEGAL, NEXT, TERMINAL, TRUE
from htnggp.logic.changing_tables import ChangingTables
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.patterns import match
from htnggp.logic.resolution import Program, Tables
from htnggp.logic.terms import Facts, Signature, Term, is_variable, signature, substitute, variables
from htnggp.logic.witnesses import Witnesses
from htnggp.worlds.engine import Engine
from htnggp.worlds.frame_rules import EFFECT, split_next
from htnggp.worlds.prover import TOO_DEEP, refuse_overgrowth

# Views of a move seldom have many answers, so a join should start from one, not from the state.
_SHARE_FOR_VIEWS_OF_A_MOVE = 1 / 32


class IncrementalProver:
    """Holds a state, and proves what holds in it and what a move would change."""

    def __init__(self, engine: Engine, state: Collection[Term], check: Check) -> None:
        rulebook = engine.rulebook
        self._role = rulebook.roles[0]
        self._frames, clauses = split_next(rulebook)
        dependencies = Dependencies([*rulebook.clauses, *clauses])
        views = rulebook.dependencies.resting_on([DOES])
        sizes = engine.prover.sizes.scaled(views, _SHARE_FOR_VIEWS_OF_A_MOVE)
        self._program = Program(dependencies, sizes, (TRUE, DOES))
        self._program.check = check
        self._tables = ChangingTables(self._program, ((TRUE[0], fact) for fact in state))
        self._witnesses = Witnesses(self._tables, dependencies, sizes)
        # The frame rules, by their ground pattern, or else its function, or else None.
        self._filed: defaultdict[Term | Signature | None, list[int]] = defaultdict(list)
        for number, (pattern, *_) in enumerate(self._frames):
            function = None if is_variable(pattern) else signature(pattern)
            self._filed[function if variables(pattern) else pattern].append(number)
        # The facts of the state, by the frame rules that could keep them.
        self._groups: dict[tuple[int, ...], set[Term]] = {}
        self._keepers: dict[Term, tuple[int, ...]] = {}
        with _bounded_depth():
            for fact in state:
                self._regroup(fact)

    def holds(self, formula: Term) -> bool:
        """Whether a formula is true, for some values of its variables if it has any."""
        with _bounded_depth():
            return self._witnesses.holds(formula)

    def change(self, move: Term) -> Facts | None:
        """The facts that a move would add or delete. None if it is illegal, or the game is over."""
        tables, role = self._tables, self._role
        with _bounded_depth():
            if self._witnesses.holds(TERMINAL[0]) or not tables.holds((LEGAL[0], role, move)):
                return None
            after = tables.given([(DOES[0], role, move)])
            made = {row[0] for row in after.solutions((EFFECT, "?fact"))}
            deleted = self._deleted(after, made)
        added = [fact for fact in made if (TRUE[0], fact) not in tables.atoms]
        for fact in added:
            refuse_overgrowth(fact)
        return frozenset(deleted + added)

    def toggle(self, facts: Facts) -> list[Term]:
        """Change the state. Returns those formulas, of all that were asked, that are in doubt."""
        atoms = [(TRUE[0], fact) for fact in facts]
        self._tables.toggle(atoms)
        with _bounded_depth():
            for fact in facts:
                self._regroup(fact)
        return self._witnesses.forget(atoms)

    def _regroup(self, fact: Term) -> None:
        """Add a fact to its group, or remove it if it is there."""
        if (keepers := self._keepers.pop(fact, None)) is None:
            filed = (self._filed.get(key, ()) for key in (fact, signature(fact), None))
            keepers = tuple(one for numbers in filed for one in numbers if self._covers(one, fact))
            self._keepers[fact] = keepers
            self._groups.setdefault(keepers, set()).add(fact)
        elif len(self._groups[keepers]) > 1:
            self._groups[keepers].remove(fact)
        else:
            del self._groups[keepers]

    def _covers(self, number: int, fact: Term) -> bool:
        frame = self._frames[number]
        values = match(frame.pattern, fact)
        return values is not None and self._tables.holds(substitute(frame.guard, values))

    def _deleted(self, after: Tables, made: set[Term]) -> list[Term]:
        deleted, doubted = list[Term](), set[Term]()
        for keepers, facts in self._groups.items():
            dropped = self._dropped(after, keepers)
            if dropped is None:
                deleted += facts - made
            elif dropped:
                doubted.update(facts.intersection(dropped))
        return deleted + [fact for fact in doubted - made if not after.holds((NEXT[0], fact))]

    def _dropped(self, after: Tables, keepers: tuple[int, ...]) -> list[Term] | None:
        """The facts that fail one of these frame rules, or None if none applies to this move."""
        fewest = None
        for number in keepers:
            _, _, context, drops = self._frames[number]
            if answers := self._contexts(after, context):
                if drops is None:
                    return []
                table = after[self._program.goal_number(drops, (True, False))]
                dropped = [answer[2] for answer in table[answers[0],]]
                if fewest is None or len(dropped) < len(fewest):
                    fewest = dropped
                if not dropped:
                    break
        return fewest

    def _contexts(self, after: Tables, context: Term) -> list[Term]:
        return [row[0] for row in after.solutions((context[0], "?given"))]


@contextmanager
def _bounded_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise LimitError(TOO_DEEP) from error
