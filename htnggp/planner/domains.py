"""Plans and learns in a domain. A problem with a goal and no tasks is classical, as in PDDL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from math import inf
from typing import Any

from htnggp.budget import Budget, Progress, Signal
from htnggp.classical.conditions import UnsupportedError
from htnggp.classical.from_domains import domain_problem, move_of
from htnggp.classical.problems import ClassicalProblem
from htnggp.classical.recall import by_methods
from htnggp.errors import IllegalMoveError, InputError, LimitError
from htnggp.formats import classical_gdl
from htnggp.htn.conformance import verify
from htnggp.htn.derivations import Derivation, actions_of
from htnggp.htn.planning import decompose
from htnggp.learning.chains.course import Course
from htnggp.learning.chains.records import learned_chains
from htnggp.learning.entries import Experience
from htnggp.learning.library import Library, contents_of
from htnggp.logic.arithmetic import plain
from htnggp.logic.formulas import changes, leaves, read_formula
from htnggp.logic.terms import Term, format_term, parse_term, signature
from htnggp.model.domain import Domain, Problem
from htnggp.model.library import Entry
from htnggp.model.operators import Evidence, LearnedOperator
from htnggp.model.plan import Failure, Plan, Stats
from htnggp.model.situation import Situation
from htnggp.planner.courses import Enrolment
from htnggp.planner.numeric_goals import GoalSearch, without_costs
from htnggp.planner.recalling import why_not_recalled
from htnggp.planner.solving import solve_within
from htnggp.planner.studies import Studies, Study
from htnggp.refiners.finishing import game_tree
from htnggp.refiners.tasks import WIN, of_moves
from htnggp.worlds.game import Game

_SHARE_FOR_METHODS = 0.6  # of the budget, where search can take over
_SHARE_FOR_LEARNING, _STATES_FOR_LEARNING = 0.2, 300_000
_SHARE_FOR_PROOF, _FOR_SHORTENING = 0.92, (0.1, 3000)
_UNREACHABLE = "no sequence of actions reaches the goal"
_NUMERIC = "methods are not learned where conditions or effects have numbers or callbacks"


def plan(
    domain: Domain,
    problem: Problem,
    *,
    library: Library | None = None,
    search: bool = True,
    optimal: bool = False,
    time: float | None = None,
    states: int | None = None,
    memory: int | None = None,
    cancel: Signal | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Plan:
    """Plan for a problem's tasks, as `htn.plan` does, or if it has none, for its goal.

    For a goal, the methods in `library` are tried first, and without `search`, only they are. The
    limits are those of `solve`.
    """
    budget = Budget(time, states, memory, cancel, on_progress)
    return plan_within(budget, domain, problem, library, search, optimal)


def plan_within(
    budget: Budget,
    domain: Domain,
    problem: Problem,
    library: Library | None,
    search: bool,
    optimal: bool,
) -> Plan:
    if not isinstance(domain, Domain):
        cure = "for a domain in Python, use `htnggp.htn.plan`"
        raise InputError(f"expected a Domain and a Problem, not {type(domain).__name__}", cure)
    if not (isinstance(problem, Problem) and problem._is_classical()):
        if library is not None or not search:
            cause = "a library's methods are for a problem with a goal and no tasks"
            raise InputError(cause, "this one is planned by its domain's methods, so leave it out")
        return decompose(budget, domain, problem, optimal=optimal)
    if not search and (library is None or optimal):
        cause = "only a search can prove a plan optimal" if library else "only methods can then win"
        raise InputError(f"search is off, and {cause}", "give a library, and leave --optimal out")
    situation = Situation(domain, problem)
    if situation.numerics.is_used or problem.metric:
        return _NumericPlanner(budget, situation, library).plan(search, optimal)
    return _ClassicalPlanner(budget, situation, library).plan(search, optimal)


def entry_of(domain: Domain) -> Entry:
    """A library's entry for the domain, with its operators as they are given, and no method."""
    operators = tuple(
        LearnedOperator(
            **dict(one), move=format_term(move_of(one)), evidence=Evidence(experiments=0)
        )
        for one in domain.operators
    )
    atoms = [atom for one in operators for atom, _ in leaves(read_formula(one.precondition))]
    for change in (own for one in operators for own in changes(read_formula(one.effect))):
        atoms += [change.atom, *(atom for atom, _ in leaves(change.condition))]
    kinds = {
        *map(signature, atoms),
        *((one.name, len(one.parameters)) for one in domain.predicates),
    }
    forms = sorted(f"{format_term(one.meaning)} {[*one.parameters.values()]}" for one in operators)
    return Entry(
        name=domain.name,
        dynamics=sha256("\n".join(forms).encode(errors="replace")).hexdigest()[:16],
        predicates=tuple(sorted(f"{name}/{arity}" for name, arity in kinds if name != "=")),
        operators=operators,
    )


