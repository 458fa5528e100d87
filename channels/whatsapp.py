"""Meta's WhatsApp Cloud API."""

import hmac
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any
from urllib.parse import quote

import httpx
from pydantic import AfterValidator, SecretStr

from akira.channels.channel import (
    UNREADABLE,
    Address,
    Channel,
    Deleted,
    Edited,
    Event,
    Origin,
    OwnerSaid,
    Receipt,
    Renumbered,
    Said,
    as_id,
    as_name,
    as_time,
    kind_of_file,
    matches,
    with_file_name,
)
from akira.channels.client import CHECK_TIMEOUT, Client, PlatformError, dig, plain_reason
from akira.channels.formatting import MENTION, Part, mentions_of, other_spelling, render, whatsapp_parts
from akira.channels.settings import ChannelSettings, Names, Secret, Url
from akira.language import content
from akira.language.whatsapp_ids import whatsapp_id
from akira.state.concurrency import Pace
from akira.state.errors import InputError
from akira.state.inputs import Id, Message, Quote

WRONG_TOKEN = 190
# Meta answers 400 to most failures, so its own codes decide what is tried again.
PASSING = frozenset({1, 2, 4, 80007, 130429, 131000, 131016, 131056, 131057})
LASTING = frozenset({WRONG_TOKEN, 368, 131026, 131031, 131047, 131048, 131049, 131050, 132000, 132001})
MEDIA_DOMAINS = (".fbsbx.com", ".facebook.com", ".fbcdn.net", ".whatsapp.net")

_CAPTIONED = ("image", "video", "document")
_KINDS = {kind: kind for kind in ("audio", "image", "video", "document", "sticker", "location", "order")}
_KINDS |= {"contacts": "contact", "text": "text", "button": "text", "interactive": "text"}
_NOT_TALK = ("reaction", "system")
_ADVICE = {
    131030: "a test number takes only listed recipients, and may refuse Mexican and Argentine ones",
    131047: "24 hours have passed since the user's last message, so only a template can be sent",
    131049: "Meta held the template back as marketing; have it approved as a utility template",
    131050: "the user has stopped marketing messages; have the template approved as a utility template",
    132000: "the template's body must have exactly one variable, {{1}}",
    132001: "no approved template has this name and language; check AKIRA_WHATSAPP_TEMPLATE",
}
LONGEST_VARIABLE = 800
"""A template's body may have 1,024 characters, with its own words."""
NO_TEMPLATE = f"{_ADVICE[131047]}, and AKIRA_WHATSAPP_TEMPLATE names none"
UNSUBSCRIBED = (
    "the app is not subscribed to AKIRA_WHATSAPP_WABA_ID, so Meta sends it nothing: POST to /WABA_ID/subscribed_apps"
)


def _name_and_language(template: str) -> str:
    if not re.fullmatch(r"[a-z0-9_]+:[a-z]{2,3}(_[A-Z]{2,3})?", template := template.strip()):
        raise ValueError("must be a template's name and language, such as lembrete:pt_BR")
    return template


class WhatsAppSettings(ChannelSettings):
    token: Secret
    app_secret: Secret
    verify_token: Secret
    url: Url = "https://graph.facebook.com/v25.0"
    phone_number_id: Names = frozenset()
    waba_id: Id | None = None
    """The WhatsApp Business Account's id, with which `check` can tell whether the app is subscribed to it."""
    template: Annotated[str, AfterValidator(_name_and_language)] | None = None
    """An approved template with one variable, as `name:language`, for what is sent after the 24 hours."""


