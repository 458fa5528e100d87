"""ChatManager: every public method, in one place. Each checks its arguments and hands the work on."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from langchain_core.runnables import RunnableConfig
from langgraph.types import Checkpointer
from pydantic import Field, StrictBool

from akira import privacy
from akira.graph.engine import DRAIN_SECONDS, Clock, Engine
from akira.graph.guard import Graph
from akira.graph.runs import Pieces, run_of
from akira.memory import card, episodes, facts, history, hubs, knowledge, recall, reminders, sessions, summary
from akira.memory.history import known
from akira.memory.notes import view as notes
from akira.memory.services import NOBODY, Services
from akira.models.answers import without_thinking
from akira.nodes import own_agent, speaking
from akira.nodes.own_agent import preview
from akira.nodes.steps import receiving
from akira.privacy.erasing import revoke_bound
from akira.state.concurrency import async_version, run_shielded_in_thread
from akira.state.errors import InputError
from akira.state.graph import from_ai
from akira.state.inputs import (
    DEFAULT_HUB,
    Conversation,
    Id,
    Message,
    Moment,
    Text,
    check_conversation,
    check_count,
    check_id,
    check_message,
    check_text,
    checked,
)
from akira.state.journal import MAIN_THREAD, OPERATORS_NOTE, Scope
from akira.state.reports import (
    DateOrder,
    DocumentInfo,
    ImportOptions,
    ImportReport,
    KnowledgeReport,
    Progress,
    ReindexReport,
    Removed,
)
from akira.state.results import ConversationInfo, MemoryKind, Prepared, Recalled, Reply, Session, StoredMessage
from akira.state.settings import load_settings
from akira.state.summary import MentalSummary
from akira.state.views import (
    MAX_FACT,
    MAX_TAGS,
    CardLine,
    Episode,
    Fact,
    FactStatus,
    Note,
    Reminder,
    Repeat,
    WaitingChat,
)
from akira.storage import backup, directory, journal, keys
from akira.storage.sql import Tx

_Tags = Annotated[list[Id], Field(max_length=MAX_TAGS)]
_Line = Annotated[str, Field(max_length=card.LONGEST_LINE)]
_Short = Annotated[str, Field(max_length=MAX_FACT)]


class ChatManager:
    """Memory for a bot's private and group chats. One manager serves any number of threads and tasks.

    Keywords override `AKIRA_*` variables, which override `.env`.
    """

    def __init__(self, *, checkpointer: Checkpointer = None, clock: Clock | None = None, **settings: Any) -> None:
        self._engine = Engine(load_settings(**settings), clock)
        self.graph = Graph.of(self._engine, checkpointer)

    @property
    def engine(self) -> Engine:
        """The databases and models, which Akira's own server, channels and commands are built on. It is not public."""
        return self._engine

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the background work that is due. Returns False if `timeout` seconds passed first."""
        return self._engine.flush(timeout)

    def shutdown(self, timeout: float = DRAIN_SECONDS) -> None:
        """Give background work `timeout` seconds, then close. What is left is done after the next start."""
        self._engine.close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.ashutdown()

    # Turns

    def process_message(
        self,
        conversation: Conversation,
        message: Message | str,
        *,
        instructions: str | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply:
        """Remember the message and answer it.

        `instructions` go to the model for this turn only. `config` brings callbacks, tags and metadata to the run.
        """
        return from_ai(self.graph.invoke(*run_of(conversation, message, instructions, config))["messages"][-1])

    async def aprocess_message(
        self,
        conversation: Conversation,
        message: Message | str,
        *,
        instructions: str | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply:
        """The async version of `process_message`."""
        return from_ai((await self.graph.ainvoke(*run_of(conversation, message, instructions, config)))["messages"][-1])

    def stream_message(
        self,
        conversation: Conversation,
        message: Message | str,
        *,
        instructions: str | None = None,
        config: RunnableConfig | None = None,
    ) -> Iterator[str]:
        """The reply's text in pieces. It is stored once it is whole."""
        pieces = Pieces()
        events = self.graph.stream(*run_of(conversation, message, instructions, config), stream_mode=Pieces.MODES)
        return (piece for event in events if (piece := pieces.of(event)))

    async def astream_message(
        self,
        conversation: Conversation,
        message: Message | str,
        *,
        instructions: str | None = None,
        config: RunnableConfig | None = None,
    ) -> AsyncIterator[str]:
        """The async version of `stream_message`."""
        pieces = Pieces()
        events: Any = self.graph.astream(*run_of(conversation, message, instructions, config), stream_mode=Pieces.MODES)
        async with aclosing(events):
            async for event in events:
                if piece := pieces.of(event):
                    yield piece

    def prepare(
        self,
        conversation: Conversation,
        message: Message | str,
        *,
        instructions: str | None = None,
        tools: bool = False,
    ) -> Prepared:
        """The first half of a turn: remember the message, and give the context for a model of your own.

        With `tools`, the result has the memory tools too, and its context leaves to them what they can find.
        """
        instructions, services = checked("instructions", Text | None, instructions), self._services_of(conversation)
        with services.db.locks.hold(conversation.id):
            return own_agent.prepare(services, conversation, check_message(message), instructions, tools=tools)

    async def aprepare(
        self,
        conversation: Conversation,
        message: Message | str,
        *,
        instructions: str | None = None,
        tools: bool = False,
    ) -> Prepared:
        """The async version of `prepare`. It takes no thread while it waits for its turn."""
        given = conversation, check_message(message), checked("instructions", Text | None, instructions)
        services = await run_shielded_in_thread(lambda: self._services_of(conversation))
        async with services.db.locks.ahold(conversation.id):
            return await run_shielded_in_thread(lambda: own_agent.prepare(services, *given, tools=tools))

    def preview(
        self, conversation: Conversation, message: Message | str, *, instructions: str | None = None
    ) -> Prepared:
        """What `prepare` would give for this message. It stores nothing and calls no chat model."""
        instructions = checked("instructions", Text | None, instructions)
        services = self._services_of(conversation)
        prompt, recalled = preview(services, conversation, check_message(message), instructions, is_callers=True)
        return prompt.prepared("", recalled)

    def record_reply(
        self, conversation: Conversation, text: str, *, id: str | None = None, reply_to: str | None = None
    ) -> Reply:
        """The second half: remember what your agent, or a human, answered."""
        text = without_thinking(check_text("text", text))
        given = check_text("text", text), checked("id", Id | None, id), checked("reply_to", Id | None, reply_to)
        with self._writing(conversation) as (services, tx, scope):
            return own_agent.record_reply(services, tx, scope, *given)

    def listen(self, conversation: Conversation, message: Message | str) -> str | None:
        """Remember a message without replying. Returns its id, or None if it was deleted before it came."""
        redact = self._services_of(conversation).redactor_of(conversation.hub)
        message = receiving.redacted(redact, check_message(message))
        with self._writing(conversation) as (services, tx, scope):
            return message.id if receiving.overhear(services, tx, scope, conversation.user, message) else None

    def mark_sent(self, conversation: Conversation, message_id: str, external_id: str) -> None:
        """Tie a reply to the id that the platform gave it, so that a quote of that id finds it."""
        ids = check_id("message_id", message_id), check_id("external_id", external_id)
        with self._writing(conversation) as (_, tx, scope):
            own_agent.mark_sent(tx, scope, *ids)

    # Speaking first, and handing over

    def send(self, conversation: Conversation, text: str) -> str:
        """Have the bot say this on the channel on which the conversation last spoke. Returns the message's id.

        It is remembered as a reply, and sent by whichever process runs that channel. Raises InputError where there is
        no such channel, or where the platform no longer lets the bot write.
        """
        text, services = check_text("text", text), self._existing(conversation)
        if not self._engine.attached and services.redactor_of(conversation.hub)(text) != text:
            raise InputError("text: it holds a secret, which is never stored, so only a channel's process can send it")
        with services.writing(conversation, create=False) as (tx, scope):
            return speaking.send(services, tx, scope, text).id

    def remind(
        self, conversation: Conversation, text: str, *, at: datetime, repeat: Repeat | None = None, recap: bool = False
    ) -> Reminder:
        """Have the bot send `text` at that time, as `send` would. A time without a zone is in the room's.

        `repeat` is "daily", "weekdays", "weekly", "monthly" or "yearly". With `recap`, the bot sends the room's
        catch-up instead, and `text` may be empty.
        """
        given = checked("text", Text, text), checked("at", Moment, at), checked("repeat", Repeat | None, repeat)
        services, recap = self._existing(conversation), checked("recap", StrictBool, recap)
        with services.writing(conversation, create=False) as (tx, scope):
            return speaking.remind(services, tx, scope, *given, is_recap=recap)

    def reminders(self, conversation: Conversation) -> list[Reminder]:
        """This user's pending reminders in this room, the soonest first."""
        with self._reading(conversation) as (_, tx, scope):
            return reminders.listed(tx, scope)

    def cancel_reminder(self, conversation: Conversation, id: str) -> None:
        """Cancel one of this user's reminders."""
        with self._existing(conversation).writing(conversation, create=False) as (tx, scope):
            reminders.cancel(tx, scope, check_id("id", id))

    def pause(self, conversation: Conversation, *, until: datetime | None = None) -> None:
        """Have the channels remember this room's messages and not answer them, until `resume` or the time given."""
        until = checked("until", Moment | None, until)
        with self._writing(conversation) as (services, tx, scope):
            speaking.pause(services, tx, scope, until)

    def resume(self, conversation: Conversation) -> None:
        """End the room's pause, whoever began it. The bot answers from the next message on."""
        with self._existing(conversation).writing(conversation, create=False) as (tx, scope):
            speaking.resume(tx, scope.room)

    def waiting(self, *, hub: str = DEFAULT_HUB) -> list[WaitingChat]:
        """The chats that the bot has handed over to a person, the longest wait first."""
        return speaking.waiting(self._engine.existing(hub), hub)

    # Looking at conversations

    def history(
        self, conversation: Conversation, *, limit: int = 100, before: str | None = None
    ) -> list[StoredMessage]:
        """The room's latest messages, oldest first. `before` is a message's id: the page ends just before it."""
        with self._reading(conversation) as (_, tx, scope):
            end = None if before is None else known(tx, scope, "before", check_id("before", before))
            return history.shown(tx, scope, journal.latest(tx, scope, check_count("limit", limit), end))

    def summary(self, conversation: Conversation) -> MentalSummary:
        """The hidden running picture of the conversation."""
        with self._reading(conversation) as (services, tx, scope):
            return summary.current(services, tx, scope)

    def conversations(
        self, *, hub: str, user: str | None = None, limit: int = 100, offset: int = 0
    ) -> list[ConversationInfo]:
        """A page of the hub's conversations, or of one user's, the most recently active first."""
        with self._engine.existing(hub).db.read() as tx:
            person = None if user is None else directory.find_person(tx, hub, check_id("user", user)) or NOBODY
            return directory.listed(tx, hub, person, check_count("limit", limit), check_count("offset", offset))

    # Settings and sessions

    def configure(self, /, *, hub: str, group: str | None = None, **settings: Any) -> dict[str, Any]:
        """Store settings of a hub, or of one group in it, for every worker. Returns all that it has stored.

        They are the fields of `Profile`, such as `persona`, `timezone` and `language`. None unsets one.
        """
        stored = hubs.configure(self._services(hub), hub, checked("group", Id | None, group), settings)
        knowledge.reconsider(self._services(hub), hub)
        return stored

    def get_or_create_session(self, /, conversation: Conversation, **overrides: Any) -> Session:
        """The conversation's open session, or a new one. `persona`, `model` and `tools` hold until it ends."""
        changes = sessions.check(self._services_of(conversation), conversation.hub, overrides)
        with self._writing(conversation) as (services, tx, scope):
            session = sessions.resume(services, tx, scope, changes)
        chosen = sessions.overrides(services, session)
        return Session(id=session.id, conversation=conversation, started_at=session.started_at, overrides=chosen)

    def end_session(self, conversation: Conversation) -> None:
        """Drop the session's overrides and close the room's episode. Memory stays."""
        services = self._existing(conversation)
        with services.writing(conversation, create=False) as (tx, scope):
            sessions.end(services, tx, scope)

    # Recall

    def recall(
        self,
        conversation: Conversation,
        query: str,
        *,
        limit: int = 12,
        kinds: Collection[MemoryKind] | None = None,
        speaker: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> list[Recalled]:
        """What this conversation may remember about `query`, best first. It changes nothing.

        A speaker or a date in the query ("o que disse a Ana em março?") favours their messages. `speaker`, `since` and
        `until` leave out all others. `kinds` narrows the search to some of "message", "fact", "episode" and
        "knowledge"; "note" is searched only when it is named.
        """
        query, limit = checked("query", Text, query), check_count("limit", limit)
        kinds = None if kinds is None else checked("kinds", frozenset[MemoryKind], kinds)
        days = checked("since", date | None, since), checked("until", date | None, until)
        with self._reading(conversation) as (services, tx, scope):
            within = recall.within(tx, scope, checked("speaker", Text | None, speaker), *days)
        # The search may wait for an embedder, which no transaction should.
        return recall.search(services, scope, query, limit=limit, kinds=kinds, within=within)

    def reindex(self, *, hub: str = "default", progress: Progress | None = None) -> ReindexReport:
        """Build the hub's word index anew, and its vectors if an embedder is set: for use after changing that.

        Raises ModelError if the embedder fails. The word index is complete by then, and calling again is safe.
        """
        services = self._engine.existing(hub)
        knowledge.reconsider(services, hub, anew=True)
        return recall.rebuild(services, hub, progress)

    # The card and facts

    def card(self, conversation: Conversation) -> list[CardLine]:
        """The lines that are in every prompt of this conversation, oldest first, each with its source."""
        with self._reading(conversation) as (services, tx, scope):
            return card.listed(services, tx, scope)

    def add_to_card(self, conversation: Conversation, text: str) -> str:
        """Put a line of the operator's own on the card. Returns its id. The user is sent nothing."""
        text = checked("text", _Line, check_text("text", text).strip())
        with self._writing(conversation) as (services, tx, scope):
            note = speaking.journal_unasked(services, tx, scope, text, MAIN_THREAD, kind=OPERATORS_NOTE)
            if note is None:
                raise InputError("conversation: it was erased, and has not spoken since")
            return card.add_note(tx, scope, note).id

    def edit_card(self, conversation: Conversation, line_id: str, text: str | None) -> None:
        """Reword a line of the card, or with None take it off. Its facts follow, and its message stays."""
        check_id("line_id", line_id)
        text = None if text is None else checked("text", _Line, check_text("text", text).strip())
        services = self._services_of(conversation)
        with services.writing(conversation, create=False) as (tx, scope):
            card.edit(services, tx, scope, line_id, text and services.redactor(scope.profile)(text))

    def facts(self, conversation: Conversation, *, status: FactStatus | Literal["all"] = "active") -> list[Fact]:
        """This user's facts in this room, oldest first.

        A fact is "superseded" once its user has contradicted it, and "archived" after long disuse.
        """
        checked("status", Literal[FactStatus, "all"], status)
        with self._reading(conversation) as (services, tx, scope):
            return facts.listed(services, tx, scope, None if status == "all" else status)

    def remember(
        self, conversation: Conversation, text: str, *, tags: Sequence[str] = (), at: datetime | None = None
    ) -> Fact:
        """Add a fact about this user in this room. It is never archived.

        `at` is when it was learnt, by default now. Of two facts that contradict each other, the later holds.
        """
        at = checked("at", Moment | None, at)
        text, tags = checked("text", _Short, check_text("text", text)), checked("tags", _Tags, tags)
        with self._writing(conversation) as (services, tx, scope):
            fact = facts.remember(services, tx, scope, text, tags, at)
            recall.schedule_vectors(services, tx, scope)
            return fact

    def restore_fact(self, conversation: Conversation, fact_id: str) -> Fact:
        """Make one of this user's archived facts active again."""
        check_id("fact_id", fact_id)
        with self._writing(conversation) as (services, tx, scope):
            return facts.restore(services, tx, scope, fact_id)

    # Episodes, knowledge and imports

    def episodes(self, conversation: Conversation, *, limit: int = 100) -> list[Episode]:
        """The room's latest episodes, oldest first. The last may still be open."""
        check_count("limit", limit)
        with self._reading(conversation) as (services, tx, scope):
            return episodes.listed(services, tx, scope, limit)

    def notes(self, conversation: Conversation, *, limit: int = 100) -> list[Note]:
        """The latest notes that a model has written on the room, oldest first, each with its source messages."""
        check_count("limit", limit)
        with self._reading(conversation) as (_, tx, scope):
            return notes.listed(tx, scope, limit)

    def load_knowledge(
        self,
        source: knowledge.Source,
        *,
        hub: str = DEFAULT_HUB,
        replace: bool = False,
        progress: Progress | None = None,
    ) -> KnowledgeReport:
        """Load documents or entities that every conversation of the hub may draw on. A bad source changes nothing.

        Args:
            source: A text, Markdown, CSV, XLSX, DOCX or PDF file, which replaces the document of its name; entities, as
                a JSON or YAML file or as the same data in a mapping or a list; or a folder of such files.
            hub: The tenant.
            replace: Also remove what `source` does not have, of each kind that it has: documents, or entities.
            progress: Called as the files are read, with how much is done and how much there is.
        """
        replace = checked("replace", StrictBool, replace)
        return knowledge.load(self._services(hub), hub, source, replace=replace, progress=progress)

    def documents(self, *, hub: str = DEFAULT_HUB) -> list[DocumentInfo]:
        """The hub's documents, by name."""
        return knowledge.listed(self._engine.existing(hub), hub)

    def remove_document(self, name: str, *, hub: str = DEFAULT_HUB) -> KnowledgeReport:
        """Take one document out of the hub's knowledge."""
        return knowledge.remove(self._engine.existing(hub), hub, check_id("name", name))

    def import_chat(
        self,
        path: str | PathLike[str],
        *,
        group: str | None = None,
        user: str | None = None,
        hub: str = DEFAULT_HUB,
        bot: str | Sequence[str] = (),
        names: Mapping[str, str] | None = None,
        timezone: str | None = None,
        date_order: DateOrder | None = None,
        chat: str | None = None,
        enrich: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Remember an export, in a `group` or in a `user`'s private chat.

        It may be WhatsApp's, Telegram's, Mem0's or Akira's, JSON Lines, or a list of OpenAI or LangChain messages.

        Only what the room lacks is added, so an import can be interrupted and run again. A file that is refused
        raises InputError and changes nothing.

        Args:
            bot: The display names or ids under which the bot itself wrote.
            names: User ids, by the display names or ids in the file.
            timezone: The zone of times that carry none. Default: the room's.
            date_order: For a WhatsApp file whose dates can be read in more than one way.
            chat: The name or id of the chat to take, where the file holds several.
            enrich: Have the models go over the room in the background. Without it, none is called.
            dry_run: Check and count, but store nothing.
            progress: Called after each batch, with the number of messages done and their total.
        """
        from akira import importers  # its parsers are of no use to a bot that never imports

        options = ImportOptions(
            group=group,
            user=user,
            hub=hub,
            bot=bot,
            names=names or {},
            timezone=timezone,
            date_order=date_order,
            chat=chat,
            enrich=enrich,
            dry_run=dry_run,
        )
        return importers.import_chat(self._services(options.hub), path, options, progress)

    # Forgetting, erasure and export

    def forget(
        self,
        conversation: Conversation,
        *,
        fact_id: str | None = None,
        matching: str | None = None,
        dry_run: bool = False,
    ) -> Removed:
        """Remove a fact of this user's, its older versions and its source messages, and blank what repeated it.

        Give either `fact_id` or `matching`: a value ("Luanda"), which also takes the user's other messages that hold
        those words, or a question ("onde moro"). All that matches goes. `dry_run` only reports.
        """
        services = self._existing(conversation)
        if fact_id is not None and matching is None:
            return privacy.forget_fact(services, conversation, check_id("fact_id", fact_id), dry_run=dry_run)
        if matching is not None and fact_id is None:
            return privacy.forget_matching(services, conversation, check_text("matching", matching), dry_run=dry_run)
        raise InputError("fact_id, matching: give exactly one of the two")

    def edit_message(self, conversation: Conversation, id: str, text: str | None, *, dry_run: bool = False) -> Removed:
        """Give one of this user's messages a new text. Facts and all else follow. With no text, nothing changes."""
        services, id, text = self._services_of(conversation), check_id("id", id), checked("text", Text | None, text)
        return (
            privacy.edit_message(services, conversation, id, text, dry_run=dry_run)
            if text and text.strip()
            else Removed()
        )

    def delete_message(self, conversation: Conversation, id: str, *, dry_run: bool = False) -> Removed:
        """Remove one of this user's messages, or a reply to them. If it has not arrived yet, it is never stored."""
        return privacy.delete_message(
            self._services_of(conversation), conversation, check_id("id", id), dry_run=dry_run
        )

    def clear_session_history(self, conversation: Conversation) -> Removed:
        """Remove the conversation's messages and summary, and keep its facts. Other members lose nothing."""
        return privacy.clear_history(self._existing(conversation), conversation)

    def erase_user(self, user: str, *, hub: str) -> Removed:
        """Remove all of one person's data in the hub, groups included. Other people's own messages stay."""
        revoke_bound(self._engine.main, self._engine.existing(hub), hub, user=check_id("user", user), group=None)
        return privacy.erase_user(self._engine.existing(hub), hub, check_id("user", user))

    def erase_room(self, *, hub: str, group: str | None = None, user: str | None = None) -> Removed:
        """Remove a `group` with its settings, or a `user`'s private chat."""
        if group is not None and user is None:
            revoke_bound(self._engine.main, self._engine.existing(hub), hub, user=None, group=check_id("group", group))
            return privacy.erase_group(self._engine.existing(hub), hub, check_id("group", group))
        if user is not None and group is None:
            return privacy.erase_private_room(self._engine.existing(hub), hub, check_id("user", user))
        raise InputError("group, user: give exactly one of the two")

    def erase_hub(self, hub: str) -> Removed:
        """Remove every room and person of the hub, and its knowledge, settings and access keys."""
        services = self._engine.existing(hub)
        # First, so that no client writes meanwhile. Keys are in the main database even where the hub has its own.
        with self._engine.main.db.write() as tx:
            keys.revoke_hub(tx, hub)
        return privacy.erase_hub(services, hub)

    def export_user(self, user: str, *, hub: str) -> dict[str, Any]:
        """One person's messages, facts and summary, and nobody else's, ready for `json.dump`."""
        return privacy.export_user(self._engine.existing(hub), hub, check_id("user", user))

    def link_user(self, alias: str, user: str, *, hub: str) -> None:
        """Make two ids one person, for good. What is known under either is known, and erased, under both."""
        privacy.link_user(self._services(hub), hub, check_id("alias", alias), check_id("user", user))

    def backup(self, path: str | PathLike[str], *, hub: str | None = None) -> None:
        """Copy the SQLite database to a new file, while it is in use.

        With `database_per_hub`, the hubs' files go to the folder PATH-hubs, unless `hub` asks for one of them alone.
        """
        settings, hub = self._engine.settings, checked("hub", Id | None, hub)
        source = backup.file_of(settings.database, hub, per_hub=settings.database_per_hub)
        backup.back_up(source, Path(checked("path", Path, path)).expanduser().absolute())

    # The same, for async callers

    aflush = async_version(flush)
    ashutdown = async_version(shutdown)
    arecord_reply = async_version(record_reply)
    alisten = async_version(listen)
    amark_sent = async_version(mark_sent)
    asend = async_version(send)
    aremind = async_version(remind)
    areminders = async_version(reminders)
    acancel_reminder = async_version(cancel_reminder)
    apause = async_version(pause)
    aresume = async_version(resume)
    awaiting = async_version(waiting)
    ahistory = async_version(history)
    asummary = async_version(summary)
    aconversations = async_version(conversations)
    aconfigure = async_version(configure)
    aget_or_create_session = async_version(get_or_create_session)
    aend_session = async_version(end_session)
    arecall = async_version(recall)
    areindex = async_version(reindex)
    apreview = async_version(preview)
    acard = async_version(card)
    aadd_to_card = async_version(add_to_card)
    aedit_card = async_version(edit_card)
    afacts = async_version(facts)
    aremember = async_version(remember)
    arestore_fact = async_version(restore_fact)
    aepisodes = async_version(episodes)
    anotes = async_version(notes)
    aload_knowledge = async_version(load_knowledge)
    adocuments = async_version(documents)
    aremove_document = async_version(remove_document)
    aimport_chat = async_version(import_chat)
    aforget = async_version(forget)
    aedit_message = async_version(edit_message)
    adelete_message = async_version(delete_message)
    aclear_session_history = async_version(clear_session_history)
    aerase_user = async_version(erase_user)
    aerase_room = async_version(erase_room)
    aerase_hub = async_version(erase_hub)
    aexport_user = async_version(export_user)
    alink_user = async_version(link_user)
    abackup = async_version(backup)

    def _services(self, hub: str) -> Services:
        return self._engine.services(hub)

    def _services_of(self, conversation: Conversation) -> Services:
        return self._services(check_conversation(conversation).hub)

    def _existing(self, conversation: Conversation) -> Services:
        return self._engine.existing(check_conversation(conversation).hub)

    @contextmanager
    def _reading(self, conversation: Conversation) -> Iterator[tuple[Services, Tx, Scope]]:
        services = self._existing(conversation)
        with services.reading(conversation) as (tx, scope):
            yield services, tx, scope

    @contextmanager
    def _writing(self, conversation: Conversation) -> Iterator[tuple[Services, Tx, Scope]]:
        services = self._services_of(conversation)
        with services.writing(conversation) as (tx, scope):
            yield services, tx, scope
