"""Proposes orders for a conjunction of subgoals, each in response to the failure of the last."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from htnggp.htn.derivations import Instances
from htnggp.logic.terms import Term
from htnggp.refiners.tasks import achieve, agenda, conditions_of


def agendas(
    tasks: list[Term],
    ending: Sequence[Term],
    may_go_on: Callable[[int], bool],
    groups: Mapping[Term, int] | None = None,
) -> Instances:
    """The tasks as listed. Then the one that the engine got stuck on moves first, or is merged with
    the one before it.

    `may_go_on` is told how many protections the last attempt checked. A task changes places only
    within its group, so that other groups need no new search.
    """
    promoted: set[Term] = set()
    best, best_progress, checks = tasks, -1, 0
    while len(tasks) > 1 and may_go_on(checks):
        done = (yield agenda([*tasks, *ending])).done
        checks = len(tasks) * done
        progress = sum(len(conditions_of(task)) for task in tasks[:done])
        if progress >= best_progress:
            best, best_progress, stuck = tasks, progress, min(done, len(tasks) - 1)
        numbers = [(groups or {}).get(conditions_of(task)[0], 0) for task in best]
        own = [index for index, number in enumerate(numbers) if number == numbers[stuck]]
        low, high = (own[0], own[-1]) if len(own) > 1 else (0, len(best) - 1)
        if best[stuck] not in promoted:
            # Stuck on the first task, the only other order is to put it off.
            promoted.add(best[stuck])
            tasks = best[:stuck] + best[stuck + 1 :]
            tasks.insert(low if stuck > low else high, best[stuck])
        else:
            first = max(stuck - 1, low)
            merged = achieve(*conditions_of(best[first]), *conditions_of(best[first + 1]))
            tasks = [*best[:first], merged, *best[first + 2 :]]
            promoted.add(merged)
            best_progress = -1
