"""Bots in processes of their own, for tests of faults. They tell what they did through files, which outlive a kill."""

import itertools
import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from langchain_core.embeddings import DeterministicFakeEmbedding

from akira import ChatManager, Conversation, Message
from tests.support.models import Scripted

# Forked from one process that has imported everything, a bot starts in milliseconds and not in seconds.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["akira.manager", "akira.storage.sqlite", "akira.storage.migrations", "psycopg", "pytest"]
)

TALKERS = [
    Conversation(user="ana"),
    Conversation(user="ana", group="família"),
    Conversation(user="rui", group="família"),
]


def processes(count=1):
    return ProcessPoolExecutor(count, mp_context=PROCESSES)


def note(name, *words):
    """One line in one write, so that a kill leaves it whole or absent."""
    with Path(name).open("ab", buffering=0) as log:
        log.write(" ".join(map(str, words)).encode() + b"\n")


def notes(name):
    return [line.split(" ") for line in Path(name).read_text().splitlines()] if Path(name).exists() else []


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)


class Embedder(DeterministicFakeEmbedding):
    """Slow enough for workers to meet. Notes each text's last word in `embedded`."""

    size: int = 8

    def embed_documents(self, texts):
        for text in texts:
            note("embedded", text.split()[-1], os.getpid())
        time.sleep(0.02)
        return super().embed_documents(texts)


def echo(messages):
    *_, word = re.findall(r"\w+", messages[-1].text)
    return f"eco-{word}"


def open_bot(database, **settings):
    """Its reply names the last word of the message."""
    usual = {"model": Scripted(answer=echo), "summary_model": "none", "embeddings": "none"}
    return ChatManager(database=database, **{**usual, **settings})


def numbered(word):
    return Message(text=f"Moro em Luanda. Saiu a rifa {word}", id=word)


def talk_for_ever(database):
    """As a bridge does, each talker goes on from the first message that was not acknowledged."""
    chat = open_bot(database, embeddings=Embedder())

    def talk(index):
        done = sum(int(talker) == index for talker, *_ in notes("acknowledged"))
        try:
            for number in itertools.count(done):
                word = f"t{index}n{number}"
                note("acknowledged", index, word, chat.process_message(TALKERS[index], numbered(word)).message_id)
        except Exception as error:
            note("errors", repr(error))

    with ThreadPoolExecutor(len(TALKERS)) as pool:
        pool.map(talk, range(len(TALKERS)))


def meet(count):
    """Wait until that many processes have come this far."""
    note("ready", os.getpid())
    wait_until(lambda: len(notes("ready")) >= count)


def take_turns(database, name, turns, company):
    meet(company)
    with open_bot(database) as chat:
        for number in range(turns):
            chat.process_message(TALKERS[0], numbered(f"{name}n{number}"))


def listen_to_all(database, messages, company):
    """Every process is delivered every message, by senders and in groups that are new."""
    with open_bot(database, embeddings=Embedder()) as chat:
        meet(company)
        for number in range(messages):
            chat.listen(Conversation(user=f"u{number % 7}", group=f"g{number % 5}"), numbered(f"n{number}"))
        assert chat.flush(120)
