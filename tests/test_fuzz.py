"""Good files with a few slips in them. Whatever comes of it, only our own errors may come out.

`HYPOTHESIS_PROFILE=long` runs thirty times as many.
"""

import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from hddl_texts import DOMAIN, PROBLEM
from hypothesis import given
from hypothesis import strategies as st
from sheets import TAKING

import htnggp
from htnggp.files import Source
from htnggp.formats import hddl_reader
from htnggp.formats.gdl.writer import infix_text
from htnggp.learning.library import library_from
from htnggp.players import protocol
from htnggp.worlds.game import engine_of

RELEASED = Path(__file__).parent / "released"
SOKOBAN = htnggp.load("sokoban")
SHEET = engine_of(SOKOBAN).rulebook.sheet
LEVELS = "; One\n#####\n#@$.#\n#####\n\nTitle: Two\n6#|#+*$-#|#2(--)#|6#\n"
XML = '<SokobanLevels><Level Id="1"><L>#####</L><L>#@$.#</L><L>#####</L></Level></SokobanLevels>'
STRAYS = '( ) () ? ?x - , . :- :: ==> ~ & | [ ] { } " \\ ; % < > 0 -1 1e99 not or and true é ² \0'


@st.composite
def slipped(draw, text):
    tokens = re.findall(r"\([^()]*\)|[\w?:=>-]+|\s+|.", text)
    places = [at for at, token in enumerate(tokens) if not token.isspace()]
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(places))
        own = tokens[draw(st.sampled_from(places))]
        word = draw(st.sampled_from(re.findall(r"[\w?:-]+", text)))
        new = draw(st.sampled_from(["", own, word, *STRAYS.split()[:: draw(st.integers(1, 30))]]))
        inner = re.sub(r"[\w?:-]+(?=\)$)", lambda _, new=new: new, tokens[at])
        tokens[at] = draw(st.sampled_from([new, f"{tokens[at]} {new}", inner]))
    return "".join(tokens)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [SHEET.source.text, infix_text(SHEET), TAKING, LEVELS, XML],
    ids=["KIF", "infix", "Gamemaster", "levels", "XML"],
)
@given(data=st.data())
def test_games(text, data):
    with suppress(htnggp.Error):
        game = htnggp.Game(data.draw(slipped(text)))
        list(map(str, game.warnings))
        state = game.initial_state
        legal = [game.legal_moves(state, role) for role in game.roles]
        if all(legal):
            game.score(game.next_state(state, [moves[0] for moves in legal]))


@given(st.tuples(slipped(DOMAIN), st.just(PROBLEM)) | st.tuples(st.just(DOMAIN), slipped(PROBLEM)))
def test_hddl(texts):
    with suppress(htnggp.Error):
        domain = hddl_reader.read_domain(Source.of("domain", texts[0]))
        problem = hddl_reader.read_problem(Source.of("problem", texts[1]), domain)
        htnggp.htn.plan(domain, problem, states=100)


@given(slipped("(start m1 me ((role me) (legal me (go))) 10 5)") | slipped("(play m1 ((go 1) no))"))
def test_the_protocol(text):
    with suppress(htnggp.Error):
        message = protocol.read_message(text)
        if message.verb == "start":
            protocol.read_clock(message.parts[3])
            protocol.ManagerSpelling(protocol.inside(message.parts[2])).write(("go", "on"))
        elif message.verb == "play":
            protocol.items_of(message.parts[1])


@cache
def paths_in(name):
    def walk(value, path):
        yield path
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield from walk(value[key], (*path, key))

    return list(walk(json.loads((RELEASED / name).read_text()), ()))[1:]


@st.composite
def edited(draw, name):
    """A stored file with one value changed or removed."""
    holder = whole = json.loads((RELEASED / name).read_text())
    *path, last = draw(st.sampled_from(paths_in(name)))
    for key in path:
        holder = holder[key]
    values = ["gone", None, -1, 0, 1, 999, "", "x", "?x", "(", "(not)", "(x ?y)", [], [0], {}]
    holder[last] = draw(st.sampled_from(values))
    if holder[last] == "gone":
        del holder[last]
    return Source.of(name, json.dumps(whole))


@given(edited("plan-1.json"))
def test_plans(source):
    for use in (
        lambda plan: htnggp.show(plan, "html"),
        lambda plan: htnggp.show(plan, constraints=True),
        lambda plan: htnggp.verify(SOKOBAN, plan),
    ):
        with suppress(htnggp.Error):
            use(htnggp.Plan._from_source(source))


@given(edited("library-1.json"))
def test_libraries(source):
    with suppress(htnggp.Error):
        library = library_from(source)
        htnggp.show(library)
        htnggp.solve(SOKOBAN, library=library, search=False, states=2000)


@given(edited("domain-1.json"))
def test_domains(source):
    with suppress(htnggp.Error):
        domain = htnggp.htn.Domain._from_source(source)
        htnggp.htn.plan(
            domain, htnggp.load_problem(RELEASED / "problem-1.json", domain), states=200
        )
