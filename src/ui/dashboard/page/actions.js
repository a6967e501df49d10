// What the human can do. The server words each form and checks every rule; a refusal keeps the text.

/** @import { Offer } from "./api.js" */
import { get, post } from "./api.js";
import { notesOn } from "./diff.js";
import { button, byId, h, markdown, reason, toast } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";

/**
 * @typedef {{ name: string, label: string, value: string, kind: "line" | "text" | "choice",
 *   choices: string[], required: boolean }} Field
 * @typedef {{ name: string, submit: string, html: string, seen: ?string, keeps_base: boolean,
 *   key: string, is_slow: boolean, fields: Field[] }} Form
 * @typedef {{ values: Record<string, string>, seen: ?string, noted?: string[] }} Draft
 *   `noted` are the notes on lines that its findings began with.
 * @typedef {{ seen?: ?string, done?: () => void }} Options `seen` is the commit on the page.
 */

/**
 * @param {Record<string, unknown>} action
 * @returns {Promise<boolean>} Whether it was done.
 */
export async function act(action) {
  try {
    /** @type {{ outcome: string }} */
    const { outcome } = await post("act", action);
    toast(outcome);
    return true;
  } catch (error) {
    toast(reason(error), true);
    return false;
  }
}

/** @param {Field} field */
function drawInput({ name, kind, choices, required, value }) {
  if (kind === "choice") {
    return h("select", { name, required }, choices.map((choice) => h("option", { value: choice }, choice || "nobody")));
  }
  if (kind === "line") return h("input", { name, required, autocomplete: "off" });
  return h("textarea", { name, required, rows: Math.min(20, Math.max(3, value.split("\n").length + 1)) });
}

/**
 * Gives the keyboard back to the control that opened a dialog. The action has often removed that,
 * and then it goes to the page.
 * @param {?Element} opener
 */
function restoreFocus(opener) {
  const key = opener?.getAttribute("data-key");
  const redrawn = key ? document.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  const target = opener?.isConnected && opener !== document.body ? opener : redrawn;
  (target instanceof HTMLElement ? target : byId("main")).focus({ preventScroll: true });
}

/**
 * @param {string} verb
 * @param {string[]} ids
 * @param {Form} form
 * @param {Options} options
 */
function showDialog(verb, ids, form, options) {
  const draftName = `${verb} ${form.key}`;
  /** @type {?Draft} */
  const draft = loadDraft(draftName);
  // A draft of a document is an edit of the text that it began from, not of today's.
  const seen = form.keeps_base && draft ? draft.seen : form.seen;
  const notes = verb === "return" ? notesOn(form.key, seen) : null;
  const noted = notes?.findings() ?? [];
  // The notes on lines may have changed since the draft, and what was typed beside them stays.
  const typed = (draft?.values.findings ?? "").split("\n").filter((line) => line && !draft?.noted?.includes(line));
  /** @type {Record<string, string>} */
  const values = { ...draft?.values, findings: [...noted, ...typed].join("\n") };
  const inputs = form.fields.map((field) => {
    const input = drawInput(field);
    input.value = values[field.name] ?? field.value;
    return { field, input };
  });
  const changes = () => {
    const changed = inputs.filter(({ field, input }) => input.value !== field.value);
    return Object.fromEntries(changed.map(({ field, input }) => [field.name, input.value]));
  };
  const opener = document.activeElement;
  const notice = h("p", { role: "alert" });
  /** @param {string} text @param {string} style */
  const say = (text, style) => Object.assign(notice, { textContent: text, className: style });
  const submit = h("button", "primary", form.submit);
  const about = markdown(form.html);
  const dialog = h("dialog", { "aria-label": form.name, class: form.keeps_base && "wide" });
  /** Names the request that is under way, if one is. */
  let request = "";

  /** The browser sends `close` later, and until then the dialog would swallow the page's keys. */
  function remove() {
    if (!dialog.isConnected) return;
    dialog.close();
    dialog.remove();
    restoreFocus(opener);
  }
  async function close() {
    if (request) {
      /** @type {{ cancelled: boolean }} */
      const { cancelled } = await post("cancel", { request }).catch(() => ({ cancelled: null }));
      const begun = form.is_slow ? "It has begun. Stopping its check…" : "It has begun, and can no longer be cancelled.";
      if (cancelled === false) return request && say(begun, "muted");
      request = "";
      if (cancelled) toast("Cancelled; nothing was changed.");
      else toast("The dashboard does not answer, so this may still take effect.", true);
    }
    remove();
  }
  function discard() {
    saveDraft(draftName, null);
    remove();
  }
  /** @param {Event} event */
  async function send(event) {
    event.preventDefault();
    if (request) return;
    const own = crypto.randomUUID();
    request = own;
    submit.setAttribute("aria-disabled", "true");
    say(form.is_slow ? "Under way. It may run the team’s check, which Close stops." : "Sending…", "muted");
    const text = inputs.find(({ field }) => field.name === "text")?.input.value ?? "";
    try {
      const required = inputs.filter(({ field }) => field.required).map(({ field, input }) => [field.name, input.value]);
      const fields = { ...Object.fromEntries(required), ...changes() };
      /** @type {{ outcome?: string }} */
      const { outcome } = await post("act", { verb, ids, text, seen, fields, request: own });
      if (outcome === undefined) return;
      toast(outcome);
      discard();
      notes?.clear();
      options.done?.();
    } catch (error) {
      say(reason(error), "failed");
    }
    request = "";
    submit.removeAttribute("aria-disabled");
  }

  const element = h(
    "form",
    {},
    h("h2", {}, form.name),
    form.html && h("div", "about", about),
    inputs.map(({ field, input }) => h("label", { class: field.kind === "choice" && "choice" }, field.label, input)),
    notice,
    h("div", "row end", draft && button("Discard draft", discard), button("Close", close), submit),
  );
  element.addEventListener("submit", send);
  element.addEventListener("input", () => {
    const changed = changes();
    saveDraft(draftName, Object.keys(changed).length ? { values: changed, seen, noted } : null);
  });
  dialog.addEventListener("keydown", (event) => {
    // The key that opened the dialog may still be held down, and must not go on to submit it.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  });
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    close();
  });
  dialog.addEventListener("close", remove);
  dialog.append(element);
  document.body.append(dialog);
  dialog.showModal();
  (inputs[0]?.input ?? submit).focus();
}

let isOpening = false;

/**
 * Asks before acting. A live list may move under the pointer, so the dialog names what it is about.
 * @param {string} verb
 * @param {string[]} ids
 * @param {Options} [options]
 */
export async function ask(verb, ids, options = {}) {
  if (isOpening || document.querySelector("dialog")) return;
  isOpening = true;
  try {
    /** @type {Record<string, string>} */
    const query = { verb, id: ids.join("\n") };
    if (typeof options.seen === "string") query.seen = options.seen;
    showDialog(verb, ids, await get("form", query), options);
  } catch (error) {
    toast(reason(error), true);
  }
  isOpening = false;
}

/**
 * A button that opens one form.
 * @param {Offer} offer
 * @param {string} [id]
 * @param {() => Options} [options] Asked for when it is pressed.
 */
export function offer({ verb, name }, id = "", options = () => ({})) {
  const isMain = ["confirm", "create", "answer", "accept", "land"].includes(verb);
  const attributes = { class: isMain && "primary", "data-key": `${verb} ${id}` };
  return button(name, () => ask(verb, id ? [id] : [], options()), attributes);
}
