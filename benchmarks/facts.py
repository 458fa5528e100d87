"""How well rules find facts, and how fast.  Usage: python -m benchmarks.facts [CASES]

A line of CASES is `message [>> later message] => pattern; pattern; !pattern`. Each plain pattern must match an active
fact, no `!pattern` may, and at most one more fact than there are plain patterns may be found. With no plain pattern,
nothing may be found.
"""

import atexit
import re
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from akira import ChatManager, Conversation
from akira.language import fold
from akira.memory.facts.extraction import extract

HELD_OUT = Path(__file__).with_name("facts.txt")
REPEATS = 20


@cache
def _manager() -> ChatManager:
    folder = tempfile.TemporaryDirectory()
    chat = ChatManager(database=f"{folder.name}/facts.db", model="none", embeddings="none")
    atexit.register(folder.cleanup)
    atexit.register(chat.shutdown)
    return chat


class Case(NamedTuple):
    messages: list[str]
    has: list[str]
    lacks: list[str]

    def found(self) -> list[str]:
        """The texts of the facts that are active after the messages."""
        chat, who = _manager(), Conversation(user=uuid4().hex)
        for message in self.messages:
            chat.listen(who, message)
        return [fact.text for fact in chat.facts(who)]

    def passes(self) -> bool:
        texts = [fold(text) for text in self.found()]
        matched = {pattern for pattern in self.has + self.lacks if any(re.search(fold(pattern), t) for t in texts)}
        return matched == set(self.has) and len(texts) <= len(self.has) + bool(self.has)


def read_cases(path: Path) -> list[Case]:
    cases = []
    for line in path.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            said, _, wanted = line.rpartition("=>")
            patterns = [pattern.strip() for pattern in wanted.split(";") if pattern.strip()]
            has, lacks = [p for p in patterns if p[0] != "!"], [p[1:] for p in patterns if p[0] == "!"]
            cases.append(Case([message.strip() for message in said.split(">>")], has, lacks))
    return cases


def main(path: Path) -> None:
    cases = read_cases(path)
    for name, group in (("facts", [c for c in cases if c.has]), ("no facts", [c for c in cases if not c.has])):
        failed = [case for case in group if not case.passes()]
        for case in failed:
            print(f"  failed: {case.messages} -> {case.found()}")
        messages = [message for case in group for message in case.messages] * REPEATS
        start = time.process_time()
        for message in messages:
            extract(message)
        each = (time.process_time() - start) / max(len(messages), 1)
        print(f"{name}: {len(group) - len(failed)} of {len(group)} right; {each * 1000:.2f} ms of CPU a message")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HELD_OUT)
