// A bridge between a chat platform and `akira serve`, for Node 20 or later, with no dependencies.
//
// Standard input stands in for the platform: each line is a message, as in bridge.jsonl. To go live, call
// `onMessage` from your WhatsApp library's handler and send what it returns.
// AKIRA_URL says where the service is, and AKIRA_KEY holds an API key if it needs one.

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { AKIRA_URL = "http://127.0.0.1:8000", AKIRA_KEY } = process.env;
const ATTEMPTS = 4;
const TIMEOUT_MS = 120_000;

/** Trying again is safe: a message is stored and answered once for its id. */
async function post(path, payload) {
  const headers = { "Content-Type": "application/json", ...(AKIRA_KEY && { Authorization: `Bearer ${AKIRA_KEY}` }) };
  const request = { method: "POST", headers, body: JSON.stringify(payload) };
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(AKIRA_URL + path, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
      (error) => new Response(error.message, { status: 503 }),
    );
    if (response.ok) return response.json();
    const reason = await response.text();
    if (response.status < 500 || attempt === ATTEMPTS) throw new Error(`${path}: ${response.status} ${reason}`);
    await sleep(1000 * (Number(response.headers.get("Retry-After")) || 2 ** (attempt - 1)));
  }
}

/** The text to send back, if any. In a group the bot hears everything, and speaks only when called or quoted. */
async function onMessage({ id, from, name, group, text, quoted }) {
  const payload = {
    message_id: id,
    sender_jid: from,
    usuario: name,
    mensagem: text,
    tipo_conversa: group ? "grupo" : "pv",
    grupo_id: group,
    mensagem_citada: quoted?.text,
    reply_metadata: quoted && { is_reply: true, reply_to_bot: quoted.fromBot, quoted_author_numero: quoted.from },
  };
  if (group && !quoted?.fromBot && !/@akira\b/i.test(text)) {
    await post("/escutar", payload);
    return "";
  }
  return (await post("/akira", payload)).resposta;
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const reply = await onMessage(JSON.parse(line));
    if (reply) console.log(`Akira: ${reply}`);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
