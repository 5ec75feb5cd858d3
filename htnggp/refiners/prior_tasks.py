"""The refiners for one task of a game's old plan: keep it, edit it, or relearn what fails."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, islice, pairwise

from htnggp.htn.derivations import Derivation, Instances, MethodInstance, Refiner, actions_of
from htnggp.htn.grafting import Piece
from htnggp.htn.replaying import OldTask, Replayed
from htnggp.logic.terms import Facts, Term, signature
from htnggp.model.shapes import Shape, Span
from htnggp.refiners.chain import outcomes
from htnggp.refiners.finishing import finished, unrolled
from htnggp.refiners.local_edit import LocalEdit, RepairProblem, Script
from htnggp.refiners.old_play import PriorTask, as_conditions, is_go_to
from htnggp.refiners.tasks import ACHIEVE, GO_TO, WIN, achieve, of_moves
from htnggp.worlds.game_world import as_action

_SHARE = 0.1  # of the budget, for one chain on one task

Chains = Callable[[], Iterable[Sequence[Refiner]]]


@dataclass(slots=True, eq=False)
class Remedy(MethodInstance):
    """The moves for a prior task, as `pieces` of the new tree."""

    pieces: Sequence[Piece] = ()

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> Remedy:
        moves = [move for piece in pieces for move in actions_of(piece.derivation)]
        actions = [move if isinstance(move, OldTask) else as_action(move) for move in moves]
        return cls("", Shape.chain(len(actions)), actions, pieces=pieces)


@dataclass(slots=True, eq=False, kw_only=True)
class _Relearned(MethodInstance):
    subtree: Derivation


class Relearning(Refiner):
    """Does a task anew, by the first of solve's `chains` that can. It offers one solution."""

    origin = None

    def __init__(self, problem: RepairProblem, chains: Chains) -> None:
        self._problem, self._world, self._chains = problem, problem.world, chains
        self._failed: set[tuple[Facts, Term, frozenset[Term]]] = set()

    def refine(self, state: Facts, task: Term, protected: Collection[Term]) -> Instances:
        if signature(task) == ACHIEVE and (subtree := self.subtree(state, task, protected)):
            actions = list(map(as_action, actions_of(subtree)))
            yield _Relearned("", Shape.chain(len(actions)), actions, subtree=subtree)

    def subtree(self, state: Facts, task: Term, protected: Collection[Term]) -> Derivation | None:
        world, problem, question = self._world, self._problem, (state, task, frozenset(protected))
        for chain in () if question in self._failed or problem.is_spent() else self._chains():
            for found, end in outcomes(world, chain, task, state, list(protected), share=_SHARE):
                is_achieved = task != WIN and world.holds(end, task[1]) and world.score(end) is None
                if is_achieved or problem.is_won(end):
                    return unrolled(finished(world, found))
        self._failed.add(question)
        return None


