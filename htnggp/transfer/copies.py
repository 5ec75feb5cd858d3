"""Translates methods word for word, where two games' actions differ only in spelling.

Structure mapping aligns their predicates, moves, constants and argument places. Each statement's
type also says what surrounds it (colour refinement), so few can match and a stranger is soon seen.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from htnggp.classical.conditions import (
    Atom,
    UnsupportedError,
    atom_of,
    atoms_in,
    kind_of,
    read_atom,
    text_of,
    written,
)
from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.logic.formulas import ANY_TYPE, read_formula
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    parse_term,
    signature,
)
from htnggp.model.analogies import Analogy, Borrowing, Correspondence
from htnggp.model.library import Agenda, Entry, GoalOrder
from htnggp.model.statements import Statement
from htnggp.model.tasks import Method, Precedence
from htnggp.refiners.routes import NEARER
from htnggp.refiners.stored_methods import as_move, as_subtask
from htnggp.refiners.tasks import ACHIEVE
from htnggp.transfer.action_models import Translation
from htnggp.transfer.mapping import Mapping, match

_ROUNDS = 8  # of colour refinement
_MOVE, _FACT, _CONSTANT = "move", "fact", "constant"

_Finding = tuple[str, tuple[str, ...]]


def as_copy(entry: Entry, source: ClassicalProblem, target: ClassicalProblem) -> Translation | None:
    """None unless every statement about the source's actions has its match in the target."""
    if entry.agenda is None or _sizes(source) != _sizes(target):
        return None
    ours, theirs = _statements(source.actions), _statements(target.actions)
    if Counter(one.type for one in ours) != Counter(one.type for one in theirs):
        return None
    mapping = match(ours, theirs, minimal_ascension=False)
    if mapping.similarity < 1:
        return None
    words, methods = _Dictionary(mapping), dict[str, Method]()
    for method in entry.unranked:
        with suppress(UnsupportedError):
            methods[method.name] = words.method(method)
    analogy = Analogy(
        source=entry.name,
        similarity=1,
        correspondences=tuple(words.correspondences()),
        steps=tuple(
            Borrowing(source=one.name, target=methods[one.name].task)
            if one.name in methods
            else Borrowing(source=one.name)
            for one in entry.unranked
        ),
    )
    return Translation(analogy, list(methods.values()), words.agenda(entry.agenda))


def _sizes(dynamics: ClassicalProblem) -> list[tuple[int, int]]:
    return sorted((signature(one.move)[1], len(one.precondition)) for one in dynamics.actions)


def _statements(actions: Sequence[Action]) -> list[Statement]:
    findings = [one for n, action in enumerate(actions) for one in _about(action, f"action {n}")]
    colours = {item: 0 for _, about in findings for item in about}
    for _ in range(_ROUNDS):
        said = defaultdict[str, list[int]](list)
        for kind, about in findings:
            others = tuple(colours[item] for item in about)
            for position, item in enumerate(about):
                said[item].append(hash((kind, position, others)))
        colours = {item: hash(tuple(sorted(own))) for item, own in said.items()}
    return [
        Statement._trusted(type=f"{kind} {[colours[item] for item in about]}", about=about)
        for kind, about in dict.fromkeys(findings)
    ]


def _about(action: Action, name: str) -> Iterator[_Finding]:
    """No statement gives the number of an argument's place, so arguments may be permuted."""

    def term(one: str) -> str:
        return f"{name} {one}" if is_variable(one) else f"{_CONSTANT} {one}"

    def literal(role: str, sort: str, atom: Atom) -> Iterator[_Finding]:
        own, predicate = f"{name} {role} {atom}", f"{sort} {atom[0]}"
        yield role, (name, own, predicate)
        for position, one in enumerate(atom[1:], 1):
            kind = "has-variable" if is_variable(one) else "has-constant"
            yield kind, (own, f"{predicate} {position}", term(one))

    yield from literal("is-played-by", _MOVE, read_atom(action.move))
    for part in action.precondition:
        if kind_of(part) == "not =":
            yield from (("tells-apart", (f"{name} {part}", term(one))) for one in atom_of(part)[1:])
        for atom in atoms_in(part):
            yield from literal("needs" if atom == part else "forbids", _FACT, atom)
    for effect in action.effects:
        role = ("may-" if effect.conditions else "") + ("adds" if effect.adds else "deletes")
        yield from literal(role, _FACT, effect.atom)


class _Dictionary:
    """Rewrites the source's terms. Raises `UnsupportedError` at a relation with no counterpart."""

    def __init__(self, mapping: Mapping) -> None:
        self._mapping, self._items = mapping, mapping.items

    def _object(self, name: str) -> str:
        return self._items.get(own := f"{_CONSTANT} {name}", own).partition(" ")[2]

    def _atom(self, sort: str, atom: Atom) -> Atom:
        if (own := f"{sort} {atom[0]}") not in self._items:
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
        return written(self._atom(_FACT, read_atom(formula)))

    def _with_objects(self, term: Term) -> Term:
        objects = (parse_term(self._object(format_term(one))) for one in arguments(term))
        return compound(name_of(term), *objects)

    def _condition(self, text: str | None) -> str | None:
        return format_term(self._formula(read_formula(text))) if text else None

    def _task(self, text: str) -> str:
        task = parse_term(text)
        if signature(task) == ACHIEVE:
            return format_term((ACHIEVE[0], self._formula(task[1])))
        if f"{_MOVE} {(move := read_atom(as_move(task)))[0]}" in self._items:
            return format_term(as_subtask(written(self._atom(_MOVE, move))))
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
                orders.append(GoalOrder(**{name: self._condition(text) for name, text in order}))
        return agenda.model_copy(update={"orders": tuple(orders)})

    def correspondences(self) -> Iterator[Correspondence]:
        roles = defaultdict[str, dict[str, None]](dict)
        for one in self._mapping.matches:
            roles[one.source.about[-1]][one.source.type.partition(" ")[0]] = None
        for item, own in roles.items():
            sort, _, name = item.partition(" ")
            if sort == _CONSTANT:
                source, target = name, self._object(name)
            elif sort in (_MOVE, _FACT):
                atom = name, *(f"?{n + 1}" for n in range(int(name.rpartition("/")[2])))
                source, target = text_of(atom), text_of(self._atom(sort, atom))
            else:
                continue
            yield Correspondence(source=source, target=target, by="metamapping", support=tuple(own))
