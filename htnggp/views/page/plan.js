// One plan, or an old and a new one: trees, a stage with its controls, and the chosen node.

const MILLISECONDS_PER_MOVE = 350;
const MILLISECONDS_PER_PLAN = 40000;
const SHORTEST_TICK = 30;

class PlanViewer {
  constructor(main, plans, depth) {
    Object.assign(this, { plans, side: plans.length - 1, step: 0, timer: null, hits: [], hit: 0 });
    const titles = plans.length > 1 ? ["Old plan", "New plan"] : ["Tasks"];
    this.outlines = plans.map((plan, side) => {
      plan.film &&= new Film(plan.film);
      plan.places = new Map(plan.nodes.map((node, place) => [node.id, place]));
      plan.leaves = new Map(plan.nodes.flatMap((node, place) => node.isMove ? [[node.last, place]] : []));
      const outline = new Outline(plan.nodes, titles[side], depth, (place) => this.choose(side, place));
      outline.element.style.gridArea = `tree${side}`;
      return outline;
    });
    const button = (id, label, sign, onclick) => html("button", { id, title: label, "aria-label": label, onclick }, sign);
    this.picture = html("div");
    this.caption = html("div", { id: "caption", role: "status" });
    this.details = html("section", { class: "card details" });
    this.player = button("play", "Play or pause (space)", "▶\ufe0e", () => this.togglePlay());
    this.slider = html("input", {
      id: "scrub", type: "range", min: 0, "aria-label": "Move", oninput: () => this.stepTo(Number(this.slider.value)),
    });
    main.className = plans.length > 1 ? "diff" : "plan";
    refill(main, this.outlines.map((outline) => outline.element),
      html("section", { class: "card stage" }, this.picture,
        html("div", { class: "controls" },
          button("start", "To the start (Home)", "«", () => this.stepTo(0)),
          button("back", "Back a move (←)", "‹", () => this.stepTo(this.step - 1)),
          this.player,
          button("forward", "Next move (→)", "›", () => this.stepTo(this.step + 1)),
          button("end", "To the end (End)", "»", () => this.stepTo(Infinity)),
          this.slider),
        this.caption),
      this.details);
    const { summary, notes } = plans.at(-1);
    refill(document.getElementById("summary"), [summary, ...notes].map((line) => html("div", {}, line)));
    this.stepTo(0);
  }

  get plan() {
    return this.plans[this.side];
  }

  choose(side, place) {
    this.pause();
    this.side = side;
    const node = this.plan.nodes[place];
    this.showState(node.last, node.first);
    this.select(place);
  }

  select(place) {
    const twin = this.plan.nodes[place].twin;
    this.outlines.forEach((outline, side) =>
      outline.select(side === this.side ? place : this.plans[side].places.get(twin) ?? -1));
    refill(this.details, describeNode(this.plan, place, (other) => this.choose(this.side, other)));
  }

  stepTo(wanted, isPlaying = false) {
    if (!isPlaying) this.pause();
    const step = Math.max(0, Math.min(this.plan.moves.length, wanted));
    this.showState(step, Math.max(0, step - 1));
    if (this.plan.nodes.length) this.select(this.plan.leaves.get(step) ?? 0);
  }

  showState(step, since) {
    const { film, moves, leaves } = this.plan;
    this.step = step;
    Object.assign(this.slider, { max: moves.length, value: step });
    this.outlines.forEach((outline, side) => { outline.current = side === this.side ? leaves.get(step) ?? -1 : -1; });
    refill(this.picture, film ? film.picture(step, since)
      : html("div", { class: "faint" }, "This plan does not say what its moves do. For its states, give its domain with --domain."));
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
      Math.max(SHORTEST_TICK, Math.min(MILLISECONDS_PER_MOVE, MILLISECONDS_PER_PLAN / length)));
  }

  search(text) {
    this.hits = this.outlines.flatMap((outline, side) => outline.search(text).map((place) => [side, place]));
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
    const walk = (offset) => outline.chosen >= 0 && this.choose(this.side, outline.neighbour(offset));
    return {
      ArrowLeft: () => this.stepTo(this.step - 1),
      ArrowRight: () => this.stepTo(this.step + 1),
      Home: () => this.stepTo(0),
      End: () => this.stepTo(Infinity),
      " ": () => this.togglePlay(),
      ArrowUp: () => walk(-1),
      ArrowDown: () => walk(1),
      Enter: () => outline.chosen >= 0 && outline.setOpen(outline.chosen, !outline.nodes[outline.chosen].isOpen),
    }[key];
  }
}
