// Asking for experiments, and entering and correcting their results.

import { Refusal, call } from "./api.js";
import { chosenFile, isChanged, number, parseJson, parseNumber, plural, run, say, sayAll, showChange } from "./forms.js";

const SHORTFALLS = {
  waiting: "Nothing more can be suggested until the running trials finish.",
  exhausted: "Every possible setting has been tried. Widen the bounds under Settings to go on.",
  budget_spent: "The budget is spent. Raise it under Settings to go on.",
  paused: "The study is paused. Resume it under Settings.",
};

const filled = (scope, selector) => [...scope.querySelectorAll(selector)].filter((input) => input.value.trim());

function settings(scope, path, keep = () => true) {
  for (const input of scope.querySelectorAll("[data-parameter]")) input.dataset.path = `${path}.${input.dataset.parameter}`;
  const read = (input) => ("json" in input.dataset ? parseJson(input) : number(input, input.dataset.path));
  return Object.fromEntries(filled(scope, "[data-parameter]").filter(keep).map((input) => [input.dataset.parameter, read(input)]));
}

function outcomes(scope, path, keep = () => true) {
  const read = (input) => {
    input.dataset.path = `${path}.${input.dataset.outcome}`;
    const parts = input.value.split(";").map((part) => part.trim()).filter(Boolean);
    const numbers = parts.map((part) => parseNumber(input, part));
    return [input.dataset.outcome, numbers.length === 1 ? numbers[0] : numbers];
  };
  return Object.fromEntries(filled(scope, "[data-outcome]").filter(keep).map(read));
}

const unlessEmpty = (values) => (Object.keys(values).length ? values : undefined);

const warnings = (trials) => trials.flatMap((trial) => (trial.warnings ?? []).map((text) => `Trial ${trial.number}: ${text}`));

function summary({ trials, added, updated }) {
  const known = trials.length - added - updated;
  const parts = [added && plural(added, "new trial"), updated && `results for ${plural(updated, "trial")}`];
  return (parts.filter(Boolean).join(" and ") || "nothing new") + (known ? ` (${plural(known, "row")} already known)` : "");
}

export const actions = {
  async ask(form) {
    const { trials, status } = await call("POST", form.action, {
      count: number(form.elements.count, "count"),
      fixed: unlessEmpty(settings(form, "fixed")),
      shared: unlessEmpty(new FormData(form).getAll("shared")),
    });
    await showChange();
    if (trials.length) say(form, "good", `${plural(trials.length, "experiment")} added to the plate below.`);
    if (status !== "ok") say(form, "warning", SHORTFALLS[status] ?? status);
  },

  async tell(form) {
    const rows = [...form.querySelectorAll("[data-trial]")].filter((row) => filled(row, "input, select").length);
    if (!rows.length) throw new Refusal([{ message: "Type at least one result first." }]);
    const sent = filled(form, "input, select").map((input) => [input, input.value]);
    const results = rows.map((row, index) => ({
      trial: Number(row.dataset.trial),
      outcomes: unlessEmpty(outcomes(row, `results[${index}].outcomes`)),
      state: row.querySelector("[name=state]").value || undefined,
      note: row.querySelector("[name=note]").value.trim() || undefined,
    }));
    const { trials } = await call("POST", form.action, { results });
    // What was typed while the request was on its way stays.
    for (const [input, value] of sent) if (input.value === value) input.value = "";
    await showChange();
    say(form, "good", `Saved ${plural(trials.length, "trial")}.`);
    sayAll(form, "warning", warnings(trials));
  },

  async upload(form) {
    const reply = await call("POST", form.action, chosenFile(form));
    form.reset();
    await showChange();
    say(form, "good", `Stored ${summary(reply)}.`);
    sayAll(form, "warning", reply.warnings);
  },

  async add(form) {
    const trial = await call("POST", form.action, { params: settings(form, "params"), outcomes: outcomes(form, "outcomes") });
    form.reset();
    say(form, "good", `Added as trial ${trial.number}.`);
    sayAll(form, "warning", warnings([trial]));
  },

  async correct(form) {
    const { state, note, excluded, reason } = form.elements;
    const emptied = [...form.querySelectorAll("[data-outcome]")].filter((input) => isChanged(input) && !input.value.trim());
    const changes = {
      params: unlessEmpty(settings(form, "params", isChanged)),
      outcomes: unlessEmpty(outcomes(form, "outcomes", isChanged)),
      remove_outcomes: unlessEmpty(emptied.map((input) => input.dataset.outcome)),
      state: isChanged(state) ? state.value : undefined,
      note: isChanged(note) ? note.value : undefined,
      excluded: isChanged(excluded) ? excluded.checked : undefined,
    };
    if (Object.values(changes).every((change) => change === undefined)) return say(form, "note", "Nothing was changed.");
    const trial = await call("PATCH", form.action, { ...changes, reason: reason.value.trim() || undefined });
    await showChange();
    form.reset();
    say(form, "good", "Corrected.");
    if (trial.excluded) say(form, "warning", "The trial is excluded, so the model does not use it.");
  },
};

async function preview(form) {
  const reply = await call("POST", `${form.action}?dry_run=true`, chosenFile(form));
  say(form, "note", `Checked, and not stored yet. The file has ${summary(reply)}.`);
  sayAll(form, "warning", reply.warnings);
}

addEventListener("change", ({ target }) => {
  if (target.form?.dataset.action === "upload" && target.files.length) run(target.form, preview);
});

/** The result inputs of the plate from this one down, by row, each row from this column on. */
function below(input) {
  const { cellIndex, parentElement: first } = input.closest("td");
  const rows = [...first.parentElement.rows].slice(first.sectionRowIndex);
  return rows.map((row) => [...row.cells].slice(cellIndex).map((cell) => cell.querySelector("[data-outcome]")));
}

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || !event.target.matches(".plate [data-outcome]")) return;
  const next = below(event.target).slice(1).find(([input]) => input);
  if (!next) return;
  event.preventDefault();
  next[0].focus();
});

addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text").replace(/\r?\n$/, "");
  if (!event.target.matches?.(".plate [data-outcome]") || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  const [rows, lines] = [below(event.target), text.split(/\r?\n/)];
  let homeless = 0;
  for (const [row, line] of lines.entries()) {
    for (const [column, cell] of line.split("\t").entries()) {
      if (rows[row]?.[column]) rows[row][column].value = cell;
      else if (cell.trim()) homeless++;
    }
  }
  if (homeless) say(event.target.form, "warning", `${plural(homeless, "pasted value")} had no place. Check that the rows line up.`);
});

addEventListener("beforeunload", (event) => {
  if (filled(document, ".plate input").length) event.preventDefault();
});
