// Small pieces that several pages show.

/** @import { Batch, Card, Team } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";

/**
 * @param {string} page
 * @param {string} [argument]
 */
export function address(page, argument) {
  return argument ? `#/${page}/${encodeURIComponent(argument)}` : `#/${page}`;
}

/**
 * The page that shows what a need or a row of the digest is about, if one does.
 * @param {string} subject
 * @param {string} id
 */
export function addressOf(subject, id) {
  if (subject === "landed") return address("landed");
  const page = { task: "task", mail: "mail", conflict: "conflicts", room: "rooms", agent: "run", document: "memory" }[subject];
  return page ? address(page, id) : null;
}

/**
 * The page that shows a file of the tree.
 * @param {string} path
 */
export function addressOfFile(path) {
  if (path.startsWith("tasks/")) return address("task", path);
  if (path.startsWith("inbox/")) return address("mail", path);
  if (path.startsWith("conflicts/")) return address("conflicts", path);
  const room = /^rooms\/([^/]+)\.md$/.exec(path);
  return room ? address("rooms", room[1]) : address("memory", path);
}

/**
 * The class that gives a speaker its colour.
 * @param {Team} team
 * @param {string} name
 */
export function colour(team, name) {
  const member = team.agents.find(({ id }) => id.toLowerCase() === name.toLowerCase());
  return member ? `c${member.colour}` : name === "user" ? "human" : "stranger";
}

/**
 * @param {Team} team
 * @param {string} name
 */
export function speaker(team, name) {
  return h("b", `speaker ${colour(team, name)}`, name);
}

/**
 * @param {Team} team
 * @param {string} name
 */
export function avatar(team, name) {
  const initials = [...name].slice(0, /^[ -~]{2}/.test(name) ? 2 : 1).join("");
  return h("span", { class: `avatar ${colour(team, name)}`, "aria-hidden": "true" }, initials);
}

/**
 * A time in the reader's zone, with its date unless that is today.
 * @param {?string} text
 */
export function time(text) {
  if (!text) return null;
  const at = new Date(text);
  if (Number.isNaN(at.getTime())) return h("time", {}, text);
  const clock = at.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
  const today = at.toDateString() === new Date().toDateString();
  const day = today ? "" : `${at.toLocaleDateString([], { month: "short", day: "numeric" })} `;
  return h("time", { datetime: text, title: at.toLocaleString() }, day + clock);
}

/** @param {string} status */
export function words(status) {
  return status.charAt(0) + status.slice(1).toLowerCase().replace("_", " ");
}

/** @param {string} status */
export function statusTag(status) {
  return h("span", `tag status ${status}`, words(status));
}

/**
 * @param {Child | Child[]} title
 * @param {(Child | Child[])[]} children
 */
export function panel(title, ...children) {
  return h("section", "panel", h("h2", {}, title), ...children);
}

/**
 * A panel with buttons beside its title.
 * @param {Child} title
 * @param {Child | Child[]} tools
 * @param {(Child | Child[])[]} children
 */
export function toolPanel(title, tools, ...children) {
  return h("section", "panel", h("div", "tools", h("h2", {}, title), h("span", "row end", tools)), ...children);
}

/** @param {string} text */
export function empty(text) {
  return h("p", "empty", text);
}

/** @param {Batch} batch */
export function progress({ title, done, total, cancelled, percent }) {
  const apart = cancelled ? `, ${cancelled} cancelled` : "";
  return h(
    "div",
    "batch",
    h("b", {}, title),
    h("span", "muted", `${done} of ${total} done${apart}`),
    h("progress", { max: 100, value: percent, "aria-label": title }),
    h("b", {}, `${percent}%`),
  );
}

/**
 * @param {Team} team
 * @param {Card} task
 * @param {boolean} [hasStatus] For a card that is not in the column of its status.
 */
export function card(team, task, hasStatus = false) {
  const approved = task.status === "REVIEW" && task.approvals.length > 0;
  return h(
    "a",
    { class: `card ${task.status}`, href: address("task", task.path) },
    h("span", "title", task.title),
    h(
      "span",
      "row",
      hasStatus && statusTag(task.status),
      h("span", `tag ${task.priority}`, task.priority),
      task.assignee && speaker(team, task.assignee),
      (approved || task.is_landed) && h("span", "tag good", task.is_landed ? "landed" : "approved"),
      task.waits > 0 && h("span", "tag", `waits for ${task.waits}`),
    ),
    h("code", "muted", task.id),
  );
}
