// One plan, or an old and a new one: trees, a stage with its controls, and the chosen node.

const MILLISECONDS_PER_MOVE = 350;
const MILLISECONDS_PER_PLAN = 40000;
const SHORTEST_TICK = 30;
const ADDRESS_DELAY = 150; // browsers limit how often the address may change
const NOTES_SHOWN = 3;

// Adds to a plan's data what is looked up at each step.
function index(plan) {
  plan.film &&= new Film(plan.film);
  plan.picture = plan.film && new Picture(plan.film);
  plan.places = new Map(plan.nodes.map((node, place) => [node.id, place]));
  plan.leaves = new Map(plan.nodes.flatMap((node, place) => node.isMove ? [[node.last, place]] : []));
  plan.protections = [];
  plan.uses = new Map();
  const above = [];
  const instanceOf = (node) => JSON.stringify([node.method, node.bindings]);
  plan.nodes.forEach((node, place) => {
    for (const one of node.constraints ?? []) {
      one.owner = place;
      if (one.kind === "between" && one.first < one.last) plan.protections.push(one);
    }
    // A method may group its own steps under tasks, which are no further use of it.
    const isInner = node.depth > 0 && node.bindings && instanceOf(above[node.depth - 1]) === instanceOf(node);
    above[node.depth] = node;
    if (node.depth > 0 && node.method && !isInner && ["method", "transferred"].includes(node.origin)) {
      if (!plan.uses.has(node.method)) plan.uses.set(node.method, []);
      plan.uses.get(node.method).push(place);
    }
  });
}

class PlanViewer {
  constructor(main, plans, depth) {
    Object.assign(this, { plans, side: plans.length - 1, step: 0, timer: null, hits: [], hit: 0 });
    const titles = plans.length > 1 ? ["Old plan", "New plan"] : ["Tasks"];
    this.outlines = plans.map((plan, side) => {
      index(plan);
      const outline = new Outline(plan.nodes, titles[side], depth, (place) => this.choose(place, side));
      outline.element.style.gridArea = `tree${side}`;
      outline.view.addEventListener("focus", () => outline.view.matches(":focus-visible") && this.turnTo(side));
      outline.element.addEventListener("click", () => this.turnTo(side));
      return outline;
    });
    this.picture = html("div", { class: "screen" });
    this.caption = html("div", { id: "caption", role: "status" });
    this.details = html("section", { class: "card details", tabindex: -1 });
    this.player = iconButton("play", "Play or pause (space)", "▶\ufe0e", () => this.togglePlay());
    this.slider = html("input", {
      id: "scrub", type: "range", min: 0, "aria-label": "Move", oninput: () => this.stepTo(Number(this.slider.value)),
    });
    // Playing draws these again, so a press must stop it, or its click would have nowhere to land.
    for (const part of [this.details, ...this.outlines.map((one) => one.element)]) part.addEventListener("pointerdown", () => this.pause());
    main.className = [plans.length > 1 ? "diff" : "plan", !plans.at(-1).film && "stateless"].filter(Boolean).join(" ");
    refill(main,
      html("section", { class: "card stage" }, this.picture,
        html("div", { class: "controls" },
          iconButton("start", "To the start (Home)", "«", () => this.stepTo(0)),
          iconButton("back", "Back a move (←)", "‹", () => this.stepTo(this.step - 1)),
          this.player,
          iconButton("forward", "Next move (→)", "›", () => this.stepTo(this.step + 1)),
          iconButton("end", "To the end (End)", "»", () => this.stepTo(Infinity)),
          this.slider),
        this.caption),
      this.outlines.map((outline) => outline.element), this.details);
    const { summary, notes } = plans.at(-1);
    const line = (text) => html("div", {}, text);
    refill(document.getElementById("summary"), [summary, ...notes.slice(0, NOTES_SHOWN)].map(line),
      notes.length > NOTES_SHOWN && html("details", {}, html("summary", {}, `${notes.length - NOTES_SHOWN} more`), notes.slice(NOTES_SHOWN).map(line)));
    addEventListener("hashchange", () => this.readAddress());
    this.readAddress();
  }

  get plan() {
    return this.plans[this.side];
  }

  // The address ends with #node=ID, or with #old=ID for a node of the old plan.
  readAddress() {
    const [, name, id] = /^#(node|old)=(\d+)$/.exec(location.hash) ?? [];
    const side = name === "old" ? 0 : this.plans.length - 1;
    const place = this.plans[side].places.get(Number(id));
    if (place === undefined) this.stepTo(0);
    else this.choose(place, side);
  }

