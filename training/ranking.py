"""Fits the weights of the ranking's signals, and writes memory/recall/weights.py.

    python -m training.ranking --locomo FOLDER --beam FOLDER

It replays chats through real turns, with no embedder and with the local one, and keeps the signals of every message
for every question. The weights are those under which each question's evidence is likeliest to be ranked first. It sees
benchmarks/chats less HELD_OUT, the five LoCoMo chats that are for tuning, and every other BEAM chat.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from akira import ChatManager
from akira.memory.context.selection import Selection
from akira.memory.recall import messages
from akira.storage import excerpts
from benchmarks import conversations
from benchmarks.conversations import Chat, Clock, Question

ROOT = Path(__file__).parents[1]
HELD_OUT = ("choir_pt", "catering_en")
LOCOMO_TUNING = ("26", "41", "43", "47", "49")
SHARES = {"everyday": 0.5, "locomo": 0.35, "beam": 0.15}
"""What each source counts for, however many questions it has."""
SHRINKAGE = 0.002

HEADER = '''"""What each signal adds to a message's log odds. `python -m training.ranking` writes this file."""

_WEIGHTS = {
    # With no embedder, and with one.
'''
FOOTER = """}
BY_WORDS = {name: weights[0] for name, weights in _WEIGHTS.items()}
WITH_MEANING = {name: weights[1] for name, weights in _WEIGHTS.items()}
"""


class Example(NamedTuple):
    chat: str
    source: str
    kind: str
    names: list[str]
    signals: NDArray[np.float32]
    """A row for each message, and a column for each of `names`."""
    sizes: NDArray[np.uint16]
    needs: list[NDArray[np.bool_]]
    """For each thing that the question needs, the messages that give it."""


def examples(chat: Chat, embeddings: Any) -> Iterator[Example]:
    clock, rank, seen = Clock(chat.lines[0].sent_at), messages.rank, []

    def watched(tx: Any, scope: Any, query: Any) -> Any:
        if found := rank(tx, scope, query):
            seen.append((found, excerpts.by_keys(tx, scope, found.ranking.talk.lines["key"].tolist())))
        return found

    settings = {"model": "none", "summary_model": "none", "embeddings": embeddings, **chat.settings}
    with (
        tempfile.TemporaryDirectory() as folder,
        ChatManager(database=f"{folder}/a.db", clock=clock, **settings) as manager,
    ):
        with patch.object(Selection, "for_a_model", return_value=False):
            conversations.replay(manager, chat, clock)
        with patch.object(messages, "rank", watched):
            for question in chat.questions:
                clock.now = question.asked_at
                seen.clear()
                # Only the everyday chats have follow-ups, which need the question before them to be stored.
                (manager.prepare if chat.source == "everyday" else manager.preview)(*chat.asking(question))
                if seen and (example := _example(chat, question, *seen[0])).needs:
                    yield example


def _example(chat: Chat, question: Question, found: messages.Found, read: dict[int, excerpts.Excerpt]) -> Example:
    lines, signals = found.ranking.talk.lines[~found.hidden], found.ranking.signals
    said = [read[key] for key in lines["key"].tolist()]
    needs = [[each.id == wanted for each in said] for wanted in question.evidence]
    needs += [
        [any(part.lower() in each.text.lower() for part in wordings) for each in said] for wordings in question.need
    ]
    rows = np.array(list(signals.values()), np.float32).T[~found.hidden]
    return Example(
        chat.name,
        chat.source,
        question.kind,
        list(signals),
        rows,
        lines["size"],
        [np.array(need) for need in needs if any(need)],
    )


def fit(data: Sequence[Example]) -> dict[str, float]:
    """Softmax regression. `constant` is then set so that a usual question's odds add up to 1."""
    counts = Counter(example.source for example in data)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        total, slope = SHRINKAGE * weights @ weights, 2 * SHRINKAGE * weights
        for example in data:
            scores = example.signals @ weights.astype(np.float32)
            chances = np.exp(scores - scores.max(), dtype=np.float64)
            chances /= chances.sum()
            share, wanted = SHARES[example.source] / counts[example.source], np.zeros(len(chances))
            for need in example.needs:
                total -= share * np.log(chances[need].sum()) / len(example.needs)
                wanted[need] += chances[need] / chances[need].sum() / len(example.needs)
            slope = slope + share * ((chances - wanted).astype(np.float32) @ example.signals)
        return total, slope

    names = data[0].names
    weights = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 120}).x
    constant = -np.median([np.logaddexp.reduce(example.signals @ weights) for example in data])
    return dict(zip(names, weights.tolist(), strict=True)) | {"constant": float(constant)}


def write(by_words: dict[str, float], with_meaning: dict[str, float]) -> None:
    rows = [f'    "{name}": ({by_words.get(name, 0):.2f}, {weight:.2f}),\n' for name, weight in with_meaning.items()]
    (ROOT / "memory/recall/weights.py").write_text(HEADER + "".join(rows) + FOOTER, encoding="utf-8")


def training_chats(locomo: Path, beam: Path) -> list[Chat]:
    everyday = [chat for chat in conversations.everyday(ROOT / "benchmarks/chats") if chat.name not in HELD_OUT]
    tuning = [chat for chat in conversations.locomo(locomo) if chat.name.endswith(LOCOMO_TUNING)]
    return [*everyday, *tuning, *conversations.beam(beam)[::2]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--locomo", type=Path, required=True)
    parser.add_argument("--beam", type=Path, required=True)
    chats = training_chats(**vars(parser.parse_args()))
    write(*(fit([each for chat in chats for each in examples(chat, embeddings)]) for embeddings in ("none", "local")))


if __name__ == "__main__":
    main()
