"""Random valid games, and what they mean by the textbook: the stratified least model."""

from itertools import product

from hypothesis import strategies as st

from htnggp.logic.terms import compound, format_term, parse_term, substitute, variables

SYMBOLS = ["a", "b", "c"]
VARIABLES = ["?x", "?y", "?z", "?w"]
ROLES = ["a", "b"]
FACTS = [("flag", 0), ("one", 1), ("two", 2)]
MOVES = [("pass", 0), ("take", 1), ("pair", 2)]
# A relation may use those of its own stratum, and negate those of lower ones.
STRATA = [
    [("fixed", 2), ("kind", 1)],
    [("p", 2), ("q", 1)],
    [("r", 1), ("s", 0)],
    ["legal", "goal", "terminal"],
    [("moved", 1), ("linked", 2)],
    ["next"],
]
FIRST_WITH_STATE, FIRST_WITH_MOVES = 1, 4

# Without these, few facts and moves are possible, and most random rules never fire.
_BACKBONE = {
    1: ["((q ?x) (true (one ?x)))", "((p ?x ?y) (true (two ?x ?y)))"],
    2: ["((r ?x) (p ?x ?y) (not (q ?y)))"],
    3: [
        "((legal a (pair ?x ?y)) (symbol ?x) (symbol ?y) (not (p ?x ?y)))",
        "((legal b (take ?x)) (symbol ?x) (not (r ?x)))",
    ],
    4: ["((moved ?x) (does b (take ?x)))", "((linked ?x ?y) (does a (pair ?x ?y)))"],
    5: ["((next (two ?x ?y)) (linked ?x ?y))", "((next (one ?x)) (moved ?x))", "((next flag) s)"],
}
_CLOSURE = ["((p ?x ?z) (p ?x ?y) (p ?y ?z))"]  # grounds to a cycle


@st.composite
def instances(draw, kinds, pool):
    name, arity = draw(st.sampled_from(kinds))
    return compound(name, *(draw(st.sampled_from(pool)) for _ in range(arity)))


def atoms(stratum, pool, recursive):
    views = [kind for own in STRATA[: stratum + recursive] for kind in own if len(kind) == 2]
    options = [instances(views, pool)] if views else []
    if stratum >= FIRST_WITH_STATE:
        options.append(st.tuples(st.just("true"), instances(FACTS, pool)))
    if stratum >= FIRST_WITH_MOVES:
        options.append(st.tuples(st.just("does"), st.sampled_from(pool), instances(MOVES, pool)))
    return st.one_of(options)


@st.composite
def rules(draw, stratum, kind):
    body = draw(st.lists(atoms(stratum, VARIABLES * 2 + SYMBOLS, True), min_size=1, max_size=3))
    pool = variables(*body) * 3 + SYMBOLS
    symbols = st.sampled_from(pool)
    distinct = st.tuples(st.just("distinct"), symbols, symbols)
    test = distinct | st.tuples(st.just("not"), distinct | atoms(stratum, pool, False))
    branch = test | atoms(stratum, pool, True) | st.tuples(st.just("and"), test, test)
    body += draw(st.lists(test | st.tuples(st.just("or"), branch, branch), max_size=2))
    role = st.sampled_from(ROLES)
    head = {
        "legal": st.tuples(st.just("legal"), role, instances(MOVES, pool)),
        "goal": st.tuples(st.just("goal"), role, st.sampled_from(["0", "30", "100"])),
        "terminal": st.just("terminal"),
        "next": st.tuples(st.just("next"), instances(FACTS, pool)),
    }
    return draw(head[kind] if kind in head else instances([kind], pool)), draw(
        st.permutations(body)
    )


@st.composite
def games(draw):
    """For each stratum, its rules as (head, body)."""
    strata = [
        [
            rule
            for kind in own
            for rule in draw(
                st.lists(rules(number, kind), min_size=1, max_size=5 if kind == "next" else 3)
            )
        ]
        for number, own in enumerate(STRATA)
    ]
    given = [("role", role) for role in ROLES]
    given += [("symbol", symbol) for symbol in SYMBOLS]
    given += [("legal", role, "pass") for role in ROLES]
    given += draw(st.lists(instances(STRATA[0], SYMBOLS), min_size=4, max_size=9))
    given += [
        ("init", fact) for fact in draw(st.lists(instances(FACTS, SYMBOLS), min_size=4, max_size=9))
    ]
    strata[0] += [(fact, []) for fact in given]
    for stratum, texts in _BACKBONE.items():
        strata[stratum] += [(rule[0], rule[1:]) for rule in map(parse_term, texts)]
    if draw(st.booleans()):
        strata[1] += [(rule[0], rule[1:]) for rule in map(parse_term, _CLOSURE)]
    return strata


def sheet(strata):
    return "\n".join(
        format_term(("<=", head, *body) if body else head) for own in strata for head, body in own
    )


def least_model(strata, given):
    model = set(given)

    def holds(formula):
        name = formula if isinstance(formula, str) else formula[0]
        if name == "not":
            return not holds(formula[1])
        if name in ("and", "or"):
            return (all if name == "and" else any)(map(holds, formula[1:]))
        return formula[1] != formula[2] if name == "distinct" else formula in model

    for own in strata:
        size = None
        while size != len(model):
            size = len(model)
            for head, body in own:
                names = variables(*body)
                for values in product(SYMBOLS, repeat=len(names)):
                    binding = dict(zip(names, values, strict=True))
                    if all(holds(substitute(literal, binding)) for literal in body):
                        model.add(substitute(head, binding))
    return model
