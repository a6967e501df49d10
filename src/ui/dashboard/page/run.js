// The work as it runs: each agent's state and usage, one agent's turn, what is landing, and overlaps.

/** @import { Card, Member, Page, Team } from "./api.js" */
import { get } from "./api.js";
import { fill, h, reason } from "./dom.js";
import { address, avatar, empty, panel, speaker, time, toolPanel } from "./parts.js";

/**
 * @typedef {{ agent: string, title: string, state: string, is_running: boolean, log: string }} Turn
 * @typedef {{ checking: ?{ subject: string, since: string }, approved: Card[], landed: Card[],
 *   turns: Turn[] }} Run
 * @typedef {{ found: { place: string, agents: string[], reason: string }[], remarks: string[] }} Overlaps
 */

/** Git has to merge every checkout with every other to find them. */
const BETWEEN_OVERLAPS_MS = 20000;
const NEARLY_FULL_PERCENT = 80;

/**
 * @param {string} name
 * @param {number} percent
 */
function gauge(name, percent) {
  const bar = h("progress", { max: 100, value: percent, "aria-label": name });
  return h("span", percent >= NEARLY_FULL_PERCENT ? "gauge full" : "gauge", h("small", "muted", name), bar, h("small", {}, `${percent}%`));
}

/**
 * @param {Team} team
 * @param {Member} member
 * @param {boolean} isChosen
 */
function drawAgent(team, member, isChosen) {
  const { id, state, task, task_title: title, objective, figures } = member;
  const name = h("a", { href: address("run", id), "aria-current": isChosen && "true" }, speaker(team, id));
  const cost = figures.cost_usd === null ? h("small", "muted", "cost unknown") : h("b", {}, `$${figures.cost_usd.toFixed(2)}`);
  const gauges = [
    figures.context_percent === null ? h("small", "muted", "context unknown") : gauge("context", figures.context_percent),
    ...(figures.limits ?? []).map((quota) => gauge(quota.window, quota.used_percent)),
  ];
  return h(
    "li",
    isChosen ? "member chosen" : "member",
    avatar(team, id),
    h(
      "div",
      {},
      h("div", "row", name, h("small", "muted", figures.model)),
      h("div", "row", task && h("a", { href: address("task", task) }, title), objective !== title && h("span", "muted", objective)),
      h("div", "row gauges", gauges),
    ),
    h("div", "presence", h("span", `state ${state}`, state), cost),
  );
}

/**
 * @param {Team} team
 * @param {Run} run
 */
function drawLanding(team, { checking, approved, landed }) {
  /** @param {string} stage @param {Card} task */
  const row = (stage, task) =>
    h("li", "need", h("span", `tag ${stage}`, stage), h("a", { href: address("task", task.path) }, task.title), task.assignee && speaker(team, task.assignee));
  const rows = [
    ...(checking ? [h("li", "need", h("span", "tag warn", "checking"), h("span", {}, checking.subject), time(checking.since))] : []),
    ...approved.map((task) => row("approved", task)),
    ...landed.map((task) => row("landed", task)),
  ];
  const review = landed.length > 0 && h("a", { class: "button", href: address("landed") }, "Review and accept");
  return toolPanel("Landing", review, rows.length ? h("ul", {}, rows) : empty("Nothing is on its way to the main line."));
}

/** @param {Overlaps} overlaps */
function drawOverlaps({ found, remarks }) {
  const rows = found.map(({ place, agents, reason }) =>
    h("li", "inset row", h("code", "tag warn", place), h("b", {}, agents.join(" and ")), h("span", "muted", reason)),
  );
  return [rows.length ? h("ul", {}, rows) : empty("No overlap was found."), ...remarks.map(empty)];
}

/**
 * @param {string} wanted The agent whose turn is followed; by default the first that is in one.
 * @returns {Page}
 */
export function run(wanted) {
  const agents = h("ul");
  const landing = h("div");
  const overlaps = h("div", {}, empty("Comparing the checkouts…"));
  const title = h("span");
  const log = h("div", { class: "log turn", role: "log", tabindex: 0, "aria-label": "Steps of the turn" });
  const left = h("div", "stack", panel("Agents", agents), landing, panel("Overlaps", overlaps));
  let chosen = wanted;
  let compared = -Infinity;

  async function compare() {
    compared = Infinity;
    try {
      /** @type {Overlaps} */
      const answer = await get("overlaps");
      fill(overlaps, answer, () => drawOverlaps(answer));
    } catch (error) {
      fill(overlaps, reason(error), () => empty(`They cannot be compared: ${reason(error)}`));
    }
    compared = Date.now();
  }

  /** @param {Turn | undefined} turn */
  async function follow(turn) {
    /** @type {{ at: string, text: string }[]} */
    const steps = turn ? await get("steps", { id: turn.agent }) : [];
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    const top = log.scrollTop;
    title.textContent = turn ? `${turn.agent}: ${turn.title}` : "Turn";
    fill(log, [chosen, turn, steps], () => {
      if (!turn) return empty(`${chosen || "Nobody"} has had ${chosen ? "no" : "a"} turn under collab run on this machine.`);
      return [
        h("p", "muted", h("small", {}, `The whole log is ${turn.log}`)),
        ...steps.map(({ at, text }) => h("div", "step", time(at), h("pre", {}, text))),
        h("p", turn.is_running ? "state working" : "state", turn.state),
      ];
    });
    log.scrollTop = isAtEnd ? log.scrollHeight : top;
  }

  return {
    element: h("div", "overview", left, panel(title, h("div", "talk", log))),
    async refresh(team) {
      if (Date.now() - compared > BETWEEN_OVERLAPS_MS) compare();
      /** @type {Run} */
      const now = await get("run");
      chosen ||= (now.turns.find((turn) => turn.is_running) ?? now.turns[0])?.agent ?? "";
      fill(agents, [team.agents, chosen], () =>
        team.agents.length ? team.agents.map((member) => drawAgent(team, member, member.id === chosen)) : h("li", {}, empty("No agents yet.")),
      );
      fill(landing, [now.checking, now.approved, now.landed], () => drawLanding(team, now));
      await follow(now.turns.find((turn) => turn.agent === chosen));
    },
  };
}
