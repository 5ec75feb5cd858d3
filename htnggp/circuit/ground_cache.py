"""Clingo's ground rules on disk, under a digest of the program that they came from.

An entry is gzipped text, which is only ever parsed. Whatever goes wrong here counts as a miss.
"""

import gzip
import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from htnggp.errors import InputError
from htnggp.files import write_bytes

_SUFFIX = ".ground.gz"
_LARGEST_CACHE_BYTES = 256 * 2**20


class CacheEntry:
    """The place of one program's rules. `HTNGGP_CACHE` names the folder, or is `off`."""

    def __init__(self, program: str) -> None:
        digest = hashlib.sha256(program.encode()).hexdigest()
        folder = os.environ.get("HTNGGP_CACHE") or user_cache_path("htnggp")
        self._path = None if folder == "off" else Path(folder, digest + _SUFFIX)
        self._heading = f"htnggp-ground 1 {digest}\n"

    def read(self, largest: int) -> str | None:
        """The rules, if they are whole and have at most so many characters."""
        if self._path is None or not os.path.isfile(self._path):
            return None
        with suppress(OSError, EOFError, ValueError, zlib.error):
            with gzip.open(self._path, "rt", encoding="ascii") as stream:
                heading, rules = stream.read(len(self._heading)), stream.read(largest)
                if heading != self._heading or stream.read(1):  # the end holds the checksum
                    return None
            with suppress(OSError):
                os.utime(self._path)
            return rules
        return None

    def write(self, rules: str) -> None:
        if self._path is None:
            return
        with suppress(OSError, InputError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            data = gzip.compress((self._heading + rules).encode(), compresslevel=1)
            write_bytes(self._path, data)
            _drop_least_used(self._path.parent)


def _drop_least_used(folder: Path) -> None:
    entries = [(path.stat(), path) for path in folder.glob(f"*{_SUFFIX}")]
    size = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        size += status.st_size
        if size > _LARGEST_CACHE_BYTES:
            path.unlink()
