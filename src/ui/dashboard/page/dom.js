// Building the page. Text only ever becomes text nodes, except in `markdown`.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes A string is the class.
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  return furnish(document.createElement(tag), all, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} html Markdown that the server has rendered inert. */
export function markdown(html) {
  const element = h("div", "markdown");
  // eslint-disable-next-line no-restricted-properties
  element.innerHTML = html;
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} press
 * @param {Attributes} [attributes]
 */
export function button(label, press, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", press);
  return element;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Redraws a region if `data` has changed, keeping the keyboard's place and what is unfolded.
 * @param {Element} region
 * @param {unknown} data
 * @param {() => Child | Child[]} draw
 */
export function fill(region, data, draw) {
  const json = JSON.stringify(data);
  if (shown.get(region) === json) return;
  shown.set(region, json);
  /** @param {Element} element */
  const name = (element) =>
    element.getAttribute("data-key") ?? element.getAttribute("href") ?? element.textContent;
  const active = document.activeElement;
  const focused = active && region.contains(active) ? name(active) : null;
  const position = [...region.querySelectorAll("a, button, input, summary")].findIndex((e) => e === active);
  const unfolded = [...region.querySelectorAll("details[open] > summary")].map(name);
  const children = [draw()].flat();
  region.replaceChildren();
  furnish(region, {}, children);
  for (const summary of region.querySelectorAll("summary")) {
    if (unfolded.includes(name(summary))) summary.parentElement?.setAttribute("open", "");
  }
  if (focused === null) return;
  const controls = [...region.querySelectorAll("a, button, input, summary")];
  // If the control has gone, the keyboard stays nearby: on the one that is now in its place.
  const again = controls.find((e) => name(e) === focused) ?? controls[Math.min(position, controls.length - 1)];
  /** @type {HTMLElement} */ (again ?? byId("main")).focus({ preventScroll: true });
}

let fading = 0;

/**
 * @param {string} text
 * @param {boolean} [failed]
 */
export function toast(text, failed = false) {
  byId("toast").replaceChildren(h("p", failed ? "failed" : "", text));
  clearTimeout(fading);
  fading = setTimeout(() => byId("toast").replaceChildren(), (failed ? 12000 : 4000) + 40 * text.length);
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Marks the first place in `region` that has the most of `words`, and scrolls to it.
 * @param {Element} region
 * @param {string} words
 * @returns {boolean} Whether there is one.
 */
export function reveal(region, words) {
  const wanted = words.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Element} element */
  const score = (element) => wanted.filter((word) => element.textContent?.toLowerCase().includes(word)).length;
  const blocks = [...region.querySelectorAll(":is(p, li, td, pre, h1, h2, h3, h4):not(:has(p, li), nav *)")];
  const best = blocks.reduce((most, block) => (score(block) > score(most) ? block : most), blocks[0]);
  if (!best || score(best) === 0) return false;
  best.classList.add("found");
  best.closest("details")?.setAttribute("open", "");
  best.scrollIntoView({ block: "center" });
  return true;
}
