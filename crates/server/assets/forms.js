// What all forms share: reading numbers, running an action, and reporting on it.

import { Refusal } from "./api.js";
import { refresh } from "./live.js";

const MOST_MESSAGES = 12;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const refuse = (input, message) => new Refusal([{ input, message }]);

export const isNumber = (text) => NUMBER.test(text) && Number.isFinite(Number(text));

/** Takes a decimal point or a decimal comma, but not a comma that might separate thousands. */
export function parseNumber(input, text) {
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw refuse(input, `${text} could be ${text.replace(",", "")} or ${text.replace(",", ".")}; type one of those`);
  }
  const plain = text.replace(",", ".").replaceAll("−", "-");
  if (!isNumber(plain)) throw refuse(input, `“${text}” is not a number`);
  return Number(plain);
}

/** The input's number, if it is not blank. A fault that the service finds at `path` is shown at the input. */
export function number(input, path) {
  input.dataset.path = path;
  const text = input.value.trim();
  return text === "" ? undefined : parseNumber(input, text);
}

export function parseJson(input) {
  try {
    return JSON.parse(input.value);
  } catch (error) {
    throw refuse(input, error.message);
  }
}

export function chosenFile(form) {
  const input = form.elements.file;
  if (!input.files.length) throw refuse(input, "choose a file first");
  return input.files[0];
}

export function isChanged(input) {
  if (input.type === "checkbox") return input.checked !== input.defaultChecked;
  if (!input.options) return input.value !== input.defaultValue;
  return input.selectedIndex !== Math.max(0, [...input.options].findIndex((option) => option.defaultSelected));
}

/** Adds a line to the form's report. Backticks mark names, and nothing is ever read as HTML. */
export function say(form, kind, text) {
  const report = form.querySelector(".messages");
  const line = Object.assign(document.createElement("p"), { className: `message ${kind}` });
  for (const [index, part] of text.split("`").entries()) {
    line.append(index % 2 ? Object.assign(document.createElement("b"), { textContent: part }) : part);
  }
  report.append(line);
}

export function sayAll(form, kind, texts) {
  for (const text of texts.slice(0, MOST_MESSAGES)) say(form, kind, text);
  if (texts.length > MOST_MESSAGES) say(form, kind, `… and ${texts.length - MOST_MESSAGES} more.`);
}

function describe(input) {
  const row = input.closest(".row")?.querySelector("[name=name]").value;
  const title = input.ariaLabel ?? input.labels?.[0]?.firstChild.textContent.trim();
  return [row, title].filter(Boolean).join(", ");
}

function report(form, faults) {
  const inputs = [...form.querySelectorAll("[data-path]")];
  const isAt = (path) => (input) => path === input.dataset.path || path?.startsWith(`${input.dataset.path}[`);
  const lines = faults.map(({ path, message, input = inputs.find(isAt(path)) }) => {
    if (input) input.ariaInvalid = true;
    return [input ? describe(input) : path, message].filter(Boolean).join(": ");
  });
  sayAll(form, "error", lines);
  const first = form.querySelector("[aria-invalid]");
  first?.closest("details")?.setAttribute("open", "");
  first?.focus();
}

/** Runs an action on a form, one at a time, and shows what was refused. */
export async function run(form, action) {
  while (form.running) await form.running;
  form.ariaBusy = true;
  form.querySelector(".messages").replaceChildren();
  for (const input of form.querySelectorAll("[aria-invalid], [data-path]")) {
    input.ariaInvalid = null;
    delete input.dataset.path;
  }
  const shown = (error) => {
    report(form, error.faults ?? [{ message: error.message }]);
    if (!(error instanceof Refusal)) console.error(error);
  };
  form.running = action(form).catch(shown);
  await form.running;
  form.running = form.ariaBusy = null;
  // If the button that was pressed has gone, the keyboard carries on from the report.
  if (document.activeElement === document.body) form.querySelector(".messages").focus();
}

/** Shows the page's new state. The write has succeeded, whether or not this does. */
export const showChange = () => refresh().catch(() => {});

export function handleForms(actions) {
  addEventListener("submit", (event) => {
    const form = event.target;
    const action = actions[form.dataset.action];
    if (!action) return;
    event.preventDefault();
    if (!form.running) run(form, action);
  });
}
