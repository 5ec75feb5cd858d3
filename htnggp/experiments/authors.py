"""One adventure as three authors would write it, each with another encoding of the state.

| Author | Places | Belongings | A cleared gate |
| --- | --- | --- | --- |
| `objects` | Coordinates | Named objects, picked up by walking | Its object is gone |
| `stocks` | Coordinates | A count of each kind, after `take` | Its cell changes |
| `rooms` | A graph | A relation for each kind, after `pick` | A flag is set |
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from htnggp.experiments.adventures import (
    HEALTH,
    HEIGHT,
    MOST_HEALTH,
    MOVES,
    RANGE,
    Level,
    Square,
    Use,
)

_WAYS = {"north": (0, -1), "south": (0, 1), "west": (-1, 0), "east": (1, 0)}
_MOST_OF_A_KIND = 3


def facts(form: str, rows: Iterable[tuple[object, ...]]) -> str:
    """A fact for each row, in order, four to a line."""
    written = [form.format(*row) for row in sorted(rows)]
    return "\n".join(" ".join(written[n : n + 4]) for n in range(0, len(written), 4))


def counting(relation: str, last: int, first: int = 0) -> str:
    return facts(f"({relation} {{}} {{}})", ((n, n + 1) for n in range(first, last)))


def _sums(relation: str, most: int) -> str:
    rows = ((a, b, a + b) for b in (1, 2) for a in range(most - b + 1))
    return facts(f"({relation} {{}} {{}} {{}})", rows)


def _pacing() -> Iterator[tuple[int, int]]:
    return ((row, row % HEIGHT + 1) for row in range(1, HEIGHT + 1))


def _has(level: Level, *kinds: str) -> bool:
    return not set(kinds).isdisjoint(level.obstacles.values())


def objects(level: Level) -> str:
    numbers: Counter[str] = Counter()
    named: list[tuple[str, str, int, int]] = []
    sentries = dict.fromkeys(level.sentries, "sentry")
    for (x, y), kind in sorted({**level.items, **level.obstacles, **sentries}.items()):
        numbers[kind] += 1
        named.append((f"{kind}{numbers[kind]}", kind, x, y))
    kinds = [(name, kind) for name, kind, _, _ in named]
    made = {use.what: use for use in level.uses if use.effect == "make"}
    products = {
        f"{kind}{n}": (kind, f"{use.inputs[0]}{n}")
        for kind, use in made.items()
        for n in range(1, (numbers[use.inputs[0]] if len(use.inputs) == 1 else 1) + 1)
    }
    kinds += [(name, kind) for name, (kind, _) in products.items()]

    def rules(use: Use) -> Iterator[str]:
        tools = "".join(f" (true (holding {tool}1))" for tool in use.tools)
        if len(use.inputs) > 1:
            move, held = use.action, [name for name, kind in kinds if kind in use.inputs]
            needs = " ".join(f"(true (holding {name}))" for name in held)
        else:
            move, held = f"({use.action} ?o)", ["?o"]
            needs = f"(true (holding ?o)) (kind ?o {use.inputs[0]})"
        does = f"(does hero {move})"
        near = f" (beside ?t) (kind ?t {use.what})" if use.effect == "clear" else ""
        yield f"(<= (legal hero {move}) {needs}{tools}{near})"
        yield from (f"(<= (spent {name}) {does})" for name in held)
        if use.effect == "make":
            for name, (kind, source) in products.items():
                if kind == use.what:
                    yield f"(<= (next (holding {name})) {does.replace('?o', source)})"
        elif use.effect == "clear":
            yield f"(<= (gone ?t) {does}{near})"
        elif use.effect == "shoot":
            yield f"(<= (gone ?t) {does} (in-range ?t))"
        else:
            yield f"(<= {'healed' if use.effect == 'heal' else 'hurt'} {does})"

    places = [("hero", *level.hero), *((name, x, y) for name, _, x, y in named)]
    parts = [
        "(role hero)",
        facts("(init (location {} {} {}))", places),
        facts("(kind {} {})", kinds),
        facts("(portable {})", zip(set(level.items.values()))),
        facts("(floor {} {})", level.floor),
        counting("succ", MOVES),
        f"""(init (time 0))
