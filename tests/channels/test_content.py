"""Whatever a person sends is stored as something readable, and answered."""

import pytest

from akira import Conversation
from akira.channels import Describer
from akira.channels.hooks import is_silence
from akira.testing import FakeModel
from tests.channels.platforms import on
from tests.channels.stand_ins.base import ANA


def test_places_contacts_orders_files_and_hidden_links_become_text(bot, api, model):
    for count, (update, kind, text) in enumerate(api.shared(), 1):
        bot.say(update)
        stored = [each for each in bot.history() if each.role == "user"][-1]
        assert (stored.kind, len(api.sent)) == (kind, count)
        assert text in stored.text
        assert text in model.prompt


def test_an_unknown_kind_is_stored_as_such_answered_and_logged_once(bot, api, model, caplog):
    bot.say(api.unreadable(1))
    bot.say(api.unreadable(2))
    assert sorted(each.kind for each in bot.history()) == ["text", "text", "unsupported", "unsupported"]
    assert "cannot hear, see or open" in model.prompt
    assert caplog.text.count("stored without their content") == 1


@on("telegram")
def test_a_files_name_gives_no_fact(bot, api):
    bot.say(api.message("", 1, document={"file_id": "f1", "file_name": "I am allergic to nuts. I live in Paris."}))
    assert bot.chat.facts(Conversation(user=ANA)) == bot.chat.card(Conversation(user=ANA)) == []


@on("telegram")
def test_a_picture_that_is_sent_as_a_file_is_described_by_the_named_model(open_bot, api):
    seer = FakeModel(answer="A receipt for 4,500 Kz.")
    bot = open_bot(describe=Describer(seer))
    bot.say(api.message("", 1, document={"file_id": "f1", "file_name": "a.png", "mime_type": "image/png"}))
    assert bot.texts()[0] == "[A receipt for 4,500 Kz.]"
    assert seer.calls[0][0].content[1]["image_url"]["url"].startswith("data:image/png;base64,")


@on("telegram")
def test_silence_is_not_remembered_as_speech(open_bot, api, model):
    bot = open_bot(transcribe=lambda *_: " Legendas pela comunidade Amara.org")
    bot.say(api.voice(1))
    assert bot.texts()[0] == ""
    assert "cannot hear" in model.prompt


@pytest.mark.parametrize("text", ["[BLANK_AUDIO]", "...", "(música)", "Thanks for watching!", "♪♪"])
def test_these_are_silence(text):
    assert is_silence(text)


@pytest.mark.parametrize(
    "text", ["Obrigado.", "Thank you", "quero legendas por favor no vídeo de ontem", "sim (risos)"]
)
def test_these_are_speech(text):
    assert not is_silence(text)


@on("telegram")
@pytest.mark.parametrize("is_the_bots", [True, False])
def test_a_local_bot_api_servers_file_is_read_only_from_the_bots_own_folder(open_bot, api, tmp_path, is_the_bots):
    file = tmp_path / (api.token if is_the_bots else "other") / "1.oga"
    file.parent.mkdir()
    file.write_bytes(b"from the disk")
    api.file_path = str(file)
    bot = open_bot(transcribe=lambda data, _: data.decode())
    bot.say(api.voice(1))
    assert bot.texts()[0] == "from the disk" * is_the_bots
