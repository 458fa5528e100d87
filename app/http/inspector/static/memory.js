// The side panel: what memory holds for one conversation, and the ways to change it.

import { get, post, put, remove } from "./api.js";
import { confirmed, confirmedRemoval, edited, withProgress } from "./dialogs.js";
import { $, action, announce, chip, count, day, el, fill, guarded, listOf, paragraph, time, words } from "./dom.js";
import { reminderCard } from "./overview.js";
import { linkTo } from "./transcript.js";

const EPISODES = 10;
const NOTES = 50;
const LONGEST_LINE = 240;

const ORIGINS = { rule: "found by rule", model: "found by the model", manual: "added directly" };

let page; // what this panel asks of the rest of the page

export function connectMemory(handlers) {
  page = handlers;
}

export function fetchMemory(who) {
  return Promise.all([
    get("v1/card", who),
    get("inspection/facts", who),
    get("v1/notes", { ...who, limit: NOTES }),
    get("v1/summary", who),
    get("v1/episodes", { ...who, limit: EPISODES }),
    get("v1/reminders", who),
  ]);
}

export function clearMemory() {
  $("memory").hidden = true;
  for (const id of ["whose", "card", "facts", "reminders", "notes", "summary", "episodes"]) fill(id);
}

export function showMemory(who, { name, is_paused }, [card, facts, notes, summary, episodes, reminders]) {
  fill("whose", words(name ?? who.user));
  fill("card", listOf(card, (line) => cardLine(who, line), "No standing wishes, limits or promises."));
  fill("facts", listOf(facts, (each) => history(who, each), "None in this room."));
  fill("notes", listOf(notes.toReversed(), note, "None. A model writes them when a sitting ends."));
  fill("summary", summaryRows(summary));
  fill("episodes", listOf(episodes.toReversed(), episode, "None yet."));
  fill("reminders", listOf(reminders, (each) => reminder(who, each), "None."));
  fill("pause", is_paused ? "Paused: resume the bot" : "Pause the bot");
  $("pause").onclick = guarded(() => changed(post(is_paused ? "v1/resume" : "v1/pause", who), is_paused ? "Resumed." : "Paused.", "pause"));
  $("write").onclick = guarded(() => writeAsTheBot(who));
  $("add-line").onclick = guarded(() => addLine(who));
  $("add-fact").onclick = guarded(() => addFact(who));
  $("export").onclick = guarded(() => exportPerson(who));
  $("erase").onclick = guarded(() => erasePerson(who, name));
  $("memory").hidden = false;
}

const source = (id, about) => linkTo(id, "Source", about);

function cardLine(who, line) {
  const about = line.text;
  const details = el(
    "div.note.row",
    {},
    chip(line.kind),
    line.origin === "operator" && chip("by the operator", "kind"),
    (who.group || !line.author) && line.origin !== "operator" && words(line.author ?? "Bot"),
    day(line.said_at),
    source(line.sources[0], about),
    el("span.row.last", {}, action("Correct", () => correct(who, line), { about }), action("Remove", () => takeOff(who, line), { about, grave: true })),
  );
  return el("li.card", {}, paragraph(line.text), details);
}

/** After a change that removes no message. */
async function changed(request, outcome, focus) {
  if ((await request) === false) return;
  announce(outcome);
  await page.reload();
  $(focus).focus();
}

function correct(who, line) {
  const advice = "The model reads the new wording. The message that it came from stays as it is.";
  const question = { title: "Correct this line", advice, text: line.text, longest: LONGEST_LINE };
  return changed(edited(question, (text) => put(`v1/card/${line.id}`, who, { text })), "Corrected.", "card-title");
}

function addLine(who) {
  const question = { title: "Add a line to the card", advice: "It is in every prompt of this conversation, as your note. The user is sent nothing.", longest: LONGEST_LINE };
  return changed(edited(question, (text) => post("v1/card", who, { text })), "Added.", "card-title");
}

function addFact(who) {
  const question = { title: "Add a fact", advice: "It is about this person, in this chat, and is recalled when it bears on a message. What holds for everyone belongs in a document." };
  return changed(edited(question, (text) => post("v1/facts", who, { text })), "Added.", "facts-title");
}

function writeAsTheBot(who) {
  const question = { title: "Write as the bot", advice: "It is sent on the channel on which this chat last spoke.", verb: "Send" };
  return changed(edited(question, (text) => post("v1/send", who, { text })), "Queued.", "write");
}

async function takeOff(who, line) {
  const details = [el("blockquote", {}, paragraph(line.text)), el("p.note", {}, "The message that it came from stays, and can still be recalled.")];
  if (await confirmed("Take this line off the card?", "Remove", details)) await changed(remove(`v1/card/${line.id}`, who), "Removed.", "card-title");
}

function reminder(who, each) {
  const cancel = async () => {
    if (await confirmed("Cancel this reminder?", "Cancel it", el("ul", {}, reminderCard(each)))) await changed(remove(`v1/reminders/${each.id}`, who), "Cancelled.", "reminders-title");
  };
  return reminderCard(each, el("span.last", {}, action("Cancel", cancel, { about: each.text || "recap", grave: true })));
}

