import { drawCharts } from "./charts/draw.js";
import * as definition from "./definition.js";
import { handleForms } from "./forms.js";
import { keepLive } from "./live.js";
import * as results from "./results.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en");

function showTimes() {
  for (const element of document.querySelectorAll("time")) {
    const at = new Date(element.dateTime);
    const seconds = (Date.now() - at) / 1000;
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
    element.textContent = unit ? relative.format(-Math.floor(seconds / size), unit) : "just now";
    element.title = at.toLocaleString();
  }
}

handleForms({ ...results.actions, ...definition.actions });
addEventListener("refreshed", showTimes);
addEventListener("refreshed", drawCharts);
addEventListener("themechange", drawCharts);
setInterval(showTimes, 20_000);
showTimes();
drawCharts();
keepLive();
