"""The public calls that write HDDL, PDDL and the competition's plans."""

import pytest
from unified_planning.engines import SequentialPlanValidator
from unified_planning.io import PDDLReader

import htnggp
from htnggp import htn

DRIVE = htn.Operator(
    name="drive",
    parameters="?a ?b",
    precondition="(at ?a) (road ?a ?b) (>= fuel (miles ?a ?b))",
    effect="(not (at ?a)) (at ?b) (decrease fuel (miles ?a ?b))",
    cost="(* 2 (miles ?a ?b))",
)
STAY = htn.Method(name="stay", task="(go ?a)", precondition="(at ?a)")
TRIP = htn.Problem(
    state="(at a) (road a b) (road b c) (= (miles a b) 2.5) (= (miles b c) 1) (= fuel 4)",
    goal="(at c)",
)


@pytest.mark.parametrize("methods", [[], [STAY]])
def test_a_classical_problem_is_written_as_pddl_that_others_read(methods, tmp_path):
    domain = htn.Domain(operators=[DRIVE], methods=methods)
    files = str(tmp_path / "d.pddl"), str(tmp_path / "p.pddl")
    htnggp.save_hddl(domain, TRIP, *files)
    plan = htnggp.plan(*htnggp.load_hddl(*files))
    assert (htnggp.to_ipc(plan), plan.cost) == ("(drive a b)\n(drive b c)\n", 7)
    theirs = PDDLReader().parse_problem(*files)
    assert not theirs.kind.has_hierarchical()
    validator = SequentialPlanValidator()
    validator.skip_checks = True  # some distances are undefined
    verdict = validator.validate(
        theirs, PDDLReader().parse_plan_string(theirs, htnggp.to_ipc(plan))
    )
    assert list(verdict.metric_evaluations.values()) == [7]


def test_a_hierarchical_problem_and_its_plan_read_back(tmp_path):
    domain = htnggp.load_domain("blocks")
    problem = htnggp.load_problem("blocks/sussman", domain)
    files, saved = (tmp_path / "d.hddl", tmp_path / "p.hddl"), tmp_path / "plan.txt"
    htnggp.save_hddl(domain, problem, *files)
    assert tuple(one.read_text() for one in files) == htnggp.to_hddl(domain, problem)
    assert ":method" in htnggp.to_hddl(domain)
    plan = htn.plan(domain, problem)
    htnggp.save_ipc(plan, saved)
    again = htnggp.load_hddl(*files)
    read = htnggp.load_plan(saved, *again)
    htn.verify(again[0], read)
    assert (read.moves, htnggp.to_ipc(read)) == (plan.moves, saved.read_text())
    saved.write_text("\n".join(plan.moves))
    htnggp.save_ipc(htnggp.load_plan(saved, domain, problem), saved)
    assert htnggp.load_plan(saved, domain, problem).moves == plan.moves


ROADS = htn.Domain(operators=[DRIVE])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: htnggp.to_hddl("blocks"), "expected a Domain, not str"),
        (lambda: htnggp.to_hddl(ROADS, "trip"), "expected a Problem, not str"),
        (lambda: htnggp.save_hddl(ROADS, None, "d", "p"), "for a domain alone"),
        (lambda: htnggp.save_hddl(ROADS, TRIP, "d", "./d"), "the same path"),
        (lambda: htnggp.save_hddl(ROADS, TRIP, "missing/d", "p"), "cannot write missing/d"),
        (lambda: htnggp.to_ipc(["(drive a b)"]), "expected a Plan, not list"),
        (lambda: htnggp.to_ipc(htn.Plan(status="unknown")), "its status is unknown"),
        (lambda: htnggp.to_ipc(htn.Plan(status="solved")), "plans of a `Domain`"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(htnggp.InputError, match=message):
        call()
    assert not list(tmp_path.iterdir())
