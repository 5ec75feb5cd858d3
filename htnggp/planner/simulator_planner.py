"""Plans in a simulator: learn operators, plan with them, and let the simulator judge the plan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import inf
from typing import Any

from htnggp.budget import Budget, check_seed_and_jobs
from htnggp.classical.conditions import (
    Atom,
    atom_of,
    read_condition,
    text_of,
)
from htnggp.errors import InputError, LimitError
from htnggp.learning.chains.writing import moves_of
from htnggp.learning.library import Library, contents_of, library_with
from htnggp.learning.simulators.exploration import (
    SHARE_FOR_EXPERIMENTS,
    STEPS_FOR_A_LOOK,
    Explorer,
)
from htnggp.learning.simulators.learner import (
    correct_predictions,
    learn_schemas,
)
from htnggp.learning.simulators.schemas import Schema, domain_of
from htnggp.learning.simulators.simulator import (
    Goal,
    Simulator,
    actions_in,
    check_goal,
    facts_in,
    flat_atom,
    state_after,
)
from htnggp.logic.terms import Term, parse_term, signature
from htnggp.model.domain import Domain, Problem
from htnggp.model.library import Entry
from htnggp.model.plan import Plan, Relearned, Stats
from htnggp.planner.bans import domain_without
from htnggp.planner.domains import entry_of, plan_within
from htnggp.planner.goal_repair import repair_goal_plan
from htnggp.planner.simulator_reading import Reading, fitting_entries

_FRUITLESS_ROUNDS = 3  # of experiments that change nothing, before giving up


class SimulatorPlanner:
    """Solves and repairs in one simulator, and keeps what it has learned from call to call.

    A `state` is one of the caller's own; None is the start. The library is never changed.
    """

    def __init__(self, simulator: Simulator, library: Library | None = None, seed: int = 0) -> None:
        check_seed_and_jobs(seed)
        if library is not None:
            contents_of(library)
        self.bans: Collection[Term] = ()  # the actions that no plan may use
        self._simulator, self._library = simulator, library
        self._explorer = Explorer([simulator], seed)
        self._subject = self._explorer.subjects[0]
        self._schemas: list[Schema] | None = None
        self._entry: Entry | None = None

    def solve_within(
        self,
        budget: Budget,
        *,
        state: Any = None,
        goal: Goal | None = None,
        search: bool = True,
        optimal: bool = False,
    ) -> Plan:
        if not search and (self._library is None or optimal):
            cure = "give a library, and leave `optimal` out"
            raise InputError("without search, only stored methods can win", cure)

        def attempt(domain: Domain, problem: Problem, library: Library | None) -> Plan:
            return plan_within(budget, domain, problem, library, search, optimal)

        found = self._judged(budget, self._now(state, goal), attempt)
        # Only the operators, which may be too strict, say that no plan is shorter.
        return found._having(optimal=False) if optimal and found.status == "solved" else found

    def repair_within(
        self, budget: Budget, plan: Plan, *, state: Any = None, executed: int | None = None
    ) -> Plan:
        """With no `executed`, the plan is taken up where it expected the state most like this."""
        if not isinstance(plan, Plan) or plan.problem is None or not plan.problem._is_classical():
            raise InputError(f"expected a plan for a simulator, not {plan!r:.200}")
        now = self._now(state, self._simulator.goal or plan.problem.goal)
        start = frozenset(flat_atom(fact, "fact") for fact in plan.problem.state)

        def attempt(domain: Domain, problem: Problem, library: Library | None) -> Plan:
            done = executed
            if done is None:
                done = 0 if state is None else self._progress(start, plan.moves, now)
            return repair_goal_plan(budget, domain, plan, problem, done, library)

        return self._judged(budget, now, attempt)

    def _now(self, state: Any, goal: Goal | None) -> Simulator:
        simulator = self._simulator
        now = simulator.starting_from(simulator.start if state is None else state, goal=goal)
        check_goal(now)
        return now

    def _progress(self, facts: frozenset[Atom], moves: Sequence[str], now: Simulator) -> int:
        by_kind, observed = {s.action[0]: s for s in self._schemas or ()}, facts_in(now, now.start)
        distances = [len(facts ^ observed)]
        for action in (flat_atom(move, "action") for move in moves):
            facts = by_kind[action[0]].after(facts, action) if action[0] in by_kind else facts
            distances.append(len(facts ^ observed))
        return distances.index(min(distances))

    def _judged(
        self,
        budget: Budget,
        now: Simulator,
        attempt: Callable[[Domain, Problem, Library | None], Plan],
    ) -> Plan:
        """Attempts until the simulator bears a plan out. Each failure leads to more learning."""
        explorer, subject = self._explorer, self._subject
        start, problem = explorer.begin_at(subject, now.start).seen, None
        relearned: list[Relearned] = []
        tried: list[tuple[Domain, Problem]] = []
        try:
            schemas = self._schemas if self._schemas is not None else self._first_schemas(budget)
            found = Plan(status="unknown")
            while True:
                self._schemas, domain = schemas, domain_of(now.name, schemas)
                reading = Reading(explorer, subject, schemas, budget)
                problem = reading.problem(start, now.goal)
                tried.append((domain, problem))
                if (rounds := tried.count(tried[-1])) > _FRUITLESS_ROUNDS:
                    break
                if rounds == 1:
                    found = attempt(
                        domain_without(domain, self.bans), problem, self._library_for(domain)
                    )
                surprise = None
                if found.status == "solved":
                    if (surprise := self._surprise(budget, now, found.moves, schemas)) is None:
                        break
                    found = Plan(status="unknown", reason=surprise)
                elif found.status == "unknown" and rounds == 1 and reading.is_exact():
                    break
                if surprise is None or self._entry is not None:
                    self._experiment(budget)
                old, schemas = schemas, self._revised(schemas, budget)
                reason = surprise or "more experiments were made, since no plan was found"
                names = (one.operator().name for one in schemas if one not in old)
                relearned += [Relearned(kind="operator", name=one, reason=reason) for one in names]
        except LimitError as limit:
            found = Plan(status="unknown", reason=f"{limit} before a plan was found")
        if found.status == "unsolvable":
            reason = "the learned operators allow no plan, but the simulator may allow more"
            for goal in (read_condition(parse_term(one)) for one in now.goal or ()):
                if not (start.holds(goal, {}) or atom_of(goal)[0] in explorer.observations.fluents):
                    reason = f"no action was seen to change a fact like {text_of(atom_of(goal))}"
            found = found.model_copy(update={"status": "unknown", "reason": reason})
        found = found.model_copy(update={"stats": Stats.of(budget), "problem": problem})
        return found._having(relearned=tuple(relearned) or None)

    def _experiment(self, budget: Budget, steps: int | None = None) -> None:
        budget.check()
        has_few = SHARE_FOR_EXPERIMENTS * budget.states_left < STEPS_FOR_A_LOOK
        with budget.briefly(1 if has_few else SHARE_FOR_EXPERIMENTS, inf):
            self._explorer.explore(budget, steps)

    def _first_schemas(self, budget: Budget) -> list[Schema]:
        if self._library is not None:
            self._experiment(budget, STEPS_FOR_A_LOOK)
            for entry, schemas in fitting_entries(self._library, self._explorer):
                self._entry = entry
                return schemas
        self._experiment(budget)
        return learn_schemas(self._explorer.observations, budget)

    def _revised(self, schemas: list[Schema], budget: Budget) -> list[Schema]:
        """The same operators, if it was only an object's type that was wrong."""
        seen = self._explorer.observations
        is_sound = correct_predictions(schemas, seen) is not None
        if is_sound and Reading(self._explorer, self._subject, schemas, budget).is_exact():
            return schemas
        return learn_schemas(seen, budget)

    def _library_for(self, domain: Domain) -> Library | None:
        """When operators are revised, the methods that rest on none of those stay on offer."""
        if self._library is None or self._entry is None:
            return self._library
        now = entry_of(domain)
        meanings = {one.meaning for one in now.operators}
        changed = {one.kind for one in self._entry.operators if one.meaning not in meanings}
        kept = (m for m in self._entry.methods if changed.isdisjoint(map(signature, moves_of(m))))
        entry = now.model_copy(update={"methods": tuple(kept), "agenda": self._entry.agenda})
        return library_with(contents_of(self._library).model_copy(update={"games": (entry,)}))

    def _surprise(
        self, budget: Budget, now: Simulator, moves: Sequence[str], schemas: Sequence[Schema]
    ) -> str | None:
        """Replays the moves. The first wrong prediction is recorded, and described."""
        by_kind = {one.action[0]: one for one in schemas}
        state, facts = now.start, facts_in(now, now.start)
        for move in moves:
            budget.check_clock()
            budget.spend("replay")
            action, offered = flat_atom(move, "action"), actions_in(now, state)
            if action not in offered:
                self._explorer.begin_at(self._subject, state)
                return f"the simulator refused {move}"
            after = state_after(now, state, offered[action])
            expected, facts = by_kind[action[0]].after(facts, action), facts_in(now, after)
            if facts != expected:
                ends = [self._explorer.begin_at(self._subject, one).seen for one in (state, after)]
                self._explorer.observations.add(ends[0], action, ends[1])
                fact = min(facts ^ expected)
                return f"{move} left {text_of(fact)} {'true' if fact in facts else 'false'}"
            state = after
        return None
