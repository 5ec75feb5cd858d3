"""Repairs a plan for a classical problem, which has a goal and no tasks.

The old tasks are taken in order. One whose condition already holds is dropped, and one whose moves
still work is kept. Otherwise the smallest task around the fault is planned again, for its own
condition and the goals that were reached before it. What is then left of the goal comes last.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

from htnggp.budget import Budget
from htnggp.errors import IllegalMoveError, InputError, InvalidPlanError
from htnggp.htn.conformance import problem_of, verify
from htnggp.htn.derivations import Derivation, MethodInstance, actions_of
from htnggp.htn.grafting import Piece, graft, pruned, replaced
from htnggp.htn.replaying import OldTask, remainder
from htnggp.htn.verification import Demand, check_shape, demands, stretch
from htnggp.learning.library import Library
from htnggp.logic.arithmetic import plain
from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import instantiate, leaves, read_formula
from htnggp.logic.terms import Term, arguments, format_term, name_of, parse_term
from htnggp.model.domain import Domain, Problem
from htnggp.model.plan import Plan, Repair, Stats
from htnggp.model.situation import Situation
from htnggp.model.tasks import Between, Constraint, Precedence, nodes_of
from htnggp.model.tree import Node, Tree
from htnggp.planner.domains import plan_within
from htnggp.refiners.finishing import game_tree, name_methods
from htnggp.refiners.tasks import WIN, achieve, conditions_of, in_order, of_moves

_SHARE_FOR_MENDING = 0.6  # of the budget; the rest is for planning afresh
_SHARE_FOR_A_TASK, _STATES_FOR_A_TASK = 0.3, 200_000


def repair_goal_plan(
    budget: Budget,
    domain: Domain,
    plan: Plan,
    problem_now: Problem,
    executed: int = 0,
    library: Library | None = None,
) -> Plan:
    """A plan from the state of `problem_now` to its goal, once `executed` old moves were made.

    Each node's `change` says whether it was kept, repaired or added.
    """
    problem_of(plan)
    if plan.status != "solved":
        raise InputError(f"there is no plan to repair: its status is {plan.status}")
    if not isinstance(executed, int) or not 0 <= executed <= len(plan.moves):
        limit = len(plan.moves)
        raise InputError(f"executed must be a whole number from 0 to {limit}, not {executed!r}")
    old = plan.tree or game_tree(of_moves(WIN, map(parse_term, plan.moves), "searched"))[0]
    check_shape(old, plan.moves)
    demands(old)
    budget.report("repairing")
    situation = Situation(domain, problem_now)
    found = _GoalRepair(budget, situation, plan, old, executed, library).run()
    cost = situation.cost(found.moves) if found.status == "solved" else None
    found = found.model_copy(update={"version": max(found.version, problem_now.version)})
    found = found._having(cost=None if cost is None else plain(cost))
    return found.model_copy(update={"stats": Stats.of(budget)})


class _Mended(NamedTuple):
    """The pieces that now do some old tasks, and the facts after them."""

    pieces: list[Piece]
    facts: set[Term]


class _GoalRepair:
    def __init__(
        self,
        budget: Budget,
        situation: Situation,
        plan: Plan,
        old: Tree,
        executed: int,
        library: Library | None,
    ) -> None:
        self._budget, self._situation, self._old, self._library = budget, situation, old, library
        self._tasks = remainder(old, executed, lambda node: parse_term(node.task), parse_term)
        self._root = self._tasks[-1]
        self._goals = parts_of("and", read_formula(situation.problem.goal))
        self._given_up = set(parts_of("and", read_formula(problem_of(plan).goal))) - {*self._goals}
        promised = {part for node in old.nodes for part in _promises(node)}
        self._promised = [goal for goal in self._goals if goal in promised]
        self._faults: dict[OldTask, str] = {}
        self._has_bridged = False

    def run(self) -> Plan:
        mended, why = None, "mending took too long"
        with self._budget.briefly(_SHARE_FOR_MENDING, inf):
            mended = self._mended()
            why = "the old tasks no longer lead to the goal"
        if mended is not None and not self._has_bridged:
            return mended
        domain, problem = self._situation.domain, self._situation.problem
        if mended is None:
            fresh = plan_within(self._budget, domain, problem, self._library, True, False)
        else:
            # A bare move does not say what it was for, so reaching it may be a long way round.
            shorter = self._plan_for(self._goals, set(self._situation.facts))
            if shorter is None or len(shorter.moves) >= len(mended.moves):
                return mended
            fresh, why = shorter, "a new plan is shorter than the mended one"
        nodes = replaced(self._old, fresh.tree).nodes if fresh.tree else ()
        survivors = {self._old.root, *(node.was for node in nodes)}
        gone = tuple(pruned(self._tasks, survivors, {self._root: why}))
        marks = {"nodes": nodes, "repair": Repair(pruned=gone, afresh=why), "problem": problem}
        return fresh.model_copy(update=marks)

    def _mended(self) -> Plan | None:
        pieces, facts = list[Piece](), set(self._situation.facts)
        for old in self._root.children:
            if self._all_hold(self._goals, facts):
                break
            if done := self._mend(old, facts) or self._bridge(old, facts):
                pieces, facts = pieces + done.pieces, done.facts
        if not self._all_hold(self._goals, facts):
            if (rest := self._plan_for(self._goals, facts)) is None:
                return None
            pieces += [Piece(self._root, one) for _, one in _derivation(rest).children]
        tree, moves = graft(self._tasks, pieces, format_term)
        tree = self._constrained(name_methods(tree), moves)
        gone = pruned(self._tasks, {node.was for node in tree.nodes}, self._faults)
        plan = Plan(
            status="solved",
            moves=moves,
            root=tree.root,
            nodes=tree.nodes,
            repair=Repair(pruned=tuple(gone)),
            problem=self._situation.problem,
        )
        try:
            verify(self._situation.domain, plan, time=inf)
        except InvalidPlanError:  # a task with no moves may promise what no longer holds
            return None
        return plan

    def _all_hold(self, conditions: Sequence[Term], facts: set[Term]) -> bool:
        return self._situation.first_false(facts, conditions) is None

    def _mend(self, old: OldTask, facts: set[Term]) -> _Mended | None:
        """Does one old task from these facts, which are left as they are."""
        self._budget.check()
        assert old.parent is not None
        if old.shape is None:
            self._budget.spend("replay")
            try:
                after = self._situation.apply(set(facts), old.task)
            except IllegalMoveError as error:
                self._faults[old] = str(error)
                return None
            return _Mended([Piece(old.parent, Derivation(old))], after)
        promises = _promises(old.node)
        if promises and (self._all_hold(promises, facts) or self._given_up.issuperset(promises)):
            return _Mended([], facts)
        done, fault = _Mended([], facts), None
        for child in old.children:
            if own := self._mend(child, done.facts):
                done = _Mended(done.pieces + own.pieces, own.facts)
            else:
                fault = fault or self._faults[child]
        if self._all_hold(promises, done.facts) and (promises or not fault):
            return done
        self._faults[old] = fault or "its moves no longer bring it about"
        found = self._plan_for([*promises, *self._reached(facts)], facts) if promises else None
        if found is None:
            return None
        new = _derivation(found)
        if len(new.children) == 1 and new.children[0][1].task == old.task:
            new = new.children[0][1]
        pieces = _with_old_moves(old, new) or [Piece(old.parent, new._replace(task=old))]
        return _Mended(pieces, self._after(new, facts))

    def _bridge(self, old: OldTask, facts: set[Term]) -> _Mended | None:
        """Plans for the precondition of a move that belongs to no task but the root."""
        domain = self._situation.domain
        operator = next((one for one in domain.operators if one.name == name_of(old.task)), None)
        if old.shape or operator is None or len(operator.parameters) != len(arguments(old.task)):
            return None
        self._has_bridged = True
        values = dict(zip(operator.parameters, map(format_term, arguments(old.task)), strict=True))
        needed, effects = (
            parts_of("and", instantiate(read_formula(text), values))
            for text in (operator.precondition, operator.effect)
        )
        is_update = self._situation.numerics.is_update
        has_updates = any(is_update(atom) for one in effects for atom, _ in leaves(one))
        if not has_updates and self._all_hold(effects, facts):
            return None
        needed = tuple(one for one in needed if all(name_of(a) != "=" for a, _ in leaves(one)))
        if not needed or (found := self._plan_for([*needed, *self._reached(facts)], facts)) is None:
            return None
        steps = [one for _, one in _derivation(found).children]
        way = in_order(achieve(*needed), steps, "searched")
        move = self._mend(old, self._after(way, facts))
        return move and _Mended([Piece(self._root, way), *move.pieces], move.facts)

    def _reached(self, facts: set[Term]) -> list[Term]:
        return [goal for goal in self._promised if self._situation.holds(facts, goal)]

    def _after(self, derivation: Derivation, facts: set[Term]) -> set[Term]:
        after = set(facts)
        for move in actions_of(derivation):
            self._situation.apply(after, move)
        return after

    def _plan_for(self, goals: Sequence[Term], facts: set[Term]) -> Plan | None:
        situation, budget, found = self._situation, self._budget, None
        problem = Problem(
            objects=situation.objects,
            state=tuple(sorted(map(format_term, facts))),
            goal=format_term(join("and", list(dict.fromkeys(goals)))),
            metric=situation.problem.metric,
        )
        try:
            Situation(situation.domain, problem)
        except InputError:  # the old task names an object that is gone
            return None
        states = inf if goals is self._goals else _STATES_FOR_A_TASK
        with budget.briefly(1 if goals is self._goals else _SHARE_FOR_A_TASK, states):
            found = plan_within(budget, situation.domain, problem, self._library, True, False)
        return found if found and found.status == "solved" else None

    def _constrained(self, tree: Tree, moves: Sequence[str]) -> Tree:
        """Gives the old tasks their order, their faults, and those constraints that still hold."""
        extents, ids = tree.extents(), {node.was: node.id for node in tree.nodes}
        faults = {old.node.id: fault for old, fault in self._faults.items()}
        bare = {
            node.id: self._old[node.was]
            for node in tree.nodes
            if node.was is not None and node.children and not node.constraints
        }
        wanted = []
        for number, was in bare.items():
            node = tree[number]
            children = set(node.children or ())
            for old in was.constraints or ():
                if not isinstance(old, Precedence) and children >= {*map(ids.get, nodes_of(old))}:
                    new = _renumbered(old, ids)
                    wanted.append(Demand(*stretch(new, extents, extents[number]), node, new))
        holding: defaultdict[int, list[Constraint]] = defaultdict(list)
        for demand in self._holding(wanted, moves):
            holding[demand.node.id].append(demand.constraint)

        def marked(node: Node) -> Node:
            update: dict[str, Any] = {}
            if node.id in bare:
                order = (Precedence(before=a, after=b) for a, b in pairwise(node.children or ()))
                update["constraints"] = (*order, *holding[node.id])
            if node.change == "repaired" and node.was in faults:
                update["fault"] = faults[node.was]
            return node.model_copy(update=update)

        return Tree._trusted(root=tree.root, nodes=tuple(map(marked, tree.nodes)))

    def _holding(self, wanted: Sequence[Demand], moves: Sequence[str]) -> Iterator[Demand]:
        starting: defaultdict[int, list[Demand]] = defaultdict(list)
        for demand in wanted:
            if demand.first <= demand.last:
                starting[demand.first].append(demand)
        situation, facts, active = self._situation, set(self._situation.facts), list[Demand]()
        for done in range(len(moves) + 1):
            if done:
                situation.apply(facts, parse_term(moves[done - 1]))
            active += starting[done]
            active = [d for d in active if situation.holds(facts, parse_term(d.constraint.literal))]
            yield from (one for one in active if one.last == done)
            active = [one for one in active if one.last > done]


def _promises(node: Node) -> tuple[Term, ...]:
    return () if node.step is not None else conditions_of(parse_term(node.task))


def _with_old_moves(old: OldTask, new: Derivation) -> list[Piece] | None:
    """Where both are bare moves, as on a route, those that they share are the old ones."""
    if any(one.shape for one in old.children) or any(one.refinement for _, one in new.children):
        return None
    steps = [one for _, one in new.children]
    matcher = SequenceMatcher(None, [one.task for one in old.children], [one.task for one in steps])
    for first, second, size in matcher.get_matching_blocks():
        steps[second : second + size] = map(Derivation, old.children[first : first + size])
    return [Piece(old, one) for one in steps]


def _renumbered(constraint: Any, ids: dict[int | None, int]) -> Any:
    sides = ("start", "end") if isinstance(constraint, Between) else ("nodes",)
    update = {side: tuple(ids[one] for one in getattr(constraint, side)) for side in sides}
    return constraint.model_copy(update=update)


def _derivation(plan: Plan) -> Derivation:
    """A new plan's tree, in the form that can be grafted."""
    assert plan.tree is not None
    done: dict[OldTask, Derivation] = {}
    tasks = remainder(plan.tree, 0, lambda node: parse_term(node.task), parse_term)
    for one in tasks:
        children, node = [done[child] for child in one.children], one.node
        subtasks = [child.task for child in children]
        network = None
        if one.shape is not None:
            network = MethodInstance(node.method, one.shape, subtasks, one.literals, node.origin)
        done[one] = Derivation(one.task, network, list(enumerate(children)))
    return done[tasks[-1]]
