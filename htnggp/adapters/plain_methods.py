"""Rewrites what only htnggp can run, the agenda and `nearer`, as methods for any HTN planner.

The results are still in a library's spelling. What the agenda and `nearer` would have chosen is
left to the planner's search, with the likelier choice listed first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from htnggp.analysis.goal_literals import GOAL_LITERAL
from htnggp.errors import InputError
from htnggp.logic.clauses import is_atom, join, negate, parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.patterns import Values, existential, free_variables, lifted, numbered, words_of
from htnggp.logic.terms import (
    Term,
    arguments,
    compound,
    format_term,
    is_variable,
    name_of,
    parse_term,
    signature,
    substitute,
    variables,
)
from htnggp.model.library import Agenda, Entry, GoalOrder
from htnggp.model.tasks import Method
from htnggp.refiners.routes import is_nearer
from htnggp.refiners.tasks import ACHIEVE, WIN

_SHORT_ROUTE = 6  # steps; routes up to this length are tried shortest first


def flat_arguments(term: Term) -> tuple[Term, ...]:
    if is_variable(term) or not all(isinstance(part, str) for part in arguments(term)):
        cause = f"an HTN domain cannot express the nested term {format_term(term)}"
        raise InputError(cause, "flatten it in the rules, and learn again")
    return arguments(term)


def shape_of(formula: Term) -> tuple[Term, tuple[Term, ...]]:
    """The formula with a variable for each of its arguments, and those arguments."""
    # With a space before them, variables are lifted too.
    frozen: Values = {name: f" {name}" for name in free_variables(formula)}
    pattern, values = lifted(substitute(formula, frozen), numbered("?x"))
    return pattern, tuple(
        name_of(one).strip() for one in flat_arguments(("task", *values.values()))
    )


def uses_agenda(entry: Entry) -> bool:
    """Whether the entry is exported by its agenda. Methods of its own for `win` are preferred."""
    return entry.agenda is not None and not any(one.task == WIN for one in entry.methods)


def aim_of(method: Method) -> Term | None:
    """The condition that the method achieves, if its task is to achieve one."""
    task = parse_term(method.task)
    return task[1] if signature(task) == ACHIEVE else None


def finds_routes(method: Method) -> bool:
    return any(map(is_nearer, parts_of("and", read_formula(method.precondition))))


def own_methods(entry: Entry) -> list[Method]:
    """The entry's methods that the export is made from."""
    if entry.agenda is None:
        return list(entry.methods)
    ranked = [one for one in entry.methods if one.rank is not None and not uses_agenda(entry)]
    return [*ranked, *entry.unranked]


def plain_methods(entry: Entry, obstacles: Sequence[Method] = ()) -> list[Method]:
    """The entry's methods, with no need of an agenda or of `nearer`.

    `obstacles` are those of its methods that may open a route, whether or not a goal asks for it.
    """
    methods = own_methods(entry)
    steps = [one for one in methods if _is_step(one)]
    others = [_without_nearer(one) for one in methods if not _is_step(one)]
    if entry.agenda and uses_agenda(entry):
        return [*_ways_to_win(entry.agenda, others, steps, obstacles), *_routes(steps), *others]
    return [*others, *_routes(steps)]


def losses(entry: Entry) -> Iterator[str]:
    """A warning for each kind of knowledge that the plain methods do not carry."""
    if any(map(finds_routes, own_methods(entry))):
        yield (
            "an HTN domain cannot express `nearer`, so the planner must search for routes, and one "
            f"of more than {_SHORT_ROUTE} steps may wander"
        )
    if entry.agenda and not uses_agenda(entry):
        yield f"the agenda is left out, since the library has methods of its own for `{WIN}`"
    elif agenda := entry.agenda:
        parts = {
            "take the nearest goal first": True,
            "rank its tiers": len(agenda.tiers) > 1,
            "break ties": agenda.ties != "first",
            "know when enough is gathered": bool(agenda.gathering),
            "check more than one line of earlier goals": bool(agenda.orders),
        }
        lost = ", or ".join(part for part, is_lost in parts.items() if is_lost)
        yield (
            f"unlike the agenda, the methods for `{WIN}` cannot {lost}; so the planner must "
            "backtrack, and plans may be longer"
        )


