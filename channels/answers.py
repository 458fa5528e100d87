"""The delivery of the answer to a burst of messages, or of the notice that is sent in its place."""

from akira.channels.context import Context
from akira.channels.delivery import Delivery, notice
from akira.language import detect
from akira.state.concurrency import Buckets
from akira.state.errors import BusyError
from akira.state.inputs import Message
from akira.state.journal import Entry, Scope
from akira.state.results import Reply
from akira.storage import journal, pending
from akira.storage.pending import Pending
from akira.storage.sql import Tx

LONGEST_QUOTE = 1000
MOST_RESTARTS = 2
"""So many answers to one burst may be discarded. The next is sent, so that whoever keeps writing still gets one."""


class Answer(Delivery):
    def __init__(self, context: Context, pacer: Buckets, row: Pending) -> None:
        super().__init__(context, pacer, row)
        self._asked: Entry | None = None
        self._reply: Reply | None = None
        self._burst: dict[int, str] = {}
        """The texts of the messages that are being answered, by key, as the model first saw them."""
        self._began_in = row.room, row.person
        self._has_sent = False

    def unanswered(self) -> Message | None:
        """The message, if the model has yet to answer it."""
        with self._services.db.read() as tx:
            scope = self._look(tx)
            if scope is None or self.row.notice or (asked := journal.by_key(tx, scope, self.row.message)) is None:
                return None
            self._burst = self._texts(tx, self._rows(tx))
            held, answer = self._context.held.get(self.row), journal.answer_to(tx, scope, asked.key)
        if self.row.withheld and not isinstance(held, Message if answer is None else str):  # its text has been lost
            self.apologise()
            return None
        if answer is not None:
            return None
        fields = {name: getattr(asked, name) for name in ("text", "id", "name", "sent_at", "kind", "forwarded")}
        return held if isinstance(held, Message) else Message(**fields)

    def reopen_if_overtaken(self, tx: Tx) -> bool:
        """Before an answer is recorded: if the user has written on, edited or deleted, their burst is open again."""
        row, rows = self.row, self._rows(tx)
        later = [each for each in rows if each.wanted and not each.started and each.thread == row.thread]
        has_grown = bool(later) and not later[0].alone
        if row.alone or row.restarts >= MOST_RESTARTS or not (has_grown or self._texts(tx, rows) != self._burst):
            return False
        for each in (each for each in rows if each.started):
            pending.change(tx, each, started=False, restarts=row.restarts + 1)
        return True

    def answer_with(self, reply: Reply) -> None:
        self._reply = None if reply.replayed else reply

    def apologise(self) -> None:
        with self._services.db.write(self.row.room) as tx:
            pending.change(tx, self.row, notice="failed", parts_sent=0)

    def _texts(self, tx: Tx, rows: list[Pending]) -> dict[int, str]:
        scope, keys = self._scope(tx), [row.message for row in rows if row.started]
        return {entry.key: entry.text for entry in journal.by_keys(tx, scope, keys)}

    def _text(self, tx: Tx, scope: Scope) -> str:
        """The journal's text, which follows removals, unless the journal may not have what the user is told."""
        asked = self._asked = journal.by_key(tx, scope, self.row.message)
        if asked is None:
            return ""
        if self.row.notice:
            return notice(self.row.notice, detect(asked.text), scope.profile.language)
        stored = journal.answer_to(tx, scope, asked.key)
        if stored is None and (scope.room, scope.person) != self._began_in:
            raise BusyError("the conversation was joined to another during its turn")
        if stored is None:
            return ""
        if self._reply and (self.row.withheld or stored.origin == "command"):
            return self._reply.text
        held = self._context.held.get(self.row)
        return held if isinstance(held, str) else self._services.whole_replies.text(scope.room, stored.id, stored.text)

    def _quoted(self, scope: Scope) -> str | None:
        return self._asked.text[:LONGEST_QUOTE] if self._asked and scope.in_group else None

    def _stored(self, tx: Tx, scope: Scope) -> Entry | None:
        self._has_sent = True
        return None if self.row.notice else journal.answer_to(tx, scope, self.row.message)

    def _put_back(self, tx: Tx, wait: float, failures: int) -> None:
        super()._put_back(tx, wait, failures)
        row, held = self.row, self._context.held
        if self._reply:
            stored = journal.answer_to(tx, self._scope(tx), row.message)
            pending.change(tx, row, reply_id=self._reply.message_id)
            if stored and (row.withheld or stored.origin == "command"):
                held.keep(row, self._reply.text)
                pending.change(tx, row, holder=held.name)

    @property
    def _reply_id(self) -> str | None:
        return self._reply.message_id if self._reply else self.row.reply_id

    def _is_deleted(self, tx: Tx) -> bool:
        return not self._has_sent and journal.by_key(tx, self._scope(tx), self.row.message) is None
