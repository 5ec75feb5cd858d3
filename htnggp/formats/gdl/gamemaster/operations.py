"""Operations and turns as GDL's `next` and `legal`. Bodies still read left to right, as in Epilog.

mark(X) :: ~cell(X, blank) & tick    becomes    deletes_cell(X, blank) :- does(R, mark(X))
                                                fires_tick :- does(R, mark(X))
"""

from collections.abc import Iterator
from dataclasses import replace

from htnggp.errors import InputError
from htnggp.formats.gdl.gamemaster.relations import CONTROL, LEGAL_MOVE, Relations
from htnggp.formats.gdl.gamemaster.syntax import Statements
from htnggp.formats.gdl.keywords import ROLE
from htnggp.formats.gdl.sheet import Rule
from htnggp.logic.terms import Signature, Term, arguments, compound, name_of, signature


def as_views(sheet: Statements) -> list[Rule]:
    relations = Relations(sheet)
    game = _Game(sheet, relations)
    views = [*game.views(), *game.effects(), *game.moves_that_stay(), *game.frames()]
    relations.warn_of_names()
    return views


def _any(kind: Signature) -> Term:
    return compound(kind[0], *(f"?x{index + 1}" for index in range(kind[1])))


class _Game:
    def __init__(self, sheet: Statements, relations: Relations) -> None:
        self._sheet = sheet
        self._relations = relations
        self._roles = relations.views.get(ROLE, [])
        if not self._roles:
            raise InputError("the game has no role", "add `role(NAME)`", sheet.source.position(0))
        self._is_solitary = len({rule.head for rule in self._roles}) == 1
        self._mover = self._roles[0].head[1] if self._is_solitary else sheet.names.fresh("?role")
        effects = [(operation.adds, signature(operation.effect)) for operation in sheet.operations]
        self._fired = {kind for adds, kind in effects if adds and kind in relations.moves}
        self._deleted = {kind for adds, kind in effects if not adds}

    def _about(self, verb: str, term: Term) -> Term:
        name = name_of(term)
        helper = self._sheet.names.kept((verb, signature(term)), f"{verb}_{name}", name)
        return compound(helper, *arguments(term))

    def _made(self, move: Term) -> Term:
        """The move is the mover's own, or an effect fires it."""
        is_fired = signature(move) in self._fired
        return self._about("fires", move) if is_fired else ("does", self._mover, move)

    def views(self) -> Iterator[Rule]:
        relations = self._relations
        turn = self._turn()
        for rule in map(relations.with_conditions, self._sheet.views):
            if signature(rule.head) == ROLE and rule.body:
                cure = "list each role as a fact"
                raise self._sheet.error(rule, rule.head, "`role` cannot be derived", cure)
            yield replace(rule, head=relations.view(rule.head))
            if signature(rule.head) == LEGAL_MOVE:
                head = ("legal", self._mover, rule.head[1])
                yield replace(rule, head=head, body=(*turn, *rule.body))
        if turn:
            idle = ("legal", self._mover, self._idle_move())
            yield replace(self._roles[0], head=idle, body=(*turn[:-1], ("not", turn[-1])))

    def _turn(self) -> tuple[Term, ...]:
        """The conditions for the mover to move, with `control` last. A lone role may need none."""
        if CONTROL in self._relations.stored or CONTROL in self._relations.views:
            control = self._relations.reading(("control", self._mover))
            return (control,) if self._is_solitary else (("role", self._mover), control)
        if self._is_solitary:
            return ()
        first, cause = self._roles[0], "nothing says which role moves"
        raise self._sheet.error(first, first.head, cause, "add `init(control(ROLE))`")

    def _idle_move(self) -> str:
        names, noop = self._sheet.names, self._sheet.names.spelling.learn("noop")
        is_taken = (noop, 0) in self._relations.moves or noop in self._relations.legal_moves
        return names.fresh("idle") if is_taken else noop

    def effects(self) -> Iterator[Rule]:
        for operation in self._sheet.operations:
            rule, effect = self._relations.with_conditions(operation.rule), operation.effect
            if not operation.adds:
                head = self._about("deletes", effect)
            else:
                head = self._made(effect) if signature(effect) in self._fired else ("next", effect)
            offsets = {**rule.offsets, head: rule.offsets[effect]}
            yield Rule(head, (self._made(rule.head), *rule.body), rule.start, offsets)
        for kind, operations in self._relations.moves.items():
            if kind in self._fired:
                move, rule = _any(kind), next(iter(operations.values()))
                yield replace(rule, head=self._made(move), body=(("does", self._mover, move),))

    def moves_that_stay(self) -> Iterator[Rule]:
        """A move that matches no operation becomes a fact."""
        relations = self._relations
        made = dict(relations.legal_moves)
        for operation in self._sheet.operations:
            if operation.adds and signature(operation.effect) in self._fired:
                made.setdefault(operation.effect, operation.rule)
        kinds = {signature(move): rule for move, rule in made.items() if relations.may_stay(move)}
        for kind, rule in kinds.items():
            move = _any(kind)
            body = [self._made(move)]
            if kind in relations.moves:
                body.append(("not", self._about("handles", move)))
                for head, handler in relations.moves[kind].items():
                    yield replace(handler, head=self._about("handles", head), body=())
            yield replace(rule, head=("next", move), body=tuple(body))

    def frames(self) -> Iterator[Rule]:
        """A fact persists unless it is deleted. An addition has its own rule, so it wins."""
        for kind, rule in self._relations.stored.items():
            fact = _any(kind)
            body: list[Term] = [("true", fact)]
            if kind in self._relations.views:
                yield replace(rule, head=self._relations.view(fact), body=tuple(body))
            if kind in self._deleted:
                body.append(("not", self._about("deletes", fact)))
            yield replace(rule, head=("next", fact), body=tuple(body))
