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

    def not_talk(self):
        return [
            self.message("", 1, content={"reactionMessage": {"key": self.key(0), "text": "👍"}}),
            self.message("", 2, content={"pollCreationMessageV3": {"name": "Quando?"}}),
            self.message("bom dia", 3, group="status@broadcast"),
            self.message("notícias", 4, user="120363000000000002@newsletter"),
            self.envelope("messages.update", {"keyId": "1", "status": "READ"}),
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
