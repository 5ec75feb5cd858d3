// A window on a drawing. It zooms, pans, and follows the action if the drawing is larger than it.

const ZOOM_STEP = 1.4;
const FOLLOWED_WITHIN = .3; // of the window, from its middle

class Viewport {
  constructor(drawing) {
    const [x, y, width, height] = drawing.box;
    Object.assign(this, { drawing, scale: null, centre: [x + width / 2, y + height / 2], pointers: new Map() });
    this.moved = svg("g", {}, drawing.element);
    this.element = svg("svg", {
      class: "board", role: "img", "aria-label": "The state",
      onwheel: (event) => {
        event.preventDefault();
        this.zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 300));
      },
      onpointerdown: (event) => {
        this.pointers.set(event.pointerId, [event.clientX, event.clientY]);
        this.element.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => this.drag(event),
      onlostpointercapture: (event) => this.pointers.delete(event.pointerId),
    }, this.moved);
    this.frame = html("div", { class: "frame", style: `--least: ${height * drawing.leastScale}px; --shape: ${height / width}` }, this.element);
    new ResizeObserver(([{ contentRect }]) => {
      this.size = contentRect.width > 0 && contentRect.height > 0 ? [contentRect.width, contentRect.height] : undefined;
      this.follow(this.focus);
    }).observe(this.frame);
  }

  get fittingScale() {
    const { box, mostScale } = this.drawing;
    return Math.min(this.size[0] / box[2], this.size[1] / box[3], mostScale);
  }

  // Until somebody zooms, all of it shows, unless that would be too small to read.
  get shownScale() {
    const { leastScale } = this.drawing;
    return this.scale ?? (this.fittingScale < .8 * leastScale ? leastScale : this.fittingScale);
  }

  zoom(factor) {
    this.scale = clamp(this.shownScale * factor, this.fittingScale, 4 * this.drawing.mostScale);
    this.update();
  }

  fit() {
    this.scale = this.fittingScale;
    this.update();
  }

  drag({ pointerId, clientX, clientY }) {
    const before = this.pointers.get(pointerId);
    if (!before) return;
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    this.pointers.set(pointerId, [clientX, clientY]);
    if (other) {
      const apart = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      this.zoom(apart([clientX, clientY]) / apart(before));
    } else {
      this.centre = [clientX, clientY].map((at, n) => this.centre[n] - (at - before[n]) / this.shownScale);
      this.update();
    }
  }

  follow(point) {
    this.focus = point ?? this.focus;
    if (!this.size) return;
    const reach = this.size.map((side) => FOLLOWED_WITHIN * side / this.shownScale);
    if (point) this.centre = point.map((at, n) => clamp(this.centre[n], at - reach[n], at + reach[n]));
    this.update();
  }

  update() {
    const { box } = this.drawing;
    const sides = this.size.map((side) => side / this.shownScale);
    this.centre = sides.map((side, n) => side >= box[n + 2] ? box[n] + box[n + 2] / 2
      : clamp(this.centre[n], box[n] + side / 2, box[n] + box[n + 2] - side / 2));
    const [left, top] = sides.map((side, n) => this.centre[n] - side / 2);
    // A new viewBox has all text laid out again, which a move of the drawing does not.
    const viewBox = `0 0 ${sides.join(" ")}`;
    if (this.element.getAttribute("viewBox") !== viewBox) this.element.setAttribute("viewBox", viewBox);
    this.moved.setAttribute("transform", `translate(${-left} ${-top})`);
    this.drawing.cover?.(left, top, ...sides);
    this.element.classList.toggle("pans", sides.some((side, n) => side < box[n + 2] - .01));
  }
}

// A whole drawing, if there is one, with lines of text under it.
function captioned(drawing, lines) {
  const { box: [x, y, width, height], mostScale } = drawing || { box: [0, 0, 45, 0], mostScale: 14 };
  drawing?.cover?.(x, y, width, height);
  const size = Math.max(width / 45, 10 / mostScale);
  const tall = height + 1.5 * size * (lines.length + .5);
  const scale = Math.min(mostScale, 900 / width);
  return svg("svg", { class: "board", viewBox: [x, y, width, tall].join(" "), width: width * scale, height: tall * scale },
    drawing?.element.cloneNode(true),
    lines.map((line, n) => fitted(line, x + width / 2, y + height + 1.5 * size * (n + .7), width, size, { class: "ink" })));
}
