"""What a removal costs in a small and in a large room, what its aftercare costs, and how long others wait for either.

    python -m benchmarks.removal [--messages 10000 100000]

Each room is built once, in SQLite, and copied for every kind of removal.
"""

import argparse
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from akira import ChatManager, Conversation, Message
from benchmarks.imports import write_export

RUI = Conversation(user="rui", group="g")
"""One of five members, with a fifth of the messages and facts."""
BYSTANDER = Conversation(user="eva")
TARGETS = ["xilofone", "berimbau", "cavaquinho", "trombone", "acordeão", "marimba", "clarinete"]
NOW = datetime.now(UTC)

Removal = Callable[[ChatManager, str], object]
SMALL: dict[str, Removal] = {
    "forget, by id": lambda chat, target: chat.forget(RUI, fact_id=target),
    "forget, by words": lambda chat, target: chat.forget(RUI, matching=target),
    "forget, no match": lambda chat, target: not chat.forget(RUI, matching="girafa"),
    "edit_message": lambda chat, target: chat.edit_message(RUI, f"old-{target}", "afinal não comprei nada"),
    "delete_message": lambda chat, target: chat.delete_message(RUI, f"old-{target}"),
}
LARGE: dict[str, Removal] = {
    "erase_user": lambda chat, _: chat.erase_user(RUI.user, hub=RUI.hub),
    "erase_room": lambda chat, _: chat.erase_room(hub=RUI.hub, group=RUI.group),
}


class Cost(NamedTuple):
    """In seconds."""

    removal: float
    aftercare: float
    """The search of the room's older messages, and the scrub."""
    longest_turn: float


def opened(path: Path) -> ChatManager:
    """The clock stands still, so that the aftercare waits for `flush`."""
    return ChatManager(database=str(path), model="none", summary_model="none", embeddings="none", clock=lambda: NOW)


def build(folder: Path, messages: int) -> Path:
    """What is removed later is the oldest in the room."""
    export, path = folder / "chat.txt", folder / f"{messages}.db"
    write_export(export, messages)
    with opened(path) as chat:
        for day, target in enumerate(TARGETS, 1):
            sent_at = datetime(2018, 1, day, tzinfo=UTC)
            chat.process_message(RUI, Message(f"Gosto de {target}", sent_at=sent_at))
            chat.process_message(RUI, Message(f"comprei um tambor{day}", id=f"old-{target}", sent_at=sent_at))
        chat.import_chat(export, group=RUI.group, names={"Rui": RUI.user})
        chat.flush()
    return path


@contextmanager
def copied(path: Path) -> Iterator[ChatManager]:
    with tempfile.TemporaryDirectory() as folder, opened(Path(shutil.copy(path, folder))) as chat:
        yield chat


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    assert work(*arguments), "it did not do what it is timed for"
    return time.perf_counter() - start


@contextmanager
def bystander(chat: ChatManager) -> Iterator[list[float]]:
    """The times of turns that go on in another conversation."""
    times, done = [seconds(chat.process_message, BYSTANDER, "olá")], threading.Event()

    def talk() -> None:
        while not done.wait(0.05):
            times.append(seconds(chat.process_message, BYSTANDER, "ainda aí estás?"))

    thread = threading.Thread(target=talk)
    thread.start()
    try:
        yield times
    finally:
        done.set()
        thread.join()


def measure(paths: list[Path], name: str) -> list[Cost]:
    """A small removal is timed alone, in each room by turns, as a median; and once more beside the bystander."""
    remove = SMALL.get(name) or LARGE[name]
    with copied(paths[0]) as small, copied(paths[1]) as large:
        chats = small, large
        targets = [_targets(chat, by_id=name == "forget, by id") for chat in chats]
        alone = [
            [seconds(remove, chat, own[number]) for chat, own in zip(chats, targets, strict=True)]
            for number in range(1, len(TARGETS) if name in SMALL else 1)
        ]
        costs = []
        for place, chat in enumerate(chats):
            with bystander(chat) as turns:
                removal, aftercare = seconds(remove, chat, targets[place][0]), seconds(chat.flush)
            costs.append(Cost(median(row[place] for row in alone) if alone else removal, aftercare, max(turns)))
    return costs


def _targets(chat: ChatManager, *, by_id: bool) -> list[str]:
    ids = {fact.text: fact.id for fact in chat.facts(RUI, status="all")}
    return [ids[f"Gosto de {target}"] for target in TARGETS] if by_id else TARGETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--folder", type=Path, help="keep the rooms here, and use those that are there")
    parser.add_argument("removals", nargs="*", default=[*SMALL, *LARGE], metavar="REMOVAL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        paths = [path if (path := folder / f"{n}.db").exists() else build(folder, n) for n in options.messages]
        for count, path in zip(options.messages, paths, strict=True):
            with copied(path) as chat:
                usual = median(seconds(chat.process_message, BYSTANDER, "ainda aí estás?") for _ in range(9))
            print(f"{count:,} messages, {path.stat().st_size / 1e6:.0f} MB; another's turn takes {usual * 1000:.0f} ms")
        print(f"{'ms, small and large':<20}{'removal':>16}{'ratio':>7}{'aftercare':>16}{'longest turn':>16}")
        for name in options.removals:
            small, large = measure(paths, name)
            pairs = [f"{one * 1000:>8.0f}{other * 1000:>8.0f}" for one, other in zip(small, large, strict=True)]
            print(f"{name:<20}{pairs[0]}{large.removal / small.removal:>7.1f}{pairs[1]}{pairs[2]}", flush=True)


if __name__ == "__main__":
    main()
