// A collapsible tree. Only the rows in sight exist, so its size does not matter.

const DEEPEST_INDENT = 24;
const INDENT = 16;
const ROWS_OPEN_AT_FIRST = 150;
const REASON_LINE = 18;
const REASON_LETTER = 7.4;
const ORDERS = { none: "in any order", partial: "partly ordered" };

const money = (cost) => Number(cost.toPrecision(10)).toLocaleString("en", { maximumFractionDigits: 4 });

// How many moves a task has, and where they lie if others come between them.
const shareOf = (node) => counted(node.moves, "move")
  + (node.moves < node.last - node.first ? `, among ${node.first + 1} to ${node.last}` : "");

class Outline {
  // `nodes` are listed parents first, each with its depth.
  constructor(nodes, title, depth, onChoose) {
    Object.assign(this, { nodes, onChoose, chosen: -1, current: -1, matches: new Set(), needing: new Set() });
    const above = [];
    nodes.forEach((node, place) => {
      while (above.length > node.depth) nodes[above.pop()].end = place;
      node.parent = above.length ? above.at(-1) : -1;
      above.push(place);
    });
    for (const place of above) nodes[place].end = nodes.length;
    this.rows = html("div", { onclick: (event) => this.click(event) });
    this.view = html("div", {
      class: "tree", role: "tree", tabindex: 0, "aria-label": title, onscroll: () => this.draw(),
    }, this.rows);
    this.element = html("section", { class: "card outline" },
      html("div", { class: "bar" }, html("b", {}, title),
        linkTo(() => this.foldAt(1), "Fold"), linkTo(() => this.foldAt(Infinity), "Unfold"),
        fill(linkTo(() => saveDrawing(this.drawing(), "tree"), "SVG"), { "aria-label": "Save the tree as SVG" }, [])),
      this.view);
    this.foldAt(depth ?? (nodes.length > ROWS_OPEN_AT_FIRST ? 1 : Infinity));
    if (depth === null) this.unfoldChanges();
    new ResizeObserver(() => this.list()).observe(this.view);
  }

  hasChildren(place) {
    return this.nodes[place].end > place + 1;
  }

  childrenOf(place) {
    const children = [];
    for (let child = place + 1; child < this.nodes[place].end; child = this.nodes[child].end) children.push(child);
    return children;
  }

  foldAt(depth) {
    for (const node of this.nodes) node.isOpen = node.depth < depth;
    this.list();
  }

  // Opens the way to each largest subtree that was added or pruned.
  unfoldChanges() {
    this.nodes.forEach((node, place) => {
      if (MARKED.includes(node.change) && node.change !== this.nodes[node.parent]?.change || node.reason) this.openAbove(place);
    });
    this.list();
  }

  setOpen(place, isOpen) {
    this.nodes[place].isOpen = isOpen;
    this.list();
  }

  openAbove(place) {
    let wasHidden = false;
    for (let up = this.nodes[place].parent; up >= 0; up = this.nodes[up].parent) {
      wasHidden ||= !this.nodes[up].isOpen;
      this.nodes[up].isOpen = true;
    }
    return wasHidden;
  }

  indentOf(node) {
    return Math.min(node.depth, DEEPEST_INDENT) * INDENT;
  }

  // A reason goes on lines of its own, so that all of it shows.
  reasonWidth(node) {
    return Math.max(160, this.width - this.indentOf(node) - 44);
  }

  list() {
    this.width = this.view.clientWidth;
    this.rowHeight = matchMedia("(max-width: 860px)").matches ? 40 : 26;
    this.visible = [];
    this.tops = [0];
    for (let place = 0; place < this.nodes.length;) {
      const node = this.nodes[place];
      const lines = node.reason ? Math.ceil(1.15 * REASON_LETTER * node.reason.length / this.reasonWidth(node)) : 0;
      this.visible.push(place);
      this.tops.push(this.tops.at(-1) + this.rowHeight + lines * REASON_LINE);
      place = node.isOpen ? place + 1 : node.end;
    }
    this.rows.style.height = `${this.tops.at(-1)}px`;
    this.draw();
  }

  // The row of a node, or of the folded task that hides it.
  rowOf(place) {
    return lastAtMost(this.visible, place);
  }

  reveal(place) {
    if (this.openAbove(place)) this.list();
    const row = this.rowOf(place);
    const { scrollTop, clientHeight } = this.view;
    if (this.tops[row] < scrollTop || this.tops[row + 1] > scrollTop + clientHeight) {
      this.view.scrollTop = this.tops[row] - clientHeight / 3;
    }
  }

  select(place, needing = []) {
    Object.assign(this, { chosen: place, needing: new Set(needing.map((one) => one ?? -1)) });
    if (place >= 0) this.reveal(place);
    this.draw();
  }

