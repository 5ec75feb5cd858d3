// States, and how they look: a board where there is one, and a table of the other facts.

const COLOURS = ["#56b4e9", "#e69f00", "#2fbf95", "#f0e442", "#d98db8", "#ef7a36", "#b9bec6"];
const FACTS_SHOWN = 400;
const MOVES_PER_KEYFRAME = 256;

class Film {
  constructor(data) {
    Object.assign(this, data);
    this.keyframes = [new Set(data.start)];
  }

  advance(state, first, last) {
    const after = new Set(state);
    for (const change of this.changes.slice(first, last)) {
      for (const fact of change) if (!after.delete(fact)) after.add(fact);
    }
    return after;
  }

  state(step) {
    const frame = Math.floor(step / MOVES_PER_KEYFRAME);
    while (this.keyframes.length <= frame) {
      const last = this.keyframes.length * MOVES_PER_KEYFRAME;
      this.keyframes.push(this.advance(this.keyframes.at(-1), last - MOVES_PER_KEYFRAME, last));
    }
    return this.advance(this.keyframes[frame], frame * MOVES_PER_KEYFRAME, step);
  }

  // The state after `step` moves, marked with what it gained and lost since `since`, or is to lose
  // by then if that is later.
  picture(step, since) {
    const state = this.state(step);
    const other = this.state(since);
    const marks = new Map();
    for (const fact of state) if (!other.has(fact)) marks.set(fact, since < step ? "gained" : "lost");
    if (since < step) for (const fact of other) if (!state.has(fact)) marks.set(fact, "lost");
    const isOff = (fact) => !this.board?.spots[fact];
    const shown = [...new Set([...marks.keys(), ...state])].filter(isOff).slice(0, FACTS_SHOWN);
    const hidden = [...state].filter(isOff).length - shown.filter((fact) => state.has(fact)).length;
    const signs = { gained: "+ ", lost: "− " };
    return [
      this.board && drawBoard(this.board, state, marks),
      shown.length > 0 && html("div", { class: "facts" },
        shown.sort((a, b) => a - b).map((fact) =>
          html("span", { class: `fact ${marks.get(fact) ?? ""}` }, signs[marks.get(fact)], this.facts[fact])),
        hidden > 0 && html("span", { class: "faint" }, `and ${hidden} more`)),
    ];
  }
}

function drawBoard(board, state, marks) {
  const [width, height] = [board.columns.length, board.rows.length];
  const squares = new Map();
  const keyOf = ([column, row]) => row * width + column;
  for (const spot of [...board.ground, ...[...state].map((fact) => board.spots[fact])]) {
    if (spot) squares.set(keyOf(spot), [...squares.get(keyOf(spot)) ?? [], spot[2]]);
  }
  const outlines = new Map();
  for (const [fact, mark] of marks) {
    const spot = board.spots[fact];
    if (spot && board.pieces[spot[2]][2] !== "blank" && outlines.get(keyOf(spot)) !== "gained") {
      outlines.set(keyOf(spot), mark);
    }
  }
  const cells = [];
  for (let key = 0; key < width * height; key++) {
    const [column, row] = [key % width, Math.floor(key / width)];
    const pieces = squares.get(key) ?? [];
    cells.push(svg("g", { transform: `translate(${column} ${row})` },
      svg("title", {}, [board.columns[column], board.rows[row], ...pieces.map((n) => board.pieces[n][0])].join(" ")),
      board.is_sokoban ? sokobanSquare(pieces) : square(board, pieces),
      outlines.has(key) && svg("rect", { class: outlines.get(key), x: .05, y: .05, width: .9, height: .9, rx: .1 })));
  }
  const size = (name) => Math.min(.1 + .025 * Math.max(width, height), .4, 1.5 / name.length);
  const label = (name, x, y) => svg("text", { class: "note", x, y, "font-size": size(name) }, name);
  const named = board.is_sokoban ? [] : board.pieces.filter(([name, short]) => name !== short);
  return [
    svg("svg", { class: "board", role: "img", "aria-label": "The board", viewBox: `-.6 -.6 ${width + 1.2} ${height + .65}` },
      cells, board.columns.map((name, n) => label(name, n + .5, -.25)), board.rows.map((name, n) => label(name, -.3, n + .5))),
    named.length > 0 && html("div", { class: "legend" }, named.map(([name, short]) => [html("b", {}, short), ` ${name}\u2003`])),
  ];
}

function square(board, pieces) {
  const of = (kind) => pieces.filter((piece) => board.pieces[piece][2] === kind);
  const standing = of("piece");
  const ground = of("ground").map((piece) => board.pieces[piece][1]).join(" ");
  const scale = 1 / Math.ceil(Math.sqrt(standing.length || 1));
  return [
    svg("rect", { class: "square", width: 1, height: 1 }),
    ground && svg("rect", { width: 1, height: 1, fill: "#888", opacity: .2 }),
    ground && svg("text", { class: "note", x: .5, y: .5, "font-size": Math.min(.36, 1.6 / ground.length) }, ground),
    standing.map((piece, n) => {
      const short = board.pieces[piece][1];
      return svg("g", { transform: `scale(${scale}) translate(${n % (1 / scale)} ${Math.floor(n * scale)})` },
        svg("rect", { x: .14, y: .14, width: .72, height: .72, rx: .16, fill: COLOURS[piece % COLOURS.length] }),
        svg("text", { x: .5, y: .51, fill: "#000", "font-size": Math.min(.46, 1 / short.length) }, short));
    }),
  ];
}

function sokobanSquare(pieces) {
  const [player, box, floor, target] = [0, 1, 2, 3].map((piece) => pieces.includes(piece));
  return [
    svg("rect", { class: floor ? "square" : "wall", width: 1, height: 1 }),
    box && svg("rect", { x: .15, y: .15, width: .7, height: .7, rx: .08, fill: target ? COLOURS[2] : COLOURS[1] }),
    player && svg("circle", { cx: .5, cy: .5, r: .33, fill: COLOURS[0] }),
    target && svg("path", { d: "M.5 .32 .68 .5 .5 .68 .32 .5Z", fill: box || player ? "#000" : COLOURS[2] }),
  ];
}
