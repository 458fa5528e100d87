"""Asks a real model questions about long chats, with Akira's memory and with simpler ones, and scores its answers.

python -m benchmarks.answers --model provider:name [--locomo FOLDER] [--everyday PATH] [--judge provider:name]

Every answer is saved under --out as it comes. The same command goes on from where it stopped.
"""

import argparse
import hashlib
import json
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import mean
from typing import Any

import Stemmer
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.outputs import LLMResult

from akira import AkiraError, ChatManager
from akira.models.providers import open_chat_model
from benchmarks import baselines, conversations
from benchmarks.conversations import BOT, Chat, Clock, Line, Question

BRIEFLY = (
    "Answer the question in one short sentence, from what was said in the chat. If that does not say, answer UNKNOWN."
)
"""For answers that are marked by their words. With a judge, the model gets no instructions of ours."""
JUDGING = (
    "You mark one answer to a question about a chat. The expected text may list alternatives, or quote the messages "
    "that hold the answer; if it is empty, the chat does not say. Reply with one word. RIGHT: it gives what is "
    "expected, in any wording, and contradicts none of it. ABSTAINED: it says that it does not know or asks back, and "
    "states no answer. WRONG: anything else, such as an outdated value, a wrong count or an invented answer."
)
VERDICTS = ("right", "wrong", "abstained")
LONGEST_EXPECTED = 4
"""Words. A longer expected answer is seldom repeated word for word, so only a judge can score it."""
FILLER = frozenset({"a", "an", "the", "and", "of", "in", "on", "to", "her", "his", "their"})

Record = dict[str, Any]
Ask = Callable[[Question, str | None], str]
"""Gives the answer to a question. An answer from an earlier run is passed in, to be remembered and not paid for."""


class Meter(BaseCallbackHandler):
    """Counts the calls of one model client, and the tokens that its provider reports."""

    def __init__(self) -> None:
        self.spent: Counter[str] = Counter()

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        usage = getattr(getattr(response.generations[0][0], "message", None), "usage_metadata", None) or {}
        self.spent.update(calls=1, input=usage.get("input_tokens", 0), output=usage.get("output_tokens", 0))

    def take(self) -> dict[str, int]:
        spent, self.spent = self.spent, Counter()
        return dict(spent)


@dataclass
class Run:
    """The models and options of one run, and the folder that holds its answers and databases."""

    folder: Path
    model: BaseChatModel
    meter: Meter
    memory_meter: Meter
    settings: dict[str, Any]
    budget: int
    instructions: str | None

    def saved(self) -> list[Record]:
        path = self.folder / "answers.jsonl"
        # A line without its end was being written when the last run stopped.
        lines = path.read_text("utf-8").split("\n") if path.exists() else []
        return [json.loads(line) for line in lines if line.endswith("}}")]

    def save(self, **record: Any) -> None:
        with (self.folder / "answers.jsonl").open("a", encoding="utf-8") as file:
            spent = {"answering": self.meter.take(), "memory": self.memory_meter.take()}
            file.write("\n" + json.dumps(record | spent, ensure_ascii=False))


@contextmanager
def with_akira(run: Run, chat: Chat) -> Iterator[Ask]:
    clock = Clock(chat.lines[0].sent_at)
    settings = chat.settings | run.settings | {"database": str(run.folder / f"{chat.name}.db"), "model": run.model}
    with ChatManager(clock=clock, **settings) as manager:
        try:
            conversations.replay(manager, chat, clock, keep_pace=settings["summary_model"] != "none")
        finally:
            run.save(system="akira", chat=chat.name, source=chat.source)

        def ask(question: Question, known: str | None) -> str:
            if known is not None:
                return known  # The database has kept that turn.
            clock.now = question.asked_at
            conversation, message = chat.asking(question)
            # With an id, a question that was cut short is a redelivery when it is asked again, and not a second one.
            message = message.model_copy(update={"id": f"question-{chat.questions.index(question)}"})
            answer = manager.process_message(conversation, message, instructions=run.instructions).text
            manager.flush()
            return answer

        yield ask


