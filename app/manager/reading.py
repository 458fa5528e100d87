"""Looking at conversations."""

from akira.manager.front import Front, twin
from akira.memory import history, summary
from akira.memory.core import NOBODY
from akira.memory.turn.halves import known
from akira.state.checks import check_count, check_id
from akira.state.inputs import Conversation
from akira.state.results import ConversationInfo, StoredMessage
from akira.state.summary import MentalSummary
from akira.storage import directory, journal


class Reading(Front):
    def history(
        self, conversation: Conversation, *, limit: int = 100, before: str | None = None
    ) -> list[StoredMessage]:
        """The room's latest messages, oldest first. `before` is a message's id: the page ends just before it."""
        with self._reading(conversation) as (_, tx, scope):
            end = None if before is None else known(tx, scope, "before", check_id("before", before))
            return history.shown(tx, scope, journal.latest(tx, scope, check_count("limit", limit), end))

    def summary(self, conversation: Conversation) -> MentalSummary:
        """The hidden running picture of the conversation."""
        with self._reading(conversation) as (core, tx, scope):
            return summary.current(core, tx, scope)

    def conversations(
        self, *, hub: str, user: str | None = None, limit: int = 100, offset: int = 0
    ) -> list[ConversationInfo]:
        """A page of the hub's conversations, or of one user's, the most recently active first."""
        with self._core(hub).db.read() as tx:
            person = None if user is None else directory.find_person(tx, hub, check_id("user", user)) or NOBODY
            return directory.listed(tx, hub, person, check_count("limit", limit), check_count("offset", offset))

    ahistory = twin(history)
    asummary = twin(summary)
    aconversations = twin(conversations)
