"""A stand-in for Evolution API 2.3.7."""

import base64
import time

from akira.channels import Evolution
from tests.channels.stand_ins.base import ANA, BOT, RUI, SECRET, Sent, StandIn


class EvolutionApi(StandIn):
    Channel = Evolution
    token = "evolution-api-key"
    group = "120363000000000001@g.us"
    lid = "77000000000099@lid"

    def __init__(self, now=time.time):
        super().__init__(now)
        self.settings = {"key": self.token, "url": self.url, "secret": SECRET}
        self.instances = set()  # others, which are served as this one is

    def signature(self, body, secret):
        return {"Authorization": f"Bearer {secret}"}

    def too_many(self, seconds):
        return 429, {"status": 429, "error": "Too Many Requests"}, {"Retry-After": seconds}

    def blocked(self):
        return 400, {"status": 400, "error": "Bad Request", "response": {"message": [{"exists": False}]}}

    def envelope(self, event, data):
        sender = f"{BOT}@s.whatsapp.net"
        return {"event": event, "instance": "a loja", "data": data, "sender": sender, "apikey": self.token}

    def key(self, id, user=ANA, group=None, **more):
        jid = user if "@" in user else f"{user}@s.whatsapp.net"
        where = {"remoteJid": group, "participant": jid} if group else {"remoteJid": jid}
        return {"id": str(id), "fromMe": False, **where, **more}

    def message(
        self, text, id, *, user=ANA, name="Ana", group=None, ago=0, quotes=None, mention=False, content=None, **key
    ):
        context = {}
        if mention:
            jid = self.lid if mention is True else f"{mention}@s.whatsapp.net"
            text, context["mentionedJid"] = f"@{jid.partition('@')[0]} {text}", [jid]
        if quotes:
            quoted_id, quoted = (quotes.id, quotes.text) if isinstance(quotes, Sent) else quotes
            author = self.lid if isinstance(quotes, Sent) else f"{RUI}@s.whatsapp.net"
            context |= {"stanzaId": str(quoted_id), "participant": author, "quotedMessage": {"conversation": quoted}}
        data = {
            "key": self.key(id, user, group, **key),
            "pushName": name,
            "message": {**(content or {"conversation": text}), "messageContextInfo": {"deviceListMetadataVersion": 2}},
            "contextInfo": context or None,
            "messageTimestamp": self._time(ago),
        }
        return self.envelope("messages.upsert", data)

    def voice(self, id, **more):
        audio = {"mimetype": "audio/ogg; codecs=opus", "ptt": True, "fileLength": {"low": 12, "high": 0}}
        return self.message("", id, content={"audioMessage": audio}, **more)

    def picture(self, caption, id):
        return self.message("", id, content={"imageMessage": {"mimetype": "image/jpeg", "caption": caption}})

    def edit(self, text, id, *, ago=0, **more):
        change = {"key": self.key(id, **more), "type": "MESSAGE_EDIT", "editedMessage": {"conversation": text}}
        return self.envelope("messages.edited", {**change, "timestampMs": str(self._time(ago) * 1000)})

    def without_caption(self, id):
        update = self.edit("", id)
        update["data"]["editedMessage"] = {"imageMessage": {}}
        return update

    def delete(self, id, **more):
        return self.envelope("messages.delete", {**self.key(id, **more), "status": "DELETED"})

    def owner(self, text, id, **more):
        return self.message(text, id, fromMe=True, name="Loja", **more)

    def shared(self):
        vcard = "BEGIN:VCARD\nFN:Firmino\nitem1.TEL;waid=244900000123:+244 900 000 123\nEND:VCARD"
        order = {"orderId": "81", "itemCount": 2, "totalAmount1000": {"low": 9000000}, "totalCurrencyCode": "AOA"}
        product = {"product": {"title": "Bolo de coco", "priceAmount1000": "4500000", "currencyCode": "AOA"}}
        poll = {"name": "Quando?", "options": [{"optionName": "Sexta"}]}
        contents = [
            ("location", {"locationMessage": {"degreesLatitude": -8.81, "degreesLongitude": 13.23}}, "q=-8.81,13.23"),
            ("contact", {"contactMessage": {"displayName": "Firmino", "vcard": vcard}}, "Firmino, +244 900 000 123"),
            ("order", {"orderMessage": order}, "#81, 2 items, 9000 AOA"),
            ("product", {"productMessage": product}, "Bolo de coco\n4500 AOA"),
            ("poll", {"pollCreationMessageV3": poll}, "Quando?\nSexta"),
            ("document", {"documentMessage": {"fileName": "conta.pdf", "caption": "vê"}}, "vê\n[conta.pdf]"),
        ]
        return [(self.message("", n, content=each), kind, text) for n, (kind, each, text) in enumerate(contents, 1)]

    def unreadable(self, id):
        return self.message("", id, content={"requestPaymentMessage": {"amount1000": 5}})

    def receipt(self, sent, status="DELIVERY_ACK", chat=f"{ANA}@s.whatsapp.net"):
        return self.envelope("messages.update", {"keyId": sent.id, "remoteJid": chat, "fromMe": True, "status": status})

    def failure(self, sent):
        return self.receipt(sent, "ERROR")

    def not_talk(self):
        return [
            self.message("", 1, content={"reactionMessage": {"key": self.key(0), "text": "👍"}}),
            self.message("", 2, content={"pollUpdateMessage": {"vote": {}}}),
            self.message("bom dia", 3, group="status@broadcast"),
            self.message("notícias", 4, user="120363000000000002@newsletter"),
            self.envelope("messages.update", {"keyId": "1", "remoteJid": self.lid, "fromMe": False, "status": "READ"}),
            self.envelope("messages.edited", {"key": self.key(5), "type": "EPHEMERAL_SETTING"}),
            self.envelope("connection.update", {"state": "open"}),
        ]

    def answer(self, method, path, headers, fields):
        if headers.get("apikey") != self.token:
            return 401, {"status": 401, "error": "Unauthorized"}
        if path.rpartition("/")[2] in self.instances:
            path = f"{path.rpartition('/')[0]}/a%20loja"
        match method, path:
            case "GET", "/instance/fetchInstances":
                return 200, [{"name": "a loja"}]
            case "GET", "/group/participants/a%20loja":
                assert fields == {"groupJid": self.group}
                others = {"id": "77000000000001@lid", "phoneNumber": f"{ANA}@s.whatsapp.net"}
                return 200, {"participants": [others, {"id": self.lid, "phoneNumber": f"{BOT}@s.whatsapp.net"}]}
            case "POST", "/chat/sendPresence/a%20loja":
                assert fields.keys() == {"number", "presence", "delay"}
                self.typing.append(fields["number"])
                return 201, {"presence": fields["presence"]}
            case "POST", "/chat/getBase64FromMediaMessage/a%20loja":
                self.downloads.append(fields["message"]["key"]["id"])
                return 201, {"base64": base64.b64encode(self.file).decode()}
        assert (method, path) == ("POST", "/message/sendText/a%20loja")
        assert fields.keys() <= {"number", "text", "quoted"}
        assert "@" in fields["number"], "a bare number may lose its ninth digit"
        chat, quotes = (
            fields["number"].removesuffix("@s.whatsapp.net"),
            fields.get("quoted", {}).get("key", {}).get("id"),
        )
        return self._take(chat, fields["text"], quotes, fields, lambda id: {"key": {"id": id, "fromMe": True}})
