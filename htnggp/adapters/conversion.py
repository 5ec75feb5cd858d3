"""Games, domains and libraries, as texts in other formats."""

from typing import NamedTuple

from htnggp.adapters.gtpyhop_export import export
from htnggp.budget import Budget
from htnggp.formats.domain_files import domain_from, is_library, load_problem, stored_source
from htnggp.formats.gdl.writer import infix_text, kif_text
from htnggp.formats.hddl_writer import hddl_texts
from htnggp.model.domain import Domain, Problem
from htnggp.planner.loading import load
from htnggp.planner.replay import puzzle_engine
from htnggp.worlds.game import Game, engine_of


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
    """Convert the named domain and perhaps its problem, or library and perhaps a game."""
    domain, problem = _domain_and_problem(names, level, budget)
    if to == "hddl":
        return Converted(*hddl_texts(domain, problem))
    if to == "json":
        return Converted(domain.to_json(), problem.to_json() if problem else None)
    return Converted(export(domain, problem))


def _domain_and_problem(
    names: list[str], level: int | None, budget: Budget
) -> tuple[Domain, Problem | None]:
    source = stored_source(names[0], "domain")
    if not is_library(source):
        domain = domain_from(source)
        return domain, load_problem(names[1], domain) if names[1:] else None
    from htnggp.adapters.library_domain import library_domain
    from htnggp.learning.library import library_from

    library, game = library_from(source), load(names[1], level) if names[1:] else None
    return library_domain(library, game, budget)
