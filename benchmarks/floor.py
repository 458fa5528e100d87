"""What Akira's speed is measured against, and the chat that both are fed."""

import asyncio
import random
import sqlite3
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph, add_messages

LENGTH = 120
WINDOW = 100
VERBATIM = 15
VOCABULARY = 20_000
SYLLABLES = [first + vowel for first in "bcdfglmnprstvz" for vowel in "aeiou"]
FRAMES = [
    "o {} da {} ficou com {} e {}",
    "ontem falei com a {} sobre {} e {} no {}",
    "qual é o {} do {} para {} em {}?",
    "acho que a {} de {} precisa de {} com {}",
    "não sei se o {} chega antes da {} por causa do {} e da {}",
]


def sentences(seed: int) -> Iterator[str]:
    """Endless made-up Portuguese of 120 characters a message, with word frequencies that follow Zipf's law."""
    spelling, dice = random.Random(0), random.Random(seed)
    words = ["".join(spelling.choices(SYLLABLES, k=spelling.randint(2, 4))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(10, VOCABULARY + 10)))
    while True:
        text = ""
        while len(text) < LENGTH:
            text += dice.choice(FRAMES).format(*dice.choices(words, cum_weights=weights, k=4)) + " "
        yield text[:LENGTH]


class Instant(BaseChatModel):
    """Answers at once with the next of `answers`; an async call first waits `delay` seconds."""

    answers: Any
    delay: float = 0
    prompt_length: int = 0

    @property
    def _llm_type(self) -> str:
        return "instant"

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        self.prompt_length = sum(len(message.content) for message in messages)
        return ChatResult(generations=[ChatGeneration(message=AIMessage(next(self.answers)))])

    async def _agenerate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        await asyncio.sleep(self.delay)
        return self._generate(messages)


def _last_hundred(kept: Any, new: Any) -> Any:
    return add_messages(kept, new)[-WINDOW:]


class Bare(TypedDict):
    messages: Annotated[list[AnyMessage], _last_hundred]
    notes: str


def bare_graph(path: Path, model: BaseChatModel, memory: Any = None) -> Callable[[str], object]:
    """One turn of the floor: six nodes, the stock SQLite saver and a window of 100 messages.

    With a `memory` (Mem0), it also does one search and two adds.
    """

    def nothing(state: Bare) -> dict[str, Any]:
        return {}

    def recall(state: Bare) -> dict[str, Any]:
        return {"notes": str(memory.search(state["messages"][-1].text, user="u", limit=12)) if memory else ""}

    def generate(state: Bare) -> dict[str, Any]:
        reply = model.invoke([SystemMessage(state["notes"]), *state["messages"][-VERBATIM:]])
        for message in (state["messages"][-1], reply) if memory else ():
            memory.add(message.text, user="u", message_id=message.id)
        return {"messages": [reply]}

    graph = StateGraph(Bare)
    for name in ("isolate", "append", "analyse_reply", "summarise"):
        graph.add_node(name, nothing)
    graph.add_node(recall).add_node(generate)
    graph.add_edge(START, "isolate").add_edge("isolate", "append")
    graph.add_edge("append", "analyse_reply").add_edge("append", "summarise")
    graph.add_edge(["analyse_reply", "summarise"], "recall").add_edge("recall", "generate")
    compiled = graph.compile(SqliteSaver(sqlite3.connect(path, check_same_thread=False)))
    config: Any = {"configurable": {"thread_id": "t"}}
    return lambda text: compiled.invoke({"messages": [HumanMessage(text)]}, config, durability="exit")
