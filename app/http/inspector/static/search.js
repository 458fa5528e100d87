// Finding an old message: in the open room by its words or its date, or in all of the hub's chats.

import { address, get } from "./api.js";
import { $, action, announce, chip, count, el, fill, guarded, latestOnly, nothing, roving, time } from "./dom.js";
import { speaker } from "./lines.js";
import { goTo, jump } from "./transcript.js";

const searches = [
  { form: "search", box: "wanted", list: "hits", path: "inspection/search", newest: latestOnly() },
  { form: "search-all", box: "anywhere", list: "found", path: "inspection/everywhere", newest: latestOnly() },
];
const [IN_ROOM, IN_HUB] = searches;

let page; // what a search asks of the rest of the page

export function connectSearch(handlers) {
  page = handlers;
  const submitted = (handler) =>
    guarded((event) => {
      event.preventDefault();
      return handler();
    });
  for (const each of searches) {
    $(each.form).onsubmit = submitted(() => ($(each.box).value.trim() ? search(each, $(each.box).value) : clear(each)));
    $(each.box).oninput = () => $(each.box).value || clear(each);
    roving($(each.list), "button");
  }
  // With no zone, the day begins at the browser's own midnight.
  $("jump").onsubmit = submitted(() => jump({ at: new Date(`${$("date").value}T00:00`).toISOString() }));
}

export const clearSearch = () => clear(IN_ROOM);

export const clearHubSearch = () => clear(IN_HUB);

function clear({ box, list, newest }) {
  newest.cancel();
  $(box).value = "";
  fill(list);
}

async function search(kind, find, earlier = [], before = null) {
  const where = kind === IN_HUB ? { hub: page.whose().hub } : page.whose();
  if (!before) fill(kind.list);
  const { lines, stopped_at } = await kind.newest(get(kind.path, { ...where, find, before }));
  const hits = [...earlier, ...lines];
  const further = stopped_at && el("li", {}, action("Search further back", () => search(kind, find, hits, stopped_at)));
  fill(kind.list, hits.length ? hits.map((line) => hit(kind, line)) : nothing(further ? "None so far." : "No message has these words."), further);
  announce(`${count(hits.length, "message")} found.`);
  if (before) ($(kind.list).querySelectorAll("button")[earlier.length] ?? $(kind.box)).focus();
}

function hit(kind, line) {
  const [before, match, after] = line.snippet;
  const open = async () => {
    const theirs = { hub: page.whose().hub, user: line.user, group: line.group ?? undefined };
    if (kind === IN_HUB && address(theirs) !== address(page.whose())) await page.visit(theirs);
    return goTo(line.id);
  };
  const head = el("span.note.row", {}, speaker(line), kind === IN_HUB && (line.group ? chip(line.group, "group") : chip(line.user)), time(line.sent_at));
  return el("li", {}, el("button.hit", { onclick: guarded(open) }, head, el("p.text", { dir: "auto" }, before, el("mark", {}, match), after)));
}
