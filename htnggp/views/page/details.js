// All that is known of one node: what it is for, how it was found, and what it changed.

const ANCESTORS_SHOWN = 8;
const CONSTRAINTS_SHOWN = 40;
const ORIGINS = {
  searched: "by a search of its own",
  explained: "cut out of a wider search's moves",
  method: "by a stored method",
  transferred: "by a method from another game",
};

const movesOf = (first, last) =>
  first === last ? "none" : last === first + 1 ? `${last}` : `${first + 1} to ${last}`;

function describeNode(plan, place, choose) {
  const { nodes, film } = plan;
  const node = nodes[place];
  const link = (other) => html("button", { class: "link", onclick: () => choose(other) }, html("code", {}, nodes[other].task));
  const purposes = [];
  const protections = [];
  for (let up = node.parent; up >= 0; up = nodes[up].parent) {
    if (purposes.length < ANCESTORS_SHOWN && nodes[up].task !== nodes[purposes.at(-1)]?.task) purposes.push(up);
    for (const one of nodes[up].constraints ?? []) {
      if (one.kind === "between" && one.first <= node.first && node.last <= one.last) protections.push(one);
    }
  }
  const section = (title, constraints) => constraints.length > 0 && [
    html("h3", {}, title),
    constraints.slice(0, CONSTRAINTS_SHOWN).map((one) => drawConstraint(one, plan, link)),
    constraints.length > CONSTRAINTS_SHOWN && html("div", { class: "faint" }, `and ${constraints.length - CONSTRAINTS_SHOWN} more`),
  ];
  return [
    html("h2", { class: "term" }, node.task),
    definitions([
      [node.isMove ? "Move" : "Moves", movesOf(node.first, node.last)],
      ["For", purposes.length > 0 && purposes.map((up, n) => [n > 0 && " ← ", link(up)])],
      ["Method", node.method && [html("code", {}, node.method), node.isChain && ", subtasks in order"]],
      ["Bindings", node.bindings && Object.entries(node.bindings).map((pair, n) => [n > 0 && ", ", html("code", {}, pair.join(" = "))])],
      ["Origin", node.origin && `${node.origin}: ${ORIGINS[node.origin]}`],
      ["Search cost", node.states !== undefined && counted(node.states, "state")],
      ["Change", node.change],
      ["Reason", node.reason],
    ]),
    node.origin === "transferred" && plan.analogies.map((analogy) => drawAnalogy(analogy, node)),
    section("Constraints", node.constraints ?? []),
    section("Must keep", protections),
    film && html("div", { class: "pair" },
      html("div", {}, html("h3", {}, "Before"), film.picture(node.first, node.last)),
      html("div", {}, html("h3", {}, "After"), film.picture(node.last, node.first))),
  ];
}

function drawConstraint({ kind, nodes, literal, first, last }, plan, link) {
  if (kind === "precedence") return html("div", { class: "constraint" }, link(nodes[0]), " precedes ", link(nodes[1]));
  const moment = (step) => step ? `after move ${step}` : "at the start";
  const percent = (step) => `${100 * step / Math.max(1, plan.moves.length)}%`;
  return html("div", { class: "constraint" },
    tag(kind), " ", html("code", {}, literal), " ",
    html("span", { class: "faint" }, first === last ? moment(first) : `through move${last > first + 1 ? "s" : ""} ${movesOf(first, last)}`),
    html("div", { class: "track" }, html("i", { style: `left: ${percent(first)}; width: ${percent(last - first)}` })));
}

// The root shows the whole mapping, and a step the pair that it came from.
function drawAnalogy({ source, correspondences }, node) {
  const shown = correspondences.filter((one) => node.parent < 0 || node.method === `as ${one.source}`);
  return shown.length > 0 && [
    html("h3", {}, `Mapping from ${source}`),
    html("table", { class: "mapping" },
      html("tr", {}, ["There", "Here", "Why"].map((title) => html("th", {}, title))),
      shown.map((one) => html("tr", {},
        [one.source, one.target].map((name) => html("td", {}, html("code", {}, name))),
        html("td", {}, `${one.by}: `, html("span", { class: "faint" }, one.support.join(", ")))))),
  ];
}
