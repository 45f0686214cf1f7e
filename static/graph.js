// Draws the graphs of results/_graph.html, which arrive laid out and put into words, and lets
// people move about them.

const CELL = 15,
  ROW = 68,
  HEIGHT = 42,
  PADDING = 8,
  MARGIN = 20; // Pixels at full size.
const MOST_LETTERS = 40; // No font fits more on a line.
const LARGEST_SCALE = 2.5,
  READABLE_SCALE = 0.7,
  ZOOM_STEP = 1.4,
  PAN_STEP = 80,
  DRAG_PIXELS = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Both take children as nodes or as text, never as markup.
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

// A function that shortens text, with `cut`, until it fits beside other text. Measuring off the
// page costs no layout.
function shortener(font, room, cut) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = font;
  return (text, beside) => {
    for (let letters = Math.min(text.length, MOST_LETTERS); letters > 0; letters--) {
      const shown = letters === text.length ? text : cut(text, letters);
      if (ruler.measureText(`${shown}  ${beside}`).width <= room) return shown;
    }
    return "";
  };
}

function drawNode(node, width, upper, lower) {
  const [left, right] = [PADDING - width / 2, width / 2 - PADDING];
  const [figure, remark] = node.operators.length
    ? [node.time, node.remark]
    : ["", lower(node.time, "")];
  const drawn = shape(
    "g",
    {
      class: `graph-node graph-${node.tone}`,
      transform: `translate(${node.x} ${node.y})`,
      "data-node": node.index,
    },
    shape("title", {}, `${node.name}\n${node.op_type} ${node.time} ${node.remark}`),
    shape("rect", { x: -width / 2, y: -HEIGHT / 2, width, height: HEIGHT, rx: 5 }),
    shape("text", { x: left, y: -4, class: "graph-type" }, upper(node.op_type, figure)),
    shape("text", { x: right, y: -4, class: "graph-time" }, figure),
    shape("text", { x: left, y: 12, class: "graph-name" }, lower(node.name, remark)),
    shape("text", { x: right, y: 12, class: "graph-remark" }, remark),
  );
  if (node.left_unit) {
    const y = -HEIGHT / 2 - 4;
    drawn.append(
      shape("path", { class: "graph-exit", d: `M${-width / 2} ${y}h${width}` }),
      shape("text", { x: -width / 2, y: y - 5, class: "graph-exit" }, `leaves ${node.left_unit}`),
    );
  }
  return drawn;
}

function edgePath(from, to) {
  const gap = ROW - HEIGHT;
  const bend = (x0, y, x1) => `C${x0} ${y + gap * 0.6} ${x1} ${y + gap * 0.4} ${x1} ${y + gap}`;
  const [start, end] = [from.y + HEIGHT / 2, to.y - HEIGHT / 2];
  if (to.row === from.row + 1) return `M${from.x} ${start}${bend(from.x, start, to.x)}`;
  const lane = (from.lane + 0.5) * CELL;
  const intoLane = bend(from.x, start, lane);
  const outOfLane = bend(lane, end - gap, to.x);
  return `M${from.x} ${start}${intoLane}V${end - gap}${outOfLane}`;
}

function describe(node, nodes) {
  const list = html("dl");
  const add = (term, text) => text && list.append(html("dt", term), html("dd", text));
  add("Type", node.op_type);
  if (node.within !== null)
    add("Time", `Part of ${nodes[node.within].op_type} ${nodes[node.within].name}`);
  else if (!node.operators.length) add("Time", "Not timed");
  for (const operator of node.operators) {
    if (operator.name !== node.name || node.operators.length > 1) add("Timed as", operator.name);
    if (operator.op_type && operator.op_type !== node.op_type) add("Ran as", operator.op_type);
    add(
      "Time",
      operator.share ? `${operator.time}, ${operator.share} of the total` : operator.time,
    );
    add("Change", operator.added ? `${operator.change} (${operator.added})` : operator.change);
    for (const [term, text] of operator.details) add(term, text);
  }
  const included = nodes.filter((other) => other.within === node.index).length;
  if (included) add("Includes", `${included} more ${included > 1 ? "operators" : "operator"}`);
  for (const [term, tensors] of [
    ["Inputs", node.inputs],
    ["Outputs", node.outputs],
  ]) {
    if (tensors.length) list.append(html("dt", term));
    for (const tensor of tensors)
      list.append(html("dd", tensor.name, " ", html("small", tensor.shape)));
  }
  return [html("h3", node.name || node.op_type), list];
}

// What Find searches. The details name the user's nodes that were fused into an operator.
function wordsOf(node) {
  const words = [node.name, node.op_type];
  for (const operator of node.operators)
    words.push(operator.name, ...operator.details.map(([, text]) => text));
  return words.join("\n").toLowerCase();
}

// The part of the drawing that is in sight: a scale, and the point at the middle of the canvas.
class View {
  constructor(canvas, layer, width, height) {
    Object.assign(this, { canvas, layer, width, height, x: width / 2, y: height / 2, scale: 1 });
    new ResizeObserver(() => this.show()).observe(canvas);
  }

