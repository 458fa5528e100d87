"""Whoever writes after a removal, by whichever way, cannot bring it back."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from akira import Conversation, Message, Quote
from akira.background import worker
from akira.state.memories import KeySentence
from akira.storage import jobs, journal, memories
from tests.support.models import Gate
from tests.support.privacy import fact_texts, holds, import_lines, said_by
from tests.support.processes import ROOT

PHONE = "244900777123"
ANA = Conversation(user="ana")
ANA_IN_GROUP = Conversation(user="ana", group="familia")
RUI_IN_GROUP = Conversation(user="rui", group="familia")
HELLO, HERS = "15/02/2026 21:04 - Rui: Como correu o dia?", "15/02/2026 21:05 - Ana: Tenho endometriose desde 2019"


def test_only_the_gate_stores_messages():
    sources = [path for path in ROOT.glob("[!.]*/**/*.py") if path.relative_to(ROOT).parts[0] not in ("tests", "build")]

    def callers(call):
        return {path.relative_to(ROOT).as_posix() for path in sources if re.search(call, path.read_text("utf-8"))}

    assert callers(r"intake\.take\(|intake import .*\btake\b") == {"privacy/gate.py"}
    assert callers(r"journal\.append\(") == {"memory/intake.py"}


@pytest.mark.parametrize("group", [None, "familia"])
def test_late_calls_do_not_write_an_erased_id_back_and_its_owner_can_start_again(chat, group):
    who = Conversation(user=PHONE, group=group)
    reply = chat.process_message(who, Message("Olá", id="m0"))
    chat.prepare(who, Message("Moro em Benguela", id="m1"))
    chat.erase_user(PHONE, hub="default")

    assert chat.record_reply(who, "Boa, Benguela!", reply_to="m1").replayed
    assert chat.record_reply(who, "Boa, Benguela!").replayed
    chat.delete_message(who, "m1")
    chat.edit_message(who, "m2", "Moro em Benguela")
    chat.mark_sent(who, reply.message_id, "wamid.1")
    chat.end_session(who)
    chat.process_message(who, Message("Moro em Benguela", id="m1"))
    chat.listen(RUI_IN_GROUP, Message("viste?", quote=Quote(text="Moro em Benguela", author_id=PHONE)))
    chat.flush()
    assert not holds(chat, PHONE)
    assert not holds(chat, "benguel")

    assert "Voltei" in chat.process_message(who, "Voltei").text
    assert [each.conversation for each in chat.conversations(hub="default", user=PHONE)] == [who]


@pytest.mark.parametrize("reply_to", [None, "m2"])
def test_a_late_reply_loses_only_what_was_forgotten(chat, reply_to):
    chat.process_message(ANA, "Moro em Benguela")
    chat.prepare(ANA, Message("Sugere um passeio", id="m2"))
    chat.forget(ANA, matching="onde moro")
    reply = chat.record_reply(ANA, "Os benguelenses vão à praia.", reply_to=reply_to)
    assert reply.text == chat.history(ANA)[-1].text == "Os […] vão à praia."
    assert not holds(chat, "benguel")


def test_a_reply_to_a_later_message_may_use_the_word_again(chat):
    chat.process_message(ANA, "Moro em Benguela")
    chat.forget(ANA, matching="onde moro")
    chat.prepare(ANA, "Que cidades há no litoral?")
    assert chat.record_reply(ANA, "Lobito e Benguela.").text == "Lobito e Benguela."


def test_a_late_reply_to_an_erased_private_chat_is_void(chat):
    chat.prepare(ANA, "Tenho endometriose")
    chat.erase_room(hub="default", user="ana")
    chat.record_reply(ANA, "A endometriose trata-se.")
    assert chat.history(ANA) == []


def test_another_members_turn_loses_a_name_and_words_that_no_list_of_its_prompt_has(open_chat, model):
    model.script = [held := Gate("A Zulmira falou de endometriose ao almoço.")]
    chat = open_chat()
    chat.listen(ANA_IN_GROUP, Message("a endometriose voltou", name="Zulmira"))
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(chat.process_message, RUI_IN_GROUP, "Bom dia")
        assert held.reached.wait(30)
        chat.erase_user("ana", hub="default")
        held.release.set()
    assert turn.result().text == "A […] falou de […] ao almoço."
    assert not holds(chat, "zulmir")
    assert not holds(chat, "endometri")


def test_the_clues_of_a_removal_are_gone_after_a_day(chat, clock):
    chat.process_message(ANA, "Moro em Benguela")
    chat.prepare(ANA, "Sugere um passeio")
    chat.forget(ANA, matching="onde moro")
    clock.advance(days=1, minutes=1)
    chat.flush()
    assert chat.record_reply(ANA, "Benguela").text == "Benguela"


def test_a_pass_with_no_check_of_its_own_is_run_again_after_a_removal(open_chat, monkeypatch):
    held = Gate()

    def careless(services, scope):
        with services.db.read() as tx:
            said = journal.latest_of_person(tx, scope, 10)
        held(said)
        with services.db.write(scope.room) as tx:
            text = " ".join(each.text for each in said)
            memories.add(
                tx, scope.room, KeySentence(message=0, said_at=services.now(), speaker=None, text=text, weight=1)
            )

    monkeypatch.setitem(worker.PASSES, "careless", careless)
    chat = open_chat()
    for number, text in enumerate(["comprei um xilofone", "fui ao mercado"]):
        chat.listen(ANA, Message(text, id=str(number)))
    services = chat.engine.main
    with services.writing(ANA) as (tx, scope):
        jobs.schedule(tx, jobs.Job("careless", scope.room, scope.person), services.now())
    assert held.reached.wait(30)
    chat.delete_message(ANA, "0")
    held.release.set()
    chat.flush()
    with services.reading(ANA) as (tx, scope):
        assert [each.text for each in memories.of_room(tx, scope.room, KeySentence)] == ["fui ao mercado"]


@pytest.mark.parametrize("removal", ["erase_user", "forget"])
def test_an_export_brings_nothing_back_in_another_wording_or_time_zone(chat, removal):
    import_lines(chat, [HELLO, HERS], timezone="UTC")
    if removal == "erase_user":
        chat.erase_user("ana", hub="default")
    else:
        chat.forget(ANA_IN_GROUP, matching="endometriose")
    import_lines(chat, [HELLO, HERS.replace("2019", "2018 <Mensagem editada>")], timezone="UTC")
    for zone in ("Asia/Kathmandu", "America/Manaus"):
        import_lines(chat, [HERS, "16/02/2026 09:30 - Rui: Comprei uma bicicleta"], timezone=zone)
    assert "Comprei uma bicicleta" in said_by(chat, RUI_IN_GROUP)
    assert not holds(chat, "endometri")


def test_an_import_under_way_stores_no_more_of_someone_who_is_erased(chat, monkeypatch, clock):
    monkeypatch.setattr("akira.importers.lines.BATCH", 2)
    lines = [f"15/02/2026 21:0{n} - {'Rui: bom dia' if n < 4 else 'Ana: o xilofone'} {n}" for n in range(8)]
    import_lines(chat, lines, progress=lambda done, total: done == 2 and chat.erase_user("ana", hub="default"))
    assert len(said_by(chat, RUI_IN_GROUP)) == 4

    clock.advance(days=30)
    import_lines(chat, [*lines, "20/03/2026 10:00 - Ana: voltei"])
    assert said_by(chat, RUI_IN_GROUP, "ana") == ["voltei"]


@pytest.mark.parametrize("deliver", ["process_message", "listen", "prepare"])
def test_an_edit_that_arrives_first_is_what_is_stored(chat, deliver):
    chat.edit_message(RUI_IN_GROUP, "m1", "Moro na Lua")
    chat.edit_message(ANA_IN_GROUP, "m1", "Moro no Namibe")
    getattr(chat, deliver)(ANA_IN_GROUP, Message("Moro em Benguela", id="m1", metadata={"body": "Moro em Benguela"}))
    assert said_by(chat, ANA_IN_GROUP) == fact_texts(chat, ANA_IN_GROUP) == ["Moro no Namibe"]
    assert not holds(chat, "benguel")


@pytest.mark.parametrize("end", ["delete", "forget", "erase", "wait"])
def test_an_edit_whose_message_never_came_can_be_removed(chat, clock, end):
    chat.edit_message(ANA, "m1", "Moro no Namibe")
    assert holds(chat, "namib")
    {
        "delete": lambda: chat.delete_message(ANA, "m1"),
        "forget": lambda: chat.forget(ANA, matching="Namibe"),
        "erase": lambda: chat.erase_user("ana", hub="default"),
        "wait": lambda: clock.advance(days=8),
    }[end]()
    chat.flush()
    assert not holds(chat, "namib")
    assert chat.listen(ANA, Message("Moro em Benguela", id="m1")) is None


def test_a_message_from_the_future_is_filed_under_the_present_and_only_once(chat, clock):
    chat.listen(ANA_IN_GROUP, Message("fotografia", sent_at=clock.now + timedelta(days=1000)))
    for _ in range(2):
        import_lines(chat, ["15/02/2031 21:04 - Rui: relógio errado"])
    chat.listen(ANA_IN_GROUP, "agora")
    assert said_by(chat, ANA_IN_GROUP) == ["fotografia", "relógio errado", "agora"]


def test_reading_or_removing_in_an_unknown_hub_makes_no_database(open_chat):
    chat, who = open_chat(database_per_hub=True), Conversation(user="ana", hub="typo")
    assert chat.history(who) == chat.facts(who) == chat.recall(who, "x") == chat.conversations(hub="typo") == []
    assert chat.export_user("ana", hub="typo")["messages"] == []
    assert not any([chat.forget(who, matching="x"), chat.erase_user("ana", hub="typo"), chat.erase_hub("typo")])
    chat.end_session(who)
    assert len(chat.engine.all_services()) == 1
