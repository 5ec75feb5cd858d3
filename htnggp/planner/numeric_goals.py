"""Plans for a goal with no tasks, where the domain has numbers, costs or callbacks.

Learned methods know no numbers. So this is a flat search of the state space, and its tree says so.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from htnggp.budget import Budget
from htnggp.htn.lifted import START, LiftedProblem
from htnggp.logic.arithmetic import Number
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import QUANTIFIERS, leaves, normal_form, of_types, read_formula
from htnggp.logic.paths import Path, cheapest_first
from htnggp.logic.terms import Term, format_term, name_of
from htnggp.model.domain import Domain, Problem
from htnggp.model.situation import Situation

_GREED = 5  # in actions, for each goal that is left

Step = tuple[tuple[Any, ...], Number]  # an action, and its cost


def without_costs(domain: Domain, problem: Problem) -> tuple[Domain, Problem] | None:
    """The same domain and problem with no numbers, if those only say what actions cost."""
    situation = Situation(domain, problem)
    numerics = situation.numerics
    if not numerics.is_used:
        return domain, problem
    texts = [
        problem.goal,
        *(text for one in domain.operators for text in (one.precondition, one.effect)),
    ]
    atoms = (atom for text in texts for atom, _ in leaves(read_formula(text)))
    if numerics.callbacks or numerics.changed.keys() - situation.metric.counters:
        return None
    if any(map(numerics.is_comparison, atoms)):
        return None

    def plain(effect: Term) -> Term:
        if name_of(effect) in (*QUANTIFIERS, "when"):
            return "and" if (body := plain(effect[2])) == "and" else (effect[0], effect[1], body)
        if name_of(effect) == "and":
            return join("and", map(plain, parts_of("and", effect)))
        return "and" if numerics.is_update(effect) else effect

    operators = [
        one.model_copy(
            update={"effect": format_term(plain(read_formula(one.effect))), "cost": None}
        )
        for one in domain.operators
    ]
    facts = tuple(fact for fact in problem.state if not fact.startswith("(= "))
    return (
        domain.model_copy(update={"operators": tuple(operators), "functions": None}),
        problem.model_copy(update={"state": facts, "metric": None}),
    )


class GoalSearch:
    """Best-first search from the problem's state. A search that ends has seen every state."""

    def __init__(self, situation: Situation, budget: Budget) -> None:
        self._problem = problem = LiftedProblem(situation, budget.check_clock)
        self._budget, self._metric = budget, situation.metric
        self._goal = problem.read_literal(situation.problem.goal or "and")
        self._joins = {}
        for name, operator in problem.operators.items():
            needs = parts_of("and", normal_form(read_formula(operator.precondition)))
            conditions = [*of_types(operator.parameters), *needs]
            self._joins[name] = problem.compiler.join([], list(operator.parameters), conditions)

    @property
    def doubt(self) -> str | None:
        return self._problem.world.doubt

    def _successors(self, state: int) -> Iterator[tuple[Step, int]]:
        world = self._problem.world
        self._problem.facts.store.visit(state)
        for action in [(name, *row) for name, rows in self._joins.items() for row in rows(())]:
            self._budget.charge("expanded")
            if (after := world.apply(state, action)) is not None:
                yield (action, world.cost(state, action, after)), after

    def _paths(
        self, heuristic: Callable[[int], float], cost: Callable[[Step], Any]
    ) -> Iterator[Path[int, Step]]:
        return cheapest_first([START], self._successors, heuristic, cost=cost)

    def _is_goal(self, path: Path[int, Step]) -> bool:
        return self._problem.world.holds(path.end, self._goal)

    def _moves(self, path: Path[int, Step]) -> list[Term]:
        return [self._problem.term(action) for action, _ in path.steps]

    def any_plan(self) -> list[Term] | None:
        paths = self._paths(lambda state: _GREED * self._problem.goals_left(state), lambda _: 1)
        return next(map(self._moves, filter(self._is_goal, paths)), None)

    def cheaper_plans(self, bound: Number) -> Iterator[list[Term]]:
        """Each is cheaper than the last, and the last is a cheapest."""
        only_grow = self._metric.is_additive or self._metric.expression is None
        # Any other metric has one value in each state, so the fewest actions to it are cheapest.
        for path in self._paths(lambda _: 0, lambda step: step[1] if only_grow else 1):
            if only_grow and path.cost >= bound:
                return
            if self._is_goal(path) and (cost := sum(own for _, own in path.steps)) < bound:
                bound = cost
                yield self._moves(path)