class WhatsApp(Channel):
    """The numbers of one Meta app. Its own settings are `token`, `app_secret`, `verify_token` and `url`."""

    kind = "whatsapp"
    Settings = WhatsAppSettings
    signs_body = True
    is_one_bot = False
    renumbers = True
    typing_seconds = 20
    reply_window = timedelta(hours=24, minutes=-1)
    settings: WhatsAppSettings

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        token = self.settings.token
        self.client = Client("Meta", token, {"Authorization": f"Bearer {token.get_secret_value()}"})

    @property
    def account(self) -> str:
        """The app's secret stands for the app, as its tokens change."""
        return hmac.new(self.settings.app_secret.get_secret_value().encode(), b"akira", "sha256").hexdigest()[:12]

    @property
    def accounts(self) -> frozenset[str]:
        return self.settings.phone_number_id

    def account_of(self, update: Any) -> str:
        return str(dig(update[0], "metadata", "phone_number_id"))

    def bot_of(self, update: Any) -> tuple[str, ...]:
        about = update[0]["metadata"]
        return *filter(None, [whatsapp_id(about.get("display_phone_number"))]), f"id{as_id(about['phone_number_id'])}"

    def check(self) -> list[str]:
        answer = self.client.call("GET", f"{self.settings.url}/me", timeout=CHECK_TIMEOUT)
        if answer.status == 401 or dig(answer.json(), "error", "code") == WRONG_TOKEN:
            raise InputError(
                "AKIRA_WHATSAPP_TOKEN: Meta refused the token; give a system user's, which does not expire"
            )
        if not answer.ok:
            raise self.client.refusal(answer)
        if (account := self.settings.waba_id) is None:
            return []
        apps = self._call("GET", f"{quote(account, safe='')}/subscribed_apps", timeout=CHECK_TIMEOUT)
        return [] if dig(apps, "data") else [UNSUBSCRIBED]

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        digest = hmac.new(self.settings.app_secret.get_secret_value().encode(), body, "sha256").hexdigest()
        return matches(headers.get("x-hub-signature-256"), SecretStr(f"sha256={digest}"))

    def handshake(self, query: Mapping[str, str]) -> str | None:
        agreed = query.get("hub.mode") == "subscribe" and matches(
            query.get("hub.verify_token"), self.settings.verify_token
        )
        return query.get("hub.challenge") if agreed else None

    def updates(self, payload: dict[str, Any]) -> Iterable[Any]:
        values = [change["value"] for entry in payload["entry"] for change in entry.get("changes", ())]
        fields = ("messages", "message_echoes", "statuses")
        return [(value, field, each) for value in values for field in fields for each in value.get(field, ())]

    def read(self, update: Any) -> Event | None:
        value, field, given = update
        if field == "statuses":
            return _failure(given) if given["status"] == "failed" else None
        side, kind, sent_at = "from" if field == "messages" else "to", given["type"], as_time(given.get("timestamp"))
        if kind in _NOT_TALK:
            return _renumbering(given, sent_at) if kind == "system" else None
        scoped, phone = given.get(f"{side}_user_id"), given.get(side)
        contact: dict[str, Any] = next((each for each in value.get("contacts", ()) if _is_of(each, scoped, phone)), {})
        scoped, phone = scoped or contact.get("user_id"), phone or contact.get("wa_id")
        user, *aliases = _ids(scoped, phone)
        origin = Origin(user=user, group=given.get("group_id"), aliases=tuple(aliases))
        own = set(filter(None, [whatsapp_id(value["metadata"].get("display_phone_number"))]))
        if kind == "revoke":
            return Deleted(origin=origin, id=given["revoke"]["original_message_id"])
        written = given["edit"]["message"] if kind == "edit" else given
        ours = kind_of_file(_KINDS.get(kind, UNREADABLE), dig(written, "document", "mime_type"))
        said = with_file_name(_text(written), None if ours == "image" else dig(written, "document", "filename"))
        mentions = mentions_of(MENTION.findall(said["text"]), own) if origin.group else {}
        if kind == "edit":
            original = given["edit"]["original_message_id"]
            edit = Edited(origin=origin, id=original, text=said["text"], at=sent_at, mentions=mentions)
            return edit if edit.text or written.get("type") in _CAPTIONED else None
        context, is_read = given.get("context") or {}, ours != UNREADABLE and (ours != "text" or said["text"])
        message = Message(
            **said,
            id=as_id(given["id"]),
            name=as_name(dig(contact, "profile", "name")),
            sent_at=sent_at,
            quote=_quote(given, from_bot=whatsapp_id(context.get("from")) in own),
            kind=ours if is_read else UNREADABLE,
            forwarded=bool(context.get("forwarded") or context.get("frequently_forwarded")),
        )
        if side == "to":
            return OwnerSaid(origin=origin, message=message)
        by = "group" if origin.group else "phone" if phone else "scoped"
        number, file = as_id(value["metadata"]["phone_number_id"]), dig(given, kind, "id")
        return Said(
            origin=origin,
            message=message,
            address={"number": number, "chat": origin.group or phone or scoped, "by": by, "message": message.id},
            to_bot=None in mentions.values(),
            mentions=mentions,
            media={"id": as_id(file), "type": given[kind].get("mime_type")} if file else None,
            unknown_type=None if is_read else str(dig(given, kind, "type") or kind),
        )

    def format(self, markdown: str) -> list[Part]:
        return whatsapp_parts(markdown)

    def send(self, address: Address, part: Part, quoted: str | None) -> str | None:
        context = {} if quoted is None else {"context": {"message_id": address["message"]}}
        return self._send(address, "text", {"body": part.text}, **context)

    @property
    def has_template(self) -> bool:
        return self.settings.template is not None

    def format_template(self, markdown: str) -> list[Part]:
        """A variable may hold no line break or tab."""
        if not self.has_template:
            raise PlatformError(NO_TEMPLATE)
        return [Part(" ".join(part.text.split())) for part in render(markdown, LONGEST_VARIABLE, links=False)]

    def send_template(self, address: Address, part: Part) -> str | None:
        name, _, language = str(self.settings.template).partition(":")
        body = {"type": "body", "parameters": [{"type": "text", "text": part.text}]}
        return self._send(address, "template", {"name": name, "language": {"code": language}, "components": [body]})

    def address_of(self, user: str, beside: Address) -> Address | None:
        return {"number": beside["number"], "chat": user, "by": "phone"} if user.isdecimal() else None

    def paces(self, address: Address) -> Sequence[tuple[object, Pace]]:
        number = address["number"]
        return [(number, Pace(1 / 70, burst=10)), ((number, address["chat"]), Pace(6, burst=45))]

    def show_typing(self, address: Address) -> None:
        """It also marks the message as read. Groups have no such sign."""
        if address["by"] != "group":
            self._post(
                address, {"status": "read", "message_id": address["message"], "typing_indicator": {"type": "text"}}
            )

    def download(self, media: dict[str, Any]) -> bytes:
        url = self._call("GET", quote(media["id"], safe=""))["url"]
        there, ours = httpx.URL(url), httpx.URL(self.settings.url)
        # The request carries the token, so it goes only to Meta, or to the server that stands in its place.
        at_meta = there.scheme == "https" and there.host.endswith(MEDIA_DOMAINS)
        if not at_meta and (there.scheme, there.netloc) != (ours.scheme, ours.netloc):
            raise PlatformError("the file's address is not one of Meta's")
        answer = self.client.call("GET", url, timeout=self.settings.media_seconds, limit=self.settings.media_bytes)
        if not answer.ok:
            raise self.client.refusal(answer)
        return answer.content

    def lookalike(self, user: str) -> str | None:
        return other_spelling(user)

    def _send(self, address: Address, kind: str, content: dict[str, Any], **more: Any) -> str | None:
        to = {
            "recipient_type": "group" if address["by"] == "group" else "individual",
            "recipient" if address["by"] == "scoped" else "to": address["chat"],
        }
        sent = dig(self._post(address, {**to, "type": kind, kind: content, **more}), "messages", 0, "id")
        return sent if isinstance(sent, str) else None

    def _post(self, address: Address, fields: dict[str, Any]) -> Any:
        path = f"{quote(address['number'], safe='')}/messages"
        return self._call("POST", path, json={"messaging_product": "whatsapp", **fields})

    def _call(self, method: str, path: str, **options: Any) -> Any:
        answer = self.client.call(method, f"{self.settings.url}/{path}", **options)
        if answer.ok:
            return answer.json()
        error = dig(answer.json(), "error")
        code = dig(error, "code") if isinstance(dig(error, "code"), int) else None
        retry = True if code in PASSING else False if code in LASTING else None
        raise self.client.refusal(answer, code and _explained(error), retry=retry)


