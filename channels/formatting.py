"""A model's Markdown as messages that fit, with styled spans or in WhatsApp's own markup."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from akira.language.whatsapp_ids import whatsapp_id

Style = Literal["bold", "italic", "strikethrough", "code", "pre", "link", "quote"]

_STYLES: dict[str, Style] = {"strong": "bold", "heading": "bold", "th": "bold", "em": "italic", "s": "strikethrough"}
_BETWEEN = {"root": "\n\n", "blockquote": "\n", "table": "\n", "tbody": "\n", "tr": " | "}
# The places at which a long text is cut, best first: a paragraph's end, a sentence's or a line's, a word's.
_CUTS = [re.compile(pattern) for pattern in (r"\n\n", r"(?<=[^\d\s][.!?…])[\"'”»)]*\s|\n|[。！？]", r"\s")]
_LINK = r"(?:https?://|www\.)[^\s<>`]*[^\s<>`*_~.,;:!?)\]]"
_DIALLING_CODE = r"(?<![\w#*\\])(?P<before>\**)(?P<code>#?\d[\w*#+]{0,60}#)(?P<after>\**)"
# Inside these, what looks like Markdown is not. Each is found by a mark within it, so that the search stays linear.
_LITERAL = re.compile(
    rf"(?P<link>{_LINK})|{_DIALLING_CODE}"
    r"|(?P<windows>(?:\b[A-Za-z]:|(?<!\S)\\)\\[^\s`]*[^\s`*_~])"
    r"|(?P<path>(?<![^\W_])[^\W_][\w~+-]{0,80}[./@][\w~./@+-]*[^\W_]|(?<![\w*])~?/[\w~./-]*(?:[^\W_]|/))"
    r"|\b_{1,2}[^\W_]+_{1,2}\.\w+"
    r"|(?<=[^\W_])\*(?=[^\W_])|(?<=\d)\*\*(?=\d)|(?<=/)\*(?=\.\w)"
)
_UNMARKABLE = re.compile(rf"{_LINK}|(?<![\w#*])[*#]+\d[\w*#+]{{0,60}}#")
"""WhatsApp would take a mark next to one of these for a part of it."""
# While the Markdown is parsed, Unicode's noncharacters stand in for a literal's marks.
_MARKUP, _STAND_INS = "*_~\\&", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_OPENERS, _FOR_OPENERS = "[<`", "\ufdd5\ufdd6\ufdd7"
_HIDE = str.maketrans(_MARKUP, _STAND_INS)
_HIDE_ALL = str.maketrans(_MARKUP + _OPENERS, _STAND_INS + _FOR_OPENERS)
_SHOW = str.maketrans(_STAND_INS + _FOR_OPENERS, _MARKUP + _OPENERS)
SHORTEST_SHARE = 3
"""No cut is chosen that leaves less than this fraction (1/3) of a full message before it."""


class Span(NamedTuple):
    style: Style
    start: int
    end: int
    detail: str = ""
    """A link's address, or a code block's language."""


@dataclass(slots=True)
class Part:
    """The text of one message. Spans count characters, and an inner one comes before the one around it."""

    text: str = ""
    spans: list[Span] = field(default_factory=list)

    def between(self, start: int, end: int) -> "Part":
        """A slice, without the white space at its ends."""
        piece = self.text[start:end]
        start, end = start + len(piece) - len(piece.lstrip("\n")), start + len(piece.rstrip())
        spans = [
            span._replace(start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans
            if span.start < end and span.end > start
        ]
        return Part(self.text[start:end], [span for span in spans if span.start < span.end])


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def render(markdown: str, limit: int, *, links: bool, finish: Callable[[Part], Part] = lambda part: part) -> list[Part]:
    """Messages of at most `limit` UTF-16 units once `finish` has marked them up. Without `links`, URLs are text."""
    writer = _Writer(links)
    writer.write(SyntaxTreeNode(_parser().parse(_with_literals_hidden(markdown))))
    whole = writer.part if writer.part.text.strip() else Part(markdown)
    parts, start = [], 0
    while start < len(whole.text):
        room = limit
        while True:
            end = _cut(whole.text, start, room)
            part = finish(whole.between(start, end))
            if (length := utf16_length(part.text)) <= limit or room == 1:
                break
            room = max(min((end - start) * limit // length, room - 1), 1)
        parts.append(part)
        start = end
    return [part for part in parts if part.text.strip()]


def literal(text: str) -> str:
    """A user's text on one line, for the middle of a line of Markdown, in which it is then no markup."""
    return " ".join(text.split()).translate(_HIDE_ALL)


