import json
import os
from pathlib import Path

import pytest
from commands import htnggp as command
from hddl_texts import DOMAIN, PROBLEM, read
from hypothesis import assume, given
from random_networks import problems
from tables import table

import htnggp
from htnggp import htn
from htnggp.formats.hddl_writer import hddl_texts
from htnggp.htn import After, Before, Between, Domain, Method, Operator, Problem

FOLDER = Path(os.environ.get("HTNGGP_CORPUS", "no corpus")) / "hddl"
PROBLEMS = table(FOLDER / "problems.tsv") if FOLDER.is_dir() else []


def test_the_competitions_format_is_printed_in_the_declared_spelling(tmp_path):
    (tmp_path / "domain.hddl").write_text(DOMAIN)
    arguments = (
        "plan",
        tmp_path / "domain.hddl",
        "-",
        "--format",
        "ipc",
        "-o",
        tmp_path / "plan.json",
    )
    assert command(*arguments, stdin=PROBLEM).stdout == (
        "==>\n2 Stamp Card\n3 drop Card red\nroot 1\n1 Send Card -> by-mail 2 3\n<==\n"
    )
    assert (
        command("verify", tmp_path / "domain.hddl", tmp_path / "plan.json").stdout
        == "valid: 2 moves\n"
    )
    assert "(Send Card)  [by-mail]" in command("show", tmp_path / "plan.json").stdout


def test_a_failure_is_reported_with_exit_status_1():
    plan = json.loads(command("plan", "figure-5", "figure-5/setting-2", "--json", status=1).stdout)
    assert (plan["failure"]["task"], plan["failure"]["condition"]) == (
        "put-box-on-goal2",
        "(box x1y3)",
    )
    assert (
        command("plan", "figure-5", "figure-5/setting-2", "--format", "ipc", status=1).stdout == ""
    )


@pytest.mark.parametrize(
    "old, new, place, cause",
    [
        (
            "(< first second)",
            "(and (< first second) (< second first))",
            "domain.hddl:5:3",
            "cyclic",
        ),
        ("(first (stamp ?l))", "(first (stomp ?l))", "domain.hddl:7:49", "unknown task `stomp`"),
        ("(drop ?l ?b)", "(drop ?l)", "domain.hddl:7:28", "wrong arity"),
        ("(drop ?l ?b)", "(drop ?l ?c)", "domain.hddl:7:28", "unbound variable ?c"),
        ("(send ?L)", "(send ?m)", "domain.hddl:6:17", "unbound variable ?m"),
        ("(< first second)", "(< first third)", "domain.hddl:8:24", "no subtask is labelled"),
        (":effect (in ?l ?b)", ":effect (on ?l ?b)", "domain.hddl:11:40", "unknown predicate"),
        (":effect (in ?l ?b)", ":effect (increase ?l 1)", "domain.hddl:11:40", "numeric"),
        (":ordering", ":orderng", "domain.hddl:8:5", "unexpected `:orderng`"),
        (
            "(:task Send :parameters (?l - letter))",
            "(:task Send :parameters (?l - parcel))",
            "domain.hddl:4:33",
            "unknown type",
        ),
        ("(IN card RED)", "(IN card blue)", "problem.hddl:5:10", "unknown object `blue`"),
        (
            "(define (domain Post)",
            "(define (problem Post)",
            "domain.hddl:1:9",
            "not an HDDL domain",
        ),
    ],
)
def test_a_fault_has_its_line_and_column(old, new, place, cause):
    with pytest.raises(htnggp.InputError) as refusal:
        read(DOMAIN.replace(old, new), PROBLEM.replace(old, new))
    assert str(refusal.value).startswith(f"{place}: ")
    assert cause in refusal.value.diagnostics[0].cause


def sequences(domain, problem):
    return {tuple(plan.moves) for plan in htn.plans(domain, problem)}


