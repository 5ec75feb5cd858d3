"""Each domain of the learning track, hidden behind a simulator whose symbols are all renamed.

The simulator shows facts, actions and next states, but no types. Operators are learned from the
training tasks alone. They then predict transitions of the test tasks, and plan the easy ones. The
simulator is written here from PDDL's definitions, and shares no join with the learner.
"""

import argparse
import random
from collections import Counter, defaultdict
from functools import partial
from time import perf_counter

from corpus import corpus

import htnggp
from htnggp import htn
from htnggp.logic.clauses import parts_of
from htnggp.logic.formulas import read_formula
from htnggp.logic.terms import format_term, parse_term
from htnggp.model.situation import Situation

WALK = 150  # steps, before a walk through a test task starts over
HEADING = (
    "| Domain | Seconds to learn | Transitions | Of the rarest action | Next state exact "
    "| Actions exact | Easy tasks solved | By the true domain | Moves | By the true domain |"
)
METHODS_HEADING = "| Domain | Easy tasks solved with no search |"


def flat(term):
    return (term,) if isinstance(term, str) else term


def literals(text):
    """The positive atoms of a conjunction, and the negated ones."""
    parts = [flat(part) for part in parts_of("and", read_formula(text))]
    negated = [flat(part[1]) for part in parts if part[0] == "not"]
    return [part for part in parts if part[0] != "not"], negated


def ground(atom, values):
    return tuple(map(values.get, atom, atom))


class Strips:
    """Plays a problem by its domain's operators. A state is a frozenset of tuples."""

    def __init__(self, domain, problem):
        situation = Situation(domain, problem)
        self.members = situation.members
        self.start = frozenset(map(flat, situation.facts))
        self.operators = {
            one.name: (one.parameters, *literals(one.precondition), *literals(one.effect))
            for one in domain.operators
        }

    def actions(self, facts):
        rows = defaultdict(list)
        for fact in facts:
            rows[fact[0]].append(fact)
            for index in range(1, len(fact)):
                rows[fact[0], index, fact[index]].append(fact)

        def options(atom, values):
            known = [(atom[0], n, one) for n, one in enumerate(ground(atom, values)) if n]
            keys = [atom[0], *(key for key in known if key[2][0] != "?")]
            return min((rows[key] for key in keys), key=len)

        def extend(atoms, values, types):
            if atoms:
                atom = min(atoms, key=lambda one: len(options(one, values)))
                for fact in options(atom, values):
                    own = {a: b for a, b in zip(atom, fact, strict=True) if a[0] == "?"} | values
                    if ground(atom, own) == fact:
                        yield from extend([one for one in atoms if one != atom], own, types)
            elif free := [name for name in types if name not in values]:
                for value in self.members(types[free[0]]):
                    yield from extend([], values | {free[0]: value}, types)
            elif all(values[name] in self.members(kind) for name, kind in types.items()):
                yield values

        def holds(atom):
            return atom[1] == atom[2] if atom[0] == "=" else atom in facts

        return sorted(
            (name, *map(values.get, types))
            for name, (types, needed, excluded, _, _) in self.operators.items()
            for values in extend([one for one in needed if one[0] != "="], {}, types)
            if all(holds(ground(one, values)) for one in needed)
            and not any(holds(ground(one, values)) for one in excluded)
        )

    def step(self, facts, action):
        types, _, _, adds, deletes = self.operators[action[0]]
        values = dict(zip(types, action[1:], strict=True))
        return facts - {ground(one, values) for one in deletes} | {ground(a, values) for a in adds}


class Frozen:
    """A state that nothing changes, and so need not be copied."""

    def __init__(self, facts):
        self.facts = facts

    def __deepcopy__(self, _):
        return self


class Hidden:
    """A task behind a simulator. `words` renames what the domain declares, for all of its tasks.
    Every other object gets a name of its own in each task."""

    def __init__(self, domain, path, words, chance):
        self.problem = htnggp.load_problem(path, domain)
        self.world = Strips(domain, self.problem)
        self.words = renaming(self.problem.objects, chance, words.values()) | words
        self.originals = {new: old for old, new in self.words.items()}
        self.simulator = htnggp.Simulator(
            Frozen(self.world.start),
            facts=lambda state: self.renamed(state.facts),
            actions=lambda state: self.renamed(self.world.actions(state.facts)),
            step=lambda state, action: Frozen(self.world.step(state.facts, self.original(action))),
            goal=self.renamed(literals(self.problem.goal)[0]),
        )

    def renamed(self, atoms):
        return [ground(atom, self.words) for atom in atoms]

    def original(self, atom):
        return ground(atom, self.originals)


def renaming(names, chance, taken=()):
    words = {}
    for name in names:
        while name not in words:
            word = "".join(chance.choices("bcdfghjklmpqrstvwxz", k=6))
            if word not in taken and word not in words.values():
                words[name] = word
    return words


