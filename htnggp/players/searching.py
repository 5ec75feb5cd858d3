"""The strategies that search a game's tree, and the default's choice among them."""

from functools import partial

from htnggp.budget import Budget
from htnggp.learning.evaluation import Evaluation, learn_evaluation
from htnggp.logic.terms import Facts, Term
from htnggp.planner.shares import Share
from htnggp.players.alpha_beta import AlphaBeta
from htnggp.players.role_context import RoleContext
from htnggp.players.self_play import Chooser, best_by_self_play
from htnggp.players.uct import Playouts, Uct
from htnggp.worlds.simulator import Simulator, States

_CUTOFF = 6  # moves of a playout that is ended early
_SHARE_OF_MEMORY_FOR_TREE = 0.25
_SELF_PLAY_TREE_BYTES = 16 * 2**20


class SearchStrategy:
    """Plays by a tree search, which `chosen` names. For `default`, self-play picks it."""

    def __init__(self, context: RoleContext, name: str) -> None:
        self.chosen = "uct" if name == "default" else name
        self._context, self._name = context, name
        self._simulator: Simulator | None = None
        self._evaluation: Evaluation | None = None
        self._chooser: Chooser | None = None

    def prepare(self, facts: Facts, budget: Budget) -> None:
        simulator = self._context.simulator(facts, budget)
        state = simulator.encode(facts)
        chooser = self._ready(simulator, state, budget, 1.0 if self.chosen == "heuristic" else 0.5)
        if self._name == "default" and isinstance(chooser, Uct):
            with Share(budget, 0.1) as part:
                if chooser.search(state, part):
                    return
            self._learn(simulator, state, budget, 0.25)
            if self._evaluation is not None and self._evaluation.weights:
                make = partial(self._make, simulator, _SELF_PLAY_TREE_BYTES, budget)
                with Share(budget, 0.9) as part:
                    self.chosen = best_by_self_play(simulator, state, make, part)
            self._chooser = chooser if self.chosen == "uct" else None
            chooser = self._ready(simulator, state, budget, 0.5)
        if isinstance(chooser, Uct):
            chooser.search(state, budget)

    def choose(self, facts: Facts, budget: Budget) -> Term:
        simulator = self._context.simulator(facts, budget)
        state = simulator.encode(facts)
        chooser = self._ready(simulator, state, budget, 0.5)
        return simulator.move(chooser.choose(state, self._context.role, budget))

    def finish(self, facts: Facts) -> None:
        self._chooser = None

    def _ready(self, simulator: Simulator, state: States, budget: Budget, share: float) -> Chooser:
        """The chosen search on this simulator. Learning takes at most `share` of the budget."""
        if simulator is not self._simulator:
            self._simulator, self._chooser = simulator, None
            if self._evaluation is not None and simulator.lanes == 1:
                simulator.adopt(self._evaluation.worth)
            else:  # the circuit soon learns more than the prover did
                self._evaluation = None
        if self.chosen != "uct" and not (self._evaluation and self._evaluation.simulations):
            self._learn(simulator, state, budget, share)
            self._chooser = None
        if self._chooser is None:
            memory = int(budget.bytes * _SHARE_OF_MEMORY_FOR_TREE)
            self._chooser = self._make(simulator, memory, budget, self.chosen)
        return self._chooser

    def _learn(self, simulator: Simulator, state: States, budget: Budget, share: float) -> None:
        with Share(budget, share) as part:
            self._evaluation = learn_evaluation(simulator, state, self._context.seed, part)

    def _make(self, simulator: Simulator, memory: int, budget: Budget, name: str) -> Chooser:
        evaluation, seed = self._evaluation, self._context.seed
        if evaluation is None or not evaluation.weights or name == "uct":
            return Uct(simulator, Playouts(), memory, seed, budget)
        if name == "heuristic":
            return AlphaBeta(simulator, evaluation, seed)
        playouts = Playouts(evaluation, name == "guided", _CUTOFF if name == "cutoff" else None)
        return Uct(simulator, playouts, memory, seed, budget)
