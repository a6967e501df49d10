// One message with its sender, and the rest of its thread.

/** @import { Offer, Page } from "./api.js" */
import { offer } from "./actions.js";
import { get } from "./api.js";
import { fill, h, markdown } from "./dom.js";
import { toolPanel } from "./parts.js";

/**
 * @param {string} id
 * @returns {Page}
 */
export function mail(id) {
  const element = h("div", "narrow");
  return {
    element,
    async refresh() {
      /** @type {{ html: string, offers: Offer[] }} */
      const thread = await get("question", { id });
      const tools = () => thread.offers.map((one) => offer(one, id));
      fill(element, thread, () => toolPanel("Mail", tools(), h("div", "inset", markdown(thread.html))));
    },
  };
}
