// Finding an old message of the room, by its words or its date.

import { get } from "./api.js";
import { $, action, announce, count, el, fill, guarded, latestOnly, nothing } from "./dom.js";
import { excerpt } from "./lines.js";
import { goTo, jump } from "./transcript.js";

const newest = latestOnly();

export function connectSearch(whose) {
  const submitted = (handler) =>
    guarded((event) => {
      event.preventDefault();
      return handler();
    });
  $("search").onsubmit = submitted(() => ($("wanted").value.trim() ? search(whose(), $("wanted").value) : clearSearch()));
  $("wanted").oninput = () => $("wanted").value || clearSearch();
  // With no zone, the day begins at the browser's own midnight.
  $("jump").onsubmit = submitted(() => jump({ at: new Date(`${$("date").value}T00:00`).toISOString() }));
}

export function clearSearch() {
  newest.cancel();
  $("wanted").value = "";
  fill("hits");
}

async function search(who, find, earlier = [], before = null) {
  if (!before) fill("hits");
  const { lines, stopped_at } = await newest(get("inspection/search", { ...who, find, before }));
  const hits = [...earlier, ...lines];
  const further = stopped_at && el("li", {}, action("Search further back", () => search(who, find, hits, stopped_at)));
  fill("hits", hits.length ? hits.map(hit) : nothing(further ? "None so far." : "No message has these words."), further);
  announce(`${count(hits.length, "message")} found.`);
  if (before) ($("hits").querySelectorAll("button")[earlier.length] ?? $("wanted")).focus();
}

const hit = (line) => el("li", {}, el("button.hit", { onclick: guarded(() => goTo(line.id)) }, excerpt(line)));
