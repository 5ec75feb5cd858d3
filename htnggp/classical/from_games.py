"""A game as a classical problem, by its learned operators and the rules of its views."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.goal_literals import goal_literals
from htnggp.classical.conditions import (
    Atom,
    Condition,
    Rule,
    UnsupportedError,
    atom_of,
    atoms_in,
    conjuncts,
    is_atom,
    read_atom,
    read_condition,
    text_of,
    written,
)
from htnggp.classical.problems import ClassicalProblem, actions_of
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, TERMINAL, TRUE
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import changes, read_formula
from htnggp.logic.terms import Signature, compound, parse_term, signature
from htnggp.model.library import Agenda
from htnggp.model.operators import LearnedOperator
from htnggp.model.tasks import Method
from htnggp.worlds.game_world import GameWorld


def game_problem(
    world: GameWorld,
    operators: Sequence[LearnedOperator],
    methods: Iterable[Method] = (),
    agenda: Agenda | None = None,
) -> ClassicalProblem:
    """The level as the operators see it, with the relations that these methods ask about.

    Events are left out, so a clock may run out unseen. Raises `UnsupportedError`.
    """
    model = ActionModel(world, operators)
    moves = [one for one in model.operators if one.move]
    goals = [one for one in goal_literals(model, world.start) if one != TERMINAL[0]]
    literals = [part for goal in goals for part in conjuncts(read_condition(goal))]
    relations = _Relations(model)
    for operator in moves:
        relations.add(read_condition(read_formula(operator.precondition)))
        for change in changes(read_formula(operator.effect)):
            relations.add(read_condition(change.condition))
    orders = [order.precondition for order in agenda.orders] if agenda else []
    for text in (*orders, *(method.precondition for method in methods)):
        for part in parts_of("and", read_formula(text)):
            with suppress(UnsupportedError):  # such a method is left out
                relations.add(read_condition(part))
    facts = sorted(read_atom(world.written(("true", fact))) for fact in world.start)
    actions = [
        action
        for one in moves
        for action in actions_of(one, parse_term(one.move or ""), {}, relations.views, facts)
    ]
    problem = ClassicalProblem(actions, relations.views, facts + relations.facts(), literals)
    events = (read_formula(one.effect) for one in model.operators if not one.move)
    ticking = {read_atom(change.atom)[0] for effect in events for change in changes(effect)}
    if not ticking.isdisjoint(relations.mentioned | problem.fluents):
        raise UnsupportedError("the moves depend on events")
    odd = [one for one in literals if atom_of(one)[0] not in problem.fluents or "?" in text_of(one)]
    if odd or not literals:
        raise UnsupportedError("the goal is not a list of facts that moves change")
    return problem


class _Relations:
    """The views and the static relations that some conditions rest on."""

    def __init__(self, model: ActionModel) -> None:
        self._world = model.world
        self._dependencies = model.world.engine.rulebook.dependencies
        self._changing = self._dependencies.resting_on([TRUE])
        self._hidden = self._dependencies.resting_on([DOES, *GAME_RELATIONS])
        self._static: set[Signature] = set()
        self.views: dict[str, list[Rule]] = {}
        self.mentioned: set[str] = set()

    def add(self, condition: Condition) -> None:
        for atom in atoms_in(condition):
            if atom[0] in self.mentioned or not is_atom(atom):
                continue
            self.mentioned.add(atom[0])
            relation = signature(written(atom))
            if relation == TRUE or relation not in self._dependencies.clauses:
                continue
            if relation not in self._changing:
                self._static |= self._dependencies.needed_by([relation])
            elif relation in self._hidden or self._dependencies.is_recursive(relation):
                raise UnsupportedError(f"the view `{relation[0]}` is recursive, or is about moves")
            else:
                self.views[atom[0]] = list(self._rules(relation))

    def _rules(self, relation: Signature) -> Iterator[Rule]:
        for clause in self._dependencies.clauses[relation]:
            body = read_condition(self._world.written(("and", *clause.atoms, *clause.tests)))
            self.add(body)
            yield Rule(read_atom(clause.head), conjuncts(body))

    def facts(self) -> list[Atom]:
        prover, found = self._world.engine.prover, list[Atom]()
        for name, arity in sorted(self._static):
            pattern = compound(name, *(f"?{number}" for number in range(arity)))
            if " " not in name:
                rows = prover.solutions(frozenset(), pattern, self._world.check)
                found += [read_atom(compound(name, *row)) for row in rows]
        return found
