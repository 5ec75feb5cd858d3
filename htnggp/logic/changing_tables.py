"""A layer of facts that changes in place, so that its indexes need not be built again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from htnggp.logic.procedures import KNOWN, OPEN
from htnggp.logic.resolution import Lookup, Program, Tables, bucket_of
from htnggp.logic.terms import Term, arguments, is_variable, name_of, variables

Row = tuple[Term, ...]


class ChangingTables(Tables):
    """The first layer of a program. A change updates its indexes, and forgets its answers."""

    def __init__(self, program: Program, atoms: Iterable[Term]) -> None:
        super().__init__(program, program.static, ())
        self.atoms = set(atoms)
        self.facts[-1] = self.atoms
        # The indexes, by the function that they ask for in the last argument, or by None.
        self._indexes: defaultdict[Term | None, list[tuple[Lookup, dict[Row, dict[Row, None]]]]]
        self._indexes = defaultdict(list)
        self._answers: list[dict[Row, Any]] = []

    def __missing__(self, number: int) -> Any:
        accessor = self.program.accessors[number]
        if accessor.relation not in self.program.layer_of:
            return super().__missing__(number)
        if not isinstance(accessor, Lookup):
            self._answers.append(super().__missing__(number))
            return self[number]
        filed = accessor.build(list(self.atoms))
        self[number] = {key: dict.fromkeys(rows) for key, rows in filed.items()}
        self._indexes[accessor.bucket[1]].append((accessor, self[number]))
        return self[number]

    def toggle(self, atoms: Iterable[Term]) -> None:
        """Remove those of the atoms that are here, and add the others."""
        for atom in atoms:
            is_new = atom not in self.atoms
            (self.atoms.add if is_new else self.atoms.remove)(atom)
            for function in {None, bucket_of(atom)[1]}:
                for lookup, index in self._indexes[function]:
                    for key, (row,) in lookup.build([atom]).items():
                        if is_new:
                            index.setdefault(key, {})[row] = None
                        elif len(index[key]) > 1:
                            del index[key][row]
                        else:
                            del index[key]  # a key that is present means that a fact is
        for answers in self._answers:
            answers.clear()

    def rows(self, atom: Term) -> tuple[Row, Collection[Row]]:
        """The variables of a stored atom, with repeats, and what each fact has in their places."""
        key: list[Term] = []
        names: list[Term] = []

        def shape_of(term: Term) -> Term:
            if is_variable(term):
                names.append(term)
                return OPEN
            if not variables(term):
                key.append(term)
                return KNOWN
            return (name_of(term), *map(shape_of, arguments(term)))

        index = self[self.program.index_number(shape_of(atom))]
        return tuple(names), index.get(tuple(key), ())
