// Hits across SHARD, memory, tasks, rooms, conflicts and mail.

/** @import { Page } from "./api.js" */
import { get } from "./api.js";
import { button, fill, h, reason, toast } from "./dom.js";
import { addressOfFile, empty, panel } from "./parts.js";

/** @typedef {{ path: string, title: string, snippet: string, byline: ?string }} Hit */

const STEP = 50;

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
  const draw = ({ path, title, snippet, byline }) =>
    h(
      "li",
      "inset",
      h(
        "div",
        "row",
        h("a", { href: `${addressOfFile(path)}/${encodeURIComponent(words)}` }, marked(title)),
        byline ? h("span", "muted", byline) : h("code", "muted", path),
      ),
      h("p", {}, marked(snippet)),
    );
  let limit = STEP;
  async function refresh() {
    /** @type {{ hits: Hit[], more: number, warnings: string[] }} */
    const found = await get("search", { id: words, limit: `${limit}` });
    const showMore = () => {
      limit += STEP;
      refresh().catch((error) => toast(reason(error), true));
    };
    fill(list, found, () => [
      ...found.warnings.map((warning) => h("li", "banner", warning)),
      ...found.hits.map(draw),
      found.hits.length === 0 && h("li", {}, empty("Nothing matches.")),
      found.more > 0 && h("li", "inset", button(`Show more (${found.more} left)`, showMore, { "data-key": "more" })),
    ]);
  }
  return { element: h("div", "narrow", panel(`Search for “${words}”`, list)), refresh };
}