class PriorTasks(Refiner):
    """Refines a `PriorTask` by the first remedy that works.

    That is a local edit; or its old network, in which `OldPlan` relearns the smallest subtasks that
    fail; or a new subtree, by `recalling` a stored method or else by `searching`. `faults` says why
    old tasks had to change.
    """

    origin = None

    def __init__(
        self, problem: RepairProblem, recalling: Relearning, searching: Relearning
    ) -> None:
        self._problem, self._world, self._play = problem, problem.world, problem.play
        self.faults: dict[OldTask, str] = {}
        self._recalling, self._searching = recalling, searching

    def refine(self, state: Facts, task: PriorTask, protected: Collection[Term]) -> Instances:
        for remedy in self._remedies(state, task, protected):
            if (yield remedy).done == remedy.shape.size:
                return  # a later failure changes the agenda, and not this task

    def _remedies(
        self, state: Facts, task: PriorTask, protected: Collection[Term]
    ) -> Iterator[Remedy]:
        problem, subtree, steps = self._problem, task.subtree, task.steps
        edit = LocalEdit(problem, task, state, protected)
        best = edit.best()
        if edit.fault and (not best or best[1]):
            self.faults.setdefault(task.owner, edit.fault)  # as it was first met, in its own turn
        if best:
            yield Remedy.of(self.pieces(state, task, *best))
        aim = self._successor(state, task) if task.is_free else edit.aim
        kept = [*protected, *problem.required(("between",), steps.start, steps.stop)]
        is_whole = subtree and steps.start <= subtree.steps.start and not task.is_free
        if subtree and is_whole and aim and any(child.shape for child in subtree.children):
            spans = [Span("between")] * len(kept) + [Span("after")] * len(aim)
            yield Remedy("", Shape.chain(1, spans), [subtree], [*kept, *aim])
        due = problem.required(("after",), steps.stop, steps.stop) if steps else []
        plain = fuller = WIN if aim is None else self._achieving([*aim, *due])
        if aim and not task.is_free:
            fuller = self._achieving([*aim, *due, *as_conditions(edit.legacy)])
        careful = [*kept, *edit.spared]
        for relearning, goal, conditions in (
            (self._recalling, plain, careful),
            (self._recalling, plain, kept),
            (self._searching, fuller, careful),
            (self._searching, plain, kept),
        ):
            if aim != () and (found := relearning.subtree(state, goal, conditions)):
                yield Remedy.of(_hung(found._replace(task=plain), task.parent, subtree))
        if task.goals == ():  # it may not be missed
            yield Remedy.of(())

    def _achieving(self, conditions: Iterable[Term]) -> Term:
        return achieve(*map(self._world.written, dict.fromkeys(conditions)))

    def _successor(self, state: Facts, task: PriorTask) -> tuple[Term, ...]:
        """The new goal that lies nearest to an obsolete one, if the game has coordinates."""
        gap = self._problem.coordinates.gap
        goals = [goal for goal in self._play.unclaimed if not self._world.holds(state, goal)]
        gaps = {goal: min((gap(goal, old) for old in task.obsolete), default=0) for goal in goals}
        return tuple(sorted(filter(gaps.get, gaps), key=gaps.__getitem__)[:1])

    def pieces(self, state: Facts, task: PriorTask, script: Script, fault: object) -> list[Piece]:
        """Old moves stay where they were. New ones go where they spoil the fewest subtrees."""
        play, leaves, entries = self._play, self._play.old.leaves, script.entries
        moves = [play.old.moves[one] if isinstance(one, int) else one for one in entries]
        states = list(accumulate(moves, self._world.step, initial=state))
        kinds = [
            "old" if isinstance(entry, int) else "walk" if play.walks(*change) else "new"
            for entry, change in zip(entries, pairwise(states), strict=True)
        ]
        pieces, step, host = [], task.steps.start, None
        for kind, group in groupby(range(len(entries)), kinds.__getitem__):
            run = list(group)
            if kind == "old":
                kept = [leaves[one] for n in run if isinstance(one := entries[n], int)]
                pieces += [Piece(leaf.parent or leaf, Derivation(leaf)) for leaf in kept]
                step, host = kept[-1].steps.stop, None
                continue
            following = next((one for one in entries[run[-1] :] if isinstance(one, int)), None)
            host = host or self._host(task, step, following, fault is None)
            host = host.parent or host if is_go_to(host.node) and kind == "new" else host
            if kind == "walk" and not is_go_to(host.node) and (fault is None or len(run) > 1):
                place = self._world.written(("true", play.place(states[run[-1] + 1]) or ""))
                walk = of_moves((GO_TO, place), [moves[n] for n in run], "searched")
                pieces.append(Piece(host, walk))
            else:
                pieces += [Piece(host, Derivation(moves[n])) for n in run]
        return pieces

    def _host(self, task: PriorTask, step: int, following: int | None, is_bridge: bool) -> OldTask:
        """For new moves in place of the old steps from `step` up to the one `following`."""
        if following is None:
            return task.owner
        step = following if is_bridge else step
        above = islice(self._play.old.leaves[step].lineage(), 1, None)
        fitting = (one for one in above if step < following or one.steps.start < step)
        host = next(fitting, self._play.old.root)
        return host if is_bridge or task.owner in host.lineage() else task.owner


def _hung(subtree: Derivation, parent: OldTask, old: OldTask | None) -> list[Piece]:
    """A new subtree takes the place of the old one. A new `win` adds to the old one's children."""
    if old is None and subtree.task == WIN:
        return [Piece(parent, child) for _, child in subtree.children]
    return [Piece(parent, subtree._replace(task=old or subtree.task))] if subtree.children else []


def pieces_of(derivation: Derivation, faults: dict[OldTask, str]) -> Iterator[Piece]:
    """What the engine derived for a prior task, as pieces. `faults` gains the reasons."""
    pending = [derivation]
    while pending:
        task, instance, children = pending.pop()[:3]
        if isinstance(instance, Remedy):
            yield from instance.pieces
            pending += [child for _, child in children if child.refinement]
        elif isinstance(instance, Replayed):
            pending += [child for _, child in reversed(children)]
        elif isinstance(instance, _Relearned):
            faults.setdefault(task, "its moves no longer work")
            yield from _hung(instance.subtree, task.parent, task)
        else:
            yield Piece(task.parent, Derivation(task))
