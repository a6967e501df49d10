// The server's answers, and the two ways of asking. Every address is relative, so each carries the secret.

/**
 * @typedef {{ id: string, role: string, colour: number, state: string, objective: ?string,
 *   place: string, since: ?string, claims: string[], tasks: number, unread: number }} Member
 * @typedef {{ title: string, done: number, total: number, cancelled: number, percent: number }} Batch
 * @typedef {{ kind: string, id: string, title: string, command: string }} Need
 * @typedef {{ key: string, serial: number, at: ?string, from: string, channel: "room" | "mail" | "task",
 *   place: string, label: string, path: string, subject: string, html: string, for_you: boolean,
 *   status: ?string }} Line
 * @typedef {{ name: string, open: boolean, entries: number }} Room
 * @typedef {{ project: string, focus: ?string, demo: boolean, agents: Member[], batches: Batch[],
 *   counts: [string, number][], needs: Need[], more_needs: number, conflicts: number,
 *   rooms: Room[], room: string, conversation: Line[], warnings: string[] }} Team
 * @typedef {{ id: string, title: string, status: string, priority: string, assignee: ?string,
 *   approvals: string[], waits: number, path: string }} Card
 * @typedef {{ element: HTMLElement, refresh: (team: Team) => void | Promise<void> }} Page
 */

/**
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function call(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("collab dashboard does not answer. Is it still running?");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const { message = response.statusText, hint = null } = answer?.error ?? {};
  throw new Error(hint ? `${message} (${hint})` : message);
}

/**
 * @template T
 * @param {string} name
 * @param {Record<string, string>} [query]
 * @returns {Promise<T>}
 */
export function get(name, query = {}) {
  return call(`api/${name}?${new URLSearchParams(query)}`);
}

/**
 * @param {Record<string, string>} action
 * @returns {Promise<{ outcome: string }>}
 */
export function send(action) {
  const headers = { "content-type": "application/json" };
  return call("api/act", { method: "POST", headers, body: JSON.stringify(action) });
}
