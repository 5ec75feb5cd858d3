"""Operators learned from simulators and logs."""

import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated import courier, having, world

import htnggp
from htnggp import htn
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term


def parts(text):
    return set(map(format_term, parts_of("and", read_formula(text))))


def operators(source, **limits):
    return {one.name: one for one in htnggp.learn_operators(source, **limits).operators}


def texts(facts):
    return {format_term(fact if fact[1:] else fact[0]) for fact in facts}


def test_a_negative_precondition_is_learned_and_accidents_are_not():
    drive = operators(courier(4, {"p": ("t1", "t3")}, [("flooded", "t2")]))["drive"]
    assert parts(drive.precondition) == {"(at ?a ?b)", "(road ?b ?c)", "(not (flooded ?c))"}
    assert parts(drive.effect) == {"(at ?a ?c)", "(not (at ?a ?b))"}


def test_types_that_no_fact_states_hold_for_new_objects(tmp_path):
    htnggp.learn_operators(courier(3, {"p": ("t1", "t2")})).save(tmp_path / "domain.json")
    domain = htnggp.load_domain(tmp_path / "domain.json")
    problem = htnggp.problem_for(courier(90, {"far": ("t45", "t46")}), domain)
    assert "(at van t1)" in htn.next_state(domain, problem, problem.state, "(drive van t0 t1)")
    with pytest.raises(htnggp.IllegalMoveError):
        htn.next_state(domain, problem, problem.state, "(drive far t45 t46)")


def test_an_action_on_any_object_does_not_merge_the_types_of_others():
    def moves(state):
        [here] = [place for thing, place in having(state, "at") if thing == "cat"]
        there = "yard" if here == "hall" else "hall"
        found = {("go", "cat", here, there): ([("at", "cat", here)], [("at", "cat", there)])}
        return found | {("spot", *one): ([], [("seen", one[0])]) for one in having(state, "at")}

    simulator = world([("at", "cat", "hall"), ("at", "pot", "hall")], moves)
    domain = htnggp.learn_operators(simulator)
    problem = htnggp.problem_for(simulator, domain)
    assert "(seen pot)" in htn.next_state(domain, problem, problem.state, "(spot pot hall)")
    with pytest.raises(htnggp.IllegalMoveError):
        htn.next_state(domain, problem, problem.state, "(go pot hall yard)")


def test_a_constant_stays_in_a_precondition():
    def moves(state):
        found = {}
        for (tray, here), there in product(having(state, "at"), ("kitchen", "hall", "porch")):
            found["carry", tray, here, there] = [("at", tray, here)], [("at", tray, there)]
            if here == "kitchen":
                found["fill", tray] = [], [("full", tray)]
        return found

    learned = operators(world([("at", "t1", "hall"), ("at", "t2", "porch")], moves))
    assert learned["fill"].precondition == "(at ?a kitchen)"
    assert learned["carry"].precondition == "(at ?a ?b)"  # it may repeat an argument
    assert parts(learned["carry"].effect) == {"(at ?a ?c)", "(not (at ?a ?b))"}


def test_an_action_at_the_end_of_a_long_path_with_dead_ends_is_found():
    def moves(state):
        [(here,)] = having(state, "at")
        ways = [pair for pair in having(state, "slope") if pair[0] == here]
        found = {("slide", *pair): ([("at", here)], [("at", pair[1])]) for pair in ways}
        return found | ({("ring", here): ([], [("rung",)])} if ("bell", here) in state else {})

    slopes = [("slope", f"c{n}", end) for n in range(25) for end in (f"c{n + 1}", f"pit{n}")]
    simulator = world([("at", "c0"), ("bell", "c25"), *slopes], moves, ["rung"])
    assert parts(operators(simulator)["ring"].precondition) == {"(at ?a)", "(bell ?a)"}


def test_actions_that_use_up_the_same_thing_are_all_tried():
    def moves(state):
        uses = {(name,): ([("egg",)], [(f"{name}ed",)]) for name in ("boil", "poach", "whisk")}
        lamps = {("light", f"l{n}"): ([], [("lit", f"l{n}")]) for n in range(30)}
        return lamps | (uses if ("egg",) in state else {})

    assert set(operators(world([("egg",)], moves), states=100)) == {
        "boil",
        "poach",
        "whisk",
        "light",
    }


OBJECTS = "abc"
ATOMS = [("p", 0), ("p", 1), ("q", 0), ("q", 1), ("r", 0, 1), ("r", 1, 0), ("s",)]


