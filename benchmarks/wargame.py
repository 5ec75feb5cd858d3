"""Transfer on games that we did not write: the corpus's wargame01 and wargame02.

Every target has its symbols renamed and its rules shuffled. In a *moved* level, the soldier, the
guns and the grenade start on other squares; levels that search cannot win are passed over.
"""

import argparse
import re
from itertools import count, islice
from random import Random
from statistics import median

from corpus import corpus

import htnggp
from htnggp.experiments.disguise import disguise
from htnggp.experiments.scenarios import FIRST_TEST_SEED, rules_of

STATES = 3_000_000


def moved(rules: str, seed: int) -> str:
    rules = re.sub(r"(?m)^\s*;.*", "", rules)
    rules = re.sub(r"[ \t]+", " ", rules)
    start = r"(\(init \(location (?:soldier|gun1|gun2|grenade)) \d \d"
    taken = re.findall(r"\(init \(location \w+ (\d \d)", rules)
    free = [f"{x} {y}" for x in range(1, 9) for y in range(1, 9) if f"{x} {y}" not in taken]
    squares = Random(seed).sample(free, 4)
    rules = re.sub(start, lambda found: f"{found[1]} {squares.pop()}", rules)
    assert not squares
    return rules


def learned_on(rules: str) -> htnggp.Library:
    library = htnggp.Library()
    [study] = htnggp.learn([htnggp.Game(rules, "source")], library, time=120)
    assert study.status == "solved"
    return library


def compare(title: str, library: htnggp.Library, level, first: int, seeds: int) -> None:
    def pairs():
        for seed in count(first):
            rules = disguise(level(seed), seed)
            alone = htnggp.solve(htnggp.Game(rules), states=STATES, shorten=False)
            if alone.score == 100:
                yield (
                    alone,
                    htnggp.solve(htnggp.Game(rules), states=STATES, library=library, shorten=False),
                )

    runs = list(islice(pairs(), seeds))
    alone, helped = ([run[arm].stats.states for run in runs] for arm in (0, 1))
    ratios = [own / other for own, other in zip(helped, alone, strict=True)]
    print(
        f"{title}: won {sum(run[1].score == 100 for run in runs)} of {seeds},"
        f" {sum(bool(run[1].analogies) for run in runs)} by analogy;"
        f" states {sum(helped):,} against {sum(alone):,};"
        f" ratio {median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=FIRST_TEST_SEED)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    one, two = ((corpus() / f"gdl/wargame0{n}.kif").read_text(encoding="utf-8") for n in (1, 2))
    theirs, ours = learned_on(one), learned_on(rules_of("wargame/objects", arguments.seed))
    for title, library, level in (
        ("wargame01 to itself", theirs, lambda seed: one),
        ("wargame01 to moved levels", theirs, lambda seed: moved(one, seed)),
        ("wargame01 to wargame02", theirs, lambda seed: two),
        ("our Wargame to wargame01", ours, lambda seed: one),
        ("our Wargame to wargame02", ours, lambda seed: two),
    ):
        compare(title, library, level, arguments.seed, arguments.seeds)
