"""Makes tests/helpers a package here, so that benchmarks use the tests' levels and judges."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "tests" / "helpers")]
