// What was recalled for one reply, and why.

import { get } from "./api.js";
import { chip, day, el, guarded, words } from "./dom.js";

const BASES = {
  model: "Nothing is on record as recalled: the latest messages and the summary were its context.",
  memory: "Written from memory alone, with no model. Nothing is on record as recalled.",
  command: "This answers a memory command. No model was called and nothing was recalled.",
  import: "This reply was imported.",
  expired: "This reply is older than the last 100, for which recall is kept.",
  unprompted: "This reply answers no stored message.",
};

const GROUNDS = {
  words: "shares the words",
  topic: "shares the topic's words",
  quote: "shares the quote's words",
  tag: "the question asks about",
  speaker: "the question names",
  date: "the question's date",
  indirect: "no word in common: found by meaning, or through what is next to it",
};

/** A disclosure that asks the service each time that it opens, so it never shows what has since been removed. */
export function why(who, reply, linkTo) {
  const body = el("div");
  const details = el("details.why", {}, el("summary", {}, "What was recalled"), body);
  details.ontoggle = guarded(async () => {
    if (!details.open) return body.replaceChildren();
    body.replaceChildren(explanation(await get("inspection/recalled", { ...who, reply }), linkTo));
    details.scrollIntoView({ block: "nearest" });
  });
  return details;
}

function explanation({ basis, topic, quoted, items }, linkTo) {
  return el(
    "div",
    {},
    topic && el("p.note", {}, "Taken to be about ", el("b", {}, words(topic))),
    quoted && el("p.note.clamped", {}, "In reply to ", el("q", {}, words(quoted))),
    items.length ? el("ol", {}, items.map((each) => item(each, linkTo))) : el("p.note", {}, BASES[basis]),
  );
}

function item({ kind, score, removed, id, text, author, at, reasons }, linkTo) {
  const head = el(
    "div.note.row",
    {},
    chip(kind, "kind"),
    author && words(author),
    at && day(at),
    kind === "message" && linkTo(id, "Show"),
    el("span.score", {}, el("meter", { value: score, ariaLabel: "Score" }), score.toFixed(2)),
  );
  if (removed) return el("li.recalled", {}, head, el("p.note", {}, "Removed since."));
  return el("li.recalled", {}, head, el("p.text", { dir: "auto" }, text), el("ul.note", {}, reasons.map(reason)));
}

const reason = ({ ground, detail }) => el("li", {}, GROUNDS[ground], detail && [" ", el("b", {}, words(detail))]);
