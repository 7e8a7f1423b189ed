// Creating and editing a study.

import { Refusal, call, send } from "./api.js";
import { chosenFile, isNumber, number, parseJson, parseNumber, plural, run, say, showChange } from "./forms.js";
import { fetchPage } from "./live.js";

const lines = (input) => input.value.split("\n").map((line) => line.trim()).filter(Boolean);
const pageOf = (name) => `/studies/${encodeURIComponent(name)}`;

/** Gives a row's inputs by name, each marked with its path in the definition. */
function inputsOf(row, path) {
  const inputs = [...row.querySelectorAll("[name]")];
  for (const input of inputs) input.dataset.path = `${path}.${input.name}`;
  return Object.fromEntries(inputs.map((input) => [input.name, input]));
}

const numeric = (input) => number(input, input.dataset.path);
const text = (input) => input.value.trim() || undefined;

/** A value that was there before keeps its type. New ones are numbers if all of them look so. */
function choices(input) {
  const [typed, entered] = [JSON.parse(input.dataset.typed), lines(input)];
  if (input.value === input.defaultValue) return typed;
  const fresh = entered.every(isNumber) ? Number : String;
  return entered.map((line) => typed.find((value) => String(value) === line) ?? fresh(line));
}

function parameter(row, index) {
  const { name, type, min, max, step, values, log, context, unit } = inputsOf(row, `parameters[${index}]`);
  const domain = ["float", "int"].includes(type.value)
    ? { min: numeric(min), max: numeric(max), step: numeric(step), log: log.checked || undefined }
    : { values: ["ordinal", "categorical"].includes(type.value) ? choices(values) : undefined };
  const common = { name: name.value.trim(), type: type.value, context: context.checked || undefined, unit: text(unit) };
  return { ...JSON.parse(row.dataset.rest), ...common, ...domain };
}

function outcome(row, index) {
  const { name, goal, value, min, max, unit } = inputsOf(row, `outcomes[${index}]`);
  const aim = { goal: text(goal), value: ["target", "threshold"].includes(goal.value) ? numeric(value) : undefined };
  const limits = { min: numeric(min), max: numeric(max) };
  return { ...JSON.parse(row.dataset.rest), name: name.value.trim(), ...aim, ...limits, unit: text(unit) };
}

const rowsOf = (form, kind) => [...form.querySelectorAll(`[data-rows=${kind}] > .row`)];

function read(form) {
  const { constraints, max_trials, others } = Object.fromEntries([...form.querySelectorAll("[name]")].map((input) => [input.name, input]));
  constraints.dataset.path = "constraints";
  return {
    ...(others.value.trim() ? parseJson(others) : {}),
    parameters: rowsOf(form, "parameters").map(parameter),
    outcomes: rowsOf(form, "outcomes").map(outcome),
    constraints: lines(constraints).length ? lines(constraints) : undefined,
    max_trials: number(max_trials, "max_trials"),
  };
}

function pastValues(form, parameters) {
  const values = rowsOf(form, "parameters").flatMap((row, index) => {
    const [input, { name, values }] = [row.querySelector("[name=past]"), parameters[index]];
    if (!input) return [];
    input.dataset.path = `past_values.${name}`;
    if (!text(input)) return [];
    return [[name, values ? (values.find((value) => String(value) === text(input)) ?? text(input)) : parseNumber(input, text(input))]];
  });
  return values.length ? Object.fromEntries(values) : undefined;
}

/** The edit form as it was rendered, so that only what differs from it is sent. */
let initial = document.getElementById("edit")?.cloneNode(true);
/** The spreadsheet that the form was filled in from. */
let pastRuns;

async function propose(form) {
  pastRuns = undefined;
  const file = chosenFile(form);
  const query = new URLSearchParams(new FormData(form).getAll("outcome").map((name) => ["outcome", name]));
  const response = await send("POST", `${form.action}?${query}`, file);
  const parts = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement.value;
  for (const id of ["guesses", "definition"]) document.getElementById(id).replaceWith(parts.getElementById(id));
  [...form.querySelectorAll("[name=outcome]")].find((box) => box.value === focused)?.focus();
  document.querySelector("[name=study]").value ||= file.name.replace(/\.[^.]*$/, "");
  pastRuns = file;
  say(form, "good", "The form is filled in. Check the goals and the bounds, then create the study.");
}

export const actions = {
  propose,

  async create(form) {
    form.elements.study.dataset.path = "name";
    const definition = { ...read(form), name: form.elements.study.value.trim() };
    const page = pageOf(definition.name);
    const created = await send("POST", form.action, definition);
    try {
      if (pastRuns) await send("POST", `/v1${page}/results`, pastRuns);
    } catch (error) {
      // This frees the name, so that the form can be mended and sent again.
      if (created.status === 201) await send("DELETE", `/v1${page}`);
      throw new Refusal([{ message: "The past runs do not fit this study, so it was not created." }, ...(error.faults ?? [error])]);
    }
    location.assign(pastRuns ? page : `${page}/run`);
  },

  async edit(form) {
    const [before, after] = [read(initial), read(form)];
    const changed = Object.keys({ ...before, ...after }).filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
    if (!changed.length) return say(form, "note", "Nothing was changed.");
    const unset = changed.filter((key) => after[key] === undefined);
    const { ruled_out } = await call("PATCH", form.action, {
      ...Object.fromEntries(changed.map((key) => [key, after[key]])),
      unset: unset.length ? unset : undefined,
      past_values: pastValues(form, after.parameters),
      if_version: Number(form.dataset.version),
    });
    say(form, "good", "Saved.");
    if (ruled_out.length) {
      const numbers = ruled_out.map((trial) => trial.number).join(", ");
      say(form, "warning", `These running trials are outside the new bounds: ${numbers}. Their results still count.`);
    }
    initial = (await fetchPage()).getElementById("edit");
    form.dataset.version = initial.dataset.version;
    form.firstElementChild.replaceWith(initial.firstElementChild.cloneNode(true));
  },

  async candidates(form) {
    const { study } = await call("POST", form.action, chosenFile(form));
    form.reset();
    say(form, "good", `Suggestions now come from ${plural(study.candidate_count, "candidate")}.`);
    const edit = document.getElementById("edit");
    if (Number(edit.dataset.version) === study.version - 1) edit.dataset.version = study.version;
    await showChange();
  },

  async pause(form) {
    await call("PATCH", form.action, { paused: !("paused" in form.dataset) });
    await showChange();
  },

  async remove(form) {
    if (!confirm("Delete this study? Its workers will stop. You can restore it from the list of studies.")) return;
    await send("DELETE", form.action);
    location.assign("/");
  },

  async restore(form) {
    const { name } = await call("POST", form.action, { id: Number(form.dataset.id) });
    location.assign(pageOf(name));
  },
};

addEventListener("change", ({ target }) => {
  if (target.form?.dataset.action !== "propose") return;
  if (target.type === "file") document.getElementById("guesses").replaceChildren();
  if (target.form.elements.file.files.length) run(target.form, propose);
  else pastRuns = undefined;
});

addEventListener("click", ({ target }) => {
  const card = target.closest(".card");
  if (target.matches("[data-add]")) {
    card.querySelector(".rows").append(card.querySelector("template").content.cloneNode(true));
    card.querySelector(".row:last-child input").focus();
  } else if (target.matches("[data-remove]")) {
    target.closest(".row").remove();
    card.querySelector("[data-add]").focus();
  }
});
