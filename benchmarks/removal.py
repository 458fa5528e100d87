"""What redaction and removal cost, beside the cost of storing a message.

Usage: python -m benchmarks.removal [--messages N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from akira import ChatManager, Conversation, Message, redact
from benchmarks.imports import write_export

CHAT = ["Olá, tudo bem? Amanhã vou à praia com a minha irmã", "chego às 18h30, custa 2500 kz", "see you at the station"]


def seconds(work: Callable[[], object], times: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times


def measure(folder: Path, messages: int) -> dict[str, float]:
    ana = Conversation(user="ana", group="g")
    write_export(folder / "chat.txt", messages)
    with ChatManager(database=str(folder / "akira.db"), model="none", summary_model="none", embeddings="none") as chat:
        chat.import_chat(folder / "chat.txt", group="g")
        talkative = chat.history(ana)[-1].author or ""
        for number, text in enumerate(["Moro em Benguela", "comprei um xilofone"]):
            chat.process_message(ana, Message(text, id=str(number)))
        chat.flush()
        print(f"one group of {messages:,} messages, {(folder / 'akira.db').stat().st_size / 1e6:.0f} MB")
        return {
            "listen": seconds(lambda: chat.listen(ana, CHAT[0]), 100),
            "redact": seconds(lambda: [redact(text) for text in CHAT], 1000) / len(CHAT),
            "delete_message": seconds(lambda: chat.delete_message(ana, "1")),
            "forget": seconds(lambda: chat.forget(ana, matching="onde moro")),
            "erase_user": seconds(lambda: chat.erase_user(talkative, hub="default")),
            "erase_room": seconds(lambda: chat.erase_room(hub="default", group="g")),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder), parser.parse_args().messages)
    for name, taken in times.items():
        print(f"{name:<16}{taken * 1000:>10.3f} ms{taken / times['listen']:>10.3f} x listen")


if __name__ == "__main__":
    main()
