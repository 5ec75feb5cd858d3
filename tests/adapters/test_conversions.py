"""The adapters give Pyhop's answers on any state, and their exports hold any name."""

import array
import collections
import dataclasses
import decimal
import io
import os
import re
import subprocess
import sys
import threading

import numpy
import pddl
import pytest
from commands import htnggp as command
from pddl.parser.symbols import ALL_SYMBOLS

from htnggp import htn
from htnggp.adapters.gtpyhop import export
from htnggp.adapters.pyhop import Domain


class Name(str):
    pass


class Amount(float):
    pass


class Route(collections.deque):
    pass


class Tagged(list):
    def __init__(self, tag):
        self.tag = tag


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Callable:
    def __init__(self, value):
        self.value = value

    def __call__(self):
        return self.value


@dataclasses.dataclass(frozen=True)
class Labelled:
    label: int = dataclasses.field(compare=False)


def aliased(shared):
    first = []
    return [first, first if shared else []]


# How to make a value from 0 or 1, and how to read that number back.
KINDS = {
    "str subclass": (lambda n: Name(n), int),
    "float subclass": (Amount, int),
    "deque subclass": (lambda n: Route([n]), lambda value: value[0]),
    "list with an attribute": (Tagged, lambda value: value.tag),
    "slots": (Slotted, lambda value: value.value),
    "callable object": (Callable, lambda value: value()),
    "closure": (lambda n: lambda: n, lambda value: value()),
    "field that equality ignores": (Labelled, lambda value: value.label),
    "array": (lambda n: array.array("i", [n]), lambda value: value[0]),
    "numpy": (lambda n: numpy.array([n, 2]), lambda value: value[0]),
    "bytearray": (bytearray, len),
    "stream": (lambda n: io.StringIO("x" * n), lambda value: len(value.getvalue())),
    "default of a dict": (lambda n: collections.defaultdict([int, str][n]), lambda v: v[0] == ""),
    "order of a dict": (lambda n: dict.fromkeys([n, 1 - n]), lambda value: next(iter(value))),
    "true and one": (lambda n: [1, True][n], lambda value: value is True),
    "signed zero": (lambda n: [0.0, -0.0][n], lambda value: "-" in str(value)),
    "digits": (lambda n: decimal.Decimal(["1", "1.0"][n]), lambda value: "." in str(value)),
    "shared part": (aliased, lambda value: value[0] is value[1]),
}


def ring(state):
    state.rung = True
    return state


def idle(state):
    return state


@pytest.fixture
def pyhop():
    domain = Domain()
    domain.declare_operators(ring, idle)
    return domain


@pytest.mark.parametrize("make, read", KINDS.values(), ids=KINDS)
def test_states_that_differ_in_any_way_are_kept_apart(pyhop, make, read):
    def store(state, number):
        state.value = make(number)
        return state

    pyhop.declare_operators(store)
    pyhop.declare_methods("pick", lambda state: [("store", 0)], lambda state: [("store", 1)])
    pyhop.declare_methods("test", lambda state: [("ring",)] if read(state.value) else False)
    assert pyhop.pyhop(pyhop.State("s"), [("pick",), ("test",)]) == [("store", 1), ("ring",)]


@pytest.mark.parametrize("make, read", KINDS.values(), ids=KINDS)
def test_tasks_that_differ_in_any_way_are_kept_apart(pyhop, make, read):
    pyhop.declare_methods("meet", lambda state, who: [("ring",)] if read(who) else [])
    assert pyhop.pyhop(pyhop.State("s"), [("meet", make(0)), ("meet", make(1))]) == [("ring",)]


def test_objects_in_tasks_count_by_identity(pyhop):
    friend, orc = Slotted(0), Slotted(0)
    pyhop.declare_methods("meet", lambda state, who: [("ring",)] if who is orc else [])
    assert pyhop.pyhop(pyhop.State("s"), [("meet", friend), ("meet", orc)]) == [("ring",)]


@pytest.mark.parametrize("make", [make for make, _ in KINDS.values()], ids=KINDS)
def test_a_loop_through_equal_states_is_proved_to_have_no_plan(pyhop, make):
    pyhop.declare_methods("wait", lambda state: [("idle",), ("wait",)])
    found = pyhop.plan(pyhop.State("s", value=make(1)), [("wait",)], states=200)
    assert found.status == "unsolvable"


def test_a_value_that_cannot_be_copied_may_be_an_argument(pyhop):
    pyhop.declare_methods("try", lambda state, lock: [("ring",)] if lock.acquire(False) else [])
    lock = threading.Lock()
    assert pyhop.pyhop(pyhop.State("s"), [("try", lock), ("try", lock)]) == [("ring",)]