def _method(name: str, task: Term, conditions: Sequence[Term], subtasks: Sequence[Term]) -> Method:
    return Method(
        name=name,
        task=format_term(task),
        parameters=dict.fromkeys(variables(*subtasks), "object"),
        precondition=format_term(join("and", conditions)) if conditions else None,
        subtasks=tuple(map(format_term, subtasks)),
    )


def _conditions(method: Method) -> list[Term]:
    return [one for one in parts_of("and", read_formula(method.precondition)) if not is_nearer(one)]


def _without_nearer(method: Method) -> Method:
    if not finds_routes(method):
        return method
    return method.model_copy(update={"precondition": format_term(join("and", _conditions(method)))})


def _is_step(method: Method) -> bool:
    return finds_routes(method) and bool(aim_of(method)) and method.subtasks[1:] == (method.task,)


def _routes(steps: Sequence[Method]) -> Iterator[Method]:
    """For each kind of place: arrive in one step, or two, and so on; or else step and try again."""
    tasks: dict[Term, str] = {}
    for method in steps:
        pattern, given = shape_of(parse_term(method.task)[1])
        step = compound(tasks.setdefault(pattern, f"step-for-{words_of(pattern)}"), *given)
        yield _method(method.name, step, _conditions(method), [parse_term(method.subtasks[0])])
    for place, name in tasks.items():
        word, task = words_of(place), (ACHIEVE[0], place)
        step, arrive = (compound(one, *variables(place)) for one in (name, f"confirm-{word}"))
        yield _method(f"{word}-holds", arrive, [place], [])
        for length in range(1, _SHORT_ROUTE + 1):
            yield _method(f"{word}-in-{length}", task, [], [*[step] * length, arrive])
        yield _method(f"{word}-further", task, [], [step, task])


def _ways_to_win(
    agenda: Agenda, methods: Sequence[Method], steps: Sequence[Method], obstacles: Sequence[Method]
) -> Iterator[Method]:
    """Stop if all goals hold; else gather, or achieve an open goal, or open a route; and go on."""
    turns = {name: turn for turn, tier in enumerate(agenda.tiers) for name in tier}
    methods = sorted(methods, key=lambda one: turns.get(one.name, -1))
    aims = (aim for one in (*methods, *steps) if (aim := aim_of(one)) and is_literal(aim))
    kinds = list(dict.fromkeys(shape_of(aim)[0] for aim in aims))
    unmet = [existential([(GOAL_LITERAL, goal), negate(goal)], ()) for goal in kinds]
    yield _method("all-goals-hold", WIN, [("not", one) for one in unmet], [])
    for method in methods:
        if method.name in agenda.gathering and (goal := aim_of(method)):
            yield from _gathering(method, _openness(goal, agenda.orders))
    for goal in kinds:
        name = f"settle-{words_of(goal)}"
        subtasks = [*_look_back(goal, agenda.orders), (ACHIEVE[0], goal), WIN]
        yield _method(name, WIN, _openness(goal, agenda.orders), subtasks)
    if agenda.orders:
        yield from _looking_back(agenda.orders)
        yield from _breaking_cycles(kinds, agenda.orders)
    for method in obstacles:
        task = parse_term(method.task)
        conditions = [*_conditions(method), negate(task[1])]
        yield _method(f"open-route-{method.name}", WIN, conditions, [task, WIN])


def _breaking_cycles(kinds: Sequence[Term], orders: Sequence[GoalOrder]) -> Iterator[Method]:
    """Where the orders form a cycle, so that every false goal waits, any of them may go first."""
    none_open: list[Term] = [("not", existential(_openness(goal, orders), ())) for goal in kinds]
    for kind in kinds:
        goal = substitute(kind, dict(zip(variables(kind), numbered("?y"), strict=False)))
        name, conditions = f"settle-{words_of(goal)}-out-of-order", _openness(goal, ())
        # Looking back never ends on a cycle, even where all the goals on it hold.
        is_next = join("and", list(_earlier_hold(goal, orders)))
        conditions += [] if is_next == "and" else [("or", is_next, join("and", none_open))]
        yield _method(name, WIN, conditions, [(ACHIEVE[0], goal), WIN])


