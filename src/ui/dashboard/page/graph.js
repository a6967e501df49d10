// Which tasks wait for which, left to right. The server chooses the tasks and their places.

/** @import { Card, Page, Team } from "./api.js" */
import { get } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { address, empty, speaker, statusTag } from "./parts.js";

/**
 * @typedef {{ card: Card, column: number, row: number }} Placed
 * @typedef {{ nodes: Placed[], edges: [number, number][], left_out: number }} Graph
 */

const [WIDTH, HEIGHT, ACROSS, DOWN] = [220, 84, 284, 108];

/**
 * @param {Placed} from
 * @param {Placed} to
 */
function arrow(from, to) {
  const [x1, y1] = [from.column * ACROSS + WIDTH, from.row * DOWN + HEIGHT / 2];
  const [x2, y2] = [to.column * ACROSS, to.row * DOWN + HEIGHT / 2];
  const bend = (ACROSS - WIDTH) / 2;
  // A long arrow runs in the gap between two rows, where no card hides it.
  const gap = y1 + (y2 >= y1 ? DOWN : -DOWN) / 2;
  /** @param {number} x @param {number} y @param {number} y3 */
  const step = (x, y, y3) => `C${x + bend},${y} ${x + bend},${y3} ${x + 2 * bend},${y3}`;
  const way =
    to.column === from.column + 1
      ? step(x1, y1, y2)
      : `${step(x1, y1, gap)} H${x2 - 2 * bend} ${step(x2 - 2 * bend, gap, y2)}`;
  const met = ["DONE", "CANCELLED"].includes(from.card.status);
  return svg("path", { class: met ? "edge met" : "edge", d: `M${x1},${y1} ${way} m-7,-4 l7,4 l-7,4` });
}

/**
 * @param {Team} team
 * @param {Graph} graph
 * @param {string} around
 */
function draw(team, { nodes, edges }, around) {
  const width = Math.max(...nodes.map(({ column }) => column)) * ACROSS + WIDTH;
  const height = (Math.max(...nodes.map(({ row }) => row)) + 1) * DOWN;
  const cards = nodes.map(({ card, column, row }) => {
    const element = h(
      "a",
      { class: `card ${card.status}`, href: address("task", card.path), title: card.title, "aria-current": card.id === around && "true" },
      h("span", "title", card.title),
      h("span", "row", statusTag(card.status), card.assignee && speaker(team, card.assignee)),
    );
    const [left, top] = [`${column * ACROSS}px`, `${row * DOWN}px`];
    Object.assign(element.style, { left, top, width: `${WIDTH}px`, height: `${HEIGHT}px` });
    return element;
  });
  const arrows = edges.map(([from, to]) => arrow(nodes[from], nodes[to]));
  return [svg("svg", { width, height, "aria-hidden": "true" }, arrows), ...cards];
}

/**
 * @param {string} id The task to show the surroundings of, if any.
 * @returns {Page}
 */
export function graph(id) {
  const [canvas, note] = [h("div", "canvas"), h("p", "muted")];
  let isCentred = false;
  const title = h("h1", {}, id ? `Dependencies around ${id}` : "Dependencies");
  return {
    element: h("div", "graph", h("div", "bar", title, note), h("div", "panel", canvas)),
    async refresh(team) {
      /** @type {Graph} */
      const found = await get("graph", { id });
      note.textContent = found.left_out
        ? `${found.left_out.toLocaleString()} more are left out; a task's page leads to the graph around it.`
        : "An arrow leads to the task that waits. It is dashed while the wait lasts.";
      const none = "No task depends on another. Say that one does with --depends-on.";
      fill(canvas, found, () => (found.nodes.length ? draw(team, found, id) : empty(none)));
      if (!isCentred) canvas.querySelector("[aria-current]")?.scrollIntoView({ block: "center", inline: "center" });
      isCentred = true;
    },
  };
}