@contextmanager
def with_baseline(run: Run, chat: Chat, name: str) -> Iterator[Ask]:
    lines = list(chat.lines)
    with baselines.BASELINES[name](chat) as search:

        def ask(question: Question, known: str | None) -> str:
            at, asker = question.asked_at, chat.asking(question)[1].name or question.user
            if known is None:
                shown = baselines.context(lines, search(question.text), run.budget)
                parts = [
                    chat.settings.get("persona"),
                    f"The chat:\n{shown}",
                    f"It is {at:%A %d %B %Y}.",
                    run.instructions,
                ]
                system = SystemMessage("\n\n".join(filter(None, parts)))
                known = run.model.with_retry().invoke([system, HumanMessage(f"{asker}: {question.text}")]).text
            lines.append(Line(id=f"asked-{len(lines)}", user=question.user, name=asker, text=question.text, sent_at=at))
            lines.append(Line(id=f"asked-{len(lines)}", user=None, name=BOT, text=known, sent_at=at))
            return known

        yield ask


def by_words(question: Question, answer: str) -> str:
    if "UNKNOWN" in answer:
        return "abstained"
    return "right" if question.kind != "unanswerable" and holds_expected(question, answer) else "wrong"


def holds_expected(question: Question, answer: str) -> bool:
    """Whether the answer has every word of one expected string, in any order; or, with none, of each thing needed."""
    said = _stems(answer)
    groups = [question.answers] if question.answers else question.need
    return all(any(_stems(wording) <= said for wording in group) for group in groups)


def by_judge(judge: BaseChatModel, question: Question, answer: str) -> str:
    case = {"question": question.text, "expected": question.answers, "messages": question.need, "answer": answer}
    verdict = judge.with_retry().invoke([SystemMessage(JUDGING), HumanMessage(json.dumps(case, ensure_ascii=False))])
    return ["wrong", *re.findall(rf"\b({'|'.join(VERDICTS)})\b", verdict.text.lower())][-1]


def _stems(text: str) -> set[str]:
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=\d)[,.](?=\d{3})", "", plain))
    return set(Stemmer.Stemmer("english").stemWords([word for word in words if word not in FILLER] or words))


def sampled(chat: Chat, count: int | None, *, judged: bool) -> Chat:
    """The chat with a fixed sample of its questions, in their order, and then the unanswerable ones.

    A follow-up stays with the question before it.
    """
    threads: list[list[Question]] = []
    for question in chat.questions:
        if not judged and question.answers and min(len(each.split()) for each in question.answers) > LONGEST_EXPECTED:
            continue
        if question.standalone or not threads:
            threads.append([])
        threads[-1].append(question)
    random.Random(0).shuffle(threads)
    chosen = [question for thread in threads for question in thread][:count]
    return replace(
        chat, questions=[*(question for question in chat.questions if question in chosen), *chat.unanswerable]
    )


def answer_all(run: Run, system: str, chat: Chat, mark: Callable[[Question, str], str]) -> None:
    mine = [each for each in run.saved() if (each["system"], each["chat"]) == (system, chat.name)]
    known = {each["number"]: each["answer"] for each in mine if "answer" in each}
    if len(known) == len(chat.questions):
        return
    with with_akira(run, chat) if system == "akira" else with_baseline(run, chat, system) as ask:
        for number, question in enumerate(chat.questions):
            answer = ask(question, known.get(number))
            if number not in known:
                result = {"answer": answer, "verdict": mark(question, answer)}
                asked = {"number": number, "question": question.text, "expected": question.answers or question.need}
                run.save(system=system, chat=chat.name, source=chat.source, kind=question.kind, **asked, **result)
                print(f"{system}, {chat.name}, {number + 1} of {len(chat.questions)}: {result['verdict']}", flush=True)


