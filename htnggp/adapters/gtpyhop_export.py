"""A totally ordered domain as a Python module that GTPyhop runs, with no need of htnggp.

A state has `facts`, a set of tuples. A GTPyhop method returns one decomposition, so a method with
variables of its own returns a `choose` task over its instances, which GTPyhop backtracks through.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence

from htnggp.errors import InputError
from htnggp.htn.instances import head_conditions
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import (
    ANY_TYPE,
    KEYWORDS,
    changes,
    free_variables,
    normal_form,
    of_types,
    read_formula,
    type_names,
)
from htnggp.logic.terms import Term, arguments, format_term, is_variable, name_of
from htnggp.model.domain import Domain, Problem
from htnggp.model.schemas import Schema
from htnggp.model.situation import Situation
from htnggp.model.tasks import Operator

# Users' text enters the module only as a literal made by `repr`, or through `_identifier`.
_PRELUDE = '''"""An HTN domain for GTPyhop, exported by htnggp.

Use `make_state` and `find_plan`. GTPyhop's default strategy does not backtrack, and this domain may
need it to.
"""

import gtpyhop

domain = gtpyhop.Domain({name!r})

PARENT_TYPES = {parents!r}
CONSTANTS = {constants!r}


def make_state(facts, objects=()):
    """`facts` are tuples. `objects` maps names to types; other names in the facts have no type."""
    named = {{name: "object" for fact in sorted(facts) for name in fact[1:]}}
    sorts = {{}}
    for name, kinds in {{**named, **CONSTANTS, **dict(objects)}}.items():
        pending = ["object", *([kinds] if isinstance(kinds, str) else kinds)]
        while pending:
            kind = pending.pop()
            if name not in sorts.setdefault(kind, {{}}):
                sorts[kind][name] = None
                pending += PARENT_TYPES.get(kind, [])
    # GTPyhop drops an action that leaves the state as it was, so each one counts itself in `steps`.
    return gtpyhop.State("state", facts=Shared(facts), sorts=Fixed(sorts), steps=0)


def find_plan(state, tasks):
    gtpyhop.set_current_domain(domain)
    gtpyhop.set_recursive_planning("iterative_dfs_backtracking")
    return gtpyhop.find_plan(state, tasks)


class Shared(frozenset):
    """GTPyhop copies the state for each action, which values that never change can skip."""

    def __deepcopy__(self, memo):
        return self


class Fixed(dict):
    def __deepcopy__(self, memo):
        return self


def sort(state, *kinds):
    if len(kinds) == 1:
        return state.sorts.get(kinds[0], {{}})
    return {{name: None for kind in kinds for name in sort(state, kind)}}


def match(state, *pattern):
    """For each fact that fits the pattern, its values where the pattern has None."""
    for fact in sorted(fact for fact in state.facts if fact[0] == pattern[0]):
        if all(wanted in (None, value) for wanted, value in zip(pattern, fact)):
            yield [value for wanted, value in zip(pattern, fact) if wanted is None]


def change(state, deleted, added):
    state.facts = Shared(state.facts.difference(deleted).union(added))
    state.steps += 1
    return state


def one_of(options):
    options = list(options)
    return options[0] if len(options) == 1 else [("htnggp choose", options)] if options else False


def declare(name, function):
    function.__name__ = name
    return function


gtpyhop.declare_task_methods(
    "htnggp choose", lambda state, options: options[0], lambda state, options: one_of(options[1:])
)
gtpyhop.declare_task_methods("htnggp check", lambda state, test, given: test(state, *given) and [])
'''
_AVOIDING_LOOPS = '''def change(state, deleted, added, apply=change):
    """GTPyhop would follow a loop for ever, so an action fails if it returns to earlier facts."""
    state.earlier = Shared({*getattr(state, "earlier", ()), state.facts})
    return apply(state, deleted, added).facts not in state.earlier and state'''
_OTHER_NAMES = ("any", "getattr", "STATE", "TASKS", "_", "__debug__")
_RESERVED = frozenset([*re.findall(r"\w+", _PRELUDE), *keyword.kwlist, *_OTHER_NAMES])


def export(domain: Domain, problem: Problem | None = None, *, avoid_loops: bool = False) -> str:
    """The source of the module. With a problem, it also has `STATE` and `TASKS`, and can be run.

    With `avoid_loops`, no plan passes through the same state twice.
    """
    situation = Situation(domain, problem or Problem(), is_whole=problem is not None)
    if situation.numerics.is_used:
        cause = "a domain with numbers or callbacks cannot be written for GTPyhop"
        raise InputError(cause, "write it as HDDL or JSON, or in Python as a `PythonDomain`")
    return _Module(situation).text(problem is not None, avoid_loops)


class _Module:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._identifiers: dict[tuple[str, str], str] = {}
        self._checks: list[str] = []

    def _identifier(self, kind: str, name: str) -> str:
        if (kind, name) not in self._identifiers:
            word = re.sub(r"\W", "_", f"{kind}{name.lstrip('? ')}", flags=re.ASCII)
            word = word if word.isidentifier() else f"v{word}"
            while word in _RESERVED or word in self._identifiers.values():
                word += "_"
            self._identifiers[kind, name] = word
        return self._identifiers[kind, name]

    def _value(self, term: Term) -> str:
        return self._identifier("", name_of(term)) if is_variable(term) else repr(term)

    def _values(self, terms: Iterable[Term]) -> str:
        return "".join(f", {self._value(term)}" for term in terms)

    def _atom(self, atom: Term) -> str:
        return f"({name_of(atom)!r}{self._values(arguments(atom)) or ','})"

    def _sort(self, condition: Term) -> str:
        return f"sort(state{self._values(type_names(format_term(condition[3])))})"

    def _test(self, condition: Term, bound: set[str]) -> str:
        name, parts = name_of(condition), arguments(condition)
        if name in ("and", "or"):
            tests = [self._test(part, bound) for part in parts]
            return f"({f' {name} '.join(tests) or name == 'and'})"
        if name == "not":
            return f"not {self._test(parts[0], bound)}"
        if name == "exists":
            return f"any(True {' '.join(self._loops(parts_of('and', parts[1]), set(bound)))})"
        if name == "=":
            return f"{self._value(parts[0])} == {self._value(parts[1])}"
        if name == "sortof" and parts[2] == ANY_TYPE:
            return "True"
        if name == "sortof":
            return f"{self._value(parts[0])} in {self._sort(condition)}"
        return f"{self._atom(condition)} in state.facts"

    def _loops(self, conditions: Iterable[Term], bound: set[str]) -> list[str]:
        """Comprehension clauses. Facts bind variables as written, and types bind the rest."""
        waiting, clauses = list(conditions), list[str]()
        while True:
            ready = [part for part in waiting if bound.issuperset(free_variables(part))]
            tests = (self._test(part, bound) for part in ready)
            clauses += [f"if {test}" for test in tests if test != "True"]
            waiting = [part for part in waiting if part not in ready]
            if not waiting:
                has_loop_first = clauses and clauses[0].startswith("for")
                return clauses if has_loop_first else ["for _ in [None]", *clauses]
            chosen = min(waiting, key=lambda c: (name_of(c) in KEYWORDS, name_of(c) != "sortof"))
            new = [name for name in free_variables(chosen) if name not in bound]
            if name_of(chosen) == "sortof":
                clauses.append(f"for {self._value(new[0])} in {self._sort(chosen)}")
                waiting.remove(chosen)
            else:
                holes = [term for term in arguments(chosen) if term in new]
                pattern = ["None" if one in new else self._value(one) for one in arguments(chosen)]
                source = f"match(state, {name_of(chosen)!r}, {', '.join(pattern)})"
                clauses.append(f"for [{self._values(holes)[2:]}] in {source}")
                if len(holes) == len(new):  # else a repeated variable is still to be tested
                    waiting.remove(chosen)
            bound.update(new)

    def _action(self, operator: Operator) -> str:
        function, bound = self._identifier("a_", operator.name), set(operator.parameters)
        sorts = [sort for sort in of_types(operator.parameters) if sort[3] != ANY_TYPE]
        condition = normal_form(("and", *sorts, read_formula(operator.precondition)))
        changed: dict[bool, list[str]] = {False: [], True: []}
        for effect in changes(read_formula(operator.effect)):
            item = self._atom(effect.atom)
            if effect.is_conditional:
                item = f"*[{item} {' '.join(self._loops(effect.conjuncts(), set(bound)))}]"
            changed[effect.adds].append(item)
        deleted, added = ", ".join(changed[False]), ", ".join(changed[True])
        return (
            f"def {function}(state{self._values(operator.parameters)}):\n"
            f"    if {self._test(condition, bound)}:\n"
            f"        return change(state, [{deleted}], [{added}])\n"
            f"    return False\n\n\n"
            f"gtpyhop.declare_actions(declare({operator.name!r}, {function}))"
        )

    def _check(self, literal: Term) -> str:
        names = free_variables(literal)
        function = self._identifier("holds_", str(len(self._checks) + 1))
        test = self._test(normal_form(literal), set(names))
        self._checks.append(f"def {function}(state{self._values(names)}):\n    return {test}")
        return f"('htnggp check', {function}, [{self._values(names)[2:]}])"

    def _todo(self, schema: Schema) -> Iterator[str]:
        if not schema.shape.is_total:
            cause = f"GTPyhop cannot express the partial order of `{schema.name}`"
            raise InputError(cause, "order its subtasks")
        gaps = schema.literals_by_gap("GTPyhop")
        for gap in range(schema.shape.size + 1):
            yield from map(self._check, gaps.get(gap, ()))
            yield from map(self._atom, schema.subtasks[gap : gap + 1])

    def _method(self, schema: Schema, task: str) -> str:
        owner = " of the problem" if task.startswith("htnggp ") else ""
        function = self._identifier("m_", schema.name + owner)
        names, equalities = head_conditions(schema)
        todo = f"[{', '.join(self._todo(schema))}]"
        loops = self._loops([*equalities, *schema.conditions], set(names))
        body = "".join(f"        {line}\n" for line in (todo, *loops))
        return (
            f"def {function}(state{self._values(names)}):\n    return one_of(\n{body}    )\n\n\n"
            f"gtpyhop.declare_task_methods({task!r}, declare({schema.name!r}, {function}))"
        )

    def text(self, with_problem: bool, avoid_loops: bool) -> str:
        situation, domain = self._situation, self._situation.domain

        def typed(names: dict[str, str]) -> dict[str, Sequence[str]]:
            return {name: type_names(kind) for name, kind in names.items()}

        tasks = {task.name: task for task in domain.tasks}
        parents, constants = typed(domain.types), typed(domain._vocabulary().objects)
        prelude = _PRELUDE.format(name=domain.name, parents=parents, constants=constants)
        parts = [prelude.rstrip(), *([_AVOIDING_LOOPS] if avoid_loops else [])]
        parts += map(self._action, domain.operators)
        for method in domain.methods:
            name = name_of(read_formula(method.task))
            parts.append(self._method(Schema.of(method, tasks.get(name)), name))
        bare = tasks.keys() - {name_of(read_formula(method.task)) for method in domain.methods}
        parts += [f"gtpyhop.declare_task_methods({name!r})" for name in tasks if name in bare]
        ending = []
        if with_problem:
            parts.append(self._method(Schema.of(situation.root, None), "htnggp problem"))
            facts = "".join(f"        {self._atom(fact)},\n" for fact in situation.facts)
            ending = [
                f"STATE = make_state(\n    [\n{facts}    ],\n    {typed(situation.objects)!r},\n)\n"
                "TASKS = [('htnggp problem',)]",
                "if __name__ == '__main__':\n    print(find_plan(STATE, TASKS))",
            ]
        return "\n\n\n".join([*parts, *self._checks, *ending]) + "\n"
