// The tasks by status. The server filters, and sends one page of each column.

/** @import { Card, Offer, Page, Team } from "./api.js" */
import { ask, offer } from "./actions.js";
import { get } from "./api.js";
import { button, fill, h, reason, toast } from "./dom.js";
import { address, card, progress, words } from "./parts.js";

/** @typedef {{ status: string, total: number, page: number, pages: number, cards: Card[] }} Column */

/** @type {Offer[]} What can be done to several tasks at once. */
const TOGETHER = [
  { verb: "assign", name: "Assign" },
  { verb: "prioritise", name: "Priority" },
  { verb: "unblock", name: "Unblock" },
  { verb: "cancel", name: "Cancel" },
  { verb: "reopen", name: "Reopen" },
];

/** @type {Map<string, number>} Kept, like the filter and the selection, for the way back from a task. */
const pages = new Map();
/** @type {Set<string>} */
const selected = new Set();
let filter = "";

/**
 * @param {string} only One status, or empty for all.
 * @returns {Page}
 */
export function board(only) {
  const label = "Filter by title, id, assignee or priority";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label });
  const batches = h("div", "batches");
  const tabs = h("nav", { class: "statuses row", "aria-label": "Statuses" });
  const together = h("div", "row together");
  const columns = h("div", only ? "columns single" : "columns");
  /** @type {Team} */
  let team;
  let asked = 0;

  function clearSelection() {
    selected.clear();
    for (const box of columns.querySelectorAll("input")) box.checked = false;
    drawTogether();
  }

  function drawTogether() {
    /** @param {Offer} one */
    const control = ({ verb, name }) => button(name, () => ask(verb, [...selected], { done: clearSelection }));
    const count = h("b", {}, `${selected.size} selected`);
    fill(together, selected.size, () => (selected.size ? [count, ...TOGETHER.map(control), button("Unselect", clearSelection)] : null));
  }

  /** @param {Card} task */
  function selectable(task) {
    const attributes = { type: "checkbox", "aria-label": `Select ${task.title}`, "data-key": `select ${task.path}` };
    const box = h("input", { ...attributes, checked: selected.has(task.path) });
    box.addEventListener("change", () => {
      if (box.checked) selected.add(task.path);
      else selected.delete(task.path);
      drawTogether();
    });
    return h("div", "selectable", card(team, task), box);
  }

  /** @param {Column} column */
  function draw({ status, total, page, pages: count, cards }) {
    /** @param {string} sign @param {string} name @param {number} to */
    const turn = (sign, name, to) =>
      button(sign, () => change(() => pages.set(status, to)), {
        disabled: to < 0 || to >= count,
        "aria-label": `${name} page of ${words(status)}`,
        "data-key": name + status,
      });
    const place = `${page + 1} / ${count}`;
    return h(
      "section",
      `column ${status}${total ? "" : " bare"}`,
      h("h2", {}, words(status), h("span", "muted", total.toLocaleString())),
      count > 1 && h("div", "pager", turn("‹", "Previous", page - 1), place, turn("›", "Next", page + 1)),
      cards.map(selectable),
    );
  }

  /** @param {string} status @param {string} name */
  const tab = (status, name) => h("a", { href: address("board", status), "aria-current": status === only && "page" }, name);

  async function load() {
    const turn = ++asked;
    /** @type {Column[]} */
    const all = await get("board", { filter, ...Object.fromEntries([...pages].map(([s, n]) => [s, `${n}`])) });
    if (turn !== asked) return;
    const shown = all.filter(({ status, total }) => (only ? status === only : total > 0 || status !== "CANCELLED"));
    fill(columns, shown, () => shown.map(draw));
    const counts = all.filter(({ total }) => total > 0).map(({ status, total }) => ({ status, total }));
    fill(tabs, counts, () => [tab("", "All"), ...counts.map(({ status, total }) => tab(status, `${words(status)} ${total}`))]);
  }

  /** @param {() => unknown} how */
  function change(how) {
    how();
    load().catch((error) => toast(reason(error), true));
  }

  input.value = filter;
  input.addEventListener("input", () => {
    filter = input.value;
    change(() => pages.clear());
  });
  drawTogether();
  const bar = h("div", "bar", h("div", "row", offer({ verb: "create", name: "New task" }), input), batches);
  return {
    element: h("div", "board", bar, h("div", "bar sticky", tabs, together), columns),
    refresh(latest) {
      team = latest;
      fill(batches, team.batches, () => team.batches.map(progress));
      return load();
    },
  };
}
