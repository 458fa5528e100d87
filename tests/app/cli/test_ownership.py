import json
import stat

import pytest
from typer.testing import CliRunner

from akira import Conversation
from akira.cli.ownership import commands
from tests.support.privacy import fact_texts, holds

ANA = Conversation(user="ana")
RUI_IN_GROUP = Conversation(user="rui", group="familia")


@pytest.fixture
def akira(chat, database):
    """Runs a command on the database that `chat` has open."""
    chat.process_message(ANA, "Moro em Benguela")
    chat.process_message(RUI_IN_GROUP, "Gosto de marimba")
    return lambda *arguments, **options: CliRunner().invoke(
        commands, [*arguments, "--database", str(database)], **options
    )


def test_a_listed_fact_can_be_forgotten_by_its_id(akira, chat):
    [fact] = json.loads(akira("facts", "--user", "ana", "--json").stdout)
    assert akira("facts", "--user", "ana").stdout.split()[0] == fact["id"]
    assert "Would remove" in akira("forget", "--user", "ana", "onde", "moro", "--dry-run").stdout
    assert "facts 1" in akira("forget", "--user", "ana", "--fact-id", fact["id"]).stdout
    assert akira("facts", "--user", "ana").stdout == "No active facts.\n"
    assert not holds(chat, "benguel")


def test_a_fact_cannot_repaint_the_terminal(akira, chat):
    chat.remember(ANA, "Gosta de \x1b[2Jcores")
    assert "\x1b" not in akira("facts", "--user", "ana", color=True).stdout


def test_an_export_goes_to_a_new_private_file(akira, tmp_path):
    file = tmp_path / "ana.json"
    assert akira("export", "--user", "ana", "--output", str(file)).exit_code == 0
    assert (
        json.loads(file.read_text("utf-8"))["messages"]
        == json.loads(akira("export", "--user", "ana").stdout)["messages"]
    )
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert akira("export", "--user", "rui", "--output", str(file)).exit_code == 2


def test_erasing_asks_first(akira, chat):
    assert akira("erase", "--user", "ana", input="n\n").exit_code == 1
    assert fact_texts(chat, ANA) == ["Moro em Benguela"]
    assert "messages 2, facts 1" in akira("erase", "--user", "ana", input="y\n").stdout
    assert not holds(chat, "benguel")
    assert json.loads(akira("erase", "--group", "familia", "--yes", "--json").stdout)["facts"] == 1


@pytest.mark.parametrize("arguments", [["erase", "--yes"], ["erase", "--user", "ana", "--whole-hub"], ["forget"]])
def test_an_unclear_order_removes_nothing(akira, chat, arguments):
    assert akira(*arguments).exit_code == 2
    assert fact_texts(chat, ANA) == ["Moro em Benguela"]


@pytest.mark.parametrize("command", [["erase", "--yes"], ["export"]])
def test_whoever_is_not_found_is_reported_with_the_hubs_that_have_them(akira, chat, command):
    chat.listen(Conversation(user="eva", hub="loja"), "Tenho asma")
    assert "Try --hub loja --user eva" in str(akira(*command, "--user", "eva").exception)
    assert "nor has any other" in str(akira(*command, "--user", "zeca").exception)


def test_an_erasure_names_the_other_hubs_that_still_have_the_person(akira, chat):
    chat.listen(Conversation(user="ana", hub="loja"), "Tenho asma")
    done = akira("erase", "--yes", "--user", "ana")
    assert (done.exit_code, "--hub loja --user ana" in done.stderr) == (0, True)


def test_the_hub_comes_from_the_option_and_else_from_the_variable(akira, chat, tmp_path):
    chat.listen(Conversation(user="ana", hub="loja"), "Moro no Lobito")
    (tmp_path / ".env").write_text("AKIRA_HUB=loja\n")
    assert "Lobito" in akira("facts", "--user", "ana").stdout
    assert "Benguela" in akira("facts", "--user", "ana", "--hub", "default").stdout


def test_a_dry_run_lists_the_messages(akira, chat):
    chat.record_reply(ANA, "Benguela é linda.", id="r1")
    assert "To rewrite: r1" in akira("forget", "--user", "ana", "Benguela", "--dry-run").stdout


def test_a_mistyped_database_is_not_created_and_called_erased(tmp_path):
    result = CliRunner().invoke(commands, ["erase", "--user", "ana", "--yes", "--database", "typo.db"])
    assert result.exit_code == 2
    assert not (tmp_path / "typo.db").exists()
