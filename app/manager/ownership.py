"""The part of ChatManager through which people's data is changed, removed and handed over."""

from os import PathLike
from pathlib import Path
from typing import Any

from akira.manager.front import Front, twin
from akira.memory import ownership
from akira.state.checks import check_id, check_text, checked
from akira.state.errors import InputError
from akira.state.inputs import DEFAULT_HUB, Conversation, Text
from akira.state.ownership import Removed
from akira.storage import keys
from akira.storage.backup import back_up


class Ownership(Front):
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
        those words, or a question ("onde moro"). All that matches goes. `dry_run` only counts.
        """
        core = self._core_of(conversation)
        if fact_id is not None and matching is None:
            return ownership.forget_fact(core, conversation, check_id("fact_id", fact_id), dry_run=dry_run)
        if matching is not None and fact_id is None:
            return ownership.forget_matching(core, conversation, check_text("matching", matching), dry_run=dry_run)
        raise InputError("fact_id, matching: give exactly one of the two")

    def edit_message(self, conversation: Conversation, id: str, text: str | None) -> Removed:
        """Give one of this user's messages a new text. Facts and all else follow. With no text, nothing changes."""
        core, id, text = self._core_of(conversation), check_id("id", id), checked("text", Text | None, text)
        return ownership.edit_message(core, conversation, id, text) if text and text.strip() else Removed()

    def delete_message(self, conversation: Conversation, id: str) -> Removed:
        """Remove one of this user's messages, or a reply to them. If it has not arrived yet, it is never stored."""
        return ownership.delete_message(self._core_of(conversation), conversation, check_id("id", id))

    def clear_session_history(self, conversation: Conversation) -> Removed:
        """Remove the conversation's messages and summary, and keep its facts. Other members lose nothing."""
        return ownership.clear_history(self._core_of(conversation), conversation)

    def erase_user(self, user: str, *, hub: str) -> Removed:
        """Remove all of one person's data in the hub, groups included. Other people's own messages stay."""
        return ownership.erase_user(self._core(hub), hub, check_id("user", user))

    def erase_room(self, *, hub: str, group: str | None = None, user: str | None = None) -> Removed:
        """Remove a `group` with its settings, or a `user`'s private chat."""
        if group is not None and user is None:
            return ownership.erase_group(self._core(hub), hub, check_id("group", group))
        if user is not None and group is None:
            return ownership.erase_private_room(self._core(hub), hub, check_id("user", user))
        raise InputError("group, user: give exactly one of the two")

    def erase_hub(self, hub: str) -> Removed:
        """Remove every room and person of the hub, and its knowledge, settings and access keys."""
        core = self._core(hub)
        # First, so that no client writes meanwhile. Keys are in the main database even where the hub has its own.
        with self._engine.main.db.write() as tx:
            keys.revoke_hub(tx, hub)
        return ownership.erase_hub(core, hub)

    def export_user(self, user: str, *, hub: str) -> dict[str, Any]:
        """One person's messages, facts and summary, and nobody else's, ready for `json.dump`."""
        return ownership.export_user(self._core(hub), hub, check_id("user", user))

    def link_user(self, alias: str, user: str, *, hub: str) -> None:
        """Make two ids one person, for good. What is known under either is known, and erased, under both."""
        ownership.link_user(self._core(hub), hub, check_id("alias", alias), check_id("user", user))

    def backup(self, path: str | PathLike[str], *, hub: str = DEFAULT_HUB) -> None:
        """Copy the SQLite database to a new file, while it is in use. `hub` matters only with `database_per_hub`."""
        back_up(self._core(hub).db, Path(checked("path", Path, path)).expanduser())

    aforget = twin(forget)
    aedit_message = twin(edit_message)
    adelete_message = twin(delete_message)
    aclear_session_history = twin(clear_session_history)
    aerase_user = twin(erase_user)
    aerase_room = twin(erase_room)
    aerase_hub = twin(erase_hub)
    aexport_user = twin(export_user)
    alink_user = twin(link_user)
    abackup = twin(backup)
