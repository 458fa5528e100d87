"""Strict stand-ins for the platforms, on loopback. Each writes its platform's webhooks, and checks the calls to it.

A call that the real platform would refuse is answered with an error and noted in `refused`, which fails the test.
"""

import base64
import hmac
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

from akira.channels import Evolution, Telegram, WhatsApp

ANA, RUI, BOT = "244900000001", "244900000002", "244900000099"
SECRET = "webhook-secret"
VOICE = b"OggS a voice"


@dataclass
class Sent:
    id: str
    chat: str
    text: str
    quotes: str | None
    fields: dict
    at: float = field(default_factory=time.monotonic)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        """A client that is killed drops its connections."""


class StandIn:
    """`failures` holds the answers, as (status, body, headers), to the next sends."""

    def __init__(self, now=time.time):
        self.now = now
        self.sent, self.typing, self.refused, self.failures, self.tries, self.downloads = [], [], [], [], [], []
        self.before_send = lambda: None
        self.file = VOICE
        self._ids = count(9000)
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                url = urlsplit(self.path)
                try:
                    fields = json.loads(raw) if raw else {k: v[0] for k, v in parse_qs(url.query).items()}
                    status, body, *more = stand_in.answer(self.command, url.path, self.headers, fields)
                except (AssertionError, KeyError, ValueError) as error:
                    stand_in.refused.append(f"{self.command} {url.path}: {error!r}")
                    status, body, more = 400, {}, ()
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **(more[0] if more else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def texts(self):
        return [each.text for each in self.sent]

    @property
    def path(self):
        return f"/channels/{self.Channel.kind}"

    @property
    def environment(self):
        return {f"AKIRA_{self.Channel.kind}_{name}".upper(): value for name, value in self.settings.items()}

    def channel(self, **settings):
        return self.Channel(**{**self.settings, **settings})

    def request(self, payload, secret=SECRET):
        """The arguments of a POST."""
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        return {"content": body, "headers": {"Content-Type": "application/json", **self.signature(body, secret)}}

    def _take(self, chat, text, quotes, fields, accepted):
        assert text.strip()
        assert len(text.encode("utf-16-le")) // 2 <= 4096
        self.tries.append(time.monotonic())
        self.before_send()
        if self.failures:
            return self.failures.pop(0)
        sent = Sent(str(next(self._ids)), str(chat), text, quotes and str(quotes), fields)
        self.sent.append(sent)
        return 200, accepted(sent.id)

    def _time(self, ago):
        return int(self.now() - ago)


class TelegramApi(StandIn):
    Channel = Telegram
    token = "4242:AAE-a_token"
    group = "-1001234567"
    bot_mention = "@akira_bot"

    def __init__(self, now=time.time):
        super().__init__(now)
        self.settings = {"token": self.token, "url": self.url, "secret": SECRET}
        self.me = {"id": 4242, "is_bot": True, "first_name": "Akira", "username": "akira_bot"}
        self.me["can_read_all_group_messages"] = True
        self.queue, self.offsets, self.webhook = [], [], None
        self._updates = count(1)

    def signature(self, body, secret):
        return {"X-Telegram-Bot-Api-Secret-Token": secret}

    def too_many(self, seconds):
        return 429, {"ok": False, "description": "Too Many Requests", "parameters": {"retry_after": seconds}}

    def blocked(self):
        return 403, {"ok": False, "error_code": 403, "description": "Forbidden: bot was blocked by the user"}

    def chat(self, chat):
        kind = "supergroup" if str(chat).startswith("-100") else "group" if int(chat) < 0 else "private"
        return {"id": int(chat), "type": kind}

    def message(self, text, id, *, user=ANA, name="Ana", group=None, ago=0, quotes=None, mention=False, **more):
        given = {"message_id": int(id), "date": self._time(ago), "chat": self.chat(group or user)}
        given["from"] = {"id": int(user), "is_bot": False, "first_name": name}
        if text:
            given["text"] = f"{self.bot_mention} {text}" if mention else text
        if mention:
            given["entities"] = [{"type": "mention", "offset": 0, "length": len(self.bot_mention)}]
        if quotes:
            author = self.me if isinstance(quotes, Sent) else {"id": int(RUI), "is_bot": False, "first_name": "Rui"}
            quoted_id, quoted = (quotes.id, quotes.text) if isinstance(quotes, Sent) else quotes
            given["reply_to_message"] = {"message_id": int(quoted_id), "from": author, "text": quoted}
        return {"update_id": next(self._updates), "message": {**given, **more}}

    def voice(self, id, **more):
        return self.message("", id, voice={"file_id": "f1", "mime_type": "audio/ogg", "duration": 2}, **more)

    def picture(self, caption, id):
        return self.message("", id, caption=caption, photo=[{"file_id": "small"}, {"file_id": "f1"}])

    def edit(self, text, id, *, ago=0, **more):
        update = self.message(text, id, edit_date=self._time(ago), **more)
        return {"update_id": update["update_id"], "edited_message": update["message"]}

    def not_talk(self):
        post = {"message_id": 1, "date": self._time(0), "chat": {"id": -1009, "type": "channel"}, "text": "news"}
        return [
            {"update_id": 1, "message_reaction": {"chat": self.chat(ANA), "message_id": 1}},
            {"update_id": 2, "channel_post": post},
            self.message("", 3, group=self.group, new_chat_members=[self.me]),
        ]

    def answer(self, method, path, headers, fields):
        if path == f"/file/bot{self.token}/voice/1.oga":
            self.downloads.append(path)
            return 200, self.file
        if not path.startswith(f"/bot{self.token}/"):
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        assert None not in fields.values()
        match path.rpartition("/")[2]:
            case "getMe":
                result = self.me
            case "sendMessage":
                return self._send(fields)
            case "sendChatAction":
                assert fields["action"] == "typing"
                self.typing.append(fields["chat_id"])
                result = True
            case "getFile":
                assert fields == {"file_id": "f1"}
                result = {"file_id": "f1", "file_path": "voice/1.oga"}
            case "getUpdates":
                return self._poll(fields)
            case "setWebhook" | "deleteWebhook":
                self.webhook, result = fields or None, True
            case other:
                raise AssertionError(other)
        return 200, {"ok": True, "result": result}

    def _poll(self, fields):
        if self.webhook:
            return 409, {"ok": False, "description": "Conflict: can't use getUpdates method while webhook is active"}
        self.offsets.append(offset := fields.get("offset", 0))
        return 200, {"ok": True, "result": [update for update in self.queue if update["update_id"] >= offset]}

    def _send(self, fields):
        assert fields.keys() <= {"chat_id", "message_thread_id", "text", "entities", "reply_parameters"}
        for entity in fields.get("entities", ()):
            assert entity["type"] in ("bold", "italic", "strikethrough", "code", "pre", "text_link", "blockquote")
            assert (
                0
                <= entity["offset"]
                < entity["offset"] + entity["length"]
                <= len(fields["text"].encode("utf-16-le")) / 2
            )
        chat, quotes = fields["chat_id"], fields.get("reply_parameters", {}).get("message_id")

        def accepted(id):
            return {"ok": True, "result": {"message_id": int(id), "chat": self.chat(chat), "from": self.me}}

        return self._take(chat, fields["text"], quotes, fields, accepted)


class EvolutionApi(StandIn):
    Channel = Evolution
    token = "evolution-api-key"
    group = "120363000000000001@g.us"
    lid = "77000000000099@lid"

    def __init__(self, now=time.time):
        super().__init__(now)
        self.settings = {"key": self.token, "url": self.url, "secret": SECRET}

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


class CloudApi(StandIn):
    Channel = WhatsApp
    token = "EAA-meta-token"
    group = "Y2FwaV9ncm91cDox"

    def __init__(self, now=time.time):
        super().__init__(now)
        self.settings = {"token": self.token, "url": self.url, "app_secret": SECRET, "verify_token": "say-friend"}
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

    def delete(self, id, **more):
        return self.message("", next(self._ids), content={"revoke": {"original_message_id": str(id)}}, **more)

    def owner(self, text, id, ago=0):
        echo = {"from": BOT, "to": ANA, "id": str(id), "timestamp": str(self._time(ago))}
        return self.envelope("smb_message_echoes", message_echoes=[{**echo, "type": "text", "text": {"body": text}}])

    def not_talk(self):
        return [
            self.message("", 1, content={"reaction": {"message_id": "0", "emoji": "👍"}}),
            self.message("", 2, content={"unsupported": {"type": "poll_creation"}}),
            self.envelope(statuses=[{"id": "1", "status": "read", "recipient_id": ANA}]),
        ]

    def answer(self, method, path, headers, fields):
        if headers.get("authorization") != f"Bearer {self.token}":
            return 400, {"error": {"code": 190, "message": f"Malformed access token {headers.get('authorization')}"}}
        match method, path:
            case "GET", "/me":
                return 200, {"id": "1"}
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
        assert fields.keys() <= {"messaging_product", "recipient_type", "to", "recipient", "type", "text", "context"}
        assert (fields["recipient_type"] == "group") == (fields.get("to") == self.group)
        assert "." not in fields.get("to", ""), "a business-scoped id goes in `recipient`"
        chat, quotes = fields.get("to") or fields["recipient"], fields.get("context", {}).get("message_id")
        return self._take(chat, fields["text"]["body"], quotes, fields, lambda id: {"messages": [{"id": id}]})


PLATFORMS = {"telegram": TelegramApi, "evolution": EvolutionApi, "whatsapp": CloudApi}


def on(*platforms):
    """Run a test on these platforms only."""
    import pytest  # the benchmark uses the stand-ins too

    return pytest.mark.parametrize("api", platforms, indirect=True)
