"""Print a level's rule sheet, or check that the reference plans win."""

import argparse
import sys
from itertools import product

from families import ENCODINGS, FAMILIES, LEARNED

ALL = FAMILIES | LEARNED
CHECKED_SEEDS = range(3)


def faults(name: str) -> list[str]:
    """Replays a family's references by the rules, on small and medium levels."""
    import htnggp  # printing a sheet needs no planner

    family, found = ALL[name], []
    sizes = sorted({family.small, family.medium})
    for size, seed, encoding in product(sizes, CHECKED_SEEDS, ENCODINGS):
        level = family.level(size, seed, encoding)
        label = f"{name} {size} --seed {seed} --encoding {encoding}"
        try:
            score = htnggp.verify(htnggp.Game(level.rules), level.reference).score
        except htnggp.Error as error:
            found.append(f"{label}: {error}")
        else:
            if score != 100:
                found.append(f"{label}: the reference scores {score}")
    return found


def check(names: list[str]) -> bool:
    is_sound = True
    for name in names:
        found = faults(name)
        print("\n".join(found) or f"{name}: every reference wins", flush=True)
        is_sound = is_sound and not found
    return is_sound


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m families", description=__doc__)
    parser.add_argument("name", nargs="?", choices=ALL)
    parser.add_argument("size", nargs="?", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--encoding", type=int, choices=ENCODINGS, default=0)
    parser.add_argument("--check", action="store_true", help="check one family, or else all")
    options = parser.parse_args()
    if options.check:
        sys.exit(0 if check([options.name] if options.name else list(ALL)) else 1)
    if options.size is None:
        parser.error("give a family and a size, or --check")
    try:
        level = ALL[options.name].level(options.size, options.seed, options.encoding)
    except ValueError as error:
        parser.error(str(error))
    print(level.rules, end="")


if __name__ == "__main__":
    main()
