// Places with what stands at each: as a map, or as stacks. A unit is the height of one thing.

const LETTER = .36;
const LONGEST_NAME = 22;
const MOST_ABREAST = 12;
const WINDOW_SHAPE = 1.3;

const isLongRoad = (from, to) => Math.max(Math.abs(from.x - to.x), Math.abs(from.y - to.y)) > 1;

// Draws a look as a named box, and outlines it if it has just come.
function drawThing(contents, changes, mark, x, y, width, isHeld = false) {
  const height = isHeld ? .76 : .86;
  const look = contents.scene.looks[mark[1]];
  const isDestination = look.style === "destination";
  const change = changes.get(mark) ?? contents.listed(`l${mark[1]}`, "badge").map((one) => changes.get(one)).find(Boolean);
  return svg("g", { class: "thing" }, svg("title", {}, contents.title(mark[1])),
    svg("rect", { class: isDestination ? "destination" : isHeld ? "held" : undefined, x, y, width, height, rx: look.style === "agent" ? .4 : .12, fill: isDestination ? undefined : look.colour, opacity: look.style === "ground" ? .55 : undefined }),
    fitted((look.label === "@" ? "@ " : "") + contents.title(mark[1]), x + width / 2, y + height / 2 + .01, width - .2, isDestination || isHeld ? .48 : .56, isDestination ? { class: "note" } : { fill: "#000" }),
    outlined(change, x - .04, y - .04, width + .08, height + .08));
}

function widthForNames(scene) {
  const badges = new Map();
  for (const [kind, look, where] of scene.marks.flat()) {
    if (kind === "badge") badges.set(where, Math.max(badges.get(where) ?? 0, scene.looks[look].name.length + 3));
  }
  const lengths = scene.looks.map((look, n) => look.style === "destination" ? .8 * look.name.length : look.name.length + (badges.get(n) ?? 0));
  return .4 + LETTER * clamp(lengths.reduce((a, b) => Math.max(a, b), 0), 4, LONGEST_NAME);
}

class MapDrawing {
  constructor(scene, contents) {
    Object.assign(this, { scene, contents, leastScale: 18, mostScale: 30, layer: svg("g") });
    const chip = widthForNames(scene);
    // Things stand so many abreast as makes the whole map fill a window best.
    const layouts = Array.from({ length: MOST_ABREAST }, (_, n) => this.layOut(n + 1, chip));
    const length = ({ box }) => Math.max(box[2], WINDOW_SHAPE * box[3]);
    Object.assign(this, layouts.reduce((best, one) => length(one) < length(best) ? one : best));
    this.element = svg("g", {}, scene.roads.map(([a, b]) => this.drawRoad(scene.sites[a], scene.sites[b])),
      scene.one_way.map(([a, b]) => this.drawArrow(scene.sites[a], scene.sites[b])),
      [...this.frames].map(([site, [x, y, w, h]]) => [
        svg("rect", { class: site.x === null ? "place tray" : "place", x, y, width: w, height: h, rx: .2 }),
        fitted(site.name, x + .25, y + .48, w - .4, .52, { class: "ink left", "font-weight": 600 }),
      ]), this.layer);
  }

