"""Reads methods that a person wrote, in the text that `show` prints for a library.

    method clear-by-unstack for (achieve (clear ?y))
      if   (on ?x ?y)
      do   (achieve (clear ?x)) (achieve hand-empty) (unstack ?x ?y)

An `agenda` is read too. The rest of what `show` prints, such as operators, is skipped.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from htnggp.errors import InputError, Position
from htnggp.files import Source
from htnggp.formats.agenda_text import read_agenda
from htnggp.logic.clauses import join
from htnggp.logic.expressions import Expression, read_expressions
from htnggp.logic.terms import Term, format_term, variables
from htnggp.model.library import Agenda
from htnggp.model.tasks import After, Before, Between, Constraint, Method, Precedence, nodes_of

_FORM = "write `method NAME for TASK`, then `if CONDITION ...` and `do SUBTASK ...`"
_REMARK = re.compile(r"(?m);.*|^[ \t]*(?:#(?!\d)|```|~~~).*|(?<=\))[ \t]+#(?!\d)[^)\n].*")
_EVIDENCE = re.compile(r"(?mi)^([ \t]*method\s.*?\s)(\[[^\[\]\n]*\])(?=\s*(?:$|[;#]))")
_METHOD = re.compile(r"\s*method(?:\s|$)", re.IGNORECASE)
_LIKE_A_METHOD = re.compile(r"\s*[\w-]+\s+[^\s()]+\s+for\s", re.IGNORECASE)
_HEADING = re.compile(r".*: [\d,]+ operators? and [\d,]+ methods?\b", re.IGNORECASE)
_SKIPPED = re.compile(r"\s*(?:operator|event|agenda|strategy|dropped)(?:[\s:]|$)", re.IGNORECASE)
_CONSTRAINT = re.compile(
    r"\s*(?:#\d+\s+precedes\s|(?:before|after|between)\s+(?:#\d|all\b|the\s))", re.IGNORECASE
)
_NODES = r"((?:#\d{1,9}\s*)+|all|the\s+start|the\s+end)\s*"
_PRECEDENCE = re.compile(r"\s*#(\d{1,9})\s+precedes\s+#(\d{1,9})\s*$", re.IGNORECASE)
_ON_A_STATE = re.compile(rf"\s*(before|after)\s+{_NODES}:", re.IGNORECASE)
_BETWEEN = re.compile(rf"\s*between\s+{_NODES}and\s+{_NODES}:", re.IGNORECASE)
_LABEL = re.compile(r"#\d{1,9}")


@dataclass(frozen=True)
class WrittenMethod:
    """A method, where it begins, and the offset at which each of its terms first stands.

    `game` counts the headings above it, since a library's text may hold several games.
    """

    method: Method
    position: Position
    offsets: Mapping[str, int]
    game: int


@dataclass
class _Block:
    """The lines of one method, as offsets: its text up to `end`, and then its constraints."""

    start: int
    end: int
    game: int
    constraints: list[tuple[int, int]] = field(default_factory=list)


def read_methods(source: Source, spell: Callable[[str], str] = str.lower) -> list[WrittenMethod]:
    """The methods in a text. `spell` gives each symbol its spelling, since case does not count."""
    if source.kind and not _HEADING.match(source.text):
        cure = "give the library after `--library`" if source.kind == "a saved library" else _FORM
        raise InputError(f"this is {source.kind}, not methods", cure, source.position(0))
    text = _without_remarks(source)
    found: dict[tuple[int, str], WrittenMethod] = {}
    for block in _blocks(source, text):
        one = _MethodReader(source, text, spell).method(block)
        if (first := found.setdefault((one.game, one.method.name), one)) is not one:
            cause = f"the method on line {first.position.line} is also named `{one.method.name}`"
            raise InputError(cause, "rename one", one.position)
    if not found:
        raise InputError("there are no methods here", _FORM, source.position(0))
    return list(found.values())


def read_agendas(source: Source, spell: Callable[[str], str] = str.lower) -> dict[int, Agenda]:
    """The agenda of each game that has one, by the number of headings above it."""
    blocks: dict[int, list[tuple[str, Position]]] = {}
    game, is_inside = 0, False
    for start, _, _, line in _lines(_without_remarks(source)):
        game += bool(_HEADING.match(line))
        if any(opening.match(line) for opening in (_HEADING, _METHOD, _SKIPPED)):
            is_inside = line.strip().lower().removesuffix(":") == "agenda"
            blocks |= {game: []} if is_inside else {}
        elif is_inside:
            blocks[game].append((line.strip(), source.position(start)))
    return {game: read_agenda(lines, spell) for game, lines in blocks.items()}


def _without_remarks(source: Source) -> str:
    """The text with comments and evidence blanked out, so that offsets stay as they are."""
    text = _EVIDENCE.sub(lambda line: line[1] + " " * len(line[2]), source.text)
    return _REMARK.sub(lambda remark: " " * len(remark[0]), text)


def _lines(text: str) -> Iterator[tuple[int, int, int, str]]:
    """Each line that is not blank: where its first word starts, its end, its indent, its text."""
    for line in re.finditer(r"(?m)^([^\S\n]*)\S.*", text):
        yield line.end(1), line.end(), len(line[1].expandtabs(4)), line[0]


def _blocks(source: Source, text: str) -> list[_Block]:
    blocks: list[_Block] = []
    current: _Block | None = None
    game = margin = 0
    has_heading = any(_HEADING.match(line) for *_, line in _lines(text))
    is_skipping = False
    for start, end, indent, line in _lines(text):
        is_description = has_heading and not game and current is None
        if _HEADING.match(line):
            current, game, is_skipping = None, game + 1, False
        elif _METHOD.match(line) and (not is_description or _LIKE_A_METHOD.match(line)):
            current, margin, is_skipping = _Block(start, end, game), indent, False
            blocks.append(current)
        elif _SKIPPED.match(line) and (current is None or indent <= margin):
            current, margin, is_skipping = None, indent, True
        elif is_description:
            continue
        elif indent <= margin and _LIKE_A_METHOD.match(line):
            raise InputError("a method begins with `method`", _FORM, source.position(start))
        elif current is None:
            if not is_skipping:
                cure = f"{_FORM}; a comment begins with `;`"
                raise InputError("this is no part of a method", cure, source.position(start))
        elif _CONSTRAINT.match(line):
            current.constraints.append((start, end))
        elif current.constraints:  # a long condition goes on
            current.constraints[-1] = current.constraints[-1][0], end
        else:
            current.end = end
    return blocks


class _MethodReader:
    """Reads one method from `text`, which is the source's with its remarks blanked out."""

    def __init__(self, source: Source, text: str, spell: Callable[[str], str]) -> None:
        self._source, self._text, self._spell = source, text, spell
        self._offsets: dict[str, int] = {}

    def _error(self, offset: int, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, self._source.position(offset))

    def _expressions(self, start: int, end: int) -> list[Expression]:
        def shifted(one: Expression) -> Expression:
            return one._replace(offset=start + one.offset, parts=tuple(map(shifted, one.parts)))

        part = Source(self._source.name, self._text[start:end])
        try:
            return list(map(shifted, read_expressions(part)))
        except InputError as error:
            fault = error.diagnostics[0]
            place = fault.position or part.position(0)
            offset = start + part.offset(place.line, place.column)
            raise self._error(offset, fault.cause, fault.cure) from None

    def _term(self, expression: Expression) -> Term:
        if word := expression.word:
            term: Term = word.lower() if word[0] == "?" else self._spell(word)
        elif not expression.parts or not expression.parts[0].word:
            cure = "write `(name argument ...)`"
            raise self._error(expression.offset, "a name must follow `(`", cure)
        else:
            parts = tuple(map(self._term, expression.parts))
            term = parts if parts[1:] else parts[0]
        self._offsets.setdefault(format_term(term), expression.offset)
        return term

    def method(self, block: _Block) -> WrittenMethod:
        head, clauses = self._clauses(self._expressions(block.start, block.end))
        if len(head) < 4 or not head[1].word or head[2].word.lower() != "for":
            raise self._error(block.start, "this method lacks its name or its task", _FORM)
        name = head[1].word
        if name.startswith("?"):
            raise self._error(head[1].offset, "a variable cannot name a method", "drop the `?`")
        if head[4:]:
            cure = "put the task in parentheses, and `if` or `do` before what follows it"
            raise self._error(head[4].offset, f"method `{name}` has text after its task", cure)
        if not clauses.get("do"):
            cure = "add `do SUBTASK ...`, or `do nothing`"
            raise self._error(block.start, f"method `{name}` does not say what to do", cure)
        task = self._term(head[3])
        conditions = list(map(self._term, clauses.get("if", ())))
        subtasks = self._subtasks(clauses["do"])
        bound = variables(task, *conditions)
        method = Method(
            name=name,
            task=format_term(task),
            parameters={one: "object" for one in variables(*subtasks) if one not in bound},
            precondition=format_term(join("and", conditions)) if conditions else None,
            subtasks=tuple(map(format_term, subtasks)),
            constraints=tuple(self._constraint(*one, len(subtasks)) for one in block.constraints),
        )
        return WrittenMethod(method, self._source.position(block.start), self._offsets, block.game)

    def _clauses(
        self, expressions: Sequence[Expression]
    ) -> tuple[list[Expression], dict[str, list[Expression]]]:
        """The first line, and what follows each of `if` and `do`."""
        head: list[Expression] = []
        clauses: dict[str, list[Expression]] = {}
        current = head
        for expression in expressions:
            keyword = expression.word.lower().removesuffix(":")
            if keyword not in ("if", "do") or (current is head and len(head) == 1):
                current += [] if expression.word == ":" else [expression]
            elif keyword in clauses:
                cure = f"list all after one `{keyword}`, or begin another method"
                raise self._error(expression.offset, f"this method has a second `{keyword}`", cure)
            else:
                current = clauses[keyword] = []
        return head, clauses

    def _subtasks(self, expressions: Sequence[Expression]) -> list[Term]:
        if [one.word.lower() for one in expressions] == ["nothing"]:
            return []
        subtasks: list[Term] = []
        for expression in expressions:
            if not _LABEL.fullmatch(expression.word):
                subtasks.append(self._term(expression))
            elif int(expression.word[1:]) != len(subtasks):
                cause = f"this subtask is #{len(subtasks)}, not {expression.word}"
                raise self._error(expression.offset, cause, "number the subtasks in order, from #0")
        return subtasks

    def _constraint(self, start: int, end: int, size: int) -> Constraint:
        text = self._text[start:end]
        constraint: Constraint
        if found := _PRECEDENCE.match(text):
            constraint = Precedence(before=int(found[1]), after=int(found[2]))
        elif found := _ON_A_STATE.match(text):
            kind = Before if found[1].lower() == "before" else After
            literal = self._literal(start + found.end(), end)
            constraint = kind(nodes=_numbers(found[2]), literal=literal)
        elif found := _BETWEEN.match(text):
            literal = self._literal(start + found.end(), end)
            constraint = Between(start=_numbers(found[1]), end=_numbers(found[2]), literal=literal)
        else:
            cure = (
                "write `#0 precedes #1`, `before #1: CONDITION`, `after #0: CONDITION`"
                " or `between #0 and #1: CONDITION`"
            )
            raise self._error(start, "this is not a constraint", cure)
        if (last := max(nodes_of(constraint), default=-1)) >= size:
            raise self._error(start, f"there is no subtask #{last}", "count subtasks from #0")
        return constraint

    def _literal(self, start: int, end: int) -> str:
        if not (expressions := self._expressions(start, end)):
            raise self._error(start - 1, "this constraint has no condition", "write it after `:`")
        return format_term(join("and", map(self._term, expressions)))


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))