def _is_of(contact: dict[str, Any], scoped: str | None, phone: str | None) -> bool:
    """One webhook may list several people, so a contact counts only if it shares an id with the message."""
    return bool((scoped and contact.get("user_id") == scoped) or (phone and contact.get("wa_id") == phone))


def _ids(scoped: Any, phone: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (scoped, whatsapp_id(phone)))))


def _explained(error: Any) -> str:
    code, title = dig(error, "code"), dig(error, "message") or dig(error, "title")
    details = _ADVICE.get(code) or dig(error, "error_data", "details")
    return ", ".join(map(str, filter(None, [f"code {code}", title, details])))


def _failure(status: dict[str, Any]) -> Receipt:
    recipient, in_group = status.get("recipient_id"), status.get("recipient_type") == "group"
    phone = status.get("recipient_participant_id") if in_group else recipient
    user, *aliases = _ids(status.get("recipient_user_id"), phone) or (recipient,)
    origin = Origin(user=user, group=recipient if in_group else None, aliases=tuple(aliases))
    reason = plain_reason(_explained(dig(status, "errors", 0)))
    return Receipt(origin=origin, id=as_id(status["id"]), failure=f"Meta reported {reason}")


def _renumbering(given: dict[str, Any], at: datetime | None) -> Renumbered | None:
    change = given["system"]
    if change.get("type") not in ("user_changed_number", "user_changed_user_id", "customer_changed_number"):
        return None
    old = _ids(change.get("previous_user_id") or given.get("from_user_id"), given.get("from"))
    phone = change.get("wa_id") or change.get("new_wa_id") or given.get("from")
    return Renumbered(old=old, new=_ids(change.get("user_id"), phone), at=at)


