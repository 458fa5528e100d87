"""A channel with no platform behind it: what it sends is kept in a list."""

from itertools import count

from akira import Message
from akira.channels.bot import attach
from akira.channels.channel import Channel, Origin, Said
from akira.channels.formatting import render

IDS = count()


class Plain(Channel):
    kind = "plain"

    def __init__(self, sent, **settings):
        super().__init__(burst_seconds=0, **settings)
        self.sent = sent

    def check(self):
        return []

    def verify(self, headers, body):
        return True

    def updates(self, payload):
        return [payload]

    def read(self, update):
        who, message = update["who"], update["message"]
        origin, address = Origin(user=who.user, group=who.group), {"chat": "-", "to": [who.hub, who.group, who.user]}
        return Said(origin=origin, message=message, address=address, to_bot=True)

    def address_of(self, user, beside):
        return {"chat": "-", "to": [beside["to"][0], None, user]}

    def format(self, markdown):
        return render(markdown, 4096, links=False)

    def send(self, address, part, quoted):
        self.sent.append((tuple(address["to"]), part.text))
        return f"sent-by-plain-{next(IDS)}"


def attached(chat, sent, hub="default"):
    """A function that hands the bot a message, and waits for all that follows from it."""
    [bot] = attach(chat, [Plain(sent, hub=hub)])

    def say(who, message):
        bot.take(
            {"who": who, "message": Message(message, id=f"plain-{next(IDS)}") if isinstance(message, str) else message}
        )
        assert bot.flush(60)

    say.flush = bot.flush
    return say
