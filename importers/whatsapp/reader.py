"""Reads a WhatsApp export. The first reading learns how this file is written; later ones give its messages."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from akira.importers.records import Reader, Record, Sender
from akira.importers.source import Source
from akira.importers.whatsapp.content import GENERATED, Contents, SenderSurvey, split_sender
from akira.importers.whatsapp.stamps import DateSurvey, Stamp, looks_stamped, read_stamp, to_date
from akira.language.content import file, lines
from akira.state.errors import InputError
from akira.state.inputs import MAX_TEXT
from akira.state.journal import FILE_NAME
from akira.state.reports import DateOrder, ImportOptions

MAX_PREAMBLE = 50
"""Lines that may stand before the first message: a title, or the end of a message that was cut."""
MAX_BLOCK = MAX_TEXT + 1024
"""The longest message, with room for its stamp, sender and placeholders."""
MAX_FOREIGN_TAIL = 20
"""A file that ends in more stamps of another shape is two exports joined, not one with something pasted."""
FEW_UNREAD, UNREAD_SHARE = 2, 0.1
"""More lines than both that only look stamped are messages whose clock is unknown, not text that people typed."""
MAX_DOUBTFUL = 50
NOTICE_SLACK = timedelta(hours=1)
LATEST_DELIVERY = timedelta(days=31)
"""WhatsApp gives up on a message after 30 days, so a line that lies further back did not just arrive late."""
LATE_IF_INTRODUCED = timedelta(days=1)
MAX_PASTED = 50
"""A longer stretch of old lines is another export that was joined to this one."""

NOT_A_CHAT = (
    'the file is not a chat: a WhatsApp export starts with a date, a time and a sender, and JSON starts with "{" or "["'
)
UNREAD_TIME = "line {}: the time cannot be read. Set the phone to 24 hours and export again"


@dataclass(slots=True)
class _Block:
    """A stamped line and the lines that continue it."""

    number: int
    stamp: Stamp
    lines: list[str]
    said: tuple[str, str] | None
    """The sender and the first line of text; None for a notice."""

    @property
    def rest(self) -> str:
        return self.lines[0][self.stamp.end :]


def open_whatsapp(source: Source, options: ImportOptions, zone: ZoneInfo, today: date) -> Reader:
    dates, senders, plain = DateSurvey(), SenderSurvey(), Contents(marks_tell=False)
    is_chat = marks_tell = False
    blocks = unread = first_unread = 0
    for block in _blocks(source):
        blocks += 1
        for number, line in enumerate(block.lines[1:], block.number + 1):
            if _is_unread(line):
                unread, first_unread = unread + 1, first_unread or number
        dates.see(block.stamp, block.number, block.said is not None)
        is_chat = is_chat or block.said is not None or plain.is_notice(block.rest)
        if block.said:
            senders.see(*block.said)
            # Were every message marked, by some editor or converter, the marks would tell nothing.
            marks_tell = marks_tell or (block.stamp.is_ios and not block.said[1].startswith(GENERATED))
    if not is_chat:
        raise InputError(NOT_A_CHAT)
    if unread > max(FEW_UNREAD, blocks * UNREAD_SHARE):
        raise InputError(UNREAD_TIME.format(first_unread))
    order, long_names = dates.decide(options.date_order, today), senders.long_names({*options.names, *options.bot})
    return _Export(source, order, zone, long_names, Contents(marks_tell=marks_tell)).records


def _is_unread(line: str) -> bool:
    return looks_stamped(line) and ": " in line and not read_stamp(line)


def _blocks(source: Source) -> Iterator[_Block]:
    block, size, foreign = None, 0, 0
    for number, line in source.lines():
        stamp = read_stamp(line)
        if stamp and (block is None or stamp.shape == block.stamp.shape):
            if block:
                yield block
            block, size, foreign = _Block(number, stamp, [line], split_sender(line[stamp.end :])), len(line), 0
        elif block:
            block.lines.append(line)
            size, foreign = size + len(line) + 1, foreign + bool(stamp)
        elif _is_unread(line):
            raise InputError(UNREAD_TIME.format(number))
        elif number > MAX_PREAMBLE:
            return
        if block and size > MAX_BLOCK:
            raise InputError(f"line {block.number}: the message is longer than the limit of {MAX_TEXT:,} characters")
    if block and foreign > MAX_FOREIGN_TAIL:
        raise InputError(f"after line {block.number} the dates are written in another way: import each export apart")
    if block:
        yield block


def _introduces(block: _Block) -> bool:
    """As "Ele escreveu isto:" does."""
    return block.lines[-1].rstrip().endswith(":") and bool(block.said and (block.said[1] or block.lines[1:]))


def _joined(host: _Block, pasted: list[_Block]) -> _Block:
    host.lines += [line for block in pasted for line in block.lines]
    return host


@dataclass(frozen=True)
class _Export:
    source: Source
    order: DateOrder
    zone: ZoneInfo
    long_names: set[str]
    contents: Contents

    def records(self) -> Iterator[Record | None]:
        """A message waits for the next one, which shows whether the stamps between them were notices."""
        held: tuple[_Block, datetime] | None = None
        doubtful: list[_Block] = []
        for block in self._with_pasted_lines(_blocks(self.source)):
            if block.said and (moment := self._moment(block.stamp, held[1] if held else None)):
                if held:
                    yield from self._settle(*held, doubtful, moment)
                held, doubtful = (block, moment), []
            elif held and len(doubtful) < MAX_DOUBTFUL and not self.contents.is_notice(block.rest):
                doubtful.append(block)
            else:
                yield None
        if held:
            yield from self._settle(*held, doubtful, None)

    def _with_pasted_lines(self, blocks: Iterator[_Block]) -> Iterator[_Block]:
        """Joins to a message the lines of an older chat that were pasted into it, with stamps just like this file's.

        Such lines lie far back in time, and after them the chat goes on from where it was.
        """
        host: _Block | None = None
        older: list[_Block] = []
        opening: str | None = None
        speakers: set[str] = set()
        for block in blocks:
            # Where the file's first line comes again, two exports of one chat were joined.
            if host and block.lines[0] != opening and self._is_long_before(block, host):
                older.append(block)
                if len(older) <= MAX_PASTED:
                    continue
                *older, block = older
                yield from (host, *older)
            elif host:
                yield _joined(host, older)
            host, older, opening = block, [], opening or block.lines[0]
            speakers.update(block.said[:1] if block.said else ())
        if host:  # nothing follows, so only the senders or a colon can tell
            strangers = speakers.isdisjoint(block.said[0] for block in older if block.said)
            yield from [_joined(host, older)] if strangers or _introduces(host) else [host, *older]

    def _is_long_before(self, block: _Block, host: _Block) -> bool:
        if block.stamp.date == host.stamp.date or not host.said:
            return False
        day, host_day = to_date(block.stamp.date, self.order), to_date(host.stamp.date, self.order)
        return bool(
            day and host_day and host_day - day > (LATE_IF_INTRODUCED if _introduces(host) else LATEST_DELIVERY)
        )

    def _settle(
        self, block: _Block, sent_at: datetime, doubtful: list[_Block], until: datetime | None
    ) -> Iterator[Record | None]:
        """A notice falls between its neighbours in time. `20/12/2025 19:00 - jantar` in a list of plans does not."""
        for other in doubtful:
            moment = self._moment(other.stamp, None)
            if moment and sent_at - NOTICE_SLACK <= moment <= max(until or moment, sent_at) + NOTICE_SLACK:
                yield None
            else:
                block.lines += other.lines
        yield self._record(block, sent_at)

    def _record(self, block: _Block, sent_at: datetime) -> Record | None:
        name, text = block.said or ("", "")
        if self.long_names and (more := split_sender(text)) and f"{name}: {more[0]}" in self.long_names:
            name, text = f"{name}: {more[0]}", more[1]
        body = "\n".join(map(str.rstrip, [text, *block.lines[1:]]))
        content = self.contents.read(body, line_marked=block.lines[0].startswith(GENERATED))
        if content is None:
            return None
        if len(content.text) > MAX_TEXT:
            raise InputError(f"line {block.number}: the message is longer than the limit of {MAX_TEXT:,} characters")
        return Record(
            sender=Sender(name),
            text=lines(content.text, file(content.file)) if content.kind == "document" else content.text,
            sent_at=sent_at,
            kind=content.kind,
            edited=content.edited,
            metadata={FILE_NAME: content.file} if content.file else {},
        )

    def _moment(self, stamp: Stamp, previous: datetime | None) -> datetime | None:
        day = to_date(stamp.date, self.order)
        if day is None:
            return None
        local = datetime(day.year, day.month, day.day, *stamp.time, tzinfo=self.zone)
        moment = local.astimezone(UTC)
        if previous and moment < previous:  # perhaps the clocks went back, and this is the hour's second time round
            return max(moment, local.replace(fold=1).astimezone(UTC))
        return moment
