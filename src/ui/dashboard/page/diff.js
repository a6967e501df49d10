// A task's changes, file by file, with the notes that the reviewer writes on lines.

import { button, h } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { empty } from "./parts.js";

/**
 * @typedef {{ sign: "+" | "-" | " " | "@", number: ?number, at: number, text: string }} DiffLine
 *   `number` is the line's own, and `at` the line of the new file that a note on it names.
 * @typedef {{ path: string, added: number, removed: number, lines: DiffLine[], left_out: number }} DiffFile
 * @typedef {{ commit: ?string, files: DiffFile[], remark: ?string }} Diff
 */

/** Files longer than this, or after this many lines in all, start folded. */
const UNFOLDED_LINES = 1500;

/**
 * The notes on one commit of a task. They are drafts until the task is returned.
 * @param {string} task
 * @param {?string} commit
 */
export function notesOn(task, commit) {
  const name = `notes ${task} ${commit}`;
  /** @returns {Record<string, string>} By `file:line`. */
  const all = () => loadDraft(name) ?? {};
  return {
    all,
    /** @param {string} place @param {string} text */
    set: (place, text) => saveDraft(name, { ...all(), [place]: text.trim() ? text : undefined }),
    clear: () => saveDraft(name, null),
    /** Each as a review's findings are written. */
    findings: () => Object.entries(all()).map(([place, text]) => `${place} ${text.replace(/\s+/g, " ")}`),
  };
}

/**
 * @param {DiffFile} file
 * @param {?ReturnType<typeof notesOn>} notes Null if the task cannot be returned.
 */
function drawLines(file, notes) {
  const written = notes?.all() ?? {};
  /** @type {Map<string, HTMLTextAreaElement>} */
  const inputs = new Map();
  /** @param {string} place */
  function noteInput(place) {
    const input = h("textarea", { class: "note", rows: 1, "aria-label": `Note on ${place}`, placeholder: "What must change here?" });
    input.value = notes?.all()[place] ?? "";
    input.addEventListener("input", () => notes?.set(place, input.value));
    inputs.set(place, input);
    return input;
  }
  const rows = file.lines.flatMap(({ sign, number, at, text }) => {
    if (sign === "@") return [h("div", "hunk", text)];
    const place = `${file.path}:${at}`;
    function annotate() {
      if (!inputs.has(place)) row.after(noteInput(place));
      inputs.get(place)?.focus();
    }
    const label = { "aria-label": `Add a note on ${place}`, tabindex: sign === " " ? -1 : 0 };
    const gutter = notes ? button(`${number}`, annotate, label) : h("span", {}, `${number}`);
    const row = h("div", { "+": "code plus", "-": "code minus", " ": "code" }[sign], gutter, h("pre", {}, `${sign} ${text}`));
    return place in written && sign !== "-" && !inputs.has(place) ? [row, noteInput(place)] : [row];
  });
  return [...rows, file.left_out > 0 && empty(`${file.left_out} more lines; collab diff prints them all.`)];
}

/**
 * @param {Diff} diff
 * @param {?ReturnType<typeof notesOn>} notes
 */
export function drawDiff(diff, notes) {
  let lines = 0;
  const files = diff.files.map((file) => {
    lines += file.lines.length;
    const counts = [h("span", "added", `+${file.added}`), h("span", "removed", `−${file.removed}`)];
    const summary = h("summary", { "data-key": file.path }, h("code", {}, file.path), counts);
    const details = h("details", "file", summary);
    // A folded file is drawn only when it is opened, so that a large change stays quick.
    const draw = () => details.append(h("div", {}, drawLines(file, notes)));
    if (lines <= UNFOLDED_LINES) {
      details.open = true;
      draw();
    } else details.addEventListener("toggle", draw, { once: true });
    return details;
  });
  return [diff.remark && empty(diff.remark), ...files];
}
