// The room's messages, along a timeline of their topics.

import { get } from "./api.js";
import { quote } from "./composer.js";
import { $, count, el, fill, guarded, nothing, time, words } from "./dom.js";
import { why } from "./why.js";

const PAGE = 100;
const COLOURS = 5;

const rowOf = new Map();

export const fetchTranscript = (who, before) => get("v1/history", { ...who, limit: PAGE, before });

export function showTranscript(who, messages, more = messages.length === PAGE) {
  const byId = new Map(messages.map((message) => [message.id, message]));
  const stretches = byTopic(messages);
  rowOf.clear();
  const shown = stretches.map((each) => stretch(each, (message) => row(who, message, byId)));
  fill("transcript", shown.length ? shown : nothing("No messages yet. Write one below."));
  fill("timeline", stretches.filter((each) => each.topic).map(segment));
  $("timeline").scrollLeft = $("timeline").scrollWidth;
  $("scroller").scrollTop = $("scroller").scrollHeight;
  $("earlier").hidden = !more;
  $("earlier").onclick = guarded(async () => {
    const anchor = rowOf.get(messages[0].id);
    const earlier = await fetchTranscript(who, messages[0].id);
    if (!anchor.isConnected) return;
    showTranscript(who, [...earlier, ...messages], earlier.length === PAGE);
    reveal(messages[0].id);
  });
}

/** A button that leads to a message, if that is among those shown. */
export function linkTo(id, label) {
  return rowOf.has(id) && el("button.quiet", { onclick: () => reveal(id) }, label);
}

/** Show a reply as its user got it: of the answer to a memory command, the journal keeps only the gist. */
export function showInFull(reply) {
  rowOf.get(reply.message_id)?.querySelector(".text").replaceChildren(reply.text);
}

function reveal(id) {
  rowOf.get(id).scrollIntoView({ block: "center" });
  rowOf.get(id).focus();
}

/** A stretch lasts until a user's message has another topic. A topic that comes back keeps its colour. */
function byTopic(messages) {
  const stretches = [];
  const topics = [];
  for (const message of messages) {
    const topic = message.role === "user" ? message.topic : null;
    if (!stretches.length || (topic && topic !== stretches.at(-1).topic)) {
      if (topic && !topics.includes(topic)) topics.push(topic);
      stretches.push({ topic, colour: topic ? `c${topics.indexOf(topic) % COLOURS}` : "untitled", messages: [] });
    }
    stretches.at(-1).messages.push(message);
  }
  return stretches;
}

function segment({ topic, colour, messages }) {
  const title = `${topic}: ${count(messages.length, "message")}`;
  const item = el(`li.${colour}`, {}, el("button", { title, onclick: () => reveal(messages[0].id) }, words(topic)));
  item.style.flexGrow = messages.length;
  return item;
}

function stretch({ topic, colour, messages }, toRow) {
  return el(`li.stretch.${colour}`, {}, topic && el("h3", {}, words(topic)), el("ol", {}, messages.map(toRow)));
}

function row(who, message, byId) {
  const fromBot = message.role === "assistant";
  const answered = fromBot && who.group && byId.get(message.parent_id);
  const head = el(
    "div.note.row",
    {},
    el("strong", { title: message.author ?? "" }, words(speaker(message))),
    answered && el("span", {}, "to ", words(speaker(answered))),
    time(message.sent_at),
    message.kind !== "text" && el("span.chip", {}, message.kind),
    el("button.quiet.quote", { onclick: () => quote(message) }, "Quote"),
  );
  const body = el("p.text", { dir: "auto" }, message.text);
  const element = el(`li.message.${message.role}`, { tabIndex: -1 }, head, body, fromBot && why(who, message.id, linkTo));
  rowOf.set(message.id, element);
  return element;
}

const speaker = (message) => (message.role === "assistant" ? "Bot" : (message.name ?? message.author));
