"""Abduction: finds the facts that a recursive view asks for, as in "a tower of five on a peg"."""

from __future__ import annotations

from collections.abc import Iterator

from htnggp.analysis.action_model import ActionModel
from htnggp.classical.conditions import Atom, UnsupportedError, ground, is_atom, written
from htnggp.classical.problems import ClassicalProblem
from htnggp.classical.queries import Query
from htnggp.classical.world import ClassicalWorld
from htnggp.logic.patterns import free_variables, match
from htnggp.logic.terms import Term, format_term, substitute, variables


def facts_asked_for(model: ActionModel, problem: ClassicalProblem, view: Term) -> list[Term]:
    """The literals of the view's one proof, among all the facts that moves might bring about.

    Raises `UnsupportedError` if there are several, since they might not hold together.
    """
    world = model.world
    possible = (world.read(written(atom))[1] for atom in _possible(model, problem))
    state, found, parts = world.start.union(possible), [], [view]
    for part in parts:  # it grows as views unfold
        if model.is_static(part):
            continue
        if not model.is_view(part):
            found.append(world.written(part))
            continue
        proofs = [
            [substitute(one, row) for one in body]
            for clause in model.clauses(part)
            if (values := match(clause.head, part)) is not None
            for body in [clause.atoms + clause.tests]
            for row in world.solve(state, body, values)
        ]
        if len(proofs) != 1:
            raise UnsupportedError(
                f"the goal {format_term(view)} does not say which facts it needs"
            )
        parts += [one for one in proofs[0] if one not in parts]
    return found


def _possible(model: ActionModel, problem: ClassicalProblem) -> Iterator[Atom]:
    """The facts that an action adds, wherever its static conditions name all their objects."""
    world = ClassicalWorld(problem, model.world.budget)
    for action in problem.actions:
        static = [one for one in action.precondition if not problem.behind(one)]
        named = set(variables(*filter(is_atom, static)))
        static = [one for one in static if named.issuperset(free_variables(one))]
        for atom in action.adds:
            if named.issuperset(variables(atom)):
                rows = Query(world, static, (), variables(atom)).rows({})
                yield from (ground(atom, row) for row in rows)
