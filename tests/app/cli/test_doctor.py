import shutil
import time
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from typer.testing import CliRunner

from akira import Conversation
from akira.cli import app
from tests.channels.platforms import TelegramApi
from tests.support.mistral import Failure
from tests.support.processes import ROOT, free_port


def doctor(database, **env):
    """The exit status, and the report with single spaces."""
    result = CliRunner().invoke(app, ["doctor", "--database", str(database)], env=env, catch_exceptions=False)
    return result.exit_code, " ".join(result.output.split())


def test_version_is_the_packages():
    assert CliRunner().invoke(app, ["--version"]).output == f"akira {version('akira-memory')}\n"


def test_with_nothing_set_it_passes_and_says_how_to_turn_each_part_on(database):
    status, report = doctor(database)
    assert status == 0
    assert report.startswith("ok database")
    for words in ("off model", "MISTRAL_API_KEY", "off embeddings", "off channels", "AKIRA_TELEGRAM_TOKEN"):
        assert words in report


def test_model_embedder_and_channel_are_really_tried(database, mistral):
    with closing(TelegramApi(time.time)) as telegram:
        telegram.me["can_read_all_group_messages"] = False
        status, report = doctor(database, **telegram.environment)
    assert (status, len(mistral.requests), len(mistral.embedded)) == (0, 1, 1)
    for words in ("ok model", "ok embeddings", "ok telegram", "warn telegram", "/setprivacy"):
        assert words in report
    assert telegram.environment["AKIRA_TELEGRAM_TOKEN"] not in report


def test_one_fault_hides_no_other_and_no_token_is_shown(mistral):
    mistral.answer = Failure(401)
    Path("notes.db").write_text("This is not a database. " * 20)
    with closing(TelegramApi(time.time)) as telegram:
        env = {**telegram.environment, "AKIRA_TELEGRAM_TOKEN": "1:hunter2", "AKIRA_FALLBACK_MODEL": "x:test-key"}
        status, report = doctor("notes.db", **env)
    assert status == 1
    for words in ("FAIL database", "FAIL model the provider refused the API key", "MISTRAL_API_KEY", "BotFather"):
        assert words in report
    assert "FAIL fallback_model" in report
    assert "hunter2" not in report
    assert "test-key" not in report


def test_a_server_that_is_down_is_named_without_its_password():
    status, report = doctor(f"postgresql://akira:hunter2@127.0.0.1:{free_port()}/bots")
    assert status == 1
    assert report.startswith("FAIL database")
    assert "hunter2" not in report


def test_a_bad_setting_is_named(database):
    status, report = doctor(database, AKIRA_TIMEZONE="Luanda")
    assert status == 1
    assert report.startswith("FAIL settings timezone:")


def test_vectors_of_another_model_call_for_a_reindex(open_chat, database, mistral):
    chat = open_chat(embeddings=DeterministicFakeEmbedding(size=64))
    chat.process_message(Conversation(user="ana"), "a festa é no Mussulo")
    chat.flush()
    assert "akira reindex" in doctor(database)[1]


@pytest.mark.sqlite_only
def test_a_database_of_an_earlier_release_is_not_upgraded():
    old = ROOT / "tests/fixtures/format-0001.db"
    assert doctor(shutil.copy(old, "old.db"))[1].startswith("warn database an earlier release wrote it")
    assert Path("old.db").read_bytes() == old.read_bytes()
