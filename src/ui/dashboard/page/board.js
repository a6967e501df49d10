// The tasks by status. The server filters, and sends one page of each column.

/** @import { Card, Page, Team } from "./api.js" */
import { get } from "./api.js";
import { button, fill, h, reason, toast } from "./dom.js";
import { card, progress, words } from "./parts.js";

/** @typedef {{ status: string, total: number, page: number, pages: number, cards: Card[] }} Column */

/** @type {Map<string, number>} Kept, like the filter, for the way back from a task. */
const pages = new Map();
let filter = "";

/** @returns {Page} */
export function board() {
  const label = "Filter by title, id, assignee or priority";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label });
  const [batches, columns] = [h("div", "batches"), h("div", "columns")];
  /** @type {Team} */
  let team;
  let asked = 0;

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
      `column ${status}`,
      h("h2", {}, words(status), h("span", "muted", total.toLocaleString())),
      count > 1 && h("div", "pager", turn("‹", "Previous", page - 1), place, turn("›", "Next", page + 1)),
      cards.map((task) => card(team, task)),
    );
  }

  async function load() {
    const turn = ++asked;
    /** @type {Column[]} */
    const all = await get("board", { filter, ...Object.fromEntries([...pages].map(([s, n]) => [s, `${n}`])) });
    const shown = all.filter(({ status, total }) => total > 0 || status !== "CANCELLED");
    if (turn === asked) fill(columns, shown, () => shown.map(draw));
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
  return {
    element: h("div", "board", h("div", "bar", input, batches), columns),
    refresh(latest) {
      team = latest;
      fill(batches, team.batches, () => team.batches.map(progress));
      return load();
    },
  };
}
