// A conversation that follows its end or holds still, and the box to post from.

/** @import { Line, Team } from "./api.js" */
import { act } from "./actions.js";
import { button, h, markdown } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { addressOfFile, avatar, empty, speaker, statusTag, time } from "./parts.js";

/**
 * @param {Team} team
 * @param {Line} line
 */
function draw(team, line) {
  const href = addressOfFile(line.path);
  const marks = `line ${line.channel}${line.for_you ? " for-you" : ""}`;
  if (line.channel === "task") {
    const about = h("a", { href, title: line.place }, line.subject);
    const event = h("div", "event", speaker(team, line.from), about, line.status && statusTag(line.status), markdown(line.html));
    return h("article", marks, h("span", "dot"), event, time(line.at));
  }
  const place = line.channel === "room" ? `#${line.place}` : `mail to ${line.place}`;
  const label = line.label && h("span", "tag", line.label);
  const head = h("div", "row", speaker(team, line.from), h("a", { href }, place), label);
  const subject = line.subject && h("p", "subject", line.subject);
  const rest = line.is_cut && h("a", { href }, "Read the rest");
  const said = h("div", {}, head, subject, markdown(line.html), rest);
  return h("article", marks, avatar(team, line.from), said, time(line.at));
}

export function conversation() {
  const log = h("div", { class: "log", role: "log", tabindex: 0, "aria-label": "Conversation" });
  const toEnd = () => log.scrollTo(0, log.scrollHeight);
  const atEnd = () => log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  const jump = button("", toEnd, { class: "jump primary", hidden: true });
  /** @type {Map<string, HTMLElement>} */
  let drawn = new Map();
  let unseen = 0;
  let newest = 0;
  log.addEventListener("scroll", () => {
    if (!atEnd()) return;
    unseen = 0;
    jump.hidden = true;
  });

  /**
   * @param {Team} team
   * @param {Line[]} lines
   */
  function show(team, lines) {
    const following = atEnd();
    const anchor = [...drawn.values()].find((e) => e.offsetTop + e.offsetHeight > log.scrollTop);
    const offset = (anchor?.offsetTop ?? 0) - log.scrollTop;
    const before = drawn;
    drawn = new Map();
    for (const line of lines) {
      const key = `${line.serial} ${line.key}`;
      drawn.set(key, before.get(key) ?? draw(team, line));
    }
    // Lines that stay are not moved, so a selection or the focus in them survives.
    const wanted = new Set(drawn.values());
    for (const old of [...log.children]) {
      // While the reader is scrolled back, lines that have grown too old to be sent stay too.
      const read = !following && old.matches("article");
      if (!wanted.has(/** @type {HTMLElement} */ (old)) && !read) old.remove();
    }
    /** @type {?Element} */
    let next = null;
    for (const element of [...wanted].reverse()) {
      if (!element.isConnected) log.insertBefore(element, next);
      next = element;
    }
    if (!lines.length) log.replaceChildren(empty("Nobody has said anything yet."));

    if (following) toEnd();
    else if (anchor?.isConnected) log.scrollTop = anchor.offsetTop - offset;
    unseen = following ? 0 : unseen + lines.filter(({ serial }) => serial > newest).length;
    newest = Math.max(newest, ...lines.map(({ serial }) => serial));
    jump.textContent = `↓ ${unseen} new`;
    jump.hidden = unseen === 0;
  }
  return { element: h("div", "talk", log, jump), show, toEnd };
}

/**
 * @param {?string} fixed The room; without one the writer chooses.
 * @param {() => void} posted
 */
export function composer(fixed, posted) {
  const input = h("textarea", {
    rows: 1,
    placeholder: "Write to the whole team, or to @someone",
    "aria-label": "Message",
    "aria-controls": "names",
    "aria-autocomplete": "list",
  });
  const room = h("select", { "aria-label": "Room", hidden: fixed !== null });
  const menu = h("div", { id: "names", role: "listbox", "aria-label": "Names", hidden: true });
  const submit = h("button", "primary", "Post");
  const form = h("form", "composer", menu, room, input, submit);
  /** @type {string[]} */
  let names = [];
  /** @type {string[]} */
  let matches = [];
  let chosen = 0;
  let picked = false;
  let isRestored = false;
  const draftName = `post ${fixed ?? ""}`;

  const typed = () => /(?<![\w@])[@＠]([^\s@]*)$/.exec(input.value.slice(0, input.selectionStart))?.[1];
  /** @param {string} name */
  function complete(name) {
    const end = input.selectionStart;
    input.setRangeText(`${name} `, end - (typed()?.length ?? 0), end, "end");
    input.focus();
    suggest();
  }
  function suggest(start = typed()?.toLowerCase() ?? null) {
    saveDraft(draftName, input.value);
    matches = start === null ? [] : names.filter((name) => name.toLowerCase().startsWith(start));
    chosen = matches.length ? (chosen + matches.length) % matches.length : 0;
    const option = (/** @type {string} */ name, /** @type {number} */ n) =>
      button(`@${name}`, () => complete(name), {
        id: `name-${n}`,
        role: "option",
        tabindex: -1,
        "aria-selected": String(n === chosen),
      });
    menu.replaceChildren(...matches.map(option));
    menu.hidden = matches.length === 0;
    input.setAttribute("aria-activedescendant", menu.hidden ? "" : `name-${chosen}`);
  }
  input.addEventListener("input", () => suggest());
  input.addEventListener("keydown", (event) => {
    const name = matches[chosen];
    // Enter also ends the composing of Chinese, Japanese and Korean text.
    if (event.isComposing || event.shiftKey) return;
    if (name && ["Tab", "Enter"].includes(event.key)) complete(name);
    else if (name && event.key === "Escape") suggest(null);
    else if (name && ["ArrowDown", "ArrowUp"].includes(event.key)) {
      chosen += event.key === "ArrowDown" ? 1 : -1;
      suggest();
    } else if (event.key === "Enter") submit.click();
    else return;
    event.preventDefault();
  });
  room.addEventListener("change", () => (picked = true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = input.value;
    if (!text.trim() || submit.disabled) return;
    submit.disabled = true;
    if (await act({ verb: "post", id: fixed ?? room.value, text })) {
      if (input.value.startsWith(text)) input.value = input.value.slice(text.length);
      suggest();
      posted();
    }
    submit.disabled = false;
  });

  /** @param {Team} team */
  function show(team) {
    // Drafts are kept by tree, which is not known before the first answer.
    if (!isRestored) input.value ||= loadDraft(draftName) ?? "";
    isRestored = true;
    names = [...team.agents.map(({ id }) => id), "all"];
    const current = (picked || input.value) && room.value ? room.value : team.room;
    const open = team.rooms.filter(({ open }) => open).map(({ name }) => name);
    const rooms = [...new Set([current, ...open])].sort();
    if (rooms.join() !== [...room.options].map(({ value }) => value).join()) {
      room.replaceChildren(...rooms.map((value) => h("option", { value }, `#${value}`)));
    }
    room.value = current;
  }
  return { element: form, show };
}