class _ClassicalPlanner:
    """Tries the library's methods; then methods learned on the problem itself; then search."""

    def __init__(self, budget: Budget, situation: Situation, library: Library | None) -> None:
        self._budget, self._situation = budget, situation
        dynamics = entry_of(situation.domain).dynamics
        self._entry = None if library is None else contents_of(library).entry(dynamics)
        self._problem: ClassicalProblem | None = None
        with suppress(UnsupportedError):
            self._problem = domain_problem(situation)

    def plan(self, search: bool, optimal: bool) -> Plan:
        budget, found = self._budget, None
        try:
            if not search:
                found = self.recalled()
                if not isinstance(found, Derivation):
                    reason = why_not_recalled(self._entry, found, "domain")
                    return self._plan(status="unknown", reason=reason, failure=found)
            if search and not optimal:
                with budget.briefly(_SHARE_FOR_METHODS, inf):
                    found = self.recalled()
                if not isinstance(found, Derivation):
                    with budget.briefly(_SHARE_FOR_LEARNING, _STATES_FOR_LEARNING):
                        found = self._learned()
            return self._solved(found) if isinstance(found, Derivation) else self._searched(optimal)
        except LimitError as limit:
            return self._plan(status="unknown", reason=f"{limit} before a plan was found")

    def recalled(self) -> Derivation | Failure | None:
        entry = self._entry
        if self._problem is None or entry is None or entry.agenda is None:
            return None
        self._budget.report("applying stored methods")
        return by_methods(self._problem, entry.unranked, entry.agenda, self._budget)

    def _learned(self) -> Derivation | Failure | None:
        if self._problem is None:
            return None
        self._budget.report("learning from the problem's own goals")
        course = Course(learned_chains(self._entry), self._entry.agenda if self._entry else None)
        if not course.improvise(course.enrol(self._problem, self._budget)):
            return None
        return by_methods(
            self._problem, course.methods, course.agenda, self._budget, origin="searched"
        )

    def _searched(self, optimal: bool) -> Plan:
        """The problem is solved as a game."""
        domain, problem = self._situation.domain, self._situation.problem
        self._budget.check()
        game = Game(classical_gdl.rules_of(domain, problem))
        found = solve_within(self._budget, game, optimal=optimal)
        if found.status == "unsolvable":
            return self._plan(status="unsolvable", reason=_UNREACHABLE)
        if found.status != "solved":
            return self._plan(status="unknown", reason=found.reason)
        moves = map(parse_term, classical_gdl.actions_of(domain, problem, found.moves))
        return self._solved(of_moves(WIN, moves, "searched"))._having(optimal=found.optimal)

    def _solved(self, found: Derivation) -> Plan:
        tree, moves = game_tree(found)
        result = self._plan(status="solved", moves=moves, root=tree.root, nodes=tree.nodes)
        verify(self._situation.domain, result, time=inf)
        return result.model_copy(update={"stats": Stats.of(self._budget)})

    def _plan(self, **fields: Any) -> Plan:
        return Plan(**fields, stats=Stats.of(self._budget), problem=self._situation.problem)


