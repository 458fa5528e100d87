"""Recalled memory as the model reads it, in a prompt or a lookup. It takes what it is offered while there is room."""

from collections.abc import Iterable, Mapping, Sequence
from zlib import crc32

from akira.memory.context.cutting import CUT
from akira.memory.context.lines import Said, Writer
from akira.state.results import Recalled
from akira.storage.excerpts import Excerpt


def mark(key: int) -> str:
    """Stands for a message that is shown whole."""
    return f"m{key}"


class RecalledSection:
    def __init__(
        self, writer: Writer, size: int, most_items: int | None, seen: Iterable[str], *, is_numbered: bool = False
    ) -> None:
        """`size` is in bytes, and `seen` has the marks of what the model has been shown elsewhere."""
        self.writer = writer
        self.bytes_left = size
        self.items_left = size if most_items is None else most_items
        self.seen = set(seen)
        self.opening = ""
        self.is_numbered = is_numbered
        """Each run of messages has a heading of its own, with the number by which a model can read on from it."""
        self.messages: dict[int, Said] = {}
        self._positions: dict[int, int] = {}
        self._items: list[Recalled] = []
        self._other_lines: dict[Recalled, str] = {}
        self._days: set[str] = set()

    @property
    def items(self) -> list[Recalled]:
        """Best first. Notes are left out: a caller meets that kind only by asking `recall` for it."""
        return sorted((item for item in self._items if item.kind != "note"), key=lambda item: -item.score)

    @property
    def others(self) -> list[Recalled]:
        """All that is not a message."""
        return list(self._other_lines)

    @property
    def keys(self) -> list[int]:
        """Those of the messages among `items`, in the same order."""
        by_id = dict(zip((item.id for item in self._items if item.kind == "message"), self.messages, strict=True))
        return [by_id[item.id] for item in self.items if item.kind == "message"]

    @property
    def text(self) -> str:
        said = self.messages.values()
        dated = self.writer.numbered(said, self._positions) if self.is_numbered else self.writer.dated(said)
        return "\n".join(filter(None, [self.opening, dated, *self._other_lines.values()]))

    def blank(self) -> "RecalledSection":
        """One with as much space, for a model that has been shown nothing."""
        return RecalledSection(self.writer, self.bytes_left, self.items_left, (), is_numbered=self.is_numbered)

    def open_with(self, text: str) -> None:
        if (size := len(text.encode()) + 1) <= self.bytes_left:
            self.opening, self.bytes_left = text, self.bytes_left - size

    def has(self, key: int) -> bool:
        return key in self.messages or mark(key) in self.seen

    def has_item(self, item: Recalled) -> bool:
        return _item_mark(item) in self.seen

    def take(self, messages: Sequence[Excerpt], others: Mapping[Recalled, str], score: float) -> bool:
        """Add all of these messages and other items, which come with their lines, or none. Say which it was."""
        writer = self.writer
        fresh = {marked: each for each in messages if (marked := _mark_of(each)) not in self.seen}
        said = [
            writer.said(
                each.key, each.person if each.speaker else None, each.text, each.sent_at, forwarded=each.forwarded
            )
            for each in fresh.values()
        ]
        new = {marked: item for item in others if (marked := _item_mark(item)) not in self.seen}
        positions = {each.key: each.position for each in fresh.values()}
        size = sum(
            len(line.encode()) + 1 for line in (*(each.line for each in said), *map(others.__getitem__, new.values()))
        )
        size += self._headings(said, positions)
        if size > self.bytes_left or len(said) + len(new) > self.items_left:
            return False
        self.bytes_left -= size
        self.items_left -= len(said) + len(new)
        self.seen.update(fresh, new)
        self._days.update(each.day for each in said)
        self._positions |= positions
        self._other_lines |= {item: others[item] for item in new.values()}
        self._items += new.values()
        for each, line in zip(fresh.values(), said, strict=True):
            self.messages[each.key] = line
            self._items.append(
                Recalled(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at, score=score)
            )
        return True

    def _headings(self, said: Sequence[Said], positions: Mapping[int, int]) -> int:
        """The bytes of the headings that these lines add."""
        if not self.is_numbered:
            return sum(len(day.encode()) + 1 for day in {each.day for each in said} - self._days)
        old, everywhere = list(self.messages.values()), {**self._positions, **positions}
        after, before = (self.writer.runs(lines, everywhere) for lines in ([*old, *said], old))
        return sum(len(each.encode()) + 1 for each, _ in after) - sum(len(each.encode()) + 1 for each, _ in before)


def _item_mark(item: Recalled) -> str:
    return f"{item.kind} {item.id}"


def _mark_of(message: Excerpt) -> str:
    """Other passages of a message that was cut may still be shown."""
    return f"{mark(message.key)} {crc32(message.text.encode())}" if CUT.strip() in message.text else mark(message.key)
