// Hits across memory, tasks, rooms and mail.

/** @import { Page } from "./api.js" */
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { addressOfFile, empty, panel } from "./parts.js";

/** @typedef {{ path: string, title: string, snippet: string }} Hit */

/**
 * @param {string} words
 * @returns {Page}
 */
export function search(words) {
  const list = h("ul");
  const escaped = words.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${escaped.join("|")})`, "i");
  /** @param {string} text */
  const marked = (text) => text.split(pattern).map((part, n) => (n % 2 ? h("mark", {}, part) : part));
  /** @param {Hit} hit */
  const draw = ({ path, title, snippet }) =>
    h(
      "li",
      "inset",
      h("div", "row", h("a", { href: addressOfFile(path) }, marked(title)), h("code", "muted", path)),
      h("p", {}, marked(snippet)),
    );
  return {
    element: h("div", "narrow", panel(`Search for “${words}”`, list)),
    async refresh() {
      /** @type {Hit[]} */
      const hits = await get("search", { id: words });
      fill(list, hits, () => (hits.length ? hits.map(draw) : h("li", {}, empty("Nothing matches."))));
    },
  };
}
