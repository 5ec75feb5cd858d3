"""Sliding puzzles as five more authors might write them, on boards of any shape."""

from random import Random

# The blank is a piece, and a move names the cell that it goes to, as in the competitions' sheet.
BY_TARGET = """
    (<= (beside ?a ?b) (succ ?a ?b)) (<= (beside ?a ?b) (succ ?b ?a))
    (<= (legal me (move ?x ?y)) (true (cell ?u ?y b)) (beside ?x ?u) (board ?x ?y))
    (<= (legal me (move ?x ?y)) (true (cell ?x ?v b)) (beside ?y ?v) (board ?x ?y))
    (<= (next (cell ?x ?y b)) (does me (move ?x ?y)))
    (<= (next (cell ?u ?y ?z)) (does me (move ?x ?y)) (true (cell ?u ?y b)) (true (cell ?x ?y ?z)))
    (<= (next (cell ?x ?v ?z)) (does me (move ?x ?y)) (true (cell ?x ?v b)) (true (cell ?x ?y ?z)))
    (<= (next (cell ?u ?v ?z)) (true (cell ?u ?v ?z)) (distinct ?z b) (does me (move ?x ?y))
        (or (distinct ?x ?u) (distinct ?y ?v)))"""

NEAR = """
    (<= (beside ?a ?b) (succ ?a ?b)) (<= (beside ?a ?b) (succ ?b ?a))
    (<= (near ?x ?y ?u ?y) (board ?x ?y) (beside ?x ?u) (board ?u ?y))
    (<= (near ?x ?y ?x ?v) (board ?x ?y) (beside ?y ?v) (board ?x ?v))"""

# No fact says where the gap is, and a move names only its tile.
NO_GAP = f"""{NEAR}
    (<= (taken ?x ?y) (true (at ?t ?x ?y)))
    (<= (hole ?x ?y) (board ?x ?y) (not (taken ?x ?y)))
    (<= (legal me (push ?t)) (hole ?u ?v) (near ?u ?v ?x ?y) (true (at ?t ?x ?y)))
    (<= (next (at ?t ?x ?y)) (does me (push ?t)) (hole ?x ?y))
    (<= (next (at ?t ?x ?y)) (true (at ?t ?x ?y)) (does me (push ?other)) (distinct ?t ?other))"""

# A tile's row and column are facts of their own.
ROW_AND_COLUMN = f"""{NEAR}
    (<= (legal me (push ?t ?u ?v))
        (true (hole ?u ?v)) (near ?u ?v ?x ?y) (true (row ?t ?x)) (true (column ?t ?y)))
    (<= (pushed ?t) (does me (push ?t ?u ?v)))
    (<= (next (row ?t ?u)) (does me (push ?t ?u ?v)))
    (<= (next (column ?t ?v)) (does me (push ?t ?u ?v)))
    (<= (next (hole ?x ?y)) (pushed ?t) (true (row ?t ?x)) (true (column ?t ?y)))
    (<= (next (row ?t ?x)) (true (row ?t ?x)) (not (pushed ?t)))
    (<= (next (column ?t ?y)) (true (column ?t ?y)) (not (pushed ?t)))"""

# Squares are nested terms.
NESTED = f"""{NEAR}
    (<= (link (sq ?x ?y) (sq ?u ?v)) (near ?x ?y ?u ?v))
    (<= (legal me (swap ?p ?q)) (true (holds ?p nothing)) (link ?p ?q))
    (<= (touched ?p) (does me (swap ?p ?q))) (<= (touched ?q) (does me (swap ?p ?q)))
    (<= (next (holds ?q nothing)) (does me (swap ?p ?q)))
    (<= (next (holds ?p ?t)) (does me (swap ?p ?q)) (true (holds ?q ?t)))
    (<= (next (holds ?p ?t)) (true (holds ?p ?t)) (not (touched ?p)))"""

# The game goes on until the player says that it is done.
DECLARED = f"""{NO_GAP}
    (<= (legal me done) (board 1 1))
    (<= (next (at ?t ?x ?y)) (true (at ?t ?x ?y)) (does me done))
    (<= (next over) (does me done))"""

# The rules; the facts for a tile; those for the gap; and what ends the game.
AUTHORS = {
    "by-target": (BY_TARGET, ["(cell {x} {y} {t})"], ["(cell {x} {y} b)"], "sorted"),
    "no-gap": (NO_GAP, ["(at {t} {x} {y})"], [], "sorted"),
    "row-and-column": (
        ROW_AND_COLUMN,
        ["(row {t} {x})", "(column {t} {y})"],
        ["(hole {x} {y})"],
        "sorted",
    ),
    "nested": (NESTED, ["(holds (sq {x} {y}) {t})"], ["(holds (sq {x} {y}) nothing)"], "sorted"),
    "declared": (DECLARED, ["(at {t} {x} {y})"], [], "(true over)"),
}


def rectangle(rows, columns):
    return ["t" * columns] * (rows - 1) + ["t" * (columns - 1) + "_"]


def sheet(drawing, author="by-target", seed=0, slides=2000, is_solvable=True):
    """The drawing is the goal: `t` is a tile at home, `?` one that may end anywhere, `_` the gap,
    and `#` no square. The start is so many random `slides` away."""
    marks = {
        (x, y): mark
        for x, line in enumerate(drawing, 1)
        for y, mark in enumerate(line, 1)
        if mark != "#"
    }
    goal = {cell: 0 if marks[cell] == "_" else number for number, cell in enumerate(marks, 1)}
    board, chance = dict(goal), Random(seed)
    if not is_solvable:
        board[1, 1], board[1, 2] = board[1, 2], board[1, 1]
    gap = last = next(cell for cell in marks if marks[cell] == "_")
    for _ in range(slides):
        near = [cell for cell in marks if abs(cell[0] - gap[0]) + abs(cell[1] - gap[1]) == 1]
        last, gap = gap, chance.choice([cell for cell in near if cell != last] or near)
        board[last], board[gap] = board[gap], 0
    rules, for_tile, for_gap, end = AUTHORS[author]

    def facts(cell, tile):
        return [one.format(x=cell[0], y=cell[1], t=tile) for one in (for_tile if tile else for_gap)]

    wanted = [fact for one in goal.items() if marks[one[0]] != "?" for fact in facts(*one)]
    lines = ["(role me)", rules]
    lines += [f"(board {x} {y})" for x, y in marks]
    lines += [f"(succ {n} {n + 1})" for n in range(1, max(map(max, marks)))]
    lines += [f"(init {fact})" for one in board.items() for fact in facts(*one)]
    lines += [f"(<= sorted {' '.join(f'(true {fact})' for fact in wanted)})"]
    lines += [f"(<= terminal {end}) (<= (goal me 100) sorted) (<= (goal me 0) (not sorted))"]
    return "\n".join(lines)
