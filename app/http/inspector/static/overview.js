// The whole hub at a glance: who waits for a person, what did not arrive, what is due and what was spent.

import { address, get, post } from "./api.js";
import { $, action, announce, chip, count, day, el, fill, latestOnly, listOf, paragraph, showPanel, time, words } from "./dom.js";

const newest = latestOnly();

let page; // what this panel asks of the rest of the page

export function connectOverview(handlers) {
  page = handlers;
}

export async function loadOverview(hub) {
  const { waiting, failures, reminders, documents, tokens } = await newest(get("inspection/overview", { hub }));
  fill("attention", `${waiting.length} waiting`);
  $("attention").hidden = !waiting.length;
  fill("waiting", listOf(waiting, waitingChat, "Nobody."));
  fill("failures", listOf(failures, failure, "None."));
  fill("next-reminders", listOf(reminders, ({ conversation, reminder }) => reminderCard(reminder, chat(conversation)), "None."));
  fill("documents", listOf(documents, hubsDocument, "None. Load some with `akira knowledge load`."));
  fill("tokens", spent(tokens));
}

export function clearOverview() {
  newest.cancel();
  for (const id of ["waiting", "failures", "next-reminders", "documents", "tokens"]) fill(id);
  $("attention").hidden = true;
}

export function reminderCard({ text, at, repeat, recap }, ...more) {
  return el("li.card", {}, text && paragraph(text), el("div.note.row", {}, time(at), repeat && chip(repeat), recap && chip("recap", "kind"), more));
}

function chat(conversation, name) {
  const onclick = () => showPanel("messages");
  return el("a", { href: address(conversation), onclick }, words(name ?? conversation.user), conversation.group && [" in ", words(conversation.group)]);
}

function waitingChat({ conversation, name, since, reason }) {
  const resume = async () => {
    await post("v1/resume", conversation);
    announce("The bot answers there again.");
    await page.reload();
    $("overview-title").focus();
  };
  const details = el("div.note.row", {}, "since", time(since), el("span.last", {}, action("Resume", resume, { about: name ?? conversation.user })));
  return el("li.card", {}, el("strong", {}, chat(conversation, name)), reason && paragraph(reason), details);
}

const failure = ({ conversation, channel, reason, at }) => el("li.card", {}, paragraph(reason), el("div.note.row", {}, chat(conversation), chip(channel), time(at)));

const hubsDocument = ({ name, passages, loaded_at }) => el("li.card", {}, words(name), el("div.note.row", {}, count(passages, "passage"), day(loaded_at)));

function spent({ replies, background, limit }) {
  const number = (value) => value.toLocaleString("en");
  const share = limit !== null && el("meter", { value: limit ? background / limit : 1, ariaLabel: "Share of the limit" });
  const ofLimit = limit === null ? ", with no limit" : ` of ${number(limit)}`;
  return [el("p", {}, `Replies: ${number(replies)}`), el("p.row", {}, `Background: ${number(background)}${ofLimit}`, share)];
}
