"""The Gamemaster dialect: small sheets of our own, and public ones against Epilog's play."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import htnggp as command
from sheets import TAKING
from traces import check_circuit, check_prover, read_trace, with_idle_roles

import htnggp
from htnggp.budget import Budget
from htnggp.formats.gdl.writer import infix_text, kif_text
from htnggp.worlds.game import engine_of

SHEETS = sorted(Path(os.environ.get("HTNGGP_CORPUS", "no corpus")).glob("gamemaster/*.hrf"))
GROUNDED_BY_DEFAULT = {"lines", "reversum", "threepuzzle", "capturetheflag", "hamilton"}
PROVER_ONLY = {"queens", "badqueens"}  # a view of the state with eight variables

SOLO = "role(me) control(me) goal(me, 0) terminal :- false\n"
STAIRS = """
    role(me) init(control(me)) init(height(0)) init(time(0))
    legal(climb(N)) :- stride(N)
    stride(2) stride(7)
    climb(N) :: height(H) & plus(H, N, Next) ==> ~height(H) & height(Next)
    climb(N) :: time(T) & plus(T, 1, U) ==> ~time(T) & time(U)
    terminal :- time(4)
    goal(me, 100) :- height(23)
"""


def forms_of(text):
    """The game as read, and as converted to each syntax of GDL."""
    game = htnggp.Game(text)
    sheet = engine_of(game).rulebook.sheet
    return [game, htnggp.Game(kif_text(sheet)), htnggp.Game(infix_text(sheet))]


def after(game, *moves):
    state = game.initial_state
    for move in moves:
        state = game.next_state(state, move)
    return state


def refusal(text):
    with pytest.raises(htnggp.InputError) as caught:
        htnggp.Game(text)
    return caught.value.diagnostics[0]


def pointed_at(fault):
    return fault.position.text[fault.position.column - 1 :]


def test_roles_take_turns_and_the_other_waits():
    for game in forms_of(TAKING):
        assert game.warnings == ()
        assert game.legal_moves(game.initial_state, "bob") == ["noop"]
        state = after(game, ["(take 2)", "noop"], ["noop", "(take 1)"])
        assert set(state) == {"(heap 1)", "(control ann)"}
        assert game.legal_moves(state, "ann") == ["(take 1)"]
        end = game.next_state(state, ["(take 1)", "noop"])
        assert game.is_terminal(end)
        assert [game.score(end, role) for role in game.roles] == [100, 0]


def test_waiting_does_not_fire_a_move_named_noop():
    game = htnggp.Game(f"{TAKING} legal(noop) noop :: rested")
    assert game.legal_moves(game.initial_state, "bob") == ["idle"]
    assert "rested" not in set(after(game, ["(take 1)", "idle"]))
    assert "rested" in set(after(game, ["noop", "idle"]))


@pytest.mark.parametrize(
    "rules, facts",
    [
        ("init(a) init(b) init(c) go :: ~a & ~b & b", "b, c"),
        ("init(a) go :: ~a & then  then :: a ==> seen", "seen"),
        ("go :: (true ==> a) & (false ==> b) & c", "a, c"),
        ("go :: f(1) e(1,2) e(2,1) e(3,1) f(X) :: w(X) f(X) :: e(X,Y) ==> f(Y)", "(w 1), (w 2)"),
        ("go :: f(g(1)) & f(h(2))  f(g(X)) :: hit(X)", "(hit 1), (f (h 2))"),
        ("other :: a", "go"),
        ("init(F) :- start(F) start(p(1)) start(q) go :: p(X) ==> ~q & r(X)", "(p 1), (r 1)"),
        ("init(p(1)) p(2) go :: p(X) ==> q(X)", "(p 1), (q 1), (q 2)"),
        ("next(1,2) does(2) input(2,3) go :: next(X,Y) & does(Y) & input(Y,Z) ==> a(Z)", "(a 3)"),
        ("init(next(1)) go :: next(X) ==> ~next(X) & does(X)", "(does 1)"),
        ("init(p(1)) deletes_p(1) fires_f go :: f & ~p(2) f :: deletes_p(X) ==> q", "(p 1), q"),
        ("ab(1) aB(2) go :: ab(Xy) & aB(XY) ==> p(Xy, XY)", "(p 1 2)"),
        ("plus(a,b,c) member(c) go :: plus(a,b,X) & member(X) ==> p(X)", "(p c)"),
        ("go :: legal(M) ==> could(M)", "(could go)"),
    ],
)
def test_a_move_changes_the_state(rules, facts):
    for game in forms_of(f"{SOLO} legal(go) {rules}"):
        assert set(after(game, "go")) == set(facts.split(", "))


@pytest.mark.parametrize(
    "rules, answers",
    [
        ("p(X) :- n(X) & ~e(X, _)", "3"),
        ("p(X) :- n(X) & ~e(X, Y) & n(Y)", "3"),
        ("p(X) :- n(X) & n(Y) & ~e(X, Y)", "1 2 3"),
        ("p(X) :- sink(X)  sink(X) :- ~e(X, _) & n(X)", ""),
        ("p(X) :- n(X) & sink(X)  p(9) :- sink(X)  sink(X) :- ~e(X, _) & n(X)", "3"),
        ("p(X) :- n(X) & a(f(X, Y))  a(f(X, Y)) :- b(X) & n(Y)  b(X) :- ~e(_, X)", "1"),
        ("p(X) :- w(T) & odd(T) & same(T, f(X))  w(f(X)) :- n(X)  odd(T) :- ~same(T, f(2))", "1 3"),
        ("p(Y) :- e(X, 2) & equal(X, Y)  equal(Z, Z)", "1"),
        ("p(X) :- distinct(X, 1) & n(X)", ""),
        ("p(X) :- (e(X, 3) | same(X, 7)) & ~false", "2 7"),
        ("p(X) :- n(X) & ~(e(X, Y) & e(Y, Z)) & (leq(X, 1) | leq(3, X))", "3"),
        ("p(Z) :- e(X, Y) & plus(X, Y, 10, Z)", "13 15"),
        ("p(Z) :- e(X, Y) & minus(X, Y, Y, Z)", "-3 -4"),
        ("p(X) :- n(X) & ~plus(X, X, 4)", "1 3"),
        ("p(Y) :- n(X) & up(X, Y) & ~n(Y)  up(X, Y) :- plus(X, 1, Y)", "4"),
        ("p(X) :- m(X) & leq(X, 9)  m(10) m(a) m(-20)", "-20"),
        ("p(N) :- countofall(f(X, Y), n(X) & n(Y) & ~e(X, Y), N)", "7"),
        ("p(N) :- countofall(X, n(X) & n(Y), N)", "3"),
        ("p(X) :- n(X) & countofall(Y, e(X, Y), 0)", "3"),
        ("p(N) :- countofall(T, w(T), M) & plus(M, M, N)  w(f(X)) :- e(X, _)  w(g)", "6"),
        ("p(N) :- countofall(X, e(X, 7), N)", "0"),
    ],
)
def test_a_body_is_read_from_left_to_right(rules, answers):
    facts = "n(1) n(2) n(3) init(e(1, 2)) init(e(2, 3)) say(X) :: ~e(X, X)"
    text = f"{SOLO} {facts} legal(say(X)) :- p(X)\n{rules}"
    expected = {f"(say {answer})" for answer in answers.split()}
    for game in forms_of(text):
        assert set(game.legal_moves(game.initial_state)) == expected


def test_a_sum_is_exact_up_to_the_bound_and_shows_when_it_is_past():
    game = htnggp.Game(f"{SOLO} init(n(125)) legal(go) go :: n(X) & plus(X,X,Y) ==> ~n(X) & n(Y)")
    assert set(after(game, *["go"] * 3)) == {"(n 1000)"}
    assert set(after(game, *["go"] * 4)) == {"(n overflow)"}


def test_a_counter_is_tabulated_only_until_the_game_ends():
    rules = kif_text(engine_of(htnggp.Game(STAIRS)).rulebook.sheet)
    assert re.findall(r"^\(\S+ (\d+) (\d+)\)$", rules, re.M) == list(
        zip("0123", "1234", strict=True)
    )


def test_a_puzzle_is_solved_verified_and_converted(tmp_path):
    sheet, plan = tmp_path / "stairs.kif", tmp_path / "moves"
    sheet.write_text(STAIRS)
    solution = htnggp.solve(htnggp.load(sheet))
    assert sorted(solution.moves) == ["(climb 2)", *["(climb 7)"] * 3]
    plan.write_text("\n".join(solution.moves))
    assert "100" in command("verify", sheet, plan).stdout
    converted = htnggp.Game(command("convert", sheet, "--to", "kif").stdout)
    assert htnggp.verify(converted, solution.moves).score == 100


@pytest.mark.parametrize(
    "rules, cause, place",
    [
        ("p(Y) :- evaluate(max(1, 2), Y)", "`evaluate`", "evaluate("),
        ("p(L) :- setofall(X, q(X), L)", "`setofall`", "setofall("),
        ("p(X) :- q(X) & ~member(X, X)", "`member`", "member("),
        ("p(N) :- countofall(X, q(X) & symleq(X, a), N)", "`symleq`", "symleq("),
        ("p(Y) :- q(X) & times(X, 2, Y)", "`times`", "times("),
        ("p(X) :- q(X) & leq(X)", "`leq`", "leq("),
        ("p([1, 2])", "lists", "[1"),
        ('p("a")', "strings", '"a'),
        ("f(X) := X", "`:=`", ":="),
        ("p(Y) :- plus(X, 1, Y) & q(X)", "`plus` needs X", "plus("),
        ("p(Y) :- plus(0.5, 1, Y)", "0.5", "plus("),
        ("p(1) go(X) :: q(X) ==> r(Lost)", "nothing binds Lost", "Lost"),
        ("p(1) go(X) :: q(X) | r", "cannot be an effect", "q(X) |"),
        ("p(X) :- q(X) & ~next(X, _)  next(X, X) :- p(X)", "`p` depends on `not next`", "p(X) :-"),
        ("p(1) go(X) :: q(X) ==>", "ends in the middle", "==>"),
        ("p(900) p(Z) :- p(X) & p(Y) & plus(X, Y, 1, Z) p(0)", "too many numbers", "plus("),
    ],
)
def test_a_refusal_names_the_fault_and_points_at_it(rules, cause, place):
    fault = refusal(f"{SOLO} q(1) legal(go(X)) :- p(X) go(X) :: gone\n{rules}")
    assert cause in fault.cause
    assert fault.position.line == 3
    assert pointed_at(fault).startswith(place)


def test_two_roles_need_control():
    assert "which role moves" in refusal("role(a) role(b) legal(go) go :: gone").cause


def test_slips_are_warned_of_where_they_were_written():
    slips = "legal(take(1)) :- haep(1)\nnext(1, 2)\n~size(3) & size(4)"
    warnings = htnggp.Game(TAKING + slips).warnings
    assert [pointed_at(warning) for warning in warnings] == ["haep(1)", *slips.split("\n")[1:]]
    assert "`heap`" in warnings[0].cure
    assert "`next` is unused" in warnings[1].cause


def test_recursion_that_gdl_would_warn_of_is_no_slip_here():
    paths = "legal(take(1)) :- way(1, 2)  way(X, X) :- size(X)  way(X, Z) :- way(X, Y) & way(Y, Z)"
    assert htnggp.Game(TAKING + paths).warnings == ()


def test_classic_infix_with_a_stray_colon_is_not_taken_for_the_dialect():
    assert refusal("role(a) legal(a, go) next(p) :: does(a, go)").cause == "unexpected `:`"


def test_a_classic_sheet_does_not_import_the_dialect():
    script = "import sys, htnggp; htnggp.Game('role(a) % a :: b'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "htnggp.formats.gdl.reader" in modules
    assert "gamemaster" not in modules


@pytest.mark.parametrize("sheet", SHEETS, ids=lambda sheet: sheet.stem)
def test_a_public_sheet_plays_as_epilog_does(sheet, corpus, request):
    engine = engine_of(htnggp.load(sheet))
    trace = with_idle_roles(engine, read_trace(sheet))
    check_prover(engine, trace)
    if sheet.stem in GROUNDED_BY_DEFAULT or request.config.getoption("--whole-corpus"):
        check_prover(engine_of(htnggp.Game(kif_text(engine.rulebook.sheet))), trace)
        if sheet.stem not in PROVER_ONLY:
            check_circuit(engine, engine.ground(engine.prover.initial(), Budget(time=120)), trace)


@pytest.mark.parametrize("sheet", SHEETS[2::5], ids=lambda sheet: sheet.stem)
def test_the_order_of_a_public_sheets_rules_does_not_matter(sheet, corpus):
    rules = re.split(r"\n(?=[a-z])", sheet.read_text(encoding="latin-1"))
    random.Random(0).shuffle(rules)
    engine = engine_of(htnggp.Game("\n".join(rules)))
    check_prover(engine, with_idle_roles(engine, read_trace(sheet)))
