"""From a platform's ids to the hub's: which bot was written to, whether the chat is allowed, and who is who."""

import logging
import re

from akira import privacy
from akira.channels.context import Context
from akira.channels.events import Origin
from akira.state.inputs import Conversation
from akira.storage import chats, directory
from akira.storage.sql import Tx

MOST_WARNINGS = 1000

_AROUND_A_NUMBER = re.compile(r"^\+|@s\.whatsapp\.net$")

log = logging.getLogger(__name__)


class Senders:
    """Those of one bot. A hub's first bot has their plain ids, and any other has its own name before them."""

    def __init__(self, context: Context, bot: tuple[str, ...]) -> None:
        self._channel, self._services, settings = context.channel, context.services, context.settings
        self._hub, self._warned = settings.hub, set[str]()
        own = "" if settings.shared_memory else context.claim(f"ids:{settings.id_prefix}", bot)
        self.prefix = settings.id_prefix + own
        allowed = (each.removeprefix(self.prefix).removeprefix(settings.id_prefix) for each in settings.allowed_chats)
        self._allowed = {self.prefix + _AROUND_A_NUMBER.sub("", each) for each in allowed}
        if own:
            self._warn_once(
                f"the hub {self._hub!r} had another bot first, so this one's chats are kept apart, under ids that "
                f"begin {self.prefix!r}. To give them one memory, set AKIRA_{self._channel.kind.upper()}_SHARED_MEMORY"
            )

    def admits(self, origin: Origin) -> bool:
        ids = [origin.part_of or origin.group] if origin.group else [origin.user, *origin.aliases]
        if self.is_allowed([self.prefix + each for each in ids], in_group=origin.group is not None):
            return True
        self._warn_once(f"the chat {ids[0]!r} is not in allowed_chats, and is ignored")
        return False

    def is_allowed(self, ids: list[str], *, in_group: bool) -> bool:
        """A chat is allowed under any id that it has had: a LID beside its number, or a group's id before a move."""
        if not self._allowed or not self._allowed.isdisjoint(ids):
            return True
        with self._services.db.read() as tx:
            return any(not self._allowed.isdisjoint(self._ids_with(tx, each, in_group)) for each in ids)

    def _ids_with(self, tx: Tx, chat: str, in_group: bool) -> set[str]:
        room, _ = directory.find(tx, Conversation(user=chat, group=chat if in_group else None, hub=self._hub))
        return set() if room is None else chats.ids_of_room(tx, room)

    def identify(self, origin: Origin) -> tuple[Conversation, list[str]]:
        """The conversation under an id that memory knows, if there is one, and the sender's ids that are new to it."""
        twin = self._channel.lookalike(next((each for each in origin.aliases if each.isdecimal()), origin.user))
        if not (origin.aliases or twin):
            return self._conversation(origin.user, origin.group), []
        with self._services.db.read() as tx:
            people = {each: self._person(tx, each) for each in (origin.user, *origin.aliases)}
            twins_person = self._person(tx, twin) if twin else None
        user = next((each for each, person in people.items() if person), origin.user)
        conversation = self._conversation(user, origin.group)
        if twin and twins_person and twins_person not in people.values():
            pair = sorted(self.prefix + each for each in (twin, str(self._channel.lookalike(twin))))
            self._warn_once(
                "two Brazilian numbers differ only by the ninth digit. If they are one person's, link them for good "
                f"with link_user({pair[0]!r}, {pair[1]!r}, hub={self._hub!r})"
            )
        for each, person in people.items():
            if person and person != people[user]:
                privacy.link_user(self._services, self._hub, self.prefix + each, conversation.user)
        return conversation, [self.prefix + each for each, person in people.items() if not person and each != user]

    def _person(self, tx: Tx, user: str) -> int | None:
        return directory.find_person(tx, self._hub, self.prefix + user)

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < MOST_WARNINGS:
            self._warned.add(warning)
            log.warning("%s: %s", self._channel.name, warning)

    def _conversation(self, user: str, group: str | None) -> Conversation:
        return Conversation(user=self.prefix + user, group=group and self.prefix + group, hub=self._hub)
