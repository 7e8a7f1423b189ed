// The corner plot of samples: each parameter's histogram, and below them each pair.

import { axis, colour, extent } from "./axes.js";

const GAP = 0.025;
const BINS = 30;
/** Contours hold these shares of the samples. */
const CREDIBLE = [0.95, 0.68];
const MOST_DOTS = 400;
const LEAST_PANEL = 90;

/** A column with even bins. A logarithmic one is shown by its logarithm, and choices have a bin each. */
function binned(given) {
  const column = given.log ? { label: `log₁₀ ${given.label}`, values: given.values.map((value) => value && Math.log10(value)) } : given;
  const [low, high] = column.levels ? [0, column.levels.length - 1] : extent(column.values);
  const distinct = [...new Set(column.values)].filter((value) => value !== null).sort((a, b) => a - b);
  // A bin narrower than the parameter's step would leave gaps.
  const step = column.levels ? 1 : Math.min(...distinct.slice(1).map((value, index) => value - distinct[index]));
  const width = distinct.length < 2 ? 1 : column.levels ? 1 : step * Math.ceil((high - low) / (BINS - 1) / step);
  const centres = Array.from({ length: Math.round((high - low) / width) + 1 }, (_, index) => low + index * width);
  const bins = column.values.map((value) => (value === null ? null : Math.round((value - low) / width)));
  return { ...column, centres, bins, isSmooth: !column.levels && centres.length > 10 };
}

function histogram({ centres, bins }) {
  const y = centres.map((_, place) => bins.filter((bin) => bin === place).length);
  return [{ type: "bar", x: centres, y, marker: { color: colour("accent") } }];
}

const blurred = (rows) => rows.map((row) => row.map((own, index) => (2 * own + (row[index - 1] ?? own) + (row[index + 1] ?? own)) / 4));
const transposed = (rows) => rows[0].map((_, index) => rows.map((row) => row[index]));

/** The density above which `share` of the whole lies. */
function level(rows, share) {
  const falling = rows.flat().sort((a, b) => b - a);
  let left = share * falling.reduce((sum, own) => sum + own);
  return falling.find((own) => (left -= own) <= 0);
}

function pair(x, y) {
  const counts = y.centres.map(() => x.centres.map(() => 0));
  x.bins.forEach((bin, index) => bin !== null && y.bins[index] !== null && counts[y.bins[index]][bin]++);
  const grid = { x: x.centres, y: y.centres, showscale: false };
  if (!x.isSmooth || !y.isSmooth) {
    return [{ ...grid, type: "heatmap", z: counts, zmin: 0, colorscale: [[0, colour("card")], [1, colour("accent")]] }];
  }
  const z = transposed(blurred(transposed(blurred(counts))));
  // Plotly shades the side of a contour that breaks its constraint.
  const contour = (share) => ({
    ...grid,
    type: "contour",
    z,
    contours: { type: "constraint", operation: "<", value: level(z, share) },
    fillcolor: `${colour("accent")}45`,
    line: { color: colour("accent"), width: 1.2 },
  });
  const some = ({ values }) => values.filter((_, index) => index % Math.ceil(values.length / MOST_DOTS) === 0);
  return [...CREDIBLE.map(contour), { type: "scatter", mode: "markers", x: some(x), y: some(y), marker: { color: colour("accent"), size: 2, opacity: 0.4 } }];
}

export function corner(given) {
  const columns = given.map(binned);
  const span = (place) => [place / columns.length + GAP / 2, (place + 1) / columns.length - GAP / 2];
  const labelled = (column, isShown) => {
    const margin = (column.centres[1] - column.centres[0]) / 2 || 0.5;
    const range = [column.centres[0] - margin, column.centres.at(-1) + margin];
    return axis(column, { range, fixedrange: true, nticks: 5, showline: true, ...(!isShown && { title: undefined, showticklabels: false }) });
  };
  const [data, layout] = [[], { bargap: 0.05, hovermode: false, minWidth: LEAST_PANEL * columns.length }];
  columns.forEach((y, row) => {
    columns.slice(0, row + 1).forEach((x, place) => {
      const id = row ? (row * (row + 1)) / 2 + place + 1 : "";
      layout[`xaxis${id}`] = { ...labelled(x, row === columns.length - 1), domain: span(place), anchor: `y${id}` };
      layout[`yaxis${id}`] = {
        ...(place === row ? { visible: false, fixedrange: true } : labelled(y, place === 0)),
        domain: span(columns.length - 1 - row),
        anchor: `x${id}`,
      };
      data.push(...(place === row ? histogram(x) : pair(x, y)).map((trace) => ({ ...trace, xaxis: `x${id}`, yaxis: `y${id}` })));
    });
  });
  return { data, layout };
}