function note({ kind, text, author, said_at, sources, replaced_by }) {
  const links = sources.map((id, n) => linkTo(id, n ? `${n + 1}` : "Source", text));
  const details = el("div.note.row", {}, chip(kind), replaced_by && chip("replaced", "kind"), words(author ?? "Bot"), day(said_at), links);
  return el("li.card", {}, paragraph(text), details);
}

function summaryRows(summary) {
  const chips = (items) => items.filter(Boolean).map((text) => chip(text));
  const lines = (items) => items.filter(Boolean).map((text) => el("p", { dir: "auto" }, text));
  const rows = {
    Topic: [el("b", {}, words(summary.topic ?? "none"))],
    Subtopics: chips(summary.subtopics),
    Path: chips(summary.path),
    Resolved: lines([summary.resolved]),
    "Key message": lines([summary.key_message !== summary.resolved && summary.key_message]),
    Unanswered: lines(summary.open_questions),
    Covered: lines(summary.known),
    Contradicted: lines(summary.contradictions),
    Mood: chips([summary.emotion, summary.pattern]),
    Style: chips([summary.language, `${summary.tone} tone`, `${summary.formality} register`, `${summary.preferred_length} replies`]),
  };
  return Object.entries(rows).flatMap(([label, values]) => (values.length ? [el("dt", {}, label), el("dd", {}, values)] : []));
}

function history(who, { fact, earlier }) {
  const about = fact.text;
  const details = el(
    "div.note.row",
    {},
    fact.status !== "active" && chip(fact.status, "kind"),
    fact.tags.map((tag) => chip(tag)),
    el("span", { title: ORIGINS[fact.origin] }, day(fact.said_at)),
    fact.sources.length > 1 && `said ${fact.sources.length} times`,
    source(fact.sources.at(-1), about),
    el(
      "span.row.last",
      {},
      fact.status === "archived" && action("Restore", () => restore(who, fact), { about }),
      action("Forget", () => forget(who, fact), { about, grave: true }),
    ),
  );
  const versions = earlier.length > 0 && el("ol.earlier", { ariaLabel: "Earlier versions" }, earlier.map(version));
  return el(`li.card.fact.${fact.status}`, {}, paragraph(fact.text), details, versions);
}

function version(fact) {
  return el("li.note", {}, el("s", {}, words(fact.text)), el("div", {}, day(fact.first_said_at), " to ", day(fact.superseded_at)));
}

async function forget(who, fact) {
  const [opening, staying] = [el("p", {}, el("q", {}, words(fact.text))), "Its older versions go too. Other people's own messages stay."];
  if (!(await confirmedRemoval("Forget this fact?", "Forget", { ...who, fact: fact.id }, opening, staying))) return;
  await post("v1/forget", who, { fact_id: fact.id });
  await page.removed("Forgotten.");
  $("facts-title").focus();
}

const restore = (who, fact) => changed(post("v1/facts/restore", who, { fact_id: fact.id }), "Restored.", "facts-title");

async function mustExist(who) {
  if (!(await get("inspection/identity", who)).is_known) throw new Error("Nobody has this id.");
}

async function exportPerson(who) {
  await mustExist(who);
  const data = JSON.stringify(await get("v1/user/export", { hub: who.hub, user: who.user }), null, 2);
  const href = URL.createObjectURL(new Blob([data], { type: "application/json" }));
  el("a", { href, download: `akira-${who.user}.json` }).click();
  URL.revokeObjectURL(href);
}

async function erasePerson(who, name) {
  await mustExist(who);
  const { hub, user } = who;
  const person = el("p", {}, el("strong", {}, words(name ?? user)), name && el("span.note", {}, " ", words(user)));
  const staying = "Their name, ids, notes and summaries go too. Other people's own messages stay, even those that speak of them.";
  if (!(await confirmedRemoval("Erase this person?", "Erase", who, person, staying))) return;
  await withProgress("Erasing…", remove("v1/user", { hub, user }), async (removed) => {
    await page.erased();
    return ["Erased", erasure(removed)];
  });
  $("title").focus();
}

function erasure({ messages, facts, rewritten, pending, unreached }) {
  return [
    el("p", {}, `Removed ${count(messages, "message")} and ${count(facts, "fact")}, and changed ${count(rewritten, "message")} that repeated them.`),
    pending && el("p.note", {}, "A worker is still wiping the database's last copies."),
    unreached.length > 0 && el("p.note", {}, "These threads are held elsewhere, so delete them there: ", words(unreached.join(", "))),
  ];
}

function episode({ started_at, closed, outcome, summary }) {
  const head = el("div.note.row", {}, time(started_at), chip(closed ? outcome : "open"));
  return el("li.card", {}, head, summary && el("p.text.clamped", { dir: "auto", title: summary }, summary));
}
