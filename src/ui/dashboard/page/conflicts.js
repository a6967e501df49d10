// The conflicts, and the two texts of one side by side.

/** @import { Page } from "./api.js" */
import { ask } from "./actions.js";
import { get } from "./api.js";
import { button, fill, h, markdown } from "./dom.js";
import { address, empty, panel } from "./parts.js";

/**
 * @typedef {{ id: string, status: string, file: string, path: string }} Conflict
 * @typedef {{ text: string, differs: boolean }[]} Side
 * @typedef {Conflict & { places: { title: string, kept: Side, other: Side }[], has_other: boolean,
 *   draft: string, html: string }} Comparison
 */

/**
 * @param {string} name
 * @param {string} title
 * @param {Side} side
 */
function drawSide(name, title, side) {
  const pieces = side.map(({ text, differs }) => (differs ? h("mark", {}, text) : text));
  return h("div", `side ${name}`, h("h4", {}, title), h("pre", {}, pieces));
}

/** @param {Comparison} conflict */
function draw({ id, status, file, places, has_other, draft, html }) {
  /** @param {string} verb @param {string} take @param {string} label @param {string} [text] */
  const rule = (verb, take, label, text) =>
    button(verb, () => ask({ verb, about: file, label, text, action: { verb: take, id } }));
  const open = status === "open";
  return [
    h("div", "row", h("h1", {}, file), h("span", open ? "tag conflict" : "tag good", status), h("code", "muted", id)),
    ...places.map(({ title, kept, other }) =>
      h(
        "div",
        "sides",
        h("h3", {}, title),
        drawSide("kept", "Kept by the merge", kept),
        drawSide("other", "Set aside", other),
      ),
    ),
    html && markdown(html),
    open &&
      h(
        "div",
        "row",
        rule(has_other ? "Keep this text" : "Resolve", "keep", "Ruling (optional)"),
        has_other && rule("Take the other", "swap", "Ruling (optional)"),
        places.length > 0 && rule("Write a new text", "rewrite", "The text for the file", draft),
      ),
  ];
}

/**
 * @param {string} id Empty for the first.
 * @returns {Page}
 */
export function conflicts(id) {
  const [list, view] = [h("nav", { "aria-label": "Conflicts" }), h("section", "panel inset stack")];
  return {
    element: h("div", "split", panel("Conflicts", list), view),
    async refresh() {
      /** @type {Conflict[]} */
      const all = await get("conflicts");
      id ||= all[0]?.id ?? "";
      /** @param {Conflict} conflict */
      const link = (conflict) =>
        h(
          "a",
          {
            href: address("conflicts", conflict.id),
            "aria-current": [conflict.id, conflict.path].includes(id) && "page",
          },
          conflict.file,
          h("small", "muted", conflict.status),
        );
      fill(list, all, () => (all.length ? all.map(link) : empty("None.")));
      /** @type {?Comparison} */
      const shown = id ? await get("conflict", { id }) : null;
      const none = "When two edits change the same place, both texts appear here.";
      fill(view, shown, () => (shown ? draw(shown) : empty(none)));
    },
  };
}
