"""How well the rule pass makes follow-ups self-contained and notices topic shifts, beside simple baselines.

python -m benchmarks.follow_ups [--portuguese] [--chats] [--cast FOLDER] [--canard FILE] [--tiage FILE] [--dialogues N]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from akira import ChatManager, Conversation, Message
from akira.language import stem, stopwords, words
from akira.memory.summary import rules
from akira.memory.summary.reading import parse
from akira.state.journal import Entry
from akira.state.summary import SummaryState


class Turn(NamedTuple):
    typed: str
    rewrite: str
    """A person's self-contained form of it."""
    answer: str = "Ok."


Dialogue = list[Turn]
Resolver = Callable[[Dialogue], Iterable[str]]


def cast(folder: Path) -> list[Dialogue]:
    rows = (folder / "evaluation_topics_annotated_resolved_v1.0.tsv").read_text("utf-8").splitlines()
    rewrites = dict(row.split("\t") for row in rows)
    topics = json.loads((folder / "evaluation_topics_v1.0.json").read_text("utf-8"))
    return [
        [Turn(turn["raw_utterance"], rewrites[f"{topic['number']}_{turn['number']}"]) for turn in topic["turn"]]
        for topic in topics
    ]


def canard(file: Path) -> list[Dialogue]:
    """Its questioners saw an article's title, so each dialogue opens by asking for that."""
    dialogues: list[Dialogue] = []
    for row in json.loads(file.read_text("utf-8")):
        if row["Question_no"] == 1:
            opening = f"Tell me about {row['History'][0]}."
            dialogues.append([Turn(opening, opening)])
        else:
            dialogues[-1][-1] = dialogues[-1][-1]._replace(answer=row["History"][-1])
        dialogues[-1].append(Turn(row["Question"], row["Rewrite"]))
    return dialogues


def portuguese() -> list[Dialogue]:
    """Invented dialogues, whose rewrites are the typed words with the missing ones in brackets."""
    _, *blocks = Path(__file__).with_name("follow_ups_pt.txt").read_text("utf-8").split("\n\n")
    turns = [[line.split(" >> ") for line in block.splitlines()] for block in blocks]
    return [[Turn(rewrite.split(" [")[0], rewrite, *answer) for rewrite, *answer in dialogue] for dialogue in turns]


def terms(text: str, language: str) -> set[str]:
    return {stem(word, language) for word in words(text) if len(word) > 1 and word not in stopwords(language)}


def f1(right: int, given: int, wanted: int) -> str:
    return f"F1 {2 * right / (given + wanted):.3f}  precision {right / max(given, 1):.2f}  recall {right / wanted:.2f}"


def added_words(dialogues: list[Dialogue], resolver: Resolver, language: str) -> str:
    """Of the words that a resolver adds, against those that the rewrite takes from earlier in the dialogue."""
    right = given = wanted = 0
    for dialogue in dialogues:
        seen: set[str] = set()
        for turn, resolved in zip(dialogue, resolver(dialogue), strict=True):
            typed = terms(turn.typed, language)
            ours, gold = terms(resolved, language) - typed, (terms(turn.rewrite, language) - typed) & seen
            right, given, wanted = right + len(ours & gold), given + len(ours), wanted + len(gold)
            seen |= terms(f"{turn.typed} {turn.answer}", language)
    return f1(right, given, wanted)


def with_first_turn(dialogue: Dialogue) -> list[str]:
    return [f"{turn.typed} {dialogue[0].typed.removeprefix('Tell me about')}" for turn in dialogue]


def with_previous_turn(dialogue: Dialogue) -> list[str]:
    return [dialogue[0].typed, *(f"{turn.typed} {before.typed}" for before, turn in pairwise(dialogue))]


class Akira:
    def __init__(self, chat: ChatManager) -> None:
        self._chat = chat
        self._users = count()

    def resolve(self, dialogue: Dialogue) -> Iterator[str]:
        conversation = Conversation(user=str(next(self._users)))
        for turn in dialogue:
            self._chat.listen(conversation, turn.typed)
            yield self._chat.summary(conversation).resolved
            self._chat.record_reply(conversation, turn.answer)

    def gains_a_subject(self, questions: list[str], apart: timedelta) -> Iterator[bool]:
        conversation, start = Conversation(user=str(next(self._users))), datetime(2025, 1, 1, tzinfo=UTC)
        for number, text in enumerate(questions):
            self._chat.listen(conversation, Message(text, sent_at=start + number * apart))
            yield self._chat.summary(conversation).resolved != text

    def shifts(self, lines: list[str]) -> list[bool]:
        """Both speakers' lines go into one conversation, as the labels are of the dialogue as a whole."""
        conversation = Conversation(user=str(next(self._users)))
        for line in lines:
            self._chat.listen(conversation, line)
        return [message.topic_changed for message in self._chat.history(conversation)]


