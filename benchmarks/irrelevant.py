"""What a library of the transfer experiment's games costs on the corpus's proved puzzles."""

from corpus import corpus
from helpers.tables import table

import htnggp

STATES = 1_000_000

if __name__ == "__main__":
    library = htnggp.Library()
    htnggp.learn(map(htnggp.load, ["escape", "wargame", "micro-rogue", "city"]), library)
    folder, pairs = corpus() / "gdl", {}
    for row in table(folder / "puzzles.tsv"):
        name = row["puzzle"]
        if row["best_possible"] == "proved":
            game = htnggp.load(folder / f"{name}.kif")
            alone = htnggp.solve(game, states=STATES, time=10, shorten=False)
            if alone.status == "solved":
                plan = htnggp.solve(
                    game, states=2 * STATES, time=20, library=library, shorten=False
                )
                pairs[name] = alone.stats.states, plan.stats.states
                if plan.stats.states > 1.1 * alone.stats.states or plan.analogies:
                    print(name, *pairs[name], plan.status, bool(plan.analogies), flush=True)
    alone, burdened = map(sum, zip(*pairs.values(), strict=True))
    within = sum(now <= 1.1 * was for was, now in pairs.values())
    print(f"{within} of {len(pairs)} cost at most 10% more; {burdened:,} states against {alone:,}")
