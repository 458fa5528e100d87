"""Webhooks at a steady rate into a real server whose model takes a second: python -m benchmarks.webhooks

The platform is the tests' stand-in, on loopback. A webhook's time runs from when it was due to be sent, so a server
that stalls is charged for the webhooks that queue behind the stall.
"""

import argparse
import os
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import httpx
from fastapi import FastAPI

from akira import ChatManager, Conversation, create_app
from akira.testing import FakeModel
from tests.channels.platforms import PLATFORMS, StandIn
from tests.support.processes import ROOT, Server

MODEL_SECONDS = 1.0
GIVE_UP_AFTER = 60
"""Seconds without a new reply."""
TEXTS = [
    "Bom dia, ainda têm a mochila {n} em azul?",
    "Moro em Benguela, fazem entregas da encomenda {n}?",
    "Quanto custa o modelo {n} com a entrega?",
]


def app() -> FastAPI:
    def slowly(messages: object) -> str:
        time.sleep(MODEL_SECONDS)
        return "Temos, sim. **Posso reservar** uma para si?"

    return create_app(ChatManager(model=FakeModel(answer=slowly), summary_model="none", embeddings="none"))


def flood(api: StandIn, port: int, users: list[str], rate: float) -> list[tuple[int, float]]:
    """One message from each of `users`. Returns the status and the seconds of each."""
    own, start = threading.local(), time.monotonic() + 0.5

    def post(number: int) -> tuple[int, float]:
        request = api.request(api.message(TEXTS[number % 3].format(n=number), number + 1, user=users[number]))
        if time.monotonic() - getattr(own, "used_at", 0) > 2:  # the server closes an idle connection
            own.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        own.connection.request("POST", api.path, request["content"], request["headers"])
        response = own.connection.getresponse()
        response.read()
        own.used_at = time.monotonic()
        return response.status, own.used_at - start - number / rate

    with ThreadPoolExecutor(64) as pool:
        sent = []
        for number in range(len(users)):
            time.sleep(max(start + number / rate - time.monotonic(), 0))
            sent.append(pool.submit(post, number))
        return [each.result() for each in sent]


def wait_for_replies(api: StandIn, url: str) -> None:
    """Until the server has no job left."""
    seen, since = 0, time.monotonic()
    while time.monotonic() - since < GIVE_UP_AFTER:
        time.sleep(3)  # longer than a burst's quiet, so that every reply is due by now
        if len(api.sent) == seen and "akira_background_backlog 0.0" in httpx.get(f"{url}/metrics").text:
            return
        if len(api.sent) > seen:
            seen, since = len(api.sent), time.monotonic()


def audit(database: str, api: StandIn, users: list[str]) -> dict[str, int]:
    """Compare the journal with what was posted and with what the platform received."""
    posted, received = Counter(users), Counter(each.chat for each in api.sent)
    faults: Counter[str] = Counter(dict.fromkeys(["lost", "unanswered", "unsent", "doubled"], 0))
    with ChatManager(database=database, model="none", summary_model="none", embeddings="none") as chat:
        for user in posted:
            history = chat.history(Conversation(user=user), limit=10_000)
            asked = [each.id for each in history if each.role == "user"]
            answered = [each.parent_id for each in history if each.role == "assistant"]
            faults["lost"] += posted[user] - len(asked)
            faults["unanswered"] += not asked or asked[-1] not in answered
            faults["unsent"] += max(len(answered) - received[user], 0)
            faults["doubled"] += max(received[user] - len(answered), 0)
    return dict(faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, default="whatsapp")
    parser.add_argument("--rate", type=float, default=50, help="webhooks a second")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--chats", type=int, default=1000, help="private chats, which take turns to write")
    options = parser.parse_args()
    users = [f"2449{number % options.chats:08}" for number in range(int(options.rate * options.seconds))]
    api, load = PLATFORMS[options.platform](), os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as folder:
        database = str(Path(folder) / "akira.db")
        env = {**api.environment, "AKIRA_DATABASE": database, "AKIRA_TURNS_PER_HOUR": "0"}
        command = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.webhooks:app", "--app-dir", ROOT]
        with Server([*command, "--port", "{port}", "--no-access-log"], folder, env) as server:
            flood(api, server.port, ["244800000000"], options.rate)  # the first turn loads the languages' data
            wait_for_replies(api, server.url)
            api.sent.clear()
            results = flood(api, server.port, users, options.rate)
            ended, meanwhile = time.monotonic(), len(api.sent)
            wait_for_replies(api, server.url)
        faults = audit(database, api, users)
    api.close()
    cuts = statistics.quantiles([seconds for _, seconds in results], n=100)
    refused = sum(status != 200 for status, _ in results)
    print(f"{len(results)} webhooks from {len(set(users))} chats; load average {load:.1f} before the run")
    median, p95, p99 = (round(cuts[percent - 1] * 1000) for percent in (50, 95, 99))
    print(f"acknowledged in {median} ms (median), {p95} ms (p95), {p99} ms (p99)")
    print(f"p95 against the model's time: {cuts[94] / MODEL_SECONDS:.3f} (goal: under 0.1)")
    last = api.sent[-1].at - ended if api.sent else 0
    print(f"{len(api.sent)} replies, {meanwhile} of them during the flood, the last {last:.0f} s after it")
    print(", ".join(f"{count} {name}" for name, count in {"refused": refused, **faults}.items()))
    sys.exit(refused > 0 or any(faults.values()))


if __name__ == "__main__":
    main()
