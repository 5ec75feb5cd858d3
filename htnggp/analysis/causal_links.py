"""Causal links in a played game: which move made what a later move, or the goal, relied on.

They come from the rules' proofs, so nothing is ground. State `n` follows `n` moves, and step `n` is
the move out of state `n`. Literals are as the rules write them.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, lru_cache, partial
from heapq import heappop, heappush
from itertools import pairwise
from math import inf

from htnggp.analysis.dynamics import ticking_kinds
from htnggp.analysis.proofs import Proofs
from htnggp.budget import Check
from htnggp.formats.gdl.keywords import DOES, GAME_RELATIONS, GOAL, LEGAL, NEXT, TERMINAL, TRUE
from htnggp.logic.clauses import negate
from htnggp.logic.terms import Facts, Term, format_term, name_of, signature, variables
from htnggp.worlds.game_world import GameWorld

_EXPERIMENTS_PER_MOVE, _SPARE_EXPERIMENTS = 4, 100


def atom_of(literal: Term) -> Term:
    return literal[1] if name_of(literal) == "not" else literal


@lru_cache(2**16)
def is_fact(literal: Term) -> bool:
    """Whether it says of one fact that it is true, or that it is not."""
    return signature(atom_of(literal)) == TRUE and not variables(literal)


class CausalLinks:
    """What each of the `moves` changed, as `effects`, and what needed that.

    No proof mentions a threat that was removed in time. So where no proof needs any effect of a
    move, or one of the `doubted` effects, an experiment undoes it and plays on. Such experiments
    stop after a few for each move, or when the budget's clock passes `deadline`.
    """

    def __init__(
        self,
        world: GameWorld,
        moves: Sequence[Term],
        check: Check,
        doubted: Collection[Term] = (),
        deadline: float = inf,
    ) -> None:
        self.world, self.moves, self.check = world, moves, check
        self.states = [world.start]
        for move in moves:
            check()
            self.states.append(world.step(self.states[-1], move))
        self.clocks = ticking_kinds(world.engine.rulebook)
        self.effects: list[list[Term]] = []
        self._changes: defaultdict[Term, list[int]] = defaultdict(list)
        for before, after in pairwise(self.states):
            gained, lost = (
                sorted(one, key=format_term) for one in (after - before, before - after)
            )
            self.effects.append([("true", fact) for fact in gained])
            self.effects[-1] += [("not", ("true", fact)) for fact in lost]
            for literal in self.effects[-1]:
                self._changes[atom_of(literal)].append(len(self.effects))
        self._role = world.engine.prover.roles[0]
        self.goal: Term = ("and", *([world.goal] if world.goal else [TERMINAL[0], *self._score()]))
        self._unnamed = world.engine.rulebook.dependencies.resting_on([DOES]) | {*GAME_RELATIONS}
        self._reasons: dict[int, dict[Term, list[Term]]] = {}
        self._uses: defaultdict[Term, list[int]] = defaultdict(list)
        self._missed: dict[tuple[int, Term], bool] = {}
        self._since: dict[tuple[Term, int], int] = {}
        self.deadline = deadline
        self._experiments_left = _EXPERIMENTS_PER_MOVE * len(moves) + _SPARE_EXPERIMENTS
        self.facts_behind = cache(partial(self._leaves, is_leaf=is_fact))
        self._trace(doubted)

    def _score(self) -> list[Term]:
        rows = self.world.engine.prover.solutions(self.states[-1], (GOAL[0], self._role, "?score"))
        best = sorted(rows, key=lambda row: (len(row[0]), row[0]))[-1:]
        return [(GOAL[0], self._role, score) for (score,) in best]

    def _trace(self, doubted: Collection[Term]) -> None:
        """From the end backward, since an effect's conditions count only if it is needed."""
        prover, check = self.world.engine.prover, self.check
        rules = self.world.engine.rulebook.dependencies
        changing = rules.resting_on([TRUE])
        seen = self.states[0].union(atom[1] for atom in self._changes)
        with prover.proving(seen, check) as ever:
            for step in reversed(range(len(self.states))):
                does = [(DOES[0], self._role, move) for move in self.moves[step : step + 1]]
                questions = [self._demand(step), *map(_cause, self._needed(step, doubted))]
                with prover.proving(self.states[step], check) as now:
                    tables, since = (now.given(does), ever.given(does)), partial(self.since, step)
                    proofs = Proofs(rules, changing, *tables, since, check)
                    for question in questions:
                        proofs.unfold(question)
                self._reasons[step] = proofs.reasons
                for literal in {one for own in proofs.reasons.values() for one in own}:
                    self._uses[literal].insert(0, step)

    def _demand(self, step: int) -> Term:
        return (LEGAL[0], self._role, self.moves[step]) if step < len(self.moves) else self.goal

    def _needed(self, step: int, doubted: Collection[Term]) -> list[Term]:
        effects = self.effects[step] if step < len(self.moves) else []
        # The goal's proof may cite what it could do without, as one of two reasons.
        at_most_goal = (
            one for one in effects if self.uses(step + 1, one) in ([], [len(self.moves)])
        )
        unused = [one for one in at_most_goal if not self.is_needed(step + 1, one)]
        is_idle = all(one in unused or self.is_clock(one) for one in effects)
        for effect in unused:
            if (is_idle or effect in doubted) and not self.is_clock(effect):
                user = self._first_to_miss(step + 1, effect)
                if user is not None and self.since(user, effect) == step + 1:
                    self._reasons[user][self._demand(user)].append(effect)
                    insort(self._uses[effect], user)
        return [one for one in effects if self.uses(step + 1, one)]

    def _first_to_miss(self, first: int, effect: Term) -> int | None:
        """Undo an effect. If the play then fails, the first step that goes otherwise."""
        world, fact, last = self.world, {atom_of(effect)[1]}, len(self.moves)
        state, user = self.states[first] ^ fact, None
        for step in range(first, last):
            if state == self.states[step] or not self._may_experiment():
                return None
            if (after := world.suppose(state, self.moves[step], self.check)) is None:
                return step if user is None else user
            if user is None and not after ^ self.states[step + 1] <= fact:
                user = step
            state = after
        if world.engine.prover.holds(state, self.goal, self.check):
            return None
        return last if user is None else user

    def _may_experiment(self) -> bool:
        self._experiments_left -= 1
        return self._experiments_left >= 0 and self.world.budget.seconds < self.deadline

    def is_clock(self, literal: Term) -> bool:
        return is_fact(literal) and signature(atom_of(literal)[1]) in self.clocks

    def holds(self, state: int, literal: Term) -> bool:
        if is_fact(literal):
            return (atom_of(literal)[1] in self.states[state]) == (name_of(literal) != "not")
        return self.world.engine.prover.holds(self.states[state], literal, self.check)

    def since(self, state: int, literal: Term) -> int:
        """The first state of the unbroken run in which a literal that holds in `state` has held."""
        if signature(atom_of(literal)) == TRUE:
            changes = self._changes.get(atom_of(literal), [])
            earlier = bisect_right(changes, state)
            return changes[earlier - 1] if earlier else 0
        first = state
        while first and (literal, first) not in self._since and self.holds(first - 1, literal):
            first -= 1
        found = self._since.get((literal, first), first)
        self._since |= {(literal, one): found for one in range(first, state + 1)}
        return found

    def steps_using(self, literal: Term) -> list[int]:
        return self._uses.get(literal, [])

    def uses(self, state: int, literal: Term) -> list[int]:
        """The steps that need a literal, from a state where it holds until it is undone.

        The goal counts as a step after the last.
        """
        steps = self._uses.get(literal, [])
        first = bisect_left(steps, state)
        end = bisect_right(steps, state, first, key=lambda step: self.since(step, literal))
        return steps[first:end]

    def is_needed(self, state: int, literal: Term) -> bool:
        """Whether it has a use from that state on, for which nothing else would do as well."""
        uses = self.uses(state, literal)
        if not is_fact(literal):
            return bool(uses)
        return any(self._is_missed(step, literal) for step in (*uses[-1:], *uses[:-1][:2]))

    def _is_missed(self, step: int, literal: Term) -> bool:
        if (step, literal) not in self._missed:
            fact = {atom_of(literal)[1]}
            state = self.states[step] ^ fact
            if step == len(self.moves):
                is_missed = not self.world.engine.prover.holds(state, self.goal, self.check)
            else:
                after = self.world.suppose(state, self.moves[step], self.check)
                is_kept = fact if self.holds(step + 1, literal) else set()
                is_missed = after is None or not after ^ self.states[step + 1] <= is_kept
            self._missed[step, literal] = is_missed
        return self._missed[step, literal]

    def can_spare(self, steps: range, end: int, literals: Collection[Term]) -> bool:
        """Whether an experiment shows that without these steps, the literals hold at `end` too."""
        state: Facts | None = self.states[steps.start]
        for move in self.moves[steps.stop : end]:
            if state is None or not self._may_experiment():
                return False
            state = self.world.suppose(state, move, self.check)
        return state is not None and all(
            self.world.engine.prover.holds(state, one, self.check) for one in literals
        )

    def conditions(self, step: int, effect: Term | None = None) -> list[Term]:
        """What a move needed to be legal and to have the effect, as a person would name it."""

        def has_a_name(literal: Term) -> bool:
            atom = atom_of(literal)
            is_view = signature(atom)[1] and signature(atom) not in self._unnamed
            return is_fact(literal) or bool(is_view and atom != literal and not variables(atom))

        questions = [self._demand(step), *([_cause(effect)] if effect else [])]
        is_leaf = has_a_name if step < len(self.moves) else is_fact
        found = (one for question in questions for one in self._leaves(step, question, is_leaf))
        return list(dict.fromkeys(found))

    def _leaves(self, step: int, formula: Term, is_leaf: Callable[[Term], bool]) -> list[Term]:
        found, seen, pending = [], {formula}, [formula]
        while pending:
            if is_leaf(part := pending.pop()):
                found.append(part)
                continue
            unseen = [one for one in self._reasons[step].get(part, ()) if one not in seen]
            seen.update(unseen)
            pending += reversed(unseen)
        return found

    def causes(self, state: int, literals: Collection[Term] | None = None) -> Iterator[int]:
        """The steps that lead to literals that are needed from a state on, the latest first.

        By default, those that lead to the goal.
        """
        pending: list[tuple[int, int, Term]] = []
        seen: set[tuple[int, Term]] = set()

        def add(step: int, formula: Term) -> None:
            for fact in self.facts_behind(step, formula):
                if (made := self.since(step, fact)) and (made, fact) not in seen:
                    seen.add((made, fact))
                    heappush(pending, (-made, len(seen), fact))

        if literals is None:
            add(len(self.moves), self.goal)
        for literal in literals or ():
            add(self.uses(state, literal)[0], literal)
        latest = None
        while pending:
            made, _, fact = heappop(pending)
            # A view may outlast the facts that made it true, as when they count down.
            if latest != (step := -made - 1) < state:
                yield (latest := step)
                add(step, self._demand(step))
            add(step, _cause(fact))

    def just_in_time(self) -> list[int]:
        """The steps in an order that keeps every link, with each one as near its user as can be."""
        earlier: list[set[int]] = []
        depths: list[int] = []
        writer: dict[Term, int] = {}
        readers: defaultdict[Term, set[int]] = defaultdict(set)
        for step, effects in enumerate(self.effects):
            written = [atom_of(one) for one in effects if not self.is_clock(one)]
            read = {atom_of(one) for own in self._reasons[step].values() for one in own}
            own = {writer[atom] for atom in (*read, *written) if atom in writer}
            earlier.append(own.union(*(readers.pop(atom, ()) for atom in written)))
            depths.append(1 + max((depths[other] for other in earlier[step]), default=0))
            writer |= dict.fromkeys(written, step)
            for atom in read.difference(written):
                readers[atom].add(step)
        order: dict[int, None] = {}
        pending = sorted(set(range(len(earlier))).difference(*earlier), reverse=True)
        while pending:
            if missing := [step for step in earlier[pending[-1]] if step not in order]:
                pending += sorted(missing, key=lambda step: (depths[step], -step))
            else:
                order[pending.pop()] = None
        return list(order)


def _cause(effect: Term) -> Term:
    """The question whose proof says why a move had this effect."""
    made = NEXT[0], atom_of(effect)[1]
    return negate(made) if name_of(effect) == "not" else made
