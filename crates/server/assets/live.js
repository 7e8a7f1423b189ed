// Keeps a page current: when its study changes, the page is fetched again and patched in place,
// which leaves focus, scrolling and whatever was typed as they are.

import { sleep } from "./api.js";

const main = document.querySelector("main");
const connection = document.getElementById("connection");
/** Attributes that the person or a script owns, not the server. */
const OWNED = ["open", "aria-invalid", "aria-busy", "data-path"];
let latest = 0;

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (old.hasAttribute("data-chart") && old.dataset.chart === fresh.dataset.chart) {
    old.dataset.figure = fresh.dataset.figure;
    old.ariaLabel = fresh.ariaLabel;
  } else if (!old.hasAttribute("data-keep") || !fresh.hasAttribute("data-keep")) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (OWNED.includes(name) || old.getAttribute(name) === value) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    patchChildren(old, fresh);
  }
}

/** Children are matched by their id, or else by their order among those of one tag. */
function keyed(parent) {
  const seen = {};
  const key = (node) => node.id || `${node.nodeName} ${(seen[node.nodeName] = (seen[node.nodeName] ?? 0) + 1)}`;
  return new Map([...parent.childNodes].map((node) => [key(node), node]));
}

function patchChildren(old, fresh) {
  const [before, after] = [keyed(old), keyed(fresh)];
  for (const [key, node] of before) if (!after.has(key)) node.remove();
  let place = old.firstChild;
  for (const [key, node] of after) {
    const kept = before.get(key);
    if (kept) patch(kept, node);
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? node, place);
  }
}

/** The page as the server would send it now. */
export async function fetchPage() {
  const response = await fetch(location.href, { headers: { accept: "text/html" } });
  // The person is signed out, or the study is gone: the server's page says so.
  if (response.redirected || response.status === 404) location.reload();
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export async function refresh() {
  const turn = ++latest;
  const page = await fetchPage();
  if (turn !== latest) return;
  patch(main, page.querySelector("main"));
  dispatchEvent(new Event("refreshed"));
}

async function hasChanged() {
  if (!main.dataset.study) return sleep(5000).then(() => true);
  const wait = connection.className === "live" ? 25 : 0;
  const response = await fetch(`${main.dataset.study}/events?after=${main.dataset.revision}&wait=${wait}&limit=1`);
  return !response.ok || (await response.json()).events.length > 0;
}

function show(state, text) {
  if (connection.className !== state) Object.assign(connection, { className: state, textContent: text });
}

export async function keepLive() {
  while (main.dataset.study || main.hasAttribute("data-poll")) {
    // A hidden tab lets go of its connection, since a browser has only six for each server.
    while (document.hidden) await sleep(500);
    try {
      const changed = await hasChanged();
      show("live", "Live");
      if (!changed) continue;
      const start = performance.now();
      await refresh();
      // Watching a busy study takes at most a fifth of one core from it.
      await sleep(Math.min(Math.max(1000, 4 * (performance.now() - start)), 15_000));
    } catch {
      show("lost", "Reconnecting");
      await sleep(3000);
    }
  }
}

/** A form with `data-view` chooses what the page shows, and the address records the choice. */
function view(event) {
  const form = event.target.closest("form[data-view]");
  if (!form) return;
  event.preventDefault();
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  main.ariaBusy = true;
  refresh()
    .catch(() => show("lost", "Reconnecting"))
    .finally(() => (main.ariaBusy = null));
}

addEventListener("change", view);
addEventListener("submit", view);
