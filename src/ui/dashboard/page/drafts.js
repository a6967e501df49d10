// What was typed and not sent. The browser keeps it, so it outlives Esc, a reload and a restart.

let tree = "";

/** @param {string} id Tells this tree from others that have been served on the same port. */
export function useTree(id) {
  tree = id;
}

/**
 * @template T
 * @param {string} name
 * @returns {?T}
 */
export function loadDraft(name) {
  return JSON.parse(localStorage.getItem(`draft ${tree} ${name}`) ?? "null");
}

/**
 * @param {string} name
 * @param {unknown} value Null or an empty text drops the draft.
 */
export function saveDraft(name, value) {
  if (value) localStorage.setItem(`draft ${tree} ${name}`, JSON.stringify(value));
  else localStorage.removeItem(`draft ${tree} ${name}`);
}
