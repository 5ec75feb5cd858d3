"""From text to rules, in whichever syntax the text is written."""

import re
from collections.abc import Callable

from htnggp.errors import Diagnostic, InputError, Position
from htnggp.files import Source
from htnggp.formats.gdl.infix import read_infix
from htnggp.formats.gdl.sheet import Rule, Sheet, Spelling
from htnggp.logic.expressions import Expression, read_expressions
from htnggp.logic.terms import Term, compound

_COMMENT = re.compile(r"[;%][^\n]*")
_KIF_ROLE = re.compile(r"\(\s*role\s", re.IGNORECASE)
_INFIX_TERM = re.compile(r"[~¬]|\\\+|[^\s(]+\(|[^\s(]+\s*(?:[&^∧|∨]|\\=)")
_FLAT_TERM = re.compile(r"[\w-]+|\([\w-]+(?: [\w-]+)+\)", re.ASCII)
_CURES = {
    **dict.fromkeys(
        ["an HDDL domain", "an HDDL problem", "a saved domain", "a saved problem"],
        "use `htnggp plan DOMAIN PROBLEM`, and verify the plan that its `-o` saves",
    ),
    "a saved plan": "give the game first, and then the plan",
    "a saved library": "give the game first, and the library after `--library`",
}


def read_sheet(source: Source) -> Sheet:
    """Read rules in KIF, classic infix or Gamemaster's dialect. They are not yet validated."""
    text = _COMMENT.sub("", source.text).lstrip()
    if not text:
        raise InputError("there are no rules here", "give a GDL rule sheet", source.position(0))
    if kind := source.kind or ("JSON" if text[0] == "[" else None):
        cure = _CURES.get(kind, "give the rules as plain text")
        position = source.position(source.text.index(text[0]))
        raise InputError(f"this is {kind}, not GDL", cure, position)
    is_kif = text[0] == "(" or bool(_KIF_ROLE.search(text))
    if not is_kif and "::" in text:
        from htnggp.formats.gdl.gamemaster.translation import read_gamemaster

        if sheet := read_gamemaster(source):
            return sheet
    expressions = _unwrapped(read_expressions(source)) if is_kif else read_infix(source)
    spelling = Spelling()
    warnings: list[Diagnostic] = []
    rules = []
    for expression in expressions:
        terms = _Terms(source, spelling.learn, folds_variables=is_kif)
        rules.append(terms.rule(expression))
        warnings += terms.warnings
    return Sheet(source, tuple(rules), spelling, tuple(warnings))


def _unwrapped(expressions: list[Expression]) -> list[Expression]:
    """The rules of a sheet that may stand inside one pair of parentheses, as in a match."""
    parts = expressions[0].parts if len(expressions) == 1 else ()
    return list(parts) if parts and not parts[0].word else expressions


def read_terms(source: Source, spelling: Spelling, *, is_query: bool = False) -> list[Term]:
    """Moves, facts or queries in either syntax, spelled as the sheet spells them."""
    if _FLAT_TERM.fullmatch(source.text):  # most moves are, and parsing costs more than playing
        name, *words = source.text.strip("()").split()
        return [spelling.respell(compound(name, *words))]
    if _INFIX_TERM.match(_COMMENT.sub("", source.text).lstrip()):
        expressions = _list_or_formula(source, is_query)
    else:
        expressions = read_expressions(source)
    terms = _Terms(source, lambda symbol: str(spelling.respell(symbol)), folds_variables=True)
    return [terms.term(expression) for expression in expressions]


def _list_or_formula(source: Source, is_query: bool) -> list[Expression]:
    """Infix terms, read either way. If both fail, the one that got further has the slip."""
    faults: dict[Position, InputError] = {}
    for is_formula in (is_query, not is_query):
        try:
            return read_infix(source, is_formula=is_formula)
        except InputError as fault:
            faults[fault.diagnostics[0].position or source.position(0)] = fault
    raise faults[max(faults)]


class _Terms:
    """Turns the expressions of one rule into terms, and notes where each stood."""

    def __init__(self, source: Source, spell: Callable[[str], str], folds_variables: bool) -> None:
        self.warnings: list[Diagnostic] = []
        self._source = source
        self._spell = spell
        self._folds_variables = folds_variables
        self._variables: dict[str, str] = {}
        self._offsets: dict[Term, int] = {}

    def rule(self, expression: Expression) -> Rule:
        parts = expression.parts
        if not parts or parts[0].word != "<=":
            return Rule(self.term(expression), (), expression.offset, self._offsets)
        if len(parts) == 1:
            raise self._error(expression, "this rule has no head", "write `(<= head body ...)`")
        if len(parts) == 2:
            self._warn(expression, "this rule has no body", "write a fact without `<=`")
        head, *body = map(self.term, parts[1:])
        return Rule(head, tuple(body), expression.offset, self._offsets)

    def term(self, expression: Expression) -> Term:
        term = self._word(expression) if expression.word else self._compound(expression)
        self._offsets.setdefault(term, expression.offset)
        return term

    def _word(self, expression: Expression) -> str:
        word = expression.word
        if word[0] != "?":
            return self._spell(word)
        return self._variables.setdefault(word.lower(), word) if self._folds_variables else word

    def _compound(self, expression: Expression) -> Term:
        if not expression.parts:
            raise self._error(expression, "empty parentheses", "remove them")
        first, *rest = expression.parts
        if not first.word or first.word[0] == "?":
            raise self._error(first, "a name must follow `(`", "write `(name argument ...)`")
        name = self._spell(first.word)
        if not rest:
            self._warn(expression, f"`({name})` is read as `{name}`", "drop the parentheses")
        return compound(name, *map(self.term, rest))

    def _error(self, expression: Expression, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, self._source.position(expression.offset))

    def _warn(self, expression: Expression, cause: str, cure: str) -> None:
        position = self._source.position(expression.offset)
        self.warnings.append(Diagnostic(cause, cure, position, is_warning=True))
