"""The content of a WhatsApp message, in the shapes that Baileys gives it and Evolution passes on."""

import re
from typing import Any

from akira.channels.client import dig
from akira.language import content
from akira.state.inputs import Quote

Content = dict[str, Any]

_WRAPPERS = (
    *("ephemeralMessage", "viewOnceMessage", "documentWithCaptionMessage", "editedMessage"),
    *("associatedChildMessage", "lottieStickerMessage", "pollCreationMessageV4"),
)
_KINDS = {
    f"{kind}Message": kind
    for kind in ("audio", "image", "video", "document", "sticker", "location", "contact", "order", "product", "event")
}
_KINDS |= {"ptvMessage": "video", "liveLocationMessage": "location", "contactsArrayMessage": "contact"}
_POLLS = [f"pollCreationMessage{version}" for version in ("", "V2", "V3", "V5")]
_KINDS |= dict.fromkeys(_POLLS, "poll")
_CHOICES = ("buttonsResponseMessage", "templateButtonReplyMessage")
_IS_A_TYPE = re.compile(r"\w+Message(V\d+)?")
_NOT_TALK = re.compile(
    r"(enc[A-Z]\w*|reaction|poll[A-Z]\w*|protocol|secretEncrypted|\w*[sS]enderKeyDistribution|\w+InChat|album"
    r"|placeholder|extendedText)Message\w*"
)
_VCARD_DETAIL = re.compile(r"^(?:\w+\.)?(?:TEL|EMAIL)[^:\n]*:(.+?)\s*$", re.MULTILINE | re.IGNORECASE)


def unwrapped(message: Any) -> Content:
    for name, inner in (message or {}).items():
        if name.startswith(_WRAPPERS) and dig(inner, "message"):
            return unwrapped(inner["message"])
    return dict(message or {})


def is_view_once(message: Any) -> bool:
    """It is marked by a wrapper or by a flag, at any depth."""
    return any(
        (inner and name.startswith("viewOnce")) or dig(inner, "viewOnce") or is_view_once(dig(inner, "message"))
        for name, inner in (message.items() if isinstance(message, dict) else ())
    )


def attachment(given: Content) -> tuple[str, Content] | None:
    """The kind and the fields of what it holds besides text."""
    return next(((kind, given[name]) for name, kind in _KINDS.items() if given.get(name) is not None), None)


def unknown_type(given: Content) -> str | None:
    """For a message with no text and no attachment: its type, unless that is no talk, as a reaction is not."""
    return next((name for name in given if _IS_A_TYPE.fullmatch(name) and not _NOT_TALK.fullmatch(name)), None)


def text(given: Content) -> str:
    place = given.get("locationMessage") or given.get("liveLocationMessage")
    cards = dig(given, "contactsArrayMessage", "contacts") or filter(None, [given.get("contactMessage")])
    poll = next(filter(None, map(given.get, _POLLS)), None)
    return content.lines(
        given.get("conversation") or dig(given, "extendedTextMessage", "text"),
        *(dig(given, name, "caption") for name in _KINDS),
        *(dig(given, name, "selectedDisplayText") for name in _CHOICES),
        dig(given, "listResponseMessage", "title"),
        dig(given, "interactiveResponseMessage", "body", "text"),
        content.place(*(dig(place, name) for name in ("degreesLatitude", "degreesLongitude", "name", "address"))),
        *(
            content.contact([dig(each, "displayName")], _VCARD_DETAIL.findall(dig(each, "vcard") or ""))
            for each in cards
        ),
        dig(poll, "name"),
        *(dig(each, "optionName") for each in dig(poll, "options") or ()),
        *(dig(given, "eventMessage", name) for name in ("name", "description")),
        _order(given.get("orderMessage") or {}),
        _product(given.get("productMessage") or {}),
    )


def context(data: Any, given: Content) -> Content:
    inner = [dig(each, "contextInfo") for each in given.values()]
    return {name: value for each in (*inner, data.get("contextInfo")) if each for name, value in each.items()}


def quote(context: Content, author: str | None, own: set[str]) -> Quote | None:
    """An advert that the user asks about is somebody else's words, as a quote is."""
    if not context.get("stanzaId"):
        advert = content.lines(*(dig(context, "externalAdReply", name) for name in ("title", "body", "sourceUrl")))
        return Quote(text=advert) if advert else None
    quoted = context.get("quotedMessage")
    given = {} if is_view_once(quoted) else unwrapped(quoted)
    return Quote(
        text=content.lines(text(given), content.file(dig(given, "documentMessage", "fileName"))),
        message_id=context["stanzaId"],
        author_id=None if author in own else author,
        from_bot=author in own or None,
    )


def number(given: Any) -> int:
    """Baileys writes a 64-bit number as a number, as text, or as its two halves."""
    if isinstance(given, dict):
        return int(given.get("high", 0)) << 32 | int(given["low"]) & 0xFFFFFFFF
    return int(given or 0)


def _order(order: Content) -> str:
    """The webhook does not list an order's products."""
    total = content.amount(number(order.get("totalAmount1000")) / 1000, order.get("totalCurrencyCode"))
    count, order_id = order.get("itemCount"), order.get("orderId")
    figures = ", ".join(filter(None, [order_id and f"#{order_id}", count and f"{count} items", total]))
    return content.lines(order.get("message"), order.get("orderTitle"), figures)


def _product(message: Content) -> str:
    product = message.get("product") or {}
    price = content.amount(number(product.get("priceAmount1000")) / 1000, product.get("currencyCode"))
    return content.lines(message.get("body"), *map(product.get, ("title", "description", "retailerId")), price)
