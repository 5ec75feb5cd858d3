"""Why planning failed, in the user's own names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from htnggp.htn.derivations import Obstacle
from htnggp.htn.instances import head_conditions
from htnggp.htn.lifted import ROOT_TASK, LiftedProblem, Task
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import free_variables, instantiate, normal_form, of_type, quantified
from htnggp.logic.terms import Term, arguments, format_term, is_variable, name_of, parse_term
from htnggp.model.domain import ROOT
from htnggp.model.plan import Failure
from htnggp.model.schemas import Schema


def failure_of(problem: LiftedProblem, obstacle: Obstacle) -> Failure:
    """What blocked the deepest attempt: its task, its method, and the condition that failed."""
    situation, facts = problem.situation, problem.facts
    facts.store.visit(obstacle.state)
    method = obstacle.refinement.method if obstacle.refinement else None
    kind, action, condition = "precondition", None, None
    if obstacle.kind == "action":
        action = problem.write(obstacle.subject)
        condition = situation.unmet_precondition(facts, problem.term(obstacle.subject))
    elif obstacle.kind == "task":
        schemas = problem.methods.get(obstacle.subject[0], ())
        if blocked := [(*_blocker(problem, one, obstacle.subject), one.name) for one in schemas]:
            _, condition, method = max(blocked, key=lambda found: found[0])
    else:
        is_last = obstacle.kind == "after" and obstacle.task == ROOT_TASK
        is_goal = is_last and problem.write(obstacle.subject) == situation.problem.goal
        kind = "goal" if is_goal else obstacle.kind
        condition = situation.first_false(facts, [problem.term(obstacle.subject)])
    if condition is not None and name_of(condition) == "exists" and not free_variables(condition):
        conjuncts = parts_of("and", condition[2])
        condition = _first_to_fail(problem, conjuncts, {}, quantified(condition))[1] or condition
    return Failure(
        task=problem.write(obstacle.task),
        method=None if obstacle.task == ROOT_TASK else method,
        action=action,
        kind=kind,
        condition=None if condition is None else format_term(condition),
        moves=obstacle.steps,
    )


def _blocker(problem: LiftedProblem, schema: Schema, task: Task) -> tuple[int, Term | None]:
    """How many conjuncts of a method's precondition can hold together, and the next."""
    for name, kind in schema.types.items():
        if not (problem.situation.members(kind) or problem.situation.numerics.is_used):
            return 0, of_type(name, kind)
    given, equalities = head_conditions(schema)
    sorts = [of_type(name, schema.types[name]) for name in given if name in schema.types]
    conjuncts = [*equalities, *sorts, *parts_of("and", schema.precondition)]
    binding = dict(zip(given, map(format_term, arguments(problem.term(task))), strict=True))
    passed, conjunct = _first_to_fail(problem, conjuncts, binding, schema.types)
    return passed - len(equalities) - len(sorts), conjunct


def _first_to_fail(
    problem: LiftedProblem,
    conjuncts: Sequence[Term],
    binding: dict[str, str],
    types: Mapping[str, str],
) -> tuple[int, Term | None]:
    """How many conjuncts hold together in the current state, and the next, with their values."""
    compiler, given = problem.compiler, list(binding)
    known = tuple(map(compiler.facts.number, binding.values()))
    tests: list[Term] = []
    for passed, conjunct in enumerate(conjuncts):
        tests += parts_of("and", normal_form(conjunct))
        wanted = [name for name in free_variables(("and", *tests)) if name not in given]
        sorts = [of_type(name, types[name]) for name in wanted]
        values = next(iter(compiler.join(given, wanted, [*sorts, *tests])(known)), None)
        if values is None:
            return passed, instantiate(conjunct, binding)
        objects = map(compiler.objects.__getitem__, values)
        binding = dict(zip([*given, *wanted], objects, strict=True))
    return len(conjuncts), None


def _empty_type(condition: Term) -> str | None:
    is_open = name_of(condition) == "sortof" and is_variable(condition[1])
    return format_term(condition[3]) if is_open else None


def describe(failure: Failure) -> str:
    when = {0: "at the start", 1: "after 1 move"}.get(failure.moves, f"after {failure.moves} moves")
    place = "the problem's own network" if failure.task == ROOT else f"task {failure.task}"
    if failure.method:
        place = f"method `{failure.method}` of {place}"
    if failure.kind == "goal":
        cause = f"the goal {failure.condition} is false"
    elif failure.kind != "precondition":
        cause = f"in {place}, the {failure.kind}-constraint {failure.condition} is false"
    elif failure.action and failure.condition:
        cause = f"in {place}, the action {failure.action} needs {failure.condition}, which is false"
    elif failure.action:
        cause = f"in {place}, the action {failure.action} does not apply"
    elif failure.condition and (kind := _empty_type(parse_term(failure.condition))):
        cause = f"no method applies: {place} needs an object of type `{kind}`, and there is none"
    elif failure.condition:
        cause = f"no method applies: {place} needs {failure.condition}, which is false"
    elif failure.method:
        cause = f"{place} cannot be completed"
    else:
        cause = f"no method of {place} applies or can be completed"
    return f"the deepest attempt stopped {when}: {cause}"
