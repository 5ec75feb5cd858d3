"use strict";
// Elements are built from text nodes and never from markup, so a symbol can only be text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const refill = (element, ...children) => {
  element.replaceChildren();
  return fill(element, {}, children);
};

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const MARKED = ["added", "repaired", "pruned", "transferred"];
const tag = (word) => word && html("span", { class: `tag ${MARKED.includes(word) ? word : ""}` }, word);

const definitions = (pairs) =>
  html("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) =>
    [html("dt", {}, name), html("dd", {}, value)]));

const linkTo = (onclick, ...children) => html("button", { class: "link", onclick }, children);

const iconButton = (id, label, sign, onclick) =>
  html("button", { id, title: label, "aria-label": label, onclick }, sign);

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// A long list, of which more is drawn each time that it is asked for.
function paged(items, draw, pageSize) {
  const list = html("div");
  const showMore = (shown) => {
    const left = items.length - shown - pageSize;
    const more = left > 0 && linkTo(() => { more.remove(); showMore(shown + pageSize); }, `Show ${Math.min(left, pageSize)} more of ${left}`);
    fill(list, {}, [items.slice(shown, shown + pageSize).map(draw), more]);
  };
  showMore(0);
  return list;
}

// Offers a drawing as a file. Its colours are written out, since few editors know CSS variables.
function saveDrawing(drawing, name) {
  const [own, ...rules] = [...document.getElementById("drawing").sheet.cssRules];
  const style = rules.map((rule) => rule.cssText).join("\n")
    .replace(/var\((--\w+)\)/g, (_, colour) => own.style.getPropertyValue(colour).trim());
  drawing.prepend(svg("style", {}, style));
  const text = new XMLSerializer().serializeToString(drawing);
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
