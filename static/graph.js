// Lets people select and find the nodes of results/_graph.html, which arrive laid out and put into
// words.

import { describe, wordsOf } from "./graph-details.js";
import { draw } from "./graph-drawing.js";
import { followPointers, READABLE_SCALE, View } from "./graph-view.js";

const ZOOM_STEP = 1.4,
  PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function start(root) {
  const { nodes, node_cells: cells } = JSON.parse(
    root.querySelector("script[type='application/json']").textContent,
  );
  const canvas = root.querySelector(".graph-canvas");
  const search = root.querySelector("input");
  const found = root.querySelector(".graph-found");
  const details = root.querySelector(".graph-details");
  const rankedButtons = [...root.querySelectorAll(".graph-ranked [data-node]")];
  const ranked = [...new Set(rankedButtons.map((button) => nodes[button.dataset.node]))];
  const hint = [...details.children];
  let selected = null;
  let matches = [];

  const { layer, width, height, highlightEdges } = draw(canvas, nodes, cells);
  for (const node of nodes) node.words = wordsOf(node);
  const view = new View(canvas, layer, width, height);

  function select(node) {
    selected?.element.classList.remove("graph-selected");
    selected = node;
    node?.element.classList.add("graph-selected");
    highlightEdges(node);
    details.replaceChildren(...(node ? describe(node, nodes) : hint));
    for (const button of rankedButtons)
      button.setAttribute("aria-current", nodes[button.dataset.node] === node);
    found.value = searchStatus();
  }

  function searchStatus() {
    if (!search.value.trim()) return "";
    if (!matches.length) return "No match";
    if (!matches.includes(selected)) return `${matches.length} found`;
    return `${matches.indexOf(selected) + 1} of ${matches.length}`;
  }

  function jump(node) {
    if (!node) return;
    select(node);
    view.reveal(node);
  }

  // Goes on from the selected node, round and round a list.
  function step(list, by) {
    if (list.includes(selected)) jump(list.at((list.indexOf(selected) + by) % list.length));
    else jump(list[0]);
  }

  // Up and down follow the edges; left and right go along the row.
  function neighbour([right, down]) {
    if (!selected) return ranked[0] ?? nodes[0];
    const beside = (node) => node.row === selected.row && (node.x - selected.x) * right > 0;
    let choices = selected.sources;
    if (right) choices = nodes.filter(beside);
    else if (down > 0) choices = selected.targets;
    const away = (node, axis) => Math.abs(node[axis] - selected[axis]);
    return [...choices].sort(
      (a, b) => away(a, "y") - away(b, "y") || away(a, "x") - away(b, "x"),
    )[0];
  }

  // The button goes on down the ranking, but starts at the top once something else was selected.
  let reached = ranked[0];
  function nextHottest() {
    if (selected === reached) step(ranked, 1);
    else jump(ranked[0]);
    reached = selected;
  }

  const actions = {
    hottest: nextHottest,
    in: () => view.zoom(ZOOM_STEP),
    out: () => view.zoom(1 / ZOOM_STEP),
    fit: () => view.fit(),
  };
  const keys = {
    "+": actions.in,
    "=": actions.in,
    "-": actions.out,
    0: actions.fit,
    h: () => step(ranked, 1),
    "/": () => search.focus(),
    Home: () => jump(nodes[0]),
    End: () => jump(nodes.at(-1)),
    Escape: () => select(null),
  };

  followPointers(canvas, view, (target) =>
    select(nodes[target.closest("[data-node]")?.dataset.node] ?? null),
  );
  root.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.dataset.action) actions[button.dataset.action]();
    if (button?.dataset.node) {
      jump(nodes[button.dataset.node]);
      canvas.scrollIntoView({ block: "nearest" });
    }
  });
  canvas.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || keys[event.key])) return;
    event.preventDefault();
    if (!arrow) keys[event.key]();
    else if (event.shiftKey) view.pan(arrow[0] * PAN_STEP, arrow[1] * PAN_STEP);
    else jump(neighbour(arrow));
  });
  function filter() {
    const text = search.value.trim().toLowerCase();
    matches = text ? nodes.filter((node) => node.words.includes(text)) : [];
    for (const node of nodes)
      node.element.classList.toggle(
        "graph-faded",
        matches.length > 0 && !node.words.includes(text),
      );
  }
  search.addEventListener("input", () => {
    // The text stays with the tab's history, for a reload or a way back.
    history.replaceState({ find: search.value }, "");
    filter();
    if (matches.length) jump(matches[0]);
    else select(selected);
  });
  search.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    step(matches, event.shiftKey ? -1 : 1);
  });

  search.value = history.state?.find ?? "";
  filter();
  const asked =
    root.dataset.start &&
    nodes.find((node) => node.operators.some(({ name }) => name === root.dataset.start));
  const first = asked || matches[0] || ranked[0];
  if (view.fitting >= READABLE_SCALE) view.fit();
  else view.reveal(first ?? nodes[0]);
  select(first ?? null);
}

for (const canvas of document.querySelectorAll(".graph-canvas")) start(canvas.closest(".graph"));
