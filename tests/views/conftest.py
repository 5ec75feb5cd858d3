import json

import pytest
from drawings import library

import htnggp
from htnggp.model.library import Agenda, GoalOrder, StoredMethod, Utility


@pytest.fixture
def chains(tmp_path):
    """A library whose one method is a chain that an agenda runs."""
    method = StoredMethod(
        name="on-from-pick",
        task="(achieve (on ?a ?b))",
        subtasks=("(pick-up ?a)", "(stack ?a ?b)"),
        evidence=Utility(taught=3),
    )
    order = GoalOrder(first="(on ?b ?c)", then="(on ?a ?b)")
    agenda = Agenda(orders=(order,), tiers=((method.name,),))
    library().save(path := tmp_path / "chains.json")
    saved = json.loads(path.read_text())
    saved["games"][0] |= {
        "methods": [method.model_dump()],
        "dropped": [],
        "agenda": agenda.model_dump(),
    }
    path.write_text(json.dumps(saved))
    return htnggp.Library.open(path)
