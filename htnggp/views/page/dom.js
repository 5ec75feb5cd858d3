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
