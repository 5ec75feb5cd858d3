"""Python functions that a domain's formulas call."""

import traceback

import pytest

import htnggp
from htnggp import htn
from htnggp.htn import Between, Domain, Method, Operator, Problem


def solved(domain, problem, **options):
    plan = htn.plan(domain, problem, **options)
    assert plan.status == "solved", plan.reason
    htn.verify(domain, plan)
    htn.verify(domain, plan.moves, problem)
    return plan


def next_to(square):
    x, y = square
    yield from ((x + 1, y), (x, y + 1))


def is_open(state, square):
    return max(square) < 3 and ("wall", square) not in state


def height(square):
    return 1 + 2 * square[0] / 4 * (square[1] < 2)


GRID = Domain(
    callbacks=[next_to, is_open, height],
    operators=[
        Operator(
            name="step",
            parameters="?a ?b",
            precondition="(at ?a) (next-to ?a ?b) (is_open ?b)",
            effect="(not (at ?a)) (at ?b)",
            cost="(height ?b)",
        )
    ],
    methods=[
        Method(name="here", task="(go ?c)", precondition="(at ?c)"),
        Method(
            name="on",
            task="(go ?c)",
            precondition="(at ?a) (next-to ?a ?b)",
            subtasks="(step ?a ?b) (go ?c)",
        ),
    ],
)


def path_of(plan):
    return " ".join(move.split()[-1].rstrip(")") for move in plan.moves)


def test_callbacks_test_bind_and_price_with_values_that_no_fact_names():
    problem = Problem(state="(at 0,0) (wall 2,0)", tasks="(go 2,2)")
    first, best = solved(GRID, problem), solved(GRID, problem, optimal=True)
    assert (path_of(first), first.cost) == ("1,0 1,1 2,1 2,2", 6)
    assert (path_of(best), best.cost) == ("0,1 0,2 1,2 2,2", 4)
    assert len(list(htn.plans(GRID, problem))) == 5


def test_a_plan_with_callbacks_is_saved_repaired_and_shown(tmp_path):
    htn.plan(GRID, Problem(state="(at 0,0)", tasks="(go 2,2)")).save(tmp_path / "plan.json")
    plan = htn.Plan.open(tmp_path / "plan.json")
    mended = htn.repair(GRID, plan, state="(at 1,0) (wall 2,0) (wall 2,1)", executed=1)
    assert path_of(mended) == "1,1 1,2 2,2"
    htn.verify(GRID, mended)
    assert "(at 2,2)" in htnggp.show(mended, board=-1, domain=GRID)
    with pytest.raises(htnggp.InputError, match="JSON cannot hold Python functions"):
        GRID.save(tmp_path / "domain.json")


def test_a_callback_is_called_only_once_the_tests_before_it_have_passed():
    weights = {"box": 3}
    domain = Domain(
        callbacks={"weight": weights.__getitem__, "light": lambda thing: weights[thing] < 5},
        operators=[
            Operator(name="lift", parameters="?x", precondition="(crate ?x) (< (weight ?x) 5)")
        ],
        methods=[
            Method(name="m", task="t", parameters="?x", subtasks="(lift ?x)",
                   precondition="(not (= ?x hall)) (not (alive ?x)) (light ?x)"),
        ],
    )  # fmt: skip
    state = "(alive cat) (in cat hall) (crate box)"
    assert solved(domain, Problem(state=state, tasks="t")).moves == ["(lift box)"]
    assert htn.plan(domain, Problem(state=state, tasks="(lift cat)")).failure.condition == (
        "(crate cat)"
    )


