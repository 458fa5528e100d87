"""How fast an import is beside Mem0, how much memory it takes, and how its time grows.

    python -m benchmarks.imports [--messages 100000] [--mem0 300]

The chat is invented: five people, and Portuguese sentences put together at random. Each import runs in a process of
its own, so that the peak memory is that import's.
"""

import argparse
import multiprocessing
import random
import re
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice, product
from pathlib import Path
from typing import NamedTuple

PEOPLE = ["Belmira", "Rui", "Inês", "Tio Zeca", "+244 900 000 001"]
SHORT = ["ok", "kkkkk", "sim", "bom dia", "boa!", "já vou", "👍", "<Mídia oculta>", "obrigada", "não sei"]
ABOUT_ONESELF = ["moro em {Name}", "adoro {word}", "trabalho na {Name}", "não gosto de {word}", "tenho {n} anos"]
TALK = [
    "alguém viu o {word} que deixei na {word}?",
    "a {Name} disse que o {word} chega amanhã às {n}h",
    "ontem fui ao {word} com o {Name} e estava muito {word}",
    "quanto custa o {word} no {Name}?",
    "acho que o {word} é melhor do que o {word}, mas fica por {n} mil",
    "não te esqueças de levar {word}, {word} e {word}",
    "o {word} da {Name} ficou {word}\nvamos tratar do {word} no sábado",
]
SYLLABLES = [
    "ba",
    "ca",
    "di",
    "fo",
    "gu",
    "la",
    "me",
    "ni",
    "po",
    "ra",
    "sa",
    "te",
    "vi",
    "xo",
    "zu",
    "lho",
    "nha",
    "tro",
]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
WARM_UP = 10


class Run(NamedTuple):
    messages: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def texts(seed: int = 1) -> Iterator[str]:
    """Three in ten are a word or two, and one in twenty states a fact. Word frequencies follow Zipf's law."""
    chance = random.Random(seed)
    weights = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

    def fill(blank: re.Match[str]) -> str:
        [word] = chance.choices(WORDS, cum_weights=weights)
        return {"word": word, "Name": word.title(), "n": str(chance.randrange(18, 24))}[blank[1]]

    while True:
        [patterns] = chance.choices([SHORT, ABOUT_ONESELF, TALK], [30, 5, 65])
        yield re.sub(r"\{(\w+)\}", fill, chance.choice(patterns))


def write_export(path: Path, count: int) -> None:
    chance, moment = random.Random(2), datetime(2019, 1, 13, tzinfo=UTC)
    with path.open("w", encoding="utf-8") as file:
        for text in islice(texts(), count):
            moment += timedelta(seconds=chance.expovariate(1 / (30_000 if chance.random() < 0.04 else 45)))
            file.write(f"{moment:%d/%m/%Y %H:%M} - {chance.choice(PEOPLE)}: {text}\n")


def run_akira(export: Path) -> Run:
    from akira import ChatManager

    with ChatManager(database=str(export.with_suffix(".db")), model="none", embeddings="none") as chat:
        start, cpu = time.perf_counter(), time.process_time()
        report = chat.import_chat(export, group="familia")
        chat.flush()  # episodes are summarised in the background, and that counts too
        return _finished(report.messages + report.duplicates, start, cpu)


def run_mem0(count: int) -> Run:
    from benchmarks.peers import open_mem0

    stream = texts()
    with open_mem0(language="pt") as mem0:
        for text in islice(stream, WARM_UP):
            mem0.add(text, user="familia")
        start, cpu = time.perf_counter(), time.process_time()
        for text in islice(stream, count):
            mem0.add(text, user="familia")
        return _finished(count, start, cpu)


def _finished(messages: int, start: float, cpu: float) -> Run:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(messages, time.perf_counter() - start, time.process_time() - cpu, peak / 1e6)


def _show(label: str, run: Run) -> Run:
    rate = run.messages / run.seconds
    times = f"{run.seconds:6.1f} s ({run.cpu_seconds:.1f} s CPU)"
    print(f"{label:12} {run.messages:7,} messages {times} {rate:7,.0f}/s, peak {run.peak_mb:,.0f} MB", flush=True)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--mem0", type=int, default=300, help="how many messages Mem0 adds; 0 leaves it out")
    options = parser.parse_args()
    processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, processes:
        tenth, whole = Path(folder, "tenth.txt"), Path(folder, "whole.txt")
        write_export(tenth, options.messages // 10)
        write_export(whole, options.messages)
        small = _show("Akira", processes.submit(run_akira, tenth).result())
        large = _show("Akira", processes.submit(run_akira, whole).result())
        _show("Akira, again", processes.submit(run_akira, whole).result())
        growth, cpu_growth = large.seconds / small.seconds, large.cpu_seconds / small.cpu_seconds
        print(f"Ten times the messages take {growth:.1f} times as long ({cpu_growth:.1f} in CPU time).")
        if options.mem0:
            peer = _show("Mem0", processes.submit(run_mem0, options.mem0).result())
            ratio = large.messages / large.seconds / (peer.messages / peer.seconds)
            print(f"Akira imports at {ratio:.0f} times the rate of Mem0's add(infer=False).")


if __name__ == "__main__":
    main()
