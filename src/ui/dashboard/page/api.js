// The server's answers, and the two ways of asking. Every address is relative, so each carries the secret.

/**
 * @typedef {{ id: string, role: string, colour: number, state: string, objective: ?string,
 *   place: string, since: ?string, claims: string[], tasks: number, unread: number,
 *   task: ?string, task_title: ?string, usage: string, figures: Figures }} Member
 * @typedef {{ model: ?string, context_percent: ?number, cost_usd: ?number,
 *   limits: ?{ window: string, used_percent: number }[] }} Figures
 * @typedef {{ title: string, done: number, total: number, cancelled: number, percent: number }} Batch
 * @typedef {{ verb: string, name: string }} Offer
 * @typedef {{ kind: string, id: string, title: string, subject: string, offers: Offer[] }} Need
 * @typedef {{ key: string, serial: number, at: ?string, from: string, channel: "room" | "mail" | "task",
 *   place: string, label: string, path: string, subject: string, html: string, for_you: boolean,
 *   status: ?string, is_cut: boolean }} Line
 * @typedef {{ name: string, open: boolean, entries: number }} Room
 * @typedef {{ project: string, focus: ?string, demo: boolean, agents: Member[], batches: Batch[],
 *   counts: [string, number][], needs: Need[], more_needs: number, conflicts: number,
 *   rooms: Room[], room: string, conversation: Line[], warnings: string[], tree: string,
 *   rights: ?string, steps: string[], work: number }} Team `work` rises with any change to a task.
 * @typedef {{ id: string, title: string, status: string, priority: string, assignee: ?string,
 *   approvals: string[], is_landed: boolean, waits: number, path: string }} Card
 * @typedef {{ element: HTMLElement, refresh: (team: Team) => void | Promise<void>,
 *   seek?: (words: string) => void }} Page `seek` looks for words in what the page has not loaded.
 */

/** A reading that takes longer than this has hung, and must not hold up the next. */
const READ_TIMEOUT_MS = 45000;
export const RESTARTED =
  "The dashboard was restarted. Open the new address that it printed; what you typed is kept.";

/**
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function call(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("collab dashboard does not answer. Is it still running? What you typed is kept.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 403 && !answer) throw new Error(RESTARTED);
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
  return call(`api/${name}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

/**
 * @template T
 * @param {string} name
 * @param {Record<string, unknown>} request
 * @returns {Promise<T>}
 */
export function post(name, request) {
  const headers = { "content-type": "application/json" };
  return call(`api/${name}`, { method: "POST", headers, body: JSON.stringify(request) });
}

/** @type {Line[]} */
let conversation = [];

/** The team. Only the lines of its conversation that are new are sent. */
export async function getTeam() {
  /** @type {Team & { serials: number[] }} */
  const team = await get("team", { after: `${conversation.at(-1)?.serial ?? 0}` });
  const kept = new Set(team.serials);
  conversation = [...conversation.filter(({ serial }) => kept.has(serial)), ...team.conversation];
  return { ...team, conversation };
}