def random_moves(chance):
    """Three STRIPS operators. Their deletions need not be preconditions."""
    rules = {}
    for name in "xyz":
        tested, changed = chance.sample(ATOMS, 3), chance.sample(ATOMS, 3)
        rules[name] = tested[: chance.randint(1, 2)], tested[2:], changed[:1], changed[1:]

    def moves(state):
        found = {}
        for (name, rule), pair in product(rules.items(), product(OBJECTS, repeat=2)):
            needed, excluded, deleted, added = (
                {(atom[0], *(pair[n] for n in atom[1:])) for atom in atoms} for atoms in rule
            )
            if needed <= state and not excluded & state:
                found[name, *pair] = deleted, added
        return found

    return moves


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_random_operators_are_recovered_for_unseen_states(seed):
    chance = random.Random(seed)
    moves = random_moves(chance)
    every = [("s",), *product("pq", OBJECTS), *product("r", OBJECTS, OBJECTS)]
    states = [{fact for fact in every if chance.random() < 0.5} for _ in range(43)]
    domain = htnggp.learn_operators([world(state, moves) for state in states[:40]], states=400)
    problem = htn.Problem(objects=dict.fromkeys(OBJECTS, "object"))
    for state, action in product(states[40:], product("xyz", OBJECTS, OBJECTS)):
        try:
            after = htn.next_state(domain, problem, texts(state), action)
        except htnggp.IllegalMoveError:
            after = None
        change = moves(state).get(action)
        assert after == (change and texts(state - change[0] | change[1]))


def test_a_log_keeps_a_condition_until_a_transition_refutes_it():
    first = ("(off a) (red a) (off b)", "(light a)", "(on a) (red a) (off b)")
    second = ("(off a) (red a) (off b)", "(light b)", "(off a) (red a) (on b)")
    assert parts(operators([first])["light"].precondition) == {"(off ?a)", "(red ?a)"}
    assert parts(operators([first, second])["light"].precondition) == {"(off ?a)"}


def unnamed_origin(state):
    return {("go", to): (state, [("at", to)]) for to in "abc"}


def toggle(state):
    return {("flip", "a"): ([("on", "a")], []) if ("on", "a") in state else ([], [("on", "a")])}


def either_key(state):
    found = {(f"take-{key}",): ([], [(key,)]) for key in ("gold", "iron")}
    return found | ({("open",): ([], [("opened",)])} if {("gold",), ("iron",)} & state else {})


def coin(state):
    return {("toss",): ([("heads",)], random.choice([[], [("heads",)]]))}


@pytest.mark.parametrize(
    "start, moves, message",
    [
        ([("at", "a")], unnamed_origin, r"`go`.*does not name"),
        ([], toggle, r"`flip`.*\(on a\), but does not always"),
        ([], either_key, "`open`.*was refused"),
        ([], coin, "toss was seen to leave heads both true and false"),
    ],
)
def test_what_no_operator_describes_is_refused_with_its_cause(start, moves, message):
    with pytest.raises(htnggp.InputError, match=message):
        htnggp.learn_operators(world(start, moves))


def simulator(**changes):
    functions = {
        "facts": lambda s: ["(p a)"],
        "actions": lambda s: ["(x a)"],
        "step": lambda s, a: s,
    }
    return htnggp.Simulator(0, **functions | changes)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: simulator(step=None), "`step` must be a function"),
        (lambda: simulator(step=lambda s, a: None), "`step` returned None for"),
        (lambda: simulator(facts=lambda s: None), "what `facts` returns must be a list"),
        (lambda: simulator(facts=lambda s: [("at", (1, 2))]), "is not a name"),
        (lambda: simulator(facts=lambda s: ["(p a)", "(p a b)"]), "both 1 and 2 arguments"),
        (lambda: simulator(actions=lambda s: [3]), "3 is no action"),
        (lambda: simulator(actions=lambda s: []), "nothing to learn from"),
        (lambda: simulator(goal="(or a b)"), "begins with a keyword"),
        (lambda: [("(p a)", "(x a)")], "entry 1 of the log"),
        (lambda: [("p", "x", "q"), ("p", "x", None)], "both made and refused"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(htnggp.InputError, match=message):
        htnggp.learn_operators(make())


def test_an_exception_in_a_callers_function_keeps_its_type_and_names_the_action():
    with pytest.raises(ZeroDivisionError) as caught:
        htnggp.learn_operators(simulator(step=lambda state, action: 1 / state))
    assert caught.traceback[-1].name == "<lambda>"
    assert "`step`" in caught.value.__notes__[0] and "(x a)" in caught.value.__notes__[0]


def test_a_step_that_changes_its_argument_corrupts_nothing():
    def step(state, action):
        state.remove(action[1])
        return state

    start = ["a", "b"]
    cakes = htnggp.Simulator(
        start,
        facts=lambda state: [("cake", one) for one in state],
        actions=lambda state: [("eat", one) for one in state],
        step=step,
    )
    assert operators(cakes)["eat"].effect == "(not (cake ?a))"
    assert start == cakes.start == ["a", "b"]
