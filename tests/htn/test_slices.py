"""Planning that is resumed in slices, and that gives its first moves at a limit."""

import gc
import threading
import weakref

import pytest

import htnggp
from domains import counting, random_blocks
from htnggp import htn


def in_slices(planning):
    prefixes = []
    while (plan := planning.run(1e-6)) is None:
        prefixes.append(planning.first_moves)
    return plan, prefixes


@pytest.mark.parametrize("optimal", [False, True])
def test_slices_give_the_plan_of_an_unbroken_run(optimal):
    domain, problem = htnggp.load_domain("blocks"), random_blocks(5 if optimal else 30, seed=1)[0]
    unbroken = htn.plan(domain, problem, optimal=optimal)
    plan, prefixes = in_slices(htn.Planning(domain, problem, optimal=optimal))
    assert (plan.nodes, plan.stats.states) == (unbroken.nodes, unbroken.stats.states)
    assert len(prefixes) > 50
    assert plan.moves[:3] in [prefix[:3] for prefix in prefixes]


def test_the_time_between_slices_is_not_counted(monkeypatch):
    now = [0.0]

    def clock():
        now[0] += 1e-5
        return now[0]

    for module in ("budget", "slices"):
        monkeypatch.setattr(f"htnggp.{module}.monotonic", clock)
    planning = htn.Planning(*counting(100), time=1)
    while (plan := planning.run(1e-4)) is None:
        now[0] += 5
    assert (plan.status, plan.stats.seconds < 1, now[0] > 50) == ("solved", True, True)


def test_a_limit_gives_the_first_moves():
    domain, problem = counting(500)
    plan = htn.plan(domain, problem, states=200)
    assert (plan.status, plan.moves, len(plan.first_moves) > 20) == ("unknown", [], True)
    assert plan.first_moves == htn.plan(domain, problem).moves[: len(plan.first_moves)]


def test_a_limit_also_holds_while_the_problem_is_read():
    cancel = threading.Event()
    cancel.set()
    assert "while the problem was read" in htn.plan(*counting(500), cancel=cancel).reason


def test_planning_that_is_dropped_is_freed():
    class Marker:
        def __call__(self, progress):
            pass

    planning = htn.Planning(*counting(500), on_progress=(marker := Marker()))
    for _ in range(100):
        assert planning.run(1e-6) is None
    alive = weakref.ref(marker)
    del planning, marker
    gc.collect()
    assert alive() is None