def _quote(given: dict[str, Any], *, from_bot: bool) -> Quote | None:
    """An advert or a product that the user asks about is somebody else's words, as a quote is."""
    message_id, advert = dig(given, "context", "id"), given.get("referral")
    product = dig(given, "context", "referred_product", "product_retailer_id")
    text = content.lines(*(dig(advert, name) for name in ("headline", "body", "source_url")), product)
    return Quote(message_id=message_id, text=text, from_bot=from_bot or None) if message_id or text else None


def _text(given: dict[str, Any]) -> str:
    body = given.get(given.get("type", "text"))
    if isinstance(body, list):
        return content.lines(*map(_contact, body))
    chosen = [dig(body, reply, "title") for reply in ("button_reply", "list_reply")]
    return content.lines(
        *(dig(body, name) for name in ("body", "caption", "text")),
        *chosen,
        dig(body, "nfm_reply", "response_json"),  # a form that was filled in
        content.place(*(dig(body, name) for name in ("latitude", "longitude", "name", "address"))),
        *map(_ordered, dig(body, "product_items") or ()),
    )


def _contact(card: Any) -> str:
    phones = [dig(each, "phone") or dig(each, "wa_id") for each in dig(card, "phones") or ()]
    emails = [dig(each, "email") for each in dig(card, "emails") or ()]
    return content.contact([dig(card, "name", "formatted_name")], [*phones, *emails])


def _ordered(item: dict[str, Any]) -> str:
    price = content.amount(item.get("item_price"), item.get("currency"))
    return f"{item.get('quantity', 1)} × {item['product_retailer_id']}{f' @ {price}' if price else ''}"
