"""An agent's belief in a simulator: a copy of one of the caller's own states."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from htnggp.classical.conditions import atom_of, read_condition
from htnggp.htn.beliefs import Belief, Changes, Prediction, Request
from htnggp.htn.fact_beliefs import sentences
from htnggp.learning.library import Library
from htnggp.learning.simulators.simulator import (
    Simulator,
    actions_in,
    check_goal,
    facts_in,
    flat_atom,
    state_after,
)
from htnggp.logic.terms import Term, parse_term
from htnggp.model.plan import Plan
from htnggp.planner.simulator_planner import SimulatorPlanner


class SimulatorBelief(Belief):
    def __init__(self, simulator: Simulator, library: Library | None, seed: int) -> None:
        check_goal(simulator)
        self._simulator, self._planner = simulator, SimulatorPlanner(simulator, library, seed)
        self._goals = [read_condition(parse_term(one)) for one in simulator.goal or ()]
        self._state = self._expected = simulator.start
        self._facts = facts_in(simulator, simulator.start)

    def observe(self, state: Any) -> Changes:
        own = self._simulator.starting_from(state).start
        before, self._state, self._facts = self._facts, own, facts_in(self._simulator, own)
        return set(before ^ self._facts)

    def is_over(self) -> bool:
        return all((atom_of(goal) in self._facts) != (goal[0] == "not") for goal in self._goals)

    def action(self, plan: Plan, step: int) -> Any:
        move = plan.moves[step]
        return actions_in(self._simulator, self._state).get(flat_atom(move, "action"), move)

    def predict(self, plan: Plan, step: int) -> Prediction | None:
        simulator, self._expected = self._simulator, self._state
        offered, action = actions_in(simulator, self._state), flat_atom(plan.moves[step], "action")
        if action not in offered:
            return None
        self._expected = state_after(simulator, self._state, offered[action])
        changes = self._facts ^ facts_in(simulator, self._expected)
        return Prediction(set(changes))

    def assume(self) -> Changes:
        return self.observe(self._expected)

    def read_ban(self, action: Any) -> Term:
        return parse_term(sentences([action], "an action")[0])

    def planning(self, request: Request) -> Callable[[], Plan]:
        planner, budget, state = self._planner, request.budget, self._state
        planner.bans = request.bans
        if request.plan is None or request.is_afresh:
            return partial(planner.solve_within, budget, state=state, optimal=request.optimal)
        mend = planner.repair_within
        return partial(mend, budget, request.plan, state=state, executed=request.executed)
