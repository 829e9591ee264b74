"use strict";

// The page is complete without this script, which only hides, opens and focuses what is there.

const search = document.getElementById("search");
const kind = document.getElementById("kind");
const tree = document.getElementById("tree");
const expand = document.getElementById("expand");
const outcomeButtons = [...document.querySelectorAll("#outcomes button")];
const groups = [...tree.querySelectorAll(".cluster, .app")];
const rows = [...tree.querySelectorAll(".row")];
const openAtFirst = new Set(groups.filter((group) => group.open));

const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
const parentOf = (node) => node.parentElement.closest("details");

function ancestors(node) {
  const parent = parentOf(node);
  return parent ? [parent, ...ancestors(parent)] : [];
}

const searchTexts = new Map();

// A row is found by its names, notes and diff, and by the names of its app and cluster.
function searchText(row) {
  if (!searchTexts.has(row)) {
    const own = [...row.querySelectorAll(".action, .title, .body > :not(.about)")];
    const above = ancestors(row).map((group) => group.querySelector(".title > b"));
    searchTexts.set(row, [...own, ...above].map((part) => part.textContent).join("\n").toLowerCase());
  }
  return searchTexts.get(row);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcomes = outcomeButtons.filter(isPressed).map((button) => button.dataset.outcome);
  const filtering = words.length > 0 || outcomes.length > 0 || kind.value !== "";
  const matches = (row) =>
    (outcomes.length === 0 || outcomes.includes(row.dataset.outcome)) &&
    (kind.value === "" || kind.value === row.dataset.kind) &&
    words.every((word) => searchText(row).includes(word));

  const shown = new Set(rows.filter(matches));
  const withMatch = new Set([...shown].flatMap(ancestors));
  for (const row of rows) {
    row.hidden = !shown.has(row);
  }
  for (const group of groups) {
    group.hidden = filtering && !withMatch.has(group);
    group.open = filtering ? withMatch.has(group) : openAtFirst.has(group);
  }
  const count = `${shown.size.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
  document.getElementById("count").textContent = filtering ? count : "";
  document.getElementById("empty").hidden = !filtering || shown.size > 0;
}

function clearFilters() {
  search.value = "";
  kind.value = "";
  for (const button of outcomeButtons) {
    button.setAttribute("aria-pressed", "false");
  }
  filter();
}

function toggleAll() {
  const open = expand.textContent === "Expand all";
  for (const node of tree.querySelectorAll(".app, details.row")) {
    node.open = open;
  }
  for (const cluster of tree.querySelectorAll(".cluster")) {
    cluster.open = true;
  }
  expand.textContent = open ? "Collapse all" : "Expand all";
}

function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

function openLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (!linked?.matches("#tree details")) {
    return;
  }
  if (linked.hidden) {
    clearFilters();
  }
  for (const node of [linked, ...ancestors(linked)]) {
    node.open = true;
  }
  linked.firstElementChild.focus({ preventScroll: true });
  linked.scrollIntoView();
}

// Moves the focus down or up the tree, past all that is hidden or folded away.
function step(by) {
  const reachable = (node) => !node.hidden && ancestors(node).every((group) => group.open);
  const nodes = [...tree.querySelectorAll("details")].filter(reachable);
  const current = nodes.indexOf(document.activeElement.closest("details"));
  nodes[current < 0 ? 0 : current + by]?.firstElementChild.focus();
}

function closeOrLeave(node) {
  if (node.open) {
    node.open = false;
  } else {
    parentOf(node)?.firstElementChild.focus();
  }
}

// Returns what each key does where the focus is. Other keys keep their usual meaning.
function keysAt(focused) {
  if (focused === search) {
    return { Escape: clearFilters, Enter: () => step(1), ArrowDown: () => step(1) };
  }
  if (focused === kind) {
    return {};
  }
  const anywhere = { "/": () => search.focus(), Escape: clearFilters, j: () => step(1), k: () => step(-1) };
  if (!focused.matches("#tree summary")) {
    return anywhere;
  }
  const node = focused.parentElement;
  return {
    ...anywhere,
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    ArrowRight: () => (node.open = true),
    ArrowLeft: () => closeOrLeave(node),
  };
}

document.addEventListener("keydown", (event) => {
  const action = keysAt(event.target)[event.key];
  const forBrowser = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (action && !forBrowser) {
    event.preventDefault();
    action();
  }
});
for (const button of outcomeButtons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", String(!isPressed(button)));
    filter();
  });
}
search.addEventListener("input", filter);
kind.addEventListener("change", filter);
expand.addEventListener("click", toggleAll);
document.getElementById("theme").addEventListener("click", toggleTheme);
window.addEventListener("hashchange", openLinked);
window.addEventListener("load", openLinked);

document.getElementById("theme").hidden = false;
document.getElementById("filters").hidden = rows.length === 0;
document.getElementById("keys").hidden = rows.length === 0;
