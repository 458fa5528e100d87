"""Journalling the bot's side of a turn, and telling the caller about it."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from akira.language import detect
from akira.language.terms import terms
from akira.language.wording import Wording
from akira.memory import facts, intake, summary
from akira.memory.context import quotes
from akira.memory.history import quoted_by
from akira.memory.services import Services
from akira.nodes.steps.receiving import new_id
from akira.privacy import commands
from akira.state.graph import ReplyContext
from akira.state.inputs import MAX_ID, storable
from akira.state.journal import Draft, Entry, Origin, Scope
from akira.state.results import FinishReason, Recalled, Reply
from akira.state.summary import MentalSummary
from akira.storage import index, journal, traces
from akira.storage.sql import Tx

WITHHELD = "[…]"


def record(
    services: Services,
    tx: Tx,
    scope: Scope,
    asked: Entry | None,
    text: str,
    origin: Origin,
    wanted_id: str | None = None,
    ending: FinishReason = "stop",
) -> tuple[Entry, MentalSummary]:
    """Journal a reply, with the room locked, and fold it into the summary."""
    usable = wanted_id and len(wanted_id) <= MAX_ID and journal.key_of(tx, scope.room, wanted_id) is None
    draft = Draft(
        id=wanted_id if wanted_id and usable else new_id(),
        person=scope.person,
        role="assistant",
        author=None,
        text=services.redactor(storable(text)),
        sent_at=_time_of_reply(services, asked),
        origin=origin,
        metadata={} if ending == "stop" else {"finish_reason": ending},
        answers=asked.key if asked else None,
    )
    [entry], _ = intake.take(services, tx, scope, [draft])
    return entry, summary.follow(services, tx, scope, entry)


def note_recall(services: Services, tx: Tx, scope: Scope, asked: Entry, recalled: Sequence[Recalled]) -> None:
    if recalled:
        traces.keep(
            tx, scope, asked.key, [traces.Traced(item.kind, item.id, round(item.score, 3)) for item in recalled]
        )
    if used := [item.id for item in recalled if item.kind == "fact"]:
        facts.note_use(services, tx, scope, used)


def obey(services: Services, scope: Scope, entry: Entry) -> Reply:
    """Carry out a memory command. The user is told what went; the journal is not."""
    answer = commands.answer(services, scope, entry)
    with services.db.write(scope.room) as tx:
        asked = journal.by_key(tx, scope, entry.key)
        reply_id = record(services, tx, scope, asked, answer.stored, "command")[0].id if asked else new_id()
    return as_reply(answer.text, reply_id, quotes.analyse(entry, None))


def replay(services: Services, tx: Tx, scope: Scope, entry: Entry | None) -> Reply:
    """The answer to a redelivery: the one that it had before, unless the message has been removed since."""
    answer = entry and journal.answer_to(tx, scope, entry.key)
    if entry is None or answer is None:
        return removed(services, scope)
    quote, ending = quotes.analyse(entry, quoted_by(tx, scope, entry)), answer.metadata.get("finish_reason", "stop")
    return as_reply(answer.text, answer.id, quote, replayed=True, ending=ending)


def removed(services: Services, scope: Scope, text: str = "") -> Reply:
    wording = Wording.first_of(scope.profile.zone, detect(text), scope.profile.language)
    return Reply(text=wording.say("removed"), message_id=new_id(), replayed=True)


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


def without_removed(tx: Tx, scope: Scope, text: str, shown: Iterable[str]) -> str:
    """A reply that was written while something was being removed, less the words that only that could have given it."""
    suspects = set(terms(text)) & {term for each in shown for term in terms(each)}
    gone = suspects - index.postings(tx, scope.room, suspects, journal.head(tx, scope.room).position).keys()
    return re.sub(r"[^\W_]+", lambda word: word[0] if gone.isdisjoint(terms(word[0])) else WITHHELD, text)


def _time_of_reply(services: Services, asked: Entry | None) -> datetime:
    """Now; but the reply to a message that came long after it was sent is filed beside it, in the same episode."""
    now = services.now()
    if asked and not asked.sent_at <= now <= asked.sent_at + timedelta(seconds=services.settings.episode_silence):
        return asked.sent_at
    return now
