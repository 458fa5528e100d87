"""Notes for history that has none: what they would cost, starting the work, and how much is left."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from akira.memory import episodes
from akira.memory.notes.request import LONGEST_LINE, MESSAGES_A_CALL
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM
from akira.storage import episodes as stored

CHARACTERS_A_TOKEN = 3.5
TOKENS_A_CALL = 650
"""The instructions, the schema and the earlier notes."""
TOKENS_A_MESSAGE = 10
"""Its number and speaker, and its part in condensing the log."""
OUTPUT_SHARE = 0.6
"""How many tokens the model writes for each token of talk."""


class Backlog(NamedTuple):
    """The closed sittings that no model has read. The calls and tokens are estimates."""

    sittings: int
    messages: int
    calls: int
    input_tokens: int
    output_tokens: int


def backlog(services: Services, rooms: Sequence[int], *, queued: bool = False) -> Backlog:
    """With `queued`, only the sittings that the notes pass is going to read."""
    sizes = []
    for room in rooms:
        with services.db.read() as tx:
            sizes += stored.unread_sizes(tx, room, episodes.silent_since(services), for_model=queued)
    messages = sum(count for count, _ in sizes)
    calls = sum(ceil(count / MESSAGES_A_CALL) for count, _ in sizes)
    talk = sum(min(length, count * LONGEST_LINE) for count, length in sizes) / CHARACTERS_A_TOKEN
    read = talk + calls * TOKENS_A_CALL + messages * TOKENS_A_MESSAGE
    return Backlog(len(sizes), messages, calls, round(read), round(talk * OUTPUT_SHARE))


def start(services: Services, rooms: Sequence[int]) -> None:
    """Queue the rooms' sittings. The queue is in the database, so any worker with a model goes on with it."""
    for room in rooms:
        with services.db.write(room) as tx:
            episodes.enrich(services, tx, services.scope_of(tx, room, WHOLE_ROOM))
