"""Ground rules: every instance of the rules that can matter, with atoms as numbers."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, TimeoutExpired

from htnggp.budget import Check, never
from htnggp.children import describe_exit, start_python
from htnggp.circuit import grounding_process
from htnggp.circuit.asp import Vocabulary, write_program
from htnggp.circuit.ground_cache import CacheEntry
from htnggp.errors import LimitError
from htnggp.formats.gdl.rulebook import Rulebook
from htnggp.logic.clauses import Clause
from htnggp.logic.stratification import original
from htnggp.logic.terms import Term

MAX_GROUND_BYTES = 64 * 2**20
MAX_GROUNDING_SECONDS = 60
_MEMORY_PER_GROUND_BYTE = 25  # what the rules and their circuit take up in Python
_SMALLEST_CACHED_BYTES = 100_000  # clingo makes less in a few hundredths of a second
_SECONDS_BETWEEN_LOOKS = 0.004
_DISK_HINT = "the disk for temporary files (TMPDIR) may be full"

Body = tuple[int, ...]  # atoms, negative where negated


class GrounderError(LimitError):
    """The grounder crashed or was cut short, through no fault of the game."""


@dataclass(frozen=True)
class GroundRules:
    """The bodies of each atom. One with none is an input if it is `true` or `does`, or false."""

    bodies: dict[int, list[Body]]
    _names: dict[int, str]
    _vocabulary: Vocabulary

    def term(self, atom: int) -> Term | None:
        """The atom as the sheet would write it; None for a helper."""
        name = self._names.get(atom)
        return None if name is None else original(self._vocabulary.read(name))

    def instances(self, relation: str, arity: int) -> Iterator[tuple[int, Term]]:
        name = self._vocabulary.name(relation)
        for atom, text in self._names.items():
            if text.startswith(f"{name}(") if arity else text == name:
                yield atom, self._vocabulary.read(text)


def ground(
    rulebook: Rulebook,
    start: Collection[Term],
    own_goal: Sequence[Clause],
    memory: int,
    check: Check,
    meanwhile: Check = never,
) -> GroundRules:
    """Ground the rules in full, or take them from the cache.

    Raises `LimitError` if the game is too large, if the grounder fails, or when `check` does.
    """
    vocabulary = Vocabulary()
    program = write_program(rulebook, start, own_goal, vocabulary)
    largest = min(MAX_GROUND_BYTES, memory // _MEMORY_PER_GROUND_BYTE)
    entry = CacheEntry(program)
    if text := entry.read(largest):
        with suppress(ValueError):
            return _read_aspif(text, vocabulary, check)
    try:
        with tempfile.TemporaryDirectory(prefix="htnggp-") as folder:
            source, output = Path(folder, "game.lp"), Path(folder, "game.aspif")
            source.write_text(program, encoding="ascii")
            output.touch()
            _run_clingo(source, output, memory, largest, check, meanwhile)
            text = output.read_text(encoding="ascii")
        rules = _read_aspif(text, vocabulary, check)
    except OSError as error:
        raise GrounderError(f"the grounder could not run ({error}); {_DISK_HINT}") from error
    except ValueError as error:  # clingo does not notice when a write fails
        raise GrounderError(f"the grounder's output was cut short; {_DISK_HINT}") from error
    if len(text) >= _SMALLEST_CACHED_BYTES:
        entry.write(text)
    return rules


def _run_clingo(
    source: Path, output: Path, memory: int, largest: int, check: Check, meanwhile: Check
) -> None:
    script, limits = grounding_process.__file__, [str(memory), str(MAX_GROUNDING_SECONDS)]
    with (
        tempfile.TemporaryFile() as errors,
        start_python(script, source, output, *limits, stdout=DEVNULL, stderr=errors) as child,
    ):
        try:
            while child.returncode is None:
                with suppress(TimeoutExpired):
                    child.wait(_SECONDS_BETWEEN_LOOKS)
                check()
                if child.returncode is None:
                    meanwhile()
                if output.stat().st_size > largest:
                    raise LimitError(f"the ground rules take more than {largest / 2**20:.3g} MB")
        finally:
            child.kill()
        errors.seek(0)
        last_line = errors.read().decode(errors="replace").strip().splitlines()[-1:]
    if child.returncode == grounding_process.OUT_OF_MEMORY:
        raise LimitError(f"the grounder needs more than {memory // 2**20} MB")
    if child.returncode == grounding_process.OUT_OF_TIME:
        raise LimitError(f"the grounder needs more than {MAX_GROUNDING_SECONDS} s")
    if child.returncode:
        cause = ": ".join([describe_exit(child.returncode), *last_line])
        raise GrounderError(f"the grounder crashed ({cause})")


def _read_aspif(text: str, vocabulary: Vocabulary, check: Check) -> GroundRules:
    """Parse clingo's output. Raises `ValueError` unless all of it is there.

    Rules are `1 0 1 head 0 count literal...`, names are `4 length name count [atom]`, and the last
    line, and no other, is `0`.
    """
    if not text.endswith("\n0\n"):
        raise ValueError("the last line is missing")
    bodies: dict[int, list[Body]] = {}
    names: dict[int, str] = {}
    certain: list[str] = []
    for number, line in enumerate(text.splitlines()):
        if not number % 10_000:
            check()
        if line.startswith("1 0 1 "):
            _, _, _, head, _, _, *body = line.split()
            bodies.setdefault(int(head), []).append(tuple(map(int, body)))
        elif line.startswith("4 "):
            _, _, name, _, *condition = line.split()
            if condition:
                names[int(condition[0])] = name
            else:
                certain.append(name)
    # Facts come without a number. These numbers lie beyond any that clingo uses.
    for atom, name in enumerate(certain, 2**31):
        names[atom] = name
        bodies[atom] = [()]
    return GroundRules(bodies, names, vocabulary)