  layOut(across, narrowest) {
    const { sites, roads } = this.scene;
    const free = sites.filter((site) => site.carrier === null);
    const places = free.filter((site) => site.x !== null);
    const most = (some, read) => some.reduce((a, site) => Math.max(a, read(site)), 0);
    const columns = 1 + most(places, (site) => site.x);
    const isTower = places.length > 2 && columns === 1;
    const chip = Math.max(narrowest, (.4 + LETTER * Math.min(LONGEST_NAME, most(free, (site) => site.name.length))) / across);
    const width = across * (chip + .15) + .45;
    const trayColumns = Math.max(columns, isTower ? 1 : 3);
    const firstTrayRow = places.length ? 1 + most(places, (site) => site.y) : 0;
    const cells = new Map(places.map((site) => [site, [site.x, site.y]]));
    free.filter((site) => site.x === null).forEach((site, n) => cells.set(site, [n % trayColumns, firstTrayRow + Math.floor(n / trayColumns)]));
    const heights = [];
    for (const [site, [, row]] of cells) heights[row] = Math.max(heights[row] ?? 0, 1.1 + Math.ceil(site.room / across));
    const gap = roads.length && !isTower ? 1 : .4;
    const tops = [0];
    for (let row = 0; row < heights.length; row++) tops.push(tops[row] + (heights[row] ?? 0) + gap);
    const frames = new Map([...cells].map(([site, [column, row]]) => [site, [column * (width + gap), tops[row], width, heights[row]]]));
    const edge = roads.some(([a, b]) => isLongRoad(sites[a], sites[b])) ? 1.2 : .3;
    return { across, chip, frames, box: [-.3, -.3, most(free, (site) => frames.get(site)[0]) + width + .3 + edge, tops.at(-1) - gap + .3 + edge] };
  }

  centre(site) {
    const [x, y, width, height] = this.frames.get(site);
    return [x + width / 2, y + height / 2];
  }

  // A road that would pass under other places bends, so that it is not taken for theirs.
  bendOf(from, to) {
    const [, , width, height] = this.frames.get(from);
    return !isLongRoad(from, to) ? [0, 0] : from.y === to.y ? [0, height + 1.2] : from.x === to.x ? [width + 1.2, 0] : [0, 0];
  }

  drawRoad(from, to) {
    const [[x, y], [u, v], bend] = [this.centre(from), this.centre(to), this.bendOf(from, to)];
    return svg("path", { class: "road", d: `M${x} ${y}Q${(x + u) / 2 + bend[0]} ${(y + v) / 2 + bend[1]} ${u} ${v}` });
  }

  drawArrow(from, to) {
    const [[x, y], [u, v], bend] = [this.centre(from), this.centre(to), this.bendOf(from, to)];
    // Halfway between the frames, which may differ in height.
    const share = .5 + (this.frames.get(from)[3] - this.frames.get(to)[3]) / (4 * Math.abs(v - y) || Infinity);
    const transform = `translate(${x + share * (u - x) + bend[0] / 2} ${y + share * (v - y) + bend[1] / 2}) rotate(${Math.atan2(v - y, u - x) * 180 / Math.PI})`;
    return svg("path", { class: "note one-way", d: "M.3 0l-.6 -.28v.56z", transform });
  }

  draw(touched, changes) {
    this.focus = this.start = undefined;
    refill(this.layer, this.scene.sites.map((site, number) => this.frames.has(site) && this.drawSite(site, number, changes)));
    // With nothing changed, as at the start, the agent is the thing to look at.
    return this.focus ?? (changes.size ? undefined : this.start ?? this.centre(this.frames.keys().next().value));
  }

  // A look and all that it holds, outermost first.
  load(mark, seen = new Set([mark[1]])) {
    const held = this.contents.listed(`l${mark[1]}`, "at", "in").filter(([, look]) => !seen.has(look) && seen.add(look));
    return [mark, ...held.flatMap((one) => this.load(one, seen))];
  }

