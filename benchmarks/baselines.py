"""What a bot would show its model without Akira: the latest messages, and what a search adds within a budget."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from statistics import mean

from benchmarks import peers
from benchmarks.conversations import Chat, Line

LATEST = 15
MOST_HITS = 300
K1, B = 1.2, 0.75

Search = Callable[[str], Sequence[str]]
"""From a question to the ids of lines, best first."""


def bm25(texts: Mapping[str, str], language: str) -> Search:
    """Textbook BM25 over texts by id, with stop words and the Snowball stemmer of the language."""
    # Imported here because older releases, which the benchmarks also measure, have no such module.
    from akira.language import stem, stopwords, words

    def tokens(text: str) -> list[str]:
        return [stem(word, language) for word in words(text) if word not in stopwords(language)]

    documents = {id_: Counter(tokens(text)) for id_, text in texts.items()}
    usual = mean(counts.total() for counts in documents.values())
    postings: dict[str, dict[str, float]] = defaultdict(dict)
    for id_, counts in documents.items():
        for token, count in counts.items():
            postings[token][id_] = count * (K1 + 1) / (count + K1 * (1 - B + B * counts.total() / usual))

    def search(query: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for found in (postings[token] for token in dict.fromkeys(tokens(query))):
            rarity = math.log(1 + (len(documents) - len(found) + 0.5) / (len(found) + 0.5))
            for id_, weight in found.items():
                scores[id_] += rarity * weight
        return sorted(scores, key=scores.__getitem__, reverse=True)

    return search


@contextmanager
def _no_search(chat: Chat) -> Iterator[Search]:
    yield lambda query: []


@contextmanager
def _bm25_search(chat: Chat) -> Iterator[Search]:
    yield bm25({line.id: _labelled(line) for line in chat.lines}, chat.settings["language"])


@contextmanager
def _mem0_search(chat: Chat) -> Iterator[Search]:
    with peers.open_mem0(language=chat.settings["language"]) as memory:
        for line in chat.lines:
            memory.add(_labelled(line), user="chat", message_id=line.id)
        yield partial(memory.search, user="chat", limit=MOST_HITS)


BASELINES: dict[str, Callable[[Chat], AbstractContextManager[Search]]] = {
    "latest": _no_search,
    "bm25": _bm25_search,
    "mem0": _mem0_search,
}
"""Each opens a search over a chat, for `context`."""


def context(lines: Sequence[Line], hits: Sequence[str], budget: int) -> str:
    """At most `budget` characters of dated lines, oldest first: the latest 15, then as many `hits` as fit.

    What is left goes to the message after each hit, and then to more of the latest. Where there are hits, the latest 15
    get at most half of the budget, or a wordy bot would leave them no room.
    """
    places = {line.id: place for place, line in enumerate(lines)}
    shown: dict[int, str] = {}

    def fill(wanted: Sequence[int], limit: int) -> None:
        left = limit - sum(len(text) + 1 for text in shown.values())
        for place in wanted:
            text = f"[{lines[place].sent_at:%a %d %b %Y %H:%M}] {_labelled(lines[place])}"
            if place not in shown and len(text) < left:
                shown[place] = text
                left -= len(text) + 1

    fill(range(len(lines))[: -LATEST - 1 : -1], budget // 2 if hits else budget)
    if hits:
        found = [places[id_] for id_ in hits]
        fill([*found, *(place + 1 for place in found if place + 1 < len(lines)), *reversed(range(len(lines)))], budget)
    return "\n".join(shown[place] for place in sorted(shown))


def _labelled(line: Line) -> str:
    """The baselines have no field for a speaker that they rank by, so they get it in the text."""
    return f"{line.name}: {line.text}"
