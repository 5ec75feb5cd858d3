// Why a move is made, in the sentences of `htnggp why`, with its causal links drawn as arcs.

const LINKS_SHOWN = 5;
const TASKS_NAMED = 6;

// A link is [condition, the move that made it true or 0, the moves that need it, the last that names it, is a clock].
function linksAround(plan, number) {
  const live = plan.links.flatMap(([condition, madeBy, users, lastNamed, isClock]) => {
    if (madeBy > number || users.at(-1) <= number || (madeBy < number && lastNamed <= number)) return [];
    const later = users.slice(users[0] > number ? 0 : lastAtMost(users, number) + 1);
    return [{ condition: plan.conditions[condition], madeBy, users: later, isClock }];
  });
  live.sort((a, b) => b.madeBy - a.madeBy || a.users[0] - b.users[0]);
  const made = live.filter((link) => link.madeBy === number);
  const telling = made.filter((link) => !link.isClock);
  return { makes: telling.length ? telling : made, keeps: live.filter((link) => link.madeBy < number) };
}

function explainMove(plan, place, around, link) {
  const { nodes, moves } = plan;
  const above = [];
  for (let up = nodes[place].parent; up >= 0 && !plan.isBare; up = nodes[up].parent) above.push(up);
  const verb = plan.trueTasks ? "serves" : "is part of";
  const named = above.length > TASKS_NAMED + 1 ? above.slice(0, TASKS_NAMED) : above;
  const serving = above.length > 0 && html("p", {}, `It ${verb} `, named.map((up, n) => [n > 0 && `, which ${verb} `, link(up)]),
    named !== above && [`, and so on up to `, link(above.at(-1))], ".");
  if (!around) return [serving, html("p", { class: "faint" }, plan.withoutLinks)];
  const moveLink = (number) => link(plan.leaves.get(number), `move ${number}`);
  const user = (number) => number > moves.length ? "the goal" : [moveLink(number), ", ", html("code", {}, moves[number - 1]), ","];
  const made = ({ condition, users }) => html("p", {}, "It makes ", html("code", {}, condition), " true, which ", user(users[0]), " needs.");
  const kept = ({ condition, madeBy, users }) => html("p", {}, "It must not disturb ", html("code", {}, condition), ", which ",
    madeBy ? [moveLink(madeBy), " made true"] : "holds from the start", " and ", user(users[0]), " needs.");
  return [
    serving,
    around.makes.length ? [paged(around.makes, made, LINKS_SHOWN), drawLinks(plan, nodes[place].last, around.makes, link)] : html("p", {}, plan.unneeded),
    around.keeps.length ? folded("keeps", `It must not disturb ${counted(around.keeps.length, "condition")}`, () => paged(around.keeps, kept, CONSTRAINTS_SHOWN))
      : html("p", {}, "There is nothing that it must not disturb."),
  ];
}

// The moves that need this one stand in order, evenly spaced, so that near ones do not overlap.
function drawLinks(plan, number, makes, link) {
  const users = [...new Set(makes.flatMap((one) => one.users))].sort((a, b) => a - b);
  const shown = users.length > 8 ? [...users.slice(0, 7), users.at(-1)] : users;
  const x = (rank) => 24 + 50 * rank;
  const stop = (move, rank) => svg("g", { class: rank ? "user" : "maker", onclick: () => link(plan.leaves.get(move) ?? 0).click() },
    svg("title", {}, plan.moves[move - 1] ?? "the goal", rank > 0 && ` needs ${makes.filter((one) => one.users.includes(move)).map((one) => one.condition).join(" ")}`),
    svg("rect", { x: x(rank) - 22, y: 36, width: 44, height: 20, rx: 10 }),
    svg("text", { x: x(rank), y: 50 }, move > plan.moves.length ? "goal" : move));
  const width = x(shown.length) + 26;
  return svg("svg", { class: "links", width, height: 58, viewBox: `0 0 ${width} 58`, role: "img", "aria-label": "The moves that need this one" },
    shown.map((_, n) => [
      svg("path", { class: "arc", d: `M${x(0)} 36C${x(0)} ${14 - 3 * n} ${x(n + 1)} ${14 - 3 * n} ${x(n + 1)} 31` }),
      svg("path", { class: "head", d: `M${x(n + 1)} 36l-4 -7h8z` }),
    ]),
    [number, ...shown].map(stop));
}
