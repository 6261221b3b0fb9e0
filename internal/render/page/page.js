"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const body = document.body;
const form = byId("filters");
// A live page that was saved to a file has no agent behind it.
const isLive = "period" in body.dataset && location.protocol.startsWith("http");
const stamp = (millis) => new Date(millis).toISOString().slice(0, 19).replace("T", " ");

// The panel

let opener = null;

// findPanel falls back on the same fault's nearest finding, as episodes can be merged.
function findPanel(anchor) {
  const [, fault, since] = anchor.match(/^(f-.+-)(\d+)x*$/) ?? [];
  const distance = (panel) => Math.abs(parseInt(panel.id.slice(fault.length), 10) - since);
  const panels = all("article[id]");
  return panels.find((panel) => panel.id === anchor) ??
    panels.filter((panel) => fault && panel.id.startsWith(fault)).sort((a, b) => distance(a) - distance(b))[0];
}

function markChosen() {
  all(".chosen").forEach((element) => element.classList.remove("chosen"));
  const panel = findPanel(location.hash.slice(1).replace(/^row-/, ""));
  const row = panel && byId("row-" + panel.id);
  [panel, row].forEach((element) => element?.classList.add("chosen"));
  return { panel, row };
}

function followLink() {
  const { panel, row } = markChosen();
  if (row && location.hash.startsWith("#row-")) {
    for (let list = row.closest("details"); list; list = list.parentElement.closest("details")) list.open = true;
    row.scrollIntoView({ block: "start" });
    row.focus();
  } else {
    panel?.focus({ preventScroll: true });
  }
}

// reachBack widens a live page's period to hold the finding that the link names.
function reachBack() {
  const since = 1000 * location.hash.match(/^#f-.+-(\d+)x*$/)?.[1];
  if (!since || byId(location.hash.slice(1)) || since >= byId("verdict").dataset.time - body.dataset.period) return;
  const url = new URL(location);
  url.searchParams.set("since", new Date(since - 60000).toISOString());
  location.replace(url);
}

function closePanel() {
  history.pushState(null, "", location.pathname + location.search);
  markChosen();
  (opener && sameAs(opener))?.focus();
}

// placeOf and sameAs find an element again after a refresh has replaced it.
const controls = "article, a, button, summary";
function placeOf(element) {
  const holder = element.closest("[id]");
  return holder && { id: holder.id, href: element.getAttribute("href"), index: all(controls, holder).indexOf(element) };
}

function sameAs({ id, href, index }) {
  const holder = byId(id);
  if (!holder || index < 0) return holder;
  const shown = (link) => link.getAttribute("href") === href && link.getClientRects().length > 0;
  return href ? all("a", holder).find(shown) : all(controls, holder)[index];
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Press Ctrl+C";
  }
}

// Filters

const ranks = ["", "info", "warning", "critical"];

function readFilter() {
  const query = new URLSearchParams(location.search);
  const moment = (name) => Date.parse(query.get(name) + "Z");
  return { node: query.get("node"), rank: ranks.indexOf(query.get("severity")), from: moment("from") || -Infinity, to: moment("to") || Infinity };
}

function passes({ dataset: data }, filter) {
  const inPeriod = !Number(data.from) || (data.to >= filter.from && data.from <= filter.to);
  return inPeriod && (!filter.node || !("node" in data) || data.node === filter.node) &&
    (!data.severity || ranks.indexOf(data.severity) >= filter.rank);
}

// zoom draws a chart for a part of its period.
function zoom(figure, from, to) {
  const place = (time) => Math.min(Math.max((100 * (time - from)) / (to - from), 0), 100);
  const set = (element, places) => Object.entries(places).forEach(([name, x]) => element?.setAttribute(name, x + "%"));
  for (const bar of all(".bar, .band", figure)) {
    const x = Math.min(place(bar.dataset.from), 99.4);
    const end = Math.max(place(bar.dataset.end), x + 0.6);
    set(bar.querySelector("rect") ?? bar, { x, width: end - x });
    set(bar.querySelector("line"), { x1: end, x2: place(bar.dataset.to) });
    set(bar.querySelector("text"), { x: x > 70 ? end : x });
    bar.querySelector("text")?.setAttribute("text-anchor", x > 70 ? "end" : "start");
  }
  for (const mark of all(".mark", figure)) {
    set(mark.querySelector("circle"), { cx: place(mark.dataset.from) });
    set(mark.querySelector("use"), { x: place(mark.dataset.from) });
  }
  const labels = all(".axis text", figure);
  const at = (i) => (100 * (i + 0.5)) / labels.length;
  labels.forEach((label, i) => {
    const text = stamp(from + ((to - from) * at(i)) / 100);
    label.textContent = to - from > 864e5 ? text.slice(5, 16) : text.slice(11);
    set(label, { x: at(i) });
  });
  all(".lane", figure).forEach((lane) => all(".tick", lane).forEach((tick, i) => set(tick, { x1: at(i), x2: at(i) })));
  figure.querySelector("figcaption .quiet").textContent = `${stamp(from)} to ${stamp(to)} UTC`;
}

