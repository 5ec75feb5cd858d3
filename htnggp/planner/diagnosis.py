"""Says in a game's own terms why it has no win. The proof comes from elsewhere."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from math import inf

from htnggp.analysis.achievers import Achievers
from htnggp.analysis.causal_links import is_fact
from htnggp.analysis.goal_literals import unmet_goals
from htnggp.heuristics.relaxation import RelaxedPlan
from htnggp.logic.paths import breadth_first
from htnggp.logic.terms import Term, format_term, name_of
from htnggp.planner.puzzle import Puzzle
from htnggp.search.best_first import best_first
from htnggp.search.space import path_to
from htnggp.views.words import counted

_SHARE = 0.3  # of the budget that is left
_WORK = 200_000  # achievers weighed
_MOST_LINKS = 6
_GOALS_SHOWN = 3


def diagnosis(puzzle: Puzzle, was_searched: bool) -> str | None:
    """The first missing link to a goal; or else how near a search of every play came."""
    with puzzle.budget.briefly(_SHARE, inf):
        if puzzle.world.legal(puzzle.start) is None:
            return "the game is over at the start"
        if puzzle.world.target is not None and (found := _missing_link(puzzle)):
            return found
    with puzzle.budget.briefly(_SHARE, inf):
        return _nearest_miss(puzzle) if was_searched else None
    return None


def _missing_link(puzzle: Puzzle) -> str | None:
    """By the learned operators, a goal that is out of reach even if no move undid anything."""
    world, achievers = puzzle.world, Achievers(puzzle.model)
    goals = unmet_goals(puzzle.model, world.start)
    plan = RelaxedPlan(achievers, world.start, goals, lambda condition, way: True, _WORK)
    chain = [goal for goal in goals if plan.is_dead_end and plan.cost(goal) == inf][:1]
    if not chain:
        return None
    while len(chain) == len(set(chain)) <= _MOST_LINKS and (needs := _blockers(plan, chain[-1])):
        chain.append(next((one for one in needs if one not in chain), needs[0]))
    goal, *links = (format_term(world.written(one)) for one in chain)
    if not links:
        return f"the goal {goal} is out of reach: no move leads there"
    end = ", and so on" if len(links) == _MOST_LINKS else ", and no move leads there"
    end = ": a cycle" if chain[-1] in chain[:-1] else end
    return f"the goal {goal} is out of reach: it needs {', which needs '.join(links)}{end}"


def _blockers(plan: RelaxedPlan, condition: Term) -> list[Term]:
    """What is missing at the edge of what can be reached, on the way to a condition.

    Conditions of its own kind, such as the squares of a walk, are passed through.
    """
    kinds = plan.achievers.model.facts_behind

    def is_on_the_way(need: Term) -> bool:
        is_alike = kinds(need) & kinds(condition) and name_of(need) == name_of(condition)
        return bool(is_alike) or not is_fact(need)

    def missing(one: Term) -> list[list[Term]]:
        ways = plan.achievers.of(one, plan.state)
        needs = ([need for need in way.conditions if plan.cost(need) == inf] for way in ways)
        return sorted(filter(None, needs), key=len)

    def earlier(one: Term) -> list[tuple[None, Term]]:
        return [(None, need) for own in missing(one) for need in own if is_on_the_way(need)]

    for path in breadth_first([condition], earlier):
        if found := [own[0] for own in missing(path.end) if not any(map(is_on_the_way, own))]:
            return found
    return []


def _nearest_miss(puzzle: Puzzle) -> str | None:
    """Search every play once more, now to rank the positions by their distance from the goal."""
    world, (space, problem) = puzzle.world, puzzle.opened()
    pool = space.pool(problem := replace(problem, prefix=None))
    for _ in best_first(space, problem, pool):
        pass
    searched = counted(len(pool), "position")
    _, nodes = min(pool.by_distance(1), key=lambda group: group[0], default=(0, [0]))
    moves = path_to(pool, int(nodes[0])) if puzzle.circuit_space else ()
    states = world.start, reduce(world.step, map(space.move_term, moves), world.start)
    unmet = min((unmet_goals(puzzle.model, own) for own in states), key=len) if world.target else []
    if not unmet or puzzle.circuit_space is None:
        return f"there are {searched}"
    shown = " ".join(format_term(world.written(one)) for one in unmet[:_GOALS_SHOWN])
    more = " ..." * (len(unmet) > _GOALS_SHOWN)
    return f"the nearest of {searched} lacks {counted(len(unmet), 'subgoal')}: {shown}{more}"
