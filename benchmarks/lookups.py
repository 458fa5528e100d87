"""What a model that can search is shown, and at what size.

    python -m benchmarks.lookups [--everyday PATH] [--only CHAT ...]

The model is a script. An eager one searches once for every question, with queries that were written from the question
alone. A lazy one does so only where it is required to. Sizes are characters, tool definitions included.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, Self

from langchain_core.language_models import ModelProfile
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from akira import ChatManager
from akira.testing import FakeModel, tool_call
from benchmarks import conversations
from benchmarks.context import served
from benchmarks.conversations import Chat, Clock, Question


class Searcher(FakeModel):
    profile: ModelProfile | None = None
    is_eager: bool
    is_required: bool = False
    definitions: str = ""

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Self:
        self.definitions = "\n".join(json.dumps(convert_to_openai_tool(tool)) for tool in tools)
        self.is_required = "tool_choice" in options
        return self

    def requests(self, manager: ChatManager, chat: Chat, asked: Question) -> list[str]:
        def first(_: list[BaseMessage]) -> AIMessage | str:
            searches = self.is_required or (self.is_eager and asked.searches)
            return tool_call("search_memory", queries=list(asked.searches or [asked.text])) if searches else "Ok."

        self.calls, self.script = [], [first]
        manager.process_message(*chat.asking(asked))
        return [f"{self.definitions}\n{prompt}" for prompt in self.prompts]


def figures(chat: Chat, mode: str) -> Iterator[tuple[str, float]]:
    clock, model = Clock(chat.lines[0].sent_at), Searcher(is_eager=mode == "eager")
    settings = {"model": model, "summary_model": "none", "embeddings": "none", **chat.settings}
    with (
        tempfile.TemporaryDirectory() as folder,
        ChatManager(database=f"{folder}/a.db", clock=clock, **settings) as manager,
    ):
        conversations.replay(manager, chat, clock)
        for asked in chat.plain if mode == "plain" else chat.questions:
            clock.now = asked.asked_at
            requests = model.requests(manager, chat, asked)
            yield from [("calls", len(requests)), ("last", len(requests[-1])), ("all", sum(map(len, requests)))]
            if asked.need:
                yield "served", served(asked, requests[-1], {})


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--everyday", type=Path, default=Path(__file__).with_name("chats"))
    parser.add_argument("--only", nargs="+", metavar="CHAT", help="the names of the chats to take")
    given = parser.parse_args(argv)
    chats = [chat for chat in conversations.everyday(given.everyday) if chat.name in (given.only or [chat.name])]
    print("| Model | Turns | Shown all that it needed | Calls | Last request | All requests |\n" + "|---" * 6 + "|")
    for mode in ("eager", "lazy", "plain"):
        found = defaultdict(list)
        for name, value in (each for chat in chats for each in figures(chat, mode)):
            found[name].append(value)
        if found:
            calls, last, total = (mean(found[name]) for name in ("calls", "last", "all"))
            share = f"{mean(found['served']):.2f}" if found["served"] else ""
            print(f"| {mode} | {len(found['calls'])} | {share} | {calls:.1f} | {last:,.0f} | {total:,.0f} |")


if __name__ == "__main__":
    main()
