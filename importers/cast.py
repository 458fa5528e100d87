"""Who is who: from the senders that a file names to user ids."""

import re
from collections.abc import Callable, Collection
from hashlib import blake2b
from unicodedata import normalize

from rapidfuzz import fuzz

from akira.importers.records import Sender, listed
from akira.language import fold, words
from akira.state.errors import InputError
from akira.state.imports import ImportOptions
from akira.state.inputs import MAX_ID, storable

BOT = ""
"""Stands for the bot among user ids, which are never empty."""
LIKELY_TYPO = 80
"""How alike, out of 100, an option's name must be to a sender's to count as a misspelling of it."""

_PHONE = re.compile(r"\+[\d\s().\-\u2010-\u2015]{7,30}")


def cast(senders: Collection[Sender], options: ImportOptions, redact: Callable[[str], str]) -> dict[Sender, str]:
    """Each sender's user id, or BOT."""
    given = {_key(name): user for name, user in options.names.items()} | {_key(name): BOT for name in options.bot}
    placed = {sender: user for sender in senders if (user := _given(sender, given)) is not None}
    others = [sender for sender in senders if sender not in placed]
    _check_spelling(senders, others, [*options.names, *options.bot])
    if options.user is not None:
        return _two_sides(placed, others, options.user)
    return placed | {sender: _own_id(sender) or _name_id(options.group, redact(sender.label)) for sender in others}


def _key(name: str) -> str:
    """What an option must match: nobody types a name's tilde, or a number's spaces."""
    return _number(name) or " ".join(normalize("NFC", name).casefold().removeprefix("~").split())


def _number(name: str) -> str | None:
    """A phone number as WhatsApp bridges send it: its digits."""
    return "".join(str(int(char)) for char in name if char.isdecimal()) if _PHONE.fullmatch(name) else None


def _keys(sender: Sender) -> list[str]:
    return [_key(name) for name in (sender.id, sender.name) if name]


def _given(sender: Sender, given: dict[str, str]) -> str | None:
    return BOT if sender.role == "assistant" else next((given[key] for key in _keys(sender) if key in given), None)


def _own_id(sender: Sender) -> str | None:
    return sender.id or _number(sender.name or "")


def _name_id(group: str | None, name: str) -> str:
    """A display name proves nothing: the Ana of one group is not the Ana of another until `link_user` says so."""
    whole: str = storable(f"name:{group}:{normalize('NFC', name)}")
    return whole if len(whole) <= MAX_ID else f"name:{blake2b(whole.encode(), digest_size=16).hexdigest()}"


def _check_spelling(senders: Collection[Sender], unplaced: Collection[Sender], names: Collection[str]) -> None:
    """A name may be absent, since not everyone speaks in every export. A near miss would misfile someone for good."""
    present = {key for sender in senders for key in _keys(sender)}
    for name in names:
        if _key(name) in present or _number(name):
            continue
        for sender in unplaced:
            if fuzz.token_set_ratio(fold(name), " ".join(words(sender.label))) >= LIKELY_TYPO:
                raise InputError(
                    f"no sender is called {name!r}: write {sender.label!r} as the file does, or leave it out"
                )


def _two_sides(placed: dict[Sender, str], others: list[Sender], user: str) -> dict[Sender, str]:
    """A private chat has two sides, the user's and the bot's. Knowing either one settles the other."""
    if strangers := [sender.label for sender, side in placed.items() if side not in (user, BOT)]:
        raise InputError(f"names: {listed(strangers)} must map to the user of this private chat, or be the bot")
    sides = placed | {sender: user for sender in others if _is_called(sender, user)}
    unknown = [sender for sender in others if sender not in sides]
    people = {_own_id(sender) or sender.name for sender in unknown}
    if len(people) == 1 and user not in sides.values():
        return sides | dict.fromkeys(unknown, user)
    if len(people) == 1 and BOT not in sides.values() and all(sender.role is None for sender in unknown):
        return sides | dict.fromkeys(unknown, BOT)
    if unknown:
        raise InputError(
            f"cannot tell whether {listed(sender.label for sender in unknown)} are the user or the bot: name the bot "
            f"(--bot NAME) or the user (--name NAME={user}). Import a chat between people as a group (--group ID)"
        )
    return sides


def _is_called(sender: Sender, user: str) -> bool:
    return _key(user) in _keys(sender) or (sender.name is not None and words(sender.name) == words(user) != [])
