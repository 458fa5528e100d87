"""Everything that is known for one turn, made into a prompt within its budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from akira.language.reading import read
from akira.language.wording import Wording
from akira.memory import card, changes, knowledge, reminders, summary
from akira.memory.context import evidence, quotes, window
from akira.memory.context.lines import RecalledSection, Writer, documents_text, mark
from akira.memory.context.prompt import (
    BYTES_PER_TOKEN,
    CARD,
    OLDER_MESSAGE_LENGTH,
    OLDER_REPLY_LENGTH,
    Prompt,
    calls_section,
    checksum,
    date_section,
    hints,
    message_text,
    quote_section,
    rules_for,
    searchable_documents,
    shortened,
    transcript,
)
from akira.memory.context.queries import Asking, is_recall_off
from akira.memory.context.selection import Selection
from akira.memory.history import quoted_by
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.models.requests import ToolUse
from akira.state.graph import ReplyContext
from akira.state.journal import Entry, Line, Scope, from_line, time_of
from akira.state.results import Recalled
from akira.state.summary import MentalSummary
from akira.storage import directory
from akira.storage.directory import Member
from akira.storage.reminders import StoredReminder
from akira.storage.sql import Tx
from akira.storage.tool_calls import MadeCall

MEMORY_TOKENS = 4500
"""The most that a prompt recalls, where `memory_tokens` is not set."""
SHORTENED_LENGTH = 800
BURST_TEXT_LENGTH = 60
MEMORY_SHARE = 1 / 3
"""Of a tight budget, the part for which long messages are shortened and the digest gives way."""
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
    contradictions: Sequence[str] = ()
    """The facts that this message has changed."""
    calls: Sequence[MadeCall] = ()
    """The latest calls of the operator's tools."""
    reminders: Sequence[StoredReminder] | None = None
    """The user's, or None where none can be set."""

    def wording(self, scope: Scope) -> Wording:
        return Wording.first_of(
            scope.profile.zone, self.summary.language, read(self.entry.text).language, scope.profile.language
        )


def can_look_up(services: Services, scope: Scope) -> bool:
    return services.settings.memory_tool and not is_recall_off(services, scope)


def gather(
    services: Services, scope: Scope, turn: TurnContext, tool_use: ToolUse = ToolUse.NONE
) -> tuple[Prompt, list[Recalled]]:
    """The turn's prompt, and what it recalls, best first. It may wait for an embedder, so hold no transaction."""
    budget, wanted = services.settings.prompt_tokens * BYTES_PER_TOKEN, _wanted(scope)
    asking = _asking(services, scope, turn, can_search=bool(tool_use))
    with services.db.read() as tx:
        members = _members(tx, scope, turn.entry)
        writer = Writer(scope, members, turn.wording(scope))
        drafts = _Drafts(services, tx, scope, turn, writer, tool_use)
        prompt, in_view = drafts.fitting(budget, min(wanted, int(budget * MEMORY_SHARE)))
        size = min(wanted, budget - prompt.size - MEMORY_TAGS)
        section = RecalledSection(writer, size, services.settings.recall_limit, map(mark, in_view))
        selection = Selection(services, tx, scope, asking, members, in_view, has_documents_in_view=drafts.has_documents)
        prompt.must_search = selection.for_a_model(section, tool_use)
    prompt.turn["memory"], prompt.shown["memory"] = section.text, section.keys
    prompt.tool_use, prompt.seen = tool_use.value, sorted(section.seen) if tool_use else []
    return prompt, section.items


def recalled_without_prompt(services: Services, scope: Scope, turn: TurnContext) -> list[Recalled]:
    """For a reply from memory alone, which has no card and no latest messages to lean on."""
    asking, in_view = _asking(services, scope, turn), {turn.entry.key, turn.entry.quoted or 0}
    with services.db.read() as tx:
        members = _members(tx, scope, turn.entry)
        writer = Writer(scope, members, turn.wording(scope))
        section = RecalledSection(writer, _wanted(scope), services.settings.recall_limit, map(mark, in_view))
        Selection(services, tx, scope, asking, members, in_view).for_a_person(section)
    return section.items


def _wanted(scope: Scope) -> int:
    return (MEMORY_TOKENS if scope.profile.memory_tokens is None else scope.profile.memory_tokens) * BYTES_PER_TOKEN


def _asking(services: Services, scope: Scope, turn: TurnContext, *, can_search: bool = False) -> Asking:
    quoted = turn.reply_context["text"]
    return Asking(services, scope, turn.entry, turn.window, turn.summary, quoted, turn.persona, can_search=can_search)


def _members(tx: Tx, scope: Scope, entry: Entry) -> list[Member]:
    """Return the room's members, adding the asker if absent: in a preview they may never have spoken."""
    members = directory.members(tx, scope.room)
    is_known = any(member.person == entry.person for member in members)
    return members if is_known else [*members, Member(entry.person, entry.author or "", entry.name)]


