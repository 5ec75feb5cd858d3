// A library: for each game its operators, its agenda, and its methods with their networks as graphs.

const LETTER_WIDTH = 7.9;
const LINE_HEIGHT = 17;
const LINE_LENGTH = 44;
const GAP = 20;

class LibraryViewer {
  constructor(main, { description, games }) {
    main.className = "library";
    refill(document.getElementById("summary"), description ?? counted(games.length, "game"));
    refill(main, games.map((game) => html("section", {},
      html("h2", {}, `${game.name}, learned from ${counted(game.levels, "level")}`),
      html("h3", {}, "Operators"), html("div", { class: "cards" }, game.operators.map(operatorCard)),
      game.agenda?.length > 0 && [html("h3", {}, "Agenda: how the goals take turns"),
        html("div", { class: "card agenda" }, game.agenda.map((line) => html("div", {}, html("code", {}, line))))],
      html("h3", {}, game.agenda ? "Methods" : "Methods, in the order that they are tried"),
      html("div", { class: "cards" }, game.methods.map(methodCard)),
      game.strategy && [html("h3", {}, "Strategy for other games"),
        html("ol", { class: "card strategy" }, game.strategy.map((step) => html("li", {}, html("code", {}, step))))])));
    this.cards = [...main.querySelectorAll(".card")];
  }

  search(text) {
    for (const card of this.cards) card.hidden = !card.textContent.toLowerCase().includes(text);
    return this.nextHit();
  }

  nextHit() {
    return `${this.cards.filter((card) => !card.hidden).length} of ${this.cards.length}`;
  }

  actionOf() {}
}

function operatorCard({ name, precondition, effect, evidence }) {
  const listed = (parts) => parts.length > 0 && parts.map((part) => html("div", {}, html("code", {}, part)));
  return html("article", { class: "card" }, html("h2", { class: "term" }, name), definitions([
    ["If", listed(precondition)],
    ["Then", listed(effect)],
    ["Evidence", evidence.experiments > 0 && `${counted(evidence.experiments, "experiment")}, ${counted(evidence.counterexamples, "counterexample")}`],
  ]));
}

function methodCard({ name, isDropped, vertices, edges, evidence, countsStates }) {
  return html("article", { class: isDropped ? "card dropped" : "card" },
    html("h2", {}, name, " ", isDropped && tag("dropped")),
    drawNetwork(vertices, edges),
    evidence?.taught > 0 && !countsStates && html("div", { class: "faint" }, `Taught by ${counted(evidence.taught, "level")}.`),
    evidence && countsStates && html("div", { class: "faint" },
      `Taught by ${counted(evidence.taught, "level")} and used on ${evidence.tried}. `,
      `Saved ${counted(evidence.saved, "state")}, and wasted ${evidence.wasted.toLocaleString("en")}.`));
}

function wrapped(line) {
  const lines = [""];
  for (const part of line.split(/ (?=\()/)) {
    if (lines.at(-1) && lines.at(-1).length + part.length > LINE_LENGTH) lines.push("\u00a0");
    lines[lines.length - 1] += lines.at(-1) ? ` ${part}` : part;
  }
  return lines;
}

// Boxes stand in one column. An ordering that passes a box bends left, and a protection bends right.
function drawNetwork(vertices, edges) {
  const left = 34;
  const boxes = new Map();
  let bottom = 1 - GAP;
  for (const [name, [task, ...notes]] of Object.entries(vertices)) {
    const lines = [...wrapped(task).map((text) => [text]), ...notes.flatMap(wrapped).map((text) => [text, "note"])];
    const box = { lines, top: bottom + GAP, height: lines.length * LINE_HEIGHT + 10, row: boxes.size };
    boxes.set(name, box);
    bottom = box.top + box.height;
  }
  const width = 16 + LETTER_WIDTH * Math.max(...[...boxes.values()].flatMap((box) => box.lines.map(([text]) => text.length)));
  const [middle, right] = [left + width / 2, left + width];
  const keeps = edges.filter(([, , label]) => label);
  const arrows = edges.map((edge) => {
    const [from, to] = [boxes.get(edge[0]), boxes.get(edge[1])];
    if (!from || !to) return null;
    const [start, end] = [from.top + from.height / 2, to.top + to.height / 2];
    const head = (x, y, shape) => svg("path", { class: "head", d: `M${x} ${y}${shape}z` });
    if (edge[2]) {
      const number = keeps.indexOf(edge) + 1;
      const bend = right + 24 * number;
      return [
        svg("path", { class: "arrow keep", d: `M${right} ${start}C${bend} ${start} ${bend} ${end} ${right} ${end}` }),
        svg("text", { class: "keep", x: right + 18 * number + 3, y: (start + end) / 2 + 4 }, number),
      ];
    }
    if (to.row === from.row + 1) {
      return [svg("path", { class: "arrow", d: `M${middle} ${from.top + from.height}V${to.top}` }), head(middle, to.top, "l-4 -8h8")];
    }
    return [svg("path", { class: "arrow", d: `M${left} ${start}C-8 ${start} -8 ${end} ${left} ${end}` }), head(left, end, "l-8 -4v8")];
  });
  const [across, down] = [right + 18 * keeps.length + 18, bottom + 2];
  return [
    svg("svg", { class: "network", width: across, height: down, viewBox: `0 0 ${across} ${down}` }, arrows,
      [...boxes.values()].map(({ lines, top, height, row }) => [
        svg("rect", { x: left, y: top, width, height, rx: row ? 2 : 12 }),
        lines.map(([text, style], n) => svg("text", { class: style, x: left + 8, y: top + (n + 1) * LINE_HEIGHT }, text)),
      ])),
    keeps.map(([, , label], n) => html("div", {}, html("span", { class: "tag added" }, n + 1), " ", html("code", {}, label))),
  ];
}