(<= (next (time ?u)) (true (time ?t)) (succ ?t ?u))
(<= (leads north ?x ?y ?x ?v) (floor ?x ?y) (succ ?v ?y) (floor ?x ?v))
(<= (leads south ?x ?y ?x ?v) (floor ?x ?y) (succ ?y ?v) (floor ?x ?v))
(<= (leads west ?x ?y ?u ?y) (floor ?x ?y) (succ ?u ?x) (floor ?u ?y))
(<= (leads east ?x ?y ?u ?y) (floor ?x ?y) (succ ?x ?u) (floor ?u ?y))
(<= (ahead ?d ?u ?v) (true (location hero ?x ?y)) (leads ?d ?x ?y ?u ?v))
(<= (legal hero (step ?d)) (ahead ?d ?x ?y){" (not (shut ?x ?y))" * _has(level, "door")})
(<= (entered ?x ?y) (does hero (step ?d)) (ahead ?d ?x ?y))
(<= walking (does hero (step ?d)))
(<= (next (location hero ?x ?y)) (entered ?x ?y))
(<= (next (location hero ?x ?y)) (true (location hero ?x ?y)) (not walking))
(<= (taken ?o) (true (location ?o ?x ?y)) (kind ?o ?k) (portable ?k) (entered ?x ?y))
(<= (gone ?o) (taken ?o))
(<= (next (location ?o ?x ?y))
    (true (location ?o ?x ?y)) (kind ?o ?k) (distinct ?k sentry) (not (gone ?o)))
(<= (next (holding ?o)) (taken ?o))
(<= (next (holding ?o)) (true (holding ?o)) (not (spent ?o)))
(<= out (true (location hero {level.exit[0]} {level.exit[1]}))
    (not dead){f" (true (holding {level.prize}1))" * bool(level.prize)})
(<= terminal out)
(<= terminal dead)
(<= terminal (true (time {MOVES})))
(<= (goal hero 100) out)
(<= (goal hero 0) (not out))""",
        *(rule for use in level.uses for rule in rules(use)),
    ]
    if _has(level, "door", "water"):
        parts.append("(<= (beside ?t) (ahead ?d ?x ?y) (true (location ?t ?x ?y)))")
    if _has(level, "door"):
        parts.append("(<= (shut ?x ?y) (true (location ?t ?x ?y)) (kind ?t door))")
    if _has(level, "water"):
        parts.append(
            "(<= dead (true (location hero ?x ?y)) (true (location ?t ?x ?y)) (kind ?t water))"
        )
    if _has(level, "snake"):
        parts.append(f"""(init (health {HEALTH}))
{counting("more", MOST_HEALTH)}
(<= hurt (entered ?x ?y) (true (location ?t ?x ?y)) (kind ?t snake))
(<= (next (health ?m)) (true (health ?n)) healed (more ?n ?m))
(<= (next (health ?m)) (true (health ?n)) hurt (more ?m ?n))
(<= (next (health ?n)) (true (health ?n)) (not healed) (not hurt))
(<= dead (true (health 0)))""")
    if level.sentries:
        parts.append(f"""{facts("(paces {} {})", _pacing())}
{facts("(reaches {} {})", ((x - n, x) for x, _ in level.sentries for n in range(1, RANGE + 1)))}
(<= (in-range ?t)
    (true (location hero ?x ?y)) (reaches ?x ?u) (true (location ?t ?u ?y)) (kind ?t sentry))
(<= (next (location ?t ?x ?v))
    (true (location ?t ?x ?y)) (kind ?t sentry) (paces ?y ?v) (not (gone ?t)))
(<= dead (true (location hero ?x ?y)) (true (location ?t ?x ?v)) (kind ?t sentry))""")
    return "\n".join(parts) + "\n"


def stocks(level: Level) -> str:
    def rules(use: Use) -> Iterator[str]:
        does, inputs = f"(does player {use.action})", Counter(use.inputs)
        needs = [f"(enough {kind} {n})" for kind, n in (inputs + Counter(use.tools)).items()]
        needs += [f"(near ?x ?y {use.what})"] * (use.effect == "clear")
        yield f"(<= (legal player {use.action}) {' '.join(needs)})"
        yield from (f"(<= (pays {kind} {n}) {does})" for kind, n in inputs.items())
        yield {
            "make": f"(<= (gets {use.what}) {does})",
            "clear": f"(<= (mended ?x ?y) {does} (near ?x ?y {use.what}))",
            "shoot": f"(<= (hit ?x ?y) {does} (true (at ?u ?y)) (sights ?u ?x) (true (foe ?x ?y)))",
            "heal": f"(<= (gets life) {does})",
            "harm": f"(<= (pays life 1) {does})",
        }[use.effect]

    cells = level.items | level.obstacles
    walls = {(x, y) for x in range(1, level.width + 1) for y in range(1, HEIGHT + 1)} - level.floor
    parts = [
        "(role player)",
        facts("(init (at {} {}))", [level.hero]),
        facts("(init (cell {} {} {}))", ((*at, kind) for at, kind in cells.items())),
        facts("(init (stock {} 0))", zip(level.kinds)),
        facts("(loot {})", zip(set(level.items.values()))),
        facts("(wall {} {})", [(0, 0), *walls]),
        _sums("sum", MOST_HEALTH),
        counting("across", level.width, 1),
        counting("down", HEIGHT, 1),
        counting("later", MOVES),
        f"""(init (turn 0))
