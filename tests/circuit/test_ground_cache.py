import gzip
import os

import pytest
from commands import htnggp as command
from sheets import queens

import htnggp
from htnggp.budget import Budget
from htnggp.circuit import ground_cache, grounding
from htnggp.worlds.game import engine_of


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HTNGGP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(grounding, "_SMALLEST_CACHED_BYTES", 0)
    return tmp_path / "cache"


def rules_of(sheet):
    engine = engine_of(htnggp.Game(sheet))
    return engine.ground(engine.prover.initial(), Budget()).rules.bodies


def test_a_game_is_ground_once_whatever_its_comments(cache, monkeypatch):
    rules = rules_of(queens(4))
    assert rules != rules_of(queens(5))
    monkeypatch.delattr(grounding, "_run_clingo")
    assert rules_of("; the same game\n" + queens(4)) == rules


@pytest.mark.slow
def test_another_process_finds_the_entry(cache, monkeypatch):
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        command("analyze", "-", "--states", 10, stdin=queens(16))
    assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data[:-8] + bytes(8),
        lambda data: gzip.compress(gzip.decompress(data).replace(b"ground 1", b"ground 2")),
        lambda data: gzip.compress(gzip.decompress(data) + b"1 0 1 what\n"),
        lambda data: gzip.compress("é".encode()),
    ],
)
def test_a_damaged_entry_is_replaced(cache, damage):
    rules = rules_of(queens(4))
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert rules_of(queens(4)) == rules
    assert gzip.decompress(entry.read_bytes()) == gzip.decompress(whole)


def test_a_cache_that_cannot_be_written_costs_only_time(cache):
    cache.write_text("a file, where the folder should be")
    assert htnggp.solve(htnggp.Game(queens(4))).score == 100


def test_a_full_cache_drops_what_was_used_longest_ago(cache, monkeypatch):
    rules_of(queens(4))
    (old,) = cache.iterdir()
    os.utime(old, (0, 0))
    (cache / "notes.txt").write_text("not ours")
    monkeypatch.setattr(ground_cache, "_LARGEST_CACHE_BYTES", old.stat().st_size)
    rules_of(queens(3))
    assert not old.exists()
    assert sorted(path.suffix for path in cache.iterdir()) == [".gz", ".txt"]
