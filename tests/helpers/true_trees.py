"""Finds the false tasks in a game's plan. It shares no code with htnggp: it has its own reader and
interpreter of GDL, and takes the plan as the JSON that `solve` saves.

Both of its harder questions are settled by experiment. A condition is *needed* if, in some state
before it is undone, making it false spoils the next move or the goal. A subtask or a move *serves*
its parent if the parent fails without it.
"""

import re
from collections import defaultdict
from typing import NamedTuple

NAMED = ("achieve", "go-to", "finish")
CONNECTIVES = ("and", "or", "not")


def read(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text).lower()):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(done[0] if len(done) == 1 else tuple(done))
        else:
            stack[-1].append(token)
    return stack[0]


def name(term):
    return term if isinstance(term, str) else term[0]


def kind(atom):
    return (atom, 1) if isinstance(atom, str) else (atom[0], len(atom))


def is_ground(term):
    return term[0] != "?" if isinstance(term, str) else all(map(is_ground, term))


def filled(term, values):
    if isinstance(term, str):
        return values.get(term, term)
    return tuple([filled(part, values) for part in term])


def blanked(term):
    """With `?`, which matches anything, for each variable."""
    if isinstance(term, str):
        return "?" if term[0] == "?" else term
    return tuple([blanked(part) for part in term])


def fits(pattern, term, values):
    """Adds to `values`. Parts of the term that are not ground bind nothing."""
    if term == "?":
        return True
    if isinstance(pattern, str):
        if pattern[0] != "?":
            return pattern == term
        return pattern == "?" or not is_ground(term) or values.setdefault(pattern, term) == term
    return (
        isinstance(term, tuple)
        and len(term) == len(pattern)
        and all(fits(mine, other, values) for mine, other in zip(pattern, term, strict=True))
    )


def atoms(formula):
    if name(formula) in CONNECTIVES:
        return [atom for part in formula[1:] for atom in atoms(part)]
    return [formula]


def leaves(term):
    return [term] if isinstance(term, str) else [leaf for part in term for leaf in leaves(part)]


class Rules:
    def __init__(self, text):
        self.rules, self.facts = defaultdict(list), defaultdict(list)
        for sentence in read(text):
            head, *body = sentence[1:] if name(sentence) == "<=" else [sentence]
            if body:
                self.rules[kind(head)].append((head, body))
            else:
                self.facts[kind(head)].append(head)
        self.changing = {("true", 2), ("does", 3)}
        while more := {
            own
            for own, rules in self.rules.items()
            if own not in self.changing
            and any(kind(a) in self.changing for _, b in rules for a in atoms(("and", *b)))
        }:
            self.changing |= more
        self.role = self.facts["role", 2][0][1]
        self.static = Position(self, ())
        self.start = frozenset(atom[1] for atom in self.static.answers(("init", "?")))

    def wrapped(self, formula):
        """With each bare fact in its `true`."""
        if name(formula) in CONNECTIVES:
            return (formula[0], *map(self.wrapped, formula[1:]))
        is_relation = self.rules.get(kind(formula)) or self.facts.get(kind(formula))
        return (
            formula if is_relation or name(formula) in ("true", "distinct") else ("true", formula)
        )


class Position:
    """A state, with a move if one is made in it. `forced` gives some atoms other truth values."""

    def __init__(self, rules, state, move=None, forced=None):
        self.rules, self.forced = rules, forced or {}
        self.given = {("true", 2): [("true", fact) for fact in state]}
        self.given["does", 3] = [("does", rules.role, move)] * (move is not None)
        self.move, self.indexes = move, {}
        self.done, self.open, self.partial, self.lowest = {}, {}, defaultdict(dict), float("inf")
        self.growth = 0

    def stored(self, call):
        facts = self.given.get(kind(call)) or self.rules.facts.get(kind(call), ())
        if len(facts) < 8 or isinstance(call, str):
            return facts
        inner = name(call) == "true" and isinstance(call[1], tuple)
        parts = call[1] if inner else call
        places = tuple(n for n, part in enumerate(parts) if is_ground(part))
        if (key := (kind(call), inner, len(parts), places)) not in self.indexes:
            self.indexes[key] = defaultdict(list)
            for fact in facts:
                own = fact[1] if inner else fact
                if isinstance(own, tuple) and len(own) == len(parts):
                    self.indexes[key][tuple([own[n] for n in places])].append(fact)
        return self.indexes[key].get(tuple([parts[n] for n in places]), ())

    def answers(self, call):
        """The true atoms that fit. A call that meets itself is repeated until nothing is new."""
        if kind(call) not in self.rules.changing and self is not self.rules.static:
            return self.rules.static.answers(call)
        if call in self.done:
            return self.done[call]
        if call in self.open:
            self.lowest = min(self.lowest, self.open[call])
            return list(self.partial[call])
        depth = self.open[call] = len(self.open)
        outer, found = self.lowest, self.partial[call]
        while True:
            self.lowest, growth, known = float("inf"), self.growth, len(found)
            candidates = [*self.stored(call), *(a for a, value in self.forced.items() if value)]
            for head, body in self.rules.rules.get(kind(call), ()):
                if fits(head, call, values := {}):
                    candidates += [filled(head, way) for way in self.ways(body, values)]
            found.update(
                (a, None) for a in candidates if fits(call, a, {}) and self.forced.get(a, 1)
            )
            self.growth += len(found) > known and self.lowest <= depth
            if self.lowest != depth or growth == self.growth:
                break
        del self.open[call]
        if self.lowest >= depth:
            self.done[call], self.lowest = found, float("inf")
        self.lowest = min(self.lowest, outer)
        return list(found)

    def ways(self, body, values):
        body = [filled(part, values) for part in body]
        if not all(self.holds(part) for part in body if is_ground(part)):
            return
        body = [part for part in body if not is_ground(part)]
        if not body:
            yield values
            return

        def rank(part):
            unknown = sum(leaf[0] == "?" for leaf in leaves(part))
            is_test = name(part) in ("not", "distinct")
            is_blind = unknown == len(leaves(part)) - 1 and name(part) != "does"
            return is_test, name(part) == "or", name(part) != "does", is_blind, unknown

        first = min(body, key=rank)
        body.remove(first)
        if name(first) in ("or", "and"):
            for branch in [[one] for one in first[1:]] if first[0] == "or" else [first[1:]]:
                yield from self.ways([*branch, *body], values)
        elif name(first) == "not":
            yield from () if self.holds(first[1]) else self.ways(body, values)
        else:
            for atom in self.answers(blanked(first)):
                if fits(first, atom, more := dict(values)):
                    yield from self.ways(body, more)

    def holds(self, formula):
        if name(formula) == "not":
            return not self.holds(formula[1])
        if not is_ground(formula):
            return any(True for _ in self.ways([formula], {}))
        if name(formula) in ("and", "or"):
            return (all if formula[0] == "and" else any)(map(self.holds, formula[1:]))
        if name(formula) == "distinct":
            return formula[1] != formula[2]
        return bool(self.answers(formula))

    def after(self):
        """The next state, or None if the move cannot be made."""
        if not self.holds(("legal", self.rules.role, self.move)) or self.holds("terminal"):
            return None
        return frozenset(atom[1] for atom in self.answers(("next", "?")))


