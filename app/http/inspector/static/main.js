// Ties the panels to the conversation that the address names: `#hub=…&user=…&group=…`.

import { address, get, isSameRoom, signOut } from "./api.js";
import { dropQuotes, isWaiting, moveTo, quote, send, sendAside, written } from "./composer.js";
import { $, announce, el, fill, guarded, isSuperseded, latestOnly, showPanel, words } from "./dom.js";
import { clearMemory, connectMemory, fetchMemory, showMemory } from "./memory.js";
import { clearOverview, connectOverview, loadOverview } from "./overview.js";
import { closePrompt, explain, follow, preview } from "./prompt.js";
import { latestMember, latestRoom, loadRooms, showOpen } from "./rooms.js";
import { clearHubSearch, clearSearch, connectSearch } from "./search.js";
import { clearTranscript, connectTranscript, fetchTranscript, showInFull, showTranscript } from "./transcript.js";

const TYPING_PAUSE = 200;

const newest = latestOnly();
let hub;
let who = {};
let suggestions = [];
let opening = Promise.resolve();
let isNameTyped = false;

function addressed() {
  const { hub, user, group } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { hub, user, group };
}

/** Learn the hub, list its chats and show the addressed one, or else the latest. */
async function refresh() {
  const asked = addressed();
  clear("Loading…");
  clearOverview();
  clearHubSearch();
  const access = await get("v1/hub").catch(failed);
  hub = access.keyed ? access.hub : asked.hub || access.hub;
  Object.assign($("hub"), { value: hub, readOnly: access.keyed });
  $("sign-out").hidden = !access.keyed;
  [suggestions] = await Promise.all([get("inspection/suggestions", { hub }), loadRooms(hub), loadOverview(hub)]).catch(failed);
  const isNamed = (asked.user || asked.group) && (asked.hub ?? hub) === hub;
  const { user, group } = (isNamed ? asked : (suggestions[0]?.conversation ?? latestRoom())) ?? {};
  await open({ hub, user, group }, { anew: true });
}

/** Nothing of the last conversation stays while the next is on its way. A group opens as its latest speaker reads it. */
async function open(next, { typed = false, anew = false } = {}) {
  clear("Loading…");
  enter(next, typed);
  await showOpen(who, anew).catch(failed);
  if (who !== next) return;
  if (who.group && !who.user && latestMember()) return open({ ...who, user: latestMember().user });
  if (who.user) return load({ anew: true });
  fill("title", words(who.group ?? "No conversation"));
  clearTranscript("Choose a chat, or write a message below.");
}

function enter(next, typed) {
  who = next;
  history.replaceState(null, "", address(who));
  moveTo(who, typed);
  // After one field is typed, the operator may be halfway through the next.
  if (!typed) [$("user").value, $("group").value, isNameTyped] = [who.user ?? "", who.group ?? "", false];
  if (!isNameTyped) $("name").value = "";
}

/** Fetch the open conversation. Without a `place` in its transcript, that is left as it is unless `anew`. */
async function load({ place, anew = false }) {
  const transcript = (anew || place) && fetchTranscript(who, place);
  const requests = Promise.all([get("inspection/identity", who), fetchMemory(who), transcript]);
  const [identity, memory, stretch] = await newest(requests).catch(failed);
  const { name, is_known } = identity;
  fill("title", words(who.group ?? name ?? who.user));
  fill("subtitle", who.group ? ["A group, as ", words(name ?? who.user), " reads it"] : [words(who.user), ", in private"]);
  if (!isNameTyped) $("name").value = name ?? "";
  $("newcomer").hidden = is_known;
  $("tools").hidden = false;
  $("text").placeholder = `Message, stored as ${name ?? who.user}’s`;
  document.body.classList.add("has-person");
  fill("suggestions", suggestions.filter((each) => isSameRoom(each.conversation, who)).map(suggestion));
  showMemory(who, identity, memory);
  if (stretch) showTranscript(who, stretch);
}

function clear(note) {
  newest.cancel();
  for (const id of ["title", "subtitle", "suggestions", "status"]) fill(id);
  $("tools").hidden = $("newcomer").hidden = true;
  document.body.classList.remove("has-person");
  $("text").placeholder = "Message, stored as theirs";
  clearTranscript(note);
  clearSearch();
  clearMemory();
  closePrompt();
}

