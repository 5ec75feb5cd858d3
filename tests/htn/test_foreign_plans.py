"""`verify` on plans that other planners print, and `check` on domains."""

import json
import random
from itertools import islice, permutations

import pytest
from commands import htnggp as command
from hddl_texts import GAP, GAP_PROBLEM, GARDEN, MORNING, garden, random_hddl_cases, read
from random_networks import ACTIONS, brute_force, random_problem

import htnggp
from htnggp import htn
from htnggp.formats.ipc import ipc_text
from htnggp.htn import Domain, Method, Operator, Problem

SOAK = "==>\n1 water tin roses\nroot 0\n0 tend roses -> soak 1\n<==\n"


@pytest.fixture
def verify(tmp_path):
    def verify(text, domain, problem):
        (tmp_path / "plan.txt").write_text(text, encoding="utf-8")
        plan = htnggp.load_plan(tmp_path / "plan.txt", domain, problem)
        htn.verify(domain, plan, problem)
        return plan.moves

    return verify


def is_valid(verify, *arguments):
    try:
        verify(*arguments)
    except htnggp.InvalidPlanError:
        return False
    return True


@pytest.mark.parametrize(
    "text",
    [
        SOAK,
        SOAK.upper(),
        "\ufeff" + SOAK.replace("\n", " \r\n\r\n"),
        f"Found a solution (length 1\n{SOAK}Time: 0.1 s",
        SOAK.replace("water tin roses", "water[tin,roses]").replace("<==", ""),
        SOAK.replace("root 0", "root 7\n7 __top -> __top_method 0"),
        "==>\n1 (water tin roses)\n<==",
        "(water tin roses)\n; cost = 1",
        "water tin roses",
        "1. water(tin, roses)",
        "0.000: (WATER TIN ROSES) [1.000]",
        '["(water tin roses)"]',
    ],
)
def test_a_plan_verifies_as_planners_print_it(verify, text):
    assert verify(text, *garden()) == ["(water tin roses)"]


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("water tin", "water roses", "move 1"),
        ("soak", "rinse", "no method `rinse`"),
        ("tend roses", "tend tulips", "the root: its children are not"),
        ("root 0", "root 1", "do not hang from the root"),
        ("soak 1", "soak 2", "no node 2"),
        ("soak 1", "soak 1 1", "reached twice"),
        ("root 0", "2 water tin roses\nroot 0", "do not hang from the root"),
        (SOAK, "(water tin roses) (water tin roses)", "none goes on with move 2"),
        (SOAK, "", "no decomposition"),
    ],
)
def test_a_wrong_plan_is_invalid_for_its_reason(verify, old, new, cause):
    with pytest.raises(htnggp.InvalidPlanError, match=cause):
        verify(SOAK.replace(old, new), *garden())


@pytest.mark.parametrize(
    "text, place",
    [(SOAK.replace("->", ""), "4:1"), (SOAK.replace("0", "1"), "4:1"), ("(water tin", "1:1")],
)
def test_a_line_that_cannot_be_read_is_reported_at_its_place(verify, text, place):
    with pytest.raises(htnggp.InputError, match=f"plan.txt:{place}: "):
        verify(text, *garden())


def test_a_gap_after_a_precondition_is_valid_only_in_hddl(verify):
    text, (domain, problem) = "==>\n2 b\n3 a\nroot 1 2\n1 t -> m 3\n<==", read(GAP, GAP_PROBLEM)
    assert verify(text, domain, problem) == ["b", "a"]
    assert not is_valid(verify, text, domain.model_copy(update={"semantics": None}), problem)
    with pytest.raises(htnggp.InvalidPlanError, match="precondition of `m`"):
        verify(text, domain, problem.model_copy(update={"state": ()}))


@pytest.mark.parametrize("ordered", [True, False])
def test_equal_subtasks_may_be_listed_in_any_order(verify, ordered):
    method = Method(name="m", task="t", subtasks=["a"] * 40, ordered=ordered)
    domain = Domain(operators=[Operator(name="a")], methods=[method])
    ids = " ".join(map(str, random.Random(0).sample(range(40), 40)))
    text = "\n".join(["==>", *(f"{n} a" for n in range(40)), "root 40", f"40 t -> m {ids}"])
    assert verify(text, domain, Problem(tasks="t")) == ["a"] * 40


def test_the_verdicts_on_actions_and_on_trees_are_those_of_brute_force(verify):
    plain = [random_problem(random.Random(seed)) for seed in range(15)]
    for domain, problem, solutions in (
        *random_hddl_cases(15),
        *((*case, found) for case in plain if (found := brute_force(*case)) is not None),
    ):
        for moves in {*sorted(solutions)[:4], *permutations(ACTIONS, 2), ("set-p",), ()}:
            assert is_valid(htn.verify, domain, moves, problem) == (moves in solutions)
        for plan in islice(htn.plans(domain, problem), 3):
            start, *lines = ipc_text(plan).split("\n")
            size = len(plan.moves)
            assert verify(ipc_text(plan), domain, problem) == plan.moves
            for order in islice(permutations(lines[:size]), 6):
                if tuple(line.split()[1] for line in order) not in solutions:
                    text = "\n".join([start, *order, *lines[size:]])
                    assert not is_valid(verify, text, domain, problem)


def test_a_list_of_actions_needs_its_problem():
    domain, problem = Domain(operators=[Operator(name="a")]), Problem(tasks="a")
    htn.verify(domain, ["a"], problem)
    htn.verify(domain, htn.Plan(status="solved", moves=["a"]), problem)
    with pytest.raises(htnggp.InputError, match="their problem"):
        htn.verify(domain, ["a"])


def test_the_commands_take_a_domain_and_its_problem(tmp_path):
    domain, problem = tmp_path / "domain.hddl", tmp_path / "problem.hddl"
    domain.write_text(GARDEN)
    problem.write_text(MORNING)
    assert command("verify", domain, problem, "-", stdin=SOAK).stdout == "valid: 1 move\n"
    assert command("check", domain).stdout == "garden is valid, with 1 action and 1 method\n"
    swapped = MORNING.replace("by tin roses", "by roses tin")
    report = json.loads(command("check", domain, "-", "--json", stdin=swapped, status=2).stdout)
    assert (report["errors"][0]["line"], report["errors"][0]["column"]) == (4, 10)
