"""The refiner that plans by regression through learned operators, with nothing ground beforehand.

`win` takes the nearest goal that spoils no other. A condition is achieved by the move that a
relaxed plan chooses for it, and that move's preconditions become subtasks. Where a state variable
must pass through several values, their moves are siblings; if it is a place, they are a `go-to`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from math import inf
from typing import NamedTuple

from htnggp.analysis.achievers import Achiever, Achievers
from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.action_schemas import ANY_MOVE
from htnggp.analysis.goal_literals import unmet_goals
from htnggp.formats.gdl.keywords import TERMINAL, TRUE
from htnggp.heuristics.relaxation import Allows, RelaxedPlan
from htnggp.heuristics.threats import Threats
from htnggp.htn.derivations import Instances, MethodInstance, Refiner
from htnggp.logic.clauses import negate
from htnggp.logic.patterns import words_of
from htnggp.logic.terms import Facts, Term, name_of, signature, variables
from htnggp.model.shapes import Shape, Span
from htnggp.refiners.regression_nodes import NextGoal, Parts, Preconditions, Walk, in_turn
from htnggp.refiners.tasks import (
    ACHIEVE,
    FINISH,
    WIN,
    achieve,
    agenda,
    playing,
)
from htnggp.worlds.game_world import as_action

_FEWEST_GOALS, MOST_GOALS = 12, 100  # that are weighed at a time
_WORK_PER_CHOICE = 2500  # of a goal, which sets that number
_GOALS_TRIED = 3
_ACHIEVERS_TRIED = 3
_WAITING_MOVES_TRIED = 12
_SETBACKS = 12  # and one more for each goal
_TASKS_PER_MOVE = 6  # of the relaxed plans, beyond which it is going round in circles
_SPARE_TASKS = 20
_WORK, _WORK_PER_FACT, _MOST_WORK = 6000, 40, 1_000_000  # achievers weighed for one task


class _Step(NamedTuple):
    """A `condition`, made true by the `move` of a `way`.

    Of its preconditions, `source` is the value that the same state variable has before, if there is
    one, and `is_far` says that it does not have it yet.
    """

    condition: Term
    way: Achiever
    move: Term
    source: Term | None
    others: tuple[Term, ...]
    is_far: bool


@dataclass
class _Protections:
    """Rules out the achievers that would break a protected condition, and those that failed."""

    model: ActionModel
    conditions: Collection[Term]
    failed: set[tuple[Term, Achiever]]

    def __post_init__(self) -> None:
        self._facts = {one[1] for one in self.conditions if signature(one) == TRUE}
        self._absent = {one[1][-1] for one in self.conditions if name_of(one) == "not"}
        self._taken = set().union(*map(self.model.invariants.variables_of, self._facts))

    def allow(self, condition: Term, way: Achiever) -> bool:
        if way.move is None:
            return True
        breaks = not (self._facts.isdisjoint(way.deletes) and self._absent.isdisjoint(way.adds))
        if breaks or negate(condition) in self.conditions:
            return False
        is_fact = signature(condition) == TRUE
        if is_fact and not self._taken.isdisjoint(self.model.invariants.variables_of(condition[1])):
            return False
        return not self.failed or (condition, way) not in self.failed


class Regression(Refiner):
    """Refines `achieve`, and if it `wins`, `win` too.

    It falls silent after a few setbacks, and leaves the rest to search.
    """

    origin = "searched"

    def __init__(self, achievers: Achievers, wins: bool = True) -> None:
        self._wins = wins
        self.achievers = achievers
        self._model = model = achievers.model
        self._world = model.world
        self._most_work = min(_WORK + _WORK_PER_FACT * achievers.size, _MOST_WORK)
        self._setbacks_left = _SETBACKS
        self._tasks_left = float(_SPARE_TASKS)
        self._work_left = 2 * self._most_work
        self._goals_weighed = MOST_GOALS
        self._goals: set[Term] = set()
        self._own_tasks: set[Term] = set()
        self._postponed = Counter[Term]()
        self._latest_goal: Term = WIN
        self._final_goals: set[Term] = set()  # the game ended on the way to them

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        world = self._world
        if (signature(task) == ACHIEVE and world.holds(state, task[1])) or (
            task in (WIN, FINISH) and world.is_won(state)
        ):
            yield playing(())
        elif world.score(state, world.check) is not None:
            self._final_goals.add(self._latest_goal)
        elif self._has_patience():
            self._tasks_left -= 1
            protections = _Protections(self._model, set(map(world.read, protected)), set())
            instances: Iterator[MethodInstance] = iter(())
            if task == WIN and self._wins:
                instances = self._next_goals(state, protections)
            elif signature(task) == ACHIEVE and not variables(task):
                instances = self._ways(state, world.read(task[1]), protections)
            for number, instance in enumerate(instances):
                world.budget.charge("expanded")
                self._setbacks_left -= bool(number)
                self._own_tasks.update(instance.subtasks)
                yield instance
                if not self._has_patience():
                    return

    def _has_patience(self) -> bool:
        return min(self._setbacks_left, self._tasks_left, self._work_left) > 0

    def _relaxed(self, state: Facts, goals: Sequence[Term], kept: _Protections) -> RelaxedPlan:
        plan = RelaxedPlan(self.achievers, state, goals, kept.allow, self._most_work)
        self._work_left -= plan.work
        return plan

    def relaxed(
        self, state: Facts, goals: Sequence[Term], protected: Collection[Term], allows: Allows
    ) -> RelaxedPlan:
        """A relaxed plan for another refiner, which `allows` fewer achievers."""
        kept = _Protections(self._model, set(map(self._world.read, protected)), set())
        return RelaxedPlan(
            self.achievers,
            state,
            goals,
            lambda condition, way: kept.allow(condition, way) and allows(condition, way),
            self._most_work,
        )

    def _next_goals(self, state: Facts, protections: _Protections) -> Iterator[MethodInstance]:
        world = self._world
        unmet = unmet_goals(self._model, state)
        unmet = sorted(unmet, key=self._postponed.__getitem__)[: self._goals_weighed]
        plan = self._relaxed(state, unmet, protections)
        if plan.is_dead_end:
            if unmet == [TERMINAL[0]]:
                yield agenda([FINISH])
            return
        threats = Threats(plan, unmet)
        waits = {goal: threats.rank(goal) for goal in unmet}
        if not any(map(any, waits.values())):  # goals that interact must be weighed together
            self._goals_weighed = affordable_goals(len(unmet), plan)
        unmet.sort(key=lambda goal: (plan.cost(goal), plan.choices[goal]))
        unmet.sort(key=lambda goal: (goal in self._final_goals, waits[goal], self._postponed[goal]))
        is_order_free = not any(map(any, waits.values())) and all(
            plan.cost(goal) == 1 for goal in unmet
        )
        near = [goal for goal in unmet if plan.cost(goal) < inf]
        for goal in near[: 1 if is_order_free else _GOALS_TRIED]:
            self._latest_goal = goal
            self._allow_for(goal, plan)
            if need := threats.first_need(goal):  # as in Sussman's anomaly
                self._allow_for(need, plan)
                network = agenda([achieve(world.written(need)), WIN], unprotected=[0])
                yield NextGoal.of(network)
            parts = plan.opened(goal) or [goal]
            network = agenda(
                [achieve(*map(world.written, parts)), WIN], [0] * threats.is_broken_later(goal)
            )
            yield NextGoal.of(network)
            self._postponed[goal] += not is_order_free

    def _allow_for(self, goal: Term, plan: RelaxedPlan) -> None:
        """Each new goal earns more patience, in step with how far it is."""
        if goal not in self._goals:
            self._goals.add(goal)
            self._setbacks_left += 1
            self._tasks_left += _TASKS_PER_MOVE * plan.cost(goal)
            work = (2 + len(plan.support(goal)) // 4) * plan.work
            self._work_left = max(self._work_left, 0) + work

    def _ways(self, state: Facts, goal: Term, kept: _Protections) -> Iterator[MethodInstance]:
        for _ in range(_ACHIEVERS_TRIED):
            plan = self._relaxed(state, [goal], kept)
            if goal not in plan.best:  # the relaxation misleads here, so spend little more on it
                self._work_left = min(self._work_left, self._most_work)
                return
            if achieve(self._world.written(goal)) not in self._own_tasks:
                self._allow_for(goal, plan)  # another refiner asked for it
            if plan.best[goal].move is None:
                network = agenda(self._subtasks(plan, plan.best[goal].conditions))
                yield Parts.of(network)
                return
            steps, culprit = self._transitions(plan, goal), -1
            is_ready = not steps[0].is_far and not any(
                plan.cost(one) for step in steps for one in step.others
            )
            if steps[-1].move == ANY_MOVE and not is_ready:
                yield self._events(plan, steps)
            elif obstacles := self._obstacles(plan, steps):
                yield self._stages("clear-the-way", [*obstacles, goal])
            elif not is_ready:
                yield self._network(plan, steps)
            else:
                moves, states = self._played(state, steps, kept)
                culprit = min(len(moves), len(steps) - 1)
                if len(moves) == len(steps):
                    yield self._run(steps, moves, states)
                else:
                    self._setbacks_left -= 1
            kept.failed.add(steps[culprit][:2])

    def _transitions(self, plan: RelaxedPlan, goal: Term) -> list[_Step]:
        """The achiever of the goal, after the like ones that lead its state variable there."""
        steps = [self._step(plan, goal)]
        while steps[-1].is_far:
            step = self._step(plan, steps[-1].source or "")
            later = steps[-1]._replace(  # what the earlier move brings along needs no task
                others=tuple(one for one in steps[-1].others if one[-1] not in step.way.adds)
            )
            is_free = not any(map(plan.cost, (*later.others, *step.others)))
            is_alike = name_of(step.move) == name_of(later.move)
            if step.source is None or not (is_free or is_alike):
                break
            steps[-1:] = later, step
        return steps[::-1]

    def _step(self, plan: RelaxedPlan, condition: Term) -> _Step:
        way, clash = plan.best[condition], self._model.invariants.clash
        needs = plan.parts(way.conditions)
        source = next((one for one in needs if clash(one, condition)), None)
        others = tuple(one for one in needs if one != source)
        is_far = source is not None and plan.cost(source) > 0
        return _Step(condition, way, way.move or "", source, others, is_far)

    def _obstacles(self, plan: RelaxedPlan, steps: Sequence[_Step]) -> list[Term]:
        """What to see to before setting out, since that would itself move the state variable."""
        blocked = [step for step in steps if any(map(plan.cost, step.others))]
        if not blocked:
            return [steps[0].source or ""] if steps[0].is_far and steps[1:] else []
        clash, goal = self._model.invariants.clash, steps[-1].condition
        needs = (one for other in blocked[0].others for one in plan.support(other))
        if steps[0].source is None or not any(clash(one, goal) for one in needs):
            return []
        if steps[0].is_far and not steps[1:]:
            return []
        found = (one for step in blocked for other in step.others for one in plan.opened(other))
        return [one for one in dict.fromkeys(found) if plan.cost(one)]

    def _stages(self, method: str, literals: Sequence[Term]) -> MethodInstance:
        network = in_turn(method, [achieve(self._world.written(one)) for one in literals])
        return Parts.of(network)

    def _events(self, plan: RelaxedPlan, steps: Sequence[_Step]) -> MethodInstance:
        """The values that events count through; or what one event needs, and then the event."""
        goal = steps[-1].condition
        if steps[1:]:
            return self._stages("in-stages", [step.condition for step in steps])
        return self._stages(f"await-{words_of(goal)}", [*steps[0].others, goal])

    def _subtasks(self, plan: RelaxedPlan, conditions: Sequence[Term]) -> list[Term]:
        """A task for each condition. One that another would undo comes later."""
        parts = plan.parts(conditions)
        threats = Threats(plan, parts)
        parts.sort(key=lambda one: (threats.rank(one), -plan.cost(one)))
        return [achieve(self._world.written(one)) for one in parts]

    def _network(self, plan: RelaxedPlan, steps: Sequence[_Step]) -> MethodInstance:
        """Before each move, its preconditions, each protected until that move."""
        tasks: list[Term] = []
        constraints: list[tuple[Span, Term]] = []
        for step in steps:
            begun = len(tasks)
            tasks += self._subtasks(plan, step.others if begun else step.way.conditions)
            end = (len(tasks),)
            constraints += [(Span("between", (n,), end), tasks[n][1]) for n in range(begun, *end)]
            if begun and step.source:
                constraints.append((Span("between", (begun - 1,), end), step.source))
            tasks.append(as_action(step.move))
        constraints.append((Span("after", (len(tasks) - 1,)), steps[-1].condition))
        spans, literals = zip(*constraints, strict=True)
        return Preconditions(_name(steps), Shape.chain(len(tasks), spans), tasks, literals)

    def _played(
        self, state: Facts, steps: Sequence[_Step], kept: _Protections
    ) -> tuple[list[Term], list[Facts]]:
        """The moves, and the states around them, for as long as each does what the model says."""
        world, moves, states = self._world, list[Term](), [state]
        for step in steps:
            options = [step.move] if step.move != ANY_MOVE else world.legal(states[-1]) or []
            for move in options[:_WAITING_MOVES_TRIED]:
                world.budget.check()
                after = world.apply(states[-1], as_action(move))
                if after is not None and self._is_as_planned(after, step, kept):
                    moves.append(move)
                    states.append(after)
                    break
            else:
                break
        return moves, states

    def _is_as_planned(self, after: Facts, step: _Step, kept: _Protections) -> bool:
        world = self._world
        return all(world.holds(after, one) for one in (step.condition, *kept.conditions)) and (
            world.score(after, world.check) is None or world.is_won(after)
        )

    def _run(
        self, steps: Sequence[_Step], played: Sequence[Term], states: Sequence[Facts]
    ) -> MethodInstance:
        """Moves that need nothing done between them."""
        moves = playing(played, method=_name(steps))
        is_walk = self._model.invariants.is_walk
        changes = zip(states, states[1:], (step.condition[-1] for step in steps), strict=False)
        if all(starmap(is_walk, changes)) and self._is_place(steps):
            return Walk.of(playing(played))
        return moves

    def _is_place(self, steps: Sequence[_Step]) -> bool:
        """Whether the steps move the agent, or something that moves wherever the agent is."""
        agent, last = self._model.invariants.agent, steps[-1]
        if agent and any(agent.variable.has(one[-1]) for one in (last.condition, *last.others)):
            return agent.variable.has(last.condition[-1])
        return bool(steps[1:]) or self._model.is_place(last.condition)


def affordable_goals(count: int, plan: RelaxedPlan) -> int:
    """How many goals to weigh at a time, given the work that a plan for `count` of them took."""
    return min(max(count * _WORK_PER_CHOICE // (plan.weighed + 1), _FEWEST_GOALS), MOST_GOALS)


def _name(steps: Sequence[_Step]) -> str:
    move = "waiting" if steps[-1].move == ANY_MOVE else name_of(steps[-1].move)
    return f"{words_of(steps[-1].condition)}-by-{move}"
