"""Real processes for tests, on loopback only."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
START_SECONDS = 120


def akira(*arguments, input=None, env=None):
    """Run the command line to its end."""
    command = [sys.executable, "-m", "akira", *map(str, arguments)]
    return subprocess.run(
        command, input=input, capture_output=True, text=True, env={**os.environ, **(env or {})}, timeout=120
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """A server in a process group of its own. `{port}` in the command stands for its port."""

    def __init__(self, command, folder, env=None, health="/health"):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(folder) / f"server-{self.port}.log"
        self._command = [str(part).replace("{port}", str(self.port)) for part in command]
        self._folder, self._env, self._health = folder, {**os.environ, **(env or {})}, health
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, env=self._env, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                httpx.get(self.url + self._health, timeout=5)
                return
            except httpx.TransportError:
                time.sleep(0.1)
        self.kill()
        raise AssertionError(f"the server did not start:\n{self.log.read_text()[-4000:]}")

    def kill(self):
        """kill -9."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()


def langgraph_dev(folder, env):
    """`langgraph dev` on the project's own langgraph.json, with its scratch files in `folder`."""
    config = (ROOT / "langgraph.json").read_text().replace('"./', f'"{ROOT}/')
    (Path(folder) / "langgraph.json").write_text(config)
    options = ["--no-browser", "--no-reload", "--host", "127.0.0.1", "--port", "{port}", "--n-jobs-per-worker", "4"]
    return Server([BIN / "langgraph", "dev", *options], folder, env, health="/ok")
