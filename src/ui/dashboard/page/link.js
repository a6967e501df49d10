// The link to the server: hearing of changes, and saying truthfully whether it is alive.

import { get, RESTARTED } from "./api.js";
import { byId, h, reason } from "./dom.js";

/** The server sends a pulse every 3 seconds. */
const SILENCE_MS = 10000;
const HIDDEN_POLL_MS = 4000;

/**
 * @param {() => void} changed Called when the tree may have changed.
 * @param {(waiting: number) => void} counted Called instead while the tab is hidden.
 */
export function listen(changed, counted) {
  /** @type {EventSource | undefined} */
  let events;
  let watchdog = 0;
  /** @param {string} state @param {string} word @param {string} [advice] */
  function say(state, word, advice = "") {
    if (byId("link").textContent !== word) byId("link").replaceChildren(h("span", `state ${state}`, word));
    byId("offline").textContent = advice;
    byId("offline").hidden = !advice;
  }
  function heard() {
    say("working", "live");
    clearTimeout(watchdog);
    const advice = "The dashboard has stopped answering, so what you see may be out of date.";
    watchdog = setTimeout(() => say("quiet", "not answering", advice), SILENCE_MS);
  }
  async function broken() {
    clearTimeout(watchdog);
    const why = await get("waiting").then(() => "", reason);
    if (why) say("quiet", why === RESTARTED ? "restarted" : "disconnected", why);
  }
  /** A hidden tab lets go of its stream, since a browser opens only six to one server. */
  function connect() {
    events?.close();
    clearTimeout(watchdog);
    if (document.hidden) return;
    events = new EventSource("api/events");
    events.addEventListener("pulse", heard);
    events.addEventListener("error", broken);
    events.addEventListener("message", () => {
      heard();
      changed();
    });
  }
  document.addEventListener("visibilitychange", connect);
  setInterval(() => {
    if (document.hidden) get("waiting").then((count) => counted(Number(count)), broken);
  }, HIDDEN_POLL_MS);
  connect();
}