  neighbour(offset) {
    const row = this.rowOf(Math.max(0, this.chosen));
    const isHidden = this.visible[row] !== this.chosen;
    return this.visible[clamp(isHidden && offset < 0 ? row : row + offset, 0, this.visible.length - 1)];
  }

  // A number finds that move first.
  search(text) {
    const words = (node) => [node.task, node.method, node.origin, node.change, node.reason].join(" ");
    const number = Number(/^(?:move |#)?(\d+)\.?$/.exec(text)?.[1]);
    const places = text ? [...this.nodes.keys()] : [];
    this.matches = new Set([
      ...places.filter((place) => this.nodes[place].isMove && this.nodes[place].last === number),
      ...places.filter((place) => words(this.nodes[place]).toLowerCase().includes(text)),
    ]);
    this.draw();
    return [...this.matches];
  }

  click({ target }) {
    const place = Number(target.closest(".row")?.dataset.place);
    if (Number.isNaN(place)) return;
    if (target.classList.contains("fold") && this.hasChildren(place)) this.setOpen(place, !this.nodes[place].isOpen);
    else this.onChoose(place);
  }

  draw() {
    const first = Math.max(0, lastAtMost(this.tops, this.view.scrollTop) - 5);
    const count = Math.ceil(window.innerHeight / this.rowHeight) + 10;
    refill(this.rows, this.visible.slice(first, first + count).map((place, n) => this.row(place, first + n)));
  }

  remarks(place) {
    const node = this.nodes[place];
    const repeatsParent = node.isMove && node.change === this.nodes[node.parent]?.change;
    return [
      !repeatsParent && !(node.isMove && node.change === "kept") && node.change,
      (!node.change || node.origin === "transferred") && (node.origin === "method" ? node.method : node.origin),
      ORDERS[node.order],
      node.isInterleaved && "interleaved",
    ].filter(Boolean);
  }

  row(place, number) {
    const node = this.nodes[place];
    const isParent = this.hasChildren(place);
    const hides = (other) => place === other || (!node.isOpen && place < other && other < node.end);
    const isLoose = this.nodes[node.parent]?.order;
    const classes = ["row", node.change, hides(this.current) && "current", this.matches.has(place) && "match"];
    return html("div", {
      class: classes.filter(Boolean).join(" "),
      role: "treeitem",
      "data-place": place,
      "aria-level": node.depth + 1,
      "aria-selected": place === this.chosen,
      "aria-expanded": isParent ? node.isOpen : undefined,
      style: `top: ${this.tops[number]}px; height: ${this.tops[number + 1] - this.tops[number]}px; padding-left: ${this.indentOf(node)}px`,
    },
    html("div", { class: "line" },
      html("span", { class: "fold" }, node.isMove ? `${node.last}.` : isParent ? (node.isOpen ? "▾" : "▸") : ""),
      isLoose && html("span", { class: "faint", title: "Its siblings may come before it, or between its moves" }, "∥"),
      html("span", { class: "task" }, node.task),
      this.remarks(place).map(tag),
      isParent && !node.isOpen && html("span", { class: "faint" }, shareOf(node)),
      node.cost !== undefined && node.moves > 0 && html("span", { class: "faint" }, `cost ${money(node.cost)}`),
      [...this.needing].some(hides) && place !== this.chosen && html("span", { class: "tag added" }, "← needs it")),
    node.reason && html("div", { class: "reason", style: `width: ${this.reasonWidth(node)}px` }, node.reason));
  }

  // The rows that are unfolded, with dashed lines to subtasks that have no order.
  drawing() {
    const line = 20;
    const rows = new Map(this.visible.map((place, row) => [place, row]));
    let widest = 0;
    const drawn = this.visible.map((place, row) => {
      const node = this.nodes[place];
      const [x, y] = [8 + node.depth * INDENT, (row + 1) * line];
      const text = node.isMove ? `${node.last}. ${node.task}` : node.task;
      const notes = [...this.remarks(place), this.hasChildren(place) && !node.isOpen && shareOf(node),
        node.cost !== undefined && node.moves > 0 && `cost ${money(node.cost)}`].filter(Boolean).join(", ");
      widest = Math.max(widest, x + LETTER_WIDTH * (text.length + notes.length + 3));
      return [
        node.parent >= 0 && svg("path", {
          class: this.nodes[node.parent].order ? "unordered" : undefined,
          d: `M${x - INDENT + 4} ${(rows.get(node.parent) + 1) * line + 5}V${y - 4}h${INDENT - 7}`,
        }),
        svg("text", { x, y }, text, notes && svg("tspan", { class: "note", dx: 8 }, `[${notes}]`)),
      ];
    });
    const [width, height] = [Math.ceil(widest) + 12, (this.visible.length + .5) * line];
    return svg("svg", { class: "outline-picture", width, height, viewBox: `0 0 ${width} ${height}` }, drawn);
  }
}

// The last index in a sorted list whose item is at most the value; or 0.
function lastAtMost(sorted, value) {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