function filterTimeline(filter) {
  const show = (element, shown) => element.toggleAttribute("hidden", !shown);
  for (const figure of all("figure")) {
    all(".bar, .mark, .names a", figure).forEach((link) => show(link, passes(link, filter)));
    all(".lane[data-node]", figure).forEach((lane) => show(lane, passes(lane, filter) && lane.querySelector("svg a:not([hidden])")));
    show(figure, passes(figure, filter) && figure.querySelector(".lane[data-node]:not([hidden])"));
    const from = Math.max(figure.dataset.from, filter.from), to = Math.min(figure.dataset.to, filter.to);
    if (from < to && (to - from < figure.dataset.to - figure.dataset.from || "zoomed" in figure.dataset)) {
      figure.dataset.zoomed = "";
      zoom(figure, from, to);
    }
  }
}

function applyFilter() {
  const filter = readFilter();
  const isSet = Boolean(filter.node) || filter.rank > 0 || isFinite(filter.from) || isFinite(filter.to);
  const rows = all(".tree a");
  const shown = new Set(rows.filter((row) => passes(row, filter)));
  // A cause stays in view for the sake of its effects.
  all("#causes li, #causes details").forEach((item) => (item.hidden = !all("a", item).some((row) => shown.has(row))));
  if (isSet) all("#causes details").forEach((list) => (list.open = true));
  filterTimeline(filter);
  body.classList.toggle("filtered", isSet);
  body.classList.toggle("one-node", Boolean(filter.node));
  byId("filtered").hidden = !isSet;
  byId("filtered").textContent = `Filtered: ${shown.size} of ${rows.length} findings match. The verdict above is about all of them.`;
}

function storeFilter() {
  const url = new URL(location);
  for (const [name, value] of new FormData(form)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
  applyFilter();
}

function loadFilter() {
  const query = new URLSearchParams(location.search);
  all("[name]", form).forEach((field) => (field.value = query.get(field.name) ?? ""));
  applyFilter();
}

// Refreshing

function replaceParts(fresh) {
  const focused = document.activeElement.closest("[data-part]") && placeOf(document.activeElement);
  const scrolled = all("article").filter((panel) => panel.scrollTop).map((panel) => [panel.id, panel.scrollTop]);
  const opened = all("details[open] > summary").map(placeOf);
  const selection = getSelection();
  for (const part of all("[data-part]")) {
    // Text that is being selected must not vanish under the pointer.
    const isInUse = !selection.isCollapsed && part.contains(selection.anchorNode) && part.id !== "verdict";
    if (!isInUse) part.replaceWith(fresh.getElementById(part.id));
  }
  document.title = fresh.title;
  opened.forEach((place) => sameAs(place)?.closest("details")?.setAttribute("open", ""));
  markChosen();
  applyFilter();
  scrolled.forEach(([id, top]) => byId(id)?.scrollTo(0, top));
  if (focused) sameAs(focused)?.focus({ preventScroll: true });
}

function tell(text) {
  const notice = byId("connection");
  if (notice.textContent !== text) notice.textContent = text;
  notice.hidden = !text;
}

async function refresh() {
  try {
    const answer = await fetch(location.href, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(5000) });
    if (!answer.ok) throw new Error(answer.statusText);
    replaceParts(new DOMParser().parseFromString(await answer.text(), "text/html"));
    body.classList.remove("lost");
    tell("");
  } catch {
    body.classList.add("lost");
    document.title = "no answer - nodediag";
    tell(`The agent does not answer. This shows the node as of ${stamp(Number(byId("verdict").dataset.time))} UTC, and keeps trying.`);
  }
  setTimeout(refresh, document.hidden ? 30000 : 3000);
}

body.classList.add("scripted");
body.classList.toggle("live", isLive);
document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  if (control?.matches(".copy")) {
    copy(control);
  } else if (control?.matches(".close")) {
    event.preventDefault();
    closePanel();
  } else if (control?.closest("main")) {
    opener = placeOf(control);
    if (control.getAttribute("href") === location.hash) followLink();
  }
});
if (form) {
  document.addEventListener("keydown", (event) => event.key === "Escape" && closePanel());
  addEventListener("hashchange", followLink);
  addEventListener("popstate", loadFilter);
  form.addEventListener("change", storeFilter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => setTimeout(storeFilter));
  loadFilter();
  followLink();
  if (isLive) {
    reachBack();
    setTimeout(refresh, 3000);
  } else if ("period" in body.dataset) {
    tell("This is a saved copy of a live page. It does not change.");
  }
}
