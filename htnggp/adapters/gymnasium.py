"""Any one-role game as a Gymnasium environment, with an action mask."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from htnggp.budget import Budget
from htnggp.circuit.readings import TERMINAL, score_in
from htnggp.circuit.tape import Tape
from htnggp.errors import IllegalMoveError, InputError, LimitError, missing_extra
from htnggp.files import FilePath
from htnggp.formats.gdl.scores import TOP_SCORE
from htnggp.logic.terms import format_term
from htnggp.planner.loading import load
from htnggp.planner.replay import puzzle_engine
from htnggp.search.steppers import CircuitStepper
from htnggp.worlds.game import Game
from htnggp.worlds.state import State

try:
    import gymnasium
except ImportError as error:
    raise missing_extra("Gymnasium", "gym") from error

__all__ = ["GameEnv"]

Bits = NDArray[np.int8]


class GameEnv(gymnasium.Env[Bits, np.int64]):
    """A one-role game as an environment. An action is an index into `moves`.

    An observation has a bit for each of `facts`. The reward is the score over 100, paid when the
    game ends. A dead end ends it with 0. An illegal action changes nothing and sets
    `info["illegal"]`. `info["action_mask"]` marks the legal ones.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 4}  # type: ignore[misc]

    def __init__(
        self, game: Game | FilePath, level: int | None = None, render_mode: str | None = None
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"unknown render mode {render_mode!r}", 'use "ansi"')
        self.game = game if isinstance(game, Game) else load(game, level)
        engine = puzzle_engine(self.game)
        ground = engine.ground(engine.prover.initial(), Budget.unlimited())
        if ground is None:
            raise LimitError(f"{self.game.name} has too many facts or moves to list them")
        if not ground.moves or not ground.facts:
            raise InputError(f"{self.game.name} has no moves, or no facts that change")
        self.render_mode = render_mode
        self.facts = tuple(map(format_term, ground.facts))
        self.moves = tuple(map(format_term, ground.moves))
        self.observation_space = gymnasium.spaces.MultiBinary(len(self.facts))
        self.action_space = gymnasium.spaces.Discrete(len(self.moves))
        self._ground = ground
        self._stepper = CircuitStepper(ground, Tape([], [], 1), lambda work: None)
        self._start = ground.encode(engine.prover.initial())
        self._enter(self._start, self._stepper.read(self._start))

    def _enter(self, state: int, reading: int) -> None:
        self._state = state
        self._legal = [] if reading & TERMINAL else self._stepper.legal([state])[0]

    @property
    def state(self) -> State:
        """The current state, as `htnggp.solve` takes it."""
        return State(self._ground.decode(self._state))

    def action_masks(self) -> Bits:
        """1 for each legal action. This is the name that maskable learners look for."""
        mask = np.zeros(len(self.moves), dtype=np.int8)
        mask[self._legal] = 1
        return mask

    def _observation(self) -> Bits:
        packed = np.frombuffer(self._state.to_bytes(len(self.facts) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(self.facts), bitorder="little").astype(np.int8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Bits, dict[str, Any]]:
        super().reset(seed=seed)
        self._enter(self._start, self._stepper.read(self._start))
        return self._observation(), {"action_mask": self.action_masks()}

    def step(self, action: np.int64 | int) -> tuple[Bits, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise IllegalMoveError(f"an action is a number below {len(self.moves)}, not {action!r}")
        reward, is_legal = 0.0, int(action) in self._legal
        if is_legal:
            state, reading = self._stepper.play([self._state], [int(action)])[0]
            self._enter(state, reading)
            reward = score_in(reading) / TOP_SCORE if reading & TERMINAL else 0.0
        info = {"action_mask": self.action_masks(), "illegal": not is_legal}
        return self._observation(), reward, not self._legal, False, info

    def render(self) -> Any:
        return "\n".join(self.state) if self.render_mode == "ansi" else None
