"""Rewrites methods and an agenda by a mapping of predicates, moves, constants and their places."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from htnggp.classical.conditions import (
    Atom,
    UnsupportedError,
    read_atom,
    text_of,
    written,
)
from htnggp.logic.formulas import ANY_TYPE, read_formula
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    name_of,
    parse_term,
    signature,
)
from htnggp.model.analogies import Correspondence
from htnggp.model.library import Agenda
from htnggp.model.tasks import Method, Precedence
from htnggp.refiners.routes import NEARER
from htnggp.refiners.stored_methods import as_move, as_subtask
from htnggp.refiners.tasks import ACHIEVE
from htnggp.transfer.mapping import Mapping

MOVE, FACT, CONSTANT = "move", "fact", "constant"  # the first word of an item's name


class Dictionary:
    """Rewrites the source's terms. Raises `UnsupportedError` at a relation with no counterpart."""

    def __init__(self, mapping: Mapping, guesses: dict[str, str]) -> None:
        self._mapping, self._guesses, self._items = mapping, guesses, mapping.items | guesses
        self.unknown: dict[str, None] = {}  # the relations that it was asked for in vain

    def _object(self, name: str) -> str:
        return self._items.get(own := f"{CONSTANT} {name}", own).partition(" ")[2]

    def _atom(self, sort: str, atom: Atom) -> Atom:
        if (own := f"{sort} {atom[0]}") not in self._items:
            self.unknown[own] = None
            raise UnsupportedError(f"no action mentions {atom[0]}")
        objects = {
            int(self._items[f"{own} {position}"].rpartition(" ")[2]): self._object(one)
            for position, one in enumerate(atom[1:], 1)
        }
        return self._items[own].partition(" ")[2], *(objects[n] for n in sorted(objects))

    def _formula(self, formula: Term) -> Term:
        name, parts = name_of(formula), arguments(formula)
        if name in ("and", "or", "not", "imply", NEARER) or signature(formula) == ("goal", 1):
            return compound(name, *map(self._formula, parts))
        if name in ("exists", "forall"):
            return name, parts[0], self._formula(parts[1])
        if name in ("=", "distinct"):
            return self._with_objects(formula)
        if name == "sortof":  # a game has no types
            return "and"
        return written(self._atom(FACT, read_atom(formula)))

    def _with_objects(self, term: Term) -> Term:
        objects = (parse_term(self._object(format_term(one))) for one in arguments(term))
        return compound(name_of(term), *objects)

    def _condition(self, text: str | None) -> str | None:
        return format_term(self._formula(read_formula(text))) if text else None

    def _task(self, text: str) -> str:
        task = parse_term(text)
        if signature(task) == ACHIEVE:
            return format_term((ACHIEVE[0], self._formula(task[1])))
        if f"{MOVE} {(move := read_atom(as_move(task)))[0]}" in self._items:
            return format_term(as_subtask(written(self._atom(MOVE, move))))
        return format_term(self._with_objects(task))  # an invented task keeps its name

    def method(self, method: Method) -> Method:
        constraints = (
            one
            if isinstance(one, Precedence)
            else one.model_copy(update={"literal": self._condition(one.literal)})
            for one in method.constraints
        )
        changes = {
            "task": self._task(method.task),
            "parameters": dict.fromkeys(method.parameters, ANY_TYPE),
            "precondition": self._condition(method.precondition),
            "subtasks": tuple(map(self._task, method.subtasks)),
            "constraints": tuple(constraints),
        }
        return method.model_copy(update=changes)

    def agenda(self, agenda: Agenda) -> Agenda:
        orders = []
        for order in agenda.orders:
            with suppress(UnsupportedError):
                changes = {name: self._condition(text) for name, text in order}
                orders.append(order.model_copy(update=changes))
        return agenda.model_copy(update={"orders": tuple(orders)})

    def correspondences(self) -> Iterator[Correspondence]:
        roles = defaultdict[str, dict[str, None]](dict)
        for one in self._mapping.matches:
            roles[one.source.about[-1]][one.source.type.partition(" ")[0]] = None
        for item in self._guesses:
            if not item.rpartition(" ")[2].isdecimal():  # not an argument's place
                roles[item]["is-guessed"] = None
        for item, own in roles.items():
            sort, _, name = item.partition(" ")
            if sort == CONSTANT:
                source, target = name, self._object(name)
            elif sort in (MOVE, FACT):
                atom = name, *(f"?{n + 1}" for n in range(int(name.rpartition("/")[2])))
                source, target = text_of(atom), text_of(self._atom(sort, atom))
            else:
                continue
            yield Correspondence(source=source, target=target, by="metamapping", support=tuple(own))
