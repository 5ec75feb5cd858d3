"""Classical PDDL is learned from and planned in."""

import json

import pytest
from commands import htnggp as run

import htnggp
from htnggp import htn

PICNIC = """
(define (domain picnic) (:requirements :typing :negative-preconditions)
  (:types guest basket spot bun)
  (:constants larder - spot)
  (:predicates (stocked ?b - bun) (plain ?b - bun) (packed ?b - bun ?k - basket) (fed ?g - guest)
    (fussy ?g - guest) (sits ?g - guest ?s - spot) (at ?k - basket ?s - spot))
  (:action pack :parameters (?b - bun ?k - basket)
    :precondition (and (stocked ?b) (at ?k larder))
    :effect (and (not (stocked ?b)) (packed ?b ?k)))
  (:action carry :parameters (?k - basket ?from ?to - spot)
    :precondition (and (at ?k ?from) (not (at ?k ?to)))
    :effect (and (not (at ?k ?from)) (at ?k ?to)))
  (:action hand-any :parameters (?b - bun ?g - guest ?k - basket ?s - spot)
    :precondition (and (not (fussy ?g)) (packed ?b ?k) (sits ?g ?s) (at ?k ?s))
    :effect (and (not (packed ?b ?k)) (fed ?g)))
  (:action hand-plain :parameters (?b - bun ?g - guest ?k - basket ?s - spot)
    :precondition (and (fussy ?g) (plain ?b) (packed ?b ?k) (sits ?g ?s) (at ?k ?s))
    :effect (and (not (packed ?b ?k)) (fed ?g))))
"""


def picnic(guests, plain=None):
    """The later half of the guests are fussy, and the first buns are just enough for them."""
    every, fussy = range(guests), range(guests - guests // 2, guests)
    facts = [f"(stocked b{n}) (sits g{n} {('oak', 'elm')[n % 2]})" for n in every]
    facts += [f"(fussy g{n})" for n in fussy]
    facts += [f"(plain b{n})" for n in range(len(fussy) if plain is None else plain)]
    objects = " ".join(f"g{n} - guest b{n} - bun" for n in every)
    return f"""(define (problem party) (:domain picnic)
      (:objects {objects} wicker - basket oak elm - spot)
      (:init (at wicker larder) {" ".join(facts)})
      (:goal (and {" ".join(f"(fed g{n})" for n in every)})))"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("picnic")
    (folder / "domain.pddl").write_text(PICNIC)
    for size in (2, 4, 6, 60):
        (folder / f"{size}.pddl").write_text(picnic(size))
    (folder / "short.pddl").write_text(picnic(2, plain=0))
    files = (folder / f"{name}.pddl" for name in (2, 4, 6, "domain"))  # as `*.pddl` lists them
    said = run("learn", *files, "--library", folder / "library.json").stdout
    assert "with no search, the methods now win 3 of 3 levels" in said
    return folder


def loaded(folder, name):
    domain = htnggp.load_domain(folder / "domain.pddl")
    return domain, htnggp.load_problem(folder / f"{name}.pddl", domain)


@pytest.mark.slow
def test_a_large_problem_is_won_with_no_search_and_scarce_buns_go_to_those_who_need_them(folder):
    files = folder / "domain.pddl", folder / "60.pddl"
    options = "--library", folder / "library.json", "--no-search", "--json"
    moves = json.loads(run("plan", *files, *options).stdout)["moves"]
    domain, problem = loaded(folder, 60)
    htn.verify(domain, moves, problem)
    # Each bun is packed and handed over, and each half of the guests takes at most three walks.
    assert len(moves) <= 2 * 60 + 6


def test_the_library_is_what_wins(folder):
    domain, problem = loaded(folder, 60)
    plan = htnggp.plan(domain, problem, library=htnggp.Library(), search=False)
    assert (plan.status, plan.moves) == ("unknown", [])
    assert "knows no domain" in plan.reason


def test_methods_that_fail_name_the_task_and_the_condition(folder):
    library = htnggp.Library.open(folder / "library.json")
    plan = htnggp.plan(*loaded(folder, "short"), library=library, search=False)
    assert (plan.status, plan.failure.task) == ("unknown", "(achieve (fed g1))")
    assert plan.failure.condition.startswith(("(plain", "(packed"))
    assert plan.failure.condition in plan.reason


def test_with_no_library_it_learns_from_the_problem_itself(folder):
    domain, problem = loaded(folder, 6)
    plan = htnggp.plan(domain, problem)
    htn.verify(domain, plan)
    assert {node.origin for node in plan.nodes if node.children} == {"searched"}


def test_search_proves_a_plan_shortest_or_that_there_is_none(folder):
    plan = htnggp.plan(*loaded(folder, 2), optimal=True)
    assert (len(plan.moves), plan.optimal) == (6, True)
    assert htnggp.plan(*loaded(folder, "short")).status == "unsolvable"


def test_a_problem_with_tasks_teaches_nothing_and_takes_no_library():
    domain = htnggp.load_domain("logistics")
    problem = htnggp.load_problem("logistics/cold-chain", domain)
    with pytest.raises(htnggp.InputError, match="it has tasks"):
        htnggp.learn([problem], htnggp.Library(), domain=domain)
    with pytest.raises(htnggp.InputError, match="a goal and no tasks"):
        htnggp.plan(domain, problem, library=htnggp.Library())
    assert htnggp.plan(domain, problem).moves == htn.plan(domain, problem).moves