def _cut(text: str, start: int, room: int) -> int:
    if len(text) - start <= room:
        return len(text)
    for pattern in _CUTS:
        if ends := [found.end() for found in pattern.finditer(text, start + room // SHORTEST_SHARE, start + room)]:
            return ends[-1]
    return start + room


def _with_literals_hidden(markdown: str) -> str:
    def hidden(found: re.Match[str]) -> str:
        if found["code"]:  # stars on both sides are emphasis, and the others are dialled
            stars = "*" * min(len(found["before"]), len(found["after"]))
            return stars + found[0].removeprefix(stars).removesuffix(stars).translate(_HIDE) + stars
        return (found[0].replace("\\_", "_") if found["link"] else found[0]).translate(_HIDE)

    return _LITERAL.sub(hidden, markdown)


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """An address stays as it was written."""
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser() -> MarkdownIt:
    """In a chat, `<name>` and `[x]: y` are text that must not vanish."""
    return _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


class _Writer:
    def __init__(self, links: bool) -> None:
        self.part = Part()
        self._links = links

    def write(self, node: SyntaxTreeNode, depth: int = 0) -> None:
        start = len(self.part.text)
        match node.type:
            case "text":
                self._add(node.content)
            case "softbreak" | "hardbreak":
                self._add("\n")
            case "hr":
                self._add("———")
            case "code_inline":
                self._add(node.content)
                self._style("code", start)
            case "fence" | "code_block":
                self._add(node.content.rstrip("\n"))
                self._style("pre", start, node.info.strip().partition(" ")[0])
            case "bullet_list" | "ordered_list":
                self._list(node, depth)
            case "link" | "image":
                self._link(node, start)
            case kind:
                self._each(node.children, _BETWEEN.get(kind, ""), depth)
                if style := "quote" if kind == "blockquote" else _STYLES.get(kind):
                    self._style(style, start)

    def _each(self, nodes: Sequence[SyntaxTreeNode], between: str = "", depth: int = 0) -> None:
        for number, node in enumerate(nodes):
            self._add(between if number else "")
            self.write(node, depth)

    def _list(self, node: SyntaxTreeNode, depth: int) -> None:
        first = int(node.attrs.get("start", 1))
        for number, item in enumerate(node.children):
            bullet = f"{first + number}." if node.type == "ordered_list" else "•"
            self._add("\n" * bool(number) + "   " * depth + bullet + " ")
            self._each(item.children, "\n", depth + 1)

    def _link(self, node: SyntaxTreeNode, start: int) -> None:
        self._each(node.children)
        label, address = self.part.text[start:], str(node.attrs.get("href") or node.attrs.get("src") or "")
        address = address.translate(_SHOW)
        if node.markup == "autolink" or label == address or not address:
            return
        if label and self._links and address.startswith(("https://", "http://")):
            self._style("link", start, address)
        else:
            self._add(f" ({address})" if label else address)

    def _add(self, text: str) -> None:
        self.part.text += text.translate(_SHOW)

    def _style(self, style: Style, start: int, detail: str = "") -> None:
        """One span takes the place of those of its own style inside it: neither platform can nest them."""
        spans, inner = self.part.spans, []
        while spans and spans[-1].start >= start:
            inner.append(spans.pop())
        spans += [span for span in reversed(inner) if span.style != style]
        if start < len(self.part.text):
            spans.append(Span(style, start, len(self.part.text), detail))


LONGEST = 4096
MENTION = re.compile(r"(?<![\w.])@(\d{5,20})\b")

_MARKS = {"bold": "*", "italic": "_", "strikethrough": "~", "code": "`"}
_ONE_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_BRAZILIAN_MOBILE = re.compile(r"(55[1-9]\d)(9?)([6-9]\d{7})")


def whatsapp_parts(markdown: str) -> list[Part]:
    return render(markdown, LONGEST, links=False, finish=_marked_up)


def _marked_up(part: Part) -> Part:
    """WhatsApp's marks count only within one line, and only next to the words that they enclose."""
    opening: defaultdict[int, str] = defaultdict(str)
    closing: defaultdict[int, str] = defaultdict(str)
    around_literals = _UNMARKABLE.sub(lambda found: "\n" * len(found[0]), part.text)
    for style, start, end, _ in part.spans:
        if style == "quote":
            for line in re.finditer(r"[^\n]+", part.text[start:end]):
                opening[start + line.start()] = "> " + opening[start + line.start()]
            continue
        mark = _MARKS.get(style, "```")
        markable = part.text if style == "code" else around_literals
        stretches = [(start, end)] if style == "pre" else [m.span() for m in _ONE_LINE.finditer(markable, start, end)]
        for first, last in stretches:
            if around_literals[first - 1 : first] != part.text[first - 1 : first] and style not in ("code", "pre"):
                continue  # it is what follows a link with no space, such as a full stop
            opening[first] = mark + opening[first]
            closing[last] += mark
    places = sorted({0, len(part.text), *opening, *closing})
    ends = [*places[1:], len(part.text)]
    return Part("".join(closing[at] + opening[at] + part.text[at:end] for at, end in zip(places, ends, strict=True)))


def mentions_of(ids: Iterable[str], own: Collection[str]) -> dict[str, str | None]:
    """The number that stands in the text for each mentioned id, with that user's id, or None for the bot's `own`."""
    users = filter(None, map(whatsapp_id, ids))
    return {user.removesuffix("@lid"): None if user in own else user for user in users}


def other_spelling(number: str) -> str | None:
    """A Brazilian mobile number with its ninth digit added or taken away."""
    found = _BRAZILIAN_MOBILE.fullmatch(number)
    return f"{found[1]}{'' if found[2] else '9'}{found[3]}" if found else None
