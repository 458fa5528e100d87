"""Tells a new message from a retry, a regeneration and an edit, none of which an OpenAI client marks.

A message's id is made of two marks: one of its place, which is the chat and all that came before it there, and one of
its text. So a request that brings its history finds the stored message however old that is, or its tombstone.
"""

from datetime import timedelta
from typing import NamedTuple

from rapidfuzz import fuzz
from starlette.datastructures import Headers

from akira import privacy
from akira.http.completions.request import ChatRequest, header, thread
from akira.memory.services import Services
from akira.privacy.off_record import is_placeholder
from akira.state.inputs import Conversation, check_id, storable
from akira.state.journal import Entry, Scope
from akira.storage import journal, tombstones
from akira.storage.sql import Tx, mark

DECLARED_RETRY_WITHIN = timedelta(minutes=15)
"""After the answer. OpenAI's clients wait ten minutes for one before they try again."""
RETRY_WITHIN = timedelta(seconds=10)
"""The same, for a client that does not count its tries."""
DOUBLE_CLICK = timedelta(seconds=2)
"""The same, for Open WebUI, which repeats a request only when its user asks."""
LIKE_AN_EDIT = 50
"""How alike, out of 100, two first messages of a chat must be for the second to replace the first."""


class Identified(NamedTuple):
    id: str
    is_stored: bool = False
    was_removed: bool = False
    """The client still has a message that memory has forgotten."""
    outdated_reply: str | None = None
    """The id of the answer that this request replaces."""
    is_edit: bool = False


def settle(services: Services, who: Conversation, body: ChatRequest, headers: Headers) -> Identified:
    """Identify the request's last message, and make way for its answer."""
    with services.reading(who) as (tx, scope):
        repeat = _Repeat(services, tx, scope, who, body, headers)
        found, new_id = repeat.identified(), repeat.first_id
    if found.outdated_reply:
        privacy.withdraw_reply(services, who, found.outdated_reply)
    if found.is_edit:
        privacy.edit_message(services, who, found.id, body.talk[-1].text)
        with services.writing(who) as (tx, scope):
            if key := journal.key_of(tx, scope.room, found.id):
                journal.add_id(tx, scope.room, key, new_id)
            else:  # the new text asks to be off the record
                return Identified(new_id)
    return found


class _Repeat:
    def __init__(
        self, services: Services, tx: Tx, scope: Scope, who: Conversation, body: ChatRequest, headers: Headers
    ) -> None:
        self._services, self._tx, self._scope, self._who, self._headers = services, tx, scope, who, headers
        self._talk, self._thread = body.talk, thread(headers)
        self._is_open_webui = header(headers, "x-openwebui-chat-id") is not None
        self._place, self.first_id = self._ids(len(self._talk) - 1)

    def identified(self) -> Identified:
        tx, scope = self._tx, self._scope
        if given := self._given_id():
            return Identified(given, is_stored=journal.key_of(tx, scope.room, given) is not None)
        there, parents = journal.with_id_beginning(tx, scope, self._place), self._parents()
        # Two chats without ids may run alike. Only what came after the latest copy of the message before is this one's.
        there = [(each, entry) for each, entry in there if not parents or entry.key > parents[-1].key]
        same = next((entry for each, entry in reversed(there) if each.startswith(self.first_id)), None)
        knows_its_place = bool(parents) or self._is_open_webui or (len(self._talk) > 1 and self._is_latest(same))
        if same and self._is_retry(same, knows_its_place=knows_its_place):
            return Identified(same.id, is_stored=True)
        if same and knows_its_place:
            return self._answered_anew(same)
        has_whole_history = len(self._talk) > 1 and self._talk[0].role == "user" and len(parents) <= 1
        is_buried = bool(tombstones.among(tx, scope.room, [tombstones.of_id(tx, self.first_id)]))
        if is_buried and (has_whole_history or self._is_open_webui):
            return Identified(self.first_id, was_removed=True)
        if there and self._is_edit(there[-1][1], parents):
            return self._answered_anew(there[-1][1], is_edit=True)
        # Nothing here is random, so two copies that arrive together get one id.
        position, revision = journal.head(tx, scope.room)
        is_taken = is_buried or journal.key_of(tx, scope.room, self.first_id) is not None
        return Identified(f"{self.first_id}-{revision}-{position}" if is_taken else self.first_id)

    def _given_id(self) -> str | None:
        """Open WebUI keeps a message's id when it regenerates, so there the id does not mark a retry."""
        own = None if self._is_open_webui else header(self._headers, "x-akira-message-id")
        given = own or header(self._headers, "idempotency-key")
        return given and check_id("X-Akira-Message-Id", given)

    def _ids(self, number: int) -> tuple[str, str]:
        """The start of the ids at this message's place, and the id of the first with its text."""
        *before, text = (storable(each.text).strip() for each in self._talk[: number + 1])
        place = f"oa-{mark(self._tx, self._who.id, self._thread or '', *before).hex()[:20]}"
        return place, f"{place}-{mark(self._tx, place, text).hex()[:12]}"

    def _parents(self) -> list[Entry]:
        """The stored copies of the user's message before this one."""
        number = max((n for n, each in enumerate(self._talk[:-1]) if each.role == "user"), default=None)
        if number is None:
            return []
        place, first_id = self._ids(number)
        there = journal.with_id_beginning(self._tx, self._scope, place)
        return [entry for each, entry in there if each.startswith(first_id)]

    def _is_latest(self, message: Entry | None) -> bool:
        latest = message and journal.latest_of_person(self._tx, self._scope, 2, message.thread)
        return next((each for each in latest or () if each.role == "user"), None) == message

    def _is_retry(self, same: Entry, *, knows_its_place: bool) -> bool:
        """Without its history, a "yes" that is not the latest message is another "yes"."""
        if not (knows_its_place or self._is_latest(same)):
            return False
        if (answer := journal.answer_to(self._tx, self._scope, same.key)) is None:
            return True
        tries_before, age = self._headers.get("x-stainless-retry-count"), self._services.now() - answer.sent_at
        if tries_before is not None:
            return tries_before != "0" and age < DECLARED_RETRY_WITHIN
        return age < (DOUBLE_CLICK if self._is_open_webui else RETRY_WITHIN)

    def _is_edit(self, old: Entry, parents: list[Entry]) -> bool:
        """Its old text is lost, so it has to be beyond doubt that the two stand at one place of one chat."""
        if old.origin == "command":
            return False
        if len(self._talk) > 1:
            return len(parents) == 1 or self._is_open_webui
        return self._is_open_webui and fuzz.ratio(old.text, self._talk[0].text) >= LIKE_AN_EDIT

    def _answered_anew(self, message: Entry, *, is_edit: bool = False) -> Identified:
        """A memory command is not carried out twice."""
        answer = journal.answer_to(self._tx, self._scope, message.key)
        outdated = answer.id if answer and (message.is_evidence or is_placeholder(message)) else None
        return Identified(message.id, is_stored=True, outdated_reply=outdated, is_edit=is_edit)
