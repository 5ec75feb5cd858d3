"""An evaluation function from won and lost simulations (Świechowski and Mańdziuk 2012).

    weight = C * (its mean over won games - its mean over lost games) / its highest in any game

where "it" is an element's mean count over the states of one game. A game counts as won by a role
that scores above the middle of the scores that it was seen to get.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from htnggp.budget import Budget
from htnggp.errors import LimitError
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.learning.elements import Element, Elements, find_dynamic, find_varying
from htnggp.logic.terms import Term
from htnggp.worlds.simulator import LONGEST_PLAYOUT, Scores, Simulator, States

_FACTORS = {"table": 1.0, "column": 1.0, "dynamic": 0.2}  # C
_ENOUGH_SIMULATIONS = 16_384
_STATES_PER_SIMULATION = 500  # a guess, so that a limit on states leaves room for whole games


@dataclass(frozen=True)
class Evaluation:
    """`weights` has a value for each role. `centre` and `spread` describe the ends of games."""

    elements: Elements
    weights: dict[Element, Scores]
    simulations: int
    centre: Scores
    spread: Scores
    top_scores: Scores

    def worth(self, fact: Term) -> Sequence[float]:
        known = (self.weights[one] for one in self.elements.of(fact) if one in self.weights)
        return list(sum(known, np.zeros_like(self.centre)))

    def expected_scores(self, values: Scores) -> Scores:
        """Values on the scale of scores, and never quite at its ends."""
        deviations = (values - self.centre) / self.spread
        scores: Scores = self.top_scores / 2 * (1 + deviations / (1 + np.abs(deviations)))
        return scores


def learn_evaluation(simulator: Simulator, start: States, seed: int, budget: Budget) -> Evaluation:
    """Learn until the budget is spent or more play would add little. The simulator adopts it."""
    chance, elements = np.random.default_rng(seed % 2**64), Elements()
    census = _Census(simulator, elements)
    with suppress(LimitError):
        budget.report("finding what to count")
        find_varying(elements, simulator, start, chance, budget)
        find_dynamic(elements, simulator, start, chance, budget)
        budget.report("weighing won and lost games")
        while census.simulations < _ENOUGH_SIMULATIONS and not simulator.is_full:
            lanes = min(simulator.lanes, budget.states_left // _STATES_PER_SIMULATION + 1)
            census.simulate(np.repeat(start, max(1, lanes), axis=0), chance, budget)
    tops = np.array(simulator.top_scores, dtype=np.float64)
    unscaled = Evaluation(elements, census.weights(), census.simulations, 0 * tops, tops, tops)
    simulator.adopt(unscaled.worth)
    values = simulator.evaluate(np.array(census.endings or start))
    spread = np.where(values.std(axis=0) > 1e-9, values.std(axis=0), 1.0)
    return replace(unscaled, centre=values.mean(axis=0), spread=spread)


def _widened(counts: Scores, width: int) -> Scores:
    """The prover meets new facts as it goes, and so new elements."""
    missing = width - counts.shape[-1]
    return np.pad(counts, [(0, 0)] * (counts.ndim - 1) + [(0, missing)]) if missing else counts


class _Census:
    """For each role and score: how many games ended so, and the sum of their mean counts."""

    def __init__(self, simulator: Simulator, elements: Elements) -> None:
        self.simulations = 0
        self.endings: list[States] = []
        self._simulator = simulator
        self._elements = elements
        self._numbers: dict[Element, int] = {}
        self._numbers_of: dict[Term, list[int]] = {}
        self._facts: Sequence[Term] | None = None
        self._incidence = csr_array((1, 1))
        self._highest = np.zeros(0)
        self._games = np.zeros((len(simulator.top_scores), TOP_SCORE + 1))
        self._sums = np.zeros((*self._games.shape, 0))

    def _count(self, states: States) -> Scores:
        facts, held = self._simulator.holdings(states)
        if facts is not self._facts:
            for fact in (fact for fact in facts if fact not in self._numbers_of):
                self._numbers_of[fact] = [
                    self._numbers.setdefault(element, len(self._numbers))
                    for element in self._elements.of(fact)
                ]
            pairs = [(one, at) for at, fact in enumerate(facts) for one in self._numbers_of[fact]]
            cells = np.ones(len(pairs), np.float32), np.array(pairs, np.int64).reshape(-1, 2).T
            self._facts = facts
            self._incidence = csr_array(cells, shape=(len(self._numbers), len(facts)))
        counts: Scores = (self._incidence @ np.ascontiguousarray(held.T)).T
        return counts

    def simulate(self, states: States, chance: np.random.Generator, budget: Budget) -> None:
        totals: Scores = np.zeros((len(states), 0), order="F")
        for length in range(1, LONGEST_PLAYOUT):
            budget.check()
            counts = self._count(states)
            totals = _widened(totals, counts.shape[1]) + counts
            positions = self._simulator.look(states, budget)
            if (over := positions.is_over).any():
                self._record(states[over], totals[over] / length, positions.scores[over])
                states, totals = states[~over], totals[~over]
            if not len(states):
                return
            states = self._simulator.step(states, positions.random_moves(chance), budget)
        self.simulations += len(states)  # games without end teach nothing, but must not go on

    def _record(self, endings: States, means: Scores, scores: Scores) -> None:
        self.simulations += len(endings)
        self.endings.extend(endings[: max(0, 1024 - len(self.endings))])
        self._sums = _widened(self._sums, means.shape[1])
        self._highest = np.maximum(_widened(self._highest, means.shape[1]), means.max(axis=0))
        for role, own in enumerate(scores.T.astype(np.int64)):
            for score in np.unique(own):
                self._games[role, score] += np.count_nonzero(own == score)
                self._sums[role, score] += means[own == score].sum(axis=0)

    def weights(self) -> dict[Element, Scores]:
        sums, highest = (_widened(one, len(self._numbers)) for one in (self._sums, self._highest))
        gaps = np.zeros((len(self._numbers), len(self._games)))
        for role, games in enumerate(self._games):
            if len(seen := np.flatnonzero(games)) > 1:
                won = np.arange(TOP_SCORE + 1) > (seen[0] + seen[-1]) / 2
                in_won, in_lost = (
                    sums[role, at].sum(axis=0) / games[at].sum() for at in (won, ~won)
                )
                gaps[:, role] = in_won - in_lost
        return {
            element: _FACTORS[element.kind] * gaps[number] / highest[number]
            for element, number in self._numbers.items()
            if gaps[number].any()
        }