  writeAddress(node) {
    clearTimeout(this.addressTimer);
    const isStart = this.step === 0 && node.depth === 0;
    const hash = isStart ? "#start" : `#${this.side < this.plans.length - 1 ? "old" : "node"}=${node.id}`;
    const isNeeded = location.protocol !== "about:" && (location.hash || !isStart);
    if (isNeeded) this.addressTimer = setTimeout(() => history.replaceState(null, "", hash), ADDRESS_DELAY);
  }

  // The keys drive the tree that was last used.
  turnTo(side) {
    if (side === this.side) return;
    const outline = this.outlines[side];
    this.side = side;
    if (outline.chosen > 0) this.choose(outline.visible[outline.rowOf(outline.chosen)]);
    else this.stepTo(0);
  }

  choose(place, side = this.side) {
    this.pause();
    this.side = side;
    const node = this.plan.nodes[place];
    this.showState(node.last, node.first);
    this.select(place);
  }

  select(place) {
    const { plan } = this;
    const node = plan.nodes[place];
    const around = node.isMove && plan.links && linksAround(plan, node.last);
    const needing = around ? around.makes.map((one) => plan.leaves.get(one.users[0])) : [];
    this.outlines.forEach((outline, side) => side === this.side ? outline.select(place, needing)
      : outline.select(this.plans[side].places.get(node.twin) ?? -1));
    const hadFocus = this.details.contains(document.activeElement);
    refill(this.details, describeNode(plan, this.outlines[this.side], place, around, this));
    if (hadFocus) this.details.focus({ preventScroll: true });
    this.details.scrollTop = 0;
    this.writeAddress(node);
  }

  stepTo(wanted, isPlaying = false) {
    if (!isPlaying) this.pause();
    const step = clamp(wanted, 0, this.plan.moves.length);
    this.showState(step, Math.max(0, step - 1));
    this.select(this.plan.leaves.get(step) ?? 0);
  }

  showState(step, since) {
    const { picture, moves, leaves, withoutStates } = this.plan;
    this.step = step;
    Object.assign(this.slider, { max: moves.length, value: step });
    this.outlines.forEach((outline, side) => { outline.current = side === this.side ? leaves.get(step) ?? -1 : -1; });
    picture?.show(step, since);
    if (!picture || this.picture.firstChild !== picture.element) refill(this.picture, picture?.element ?? html("div", { class: "faint" }, withoutStates));
    refill(this.caption, this.plans.length > 1 && ["Old plan. ", "New plan. "][this.side],
      step ? [`After move ${step} of ${moves.length}: `, html("code", {}, moves[step - 1])] : `At the start, with ${counted(moves.length, "move")} to go`);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.player.textContent = "▶\ufe0e";
  }

  togglePlay() {
    if (this.timer) return this.pause();
    const length = this.plan.moves.length;
    if (this.step === length) this.stepTo(0);
    this.player.textContent = "❚❚";
    this.timer = setInterval(() => this.stepTo(this.step + 1, this.step + 1 < length),
      clamp(MILLISECONDS_PER_PLAN / length, SHORTEST_TICK, MILLISECONDS_PER_MOVE));
  }

  search(text) {
    const sides = [...this.outlines.keys()].sort((a, b) => (b === this.side) - (a === this.side));
    this.hits = sides.flatMap((side) => this.outlines[side].search(text).map((place) => [place, side]));
    this.hit = 0;
    return this.nextHit(0);
  }

  nextHit(offset) {
    if (!this.hits.length) return "no match";
    this.hit = (this.hit + offset + this.hits.length) % this.hits.length;
    this.choose(...this.hits[this.hit]);
    return `${this.hit + 1} of ${this.hits.length}`;
  }

  // What a key does, if anything.
  actionOf(key) {
    const outline = this.outlines[this.side];
    const walk = (offset) => this.choose(outline.neighbour(offset));
    const shown = outline.visible[outline.rowOf(Math.max(0, outline.chosen))];
    const viewport = this.plan.picture?.viewport;
    return {
      ArrowLeft: () => this.stepTo(this.step - 1),
      ArrowRight: () => this.stepTo(this.step + 1),
      Home: () => this.stepTo(0),
      End: () => this.stepTo(Infinity),
      " ": () => this.togglePlay(),
      ArrowUp: () => walk(-1),
      ArrowDown: () => walk(1),
      Enter: () => outline.setOpen(shown, !outline.nodes[shown].isOpen),
      "+": () => viewport?.zoom(ZOOM_STEP),
      "-": () => viewport?.zoom(1 / ZOOM_STEP),
    }[key];
  }
}
