// How one message is drawn: in the transcript, among a search's hits, and before it is removed.

import { el, paragraph, time, words } from "./dom.js";

/** Namesakes are told apart by their ids. */
export function named(line) {
  const id = line.has_namesake && el("span.id", {}, " ", words(line.user));
  return el("span", { title: line.user ?? "" }, words(line.name ?? line.user ?? "someone"), id);
}

const NOT_THE_BOT = { staff: "Staff", note: "Operator" };

export const speaker = (line) => el("strong", {}, line.role === "assistant" ? (NOT_THE_BOT[line.kind] ?? "Bot") : named(line));

export const excerpt = (line) => [el("span.note.row", {}, speaker(line), time(line.sent_at)), paragraph(line.text || line.kind)];
