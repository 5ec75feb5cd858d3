"""Best-first progression, in which the subtasks of unordered tasks may interleave.

A search node is a state and the tree of networks that are under way. A task is refined only when
its first leaf comes next, so its method is chosen in the state where it begins. The cost so far is
part of the priority, which makes the search fair: it finds a plan if there is one.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Any, NamedTuple

from htnggp.htn.derivations import Derivation, MethodInstance, Obstacle, Refiner, ask, deeper
from htnggp.worlds.protocol import World

_GREED = 3  # how much more the work that is left weighs than the work done


class _Frame(NamedTuple):
    """A network under way. Frames are listed parents first, and siblings by their `subtask`."""

    depth: int
    subtask: int  # its index in the parent's network
    network: MethodInstance
    done: frozenset[int]


@dataclass(slots=True, eq=False)
class _Event:
    """A task was begun, as `subtask` of the event numbered `parent`."""

    number: int
    parent: int
    subtask: int
    task: Any
    refinement: MethodInstance | None
    position: int
    earlier: _Event | None
    cost: Any = 1
    end: Any = None


class _Node(NamedTuple):
    """A state and its frames. `owners` opened each frame, and `focus` is one with no leaf yet.

    No plan through it costs less than `floor`. `cost` is the work so far, by which it is ranked.
    """

    state: Any
    frames: tuple[_Frame, ...]
    owners: tuple[_Event, ...]
    focus: int | None
    latest: _Event | None
    steps: int
    history: int  # names the actions so far, where plans must be told apart
    cost: float
    work_left: int
    floor: Any


class Pricing(NamedTuple):
    """For branch and bound. No plan for a task costs less than `least`, if costs `only_grow`.

    `unit` is what an action costs on the whole.
    """

    least: Callable[[Any], Any]
    unit: float = 1
    only_grow: bool = True


class ProgressionSearch:
    """One search. `effort` gives a task's fewest leaves, and `distance` a state's from the goal.

    With `every_plan`, it yields each sequence of actions once, and not just one to each state.
    With `pricing` and a `bound`, which may fall, it is complete for the plans that cost less. If it
    is `priced`, its derivations have costs.
    """

    def __init__(
        self,
        world: World,
        chain: Sequence[Refiner],
        effort: Callable[[Any], int],
        distance: Callable[[Any], int] = lambda state: 0,
        *,
        every_plan: bool = False,
        priced: bool = False,
        pricing: Pricing | None = None,
    ) -> None:
        self.place: tuple[Any, MethodInstance | None] | None = None  # where it last worked
        self.has_crashed = False
        self._priced, self._pricing = priced, pricing
        self._least = pricing.least if pricing else lambda task: 0
        self.obstacle: Obstacle | None = None
        self.bound: Any = inf
        self._world = world
        self._chain = chain
        self._effort = effort
        self._distance = distance
        self._histories: dict[tuple[int, Any], int] | None = {} if every_plan else None
        self._networks: dict[tuple[object, ...], tuple[MethodInstance, int, Any]] = {}
        self._numbers = count()

    def run(self, task: Any, state: Any) -> Iterator[Derivation | None]:
        """Yields derivations, and None after each other node that it generates."""
        try:
            yield from self._run(task, state)
        except Exception:
            self.has_crashed = True
            raise

    def _run(self, task: Any, state: Any) -> Iterator[Derivation | None]:
        frontier: list[tuple[float, float, int, _Node]] = []
        seen: dict[object, Any] = {}  # with the least cost that led there
        start = _Node(state, (), (), None, None, 0, 0, 0, self._effort(task), self._least(task))
        successors = self._refine(start, -1, 0, task)
        may_fall = self._pricing is not None and not self._pricing.only_grow
        while True:
            for node in successors:
                derivation, key = None, node and (node.state, node.frames, node.focus, node.history)
                is_new = node and (key not in seen or (node.floor < seen[key] and self.bound < inf))
                if node and is_new and (node.floor < self.bound or (may_fall and node.frames)):
                    seen[key] = node.floor
                    if node.frames:
                        left = node.work_left + self._distance(node.state)
                        rank = node.cost + _GREED * left
                        heapq.heappush(frontier, (rank, -node.cost, next(self._numbers), node))
                    else:
                        derivation = _derivation(node.latest)
                yield derivation
            if not frontier:
                return
            successors = self._successors(heapq.heappop(frontier)[-1])

    def _successors(self, node: _Node) -> Iterator[_Node | None]:
        begun = _begun(node.frames)
        places = reversed(range(len(node.frames))) if node.focus is None else [node.focus]
        for place in places:
            _, _, network, done = node.frames[place]
            self.place = node.owners[place].task, node.owners[place].refinement
            for subtask, predecessors in enumerate(network.shape.predecessors):
                if subtask in begun[place] or not predecessors <= done:
                    continue
                first_of = (
                    number
                    for number, (kind, _, end) in enumerate(network.shape.spans)
                    if kind == "before" and subtask in end and begun[place].isdisjoint(end)
                )
                if not self._all_hold(node, node.owners[place], network, first_of):
                    continue
                task = network.subtasks[subtask]
                if self._world.is_primitive(task):
                    yield self._act(node, place, subtask, task, begun)
                else:
                    yield from self._refine(node, place, subtask, task)

    def _fail(self, node: _Node, owner: _Event, kind: Any, subject: Any) -> None:
        where = node.steps, len(node.frames), node.state
        obstacle = Obstacle(*where, kind, subject, owner.task, owner.refinement)
        self.obstacle = deeper(self.obstacle, obstacle)

    def _all_hold(
        self, node: _Node, owner: _Event, network: MethodInstance, spans: Iterable[int]
    ) -> bool:
        for span in spans:
            if not self._world.holds(node.state, network.literals[span]):
                self._fail(node, owner, network.shape.spans[span].kind, network.literals[span])
                return False
        return True

    def _event(
        self, node: _Node, place: int, subtask: int, task: Any, refinement: MethodInstance | None
    ) -> _Event:
        parent = node.owners[place].number if node.owners else -1
        number = next(self._numbers)
        return _Event(number, parent, subtask, task, refinement, node.steps, node.latest)

    def _act(
        self, node: _Node, place: int, subtask: int, action: Any, begun: list[frozenset[int]]
    ) -> _Node | None:
        state = self._world.apply(node.state, action)
        if state is None:
            self._fail(node, node.owners[place], "action", action)
            return None
        history = 0
        if self._histories is not None:
            history = self._histories.setdefault((node.history, action), len(self._histories) + 1)
        event, work, floor = self._event(node, place, subtask, action, None), 1.0, node.floor
        if self._priced:
            event.cost, event.end = self._world.cost(node.state, action, state), state
        if pricing := self._pricing:
            work = max(0.0, event.cost / pricing.unit)
            floor += event.cost - pricing.least(action)
        node = node._replace(
            state=state,
            latest=event,
            floor=floor,
            steps=node.steps + 1,
            history=history,
            cost=node.cost + work,
            work_left=node.work_left - self._effort(action),
        )
        for index, (_, _, network, done) in enumerate(node.frames):
            started = begun[index] | {subtask} if index == place else begun[index]
            protected = (
                number
                for number, (kind, start, end) in enumerate(network.shape.spans)
                if kind == "between" and done.issuperset(start) and started.isdisjoint(end)
            )
            if not self._all_hold(node, node.owners[index], network, protected):
                return None
        return self._complete(node, place, subtask)

    def _refine(self, node: _Node, place: int, subtask: int, task: Any) -> Iterator[_Node | None]:
        refinement = None
        for refinement in ask(self._chain, node.state, task, ()):
            event = self._event(node, place, subtask, task, refinement)
            if not self._all_hold(node, event, refinement, refinement.shape.on_entry):
                yield None
                continue
            key = refinement.shape, tuple(refinement.subtasks), tuple(refinement.literals)
            if key not in self._networks:
                sums = (sum(map(one, refinement.subtasks)) for one in (self._effort, self._least))
                self._networks[key] = refinement, next(sums), next(sums)
            network, work, least = self._networks[key]
            child = node._replace(
                latest=event,
                cost=node.cost + 1 + refinement.penalty,
                work_left=node.work_left - self._effort(task) + work,
                floor=node.floor - self._least(task) + least,
            )
            if network.subtasks:
                yield _open(child, place, subtask, network)
            else:
                yield self._complete(child, place, subtask)
        if refinement is None:
            self._fail(node, self._event(node, place, subtask, task, None), "task", task)

    def _complete(self, node: _Node, place: int, subtask: int) -> _Node | None:
        """Mark a subtask done, and so each network that it completes."""
        frames, owners = list(node.frames), list(node.owners)
        while frames:
            depth, own_index, network, done = frames[place]
            then = done | {subtask}
            spans = network.shape.step(subtask, done, then).after
            if not self._all_hold(node, owners[place], network, spans):
                return None
            if len(then) < network.shape.size:
                frames[place] = _Frame(depth, own_index, network, then)
                break
            del frames[place], owners[place]
            place, subtask = place - 1, own_index
            while place > 0 and frames[place].depth >= depth:
                place -= 1
        return node._replace(frames=tuple(frames), owners=tuple(owners), focus=None)


def _begun(frames: tuple[_Frame, ...]) -> list[frozenset[int]]:
    """For each frame, the subtasks that are done or under way."""
    begun = [frame.done for frame in frames]
    path: list[int] = []
    for place, frame in enumerate(frames):
        del path[frame.depth :]
        if path:
            begun[path[-1]] |= {frame.subtask}
        path.append(place)
    return begun


def _open(node: _Node, place: int, subtask: int, network: MethodInstance) -> _Node:
    """The node with a new frame for the latest event, which has the focus."""
    frames, owners = list(node.frames), list(node.owners)
    depth, position = 0, 0
    if frames:
        parent = frames[place]
        shape = parent.network.shape
        is_last = len(parent.done) == shape.size - 1
        if is_last and all(span.kind == "before" for span in shape.spans):
            # A last subtask takes its parent's place, so that tail recursion needs no more frames.
            del frames[place], owners[place]
            depth, subtask, position = parent.depth, parent.subtask, place
        else:
            depth, position = parent.depth + 1, place + 1
            while position < len(frames) and (
                frames[position].depth > depth
                or (frames[position].depth == depth and frames[position].subtask < subtask)
            ):
                position += 1
    assert node.latest is not None
    frames.insert(position, _Frame(depth, subtask, network, frozenset()))
    owners.insert(position, node.latest)
    return node._replace(frames=tuple(frames), owners=tuple(owners), focus=position)


def _derivation(event: _Event | None) -> Derivation:
    children: dict[int, list[tuple[int, Derivation]]] = {}
    while event is not None:
        own = children.pop(event.number, [])[::-1]
        derivation = Derivation(
            event.task, event.refinement, own, event.position, event.cost, event.end
        )
        children.setdefault(event.parent, []).append((event.subtask, derivation))
        event = event.earlier
    return children[-1][0][1]
