// Draws the figures of the {% figure %} tag in the stylesheet's colours. Plotly is loaded only by a
// page that has one.

const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
const AXIS = {
  automargin: true,
  separatethousands: true,
  gridcolor: "var(--line)",
  linecolor: "var(--line)",
  zerolinecolor: "var(--line)",
  title: { standoff: 8, font: { size: 12 } },
};
const TEMPLATE = {
  layout: {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: "system-ui, sans-serif", size: 12, color: "var(--muted)" },
    colorway: ["var(--accent)", ...[2, 3, 4, 5, 6].map((n) => `var(--series-${n})`)],
    margin: { l: 8, r: 8, t: 8, b: 8 },
    hovermode: "closest",
    hoverlabel: {
      align: "left",
      bgcolor: "var(--bg)",
      bordercolor: "var(--muted)",
      font: { color: "var(--text)" },
    },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: AXIS,
    yaxis: AXIS,
  },
};

const sources = new WeakMap();
let loading;

function loadPlotly(src) {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return loading;
}

// A copy in which colours are looked up. Only attributes named for a colour are, so that users'
// text stays as it is.
function coloured(value, style, isColour = false) {
  if (Array.isArray(value)) return value.map((item) => coloured(item, style, isColour));
  if (value && typeof value === "object") {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key,
        coloured(item, style, key.includes("color")),
      ]),
    );
  }
  const variable = isColour && /^var\((--[\w-]+)\)$/.exec(value);
  return variable ? style.getPropertyValue(variable[1]).trim() : value;
}

function plot(element) {
  const { data, layout } = sources.get(element);
  const figure = coloured(
    { data, layout: { ...layout, template: TEMPLATE } },
    getComputedStyle(element),
  );
  // On a touch screen a drag must scroll the page.
  if (matchMedia("(hover: none)").matches) figure.layout.dragmode = false;
  return Plotly.react(element, figure.data, figure.layout, CONFIG);
}

function linkOf({ points: [point] }) {
  return point.customdata ?? null;
}

// Call it again after adding figures to the page. A figure has the class "drawn" once it is.
export async function drawFigures() {
  for (const element of document.querySelectorAll(".figure")) {
    if (sources.has(element)) continue;
    sources.set(element, JSON.parse(element.querySelector("script").textContent));
    await loadPlotly(element.dataset.plotly);
    if (!element.isConnected) continue;
    await plot(element);
    if (!element.isConnected) continue;
    element.on("plotly_click", (event) => linkOf(event) && location.assign(linkOf(event)));
    element.on("plotly_hover", (event) =>
      element.classList.toggle("over-link", Boolean(linkOf(event))),
    );
    element.on("plotly_unhover", () => element.classList.remove("over-link"));
    element.classList.add("drawn");
  }
}

// Call it before taking figures off the page, or Plotly goes on resizing them.
export function eraseFigures(within) {
  within.querySelectorAll(".figure.drawn").forEach((element) => Plotly.purge(element));
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  document.querySelectorAll(".figure.drawn").forEach(plot);
});
