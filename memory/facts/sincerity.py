"""Which words of a message its sender means as their own: not pasted, played or taken back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from akira.language.own_words import SHORTEST_PASTE, SURE, OwnPart, own_part
from akira.language.reading import read
from akira.language.signals import LIKELY
from akira.language.tokens import without_bot
from akira.state.journal import Entry, Scope
from akira.storage import excerpts, journal
from akira.storage.sql import Tx

SILENCE = timedelta(minutes=30)
"""A role-play ends when its player is silent for this long, and nothing older can be taken back without a quote."""
LONGEST_PLAY = timedelta(hours=12)
MOST_TURNS = 200
"""How many of the sender's messages are searched for the start of a role-play."""
RETRACTION_REACH = 8
"""How many of the room's messages may stand between a statement and its retraction."""


def speaks_for_sender(entry: Entry) -> bool:
    """Whether a person typed this message themself."""
    return entry.role == "user" and entry.is_evidence and not entry.forwarded


def own_words(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> dict[int, str]:
    """By key, the part of each journalled message in which its sender speaks as themself. Those with none are left out.

    It reads each sender's earlier messages with one query, so pass only the entries that something would be made of.
    """
    by_person = defaultdict(list)
    for entry in filter(speaks_for_sender, entries):
        by_person[entry.person].append(entry)
    found = {key: own for theirs in by_person.values() for key, own in _own_words(tx, scope, theirs)}
    return {entry.key: found[entry.key] for entry in entries if found.get(entry.key)}


def retracted(tx: Tx, scope: Scope, entry: Entry) -> Entry | None:
    """The sender's own message that `entry` takes back, as "era brincadeira" does."""
    if not speaks_for_sender(entry) or not takes_back(without_bot(entry.text, scope.profile.bot_names)):
        return None
    if entry.quote is not None or entry.quoted:
        quoted = journal.by_key(tx, scope, entry.quoted) if entry.quoted else None
        if quoted and quoted.answers:
            quoted = journal.by_key(tx, scope, quoted.answers)
        return quoted if quoted and quoted.person == entry.person and speaks_for_sender(quoted) else None
    for earlier in reversed(journal.lead_up(tx, scope, entry, RETRACTION_REACH)):
        if entry.sent_at - earlier.sent_at > SILENCE:
            break
        reading = read(earlier.text)
        if earlier.role == "assistant" or reading.signals["small_talk"] >= LIKELY or not reading.words:
            continue
        only_asks = all(read(earlier.text[start:end]).is_question for start, end in reading.sentences)
        if earlier.person == entry.person:
            # After a question, "that's not true" is about the answer.
            return earlier if speaks_for_sender(earlier) and not only_asks and not takes_back(earlier.text) else None
        if not only_asks:
            break  # The sender may be calling another member's words a joke.
    return None


def takes_back(text: str) -> bool:
    """Whether a text opens by saying that what came before it was not meant."""
    opening = next((read(text[start:end]) for start, end in read(text).sentences), None)
    return opening is not None and opening.signals["retraction"] >= SURE and not opening.is_question


def _own_words(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> Iterator[tuple[int, str]]:
    """Plays through each sitting of one sender that holds some of `entries`, to know what was said in a role."""
    wanted = {entry.key: entry.said for entry in entries}
    playing, before = False, OwnPart("")
    for message, opens_a_sitting in reversed(list(_leading_to(tx, scope, entries))):
        if opens_a_sitting:
            playing, before = False, OwnPart("")
        text = wanted.get(message.key, message.text)
        now = own_part(text)
        is_announced = before.announces and len(text) >= SHORTEST_PASTE
        if message.key in wanted and not is_announced and (not playing or now.playing is False):
            yield message.key, now.text
        playing, before = playing if now.playing is None else now.playing, now


def _leading_to(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> Iterator[tuple[excerpts.Written, bool]]:
    """The entries and what their sender wrote before each in its sitting, newest first, and which open a sitting."""
    keys, times = {entry.key for entry in entries}, [entry.sent_at for entry in entries]
    positions = [entry.position for entry in entries]
    limit = max(positions) - min(positions) + MOST_TURNS
    rows = excerpts.written(tx, scope.room, entries[0].person, min(times) - LONGEST_PLAY, max(times), limit)
    is_needed = False
    for row, earlier in zip(rows, [*rows[1:], None], strict=False):
        opens = earlier is None or row.sent_at - earlier.sent_at > SILENCE
        if is_needed or row.key in keys:
            yield row, opens
            is_needed = not opens
    # Where very many messages share their times, the query can miss an entry. It is then read by itself.
    missed = keys.difference(row.key for row in rows)
    yield from ((excerpts.Written(each.key, each.sent_at, each.text), True) for each in entries if each.key in missed)
