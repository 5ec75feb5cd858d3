"""Games, domains and libraries, as texts in other formats."""

from typing import NamedTuple

from htnggp.adapters.gtpyhop_export import export
from htnggp.budget import Budget
from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.formats.domain_files import (
    domain_from,
    is_domain,
    is_library,
    load_domain,
    load_problem,
    stored_source,
)
from htnggp.formats.gdl.writer import infix_text, kif_text
from htnggp.formats.hddl_writer import hddl_texts
from htnggp.model.domain import Domain, Problem
from htnggp.model.situation import Situation
from htnggp.planner.loading import load
from htnggp.planner.replay import puzzle_engine
from htnggp.worlds.game import Game, engine_of

INPUTS = (
    "a domain and at most one problem, or a library and at most one game, "
    "or a library, a domain and at most one problem"
)


class Converted(NamedTuple):
    """A converted text. `problem` is a second file, in the formats that keep one apart."""

    text: str
    problem: str | None = None
    warnings: tuple[str, ...] = ()


def convert_game(game: Game, to: str, budget: Budget) -> Converted:
    """The game in `kif` or `infix`; or in `pddl`, for which its operators are learned first."""
    if to != "pddl":
        return Converted((kif_text if to == "kif" else infix_text)(engine_of(game).rulebook.sheet))
    from htnggp.adapters.pddl import PddlExport
    from htnggp.learning.operators.learner import learn_operators

    engine = puzzle_engine(game)
    operators, learner = learn_operators(engine, budget)
    budget.check_clock()
    written = PddlExport(engine, game.name, operators)
    return Converted(written.domain, written.problem, tuple(learner.notes))


def convert_domain(names: list[str], level: int | None, to: str, budget: Budget) -> Converted:
    """Convert a domain and perhaps its problem; or a library and perhaps a game, or those two."""
    source = stored_source(names[0], "domain")
    if is_library(source):
        return _convert_library(source, names[1:], level, to, budget)
    if names[2:]:
        raise InputError(f"--to {to} takes {INPUTS}")
    return _written(*_with_problem(domain_from(source), names[1:]), to)


def _with_problem(domain: Domain, names: list[str]) -> tuple[Domain, Problem | None]:
    return domain, load_problem(names[0], domain) if names else None


def _written(domain: Domain, problem: Problem | None, to: str, may_loop: bool = False) -> Converted:
    if to == "hddl":
        return Converted(*hddl_texts(domain, problem))
    if to == "json":
        return Converted(domain.to_json(), problem.to_json() if problem else None)
    return Converted(export(domain, problem, avoid_loops=may_loop))


def _convert_library(
    source: Source, names: list[str], level: int | None, to: str, budget: Budget
) -> Converted:
    from htnggp.adapters.library_domain import library_domain, with_learned_methods
    from htnggp.adapters.plain_methods import losses
    from htnggp.learning.library import library_from

    library = library_from(source)
    if names and is_domain(names[0]):
        found = with_learned_methods(library, *_with_problem(load_domain(names[0]), names[1:]))
    elif names[1:]:
        raise InputError(f"--to {to} takes {INPUTS}")
    else:
        found = library_domain(library, load(names[0], level) if names else None, budget)
    warnings = tuple(losses(found.entry))
    # What was lost is what kept these methods from going round in circles.
    written = _written(found.domain, found.problem, to, may_loop=bool(warnings))
    objects = Situation(found.domain, found.problem or Problem()).objects if to == "hddl" else {}
    if odd := next((name for name in objects if not name[0].isalpha()), None):
        warnings += (f"some HDDL readers refuse a name such as `{odd}`, which no letter begins",)
    return written._replace(warnings=warnings)
