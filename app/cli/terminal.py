"""A chat in the terminal."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from akira.cli.common import DEFAULT_USER, printable
from akira.manager import ChatManager
from akira.memory import sessions
from akira.memory.quoting import clipped
from akira.state.errors import AkiraError, InputError
from akira.state.inputs import Conversation, Message, Quote

HISTORY_SHOWN = 15
HISTORY_WIDTH = 100
NO_MODEL = (
    "No model is set, so replies come from memory alone. "
    "Set MISTRAL_API_KEY, or AKIRA_MODEL=provider:name, to have them written."
)
HELP = """\
/user ID        speak as another user
/group ID       move to a group; /private moves back
/listen TEXT    say something that gets no reply
/history        the latest messages, numbered from the newest
/quote [N] TEXT reply to message N of /history; without N, to the newest
/new            start afresh; memory stays
/summary        the hidden summary
/quit           leave; so does Ctrl-D
//TEXT          a message that starts with a slash"""


class Terminal:
    def __init__(self, chat: ChatManager, conversation: Conversation) -> None:
        self._chat = chat
        self._services = chat.engine.services(conversation.hub)
        self._conversation = conversation
        self._told_of_no_model = False
        self._commands: dict[str, Callable[[str], object]] = {
            "/user": lambda user: self._move(user=user),
            "/group": lambda group: self._move(group=group),
            "/private": lambda _: self._move(group=None),
            "/listen": lambda text: chat.listen(self._conversation, text),
            "/new": lambda _: self.say("/new"),
            "/history": lambda _: self._history(),
            "/quote": self._quote,
            "/summary": lambda _: self._summary(),
            "/help": lambda _: print(HELP),
        }

    def run(self) -> bool:
        """Chat until the input ends. An error costs only its own line; returns whether piped input had none."""
        clean = True
        for line in self._lines():
            if line in ("/quit", "/exit"):
                break
            try:
                self._handle(line)
            except AkiraError as error:
                print(f"akira: {printable(str(error))}", file=sys.stderr)
                clean = False
        return clean or sys.stdin.isatty()

    def say(self, message: Message | str) -> None:
        self._mention_no_model()
        piece = ""
        try:
            for piece in self._chat.stream_message(self._conversation, message):
                print(printable(piece), end="", flush=True)
        finally:
            if piece:
                print(flush=True)

    def _lines(self) -> Iterator[str]:
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        if not sys.stdin.isatty():
            yield from filter(None, (line.strip().removeprefix("\ufeff") for line in sys.stdin))
            return
        with suppress(ImportError):
            import readline  # noqa: F401 (gives `input` editing and history)
        self._mention_no_model()
        print("Type a message, or /help.")
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                user, group = self._conversation.user, self._conversation.group
                place = "@".join(filter(None, ["you" if user == DEFAULT_USER else user, group]))
                if line := input(f"{printable(place)}> ").strip():
                    yield line
        print()

    def _handle(self, line: str) -> None:
        name, _, rest = line.partition(" ")
        if not line.startswith("/") or line.startswith("//"):
            self.say(line.removeprefix("/"))
        elif name in self._commands:
            self._commands[name](rest.strip())
        else:
            raise InputError(f"{clipped(name, 40)}: no such command; /help lists them")

    def _move(self, **changes: str | None) -> None:
        self._conversation = Conversation(**{**self._conversation.model_dump(), **changes})

    def _history(self) -> None:
        messages = self._chat.history(self._conversation, limit=HISTORY_SHOWN)
        for number, message in zip(range(len(messages), 0, -1), messages, strict=True):
            text = clipped(" ".join(message.text.split()), HISTORY_WIDTH) or f"[{message.kind}]"
            is_own = message.author == self._conversation.user and not message.name
            who = "you" if is_own else " ".join((message.name or message.author or "bot").split())
            print(printable(f"{number:>3}  {who}: {text}"))

    def _quote(self, rest: str) -> None:
        first, _, text = rest.partition(" ")
        number, text = (int(first), text) if first.isdecimal() and len(first) < 6 else (1, rest)
        messages = self._chat.history(self._conversation, limit=number)
        if not 0 < number == len(messages):
            raise InputError(f"/quote: there is no message {number}; /history lists them")
        self.say(Message(text=text, quote=Quote(message_id=messages[0].id)))

    def _summary(self) -> None:
        summary = self._chat.summary(self._conversation)
        lines = [f"Resolved: {summary.resolved}" if summary.resolved else "Nothing yet.", summary.render()]
        print(printable("\n".join(filter(None, lines))))

    def _mention_no_model(self) -> None:
        if not self._told_of_no_model and not sessions.has_model(self._services, self._conversation):
            self._told_of_no_model = True
            print(NO_MODEL, file=sys.stderr)
