// The first page: what waits for the human, who is doing what, and what is being said.

/** @import { Member, Need, Page, Team } from "./api.js" */
import { offer } from "./actions.js";
import { drawGreeting } from "./digest.js";
import { fill, h } from "./dom.js";
import { address, addressOf, avatar, empty, panel, progress, speaker, time, toolPanel, words } from "./parts.js";
import { composer, conversation } from "./talk.js";

const CLAIMS = 6;

/** @param {Need} need */
function drawNeed({ kind, id, title, subject, offers }) {
  const href = addressOf(subject, id);
  // These are settled only on their own page, with what they are about in sight.
  const look = { conflict: "Compare", landed: "Review and accept" }[subject];
  const controls = [
    ...offers.map((one) => offer(one, id)),
    look && href && h("a", { class: "button", href }, look),
  ];
  const about = href ? h("a", { href }, title) : h("span", {}, title);
  return h("li", "need", h("span", `tag ${kind}`, kind), about, h("span", "row end", controls));
}

/**
 * @param {Team} team
 * @param {Member} member
 */
function drawMember(team, member) {
  const load = [member.tasks && `${member.tasks} open`, member.unread && `${member.unread} unread`];
  const facts = [member.role, member.place, ...load, member.usage].filter(Boolean).join(" · ");
  const claims = member.claims.slice(0, CLAIMS).map((path) => h("code", { class: "tag", title: "claimed" }, path));
  const objective = member.objective ?? member.task_title;
  const doing = member.task ? h("a", { href: address("task", member.task) }, objective) : objective && h("span", {}, objective);
  const more = member.claims.length > CLAIMS && h("small", "muted", `and ${member.claims.length - CLAIMS} more`);
  return h(
    "li",
    "member",
    avatar(team, member.id),
    h(
      "div",
      {},
      h("div", "row", speaker(team, member.id), h("small", "muted", facts)),
      h("div", "row", doing, claims, more),
    ),
    h("div", "presence", h("span", `state ${member.state}`, member.state), time(member.since)),
  );
}

/** @param {[string, number]} count */
function drawCount([status, count]) {
  const attributes = { class: `count ${status}`, href: address("board", status), "data-key": status };
  return h("a", attributes, h("b", {}, count.toLocaleString()), words(status));
}

/** @returns {Page} */
export function overview() {
  const summary = h("section", "panel summary");
  const away = h("div", "away");
  const steps = h("div", "steps");
  const needs = h("ul");
  const roster = h("ul");
  const talk = conversation();
  const box = composer(null, talk.toEnd);
  const team = toolPanel("Team", offer({ verb: "mail", name: "Write mail" }), roster);
  const left = h("div", "stack", away, summary, steps, panel("Needs you", needs), team);
  const element = h("div", "overview", left, panel("Conversation", talk.element, box.element));
  return {
    element,
    refresh(team) {
      const counts = team.counts.filter(([s, n]) => n > 0 || s !== "CANCELLED");
      fill(summary, [team.focus, team.batches, counts], () => [
        h("div", "bar", h("h1", {}, team.focus ?? team.project), offer({ verb: "create", name: "New task" })),
        ...team.batches.map(progress),
        h("div", "counts", counts.map(drawCount)),
      ]);
      drawGreeting(away, team);
      fill(steps, team.steps, () =>
        team.steps.length ? panel("What to do next", h("ol", "inset", team.steps.map((step) => h("li", {}, step)))) : null,
      );
      fill(needs, [team.needs, team.more_needs], () => [
        ...team.needs.map(drawNeed),
        team.more_needs > 0 && h("li", "empty", `${team.more_needs} more wait behind these.`),
        team.needs.length === 0 && h("li", "empty", "Nothing waits for you."),
      ]);
      fill(roster, team.agents, () =>
        team.agents.length
          ? team.agents.map((member) => drawMember(team, member))
          : h("li", {}, empty("No agents yet.")),
      );
      box.show(team);
      talk.show(team, team.conversation);
    },
  };
}
