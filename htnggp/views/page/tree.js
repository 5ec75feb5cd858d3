// A collapsible tree. Only the rows in sight exist, so its size does not matter.

const ROW_HEIGHT = 26;
const DEEPEST_INDENT = 24;
const ROWS_OPEN_AT_FIRST = 150;

class Outline {
  // `nodes` are listed parents first, each with its depth.
  constructor(nodes, title, depth, onChoose) {
    Object.assign(this, { nodes, onChoose, chosen: -1, current: -1, matches: new Set() });
    const above = [];
    nodes.forEach((node, place) => {
      while (above.length > node.depth) nodes[above.pop()].end = place;
      node.parent = above.length ? above.at(-1) : -1;
      above.push(place);
    });
    for (const place of above) nodes[place].end = nodes.length;
    this.rows = html("div");
    this.view = html("div", {
      class: "tree", role: "tree", tabindex: 0, "aria-label": title, onscroll: () => this.draw(),
    }, this.rows);
    const folding = (label, level) =>
      html("button", { class: "link", onclick: () => this.foldAt(level) }, label);
    this.element = html("section", { class: "card outline" },
      html("div", { class: "bar" }, html("b", {}, title), folding("Fold", 1), folding("Unfold", Infinity)),
      this.view);
    this.foldAt(depth ?? (nodes.length > ROWS_OPEN_AT_FIRST ? 1 : Infinity));
    new ResizeObserver(() => this.draw()).observe(this.view);
  }

  hasChildren(place) {
    return this.nodes[place].end > place + 1;
  }

  foldAt(depth) {
    for (const node of this.nodes) node.isOpen = node.depth < depth;
    this.list();
  }

  setOpen(place, isOpen) {
    this.nodes[place].isOpen = isOpen;
    this.list();
  }

  list() {
    this.visible = [];
    for (let place = 0; place < this.nodes.length;) {
      this.visible.push(place);
      place = this.nodes[place].isOpen ? place + 1 : this.nodes[place].end;
    }
    this.rows.style.height = `${this.visible.length * ROW_HEIGHT}px`;
    this.draw();
  }

  reveal(place) {
    let wasHidden = false;
    for (let up = this.nodes[place].parent; up >= 0; up = this.nodes[up].parent) {
      wasHidden ||= !this.nodes[up].isOpen;
      this.nodes[up].isOpen = true;
    }
    if (wasHidden) this.list();
    const top = this.visible.indexOf(place) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.view;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) {
      this.view.scrollTop = top - clientHeight / 2;
    }
  }

  select(place) {
    this.chosen = place;
    if (place >= 0) this.reveal(place);
    this.draw();
  }

  neighbour(offset) {
    const row = this.visible.indexOf(this.chosen) + offset;
    return this.visible[Math.max(0, Math.min(this.visible.length - 1, row))];
  }

  search(text) {
    const words = (node) => [node.task, node.method, node.origin, node.change, node.reason].join(" ");
    const places = text ? this.nodes.keys() : [];
    this.matches = new Set([...places].filter((place) => words(this.nodes[place]).toLowerCase().includes(text)));
    this.draw();
    return [...this.matches];
  }

  draw() {
    const first = Math.max(0, Math.floor(this.view.scrollTop / ROW_HEIGHT) - 5);
    const count = Math.ceil(window.innerHeight / ROW_HEIGHT) + 10;
    refill(this.rows, this.visible.slice(first, first + count).map((place, n) => this.row(place, first + n)));
  }

  row(place, number) {
    const node = this.nodes[place];
    const isParent = this.hasChildren(place);
    const isCurrent = place === this.current || (!node.isOpen && place < this.current && this.current < node.end);
    const classes = ["row", node.change, isCurrent && "current", this.matches.has(place) && "match"];
    const repeatsParent = node.isMove && node.change === this.nodes[node.parent]?.change;
    const toggle = (event) => {
      if (!isParent) return;
      event.stopPropagation();
      this.setOpen(place, !node.isOpen);
    };
    return html("div", {
      class: classes.filter(Boolean).join(" "),
      role: "treeitem",
      "aria-level": node.depth + 1,
      "aria-selected": place === this.chosen,
      "aria-expanded": isParent ? node.isOpen : undefined,
      title: node.reason,
      style: `top: ${number * ROW_HEIGHT}px; padding-left: ${Math.min(node.depth, DEEPEST_INDENT) * 16}px`,
      onclick: () => this.onChoose(place),
    },
    html("span", { class: "fold", onclick: toggle },
      node.isMove ? `${node.last}.` : isParent ? (node.isOpen ? "▾" : "▸") : ""),
    html("span", { class: "task" }, node.task),
    !repeatsParent && !(node.isMove && node.change === "kept") && tag(node.change),
    (!node.change || node.origin === "transferred") && tag(node.origin === "method" ? node.method : node.origin),
    isParent && !node.isOpen && html("span", { class: "faint" }, counted(node.last - node.first, "move")),
    node.reason && html("span", { class: "reason" }, node.reason));
  }
}
