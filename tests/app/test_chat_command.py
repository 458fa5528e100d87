import subprocess
import sys

import pytest

from tests.support.anemia import FOLLOW_UP, OPENING, assert_resolved
from tests.support.mistral import Failure
from tests.support.processes import akira

pytestmark = pytest.mark.slow  # each starts a process


def test_a_piped_chat_goes_on_after_a_restart(mistral):
    mistral.answer = "Sim, \x1b[2Jclaro."
    quiet = {"AKIRA_SUMMARY_MODEL": "none"}
    first = akira("chat", "--user", "ana", "--database", "a.db", input="\n".join(OPENING), env=quiet)
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout == "Sim, \ufffd[2Jclaro.\n" * len(OPENING)
    akira("ask", FOLLOW_UP, "--user", "ana", "--database", "a.db", env=quiet)
    assert_resolved(mistral.prompts[-1])


def test_in_chat_commands_switch_speaker_and_room_quote_and_show_the_summary(tmp_path):
    lines = ["/group familia", "/user rui", "/listen A festa é no Mussulo", "/user ana", "/quote a sério?", "/summary"]
    result = akira(
        "chat", input="\n".join([*lines, "/nada", "/private", "/history", "onde é a festa?", "/quit", "olá"])
    )
    in_group, in_private = result.stdout.split("Resolved: ")
    assert "rui: “A festa é no Mussulo”" in in_group
    assert in_private.endswith("Não tenho nada na memória sobre isso.\n")
    assert result.stderr.count("No model is set") == 1
    assert "akira: /nada: no such command" in result.stderr
    assert result.returncode == 1
    assert sys.platform != "linux" or (tmp_path / "data/akira/akira.db").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["ask", ""], "text"), (["ask", "olá", "--database", "."], "cannot be opened"), (["ask"], "Missing argument")],
)
def test_an_error_is_one_line_and_a_failing_exit(arguments, cause):
    result = akira(*arguments)
    assert result.returncode != 0
    assert result.stderr.count("\n") == 1
    assert cause in result.stderr


def test_a_refused_key_is_one_line(mistral):
    mistral.answer = Failure(401)
    result = akira("ask", "olá")
    assert (result.returncode, result.stderr) == (1, "akira: the provider refused the API key (HTTP 401)\n")


def test_help_imports_neither_langgraph_nor_a_provider():
    command = [sys.executable, "-X", "importtime", "-m", "akira", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "typer" in result.stderr
    assert not any(heavy in result.stderr for heavy in ("langgraph", "langchain", "sqlalchemy", "fastapi"))
