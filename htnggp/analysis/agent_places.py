"""A few moves from the start, to see which facts could say where the player is.

This is cheap, and spares most games without a player the work of `find_layout`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from htnggp.budget import Budget
from htnggp.circuit.ground_game import GroundGame, set_bits
from htnggp.circuit.tape import transpose
from htnggp.logic.terms import Term, arguments, signature

MIN_PLACES = 4
_MOVES_TRIED = 8  # in each state
_STATES_PER_LAYER = 3
_LAYERS = 3
_MAX_VANISHED = 4  # facts that one move of the player may take away


def possible_places(
    game: GroundGame, start: int, ignored: int, budget: Budget
) -> Iterator[list[int]]:
    """Sets of like facts, of which just one holds, and between which the player walks both ways."""
    steps = _sample_steps(game, start, ignored, budget)
    walks = [before ^ after for before, after in steps if (after, before) in steps]
    tried: set[int] = set()
    for before, after in sorted(steps, key=lambda step: (step[0] ^ step[1]).bit_count()):
        vanished = set_bits(before & ~after) if before ^ after in walks else []
        for fact in vanished if len(vanished) <= _MAX_VANISHED else ():
            for like in likenesses(game.facts, game.facts[fact]):
                if len(like) >= MIN_PLACES and (group := sum(1 << n for n in like)) not in tried:
                    tried.add(group)
                    is_one = all((one & group).bit_count() == 1 for step in steps for one in step)
                    if is_one and _leaves_only_gaps(game.facts, group, walks):
                        yield like


def _sample_steps(
    game: GroundGame, start: int, ignored: int, budget: Budget
) -> dict[tuple[int, int], None]:
    """Pairs of a state and the next, without the ignored facts."""
    steps: dict[tuple[int, int], None] = {}
    layer, seen = [start], {start & ~ignored}
    for _ in range(_LAYERS):
        legal = transpose(game.legal_tape.run(game.slices(layer), len(layer)), len(layer))
        tries = [
            (state, move)
            for state, moves in zip(layer, legal, strict=True)
            for move in set_bits(moves)[:_MOVES_TRIED]
        ]
        if not tries or budget.states_left <= len(tries):
            break
        budget.spend("experiments", len(tries))
        states, moves = zip(*tries, strict=True)
        pairs = list(zip(states, game.successors(states, zip(moves)), strict=True))
        steps |= {(old & ~ignored, new & ~ignored): None for old, new in pairs}
        pairs.sort(key=lambda pair: ((pair[0] ^ pair[1]) & ~ignored).bit_count())
        fresh = {new & ~ignored: new for _, new in pairs if new & ~ignored not in seen}
        layer = list(fresh.values())[:_STATES_PER_LAYER]
        seen.update(fresh)
        if not layer:
            break
    return steps


def likenesses(facts: Sequence[Term], model: Term) -> Iterator[list[int]]:
    """The facts of the model's kind; then those that also share one of its arguments, or two."""
    kind = [number for number, fact in enumerate(facts) if signature(fact) == signature(model)]
    for size in range(min(3, len(arguments(model)))):
        for shared in combinations(range(1, len(model)), size):
            yield [other for other in kind if all(facts[other][i] == model[i] for i in shared)]


def _leaves_only_gaps(facts: Sequence[Term], places: int, walks: Sequence[int]) -> bool:
    """Whether most of these changes are of the place alone, or also of one mark for an empty spot.

    Where the player swaps places with things of many kinds, as a blank does with tiles, none is.
    """
    models = [facts[fact] for fact in set_bits(places)]
    fixed = [i for i in range(1, len(models[0])) if len({model[i] for model in models}) == 1]
    marks: Counter[object] = Counter()
    for walk in walks:
        others = [facts[fact] for fact in set_bits(walk & ~places)]
        kinds = {
            (signature(fact), *(fact[i] for i in fixed if signature(fact) == signature(models[0])))
            for fact in others
        }
        if walk & places and len(others) in (0, 2) and len(kinds) <= 1:
            marks[frozenset(kinds)] += 1
    return 2 * max(marks.values(), default=0) > len(walks)
