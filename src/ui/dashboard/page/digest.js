// What happened while the human was away: a page of its own, and a panel that greets them.

/** @import { Page, Team } from "./api.js" */
import { get } from "./api.js";
import { button, fill, h } from "./dom.js";
import { address, addressOf, empty, speaker, time, toolPanel } from "./parts.js";

/**
 * @typedef {{ subject: string, id: string, title: string, by: ?string, at: ?string, note: string }} Row
 * @typedef {{ since: string, spent: string, sections: { title: string, total: number, rows: Row[] }[] }} Digest
 */

const ROWS_IN_GREETING = 3;
/** @type {?Digest} Kept from the end of an absence until the human closes it. */
let greeting = null;

/**
 * @param {Team} team
 * @param {Digest} digest
 * @param {number} most How many rows of a section are shown.
 * @param {Node[]} tools
 */
function draw(team, { since, spent, sections }, most, tools) {
  /** @param {Row} row */
  const drawRow = ({ subject, id, title, by, at, note }) =>
    h(
      "li",
      "happened",
      h("div", "row", h("a", { href: addressOf(subject, id) ?? "" }, title), by && speaker(team, by), h("span", "muted", note)),
      time(at),
    );
  const parts = sections.map(({ title, total, rows }) => {
    const shown = rows.slice(0, most);
    const more = total > shown.length && h("li", "muted", `and ${total - shown.length} earlier`);
    return h("li", "chapter", h("h3", `tag ${title.toLowerCase()}`, `${title} ${total}`), h("ul", {}, shown.map(drawRow), more));
  });
  return toolPanel(
    h("span", {}, "While you were away", h("small", "muted", "since ", time(since))),
    tools,
    h(
      "ul",
      {},
      parts,
      parts.length === 0 && h("li", {}, empty("Nothing was landed, finished, returned, blocked, decided or asked.")),
      h("li", "chapter", h("h3", "tag", "Spent"), h("span", {}, spent, h("span", "muted", " on this machine"))),
    ),
  );
}

/** Reads the digest that the overview is to open with. */
export async function prepareGreeting() {
  greeting = await get("digest");
}

/**
 * @param {HTMLElement} region
 * @param {Team} team
 */
export function drawGreeting(region, team) {
  function close() {
    greeting = null;
    drawGreeting(region, team);
  }
  const tools = () => [h("a", { class: "button", href: address("digest") }, "All of it"), button("Close", close)];
  fill(region, greeting, () => greeting && draw(team, greeting, ROWS_IN_GREETING, tools()));
}

/** @returns {Page} */
export function digest() {
  const element = h("div", "narrow");
  let isRead = false;
  return {
    element,
    // It looks back, so it holds still under the reader.
    async refresh(team) {
      if (isRead) return;
      element.replaceChildren(draw(team, await get("digest"), Infinity, []));
      isRead = true;
    },
  };
}
