"""A candidate is a method in the form that traces teach: achieve some conditions, then make a move.

Candidates for the same move and the same conditions merge. A condition that any of them had to
achieve becomes a subtask, and an ordering survives only if none of them contradicts it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

from htnggp.logic.clauses import join, parts_of
from htnggp.logic.formulas import ANY_TYPE, read_formula
from htnggp.logic.patterns import Values, free_variables, standard_form, words_of
from htnggp.logic.terms import (
    Term,
    format_term,
    name_of,
    parse_term,
    signature,
    substitute,
    variables,
)
from htnggp.model.tasks import After, Before, Between, Constraint, Method, Precedence
from htnggp.refiners.stored_methods import as_move
from htnggp.refiners.tasks import ACHIEVE


@dataclass(frozen=True)
class MethodCandidate:
    """`guards` must hold at the start, and `needs` are achieved in the listed order.

    `orderings` are the pairs of needs whose order matters, as far as is known. `ties` came true
    together, so it says nothing of their order. The `late` variables are bound only when
    the move is made. `kept` are the guards that can change, and must last until the move. The
    `move` is written as a subtask.
    """

    aim: Term
    move: Term
    guards: tuple[Term, ...]
    needs: tuple[Term, ...]
    orderings: frozenset[tuple[Term, Term]]
    kept: frozenset[Term]
    late: frozenset[str] = frozenset()
    ties: frozenset[tuple[Term, Term]] = frozenset()

    def standard_form(self) -> tuple[Term, Values]:
        return standard_form([self.aim, self.move], [*self.guards, *self.needs])

    def renamed(self, names: Values) -> MethodCandidate:
        def rename(term: Term) -> Term:
            return substitute(term, names)

        return MethodCandidate(
            rename(self.aim),
            rename(self.move),
            tuple(map(rename, self.guards)),
            tuple(map(rename, self.needs)),
            frozenset((rename(first), rename(second)) for first, second in self.orderings),
            frozenset(map(rename, self.kept)),
            frozenset(name_of(rename(name)) for name in self.late),
            frozenset((rename(first), rename(second)) for first, second in self.ties),
        )

    def _allows(self, first: Term, second: Term) -> bool:
        """Whether it was seen to work with `first` true before `second` was achieved."""
        is_ruled_out = (second, first) in self.orderings or {
            (first, second),
            (second, first),
        } & self.ties
        return second in self.needs and not is_ruled_out

    def merged(self, other: MethodCandidate) -> MethodCandidate:
        """The other has the same standard form."""
        own = {number: name for name, number in self.standard_form()[1].items()}
        other = other.renamed({name: own[n] for name, n in other.standard_form()[1].items()})
        needs = list(dict.fromkeys([*self.needs, *other.needs]))
        orderings: set[tuple[Term, Term]] = set()
        for pair in combinations(needs, 2):
            seen = [
                (first, second)
                for first, second in (pair, pair[::-1])
                if self._allows(first, second) or other._allows(first, second)
            ]
            orderings.update(seen if len(seen) == 1 else ())
        listed: list[Term] = []
        while needs:
            free = [n for n in needs if not any((first, n) in orderings for first in needs)]
            listed.append((free or needs)[0])
            needs.remove(listed[-1])
        return replace(
            self,
            guards=tuple(guard for guard in self.guards if guard not in listed),
            needs=tuple(listed),
            orderings=frozenset(orderings.intersection(combinations(listed, 2))),
            kept=self.kept & other.kept,
            late=(self.late | other.late).difference(variables(*listed)),
        )

    def method(self) -> Method:
        last, place = len(self.needs), self.needs.index
        early = [guard for guard in self.guards if self.late.isdisjoint(variables(guard))]
        waiting = [guard for guard in self.guards if guard not in early]
        bound = variables(self.aim, *early, *self.needs)
        hidden = tuple(
            one for one in free_variables(*waiting) if one in self.late or one not in bound
        )
        precondition = [*early, ("exists", hidden, join("and", waiting))] if waiting else early
        pairs = sorted((place(first), place(second)) for first, second in self.orderings)
        pairs += [(index, last) for index in range(last) if all(index != one for one, _ in pairs)]
        constraints: list[Constraint] = [Precedence(before=one, after=two) for one, two in pairs]
        for guard in early if self.needs else ():
            if guard in self.kept:
                constraints.append(Between(end=(last,), literal=format_term(guard)))
        for index, need in enumerate(self.needs):
            if (index, last) in pairs and sum(two == last for _, two in pairs) == 1:
                constraints.append(Before(nodes=(last,), literal=format_term(need)))
            else:
                constraints.append(Between(start=(index,), end=(last,), literal=format_term(need)))
        constraints.append(After(nodes=(last,), literal=format_term(self.aim)))
        subtasks = [*((ACHIEVE[0], need) for need in self.needs), self.move]
        return Method(
            name=f"{words_of(self.aim)}-by-{name_of(as_move(self.move))}",
            task=format_term((ACHIEVE[0], self.aim)),
            parameters={name: ANY_TYPE for name in variables(self.move) if name in hidden},
            precondition=format_term(join("and", precondition)) if precondition else None,
            subtasks=tuple(map(format_term, subtasks)),
            constraints=tuple(constraints),
        )


def candidate_in(method: Method) -> MethodCandidate | None:
    """The candidate that a method was made from, unless it has another form or has been edited."""
    task, subtasks = parse_term(method.task), list(map(parse_term, method.subtasks))
    if not subtasks or any(signature(one) != ACHIEVE for one in [task, *subtasks[:-1]]):
        return None
    needs = tuple(subtask[1] for subtask in subtasks[:-1])
    guards = parts_of("and", read_formula(method.precondition))
    late: list[str] = []
    if guards and name_of(guards[-1]) == "exists":
        late = variables(guards[-1][1])
        guards = guards[:-1] + parts_of("and", guards[-1][2])
    orderings = {
        (needs[one], needs[two]) for one, two in method.orderings() if max(one, two) < len(needs)
    }
    kept = {
        parse_term(one.literal)
        for one in method.constraints
        if isinstance(one, Between) and not one.start
    }
    # With no subtask before the move, no constraint says which guards must last.
    candidate = MethodCandidate(
        task[1],
        subtasks[-1],
        guards,
        needs,
        frozenset(orderings),
        frozenset(kept if needs else guards),
        frozenset(late),
    )
    is_whole = set(free_variables(*needs)).isdisjoint(late) and len(set(needs)) == len(needs)
    return candidate if is_whole and same_method(candidate.method(), method) else None


def same_method(one: Method, other: Method) -> bool:
    """Whether they differ in nothing but their names."""
    return all(
        getattr(one, field) == getattr(other, field)
        for field in Method.model_fields
        if field != "name"
    )