(<= (next (turn ?b)) (true (turn ?a)) (later ?a ?b))
(<= (toward north ?x ?v) (true (at ?x ?y)) (down ?v ?y))
(<= (toward south ?x ?v) (true (at ?x ?y)) (down ?y ?v))
(<= (toward west ?u ?y) (true (at ?x ?y)) (across ?u ?x))
(<= (toward east ?u ?y) (true (at ?x ?y)) (across ?x ?u))
(<= (legal player ?way) (toward ?way ?x ?y) (not (wall ?x ?y)) (not (true (cell ?x ?y door))))
(<= (legal player take) (true (at ?x ?y)) (true (cell ?x ?y ?k)) (loot ?k))
(<= (arrives ?x ?y) (does player ?way) (toward ?way ?x ?y) (not (wall ?x ?y)))
(<= moved (arrives ?x ?y))
(<= (next (at ?x ?y)) (arrives ?x ?y))
(<= (next (at ?x ?y)) (true (at ?x ?y)) (not moved))
(<= (emptied ?x ?y) (does player take) (true (at ?x ?y)))
(<= (gets ?k) (emptied ?x ?y) (true (cell ?x ?y ?k)) (loot ?k))
(<= (next (cell ?x ?y ?k)) (true (cell ?x ?y ?k)) (not (emptied ?x ?y)))
(<= (enough ?k ?n) (true (stock ?k ?m)) (sum ?rest ?n ?m))
(<= (changes ?k) (gets ?k))
(<= (changes ?k) (pays ?k ?n))
(<= (next (stock ?k ?m)) (true (stock ?k ?n)) (gets ?k) (sum ?n 1 ?m))
(<= (next (stock ?k ?m)) (true (stock ?k ?n)) (pays ?k ?cost) (sum ?m ?cost ?n))
(<= (next (stock ?k ?n)) (true (stock ?k ?n)) (not (changes ?k)))
(<= won (true (at {level.exit[0]} {level.exit[1]}))
   {f" (enough {level.prize} 1)" * bool(level.prize)})
(<= terminal (or won lost (true (turn {MOVES}))))
(<= (goal player 100) won)
(<= (goal player 0) (not won))""",
        *(rule for use in level.uses for rule in rules(use)),
    ]
    if _has(level, "door", "water"):
        parts.append("""(<= (near ?x ?y ?k) (toward ?way ?x ?y) (true (cell ?x ?y ?k)))
(<= (emptied ?x ?y) (mended ?x ?y))
(<= (next (cell ?x ?y passage)) (mended ?x ?y))""")
    if _has(level, "water"):
        parts.append("(<= lost (true (at ?x ?y)) (true (cell ?x ?y water)))")
    if _has(level, "snake"):
        parts.append(f"""(init (stock life {HEALTH}))
(<= (pays life 1) (arrives ?x ?y) (true (cell ?x ?y snake)))
(<= lost (true (stock life 0)))""")
    if level.sentries:
        parts.append(f"""{facts("(init (foe {} {}))", level.sentries)}
{facts("(beat {} {})", _pacing())}
{facts("(sights {} {})", ((x - n, x) for x, _ in level.sentries for n in range(1, RANGE + 1)))}
(<= (next (foe ?x ?v)) (true (foe ?x ?y)) (beat ?y ?v) (not (hit ?x ?y)))
(<= lost (true (at ?x ?y)) (true (foe ?x ?v)))""")
    return "\n".join(parts) + "\n"


def rooms(level: Level) -> str:
    def room(square: Square) -> str:
        return "r{}-{}".format(*square)

    supply = Counter(level.items.values())
    for use in level.uses:
        if use.effect == "make":
            supply[use.what] = supply[use.inputs[0]] if len(use.inputs) == 1 else 1

    def holding(kind: str, number: int) -> str:
        if supply[kind] == 1:
            return f"(true has-{kind})"
        return f"(true (bag-of-{kind} ?{kind})) (at-least ?{kind} {number})"

    def belongings(kind: str) -> Iterator[str]:
        if kind in level.items.values():
            yield f"""(<= (legal you (pick {kind})) (true (in ?r)) (true ({kind}-in ?r)))
(<= (gain {kind}) (does you (pick {kind})))
(<= (next ({kind}-in ?r)) (true ({kind}-in ?r)) (not (true (in ?r))))
(<= (next ({kind}-in ?r)) (true ({kind}-in ?r)) (not (does you (pick {kind}))))"""
        if supply[kind] == 1:
            yield f"""(<= (next has-{kind}) (gain {kind}))
(<= (next has-{kind}) (true has-{kind}) (not (give {kind} 1)))"""
        else:
            bag = f"bag-of-{kind}"
            yield f"""(init ({bag} 0))
