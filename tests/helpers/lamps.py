"""Random small games of lamps, with a model in plain Python to try every play on."""

from dataclasses import dataclass

LAMPS, MOVES = "abcde", "pqrst"


@dataclass(frozen=True)
class Lamps:
    """A condition says of some lamps whether each is lit. So does a move's effect."""

    start: frozenset
    moves: dict  # name: (condition, effect)
    endings: list  # (condition, score)
    steps: int | None

    def sheet(self):
        rules = ["(role me) (init (step 0)) (goal me 0)"]
        rules += [f"(init (lit {lamp}))" for lamp in sorted(self.start)]
        rules += ["(<= (next (lit ?x)) (true (lit ?x)) (does me ?m) (not (sets ?m ?x)))"]
        for name, (condition, effect) in self.moves.items():
            rules.append(f"(<= (legal me {name}) {literals(condition)})")
            for lamp, is_lit in effect.items():
                rules.append(f"(sets {name} {lamp})")
                rules += [f"(<= (next (lit {lamp})) (does me {name}))"] * is_lit
        for condition, score in self.endings:
            rules.append(f"(<= terminal {literals(condition)})")
            rules.append(f"(<= (goal me {score}) {literals(condition)})")
        for step in range(self.steps or 0):
            rules.append(f"(<= (next (step {step + 1})) (true (step {step})))")
        rules += [f"(<= terminal (true (step {self.steps})))"] * bool(self.steps)
        return "\n".join(rules)

    def score(self, lit, step):
        """None while the game goes on."""
        scores = [score for condition, score in self.endings if holds(condition, lit)]
        return max(scores, default=0 if step == self.steps else None)

    def options(self, lit, step):
        return {
            name: (
                frozenset(lamp for lamp in LAMPS if effect.get(lamp, lamp in lit)),
                step + 1 if self.steps else 0,
            )
            for name, (condition, effect) in self.moves.items()
            if holds(condition, lit) and self.score(lit, step) is None
        }

    def reachable(self):
        states = [(self.start, 0)]
        for state in states:
            states += set(self.options(*state).values()) - set(states)
        return states

    def after(self, moves):
        state = self.start, 0
        for move in moves:
            state = self.options(*state)[move]
        return state


def holds(condition, lit):
    return all((lamp in lit) == is_lit for lamp, is_lit in condition.items())


def literals(condition):
    return " ".join(
        f"(true (lit {lamp}))" if is_lit else f"(not (true (lit {lamp})))"
        for lamp, is_lit in condition.items()
    )


def some_lamps(chance, count):
    return {lamp: chance.random() < 0.5 for lamp in chance.sample(LAMPS, count)}


def random_move(chance):
    return some_lamps(chance, 1), some_lamps(chance, 2)


def random_game(chance):
    return Lamps(
        frozenset(chance.sample(LAMPS, 2)),
        {name: random_move(chance) for name in MOVES},
        [(some_lamps(chance, count), score) for count, score in [(3, 100), (4, 40), (4, 0)]],
        chance.choice([None, 3, 6]),
    )


def fewest_moves(rules):
    """Of the plays with the best score, by breadth-first search. None if no play scores."""
    best = max(rules.score(*state) or 0 for state in rules.reachable())
    layer, moves = {(rules.start, 0)}, 0
    while best and best not in [rules.score(*state) for state in layer]:
        layer, moves = {one for state in layer for one in rules.options(*state).values()}, moves + 1
    return moves if best else None
