import compileall
import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import htnggp
from htnggp.search import space

os.environ["GTPYHOP_QUIET"] = "true"
os.environ["HTNGGP_CACHE"] = "off"

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_sessionstart():
    # Under PYTHONDONTWRITEBYTECODE, each of hundreds of commands would compile the package anew.
    compileall.compile_dir(Path(htnggp.__file__).parent, quiet=2)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also the tests that take several seconds")
    parser.addoption("--whole-corpus", action="store_true", help="every trace, not a fixed sample")
    parser.addoption("--rewrite-golden", action="store_true", help="store plans in tests/golden")


def pytest_runtest_setup(item):
    is_asked_for = item.config.getoption("--slow") or item.config.getoption("--whole-corpus")
    if item.get_closest_marker("slow") and not is_asked_for:
        pytest.skip("it takes several seconds: --slow runs it")


def pytest_collection_finish():
    # As the command does: with thousands of tests in memory, each full collection is slow.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("HTNGGP_CORPUS"):
        pytest.skip("HTNGGP_CORPUS does not point at the public games")
    return Path(os.environ["HTNGGP_CORPUS"])


@pytest.fixture(params=["plain", "native"])
def pools(request, monkeypatch):
    """Run a test on the pure Python pools, then on the compiled ones."""
    monkeypatch.setattr(space, "_PLAIN_WORK", -1 if request.param == "native" else float("inf"))
