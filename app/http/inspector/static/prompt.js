// What the model was shown for one reply, or would be shown for a message, part by part.

import { get, post } from "./api.js";
import { $, chip, count, day, el, fill, latestOnly, paragraph, showPanel, words } from "./dom.js";
import { linkTo } from "./transcript.js";

const TITLES = { model: "What the model saw", preview: "What the model would see", would_command: "What this command would do" };

const BASES = {
  model: "Its prompt is not on record.",
  memory: "No model was called: this reply was put together from memory.",
  preview: "Nothing was stored, and no chat model was called.",
  would_command: "This is a memory command, so no model would be called. Nothing was stored or removed.",
  command: "This answers a memory command. No model was called and nothing was recalled.",
  import: "This reply was imported.",
  expired: "This reply is older than the conversation's last 100, whose prompts are on record.",
  unprompted: "This answers no stored message. It may be a reminder, a recap or the operator's own words.",
};

const STEPS = {
  list: "It would list what is remembered about this user.",
  ask: "It would ask the user to confirm the removal of this.",
  ask_everything: "It would ask the user to confirm the removal of all that they have in this chat.",
  forget: "It would remove this at once.",
  forget_last: "It would remove the user's last message at once.",
  forget_everything: "It would remove all that this user has in this chat.",
  next_off_record: "It would keep the user's next message off the record.",
  fresh_start: "It would leave the earlier messages out of the next prompts. Memory would stay.",
  cancelled: "It would call off the removal that the bot has asked about.",
  no_such_number: "It would say that the list has no such number.",
  not_found: "It would say that nothing matches.",
};

const PARTS = {
  persona: "Persona",
  rules: "Rules",
  documents: "Documents",
  card: "Card",
  earlier: "Digest",
  instructions: "Instructions",
  latest: "Latest messages",
  memory: "Recalled",
  date: "Date",
  style: "Style",
  notes: "Mental summary",
  tool_calls: "Earlier tool calls",
  reminders: "Reminders",
  reply_context: "Quoted message",
  asked: "The message",
};

const LOOKUPS = { search_memory: "The model searched", read_memory: "The model read" };

const GROUNDS = {
  words: "shares the words",
  topic: "shares the topic's words",
  quote: "shares the quote's words",
  tag: "the question asks about",
  speaker: "the question names",
  date: "the question's date",
  indirect: "no word in common: found by meaning, or through what is next to it",
};

const newest = latestOnly();

/** It asks the service each time, so it never shows what has since been removed. */
export const explain = (who, id) => open(get("inspection/recalled", { ...who, reply: id }));

/** If the panel is open, it goes on to this reply, and leaves the focus where it is. */
export const follow = (who, id) => $("prompt").hidden || open(get("inspection/recalled", { ...who, reply: id }), { quietly: true });

export const preview = (who, message) => open(post("inspection/preview", who, message));

export function closePrompt() {
  newest.cancel();
  fill("parts");
  $("prompt").hidden = true;
}

async function open(request, { quietly = false } = {}) {
  closePrompt();
  const found = await newest(request);
  fill("parts", explanation(found));
  fill("prompt-title", TITLES[found.basis] ?? "Why this reply");
  $("prompt").hidden = false;
  if (quietly) return;
  showPanel("memory");
  $("prompt-title").focus();
}

function explanation({ basis, step, topic, quoted, items, parts, lookups, usage }) {
  const total = [...parts, ...lookups].reduce((sum, each) => sum + each.bytes, 0);
  const hasPrompt = parts.length > 0;
  return [
    (basis !== "model" || !hasPrompt) && el("p.note", {}, BASES[basis]),
    step && el("p.cost", {}, STEPS[step]),
    topic && el("p.note", {}, "Taken to be about ", el("b", {}, words(topic))),
    quoted && el("p.note.clamped", {}, "In reply to ", el("q", {}, words(quoted))),
    hasPrompt && el("p.cost", {}, count(total, "byte"), tokens(usage, basis)),
    parts.map((each) => part(each, each.name === "memory" ? items : each.lines, total)),
    lookups.map((each) => lookup(each, total)),
    !hasPrompt && el("ol", {}, items.map(item)),
  ];
}

function tokens({ input_tokens, cached_tokens, output_tokens }, basis) {
  if (!input_tokens) return basis === "model" && el("span.note", {}, " · the model reported no tokens");
  const cached = (cached_tokens ?? 0).toLocaleString("en");
  return ` · ${count(input_tokens, "token")} in, ${cached} of them cached · ${output_tokens ?? 0} out`;
}

function heading(title, lines, bytes, total) {
  const size = el("span.score", {}, el("meter", { value: bytes / total, ariaLabel: "Share of the prompt" }), `${bytes.toLocaleString("en")} B`);
  return el("summary", {}, el("span.row", {}, title, lines.length > 0 && el("span.note", {}, count(lines.length, "line")), size));
}

function lookup({ tool, arguments: given, bytes, items }, total) {
  const asked = Object.entries(given ?? {}).map(([name, value]) => el("li", {}, `${name}: `, el("b", {}, words([value].flat().join(" · ")))));
  return el(
    "details.part.part-lookup",
    { open: items.length <= 4 },
    heading(LOOKUPS[tool], items, bytes, total),
    given ? el("ul.note", {}, asked) : el("p.note", {}, "What it asked for is not kept after a removal."),
    items.length ? el("ol", {}, items.map(item)) : el("p.note", {}, "It found nothing new."),
  );
}

function part({ name, bytes, text }, lines, total) {
  const head = heading(PARTS[name] ?? name, lines, bytes, total);
  const exact = text && el("pre", { dir: "auto" }, text);
  const body = lines.length
    ? [el("ol", {}, lines.map(item)), exact && el("details", {}, el("summary.note", {}, "As the model reads it"), exact)]
    : exact || el("p.note", {}, "Only its size is kept.");
  return el(`details.part.part-${name}`, { open: (name === "memory" && lines.length <= 4) || lines.some((each) => each.changed) }, head, body);
}

function item({ kind, score, removed, changed, id, text, author, at, characters_shown, reasons }) {
  const head = el(
    "div.note.row",
    {},
    kind !== "message" && chip(kind, "kind"),
    author ? el("b", {}, words(author)) : kind === "message" && !removed && el("b", {}, "Bot"),
    at && day(at),
    kind === "message" && linkTo(id, "Show"),
    score !== null && el("span.score", { title: "Score" }, score.toFixed(2)),
  );
  if (removed) return el("li.recalled", {}, head, el("p.note", {}, "Removed since."));
  const cut = characters_shown && el("li", {}, `cut to ${count(characters_shown, "character")}`);
  return el("li.recalled", {}, head, changed && el("p.unanswered", {}, "Changed since. The model saw another wording; it now reads:"), paragraph(text), el("ul.note", {}, reasons.map(reason), cut));
}

const reason = ({ ground, detail }) => el("li", {}, GROUNDS[ground], detail && [" ", el("b", {}, words(detail))]);
