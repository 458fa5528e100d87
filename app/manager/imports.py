"""Starting from the chats that people already have."""

from collections.abc import Mapping, Sequence
from os import PathLike

from akira.manager.front import Front, twin
from akira.state.imports import DateOrder, ImportOptions, ImportReport, Progress
from akira.state.inputs import DEFAULT_HUB


class Imports(Front):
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
        """Remember a WhatsApp, Telegram, JSON Lines or Akira export, in a `group` or in a `user`'s private chat.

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
        return importers.import_chat(self._core(options.hub), path, options, progress)

    aimport_chat = twin(import_chat)
