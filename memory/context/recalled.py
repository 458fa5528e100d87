"""The prompt's section of recalled memory, which takes what it is offered while its budget lasts."""

from collections.abc import Mapping, Sequence

from akira.memory.context.lines import Said, Writer
from akira.state.results import Recalled
from akira.storage.excerpts import Excerpt


class RecalledSection:
    def __init__(self, writer: Writer, size: int, most_items: int | None) -> None:
        """`size` is in bytes."""
        self.writer = writer
        self.bytes_left = size
        self.items_left = size if most_items is None else most_items
        self.messages: dict[int, Said] = {}
        self._items: list[Recalled] = []
        self._other_lines: dict[Recalled, str] = {}
        self._days: set[str] = set()

    @property
    def items(self) -> list[Recalled]:
        """Best first. Notes are left out: a caller meets that kind only by asking `recall` for it."""
        return sorted((item for item in self._items if item.kind != "note"), key=lambda item: -item.score)

    @property
    def keys(self) -> list[int]:
        """Those of the messages among `items`, in the same order."""
        by_id = dict(zip((item.id for item in self._items if item.kind == "message"), self.messages, strict=True))
        return [by_id[item.id] for item in self.items if item.kind == "message"]

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.writer.dated(self.messages.values()), *self._other_lines.values()]))

    def take(self, messages: Sequence[Excerpt], others: Mapping[Recalled, str], score: float) -> bool:
        """Add all of these messages and other items, which come with their lines, or none. Say which it was."""
        writer = self.writer
        said = [
            writer.said(
                each.key, each.person if each.speaker else None, each.text, each.sent_at, forwarded=each.forwarded
            )
            for each in messages
        ]
        taken = {(item.kind, item.id) for item in self._other_lines} if others else set()
        new = {item: line for item, line in others.items() if (item.kind, item.id) not in taken}
        days = {each.day for each in said} - self._days
        size = sum(len(line.encode()) + 1 for line in (*(each.line for each in said), *new.values(), *days))
        if size > self.bytes_left or len(said) + len(new) > self.items_left:
            return False
        self.bytes_left -= size
        self.items_left -= len(said) + len(new)
        self._days |= days
        self._other_lines |= new
        self._items += new
        for each, line in zip(messages, said, strict=True):
            self.messages[each.key] = line
            self._items.append(
                Recalled(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at, score=score)
            )
        return True
