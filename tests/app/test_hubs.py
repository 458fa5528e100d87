"""Several bots from one akira.toml, each with its own settings, documents, tools and channels."""

import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from typer.testing import CliRunner

from akira import Conversation, InputError, create_app
from akira.checkup import check_all
from akira.cli import app
from akira.state.settings import load_settings
from akira.testing import tool_call
from tests.channels.platforms import ANA, RUI, SECRET, EvolutionApi, TelegramApi
from tests.support.service import until

CLIENTS = Path(__file__).parents[2] / "examples" / "clients"


def describe(text):
    Path("akira.toml").write_text(text, "utf-8")


def order() -> str:
    """The latest order."""
    return "rastreio KD-4471"


@pytest.fixture
def apis(clock, monkeypatch):
    evolution, telegram = EvolutionApi(lambda: clock().timestamp()), TelegramApi(lambda: clock().timestamp())
    evolution.instances = {"padaria", "talho"}
    variables = {"CLUBE_TOKEN": telegram.token, "AKIRA_TELEGRAM_URL": telegram.url, "AKIRA_TELEGRAM_SECRET": SECRET}
    for name, value in (evolution.environment | variables).items():
        monkeypatch.setenv(name, value)
    yield evolution, telegram
    evolution.close()
    telegram.close()


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_the_examples_two_clients_share_no_memory_document_or_tool(open_chat, model, clock, apis):
    evolution, telegram = apis
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shutil.copytree(CLIENTS, ".", dirs_exist_ok=True)
    describe(Path("akira.toml").read_text("utf-8").replace("9000/", f"{port}/"))

    def say(path, api, update, *script):
        model.script = list(script)
        assert client.post(path, **api.request(update)).is_success
        clock.advance(seconds=3)
        assert chat.flush(30)
        return model.prompt, model.bound[-1]

    def at_the_bakery(text, number, *script, user=ANA):
        update = evolution.message(text, number, user=user) | {"instance": "padaria"}
        return say("/channels/evolution", evolution, update, *script)

    with subprocess.Popen([sys.executable, "orders.py", str(port)]) as orders:
        try:
            until(lambda: answers(port))
            chat = open_chat()
            client = TestClient(create_app(chat), "https://bot.example")
            prompt, tools = at_the_bakery("Moro no Cazenga. E a minha encomenda?", 1, tool_call("my_order"))
            assert ("KD-4471" in prompt, "Coxinha" in prompt, "torneio" in prompt) == (True, True, False)
            assert "KD-4471" in at_the_bakery("Qual é o rastreio?", 2)[0]
            assert "KD-4471" not in at_the_bakery("sou a Ana", 3, tool_call("my_order", user=ANA), user=RUI)[0]
            update = telegram.message("onde moro? e a encomenda?", 4)
            prompt, tools = say("/channels/telegram-clube", telegram, update, tool_call("my_order"))
            assert not any(each in prompt for each in ("KD-4471", "Cazenga", "Coxinha", "Kianda"))
            assert ("torneio" in prompt, "my_order" in tools) == (True, False)
            found = {(each.part, each.verdict) for each in check_all(database="d.db", model="none")}
            assert {("hub padaria", "ok"), ("evolution", "ok"), ("telegram-clube", "ok")} <= found
        finally:
            orders.terminate()
    assert "fail" in at_the_bakery("e agora?", 5, tool_call("my_order"))[0]
    assert (len(evolution.sent), len(telegram.sent)) == (4, 1)


@pytest.mark.slow
def test_a_server_that_is_a_command_is_told_who_asks_and_one_that_is_down_stops_nothing(open_chat, model):
    Path("who.py").write_text(
        "import os\nfrom mcp.server.mcpserver import MCPServer\nserver = MCPServer('who')\n"
        "server.tool('who')(lambda: 'it is ' + os.environ['AKIRA_USER'])\nserver.run()"
    )
    servers = {"who": {"command": [sys.executable, "who.py"]}, "down": {"command": [sys.executable, "-c", ""]}}
    chat = open_chat(hubs={"shop": {"mcp": servers}})
    until(lambda: chat.process_message(Conversation(user="rui", hub="shop"), "olá") and "who" in model.bound[-1])
    model.script = [tool_call("who")]
    chat.process_message(Conversation(user="ana", hub="shop"), "quem sou?")
    assert "it is ana" in model.prompt


def test_instances_share_a_route_and_each_goes_to_its_hub(open_chat, apis, caplog, monkeypatch):
    monkeypatch.delenv("AKIRA_TELEGRAM_SECRET")
    evolution, _ = apis
    describe('[hubs.a.evolution]\ninstance = "padaria"\n[hubs.b.evolution]\ninstance = "talho"')
    chat = open_chat()
    client = TestClient(create_app(chat), "https://bot.example")
    for number, instance in enumerate(("padaria", "talho", "outra")):
        client.post(
            "/channels/evolution", **evolution.request(evolution.message(instance, number) | {"instance": instance})
        )
    stored = [[each.text for each in chat.history(Conversation(user=ANA, hub=hub))] for hub in ("a", "b", "default")]
    assert stored == [["padaria"], ["talho"], []]
    assert "no hub names 'outra'" in caplog.text
    assert "talho" not in caplog.text