@given(problems)
def test_export_compiles_constraints_away_in_a_total_order(case):
    def in_order(network):
        kept = [one for one in network.constraints if isinstance(one, Before | After)]
        return type(network)(**{**dict(network), "constraints": kept, "ordered": True})

    domain = Domain(**{**dict(case[0]), "methods": list(map(in_order, case[0].methods))})
    problem = in_order(case[1])
    assert sequences(*read(*hddl_texts(domain, problem))) == sequences(domain, problem)


@pytest.mark.slow
@given(problems)
def test_export_of_a_partial_order_is_exact_or_refused(case):
    def simpler(network):
        kept = [one for one in network.constraints if one.kind in ("precedence", "before")]
        return type(network)(**{**dict(network), "constraints": kept})

    domain, problem = (
        Domain(**{**dict(case[0]), "methods": list(map(simpler, case[0].methods))}),
        simpler(case[1]),
    )
    try:
        texts = hddl_texts(domain, problem)
    except htnggp.InputError as refusal:
        assume("since tasks may interleave" not in str(refusal))
        raise
    written, again = read(*texts)
    assert sequences(written, again) >= sequences(domain, problem)
    without_gaps = written.model_copy(update={"semantics": None})
    assert sequences(without_gaps, again) == sequences(domain, problem)


def test_export_says_what_it_cannot_express():
    guarded = Method(
        name="careful",
        task="t",
        subtasks="a a a",
        constraints=[Between(start=[0], end=[2], literal="calm")],
    )
    with pytest.raises(
        htnggp.InputError, match="cannot express the between-constraint calm of `careful`"
    ):
        hddl_texts(Domain(operators=[Operator(name="a")], methods=[guarded]), Problem(tasks="t"))


@pytest.mark.parametrize("target", ["hddl", "json"])
def test_convert_writes_files_that_plan_the_same(tmp_path, target):
    command("convert", "blocks", "blocks/sussman", "--to", target, "-o", tmp_path / "out.txt")
    domain = htnggp.load_domain(tmp_path / "out.txt")
    assert (
        len(htn.plan(domain, htnggp.load_problem(tmp_path / "out-problem.txt", domain)).moves) == 6
    )


@pytest.mark.parametrize("target", ["kif", "infix"])
def test_convert_writes_a_game_that_plays_the_same(target):
    text = command("convert", "maze", "--to", target).stdout
    assert len(htnggp.solve(htnggp.Game(text)).moves) == 22


@pytest.mark.parametrize("row", PROBLEMS, ids=lambda row: row["problem"])
def test_a_competition_problem_is_read_and_written_and_any_plan_verifies(corpus, row):
    domain, problem = htnggp.load_hddl(FOLDER / row["domain"], FOLDER / row["problem"])
    is_first_of_its_kind = (
        next(one for one in PROBLEMS if Path(one["problem"]).parent == Path(row["problem"]).parent)
        is row
    )
    if is_first_of_its_kind:
        domain, problem = read(*hddl_texts(domain, problem))
    plan = htn.plan(domain, problem, states=3000)
    assert plan.status != "unsolvable"
    if plan.status == "solved":
        htn.verify(domain, plan)


@pytest.mark.parametrize(
    "name, moves",
    [
        ("abort-iteration", ["(noop a)"]),
        ("arguments", ["(noop b b)"]),
        ("constants", ["(noop a)"]),
        ("empty-methods-empty-plan", []),
        ("forall", ["noop"]),
        ("forall2", ["(noop f)"]),
        ("only-primitive", ["noop"]),
        ("sortof", ["(noop a)"]),
        ("synonymes", ["noop1", "noop2"] * 4),
    ],
)
def test_a_feature_test_of_the_competition_is_solved(corpus, name, moves):
    folder = FOLDER / "feature-tests"
    plan = htn.plan(*htnggp.load_hddl(folder / f"{name}-domain.hddl", folder / f"{name}.hddl"))
    assert (plan.status, plan.moves) == ("solved", moves)


def test_the_feature_test_with_no_problem_is_read(corpus):
    assert htnggp.load_domain(FOLDER / "feature-tests" / "empty-methods2-domain.hddl").methods
