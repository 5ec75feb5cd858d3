"""Methods from a winning trace, by regressing each goal through its causal links.

As in HTN-Maker (Hogg, Muñoz-Avila and Kuter 2008) and teleoreactive logic programs (Nejati, Langley
and Könik 2006), there is a task for each kind of condition. The move that made one true gives a
method, and those of its conditions that also had to be achieved become subtasks. A move that no
link uses teaches nothing, and a step that only carries a thing along a map becomes a recursion.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from htnggp.analysis.action_model import ActionModel
from htnggp.analysis.invariants import Transitions
from htnggp.formats.gdl.keywords import TRUE
from htnggp.learning.methods.candidates import MethodCandidate
from htnggp.learning.methods.causes import Cause, cause_of
from htnggp.logic.clauses import is_atom, join, negate
from htnggp.logic.patterns import Values, free_variables, lifted, match, numbered, words_of
from htnggp.logic.terms import (
    Facts,
    Term,
    arguments,
    compound,
    format_term,
    name_of,
    signature,
    substitute,
    unused_name,
    variables,
)
from htnggp.model.tasks import After, Method, Precedence
from htnggp.refiners.routes import NEARER
from htnggp.refiners.stored_methods import as_subtask
from htnggp.refiners.tasks import ACHIEVE


class Trace(NamedTuple):
    """`states[n]` follows `n` moves."""

    states: Sequence[Facts]
    moves: Sequence[Term]

    def since(self, model: ActionModel, formula: Term, step: int) -> int:
        """The first state from which the formula stays as it is after `step` moves."""
        truth = model.world.holds(self.states[step], formula)
        while step and model.world.holds(self.states[step - 1], formula) == truth:
            step -= 1
        return step


class Taught(NamedTuple):
    """Methods of a lower `rank` are tried first. A candidate's counts its open choices."""

    method: Method
    rank: int
    candidate: MethodCandidate | None = None


def regress(
    model: ActionModel, trace: Trace, links: Iterable[tuple[int, Cause]], experiments: Transitions
) -> Iterator[Taught]:
    """The methods that a trace's `causal_links` teach. `experiments` show steps that it lacks."""
    steps, others = list[Cause](), list[tuple[int, Cause]]()
    obstacles: set[str] = set()  # each kind of condition that alone has held up some step
    for step, cause in links:
        before, after = trace.states[step : step + 2]
        if carrier := _carrier(model, cause, before, trace.moves[step], after):
            yield from _ride(model, _readable(cause), carrier)
        elif place := _place_left(model, cause, after):
            steps.append(cause := _readable(cause, place))
            awaited = _awaited(model, trace, step, cause)
            if len(awaited) > 1:
                yield from _step_towards(model, cause, awaited)
            else:
                obstacles.update(map(words_of, awaited))
        else:
            others.append((step, _readable(_particular(model, cause))))
    every_step = [*steps, *_untaken_steps(model, steps, experiments)]
    for cause in {(one.aim, one.move, *one.conditions): one for one in every_step}.values():
        yield from _step_towards(model, cause, [])
        for part in cause.conditions[1:]:
            yield from _step_towards(model, cause, [part]) if words_of(part) in obstacles else ()
    places = list(dict.fromkeys(cause.aim for cause in steps))
    yield from filter(None, (_candidate(model, trace, *link, places) for link in others))


def causal_links(
    model: ActionModel, trace: Trace, goals: Iterable[Term]
) -> Iterator[tuple[int, Cause]]:
    """Each move that the goals rest on, by its number, with what it made true and how."""
    pending = [(model.world.read(goal), len(trace.moves)) for goal in goals]
    done: set[tuple[Term, int]] = set()
    while pending:
        model.world.check()
        aim, step = pending.pop()
        if model.is_static(aim) or not model.world.holds(trace.states[step], aim):
            continue
        step = trace.since(model, aim, step) - 1
        if step < 0 or (aim, step) in done:
            continue
        done.add((aim, step))
        before, after = trace.states[step : step + 2]
        if cause := cause_of(model, aim, before, trace.moves[step], after):
            pending += [(substitute(part, cause.values), step) for part in cause.conditions]
            yield step, cause


def _readable(cause: Cause, first: Term | None = None) -> Cause:
    """With the operator's own names for variables, and `first` as the first condition."""
    conditions = sorted(cause.conditions, key=lambda part: part != first)
    names: Values = {}
    for name in variables(cause.move, cause.aim, *conditions):
        stem = name.partition(" ")[0].rstrip("?") or "?v"
        names[name] = unused_name(stem, names.values())
    return Cause(
        substitute(cause.aim, names),
        substitute(cause.move, names),
        [substitute(part, names) for part in conditions],
        {name_of(names[name]): value for name, value in cause.values.items() if name in names},
    )


def _linked(names: Iterable[str], atoms: Sequence[Term]) -> set[str]:
    """The variables, and those that a chain of the atoms ties to them."""
    found = set(names)
    for _ in atoms:
        for atom in atoms:
            found.update(variables(atom) if not found.isdisjoint(variables(atom)) else ())
    return found