def sample(tasks, size, chance):
    """Transitions of random walks, with as equal a share for each kind of action as they allow."""
    found = defaultdict(dict)
    for task in tasks:
        facts, length = task.world.start, 0
        for _ in range(3 * size // len(tasks)):
            by_name = defaultdict(list)
            for action in task.world.actions(facts):
                by_name[action[0]].append(action)
            picks = [chance.choice(own) for own in by_name.values()]
            for action in picks:
                found[action[0]][task, facts, action] = None
            if picks and length < WALK:
                facts, length = task.world.step(facts, chance.choice(picks)), length + 1
            else:
                facts, length = task.world.start, 0
    ranked = []
    for own in found.values():
        ranked += enumerate(chance.sample(list(own), len(own)))
    return [one for _, one in sorted(ranked, key=lambda pair: pair[0])[:size]]


def predictions(learned, transitions):
    """How many next states are exact, and in how many of those states the set of actions is."""
    models = {task: None for task, _, _ in transitions}
    for task in models:
        problem = htnggp.problem_for(task.simulator, learned)
        models[task] = Situation(learned, problem), Strips(learned, problem)
    states = actions = 0
    for task, facts, action in transitions:
        situation, model = models[task]
        seen, [move] = frozenset(task.renamed(facts)), task.renamed([action])
        terms = {fact if fact[1:] else fact[0] for fact in seen}
        try:
            after = set(map(flat, situation.apply(terms, move if move[1:] else move[0])))
        except htnggp.IllegalMoveError:
            after = None
        states += after == set(task.renamed(task.world.step(facts, action)))
        actions += set(model.actions(seen)) == set(task.renamed(task.world.actions(facts)))
    return states, actions


def length(domain, task, plan):
    """The moves of a plan in the simulator's words, once the true domain has accepted it."""
    if plan.status != "solved":
        return None
    moves = [format_term(task.original(flat(parse_term(move)))) for move in plan.moves]
    htn.verify(domain, moves, task.problem)
    return len(moves)


def lengths(domain, learned, task, seconds):
    """Of a plan by the learned operators, and of one by the true domain."""
    ours = htnggp.plan(learned, htnggp.problem_for(task.simulator, learned), time=seconds)
    true = htnggp.plan(domain, task.problem, time=seconds)
    return length(domain, task, ours), len(true.moves) if true.status == "solved" else None


def by_methods(domain, training, tests, options):
    """How many tests are solved in their simulators, by methods from the training simulators."""
    library = htnggp.Library()
    htnggp.learn([one.simulator for one in training], library, time=options.methods)
    solve = partial(htnggp.solve, library=library, search=False, time=options.time)
    return sum(length(domain, task, solve(task.simulator)) is not None for task in tests)


def measure(folder, options):
    chance, domain = random.Random(options.seed), htnggp.load_domain(folder / "domain.pddl")
    declared = [one.name for one in (*domain.predicates, *domain.operators)]
    words = renaming([*declared, *domain.constants], chance)

    def hidden(pattern):
        return [Hidden(domain, path, words, chance) for path in sorted(folder.glob(pattern))]

    training = hidden("training/*.pddl")
    if options.methods:
        solved = by_methods(domain, training, hidden("easy-*.pddl"), options)
        print(f"| {folder.name} | {solved} |", flush=True)
        return
    started = perf_counter()
    learned = htnggp.learn_operators([one.simulator for one in training], time=300)
    seconds = perf_counter() - started
    for one in learned.operators if options.show else ():
        text = f"{one.name} {one.parameters}\n    if {one.precondition}\n    then {one.effect}"
        for old, new in words.items():
            text = text.replace(new, old)
        print(text)
    easy = hidden("easy-*.pddl")
    transitions = sample(easy + hidden("medium-03.pddl"), options.transitions, chance)
    kinds = Counter(action[0] for _, _, action in transitions)
    rarest = min(kinds[one.name] for one in domain.operators)
    states, actions = predictions(learned, transitions)
    plans = [lengths(domain, learned, task, options.time) for task in easy if options.time]
    solved = [sum(pair[side] is not None for pair in plans) for side in (0, 1)]
    moves = [sum(pair[side] for pair in plans if None not in pair) for side in (0, 1)]
    cells = [folder.name, f"{seconds:.1f}", len(transitions), rarest, states, actions]
    print(f"| {' | '.join(map(str, [*cells, *solved, *moves]))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", help="all ten, unless some are named")
    parser.add_argument("--transitions", type=int, default=1000)
    parser.add_argument("--time", type=float, default=30, help="for each plan; 0 plans nothing")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print the operators")
    parser.add_argument("--methods", type=float, help="instead, learn methods for so many seconds")
    options = parser.parse_args()
    track = corpus() / "learning"
    heading = METHODS_HEADING if options.methods else HEADING
    print(heading, "| --- " * (heading.count("|") - 1) + "|", sep="\n")
    for name in options.domains or sorted(one.name for one in track.iterdir() if one.is_dir()):
        measure(track / name, options)


if __name__ == "__main__":
    main()
