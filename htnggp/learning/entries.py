"""What a library knows of one game, and how an experience changes that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from htnggp.learning.methods.candidates import MethodCandidate, candidate_in, same_method
from htnggp.learning.methods.goal_order import merged_conditions
from htnggp.learning.methods.traces import Taught
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import standard_form
from htnggp.logic.terms import Term, name_of, parse_term, signature, unused_name
from htnggp.model.library import Entry, StoredMethod, Utility
from htnggp.model.operators import LearnedOperator
from htnggp.model.tasks import Method

_FAIR_TRIAL = 5  # levels


@dataclass(frozen=True)
class Experience:
    """What one level added. It can be applied to any version of the game's entry.

    `game` is the entry as that level alone would begin it. With `revises`, its operators fit a play
    that the known ones did not.
    """

    game: Entry
    revises: bool = False
    taught: tuple[Taught, ...] = ()
    tallies: tuple[tuple[Method, Utility], ...] = ()

    def applied_to(self, known: Entry | None) -> Entry:
        entry = known or self.game
        operators = entry.operators or self.game.operators
        if self.revises:
            seen = {name_of(parse_term(one.move or one.name)) for one in self.game.operators}
            unseen = [o for o in operators if name_of(parse_term(o.move or o.name)) not in seen]
            names = {one.name for one in self.game.operators}
            operators = (*self.game.operators, *(one for one in unseen if one.name not in names))
            entry = _without_outdated(entry, operators)
        shelf = _Shelf(entry)
        for taught in self.taught:
            shelf.learn(taught)
        for method, utility in self.tallies:
            shelf.judge(method, utility)
        changes = {
            "levels": entry.levels + 1,
            "predicates": tuple(sorted({*entry.predicates, *self.game.predicates})),
            "operators": operators,
            "strategy": entry.strategy or self.game.strategy,
            "methods": tuple(one for one in shelf.methods if one.name not in shelf.dropped),
            "dropped": tuple(one for one in shelf.methods if one.name in shelf.dropped),
        }
        return entry.model_copy(update=changes)


def _without_outdated(entry: Entry, operators: Sequence[LearnedOperator]) -> Entry:
    """A learned method rests on its move's operator. If that has changed, it is learned anew."""

    def meaning(one: LearnedOperator) -> Term:
        parts = (parts_of("and", read_formula(text)) for text in (one.precondition, one.effect))
        return standard_form([read_formula(one.move)], chain(*parts))[0]

    now = set(map(meaning, operators))
    changed = {
        signature(parse_term(one.move))
        for one in entry.operators
        if one.move and meaning(one) not in now
    }

    def current(methods: Sequence[StoredMethod]) -> tuple[StoredMethod, ...]:
        return tuple(
            one
            for one in methods
            if one.evidence is None
            or changed.isdisjoint(signature(parse_term(task)) for task in one.subtasks)
        )

    return entry.model_copy(
        update={"methods": current(entry.methods), "dropped": current(entry.dropped)}
    )


class _Shelf:
    def __init__(self, entry: Entry) -> None:
        self.methods = list(entry.methods)
        self.dropped = {method.name for method in entry.dropped}
        self._counted: set[str] = set()
        self._candidates: dict[int, tuple[Method, MethodCandidate | None, Term]] = {}
        for method in entry.dropped:
            self._insert(method)

    def _insert(self, method: StoredMethod) -> None:
        rank = method.rank or 0
        later = (
            n for n, one in enumerate(self.methods) if one.rank is not None and one.rank > rank
        )
        self.methods.insert(next(later, len(self.methods)), method)

    def _form(self, method: Method) -> tuple[MethodCandidate | None, Term]:
        if id(method) not in self._candidates:
            candidate = candidate_in(method)
            head = [parse_term(text) for text in (method.task, *method.subtasks)]
            body = parts_of("and", read_formula(method.precondition))
            form = candidate.standard_form() if candidate else standard_form(head, body)
            self._candidates[id(method)] = method, candidate, form[0]
        return self._candidates[id(method)][1:]

    def _index(self, method: Method) -> int | None:
        """Where the same method stands, in whatever state of learning."""
        form = self._form(method)[1]
        alike = [n for n, one in enumerate(self.methods) if self._form(one)[1] == form]
        alike = alike or [n for n, one in enumerate(self.methods) if merged_conditions(one, method)]
        return min(alike, key=lambda n: not same_method(self.methods[n], method), default=None)

    def learn(self, taught: Taught) -> None:
        index = self._index(taught.method)
        if index is None:
            name = unused_name(taught.method.name, {one.name for one in self.methods})
            fields = {**dict(taught.method), "name": name}
            self._insert(StoredMethod(**fields, rank=taught.rank, evidence=Utility(taught=1)))
            self._counted.add(name)
            return
        known = self.methods[index]
        candidate = self._form(known)[0]
        if candidate and taught.candidate:
            merged = candidate.merged(taught.candidate).method()
        else:
            merged = merged_conditions(known, taught.method) or known
        fields = {name: getattr(merged, name) for name in Method.model_fields if name != "name"}
        more = Utility(taught=int(known.name not in self._counted))
        self._counted.add(known.name)
        if more.taught or not same_method(known, merged):
            fields["evidence"] = (known.evidence or Utility()) + more
            self.methods[index] = known.model_copy(update=fields)

    def judge(self, method: Method, utility: Utility) -> None:
        """A method that was dropped comes back if it helps to win."""
        if (index := self._index(method)) is not None:
            known = self.methods[index]
            total = (known.evidence or Utility()) + utility
            self.methods[index] = known.model_copy(update={"evidence": total})
            if total.wasted <= total.saved:
                self.dropped.discard(known.name)
            elif total.tried >= _FAIR_TRIAL:
                self.dropped.add(known.name)
