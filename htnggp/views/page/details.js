// All that is known of one node: what it is for, how it was found, and what it changed.

const ANCESTORS_SHOWN = 8;
const CONSTRAINTS_SHOWN = 40;
const FEW = 3;
const ORIGINS = {
  searched: "by a search of its own",
  explained: "cut out of a wider search's moves",
  method: "by a stored method",
  transferred: "by a method from another game",
};

const movesOf = (first, last) =>
  first === last ? "none" : last === first + 1 ? `${last}` : `${first + 1} to ${last}`;

// Whether each kind of section was left open, so that it stays so from node to node.
const openSections = new Map();

// A section that is drawn only once it is open.
function folded(name, summary, draw, isOpenAtFirst = false) {
  const isOpen = openSections.get(name) ?? isOpenAtFirst;
  const body = html("div", {}, isOpen && draw());
  const section = html("details", { class: name, open: isOpen ? "" : undefined }, html("summary", {
    onclick: () => {
      openSections.set(name, !section.open);
      refill(body, !section.open && draw());
    },
  }, summary), body);
  return section;
}

// `viewer` can `choose` a place, and show the state at a step.
function describeNode(plan, outline, place, around, viewer) {
  const { nodes, film } = plan;
  const node = nodes[place];
  const link = (other, text) => linkTo(() => viewer.choose(other), text ?? html("code", {}, nodes[other].task));
  const purposes = [];
  for (let up = node.parent; up >= 0 && !node.isMove && purposes.length < ANCESTORS_SHOWN; up = nodes[up].parent) {
    if (nodes[up].task !== nodes[purposes.at(-1)]?.task) purposes.push(up);
  }
  // Any task's protection binds every move that comes meanwhile, whoever makes that move.
  const protections = plan.protections.filter((one) => one.owner !== place && one.first <= node.first && node.last <= one.last);
  const constraints = (name, title, own) => own.length > 0 && folded(name, `${title}: ${counted(own.length, "condition")}`,
    () => paged(own, (one) => drawConstraint(one, plan, link), CONSTRAINTS_SHOWN), own.length <= FEW);
  const effect = film && film.effectOf(node.first, node.last);
  return [
    html("h2", { class: "term" }, node.isMove ? `Move ${node.last} is ${node.task}.` : node.task),
    node.isMove && html("div", { class: "why" }, explainMove(plan, place, around, link)),
    definitions([
      ["Reason", node.reason],
      ["Moves", !node.isMove && (node.moves < node.last - node.first ? shareOf(node) : movesOf(node.first, node.last))],
      ["Cost", node.cost !== undefined && money(node.cost)],
      ["For", purposes.length > 0 && purposes.map((up, n) => [n > 0 && " ← ", link(up)])],
      ["Method", node.method && [html("code", {}, node.method), node.isChain && ", subtasks in order", node.order && `, subtasks ${ORDERS[node.order]}`]],
      ["Bindings", node.bindings && Object.entries(node.bindings).map((pair, n) => [n > 0 && ", ", html("code", {}, pair.join(" = "))])],
      ["Origin", node.origin && `${node.origin}: ${ORIGINS[node.origin]}`],
      ["Search cost", node.states !== undefined && counted(node.states, "state")],
      ["Change", node.change],
    ]),
    (node.order || node.isInterleaved) && drawSchedule(plan, outline, place, link),
    constraints("protections", "Protected meanwhile", protections),
    constraints("constraints", "Constraints", node.constraints ?? []),
    node.origin === "transferred" && plan.analogies.map((analogy) => drawAnalogy(analogy, node)),
    node.parent < 0 && drawMethodsOfPlan(plan, link),
    node.parent >= 0 && plan.uses.has(node.method) && drawMethod(plan, node.method, link),
    effect?.size > 0 && folded("effect", `What ${node.isMove ? "it changes" : "changes meanwhile"}: ${counted(effect.size, "fact")}`, () => [
      html("p", {}, "Show the state ", linkTo(() => viewer.showState(node.first, node.first), "before"), " or ", linkTo(() => viewer.showState(node.last, node.first), "after"), "."),
      html("div", { class: "facts" }, paged([...effect].sort((a, b) => a[0] - b[0]), ([fact, change]) => film.chip(fact, change), FACTS_PER_PAGE)),
    ], true),
    film && folded("state", "Every fact, after it", () => html("div", { class: "facts" },
      paged(film.factsAt(node.last), (fact) => film.chip(fact), FACTS_PER_PAGE))),
  ];
}

