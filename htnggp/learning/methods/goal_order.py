"""The methods of `win`: which goal to take next, and what to see to before any of them.

They are learned by experiment. The methods achieve one goal and then another. If the second undoes
the first, either such goals belong in the other order, as the winning trace must confirm, or one of
the second's subtasks should have been done beforehand, as a further experiment must confirm.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice, permutations
from random import Random

from htnggp.analysis.goal_literals import GOAL_LITERAL
from htnggp.htn.derivations import Derivation
from htnggp.learning.methods.traces import Taught, Trace
from htnggp.logic.clauses import join, negate, parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import Values, lifted, match, numbered, words_of
from htnggp.logic.terms import Facts, Term, format_term, name_of, signature, substitute, variables
from htnggp.model.tasks import After, Between, Constraint, Method, Precedence
from htnggp.refiners.chain import outcomes
from htnggp.refiners.stored_methods import StoredMethods
from htnggp.refiners.tasks import ACHIEVE, WIN

_MAX_PAIRS = 60
_MAX_IMAGINED = 20
_PATIENCE = 60  # steps
_DONE, _PREPARE, _NEXT_GOAL = range(3)


def _pattern(goal: Term, letters: str = "xyz") -> tuple[Term, Values]:
    return lifted(goal, chain((f"?{one}" for one in letters), numbered(f"?{letters[0]}")))


def _unmet(goal: Term) -> list[Term]:
    return [(GOAL_LITERAL, goal), negate(goal)]


def _none_unmet(goal: Term, outer: Sequence[str] = ()) -> Term:
    own = tuple(name for name in variables(goal) if name not in outer)
    return "not", ("exists", own, ("and", *_unmet(goal))) if own else ("and", *_unmet(goal))


def _method(name: str, conditions: Sequence[Term], aim: Term, rank: int) -> Taught:
    constraints: list[Constraint] = [
        Precedence(before=0, after=1),
        After(nodes=(0,), literal=format_term(aim)),
    ]
    if rank == _NEXT_GOAL:
        constraints.append(Between(start=(0,), literal=format_term(aim)))
    method = Method(
        name=name,
        task=WIN,
        precondition=format_term(join("and", conditions)),
        subtasks=(format_term((ACHIEVE[0], aim)), WIN),
        constraints=tuple(constraints),
    )
    return Taught(method, rank)


def _next_goal(goal: Term, *conditions: Term) -> Taught:
    return _method(f"next-{words_of(goal)}", [*_unmet(goal), *conditions], goal, _NEXT_GOAL)


def goal_methods(goals: Sequence[Term]) -> Iterator[Taught]:
    """For each kind of goal, take one that is unmet; and stop when there is none."""
    kinds = list(dict.fromkeys(_pattern(goal)[0] for goal in goals))
    if kinds:
        done = format_term(join("and", dict.fromkeys(map(_none_unmet, kinds))))
        yield Taught(Method(name="all-goals-met", task=WIN, precondition=done), _DONE)
    yield from map(_next_goal, kinds)


def merged_conditions(known: Method, new: Method) -> Method | None:
    """If both are one method of `win`, that with the conditions of both."""
    old, more = (parts_of("and", read_formula(one.precondition)) for one in (known, new))
    if (known.task, new.task, known.subtasks) != (WIN, WIN, new.subtasks):
        return None
    if new.subtasks and (old[:2] != more[:2] or known.constraints != new.constraints):
        return None
    precondition = format_term(join("and", dict.fromkeys([*old, *more])))
    return known.model_copy(update={"precondition": precondition})


def _leaves(derivation: Derivation) -> Iterator[tuple[Term, tuple[Term, ...]]]:
    """Each action, with the tasks above it."""
    pending: list[tuple[Derivation, tuple[Term, ...]]] = [(derivation, ())]
    while pending:
        (task, refinement, children, *_), above = pending.pop()
        if refinement is None:
            yield task, above
        above = above if task in above[-1:] else (*above, task)
        pending += [(child, above) for _, child in reversed(children)]


class GoalExperiments:
    """On one level, with the `methods` that it has for single goals."""

    def __init__(self, methods: StoredMethods, trace: Trace, goals: Sequence[Term]) -> None:
        self._methods = methods
        self._model = model = methods.model
        self._world = model.world
        self._start = trace.states[0]
        self._goals = goals
        self._since = {
            goal: trace.since(model, model.world.read(goal), len(trace.moves)) for goal in goals
        }
        self._trace = trace
        self._achieve = cache(self._outcome)

    def _outcome(self, aim: Term, state: Facts, *kept: Term) -> tuple[Derivation, Facts] | None:
        task = ACHIEVE[0], aim
        return next(outcomes(self._world, [self._methods], task, state, kept, _PATIENCE), None)

    def findings(self) -> Iterator[Taught]:
        for first, second in islice(permutations(self._goals, 2), _MAX_PAIRS):
            outcome = self._achieve(first, self._start)
            if outcome and (culprits := self._undoing(first, second, outcome[1])):
                finding = (
                    self._by_shared_objects(first, second)
                    or self._by_preparing(first, second, culprits)
                    or self._by_kind(first, second)
                )
                yield from [finding] if finding else []
        for first, second in islice(self._imagined_pairs(), _MAX_IMAGINED):
            outcome = self._achieve(first, self._start)
            if outcome and (culprits := self._undoing(first, second, outcome[1])):
                finding = self._by_preparing(first, second, culprits)
                yield from [finding] if finding else []

    def _imagined_pairs(self) -> Iterator[tuple[Term, Term]]:
        """A small level's own goals seldom clash, so more are made up.

        They are of the goals' kinds and share no object. Each argument is one that a fact has had.
        """
        chance = Random(0)
        facts = sorted(frozenset().union(*self._trace.states), key=str)
        kinds = dict.fromkeys(_pattern(goal)[0] for goal in self._goals)
        seen = [(kind, values) for kind in kinds for one in facts if (values := match(kind, one))]
        for _ in range(_MAX_IMAGINED * 20 if seen else 0):
            pair, objects = list[Term](), list[Term]()
            for kind, values in chance.choices(seen, k=2):
                alike = [own for other, own in seen if other == kind]
                drawn = {name: chance.choice(alike)[name] for name in values}
                pair.append(substitute(kind, drawn))
                objects += drawn.values()
            if len(set(objects).difference(self._model.singled_out)) == len(objects):
                yield pair[0], pair[1]

    def _undoing(self, first: Term, second: Term, state: Facts) -> list[Term]:
        """The aims, outermost first, for whose sake achieving `second` undoes `first`."""
        outcome = self._achieve(second, state)
        for move, tasks in _leaves(outcome[0]) if outcome else ():
            state = self._world.apply(state, move) or state
            if not self._world.holds(state, first):
                return [task[1] for task in tasks if signature(task) == ACHIEVE]
        return []

    def _by_shared_objects(self, later: Term, sooner: Term) -> Taught | None:
        (goal, own), (other, theirs) = _pattern(later), _pattern(sooner, "uvw")
        names = {value: name for name, value in own.items()}
        shared: Values = {
            name: names[value]
            for name, value in theirs.items()
            if value in names and value not in self._model.singled_out
        }
        other = substitute(other, shared)
        # A rule that each of two goals must wait for the other would stop both.
        is_mutual = match(("pair", goal, other), ("pair", sooner, later)) is not None
        if not shared or is_mutual or self._since[sooner] > self._since[later]:
            return None
        return _next_goal(goal, _none_unmet(other, list(own)))

    def _by_preparing(self, first: Term, second: Term, culprits: list[Term]) -> Taught | None:
        goal, own = _pattern(second)
        for culprit in reversed(culprits[1:]):
            aim, values = _pattern(culprit, "uvw")
            names: dict[Term, Term] = {one: one for one in self._model.singled_out}
            names |= {value: name for name, value in own.items()}
            if not all(value in names for value in values.values()):
                continue
            ready = self._achieve(culprit, self._start)
            ready = ready and self._achieve(first, ready[1], culprit)
            if ready and self._achieve(second, ready[1], first) and self._is_lasting(aim):
                aim = substitute(aim, {name: names[value] for name, value in values.items()})
                conditions = [
                    *_unmet(goal),
                    negate(aim),
                    *dict.fromkeys(self._exceptions(goal, aim, own)),
                ]
                name = f"{words_of(aim)}-first-for-{words_of(goal)}"
                return _method(name, conditions, aim, _PREPARE)
        return None

    def _is_lasting(self, aim: Term) -> bool:
        """Whether several such conditions can hold at once, as they must to serve many goals."""
        read = self._model.world.read(aim)
        if name_of(read) == "not":
            return True
        return any(
            len(self._model.world.solve(state, [read], {})) > 1 for state in self._trace.states
        )

    def _exceptions(self, goal: Term, aim: Term, own: Values) -> Iterator[Term]:
        """Objects that are singled out, such as a table, need not be prepared like the others."""
        for fact in [*self._goals, *sorted(self._start, key=str)]:
            for name, value in (match(goal, fact) or {}).items():
                test = self._model.singled_out.get(value)
                if test and name in variables(aim) and value != own[name]:
                    yield "not", substitute(test, {"?it": name})

    def _by_kind(self, later: Term, sooner: Term) -> Taught | None:
        goal, other = _pattern(later)[0], _pattern(sooner, "uvw")[0]
        laters, sooners = (
            [since for one, since in self._since.items() if match(kind, one) is not None]
            for kind in (goal, other)
        )
        if match(goal, sooner) is not None or max(sooners) > min(laters):
            return None
        return _next_goal(goal, _none_unmet(other))
