"""Evidence recall at 12 and query time, for Akira and its peers, in one run.

python -m benchmarks.recall --locomo FOLDER [--faquad FILE] [--chats 10] [--typed] [--systems akira bm25]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import akira
from benchmarks import baselines, peers
from benchmarks.recall_data import TUNED_ON, Chat, Line, as_typed, faquad, locomo

LIMIT = 12

Search = Callable[[str], Sequence[str]]
"""From a question to the ids of at most LIMIT messages."""


class Result(NamedTuple):
    chat: str
    recall: float
    seconds: float


@contextmanager
def akira_search(chat: Chat, embeddings: str = "none") -> Iterator[Search]:
    """The chat is a group that the bot listens to, and a third member asks."""
    with (
        tempfile.TemporaryDirectory() as folder,
        akira.ChatManager(database=f"{folder}/akira.db", model="none", embeddings=embeddings) as manager,
    ):
        for line in chat.lines:
            message = akira.Message(text=line.text, id=line.id, name=line.speaker, sent_at=line.sent_at)
            manager.listen(akira.Conversation(user=line.speaker, group="g"), message)
        manager.flush()
        asker = akira.Conversation(user="asker", group="g")
        yield lambda query: [item.id for item in manager.recall(asker, query, limit=LIMIT, kinds=["message"])]


@contextmanager
def bm25_search(chat: Chat) -> Iterator[Search]:
    search = baselines.bm25({line.id: _labelled(line) for line in chat.lines}, chat.language)
    yield lambda query: search(query)[:LIMIT]


@contextmanager
def store_search(chat: Chat) -> Iterator[Search]:
    store = peers.langgraph_store()
    for line in chat.lines:  # `batch` fails where two texts are the same
        store.put(("g",), line.id, {"text": _labelled(line)})
    yield lambda query: [item.key for item in store.search(("g",), query=query, limit=LIMIT)]


@contextmanager
def mem0_search(chat: Chat) -> Iterator[Search]:
    with peers.open_mem0(language=chat.language) as memory:
        for line in chat.lines:
            memory.add(_labelled(line), user="g", message_id=line.id)
        yield partial(memory.search, user="g", limit=LIMIT)


SYSTEMS: dict[str, Callable[[Chat], AbstractContextManager[Search]]] = {
    "akira": akira_search,
    "akira+minilm": partial(akira_search, embeddings="local"),
    "bm25": bm25_search,
    "langgraph-store": store_search,
    "mem0": mem0_search,
}


def measure(system: str, chat: Chat) -> list[Result]:
    results = []
    with SYSTEMS[system](chat) as search:
        search(chat.questions[0].text)  # whatever loads on first use is not part of a query
        for question in chat.questions:
            started = time.perf_counter()
            found = search(question.text)
            seconds = time.perf_counter() - started
            recall = len(question.evidence.intersection(found[:LIMIT])) / len(question.evidence)
            results.append(Result(chat.name, recall, seconds))
    return results


def report(title: str, chats: Sequence[Chat], systems: Sequence[str]) -> None:
    """Systems take turns chat by chat, so that a busy moment of the machine does not fall on one alone."""
    results: dict[str, list[Result]] = {system: [] for system in systems}
    for chat in chats:
        for system in systems:
            results[system] += measure(system, chat)
    print(f"\n{title}: {sum(len(chat.lines) for chat in chats)} messages, {len(results[systems[0]])} questions\n")
    print(f"| System | Recall at {LIMIT} | Tuning chats | Other chats | Median query | Time over {systems[0]}'s |")
    print("|---|---|---|---|---|---|")
    times = {system: median(result.seconds for result in found) for system, found in results.items()}
    for system, found in results.items():
        tuning = [result for result in found if result.chat in TUNED_ON]
        others = [result for result in found if result.chat not in TUNED_ON]
        recalls = [f"{mean(each.recall for each in part):.3f}" if part else "" for part in (found, tuning, others)]
        speed = f"{times[system] * 1000:.1f} ms | {times[system] / times[systems[0]]:.1f}"
        print(f"| {system} | {' | '.join(recalls)} | {speed} |", flush=True)


def _labelled(line: Line) -> str:
    """The peers have no field for a speaker that they rank by, so they get it in the text."""
    return f"{line.speaker}: {line.text}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path, help="a folder with one JSON file for each LoCoMo chat")
    parser.add_argument("--faquad", type=Path, help="FaQuAD's dataset.json")
    parser.add_argument("--chats", type=int, default=2, help="how many of LoCoMo's ten chats to use")
    parser.add_argument("--typed", action="store_true", help="also LoCoMo as if typed on a phone")
    parser.add_argument("--systems", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS))
    arguments = parser.parse_args()
    if not arguments.locomo and not arguments.faquad:
        parser.error("give --locomo, --faquad or both")
    if arguments.locomo:
        chats = locomo(arguments.locomo)[: arguments.chats]
        if not chats:
            parser.error(f"no chats in {arguments.locomo}")
        report("LoCoMo", chats, arguments.systems)
        if arguments.typed:
            report("LoCoMo as typed", [as_typed(chat) for chat in chats], arguments.systems)
    if arguments.faquad:
        report("FaQuAD", [faquad(arguments.faquad)], arguments.systems)


if __name__ == "__main__":
    main()
