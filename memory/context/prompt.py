"""A prompt, in parts. Stable text comes first and this turn's last, so that a provider's cache holds."""

from dataclasses import dataclass, field

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from akira.models.abilities import ToolUse
from akira.state.journal import Role
from akira.state.results import Prepared, Recalled
from akira.storage.traces import Lookup

BYTES_PER_TOKEN = 3
"""No tokenizer fits every model. Portuguese and English prose take about four, and dates and names fewer."""


@dataclass(slots=True)
class Prompt:
    """Plain data, so that the graph's state can carry it and Studio can show it."""

    persona: str
    stable: dict[str, str]
    """The sections that seldom change, by name."""
    latest: list[tuple[Role, str]]
    """The messages before this turn's."""
    turn: dict[str, str]
    """The sections that are this turn's own."""
    asked: str
    shown: dict[str, list[int]] = field(default_factory=dict)
    """The keys of the messages behind the card, the digest, the latest messages and, best first, the memory."""
    tool_use: int = ToolUse.NONE.value
    """How far the model that it is made for can be relied on to look things up."""
    must_search: bool = False
    seen: list[str] = field(default_factory=list)
    """A mark for everything that the model has been shown in this turn, so that no lookup repeats it."""
    lookups: list[Lookup] = field(default_factory=list)

    @property
    def messages(self) -> list[BaseMessage]:
        """For Akira's own call. This turn's sections open the last message, since no system message may go there."""
        system = SystemMessage(f"{self.persona}\n\n{_tagged(self.stable)}")
        return [system, *self._chat(f"{_tagged(self.turn)}\n\n")]

    @property
    def with_one_system_message(self) -> list[BaseMessage]:
        """Every section in the system message, and the chat as it was typed."""
        return [SystemMessage(f"{self.persona}\n\n{self.notes}"), *self.transcript]

    @property
    def notes(self) -> str:
        """Every section, for a system message."""
        return _tagged(self.stable | self.turn)

    @property
    def transcript(self) -> list[BaseMessage]:
        """The chat alone, to go with `notes`."""
        return self._chat("")

    @property
    def size(self) -> int:
        """In bytes."""
        texts = [self.persona, self.notes, *(text for _, text in self.latest), self.asked]
        return sum(len(text.encode()) + 2 for text in texts)

    def prepared(self, message_id: str, recalled: list[Recalled]) -> Prepared:
        """For a caller's own agent."""
        messages = self.with_one_system_message
        return Prepared(message_id=message_id, messages=messages, notes=self.notes, recalled=recalled)

    def _chat(self, opening: str) -> list[BaseMessage]:
        """The last message is `opening`, and then all that was said since the bot last spoke."""
        said, last = self.latest, self.asked
        if said and said[-1][0] == "user":
            said, last = said[:-1], f"{said[-1][1]}\n{last}"
        last = f"{opening}{last}"
        return [*(HumanMessage(text) if role == "user" else AIMessage(text) for role, text in said), HumanMessage(last)]


def _tagged(sections: dict[str, str]) -> str:
    return "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in sections.items() if text)
