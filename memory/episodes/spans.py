"""Which messages belong to which episode. It follows from send times, so they may arrive in any order."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope, Span, StoredEpisode
from akira.storage import episodes as stored
from akira.storage import jobs
from akira.storage.sql import Tx

# Late messages come in bursts. Waiting spares summarising their episode after each one.
SETTLING = timedelta(minutes=1)
FEW_CHANGES = 20
EVERY = 2**31 - 1
LOOK_FOR_NOTES_EVERY = 20
"""Messages. A long sitting gets its notes as it goes, and not only once it has closed."""


def silence(services: Services) -> timedelta:
    return timedelta(seconds=services.settings.episode_silence)


def silent_since(services: Services) -> datetime:
    """An episode that ended before this is closed."""
    return services.now() - silence(services)


def schedule(tx: Tx, room: int, due_at: datetime) -> None:
    jobs.schedule(tx, jobs.Job("episodes", room, WHOLE_ROOM), due_at)


def schedule_notes(services: Services, tx: Tx, room: int) -> None:
    jobs.schedule(tx, jobs.Job("notes", room, WHOLE_ROOM), services.now())


def extend(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Put newly stored messages of the scope's room into episodes."""
    by_member: defaultdict[int, list[Span]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.sent_at, entry.position)):
        if entry.is_evidence:
            member = WHOLE_ROOM if scope.member == WHOLE_ROOM else entry.person
            wanted = entry.origin == "live" and (entry.role == "assistant" or scope.profile.enrich_listened)
            by_member[member].append(_single(member, entry.sent_at, entry.position, for_model=wanted))
    for singles in by_member.values():
        for span in _runs(singles, silence(services)):
            if not stored.prolong(tx, scope.room, span, span.started_at - silence(services)):
                _place(services, tx, scope.room, span)
    if services.models.background and any(entry.position % LOOK_FOR_NOTES_EVERY == 0 for entry in entries):
        schedule_notes(services, tx, scope.room)


def close(services: Services, tx: Tx, scope: Scope) -> None:
    """Close the latest episode now, so that the next message begins another."""
    # A sender's wrong clock can put the latest episode in the future, so the one under way is looked for too.
    under_way = stored.overlapping(tx, scope.room, scope.member, silent_since(services), services.now(), 1)
    for episode in {each.key: each for each in under_way + stored.latest(tx, scope.room, scope.member, 1)}.values():
        stored.seal(tx, scope.room, episode.key)
        schedule(tx, scope.room, services.now())


def enrich(services: Services, tx: Tx, scope: Scope) -> None:
    """Let the model write notes on all of the room's episodes, even imported ones and those only listened to."""
    stored.open_to_model(tx, scope.room)
    schedule(tx, scope.room, services.now())
    schedule_notes(services, tx, scope.room)


def revise(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """These messages were edited or removed: redraw their episodes from the journal, and discard their accounts."""
    times = sorted(entry.sent_at for entry in entries)
    # Both kinds of episode are looked at, since the room may have changed its group_memory.
    for member in {WHOLE_ROOM, *(entry.person for entry in entries)} if entries else ():
        for episode in stored.overlapping(tx, scope.room, member, times[0], times[-1], EVERY):
            if changed := times[bisect_left(times, episode.started_at) : bisect_right(times, episode.ended_at)]:
                if not _trim(services, tx, scope.room, episode, changed):
                    _redraw(services, tx, scope.room, episode)
                if episode.mined_to:
                    # An edit may say what the message did not. Only messages that are still stored are queued.
                    read = range(episode.first_position, episode.mined_to + 1)
                    stored.ask_reread(tx, scope.room, [e.key for e in entries if e.position in read and e.author])


def _place(services: Services, tx: Tx, room: int, span: Span) -> None:
    """Join `span` with the episodes that it is near, or make it a new one."""
    gap = silence(services)
    near = stored.overlapping(tx, room, span.member, span.started_at - gap, span.ended_at + gap, EVERY)[::-1]
    near = [episode for episode in near if not (episode.sealed and episode.ended_at <= span.started_at)]
    # Nothing joins what `end_session` has parted.
    near = near[: next((n + 1 for n, each in enumerate(near) if each.sealed and each.ended_at >= span.ended_at), None)]
    if not near:
        stored.add(tx, room, span)
        has_closed = span.first_position > 1 and stored.to_summarise(tx, room, silent_since(services), 1)
        schedule(tx, room, services.now() if has_closed else max(span.ended_at + gap, services.now()))
        return
    stored.replace(tx, room, near[0], _joined([*near, span]))
    for episode in near[1:]:
        stored.remove(tx, room, episode)
    schedule(tx, room, services.now() + SETTLING)


def _trim(services: Services, tx: Tx, room: int, episode: StoredEpisode, changed: Sequence[datetime]) -> bool:
    """Revise an episode by the neighbours of a few changed times, however long it is. False if it has to be redrawn."""
    if len(changed) > FEW_CHANGES:
        return False
    start, end = episode.started_at, episode.ended_at
    for moment in changed:
        before, after = stored.around(tx, room, episode, moment)
        if not (before or after) or (before and after and after - before > silence(services)):
            return False
        start, end = start if before else after or start, end if after else before or end
    stored.replace(tx, room, episode, replace(episode, started_at=start, ended_at=end))
    schedule(tx, room, services.now())
    return True


def _redraw(services: Services, tx: Tx, room: int, episode: StoredEpisode) -> None:
    singles = [_single(episode.member, at, position) for at, position in stored.moments(tx, room, episode)]
    spans = [
        replace(span, for_model=episode.for_model, mined_to=episode.mined_to)
        for span in _runs(singles, silence(services))
    ]
    if not spans:
        stored.remove(tx, room, episode)
        return
    stored.replace(tx, room, episode, replace(spans.pop(), sealed=episode.sealed))
    for span in spans:
        stored.add(tx, room, span)
    schedule(tx, room, services.now())


def _single(member: int, at: datetime, position: int, *, for_model: bool = False) -> Span:
    return Span(
        member=member, started_at=at, ended_at=at, first_position=position, last_position=position, for_model=for_model
    )


def _runs(singles: Iterable[Span], gap: timedelta) -> list[Span]:
    """Spans in the order sent, joined where no silence parts them."""
    runs: list[list[Span]] = []
    for span in singles:
        if not runs or span.started_at - runs[-1][-1].ended_at > gap:
            runs.append([])
        runs[-1].append(span)
    return [_joined(run) for run in runs]


def _joined(spans: Sequence[Span]) -> Span:
    last = max(spans, key=lambda span: span.ended_at)
    unmined = [max(span.mined_to, span.first_position - 1) for span in spans if span.mined_to < span.last_position]
    return Span(
        member=last.member,
        started_at=min(span.started_at for span in spans),
        ended_at=last.ended_at,
        first_position=min(span.first_position for span in spans),
        last_position=max(span.last_position for span in spans),
        sealed=last.sealed,
        for_model=any(span.for_model for span in spans),
        mined_to=min(unmined),
    )
