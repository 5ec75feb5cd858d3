"""Seeded puzzles of any size, each as two GDL rule sheets that different authors might write.

    level = FAMILIES["ferry"].level(150, seed=3, encoding=1)

Within a family and an encoding, levels differ only in their static facts, `init` and goal.
"""

from families.family import ENCODINGS, Family, Level
from families.ferry import FERRY
from families.gripper import GRIPPER
from families.keys import KEYS
from families.lift import LIFT
from families.logistics import LOGISTICS

FAMILIES = {
    "ferry": FERRY,
    "gripper": GRIPPER,
    "lift": LIFT,
    "logistics": LOGISTICS,
    "keys": KEYS,
}

__all__ = ["ENCODINGS", "FAMILIES", "Family", "Level"]
