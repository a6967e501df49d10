// The conflicts, and the two texts of one side by side.

/** @import { Offer, Page } from "./api.js" */
import { offer } from "./actions.js";
import { get } from "./api.js";
import { fill, h, markdown } from "./dom.js";
import { address, empty, panel, time } from "./parts.js";

/**
 * @typedef {{ id: string, status: string, file: string, path: string, created_at: ?string,
 *   summary: string }} Conflict
 * @typedef {{ text: string, differs: boolean }[]} Side
 * @typedef {{ title: string, kept: Side, other: Side, kept_title: string, other_title: string }} Place
 * @typedef {Conflict & { places: Place[], offers: Offer[], html: string }} Comparison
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
function draw({ id, status, file, places, offers, html }) {
  const open = status === "open";
  return [
    h("div", "row", h("h1", {}, file), h("span", open ? "tag conflict" : "tag good", status), h("code", "muted", id)),
    ...places.map(({ title, kept, other, kept_title, other_title }) =>
      h(
        "div",
        "sides",
        h("h3", {}, title),
        drawSide("kept", kept_title, kept),
        drawSide("other", other_title, other),
      ),
    ),
    html && markdown(html),
    h("div", "row", offers.map((one) => offer(one, id))),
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
          h("span", "stack tight", conflict.file, h("small", "muted", conflict.summary), time(conflict.created_at)),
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