const spanStyle = (plan, first, last) => {
  const percent = (step) => `${100 * step / Math.max(1, plan.moves.length)}%`;
  return `left: ${percent(first)}; width: ${percent(last - first)}`;
};

// One track for each subtask, with its own moves on it.
function drawSchedule(plan, outline, place, link) {
  const track = (child) => {
    const steps = plan.nodes.slice(child, plan.nodes[child].end).filter((one) => one.isMove).map((one) => one.first).sort((a, b) => a - b);
    const runs = [];
    for (const step of steps) {
      if (runs.at(-1)?.[1] === step) runs.at(-1)[1]++;
      else runs.push([step, step + 1]);
    }
    return html("div", { class: "constraint" }, link(child), " ",
      html("span", { class: "faint" }, runs.slice(0, LINKS_SHOWN).map((run) => movesOf(...run)).join(", "), runs.length > LINKS_SHOWN && ", …"),
      html("div", { class: "track" }, runs.map((run) => html("i", { style: spanStyle(plan, ...run) }))));
  };
  return [html("h3", {}, "The moves of each subtask"), fill(paged(outline.childrenOf(place), track, CONSTRAINTS_SHOWN), { class: "schedule" }, [])];
}

function drawConstraint({ kind, nodes, literal, first, last, owner }, plan, link) {
  if (kind === "precedence") return html("div", { class: "constraint" }, link(nodes[0]), " precedes ", link(nodes[1]));
  const moment = (step) => step ? `after move ${step}` : "at the start";
  return html("div", { class: "constraint" },
    tag(kind), " ", html("code", {}, literal), " ",
    html("span", { class: "faint" }, first === last ? moment(first) : `through move${last > first + 1 ? "s" : ""} ${movesOf(first, last)}`),
    kind === "between" && [html("span", { class: "faint" }, ", for "), link(owner)],
    html("div", { class: "track" }, html("i", { style: spanStyle(plan, first, last) })));
}

// A method, with a link to each place where the plan uses it.
function drawMethod(plan, name, link, title = "This method") {
  const uses = plan.uses.get(name) ?? [];
  const use = (place) => html("div", {}, link(place), html("span", { class: "faint" }, ` moves ${movesOf(plan.nodes[place].first, plan.nodes[place].last)}`));
  const stored = plan.methods.find((one) => one.name === name);
  return folded("method", [title, ` is used ${uses.length === 1 ? "once" : `${uses.length} times`}`],
    () => [stored && methodCard(stored), fill(paged(uses, use, CONSTRAINTS_SHOWN), { class: "uses" }, [])]);
}

function drawMethodsOfPlan(plan, link) {
  const relearned = ({ kind, name, reason }) => html("div", { class: "constraint" }, tag(kind), " ", html("code", {}, name), `: ${reason}`,
    kind === "method" && plan.uses.has(name) && drawMethod(plan, name, link, "It"));
  return [
    plan.relearned.length > 0 && html("div", { class: "relearned" }, html("h3", {}, "Relearned"), plan.relearned.map(relearned)),
    plan.uses.size > 0 && [html("h3", {}, "Methods"),
      paged([...plan.uses.keys()], (name) => drawMethod(plan, name, link, html("code", {}, name)), CONSTRAINTS_SHOWN)],
  ];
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
