"""HDDL's method preconditions, after which other tasks may act before the method's first action.

The method gets an empty first subtask, `MARK`. In a plan, it sits where the precondition holds.
"""

from htnggp.model.tasks import Method, Precedence

MARK = ":precondition"  # no name in HDDL starts with a colon
MARK_METHOD = Method._trusted(name="holds", task=MARK, parameters={})


def with_mark(method: Method) -> Method:
    """The method with its mark, listed last so that the other subtasks keep their indexes."""
    size = len(method.subtasks)
    if method.precondition is None or not size:
        return method
    pairs = [*method.orderings(), *((size, index) for index in range(size))]
    constraints = (
        *(Precedence(before=before, after=after) for before, after in pairs),
        *(one for one in method.constraints if not isinstance(one, Precedence)),
    )
    return method.model_copy(
        update={"subtasks": (*method.subtasks, MARK), "constraints": constraints, "ordered": False}
    )
