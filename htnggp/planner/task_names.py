"""Checks that `win` and `finish` end a valid play, and that a `go-to` only walks.

`tasks.promise` covers the conditions in tasks' names. These checks are of the moves below them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from operator import itemgetter

from htnggp.errors import IllegalMoveError, InvalidPlanError
from htnggp.logic.terms import Facts, Term, format_term, name_of, parse_term, signature
from htnggp.model.tree import Node, Tree
from htnggp.refiners.tasks import FINISH, GO_TO, WIN, promise
from htnggp.worlds.game_world import GameWorld
from htnggp.worlds.replays import start_replay

Kind = tuple[str, int]


class Play:
    """Legal moves and their changes. `succeeds` says if a state is as good an end as the last."""

    def __init__(
        self, world: GameWorld, moves: Sequence[Term], succeeds: Callable[[Facts], bool]
    ) -> None:
        self.engine, self.moves, self.succeeds = world.engine, moves, succeeds
        self.start = world.start
        self.changes = list(map(start_replay(world, len(moves)).play, moves))
        self._world = world
        self._facts, self._done = set(world.start), 0

    def state(self, done: int) -> Facts:
        """The state after so many moves. A long play's states would take too much room to keep."""
        for changed in self.changes[min(done, self._done) : max(done, self._done)]:
            self._facts ^= changed
        self._done = done
        return frozenset(self._facts)

    def holding(self, questions: Iterable[tuple[int, Term]]) -> set[tuple[int, Term]]:
        """Those pairs of a number of moves and a formula in which the formula holds after them."""
        played, done, found = start_replay(self._world, len(self.moves)), 0, set[tuple[int, Term]]()
        for when, formula in sorted(questions, key=itemgetter(0)):
            for move in self.moves[done:when]:
                played.play(move)
            done = when
            if played.holds(formula):
                found.add((when, formula))
        return found


def check_task_names(tree: Tree, play: Play, is_transferred: bool) -> None:
    """Repaired tasks are passed over: a repair may put moves after a `win` that it keeps."""
    extents = tree.extents()
    walks: defaultdict[Kind, dict[int, Node]] = defaultdict(dict)  # by kind of place, then by step
    for node in tree.nodes:
        if node.step is not None or node.change:
            continue
        task = parse_term(node.task)
        name, (first, last) = name_of(task).lower(), extents[node.id]
        # A library may have tasks of its own by these names, and an analogy may finish twice.
        is_built_in = node.origin != "method"
        ends = name == WIN or (name == FINISH and is_built_in and not is_transferred)
        if ends and isinstance(task, str) and not play.succeeds(play.state(last)):
            raise InvalidPlanError(
                f"node {node.id}, {node.task}, does not end the play: it stops after "
                f"{last} of the {len(play.moves)} moves"
            )
        if name == GO_TO and is_built_in and signature(task)[1] == 1:
            place = play.engine.condition(format_term(task[1]))
            if signature(place) == ("true", 1):
                walks[signature(place[1])] |= dict.fromkeys(range(first, last), node)
    for place_kind, steps in walks.items():
        _check_walks(play, place_kind, steps)


def check_true_tasks(tree: Tree, play: Play) -> None:
    """Each task has moves, is not its own child, and has a condition that is false at its start."""
    extents, tasks = tree.extents(), [node for node in tree.nodes if node.step is None]
    questions = {
        node.id: (extents[node.id][0], play.engine.condition(condition))
        for node in tasks
        if (condition := promise(node))
    }
    done_early = play.holding(questions.values())
    for node in tasks:
        (first, last), fault = extents[node.id], None
        if first == last and node.id != tree.root:
            fault = "has no moves"
        elif any(one.step is None and one.task == node.task for one in tree.children(node)):
            fault = "has itself as a subtask"
        elif questions.get(node.id) in done_early:
            fault = "is done before it starts"
        if fault:
            raise InvalidPlanError(f"node {node.id}, {node.task}, {fault}")


def _check_walks(play: Play, place: Kind, steps: dict[int, Node]) -> None:
    """A walk may change a clock, the squares that it leaves and enters, and what nothing needs."""
    changes, lasting = play.changes, _lasting_kinds(play, place)
    side_effects: defaultdict[Kind, dict[int, Term]] = defaultdict(dict)
    for step in sorted(steps):
        # A fact about a square repeats some of the place's arguments: `(clear b)` for `(on a b)`.
        runs = list(combinations(range(1, place[1] + 2), 2))
        squares = {fact[a:b] for fact in _of_kind(changes[step], place) for a, b in runs}
        for fact in sorted(changes[step], key=format_term):
            kind = signature(fact)
            if kind in lasting and fact[1:] not in squares and _is_avoidable(play, step, fact):
                side_effects[kind].setdefault(step, fact)
    for kind, facts in side_effects.items():
        if (blamed := _needed_step(play, kind, list(facts))) is not None:
            raise InvalidPlanError(
                f"node {steps[blamed].id}, {steps[blamed].task}, does more than walk: "
                f"move {blamed + 1}, {format_term(play.moves[blamed])}, "
                f"changes {format_term(facts[blamed])}"
            )


def _lasting_kinds(play: Play, place: Kind) -> set[Kind]:
    """The kinds of fact that can stay as they are while the place changes."""
    state, present, lasting = set(play.start), Counter(map(signature, play.start)), set[Kind]()
    for changed in play.changes:
        if place in (kinds := set(map(signature, changed))):
            lasting.update(kind for kind, count in present.items() if count and kind not in kinds)
        for fact in changed:
            present[signature(fact)] += -1 if fact in state else 1
        state ^= changed
    return lasting


def _of_kind(facts: Facts, kind: Kind) -> Facts:
    return frozenset(fact for fact in facts if signature(fact) == kind)


def _is_avoidable(play: Play, step: int, fact: Term) -> bool:
    """Whether another move would have left the fact as it was."""
    prover, state = play.engine.prover, play.state(step)
    moves = prover.legal(state, prover.roles[0])
    return any((fact in prover.next(state, [move])) == (fact in state) for move in moves)


def _needed_step(play: Play, kind: Kind, steps: Sequence[int]) -> int | None:
    """Undo what these steps do to facts of a kind. If the play then fails, the last one undone."""
    state, undone = play.state(steps[0]), steps[0]
    for step in range(steps[0], len(play.moves)):
        try:
            before, state = state, play.engine.play(state, [play.moves[step]])
        except IllegalMoveError:
            return undone
        if step in steps:
            state, undone = state - _of_kind(state, kind) | _of_kind(before, kind), step
    return None if play.succeeds(state) else undone
