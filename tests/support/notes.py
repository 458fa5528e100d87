"""A background model that writes the notes that a test gives it, citing messages by what they say."""

import json
import re

from langchain_core.messages import AIMessage

from akira import Message
from tests.support.models import Scripted

USAGE = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}


def note(text, *quotes, kind="event", words="", replaces=None):
    """Each of `quotes` is a part of a source message, and `replaces` a part of an earlier note."""
    return {"kind": kind, "text": text, "sources": quotes, "words": words, "replaces": replaces}


class Writer:
    """Gives each of `notes` whenever the messages that it quotes are all in the request."""

    def __init__(self, *notes, **rest):
        self.notes, self.rest = list(notes), rest
        self.instead = None
        """An answer for the notes pass, as `Scripted` takes them, in place of the notes."""
        self.condense = lambda lines: []
        self.requests, self.logs = [], []
        self.model = Scripted(answer=self._answer)

    def _answer(self, messages):
        instructions, request = messages[0].text, messages[1].text
        if "long-term memory" in instructions:
            self.requests.append(request)
            answer = self.instead or self.written(request)
            answer = answer(messages) if callable(answer) else answer
        elif "dated log" in instructions:
            self.logs.append(request)
            answer = json.dumps({"lines": self.condense(request.splitlines())})
        else:
            answer = json.dumps({"topic": re.findall(r"\w+", request)[-1]})
        return AIMessage(answer, usage_metadata=USAGE) if isinstance(answer, str) else answer

    def written(self, request):
        def number(quote, prefix=""):
            found = re.search(rf"^{prefix}(\d+) .*{re.escape(quote)}", request, re.MULTILINE)
            return int(found[1]) if found else None

        given = []
        for each in self.notes:
            sources = [quote if isinstance(quote, int) else number(quote) for quote in each["sources"]]
            if None not in sources:
                given.append(
                    {**each, "sources": sources, "replaces": each["replaces"] and number(each["replaces"], "N")}
                )
        return json.dumps({"notes": given, **self.rest})


def sitting(chat, conversation, *lines):
    """Says the lines and closes the sitting. A line is a text, or (conversation, text); "bot: " begins a reply.

    A message's id is its text.
    """
    for line in lines:
        who, text = line if isinstance(line, tuple) else (conversation, line)
        if isinstance(text, str) and text.startswith("bot: "):
            chat.record_reply(who, text.removeprefix("bot: "))
        else:
            chat.listen(who, Message(text, id=text, name=who.user.title()) if isinstance(text, str) else text)
    chat.end_session(conversation)
    chat.flush()
