// SHARD, memory and the archive, and any other document that a link leads to.

/** @import { Page } from "./api.js" */
import { offer } from "./actions.js";
import { get } from "./api.js";
import { fill, h, markdown, reason } from "./dom.js";
import { address, empty, toolPanel } from "./parts.js";

/**
 * @typedef {{ title: string, lines: number, limit: ?number, path: string }} Note
 * @typedef {{ shard: ?Note, memory: Note[], archive: string[] }} Stats
 */

/**
 * @param {string} chosen
 * @returns {Page}
 */
export function memory(chosen) {
  const path = chosen || "SHARD.md";
  const [list, text] = [h("nav", { "aria-label": "Documents" }), h("div", "inset")];
  const add = offer({ verb: "remember", name: "Add a note" });
  const edit = (path === "SHARD.md" || path.startsWith("memory/")) && offer({ verb: "edit_document", name: "Edit" }, path);
  /** @param {string} to @param {string} title @param {string} note */
  const link = (to, title, note) =>
    h("a", { href: address("memory", to), "aria-current": to === path && "page" }, title, h("small", "muted", note));
  /** @param {Note} note */
  const topic = (note) => link(note.path, note.title, `${note.lines} / ${note.limit} lines`);
  return {
    element: h("div", "split", toolPanel("Memory", add, list), toolPanel(path, edit, text)),
    async refresh() {
      /** @type {Stats} */
      const stats = await get("memory");
      fill(list, stats, () => [
        stats.shard && topic(stats.shard),
        ...stats.memory.map(topic),
        ...[...stats.archive].reverse().map((old) => link(old, old.replace(/^archive\/|\.md$/g, ""), "archive")),
      ]);
      try {
        /** @type {{ html: string }} */
        const { html } = await get("document", { id: path });
        fill(text, html, () => markdown(html));
      } catch (error) {
        fill(text, null, () => empty(reason(error)));
      }
    },
  };
}
