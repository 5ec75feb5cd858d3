from itertools import islice, repeat

from htnggp.budget import Budget, Entrant, take_turns


def spending(budget, name, states=1):
    for _ in repeat(None):
        budget.spend("expanded", states)
        yield name


def test_entrants_share_states_by_their_pace_once_a_handicap_is_made_up():
    budget = Budget.unlimited()
    quick = Entrant(spending(budget, "q"))
    slow = Entrant(spending(budget, "s"), pace=2, handicap=2.5)
    assert "".join(islice(take_turns([quick, slow], budget), 10)) == "qqqsqqsqqs"


def test_only_the_end_of_a_complete_entrant_ends_the_others():
    budget = Budget.unlimited()
    entrants = [
        Entrant(iter([])),
        Entrant(islice(spending(budget, "c"), 2), is_complete=True),
        Entrant(spending(budget, "e")),
    ]
    assert list(filter(None, take_turns(entrants, budget))) == ["c", "e", "c", "e"]
