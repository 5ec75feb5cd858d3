"""Operators to plan with where the experiments have not yet tried every kind of move."""

from __future__ import annotations

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.action_schemas import ANY_MOVE, ActionSchema, Effect
from htnggp.learning.operators.writing import operator_of
from htnggp.logic.patterns import match
from htnggp.logic.terms import name_of, signature, variables
from htnggp.model.operators import LearnedOperator


def assumed_operators(model: ActionModel) -> list[LearnedOperator]:
    """The learned operators, and the conjectures for each kind of move that was never made.

    On a large level a few experiments do not get far. The rules check any plan that rests on these.
    """
    known = {ANY_MOVE, *(signature(one.move) for one in model.schemas)}
    untried = [one for one in model.conjectures if not {one.move, signature(one.move)} & known]
    engine = model.world.engine
    return [
        *model.operators,
        *(operator_of(engine, name_of(one.move), _plain(one), (), 0, 0) for one in untried),
    ]


def _plain(schema: ActionSchema) -> ActionSchema:
    """An effect that deletes whatever fits a pattern is taken to delete the conditions that do."""
    fixed = {name: name for name in variables(schema.move, *schema.precondition)}
    effects = []
    for effect in schema.effects:
        pattern = "true", effect.fact
        if effect.adds or effect.conditions != (pattern,):
            effects.append(effect)
        else:
            fitting = (one for one in schema.precondition if match(pattern, one, fixed) is not None)
            effects += [Effect(one[1], False, ()) for one in fitting]
    return schema._replace(effects=tuple(effects))
