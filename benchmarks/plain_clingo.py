"""Plain bounded planning, as a peer: the rules get a time argument, and the horizon grows by one.

Usage: plain_clingo.py SHEET SCORE. It prints the score once it has found a play that ends with it.
"""

import resource
import sys
from itertools import count

import clingo

import htnggp
from htnggp.circuit.asp import Vocabulary, write_clause
from htnggp.circuit.splitting import is_inequality, split_clauses
from htnggp.formats.gdl.keywords import DOES, TRUE
from htnggp.logic.clauses import CONNECTIVES, Clause, is_atom
from htnggp.logic.dependencies import Dependencies
from htnggp.logic.terms import arguments, name_of, signature
from htnggp.worlds.game import engine_of

MEMORY = 2 * 2**30  # as for `solve`
NOW = " now"
PLAY = """
#program start.
{true}(F, 0) :- {init}(F).
#program step({now}).
{true}(F, {now}) :- {next}(F, {now} - 1).
:- {terminal}({now} - 1).
1 {{ {does}(R, M, {now}) : {legal}(R, M, {now}) }} 1 :- {role}(R), not {terminal}({now}).
won({now}) :- {terminal}({now}), {goal}(R, {score}, {now}).
#external asked({now}).
:- asked({now}), not won({now}).
"""


def has_or(clause):
    """Clingo has no `or` in a body, so such a rule needs a helper."""
    return any(name_of(test) == "or" and not is_inequality(test) for test in clause.tests)


def program(rulebook, score):
    vocabulary = Vocabulary()
    timed = {TRUE, DOES, ("legal", 2), ("next", 1), ("goal", 2), ("terminal", 0)}
    clauses = [clause for clause in rulebook.clauses if not has_or(clause)]
    clauses += split_clauses(list(filter(has_or, rulebook.clauses)), rulebook.domains)
    timed |= Dependencies(clauses).resting_on(timed)

    def dated(formula):
        if name_of(formula) in CONNECTIVES:
            return formula[0], *map(dated, formula[1:])
        is_timed = is_atom(formula) and signature(formula) in timed
        return (name_of(formula), *arguments(formula), NOW) if is_timed else formula

    parts = {False: ["#program base."], True: []}
    for clause in clauses:
        body = (tuple(map(dated, part)) for part in (clause.atoms, clause.tests))
        rule = write_clause(Clause(dated(clause.head), *body), vocabulary)
        parts[signature(clause.head) in timed].append(rule)
    words = ("true", "init", "next", "terminal", "does", "legal", "role", "goal")
    names = {word: vocabulary.name(word) for word in words}
    play = PLAY.format(now=vocabulary.name(NOW), score=vocabulary.name(score), **names)
    return "\n".join([*parts[False], play, *parts[True]])


def main(path, score):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    control = clingo.Control(["--warn=none"])
    control.add(program(engine_of(htnggp.load(path)).rulebook, score))
    control.ground([("base", []), ("start", [])])
    for step in map(clingo.Number, count()):
        control.ground([("step", [step])])
        asked = clingo.Function("asked", [step])
        control.assign_external(asked, True)
        if control.solve().satisfiable:
            print(score)
            return
        control.release_external(asked)


if __name__ == "__main__":
    main(*sys.argv[1:])
