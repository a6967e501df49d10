// What the human can do. The server checks every rule; a refusal is shown and the text is kept.

/** @import { Child } from "./dom.js" */
import { get, send } from "./api.js";
import { button, h, markdown, reason, toast } from "./dom.js";

/**
 * @param {Record<string, string>} action
 * @returns {Promise<boolean>} Whether it was done.
 */
export async function act(action) {
  try {
    toast((await send(action)).outcome);
    return true;
  } catch (error) {
    toast(reason(error), true);
    return false;
  }
}

/**
 * Asks before acting. A live list may move under the pointer, so the dialog names what it is about.
 * @param {{ verb: string, about: Child, action: Record<string, string>, label?: string,
 *   required?: boolean, text?: string }} question
 */
export function ask({ verb, about, action, label, required = false, text = "" }) {
  const input = h("textarea", { rows: 5, required, autofocus: true });
  input.value = text;
  const refusal = h("p", { class: "failed", role: "alert" });
  const submit = h("button", { class: "primary", autofocus: !label }, verb);
  const dialog = h("dialog", { "aria-label": verb });
  const form = h(
    "form",
    {},
    h("h2", {}, verb),
    h("div", "about", about),
    label && h("label", {}, label, input),
    refusal,
    h("div", "row end", button("Cancel", () => dialog.close()), submit),
  );
  dialog.append(form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      toast((await send({ ...action, text: input.value })).outcome);
      dialog.close();
    } catch (error) {
      refusal.textContent = reason(error);
      submit.disabled = false;
    }
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit.click();
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * The buttons for a task in REVIEW.
 * @param {{ id: string, title: string }} task
 */
export function verdicts({ id, title }) {
  const about = `${id}: ${title}`;
  const confirm = () => ask({ verb: "Confirm", about, action: { verb: "confirm", id } });
  const label = "What must change?";
  const back = () => ask({ verb: "Return", about, label, action: { verb: "return", id } });
  return [
    button("Confirm", confirm, { class: "primary", "data-key": `confirm ${id}` }),
    button("Return", back, { "data-key": `return ${id}` }),
  ];
}

/** @param {string} id A message that needs a reply. */
export async function answer(id) {
  try {
    /** @type {{ html: string }} */
    const { html } = await get("question", { id });
    const action = { verb: "answer", id };
    ask({ verb: "Answer", about: markdown(html), label: "Your answer", required: true, action });
  } catch (error) {
    toast(reason(error), true);
  }
}
