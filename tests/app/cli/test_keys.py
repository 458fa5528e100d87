import json
import socket
import sys

import pytest

from akira import Conversation
from akira.cli import main
from tests.support.service import bearing, client_of


@pytest.fixture
def akira(database, monkeypatch, capsys):
    """The command line, in this process. Gives its status and what it printed."""
    monkeypatch.setenv("AKIRA_DATABASE", database)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["akira", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_key_works_from_its_making_to_its_revocation(akira, chat):
    client = client_of(chat)
    key = akira("keys", "create", "--hub", "loja", "--name", "ponte")[1].strip()
    assert client.get("/v1/hub", headers=bearing(key)).json()["hub"] == "loja"
    [listed] = json.loads(akira("keys", "list", "--json")[1])
    assert (listed["id"], listed["hub"], listed["name"]) == (key.split("_")[1], "loja", "ponte")
    assert akira("keys", "list")[1].split()[::2] == [listed["id"], "loja"]
    assert akira("keys", "list", "--hub", "other")[1] == ""
    assert "nobody is served" in akira("keys", "revoke", listed["id"])[1]
    assert client.get("/v1/hub", headers=bearing(key)).status_code == 401
    assert akira("keys", "revoke", listed["id"])[0] == 1


def test_a_key_can_be_bound_to_a_conversation(akira, chat):
    key = akira("keys", "create", "--user", "+5511", "--group", "g")[1].strip()
    client_of(chat, key).post("/v1/listen", json={"text": "olá"}).raise_for_status()
    assert [each.conversation for each in chat.conversations(hub="default")] == [Conversation(user="+5511", group="g")]
    assert "(+5511 in the group g)" in akira("keys", "list")[1]


@pytest.mark.parametrize("options", [("--user", ""), ("--group", "g")])
def test_half_a_binding_makes_no_key(akira, options):
    assert akira("keys", "create", *options)[:2] == (1, "")
    assert akira("keys", "list")[1] == ""


def test_recall_finds_what_was_said_and_stores_nothing(akira, chat):
    ana = Conversation(user="ana")
    chat.listen(ana, "o jantar é no \x1b[31m Kintal")
    before = chat.history(ana)
    assert (
        akira("recall", "onde é o jantar?", "--user", "ana")[1] == "2026-03-06  ana: o jantar é no \ufffd[31m Kintal\n"
    )
    assert json.loads(akira("recall", "jantar", "--user", "ana", "--json")[1])[0]["id"] == before[0].id
    assert "Check --user" in akira("recall", "jantar")[1]
    assert (chat.history(ana), len(chat.conversations(hub="default"))) == (before, 1)


def test_card_shows_rewords_and_removes_a_line(akira, chat):
    chat.process_message(Conversation(user="me"), "De agora em diante responde sempre sem emojis")
    [line] = json.loads(akira("card", "--json")[1])
    assert "sem emojis" in akira("card")[1]
    assert akira("card", "--reword", line["id"], "Responde em verso")[1].endswith(": Responde em verso\n")
    assert akira("card", "--remove", line["id"])[1] == "The card has no lines.\n"
    assert akira("card", "--remove", line["id"])[0] == 1


def test_keys_go_off_only_on_purpose_and_once_all_are_revoked(akira, chat):
    client, key = client_of(chat), akira("keys", "create")[1].strip()
    assert akira("keys", "off")[0] == 1
    akira("keys", "revoke", key)
    assert client.get("/v1/hub").status_code == 401
    assert akira("keys", "off")[0] == 0
    assert client.get("/v1/hub").json() == {"hub": "default", "keyed": False}


def test_a_key_can_be_made_while_the_model_cannot_be_opened(akira, monkeypatch):
    monkeypatch.setenv("AKIRA_MODEL", "mistral:needs-a-key")
    assert akira("keys", "create")[0] == 0


def test_without_keys_serve_refuses_to_leave_loopback(akira, monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *app, **options: pytest.fail("it was about to listen"))
    status, _, error = akira("serve", "--host", "192.0.2.7")
    assert (status, "akira keys create" in error) == (1, True)


def test_serve_says_in_one_line_that_its_port_is_taken(akira):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = akira("serve", "--port", taken.getsockname()[1])
    assert (status, error.count("\n"), "in use" in error) == (1, 1, True)
