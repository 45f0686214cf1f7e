// Draws a graph's nodes and edges.

import { shape } from "./elements.js";

const CELL = 15,
  ROW = 68,
  HEIGHT = 42,
  PADDING = 8; // Pixels at full size.
const MOST_LETTERS = 40; // No font fits more on a line.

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

// Gives each node its place, its neighbours and its element.
export function draw(canvas, nodes, cells) {
  let width = 0;
  let height = 0;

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

  function highlightEdges(node) {
    const outOf = (from) => from.targets.map((to) => edgePath(from, to)).join("");
    selectedEdges.setAttribute("d", node ? edgesInto(node) + outOf(node) : "");
  }
  return { layer, width, height, highlightEdges };
}
