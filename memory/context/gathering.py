"""Everything that is known for one turn, made into a prompt within its budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from akira.language.reading import read
from akira.language.wording import Wording
from akira.memory import summary
from akira.memory.context import card, corrections, noted, sections, transcript, window
from akira.memory.context.lines import Said, Writer
from akira.memory.context.outdated import without_outdated
from akira.memory.context.prompt import BYTES_PER_TOKEN, Prompt
from akira.memory.context.queries import Asking
from akira.memory.context.recalled import RecalledSection
from akira.memory.context.selection import select
from akira.memory.quoting import clipped, data
from akira.memory.services import Services
from akira.state.graph import ReplyContext
from akira.state.journal import Entry, Scope
from akira.state.lines import Line, from_line, time_of
from akira.state.results import Recalled
from akira.state.summary import MentalSummary
from akira.storage import directory, excerpts, fact_sources
from akira.storage.directory import Member
from akira.storage.sql import Tx

SHORTENED_LENGTH = 800
MEMORY_SHARE = 1 / 3
"""Of a tight budget, the part for which long messages are shortened and the digest gives way."""
OF_ONE_SITTING: dict[str, list[str]] = {"known": [], "contradictions": [], "path": []}
"""The parts of the mental summary that only mislead after a silence."""
MEMORY_TAGS = len("<memory>\n\n</memory>\n\n")


@dataclass(frozen=True, slots=True)
class TurnContext:
    """What the steps before recall have found out."""

    entry: Entry
    window: Sequence[Line]
    summary: MentalSummary
    reply_context: ReplyContext
    persona: str
    instructions: str | None = None

    def wording(self, scope: Scope) -> Wording:
        return Wording.first_of(
            scope.profile.zone, self.summary.language, read(self.entry.text).language, scope.profile.language
        )


def gather(services: Services, scope: Scope, turn: TurnContext) -> tuple[Prompt, list[Recalled]]:
    """The turn's prompt, and what it recalls, best first. It may wait for an embedder, so hold no transaction."""
    budget = services.settings.prompt_tokens * BYTES_PER_TOKEN
    wanted = scope.profile.memory_tokens * BYTES_PER_TOKEN
    asking = Asking(services, scope, turn.entry, turn.window, turn.summary, turn.reply_context["text"], turn.persona)
    with services.db.read() as tx:
        members = _members(tx, scope, turn.entry)
        writer = Writer(scope, members, turn.wording(scope))
        drafts = _Drafts(services, tx, scope, turn, writer)
        prompt, in_view = drafts.fitting(budget, min(wanted, int(budget * MEMORY_SHARE)))
        section = RecalledSection(
            writer, min(wanted, budget - prompt.size - MEMORY_TAGS), services.settings.recall_limit
        )
        select(services, tx, scope, asking, members, in_view, section)
    prompt.turn["memory"], prompt.shown["memory"] = section.text, section.keys
    return prompt, section.items


def recalled_without_prompt(services: Services, scope: Scope, turn: TurnContext) -> list[Recalled]:
    """For a reply from memory alone, which has no card and no latest messages to lean on."""
    asking = Asking(services, scope, turn.entry, turn.window, turn.summary, turn.reply_context["text"], turn.persona)
    in_view = {turn.entry.key, turn.entry.quoted or 0}
    with services.db.read() as tx:
        members = _members(tx, scope, turn.entry)
        writer = Writer(scope, members, turn.wording(scope))
        section = RecalledSection(writer, scope.profile.memory_tokens * BYTES_PER_TOKEN, services.settings.recall_limit)
        select(services, tx, scope, asking, members, in_view, section, surely=True)
    return section.items


def _members(tx: Tx, scope: Scope, entry: Entry) -> list[Member]:
    """With the asker, who in a preview may never have spoken."""
    members = directory.members(tx, scope.room)
    is_known = any(member.person == entry.person for member in members)
    return members if is_known else [*members, Member(entry.person, entry.author or "", entry.name)]


