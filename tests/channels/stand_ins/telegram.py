"""A stand-in for Telegram's Bot API."""

import time
from itertools import count

from akira.channels import Telegram
from tests.channels.stand_ins.base import ANA, RUI, SECRET, Sent, StandIn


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
        self.file_path = "voice/1.oga"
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

    def without_caption(self, id):
        return self.edit("", id, photo=[{"file_id": "f1"}])

    def shared(self):
        link = {"type": "text_link", "offset": 7, "length": 4, "url": "https://example.org/e"}
        card = {"first_name": "Firmino", "last_name": "Dias", "phone_number": "+244900000123"}
        document = {"document": {"file_id": "f1", "file_name": "conta.pdf"}, "caption": "vê"}
        return [
            (self.message("", 1, location={"latitude": -8.81, "longitude": 13.23}), "location", "q=-8.81,13.23"),
            (self.message("", 2, contact=card), "contact", "Firmino Dias, +244900000123"),
            (self.message("🍰 vai aqui, sim", 3, entities=[link]), "text", "🍰 vai aqui (https://example.org/e), sim"),
            (self.message("", 4, **document), "document", "vê\n[conta.pdf]"),
        ]

    def unreadable(self, id):
        return self.message("", id, story={"id": 5})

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
                result = {"file_id": "f1", "file_path": self.file_path}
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
        assert fields.keys() <= {
            "chat_id",
            "message_thread_id",
            "text",
            "entities",
            "reply_parameters",
            "direct_messages_topic_id",
        }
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