class Fault(NamedTuple):
    kind: str
    node: int
    task: str


class Play:
    def __init__(self, plan):
        self.rules = rules = Rules(plan["game"]["rules"])
        start, goal = plan["game"].get("start"), plan["game"].get("goal")
        self.moves = read(" ".join(plan["moves"]))
        self.states = [rules.start if start is None else frozenset(read(" ".join(start)))]
        self.positions = []
        for move in self.moves:
            self.positions.append(Position(rules, self.states[-1], move))
            self.states.append(self.positions[-1].after())
            assert self.states[-1] is not None, f"{move} cannot be played"
        self.positions.append(Position(rules, self.states[-1]))
        won = ("and", "terminal", ("goal", rules.role, str(plan.get("score"))))
        self.goal = rules.wrapped(read(goal)[0]) if goal else won
        assert self.positions[-1].holds(self.goal), "the plan does not reach its goal"

    def falsifiers(self, condition, at, wanted=False):
        """Ways to force atoms so that the condition has the `wanted` value."""
        if self.positions[at].holds(condition) == wanted:
            return [{}]
        if name(condition) == "not":
            return self.falsifiers(condition[1], at, not wanted)
        if name(condition) not in CONNECTIVES:
            return [{condition: wanted}]
        options = [self.falsifiers(part, at, wanted) for part in condition[1:]]
        if (name(condition) == "or") == wanted:
            return [way for ways in options for way in ways]
        return [{atom: value for ways in options for atom, value in ways[0].items()}]

    def is_needed(self, condition, since):
        last = since
        while last < len(self.moves) and self.positions[last + 1].holds(condition):
            last += 1
        for at in (last, *range(since, last)):
            for forced in self.falsifiers(condition, at):
                move = self.moves[at] if at < len(self.moves) else None
                position = Position(self.rules, self.states[at], move, forced)
                if move is None:
                    if not position.holds(self.goal):
                        return True
                elif (after := position.after()) is None or any(
                    ("true", fact) not in forced or fact in self.states[at] ^ self.states[at + 1]
                    for fact in after ^ self.states[at + 1]
                ):
                    return True
        return False

    def serves(self, first, end, condition, last):
        """Whether, without the moves from `first` to `end`, the condition fails at `last`."""
        state = self.states[first]
        for move in self.moves[end:last]:
            if (state := Position(self.rules, state, move).after()) is None:
                return True
        return not Position(self.rules, state).holds(condition)


def false_tasks(plan):
    """The faults of a plan's tree. What the whole plan could do without is called `idle`."""
    play, nodes = Play(plan), {node["id"]: node for node in plan["nodes"]}
    order, spans, faults = [nodes[plan["root"]]], {}, []
    for node in order:
        order += [nodes[child] for child in node.get("children", ())]
    for node in reversed(order):
        inner = [spans[child] for child in node.get("children", ())]
        own = (node["step"], node["step"] + 1) if "step" in node else (node.get("at"),) * 2
        spans[node["id"]] = (min(inner)[0], max(end for _, end in inner)) if inner else own

    def condition_of(node):
        task = read(node["task"])[0]
        if "step" in node:
            return None
        if task in ("win", "finish"):
            return play.goal
        return play.rules.wrapped(task[1]) if name(task) in NAMED and len(task) == 2 else None

    for node in order:
        if (condition := condition_of(node)) is None:
            continue
        (first, last), found = spans[node["id"]], []
        children = [nodes[child] for child in node["children"]]
        if play.positions[first].holds(condition) and play.moves:
            found.append(("held already", node))
        if not play.positions[last].holds(condition):
            found.append(("not achieved", node))
        elif condition is not play.goal:
            parts = condition[1:] if name(condition) == "and" else [condition]
            if not all(play.is_needed(part, last) for part in parts):
                found.append(("not needed", node))
        for child in children:
            is_alone = len(children) == 1
            if child["task"] == node["task"] or (is_alone and condition_of(child) == condition):
                found.append(("its own only child" if is_alone else "staircase", child))
            if not play.serves(*spans[child["id"]], condition, last):
                found.append(("idle" if condition is play.goal else "serves no parent", child))
        faults += [Fault(what, one["id"], one["task"]) for what, one in found]
    return faults
