// One task: its text, its neighbours, its progress log and the kept revisions of its file.

/** @import { Card, Line, Page, Team } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { ask, verdicts } from "./actions.js";
import { get } from "./api.js";
import { button, fill, h, markdown } from "./dom.js";
import { address, card, empty, panel, speaker, statusTag, time } from "./parts.js";

/**
 * @typedef {{ rev: string, at: string, by: string, event: string, diff: string }} Revision
 * @typedef {{ card: Card, reviewer: string, created_at: ?string, deadline: ?string, html: string,
 *   log: Line[], revisions: Revision[],
 *   papers: { title: string, html: string }[], before: Card[], after: Card[] }} Detail
 */

/** @param {Revision} revision */
function drawRevision({ rev, at, by, event, diff }) {
  /** @param {string} text */
  const line = (text) => h("span", { "+": "added", "-": "removed" }[text.charAt(0)] ?? "", `${text}\n`);
  return h(
    "details",
    {},
    h("summary", {}, h("code", {}, rev), ` ${event} by ${by} `, time(at)),
    h("pre", "diff", diff.trimEnd().split("\n").map(line)),
  );
}

/**
 * @param {Team} team
 * @param {Detail} detail
 */
function draw(team, detail) {
  const task = detail.card;
  /** @param {string} name @param {Child} value */
  const fact = (name, value) => (value ? [h("dt", {}, name), h("dd", {}, value)] : []);
  /** @param {string} title @param {Card[]} tasks */
  const neighbours = (title, tasks) =>
    tasks.length > 0 && panel(title, h("div", "stack inset", tasks.map((other) => card(team, other))));
  const action = { verb: "comment", id: task.path };
  const comment = () => ask({ verb: "Comment", about: task.title, label: "Text", required: true, action });
  const rows = detail.log.map(({ at, from, status, html }) =>
    h("li", "logged", time(at) ?? h("span"), speaker(team, from), h("div", "row", status && statusTag(status), markdown(html))),
  );
  const linked = detail.before.length + detail.after.length > 0;
  return [
    h(
      "div",
      "bar",
      h("div", {}, h("div", "row", statusTag(task.status), h("code", "muted", task.id)), h("h1", {}, task.title)),
      h("div", "row end", ...(task.status === "REVIEW" ? verdicts(task) : []), button("Comment", comment)),
    ),
    h(
      "div",
      "stack",
      h("section", "panel", detail.html ? h("div", "inset", markdown(detail.html)) : empty("No description.")),
      detail.papers.map(({ title, html }) => panel(title, html && h("div", "inset", markdown(html)))),
      panel("Progress", rows.length ? h("ul", {}, rows) : empty("Nothing is logged.")),
      panel("History of the file", h("div", "inset", detail.revisions.map(drawRevision))),
    ),
    h(
      "div",
      "stack",
      h(
        "dl",
        "panel inset",
        fact("Assignee", task.assignee ? speaker(team, task.assignee) : "nobody"),
        fact("Reviewer", speaker(team, detail.reviewer)),
        fact("Approved by", task.approvals.join(", ")),
        fact("Priority", h("span", `tag ${task.priority}`, task.priority)),
        fact("Created", time(detail.created_at)),
        fact("Deadline", detail.deadline),
        fact("File", h("code", {}, task.path)),
        fact("Graph", linked && h("a", { href: address("graph", task.id) }, "Around this task")),
      ),
      neighbours("Depends on", detail.before),
      neighbours("Needed by", detail.after),
    ),
  ];
}

/**
 * @param {string} id
 * @returns {Page}
 */
export function task(id) {
  const element = h("div", "detail");
  return {
    element,
    async refresh(team) {
      /** @type {Detail} */
      const detail = await get("task", { id });
      fill(element, detail, () => draw(team, detail));
    },
  };
}
