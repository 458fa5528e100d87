// The only way in which the page makes elements. A string child becomes a text node, never markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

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

export const paragraph = (text) => el("p.text", { dir: "auto" }, text);

/** A button that looks like a link. `about` tells it from others of the same label, for a screen reader. */
export function action(label, onclick, { about, grave } = {}) {
  const properties = { type: "button", onclick: guarded(onclick), ariaLabel: about ? `${label}: ${about}` : null };
  return el(grave ? "button.quiet.grave" : "button.quiet", properties, label);
}

export const nothing = (text) => el("li.note.nothing", {}, text);

export const listOf = (items, draw, otherwise) => (items.length ? items.map(draw) : nothing(otherwise));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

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

/** Make a long list one stop for the Tab key. The arrow keys, Home and End move between its `items`. */
export function roving(list, items, start = (all) => all[0]) {
  const all = () => [...list.querySelectorAll(items)];
  const rest = (current) => {
    for (const item of all()) for (const each of [item, ...item.querySelectorAll("button")]) each.tabIndex = item === current ? 0 : -1;
  };
  new MutationObserver(() => rest(all().find((each) => each.contains(document.activeElement)) ?? start(all()))).observe(list, { childList: true });
  list.addEventListener("focusin", ({ target }) => rest(target.closest(items)));
  list.addEventListener("keydown", (event) => {
    const [each, place] = [all(), all().indexOf(event.target.closest(items))];
    const next = each[{ ArrowUp: place - 1, ArrowLeft: place - 1, ArrowDown: place + 1, ArrowRight: place + 1, Home: 0, End: each.length - 1 }[event.key]];
    if (!next || event.altKey) return;
    event.preventDefault();
    next.focus();
  });
}

/** A narrow screen shows one of the three panels at a time. */
export function showPanel(name) {
  document.body.dataset.view = name;
  for (const button of $("views").children) button.ariaPressed = button.value === name;
}

class Superseded extends Error {}

/** Gives a function through which only the latest request comes back: an earlier one ends its handler quietly. */
export function latestOnly() {
  let latest = 0;
  const through = (request) => {
    const mine = ++latest;
    return request.finally(() => {
      if (mine !== latest) throw new Superseded();
    });
  };
  return Object.assign(through, { cancel: () => latest++ });
}

export const isSuperseded = (error) => error instanceof Superseded;

/** An event handler that shows its failure at the top of the page, which never scrolls away. */
export function guarded(handler) {
  return async (event) => {
    fill("problem");
    try {
      await handler(event);
    } catch (error) {
      if (!isSuperseded(error)) fill("problem", error.message);
    }
  };
}
