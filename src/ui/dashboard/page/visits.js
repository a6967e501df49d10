// Telling the server that the human is here, so that the digest knows of an absence.

import { post } from "./api.js";

const BETWEEN_VISITS_MS = 60000;

/** @param {() => void} returned Called when a visit ends an absence. */
export function noteVisits(returned) {
  let last = -Infinity;
  async function visit() {
    if (document.hidden || Date.now() - last < BETWEEN_VISITS_MS) return;
    last = Date.now();
    // If the server does not answer, the link says so.
    /** @type {?{ was_away: boolean }} */
    const answer = await post("visit", {}).catch(() => null);
    if (answer?.was_away) returned();
  }
  // A page that merely stays open is no sign of anybody.
  for (const name of ["keydown", "pointerdown", "pointermove", "wheel", "visibilitychange"]) {
    document.addEventListener(name, visit, { passive: true });
  }
  visit();
}
