// The room's messages, along a timeline of their topics. Any stretch of them can be shown, and widened either way.

import { get, patch, remove } from "./api.js";
import { isFromInspector, isWaiting, quote, retry } from "./composer.js";
import { confirmedRemoval, edited } from "./dialogs.js";
import { $, action, chip, count, el, fill, guarded, latestOnly, nothing, paragraph, roving, showPanel, time, words } from "./dom.js";
import { named, speaker } from "./lines.js";

const COLOURS = 5;
const NONE = { lines: [], has_earlier: false, has_later: false };

const newest = latestOnly();
const rowOf = new Map();
let who;
let shown = NONE;
let page; // what the transcript asks of the rest of the page

export function connectTranscript(handlers) {
  page = handlers;
  roving($("transcript"), ".message", (all) => all.at(-1));
  roving($("timeline"), "button", (all) => all.at(-1));
  $("earlier").onclick = guarded(() => widen("before", shown.lines[0].id));
  $("later").onclick = guarded(() => widen("after", shown.lines.at(-1).id));
  $("newest").onclick = guarded(async () => {
    await jump({});
    $("scroller").focus();
  });
}

/** `place` is empty for the latest messages, or has `around` (an id) or `at` (a time). */
export const fetchTranscript = (whose, place) => get("inspection/messages", { ...whose, ...place });

export function clearTranscript(note) {
  newest.cancel();
  draw(NONE, note);
}

export function showTranscript(whose, stretch) {
  newest.cancel();
  who = whose;
  draw(stretch);
  $("timeline").scrollLeft = $("timeline").scrollWidth;
  $("scroller").scrollTop = 0; // its end
  if (stretch.target) reveal(stretch.target);
}

export const jump = async (place) => showTranscript(who, await newest(fetchTranscript(who, place)));

/** Show a message among its neighbours, however old it is. */
export const goTo = (id) => (rowOf.has(id) ? reveal(id) : jump({ around: id }));

export const linkTo = (id, label, about) => id && action(label, () => goTo(id), { about });

/** Show a reply as its user got it: of the answer to a memory command, the journal keeps only the gist. */
export function showInFull(reply) {
  rowOf.get(reply.message_id)?.querySelector(":scope > .text").replaceChildren(reply.text);
  $("scroller").scrollTop = 0; // its end
}

async function widen(side, edge) {
  const { lines, has_earlier, has_later } = await newest(fetchTranscript(who, { [side]: edge }));
  draw(side === "before" ? { ...shown, lines: [...lines, ...shown.lines], has_earlier } : { ...shown, lines: [...shown.lines, ...lines], has_later });
  reveal(edge);
}

function draw(stretch, note = "No messages yet. Write one below.") {
  shown = stretch;
  rowOf.clear();
  const topics = byTopic(stretch.lines);
  fill("transcript", topics.length ? topics.map(section) : nothing(note));
  fill("timeline", topics.filter((each) => each.topic).map(segment));
  $("earlier").hidden = !stretch.has_earlier;
  $("onward").hidden = !stretch.has_later;
}

function reveal(id) {
  showPanel("messages");
  rowOf.get(id).scrollIntoView({ block: "center" });
  rowOf.get(id).focus();
}

/** A section lasts until a user's message has another topic. A topic that comes back keeps its colour. */
function byTopic(lines) {
  const sections = [];
  const topics = [];
  for (const line of lines) {
    const topic = line.role === "user" ? line.topic : null;
    if (!sections.length || (topic && topic !== sections.at(-1).topic)) {
      if (topic && !topics.includes(topic)) topics.push(topic);
      sections.push({ topic, colour: topic ? `c${topics.indexOf(topic) % COLOURS}` : "untitled", lines: [] });
    }
    sections.at(-1).lines.push(line);
  }
  return sections;
}

function segment({ topic, colour, lines }) {
  const title = `${topic}: ${count(lines.length, "message")}`;
  const item = el(`li.${colour}`, {}, el("button", { title, onclick: () => reveal(lines[0].id) }, words(topic)));
  item.style.flexGrow = lines.length;
  return item;
}

const section = ({ topic, colour, lines }) => el(`li.stretch.${colour}`, {}, topic && el("h3", {}, words(topic)), el("ol", {}, lines.map(row)));

function row(line) {
  const fromBot = line.role === "assistant";
  const head = el(
    "div.note.row",
    {},
    speaker(line),
    fromBot && who.group && el("span", {}, "to ", named(line)),
    time(line.sent_at),
    line.forwarded && chip("forwarded", "kind"),
    line.kind !== "text" && chip(line.kind === "off_record" ? "off the record" : line.kind),
    el(
      "span.row.last.actions",
      {},
      action("Quote", () => quote(line)),
      fromBot && action("Edit", () => editReply(line)),
      action("Delete", () => deleteLine(line), { grave: true }),
    ),
  );
  const isUnanswered = !fromBot && !line.answered && isFromInspector(line);
  const element = el(
    `li.message.${line.role}`,
    { tabIndex: -1 },
    head,
    line.quoted && quotation(line.quoted),
    paragraph(line.text),
    isUnanswered && el("p.row.unanswered", {}, "Stored, not answered.", action("Retry", () => isWaiting() || page.answering(retry(line)))),
    fromBot && action("Why this reply", () => page.explain(line)),
  );
  rowOf.set(line.id, element);
  return element;
}

function quotation({ id, author, text }) {
  const head = el("span.note.row", {}, el("span", {}, "In reply to ", words(author || "an earlier message")), linkTo(id, "Show"));
  return el("blockquote", {}, head, el("p.text.clamped", { dir: "auto" }, text));
}

const ownerOf = (line) => ({ ...who, user: line.user ?? who.user });

async function editReply(line) {
  const advice = "From now on the bot remembers having said this. The user's own copy does not change: tell them with “Write as the bot”.";
  const save = (text) => patch("v1/messages", { ...ownerOf(line), id: line.id }, { text });
  if (await edited({ title: "Edit this reply", advice, text: line.text }, save)) await page.removed("Edited.", { around: line.id });
}

async function deleteLine(line) {
  const owner = ownerOf(line);
  const staying = "Notes that rest on it go too. Everything else stays.";
  if (!(await confirmedRemoval("Delete this message?", "Delete", { ...owner, message: line.id }, null, staying))) return;
  const place = shown.lines.indexOf(line);
  const neighbour = shown.lines[place - 1] ?? shown.lines[place + 1];
  await remove("v1/messages", { ...owner, id: line.id });
  await page.removed("Deleted.", { around: neighbour?.id });
}
