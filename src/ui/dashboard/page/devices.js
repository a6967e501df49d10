// This machine's node and the devices that it knows.

/** @import { Page } from "./api.js" */
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { empty, panel, speaker, time } from "./parts.js";

/**
 * @typedef {{ name: string, agents: string[], online: boolean, address?: ?string,
 *   last_seen?: ?string }} Peer
 * @typedef {{ running: boolean, paused: boolean, name?: ?string, peers: Peer[],
 *   held: { path: string, reason: string }[], last_error: ?{ at: string, message: string } }} Status
 */

/** @returns {Page} */
export function devices() {
  const element = h("div", "narrow stack");
  return {
    element,
    async refresh(team) {
      /** @type {Status} */
      const node = await get("devices");
      /** @param {boolean} on @param {string} word */
      const state = (on, word) => h("span", on ? "state working" : "state", word);
      /** @param {Peer} peer */
      const row = (peer) =>
        h(
          "li",
          "need",
          h("b", {}, peer.name),
          h("span", "row", peer.agents.map((id) => speaker(team, id)), h("code", "muted", peer.address)),
          h("span", "row", !peer.online && time(peer.last_seen ?? null), state(peer.online, peer.online ? "online" : "offline")),
        );
      const none = "None yet. collab node invite prints what another machine needs to join.";
      const advice = node.running ? "" : "Start it with collab node start to sync with other machines.";
      const word = node.paused ? "node paused" : node.running ? "node running" : "node stopped";
      const own = state(node.running && !node.paused, word);
      const held = node.held.map(({ path, reason }) => h("li", "inset", h("code", {}, path), ` ${reason}`));
      fill(element, node, () => [
        panel("This device", h("div", "need", h("b", {}, node.name ?? "This machine"), h("span", "muted", advice), own)),
        held.length > 0 && panel("Not synced", h("ul", {}, held)),
        node.last_error && panel("Last error", h("p", "inset", time(node.last_error.at), ` ${node.last_error.message}`)),
        panel("Other devices", node.peers.length ? h("ul", {}, node.peers.map(row)) : empty(none)),
      ]);
    },
  };
}
