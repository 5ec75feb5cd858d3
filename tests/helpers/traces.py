"""Hold the prover and the circuit to playouts that a reference reasoner recorded."""

import gzip
import json
import re

from htnggp.circuit.ground_game import set_bits
from htnggp.circuit.tape import transpose
from htnggp.logic.terms import format_term, parse_term


def read_trace(sheet):
    path = sheet.with_suffix(".trace.jsonl.gz")
    if not path.exists():
        return []
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def written(terms):
    return sorted(format_term(term).lower() for term in terms)


def read(engine, texts):
    return [engine.rulebook.sheet.spelling.respell(parse_term(text)) for text in texts]


def with_idle_roles(engine, trace):
    """A Gamemaster trace lists only the mover. Each other role has just the idle move."""
    idle = "idle" if re.search(r"^noop\b", engine.rulebook.sheet.source.text, re.M) else "noop"
    roles = written(engine.rulebook.roles)
    fillers = {"legal": {role: [idle] for role in roles}, "does": dict.fromkeys(roles, idle)}
    return [
        line | {key: filler | line[key] for key, filler in fillers.items() if key in line}
        for line in trace
    ]


def by_role(engine, values):
    if isinstance(values, dict):
        return [values[format_term(role).lower()] for role in engine.rulebook.roles]
    return values


def expected_scores(engine, line):
    return [int(score) for score in by_role(engine, line["goals"])]


def check_prover(engine, trace):
    prover = engine.prover
    for line in trace:
        if line["step"] == 0:
            facts = prover.initial()
        assert written(facts) == sorted(line["state"])
        assert prover.is_terminal(facts) == line["terminal"]
        if line["terminal"]:
            assert [prover.score(facts, role) for role in prover.roles] == expected_scores(
                engine, line
            )
            continue
        legal = [written(prover.legal(facts, role)) for role in prover.roles]
        assert legal == [sorted(moves) for moves in by_role(engine, line["legal"])]
        if "does" in line:
            facts = prover.next(facts, read(engine, by_role(engine, line["does"])))


def circuit_views(game, states):
    """For each state: the legal moves of each role, whether it is terminal, and the scores."""
    outputs = game.view_tape.run(game.slices(states), len(states))
    for row in transpose(outputs, len(states)):
        bits = set(set_bits(row))
        legal = [[game.moves[move] for move in own if move in bits] for own in game.moves_of]
        position, scores = len(game.moves) + 1, []
        for possible in game.scores:
            scores.append(sum(score for bit, score in enumerate(possible, position) if bit in bits))
            position += len(possible)
        yield legal, len(game.moves) in bits, scores


def circuit_successors(game, states, joint_moves):
    numbers = [{game.moves[move]: move for move in own} for own in game.moves_of]
    chosen = [
        [own[move] for own, move in zip(numbers, joint, strict=True)] for joint in joint_moves
    ]
    return transpose(game.next_tape.run(game.slices(states, chosen), len(states)), len(states))


def check_circuit(engine, game, trace):
    states = [game.encode(frozenset(read(engine, line["state"]))) for line in trace]
    for line, (legal, terminal, scores) in zip(trace, circuit_views(game, states), strict=True):
        assert terminal == line["terminal"]
        if terminal:
            assert scores == expected_scores(engine, line)
        else:
            assert list(map(written, legal)) == [
                sorted(own) for own in by_role(engine, line["legal"])
            ]
    played = [index for index, line in enumerate(trace[:-1]) if trace[index + 1]["step"]]
    moves = [read(engine, by_role(engine, trace[index]["does"])) for index in played]
    after = circuit_successors(game, [states[index] for index in played], moves)
    assert after == [states[index + 1] for index in played]