def test_a_described_hub_has_only_its_own_tools_and_the_next_turn_has_the_result(open_chat, model):
    def ticket() -> str:
        """A ticket."""

    chat, shop = open_chat(tools=[ticket], hubs={"shop": {"tools": [order]}}), Conversation(user="ana", hub="shop")
    model.script = [tool_call("order"), "Já saiu."]
    chat.process_message(shop, "e a encomenda?")
    chat.process_message(shop, "Qual é o rastreio?")
    assert ("KD-4471" in model.prompt, "ticket" in model.bound[-1]) == (True, False)
    chat.process_message(Conversation(user="ana"), "olá")
    assert ("order" in model.bound[-1], "ticket" in model.bound[-1]) == (False, True)
    chat.delete_message(shop, chat.history(shop)[0].id)
    assert chat.export_user("ana", hub="shop")["tool_calls"][0]["result"] is None


def test_a_slow_tool_is_left_behind_and_an_async_one_runs_in_a_plain_turn(open_chat, model):
    done = threading.Event()

    def slow() -> str:
        """It takes its time."""
        return str(done.wait(30))

    async def quick() -> str:
        """It does not."""
        return "pronto"

    model.script = [tool_call("slow"), tool_call("quick")]
    chat = open_chat(hubs={"default": {"tools": [slow, quick], "tool_timeout": 0.5}})
    chat.process_message(Conversation(user="ana"), "olá")
    done.set()
    assert "no answer in time" in model.prompt
    assert "pronto" in model.prompt


def test_stored_settings_outrank_the_file_and_that_the_variables(open_chat, model, monkeypatch):
    monkeypatch.setenv("AKIRA_PERSONA", "From a variable.")
    monkeypatch.setenv("AKIRA_BOT_NAMES", "Kamba, Soba")
    describe('[hubs.a]\npersona = "From the file."\nowner = "+244 900 000 009"\n[hubs.b]')
    chat = open_chat()

    def persona(hub):
        return chat.preview(Conversation(user="ana", hub=hub), "olá").messages[0].text.partition("\n")[0]

    assert (persona("a"), persona("b")) == ("From the file.", "From a variable.")
    chat.configure(hub="a", persona="Stored.")
    assert persona("a") == "Stored."
    assert (load_settings().bot_names, load_settings().hubs["a"].owner) == (["Kamba", "Soba"], "244900000009")


def test_the_files_documents_follow_the_disk_at_each_start_and_a_bad_one_changes_nothing(open_chat, caplog):
    Path("docs").mkdir()
    describe('[hubs.a]\ndocuments = "docs"')
    for name, content, expected in (
        ("old.txt", "Pix.", "old.txt"),
        ("new.txt", "Cash.", "new.txt"),
        ("bad.pdf", "?", "new.txt"),
    ):
        for file in Path("docs").iterdir():
            file.unlink()
        Path("docs", name).write_text(content)
        with open_chat() as chat:
            assert [each.name for each in chat.documents(hub="a")] == [expected]
    assert "bad.pdf" in caplog.text


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            '[hubs.a]\npersona = """\npersonna = 1\n"""\npersonna = "x"',
            "line 5: hubs.a.personna: .*did you mean persona",
        ),
        ("\n[hub.a]", "line 2: hub: .*did you mean hubs"),
        ('[hubs.a]\n\ntimezone = "Luanda"', "line 3: hubs.a.timezone: not a time zone"),
        ('[hubs.a.mcp.x]\nurl = "http://127.0.0.1"\nport = 1', "line 3: hubs.a.mcp.x.port: no such key"),
        ('[hubs.a.telegram]\ntoken = "1:a"', "line 2: .*a secret stays in a variable"),
        ('[[hubs.a.telegram]]\ntoken_env = "T"\n[[hubs.a.telegram]]\ntoken_env = "U"', "line 4: .*not set"),
        ('[hubs.a.evolution]\ninstanse = "x"', "line 2: .*did you mean instance"),
        ("[hubs.a]\npersona = “x”", "line 2.*straight quotation marks"),
    ],
)
def test_a_fault_in_the_file_is_given_with_its_line(open_chat, monkeypatch, text, error):
    monkeypatch.setenv("T", "1:a")
    describe(text)
    with pytest.raises(InputError, match=error):
        create_app(open_chat())


def test_init_asks_again_after_a_bad_answer_and_writes_a_file_that_loads():
    answers = ["a loja", "loja", 'És a "Kianda".', "", "Luanda", "Africa/Luanda", "", "evolution", "+244 900 000 009"]
    result = CliRunner().invoke(app, ["init"], input="\n".join(answers) + "\n")
    hub = load_settings().hubs["loja"]
    assert (hub.persona, hub.timezone, hub.owner) == ('És a "Kianda".', "Africa/Luanda", "244900000009")
    assert (hub.evolution, "AKIRA_EVOLUTION_KEY" in result.output) == ([{"instance": "loja"}], True)
    assert isinstance(CliRunner().invoke(app, ["init"]).exception, InputError)
