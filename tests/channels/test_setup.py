"""From variables and tokens to routes."""

import runpy
import time
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from akira import Conversation, InputError, create_app
from akira.channels import Telegram, check_channels
from tests.channels.platforms import ANA, CloudApi, EvolutionApi, TelegramApi, on
from tests.support.mistral import CallTool
from tests.support.processes import ROOT, akira, free_port
from tests.support.service import client_of, until


@pytest.fixture
def configure(monkeypatch):
    return lambda **variables: [monkeypatch.setenv(name, value) for name, value in variables.items()]


@pytest.fixture
def telegram():
    with closing(TelegramApi()) as api:
        yield api


def test_a_route_exists_once_the_variables_of_its_channel_are_set(chat, api, tmp_path, configure):
    request = api.request(api.message("Olá", 1))
    assert client_of(chat).post(api.path, **request).status_code == 404
    (tmp_path / ".env").write_text("\n".join(f"{name}={value}" for name, value in api.environment.items()))
    configure(AKIRA_BURST_SECONDS="0", AKIRA_HUB="any", **{f"AKIRA_{api.Channel.kind.upper()}_HUB": "loja"})
    assert client_of(chat).post(api.path, **request).status_code == 200
    assert chat.flush()
    assert (api.texts, len(chat.history(Conversation(user=ANA, hub="loja")))) == (["Ok."], 2)


def test_a_wrong_token_is_an_error_at_the_start_that_does_not_repeat_it(chat, api, configure):
    [name] = [name for name, value in api.environment.items() if value == api.token]
    configure(**{**api.environment, name: "1:mistyped"})
    with pytest.raises(InputError, match=f"{name}: .* refused") as raised:
        create_app(chat)
    assert "mistyped" not in str(raised.value)
    assert [check.fault for check in check_channels()] == [str(raised.value)]


def test_a_platform_out_of_reach_is_a_warning_and_does_not_stop_the_server(chat, api, configure, caplog):
    configure(**{**api.environment, f"AKIRA_{api.Channel.kind.upper()}_URL": f"http://127.0.0.1:{free_port()}"})
    create_app(chat)
    assert ("could not be reached" in caplog.text, api.token in caplog.text) == (True, False)
    assert "_URL" in check_channels()[0].fault


@pytest.mark.parametrize(
    ("variables", "error"),
    [
        (
            {"AKIRA_EVOLUTION_URL": "http://127.0.0.1:1", "AKIRA_EVOLUTION_KEY": "k"},
            "AKIRA_EVOLUTION_SECRET: is not set",
        ),
        ({"AKIRA_WHATSAPP_TOKEN": "t"}, "AKIRA_WHATSAPP_APP_SECRET: is not set"),
        ({"AKIRA_TELEGRAM_TOKEN": "1:a\nb"}, "AKIRA_TELEGRAM_TOKEN: must be plain"),
        ({"AKIRA_TELEGRAM_TOKEN": "1:a", "AKIRA_TELEGRAM_URL": "example"}, "AKIRA_TELEGRAM_URL: must be"),
        ({"AKIRA_TELEGRAM_TOKEN": "1:a", "AKIRA_BURST_SECONDS": "nan"}, "AKIRA_BURST_SECONDS: "),
    ],
)
def test_a_bad_or_missing_setting_is_named(chat, configure, variables, error):
    configure(**variables)
    with pytest.raises(InputError, match=error):
        create_app(chat)


def test_telegram_without_a_secret_has_no_webhook(chat, telegram, configure):
    configure(AKIRA_TELEGRAM_TOKEN=telegram.token, AKIRA_TELEGRAM_URL=telegram.url)
    assert client_of(chat).post(telegram.path, **telegram.request({}, "")).status_code == 404
    with pytest.raises(InputError, match="secret"):
        create_app(chat, channels=[Telegram()])


def test_telegrams_privacy_mode_is_a_warning(chat, telegram, configure, caplog):
    configure(**telegram.environment)
    assert [(check.name, check.hub, check.fault, check.warnings) for check in check_channels()] == [
        ("telegram", "default", None, ())
    ]
    telegram.me["can_read_all_group_messages"] = False
    create_app(chat)
    assert "privacy mode" in caplog.text


