// The list of the hub's conversations.

import { encoded, get } from "./api.js";
import { $, chip, day, el, fill, guarded, nothing, words } from "./dom.js";

const PAGE = 100;

let rows = [];
let current = {};

export const address = ({ hub, user, group }) => `#${encoded({ hub, user, group })}`;

export const nameOf = (who) => rows.find((row) => address(row.conversation) === address(who))?.name;

export const latest = () => rows[0]?.conversation;

/** Load the list anew, as far down as it was shown. */
export async function loadConversations(hub, limit = PAGE) {
  const found = await get("v1/conversations", { hub, limit });
  rows = found;
  $("more-conversations").hidden = found.length < limit;
  $("more-conversations").onclick = guarded(() => loadConversations(hub, limit + PAGE));
  showConversations();
}

export function showConversations(who = current) {
  current = who;
  const focused = document.activeElement.hash;
  const wanted = folded($("find").value.trim());
  const shown = rows.filter(({ name, conversation: { user, group } }) => folded([name, user, group].join(" ")).includes(wanted));
  fill("conversations", shown.length ? shown.map(item) : nothing(rows.length ? "None of these matches." : "None yet."));
  [...$("conversations").querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
}

function item({ conversation, name, last_at }) {
  const href = address(conversation);
  const room = conversation.group ? chip(conversation.group, "group") : el("span", {}, "private");
  const label = [el("strong", {}, words(name ?? conversation.user)), el("span.note.row", {}, room, day(last_at))];
  return el("li", {}, el("a", { href, ariaCurrent: href === address(current) ? "page" : null }, label));
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