def test_a_method_may_change_the_state(pyhop):
    def leave(state):
        state.briefings += 1
        return [("leave",)] if state.briefings < 3 else [("ring",)]

    pyhop.declare_methods("leave", leave)
    start = pyhop.State("start", briefings=0)
    assert pyhop.pyhop(start, [("leave",)]) == [("ring",)]
    assert start.briefings == 0


def test_a_method_may_change_its_argument(pyhop):
    def each(state, items):
        return [("ring",), ("each", items)] if items and items.pop() else []

    pyhop.declare_methods("each", each)
    assert pyhop.pyhop(pyhop.State("s", rung=True), [("each", [1, 1, 1])]) == [("ring",)] * 3


def test_no_proof_is_claimed_once_a_method_has_changed_the_state(pyhop):
    def give_up(state):
        state.tried = True
        return False

    pyhop.declare_methods("go", give_up)
    found = pyhop.plan(pyhop.State("s"), [("go",)])
    assert found.status == "unknown"
    assert "give_up" in found.reason
    assert pyhop.pyhop(pyhop.State("s"), [("go",)]) is False


def test_a_classic_domain_has_the_helpers_of_the_module(pyhop, capsys):
    assert pyhop.declare_methods("call", idle, ring) == [idle, ring]
    pyhop.print_operators()
    pyhop.print_methods()
    pyhop.print_state(pyhop.State("start", cash=3))
    pyhop.print_goal(pyhop.Goal("end", cash=9), indent=0)
    pyhop.print_state(False)
    assert capsys.readouterr().out.splitlines() == [
        "OPERATORS: ring, idle",
        "TASK:         METHODS:",
        "call          idle, ring",
        "    start.cash = 3",
        "end.cash = 9",
        "False",
    ]
    assert [pyhop.forall(items, bool) for items in ([], [1, 2], [1, 0])] == [True, True, False]
    assert [pyhop.find_if(bool, items) for items in ([0, 2, 3], [0])] == [2, None]


@pytest.mark.parametrize("title", ['x""";1/0;"""', "x''';1/0;'''", "\\N{", "{name}"])
def test_every_name_in_a_generated_program_stays_text(tmp_path, title):
    names = ["'+1/0+'", '"""+1/0+"""', "a\\", "{0}", "lambda", "__debug__", "state"]
    domain = htn.Domain(
        name=title,
        operators=[
            htn.Operator(name=name, parameters=f"?{name}", precondition=f"({name} ?{name})")
            for name in names
        ],
        methods=[
            htn.Method(
                name=f"{name}m",
                task=f"{name}t",
                precondition=f"({name} ?{name})",
                subtasks=f"({name} ?{name})",
            )
            for name in names
        ],
    )
    problem = htn.Problem(
        state=[f"({name} {name})" for name in names], tasks=[f"{name}t" for name in names]
    )
    (tmp_path / "exported.py").write_text(export(domain, problem))
    script = "import exported as m; print((m.domain.__name__, m.find_plan(m.STATE, m.TASKS)))"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ)
    assert output.decode().splitlines()[-1] == repr((title, [(name, name) for name in names]))


def read_as_pddl(tmp_path, rules):
    command("convert", "-", "--to", "pddl", "-o", tmp_path / "game.pddl", stdin=rules)
    domain = pddl.parse_domain(tmp_path / "game.pddl")
    problem = pddl.parse_problem(tmp_path / "game-problem.pddl")
    problem.check(domain)
    return domain, problem


@pytest.mark.slow
def test_a_keyword_of_pddl_may_name_a_fact_an_object_a_move_or_a_variable(tmp_path):
    words = sorted(set(filter(re.compile("[a-z]").match, ALL_SYMBOLS)) - {"and", "or", "not"})
    rules = "(role r) (<= terminal (true done)) (<= (goal r 100) (true done))" + "".join(
        f"(init ({word} {word})) (<= (legal r ({word} ?{word})) (true ({word} ?{word})))"
        f"(<= (next done) (does r ({word} ?{word})))"
        for word in words
    )
    domain, problem = read_as_pddl(tmp_path, rules)
    assert {action.name.rstrip("_") for action in domain.actions} == set(words)
    assert {fact.name.rstrip("_") for fact in problem.init} == set(words)


def test_the_pddl_package_reads_a_view_that_negates_another(tmp_path):
    rules = """(role r) (init (lamp a)) (init (lamp b)) (goal r 100)
        (<= (legal r (off ?x)) (true (lamp ?x)))
        (<= (next (lamp ?x)) (true (lamp ?x)) (not (does r (off ?x))))
        (<= lit (true (lamp ?x)))
        (<= terminal (not lit))"""
    domain, _ = read_as_pddl(tmp_path, rules)
    assert "terminal" in {rule.predicate.name for rule in domain.derived_predicates}