def _place_left(model: ActionModel, cause: Cause, after: Facts) -> Term | None:
    """The fact that gave way to the aim, if a map ties the two and nothing else on it changed."""
    if signature(cause.aim) != TRUE:
        return None
    atoms = list(filter(is_atom, cause.conditions))
    ended = [one for one in atoms if not model.world.holds(after, substitute(one, cause.values))]
    alike = [one for one in ended if signature(one[-1]) == signature(cause.aim[1])]
    for old in alike:
        left, reached = set(variables(old)), set(variables(cause.aim))
        tied = _linked(left - reached, [atom for atom in atoms if atom not in ended])
        others = variables(*(atom for atom in ended if atom not in alike))
        if tied & (reached - left) and tied.isdisjoint(others):
            return old
    return None


def _carrier(
    model: ActionModel, cause: Cause, before: Facts, move: Term, after: Facts
) -> Term | None:
    """The new place of another thing, which took a step of its own and brought this one along."""
    if signature(cause.aim) != TRUE or not _grips(model, cause, after):
        return None
    aim = substitute(cause.aim, cause.values)
    for fact in sorted(after - before - {aim[1]}, key=str):
        if set(arguments(fact)).isdisjoint(arguments(aim[1])):
            continue
        own = cause_of(model, ("true", fact), before, move, after)
        if own and _place_left(model, own, after) and not _grips(model, own, after):
            return fact if _facts_in(own) < _facts_in(cause) else None
    return None


def _facts_in(cause: Cause) -> set[Term]:
    return {substitute(one, cause.values) for one in cause.conditions if signature(one) == TRUE}


def _grips(model: ActionModel, cause: Cause, after: Facts) -> list[Term]:
    """The changing facts about the aim's objects alone that a move needs and leaves true."""
    own = set(variables(cause.aim))
    return [
        part
        for part in cause.conditions
        if signature(part) == TRUE and not model.is_static(part) and own > set(variables(part))
        if model.world.holds(after, substitute(part, cause.values))
    ]


def _ride(model: ActionModel, cause: Cause, carrier: Term) -> Iterator[Taught]:
    """Take hold of the thing, and then bring its carrier to the place."""
    names = {cause.values[name]: name for name in variables(cause.aim)}
    if len(names) < len(variables(cause.aim)):  # equal values hide which argument is which
        return
    place = compound(name_of(carrier), *(names.get(one, one) for one in arguments(carrier)))
    own = set(variables(cause.aim)).difference(variables(place))
    needs = tuple(
        model.world.written(part)
        for part in cause.conditions
        if not model.is_static(part) and own.issuperset(free_variables(part))
    )
    travel = ACHIEVE[0], model.world.written(("true", place))
    order = frozenset(combinations(needs, 2))
    candidate = MethodCandidate(
        model.world.written(cause.aim), travel, (), needs, order, frozenset()
    )
    name = f"{words_of(cause.aim)}-with-{words_of(place)}"
    yield Taught(candidate.method().model_copy(update={"name": name}), 0, candidate)


def _awaited(model: ActionModel, trace: Trace, step: int, cause: Cause) -> list[Term]:
    """What a step needed beside its place and had to achieve, in the order that it did so."""
    changing = [part for part in cause.conditions[1:] if not model.is_static(part)]
    since = {part: trace.since(model, substitute(part, cause.values), step) for part in changing}
    return sorted(filter(since.get, changing), key=since.__getitem__)


def _untaken_steps(
    model: ActionModel, steps: Sequence[Cause], experiments: Transitions
) -> Iterator[Cause]:
    """Steps by other kinds of move, as where each direction has its own."""
    taken, kinds = {signature(one.move) for one in steps}, {signature(one.aim[1]) for one in steps}
    examples = {signature(move): (state, move, end) for (state, move), end in experiments.items()}
    for kind, (before, move, after) in examples.items():
        for fact in sorted(after - before, key=str) if kind not in taken else ():
            if signature(fact) not in kinds:
                continue
            cause = cause_of(model, ("true", fact), before, move, after)
            place = _place_left(model, cause, after) if cause else None
            if cause and place and not _carrier(model, cause, before, move, after):
                yield _readable(cause, place)


