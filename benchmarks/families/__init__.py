"""Seeded puzzles of any size, each as two GDL rule sheets that different authors might write.

    level = FAMILIES["ferry"].level(150, seed=3, encoding=1)

Within a family and an encoding, levels differ only in their static facts, `init` and goal.
"""

from families.blocks import BLOCKS
from families.family import ENCODINGS, Family, Level
from families.ferry import FERRY
from families.gripper import GRIPPER
from families.hanoi import HANOI
from families.keys import KEYS
from families.lift import LIFT
from families.lights_out import LIGHTS_OUT
from families.logistics import LOGISTICS
from families.river import RIVER
from families.rush_hour import RUSH_HOUR
from families.sliding_tiles import SLIDING_TILES
from families.spanner import SPANNER
from families.visit_all import VISIT_ALL

FAMILIES = {
    "ferry": FERRY,
    "gripper": GRIPPER,
    "lift": LIFT,
    "logistics": LOGISTICS,
    "keys": KEYS,
    "spanner": SPANNER,
    "visit-all": VISIT_ALL,
    "hanoi": HANOI,
    "sliding-tiles": SLIDING_TILES,
    "rush-hour": RUSH_HOUR,
    "lights-out": LIGHTS_OUT,
    "river": RIVER,
}

# The families in which methods that were learned on small levels should win large ones.
LEARNED = {
    "hanoi": HANOI,
    "gripper": GRIPPER,
    "ferry": FERRY,
    "lift": LIFT,
    "logistics": LOGISTICS,
    "spanner": SPANNER,
    "visit-all": VISIT_ALL,
    "keys": KEYS,
    "blocks": BLOCKS,
    "sliding-tiles": SLIDING_TILES,
}

__all__ = ["ENCODINGS", "FAMILIES", "LEARNED", "Family", "Level"]
