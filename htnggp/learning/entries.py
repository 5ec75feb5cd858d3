"""What a library knows of one game, and how an experience changes that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from htnggp.learning.chains.records import learned_chains, with_chains
from htnggp.learning.chains.writing import form_of
from htnggp.learning.methods.candidates import candidate_in, same_method
from htnggp.learning.methods.goal_order import merged_conditions
from htnggp.learning.methods.traces import Taught
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import canonical, standard_form
from htnggp.logic.terms import Signature, Term, parse_term, signature, unused_name
from htnggp.model.library import Entry, StoredMethod, Utility
from htnggp.model.operators import LearnedOperator, replaced
from htnggp.model.tasks import Method
from htnggp.refiners.stored_methods import as_move

_FAIR_TRIAL = 5  # levels


@dataclass(frozen=True)
class Experience:
    """What one level added. It can be applied to any version of the game's entry.

    `game` is the entry as that level alone would begin it. With `revises`, its operators fit a play
    that the known ones did not. Its chains take the place of those that are `outdated`.
    """

    game: Entry
    revises: bool = False
    taught: tuple[Taught, ...] = ()
    tallies: tuple[tuple[Method, Utility], ...] = ()
    outdated: tuple[Method, ...] = ()
    levels: int = 1

    def reviewed(self, review: Experience) -> Experience:
        """This experience and the review of its course, as one."""
        earlier = {one.name: one.evidence for one in self.game.methods}
        methods = tuple(
            one.model_copy(update={"evidence": (one.evidence or Utility()) + evidence})
            if (evidence := earlier.get(one.name))
            else one
            for one in review.game.methods
        )
        game = self.game.model_copy(update={"methods": methods, "agenda": review.game.agenda})
        return replace(self, game=game, outdated=(*self.outdated, *review.outdated))

    def applied_to(self, known: Entry | None) -> Entry:
        entry = known or self.game.model_copy(update={"methods": (), "agenda": None})
        if self.game.agenda is not None:
            forms = set(map(form_of, self.outdated))
            outdated = [
                one.name for one in learned_chains(entry) if forms and form_of(one) in forms
            ]
            entry = with_chains(
                _fit_for_chains(entry), self.game.methods, self.game.agenda, outdated
            )
        operators = entry.operators or self.game.operators
        if self.revises:
            operators = replaced(
                operators, self.game.operators, {None, *(one.kind for one in self.game.operators)}
            )
            entry = self._without_outdated(entry, operators)
        shelf = _Shelf(entry)
        for taught in self.taught:
            shelf.learn(taught)
        for method, utility in self.tallies:
            shelf.judge(method, utility)
        changes = {
            "levels": entry.levels + self.levels,
            "predicates": tuple(sorted({*entry.predicates, *self.game.predicates})),
            "operators": operators,
            "strategy": entry.strategy or self.game.strategy,
            "methods": tuple(one for one in shelf.methods if one.name not in shelf.dropped),
            "dropped": tuple(one for one in shelf.methods if one.name in shelf.dropped),
        }
        return entry.model_copy(update=changes)

    def _without_outdated(self, entry: Entry, operators: Sequence[LearnedOperator]) -> Entry:
        """A learned method rests on its move's operator. If that has changed, and the method is
        now taught with other conditions, the new one takes its place and its name."""
        now = {one.meaning for one in operators}
        changed = {one.kind for one in entry.operators if one.meaning not in now}
        forms = {_form(one.method) for one in self.taught}
        purposes = {purpose for one in self.taught for purpose in _purposes(one.method)}

        def is_current(method: StoredMethod) -> bool:
            is_retaught = any(kind in changed for _, kind in purposes & _purposes(method))
            return method.evidence is None or not is_retaught or _form(method) in forms

        fields = ("methods", "dropped")
        update = {field: tuple(filter(is_current, getattr(entry, field))) for field in fields}
        return entry.model_copy(update=update)


def _fit_for_chains(entry: Entry) -> Entry:
    """Beside an agenda, evidence with no rank marks a chain, so a person's method sheds its own."""
    if entry.agenda is not None:
        return entry
    methods = tuple(
        one.model_copy(update={"evidence": None}) if one.rank is None else one
        for one in entry.methods
    )
    dropped = tuple(one.model_copy(update={"rank": one.rank or 0}) for one in entry.dropped)
    return entry.model_copy(update={"methods": methods, "dropped": dropped})


def _purposes(method: Method) -> set[tuple[Term, Signature]]:
    """Its task, with each kind of move or subtask that it uses for that."""
    task = canonical(parse_term(method.task))
    return {(task, signature(as_move(parse_term(one)))) for one in method.subtasks}


def _form(method: Method) -> Term:
    """The same for a method in any state of learning."""
    if candidate := candidate_in(method):
        return candidate.standard_form()[0]
    head = [parse_term(text) for text in (method.task, *method.subtasks)]
    return standard_form(head, parts_of("and", read_formula(method.precondition)))[0]


class _Shelf:
    def __init__(self, entry: Entry) -> None:
        self.methods = list(entry.methods)
        self.dropped = {method.name for method in entry.dropped}
        self._chains = {method.name for method in learned_chains(entry)}
        # Beside an agenda, a person's methods stay as written: evidence would make them chains.
        self._given = {one.name for one in entry.unranked if entry.agenda and not one.evidence}
        self._counted: set[str] = set()
        self._forms: dict[int, tuple[Method, Term]] = {}
        for method in entry.dropped:
            self._insert(method)

    def _insert(self, method: StoredMethod) -> None:
        rank = method.rank or 0
        later = (
            n for n, one in enumerate(self.methods) if one.rank is not None and one.rank > rank
        )
        self.methods.insert(next(later, len(self.methods)), method)

    def _form(self, method: Method) -> Term:
        if id(method) not in self._forms:
            self._forms[id(method)] = method, _form(method)  # holding it keeps its id its own
        return self._forms[id(method)][1]

    def _index(self, method: Method) -> int | None:
        """Where the same method stands, in whatever state of learning."""
        form = self._form(method)
        own = [(n, one) for n, one in enumerate(self.methods) if one.name not in self._chains]
        alike = [n for n, one in own if self._form(one) == form]
        alike = alike or [n for n, one in own if merged_conditions(one, method)]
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
        if known.name in self._given:
            return
        candidate = candidate_in(known)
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
        """A method that has helped to win is never dropped, whatever it wastes elsewhere."""
        index = self._index(method)
        if index is not None and self.methods[index].name not in self._given:
            known = self.methods[index]
            total = (known.evidence or Utility()) + utility
            self.methods[index] = known.model_copy(update={"evidence": total})
            if total.saved or not total.wasted:
                self.dropped.discard(known.name)
            elif total.tried >= _FAIR_TRIAL:
                self.dropped.add(known.name)