  drawSite(site, number, changes) {
    const { scene, contents, chip, across } = this;
    const [left, top, width, height] = this.frames.get(site);
    const marks = contents.listed(`s${number}`, "at").filter(([, look]) => scene.looks[look].style !== "blank");
    const isMet = (thing) => marks.some(([, look]) => look === thing);
    const groups = marks.filter(([, look, , thing]) => scene.looks[look].style !== "destination" || !isMet(thing)).map((mark) => this.load(mark));
    const rank = (group) => scene.looks[group[0][1]].style === "destination" ? 2 : group.length > 1 || scene.looks[group[0][1]].style === "agent" ? 0 : 1;
    groups.sort((a, b) => rank(a) - rank(b));
    const slots = Math.floor(height - 1) * across;
    const spot = (slot) => [left + .3 + slot % across * (chip + .15), top + .95 + Math.floor(slot / across)];
    let slot = 0;
    const drawn = groups.map((group) => {
      const first = slot;
      slot += group.length;
      const colour = scene.looks[group[0][1]].colour;
      return [
        // What a carrier holds lies on a band of the carrier's colour.
        group.length > 1 && group.map((_, n) => first + n < slots
          && svg("rect", { x: spot(first + n)[0] - .08, y: spot(first + n)[1] - .06, width: chip + .16, height: .98, rx: .08, fill: colour })),
        group.map((mark, n) => {
          const [[x, y], inset] = [spot(first + n), n > 0 ? .25 : 0];
          if (changes.get(mark) === "gained") this.focus = [x + chip / 2, y];
          if (scene.looks[mark[1]].style === "agent") this.start = [x + chip / 2, y];
          return first + n < slots && drawThing(contents, changes, mark, x + inset, y + inset / 5, chip - 2 * inset, n > 0);
        }),
      ];
    });
    const hasLost = [...changes].some(([mark, change]) => change === "lost" && mark[0] === "at" && mark[2] === number);
    const doors = contents.listed(`s${number}`, "side").map(([, look, , beyond]) => {
      const [[x, y], [u, v]] = [this.centre(site), this.centre(scene.sites[beyond])];
      return drawThing(contents, changes, ["side", look], (x + u - chip) / 2, (y + v) / 2 - .43, chip);
    });
    return svg("g", { class: "site" }, svg("title", {}, site.name), drawn, doors,
      slot > slots && fitted(`+${slot - slots}`, left + width - .6, top + .48, 1, .45, { class: "note" }),
      outlined(hasLost && "lost", left, top, width, height));
  }
}

class StacksDrawing {
  constructor(scene, contents) {
    Object.assign(this, { scene, contents, leastScale: 15, mostScale: 34, layer: svg("g"), lefts: [] });
    const things = scene.looks.filter((look) => look.style === "piece");
    const longest = scene.sites.reduce((a, site) => Math.max(a, LETTER * Math.min(LONGEST_NAME, site.name.length) / site.room), 0);
    this.isGraded = things.some((look) => look.size !== null);
    this.chip = widthForNames(scene);
    this.column = Math.max(longest, this.chip + (this.isGraded ? .55 * things.length : 0)) + .3;
    this.height = scene.tallest + .6;
    let left = 0;
    const bases = scene.sites.map((site) => {
      const [x, width] = [left, site.room * this.column];
      this.lefts.push(x);
      left += width + .5;
      return [
        this.isGraded && svg("rect", { class: "solid", x: x + width / 2 - .08, y: .2, width: .16, height: this.height - .2, opacity: .5 }),
        svg("rect", { class: "solid", x, y: this.height, width, height: .14 }),
        fitted(site.name, x + width / 2, this.height + .6, width, .55, { class: "ink" }),
      ];
    });
    this.box = [-.3, 0, left + .1, this.height + 1.2];
    this.element = svg("g", {}, bases, this.layer);
  }

  draw(touched, changes) {
    const { scene, contents } = this;
    let focus;
    const size = (mark) => scene.looks[mark[1]].size;
    refill(this.layer, scene.sites.map((site, number) => {
      const levels = [];
      const lowest = contents.listed(`s${number}`, "at").sort((a, b) => size(b) - size(a));
      return svg("g", { class: "site" }, svg("title", {}, site.name), lowest.map((first) => {
        const column = first[3];
        const middle = this.lefts[number] + (column + .5) * this.column;
        const tower = [];
        for (let mark = first; mark && tower.length < scene.looks.length; [mark] = contents.listed(`l${mark[1]}`, "in")) {
          const y = this.height - (levels[column] = (levels[column] ?? 0) + 1) + .1;
          const width = this.chip + (this.isGraded ? size(mark) * (this.column - this.chip - .3) : 0);
          if (changes.get(mark) === "gained") focus = [middle, y];
          tower.push(drawThing(contents, changes, mark, middle - width / 2, y, width));
        }
        return tower;
      }));
    }));
    return focus;
  }
}
