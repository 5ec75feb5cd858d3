"""Candidate conditions and effects, which the `legal` and `next` rules propose for experiments.

For each kind of move, every view that depends on `does` is unfolded, until only the state, its
views and static relations are left. A `next` rule that keeps a fact as it was is a frame axiom: it
proposes no addition, but a deletion for where no such rule applies.

A recursive view is unfolded one level deeper at a time, until constants and static relations have
ended every branch, or the cases grow too many.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from htnggp.analysis.action_schemas import ANY_MOVE, Literals
from htnggp.budget import Check
from htnggp.formats.gdl.keywords import DOES, LEGAL, NEXT, TRUE
from htnggp.logic.clauses import CONNECTIVES, Clause, negate, parts_of
from htnggp.logic.patterns import canonical, existential, free_variables
from htnggp.logic.terms import (
    Facts,
    Signature,
    Term,
    arguments,
    compound,
    is_variable,
    name_of,
    signature,
    substitute,
    variables,
)
from htnggp.worlds.engine import Engine

_PLACEHOLDER = "?argument"
_MAX_STEPS = 60_000  # of unfolding one rule for one kind of move
_MAX_DELETIONS = 24  # beyond so many cases, the frame axioms are negated whole
_MAX_DEPTH = 8  # of a view within itself
_MAX_DEEPENED_STEPS = 3000  # beyond which no deeper level is tried
_NESTED = "nested call"  # (_NESTED depth atom) is an atom in the body of its own recursion


class CandidateRule(NamedTuple):
    """Where `conditions` hold, `move` is legal (if `fact` is None), or adds or deletes the fact.

    A condition is an atom, `=`, `or`, `not` or `(exists (variable ...) formula)`.
    """

    move: Term
    fact: Term | None
    adds: bool
    conditions: Literals


class _TooComplexError(Exception):
    pass


class Proposer:
    """`obstacles` says why some rules proposed nothing."""

    def __init__(self, engine: Engine, start: Facts, check: Check) -> None:
        self.obstacles: set[str] = set()
        self._rulebook = rulebook = engine.rulebook
        self._domains = rulebook.domains_from(start)  # it may hold kinds that no `init` has
        self._prover = engine.prover
        self._check = check
        self._hidden = rulebook.dependencies.resting_on([DOES, LEGAL])
        self._on_moves = rulebook.dependencies.resting_on([DOES])
        self._changing = rulebook.changing
        self._unsolvable: dict[Term, bool] = {}
        self._numbers = count()
        self._steps = 0
        self._depth = 0
        self._is_cut_short = False

    def proposals(self) -> Iterator[CandidateRule]:
        clauses = self._rulebook.dependencies.clauses
        kinds = sorted(self._domains.values((True, TRUE, 0)))
        by_move, events = list[Clause](), list[Clause]()
        for clause in clauses.get(NEXT, ()):
            is_by_move = any(signature(atom) in self._on_moves for atom, _ in clause.mentions())
            (by_move if is_by_move else events).append(clause)
        heads = [clause.head[1] for clause in by_move]
        moved = [
            kind
            for kind in kinds
            if any(is_variable(head) or signature(head) == kind for head in heads)
        ]
        additions, frames = self._next_cases(ANY_MOVE, events)
        yield from additions
        for kind in kinds:
            if kind not in moved:
                yield from self._deletions(ANY_MOVE, kind, frames)
        for kind in sorted(self._domains.values((True, DOES, 1))):
            move = self._blank(kind)
            legal = ("legal", self._rulebook.roles[0], move)
            for (_, own), conditions in self._all(("case", move), [legal]):
                yield CandidateRule(own, None, True, conditions)
            additions, own_frames = self._next_cases(move, by_move)
            yield from additions
            for fact in moved:
                yield from self._deletions(move, fact, [*frames, *own_frames])

    def _blank(self, kind: Signature) -> Term:
        return compound(kind[0], *(f"{_PLACEHOLDER} {next(self._numbers)}" for _ in range(kind[1])))

    def _renamed(self, clause: Clause) -> tuple[Term, ...]:
        terms = (clause.head, *clause.atoms, *clause.tests)
        renaming = {
            name: f"{name.partition(' ')[0]} {next(self._numbers)}" for name in variables(*terms)
        }
        return tuple(substitute(term, renaming) for term in terms)

    def _next_cases(
        self, move: Term, clauses: Sequence[Clause]
    ) -> tuple[list[CandidateRule], list[CandidateRule]]:
        additions, frames = list[CandidateRule](), list[CandidateRule]()
        for clause in clauses:
            head, *body = self._renamed(clause)
            for (_, own, fact), conditions in self._all(("case", move, head[1]), body):
                rest = tuple(literal for literal in conditions if literal != ("true", fact))
                (frames if rest != conditions else additions).append(
                    CandidateRule(own, fact, True, rest)
                )
        return additions, frames

    def _deletions(
        self, move: Term, kind: Signature, frames: Sequence[CandidateRule]
    ) -> Iterator[CandidateRule]:
        fact = self._blank(kind)
        literals: list[Term] = [("true", fact)]
        for frame in frames:
            if frame.fact is not None and (
                is_variable(frame.fact) or signature(frame.fact) == kind
            ):
                own_move, own_fact, *kept = self._renamed(
                    Clause(frame.move, (frame.fact, *frame.conditions))
                )
                kept += [
                    ("=", fact, own_fact),
                    ("=", move, move if own_move == ANY_MOVE else own_move),
                ]
                literals.append(("not", existential(kept, variables(move, fact))))
        cases = self._all(("case", move, fact), literals, splits=True, limit=_MAX_DELETIONS + 1)
        if len(cases) > _MAX_DELETIONS or self._steps > _MAX_STEPS:
            cases = self._all(("case", move, fact), literals)
        for (_, own_move, own_fact), conditions in cases:
            yield CandidateRule(own_move, own_fact, False, conditions)

    def _all(
        self,
        carried: Term,
        literals: Sequence[Term],
        splits: bool = False,
        limit: int | None = None,
    ) -> list[tuple[tuple[Term, ...], Literals]]:
        found = []
        for depth in range(1, _MAX_DEPTH + 1):
            self._steps, self._depth, self._is_cut_short = 0, depth, False
            try:
                cases = islice(self._cases(carried, literals, frozenset(), splits), limit)
                found = [(tuple(case), conditions) for case, conditions in cases]
            except _TooComplexError:
                break
            if not self._is_cut_short:
                return found
            if self._steps > _MAX_DEEPENED_STEPS:
                break
        if self._is_cut_short:
            self.obstacles.add(
                "a recursive view that depends on the move was unfolded only in part"
            )
        elif not splits:
            self.obstacles.add("a view that depends on the move has too many cases")
        return found

    def _cases(
        self, carried: Term, literals: Sequence[Term], outer: frozenset[str], splits: bool
    ) -> Iterator[tuple[Term, Literals]]:
        """The disjuncts of the unfolded literals. `carried` holds the move, and takes each binding.

        Variables are bound away where they can be, but an `outer` one keeps its equality.
        """
        stack: list[tuple[Term, list[Term], list[Term]]] = [(carried, list(literals), [])]
        while stack:
            self._steps += 1
            if not self._steps % 256:
                self._check()
            if self._steps > _MAX_STEPS:
                raise _TooComplexError
            carried, pending, done = stack.pop()
            if not pending:
                truths = {literal: self._truth(literal) for literal in done}
                if False not in truths.values() and not self._excludes_all(carried[1], done):
                    yield carried, tuple(literal for literal, truth in truths.items() if not truth)
                continue
            literal = pending.pop(min(range(len(pending)), key=lambda i: self._urgency(pending[i])))
            if name_of(literal) == "=":
                stack += self._equate(literal, carried, pending, done, outer)
            else:
                for more, settled in reversed(self._expand(literal, carried[1], splits)):
                    stack.append((carried, [*more, *pending], [*done, *settled]))

    def _urgency(self, literal: Term) -> int:
        """What can fail or bind comes first; a negation needs all its variables in place."""
        name = name_of(literal)
        if name in ("=", "and", "exists", "does"):
            return 0
        if name in ("not", "distinct"):
            return 4
        return 3 if name == "or" else 1 + (name == _NESTED or signature(literal) in self._hidden)

    def _truth(self, literal: Term) -> bool | None:
        """Its value, if that does not depend on the state or on a variable."""
        name = name_of(literal)
        if name == "not":
            inner = self._truth(literal[1])
            return None if inner is None else not inner
        if name == "=" and literal[1] == literal[2]:
            return True
        if name in ("and", "or", "exists") or signature(literal) in self._changing:
            return None
        if variables(literal):
            return False if name != "=" and self._has_no_solution(literal) else None
        return name != "=" and self._prover.holds(frozenset(), literal, self._check)

    def _has_no_solution(self, atom: Term) -> bool:
        atom = canonical(atom)
        if atom not in self._unsolvable:
            is_small = self._prover.is_listable(signature(atom))
            self._unsolvable[atom] = is_small and not self._prover.holds(
                frozenset(), atom, self._check
            )
        return self._unsolvable[atom]

    def _excludes_all(self, move: Term, literals: Sequence[Term]) -> bool:
        """Whether an argument of the move must differ from every value that it can have."""
        denied = {literal[1] for literal in literals if name_of(literal) == "not"}
        return any(
            all(
                not arity and not denied.isdisjoint([("=", name, value), ("=", value, name)])
                for value, arity in self._domains.values((False, signature(move), index))
            )
            for index, name in enumerate(arguments(move))
            if denied and is_variable(name)
        )

    def _equate(
        self,
        literal: Term,
        carried: Term,
        pending: list[Term],
        done: list[Term],
        outer: frozenset[str],
    ) -> list[tuple[Term, list[Term], list[Term]]]:
        def keenness(term: Term) -> tuple[bool, bool, bool, int]:
            if not is_variable(term):
                return False, False, False, 0
            name, _, number = name_of(term).partition(" ")
            return True, term not in outer, name == _PLACEHOLDER, int(number)

        value, name = sorted(arguments(literal), key=keenness)
        if name == value:
            return [(carried, pending, done)]
        if not is_variable(name):
            pairs = zip(arguments(name), arguments(value), strict=False)
            is_alike = signature(name) == signature(value)
            return (
                [(carried, [*(("=", *pair) for pair in pairs), *pending], done)] if is_alike else []
            )
        if name in variables(value):
            return []
        binding = {name_of(name): value}
        pending = [substitute(term, binding) for term in pending]
        bound = [substitute(term, binding) for term in done]
        if any(
            new != old and self._truth(new) is False for old, new in zip(done, bound, strict=True)
        ):
            return []
        done = [*done, ("=", name, value)] if name in outer else bound
        return [(substitute(carried, binding), pending, done)]

    def _expand(
        self, literal: Term, move: Term, splits: bool
    ) -> list[tuple[Sequence[Term], Sequence[Term]]]:
        """Each way for the literal to hold: what is still to unfold, and what is settled."""
        name, parts = name_of(literal), arguments(literal)
        if name in ("and", "exists"):
            return [(parts[name == "exists" :], ())]
        if name == "or":
            return [([part], ()) for part in parts]
        if name == "distinct":
            return [([("not", ("=", *parts))], ())]
        if name == "not":
            return self._deny(parts[0], move, splits)
        if signature(literal) == DOES:
            return [([("=", parts[0], self._rulebook.roles[0]), ("=", parts[1], move)], ())]
        depth, literal = (int(name_of(parts[0])), parts[1]) if name == _NESTED else (0, literal)
        if signature(literal) not in self._hidden:
            return [] if self._truth(literal) is False else [((), [literal])]
        if depth > self._depth:
            self._is_cut_short = True
            return []
        relation = signature(literal)
        bodies = map(self._renamed, self._rulebook.dependencies.clauses.get(relation, ()))
        return [
            ([("=", literal, head), *(self._nested(one, relation, depth + 1) for one in body)], ())
            for head, *body in bodies
        ]

    def _nested(self, formula: Term, relation: Signature, depth: int) -> Term:
        """With the depth marked on each atom that leads back to `relation`."""
        if name_of(formula) in CONNECTIVES:
            parts = (self._nested(part, relation, depth) for part in arguments(formula))
            return compound(name_of(formula), *parts)
        is_recursive = self._rulebook.dependencies.in_cycle(relation, signature(formula))
        return (_NESTED, str(depth), formula) if is_recursive else formula

    def _deny(
        self, formula: Term, move: Term, splits: bool
    ) -> list[tuple[Sequence[Term], Sequence[Term]]]:
        outer = [*free_variables(formula), *variables(move)]
        more: list[Term] = []
        settled: list[Term] = []
        for _, literals in self._cases(("case", move), [formula], frozenset(outer), False):
            if not literals:
                return []
            denial = negate(existential(literals, outer))
            if name_of(denial) != "not":
                more.append(denial)
            elif splits and name_of(denial[1]) == "and":
                more.append(("or", *map(negate, parts_of("and", denial[1]))))
            else:
                settled.append(denial)
        return [(more, settled)]
