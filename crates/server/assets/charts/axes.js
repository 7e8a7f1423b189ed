// What charts share. A column is `{label, log, levels, reversed, marks, values}`; see figures.rs.

const VIRIDIS = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"];

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Plotly reads some HTML in its labels, so every text of the user's passes through here. */
export function plain(text, longest = 60) {
  const letters = [...String(text)];
  const half = Math.floor(longest / 2);
  const clipped = letters.length > longest ? [...letters.slice(0, half), "…", ...letters.slice(-half + 1)] : letters;
  return clipped.join("").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function short(number, digits = 4) {
  const rounded = Number(number.toPrecision(digits));
  return Math.abs(rounded) >= 1e4 && Math.abs(rounded) < 1e10 ? rounded.toLocaleString("en") : String(rounded);
}

export const show = (column, value) => (value === null ? "–" : column.levels ? plain(column.levels[value]) : short(value, 5));

export const scale = (colours = VIRIDIS) => colours.map((hex, index) => [index / (colours.length - 1), hex]);

export function axis(column, more = {}) {
  const ticks = column.levels && {
    tickvals: column.levels.map((_, index) => index),
    ticktext: column.levels.map((level) => plain(level, 14)),
    range: [-0.5, column.levels.length - 0.5],
    showgrid: false,
  };
  return {
    title: { text: plain(column.label, 44), standoff: 14, font: { size: 12, color: colour("text") } },
    type: column.log ? "log" : "linear",
    ...(column.log && { dtick: decades(column) > 2 ? undefined : "D2", minorloglabels: "complete" }),
    automargin: true,
    gridcolor: colour("grid"),
    linecolor: colour("line"),
    zeroline: false,
    exponentformat: "power",
    minexponent: 6,
    separatethousands: true,
    ticklabelstandoff: 4,
    ...ticks,
    ...more,
  };
}

export function extent(values) {
  const present = values.filter((value) => value !== null);
  return [Math.min(...present), Math.max(...present)];
}

function decades({ values }) {
  const [low, high] = extent(values);
  return Math.log10(high / low);
}

/** Dashed lines across the chart at a column's limits and target. */
export function marks(column, along) {
  const across = along === "x" ? "y" : "x";
  return (column.marks ?? []).map((value) => ({
    type: "line",
    [`${along}0`]: value,
    [`${along}1`]: value,
    [`${across}ref`]: "paper",
    [`${across}0`]: 0,
    [`${across}1`]: 1,
    line: { color: colour("danger"), width: 1, dash: "dash" },
  }));
}

/** A trace with a dot for each trial that `keep` takes. A click opens the trial. */
export function dots(points, x, y, keep, marker, others = []) {
  const chosen = points.ids.map((_, index) => index).filter(keep);
  const each = (values) => chosen.map((index) => values[index]);
  const line = (index) => (column) => `${plain(column.label)}: ${show(column, column.values[index])}`;
  const columns = [x, y, ...others].filter((column) => column.values !== points.numbers);
  return {
    type: "scatter",
    mode: "markers",
    x: each(x.values),
    y: each(y.values),
    customdata: each(points.ids),
    hovertext: chosen.map((index) => [`<b>Trial ${points.numbers[index]}</b>`, ...columns.map(line(index))].join("<br>")),
    hoverinfo: "text",
    marker: { ...marker, color: Array.isArray(marker.color) ? each(marker.color) : marker.color },
  };
}

/** Dots shrink and fade as they crowd. */
export const crowd = (count) => (count > 400 ? { size: 4, opacity: 0.45 } : { size: 7, opacity: 0.7 });

export const highlight = () => ({ color: colour("highlight"), size: 10, line: { color: colour("card"), width: 1.5 } });

/** A level bar for each `[name, length, caption]`. */
export function bars(rows, { label, tickformat }, heading = "") {
  const [names, x, text] = [0, 1, 2].map((place) => rows.map((row) => row[place]));
  const trace = {
    type: "bar",
    orientation: "h",
    x,
    text,
    textposition: "auto",
    textangle: 0,
    insidetextfont: { color: colour("on-accent") },
    marker: { color: colour("accent") },
    width: Math.min(0.7, 0.12 * rows.length),
    hoverinfo: "skip",
  };
  const ticks = { ticktext: names.map((name) => plain(name, 24)), range: [rows.length - 0.5, -0.5], tickfont: { color: colour("text") } };
  return { data: [trace], layout: { xaxis: axis({ label }, { tickformat }), yaxis: axis({ label: heading, levels: names }, ticks) } };
}
