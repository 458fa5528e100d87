"""Taking a user's message in: redacted, journalled once for its id, and tied to the message that it quotes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import takewhile
from secrets import token_hex
from typing import Any

from akira.language.redaction import Redactor
from akira.memory import summary
from akira.memory.history import quoted_by
from akira.memory.services import Services
from akira.privacy import commands, gate, off_record
from akira.state.errors import InputError
from akira.state.inputs import Conversation, Message, Quote
from akira.state.journal import Draft, Entry, Scope
from akira.storage import journal
from akira.storage.sql import Tx

MINTED = "ak-"
"""How the ids that we make up begin."""
SHORTEST_PARTIAL_QUOTE = 30


@dataclass(frozen=True, slots=True)
class Received:
    entry: Entry | None
    """None where the message was removed before, and so stays out."""
    is_new: bool = False
    is_command: bool = False
    answer: Entry | None = None
    """The reply that a redelivered message has had."""
    contradictions: list[str] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        """Whether it needs no new answer."""
        return self.entry is None or self.answer is not None


def new_id() -> str:
    return MINTED + token_hex(10)


def redacted(redact: Redactor, message: Message) -> Message:
    """`message` with an id, and no secret in any text of it."""
    changes = {
        "id": message.id or new_id(),
        "text": redact(message.text),
        "name": message.name and redact(message.name),
        "metadata": redact.fields(message.metadata),
        "quote": message.quote and _redacted_quote(redact, message.quote),
    }
    return message.model_copy(update=changes)


def _redacted_quote(redact: Redactor, quote: Quote) -> Quote:
    texts = {"text": quote.text, "author_name": quote.author_name, "excerpt": quote.excerpt}
    return quote.model_copy(update={name: redact(text) for name, text in texts.items() if text})


def receive(
    services: Services, tx: Tx, scope: Scope, user: str, message: Message, *, to_bot: bool, may_answer: bool = False
) -> Received:
    """Journal a redacted message, with the room locked.

    Only one that is addressed to the bot can be a command, or one that `may_answer` the question it has just asked.
    """
    assert message.id is not None

    def commands_us(draft: Draft) -> bool:
        if to_bot:
            return commands.plan(services, tx, scope, draft) is not None
        return may_answer and commands.answers_the_room(services, tx, scope, draft)

    if (key := journal.key_of(tx, scope.room, message.id)) is not None:
        entry = journal.by_key(tx, scope, key)
        if entry is None or entry.person != scope.person or entry.role != "user":
            raise InputError("id: another sender's message in this room has it already")
        answer = journal.answer_to(tx, scope, key)
        return Received(entry, is_command=answer is None and (_was_command(entry) or commands_us(entry)), answer=answer)
    taken = gate.admit_message(
        services,
        tx,
        scope,
        drafted(services, tx, scope, user, message),
        by_line=message.sent_at is not None and message.id.startswith(MINTED),
        is_command=commands_us,
    )
    if taken is None:
        return Received(None)
    [entry], contradictions = taken
    return Received(entry, is_new=True, is_command=_was_command(entry), contradictions=contradictions)


def is_command(services: Services, conversation: Conversation, message: Message) -> bool:
    """Whether the message would be a memory command, were it addressed to the bot."""
    with services.reading(conversation) as (tx, scope):
        return commands.plan(services, tx, scope, drafted(services, tx, scope, conversation.user, message)) is not None


def drafted(services: Services, tx: Tx, scope: Scope, user: str, message: Message) -> Draft:
    draft = Draft(
        id=str(message.id),
        person=scope.person,
        role="user",
        author=user,
        name=message.name,
        text=message.text,
        sent_at=_in_utc(scope, message.sent_at) if message.sent_at else services.now(),
        kind=message.kind,
        forwarded=message.forwarded,
        metadata=message.metadata,
        thread=journal.thread_key(tx, message.thread),
    )
    return replace(draft, **_quoting(tx, scope, message.quote)) if message.quote else draft


def _was_command(entry: Entry) -> bool:
    return entry.origin == "command" and not off_record.is_placeholder(entry)


def overhear(services: Services, tx: Tx, scope: Scope, user: str, message: Message) -> Entry | None:
    """Remember a redacted message that gets no reply of its own."""
    received = receive(services, tx, scope, user, message, to_bot=False)
    if received.entry and received.is_new:
        summary.follow(
            services, tx, scope, received.entry, quoted_by(tx, scope, received.entry), received.contradictions
        )
    return received.entry


def receive_earlier(services: Services, tx: Tx, scope: Scope, user: str, messages: Sequence[Message]) -> None:
    """The messages of one input before its last. A client without ids may be resending some that went unanswered."""
    unanswered = Counter(entry.text for entry in unanswered_by(tx, scope, len(messages))) if messages else Counter()
    for message in messages:
        if unanswered[message.text] and str(message.id).startswith(MINTED):
            unanswered[message.text] -= 1
        else:
            overhear(services, tx, scope, user, message)


def unanswered_by(tx: Tx, scope: Scope, limit: int) -> list[Entry]:
    """What this user has said since the bot's last reply to them, newest first."""
    return list(takewhile(lambda entry: entry.role == "user", journal.latest_of_person(tx, scope, limit)))


def _in_utc(scope: Scope, moment: datetime) -> datetime:
    return (moment if moment.utcoffset() is not None else moment.replace(tzinfo=scope.profile.zone)).astimezone(UTC)


def _quoting(tx: Tx, scope: Scope, quote: Quote) -> dict[str, Any]:
    """A draft's `quote` and `quoted`. The text is kept only where the journal does not have it."""
    fields = quote.model_dump(exclude_none=True, exclude={"excerpt"})
    quoted = journal.by_id(tx, scope, quote.message_id) if quote.message_id else None
    if not quoted and quote.text:
        said = journal.starting_with(tx, scope, quote.text.strip().removesuffix("…").removesuffix("..."))
        quoted = next((entry for entry in said if _could_be(entry, quote)), None)
    if quoted and quoted.text:
        fields.pop("text", None)
        if span := _span_of(quote.excerpt or "", quoted.text):
            fields["span"] = span
    elif quote.excerpt:
        fields["text"] = quote.excerpt
    return {"quote": fields if quoted or any(fields.values()) else None, "quoted": quoted and quoted.key}


def _span_of(excerpt: str, text: str) -> list[int] | None:
    """Only letters and digits are compared, since the user saw the text without its Markdown."""
    places = [place for place, character in enumerate(text) if character.isalnum()]
    wanted = "".join(filter(str.isalnum, excerpt))
    start = "".join(text[place] for place in places).find(wanted) if wanted else -1
    return None if start < 0 else [places[start], places[start + len(wanted) - 1] + 1]


def _could_be(entry: Entry, quote: Quote) -> bool:
    """Bridges cut long quotes short, so the start of a message counts, if it is long enough to be no accident."""
    text = (quote.text or "").strip()
    if text != entry.text.strip() and len(text) < SHORTEST_PARTIAL_QUOTE:
        return False
    if entry.role == "assistant":
        return quote.from_bot is not False
    return not quote.from_bot and quote.author_id in (None, entry.author)