class _NumericPlanner(_ClassicalPlanner):
    """Where numbers are only costs, the first plan is that of the domain without them."""

    def __init__(self, budget: Budget, situation: Situation, library: Library | None) -> None:
        self._budget, self._situation, self._library = budget, situation, library
        self._plain = without_costs(situation.domain, situation.problem)
        if library is not None and self._plain is None:
            raise InputError(f"a library cannot help here: {_NUMERIC}", "leave it out")

    def plan(self, search: bool, optimal: bool) -> Plan:
        budget, found = self._budget, None
        try:
            if self._plain:
                first = _ClassicalPlanner(budget, Situation(*self._plain), self._library)
                found = first.plan(search, False).model_copy(
                    update={"problem": self._situation.problem}
                )
                if found.status != "solved":
                    return found
                try:
                    found = self._priced(found)
                except IllegalMoveError:  # some move has no cost, and so does not apply
                    found = None
                if found and not optimal:
                    return found
            return self._searched_on(found, optimal)
        except LimitError as limit:
            return self._plan(status="unknown", reason=f"{limit} before a plan was found")

    def _searched_on(self, found: Plan | None, optimal: bool) -> Plan:
        self._budget.report("searching")
        search = GoalSearch(self._situation, self._budget)
        if found is None and (moves := search.any_plan()) is not None:
            found = self._of_moves(moves)
        if found is None:
            status = "unknown" if search.doubt else "unsolvable"
            return self._plan(status=status, reason=search.doubt or _UNREACHABLE)
        is_proved, bound = False, self._situation.cost(found.moves)
        with self._budget.briefly(*((_SHARE_FOR_PROOF, inf) if optimal else _FOR_SHORTENING)):
            for moves in search.cheaper_plans(len(found.moves) if bound is None else bound):
                found = self._of_moves(moves)
            is_proved = not search.doubt
        found = found._having(optimal=is_proved if optimal else None)
        return found.model_copy(update={"stats": Stats.of(self._budget)})

    def _of_moves(self, moves: Sequence[Term]) -> Plan:
        return self._priced(self._solved(of_moves(WIN, moves, "searched")))

    def _priced(self, found: Plan) -> Plan:
        cost = self._situation.cost(found.moves)
        found = found.model_copy(update={"version": self._situation.problem.version})
        return found._having(cost=None if cost is None else plain(cost))


class DomainStudies(Studies[tuple[str, Problem]]):
    """Learns from a domain's classical problems, each with a name for the report."""

    def __init__(
        self,
        budget: Budget,
        library: Library,
        domain: Domain,
        levels: Sequence[tuple[str, Problem]],
    ) -> None:
        """Raises `InputError` for a problem that nothing can be learned from."""
        super().__init__(budget, library)
        self._given = self._domain = domain
        for name, problem in levels:
            try:
                situation = self._situation(problem)
                if not problem._is_classical():
                    raise UnsupportedError("it has tasks" if problem.tasks else "it has no goal")
                domain_problem(situation)
            except UnsupportedError as fault:
                cure = "give problems that have a goal of literals, and no task network"
                raise InputError(f"cannot learn from {name}: {fault}", cure) from None
        self._blank = entry_of(self._domain)

    def _situation(self, problem: Problem) -> Situation:
        """Methods are learned as if actions had no costs."""
        if (pair := without_costs(self._given, problem)) is None:
            raise UnsupportedError(_NUMERIC)
        self._domain = pair[0]
        return Situation(*pair)

    def name_of(self, level: tuple[str, Problem]) -> str:
        return level[0]

    def dynamics_of(self, level: tuple[str, Problem]) -> str:
        return self._blank.dynamics

    def learn_from(
        self, level: tuple[str, Problem], known: Entry | None, enrolment: Enrolment, budget: Budget
    ) -> tuple[Study, Experience]:
        name, problem = level[0], domain_problem(self._situation(level[1]))
        report, play = Study(name, "unknown", "the methods that it taught do not win it"), None
        try:
            own = enrolment.enrol(problem, lambda *_: problem, self._blank.operators, budget)
            is_recalled = enrolment.had_methods and not enrolment.course.play(own).unmet
            if enrolment.course.study(own):
                play = enrolment.course.play(own)
                report = Study(name, "solved", None, play.length, is_recalled)
        except LimitError as limit:
            report = Study(name, "unknown", f"{limit} before methods won it")
        enrolment.note(play is not None)
        return report, enrolment.added_to(Experience(self._blank), play)

    def play_alone(
        self, level: tuple[str, Problem], budget: Budget
    ) -> tuple[int | None, Failure | None]:
        planner = _ClassicalPlanner(budget, self._situation(level[1]), self.library)
        found = planner.recalled()
        return (len([*actions_of(found)]), None) if isinstance(found, Derivation) else (None, found)
