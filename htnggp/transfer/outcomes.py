"""What shows that a deed was done, as conditions on the game's own facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from htnggp.circuit.ground_game import set_bits
from htnggp.logic.clauses import join
from htnggp.logic.terms import Term
from htnggp.transfer.survey import Deed, Survey, is_open


def outcome(survey: Survey, deed: Deed, before: int, after: int) -> tuple[int, bool]:
    """The fact that the deed changed, and whether it now holds."""
    mask = deed.outcome.mask
    gained, lost = set_bits(after & ~before & mask), set_bits(before & ~after & mask)
    if gained and (deed.outcome.form == "quantity" or deed.changes[deed.outcome] > 0):
        return gained[0], True
    # Others of its kind may only have moved.
    gone = (fact for fact in lost if set(gained).isdisjoint(_territory(survey, mask, fact)))
    return next(gone, lost[0]), False


def aims(survey: Survey, deeds: Sequence[Deed], state: int) -> Iterator[Term]:
    """Conditions that each show one of the deeds to be done."""
    facts = survey.playground.game.facts
    for deed in (deed for deed in deeds if is_open(deed, state)):
        thing, way = deed.outcome, deed.changes[deed.outcome]
        if thing.form == "quantity":
            yield "true", facts[thing.facts[thing.amount(state) + way]]
        elif way > 0:
            yield from (("true", facts[fact]) for fact in set_bits(thing.mask & ~state))
        elif not thing.mask & survey.moving:
            yield from (("not", ("true", facts[fact])) for fact in set_bits(thing.mask & state))
        else:  # wherever it has got to, it is gone
            from_each = (
                _territory(survey, thing.mask, fact) for fact in set_bits(thing.mask & state)
            )
            for own in from_each:
                yield join("and", [("not", ("true", facts[fact])) for fact in own])


def _territory(survey: Survey, kind: int, fact: int) -> list[int]:
    """The facts of the kind that, by the rules, this one could turn into."""
    playground = survey.playground
    reads = {
        other: playground.facts_read([playground.game.next[other]]) for other in set_bits(kind)
    }
    found = [fact]
    for one in found:
        found += [other for other, read in reads.items() if read >> one & 1 and other not in found]
    return found
