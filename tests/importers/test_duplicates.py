from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from akira import Conversation, Message
from akira.importers import lines

TEN = datetime(2024, 3, 15, 10, tzinfo=UTC)
ANA, RUI = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
IDS = {"Ana": "ana", "Rui": "rui"}


def at(minute, line):
    return f"15/03/2024 10:{minute:02} - {line}"


def said(messages):
    return [f"{message.name}: {message.text}" for message in messages]


@pytest.fixture(autouse=True, params=[1, 500], ids=["tiny batches", "one batch"])
def _batch_size(request, monkeypatch):
    monkeypatch.setattr(lines, "BATCH", request.param)


def test_a_newer_export_adds_only_what_is_new_and_equal_lines_all_stay(chat, file, room):
    old = [at(0, "Ana: vamos?"), at(1, "Rui: ok"), at(1, "Rui: ok"), at(1, "Rui: <Mídia oculta>")]
    assert chat.import_chat(file(*old), group="g").messages == 4
    report = chat.import_chat(file(*old[1:], at(1, "Rui: ok"), at(2, "Ana: boa")), group="g")
    assert (report.messages, report.duplicates) == (2, 3)
    assert said(room()).count("Rui: ok") == 3


def test_an_import_that_overlaps_live_messages_stores_each_once_and_sends_no_reply(chat, model, read):
    chat.listen(RUI, Message("ok", id="w1", name="Rui", sent_at=TEN + timedelta(seconds=40)))
    messages = read(at(0, "Ana: ok"), at(0, "Rui: ok"), at(1, "Ana: Akira, estás aí?"))
    chat.flush()
    assert said(messages) == ["Ana: ok", "Rui: ok", "Ana: Akira, estás aí?"]
    assert not model.prompts


def test_a_live_message_stored_just_past_the_minute_is_the_same_one(chat, read):
    chat.listen(ANA, Message("cheguei", sent_at=TEN + timedelta(seconds=61)))
    chat.listen(ANA, Message("ok", sent_at=TEN + timedelta(seconds=100)))
    assert [m.text for m in read(at(0, "Ana: cheguei"), at(0, "Ana: ok"))] == ["ok", "cheguei", "ok"]


def test_another_phones_export_matches_despite_seconds_and_other_names(read):
    read(at(0, "Mãe: olá"), at(0, "Mãe: <Mídia oculta>"))
    messages = read("[15/03/24, 10:00:41] Rosa: olá", "\u200e[15/03/24, 10:00:50] Rosa: \u200eimage omitted")
    assert said(messages) == ["Mãe: olá", "Mãe: "]


def test_seconds_or_ids_tell_equal_lines_of_two_files_apart(read):
    read("[15/03/24, 10:00:05] Ana: ok")
    assert len(read("[15/03/24, 10:00:50] Ana: ok")) == 2
    read({"id": "a", "user": "rui", "text": "sim", "sent_at": "2024-03-15T10:05:01"})
    assert len(read({"id": "b", "user": "rui", "text": "sim", "sent_at": "2024-03-15T10:05:02"})) == 4


def test_a_file_out_of_order_keeps_equal_lines_and_is_recognised_again(read):
    shuffled = [at(0, "Ana: ok"), at(20, "Ana: a"), at(30, "Ana: b"), at(0, "Ana: ok")]
    assert len(read(*shuffled)) == len(read(*shuffled)) == 4


def test_an_id_is_stored_once_unless_it_is_plainly_another_messages(chat, file, read):
    record = {"id": "1", "user": "ana", "text": "olá", "sent_at": "2024-03-15T10:00:00"}
    assert chat.import_chat(file(record, record, record), group="g", dry_run=True).messages == 1
    assert len(read(record, record, record)) == 1
    other = record | {"text": "adeus", "sent_at": "2024-05-01T10:00:00"}
    assert len(read(other)) == len(read(other)) == 2


def test_what_was_deleted_or_erased_does_not_come_back(chat, read):
    export = [at(0, "Ana: ok"), at(0, "Rui: ok"), at(1, "Rui: segredo"), at(2, "Rui: fica")]
    messages = read(*export, names=IDS)
    chat.delete_message(RUI, messages[2].id)
    chat.erase_user("ana", hub="default")
    assert said(read(*export, names=IDS)) == ["Rui: ok", "Rui: fica"]


@pytest.mark.sqlite_only
def test_importing_again_does_not_bring_back_an_erased_persons_id(chat, read, database):
    export = [at(0, "Quitéria: olá"), at(1, "Rui: viva")]
    read(*export, names={"Quitéria": "244911222333"})
    chat.erase_user("244911222333", hub="default")
    assert said(read(*export, names={"Quitéria": "244911222333"})) == ["Rui: viva"]
    chat.shutdown()
    assert b"244911222333" not in Path(database).read_bytes()


def test_a_deletion_that_came_before_the_import_holds(chat, read):
    chat.delete_message(ANA, "1")
    assert read({"id": "1", "user": "ana", "text": "olá", "sent_at": "2024-03-15T10:00:00"}) == []


def test_a_line_edited_since_the_last_export_replaces_its_message(chat, read):
    old = [at(0, "Ana: moro em Luanda"), at(0, "Ana: e tu?")]
    new = [at(0, "Ana: moro em Benguela <Mensagem editada>"), old[1]]
    read(*old, names=IDS)
    for export in (new, old, new):
        assert said(read(*export, names=IDS)) == ["Ana: moro em Benguela", "Ana: e tu?"]
    assert ["Benguela" in fact.text for fact in chat.facts(ANA)] == [True]


def test_an_import_does_not_undo_a_later_edit(chat, read):
    export = {
        "type": "private_supergroup",
        "messages": [{"id": 1, "date": "2024-03-15T10:00:00", "edited": "", "from_id": "ana", "text": "às 15h"}],
    }
    read(export)
    chat.edit_message(ANA, "1", "às 16h")
    assert [message.text for message in read(export)] == ["às 16h"]