class _Drafts:
    """The prompt less what is recalled, in ever shorter drafts."""

    def __init__(self, services: Services, tx: Tx, scope: Scope, turn: TurnContext, writer: Writer) -> None:
        self._turn, self._writer, self._scope, self._now = turn, writer, scope, services.now()
        older, verbatim = window.split(turn.window, turn.entry, services.settings.verbatim_size)
        self._whole = {line["key"]: line["text"] for line in verbatim}
        self._latest = _older_ones_shortened([from_line(line) for line in verbatim])
        self._quote = turn.reply_context
        others = [line for line in turn.window if line["key"] != turn.entry.key]
        self._previous = time_of(others[-1]) if others else None
        self._summary = without_outdated(tx, scope, turn.summary)
        if self._previous and self._now - self._previous >= sections.GAP:
            self._summary = self._summary.model_copy(update=OF_ONE_SITTING)
        self._prose, sentences = summary.earlier(services, tx, scope, older)
        self._log, sentences = noted.digest(tx, scope, sentences)
        lines = card.lines(tx, scope)
        keys = {line.message for line in lines} | {each.message for each in sentences}
        corrected = corrections.of(tx, scope, keys)
        outdated = fact_sources.superseded_in(tx, scope.room, keys)
        said = excerpts.by_keys(
            tx, scope, {key for line in lines for key in (line.message, *corrected.get(line.message, ()))}
        )
        self._card: dict[int, list[Said]] = {}
        for line in lines:
            text = _without(line.text, outdated.get(line.message, ()))
            self._add_to_card(line.message, None if line.by_bot else line.person, text, line.said_at)
        # A line's author may have corrected it in words that make no line of their own.
        for line in lines:
            for later in filter(None, map(said.get, corrected.get(line.message, ()))):
                if later.key not in self._card and later.person == line.person:
                    text = clipped(later.text, card.LONGEST_LINE)
                    self._add_to_card(later.key, later.person if later.speaker else None, text, later.sent_at)
        self._on_card = {
            line.message for line in lines if line.message in said and line.text == said[line.message].text
        }
        left_out = {*corrected, *outdated, *self._whole, *self._card}
        self._digest = [
            writer.said(each.message, each.person if each.speaker else None, each.text, each.at)
            for each in sentences
            if each.message not in left_out
        ]

    def fitting(self, budget: int, for_memory: int) -> tuple[Prompt, set[int]]:
        """The fullest draft that fits, or else the barest; and the keys of the messages that it shows whole."""
        for is_essential in self._cuts():
            prompt = self._prompt()
            if prompt.size <= budget - (0 if is_essential else for_memory):
                break
        whole = {entry.key for entry in self._latest if entry.text == self._whole[entry.key]}
        entry = self._turn.entry
        return prompt, whole | (self._on_card & self._card.keys()) | {entry.key, entry.quoted or 0}

    def _cuts(self) -> Iterator[bool]:
        """Cuts a little more at each step, and says whether what is left matters more than recall.

        The persona, the instructions and the newest message, with what it is about, always stay.
        """
        yield False
        self._latest = [replace(each, text=transcript.shortened(each.text, SHORTENED_LENGTH)) for each in self._latest]
        self._quote = {**self._quote, "text": clipped(self._quote["text"], SHORTENED_LENGTH)}
        yield False
        self._prose, self._log, self._digest = "", "", []
        yield True
        while self._latest:
            self._latest = self._latest[1:]
            yield True
        self._summary = MentalSummary(**self._summary.model_dump(include={"topic", "resolved", "language"}))
        yield True
        self._card = {}
        yield True

    def _prompt(self) -> Prompt:
        turn, writer, in_group = self._turn, self._writer, self._scope.in_group
        lines = [said for some in self._card.values() for said in some]
        stable = {
            "rules": sections.rules(turn.entry, in_group=in_group),
            "card": f"{sections.CARD}\n{writer.dated(lines)}" if lines else "",
            "earlier": "\n".join(
                filter(None, [self._prose and f"In short: {data(self._prose)}", self._log, writer.dated(self._digest)])
            ),
            "instructions": turn.instructions or "",
        }
        this_turn = {
            "memory": "",
            "date": sections.date(writer.wording, self._now, self._previous),
            "style": summary.style(self._summary),
            "notes": sections.mental_summary(self._summary, turn.entry),
            "reply_context": sections.reply_context(self._quote),
        }
        return Prompt(
            persona=turn.persona,
            stable=stable,
            latest=transcript.transcript(self._latest, writer, self._now, in_group=in_group),
            turn=this_turn,
            asked=transcript.said(turn.entry, writer, in_group=in_group),
            shown={
                "card": list(self._card),
                "earlier": [said.key for said in self._digest],
                "latest": [entry.key for entry in self._latest],
            },
        )

    def _add_to_card(self, key: int, person: int | None, text: str, at: datetime) -> None:
        if text:
            self._card.setdefault(key, []).append(self._writer.said(key, person, text, at))


def _older_ones_shortened(entries: Sequence[Entry]) -> list[Entry]:
    """The last exchange stays whole. Recall can bring back any passage that the others lose."""
    lengths = {"user": transcript.OLDER_MESSAGE_LENGTH, "assistant": transcript.OLDER_REPLY_LENGTH}
    older = [
        replace(each, text=transcript.shortened(each.text, lengths[each.role]))
        if len(each.text) > lengths[each.role]
        else each
        for each in entries[:-2]
    ]
    return [*older, *entries[-2:]]


def _without(text: str, outdated: Sequence[str]) -> str:
    """A card line less what its author has since changed; nothing if that was all of it."""
    for statement in outdated:
        text = text.replace(statement, "[…]") if statement in text else ""
    return text if not outdated or read(text).terms else ""
