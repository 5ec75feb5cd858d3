"""The refiner that plans with what a survey found: fetch the tool, deal with the threat, go on.

`win` takes what is wanted, or goes to the exit. If neither is in reach, it overcomes the nearest
hindrance. Before it accepts harm, it restores what is vital and gathers all that is of use. What an
action lacks becomes its subtasks.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, pairwise
from math import inf

from htnggp.analysis.survey import HINDRANCES, ActionClass, Survey
from htnggp.htn.derivations import Derivation, Instances, MethodInstance, Refiner, actions_of
from htnggp.logic.terms import Facts, Term, format_term
from htnggp.model.shapes import Shape, Span
from htnggp.model.tree import Origin
from htnggp.refiners.approaches import Approaches, Objective
from htnggp.refiners.finishing import Unfinished
from htnggp.refiners.tasks import (
    FINISH,
    GO_TO,
    WIN,
    achieve,
    conditions_of,
    playing,
    with_walks_folded,
)
from htnggp.worlds.game_world import GameWorld

PERFORM = ("perform", 1)  # over the number of an objective
GO_ON = "go-on"  # win, from where some other method has left off
_WAYS_TRIED = 3


@dataclass(slots=True, eq=False, kw_only=True)
class _Instance(Unfinished):
    """`finish` writes its node in the tree."""

    finish: Callable[[Derivation], Derivation]

    def finished(self, derivation: Derivation) -> Derivation:
        return self.finish(derivation)


class SurveyedActions(Refiner):
    """Refines `win`, and the tasks that `task_for` makes. `names_walks` makes a walk a `go-to`."""

    origin = "searched"

    def __init__(self, survey: Survey) -> None:
        self.names_walks = True
        self._survey, self._world = survey, survey.world
        self._approaches = Approaches(survey)
        self._objectives: list[Objective] = []

    def task_for(self, objective: Objective) -> Term:
        if objective not in self._objectives:
            self._objectives.append(objective)
        return PERFORM[0], str(self._objectives.index(objective))

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        if task not in (WIN, GO_ON) and task[0] != PERFORM[0]:
            return
        if self._world.is_won(state):
            yield playing(())
        elif task in (WIN, GO_ON):
            yield from (self._then(state, first, GO_ON) for first in self._next_objectives(state))
        else:
            yield from self._ways(state, self._objectives[int(str(task[1]))])

    def _then(self, state: Facts, first: Objective, rest: Term) -> MethodInstance:
        """One subtask, and then the rest. In the tree, it is a sibling of the rest's subtasks."""

        def spliced(derivation: Derivation) -> Derivation:
            (_, head), (_, tail) = derivation.children
            if not tail.children and tail.task != GO_ON:  # the game was won on the way
                return head
            children = [head, *(child for _, child in tail.children)]
            return protecting(self._world, state, tail.task, children, self.origin)

        self._world.budget.charge("expanded")
        return _Instance("", Shape.chain(2), [self.task_for(first), rest], finish=spliced)

    def _next_objectives(self, state: Facts) -> Iterator[Objective]:
        survey = self._survey
        if survey.worth:
            choices = sorted(survey.worth, key=lambda action: -survey.worth[action])
            legal = set(survey.legal(state))
            yield from (Objective((one,)) for one in choices if not legal.isdisjoint(one.moves))
            yield Objective()
            return
        wanted, exits = survey.serving("wanted"), self._approaches.destinations((), state)
        is_last = exits and not any(action.is_open(state) for action in wanted)
        groups = [wanted, survey.serving(*HINDRANCES), survey.serving("vital"), survey.useful]
        for is_safe in (True, False) if any(one.is_mishap for one in survey.actions) else (True,):
            reach = self._approaches.reach(state, is_safe)
            ending = [Objective((), is_safe)] if not exits or exits & reach.keys() else []
            ready = dict.fromkeys(self._feasible(group, state, reach) for group in groups)
            means = [Objective(actions, is_safe) for actions in ready if actions]
            yield from ending + means if is_last else means + ending

    def _feasible(
        self,
        actions: Sequence[ActionClass],
        state: Facts,
        reach: dict[Term, int],
        supplied: Collection[ActionClass] = (),
    ) -> tuple[ActionClass, ...]:
        """The actions whose place and needs are within reach, the nearest first."""
        found: dict[ActionClass, int] = {}
        for action in (one for one in actions if one.is_open(state) and one not in supplied):
            places = self._approaches.destinations([action], state)
            distances = [reach[place] for place in places if place in reach] if places else [0]
            for feature in action.lacks(state) if distances else ():
                suppliers = self._survey.suppliers([feature])
                ready = self._feasible(suppliers, state, reach, [*supplied, action])
                piles = self._approaches.destinations(ready, state) & reach.keys() if ready else ()
                supply = len(piles) if all(one.takes for one in ready) else inf
                if feature.amount(state) + supply < action.needs[feature]:
                    distances = []
            if distances:
                found[action] = min(distances)
        return tuple(sorted(found, key=found.__getitem__))

    def _ways(self, state: Facts, objective: Objective) -> Iterator[MethodInstance]:
        budget, reach = self._world.budget, self._approaches.reach(state, objective.is_safe)
        actions = self._feasible(objective.actions, state, reach)
        possible = tuple(action for action in actions if not action.lacks(state))
        if possible or not objective.actions:
            named, before = partial(self._named, state, possible), budget.states
            ways = self._approaches.ways(state, objective._replace(actions=possible))
            for found in map(playing, islice(ways, _WAYS_TRIED)):
                cost = budget.states - before
                yield _Instance("", found.shape, found.subtasks, states=cost, finish=named)
                before = budget.states
        for lacks in filter(None, dict.fromkeys(tuple(one.lacks(state)) for one in actions)):
            supply = Objective(tuple(self._survey.suppliers(lacks)), objective.is_safe)
            yield self._then(state, supply, self.task_for(objective))

    def _named(self, start: Facts, actions: Sequence[ActionClass], path: Derivation) -> Derivation:
        """A task of moves, named for what the last one achieved, and with its walks folded."""
        survey, features, world = self._survey, self._survey.features, self._world
        moves = list(actions_of(path))
        states = list(accumulate(moves, world.step, initial=start))
        useful = {feature for action in survey.useful for feature in action.changes}
        arrivals: list[Term | None] = []
        for move, (before, after) in zip(moves, pairwise(states), strict=True):
            is_afoot = self.names_walks and move in self._approaches.afoot
            is_walk = is_afoot and useful.isdisjoint(features.changes(before, after))
            arrivals.append(world.written(("true", features.place(after))) if is_walk else None)
        done = survey.class_of(actions, states[-2], moves[-1], states[-1])
        task = achieve(world.written(self._outcome(done, *states[-2:]))) if done else FINISH
        return with_walks_folded(path._replace(task=task), arrivals)

    def _outcome(self, action: ActionClass, before: Facts, after: Facts) -> Term:
        """The literal that an action made true."""
        feature = action.outcome
        gained, lost = feature.facts & after - before, feature.facts & before - after
        if gained and (feature.form == "quantity" or action.changes[feature] > 0):
            return "true", min(gained, key=format_term)
        gone = lost - self._survey.features.behind(gained)  # others of its kind may have moved
        return "not", ("true", min(gone or lost, key=format_term))


def protecting(
    world: GameWorld,
    start: Facts,
    task: Term,
    children: Sequence[Derivation],
    origin: Origin | None,
    method: str = "",
) -> Derivation:
    """A task of finished subtasks in order. What each gains is protected until one uses it up."""
    state, during = start, []
    for child in children:
        during.append(list(accumulate(actions_of(child), world.step, initial=state)))
        state = during[-1][-1]
    spans: list[Span] = []
    literals: list[Term] = []
    last = len(children) - 1
    for index, child in enumerate(children):
        is_gain = child.refinement is not None and child.task[0] != GO_TO
        for literal in map(world.read, conditions_of(child.task) if is_gain else ()):
            later = range(index + 1, last)
            users = (n for n in later if not all(world.holds(one, literal) for one in during[n]))
            own = [Span("after", (index,))]
            own += [Span("between", (index,), (next(users, last),))] * (index < last)
            spans += own
            literals += [literal] * len(own)
    subtasks = [child.task for child in children]
    network = MethodInstance(method, Shape.chain(len(children), spans), subtasks, literals, origin)
    return Derivation(task, network, list(enumerate(children)))
