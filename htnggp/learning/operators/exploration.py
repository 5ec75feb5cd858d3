"""The agenda of learning goals, and the walk through a game that pursues them.

The goals are to try each kind of action, to see each proposed effect happen, and to test each
condition in a near miss, where it alone is false. At each step the learner asks its own hypotheses
which move would settle most, and otherwise moves at random.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from htnggp.analysis.action_schemas import ANY_MOVE
from htnggp.learning.operators.hypotheses import Beliefs, Hypothesis, without
from htnggp.logic.terms import Facts, Term, signature
from htnggp.worlds.game_world import GameWorld

_MOVES_WEIGHED = 4
_QUESTIONS_WEIGHED = 6
_PATIENCE = 10  # draws of one doubt, after each run of which it waits a turn longer
_LONGEST_WALK = 300
_MAX_IDLE_STEPS = 5000  # through known transitions, after which the game is taken to be exhausted
_CHANCE_OF_RETURNING = 0.4  # to a state where a fact was first seen, and not to the start


class _Question(NamedTuple):
    """Does this effect happen at all? Or, does it happen without the condition in `doubt`?"""

    hypothesis: Hypothesis
    doubt: Term | None


class Explorer:
    """With `at_random`, it has no agenda: that is the baseline to compare with."""

    def __init__(
        self, world: GameWorld, beliefs: Beliefs, seed: int, at_random: bool = False
    ) -> None:
        self._world = world
        self._beliefs = beliefs
        self._chance = random.Random(seed)
        self._at_random = at_random
        self._observed: set[Facts] = set()
        self._facts = set(world.start)
        self._landmarks = [world.start]
        self._tried_kinds: set[object] = set()
        self._questions: dict[object, list[_Question]] = {}
        self._draws = Counter[_Question]()
        self._news = -1

    def experiments(self) -> Iterator[None]:
        """Yields after each new experiment."""
        world, beliefs = self._world, self._beliefs
        state, length, idle = world.start, 0, 0
        while idle < _MAX_IDLE_STEPS:
            idle += 1
            legal = world.legal(state)
            if legal is not None and state not in self._observed:
                self._observed.add(state)
                beliefs.observe_legal(state, legal)
                self._test_legality(state, legal)
            if not legal or length == _LONGEST_WALK:
                returns = not self._at_random and self._chance.random() < _CHANCE_OF_RETURNING
                state, length = (
                    self._chance.choice(self._landmarks) if returns else world.start,
                    0,
                )
                continue
            move, stakes = self._choose(state, legal)
            is_new = (state, move) not in world.experiments
            after = world.experiment(state, move)
            if is_new:
                idle = 0
                self._learn_from(state, move, after, stakes)
                yield
            state, length = after, length + 1

    def _learn_from(
        self, state: Facts, move: Term, after: Facts, stakes: dict[_Question, set[Term]]
    ) -> None:
        self._beliefs.observe_transition(state, move, after)
        self._tried_kinds.add(signature(move))
        for (hypothesis, doubt), facts in stakes.items():
            if doubt is not None and any(
                (fact in after) != hypothesis.claim.adds for fact in facts
            ):
                hypothesis.needed.add(doubt)
                self._beliefs.news += 1
        if not after <= self._facts:
            self._facts |= after
            self._landmarks.append(after)

    def _open_questions(self, kind: object, hypotheses: Sequence[Hypothesis]) -> list[_Question]:
        if self._news != self._beliefs.news:
            self._questions, self._news = {}, self._beliefs.news
        if kind not in self._questions:
            self._questions[kind] = [
                _Question(hypothesis, doubt)
                for hypothesis in hypotheses
                for doubt in (hypothesis.claim.conditions if hypothesis.seen else [None])
                if doubt not in hypothesis.needed
            ]
        questions = self._questions[kind]
        drawn = self._chance.sample(questions, min(len(questions), _QUESTIONS_WEIGHED))
        return [one for one in drawn if one.doubt is None or self._is_due(one)]

    def _is_due(self, question: _Question) -> bool:
        """A doubt that stays open is raised ever more seldom: most have no near miss at all."""
        self._draws[question] += 1
        draws = self._draws[question]
        return draws % (draws // _PATIENCE + 1) == 0

    def _at_stake(self, question: _Question, state: Facts, move: Term) -> set[Term]:
        """What the move would show: the facts or moves on which the two answers differ."""
        hypothesis, doubt = question
        predicted = set(hypothesis.predicts(state, move))
        if doubt is not None:
            rival = self._beliefs.hypothesis(without(hypothesis.claim, [doubt]))
            predicted = set(rival.predicts(state, move)) - predicted if rival else set()
        if hypothesis.claim.fact is None:
            return predicted
        return predicted - state if hypothesis.claim.adds else predicted & state

    def _test_legality(self, state: Facts, legal: Sequence[Term]) -> None:
        """A state shows all its legal moves, so these near misses cost no experiment."""
        for question in self._open_questions(None, self._beliefs.legality)[:2]:
            if question.doubt is not None and self._at_stake(question, state, ANY_MOVE).difference(
                legal
            ):
                question.hypothesis.needed.add(question.doubt)
                self._beliefs.news += 1

    def _choose(
        self, state: Facts, legal: Sequence[Term]
    ) -> tuple[Term, dict[_Question, set[Term]]]:
        untried = [move for move in legal if (state, move) not in self._world.experiments]
        if self._at_random or not untried:
            return self._chance.choice(legal), {}
        unknown = [move for move in untried if signature(move) not in self._tried_kinds]
        options = []
        for move in self._chance.sample(
            unknown or untried, min(len(unknown or untried), _MOVES_WEIGHED)
        ):
            questions = self._open_questions(signature(move), self._beliefs.about(move))
            stakes = {
                one: facts for one in questions if (facts := self._at_stake(one, state, move))
            }
            options.append((move, stakes))
        # An effect that was never seen counts for more than a condition that was never tested.
        return max(
            options, key=lambda option: sum(1 + 9 * (one.doubt is None) for one in option[1])
        )
