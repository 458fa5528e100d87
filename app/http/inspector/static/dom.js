// The only way in which the page makes elements. A string child becomes a text node, never markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat().filter(Boolean);

/** `el("li.fact.old", { onclick }, ...children)`. Empty children are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

export const fill = (id, ...children) => $(id).replaceChildren(...present(children));

/** A user's words, set apart so that their writing direction cannot reorder what stands around them. */
export const words = (text) => el("bdi", {}, text);

export const chip = (text, kind = "plain") => el(`span.chip.${kind}`, {}, words(text));

export const nothing = (text) => el("li.note.nothing", {}, text);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function time(iso, style = { dateStyle: "medium", timeStyle: "short" }) {
  return el("time", { dateTime: iso, title: iso }, new Date(iso).toLocaleString(undefined, style));
}

export const day = (iso) => time(iso, { dateStyle: "medium" });

/** Tell a screen reader what has just happened. */
export const announce = (text) => fill("status", text);

/** Open a modal dialog, and give the value of the button that closed it. */
export function ask(dialog) {
  if (!dialog.open) {
    dialog.returnValue = "";
    dialog.showModal();
  }
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/** An event handler that shows its failure at the top of the page. */
export function guarded(action) {
  return async (event) => {
    fill("problem");
    try {
      await action(event);
    } catch (error) {
      fill("problem", error.message);
    }
  };
}
