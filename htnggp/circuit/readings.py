"""What a search learns about a state, packed in one word.

From the lowest bit up: whether the game is over, the score, whether the target holds, whether a
protected condition is broken, and the distance to the target.
"""

from htnggp.circuit.ground_game import SCORE_BITS

TERMINAL = 1
PROBE_SHIFT = 1 + SCORE_BITS
REACHED = 1 << PROBE_SHIFT
BROKEN = 2 << PROBE_SHIFT
DISTANCE_SHIFT = PROBE_SHIFT + 2
DISTANCE_BITS = 10

NOTABLE = TERMINAL | REACHED
FINAL = NOTABLE | BROKEN  # such a state is not searched beyond


def score_in(reading: int) -> int:
    return reading >> 1 & (1 << SCORE_BITS) - 1
