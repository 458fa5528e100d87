"""Every test runs in a folder of its own, with no key, no telemetry and no settings of the developer's."""

import gc
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from akira import ChatManager
from tests.support.models import Scripted

pytest_plugins = ["tests.support.databases"]

THEIRS = ("AKIRA_", "MISTRAL_", "OPENAI_", "GOOGLE_API", "LANGSMITH_", "LANGCHAIN_")
QUIET = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def pytest_configure():
    for name in list(os.environ):
        if name.startswith(THEIRS) and not name.startswith("AKIRA_TEST_"):
            del os.environ[name]
    os.environ.update(QUIET)
    gc.set_threshold(50_000)


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("AKIRA_TEST_SLOW"):
        slow = [item for item in items if item.get_closest_marker("slow") or item.get_closest_marker("server")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


def pytest_runtest_setup(item):
    if item.get_closest_marker("local_model") and not os.environ.get("AKIRA_TEST_LOCAL_MODEL"):
        pytest.skip("set AKIRA_TEST_LOCAL_MODEL=1, with the huggingface extra installed")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


class Clock:
    """Stands still but for a millisecond at each reading, so that no two events share a time."""

    def __init__(self):
        self.now = datetime(2026, 3, 6, 14, 30, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def model():
    return Scripted()


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """An empty SQLite database. Copying it is far quicker than running the migrations."""
    path = tmp_path_factory.mktemp("template") / "akira.db"
    ChatManager(database=path, model="none", embeddings="none").shutdown()
    return path


@pytest.fixture
def open_chat(database, model, clock, template):
    """Opens a manager on this test's database. Opening another after `shutdown` is a restart."""
    opened = []

    def open_one(**settings):
        if "database" not in settings and "://" not in database and not Path(database).exists():
            shutil.copy(template, database)
        usual = {"database": database, "model": model, "summary_model": "none", "embeddings": "none", "clock": clock}
        opened.append(ChatManager(**{**usual, **settings}))
        return opened[-1]

    yield open_one
    for chat in opened:
        chat.shutdown(timeout=1)


@pytest.fixture
def chat(open_chat):
    return open_chat()


@pytest.fixture
def mistral(monkeypatch):
    """The stand-in, with the environment pointing at it. `model=None` then gives the real ChatMistralAI."""
    from tests.support.mistral import Mistral

    api = Mistral()
    for name, value in api.environment.items():
        monkeypatch.setenv(name, value)
    yield api
    api.close()
    assert not api.refused
