"""Shares memory among the pools of one game. One pool may take what the others leave."""

from __future__ import annotations

import threading
from weakref import WeakSet

_BYTES_FOR_THE_REST = 12 * 2**20  # operators, wires and compiled tests, which no pool counts
_SHARE_FOR_POOLS = 0.7
_SHARE_FOR_ONE = 0.6
_SHARE_FOR_ANY = 0.02  # so that a new search can always begin


class Allowance:
    """Hands out claims, each of which ends with its pool. `set_aside` bytes are not for pools."""

    def __init__(self, memory: int) -> None:
        self.set_aside = min(_BYTES_FOR_THE_REST, memory // 2)
        self._memory = memory
        self._claims: WeakSet[Claim] = WeakSet()
        self._lock = threading.Lock()

    def claim(self) -> Claim:
        claim = Claim(self, int((self._memory - self.set_aside) * _SHARE_FOR_ONE))
        with self._lock:
            self._claims.add(claim)
        return claim

    def left_for(self, claim: Claim) -> int:
        with self._lock:
            taken = sum(other.taken for other in self._claims if other is not claim)
        memory = self._memory - self.set_aside
        return int(max(memory * _SHARE_FOR_ANY, memory * _SHARE_FOR_POOLS - taken))


class Claim:
    """One pool's share. `taken` is the most that it has held, since it never gives memory back."""

    def __init__(self, allowance: Allowance, most: int) -> None:
        self.most = most
        self.taken = 0
        self._allowance = allowance

    def capacity(self, nodes: int, bytes_per_node: int) -> int:
        self.taken = max(self.taken, nodes * bytes_per_node)
        return max(self.taken, min(self.most, self._allowance.left_for(self))) // bytes_per_node
