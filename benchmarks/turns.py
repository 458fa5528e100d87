"""What memory costs beside the model, as ratios from one run: python -m benchmarks.turns [--scale 0.1] [MEASURE ...]"""

import argparse
import asyncio
import json
import os
import re
import resource
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from itertools import count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

from akira import ChatManager, Conversation, Message
from akira.memory import reminders as book
from akira.storage import addresses, jobs
from akira.storage import reminders as stored_reminders
from akira.storage.addresses import Contact
from benchmarks.floor import Instant, bare_graph, sentences

ANA = Conversation(user="ana")
WARM_UP = 60  # fills the window
ROUNDS, TURNS_A_ROUND = 15, 20
Step = Callable[[str], object]
Row = tuple[str, float, str, str]  # measure, ratio, target, the two figures


class Bench:
    def __init__(self, folder: Path, scale: float, talk: Path | None = None) -> None:
        self.folder, self.scale, self.talk = folder, scale, talk
        self.texts = sentences(1)
        self.model = Instant(answers=sentences(2))
        self.open = ExitStack()
        self._numbers = count()

    def sized(self, number: int) -> int:
        return max(int(number * self.scale), 1)

    def path(self, suffix: str = "db") -> Path:
        return self.folder / f"{next(self._numbers)}.{suffix}"

    def manager(self, database: Path | str | None = None, embeddings: str = "none") -> ChatManager:
        settings = {"model": self.model, "summary_model": "none", "embeddings": embeddings}
        return self.open.enter_context(ChatManager(database=database or self.path(), **settings))

    def room_of(self, messages: int, chat: ChatManager | None = None) -> Step:
        """A turn in a private chat that holds this many messages, 40 to a day."""
        chat, history = chat or self.manager(), self.path("jsonl")
        start = datetime.now(UTC) - timedelta(days=messages // 40 + 2)
        with history.open("w", encoding="utf-8") as file:
            for n, text in enumerate(islice(self.texts, messages)):
                who = {"role": "assistant", "user": "ana"} if n % 2 else {"author": "ana"}
                sent_at = start + timedelta(days=n // 40, minutes=n % 40)
                print(json.dumps({"text": text, "sent_at": sent_at.isoformat(), **who}), file=file)
        assert chat.import_chat(history, user="ana").messages == messages
        chat.flush()
        return lambda text: chat.process_message(ANA, text)

    def compare(self, name: str, target: str, one: Step, other: Step) -> Row:
        """The two take turns, so that a slow spell of the machine slows both. A figure is the median round's mean."""
        rounds: tuple[list[float], list[float]] = [], []
        for size in [WARM_UP, *[TURNS_A_ROUND] * ROUNDS]:
            for step, times in zip((one, other), rounds, strict=True):
                texts, start = list(islice(self.texts, size)), time.perf_counter()
                for text in texts:
                    step(text)
                times.append((time.perf_counter() - start) / size * 1000)
        first, second = (median(times[1:]) for times in rounds)
        return name, first / second, target, f"{first:.3g} ms, {second:.3g} ms"


def talk(bench: Bench) -> Iterator[Row]:
    """The same two measures on real sentences, whose words recur as invented ones do not."""
    if bench.talk is None:
        print("--talk names no folder, so its rows are left out.")
        return
    lines = [
        turn["text"] for path in sorted(bench.talk.glob("*.json")) for turn in _turns_of(json.loads(path.read_bytes()))
    ]
    bench.texts, bench.model.answers = cycle(lines), cycle(lines[len(lines) // 2 :])
    for name, *figures in (*floor(bench), *large_room(bench)):
        yield f"{name}, on LoCoMo's lines", *figures


def _turns_of(conversation: dict) -> list[dict]:
    return [turn for name, turns in conversation.items() if re.fullmatch(r"session_\d+", name) for turn in turns]


def floor(bench: Bench) -> Iterator[Row]:
    bare = bare_graph(bench.path(), bench.model)
    yield bench.compare("A turn in a room of 1,000 messages, against the floor", "<= 3.5", bench.room_of(1000), bare)


def mem0(bench: Bench) -> Iterator[Row]:
    if not find_spec("mem0"):
        print("Mem0 is not installed (the `peers` group), so its row is left out.")
        return
    from benchmarks.peers import open_mem0

    with open_mem0() as memory:
        for number, text in enumerate(islice(bench.texts, bench.sized(1000))):
            memory.add(text, user="u", message_id=str(number))
        theirs = bare_graph(bench.path(), bench.model, memory)
        yield bench.compare("The floor with Mem0, against a turn", ">= 4", theirs, bench.room_of(1000))


def large_room(bench: Bench) -> Iterator[Row]:
    size = bench.sized(100_000)
    name = f"A turn in a room of {size:,} messages, against 1,000"
    yield bench.compare(name, "<= 1.3", bench.room_of(size), bench.room_of(1000))


def documents(bench: Bench) -> Iterator[Row]:
    """The documents have the words of the messages, so that every turn finds something in them."""
    rows, pages, folder = bench.sized(10_000), bench.sized(500), bench.path("documents")
    folder.mkdir()
    lines = (f"{text[:30]};{text[30:70]};{n},50" for n, text in enumerate(islice(bench.texts, rows)))
    (folder / "prices.csv").write_text("\n".join(["Produto;Descrição;Preço", *lines]), "utf-8")
    paragraphs = (" ".join(islice(bench.texts, 5)) for _ in range(5 * pages))
    (folder / "manual.txt").write_text("\n\n".join(paragraphs), "utf-8")
    chat = bench.manager()
    chat.load_knowledge(folder)
    name = f"A turn with {rows:,} rows and {pages} pages of documents, against none"
    yield bench.compare(name, "<= 1.3", bench.room_of(1000, chat), bench.room_of(1000))


def reminders(bench: Bench) -> Iterator[Row]:
    """Twenty for each of many people. The conversation that is timed has a channel too, and one reminder."""

    def with_reminders(people: int) -> tuple[Step, Step]:
        chat, contact = bench.manager(), Contact(0, "channel", {"chat": 1}, datetime.now(UTC))
        turn, services = bench.room_of(1000, chat), chat.engine.main
        for number, who in enumerate([ANA, *(Conversation(user=f"u{each}") for each in range(people))]):
            with services.writing(who) as (tx, scope):
                addresses.note(tx, scope, contact)
                for day in range(20 if number else 1):
                    first = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=day + 1)
                    draft = book.drafted(services, scope, "pay", first, None, 0, is_recap=False)
                    stored_reminders.save(tx, draft)
                    if not day:
                        stored_reminders.schedule(tx, scope, [draft])

        def look_for_work(_: str) -> None:
            with services.db.read() as tx:
                assert not jobs.due(tx, services.now(), 96, ["channel", stored_reminders.job_of("channel")])

        return turn, look_for_work

    people = bench.sized(5000)
    steps = zip(("A turn", "A worker's idle check"), with_reminders(people), with_reminders(0), strict=True)
    for name, many, one in steps:
        yield bench.compare(f"{name} with {20 * people:,} pending reminders, against one", "<= 1.1", many, one)


def postgres(bench: Bench) -> Iterator[Row]:
    if not (url := os.environ.get("AKIRA_TEST_POSTGRES")):
        print("AKIRA_TEST_POSTGRES holds no URL, so PostgreSQL's row is left out.")
        return
    import psycopg

    schema = f"benchmark_{os.getpid()}"
    with psycopg.connect(url, autocommit=True) as server:
        try:
            with bench.manager(f"{url}{'&' if '?' in url else '?'}schema={schema}") as chat:
                theirs, ours = bench.room_of(1000, chat), bench.room_of(1000)
                yield bench.compare("A turn on PostgreSQL, against SQLite", "<= 1.5", theirs, ours)
        finally:
            server.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def embedder(bench: Bench) -> Iterator[Row]:
    if not find_spec("sentence_transformers"):
        print("The `local` extra is not installed, so its row is left out.")
        return
    size = bench.sized(10_000)
    name = f"A turn with the local embedder, against none, in a room of {size:,}"
    yield bench.compare(name, "<= 2", bench.room_of(size, bench.manager(embeddings="local")), bench.room_of(size))


def listening(bench: Bench) -> Iterator[Row]:
    chat, numbers = bench.manager(), count()

    def listen(text: str) -> None:
        member = next(numbers) % 200
        chat.listen(Conversation(user=f"2449{member:08}", group="g"), Message(text=text, name=f"Membro {member}"))

    for text in islice(bench.texts, 1000):
        listen(text)
    yield bench.compare("`listen` in a group of 200, against a turn", "<= 0.2", listen, bench.room_of(1000))


def crowd(bench: Bench) -> Iterator[Row]:
    chat, others = bench.manager(), bench.sized(10_000)
    for number, text in enumerate(islice(bench.texts, others)):
        chat.process_message(Conversation(user=f"u{number}"), text)
    name = f"A turn beside {others:,} other conversations, against none"
    yield bench.compare(name, "<= 1.2", bench.room_of(1000, chat), bench.room_of(1000))


def growth(bench: Bench) -> Iterator[Row]:
    ours, theirs, turns = bench.path(), bench.path(), max(bench.sized(2000), 200)
    chat, bare, prompts, sizes = bench.manager(ours), bare_graph(theirs, bench.model), [], []
    for number, text in enumerate(islice(bench.texts, turns), 1):
        chat.process_message(ANA, text)
        prompts.append(bench.model.prompt_length)
        bare(text)
        if number in (100, turns):
            chat.flush()
            sizes.append((_bytes(ours), _bytes(theirs)))
    grown, floor_grown = ((after - before) / (turns - 100) / 1000 for before, after in zip(*sizes, strict=True))
    yield "Storage growth, KB a turn", grown, "<= 3", f"the floor: {floor_grown:.1f} KB"
    late, early = mean(prompts[-20:]), mean(prompts[80:100])
    yield (
        f"Prompt size at turn {turns:,}, against turn 100",
        late / early,
        "<= 1.2",
        f"{late:.0f}, {early:.0f} characters",
    )


def concurrency(bench: Bench) -> Iterator[Row]:
    async def rate(delay: float) -> float:
        chat, turns, bench.model.delay = bench.manager(), bench.sized(10), delay

        async def converse(user: int) -> None:
            for text in list(islice(bench.texts, turns)):
                await chat.aprocess_message(Conversation(user=f"u{user}"), text)

        start = time.perf_counter()
        await asyncio.gather(*map(converse, range(200)))
        return 200 * turns / (time.perf_counter() - start)

    slow, instant = asyncio.run(rate(1)), asyncio.run(rate(0))
    name = "Turns a second of 200 conversations on a 1 s model, against an instant one"
    yield name, slow / instant, ">= 0.6", f"{slow:.0f}, {instant:.0f} a second"


def memory(bench: Bench) -> Iterator[Row]:
    few, many = bench.sized(10_000), bench.sized(100_000)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        early, late = fresh.submit(_peaks, bench.path(), few, many).result()
    name = f"Process memory after {many:,} conversations, against {few:,}"
    yield name, late / early, "<= 1.2", f"{late // 1024} MB, {early // 1024} MB"


def _peaks(path: Path, few: int, many: int) -> list[int]:
    bench, peaks = Bench(path.parent, 1), []
    with bench.manager(path) as chat:
        for number, text in enumerate(islice(bench.texts, many), 1):
            speak = chat.listen if number % 5 else chat.process_message  # all in whole turns would take half an hour
            speak(Conversation(user=f"u{number}"), text)
            if number in (few, many):
                peaks.append(_resident_kb())
    return peaks


def _resident_kb() -> int:
    """The present size, since a new process inherits its parent's peak."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() // 1024


def _bytes(path: Path) -> int:
    with closing(sqlite3.connect(path)) as database:
        return int(
            database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
        )


MEASURES = {
    each.__name__: each
    for each in (
        talk,
        floor,
        mem0,
        large_room,
        documents,
        reminders,
        postgres,
        embedder,
        listening,
        crowd,
        growth,
        concurrency,
        memory,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"any of: {', '.join(MEASURES)}; default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the large sizes")
    parser.add_argument("--talk", type=Path, help="a folder of LoCoMo's conversations, whose lines make a private chat")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - MEASURES.keys():
        parser.error(f"no such measure: {', '.join(unknown)}")
    os.environ.update(LANGSMITH_TRACING="false", HF_HUB_DISABLE_TELEMETRY="1")
    print("| Measure | Result | Target | From |\n|---|---|---|---|")
    for name in arguments.measures or MEASURES:
        with (
            tempfile.TemporaryDirectory() as folder,
            (bench := Bench(Path(folder), arguments.scale, arguments.talk)).open,
        ):
            for measure, ratio, target, figures in MEASURES[name](bench):
                print(f"| {measure} | {ratio:.2f} | {target} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