def _step_towards(model: ActionModel, cause: Cause, awaited: Sequence[Term]) -> Iterator[Taught]:
    """Achieve what is `awaited`, take one step that is nearer to the aim, and do the task again.

    A lone obstacle is only removed: that may lead elsewhere, so the next step is chosen anew. One
    that cannot come back is removed before setting out, wherever on the way it stands.
    """
    guards = [part for part in cause.conditions if part not in awaited]
    bound = set(variables(*filter(is_atom, guards)))
    if awaited and not bound.issuperset(free_variables(*cause.conditions)):
        return
    write = model.world.written
    here, there = write(cause.conditions[0]), write(cause.aim)
    places = ((part, f"?to-{number}") for number, part in enumerate(arguments(cause.aim[1]), 1))
    ends = (name if variables(part) else part for part, name in places)
    target = write(("true", compound(name_of(cause.aim[1]), *ends)))
    task, move = format_term((ACHIEVE[0], target)), name_of(cause.move)
    rank = len(awaited) - 2
    subtasks: list[Term] = [(ACHIEVE[0], write(part)) for part in awaited]
    if len(awaited) == 1:
        name, outcome = f"{words_of(awaited[0])}-first-for-{move}", write(awaited[0])
        guards.append(negate(awaited[0]))
        if _stays_true(model, awaited[0]) and _can_look_ahead(model, cause, guards[1:]):
            guards, rank = guards[1:], -3
    else:
        name, outcome = f"towards-{words_of(target)}-by-{move}", there
        subtasks.append(as_subtask(cause.move))
    method = Method(
        name=name,
        task=task,
        precondition=format_term(join("and", [*map(write, guards), (NEARER, here, there, target)])),
        subtasks=(*map(format_term, subtasks), task),
        constraints=(
            *(Precedence(before=index, after=index + 1) for index in range(len(subtasks))),
            After(nodes=(len(subtasks) - 1,), literal=format_term(outcome)),
        ),
    )
    yield Taught(method, rank)


def _stays_true(model: ActionModel, condition: Term) -> bool:
    """Whether no kind of fact behind it is both added and deleted."""
    effects = {(signature(one.fact), one.adds) for own in model.schemas for one in own.effects}
    return not any(
        {(kind, True), (kind, False)} <= effects for kind in model.facts_behind(condition)
    )


def _can_look_ahead(model: ActionModel, cause: Cause, guards: Sequence[Term]) -> bool:
    """Whether only one thing makes such steps, and the guards find them without it."""
    is_alone = len(model.world.solve(model.world.start, cause.conditions[:1], {})) == 1
    bound = set(variables(*filter(is_atom, guards)))
    return is_alone and bound.issuperset(free_variables(*cause.conditions))


def _open_choices(cause: Cause) -> list[str]:
    tied = _linked(variables(cause.aim), list(filter(is_atom, cause.conditions)))
    return [name for name in variables(cause.move) if name not in tied]


def _particular(model: ActionModel, cause: Cause) -> Cause:
    """Where the move had a free choice and took an object that is singled out, it always does."""
    constants: Values = {}
    tests = []
    for name in _open_choices(cause):
        test = model.singled_out.get(cause.values[name])
        if test and name_of(test) == "=":
            constants[name] = cause.values[name]
        elif test:
            tests.append(substitute(test, {"?it": name}))
    conditions = [substitute(part, constants) for part in [*cause.conditions, *tests]]
    conditions = list(dict.fromkeys(conditions))
    return cause._replace(move=substitute(cause.move, constants), conditions=conditions)


def _candidate(
    model: ActionModel, trace: Trace, step: int, cause: Cause, places: Sequence[Term]
) -> Taught | None:
    aim, move, conditions, values = cause
    begun = trace.since(model, substitute(aim, values), step)
    changing = [part for part in conditions if not model.is_static(part)]
    since = {part: trace.since(model, substitute(part, values), step) for part in changing}
    # A place can be walked to, and other subtasks may leave it: it is the last to be achieved.
    sites = [part for part in changing if any(match(one, part) is not None for one in places)]
    fixed = [one for one in conditions if since.get(one, 0) <= begun and one not in sites]
    known = _linked(variables(aim), list(filter(is_atom, fixed)))
    since |= {site: step + 1 for site in sites if known.issuperset(variables(site))}
    guards = [part for part in conditions if since.get(part, 0) <= begun]
    given = {name: values[name] for name in free_variables(aim)}
    needs, late = list[Term](), set[str]()
    for part in sorted((part for part in changing if part not in guards), key=since.__getitem__):
        # If other values would have served at the start, it only says how things stand.
        anchored = _linked(given, [one for one in guards if is_atom(one) and one != part])
        own = set(free_variables(part)) - anchored
        atoms = [*filter(is_atom, guards), part]
        if own and is_atom(part) and model.world.solve(trace.states[begun], atoms, given):
            guards.append(part)
            late |= own
        else:
            needs.append(part)
    bound = variables(aim, *filter(is_atom, guards))
    if not set(bound).issuperset(free_variables(move, *conditions)):
        return None
    write = model.world.written
    pairs = list(combinations(needs, 2))
    candidate = MethodCandidate(
        write(aim),
        as_subtask(move),
        tuple(write(part) for part in conditions if part in guards),
        tuple(map(write, needs)),
        frozenset((write(one), write(two)) for one, two in pairs),
        frozenset(write(part) for part in changing if since[part] <= begun),
        frozenset(late.difference(variables(*needs))),
        frozenset((write(one), write(two)) for one, two in pairs if since[one] == since[two]),
    )
    choices = [name for name in _open_choices(cause) if values[name] not in model.singled_out]
    is_about_one = bool(lifted(aim, numbered("?"))[1])  # its task names a constant
    return Taught(candidate.method(), 2 * len(choices) - is_about_one, candidate)
