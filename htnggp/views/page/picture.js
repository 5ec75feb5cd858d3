// The picture of a state: a drawing if there is one, what is carried, gauges, and all other facts.

const DRAWINGS = { grid: GridDrawing, map: MapDrawing, stacks: StacksDrawing };
const FACTS_PER_PAGE = 200;
const FEW_TRAYS = 3; // of more, the empty ones are left out
const LEGEND_LINE = 70; // letters

const drawKey = (look, text, change = "") =>
  html("b", { class: `key ${look.style} ${change}`, style: look.colour && `background: ${look.colour}` }, text);

class Picture {
  constructor(film) {
    const { scene } = film;
    colourLooks(scene.looks);
    Object.assign(this, { film, scene, contents: new Contents(scene), shelf: html("div", { class: "shelf" }), list: html("div", { class: "facts" }) });
    this.listed = new Set();
    this.take(film.state);
    this.drawing = scene.kind && new DRAWINGS[scene.kind](scene, this.contents);
    this.viewport = this.drawing && new Viewport(this.drawing);
    this.viewport?.follow(this.drawing.start);
    // A map has room for trays. Beside any other drawing, they go on the shelf.
    this.trays = scene.kind === "map" || scene.kind === "stacks" ? []
      : scene.sites.flatMap((site, n) => site.x === null && site.carrier === null ? [n] : []);
    const inside = scene.marks.flat().filter((mark) => mark[0] !== "badge").map((mark) => this.contents.keyOf(mark));
    this.carriers = scene.kind === "grid" ? [...new Set(inside.filter((key) => key[0] === "l"))].map((key) => Number(key.slice(1))) : [];
    this.keyed = scene.kind === "grid" ? this.legendLooks() : [];
    const { viewport } = this;
    const saver = iconButton("save-board", "Save the picture as SVG", "SVG", () => this.save());
    this.element = html("div", { class: viewport ? "picture" : "picture bare" },
      viewport && fill(viewport.frame, {}, [html("div", { class: "tools" },
        iconButton("zoom-out", "Zoom out", "−", () => viewport.zoom(1 / ZOOM_STEP)),
        iconButton("zoom-in", "Zoom in", "+", () => viewport.zoom(ZOOM_STEP)),
        iconButton("fit", "Show all of it", "Fit", () => viewport.fit()),
        saver)]),
      !viewport && html("div", { class: "tools" }, saver),
      html("div", { class: this.hasLittleBeneath() ? "beneath little" : "beneath" }, this.shelf, this.list, this.drawLegend()));
  }

  hasLittleBeneath() {
    const listed = this.film.facts.filter((_, fact) => this.film.isListed[fact]);
    const parts = [this.scene.gauges.length + this.trays.length + this.carriers.length, listed.length, this.keyed.length];
    return parts.every((count) => count <= 5) && parts.filter(Boolean).length <= 1;
  }

  take(facts) {
    for (const fact of facts) {
      this.contents.toggle(fact);
      if (this.film.isListed[fact]) toggle(this.listed, fact);
    }
  }

  legendLooks() {
    const used = new Set([...this.scene.fixed, ...this.scene.marks.flat()]
      .filter(([kind, , where]) => kind === "side" || kind === "at" && this.scene.sites[where].x !== null).map(([, look]) => look));
    return this.scene.looks.filter((look, n) => used.has(n) && look.style !== "destination" && look.name !== look.label);
  }

  drawLegend() {
    const isLabelled = (look) => !["blank", "solid", "wall", "door", "target"].includes(look.style);
    const entry = (look) => html("span", {}, drawKey(look, isLabelled(look) ? look.label : "\u00a0"), ` ${look.name}`);
    return this.keyed.length > 0 && html("div", { class: "legend" }, this.keyed.map(entry));
  }

  // Shows the state after `step` moves, marked with what it gained and lost since `since`.
  show(step, since) {
    const { film, scene } = this;
    const toggled = film.moveTo(step);
    this.take(toggled);
    const facts = since < step ? film.effectOf(since, step) : new Map();
    const marks = new Map([...facts].flatMap(([fact, change]) => scene.marks[fact].map((mark) => [mark, change])));
    this.viewport?.follow(this.drawing.draw([...toggled].flatMap((fact) => scene.marks[fact]), marks));
    refill(this.shelf,
      this.trays.filter((site) => this.trays.length <= FEW_TRAYS || this.contents.listed(`s${site}`, "at").length > 0).map((site) => this.drawHolder(scene.sites[site].name, `s${site}`, marks)),
      this.carriers.map((look) => this.drawHolder(`${scene.looks[look].label} has`, `l${look}`, marks)),
      this.drawGauges(marks));
    const changed = [...facts.keys()].filter((fact) => film.isListed[fact]).sort((a, b) => a - b);
    // Facts of a kind that never changes come last.
    const others = [...this.listed].filter((fact) => !facts.has(fact))
      .sort((a, b) => film.isFixed[a] - film.isFixed[b] || a - b);
    refill(this.list, paged([...changed, ...others], (fact) => film.chip(fact, facts.get(fact)), FACTS_PER_PAGE));
  }

  drawHolder(name, key, changes) {
    const held = this.contents.listed(key, "at", "in");
    return html("span", { class: "holder" }, html("span", { class: "faint" }, `${name}: `), held.length === 0 && "nothing",
      held.map((mark) => drawKey(this.scene.looks[mark[1]], this.contents.title(mark[1]), changes.get(mark))));
  }

  // Among many, those that have changed come first, and those at nothing are left out.
  drawGauges(changes) {
    const readings = this.scene.gauges.flatMap((gauge, n) => this.contents.listed(`g${n}`, "gauge").map((mark) => [gauge, mark]));
    const isMany = readings.length > 8;
    const shown = readings.filter(([, mark]) => !isMany || mark[3][0] !== 0 || changes.has(mark));
    if (shown.length > 8) shown.sort((a, b) => changes.has(b[1]) - changes.has(a[1]));
    return [
      shown.slice(0, FACTS_PER_PAGE).map(([[name, least, most], mark]) => html("span", { class: `gauge ${changes.get(mark) ?? ""}` },
        html("span", {}, html("span", { class: "faint" }, name), " ", html("b", {}, mark[3][1])),
        html("span", { class: "track" }, html("i", { style: `width: ${100 * (mark[3][0] - least) / (most - least || 1)}%` })))),
      shown.length < readings.length && html("span", { class: "faint" }, `${readings.length - shown.length} more at 0`),
    ];
  }

  save() {
    const named = this.keyed.filter((look) => ["agent", "piece", "ground"].includes(look.style)).map((look) => `${look.label}: ${look.name}`);
    const held = [...this.shelf.children].map((one) => [...one.children].map((part) => part.textContent).join(" ").trim()).filter(Boolean);
    const listed = [...this.list.querySelectorAll(".fact:not(.lost)")].map((one) => one.textContent);
    const lines = [];
    for (const part of [...held, ...listed, ...named]) {
      if (lines.length && lines.at(-1).length + part.length < LEGEND_LINE) lines[lines.length - 1] += `;  ${part}`;
      else lines.push(part);
    }
    saveDrawing(captioned(this.drawing, lines), `state-${this.film.step}`);
  }
}
