// The side panel: the mental summary, the facts and the episodes.

import { get, post } from "./api.js";
import { $, announce, ask, chip, count, day, el, fill, guarded, nothing, time, words } from "./dom.js";
import { linkTo } from "./transcript.js";

const EPISODES = 10;

const ORIGINS = { rule: "found by rule", model: "found by the model", manual: "added directly" };

export function fetchMemory(who) {
  return Promise.all([get("v1/summary", who), get("inspection/facts", who), get("v1/episodes", { ...who, limit: EPISODES })]);
}

/** `changed` reloads the page's data after a fact is forgotten or restored. */
export function showMemory(who, [summary, facts, episodes], changed) {
  fill("summary", summary && summaryRows(summary));
  fill("facts", facts.length ? facts.map((each) => history(who, each, changed)) : nothing("None in this room."));
  fill("episodes", episodes.length ? episodes.toReversed().map(episode) : nothing("None yet."));
}

function summaryRows(summary) {
  const chips = (items) => items.filter(Boolean).map((text) => chip(text));
  const lines = (items) => items.filter(Boolean).map((text) => el("p", { dir: "auto" }, text));
  const rows = {
    Topic: [el("b", {}, words(summary.topic ?? "none"))],
    Subtopics: chips(summary.subtopics),
    Path: chips(summary.path),
    Resolved: lines([summary.resolved]),
    "Key message": lines([summary.key_message !== summary.resolved && summary.key_message]),
    Unanswered: lines(summary.open_questions),
    Covered: lines(summary.known),
    Contradicted: lines(summary.contradictions),
    Mood: chips([summary.emotion, summary.pattern]),
    Style: chips([summary.language, `${summary.tone} tone`, `${summary.formality} register`, `${summary.preferred_length} replies`]),
  };
  return Object.entries(rows).flatMap(([label, values]) => (values.length ? [el("dt", {}, label), el("dd", {}, values)] : []));
}

function history(who, { fact, earlier }, changed) {
  const act = (label, action) => {
    const onclick = guarded(async () => {
      if (!(await action(who, fact))) return;
      await changed();
      $("facts-title").focus();
    });
    return el(`button.quiet.${label.toLowerCase()}`, { onclick, ariaLabel: `${label}: ${fact.text}` }, label);
  };
  return el(
    `li.card.fact.${fact.status}`,
    {},
    el("div.row", {}, el("p.text", { dir: "auto" }, fact.text), fact.status === "archived" && act("Restore", restore), act("Forget", forget)),
    el(
      "div.note.row",
      {},
      fact.status !== "active" && chip(fact.status, "kind"),
      fact.tags.map((tag) => chip(tag)),
      el("span", { title: ORIGINS[fact.origin] }, day(fact.said_at)),
      fact.sources.length > 1 && `said ${fact.sources.length} times`,
      linkTo(fact.sources.at(-1), "Source"),
    ),
    earlier.length > 0 && el("ol.earlier", { ariaLabel: "Earlier versions" }, earlier.map(version)),
  );
}

function version(fact) {
  return el("li.note", {}, el("s", {}, words(fact.text)), el("div", {}, day(fact.first_said_at), " to ", day(fact.superseded_at)));
}

async function forget(who, fact) {
  const cost = await post("v1/forget", who, { fact_id: fact.id, dry_run: true });
  fill("doomed", fact.text);
  fill(
    "cost",
    `This removes ${count(cost.facts, "fact")} and ${count(cost.messages, "message")}`,
    cost.rewritten > 0 && `, and masks words in ${cost.rewritten} more`,
    ". It cannot be undone.",
  );
  if ((await ask($("confirm"))) !== "forget") return false;
  fill("doomed");
  await post("v1/forget", who, { fact_id: fact.id });
  announce("Forgotten.");
  return true;
}

async function restore(who, fact) {
  await post("v1/facts/restore", who, { fact_id: fact.id });
  announce("Restored.");
  return true;
}

function episode({ started_at, closed, outcome, summary }) {
  const head = el("div.note.row", {}, time(started_at), chip(closed ? outcome : "open"));
  return el("li.card", {}, head, summary && el("p.text.clamped", { dir: "auto", title: summary }, summary));
}
