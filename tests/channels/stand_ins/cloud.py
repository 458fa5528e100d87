"""A stand-in for Meta's WhatsApp Cloud API."""

import hmac
import re
import time

from akira.channels import WhatsApp
from tests.channels.stand_ins.base import ANA, BOT, SECRET, Sent, StandIn


class CloudApi(StandIn):
    Channel = WhatsApp
    token = "EAA-meta-token"
    group = "Y2FwaV9ncm91cDox"

    def __init__(self, now=time.time):
        super().__init__(now)
        self.settings = {"token": self.token, "url": self.url, "app_secret": SECRET, "verify_token": "say-friend"}
        self.subscribed, self.heard_at = [], {}
        self.file_url = f"{self.url}/files/f1"

    def signature(self, body, secret):
        return {"X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()}

    def too_many(self, seconds):
        return 429, {"error": {"code": 130429, "message": "Rate limit hit"}}, {"Retry-After": seconds}

    def blocked(self):
        return 400, {"error": {"code": 131047, "message": "Re-engagement message"}}

    def envelope(self, field="messages", **value):
        value |= {"messaging_product": "whatsapp", "metadata": {"display_phone_number": BOT, "phone_number_id": "106"}}
        return {"object": "whatsapp_business_account", "entry": [{"changes": [{"field": field, "value": value}]}]}

    def message(
        self,
        text,
        id,
        *,
        user=ANA,
        name="Ana",
        group=None,
        ago=0,
        quotes=None,
        mention=False,
        content=None,
        scoped=None,
    ):
        text = f"@{BOT if mention is True else mention} {text}" if mention else text
        self.heard_at[group or user or scoped] = self.heard_at[scoped] = self.now()
        content = content or {"text": {"body": text}}
        given = {"from": user, "from_user_id": scoped, "group_id": group, "id": str(id), "type": next(iter(content))}
        given |= {"timestamp": str(self._time(ago)), **content}
        if quotes:
            given["context"] = {"from": BOT, "id": quotes.id} if isinstance(quotes, Sent) else {"id": str(quotes[0])}
        contact = {"profile": {"name": name}, "wa_id": user, "user_id": scoped}
        contact, given = ({k: v for k, v in each.items() if v} for each in (contact, given))
        return self.envelope(contacts=[contact], messages=[given])

    def voice(self, id, **more):
        return self.message("", id, content={"audio": {"id": "f1", "mime_type": "audio/ogg; codecs=opus"}}, **more)

    def picture(self, caption, id):
        return self.message("", id, content={"image": {"id": "f1", "mime_type": "image/jpeg", "caption": caption}})

    def edit(self, text, id, **more):
        edit = {"original_message_id": str(id), "message": {"type": "text", "text": {"body": text}}}
        return self.message("", next(self._ids), content={"edit": edit}, **more)

    def without_caption(self, id):
        update = self.edit("", id)
        update["entry"][0]["changes"][0]["value"]["messages"][0]["edit"]["message"] = {"type": "image", "image": {}}
        return update

    def delete(self, id, **more):
        return self.message("", next(self._ids), content={"revoke": {"original_message_id": str(id)}}, **more)

    def owner(self, text, id, ago=0):
        echo = {"from": BOT, "to": ANA, "id": str(id), "timestamp": str(self._time(ago))}
        return self.envelope("smb_message_echoes", message_echoes=[{**echo, "type": "text", "text": {"body": text}}])

    def shared(self):
        """Messages that are no plain text, each with its kind and with what memory must have of it."""
        card = {"name": {"formatted_name": "Firmino Dias"}, "phones": [{"phone": "+244 900 000 123"}]}
        item = {"product_retailer_id": "PAO-7", "quantity": 3, "item_price": 250.5, "currency": "AOA"}
        contents = [
            ("location", {"location": {"latitude": -8.81, "longitude": 13.23}}, "q=-8.81,13.23"),
            ("contact", {"contacts": [card]}, "Firmino Dias, +244 900 000 123"),
            ("order", {"order": {"catalog_id": "1", "product_items": [item]}}, "3 × PAO-7 @ 250.5 AOA"),
            ("document", {"document": {"id": "f1", "filename": "conta.pdf", "caption": "vê"}}, "vê\n[conta.pdf]"),
        ]
        return [(self.message("", n, content=each), kind, text) for n, (kind, each, text) in enumerate(contents, 1)]

    def unreadable(self, id):
        return self.message("", id, content={"unsupported": {"type": "poll_creation"}})

    def failure(self, sent):
        error = {"code": 131026, "title": "Message undeliverable", "error_data": {"details": "Old client"}}
        return self.envelope(statuses=[{"id": sent.id, "status": "failed", "recipient_id": ANA, "errors": [error]}])

    def not_talk(self):
        return [
            self.message("", 1, content={"reaction": {"message_id": "0", "emoji": "👍"}}),
            self.envelope(statuses=[{"id": "1", "status": "read", "recipient_id": ANA}]),
        ]

    def answer(self, method, path, headers, fields):
        if headers.get("authorization") != f"Bearer {self.token}":
            return 400, {"error": {"code": 190, "message": f"Malformed access token {headers.get('authorization')}"}}
        match method, path:
            case "GET", "/me":
                return 200, {"id": "1"}
            case "GET", "/77/subscribed_apps":
                return 200, {"data": self.subscribed}
            case "GET", "/f1":
                return 200, {"url": self.file_url, "id": "f1"}
            case "GET", "/files/f1":
                self.downloads.append(path)
                return 200, self.file
        assert (method, path, fields["messaging_product"]) == ("POST", "/106/messages", "whatsapp")
        if "typing_indicator" in fields:
            assert (fields["status"], fields["typing_indicator"]) == ("read", {"type": "text"})
            self.typing.append(fields["message_id"])
            return 200, {"success": True}
        allowed = {"messaging_product", "recipient_type", "to", "recipient", "type", fields["type"], "context"}
        assert fields.keys() <= allowed
        assert (fields["recipient_type"] == "group") == (fields.get("to") == self.group)
        assert "." not in fields.get("to", ""), "a business-scoped id goes in `recipient`"
        chat, quotes = fields.get("to") or fields["recipient"], fields.get("context", {}).get("message_id")
        if fields["type"] == "template":
            [body] = fields["template"]["components"]
            [text] = [each["text"] for each in body["parameters"]]
            assert not re.search(r"[\n\t]| {5}", text)
            if (fields["template"]["name"], fields["template"]["language"]) != ("aviso", {"code": "pt_BR"}):
                return 404, {"error": {"code": 132001, "message": "Template name does not exist in the translation"}}
        else:
            text = fields["text"]["body"]
            assert self.now() - self.heard_at.get(chat, self.now()) < 24 * 3600, "the window has closed"
        return self._take(chat, text, quotes, fields, lambda id: {"messages": [{"id": id}]})
