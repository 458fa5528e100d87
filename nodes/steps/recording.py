"""Journalling the bot's side of a turn, and telling the caller about it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from akira.language import detect
from akira.language.wording import Wording
from akira.memory import facts, summary
from akira.memory.context import quotes
from akira.memory.history import quoted_by
from akira.memory.services import Services
from akira.memory.tracing import named_in
from akira.nodes.steps.receiving import new_id
from akira.privacy import commands, gate, off_record
from akira.state.graph import Answer, ReplyContext
from akira.state.inputs import MAX_ID, storable
from akira.state.journal import MAIN_THREAD, Draft, Entry, Scope
from akira.state.results import FinishReason, Reply
from akira.state.summary import MentalSummary
from akira.storage import journal, tombstones, traces
from akira.storage.sql import Tx


class Recorded(NamedTuple):
    id: str
    text: str
    """What to send: the reply less whatever was removed while it was being written."""
    savable: str
    """The same, for a checkpoint."""
    summary: MentalSummary


def record(
    services: Services,
    tx: Tx,
    scope: Scope,
    asked: Entry | None,
    answer: Answer,
    read: gate.Read,
    follows: Entry | None = None,
    public: Callable[[], str] | None = None,
) -> Recorded | None:
    """Journal a reply, with the room locked, and fold it into the summary. Every way of answering comes through here.

    A reply that answers no message may still have one that it `follows`. None if its message or its user has gone.
    It is sent as written, and stored less any secret that is not in the operator's `public` text.
    """
    if asked and (not asked.is_evidence or journal.removed_since(tx, scope.room, read.revision)):
        asked = journal.by_key(tx, scope, asked.key)  # as it is stored now
        if asked is None:
            return None
    if asked and answer["origin"] == "live" and (question := commands.proposed(tx, scope, asked)):
        answer = Answer(id=answer["id"], text=question, origin="command", usage={})
    wanted_id, ending = answer["id"], answer.get("finish_reason", "stop")
    usable = wanted_id and len(wanted_id) <= MAX_ID and journal.key_of(tx, scope.room, wanted_id) is None
    draft = Draft(
        id=wanted_id if wanted_id and usable else new_id(),
        person=scope.person,
        role="assistant",
        author=None,
        text=storable(answer["text"]),
        sent_at=_time_of_reply(services, asked),
        kind=answer.get("kind", "text"),
        origin=answer["origin"],
        metadata={} if ending == "stop" else {"finish_reason": ending},
        answers=asked.key if asked else None,
        thread=last.thread if (last := asked or follows) else MAIN_THREAD,
    )
    admitted = gate.admit_reply(services, tx, scope, draft, asked or follows, read, public)
    if admitted is None:
        return None
    entry, text = admitted
    savable = text if off_record.is_placeholder(entry) else entry.text  # such a turn saves no checkpoint
    if savable != text:
        services.whole_replies.keep(scope.room, entry.id, savable, text, services.now())
    return Recorded(entry.id, text, savable, summary.follow(services, tx, scope, entry))


def as_sent(services: Services, scope: Scope, reply: Entry) -> str:
    return services.whole_replies.text(scope.room, reply.id, reply.text)


def note_recall(services: Services, tx: Tx, scope: Scope, asked: Entry, trace: traces.Trace, revision: int) -> None:
    """What was recalled at `revision` is not noted if some of it may have gone, or the message is off the record."""
    if not asked.is_evidence or journal.removed_since(tx, scope.room, revision):
        return
    if any(trace.values()):
        traces.keep(tx, scope, asked.key, trace)
    if used := [item.id for item in named_in(trace) if item.kind == "fact"]:
        facts.note_use(services, tx, scope, used)


def obey(services: Services, scope: Scope, entry: Entry) -> Reply:
    """Carry out a memory command. The user is told what went; the journal is not."""
    answer = commands.answer(services, scope, entry)
    stored = Answer(id=None, text=answer.stored, origin="command", usage={})
    with services.db.write(scope.room) as tx:
        recorded = record(services, tx, scope, entry, stored, gate.Read(entry.position, answer.revision))
    return as_reply(answer.text, recorded.id if recorded else new_id(), quotes.analyse(entry, None))


def replay(services: Services, tx: Tx, scope: Scope, entry: Entry | None) -> Reply:
    """The answer to a redelivery: the one that it had before, unless the message has been removed since."""
    answer = entry and journal.answer_to(tx, scope, entry.key)
    if entry is None or answer is None:
        return removed(services, scope)
    if off_record.is_placeholder(answer):
        return replace(removed(services, scope), message_id=answer.id)
    quote, ending = quotes.analyse(entry, quoted_by(tx, scope, entry)), answer.metadata.get("finish_reason", "stop")
    return as_reply(answer.text, answer.id, quote, replayed=True, ending=ending)


def removed(services: Services, scope: Scope, text: str = "") -> Reply:
    wording = Wording.first_of(scope.profile.zone, detect(text), scope.profile.language)
    return Reply(text=wording.say("removed"), message_id=new_id(), replayed=True)


def void(services: Services, tx: Tx, scope: Scope, text: str, reply_id: str | None = None) -> Reply:
    """In place of a reply that is not stored. Its ids are buried, so that no quote of it gets in either."""
    reply = removed(services, scope, text)
    tombstones.add(tx, scope.room, [tombstones.of_id(tx, each) for each in (reply.message_id, reply_id) if each])
    return reply


def as_reply(
    text: str,
    message_id: str,
    quote: ReplyContext,
    *,
    replayed: bool = False,
    usage: dict[str, int] | None = None,
    ending: FinishReason = "stop",
) -> Reply:
    return Reply(
        text=text,
        message_id=message_id,
        replayed=replayed,
        usage=usage or {},
        finish_reason=ending,
        is_reply=quote["priority"] > quotes.PLAIN,
        quoted_author=quote["author"],
        context_hint=quote["hint"],
        priority=quote["priority"],
    )


def _time_of_reply(services: Services, asked: Entry | None) -> datetime:
    """Now; but the reply to a message that came long after it was sent is filed beside it, in the same episode."""
    now = services.now()
    if asked and not asked.sent_at <= now <= asked.sent_at + timedelta(seconds=services.settings.episode_silence):
        return asked.sent_at
    return now
