// Draws each element with `data-chart` from its `data-figure`, in the page's colours.

import { colour } from "./axes.js";
import * as corner from "./corner.js";
import * as model from "./model.js";
import * as trials from "./trials.js";

const CHARTS = { ...trials, ...model, ...corner };
const CONFIG = {
  displaylogo: false,
  typesetMath: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
  toImageButtonOptions: { scale: 2 },
};
const MOST_NARROW_TICKS = 6;
const drawn = new WeakMap();
const resizing = new ResizeObserver(drawCharts);
let library;
let queue = Promise.resolve();

/** It is large, so only a page with a chart loads it. */
function loadPlotly() {
  return (library ??= new Promise((onload, onerror) => {
    const src = new URL("../plotly.js", import.meta.url);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }));
}

function openTrial({ points: [{ customdata }] }) {
  if (customdata) location.assign(`${document.querySelector("main").dataset.pages}/trials/${customdata}`);
}

async function draw(element) {
  const { chart, figure } = element.dataset;
  const state = [document.documentElement.dataset.theme, element.clientWidth, element.clientHeight, figure].join();
  if (!element.isConnected || drawn.get(element) === state) return;
  await loadPlotly();
  const { data, layout } = CHARTS[chart](JSON.parse(figure));
  if (layout.minWidth) element.style.minWidth = `${layout.minWidth}px`;
  element.classList.toggle("wide", layout.xaxis?.tickvals?.length > MOST_NARROW_TICKS);
  const look = {
    width: element.clientWidth,
    height: element.clientHeight,
    paper_bgcolor: colour("card"),
    plot_bgcolor: colour("card"),
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("muted") },
    margin: { l: 10, r: 10, t: 10, b: 10 },
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("text"), bordercolor: colour("text"), font: { color: colour("card") } },
    modebar: { bgcolor: "transparent", color: colour("muted"), activecolor: colour("accent") },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemsizing: "constant" },
    // On a touch screen, a drag scrolls the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    // A zoom lasts through new results, but not through a change of axes.
    uirevision: [layout.xaxis?.title?.text, layout.yaxis?.title?.text].join(),
  };
  await Plotly.react(element, data, { ...look, ...layout }, CONFIG);
  if (!drawn.has(element)) {
    element.on("plotly_click", openTrial);
    resizing.observe(element);
  }
  drawn.set(element, state);
  // Lets the page respond between charts.
  await new Promise((resolve) => setTimeout(resolve));
}

export function drawCharts() {
  for (const element of document.querySelectorAll("[data-chart]")) {
    queue = queue.then(() => draw(element)).catch(console.error);
  }
}
