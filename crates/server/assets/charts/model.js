// Charts of what the model believes, and of how well it predicts.

import { axis, bars, colour, crowd, dots, extent, highlight, marks, plain, scale, short, show } from "./axes.js";

const DOUBT = ["#f1eef6", "#c4b5e8", "#8f6fd0", "#54278f"];
const CHANCE = ["#eef2f7", "#fcd9a0", "#f08c00"];
/** With more results than this, their error bars would hide them. */
const MOST_BARS = 150;

function diagonal(low, high) {
  return { mode: "lines", x: [low, high], y: [low, high], line: { color: colour("muted"), width: 1, dash: "dot" }, hoverinfo: "skip" };
}

/** The places of each unbroken stretch of values. */
function stretches(values) {
  const found = [[]];
  values.forEach((value, index) => (value === null ? found.push([]) : found.at(-1).push(index)));
  return found.filter((places) => places.length);
}

export function slice({ slice: { grid, x, mean, low, high }, points, results }) {
  const band = (places) => ({
    mode: "none",
    x: [...places, ...places.toReversed()].map((index) => grid.values[index]),
    y: [...places.map((index) => high[index]), ...places.toReversed().map((index) => low[index])],
    fill: "toself",
    fillcolor: `${colour("accent")}30`,
    hoverinfo: "skip",
  });
  const describe = (value, index) => value !== null && `${show(grid, grid.values[index])}<br>${short(value)} (${short(low[index])} to ${short(high[index])})`;
  const belief = { x: grid.values, y: mean, hovertext: mean.map(describe), hoverinfo: "text" };
  const errors = { array: mean.map((value, index) => high[index] - value), arrayminus: mean.map((value, index) => value - low[index]) };
  const prediction = grid.levels
    ? [{ ...belief, mode: "markers", marker: { color: colour("accent"), size: 8 }, error_y: { ...errors, color: colour("accent"), thickness: 2, width: 4 } }]
    : [...stretches(mean).map(band), { ...belief, mode: "lines", line: { color: colour("accent"), width: 2.5 } }];
  const measured = dots(points, x, results, () => true, { color: colour("muted"), size: 4, opacity: 0.35 });
  // One range for every slice, so that their slopes compare.
  const [least, most] = extent(results.values);
  const range = results.log || least === most ? undefined : [least - 0.12 * (most - least), most + 0.18 * (most - least)];
  return {
    data: [measured, ...prediction, dots(points, x, results, (index) => points.marked[index], highlight())],
    layout: { xaxis: axis(grid), yaxis: axis({ ...results, label: "" }, { range }), shapes: marks(results, "y") },
  };
}

export function plane({ grids: [across, upward], heights, height, points, x, y, results }) {
  const [doubt, chance] = [height === "doubt", height === "chance"];
  const amount = (value) => (chance ? `${(100 * value).toFixed(1)}%` : `${doubt ? "± " : ""}${short(value)}`);
  const width = across.values.length;
  const z = upward.values.map((_, row) => heights.slice(row * width, (row + 1) * width));
  const describe = (values, row) =>
    values.map((value, column) => value === null ? "Cannot be run" : `${show(across, across.values[column])}, ${show(upward, upward.values[row])}<br><b>${amount(value)}</b>`);
  const isSmooth = !across.levels && !upward.levels;
  const grid = { x: across.values, y: upward.values, z };
  const surface = {
    ...grid,
    type: isSmooth ? "contour" : "heatmap",
    ...(isSmooth ? { ncontours: 16, line: { width: 0.4, color: "#ffffff55" }, connectgaps: false } : { xgap: across.levels ? 2 : 0, ygap: upward.levels ? 2 : 0 }),
    ...(chance && { zmin: 0, zmax: 1, contours: { start: 0.05, end: 0.95, size: 0.15 } }),
    colorscale: scale({ doubt: DOUBT, chance: CHANCE }[height]),
    reversescale: height === "mean" && results.reversed,
    colorbar: { thickness: 12, outlinewidth: 0, exponentformat: "power", minexponent: 6, ...(chance && { tickformat: ".0%" }) },
    text: z.map(describe),
    hoverinfo: "text",
  };
  const limit = (level) => ({
    ...grid,
    type: "contour",
    contours: { start: level, end: level, size: 1, coloring: "none", showlabels: true, labelfont: { color: "#ef4444" } },
    line: { color: "#ef4444", width: 2.5 },
    connectgaps: false,
    hoverinfo: "skip",
  });
  const tried = { color: "#ffffff", size: points.ids.length > 100 ? 4 : 6, opacity: 0.85, line: { color: "#1e293b", width: 0.7 } };
  const bounded = (column) => (column.levels ? {} : { range: extent(column.values).map((end) => (column.log ? Math.log10(end) : end)) });
  return {
    data: [
      surface,
      ...(isSmooth && height === "mean" ? results.marks.map(limit) : []),
      dots(points, x, y, () => true, { ...tried, ...(chance && { color: results.values.map((value) => (value > results.marks.at(-1) ? "#1e293b" : "#ffffff")) }) }, [results]),
      { ...dots(points, x, y, (index) => points.marked[index], { ...highlight(), size: 12, line: { color: "#1e293b", width: 1.5 } }, [results]), cliponaxis: false },
    ],
    layout: { xaxis: axis(across, { showgrid: false, ...bounded(across) }), yaxis: axis(upward, { showgrid: false, ...bounded(upward) }) },
  };
}

export function leftOut({ label, results, suspects }) {
  const each = (name) => results.map((result) => result[name]);
  const points = { ids: each("trial"), numbers: each("number") };
  const x = { label: `Measured ${label}`, values: each("measured") };
  const y = { label: `Predicted ${label}`, values: each("predicted") };
  const errors = {
    array: results.map((result) => result.high - result.predicted),
    arrayminus: results.map((result) => result.predicted - result.low),
    color: `${colour("accent")}50`,
    thickness: 1,
    width: 0,
    visible: results.length <= MOST_BARS,
  };
  const [low, high] = extent([...x.values, ...y.values]);
  const range = [low - 0.06 * (high - low), high + 0.06 * (high - low)];
  const isSuspect = (index) => suspects.includes(points.numbers[index]);
  return {
    data: [
      diagonal(...range),
      { ...dots(points, x, y, () => true, { color: colour("accent"), ...crowd(results.length) }), error_y: errors },
      dots(points, x, y, isSuspect, { ...highlight(), color: colour("danger"), symbol: "diamond" }),
    ],
    layout: { xaxis: axis(x, { range: [...range] }), yaxis: axis(y, { range: [...range] }) },
  };
}

export function importance(shares) {
  const row = ([name, share]) => [name, share, `${(100 * share).toFixed(share < 0.095 ? 1 : 0)}%`];
  return bars(shares.map(row), { label: "Share", tickformat: ".0%" });
}

export function calibration(levels) {
  const observed = {
    mode: "lines+markers",
    x: levels.map((level) => level.nominal),
    y: levels.map((level) => level.observed),
    line: { color: colour("accent"), width: 2.5 },
    hoverinfo: "x+y",
  };
  const shares = (label) => axis({ label }, { tickformat: ".0%", range: [0, 1.03] });
  return { data: [diagonal(0, 1), observed], layout: { xaxis: shares("Promised"), yaxis: shares("Observed") } };
}
