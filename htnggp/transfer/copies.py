"""Translates methods word for word, where two games' actions differ only in spelling.

Structure mapping aligns their predicates, moves, constants and argument places. Each statement's
type also says what surrounds it (colour refinement), so few can match and a stranger is soon seen.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, permutations, product

from htnggp.classical.conditions import (
    Atom,
    Condition,
    UnsupportedError,
    atom_of,
    atoms_in,
    kind_of,
    read_atom,
)
from htnggp.classical.problems import ClassicalProblem
from htnggp.logic.terms import (
    Signature,
    is_variable,
    signature,
)
from htnggp.model.analogies import Analogy, Borrowing
from htnggp.model.library import Agenda, Entry
from htnggp.model.statements import Statement
from htnggp.model.tasks import Method
from htnggp.transfer.action_models import Translation
from htnggp.transfer.dictionary import CONSTANT, FACT, MOVE, Dictionary
from htnggp.transfer.mapping import Pair, match

_MOST_GUESSES = 4

_Finding = tuple[str, tuple[str, ...]]


def copies(
    entry: Entry, source: ClassicalProblem, target: ClassicalProblem, static: Sequence[Signature]
) -> Iterator[Translation]:
    """None unless every statement about the source's actions has its match in the target.

    A relation that only a method mentions is guessed, among the target's `static` relations.
    """
    if _sizes(source) != _sizes(target):
        return
    ours, theirs = _statements(source), _statements(target)
    if Counter(one.type for one in ours) != Counter(one.type for one in theirs):
        return
    mapping = match(ours, theirs, minimal_ascension=False)
    if mapping.similarity < 1:
        return
    words = Dictionary(mapping, {})
    plain = _translation(entry, words)
    taken = set(mapping.items.values())
    spare = [one for one in (f"{FACT} {name}/{n}" for name, n in static) if one not in taken]
    options = [list(_guesses(own, spare)) for own in words.unknown]
    for guesses in islice(product(*options), _MOST_GUESSES) if options else ():
        yield _translation(entry, Dictionary(mapping, dict(chain(*guesses))))
    yield plain


def _guesses(relation: str, spare: Sequence[str]) -> Iterator[list[Pair]]:
    """Each relation of the same arity, with its arguments in each order, their own first."""
    arity = relation.rpartition("/")[2]
    alike = [one for one in spare if one.rpartition("/")[2] == arity]
    for order in islice(permutations(range(1, int(arity) + 1)), _MOST_GUESSES):
        for other in alike:
            places = ((f"{relation} {n}", f"{other} {k}") for n, k in enumerate(order, 1))
            yield [(relation, other), *places]


def _translation(entry: Entry, words: Dictionary) -> Translation:
    methods: dict[str, Method] = {}
    for method in entry.unranked:
        with suppress(UnsupportedError):
            methods[method.name] = words.method(method)
    tasks = {name: method.task for name, method in methods.items()}
    analogy = Analogy(
        source=entry.name,
        similarity=1,
        correspondences=tuple(words.correspondences()),
        steps=tuple(Borrowing(source=m.name, target=tasks.get(m.name)) for m in entry.unranked),
    )
    return Translation(analogy, list(methods.values()), words.agenda(entry.agenda or Agenda()))


def _sizes(dynamics: ClassicalProblem) -> list[tuple[int, int]]:
    return sorted((signature(one.move)[1], len(one.precondition)) for one in dynamics.actions)


def _statements(dynamics: ClassicalProblem) -> list[Statement]:
    findings = list(_findings(dynamics))
    colours = _refined(findings, {item: 0 for _, about in findings for item in about})
    # In a symmetry, as of north and south, either choice will do, but all else must follow it.
    while tied := [colour for colour, count in Counter(colours.values()).items() if count > 1]:
        chosen = next(item for item, colour in colours.items() if colour == min(tied))
        colours = _refined(findings, colours | {chosen: -1})
    return [
        Statement._trusted(type=f"{kind} {[colours[item] for item in about]}", about=about)
        for kind, about in dict.fromkeys(findings)
    ]


def _refined(findings: Sequence[_Finding], colours: dict[str, int]) -> dict[str, int]:
    """Items keep one colour only while the same is said of them. No colour rests on a spelling."""
    while True:
        said = defaultdict[str, list[tuple[str, int, tuple[int, ...]]]](list)
        for kind, about in findings:
            others = tuple(colours[item] for item in about)
            for position, item in enumerate(about):
                said[item].append((kind, position, others))
        keys = {item: tuple(sorted(own)) for item, own in said.items()}
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys.values())))}
        is_stable = len(ranks) == len(set(colours.values()))
        colours = {item: ranks[key] for item, key in keys.items()}
        if is_stable:
            return colours


def _findings(dynamics: ClassicalProblem) -> Iterator[_Finding]:
    """What the actions need and do, and how the views that they ask about are defined."""
    asked: list[str] = []
    for number, action in enumerate(dynamics.actions):
        name = f"action {number}"
        yield from _literal(name, "is-played-by", read_atom(action.move), MOVE)
        yield from _conditions(name, action.precondition)
        for effect in action.effects:
            role = ("may-" if effect.conditions else "") + ("adds" if effect.adds else "deletes")
            yield from _literal(name, role, effect.atom)
        asked += [atom[0] for atom in atoms_in(("and", *action.precondition))]
    done = set()
    for view in asked:  # it grows
        for number, rule in enumerate(() if view in done else dynamics.views.get(view, ())):
            yield from _literal(name := f"rule {number} of {view}", "defines", rule.head)
            yield from _conditions(name, rule.body)
            asked += [atom[0] for atom in atoms_in(("and", *rule.body))]
        done.add(view)


def _conditions(owner: str, parts: Sequence[Condition]) -> Iterator[_Finding]:
    for part in parts:
        if kind_of(part) == "not =":
            for one in atom_of(part)[1:]:
                yield "tells-apart", (f"{owner} {part}", _term(owner, one))
        for atom in atoms_in(part):
            yield from _literal(owner, "needs" if atom == part else "forbids", atom)


def _literal(owner: str, role: str, atom: Atom, sort: str = FACT) -> Iterator[_Finding]:
    """No statement gives the number of an argument's place, so arguments may be permuted."""
    own, predicate = f"{owner} {role} {atom}", f"{sort} {atom[0]}"
    yield role, (owner, own, predicate)
    for position, one in enumerate(atom[1:], 1):
        kind = "has-variable" if is_variable(one) else "has-constant"
        yield kind, (own, f"{predicate} {position}", _term(owner, one))


def _term(owner: str, name: str) -> str:
    return f"{owner} {name}" if is_variable(name) else f"{CONSTANT} {name}"
