"""Gives a tree to moves that a wider search found, by cutting them at subgoals and causal links."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from htnggp.analysis.causal_links import CausalLink, History
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.logic.terms import Term
from htnggp.model.shapes import Shape, Span
from htnggp.refiners.circuit_search import arrivals
from htnggp.refiners.finishing import without_empty_tasks
from htnggp.refiners.ground_tasks import GroundTasks
from htnggp.refiners.tasks import FINISH, WIN, achieve, agenda, of_moves, with_walks_folded

_LONGEST_UNCUT = 6  # moves
_SHORTEST_PIECE = 2
_MAX_CUTS = 4
_MAX_DEPTH = 3


def explain(ground: GroundTasks, path: Sequence[int]) -> Derivation:
    """A finished derivation of `win` by the path, at whose end one of the `ground.goals` holds."""
    world, game, end = ground.world, ground.space.game, len(path)
    cost, moves = world.budget.states, [game.moves[move] for move in path]
    states = accumulate(moves, world.step, initial=world.start)
    history = History(game, list(map(game.encode, states)), path)
    achieved: dict[int, list[Term]] = {}
    for goal in [goal for goal in ground.goals if history.holds(game.wire(goal), end)][:1]:
        for subgoal in ground.splitter.reasons(goal, lambda wire: history.holds(wire, end)):
            since = history.true_since(subgoal.wire, end)
            achieved.setdefault(since, []).append(ground.condition(subgoal))
    achieved.pop(0, None)
    tasks = {state: achieve(*achieved[state]) for state in sorted(achieved)}
    cutter = _Cutter(ground, history, moves)
    if len(tasks) < 2 and (end in tasks or not tasks):
        root = cutter.cut(WIN, 0, end, last=tasks.get(end, FINISH))
    else:
        tasks.setdefault(end, FINISH)
        pieces = [
            cutter.cut(tasks[last], first, last)
            for first, last in zip([0, *tasks], tasks, strict=False)
        ]
        root = Derivation(WIN, agenda(list(tasks.values())), list(enumerate(pieces)))
        root = without_empty_tasks(world, root)
    # The search was the root's own; only what lies below was cut out of it.
    assert root.refinement is not None
    root.refinement.origin, root.refinement.states = "searched", cost
    return root


class _Cutter:
    def __init__(self, ground: GroundTasks, history: History, moves: Sequence[Term]) -> None:
        self._world, self._facts = ground.world, ground.space.game.facts
        self._moves = moves
        self._arrivals = arrivals(ground, ground.world.start, moves)
        # A fact that waits longest for its use says most about why a move was made.
        links = (link for link in history.links() if link.made and link.used > link.made)
        self._links = sorted(links, key=lambda link: (link.made - link.used, link))

    def cut(
        self, task: Term, first: int, end: int, depth: int = 0, last: Term | None = None
    ) -> Derivation:
        """The moves from state `first` to state `end`. Their `last` piece completes the task."""
        cuts: dict[int, CausalLink] = {}
        for link in self._links if end - first > _LONGEST_UNCUT and depth < _MAX_DEPTH else ():
            is_apart = all(abs(link.made - cut) >= _SHORTEST_PIECE for cut in (first, end, *cuts))
            if first < link.made and link.used < end and is_apart and len(cuts) < _MAX_CUTS:
                cuts[link.made] = link
        if not cuts:
            whole = of_moves(task, self._moves[first:end], "explained")
            return whole if task == WIN else with_walks_folded(whole, self._arrivals[first:end])
        ends = [*sorted(cuts), end]
        facts: list[Term] = [("true", self._facts[cuts[cut].fact]) for cut in ends[:-1]]
        tasks = [*(achieve(self._world.written(fact)) for fact in facts), last or task]
        spans, literals = [], []
        for index, fact in enumerate(facts):
            user = next(later for later, state in enumerate(ends) if cuts[ends[index]].used < state)
            spans += [Span("after", (index,)), Span("between", (index,), (user,))]
            literals += [fact, fact]
        pieces = [
            self.cut(piece, start, stop, depth + 1)
            for piece, start, stop in zip(tasks, [first, *ends], ends, strict=False)
        ]
        network = MethodInstance("", Shape.chain(len(tasks), spans), tasks, literals, "explained")
        return Derivation(task, network, list(enumerate(pieces)))
