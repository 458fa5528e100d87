"""Telegram by long polling, for a machine that has no public address."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from akira.channels.bot import Bot, attach
from akira.channels.client import PlatformError, dig
from akira.channels.context import Manager
from akira.channels.telegram import UPDATES, Telegram
from akira.state.concurrency import backoff
from akira.state.errors import BusyError, InputError, StorageError

LONG_POLL = 25
SHORTEST_ROUND = 0.25
"""Seconds between two empty answers, from a server that does not hold a poll open."""
LONGEST_RETRY = 30

log = logging.getLogger(__name__)


def poll(chat: Manager, telegram: Telegram, stop: threading.Event | None = None) -> None:
    """Answer on Telegram until Ctrl-C, or until `stop` is set and the poll under way has ended."""
    [bot] = attach(chat, [telegram], patient=False)
    _poll(bot, telegram, stop or threading.Event())


def poll_all(chat: Manager, channels: Sequence[Telegram]) -> None:
    """The same for several bots. One whose token is withdrawn stops, and the others go on."""

    def keep_polling(bot: Bot, telegram: Telegram) -> None:
        try:
            _poll(bot, telegram, stop)
        except InputError as error:
            log.error("%s: %s", telegram.name, error)
            errors.append(error)

    stop, errors = threading.Event(), list[InputError]()
    pairs = zip(attach(chat, channels, patient=False), channels, strict=True)
    threads = [threading.Thread(target=keep_polling, args=pair, name="akira-poll", daemon=True) for pair in pairs]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        stop.set()
    raise errors[-1] if errors else BusyError("polling has stopped")


def _poll(bot: Bot, telegram: Telegram, stop: threading.Event) -> None:
    offset, failures = None, 0
    while not stop.is_set():
        began = time.monotonic()
        try:
            updates = telegram.call(
                "getUpdates", LONG_POLL + 10, offset=offset, timeout=LONG_POLL, allowed_updates=UPDATES
            )
            for update in updates if isinstance(updates, list) else ():
                if isinstance(dig(update, "update_id"), int):
                    bot.take(update)
                    offset = update["update_id"] + 1  # asking for it confirms the update, so it is stored first
        except (PlatformError, StorageError, BusyError) as error:
            failures += 1
            stop.wait(_recover(telegram, error) or backoff(failures - 1, 1, LONGEST_RETRY))
        else:
            failures = 0
            stop.wait(0 if updates else began + SHORTEST_ROUND - time.monotonic())


def _recover(telegram: Telegram, error: Exception) -> float | None:
    """Do what can be done about a failed poll. Returns the seconds to wait, where those are known."""
    if isinstance(error, PlatformError) and error.status == 401:
        raise InputError("AKIRA_TELEGRAM_TOKEN: Telegram no longer takes the token; copy the new one from BotFather")
    if isinstance(error, PlatformError) and error.status == 409 and "webhook" in str(error).lower():
        log.warning("%s: the bot has a webhook, which excludes polling, so it is being removed", telegram.name)
        with suppress(PlatformError):
            telegram.call("deleteWebhook")
            return SHORTEST_ROUND
    log.warning("%s: polling will be tried again: %s", telegram.name, error)
    return error.wait if isinstance(error, PlatformError) else None
