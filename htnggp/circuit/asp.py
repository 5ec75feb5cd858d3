"""A game as an answer set program, whose grounding covers every state that play can reach.

`true` and `does` are external atoms, declared for whatever `next` and `legal` can derive.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from htnggp.circuit.splitting import is_helper, split_clauses
from htnggp.formats.gdl.keywords import DOES, GOAL, LEGAL, NEXT, TERMINAL, TRUE
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.logic.clauses import Clause, is_atom, parts_of
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.terms import (
    Term,
    arguments,
    format_term,
    is_variable,
    name_of,
    signature,
    unify,
    variables,
)

OWN_GOAL = " own-goal"  # holds where a caller's own goal does; no symbol holds a space
_OUTPUTS = (NEXT, LEGAL, GOAL, TERMINAL, (OWN_GOAL, 0))
_TOKEN = re.compile(r"\d+|[()]")


class Vocabulary:
    """Safe names for symbols: `s` and a number."""

    def __init__(self) -> None:
        self._symbols: list[str] = []
        self._names: dict[str, str] = {}

    def name(self, symbol: str) -> str:
        if symbol not in self._names:
            self._names[symbol] = f"s{len(self._symbols)}"
            self._symbols.append(symbol)
        return self._names[symbol]

    def write(self, term: Term, scope: Sequence[str] = ()) -> str:
        if isinstance(term, str):
            return f"V{scope.index(term)}" if is_variable(term) else self.name(term)
        parts = ",".join(self.write(part, scope) for part in term[1:])
        return f"{self.name(name_of(term))}({parts})"

    def read(self, text: str) -> Term:
        stack: list[list[Term]] = [[]]
        for token in _TOKEN.findall(text):
            if token == "(":
                stack.append([stack[-1].pop()])
            elif token == ")":
                stack[-2].append(tuple(stack.pop()))
            else:
                stack[-1].append(self._symbols[int(token)])
        return stack[0][0]


def write_program(
    rulebook: Rulebook, start: Collection[Term], own_goal: Sequence[Clause], vocabulary: Vocabulary
) -> str:
    """The program in clingo's language, for play from `start`."""
    written = [*rulebook.clauses, *own_goal]
    needed = Dependencies(written).needed_by(_OUTPUTS)
    clauses = [clause for clause in written if signature(clause.head) in needed]
    changing = Dependencies(clauses).resting_on([TRUE, DOES])
    lines = [
        write_clause(clause, vocabulary)
        for clause in split_clauses(clauses, rulebook.domains_from(start, own_goal))
    ]
    frames = list(_unconditional_frames(clauses))
    for fact in sorted(start, key=format_term):
        is_permanent = any(unify(frame, fact) is not None for frame in frames)
        lines.append(f"{'' if is_permanent else '#external '}{vocabulary.write(('true', fact))}.")
    true, next_, does, legal, role = map(vocabulary.name, ("true", "next", "does", "legal", "role"))
    lines += [f"{vocabulary.write(('role', name))}." for name in rulebook.roles]
    lines.append(f"#external {true}(F) : {next_}(F).")
    lines.append(f"#external {does}(R,M) : {legal}(R,M), {role}(R).")
    lines += [
        f"#show {vocabulary.name(name)}/{arity}."
        for name, arity in sorted({*changing, *_OUTPUTS})
        if not is_helper(name)
    ]
    return "\n".join(lines)


def _unconditional_frames(clauses: Sequence[Clause]) -> Iterator[Term]:
    """Patterns of facts that stay true for good, as walls often do."""
    for clause in clauses:
        if signature(clause.head) == NEXT and not clause.tests:
            pattern = clause.head[1]
            if clause.atoms == (("true", pattern),):
                yield pattern


def write_clause(clause: Clause, vocabulary: Vocabulary) -> str:
    scope = variables(*clause.atoms)

    def write_literal(literal: Term) -> str:
        if is_atom(literal):
            return vocabulary.write(literal, scope)
        if name_of(literal) == "not" and is_atom(literal[1]):
            return f"not {vocabulary.write(literal[1], scope)}"
        operator, pairs = ("=", literal[1]) if name_of(literal) == "not" else ("!=", literal)
        sides = zip(*map(arguments, parts_of("or", pairs)), strict=True)
        return operator.join(vocabulary.write(("distinct", *side), scope) for side in sides)

    head = vocabulary.write(clause.head, scope)
    if clause.is_fact:
        return f"{head}."
    return f"{head} :- {', '.join(map(write_literal, clause.atoms + clause.tests))}."
