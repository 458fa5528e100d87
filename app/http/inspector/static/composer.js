// The box in which the operator writes as any user. Each conversation has its own draft.

import { address, isSameRoom, post } from "./api.js";
import { $, announce, el, fill, words } from "./dom.js";

const OURS = "inspector-";

const drafts = new Map();
let who = {};
let quoted = null;
let unsent = null;

export const isFromInspector = (line) => line.id.startsWith(OURS);

export const isWaiting = () => $("text").readOnly;

/** Move to another conversation. The draft comes along only where the operator changed who is writing it. */
export function moveTo(next, withDraft) {
  if (address(next) === address(who)) return;
  if (!withDraft) {
    drafts.set(address(who), { text: $("text").value, quoted });
    ({ text: $("text").value, quoted } = drafts.get(address(next)) ?? { text: "", quoted: null });
  }
  drafts.delete(address(next));
  who = next;
  showQuote();
}

/** Make the next message a reply to this line of the open room; null cancels that. */
export function quote(line) {
  quoted = line && { line, room: who };
  showQuote();
  $("text").focus();
}

/** After a removal, so that no draft brings the removed words back. */
export function dropQuotes() {
  for (const draft of drafts.values()) draft.quoted = null;
  quoted = null;
  showQuote();
}

function showQuote() {
  const isForeign = quoted && !isSameRoom(quoted.room, who);
  fill("quoted", isForeign && el("b", {}, "From another room, so its text is copied here: "), quoted && words(quoted.line.text || quoted.line.kind));
  $("quoting").hidden = !quoted;
}

/** What is written, as `/v1/messages` takes it. */
export function written() {
  const message = { text: $("text").value, name: $("name").value.trim() };
  if (!quoted) return message;
  const { id, text, name, role } = quoted.line;
  const from_bot = role === "assistant";
  return { ...message, quote: isSameRoom(quoted.room, who) ? { message_id: id } : { text, from_bot, author_name: from_bot ? null : name } };
}

/** Send what is written, and give the reply. A message that may not have arrived goes again under the same id. */
export async function send() {
  const [sender, message] = [who, written()];
  const attempt = JSON.stringify([sender, message]);
  if (unsent?.attempt !== attempt) unsent = { attempt, id: newId() };
  const { id } = unsent;
  try {
    const reply = await ask(sender, { ...message, id });
    clearDraft(sender);
    return reply;
  } catch (error) {
    const stored = await post("inspection/messages", sender, { ids: [id] }).catch(() => []);
    if (!stored.length) throw error;
    clearDraft(sender);
    throw new Error(`Stored, but not answered: ${error.message}`);
  }
}

/** Send a text that is not the draft, which stays as it is. */
export const sendAside = (text) => ask(who, { text, name: $("name").value.trim(), id: newId() });

/** Ask again for the answer to a message that is stored. */
export const retry = (line) => ask({ ...who, user: line.user }, { id: line.id, text: line.text });

async function ask(sender, message) {
  waiting(true);
  try {
    const reply = await post("v1/messages", sender, message);
    announce(reply.text);
    return reply;
  } finally {
    waiting(false);
  }
}

function clearDraft(sender) {
  unsent = null;
  drafts.delete(address(sender));
  if (address(sender) !== address(who)) return;
  [$("text").value, quoted] = ["", null];
  showQuote();
}

function waiting(on) {
  $("text").readOnly = on;
  $("send").ariaDisabled = on;
  fill("send", on ? "Waiting…" : "Send");
}

// crypto.randomUUID exists only over HTTPS and on loopback.
const newId = () => `${OURS}${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
