// Charts of what was measured.

import { axis, bars, colour, crowd, dots, extent, highlight, marks, plain, short } from "./axes.js";

/** From the worst fifth of the results to the best. */
const BANDS = ["#6b4c9a", "#3b6fb6", "#21a0a0", "#6cc24a", "#f59e0b"];
const MOST_TICKS = 14;

/** The values between which an axis stays, so that a few very poor results do not flatten all the others. */
function fences({ values, reversed, log }) {
  const sorted = values.toSorted((a, b) => (reversed ? a - b : b - a));
  const [best, poor] = [sorted[0], sorted[Math.floor(0.75 * (sorted.length - 1))]];
  const isFlattened = !log && poor !== best && Math.abs(sorted.at(-1) - best) > 20 * Math.abs(poor - best);
  const fence = best + 3 * (poor - best);
  return [isFlattened && !reversed ? fence : -Infinity, isFlattened && reversed ? fence : Infinity];
}

export function progress({ points, y }) {
  const x = { label: "Trial", values: points.numbers };
  const [floor, ceiling] = fences(y);
  const isOff = (index) => y.values[index] < floor || y.values[index] > ceiling;
  const look = crowd(points.ids.length);
  const rough = dots(points, x, y, (index) => points.rough[index] && !isOff(index), { ...look, color: colour("muted"), symbol: "circle-open" });
  const results = dots(points, x, y, (index) => !points.rough[index] && !isOff(index), { ...look, color: colour("accent") });
  const off = dots(points, x, y, isOff, { ...look, color: colour("muted"), symbol: y.reversed ? "triangle-up" : "triangle-down" });
  const records = dots(points, x, y, (index) => points.marked[index], {});
  for (const trace of [off, records]) trace.y = trace.y.map((value) => Math.min(Math.max(value, floor), ceiling));
  const best = {
    name: "Best measured so far",
    mode: "lines",
    x: [...records.x, points.numbers.at(-1)],
    y: [...records.y, records.y.at(-1)],
    line: { color: colour("highlight"), width: 2.5, shape: "hv" },
    hoverinfo: "skip",
  };
  const whole = points.numbers.at(-1) < 8 ? { dtick: 1 } : {};
  const traces = [{ ...rough, name: "Lower fidelity" }, { ...results, name: "Result" }, { ...off, name: "Off the scale" }];
  const data = [...traces.filter((trace) => trace.x.length), ...(records.x.length ? [best] : [])];
  return { data, layout: { xaxis: axis(x, whole), yaxis: axis(y), shapes: marks(y, "y"), showlegend: data.length > 1 } };
}

export function curve({ steps, y }) {
  const data = [{ x: steps, y: y.values, mode: "lines+markers", line: { color: colour("accent") }, hoverinfo: "x+y" }];
  return { data, layout: { xaxis: axis({ label: "Step" }), yaxis: axis(y) } };
}

export function front({ points, axes: [x, y, third] }) {
  const others = third ? [third] : [];
  const shaded = third && {
    color: third.values,
    colorscale: "Viridis",
    reversescale: third.reversed,
    colorbar: { title: { text: plain(third.label, 30), side: "right" }, thickness: 12, outlinewidth: 0 },
  };
  const rest = dots(points, x, y, (index) => !points.marked[index], { color: colour("accent"), ...crowd(points.ids.length), opacity: 0.4 }, others);
  const best = dots(points, x, y, (index) => points.marked[index], { ...highlight(), ...shaded }, others);
  const order = best.x.map((_, index) => index).sort((a, b) => best.x[a] - best.x[b]);
  const edge = {
    mode: "lines",
    x: order.map((index) => best.x[index]),
    y: order.map((index) => best.y[index]),
    line: { color: colour("highlight"), width: 1.5, shape: x.reversed ? "hv" : "vh" },
    hoverinfo: "skip",
    showlegend: false,
  };
  return {
    data: [{ ...rest, name: "Other trials" }, ...(third ? [] : [edge]), { ...best, name: "Front" }],
    layout: { xaxis: axis(x), yaxis: axis(y), shapes: [...marks(x, "x"), ...marks(y, "y")], showlegend: true },
  };
}

export function costs({ label, levels }) {
  const hasCosts = levels[0].cost !== null;
  const counted = ({ trials }) => `${trials.toLocaleString("en")} ${trials === 1 ? "trial" : "trials"}`;
  const figure = bars(
    levels.map((level) => [level.name, level.cost ?? level.trials, hasCosts ? `${counted(level)}, cost ${short(level.cost, 3)}` : counted(level)]),
    { label: hasCosts ? "Cost" : "Trials" },
    label,
  );
  figure.data[0].marker.color = levels.map((level) => colour(level.isTarget ? "accent" : "muted"));
  return figure;
}

/** A column's values and ticks as heights from 0 to 1. */
function upright(column) {
  const bent = (value) => (column.log ? Math.log(value) : value);
  const [low, high] = column.levels ? [0, column.levels.length - 1] : extent(column.values);
  const height = (value) => (value === null ? null : high > low ? (bent(value) - bent(low)) / (bent(high) - bent(low)) : 0.5);
  const middle = column.log ? Math.sqrt(low * high) : (low + high) / 2;
  const ticks = column.levels
    ? column.levels.map((level, index) => [index, plain(level, 16)]).filter((_, index, all) => index % Math.ceil(all.length / MOST_TICKS) === 0)
    : [low, middle, high].filter(Number.isFinite).map((value) => [value, short(value, 3)]);
  return { heights: column.values.map(height), ticks: ticks.map(([value, text]) => [height(value), text]) };
}

// Plotly's own parallel coordinates compile WebGL code with eval, which the security policy forbids.
export function parallel({ points, results, axes }) {
  const columns = [...axes, results];
  const scales = columns.map(upright);
  const ranked = points.ids.map((_, index) => index).sort((a, b) => (results.values[a] - results.values[b]) * (results.reversed ? -1 : 1));
  const band = (hex, place) => {
    const members = ranked.slice(...[place, place + 1].map((edge) => Math.floor((edge * ranked.length) / BANDS.length)));
    const along = (get) => members.flatMap((index) => [...columns.map((_, column) => get(index, column)), null]);
    const isBest = place === BANDS.length - 1;
    return {
      name: members.length ? extent(members.map((index) => results.values[index])).map((end) => short(end, 3)).join(" to ") : "",
      mode: "lines",
      x: along((_, column) => column),
      y: along((index, column) => scales[column].heights[index]),
      customdata: along((index) => points.ids[index]),
      hovertext: along((index) => `Trial ${points.numbers[index]}`),
      hoverinfo: "text",
      line: { color: hex, width: isBest ? 1.5 : 1 },
      opacity: isBest ? 0.9 : 0.6,
    };
  };
  const tick = (x) => ([y, text]) => ({ x, y, text, showarrow: false, bgcolor: colour("card"), opacity: 0.9, font: { size: 11, color: colour("text") } });
  return {
    data: BANDS.map(band),
    layout: {
      xaxis: axis({ label: "", levels: columns.map((column) => column.label) }, {
        ticktext: columns.map((column) => plain(column.label, 22)),
        tickfont: { color: colour("text") },
        range: [-0.35, columns.length - 0.65],
        showgrid: true,
        showline: false,
        gridcolor: colour("muted"),
      }),
      yaxis: { visible: false, range: [-0.05, 1.05] },
      annotations: scales.flatMap(({ ticks }, x) => ticks.map(tick(x))),
      showlegend: true,
      minWidth: 80 * columns.length,
    },
  };
}
