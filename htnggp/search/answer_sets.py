"""Puts a circuit into clingo, and solves it in slices of time, so that others get their turns."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager

import clingo

from htnggp.budget import Budget
from htnggp.circuit.gates import NOT_A_GATE, Circuit, Wire

_FIRST_SLICE_SECONDS = 0.1
_SLICE_GROWTH = 1.3
_SECONDS_BETWEEN_LOOKS = 0.02
_BYTES_PER_ATOM = 4096  # of the memory limit; an atom takes about a tenth of that


class Program:
    """Takes rules while `building`, and solves them. A literal is an atom's signed number."""

    _backend: clingo.Backend

    def __init__(self, budget: Budget, seed: int) -> None:
        self._budget = budget
        options = ["--warn=none", "--configuration=trendy", f"--seed={seed % 2**31}"]
        self._control = clingo.Control(options)
        self._slice = _FIRST_SLICE_SECONDS
        self.room = budget.bytes // _BYTES_PER_ATOM
        with self.building():
            self.true = self._atom()
            self._backend.add_rule([self.true])

    @contextmanager
    def building(self) -> Iterator[None]:
        with self._control.backend() as self._backend:
            yield

    def _atom(self) -> int:
        self.room -= 1
        if not self.room % 4096:
            self._budget.check_clock()
        return self._backend.add_atom()

    def choice(self, condition: int) -> int:
        """A literal that may be true where the condition is."""
        if condition == -self.true:
            return condition
        self._backend.add_rule([atom := self._atom()], [condition], choice=True)
        return atom

    def forbid(self, *literals: int) -> None:
        self._backend.add_rule([], literals)

    def all_of(self, *literals: int) -> int:
        if -self.true in literals:
            return -self.true
        open_ones = [literal for literal in literals if literal != self.true]
        if len(open_ones) < 2:
            return open_ones[0] if open_ones else self.true
        self._backend.add_rule([atom := self._atom()], open_ones)
        return atom

    def any_of(self, *literals: int) -> int:
        return -self.all_of(*(-literal for literal in literals))

    def at_least(self, count: int, literals: Sequence[int]) -> int:
        self._backend.add_weight_rule([atom := self._atom()], count, [(one, 1) for one in literals])
        return atom

    def wire_up(
        self,
        circuit: Circuit,
        cone: Sequence[int],
        literals: dict[Wire, int],
        input_of: Callable[[int], int],
    ) -> None:
        """Give each wire of the cone a literal. `input_of` has that of an input node."""
        loop_end, latches = 0, []
        for node in cone:
            wire, a, b = 2 * node, circuit.left[node], circuit.right[node]
            if node <= circuit.inputs:
                literals[wire] = input_of(node) if node else -self.true
            elif a == NOT_A_GATE:
                literals[wire], loop_end = self._atom(), circuit.loops[node].end
                latches.append(node)
            elif node < loop_end:
                # `not not` would lose the least fixpoint, so each sign gets an atom of its own.
                literals[wire], literals[wire ^ 1] = self._atom(), self._atom()
                self._backend.add_rule([literals[wire]], [literals[a], literals[b]])
                self._backend.add_rule([literals[wire ^ 1]], [literals[a ^ 1]])
                self._backend.add_rule([literals[wire ^ 1]], [literals[b ^ 1]])
                continue
            else:
                literals[wire] = self.all_of(literals[a], literals[b])
            literals[wire ^ 1] = -literals[wire]
        for node in latches:
            self._backend.add_rule(
                [literals[2 * node]], [literals[circuit.loops[node].feedback[node]]]
            )

    def solve(
        self, goal: int, asked: Sequence[int], slices: int
    ) -> Generator[None, None, list[bool] | bool]:
        """Which of `asked` hold in a model of `goal`; or, with none, whether there can be none.

        It yields after each slice, with the solver at rest. What the solver has learned stays.
        """
        budget, answers = self._budget, []

        def read(model: clingo.Model) -> None:
            answers.append([model.is_true(literal) for literal in asked])

        for _ in range(slices):
            until = budget.seconds + self._slice
            with self._control.solve([goal], on_model=read, async_=True) as handle:
                while not handle.wait(_SECONDS_BETWEEN_LOOKS) and budget.seconds < until:
                    budget.check_clock()
                handle.cancel()
                is_impossible = bool(handle.get().unsatisfiable)
            if answers or is_impossible:
                return answers[0] if answers else True
            self._slice *= _SLICE_GROWTH
            yield
        return False
