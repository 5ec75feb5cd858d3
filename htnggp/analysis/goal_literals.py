"""The goal as ground literals, found by unfolding its rules in one state. Nothing is ground first.

Methods see each of them as the fact `(goal LITERAL)`, however the level's rules state it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.analysis.action_model import ActionModel
from htnggp.logic.clauses import is_atom, negate, push_negation
from htnggp.logic.patterns import Values, independent_groups, match
from htnggp.logic.terms import Facts, Term, arguments, is_variable, name_of, substitute, variables

GOAL_LITERAL = "goal"


def goal_literals(model: ActionModel, state: Facts, target: Term | None = None) -> list[Term]:
    """The literals that `target`, or else a win, asks for, as a library writes them.

    Ending the game is asked for only once all else holds.
    """
    world, target = model.world, target or model.world.target or "and"
    found = _Unfolding(model, state).literals(target)
    if name_of(target) == "goal" and all(world.holds(state, literal) for literal in found):
        found += [] if world.holds(state, "terminal") else ["terminal"]
    return [world.written(literal) for literal in found]


def unmet_goals(model: ActionModel, state: Facts) -> list[Term]:
    """The goal literals that are false, as the rules write them. It reports them as progress."""
    world = model.world
    goals = list(map(world.read, goal_literals(model, state)))
    unmet = [goal for goal in goals if not world.holds(state, goal)]
    world.budget.count_subgoals(len(goals) - len(unmet), len(goals))
    return unmet


class _Unfolding:
    def __init__(self, model: ActionModel, state: Facts) -> None:
        self._model = model
        self._state = state

    def literals(self, target: Term) -> list[Term]:
        model, found, seen, pending = self._model, list[Term](), set[Term](), [target]
        while pending:
            formula = push_negation(pending.pop())
            if formula in seen or model.is_static(formula):
                continue
            seen.add(formula)
            name, parts = name_of(formula), arguments(formula)
            if name == "or":
                open_parts = [part for part in parts if not model.is_static(part)]
                pending += ([p for p in parts if model.world.holds(self._state, p)] or open_parts)[
                    :1
                ]
            elif name == "and":
                pending += reversed(parts)
            elif name == "not" and model.is_view(parts[0]):
                pending += reversed(list(self._refutation(parts[0])))
            elif model.is_view(formula) and (proof := self._proof(formula)) is not None:
                pending += reversed(proof)
            else:
                found.append(formula)
        return found

    def _bodies(self, atom: Term) -> Iterator[tuple[tuple[Term, ...], Values]]:
        for clause in self._model.clauses(atom):
            if (values := match(clause.head, atom)) is not None:
                yield clause.atoms + clause.tests, values

    def _bindings(self, body: Sequence[Term], binders: list[Term], values: Values) -> list[Values]:
        """Solutions of the binders that pass the body's static tests. All variables are bound."""
        bound = {*values, *variables(*binders)}
        if not bound.issuperset(variables(*body)):
            return []
        tests = [part for part in body if not is_atom(part) and self._model.is_static(part)]
        return self._model.world.solve(self._state, [*binders, *tests], values)

    def _proof(self, atom: Term) -> list[Term] | None:
        """Ground conditions that would make a view true, if static facts settle them."""
        model, options = self._model, []
        for body, values in self._bodies(atom):
            chosen: list[Term] = []
            for group in independent_groups(body, values):
                if not variables(*group) and not model.is_static(group[0]):
                    chosen += group
                    continue
                binders = [part for part in group if is_atom(part) and model.is_static(part)]
                ways = self._bindings(group, binders, values)
                if len(ways) != 1 and model.world.solve(self._state, group, values):
                    continue
                if not ways:
                    break
                if ways[1:] and model.is_recursive(atom):  # a guess at each level would not add up
                    return None
                chosen += [substitute(part, ways[0]) for part in group]
            else:
                options.append(chosen)
        return min(
            options,
            key=lambda parts: not all(model.world.holds(self._state, part) for part in parts),
            default=None,
        )

    def _refutation(self, atom: Term) -> Iterator[Term]:
        """For each way that a view could be true, a condition that rules it out."""
        model = self._model
        for body, values in self._bodies(atom):
            changing = [part for part in body if not model.is_static(part)]
            fixed = [part for part in body if is_atom(part) and part not in changing]
            lacks = [part for part in changing if not is_atom(part)]
            if not changing:
                continue
            if not lacks and (proper := self._proper_place(body, changing[0])):
                fact, binders = proper
                ways = model.world.solve(self._state, binders, values)
                yield from (substitute(fact, way) for way in ways)
                continue
            ways = [] if lacks or changing[1:] else self._bindings(body, fixed, values)
            ways = ways or self._bindings(body, list(filter(is_atom, body)), values)
            yield from (substitute(negate((lacks or changing)[0]), way) for way in ways)

    def _proper_place(self, body: Sequence[Term], fact: Term) -> tuple[Term, list[Term]] | None:
        """A rule against a thing being elsewhere than a static relation says asks for it there."""
        static = [part for part in body if self._model.is_static(part)]
        fixed, own = list(filter(is_atom, static)), set(variables(fact))
        for test in static:
            if name_of(test) == "not" and is_atom(test[1]) and set(variables(test)) == own:
                return (fact, [test[1]]) if len(own) > 1 else None
        bound = set(variables(*fixed))
        pairs = [arguments(test) for test in static if name_of(test) == "distinct"]
        proper: Values = {
            name_of(actual): wanted
            for pair in pairs
            for actual, wanted in (pair, pair[::-1])
            if is_variable(actual) and actual not in bound and wanted in bound
        }
        fact = substitute(fact, proper)
        return (fact, fixed) if proper and bound.issuperset(variables(fact)) else None
