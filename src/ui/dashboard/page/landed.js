// What has landed on the team branch, with its changes, and the human's word on it.

/** @import { Page } from "./api.js" */
/** @import { Diff } from "./diff.js" */
import { offer } from "./actions.js";
import { get } from "./api.js";
import { drawDiff } from "./diff.js";
import { button, fill, h } from "./dom.js";
import { address, empty, panel } from "./parts.js";

/**
 * @typedef {{ target: string, remarks: string[], diff: Diff,
 *   tasks: { id: string, title: string, byline: string }[] }} Landed
 */

/** @returns {Page} */
export function landed() {
  const newer = h("div", "newer");
  const content = h("div", "stack");
  /** @type {?Landed} What is on the page. Only the reader moves it on, or their accepting it. */
  let shown = null;
  let work = -1;

  /** @param {Landed} plan */
  function show(plan) {
    shown = plan;
    const { target, tasks, remarks, diff } = plan;
    const leave = () => (location.hash = address("overview"));
    const accept = diff.commit && offer({ verb: "accept", name: "Accept" }, "", () => ({ seen: diff.commit, done: leave }));
    const rows = tasks.map(({ id, title, byline }) =>
      h("li", "inset row", h("a", { href: address("task", id) }, title), h("span", "muted", byline)),
    );
    fill(newer, null, () => null);
    fill(content, plan, () => [
      h("div", "bar", h("h1", {}, `Accept into ${target}`), accept),
      ...remarks.map((remark) => h("p", "banner", remark)),
      panel("Landed on the team branch", diff.commit ? h("ul", {}, rows) : empty("Nothing is ready to be accepted.")),
      diff.commit && h("section", "panel changes", h("h2", {}, `Changes at ${diff.commit.slice(0, 12)}`), drawDiff(diff, null)),
    ]);
  }

  return {
    element: h("div", "narrow stack", newer, content),
    async refresh(team) {
      if (team.work === work) return;
      /** @type {Landed} */
      const plan = await get("landed");
      work = team.work;
      if (!shown?.diff.commit || shown.diff.commit === plan.diff.commit) return show(plan);
      fill(newer, plan, () => h("p", "banner row", "The team branch has changed since this was shown.", button("Show it", () => show(plan))));
    },
  };
}
