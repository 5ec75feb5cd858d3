"""The names, typed lists and formulas of HDDL, with a line and a column for each fault."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from htnggp.errors import Diagnostic, InputError
from htnggp.files import Source
from htnggp.logic.arithmetic import OPERATIONS, UPDATES, number_of
from htnggp.logic.clauses import join
from htnggp.logic.expressions import Expression
from htnggp.logic.formulas import ANY_TYPE, CONNECTIVES, KEYWORDS, QUANTIFIERS, typed_list
from htnggp.logic.terms import Term, compound
from htnggp.model.faults import DomainError, Owner
from htnggp.model.numerics import NUMERIC

Spellings = dict[tuple[str, str], str]


class TermReader:
    """Reads HDDL's terms. It notes where each stands, and keeps each name's first spelling."""

    def __init__(self, source: Source, spellings: Spellings) -> None:
        self._source = source
        self._spellings = {**spellings, ("type", ANY_TYPE): ANY_TYPE}
        self._owner: Owner = ("", 0)
        self._offsets: dict[tuple[Owner, Term | None], int] = {}

    def _error(self, expression: Expression, cause: str, cure: str) -> InputError:
        return InputError(cause, cure, self._source.position(expression.offset))

    @contextmanager
    def _located(self, whole: Expression) -> Iterator[None]:
        """Give the faults that the models find a line and a column."""
        try:
            yield
        except DomainError as error:
            faults = []
            for owner, place, term, cause, cure in error.faults:
                section = self._offsets.get((owner, None), whole.offset)
                offset = self._offsets.get((owner, term), section)
                faults.append(Diagnostic(f"{place}: {cause}", cure, self._source.position(offset)))
            raise InputError(faults) from None
        except InputError as error:
            if (fault := error.diagnostics[0]).position:
                raise
            raise self._error(whole, fault.cause, fault.cure) from None

    def _note(self, term: Term, expression: Expression) -> Term:
        self._offsets.setdefault((self._owner, term), expression.offset)
        return term

    def _name(self, kind: str, expression: Expression) -> str:
        word = expression.word
        if not word or word.startswith(":"):
            raise self._error(expression, "a name must stand here", "check the parentheses")
        self._note(self._spellings.setdefault((kind, word.lower()), word), expression)
        return self._spellings[kind, word.lower()]

    def _group(self, expression: Expression) -> Sequence[Expression]:
        if expression.word:
            cause = f"`{expression.word}` stands where a list must"
            raise self._error(expression, cause, "check the parentheses")
        return expression.parts

    def _items(self, expression: Expression | None) -> Sequence[Expression]:
        """`()`, one item, or `(and item ...)`."""
        if expression is None or not self._group(expression):
            return ()
        return expression.parts[1:] if keyword_of(expression) == "and" else [expression]

    def _typed_words(self, kind: str, parts: Sequence[Expression]) -> list[Term]:
        words: list[Term] = []
        for part in parts:
            if part.word[:1] == "-" and part.word[1:2].isalpha():  # a dash joined to its type
                words += ["-", self._name("type", Expression(part.offset + 1, part.word[1:]))]
            elif words[-1:] != ["-"]:
                words.append(self._name(kind, part))
            elif keyword_of(part) == "either":
                words.append(join("either", [self._name("type", one) for one in part.parts[1:]]))
            else:
                words.append(self._name("type", part))
        return words

    def _typed(self, kind: str, parts: Sequence[Expression]) -> dict[str, str]:
        with self._located(parts[0] if parts else Expression(0, "")):
            return typed_list(self._typed_words(kind, parts))

    def _atom(self, kind: str, expression: Expression) -> Term:
        if not self._group(expression):
            cure = "write `(name argument ...)`"
            raise self._error(expression, f"a {kind} must stand here", cure)
        name, *rest = expression.parts
        if name.word.lower() in NUMERIC and kind == "predicate" and self._is_numeric(expression):
            terms = [self._quantity(part) for part in rest]
            return self._note(compound(name.word.lower(), *terms), expression)
        terms = [self._name("object", part) for part in rest]
        return self._note(compound(self._name(kind, name), *terms), expression)

    def _is_numeric(self, atom: Expression) -> bool:
        """Whether it is arithmetic, and no predicate of the domain's own."""
        name, *rest = (part.word.lower() for part in atom.parts)
        if name == "=":
            return any(not word or ("function", word) in self._spellings for word in rest)
        return not all(rest) or (("predicate", name) not in self._spellings and name not in UPDATES)

    def _quantity(self, expression: Expression) -> Term:
        """An arithmetic expression."""
        if word := expression.word:
            if number_of(word) is not None:
                return word
            return self._name("object" if word.startswith("?") else "function", expression)
        if keyword_of(expression) not in OPERATIONS or not expression.parts[1:]:
            return self._atom("function", expression)
        parts = map(self._quantity, expression.parts[1:])
        return self._note(compound(keyword_of(expression), *parts), expression)

    def _facts(self, listed: Iterable[tuple[int, list[str]]]) -> list[Term]:
        """As `_atom` for each flat fact, given its offset and its words, but many times quicker."""
        predicates: dict[str, str] = {}
        objects: dict[str, str] = {}
        facts: list[Term] = []
        for offset, (name, *rest) in listed:
            try:
                fact = compound(predicates[name], *[objects[word] for word in rest])
            except KeyError:
                predicates[name] = self._name("predicate", Expression(offset, name))
                objects |= {word: self._name("object", Expression(offset, word)) for word in rest}
                fact = compound(predicates[name], *[objects[word] for word in rest])
            self._offsets.setdefault((self._owner, fact), offset)
            facts.append(fact)
        return facts

    def _formula(self, expression: Expression | None) -> Term:
        if expression is None or not self._group(expression):
            return "and"
        keyword, parts = keyword_of(expression), expression.parts[1:]
        if keyword in CONNECTIVES:
            formula = compound(keyword, *map(self._formula, parts))
        elif keyword in QUANTIFIERS and len(parts) == 2:
            declared = tuple(self._typed_words("object", self._group(parts[0])))
            body = self._formula(parts[1])
            names = declared[0] if len(declared) == 1 else declared
            formula = (keyword, names, body) if declared else body
        elif keyword == "sortof":
            formula = compound(keyword, *self._typed_words("object", parts))
        elif keyword in KEYWORDS and keyword != "=":
            cause = f"`{keyword}` takes variables and a formula"
            raise self._error(expression, cause, "check the parentheses")
        else:
            return self._atom("predicate", expression)
        return self._note(formula, expression)

    def _fields(self, parts: Sequence[Expression], allowed: Sequence[str]) -> dict[str, Expression]:
        fields = {}
        for index in range(0, len(parts), 2):
            key = parts[index].word.lower()
            if key not in allowed or key in fields or index + 1 == len(parts):
                problem = (
                    "repeated" if key in fields else "empty" if key in allowed else "unexpected"
                )
                cure = f"give each of {' '.join(allowed)} at most once, with a value"
                raise self._error(parts[index], f"{problem} `{parts[index].word or '('}`", cure)
            fields[key] = parts[index + 1]
        return fields

    def _parameters(self, fields: dict[str, Expression]) -> dict[str, str]:
        given = fields.get(":parameters")
        return self._typed("object", self._group(given)) if given else {}


def keyword_of(expression: Expression) -> str:
    return expression.parts[0].word.lower() if expression.parts else ""
