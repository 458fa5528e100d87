// The box in which the operator writes as any user.

import { post } from "./api.js";
import { $, announce, fill } from "./dom.js";

let quoted = null;
let unanswered = null;

/** Make the next message a reply to this one; null cancels that. */
export function quote(message) {
  quoted = message && { message_id: message.id };
  fill("quoted", message && (message.text || message.kind));
  $("quoting").hidden = !message;
  if (message) $("text").focus();
}

/** Send what is written, and give the reply. After a failure it goes again under its id, and so is stored once. */
export async function send(who, name) {
  const message = { text: $("text").value, name, quote: quoted };
  const attempt = JSON.stringify([who, message.text, quoted]);
  if (unanswered?.attempt !== attempt) unanswered = { attempt, id: newId() };
  waiting(true);
  try {
    const reply = await post("v1/messages", who, { ...message, id: unanswered.id });
    unanswered = null;
    $("text").value = "";
    quote(null);
    announce(reply.text);
    return reply;
  } finally {
    waiting(false);
  }
}

export const isWaiting = () => $("text").readOnly;

function waiting(on) {
  $("text").readOnly = on;
  $("send").ariaDisabled = on;
  fill("send", on ? "Waiting…" : "Send");
}

// crypto.randomUUID exists only over HTTPS and on loopback.
const newId = () => `inspector-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
