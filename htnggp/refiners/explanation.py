"""A tree for moves that a wider search found: cut them where subgoals and causal links begin."""

from __future__ import annotations

from collections.abc import Sequence

from htnggp.analysis.causal_links import CausalLink, History
from htnggp.analysis.subgoals import Regression, Subgoal
from htnggp.circuit.ground_game import GroundGame, fact_wire
from htnggp.htn.derivations import Derivation, MethodInstance
from htnggp.model.shapes import Shape, Span
from htnggp.refiners.tasks import FINISH, WIN, GameTask, achieve, agenda, of_moves

_LONGEST_UNCUT = 6  # moves
_SHORTEST_PIECE = 2
_MAX_CUTS = 4
_MAX_DEPTH = 3


def explain(
    game: GroundGame, goals: Sequence[int], states: Sequence[int], moves: Sequence[int], cost: int
) -> Derivation:
    """`goals` are the ground atoms that the play may have been after; one holds at its end."""
    history, end = History(game, states, moves), len(moves)
    regression = Regression(game, game.circuit)
    achieved: dict[int, list[Subgoal]] = {}
    for goal in [goal for goal in goals if history.holds(game.wire(goal), end)][:1]:
        for subgoal in regression.reasons(goal, lambda wire: history.holds(wire, end)):
            achieved.setdefault(history.true_since(subgoal.wire, end), []).append(subgoal)
    achieved.pop(0, None)
    tasks = {state: achieve(*achieved[state]) for state in sorted(achieved)}
    cutter = _Cutter(game, history, moves)
    if len(tasks) < 2 and (end in tasks or not tasks):
        root = cutter.cut(WIN, 0, end, last=tasks.get(end, FINISH))
    else:
        tasks.setdefault(end, FINISH)
        pieces = [
            cutter.cut(tasks[last], first, last)
            for first, last in zip([0, *tasks], tasks, strict=False)
        ]
        root = Derivation(WIN, agenda(list(tasks.values()), "explained"), list(enumerate(pieces)))
    # The search was the root's own; only what lies below was cut out of it.
    assert root.refinement is not None
    root.refinement.origin, root.refinement.states = "searched", cost
    return root


class _Cutter:
    def __init__(self, game: GroundGame, history: History, moves: Sequence[int]) -> None:
        self._game = game
        self._moves = moves
        # A fact that waits longest for its use says most about why a move was made.
        links = (link for link in history.links() if link.made and link.used > link.made)
        self._links = sorted(links, key=lambda link: (link.made - link.used, link))

    def cut(
        self, task: GameTask, first: int, end: int, depth: int = 0, last: GameTask | None = None
    ) -> Derivation:
        """The moves from state `first` to state `end`. Their `last` piece completes the task."""
        cuts: dict[int, CausalLink] = {}
        for link in self._links if end - first > _LONGEST_UNCUT and depth < _MAX_DEPTH else ():
            is_apart = all(abs(link.made - cut) >= _SHORTEST_PIECE for cut in (first, end, *cuts))
            if first < link.made and link.used < end and is_apart and len(cuts) < _MAX_CUTS:
                cuts[link.made] = link
        if not cuts:
            return of_moves(task, self._moves[first:end], "explained")
        ends = [*sorted(cuts), end]
        facts = [
            Subgoal(fact_wire(cuts[cut].fact), ("true", self._game.facts[cuts[cut].fact]))
            for cut in ends[:-1]
        ]
        tasks = [*map(achieve, facts), last or task]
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
