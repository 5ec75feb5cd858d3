"""The public test data, which lives outside the project, where HTNGGP_CORPUS points."""

import os
import sys
from pathlib import Path

os.environ["HTNGGP_CACHE"] = "off"  # every run pays for its own grounding


def corpus() -> Path:
    folder = os.environ.get("HTNGGP_CORPUS")
    if not folder:
        sys.exit("Set HTNGGP_CORPUS to the folder of public games; see docs/benchmarks.md.")
    return Path(folder)
