"""What a plan costs: the rise in the problem's metric, which by default is `total-cost`."""

from __future__ import annotations

from collections.abc import Iterable

from htnggp.errors import InputError
from htnggp.logic.arithmetic import Number, fluents, linear_form, number_of, numeral
from htnggp.logic.formulas import changes, read_formula
from htnggp.logic.terms import Term, name_of, parse_term, signature, substitute
from htnggp.model.numerics import TOTAL_COST, TOTAL_TIME, Numerics
from htnggp.model.tasks import Operator

_INCREASE = "increase", 2


class Metric:
    """A metric is additive if it sums functions that actions only increase. Each action then has
    a cost of its own, which is never negative. Any other is evaluated in each state.

    `counters` are the functions that only the metric reads, which a search keeps out of states.
    """

    def __init__(self, text: str | None, numerics: Numerics) -> None:
        has_costs = TOTAL_COST in numerics.changed or TOTAL_COST in numerics.functions
        self.expression = parse_term(text) if text else TOTAL_COST if has_costs else None
        form = (linear_form(self.expression) if self.expression else None) or {}
        self.per_action: Number = 0
        if TOTAL_TIME not in numerics.functions and form.get(TOTAL_TIME, 0) > 0:
            self.per_action = form.pop(TOTAL_TIME)
        # The part that a state gives a value to.
        self.rest = substitute(self.expression or "0", {TOTAL_TIME: "0"} if self.per_action else {})
        self.weights = {name_of(term): weight for term, weight in form.items() if term != "1"}
        self.is_additive = bool(form or self.per_action) and all(
            (term in numerics.functions or term == TOTAL_COST) and weight >= 0
            for term, weight in form.items()
            if term != "1"
        )
        self.is_additive &= all(
            numerics.changed.get(name, set()) <= {"increase"} for name in self.weights
        )
        self.is_additive &= not numerics.has_effect_calls or self.weights.keys() <= {TOTAL_COST}
        self.weights = self.weights if self.is_additive else {}
        read = set(numerics.read)
        if self.expression and not self.is_additive:
            read.update(map(name_of, fluents(self.expression)))
        if any(one.takes_state for one in numerics.callbacks.values()):
            read.update(self.weights.keys() - {TOTAL_COST})
        self.read = read
        counted = (f for f in fluents(self.rest) if name_of(f) not in numerics.read)
        self.from_zero = {f for f in counted if name_of(f) in read & numerics.changed.keys()}
        self.from_zero |= {*self.weights, TOTAL_COST} & read
        self.counters = {*self.weights, TOTAL_COST} - read

    def cost(self, action: str, updates: Iterable[tuple[str, Term, Number]]) -> Number:
        """What an action adds to an additive metric. An update is (kind, fluent, amount)."""
        total = self.per_action
        for kind, name, amount in updates:
            if isinstance(name, str) and name in self.weights:
                if amount < 0 or kind != "increase":
                    how = f"a cost of {numeral(amount)}" if kind == "increase" else f"`{kind}`"
                    cure = "a cost is added, and is 0 or more"
                    raise InputError(f"the action `{action}` changes `{name}` by {how}", cure)
                total += self.weights[name] * amount
        return total

    def least(self, operator: Operator) -> Number:
        """A cost that no action of this operator is below. With no metric, each costs 1."""
        if self.expression is None:
            return 1
        effects = changes(read_formula(operator._whole_effect()))
        updates = [one.atom for one in effects if not one.is_conditional]
        amounts = [(one[1], number_of(one[2])) for one in updates if signature(one) == _INCREASE]
        return self.cost(operator.name, [("increase", f, n) for f, n in amounts if n is not None])
