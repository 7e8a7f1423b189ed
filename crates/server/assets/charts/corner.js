// The corner plot of samples: each parameter's histogram, and below them each pair.

import { axis, colour } from "./axes.js";

const GAP = 0.025;

export function corner(given) {
  // Histograms have even bins, so a logarithmic parameter is shown by its logarithm.
  const logarithm = (column) => ({ label: `log₁₀ ${column.label}`, values: column.values.map((value) => value && Math.log10(value)) });
  const columns = given.map((column) => (column.log ? logarithm(column) : column));
  const span = (place) => [place / columns.length + GAP / 2, (place + 1) / columns.length - GAP / 2];
  const [data, layout] = [[], { bargap: 0.05 }];
  columns.forEach((y, row) => {
    columns.slice(0, row + 1).forEach((x, place) => {
      const id = data.length ? data.length + 1 : "";
      const labelled = (column, isShown) => axis(column, { nticks: 5, ...(!isShown && { title: undefined, showticklabels: false }) });
      const shared = { x: x.values, xaxis: `x${id}`, yaxis: `y${id}`, hoverinfo: "skip" };
      const first = data.findIndex((trace) => trace.x === x.values);
      layout[`xaxis${id}`] = { ...labelled(x, row === columns.length - 1), domain: span(place), anchor: `y${id}`, matches: data[first]?.xaxis };
      layout[`yaxis${id}`] = {
        ...(place === row ? { visible: false } : labelled(y, place === 0)),
        domain: span(columns.length - 1 - row),
        anchor: `x${id}`,
      };
      data.push(
        place === row
          ? { ...shared, type: "histogram", nbinsx: 30, marker: { color: colour("accent") } }
          : { ...shared, type: "scatter", mode: "markers", y: y.values, marker: { color: colour("accent"), size: 3, opacity: 0.3 } },
      );
    });
  });
  return { data, layout };
}