def test_a_callback_gives_effects_and_reads_the_state():
    def splash(state, place):
        for thing in state.find("in", None, place):
            yield ("wet", thing)
            yield f"(not (dry {thing}))"
        yield ("assign", "water", state.value("water") / 2)

    domain = Domain(
        callbacks=[splash],
        operators=[
            Operator(name="spill", parameters="?p", effect="(splash ?p)"),
            Operator(name="wring", parameters="?x", precondition="(wet ?x) (< water 3)"),
        ],
        methods=[Method(name="m", task="t", parameters="?x", subtasks="(spill hall) (wring ?x)")],
    )
    problem = Problem(state="(in cat shed) (in rug hall) (dry rug) (= water 5)", tasks="t")
    assert solved(domain, problem).moves == ["(spill hall)", "(wring rug)"]
    assert htn.next_state(domain, problem, problem.state, "(spill hall)") == {
        *("(in cat shed)", "(in rug hall)", "(wet rug)", "(= water 2.5)")
    }


def test_a_callback_can_be_protected_and_quantified_over():
    methods = [
        Method(
            name="keep-left",
            task="trip",
            subtasks="(go 1,2)",
            precondition="(exists ?b (and (next-to 0,0 ?b) (is-open ?b)))",
            constraints=[Between(literal="(forall ?a (imply (at ?a) (< (height ?a) 1.5)))")],
        )
    ]
    domain = Domain(**{**dict(GRID), "methods": [*GRID.methods, *methods]})
    assert path_of(solved(domain, Problem(state="(at 0,0)", tasks="trip"))) == "0,1 0,2 1,2"


@pytest.mark.parametrize("in_method", [True, False])
def test_an_error_in_a_callback_keeps_its_traceback_and_says_where(in_method):
    def fragile(thing):
        return {}[thing]

    test = {"precondition": "(fragile ?x)"}
    domain = Domain(
        callbacks=[fragile],
        operators=[Operator(name="lift", parameters="?x", **({} if in_method else test))],
        methods=[
            Method(
                name="gently", task="(move ?x)", subtasks="(lift ?x)", **(test if in_method else {})
            )
        ],
    )
    with pytest.raises(KeyError) as caught:
        htn.plan(domain, Problem(tasks="(move vase)"))
    assert caught.value.__notes__ == [
        "htnggp called the callback (fragile vase).",
        "It was working on the method `gently` of the task (move vase).",
    ]
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "fragile"


@pytest.mark.parametrize(
    "function, condition, message",
    [
        (lambda a, b: True, "(f ?x)", "takes 2, but"),
        (lambda a: "north", "(f a ?x)", "yield each value"),
        (lambda a: [object()], "(f a ?x)", "or write a `PythonDomain`"),
        (lambda a: ["b"], "(f a ?x ?y)", "tuples of 2 values"),
        (lambda a: "3", "(> (f a) 1)", "return a number"),
    ],
)
def test_a_callback_that_does_not_fit_is_named(function, condition, message):
    with pytest.raises(htnggp.InputError, match=message):
        method = Method(name="m", task="t", precondition=condition)
        htn.plan(Domain(callbacks={"f": function}, methods=[method]), Problem(tasks="t"))


def test_an_endless_generator_keeps_to_the_time_limit():
    def each():
        while True:
            yield 1

    method = Method(name="m", task="t", precondition="(each ?n) (> ?n 1)")
    plan = htn.plan(Domain(callbacks=[each], methods=[method]), Problem(tasks="t"), time=0.05)
    assert plan.status == "unknown"


def test_a_callback_that_lowers_the_metric_is_counted():
    domain = Domain(
        callbacks={"refund": lambda: [("decrease", "spent", 5)]},
        operators=[
            *(Operator(name=f"pay{n}", effect=f"(increase spent {n})") for n in (1, 2)),
            Operator(name="claim", effect="refund"),
        ],
        methods=[
            Method(name="plain", task="t", subtasks="pay1"),
            Method(name="rebate", task="t", subtasks="pay2 claim"),
        ],
    )
    assert solved(domain, Problem(tasks="t", metric="spent"), optimal=True).cost == -3


def test_a_misspelt_callback_is_not_taken_for_a_false_fact():
    step = Operator(name="step", precondition="(not (is-opn 1,1))")
    with pytest.raises(htnggp.InputError, match="did you mean the callback `is-open`"):
        htn.plan(Domain(operators=[step], callbacks=[is_open]), Problem(state=[("at", (0, 0))]))
