// The frame: which page is shown, the keys, and refreshing it when the server says so.

/** @import { Page, Team } from "./api.js" */
import { get } from "./api.js";
import { board } from "./board.js";
import { conflicts } from "./conflicts.js";
import { devices } from "./devices.js";
import { byId, fill, h, reason } from "./dom.js";
import { graph } from "./graph.js";
import { memory } from "./memory.js";
import { overview } from "./overview.js";
import { address } from "./parts.js";
import { rooms } from "./rooms.js";
import { search } from "./search.js";
import { task } from "./task.js";

/** @type {Map<string, (argument: string) => Page>} */
const PAGES = new Map(Object.entries({ overview, board, graph, rooms, memory, conflicts, devices, task, search }));
const TABS = ["overview", "board", "graph", "rooms", "memory", "conflicts", "devices"];
/** Peers come and go without any file changing. */
const DEVICES_EVERY_MS = 5000;

const failure = h("p", { class: "failed panel inset", role: "alert", hidden: true });
let name = "overview";
let page = overview();
let [busy, outdated] = [false, false];

/** @param {Team} team */
function drawFrame(team) {
  const waiting = team.needs.length + team.more_needs;
  document.title = `${waiting ? `(${waiting}) ` : ""}${team.project} · collab${team.demo ? " demo" : ""}`;
  byId("project").textContent = team.project;
  byId("demo").hidden = !team.demo;
  /** @param {string} tab */
  const link = (tab) => {
    const count = { overview: waiting, conflicts: team.conflicts }[tab] ?? 0;
    const current = (tab === name || (tab === "board" && name === "task")) && "page";
    return h("a", { href: address(tab), "aria-current": current }, tab, count > 0 && h("span", "badge", `${count}`));
  };
  fill(byId("pages"), [name, waiting, team.conflicts], () => TABS.map(link));
  const [first, ...others] = team.warnings;
  const summary = `Warning: ${first}${others.length ? ` (and ${others.length} more)` : ""}`;
  const rest = [...others, "collab doctor checks the whole tree."];
  fill(byId("warnings"), team.warnings, () =>
    first ? h("details", {}, h("summary", {}, summary), rest.map((text) => h("p", {}, text))) : null,
  );
}

/** One refresh runs at a time, so that an old answer never covers a newer one. */
async function refresh() {
  outdated = true;
  if (busy) return;
  busy = true;
  while (outdated) {
    outdated = false;
    try {
      /** @type {Team} */
      const team = await get("team");
      drawFrame(team);
      await page.refresh(team);
      failure.hidden = true;
    } catch (error) {
      failure.textContent = reason(error);
      failure.hidden = false;
    }
  }
  busy = false;
}

function route() {
  const [, wanted = "", argument = ""] = location.hash.split("/");
  name = PAGES.has(wanted) ? wanted : "overview";
  page = (PAGES.get(name) ?? overview)(new URLSearchParams(`a=${argument}`).get("a") ?? "");
  failure.hidden = true;
  byId("main").replaceChildren(failure, page.element);
  if (document.activeElement === document.body) byId("main").focus();
  refresh();
}

/** @type {EventSource | undefined} */
let events;

/** A hidden tab lets go of its stream, since a browser opens only six to one server. */
function listen() {
  events?.close();
  if (document.hidden) return;
  /** @param {string} state @param {string} word */
  const say = (state, word) => byId("link").replaceChildren(h("span", `state ${state}`, word));
  events = new EventSource("api/events");
  events.addEventListener("open", () => say("working", "live"));
  events.addEventListener("error", () => say("quiet", "disconnected"));
  events.addEventListener("message", refresh);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const field = event.target instanceof HTMLElement && event.target.closest("input, textarea, select");
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog")) return;
  const tab = TABS[Number(event.key) - 1];
  if (field) {
    if (event.key === "Escape" && !event.isComposing) byId("main").focus();
    return;
  }
  if (tab) location.hash = address(tab);
  else if (event.key === "/") byId("words").focus();
  else if (event.key === "p") document.querySelector("textarea")?.focus();
  else return;
  event.preventDefault();
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});
byId("skip").addEventListener("click", () => byId("main").focus());
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const words = /** @type {HTMLInputElement} */ (byId("words")).value.trim();
  if (words) location.hash = address("search", words);
});
addEventListener("hashchange", route);
addEventListener("keydown", press);
document.addEventListener("visibilitychange", listen);
setInterval(() => name === "devices" && !document.hidden && refresh(), DEVICES_EVERY_MS);
route();
listen();
