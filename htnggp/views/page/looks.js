// The colour and the shape of each look, and where the marks of the present state are.

const COLOURS = ["#56b4e9", "#e69f00", "#2fbf95", "#f0e442", "#d98db8", "#ef7a36", "#b9bec6"];
const GOLDEN_ANGLE = 137.508;

// No two families share a colour.
function colourLooks(looks) {
  const order = ["agent", "piece", "door", "ground", "badge"];
  const coloured = looks.filter((look) => order.includes(look.style));
  coloured.sort((a, b) => order.indexOf(a.style) - order.indexOf(b.style));
  const families = [...new Set(coloured.map((look) => look.family))];
  const colours = new Map(families.map((family, n) => [family, families.length <= COLOURS.length ? COLOURS[n]
    : `hsl(${((203 + n * GOLDEN_ANGLE) % 360).toFixed(1)}, ${[72, 55, 85][n % 3]}%, ${[66, 78][n % 2]}%)`]));
  for (const look of coloured) look.colour = colours.get(look.family);
}

// The marks that are at each site, and in or on each look. A key is "s" or "l", and a number.
class Contents {
  constructor(scene) {
    Object.assign(this, { scene, marks: new Map() });
    for (const mark of scene.fixed) toggle(this.of(this.keyOf(mark)), mark);
  }

  keyOf([kind, , where]) {
    if (kind === "gauge") return `g${where}`;
    const carrier = kind === "at" ? this.scene.sites[where].carrier : null;
    return kind === "in" || kind === "badge" ? `l${where}` : carrier === null ? `s${where}` : `l${carrier}`;
  }

  of(key) {
    if (!this.marks.has(key)) this.marks.set(key, new Set());
    return this.marks.get(key);
  }

  // In a steady order, so that nothing moves unless the plan moves it.
  listed(key, ...kinds) {
    return [...this.marks.get(key) ?? []].filter(([kind]) => kinds.includes(kind)).sort((a, b) => a[1] - b[1]);
  }

  toggle(fact) {
    for (const mark of this.scene.marks[fact]) toggle(this.of(this.keyOf(mark)), mark);
  }

  // A look's name, with what is true of it.
  title(look) {
    const badges = this.listed(`l${look}`, "badge").map(([, badge]) => this.scene.looks[badge].name);
    return [this.scene.looks[look].name, ...badges].join(" · ");
  }
}

// Text that is made smaller if it must be, to fit a width.
const fitted = (text, x, y, width, size, attributes = {}) =>
  svg("text", { x, y, "font-size": Math.min(size, width / (0.6 * text.length)).toFixed(3), ...attributes }, text);

const outlined = (change, x, y, width, height) =>
  change && svg("rect", { class: change, x, y, width, height, rx: .1 });
