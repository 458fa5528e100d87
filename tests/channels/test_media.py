"""Voice messages and pictures."""

import json
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from akira import Conversation, InputError
from akira.channels import Transcriber
from akira.checkup import check_all
from tests.channels.platforms import ANA, VOICE, CloudApi, on


def test_without_a_hook_the_model_is_told_that_it_cannot_hear(bot, api, model):
    bot.say(api.voice(1), api.message("ouviste?", 2))
    assert ([each.kind for each in bot.history()], api.downloads) == (["audio", "text", "text"], [])
    assert "cannot hear" in model.prompt


def test_a_transcript_is_redacted_remembered_and_answered(open_bot, api, model):
    heard = []
    bot = open_bot(transcribe=lambda *file: heard.append(file) or "Moro em Benguela. O cartão é 4111 1111 1111 1111")
    bot.say(api.voice(1), api.voice(1))
    assert (heard, api.texts, bot.history()[0].kind) == ([(VOICE, "audio/ogg")], ["Ok."], "audio")
    assert "Benguela" in model.prompt
    assert not any(text in model.prompt for text in ("4111 1111", "cannot hear"))
    assert bot.chat.facts(Conversation(user=ANA))


@on("telegram")
def test_a_voice_that_asks_not_to_be_kept_is_answered_and_not_kept(open_bot, api, model):
    bot = open_bot(transcribe=lambda *file: "Não guardes isto: o meu irmão chama-se Zacarias")
    bot.say(api.voice(1))
    assert (api.texts, "Zacarias" in model.prompt, "Zacarias" in str(bot.texts())) == (["Ok."], True, False)


def test_an_async_hook_describes_a_picture_beside_its_caption(open_bot, api):
    async def describe(data, media_type):
        return f"uma mochila azul, {media_type}"

    bot = open_bot(describe=describe)
    bot.say(api.picture("tem esta?", 1))
    assert bot.texts() == ["tem esta?\n[uma mochila azul, image/jpeg]", "Ok."]


def test_in_a_group_every_voice_is_remembered_and_one_that_calls_the_bot_is_answered(open_bot, api):
    said = ["O jantar é no sábado", "Akira, quando é o jantar?"]
    left = iter(said)
    bot = open_bot(transcribe=lambda *file: next(left))
    bot.say(api.voice(1, group=api.group))
    bot.say(api.voice(2, group=api.group))
    assert (bot.texts(group=api.group), [each.quotes for each in api.sent]) == ([*said, "Ok."], ["2"])


@pytest.mark.parametrize("fault", ["size", "time", "error"])
def test_a_file_that_cannot_be_read_stays_as_media(open_bot, api, model, caplog, fault):
    late = threading.Event()

    def transcribe(data, media_type):
        if fault == "error":
            raise ValueError("segredo")
        return "segredo" if fault == "size" or late.wait(60) else ""

    api.file = b"x" * 100
    limits = {"size": {"media_bytes": 99}, "time": {"media_seconds": 0.05}, "error": {}}[fault]
    bot = open_bot(transcribe=transcribe, **limits)
    bot.say(api.voice(1))
    late.set()
    assert (bot.texts(), "cannot hear" in model.prompt) == (["", "Ok."], True)
    assert ("without its text" in caplog.text, "segredo" in caplog.text) == (True, False)


@on("telegram")
def test_an_erasure_during_a_transcription_leaves_nothing(open_bot, api):
    bot = open_bot(transcribe=lambda *file: bot.chat.erase_user(ANA, hub="default") and "Moro em Benguela")
    bot.say(api.voice(1))
    assert (bot.texts(), api.sent) == ([], [])


@on("whatsapp")
def test_a_file_at_another_address_is_not_fetched(open_bot, api):
    elsewhere = CloudApi()
    api.file_url = elsewhere.file_url
    bot = open_bot(transcribe=lambda *file: "ouvido")
    bot.say(api.voice(1))
    elsewhere.close()
    assert (elsewhere.downloads, bot.texts()) == ([], ["", "Ok."])


@pytest.fixture
def service():
    """An OpenAI-compatible transcription endpoint, which keeps each request's path, key and form."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            form = message_from_bytes(f"Content-Type: {self.headers['content-type']}\r\n\r\n".encode() + body)
            fields = {
                part.get_param("name", header="content-disposition"): (
                    part.get_filename(),
                    part.get_payload(decode=True),
                )
                for part in form.get_payload()
            }
            requests.append((self.path, self.headers["authorization"], fields))
            self.send_response(200)
            self.end_headers()
            said = [{"text": "tem em azul?", "no_speech_prob": 0.01}, {"text": " Tchau.", "no_speech_prob": 0.9}]
            verbose = {"text": "tem em azul? Tchau.", "segments": said}
            self.wfile.write(json.dumps(verbose if "response_format" in fields else {"text": "tem em azul?"}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


@on("evolution")
def test_naming_a_model_has_mistral_transcribe(open_bot, api, service, monkeypatch):
    url, requests = service
    for name, value in {"AKIRA_TRANSCRIBE_MODEL": "voxtral", "MISTRAL_BASE_URL": url, "MISTRAL_API_KEY": "k"}.items():
        monkeypatch.setenv(name, value)
    bot = open_bot()
    bot.say(api.voice(1))
    form = {"model": (None, b"voxtral"), "file": ("audio.ogg", VOICE)}
    assert (requests, bot.texts()[0]) == ([("/v1/audio/transcriptions", "Bearer k", form)], "tem em azul?")


def test_mistrals_key_is_needed_for_mistral_and_goes_nowhere_else(service, monkeypatch):
    url, requests = service
    with pytest.raises(InputError, match="MISTRAL_API_KEY"):
        Transcriber()
    monkeypatch.setenv("MISTRAL_API_KEY", "k")
    assert Transcriber("whisper-1", url=url)(VOICE, "audio/mpeg") == "tem em azul?"
    assert (requests[0][1], requests[0][2]["file"][0]) == (None, "audio.mp3")


def test_a_pictures_description_is_no_statement_of_its_senders(open_bot, api):
    bot = open_bot(describe=lambda data, kind: "A screenshot. My name is Horace. I am allergic to nuts.")
    bot.say(api.picture("I live in Lobito", 1))
    who = Conversation(user=ANA)
    assert ([fact.text for fact in bot.chat.facts(who)], bot.chat.card(who)) == (["I live in Lobito"], [])


def test_what_whisper_takes_for_no_speech_is_left_out(service):
    assert Transcriber("whisper-1", url=service[0])(VOICE, "audio/ogg") == "tem em azul?"


def test_the_doctor_tries_the_transcriber_and_the_vision_model(service, database, monkeypatch):
    monkeypatch.setenv("AKIRA_TRANSCRIBE_URL", service[0])
    monkeypatch.setenv("AKIRA_DESCRIBE_MODEL", "mistral:mistral-small-latest")
    found = {each.part: each for each in check_all(database=database, model="none")}
    assert (found["transcriber"].verdict, service[1][0][2]["file"][0]) == ("ok", "audio.wav")
    assert (found["vision model"].verdict, "MISTRAL_API_KEY" in found["vision model"].state) == ("FAIL", True)
