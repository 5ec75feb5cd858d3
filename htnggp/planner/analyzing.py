"""`analyze`: static analysis, then experiments, gathered in one report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from htnggp.analysis.achievers import Achievers
from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.dynamics import latches, subgames
from htnggp.analysis.invariants import AgentVariable
from htnggp.analysis.structure import Structure
from htnggp.analysis.subgoals import GroundGoals
from htnggp.analysis.winnability import winnability
from htnggp.budget import Budget, Progress, Signal, check_seed_and_jobs
from htnggp.circuit.ground_game import GroundGame, fact_of
from htnggp.errors import LimitError
from htnggp.heuristics.additive import relaxed_plan
from htnggp.heuristics.threats import Threats
from htnggp.learning.operators.entities import (
    Visits,
    find_avatar,
    influences,
    is_piece_moving,
    mobile_pieces,
)
from htnggp.learning.operators.learner import MAX_EXPERIMENTS, learn_operators
from htnggp.logic.terms import Term, format_term, name_of, signature
from htnggp.model.analysis import Analysis
from htnggp.model.plan import Stats
from htnggp.planner.shares import Share
from htnggp.worlds.engine import Engine
from htnggp.worlds.game import Game, engine_of
from htnggp.worlds.game_world import GameWorld

Fields = dict[str, Any]

_SHARE_FOR_WEIGHTS = 0.5


def analyze(
    game: Game,
    *,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    seed: int = 0,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Analysis:
    """Find the game's structure, and learn its operators by experiment.

    Limits are as in `solve`.
    """
    return analyze_within(Budget(time, states, memory, cancel, on_progress), game, seed)


def analyze_within(budget: Budget, game: Game, seed: int = 0) -> Analysis:
    check_seed_and_jobs(seed)
    fields: Fields = {"relations": {}, "directions": {}, "affordances": {}}
    notes: list[str] = []
    try:
        for found in _findings(engine_of(game), budget, seed, notes):
            fields.update(found)
    except LimitError as limit:
        notes.append(f"{limit}, so this report is incomplete")
    return Analysis(
        name=game.name, roles=game.roles, notes=tuple(notes), stats=Stats.of(budget), **fields
    )


def _written(terms: Iterable[Term]) -> list[str]:
    return [format_term(term) for term in terms]


def _findings(engine: Engine, budget: Budget, seed: int, notes: list[str]) -> Iterator[Fields]:
    start = engine.prover.initial(budget.check_clock)
    game = engine.ground(start, budget)
    budget.report("analysing the rules")
    structure = Structure(engine, game, budget.check_clock)
    yield (static := _static(structure))
    model, subgoals = None, list[Term]()
    if game is None:
        notes.append(
            "the rules do not ground, so counters, latches, subgames and subgoals are unknown"
        )
    else:
        yield _from_circuit(game, structure)
        subgoals = _subgoals(game, game.encode(start))
        yield {"subgoals": _written(map(engine.plain, subgoals))}
    if not structure.boards:
        notes.append("there is no board, so no entities were classified")
    if len(engine.rulebook.roles) > 1:
        notes.append("experiments need a one-role game, so there are no operators")
        yield {"weights": _weights(engine, game, budget, seed, notes)}
    else:
        world = GameWorld(engine, budget)
        operators, learner = learn_operators(
            engine, budget, seed, world, min(MAX_EXPERIMENTS, budget.states_left * 2 // 3)
        )
        notes += learner.notes
        yield {
            "operators": [operator for operator in operators if operator.move],
            "events": [operator for operator in operators if not operator.move],
        }
        model = ActionModel(world, operators)
        agent = model.invariants.agent
        for report, quantity in zip(static["quantities"], structure.quantities, strict=True):
            moves = influences(structure, quantity, world.experiments)
            is_reversed = structure.runs_downward(quantity, agent)
            report["raised_by"], report["lowered_by"] = moves[::-1] if is_reversed else moves
        if structure.boards:
            yield from _on_the_board(structure, world, agent, notes)
    verdict = winnability(game, game.encode(start), budget) if game else None
    if verdict is None:
        notes.append("the game was not exhausted, so its winnability is unknown")
    yield {"winnability": verdict}
    if model is not None:
        with suppress(LimitError):
            yield {"subgoals": _written(map(engine.plain, _by_threats(model, subgoals)))}


def _weights(
    engine: Engine, game: GroundGame | None, budget: Budget, seed: int, notes: list[str]
) -> Fields:
    from htnggp.learning.evaluation import learn_evaluation
    from htnggp.worlds.prover_simulator import simulator_of

    simulator = simulator_of(engine, game, seed, budget)
    with Share(budget, _SHARE_FOR_WEIGHTS) as part:
        found = learn_evaluation(simulator, simulator.encode(engine.prover.initial()), seed, part)
    notes.append(f"the weights come from {found.simulations:,} random games")
    return {
        format_term(name): [
            {"kind": element.kind, "element": element.name, "weight": round(weights[role], 5)}
            for element, weights in sorted(
                found.weights.items(), key=lambda pair: (-abs(pair[1][role]), pair[0])
            )
        ]
        for role, name in enumerate(engine.rulebook.roles)
    }


def _static(structure: Structure) -> Fields:
    return {
        "relations": {
            one.signature[0]: one.properties for one in structure.relations if one.properties
        },
        "coordinates": [
            {
                "relation": board.kind[0],
                "arguments": (board.axis + 1, board.axis + 2),
                "size": [
                    len(structure.values(board.kind, board.axis + offset)) for offset in (0, 1)
                ],
            }
            for board in structure.boards.values()
        ],
        "places": [{"relation": kind[0], "graph": graph[0]} for kind, graph in structure.places],
        "quantities": [
            {
                "relation": one.kind[0],
                "argument": one.position + 1,
                "losing": _written(one.losing),
                "winning": _written(one.winning),
            }
            for one in structure.quantities
        ],
        "piece_classes": list(map(_written, structure.piece_classes)),
    }


def _from_circuit(game: GroundGame, structure: Structure) -> Fields:
    facts = game.facts
    latched = set(map(fact_of, latches(game)))
    unlatched = {signature(fact) for number, fact in enumerate(facts) if number not in latched}
    parts = subgames(game, structure.counters)
    fields: Fields = {
        "counters": [
            {
                "relation": name_of(facts[own[0]]),
                "start": format_term(facts[own[0]]),
                "deadline": None if deadline is None else format_term(facts[deadline]),
                "steps": None if deadline is None else own.index(deadline),
            }
            for own, deadline in structure.counters
        ],
        "latches": sorted({name_of(fact) for fact in facts if signature(fact) not in unlatched}),
        "subgames": [
            {
                "relations": sorted({name_of(facts[fact]) for fact in own}),
                "facts": len(own),
                "moves": len(moves),
                "matters": matters,
            }
            for own, moves, matters in parts
            if len(parts) > 1
        ],
    }
    kinds = {signature(fact) for fact in facts}.intersection(structure.boards)
    if kinds:  # marks are never taken back; the blank that they replace never returns
        on_board = {index for index, fact in enumerate(facts) if signature(fact) in kinds}
        fields["style"] = "marking" if on_board <= latched else None
    return fields


def _subgoals(game: GroundGame, start: int) -> list[Term]:
    circuit, best = game.circuit.extension(), max(game.scores[0], default=None)
    goal = next((atom for score, atom in game.goal_atoms[0] if score == best), 0)
    way = GroundGoals(game, circuit).nearest_way(goal, circuit.truth(game.slices([start])))
    return [subgoal.formula for subgoal in way]


def _by_threats(model: ActionModel, goals: list[Term]) -> Iterator[Term]:
    """Each goal comes before those that would undo it, or bar the way to it."""
    plan, left = relaxed_plan(Achievers(model), model.world.start, goals), goals[:]
    while left:
        model.world.check()
        ranks = dict(zip(left, map(Threats(plan, left).rank, left), strict=True))
        yield from (first := [goal for goal in left if ranks[goal] == min(ranks.values())])
        left = [goal for goal in left if goal not in first]


def _on_the_board(
    structure: Structure, world: GameWorld, agent: AgentVariable | None, notes: list[str]
) -> Iterator[Fields]:
    mobile = mobile_pieces(structure, world.experiments)
    yield {"style": "piece-moving" if is_piece_moving(structure, world.experiments) else "marking"}
    avatar = find_avatar(structure, agent, world.experiments)
    if avatar is None:
        notes.append("no one piece is the player's, so no entities were classified")
        return
    yield {
        "avatar": format_term(avatar.piece),
        "directions": {format_term(move): way for move, way in avatar.directions.items()},
    }
    best = max(structure.game.scores[0], default=100) if structure.game else 100
    entities = Visits(structure, world, avatar, mobile, best).entities()
    yield {
        **{
            f"{role}s": _written(one.name for one in entities if one.role == role)
            for role in ("obstacle", "threat", "hazard", "resource", "exit")
        },
        "affordances": {format_term(one.name): one.affords for one in entities if one.affords},
    }
