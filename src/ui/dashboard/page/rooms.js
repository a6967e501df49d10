// The rooms, and one of them as far back as the reader asks.

/** @import { Line, Offer, Page, Team } from "./api.js" */
import { offer } from "./actions.js";
import { get } from "./api.js";
import { button, fill, h, markdown, reason, reveal, toast } from "./dom.js";
import { address, empty, toolPanel } from "./parts.js";
import { composer, conversation } from "./talk.js";

/** @typedef {{ lines: Line[], earlier: number, html: string, turns: string, offers: Offer[] }} Transcript */

const STEP = 300;
/** @type {Transcript} */
const UNMADE = { lines: [], earlier: 0, html: "", turns: "", offers: [] };

/**
 * @param {string} name Empty for the room that was last spoken in.
 * @returns {Page}
 */
export function rooms(name) {
  const list = h("nav", { "aria-label": "Rooms" });
  const title = h("span");
  const tools = h("span", "row");
  const about = h("div", "context");
  const talk = conversation();
  const room = toolPanel(title, tools, about, talk.element);
  /** @type {ReturnType<typeof composer> | undefined} */
  let box;
  /** @type {Team} */
  let team;
  /** @type {?number} The entries after this one are shown. It never rises, so none vanishes. */
  let since = null;

  async function load() {
    const known = team.rooms.find((other) => other.name === name);
    if (known) since ??= Math.max(0, known.entries - STEP);
    /** @type {Transcript} */
    const shown = known ? await get("room", { id: name, since: `${since}` }) : UNMADE;
    const earlier = () => showSince(Math.max(0, (since ?? 0) - STEP));
    fill(tools, [shown.earlier, shown.offers], () => [
      shown.earlier > 0 && button(`Earlier (${shown.earlier})`, earlier, { "data-key": "earlier" }),
      ...shown.offers.map((one) => offer(one, name)),
    ]);
    fill(about, [shown.html, shown.turns], () => [
      shown.html && markdown(shown.html),
      shown.turns && h("p", "muted", shown.turns),
    ]);
    if (box) box.element.hidden = known?.open === false;
    talk.show(team, shown.lines);
  }

  /** @param {number} number */
  function showSince(number) {
    since = number;
    return load().catch((error) => toast(reason(error), true));
  }

  /** @param {Team["rooms"][number]} other */
  const link = (other) =>
    h(
      "a",
      { href: address("rooms", other.name), "aria-current": other.name === name && "page" },
      `#${other.name}`,
      h("small", "muted", other.open ? `${other.entries}` : "closed"),
    );
  return {
    element: h("div", "split rooms", toolPanel("Rooms", offer({ verb: "open_room", name: "New room" }), list), room),
    seek: (words) => showSince(0).then(() => reveal(room, words)),
    refresh(latest) {
      team = latest;
      name ||= team.room;
      title.textContent = `#${name}`;
      box ??= composer(name, talk.toEnd);
      if (!box.element.isConnected) room.append(box.element);
      box.show(team);
      fill(list, team.rooms, () => (team.rooms.length ? team.rooms.map(link) : empty("A post opens the first.")));
      return load();
    },
  };
}