class _Drafts:
    """The prompt less what is recalled, in ever shorter drafts."""

    def __init__(
        self, services: Services, tx: Tx, scope: Scope, turn: TurnContext, writer: Writer, tool_use: ToolUse
    ) -> None:
        self._can_remind = bool(tool_use) and turn.reminders is not None
        self._rules = rules_for(
            turn.entry,
            in_group=scope.in_group,
            can_search=bool(tool_use),
            can_remind=self._can_remind,
            has_commands=scope.profile.commands,
        )
        self._turn, self._writer, self._scope, self._now = turn, writer, scope, services.now()
        older, verbatim = window.split(turn.window, turn.entry, services.settings.verbatim_size)
        self._whole = {line["key"]: line["text"] for line in verbatim}
        self._latest = _older_ones_shortened([from_line(line) for line in verbatim])
        self._quote, self._burst_quotes = turn.reply_context, _burst_quotes(tx, scope, self._latest)
        self._calls = calls_section(turn.calls)
        library, standing = (None, []) if is_recall_off(services, scope) else knowledge.standing(tx, scope.hub)
        self._documents, self.has_documents = documents_text(standing, writer.wording), bool(standing)
        self._document_names = searchable_documents(library.names) if library and library.names and tool_use else ""
        others = [line for line in turn.window if line["key"] != turn.entry.key]
        self._previous = time_of(others[-1]) if others else None
        # Folded sentences are scraps of old talk. A model that is made to search finds that talk whole.
        sentences = summary.earlier(services, tx, scope, older, folded=tool_use is not ToolUse.ON_DEMAND)
        self._log, sentences = evidence.logged_notes(tx, scope, sentences)
        quoted = card.quotations(tx, scope, self._now)
        self._card = [
            writer.said(line.message, None if line.by_bot else line.person, text, line.said_at, kind=sources[0].kind)
            for line, text, sources in quoted
        ]
        self._checksums = [*map(checksum, self._whole.values()), *(checksum(each.line.text) for each in quoted)]
        self._checksums += [checksum(source.text) for each in quoted for source in each.sources[1:]]
        self._on_card = {each.key for _, text, sources in quoted for each in sources if each.text in text}
        keys = {each.message for each in sentences}
        changed = {*changes.corrections(tx, keys), *changes.replaced_facts(tx, scope.room, keys)}
        left_out = {*changed, *self._whole, *self._on_card, *(said.key for said in self._card)}
        self._digest = [
            writer.said(each.message, each.person if each.speaker else None, each.text, each.said_at, kind=each.kind)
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
        return prompt, whole | self._on_card | {entry.key, entry.quoted or 0}

    def _cuts(self) -> Iterator[bool]:
        """Cuts a little more at each step, and says whether what is left matters more than recall.

        The persona, the instructions and the newest message, with what it is about, always stay.
        """
        yield False
        self._latest = [replace(each, text=shortened(each.text, SHORTENED_LENGTH)) for each in self._latest]
        self._quote = {**self._quote, "text": clipped(self._quote["text"], SHORTENED_LENGTH)}
        yield False
        self._documents, self.has_documents = "", False
        yield False
        self._log, self._digest = "", []
        yield True
        while self._latest:
            self._latest = self._latest[1:]
            yield True
        self._card, self._on_card = [], set()
        yield True

    def _prompt(self) -> Prompt:
        turn, writer, in_group = self._turn, self._writer, self._scope.in_group
        stable = {
            "rules": self._rules,
            "documents": self._documents or self._document_names,
            "card": f"{CARD}\n{writer.dated(self._card)}" if self._card else "",
            "earlier": "\n".join(filter(None, [self._log, writer.dated(self._digest)])),
            "instructions": turn.instructions or "",
        }
        this_turn = {
            "memory": "",
            "date": date_section(writer.wording, self._now, self._previous),
            "style": summary.style(turn.summary),
            "notes": hints(turn.summary, turn.entry, turn.contradictions, self._scope.profile.language),
            "tool_calls": self._calls,
            "reminders": reminders.for_a_model(turn.reminders or (), writer.wording),
            "reply_context": quote_section(self._quote, self._burst_quotes),
        }
        asked_in = [key for each in turn.reminders or () for key in each.messages]
        return Prompt(
            persona=turn.persona,
            stable=stable,
            latest=transcript(self._latest, writer, self._now, in_group=in_group),
            turn=this_turn,
            asked=message_text(turn.entry, writer, in_group=in_group),
            checksums=self._checksums,
            shown={
                "card": list(dict.fromkeys([*(said.key for said in self._card), *sorted(self._on_card)])),
                "earlier": [said.key for said in self._digest],
                "latest": [entry.key for entry in self._latest],
                **({"reminders": asked_in} if self._can_remind else {}),
            },
        )


def _burst_quotes(tx: Tx, scope: Scope, latest: Sequence[Entry]) -> list[tuple[str, ReplyContext]]:
    """What the asker's messages just before this one quote, each with the start of its message."""
    burst = takewhile(
        lambda entry: entry.role == "user", (each for each in reversed(latest) if each.person == scope.person)
    )
    found = [
        (entry, quotes.analyse(entry, quoted_by(tx, scope, entry))) for entry in burst if entry.quote or entry.quoted
    ]
    return [
        (clipped(entry.text, BURST_TEXT_LENGTH), {**quote, "text": clipped(quote["text"], SHORTENED_LENGTH // 2)})
        for entry, quote in reversed(found)
        if quote["text"]
    ]


def _older_ones_shortened(entries: Sequence[Entry]) -> list[Entry]:
    """The last exchange stays whole. Recall can bring back any passage that the others lose."""
    lengths = {"user": OLDER_MESSAGE_LENGTH, "assistant": OLDER_REPLY_LENGTH}
    older = [
        replace(each, text=shortened(each.text, lengths[each.role])) if len(each.text) > lengths[each.role] else each
        for each in entries[:-2]
    ]
    return [*older, *entries[-2:]]
