import asyncio
from pathlib import Path

import pytest

from akira import Conversation, InputError, Message
from akira.importers import lines

SAMPLE = Path(__file__).parents[2] / "examples" / "familia.txt"
TALK = ["15/03/2024 10:00 - Akira: Olá!", "15/03/2024 10:01 - Ana Paula: moro em Luanda"]


def numbered(count):
    return [f"15/03/2024 {n // 60:02}:{n % 60:02} - Ana: antiga {n}" for n in range(count)]


def test_imported_messages_are_redacted_indexed_cut_into_episodes_and_yield_facts(chat, room):
    report = chat.import_chat(SAMPLE, group="g")
    chat.flush()
    belmira = Conversation(user=report.senders["Belmira"], group="g")
    assert (report.messages, report.skipped, report.duplicates) == (28, 3, 0)
    assert not any("Palanca1975" in message.text for message in room())
    assert "60 mil" in chat.recall(belmira, "quanto custa o rádio?", kinds=["message"])[0].text
    assert len(chat.episodes(belmira)) == 5
    assert any("vegetariana" in fact.text for fact in chat.facts(belmira))
    assert chat.import_chat(SAMPLE, group="g").duplicates == 28


def test_old_history_imported_into_a_live_room_leaves_the_newest_messages_in_the_window(chat, model, read):
    rui = Conversation(user="rui", group="g")
    chat.process_message(rui, "o jantar é no Mussulo")
    read(*numbered(150))
    chat.process_message(rui, "combinado")
    window = chat.graph.get_state({"configurable": {"thread_id": rui.id}}).values["window"]
    assert [line["text"] for line in window[-5:-3]] == ["antiga 149", "o jantar é no Mussulo"]


def test_an_interrupted_import_is_finished_by_running_it_again(chat, file, room, monkeypatch):
    monkeypatch.setattr(lines, "BATCH", 10)
    export, seen = file(*numbered(25)), []

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        chat.import_chat(export, group="g", progress=interrupt)
    report = chat.import_chat(export, group="g", progress=lambda *counts: seen.append(counts))
    assert (report.messages, report.duplicates, len(room())) == (15, 10, 25)
    assert seen == [(10, 25), (20, 25), (25, 25)]


def test_the_room_takes_live_messages_between_batches(chat, file, room, monkeypatch):
    monkeypatch.setattr(lines, "BATCH", 10)
    rui = Conversation(user="rui", group="g")
    chat.import_chat(file(*numbered(20)), group="g", progress=lambda done, _: chat.listen(rui, Message(f"vivo {done}")))
    assert [message.text for message in room()[-3:]] == ["antiga 19", "vivo 10", "vivo 20"]


def test_two_imports_at_once_store_each_message_once(chat, file, room):
    export = file(*numbered(40))

    async def both():
        return await asyncio.gather(*(chat.aimport_chat(export, group="g") for _ in range(2)))

    assert sum(report.messages for report in asyncio.run(both())) == len(room()) == 40


def test_a_dry_run_counts_as_the_real_one_and_stores_nothing(chat, file):
    export = file(*TALK)
    rehearsed = chat.import_chat(export, group="g", dry_run=True)
    assert chat.conversations(hub="default") == []
    assert chat.import_chat(export, group="g") == rehearsed
    assert chat.import_chat(export, group="g", dry_run=True).duplicates == 2


def test_a_model_is_called_only_when_asked_for(chat, model):
    chat.import_chat(SAMPLE, group="g")
    chat.flush()
    assert not model.prompts
    chat.import_chat(SAMPLE, group="g", enrich=True)
    chat.flush()
    assert model.prompts


def test_senders_become_mapped_ids_phone_digits_or_ids_of_their_own(read):
    messages = read(
        *TALK,
        "15/03/2024 10:02 - \u202a+244 900\u2011000\u2011001\u202c: olá",
        "15/03/2024 10:03 - ~ Zeca: boas",
        "15/03/2024 10:04 - Rui: viva",
        bot="Akira",
        names={"zeca": "z1", "Ausente": "a1"},
    )
    assert [message.author for message in messages] == [None, "name:g:Ana Paula", "244900000001", "z1", "name:g:Rui"]
    assert messages[0].role == "assistant"


def test_link_user_gives_an_imported_name_to_its_person(chat, read):
    chat.link_user(read(*TALK)[1].author, "2449", hub="default")
    assert "Luanda" in chat.facts(Conversation(user="2449", group="g"))[0].text
    assert len(read(*TALK)) == 2


def test_the_bots_lines_belong_to_the_member_whom_they_follow(chat, read):
    chat.configure(hub="default", group="g", group_memory="per_member")
    talk = ["Ana: olá", "Akira: olá, Ana", "Rui: viva", "Akira: viva, Rui"]
    read(*(f"15/03/2024 10:00 - {line}" for line in talk), bot="Akira", names={"Rui": "rui"})
    assert [message.text for message in chat.history(Conversation(user="rui", group="g"))] == ["viva", "viva, Rui"]


@pytest.mark.parametrize(
    "options", [{"user": "u", "bot": "Akira"}, {"user": "u", "names": {"Ana Paula": "u"}}, {"user": "ana_paula"}]
)
def test_in_a_private_chat_one_side_settles_the_other(chat, file, options):
    chat.import_chat(file(*TALK), **options)
    assert [message.author for message in chat.history(Conversation(user=options["user"]))] == [None, options["user"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"user": "u"}, "'Akira', 'Ana Paula'.*--bot NAME.*--name NAME=u.*--group"),
        ({"group": "g", "bot": "Akirra"}, "no sender is called 'Akirra': write 'Akira'"),
        ({"group": "g", "bot": ["Akira", "Ana Paula"]}, "every message is the bot's"),
        ({}, "--group"),
        ({"group": "g", "user": "u"}, "either"),
        ({"group": "g", "timezone": "Luanda"}, "timezone"),
        ({"group": "g", "date_order": "pt"}, "date_order"),
    ],
)
def test_options_that_cannot_work_say_what_to_pass(chat, file, options, cause):
    with pytest.raises(InputError, match=cause):
        chat.import_chat(file(*TALK), **options)
    assert chat.conversations(hub="default") == []