function failed(error) {
  if (!isSuperseded(error)) clear("This conversation could not be loaded. Press Refresh to try again.");
  throw error;
}

const reloadAll = (place) => Promise.all([loadRooms(hub), loadOverview(hub), showOpen(who, true), load({ place, anew: true })]);

/** Whether or not the model answers, the message may be stored by now. */
async function answering(request) {
  const reply = await request.catch(async (error) => {
    await reloadAll().catch(() => {});
    throw error;
  });
  await reloadAll();
  showInFull(reply);
  await follow(who, reply.message_id);
}

/** Removed words may be in a search's hits, in a prompt or in a quote, so those go too. */
function removed(outcome, place) {
  dropQuotes();
  clearSearch();
  clearHubSearch();
  closePrompt();
  announce(outcome);
  return reloadAll(place);
}

/** No other person is opened, or they would stand under the same Erase button. */
async function erased() {
  dropQuotes();
  clearHubSearch();
  $("find").value = "";
  await Promise.all([open({ hub }), loadRooms(hub), loadOverview(hub)]);
}

function visit(next) {
  history.pushState(null, "", address(next));
  return open(next);
}

/** A stray space would make a new person. An id that is stored with one is reached from the list, and left alone. */
function openTyped() {
  const [user, group] = ["user", "group"].map((field) => ($(field).value === who[field] ? who[field] : $(field).value.trim()));
  const next = { hub, user, group: group || undefined };
  if (!user || address(next) === address(who)) return opening;
  if (user !== who.user) isNameTyped = false;
  history.pushState(null, "", address(next));
  const opened = open(next, { typed: true });
  opening = opened.catch(() => {});
  return opened;
}

async function submit(event) {
  event.preventDefault();
  await openTyped(); // it brings the person's name
  if (!$("user").value.trim()) throw new Error("Chat as: give a user id.");
  if (event.submitter === $("preview")) await preview(who, written());
  else if (!isWaiting()) await answering(send());
}

function closeSidePanels() {
  closePrompt();
  $("overview").hidden = true;
}

function suggestion({ text }) {
  const onclick = guarded(() => isWaiting() || answering(sendAside(text)));
  return el("li", {}, el("button.chip.kind", { type: "button", onclick }, text));
}

connectTranscript({ answering, removed, explain: (reply) => explain(who, reply.id) });
connectMemory({ removed, erased, reload: () => reloadAll() });
connectOverview({ reload: () => (who.user ? reloadAll() : loadOverview(hub)) });
connectSearch({ whose: () => who, visit });

window.onhashchange = guarded(() => {
  const next = addressed();
  const opened = next.hub === hub && (next.user || next.group) ? open(next) : refresh();
  opening = opened.catch(() => {});
  return opened;
});
$("hub").onchange = () => (location.hash = address({ hub: $("hub").value.trim() }));
$("user").onchange = $("group").onchange = guarded(openTyped);
// A browser would take Enter in these for Send.
$("speaker").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  $("text").focus();
  guarded(openTyped)();
};
$("name").oninput = () => (isNameTyped = true);
let typing;
$("find").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(guarded(() => loadRooms(hub)), TYPING_PAUSE);
};
$("refresh").onclick = guarded(refresh);
$("sign-out").onclick = signOut;
$("views").onclick = ({ target }) => target.value && showPanel(target.value);
$("skips").onclick = ({ target }) => {
  if (target.value === "export") closeSidePanels();
  showPanel(target.value === "export" ? "memory" : "messages");
  $(target.value).focus();
};
$("more").onclick = () => ($("more").ariaExpanded = document.body.classList.toggle("expanded"));
$("open-hub").onclick = guarded(() => {
  closePrompt();
  $("overview").hidden = false;
  showPanel("memory");
  $("overview-title").focus();
  return loadOverview(hub);
});
$("close-prompt").onclick = $("close-hub").onclick = () => {
  closeSidePanels();
  $("card-title").focus();
};
$("unquote").onclick = () => quote(null);
$("composer").onsubmit = guarded(submit);
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
};

guarded(refresh)();
