"""`akira enrich`, `notes` and `usage`, through the real Mistral client against a stand-in."""

import json

import pytest
from typer.testing import CliRunner

from akira import Conversation, InputError, ModelError
from akira.cli.notes import commands
from tests.support.mistral import Failure
from tests.support.notes import Writer, note
from tests.support.service import client_of

EXPORT = "13/01/2026, 10:00 - Rui: a festa é no Lobito\n20/01/2026, 10:01 - Bia: eu levo o bolo \x1b[2J\n"
WRITER = Writer(note("A festa é no Lobito.", "festa"), note("A Bia leva o bolo \x1b[2J.", "bolo", kind="promise"))


@pytest.fixture
def run(open_chat, database, mistral, tmp_path, monkeypatch):
    (tmp_path / "chat.txt").write_text(EXPORT)
    with open_chat() as chat:
        chat.import_chat(tmp_path / "chat.txt", group="g")
    mistral.answer = lambda request: WRITER.written(request["messages"][1]["content"])
    monkeypatch.setenv("AKIRA_EMBEDDINGS", "none")
    monkeypatch.setenv("AKIRA_MODEL_RETRIES", "0")
    return lambda *words: CliRunner().invoke(commands, [*words, "--database", database], env={"COLUMNS": "160"})


def test_enrich_says_what_it_will_cost_and_spends_nothing_unasked(run, mistral):
    assert "2 messages in 2 sittings" in run("enrich", "--dry-run").output
    refused = run("enrich")
    assert "about 2 calls" in refused.output
    assert isinstance(refused.exception, InputError)
    assert mistral.requests == []


def test_enrich_goes_on_after_a_failure_without_reading_a_sitting_twice(run, mistral):
    good, mistral.script, mistral.answer = mistral.answer, [mistral.answer], Failure(500)
    stopped = run("enrich", "--yes")
    assert "Read 1 of 2" in stopped.output
    assert isinstance(stopped.exception, ModelError)
    mistral.answer = good
    assert "Read 1 of 1" in run("enrich", "--yes").output
    assert sum('festa é no Lobito"' in prompt for prompt in mistral.prompts) == 1
    assert "has been read already" in run("enrich").output


def test_enrich_stops_at_the_daily_limit(run, mistral, monkeypatch):
    monkeypatch.setenv("AKIRA_BACKGROUND_TOKENS_PER_DAY", "10")
    assert "background_tokens_per_day" in str(run("enrich", "--yes").exception)
    assert len(mistral.requests) == 1
    assert "default has reached" in run("usage").output


def test_enrich_refuses_a_chat_that_does_not_exist(run):
    assert "no such chat" in str(run("enrich", "--group", "other").exception)


def test_the_terminal_and_http_list_the_same_notes(run, open_chat):
    run("enrich", "--yes", "--group", "g")
    shown = run("notes", "--group", "g").output
    assert "2026-01-20 promise, from Bia: A Bia leva o bolo" in shown
    assert "\x1b" not in shown
    listed = json.loads(run("notes", "--group", "g", "--json").output)
    assert len(listed) == 2
    assert client_of(open_chat()).get("/v1/notes?user=me&group=g").json() == listed


def test_usage_adds_up_each_hubs_tokens_by_purpose_and_model(run, open_chat):
    run("enrich", "--yes")
    with open_chat(model="mistral:large", clock=None) as chat:
        chat.process_message(Conversation(user="ana", hub="shop"), "olá")
    rows = [tuple(row.values()) for row in json.loads(run("usage", "--json").output)]
    assert [(hub, purpose, *counts) for hub, purpose, _, *counts in rows] == [
        ("default", "background", 2, 60, 14, 0),
        ("shop", "reply", 1, 30, 7, 0),
    ]
    assert "large" in rows[1][2]
    assert "default" not in run("usage", "--hub", "shop").output
