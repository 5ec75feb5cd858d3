from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_games import ROLES, games, least_model, sheet
from sheets import UNGROUNDABLE
from traces import circuit_successors, circuit_views

import htnggp
from htnggp.budget import Budget
from htnggp.circuit import splitting, tape_kernels
from htnggp.circuit.gates import Circuit
from htnggp.circuit.guarding import SKIP
from htnggp.circuit.native import Code, slices
from htnggp.circuit.tape import assemble, transpose
from htnggp.worlds.game import engine_of

FEWER = settings(max_examples=settings().max_examples // 3)  # each is a whole game


def run_natively(tape, inputs):
    memory, outputs = slices(tape.slots), slices(len(tape.outputs))
    memory[1 : 1 + len(inputs), 0] = np.array(inputs, dtype=np.uint64)
    tape_kernels.run(Code.of(tape), memory, outputs, 0)
    return outputs[:, 0].tolist()


@pytest.mark.slow
@FEWER
@given(games(), st.randoms(use_true_random=False))
def test_the_prover_finds_the_least_model(strata, chance):
    prover = engine_of(htnggp.Game(sheet(strata))).prover
    state = prover.initial()
    for _ in range(2):
        legal = [prover.legal(state, role) for role in ROLES]
        moves = [chance.choice(own) for own in legal]
        given = [("true", fact) for fact in state] + [
            ("does", *p) for p in zip(ROLES, moves, strict=True)
        ]
        model = least_model(strata, given)
        assert prover.is_terminal(state) == ("terminal" in model)
        for role, own in zip(ROLES, legal, strict=True):
            assert set(own) == {atom[2] for atom in model if atom[:2] == ("legal", role)}
        state = prover.next(state, moves)
        assert state == {atom[1] for atom in model if atom[0] == "next"}


@pytest.mark.slow
@FEWER
@given(games(), st.randoms(use_true_random=False), st.booleans())
def test_the_circuit_agrees_with_the_prover(strata, chance, splits_small_rules):
    engine = engine_of(htnggp.Game(sheet(strata)))
    prover = engine.prover
    with patch.object(splitting, "_WORTH_SPLITTING", 0 if splits_small_rules else 200):
        game = engine.ground(prover.initial(), Budget())
    # Any subset of the possible facts is a state that the circuit must get right.
    states = [game.decode(chance.getrandbits(len(game.facts))) for _ in range(12)]
    states.append(prover.initial())
    packed = list(map(game.encode, states))
    legal = [[prover.legal(state, role) for role in ROLES] for state in states]
    assert list(circuit_views(game, packed)) == [
        (moves, prover.is_terminal(state), [prover.score(state, role) for role in ROLES])
        for state, moves in zip(states, legal, strict=True)
    ]
    joint = [[chance.choice(own) for own in moves] for moves in legal]
    after = circuit_successors(game, packed, joint)
    assert list(map(game.decode, after)) == list(map(prover.next, states, joint))

    inputs = [chance.getrandbits(64) for _ in range(game.circuit.inputs)]
    values = game.circuit.evaluate(inputs, 64)
    for tape, wires in ((game.legal_tape, game.legal), (game.next_tape, game.next)):
        assert tape.run(inputs, 64) == run_natively(tape, inputs) == [values[w] for w in wires]


@given(st.lists(st.integers(0, 2**70 - 1), min_size=1, max_size=9))
def test_transposing_swaps_rows_and_bits(rows):
    columns = transpose(rows, 70)
    for index, row in enumerate(rows):
        assert [row >> bit & 1 for bit in range(70)] == [bits >> index & 1 for bits in columns]


@pytest.mark.parametrize("limits", [{"time": 1}, {"memory": 60}])
def test_grounding_without_end_is_given_up(limits):
    engine = engine_of(htnggp.Game(UNGROUNDABLE))
    assert engine.ground(engine.prover.initial(), Budget(**limits)) is None


@given(st.randoms(use_true_random=True))
def test_skipping_guarded_gates_changes_no_output(chance):
    circuit, lanes = Circuit(10), 64
    wires, guards = list(range(2, 22)), [2, 4, 6, 8]
    for _ in range(25):
        terms = [
            circuit.all_of([*chance.sample(wires, 2), *chance.sample(guards, chance.randrange(2))])
            for _ in range(chance.randint(1, 5))
        ]
        wires += [terms[0], circuit.any_of(terms) ^ chance.randrange(2)]
    outputs = chance.sample(wires, 20)
    tape = assemble(circuit, outputs, guards)
    for _ in range(8):
        inputs = [chance.getrandbits(lanes) * (at > 3 or chance.randrange(2)) for at in range(10)]
        values = circuit.evaluate(inputs, lanes)
        expected = [values[wire] for wire in outputs]
        assert tape.run(inputs, lanes) == run_natively(tape, inputs) == expected


def test_each_role_has_its_turn_and_its_part_of_the_tape():
    engine = engine_of(htnggp.load("tic-tac-toe"))
    game = engine.ground(engine.prover.initial(), Budget())
    assert [game.facts[wire // 2 - 1] for wire in game.turns] == [("turn", r) for r in "xo"]
    assert [b for slot, _, b in game.view_tape.instructions if slot == SKIP] == sorted(game.turns)
