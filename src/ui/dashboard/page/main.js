// The frame: which page is shown, the keys, and refreshing it when the server says so.

/** @import { Page, Team } from "./api.js" */
import { ask } from "./actions.js";
import { getTeam } from "./api.js";
import { board } from "./board.js";
import { conflicts } from "./conflicts.js";
import { devices } from "./devices.js";
import { digest, prepareGreeting } from "./digest.js";
import { byId, fill, h, reason, reveal, toast } from "./dom.js";
import { useTree } from "./drafts.js";
import { graph } from "./graph.js";
import { landed } from "./landed.js";
import { listen } from "./link.js";
import { mail } from "./mail.js";
import { memory } from "./memory.js";
import { overview } from "./overview.js";
import { address } from "./parts.js";
import { rooms } from "./rooms.js";
import { run } from "./run.js";
import { search } from "./search.js";
import { task } from "./task.js";
import { noteVisits } from "./visits.js";

/** @type {Map<string, (argument: string) => Page>} */
const PAGES = new Map(
  Object.entries({ overview, board, graph, rooms, memory, conflicts, devices, run, digest, task, mail, search, landed }),
);
const TABS = ["overview", "board", "graph", "rooms", "memory", "conflicts", "devices", "run", "digest"];
/** What these pages show, or wait for, changes without any file of the tree changing. */
const POLLED = ["devices", "run", "landed"];
const POLL_MS = 2000;
/** The elements that scroll, on one page or another. */
const SCROLLERS = "main, .columns, .overview > .stack, .graph > .panel";

const failure = h("p", { class: "failed panel inset", role: "alert", hidden: true });
let name = "overview";
let page = overview();
let title = "collab";
let isBusy = false;
let isOutdated = false;
/** @type {?() => void} What is left to do once the new page has been drawn. */
let onDrawn = null;
/** @type {Map<string, number[][]>} How each address was scrolled when it was left. */
const scrolls = new Map();

/** @param {number} waiting */
function drawTitle(waiting) {
  document.title = waiting ? `(${waiting}) ${title}` : title;
}

/** @param {Team} team */
function drawFrame(team) {
  const waiting = team.needs.length + team.more_needs;
  title = `${team.project} · collab${team.demo ? " demo" : ""}`;
  drawTitle(waiting);
  byId("project").textContent = team.project;
  byId("demo").hidden = !team.demo;
  byId("rights").textContent = team.rights;
  byId("rights").hidden = !team.rights;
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
  isOutdated = true;
  if (isBusy) return;
  isBusy = true;
  while (isOutdated) {
    isOutdated = false;
    try {
      const team = await getTeam();
      useTree(team.tree);
      drawFrame(team);
      const drawn = page;
      await drawn.refresh(team);
      failure.hidden = true;
      if (drawn === page) {
        onDrawn?.();
        onDrawn = null;
      }
    } catch (error) {
      failure.textContent = reason(error);
      failure.hidden = false;
    }
  }
  isBusy = false;
}

/**
 * An address is `#/PAGE/ARGUMENT/WORDS`. With words, the page opens at the place that has them.
 * @param {HashChangeEvent} [change]
 */
function route(change) {
  const scrollers = () => [...document.querySelectorAll(SCROLLERS)];
  if (change) scrolls.set(change.oldURL, scrollers().map((e) => [e.scrollLeft, e.scrollTop]));
  const parts = location.hash.split("/").map((part) => new URLSearchParams(`a=${part}`).get("a") ?? "");
  const [, wanted = "", argument = "", words = ""] = parts;
  name = PAGES.has(wanted) ? wanted : "overview";
  page = (PAGES.get(name) ?? overview)(argument);
  const before = scrolls.get(location.href);
  onDrawn = () => {
    if (before) scrollers().forEach((element, n) => element.scrollTo(before[n]?.[0] ?? 0, before[n]?.[1] ?? 0));
    else if (words && !reveal(page.element, words)) page.seek?.(words);
  };
  failure.hidden = true;
  byId("main").replaceChildren(failure, page.element);
  if (document.activeElement === document.body) byId("main").focus();
  refresh();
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
  else if (event.key === "n") ask("create", []);
  else if (event.key === "i") ask("mail", []);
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
setInterval(() => POLLED.includes(name) && !document.hidden && refresh(), POLL_MS);
route();
listen(refresh, drawTitle);
noteVisits(async () => {
  await prepareGreeting().catch((error) => toast(reason(error), true));
  if (name === "overview") refresh();
  else toast("Welcome back. The digest has what happened while you were away.");
});