(<= (next ({bag} ?m)) (true ({bag} ?n)) (gain {kind}) (plus ?n 1 ?m))
(<= (next ({bag} ?m)) (true ({bag} ?n)) (give {kind} ?k) (plus ?m ?k ?n))
(<= (next ({bag} ?n)) (true ({bag} ?n)) (not (gain {kind})) (not (giving {kind})))"""

    def rules(use: Use) -> Iterator[str]:
        does, inputs = f"(does you (do {use.action}))", Counter(use.inputs)
        needs = [holding(kind, n) for kind, n in (inputs + Counter(use.tools)).items()]
        if use.effect == "clear":
            needs.append(f"(true (in ?r)) (path ?r ?s) ({use.what} ?s)")
        yield f"(<= (legal you (do {use.action})) {' '.join(needs)})"
        yield from (f"(<= (give {kind} {n}) {does})" for kind, n in inputs.items())
        yield {
            "make": f"(<= (gain {use.what}) {does})",
            "clear": f"(<= (next past-{use.what}) (or {does} (true past-{use.what})))",
            "shoot": f"(<= (next (down ?g)) {does}"
            " (true (in ?r)) (true (guard ?g ?s)) (aims ?r ?s))",
            "heal": f"(<= stronger {does})",
            "harm": f"(<= weaker {does})",
        }[use.effect]

    paths = [
        (room((x, y)), room((x + dx, y + dy)))
        for x, y in level.floor
        for dx, dy in _WAYS.values()
        if (x + dx, y + dy) in level.floor
    ]
    counts = range(_MOST_OF_A_KIND + 1)
    parts = [
        "(role you)",
        f"(init (in {room(level.hero)}))",
        facts("(init ({}-in {}))", ((kind, room(at)) for at, kind in level.items.items())),
        facts("({} {})", ((kind, room(at)) for at, kind in level.obstacles.items())),
        facts("(path {} {})", paths),
        _sums("plus", _MOST_OF_A_KIND),
        facts("(at-least {} {})", ((a, b) for a in counts for b in (1, 2) if a >= b)),
        facts("(tick t{} t{})", ((n, n + 1) for n in range(MOVES))),
        f"""(init (clock t0))
(<= (next (clock ?b)) (true (clock ?a)) (tick ?a ?b))
(<= (legal you (go ?s)) (true (in ?r)) (path ?r ?s){" (not (barred ?s))" * _has(level, "door")})
(<= going (does you (go ?s)))
(<= (next (in ?s)) (does you (go ?s)))
(<= (next (in ?r)) (true (in ?r)) (not going))
(<= (giving ?kind) (give ?kind ?n))
(<= free (true (in {room(level.exit)})){f" (true has-{level.prize})" * bool(level.prize)})
(<= terminal free)
(<= terminal doomed)
(<= terminal (true (clock t{MOVES})))
(<= (goal you 100) free)
(<= (goal you 0) (not free))""",
        *(rule for kind in level.kinds for rule in belongings(kind)),
        *(rule for use in level.uses for rule in rules(use)),
    ]
    if _has(level, "door"):
        parts.append("(<= (barred ?s) (door ?s) (not (true past-door)))")
    if _has(level, "water"):
        parts.append("(<= doomed (true (in ?r)) (water ?r) (not (true past-water)))")
    if _has(level, "snake"):
        parts.append(f"""(init (vigour v{HEALTH}))
{facts("(above v{} v{})", ((n, n + 1) for n in range(MOST_HEALTH)))}
(<= weaker (does you (go ?s)) (snake ?s))
(<= (next (vigour ?b)) (true (vigour ?a)) stronger (above ?a ?b))
(<= (next (vigour ?a)) (true (vigour ?b)) weaker (above ?a ?b))
(<= (next (vigour ?a)) (true (vigour ?a)) (not stronger) (not weaker))
(<= doomed (true (vigour v0)))""")
    if level.sentries:
        beats = [(f"g{x}", x, y, v) for x, _ in level.sentries for y, v in _pacing()]
        shots = [(x - n, x, y) for _, x, y, _ in beats for n in range(1, RANGE + 1)]
        guards = [(f"g{x}", room((x, y))) for x, y in level.sentries]
        parts.append(f"""{facts("(init (guard {} {}))", guards)}
{facts("(round {} {} {})", ((g, room((x, y)), room((x, v))) for g, x, y, v in beats))}
{facts("(aims {} {})", ((room((u, y)), room((x, y))) for u, x, y in shots))}
(<= (next (down ?g)) (true (down ?g)))
(<= (next (guard ?g ?s)) (true (guard ?g ?r)) (round ?g ?r ?s) (not (true (down ?g))))
(<= doomed (true (in ?r)) (round ?g ?r ?s) (not (true (down ?g))))""")
    return "\n".join(parts) + "\n"


AUTHORS: dict[str, Callable[[Level], str]] = {"objects": objects, "stocks": stocks, "rooms": rooms}
