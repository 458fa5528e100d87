"""The pass that summarises a room's closed episodes. It needs no model."""

from datetime import timedelta

from akira.memory import episodes
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.storage import episodes as stored

EPISODES_A_RUN = 50


def run(services: Services, scope: Scope) -> None:
    """Summarise a batch, and ask to be run again when the next episode will have fallen silent."""
    room = scope.room
    with services.db.read() as tx:
        closed = stored.to_summarise(tx, room, episodes.silent_since(services), EPISODES_A_RUN)
        told = [(episode, episodes.tell(tx, room, episode)) for episode in closed]
    with services.db.write(room) as tx:
        for episode, account in told:
            stored.set_account(tx, room, episode, *account)
        if stored.to_summarise(tx, room, episodes.silent_since(services), 1):
            episodes.schedule(tx, room, services.now())
        elif ended_at := stored.first_to_fall_silent(tx, room):
            episodes.schedule(tx, room, ended_at + episodes.silence(services) + timedelta.resolution)
        if services.models.background is not None:
            episodes.schedule_notes(services, tx, room)