def is_literal(condition: Term) -> bool:
    return is_atom(condition[1] if name_of(condition) == "not" else condition)


def _gathering(method: Method, openness: Sequence[Term]) -> Iterator[Method]:
    """Ways to do a chain up to its first move: where that needs no route, and then anywhere."""
    subtasks = list(map(parse_term, method.subtasks))
    routes = list(takewhile(lambda task: signature(task) == ACHIEVE, subtasks))
    move, conditions = subtasks[len(routes) :][:1], [*openness, *_conditions(method)]
    if routes:
        places = [task[1] for task in routes]
        yield _method(f"gather-here-{method.name}", WIN, [*places, *conditions], [*move, WIN])
    yield _method(f"gather-{method.name}", WIN, conditions, [*routes, *move, WIN])


def _openness(goal: Term, orders: Sequence[GoalOrder]) -> list[Term]:
    """The conditions that say: it is a goal, it is false, and the goals just before it hold."""
    return [(GOAL_LITERAL, goal), negate(goal), *_earlier_hold(goal, orders)]


def _earlier_hold(goal: Term, orders: Sequence[GoalOrder]) -> Iterator[Term]:
    for first, link in _earlier(goal, orders, "o"):
        yield "not", existential([*link, negate(first)], variables(goal))


def _earlier(
    goal: Term, orders: Sequence[GoalOrder], tag: str
) -> Iterator[tuple[Term, list[Term]]]:
    """Each kind of goal that comes just before this one, with the conditions that find it."""
    kind, given = shape_of(goal)
    for number, order in enumerate(orders, 1):
        whole: Term = "order", *map(read_formula, (order.first, order.then, order.precondition))
        apart: Values = {name: f"{name}-{tag}{number}" for name in variables(whole)}
        own_kind, own = shape_of(substitute(whole[2], apart))
        if own_kind != kind:
            continue
        values, tests = fitted(own, given)
        first, _, link = arguments(substitute(substitute(whole, apart), values))
        if shape_of(first)[0] == kind:  # no goal waits for itself
            same = [("=", a, b) for a, b in zip(shape_of(first)[1], given, strict=True) if a != b]
            tests.append(("not", join("and", same)))
        yield first, [(GOAL_LITERAL, first), *parts_of("and", link), *tests]


def _look_back(goal: Term, orders: Sequence[GoalOrder]) -> list[Term]:
    """The task that checks the goals further before this one, if any goal comes before it."""
    kind, given = shape_of(goal)
    is_ordered = any(_earlier(goal, orders, "o"))
    return [compound(f"confirm-before-{words_of(kind)}", *given)] if is_ordered else []


def _looking_back(orders: Sequence[GoalOrder]) -> Iterator[Method]:
    """A precondition cannot recurse, so empty tasks follow one line of earlier goals back."""
    for goal in dict.fromkeys(shape_of(read_formula(order.then))[0] for order in orders):
        [task], earlier = _look_back(goal, orders), list(_earlier(goal, orders, "e"))
        is_first = [("not", existential(link, variables(goal))) for _, link in earlier]
        yield _method(f"nothing-before-{words_of(goal)}", task, is_first, [])
        for first, link in earlier:
            name, conditions = f"{words_of(first)}-before-{words_of(goal)}", [*link, first]
            conditions += _earlier_hold(goal, orders)
            yield _method(name, task, conditions, _look_back(first, orders))


def fitted(own: Sequence[Term], given: Sequence[Term]) -> tuple[Values, list[Term]]:
    """Values for the variables among `own` arguments, and the equalities that must hold besides."""
    values: Values = {}
    tests: list[Term] = []
    for term, value in zip(own, given, strict=True):
        term = values.setdefault(name_of(term), value) if is_variable(term) else term
        tests += [("=", value, term)] if term != value else []
    return values, tests
