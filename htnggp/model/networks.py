"""A task network's order of execution, and the variables that its method binds."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import product

from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import ANY_TYPE, KEYWORDS, read_formula
from htnggp.logic.terms import name_of, parse_term, variables
from htnggp.model.faults import Fault, Owner
from htnggp.model.tasks import Between, Method, nodes_of


def execution_order(network: Method) -> list[int]:
    """The subtasks in an order that the constraints allow: as listed, if that is one."""
    orderings = network.orderings()
    for constraint in network.constraints:
        if isinstance(constraint, Between):
            orderings += product(constraint.start, constraint.end)
    if all(before < after for before, after in orderings):
        return list(range(len(network.subtasks)))
    sorter = TopologicalSorter(dict.fromkeys(range(len(network.subtasks)), ()))
    for before, after in orderings:
        sorter.add(after, before)
    return list(sorter.static_order())


def check_network(owner: Owner, place: str, network: Method) -> Iterator[Fault]:
    size = len(network.subtasks)
    for constraint in network.constraints:
        for node in nodes_of(constraint):
            if node >= size:
                cause = f"a {constraint.kind}-constraint names subtask {node}, but there are {size}"
                yield Fault(owner, place, None, cause, "count subtasks from 0")
                return
    try:
        execution_order(network)
    except CycleError as error:
        cycle = " before ".join(network.subtasks[index] for index in error.args[1])
        yield Fault(owner, place, None, f"the ordering is cyclic: {cycle}", "remove one of these")


def bound_variables(method: Method) -> dict[str, str]:
    """Each variable that the method may use, with its type."""
    conjuncts = parts_of("and", read_formula(method.precondition))
    binders = [part for part in conjuncts if name_of(part) not in KEYWORDS or name_of(part) == "="]
    return dict.fromkeys(variables(parse_term(method.task), *binders), ANY_TYPE) | method.parameters
