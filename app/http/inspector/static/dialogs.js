// The questions that the page asks before it changes memory, and what it reports afterwards.

import { get } from "./api.js";
import { $, ask, count, el, fill, paragraph, words } from "./dom.js";
import { excerpt } from "./lines.js";

/** Show what is about to go for good, and say whether the operator agreed. */
export async function confirmed(question, verb, ...details) {
  fill("confirm-title", question);
  fill("doomed", details);
  fill("proceed", verb);
  const answer = ask($("confirm"));
  $("keep").focus({ preventScroll: true });
  const isAgreed = (await answer) === "yes";
  fill("confirm-title");
  fill("doomed");
  return isAgreed;
}

/** The same, after the service has rehearsed the removal that `query` names. */
export async function confirmedRemoval(question, verb, query, opening, staying) {
  const rooms = await get("inspection/consequences", query);
  const isErasure = !query.message && !query.fact;
  const details = rooms.map((room) => [isErasure && el("h3", {}, room.group ? ["In ", words(room.group)] : "In private"), consequences(room)]);
  return confirmed(question, verb, opening, details, el("p.note", {}, staying, " It cannot be undone."));
}

function consequences({ deleted, not_listed, changed, staying, lost, returning }) {
  const part = (name, title, items, ...more) => items.length > 0 && el(`section.${name}`, {}, el("p", {}, el("b", {}, title)), items, more);
  const quoted = (...children) => el("blockquote", {}, children);
  const change = ({ line, becomes }) =>
    quoted(excerpt(line), el("p.note", {}, becomes === null ? "It loses whatever it repeats of this." : "It becomes:"), becomes && paragraph(becomes));
  return [
    part("going", `${count(deleted.length + not_listed, "message")} will go`, deleted.map((line) => quoted(excerpt(line))), not_listed > 0 && el("p.note", {}, `And ${not_listed} earlier ones.`)),
    part("changing", `${count(changed.length, "message")} will change`, changed.map(change)),
    part("lost", "Memory will lose", lost.map((text) => quoted(paragraph(text)))),
    part("returning", "This will hold again", returning.map((text) => quoted(paragraph(text)))),
    part("staying", "This stays as it is", staying.map((line) => quoted(excerpt(line)))),
  ];
}

/** Hold the page while `request` runs, and then show what `report` makes of its result. */
export async function withProgress(doing, request, report) {
  fill("progress-title", doing);
  fill("outcome", el("progress", { ariaLabel: doing }));
  $("done").hidden = true;
  $("progress").oncancel = (event) => $("done").hidden && event.preventDefault();
  const closed = ask($("progress"));
  const [title, ...details] = await request.then(report).catch((error) => {
    $("progress").close();
    throw error;
  });
  fill("progress-title", title);
  fill("outcome", details);
  $("done").hidden = false;
  $("done").focus();
  await closed;
}

/** Ask for a text and `save` it. If that fails, the dialog stays open with the text in it. Says whether it was saved. */
export async function edited({ title, advice, text = "", longest = 100_000, verb = "Save" }, save) {
  fill("editor-title", title);
  fill("advice", advice);
  fill("not-saved");
  fill("save", verb);
  Object.assign($("wording"), { value: text, maxLength: longest });
  $("wording").form.onsubmit = async (event) => {
    if (event.submitter !== $("save")) return;
    event.preventDefault();
    if ($("save").ariaDisabled) return;
    $("save").ariaDisabled = true;
    await save($("wording").value).then(
      () => $("editor").close("yes"),
      (error) => fill("not-saved", error.message),
    );
    $("save").ariaDisabled = null;
  };
  const answer = await ask($("editor"));
  $("wording").value = "";
  return answer === "yes";
}
