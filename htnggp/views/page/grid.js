// A grid of squares. Only those in sight exist, and only those that a step touches are drawn again.

class GridDrawing {
  constructor(scene, contents) {
    const [width, height] = [scene.columns.length, scene.rows.length];
    const margin = scene.columns.some(Boolean) ? .6 : .1;
    Object.assign(this, { scene, contents, width, squares: new Map(), leastScale: 22, mostScale: 80 });
    this.box = [-margin, -margin, width + margin + .1, height + margin + .1];
    this.size = width * height;
    const present = scene.sites.slice(0, this.size).filter((site) => site.name);
    const [across, down] = scene.blocks ?? [];
    const lines = (count, step, line) => Array.from({ length: count / step + 1 }, (_, n) => line(n * step)).join("");
    const label = (name, x, y) => name && fitted(name, x, y, x < 0 ? .56 : .9, .3, { class: "note" });
    this.pieces = svg("g");
    this.sides = svg("g");
    this.element = svg("g", {},
      svg("path", { class: "square", d: present.map(({ x, y }) => `M${x} ${y}h1v1h-1z`).join("") }),
      scene.columns.map((name, n) => label(name, n + .5, -.28)),
      scene.rows.map((name, n) => label(name, -.32, n + .5)),
      this.pieces,
      across && svg("path", { class: "block", d: lines(width, across, (x) => `M${x} 0v${height}`) + lines(height, down, (y) => `M0 ${y}h${width}`) }),
      this.sides);
    this.highlights = new Map();
  }

  // `touched` are the marks that came or went. Returns the point that matters most.
  draw(touched, changes) {
    const isOnGrid = ([kind, , where]) => (kind === "at" || kind === "side") && where < this.size;
    const highlights = new Map();
    let focus;
    for (const [mark, change] of changes) {
      const { style } = this.scene.looks[mark[1]] ?? {};
      if (!isOnGrid(mark) || style === "blank" && highlights.has(mark[2])) continue;
      if (style !== "blank" && highlights.get(mark[2]) !== "gained") highlights.set(mark[2], change);
      if (change === "gained" && (!focus || style === "agent")) focus = this.scene.sites[mark[2]];
    }
    const sites = [...this.highlights.keys(), ...highlights.keys(), ...touched.filter(isOnGrid).map((mark) => mark[2])];
    for (const [, look, site] of touched.filter(isOnGrid)) {
      if (this.scene.looks[look].long) sites.push(site - 1, site - this.width);
    }
    this.highlights = highlights;
    for (const site of new Set(sites)) if (this.squares.has(site)) this.drawSquare(site);
    return focus && [focus.x + .5, focus.y + .5];
  }

  // Draws the squares within this rectangle, and a few around it, and drops the others.
  cover(left, top, width, height) {
    const isNear = ({ x, y }) => left - 3 < x && x < left + width + 2 && top - 3 < y && y < top + height + 2;
    for (let site = 0; site < this.size; site++) {
      if (isNear(this.scene.sites[site]) === this.squares.has(site)) continue;
      if (this.squares.has(site)) this.erase(site);
      else this.drawSquare(site);
    }
  }

  erase(site) {
    for (const old of this.squares.get(site) ?? []) old.remove();
    this.squares.delete(site);
  }

  // Where to look at first.
  get start() {
    const has = (style) => (site, n) => this.contents.listed(`s${n}`, "at").some(([, look]) => this.scene.looks[look].style === style);
    const site = this.scene.sites.slice(0, this.size).find(has("agent"));
    return site && [site.x + .5, site.y + .5];
  }

  drawSquare(number) {
    const change = this.highlights.get(number);
    const { scene, contents } = this;
    const { x, y, name } = scene.sites[number];
    this.erase(number);
    const marks = contents.listed(`s${number}`, "at");
    const here = marks.map(([, look]) => scene.looks[look]);
    const of = (...styles) => here.filter((look) => styles.includes(look.style));
    const standing = of("agent", "piece");
    // An agent stands on top of a single piece, and any other crowd shares the square.
    const isOnTop = standing.length === 2 && of("agent").length === 1;
    const split = isOnTop ? 1 : Math.ceil(Math.sqrt(standing.length));
    const placed = (look, n) => isOnTop && look.style === "agent" ? "translate(.36 .36) scale(.68)"
      : isOnTop ? "translate(-.04 -.04) scale(.8)" : `scale(${1 / split}) translate(${n % split} ${Math.floor(n / split)})`;
    const drawn = [];
    if (here.length || change) drawn.push(this.pieces.appendChild(svg("g", { transform: `translate(${x} ${y})` },
      svg("title", {}, [name, ...marks.map(([, look]) => contents.title(look))].join(" ")),
      of("solid").length > 0 && svg("rect", { class: "solid", x: -.01, y: -.01, width: 1.02, height: 1.02 }),
      of("ground").map((look) => svg("rect", { x: .02, y: .02, width: .96, height: .96, fill: look.colour, opacity: .4 })),
      [...of("piece"), ...of("agent")].map((look, n) => svg("g", { transform: placed(look, n) }, this.drawPiece(look, number, standing.length === 1))),
      of("target").length > 0 && svg("rect", { class: "target", x: .12, y: .12, width: .76, height: .76, rx: .14 }),
      of("ground").length > 0 && this.drawNote(of("ground").map((look) => look.label).join(" "), standing.length === 0),
      outlined(change, .04, .04, .92, .92),
      marks.filter(([, look]) => scene.looks[look].style === "destination").slice(0, 1)
        .map(([, , , thing]) => fitted(`→${scene.looks[thing].label}`, .5, .87, .9, .22, { class: "ink halo" })))));
    for (const [, look, , beyond] of contents.listed(`s${number}`, "side")) {
      drawn.push(this.sides.appendChild(this.drawSide(scene.looks[look], scene.sites[number], scene.sites[beyond])));
    }
    this.squares.set(number, drawn);
  }

  drawNote(text, isOpen) {
    return isOpen ? fitted(text, .5, .5, .85, .32, { class: "ink" }) : fitted(text, .5, .11, .8, .19, { class: "ink" });
  }

  drawPiece(look, site, isAlone) {
    const joins = (other) => look.long && isAlone
      && this.contents.listed(`s${other}`, "at").some(([, one]) => this.scene.looks[one] === look);
    const fill = look.colour;
    const [right, below] = [(site + 1) % this.width > 0 && joins(site + 1), joins(site + this.width)];
    return [
      look.style === "agent" ? svg("circle", { class: "agent", cx: .5, cy: .5, r: .36, fill })
        : svg("rect", { x: .15, y: .15, width: .7, height: .7, rx: .14, fill }),
      right && svg("rect", { x: .5, y: .15, width: .78, height: .7, fill }),
      below && svg("rect", { x: .15, y: .5, width: .7, height: .78, fill }),
      fitted(look.label, .5, .51, .64, .44, { fill: "#000" }),
    ];
  }

  // A wall, or a door with its name, between two squares.
  drawSide(look, from, to) {
    const [x, y] = [(from.x + to.x + 1) / 2, (from.y + to.y + 1) / 2];
    const d = from.y === to.y ? `M${x} ${y - .5}v1` : `M${x - .5} ${y}h1`;
    const isDoor = look.style === "door";
    return svg("g", {}, svg("title", {}, look.name),
      svg("path", { class: "wall", d, style: isDoor ? `stroke: ${look.colour}; stroke-width: .24; stroke-linecap: butt` : undefined }),
      isDoor && fitted(look.label, x, y, .9, .2, { fill: "#000", transform: from.y === to.y ? `rotate(-90 ${x} ${y})` : undefined }));
  }
}
