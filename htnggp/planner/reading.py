"""Plans, moves and states, in each form that a file may hold them."""

from htnggp.errors import InputError
from htnggp.files import Source
from htnggp.formats.gdl.reader import read_terms
from htnggp.formats.move_lists import bare_moves
from htnggp.formats.sokoban.lurd import is_lurd, lurd_text, other_case, read_lurd
from htnggp.logic.terms import format_term, parse_term
from htnggp.model.plan import Plan
from htnggp.model.stored import read_json
from htnggp.worlds.game import Game, engine_of, is_level
from htnggp.worlds.state import State


def saved_plan(source: Source) -> Plan | None:
    """The plan in a file of JSON, or None if the file may be a list of moves."""
    return Plan._from_source(source) if source.opening == "{" else None


def read_plan(game: Game, source: Source) -> Plan:
    """A plan file, or bare moves in any form that `verify` reads."""
    if saved := saved_plan(source):
        return saved
    moves = [format_term(engine_of(game).term(move, "move")) for move in read_moves(game, source)]
    if not moves:
        raise InputError(f"{source.name} holds no moves", "give a saved plan, or a list of moves")
    return Plan(status="solved", moves=moves)


def read_moves(game: Game, source: Source) -> list[str]:
    """A list of moves, or a level's LURD."""
    if is_level(game) and is_lurd(source.text):
        return level_moves(game, source)
    return _read_list(game, source, "move")


def level_moves(game: Game, source: Source) -> list[str]:
    """The moves of a LURD text. If it is all in one case, the board tells which are pushes."""
    moves = read_lurd(source)
    letters = lurd_text(moves)
    if letters.islower() or letters.isupper():
        prover = engine_of(game).prover
        facts = prover.initial()
        for index, written in enumerate(moves):
            legal = prover.legal(facts, prover.roles[0])
            fitting = [one for one in (written, other_case(written)) if parse_term(one) in legal]
            if not fitting:
                break
            moves[index] = fitting[0]
            facts = prover.next(facts, [parse_term(fitting[0])])
    return moves


def read_state(game: Game, source: Source) -> State:
    facts = _read_list(game, source, "fact")
    if not facts:
        raise InputError(f"{source.name} holds no facts", "list all that are true in the state")
    try:
        return game.state(facts)
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None


def _read_list(game: Game, source: Source, what: str) -> list[str]:
    """A JSON list, or terms with spaces or line ends between them."""
    if source.kind:
        raise InputError(f"{source.name} is {source.kind}, not a list of {what}s")
    parts = [bare_moves(source)]
    if source.opening == "[":
        parts = []
        for number, text in enumerate(read_json(source), 1):
            name = f"{source.name}, {what} {number}"
            if not isinstance(text, str):
                raise InputError(f"{name}: a {what} must be a string, not {text!r}")
            parts.append(Source.of(name, text))
    spelling = engine_of(game).rulebook.sheet.spelling
    return [format_term(term) for part in parts for term in read_terms(part, spelling)]
