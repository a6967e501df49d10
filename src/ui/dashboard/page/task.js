// One task: its text, its changes and their check, its neighbours, its progress log and the kept revisions of its file.

/** @import { Card, Line, Offer, Page, Team } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Diff } from "./diff.js" */
import { offer } from "./actions.js";
import { get } from "./api.js";
import { drawDiff, notesOn } from "./diff.js";
import { button, fill, h, markdown, reason } from "./dom.js";
import { address, card, empty, panel, speaker, statusTag, time } from "./parts.js";

/**
 * @typedef {{ rev: string, at: string, by: string, event: string, diff: string }} Revision
 * @typedef {{ card: Card, reviewer: string, created_at: ?string, deadline: ?string, html: string,
 *   log: Line[], revisions: Revision[], offers: Offer[], commit: ?string, files: string[],
 *   pull_requests: string[], check: ?{ passed: boolean, html: string }, dropped_criteria: ?string,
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

/** @param {string} text */
function pullRequest(text) {
  const link = /^https?:\/\//i.test(text) && h("a", { href: text, rel: "noreferrer" }, text);
  return h("p", {}, link || text);
}

/** @param {NonNullable<Detail["check"]>} check */
function drawCheck({ passed, html }) {
  const summary = h("summary", {}, h("b", {}, "Check "), h("span", passed ? "tag good" : "tag conflict", passed ? "passed" : "failed"));
  return h("details", { class: "panel inset check", open: !passed }, summary, markdown(html));
}

/**
 * @param {Team} team
 * @param {Detail} detail
 * @param {HTMLElement} changes
 * @param {Node[]} controls
 */
function draw(team, detail, changes, controls) {
  const task = detail.card;
  /** @param {string} name @param {Child} value */
  const fact = (name, value) => (value ? [h("dt", {}, name), h("dd", {}, value)] : []);
  /** @param {string} title @param {Card[]} tasks */
  const neighbours = (title, tasks) =>
    tasks.length > 0 && panel(title, h("div", "stack inset", tasks.map((other) => card(team, other, true))));
  const rows = detail.log.map(({ at, from, status, html }) =>
    h("li", "logged", time(at) ?? h("span"), speaker(team, from), h("div", "row", status && statusTag(status), markdown(html))),
  );
  const linked = detail.before.length + detail.after.length > 0;
  return [
    h(
      "div",
      "bar",
      h("div", {}, h("div", "row", statusTag(task.status), h("code", "muted", task.id)), h("h1", {}, task.title)),
      h("div", "row end", task.is_landed && h("a", { class: "button", href: address("landed") }, "Review and accept"), controls),
    ),
    h(
      "div",
      "stack",
      h("section", "panel", detail.html ? h("div", "inset", markdown(detail.html)) : empty("No description.")),
      detail.dropped_criteria && h("p", "banner", detail.dropped_criteria),
      detail.check && drawCheck(detail.check),
      changes,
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
        fact("Commit", detail.commit && h("code", {}, detail.commit.slice(0, 12))),
        fact("Pull request", detail.pull_requests.length > 0 && h("div", {}, detail.pull_requests.map(pullRequest))),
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
  const changes = h("section", { class: "panel changes", hidden: true });
  const newer = h("div");
  /** @type {?string} The commit whose changes are on the page; empty for none. Only the reader moves it on. */
  let shown = null;
  let work = -1;

  /** @param {Detail} detail */
  async function loadChanges(detail) {
    const { card, files } = detail;
    /** @type {Diff} */
    const diff = await get("diff", { id: card.id }).catch((error) => ({ commit: detail.commit, files: [], remark: reason(error) }));
    const commit = diff.commit ?? "";
    shown = commit;
    fill(newer, null, () => null);
    const notes = card.status === "REVIEW" ? notesOn(card.id, commit) : null;
    const names = diff.files.length ? [] : files.map((file) => h("li", "inset", h("code", {}, file)));
    const hint = notes && diff.files.length > 0 && h("small", "muted", " A line’s number adds a note for Return.");
    const title = h("h2", {}, diff.commit ? `Changes at ${diff.commit.slice(0, 12)}` : "Changes", hint);
    changes.replaceChildren(h("div", {}, newer, title, drawDiff(diff, notes), h("ul", {}, names)));
    changes.hidden = !commit && !diff.files.length && !names.length;
  }

  /** @param {Detail} detail */
  function controls({ card, offers }) {
    return offers.map((one) => offer(one, card.path, () => ({ seen: shown })));
  }

  return {
    element,
    async refresh(team) {
      if (team.work === work) return;
      /** @type {Detail} */
      const detail = await get("task", { id });
      work = team.work;
      fill(element, detail, () => draw(team, detail, changes, controls(detail)));
      if (shown === null || (detail.commit && changes.hidden)) await loadChanges(detail);
      const isOld = Boolean(detail.commit) && detail.commit !== shown;
      const show = () => button("Show it", () => loadChanges(detail));
      fill(newer, isOld ? detail.commit : null, () => isOld && h("p", "banner row", "A newer commit has been handed off.", show()));
    },
  };
}
