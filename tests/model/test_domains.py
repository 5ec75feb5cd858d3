import json

import jsonschema
import pytest
from pydantic import BaseModel

import htnggp
from htnggp import htn
from htnggp.files import bundled_folder
from htnggp.htn import Between, Domain, Method, Operator, Precedence, Predicate, Problem

GO = Operator(name="go", parameters="?from ?to", precondition="(at ?from)", effect="(at ?to)")
FOLDER = bundled_folder("domains")


def method(**fields):
    return Method(
        **{"name": "walk", "task": "(visit ?a ?b)", "subtasks": "(go ?a ?b) (go ?b ?a)", **fields}
    )


@pytest.mark.parametrize(
    "fields, message",
    [
        (
            {
                "methods": [
                    method(
                        constraints=[
                            Precedence(before=0, after=1),
                            Between(start=[1], end=[0], literal="ok"),
                        ]
                    )
                ]
            },
            "method `walk`: the ordering is cyclic: (go ?a ?b) before (go ?b ?a) before (go ?a ?b)",
        ),
        (
            {"methods": [method(constraints=[Precedence(before=0, after=2)])]},
            "method `walk`: a precedence-constraint names subtask 2",
        ),
        (
            {"methods": [method(subtasks="(go ?a ?b) (goo ?a ?b)")]},
            "method `walk`, subtask 1: unknown task `goo`; did you mean `go`?",
        ),
        (
            {"methods": [method(subtasks="(go ?a)")]},
            "method `walk`, subtask 0: wrong arity: `go` takes 2, but (go ?a) has 1",
        ),
        (
            {"methods": [method(precondition="(at ?a ?b)")]},
            "method `walk`, precondition: wrong arity: `at` takes 1",
        ),
        (
            {"methods": [method(subtasks="(go ?a ?c)")]},
            "method `walk`, subtask 0: unbound variable ?c in (go ?a ?c)",
        ),
        (
            {"methods": [method(precondition="(not (at ?c))")]},
            "method `walk`, precondition: unbound variable ?c",
        ),
        (
            {"methods": [method(parameters="?a - plce")], "types": "place"},
            "method `walk`: unknown type `plce`; did you mean `place`?",
        ),
        ({"methods": [method(subtasks="(go ?a home)")], "types": "place"}, "unknown object `home`"),
        ({"methods": [method(), method()]}, "method `walk`: another method has this name"),
        (
            {"methods": [method(task="(go ?a ?b)")]},
            "operator `go`: another compound task has this name",
        ),
        (
            {"methods": [method(precondition="(when (at ?a) (at ?b))")]},
            "`when` cannot stand in a condition",
        ),
        (
            {"operators": [Operator(name="go", effect="(at ?x)")]},
            "operator `go`, effect: unbound variable ?x",
        ),
        ({"operators": [Operator(name="go", effect="(or a b)")]}, "`or` cannot stand in an effect"),
        (
            {"operators": [Operator(name="go", parameters="x")]},
            "the parameter `x` is not a variable",
        ),
        ({"predicates": [Predicate(name="att", parameters="?x")]}, "unknown predicate `at`"),
        ({"methods": [{"name": "walk"}]}, "methods[0].task: Field required"),
    ],
)
def test_a_faulty_domain_is_refused_when_it_is_built_with_the_place(fields, message):
    with pytest.raises(htnggp.InputError) as refusal:
        Domain(**{"operators": [GO], **fields})
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "problem, message",
    [
        (Problem(tasks="(vist a b)"), "the problem, subtask 0: unknown task `vist`"),
        (Problem(tasks="(visit a ?b)"), "unbound variable ?b"),
        (Problem(state="(at a b)"), "the problem's state: wrong arity"),
        (Problem(objects="a - town"), "unknown type `town`"),
    ],
)
def test_a_problem_that_does_not_fit_its_domain_is_refused(problem, message):
    with pytest.raises(htnggp.InputError) as refusal:
        htn.plan(Domain(operators=[GO], methods=[method()]), problem)
    assert message in str(refusal.value)


def test_a_precedence_constraint_replaces_the_listed_order():
    domain = Domain(operators=[GO], methods=[method(constraints=[Precedence(before=1, after=0)])])
    assert htn.plan(domain, Problem(state="(at y)", tasks="(visit x y)")).moves == [
        "(go y x)",
        "(go x y)",
    ]


@pytest.mark.parametrize("model", [Domain, Problem])
def test_the_published_schema_is_the_models_own(model: type[BaseModel]):
    published = json.loads((FOLDER / f"{model.__name__.lower()}.schema.json").read_text())
    assert published == model.model_json_schema()


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_bundled_file_fits_the_schema_and_saves_unchanged(path):
    model = Domain if path.stem == "domain" else Problem
    schema = json.loads((FOLDER / f"{model.__name__.lower()}.schema.json").read_text())
    jsonschema.validate(json.loads(path.read_text()), schema)
    assert model.open(path).to_json() == path.read_text()


def test_a_fault_in_a_json_domain_names_the_file(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text(
        (FOLDER / "blocks/domain.json")
        .read_text()
        .replace('"(take ?x)", "(stack', '"(tke ?x)", "(stack')
    )
    with pytest.raises(
        htnggp.InputError, match=r"mine.json: method `place-next`, subtask 2: unknown task"
    ):
        htnggp.load_domain(path)
