import os
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

import pytest

from akira import ChatManager, Conversation, InputError
from akira.state.settings import load_settings

DOTENV = 'AKIRA_PERSONA="És o Zé"\nAKIRA_WINDOW_SIZE=50\nAKIRA_VERBATIM_SIZE=5\n'


def test_keywords_override_variables_which_override_dotenv(monkeypatch):
    Path(".env").write_text(DOTENV, encoding="utf-8")
    monkeypatch.setenv("AKIRA_WINDOW_SIZE", "60")
    monkeypatch.setenv("AKIRA_VERBATIM_SIZE", "6")
    settings = load_settings(verbatim_size=7)
    assert (settings.persona, settings.window_size, settings.verbatim_size) == ("És o Zé", 60, 7)


@pytest.mark.parametrize(
    "raw",
    [
        DOTENV.encode("utf-8-sig"),
        DOTENV.encode("utf-16"),
        DOTENV.encode("utf-16-le"),
        DOTENV.replace("\n", "\r\n").encode(),
        DOTENV.replace("AKIRA", "export AKIRA").replace("=", " = ").encode(),
        f"# comment\nanother program's line\nOTHER=1\nAKIRA_TIMEZONE=\n{DOTENV}".encode(),
    ],
)
def test_dotenv_is_read_as_people_save_it(raw):
    Path(".env").write_bytes(raw)
    settings = load_settings()
    assert (settings.persona, settings.window_size) == ("És o Zé", 50)


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (DOTENV.encode("cp1252"), "UTF-8"),
        (b"A=1\nAKIRA_WINDOW_SIZE: 50\n", "line 2"),
        (b'AKIRA_PERSONA="open\n', "line 1"),
        (b"AKIRA_WINDOW_SIZE=many\n", "window_size"),
        (b"AKIRA_FACT_TAGS=goals\n", "JSON"),
    ],
)
def test_a_dotenv_that_cannot_be_read_says_why(raw, reason):
    Path(".env").write_bytes(raw)
    with pytest.raises(InputError, match=reason):
        load_settings()


def test_a_key_in_dotenv_is_used_and_stays_out_of_the_environment(mistral, monkeypatch, tmp_path):
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in mistral.environment.items()))
    for name in mistral.environment:
        monkeypatch.delenv(name)
    with ChatManager(database=tmp_path / "akira.db") as chat:
        chat.process_message(Conversation(user="ana"), "O meu cão chama-se Bobi")
        chat.flush()
    assert len(mistral.requests) == 1
    assert mistral.embedded
    assert "MISTRAL_API_KEY" not in os.environ


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"databse": "x"}, "did you mean database"),
        ({"timezone": "Luanda"}, "^timezone"),
        ({"group_memory": "all"}, "^group_memory"),
        ({"window_size": 0}, "^window_size"),
        ({"verbatim_size": 101}, "verbatim_size"),
        ({"tools": [7]}, "^tools"),
        ({"database": "mysql://x"}, "^database"),
    ],
)
def test_a_bad_setting_is_named(given, reason):
    with pytest.raises(InputError, match=reason):
        ChatManager(**given)


def test_the_thread_id_is_the_documented_one():
    assert Conversation(user="zé", group="g").id == str(uuid5(NAMESPACE_URL, "akira:7:default,1:g,3:zé,"))
    assert Conversation(user="a").id == "f8d673ab-f01b-5696-b6c6-f9a34fc20db6"
