"""A turn in two halves, for callers who keep their own agent. The steps are those of the graph's nodes."""

from akira.memory import sessions, summary
from akira.memory.core import Core
from akira.memory.turn import briefing, prompt, quotes, receiving, recording, window
from akira.state.errors import InputError
from akira.state.inputs import Conversation, Message, storable
from akira.state.journal import Entry, Scope
from akira.state.results import Prepared, Reply
from akira.storage import journal, tombstones
from akira.storage.sql import Tx


def prepare(core: Core, conversation: Conversation, message: Message, instructions: str | None) -> Prepared:
    message = receiving.redacted(core, message)
    with core.db.locks.hold(conversation.id):
        with core.db.write() as tx:
            scope = core.enter(tx, conversation)
            journal.lock_room(tx, scope.room)
            received = receiving.receive(core, tx, scope, conversation.user, message, to_bot=True)
            if (entry := received.entry) is None or received.is_settled:
                return Prepared(message_id=str(message.id), reply=recording.replay(core, tx, scope, entry))
            if not received.is_command:
                session = sessions.active(core, tx, scope)
                persona = sessions.persona(scope, session and sessions.resume(core, tx, scope, {}))
                quoted = receiving.quoted_by(tx, scope, entry)
                mental = summary.follow(core, tx, scope, entry, quoted, received.contradictions)
                lines, _ = window.catch_up(tx, scope, core.settings.window_size)
        if received.is_command:
            return Prepared(message_id=entry.id, reply=recording.obey(core, scope, entry))
    recalled = briefing.remembered(core, scope, entry, mental.resolved, lines)
    known = briefing.gather(core, scope, entry, lines, mental, quotes.analyse(entry, quoted), recalled)
    built = prompt.build(known, persona, instructions and core.redactor(instructions), core.settings.prompt_tokens)
    if built.recalled:
        with core.db.write() as tx:
            recording.note_recall(core, tx, scope, entry, built.recalled)
    return Prepared(message_id=entry.id, messages=built.messages, notes=built.notes, recalled=built.recalled)


def record_reply(core: Core, tx: Tx, scope: Scope, text: str, reply_id: str | None, reply_to: str | None) -> Reply:
    """Without `reply_to` it answers the user's last message, if that has no answer yet."""
    if tombstones.among(tx, scope.room, [tombstones.of_id(tx, each) for each in (reply_id, reply_to) if each]):
        return recording.removed(core, scope, text)
    asked = (
        known(tx, scope, "reply_to", reply_to) if reply_to else next(iter(receiving.unanswered_by(tx, scope, 1)), None)
    )
    earlier = _recorded_before(core, tx, scope, asked, text, reply_id)
    entry = earlier or recording.record(core, tx, scope, asked, text, "live", reply_id)[0]
    context = quotes.analyse(asked, receiving.quoted_by(tx, scope, asked)) if asked else quotes.analyse(entry, None)
    return recording.as_reply(entry.text, entry.id, context, replayed=earlier is not None)


def mark_sent(tx: Tx, scope: Scope, message_id: str, external_id: str) -> None:
    entry = known(tx, scope, "message_id", message_id)
    if journal.key_of(tx, scope.room, external_id) not in (None, entry.key):
        raise InputError("external_id: another message in this room has it already")
    journal.add_id(tx, scope.room, entry.key, external_id)


def known(tx: Tx, scope: Scope, argument: str, message_id: str) -> Entry:
    if entry := journal.by_id(tx, scope, message_id):
        return entry
    raise InputError(f"{argument}: this conversation has no message with that id")


def _recorded_before(
    core: Core, tx: Tx, scope: Scope, asked: Entry | None, text: str, reply_id: str | None
) -> Entry | None:
    if reply_id is None:
        answer = asked and journal.answer_to(tx, scope, asked.key)
        return answer if answer and answer.text == core.redactor(storable(text)) else None
    if journal.key_of(tx, scope.room, reply_id) is None:
        return None
    entry = journal.by_id(tx, scope, reply_id)
    if entry is None or entry.role != "assistant":
        raise InputError("id: another sender's message in this room has it already")
    return entry
