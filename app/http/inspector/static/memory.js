// The side panel: what memory holds for one conversation, and the ways to change it.

import { get, post, put, remove } from "./api.js";
import { $, action, announce, ask, chip, confirmed, count, day, el, fill, guarded, nothing, paragraph, time, words } from "./dom.js";
import { doomed } from "./lines.js";
import { linkTo } from "./transcript.js";

const EPISODES = 10;
const NOTES = 50;
const DOOMED_AT_ONCE = 60;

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
  ]);
}

export function clearMemory() {
  $("memory").hidden = true;
  for (const id of ["whose", "card", "facts", "notes", "summary", "episodes"]) fill(id);
}

export function showMemory(who, name, [card, facts, notes, summary, episodes]) {
  const list = (items, draw, otherwise) => (items.length ? items.map(draw) : nothing(otherwise));
  fill("whose", words(name ?? who.user));
  fill("card", list(card, (line) => cardLine(who, line), "No standing wishes, limits or promises."));
  fill("facts", list(facts, (each) => history(who, each), "None in this room."));
  fill("notes", list(notes.toReversed(), note, "None. A model writes them when a sitting ends."));
  fill("summary", summaryRows(summary));
  fill("episodes", list(episodes.toReversed(), episode, "None yet."));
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
    line.origin === "operator" && chip("corrected", "kind"),
    (who.group || !line.author) && words(line.author ?? "Bot"),
    day(line.said_at),
    source(line.sources[0], about),
    el("span.row.last", {}, action("Correct", () => correct(who, line), { about }), action("Remove", () => takeOff(who, line), { about, grave: true })),
  );
  return el("li.card", {}, paragraph(line.text), details);
}

async function correct(who, line) {
  $("wording").value = line.text;
  const [answer, text] = [await ask($("correct")), $("wording").value];
  $("wording").value = "";
  if (answer === "yes") await editCard(who, line, text, "Corrected.");
}

async function takeOff(who, line) {
  const details = [el("blockquote", {}, paragraph(line.text)), el("p.note", {}, "The message that it came from stays, and can still be recalled.")];
  if (await confirmed("Take this line off the card?", "Remove", details)) await editCard(who, line, null, "Removed.");
}

async function editCard(who, line, text, outcome) {
  await (text === null ? remove(`v1/card/${line.id}`, who) : put(`v1/card/${line.id}`, who, { text }));
  announce(outcome);
  await page.reload();
  $("card-title").focus();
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
  const cost = await post("v1/forget", who, { fact_id: fact.id, dry_run: true });
  const lines = await post("inspection/messages", who, { ids: cost.message_ids.slice(0, DOOMED_AT_ONCE) });
  const masked = cost.rewritten > 0 && `, and masks words in ${cost.rewritten} more`;
  const details = [
    el("p", {}, el("q", {}, words(fact.text))),
    el("p.note", {}, `This removes ${count(cost.facts, "fact")} and ${count(cost.messages, "message")}`, masked, ". It cannot be undone."),
    lines.map(doomed),
    cost.messages > lines.length && el("p.note", {}, `And ${cost.messages - lines.length} more.`),
  ];
  if (!(await confirmed("Forget this fact?", "Forget", details))) return;
  await post("v1/forget", who, { fact_id: fact.id });
  await page.removed("Forgotten.");
  $("facts-title").focus();
}

async function restore(who, fact) {
  await post("v1/facts/restore", who, { fact_id: fact.id });
  announce("Restored.");
  await page.reload();
  $("facts-title").focus();
}

async function exportPerson({ hub, user }) {
  const data = JSON.stringify(await get("v1/user/export", { hub, user }), null, 2);
  const href = URL.createObjectURL(new Blob([data], { type: "application/json" }));
  el("a", { href, download: `akira-${user}.json` }).click();
  URL.revokeObjectURL(href);
}

async function erasePerson({ hub, user, group }, name) {
  const details = [
    el("blockquote", {}, el("strong", {}, words(name ?? user)), name && el("span.note", {}, " ", words(user))),
    el("p.note", {}, "All of their messages and memory go, in their private chat and in every group of this hub. It cannot be undone."),
  ];
  if (!(await confirmed("Erase this person?", "Erase", details))) return;
  await remove("v1/user", { hub, user });
  await page.erased({ hub, group });
}

function episode({ started_at, closed, outcome, summary }) {
  const head = el("div.note.row", {}, time(started_at), chip(closed ? outcome : "open"));
  return el("li.card", {}, head, summary && el("p.text.clamped", { dir: "auto", title: summary }, summary));
}
