// The first page: what waits for the human, who is doing what, and what is being said.

/** @import { Member, Need, Page, Team } from "./api.js" */
import { answer, ask, verdicts } from "./actions.js";
import { button, fill, h } from "./dom.js";
import { address, avatar, empty, panel, progress, speaker, time, words } from "./parts.js";
import { composer, conversation } from "./talk.js";

const CLAIMS = 6;

/** @param {Need} need */
function drawNeed(need) {
  const { kind, id, title } = need;
  const key = { "data-key": `${kind} ${id}` };
  /** @param {Node} about @param {Node[]} controls */
  const row = (about, ...controls) =>
    h("li", "need", h("span", `tag ${kind}`, kind), about, h("span", "row end", controls));
  /** @param {string} page */
  const link = (page) => h("a", { href: address(page, id) }, title);
  const text = h("span", {}, title);
  switch (kind) {
    case "confirm":
    case "review":
      return row(link("task"), ...verdicts(need));
    case "question":
      return row(text, button("Answer", () => answer(id), key));
    case "conflict":
      return row(text, h("a", { class: "button", href: address("conflicts", id) }, "Compare"));
    case "claim": {
      const clear = () => ask({ verb: "Clear", about: title, action: { verb: "clear", id } });
      return row(text, button("Clear", clear, key));
    }
    case "waiting":
    case "limited":
    case "offline":
    case "unreachable":
      return row(text);
    default:
      return row(link("task"));
  }
}

/**
 * @param {Team} team
 * @param {Member} member
 */
function drawMember(team, member) {
  const load = [member.tasks && `${member.tasks} open`, member.unread && `${member.unread} unread`];
  const facts = [member.role, member.place, ...load].filter(Boolean).join(" · ");
  const claims = member.claims.slice(0, CLAIMS).map((path) => h("code", { class: "tag", title: "claimed" }, path));
  const more = member.claims.length > CLAIMS && h("small", "muted", `and ${member.claims.length - CLAIMS} more`);
  return h(
    "li",
    "member",
    avatar(team, member.id),
    h(
      "div",
      {},
      h("div", "row", speaker(team, member.id), h("small", "muted", facts)),
      h("div", "row", member.objective && h("span", {}, member.objective), claims, more),
    ),
    h("div", "presence", h("span", `state ${member.state}`, member.state), time(member.since)),
  );
}

/** @param {[string, number]} count */
function drawCount([status, count]) {
  const attributes = { class: `count ${status}`, href: address("board"), "data-key": status };
  return h("a", attributes, h("b", {}, count.toLocaleString()), words(status));
}

/** @returns {Page} */
export function overview() {
  const [summary, needs, roster] = [h("section", "panel summary"), h("ul"), h("ul")];
  const talk = conversation();
  const box = composer(null, talk.toEnd);
  const left = h("div", "stack", summary, panel("Needs you", needs), panel("Team", roster));
  const element = h("div", "overview", left, panel("Conversation", talk.element, box.element));
  return {
    element,
    refresh(team) {
      const counts = team.counts.filter(([s, n]) => n > 0 || s !== "CANCELLED");
      fill(summary, [team.focus, team.batches, counts], () => [
        h("h1", {}, team.focus ?? team.project),
        ...team.batches.map(progress),
        h("div", "counts", counts.map(drawCount)),
      ]);
      fill(needs, [team.needs, team.more_needs], () => [
        ...team.needs.map(drawNeed),
        team.more_needs > 0 && h("li", "empty", `${team.more_needs} more wait behind these.`),
        team.needs.length === 0 && h("li", "empty", "Nothing waits for you."),
      ]);
      fill(roster, team.agents, () =>
        team.agents.length
          ? team.agents.map((member) => drawMember(team, member))
          : h("li", {}, empty("No agents yet: run collab setup.")),
      );
      box.show(team);
      talk.show(team, team.conversation);
    },
  };
}
