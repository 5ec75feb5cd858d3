"""The old tree, cut into stretches that each serve a subgoal, and set against the new subgoals.

What a stretch was for is read from the old play, not from its task's name. So searched, explained,
method and hand-written trees are all cut alike.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from htnggp.errors import InputError
from htnggp.logic.clauses import parts_of
from htnggp.logic.terms import Facts, Term, format_term, name_of, signature
from htnggp.model.tasks import After
from htnggp.model.tree import Node
from htnggp.planner.mending.old_play import OldPlay, OldTree, is_go_to
from htnggp.planner.mending.trial import Aim, Trial
from htnggp.planner.mending.walks import Walks
from htnggp.refiners.tasks import promise


@dataclass(frozen=True, eq=False)
class Chore:
    """Old `steps` under `parent`: one subtree, `node`, with any walk up to it; or loose moves.

    With no steps it is a new task. It makes `goals` true for good, or with None it wins. With no
    goals it prepares for later chores, unless it `is_free` to serve whichever goal it can: because
    all that it was for is `obsolete`, or because nothing tells what it was for.
    """

    parent: int
    goals: Aim = ()
    steps: range = range(0)
    node: int | None = None
    obsolete: tuple[Term, ...] = ()
    is_free: bool = False
    is_merged: bool = False

    @property
    def owner(self) -> int:
        return self.parent if self.node is None else self.node


class Survey:
    """The old plan in the light of the new `goals`. `states` are the old ones that are known."""

    def __init__(self, old: OldTree, play: OldPlay, trial: Trial) -> None:
        self.old = old
        self.goals = trial.puzzle.subgoals(trial.puzzle.start)
        self.walks = Walks(trial, play.states)
        self.states = play.states
        self._trial = trial
        self._since = {goal: self._true_since(goal) for goal in self.goals}
        self._obsolete: dict[Term, int] = {}
        if play.is_guessed and not trial.is_won(play.states[-1]):
            # Past the last goal that it met, the plan may not be doing what it was meant to.
            met = max((since or 0 for since in self._since.values()), default=0)
            self.states = play.states[: met + 1]
        elif play.has_other_rules and self.goals:
            self._obsolete = dict(self._find_obsolete(play))
        self._changes = [self.walks.scenery(a ^ b) for a, b in pairwise(self.states)]
        self._cuts = {since for since in (*self._since.values(), *self._obsolete.values()) if since}

    def _true_since(self, condition: Term) -> int | None:
        since = len(self.states)
        while since and self._trial.holds(self.states[since - 1], condition):
            since -= 1
        return since if since < len(self.states) else None

    def _find_obsolete(self, play: OldPlay) -> Iterator[tuple[Term, int]]:
        """Facts that no new goal needs, and that the old goal did, or that a new goal forbids."""
        end = self.states[-1]
        met = tuple(goal for goal, since in self._since.items() if since is not None)
        unmet = [goal for goal in self.goals if goal not in met]
        for fact in sorted(self.walks.timeless(end), key=format_term):
            since, without = self._true_since(("true", fact)), end - {fact}
            if not since or not self._trial.meets(without, met):
                continue
            if any(self._trial.holds(without, goal) for goal in unmet) or play.was_needed(fact):
                yield ("true", fact), since

    def knows(self, step: int) -> bool:
        """Whether the old state before this step is known."""
        return step < len(self.states)

    def is_walk(self, step: int) -> bool:
        return self.knows(step + 1) and self.walks.is_walk(*self.states[step : step + 2])

    def gains(self, steps: range) -> tuple[Term, ...]:
        """What the steps made true, apart from where the player stands."""
        if not self.knows(steps.stop):
            return ()
        return _conditions(self.walks.scenery(self.states[steps.stop] - self.states[steps.start]))

    def legacy(self, steps: range) -> tuple[Term, ...]:
        """Those of the gains that later steps went on to use up."""
        later = self.touched(range(steps.stop, len(self.states)))
        return tuple(gain for gain in self.gains(steps) if gain[1] in later)

    def touched(self, steps: range) -> Facts:
        return frozenset().union(*self._changes[steps.start : steps.stop])

    def stated_aim(self, node: int) -> tuple[Term, ...]:
        """What the task's name and its parent's constraints say is true after it."""
        tree = self.old.tree
        texts = [promise(tree[node])] + [
            constraint.literal
            for constraint in tree[self.old.parent.get(node, node)].constraints or ()
            if isinstance(constraint, After) and constraint.nodes == (node,)
        ]
        parts: list[Term] = []
        for text in filter(None, texts):
            with suppress(InputError):
                parts += parts_of("and", self._trial.puzzle.engine.condition(text))
        return tuple(dict.fromkeys(parts))

    def chores(self) -> Iterator[Chore]:
        """In the order of their moves."""
        old = self.old
        first, parent = 0, old.root  # of the loose moves so far
        for node in self._units():
            steps, above = old.steps[node.id], old.parent[node.id]
            is_loose = node.step is not None or is_go_to(node)
            is_lead_in = all(map(self._is_on_foot, range(first, steps.start)))
            if first < steps.start and not is_lead_in and (above != parent or not is_loose):
                yield self._chore(parent, range(first, steps.start), None)
                first = steps.start
            parent = above
            if not is_loose or steps.stop == len(old.moves) or self._cuts_within(steps):
                yield self._chore(parent, range(first, steps.stop), None if is_loose else node.id)
                first = steps.stop

    def _is_on_foot(self, step: int) -> bool:
        return self.is_walk(step) or is_go_to(self.old.tree[self.old.parent[self.old.leaf[step]]])

    def _cuts_within(self, steps: range) -> int:
        return sum(steps.start < cut <= steps.stop for cut in self._cuts)

    def _units(self) -> list[Node]:
        """The largest subtrees that serve at most one subgoal."""
        old = self.old
        units, pending = [], old.tree.children(old.tree[old.root])
        while pending:
            self._trial.budget.check_clock()
            node = pending.pop()
            steps, children = old.steps[node.id], old.tree.children(node)
            tasks = sum(child.step is None and not is_go_to(child) for child in children)
            may_serve_more = not self.knows(steps.stop) and tasks and not self.stated_aim(node.id)
            if self._cuts_within(steps) > 1 or may_serve_more or not old.is_block(node.id):
                pending += children
            elif steps:
                units.append(node)
        return sorted(units, key=lambda node: old.steps[node.id].start)

    def _chore(self, parent: int, steps: range, node: int | None) -> Chore:
        def within(times: Sequence[tuple[Term, int | None]]) -> tuple[Term, ...]:
            return tuple(goal for goal, since in times if since and since - 1 in steps)

        goals, obsolete = within([*self._since.items()]), within([*self._obsolete.items()])
        if obsolete:  # that something left on its way to an obsolete goal is no reason to keep it
            goals = tuple(goal for goal in goals if name_of(goal) != "not")
        is_blind = False
        if not self.knows(steps.stop):
            stated = () if node is None else self.stated_aim(node)
            goals += tuple(part for part in stated if part in self._since and part not in goals)
            kinds = set(map(_kind, self.goals))
            obsolete = tuple(part for part in stated if part not in goals and _kind(part) in kinds)
            is_blind = not stated
        is_free = not goals and (bool(obsolete) or (is_blind and bool(self.goals)))
        chore = Chore(parent, goals, steps, node, obsolete, is_free)
        is_ending = steps.stop == len(self.old.moves) and not goals and not is_free
        return replace(chore, goals=None) if is_ending else chore

    def passed(self, step: int) -> dict[int, str]:
        """Why each task loses its moves before this step, by node."""
        return {
            chore.owner: "play is already past "
            + ("it" if chore.steps.stop <= step else f"old move {step}")
            for chore in self.chores()
            if chore.steps.start < step
        }

    def resumption(self, state: Facts, executed: int) -> int:
        """The old step that is the shortest walk away, or else is most like the state.

        Of equals, it is the nearest to `executed`.
        """
        walks, scenery = self.walks, self.walks.scenery(state)
        steps = sorted(range(len(self.states)), key=lambda step: -abs(step - executed))
        by_place = {
            walks.place(self.states[step]): step
            for step in steps
            if walks.scenery(self.states[step]) == scenery
        }
        for _, there in walks.spread(state) if by_place else ():
            if walks.place(there) in by_place:
                return by_place[walks.place(there)]

        def unlikeness(step: int) -> tuple[int, int, int]:
            changed = self.walks.timeless(self.states[step] ^ state)
            return len(self.walks.scenery(changed)), len(changed), abs(step - executed)

        return min(range(len(self.states)), key=unlikeness)


def _conditions(facts: Facts) -> tuple[Term, ...]:
    return tuple(("true", fact) for fact in sorted(facts, key=format_term))


def _kind(condition: Term) -> object:
    return signature(condition[1] if signature(condition) == ("true", 1) else condition)