  get fitting() {
    const { clientWidth, clientHeight } = this.canvas;
    const scale = Math.min(
      1,
      (clientWidth - MARGIN) / this.width,
      (clientHeight - MARGIN) / this.height,
    );
    return scale > 0 ? scale : 1; // A hidden canvas has no size.
  }

  show(x = this.x, y = this.y, scale = this.scale) {
    // The middle stays on the drawing, so it cannot be lost.
    this.x = Math.min(Math.max(x, 0), this.width);
    this.y = Math.min(Math.max(y, 0), this.height);
    this.scale = scale;
    const [left, top] = [
      this.canvas.clientWidth / 2 - this.x * scale,
      this.canvas.clientHeight / 2 - this.y * scale,
    ];
    this.layer.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
    this.canvas.classList.toggle("graph-far", scale < 0.35);
  }

  fit() {
    this.show(this.width / 2, this.height / 2, this.fitting);
  }

  pan(right, down) {
    this.show(this.x + right / this.scale, this.y + down / this.scale);
  }

  // What lies under the pointer stays there.
  zoom(factor, pointer) {
    const box = this.canvas.getBoundingClientRect();
    const [dx, dy] = pointer
      ? [pointer.x - box.x - box.width / 2, pointer.y - box.y - box.height / 2]
      : [0, 0];
    const scale = Math.min(
      Math.max(this.scale * factor, Math.min(this.fitting, 0.3)),
      LARGEST_SCALE,
    );
    const shift = 1 / this.scale - 1 / scale;
    this.show(this.x + dx * shift, this.y + dy * shift, scale);
  }

  // Brings a node to the middle, or as near as leaves no needless empty space.
  reveal(node) {
    const scale = this.scale < READABLE_SCALE ? 1 : this.scale;
    const near = (at, size, pixels) => {
      const half = (pixels / 2 - MARGIN / 2) / scale;
      return size <= 2 * half ? size / 2 : Math.min(Math.max(at, half), size - half);
    };
    const { clientWidth, clientHeight } = this.canvas;
    this.show(
      near(node.x, this.width, clientWidth),
      near(node.y, this.height, clientHeight),
      scale,
    );
  }
}

// Dragging pans, the wheel or two fingers zoom, and a press that did not move is a tap.
function followPointers(canvas, view, tap) {
  const pointers = new Map();
  let pressed = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointers.set(event.pointerId, event);
    pressed = pointers.size === 1 ? { target: event.target, x: event.x, y: event.y } : null;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (pressed && distance(pressed, event) < DRAG_PIXELS) return;
    pressed = null;
    pointers.set(event.pointerId, event);
    view.pan((before.x - event.x) / pointers.size, (before.y - event.y) / pointers.size);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other && distance(before, other) > 0) {
      view.zoom(distance(event, other) / distance(before, other), {
        x: (event.x + other.x) / 2,
        y: (event.y + other.y) / 2,
      });
    }
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      if (pressed && type === "pointerup") tap(pressed.target);
      pressed = null;
      pointers.delete(event.pointerId);
    });
  }
  const wheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    view.zoom(Math.exp(-pixels / 400), event);
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}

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
  let width = 0;
  let height = 0;
  let selected = null;
  let matches = [];

  // The fonts are those of graph.css. Types differ most at their starts, and names at their ends.
  const nodeWidth = (cells - 1) * CELL;
  const family = getComputedStyle(canvas).fontFamily;
  const upper = shortener(
    `600 12px ${family}`,
    nodeWidth - 2 * PADDING,
    (text, letters) => `${text.slice(0, letters)}…`,
  );
  const lower = shortener(
    `11px ${family}`,
    nodeWidth - 2 * PADDING,
    (text, letters) => `…${text.slice(-letters)}`,
  );
  nodes.forEach((node, index) => {
    Object.assign(node, {
      index,
      x: (node.cell + cells / 2) * CELL,
      y: (node.row + 0.5) * ROW,
      targets: [],
    });
    node.sources = node.sources.map((source) => nodes[source]);
    for (const source of node.sources) source.targets.push(node);
    node.words = wordsOf(node);
    node.element = drawNode(node, nodeWidth, upper, lower);
    width = Math.max(width, (node.cell + cells + 1) * CELL, (node.lane + 1) * CELL);
    height = Math.max(height, (node.row + 1) * ROW);
  });
  const edgesInto = (node) => node.sources.map((source) => edgePath(source, node)).join("");
  const selectedEdges = shape("path", { class: "graph-edges graph-selected" });
  const layer = shape(
    "g",
    {},
    shape("path", { class: "graph-edges", d: nodes.map(edgesInto).join("") }),
    selectedEdges,
  );
  for (const node of nodes) layer.append(node.element);
  canvas.append(layer);
  const view = new View(canvas, layer, width, height);

  function select(node) {
    selected?.element.classList.remove("graph-selected");
    selected = node;
    node?.element.classList.add("graph-selected");
    selectedEdges.setAttribute(
      "d",
      node ? edgesInto(node) + node.targets.map((to) => edgePath(node, to)).join("") : "",
    );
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