@contextmanager
def open_akira() -> Iterator[Akira]:
    no_models = {"model": "none", "summary_model": "none", "embeddings": "none", "commands": False}
    with tempfile.TemporaryDirectory() as folder, ChatManager(database=f"{folder}/akira.db", **no_models) as chat:
        yield Akira(chat)


def topic_shifts(dialogues: list[list[list[str]]], detect: Callable[[list[str]], list[bool]]) -> str:
    pairs = [
        (found, label == "1")
        for dialogue in dialogues
        for found, (_, label) in zip(detect([line for line, _ in dialogue]), dialogue, strict=True)
        if label != "-1"
    ]
    return f1(sum(map(all, pairs)), sum(found for found, _ in pairs), sum(gold for _, gold in pairs))


def wrongly_added(akira: Akira, apart: timedelta) -> str:
    """The invented chats' questions are asked one after another. Those that stand alone should gain nothing."""
    paths = sorted(Path(__file__).with_name("chats").glob("*.jsonl"))
    records = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    questions = [record for record in records if record["type"] == "question"]
    gained = list(akira.gains_a_subject([question["text"] for question in questions], apart))
    alone = [gain for gain, question in zip(gained, questions, strict=True) if question["standalone"]]
    return f"{sum(alone)} of {len(alone)} standalone, {sum(gained) - sum(alone)} of {len(gained) - len(alone)} others"


def rule_pass_time(dialogues: list[Dialogue], language: str) -> float:
    """The median CPU time of one user message, without storage, in milliseconds."""
    spent = []
    for dialogue in dialogues:
        state = SummaryState()
        for key, turn in enumerate(dialogue, 1):
            entry = Entry(
                id="",
                key=key,
                position=key,
                person=1,
                role="user",
                author="",
                text=turn.typed,
                sent_at=datetime.now(UTC),
            )
            started = time.thread_time()
            rules.hear_user(state, entry, parse(turn.typed, language))
            spent.append(time.thread_time() - started)
    return median(spent) * 1000


def data_sets(options: argparse.Namespace) -> Iterator[tuple[str, str, list[Dialogue]]]:
    if options.portuguese:
        yield "Portuguese, development half", "pt", portuguese()[::2]
        yield "Portuguese, held-out half", "pt", portuguese()[1::2]
    if options.cast:
        yield "CAsT 2019", "en", cast(options.cast)
    if options.canard:
        dialogues = canard(options.canard)
        yield "CANARD, second half", "en", dialogues[len(dialogues) // 2 :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portuguese", action="store_true", help="the invented dialogues beside this file")
    parser.add_argument("--chats", action="store_true", help="the questions of the invented chats beside this file")
    parser.add_argument("--cast", type=Path, help="the folder of TREC CAsT 2019's evaluation topics")
    parser.add_argument("--canard", type=Path, help="CANARD's dev.json")
    parser.add_argument("--tiage", type=Path, help="one of TIAGE's anno_*.json")
    parser.add_argument("--dialogues", type=int, help="use only this many of each")
    options = parser.parse_args()
    if not (options.portuguese or options.chats or options.cast or options.canard or options.tiage):
        parser.error("give at least one of --portuguese, --chats, --cast, --canard and --tiage")
    with open_akira() as akira:
        resolvers = {"Akira": akira.resolve, "add the first turn": with_first_turn, "add the last": with_previous_turn}
        for name, language, whole in data_sets(options):
            dialogues = whole[: options.dialogues]
            spent = rule_pass_time(dialogues, language)
            print(f"{name}: {len(dialogues)} dialogues, rule pass {spent:.2f} ms a message")
            for label, resolver in resolvers.items():
                print(f"  {label:20}{added_words(dialogues, resolver, language)}")
        for minutes in (1, 60) if options.chats else ():
            print(f"Given a subject, {minutes} min apart: {wrongly_added(akira, timedelta(minutes=minutes))}")
        if options.tiage:
            labelled = list(json.loads(options.tiage.read_text("utf-8")).values())[: options.dialogues]
            print(f"TIAGE: {len(labelled)} dialogues")
            print(f"  {'Akira':20}{topic_shifts(labelled, akira.shifts)}")
            print(f"  {'every line shifts':20}{topic_shifts(labelled, lambda lines: [True] * len(lines))}")


if __name__ == "__main__":
    main()