def report(records: Sequence[Record]) -> str:
    """Calls and tokens are those of a mean answer, with all its lookups. Memory's own are totals."""
    rows = defaultdict(list)
    for record in records:
        rows[record["source"], record["system"]].append(record)
    heads = ["Data", "System", "Right", "Wrong", "Abstained", "Unanswerable, abstained", "Calls", "Tokens in", "Out"]
    table = [[*heads, "Memory's calls", "Its tokens"], ["---"] * (len(heads) + 2)]
    for (source, system), found in sorted(rows.items()):
        if answers := [each for each in found if "answer" in each]:
            marks, traps = (
                Counter(each["verdict"] for each in answers if (each["kind"] == "unanswerable") == is_trap)
                for is_trap in (False, True)
            )
            score = [f"{marks['right']} of {marks.total()}", marks["wrong"], marks["abstained"]]
            score.append(f"{traps['abstained']} of {traps.total()}")
            calls, *tokens = (
                mean(each["answering"].get(way, 0) for each in answers) for way in ("calls", "input", "output")
            )
            memory = sum((Counter(each["memory"]) for each in found), Counter[str]())
            cost = [f"{calls:.1f}", *map(round, tokens), memory["calls"], memory["input"] + memory["output"]]
            table.append([source, system, *score, *cost])
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in table)


def _setting(given: str) -> tuple[str, Any]:
    name, _, value = given.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--model", required=True, help="the model that answers, as provider:name")
    add("--judge", help="a model that marks the answers; without one, an answer must hold the expected words")
    add("--locomo", type=Path, help="a folder with one JSON file for each LoCoMo chat")
    add("--chats", type=int, help="how many of LoCoMo's chats to use (default: all)")
    add("--everyday", type=Path, help="a chat in the everyday format, or a folder of them (default: benchmarks/chats)")
    add("--questions", type=int, help="how many to ask of each chat (default: all)")
    add("--systems", nargs="+", choices=["akira", *baselines.BASELINES], default=["akira", "latest", "bm25"])
    add("--budget", type=int, default=15_000, help="the characters of chat that a baseline may show")
    add("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="a setting of Akira's")
    add("--timeout", type=float, default=120, help="the seconds that one model call may take")
    add("--out", type=Path, default=Path("answers"), help="the folder for answers and databases")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(argv)

    def client(name: str, *meters: Meter) -> BaseChatModel:
        model = open_chat_model("model", name, given.timeout) or parser.error(f"{name} is no model")
        model.callbacks = list(meters)
        return model

    chats = conversations.locomo(given.locomo)[: given.chats] if given.locomo else []
    if given.locomo and not chats:
        parser.error(f"no chats in {given.locomo}")
    if given.everyday and not given.everyday.exists():
        parser.error(f"{given.everyday} does not exist")
    if given.everyday or not given.locomo:
        chats += conversations.everyday(given.everyday or Path(__file__).with_name("chats"))

    # Answers given under other options must not be counted, so each set of options has a folder of its own.
    options = [version("akira-memory"), given.model, given.judge, given.questions, given.budget, sorted(given.set)]
    folder = given.out / hashlib.sha256(json.dumps(options).encode()).hexdigest()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"summary_model": given.model, "model_timeout": given.timeout, **dict(given.set)}
    meter, memory_meter = Meter(), Meter()
    try:
        if settings["summary_model"] != "none":
            settings["summary_model"] = client(settings["summary_model"], memory_meter)
        judge, model = client(given.judge) if given.judge else None, client(given.model, meter)
        run = Run(folder, model, meter, memory_meter, settings, given.budget, None if judge else BRIEFLY)
        mark = partial(by_judge, judge) if judge else by_words
        for chat in chats:
            for system in given.systems:
                answer_all(run, system, sampled(chat, given.questions, judged=judge is not None), mark)
    except (AkiraError, KeyboardInterrupt) as error:
        raise SystemExit(f"{str(error) or 'Stopped'}\nThe same command goes on from here.") from None
    names = {chat.name for chat in chats}
    print(report([each for each in run.saved() if each["chat"] in names and each["system"] in given.systems]))
    print(f"\nThe answers are in {folder / 'answers.jsonl'}")


if __name__ == "__main__":
    main()
