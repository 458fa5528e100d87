import json

import pytest
from typer.testing import CliRunner

from akira import Conversation
from akira.cli.memory import commands


@pytest.fixture
def inspect(chat, database):
    for text in ["O que é o sarampo?", "tem cura?", "[red]ok[/bold] \x1b[2J"]:
        chat.process_message(Conversation(user="ana"), text)
    return lambda *options: CliRunner().invoke(
        commands, ["inspect", "--database", database, *options], env={"COLUMNS": "160"}
    )


def test_table_shows_the_summary_and_each_messages_topic(inspect):
    output = inspect("--user", "ana").output
    assert "Mental summary" in output
    assert "* sarampo" in output


def test_users_text_cannot_style_or_clear_the_terminal(inspect):
    output = inspect("--user", "ana").output
    assert "[red]ok[/bold]" in output
    assert "\x1b[2J" not in output


def test_json_holds_the_summary_and_the_latest_messages(inspect):
    found = json.loads(inspect("--user", "ana", "--json", "--limit", "4").output)
    assert found["summary"]["path"][0] == "sarampo"
    assert [(each["text"], each["topic"]) for each in found["history"][:2]] == [
        ("tem cura?", "sarampo"),
        ("Ok.", "sarampo"),
    ]


def test_unknown_conversation_says_so(inspect):
    assert "no messages" in inspect("--user", "rui").output
