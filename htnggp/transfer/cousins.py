"""Carries methods to another encoding or a kindred game, by aligning the roles of their actions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from htnggp.classical.problems import Action, ClassicalProblem
from htnggp.learning.chains.steps import stepping_methods
from htnggp.learning.chains.writing import form_of, in_order_of_use, moves_of
from htnggp.logic.terms import Signature, Term, parse_term, signature, unused_name
from htnggp.model.analogies import Analogy, Borrowing, Correspondence
from htnggp.model.library import Agenda, Entry
from htnggp.model.statements import Statement
from htnggp.model.tasks import Between, Method
from htnggp.refiners.stored_methods import as_move
from htnggp.refiners.tasks import ACHIEVE
from htnggp.transfer.action_models import Translation, with_plain_effects
from htnggp.transfer.mapping import Mapping, match
from htnggp.transfer.rebuilding import rebuilt
from htnggp.transfer.roles import PARENTS, Roles, place_left

_MOST_VERSIONS = 8  # of one chain


class Target:
    """A level's actions in classes by their roles, and the statements about those."""

    def __init__(self, problem: ClassicalProblem) -> None:
        actions = list(map(with_plain_effects, problem.actions))
        self.roles = Roles(problem, actions, stepping_methods(problem))
        achievers = {signature(one.move) for one in actions if self.roles.achieved(one)}
        self.classes, self.statements = self.roles.described(achievers)


class Cousin:
    """A source, aligned with the target. `closeness` is 0 if no method could carry over."""

    def __init__(self, entry: Entry, dynamics: ClassicalProblem, target: Target) -> None:
        self._entry, self._target = entry, target
        roles = Roles(dynamics, dynamics.actions, entry.unranked)
        chains = [one for one in entry.unranked if _is_chain(one, dynamics.actions)]
        classes, statements = roles.described({signature(moves_of(one)[-1]) for one in chains})
        self._chains, self._steps = chains, roles.steps
        self._mapping = mapping = match(statements, target.statements, hierarchy=PARENTS)
        self._counterparts: dict[Signature, list[Action]] = {
            signature(action.move): target.classes[other]
            for own, other in mapping.items.items()
            if _roles(own, statements) == _roles(other, target.statements)
            for action in classes[own]
        }
        moves = (move for one in (*chains, *roles.steps) for move in moves_of(one))
        is_whole = chains and all(signature(move) in self._counterparts for move in moves)
        matched = sum(one.weight for one in mapping.matches)
        self.closeness = mapping.similarity * matched / len(target.statements) if is_whole else 0

    def _versions(self, method: Method) -> Iterable[Method]:
        """The target's methods that stand for one of the source's."""
        if method in self._steps:
            moves = {signature(one.move) for one in self._choices(method)[0]}
            steps = self._target.roles.steps
            return [one for one in steps if signature(moves_of(one)[0]) in moves]
        if method not in self._chains:
            return []
        found = rebuilt(self._target.roles, self._choices(method), _links(method))
        return islice(found, _MOST_VERSIONS)

    def _choices(self, method: Method) -> list[list[Action]]:
        return [self._counterparts[signature(move)] for move in moves_of(method)]

    def translation(self) -> Translation:
        methods: dict[Term, Method] = {}
        names: dict[str, list[str]] = {}
        for method in self._entry.unranked:
            names[method.name] = []
            for version in self._versions(method):
                name = unused_name(version.name, {one.name for one in methods.values()})
                new = version.model_copy(update={"name": name})
                names[method.name].append(methods.setdefault(form_of(new), new).name)
        agenda = self._entry.agenda or Agenda()
        analogy = Analogy(
            source=self._entry.name,
            similarity=round(self._mapping.similarity, 2),
            correspondences=tuple(_correspondences(self._mapping)),
            inferences=tuple(f"{one.first} before {one.then}" for one in agenda.orders),
            steps=tuple(
                Borrowing(source=name, target=", ".join(own) or None) for name, own in names.items()
            ),
        )
        return Translation(analogy, in_order_of_use(methods.values()), _renamed(agenda, names))


def _is_chain(method: Method, actions: Sequence[Action]) -> bool:
    """Whether it achieves a condition by moves, and by going to their places."""
    known, moves = {signature(one.move) for one in actions}, moves_of(method)
    is_plain = moves and known.issuperset(map(signature, moves)) and not place_left(method)
    return bool(is_plain) and signature(parse_term(method.task)) == ACHIEVE


def _roles(name: str, statements: Iterable[Statement]) -> set[str]:
    return {PARENTS.get(one.type, one.type) for one in statements if one.about == (name,)}


def _links(method: Method) -> list[tuple[int, int]]:
    """Each move that supplies a condition and the move that needs it, by their numbers."""
    subtasks = [as_move(parse_term(one)) for one in method.subtasks]
    moves = [index for index, one in enumerate(subtasks) if signature(one) != ACHIEVE]
    spans = (one for one in method.constraints if isinstance(one, Between))
    ends = ((first, then) for one in spans for first in one.start for then in one.end)
    pairs = (pair for pair in ends if set(pair) <= set(moves) and pair[0] < pair[1])
    return sorted({(moves.index(first), moves.index(then)) for first, then in pairs})


def _renamed(agenda: Agenda, names: dict[str, list[str]]) -> Agenda:
    """A method that stands for several takes the place of the first. Goal orders are left out."""
    placed: dict[str, int] = {}
    for number, tier in enumerate(agenda.tiers):
        for name in (one for source in tier for one in names.get(source, ())):
            placed.setdefault(name, number)
    tiers = [tuple(one for one in placed if placed[one] == n) for n in range(len(agenda.tiers))]
    gathering = dict.fromkeys(one for name in agenda.gathering for one in names.get(name, ()))
    changes = {"orders": (), "tiers": tuple(filter(None, tiers)), "gathering": tuple(gathering)}
    return agenda.model_copy(update=changes)


def _correspondences(mapping: Mapping) -> Iterator[Correspondence]:
    for own, other in mapping.items.items():
        matches = (one for one in mapping.matches if one.source.about[0] == own)
        kinds = (dict.fromkeys([one.source.type, one.target.type]) for one in matches)
        support = tuple(dict.fromkeys(" ~ ".join(pair) for pair in kinds))
        yield Correspondence(source=own, target=other, by="metamapping", support=support)
