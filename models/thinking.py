"""Keeps a reasoning model's thoughts, which many write between `<think>` tags, out of its answer."""

import re

TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[think]": "[/think]",
}
_LONGEST = max(map(len, TAGS.values()))
# After a backtick the tag is being talked about, and is part of the answer.
_OPENING = re.compile(f"(?<!`)(?:{'|'.join(map(re.escape, TAGS))})", re.IGNORECASE | re.ASCII)
_CLOSING = {tag: re.compile(re.escape(closing), re.IGNORECASE | re.ASCII) for tag, closing in TAGS.items()}
_LONE_CLOSING = re.compile(r"(?<![` ])</think>|</think>(?=\n)")


def without_thinking(text: str) -> str:
    # Some chat templates write the opening tag themselves, so the answer holds only the closing one.
    if (closing := _LONE_CLOSING.search(text)) and "<think>" not in text[: closing.start()]:
        text = text[closing.end() :].lstrip()
    thoughts = ThoughtFilter()
    return thoughts.feed(text) + thoughts.end()


class ThoughtFilter:
    """Takes an answer in pieces, which may split a tag, and gives back what is safe to show so far."""

    def __init__(self) -> None:
        self._pending = ""
        self._last = ""
        """The last character that was shown."""
        self._closing: re.Pattern[str] | None = None
        """The tag that will end the present thought, if one is open."""
        self._thought: list[str] = []
        self._trimming = False

    def feed(self, piece: str) -> str:
        text, shown = self._last + self._pending + piece, []
        at = len(self._last)
        while True:
            if self._closing is None:
                opening = _OPENING.search(text, at)
                end = opening.start() if opening else _start_of_partial_tag(text, at)
                shown.append(self._show(text[at:end]))
                if opening is None:
                    break
                self._closing, self._thought, at = _CLOSING[opening[0].lower()], [opening[0]], opening.end()
            elif closing := self._closing.search(text, at):
                self._closing, self._trimming, at = None, not self._last.strip(), closing.end()
            else:
                end = max(at, len(text) - _LONGEST)
                self._thought.append(text[at:end])
                break
        self._pending = text[end:]
        return "".join(shown)

    def end(self) -> str:
        """What was held back. A tag that never closed began a thought, unless it stood inside a sentence."""
        if self._closing is None:
            return self._show(self._pending)
        return "" if self._last in ("", "\n") else "".join([*self._thought, self._pending])

    def _show(self, text: str) -> str:
        if self._trimming or not self._last:
            text = text.lstrip()
        if text:
            self._last, self._trimming = text[-1], False
        return text


def _start_of_partial_tag(text: str, earliest: int) -> int:
    for start in range(max(earliest, len(text) - _LONGEST), len(text)):
        if text[start] in "<[" and any(tag.startswith(text[start:].lower()) for tag in TAGS):
            return start
    return len(text)
