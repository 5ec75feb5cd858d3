// Reads the data, and wires up the header and the keyboard.

const data = JSON.parse(document.getElementById("data").textContent);
const [main, search, found] = ["main", "#search", "#found"].map((name) => document.querySelector(name));
const theme = document.documentElement.classList;

document.querySelector("h1").textContent = data.title;
theme.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.getElementById("theme").addEventListener("click", () => theme.toggle("dark"));

const viewer = data.library ? new LibraryViewer(main, data.library) : new PlanViewer(main, data.plans, data.depth);

search.addEventListener("input", () => {
  const result = viewer.search(search.value.trim().toLowerCase());
  found.textContent = search.value.trim() ? result : "";
});

// A button that was clicked gives up the focus, so that Space plays and does not press it again.
document.addEventListener("click", ({ target, detail }) => detail > 0 && target.closest("button, summary")?.blur());

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search) {
    if (event.key === "Enter" && search.value) found.textContent = viewer.nextHit(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") search.blur();
    return;
  }
  if (["BUTTON", "SUMMARY"].includes(event.target.tagName) && [" ", "Enter"].includes(event.key)) return;
  const action = event.key === "/" ? () => search.focus() : viewer.actionOf(event.key);
  if (action) {
    event.preventDefault();
    action();
  }
});
