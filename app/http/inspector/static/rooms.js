// The list of the hub's chats: one row for each room, and under the open group its members.

import { address, get } from "./api.js";
import { $, action, chip, count, day, el, fill, latestOnly, nothing, roving, showPanel, words } from "./dom.js";

const NONE = { rows: [], more: false };
const [newestRooms, newestMembers] = [latestOnly(), latestOnly()];

let hub;
let current = {};
let rooms = NONE;
let members = NONE;
let isSearch = false;

roving($("rooms"), "a, button", (all) => all.findLast((each) => each.ariaCurrent) ?? all[0]);

export const latestRoom = () => rooms.rows[0];

export const latestMember = () => members.rows[0];

/** With `earlier`, the next page is added to those rows. The server searches the whole hub. */
export async function loadRooms(inHub, earlier = []) {
  if (inHub !== hub) [hub, rooms, members] = [inHub, NONE, NONE];
  const find = $("find").value.trim();
  try {
    rooms = await page(newestRooms, { find }, earlier);
    isSearch = Boolean(find);
  } finally {
    draw();
  }
}

/** Mark the open conversation, and list its group's members. */
export async function showOpen(who, anew) {
  const isOtherGroup = who.group !== current.group || who.hub !== current.hub;
  current = who;
  if (isOtherGroup) {
    newestMembers.cancel();
    members = NONE;
  }
  draw();
  if (who.group && (anew || !members.rows.length)) await loadMembers();
}

async function loadMembers(earlier = []) {
  members = await page(newestMembers, { group: current.group }, earlier);
  draw();
}

async function page(newest, query, earlier) {
  const { rows, more } = await newest(get("inspection/rooms", { hub, ...query, offset: earlier.length }));
  return { rows: [...earlier, ...rows], more };
}

/** The focus keeps its place in the list, so after "More" it is on the first new row. */
function draw() {
  const controls = () => [...$("rooms").querySelectorAll("a, button")];
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  const more = rooms.more && el("li", {}, action("More chats", () => loadRooms(hub, rooms.rows)));
  fill("rooms", rooms.rows.length ? [rooms.rows.map(room), more] : nothing(isSearch ? "Nobody matches." : "None yet."));
  if (place >= 0) (controls().find((each) => each.hash && each.hash === focused.hash) ?? controls()[place])?.focus();
}

function room(row) {
  if (row.user) return el("li", {}, person(row, row.group ? chip(row.group, "group") : "private"));
  const isOpen = row.group === current.group;
  const heading = link(row, row.group, chip(count(row.members, "member"), "group"));
  const more = members.more && el("li", {}, action("More members", () => loadMembers(members.rows)));
  const list = el("ul.members", { ariaLabel: "Members" }, members.rows.map((each) => el("li", {}, person(each))), more);
  return el("li", {}, heading, isOpen && !isSearch && list);
}

/** Anyone can take another's name, so the id stands beside it. */
const person = (row, place) => link(row, row.name ?? row.user, place, row.name && el("span.note.id", {}, words(row.user)));

function link(row, name, place, id) {
  const href = address({ ...row, hub });
  const onclick = () => {
    showPanel("messages");
    if (row.user) $("title").focus(); // after a group, its members come next
  };
  const properties = { href, ariaCurrent: href === address(current) ? "page" : null, onclick };
  const details = place && el("span.note.row", {}, place, day(row.last_at));
  return el("a", properties, el("span.row", {}, el("strong", {}, words(name)), id), details);
}
