// The rooms, and the end of one of them.

/** @import { Line, Page } from "./api.js" */
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { address, empty, panel } from "./parts.js";
import { composer, conversation } from "./talk.js";

/**
 * @param {string} name Empty for the room that was last spoken in.
 * @returns {Page}
 */
export function rooms(name) {
  const [list, title] = [h("nav", { "aria-label": "Rooms" }), h("span")];
  const talk = conversation();
  const room = panel(title, talk.element);
  /** @type {ReturnType<typeof composer> | undefined} */
  let box;
  return {
    element: h("div", "split rooms", panel("Rooms", list), room),
    async refresh(team) {
      name ||= team.room;
      box ??= composer(name, talk.toEnd);
      if (!box.element.isConnected) room.append(box.element);
      box.show(team);
      const links = () =>
        team.rooms.map((other) =>
          h(
            "a",
            { href: address("rooms", other.name), "aria-current": other.name === name && "page" },
            `#${other.name}`,
            h("small", "muted", other.open ? `${other.entries}` : "closed"),
          ),
        );
      fill(list, team.rooms, () => (team.rooms.length ? links() : empty("A post opens the first.")));
      const known = team.rooms.find((other) => other.name === name);
      /** @type {Line[]} */
      const lines = known ? await get("room", { id: name }) : [];
      const part = known && known.entries > lines.length ? ` · the last ${lines.length} entries` : "";
      title.textContent = `#${name}${part}`;
      talk.show(team, lines);
    },
  };
}