@on("whatsapp")
def test_the_handshake_returns_the_challenge_for_the_right_token(bot, api):
    query = {"hub.mode": "subscribe", "hub.verify_token": "say-friend", "hub.challenge": "1158"}
    assert bot.client.get(api.path, params=query).text == "1158"
    assert bot.client.get(api.path, params={**query, "hub.verify_token": "é"}).status_code == 403


@on("whatsapp")
def test_a_signature_holds_for_its_own_body_only(bot, api):
    request = {**api.request(api.message("um", 1)), "content": api.request(api.message("dois", 1))["content"]}
    assert bot.client.post(api.path, **request).status_code == 401


@on("whatsapp")
def test_a_second_platform_on_a_hub_needs_a_prefix_even_in_another_process(open_chat, api, telegram):
    chat, telegram.now = open_chat(), api.now
    with pytest.raises(InputError, match="AKIRA_TELEGRAM_ID_PREFIX"):
        create_app(chat, channels=[api.channel(), telegram.channel()])
    with closing(EvolutionApi()) as evolution:
        create_app(open_chat(), channels=[api.channel(), evolution.channel()])
    with pytest.raises(InputError, match="id prefix"):
        create_app(chat, channels=[telegram.channel()])
    client = client_of(chat, channels=[telegram.channel(id_prefix="tg:", burst_seconds=0)])
    client.post(telegram.path, **telegram.request(telegram.message("Olá", 1)))
    assert chat.flush()
    assert [each.conversation.user for each in chat.conversations(hub="default")] == [f"tg:{ANA}"]
    assert [each.chat for each in telegram.sent] == [ANA]


def test_two_bots_of_one_kind_have_a_route_and_a_hub_each(open_chat, telegram):
    chat = open_chat(database_per_hub=True, clock=None)
    with closing(TelegramApi()) as other:
        other.token = other.settings["token"] = "4343:AAE-another"
        with pytest.raises(InputError, match="`name`"):
            create_app(chat, channels=[telegram.channel(), other.channel(hub="b")])
        channels = [telegram.channel(hub="a"), other.channel(hub="b", name="b", burst_seconds=0)]
        client_of(chat, channels=channels).post("/channels/b", **other.request(other.message("Olá", 1)))
        assert chat.flush()
    assert (telegram.texts, other.texts, chat.conversations(hub="a")) == ([], ["Ok."], [])


@pytest.mark.slow
def test_several_workers_say_in_one_line_that_a_token_is_wrong(telegram):
    env = {**telegram.environment, "AKIRA_TELEGRAM_TOKEN": "1:mistyped"}
    done = akira("serve", "--port", free_port(), "--workers", 2, env=env)
    assert (done.returncode, "Traceback" in done.stderr, done.stderr.count("AKIRA_TELEGRAM_TOKEN")) == (1, False, 1)


@pytest.mark.sqlite_only
def test_the_example_answers_for_two_hubs_with_its_tool(telegram, mistral, configure):
    with closing(CloudApi(time.time)) as cloud:
        configure(**telegram.environment, **cloud.environment, AKIRA_BURST_SECONDS="0")
        configure(AKIRA_SUMMARY_MODEL="none", AKIRA_EMBEDDINGS="none")
        mistral.script = [CallTool("opening_hours", {}), "Das 9 às 18.", "Bem-vinda!"]
        app = runpy.run_path(str(ROOT / "examples/two_bots.py"))["app"]()
        with app.state.chat, TestClient(app) as client:
            for api in (cloud, telegram):
                client.post(api.path, **api.request(api.message("A que horas abrem?", 1)))
                until(lambda api=api: api.sent)
    assert (cloud.texts, telegram.texts) == (["Das 9 às 18."], ["Bem-vinda!"])
    assert "Monday to Saturday" in mistral.prompts[1]
    assert ("chess" in mistral.prompts[2], "Das 9" in mistral.prompts[2]) == (True, False)
