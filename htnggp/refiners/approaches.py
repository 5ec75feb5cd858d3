"""Finds the way to where a surveyed action can be done, and the move that does it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from htnggp.analysis.survey import WALKING, ActionClass, Survey
from htnggp.logic.paths import cheapest_first, distances
from htnggp.logic.terms import Facts, Term, name_of

_WEIGHT = 3  # of the distance on the map
_FAR = 1000
_DELAY = 20  # in moves: what moves is best dealt with when it is near
_PATIENCE = 400  # states that one search may expand


class Objective(NamedTuple):
    """Do one of the `actions`; with none, win. If it `is_safe`, no quantity may fall on the way.

    `route` lists the coordinates of the places by which it was done in another level.
    """

    actions: tuple[ActionClass, ...] = ()
    is_safe: bool = True
    route: tuple[tuple[int, ...], ...] = ()


class _Node(NamedTuple):
    """A state, and the action just `done`. Where it `is_delayed`, only actions are left to try."""

    state: Facts
    done: ActionClass | None = None
    is_delayed: bool = False


class Approaches:
    """Reads a survey's map for what is in reach, and searches the world for the moves.

    `afoot` are the moves that walk or wait.
    """

    def __init__(self, survey: Survey) -> None:
        self._survey, self._features, self._world = survey, survey.features, survey.world
        self.afoot = survey.walks | survey.waits if survey.features.places else set()
        self._endings = [one for one in survey.actions if one.wins and one.name != WALKING]
        self._gates = {place for one in survey.serving("blocking") for place in one.places}
        self._open: dict[object, set[Term]] = {}

    def destinations(self, actions: Sequence[ActionClass], state: Facts) -> set[Term]:
        """Where the actions can be done, or with none, the game won. Empty means anywhere."""
        features, found = self._features, set[Term]()
        if not (actions or self._endings):
            lacking = features.goal_facts - state
            named = lacking.intersection(features.places)
            return named or set(features.places) & features.behind(lacking)
        for action in actions or self._endings:
            if action.takes:
                found.update(features.sites[fact] for fact in action.takes.facts & state)
            elif features.place(self._world.start) in action.places:
                return set()
            else:
                found |= action.places
        return found

    def reach(self, state: Facts, is_safe: bool) -> dict[Term, int]:
        """The distance to each place that can be walked to.

        A step that the survey found barred or dangerous is tried again once a hazard has changed.
        """
        survey, features = self._survey, self._features
        hazards = tuple(feature.amount(state) for feature in survey.hazards)

        def retried(place: Term) -> Iterator[Term]:
            before = features.placed_at(state, place)
            for move in filter(survey.walks.__contains__, survey.legal(before)):
                if survey.arrivals.get((place, move)) not in survey.safe[place]:
                    after = self._world.experiment(before, move)
                    if not (survey.is_lost(after) or (is_safe and survey.is_hurt(before, after))):
                        yield features.place(after)

        def neighbours(place: Term) -> set[Term]:
            known, key = survey.safe[place], (place, hazards, is_safe)
            if (
                known != survey.neighbours[place] or place in self._gates
            ) and key not in self._open:
                self._open[key] = known.union(retried(place))
                for other in self._open[key]:  # a door may have barred the way from both sides
                    survey.neighbours[other].add(place)
            return self._open.get(key, known)

        return distances([features.place(state)], neighbours)

    def ways(self, start: Facts, objective: Objective) -> Iterator[list[Term]]:
        """The moves of each way to meet the objective: along its route, and then by weighted A*."""
        survey, features, world = self._survey, self._features, self._world
        actions, is_safe, route = objective
        estimates = distances(self.destinations(actions, start), survey.neighbours.__getitem__)
        names = {action.name for action in actions or self._endings}
        own = {move for action in actions for move in action.moves} or set(features.moves)
        if features.places:  # any move of the same name may do it, from another place
            own = {move for move in features.moves if name_of(move) in names} - self.afoot
        outcomes = (fact for action in actions for fact in action.outcome.facts)
        is_hunt = bool(survey.moving and survey.moving & features.behind(outcomes))
        mobile = survey.moving.union(features.places)

        def successors(node: _Node) -> Iterator[tuple[Term, _Node]]:
            state, legal = node.state, [] if node.done else survey.legal(node.state)
            steps = [] if node.is_delayed else [move for move in legal if move in self.afoot]
            is_there = is_hunt or not (estimates and estimates.get(features.place(state), _FAR))
            acts = [move for move in legal if move in own and is_there]
            if is_hunt and steps and not any(survey.is_lost(self._step(state, m)) for m in steps):
                yield "", _Node(state, is_delayed=True)
                acts = []
            for move in steps + acts:
                after = self._step(state, move)
                if survey.is_lost(after):
                    continue
                done = survey.class_of(actions, state, move, after)
                is_waste = move not in self.afoot or (is_safe and survey.is_hurt(state, after))
                if done or world.is_won(after) or not (is_waste and features.places):
                    yield move, _Node(after, done)

        def is_end(node: _Node) -> bool:
            return bool(node.done) or world.is_won(node.state)

        def key(node: _Node) -> object:
            is_whole = is_end(node) or not mobile
            return node.state - features.clock if is_whole else node.state & mobile, node[1:]

        def estimate(node: _Node) -> int:
            is_known = estimates and not is_end(node)
            return _WEIGHT * estimates.get(features.place(node.state), _FAR) if is_known else 0

        if followed := self._follow(start, route):
            moves, state = followed
            lasts = successors(_Node(state, is_delayed=route[-1] == route[-2]))
            yield from ([*moves, move] for move, node in lasts if is_end(node))
        paths = cheapest_first(
            [_Node(start)], successors, estimate, key, lambda move: 1 if move else _DELAY
        )
        for path in islice(paths, _PATIENCE):
            if is_end(path.end):
                yield list(filter(None, path.steps))

    def _step(self, state: Facts, move: Term) -> Facts:
        self._survey.check()
        return self._world.step(state, move, self._world.check, "expanded")

    def _follow(
        self, state: Facts, route: Sequence[tuple[int, ...]]
    ) -> tuple[list[Term], Facts] | None:
        """The walks along all but the last step of a route that begins here, and their end."""
        survey, coordinates, moves = self._survey, self._features.coordinates, []
        if len(route) < 2 or coordinates.get(self._features.place(state)) != route[0]:
            return None
        for square in route[1:-1]:
            here = self._features.place(state)
            steps = [move for move in survey.legal(state) if move in self.afoot]
            ends = {coordinates.get(survey.arrivals.get((here, m), here)): m for m in steps}
            if square not in ends:
                return None
            moves.append(ends[square])
            state = self._step(state, ends[square])
        return moves, state
