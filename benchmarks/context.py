"""What reaches the model in a real turn: the evidence in the prompt, and the prompt's size.

    python -m benchmarks.context [--everyday PATH] [--locomo FOLDER] [--beam FOLDER] [--systems akira local bm25 mem0]

`akira` has default settings and no model of any kind; `local` adds `embeddings="local"`. The baselines show the latest
15 messages and fill the rest of the same 16,000 characters with their hits. With no path, it runs on benchmarks/chats.
"""

import argparse
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from akira import ChatManager
from akira.language import words
from benchmarks import baselines, conversations
from benchmarks.conversations import Chat, Clock, Question

BUDGET = 16_000
STRETCH = 15
"""A long message has reached the prompt when so many words in a row have, that no other message has."""
EMBEDDINGS = {"akira": "none", "local": "local"}


def prompts(system: str, chat: Chat) -> Iterator[str]:
    """One for each question, asked in order."""
    if system in baselines.BASELINES:
        with baselines.BASELINES[system](chat) as search:
            yield from (baselines.context(chat.lines, search(asked.text), BUDGET) for asked in chat.questions)
        return
    clock = Clock(chat.lines[0].sent_at)
    settings = {"model": "none", "summary_model": "none", "embeddings": EMBEDDINGS[system], **chat.settings}
    with (
        tempfile.TemporaryDirectory() as folder,
        ChatManager(database=f"{folder}/a.db", clock=clock, **settings) as manager,
    ):
        conversations.replay(manager, chat, clock)
        for asked in chat.questions:
            clock.now = asked.asked_at
            conversation, message = chat.asking(asked)
            prepared = manager.prepare(conversation, message)
            manager.record_reply(conversation, "Ok.")
            yield "\n".join(each.text for each in prepared.messages)


def served(asked: Question, prompt: str, stretches: dict[str, set[str]]) -> float:
    """In an everyday chat, 1 if all that the question needs is shown. Elsewhere, the share of its evidence that is."""
    shown = _plain(prompt)
    if asked.need:
        return all(any(_plain(wording) in shown for wording in wordings) for wordings in asked.need)
    return mean(any(stretch in shown for stretch in stretches[line]) for line in asked.evidence)


def own_stretches(chat: Chat) -> dict[str, set[str]]:
    runs = {}
    for line in chat.lines:
        said = _plain(line.text).split()
        runs[line.id] = {" ".join(said[start : start + STRETCH]) for start in range(max(len(said) - STRETCH, 0) + 1)}
    uses = Counter(run for some in runs.values() for run in some)
    return {line: {run for run in some if uses[run] == 1} or some for line, some in runs.items()}


def _plain(text: str) -> str:
    return " ".join(words(text.replace("\\n", " ")))


def main() -> None:
    os.environ.update(MEM0_TELEMETRY="False", HF_HUB_DISABLE_TELEMETRY="1", LANGSMITH_TRACING="false")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    loaders = {"everyday": conversations.everyday, "locomo": conversations.locomo, "beam": conversations.beam}
    for source in loaders:
        parser.add_argument(f"--{source}", type=Path)
    parser.add_argument("--systems", nargs="+", choices=[*EMBEDDINGS, *baselines.BASELINES], default=["akira", "bm25"])
    parser.add_argument("--only", nargs="+", metavar="CHAT", help="the names of the chats to take")
    given = parser.parse_args()
    paths = {source: path for source in loaders if (path := getattr(given, source))} or {
        "everyday": Path(__file__).parent / "chats"
    }
    chats = [
        chat
        for source, path in paths.items()
        for chat in loaders[source](path)
        if chat.name in (given.only or [chat.name])
    ]
    print("| Chats | System | Questions | Evidence in the prompt | Characters |\n|---|---|---|---|---|")
    for system in given.systems:
        results = defaultdict(list)
        for chat in chats:
            stretches = own_stretches(chat)
            for asked, prompt in zip(chat.questions, prompts(system, chat), strict=True):
                results[chat.source].append((served(asked, prompt, stretches), len(prompt)))
        for source, pairs in results.items():
            shares, sizes = zip(*pairs, strict=True)
            print(f"| {source} | {system} | {len(pairs)} | {mean(shares):.3f} | {mean(sizes):,.0f} |", flush=True)


if __name__ == "__main__":
    main()
