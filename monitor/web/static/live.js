// Keeps a page current, and says so when it cannot. Every page also works without this.
"use strict";

const PATIENCE_MS = 15000;
const main = document.querySelector("main");
let updatedAt = Date.now();
let timer;

const refreshMs = () => Number(main.dataset.refresh) * 1000;

function showStale(isStale) {
  document.getElementById("stale").hidden = !isStale;
  main.classList.toggle("dated", isStale);
}

function isInUse(part) {
  return part.querySelector(".ask[open], input:focus, :active");
}

// What the reader has opened or scrolled to, from an old part of the page to its successor.
function carryOver(selector, property, from, to) {
  const successors = to.querySelectorAll(selector);
  from.querySelectorAll(selector).forEach((element, n) => {
    if (successors[n]) successors[n][property] = element[property];
  });
}

function replaceMain(fresh) {
  const focusables = () => [...main.querySelectorAll("a, button, summary")];
  const focused = focusables().indexOf(document.activeElement);
  const scrolled = main.querySelector(".scroller")?.scrollLeft;
  carryOver("details:not(.ask)", "open", main, fresh);
  // A part that stays is never detached, which would take the cursor out of its form.
  const kept = new Map();
  for (const part of [...main.children]) {
    const successor = part.id && fresh.querySelector(`#${part.id}`);
    if (successor && (isInUse(part) || part.isEqualNode(successor))) kept.set(part.id, part);
    else part.remove();
  }
  let previous = null;
  for (const part of [...fresh.children]) {
    if (!kept.has(part.id)) previous ? previous.after(part) : main.prepend(part);
    previous = kept.get(part.id) ?? part;
  }
  main.dataset.refresh = fresh.dataset.refresh;
  main.querySelector(".scroller")?.scrollTo(scrolled ?? 0, 0);
  focusables()[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  if (!refreshMs() || document.hidden) return;
  showStale(Date.now() - updatedAt > refreshMs() + PATIENCE_MS);
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    replaceMain(page.querySelector("main"));
    document.title = page.title;
    updatedAt = Date.now();
    showStale(false);
  } catch {
    updatedAt = 0;
    showStale(true);
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  if (refreshMs()) timer = setTimeout(refresh, refreshMs());
}

// A second click while the bot thinks would send the message twice.
addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
addEventListener("mouseover", ({ target }) => {
  if (target.dateTime) target.title = new Date(target.dateTime).toString();
});
document.addEventListener("visibilitychange", refresh);
schedule();
