"""What our child processes need from their parent."""

from __future__ import annotations

import os
import sys


def child_environment() -> dict[str, str]:
    """For `python -P`, which then finds modules just where this process does."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
