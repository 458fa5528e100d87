import stat
import threading

import pytest

from akira import ChatManager, Conversation, InputError, StorageError

pytestmark = pytest.mark.sqlite_only
ANA = Conversation(user="ana")


def test_a_backup_taken_while_messages_arrive_is_a_working_database(chat, tmp_path):
    chat.process_message(ANA, "Moro em Benguela")
    writer = threading.Thread(target=lambda: [chat.listen(ANA, f"mensagem {number}") for number in range(50)])
    writer.start()
    chat.backup(tmp_path / "copy.db")
    writer.join()
    with ChatManager(database=str(tmp_path / "copy.db"), model="none") as copy:
        texts = [each.text for each in copy.history(ANA)][2:]
        assert texts == [f"mensagem {number}" for number in range(len(texts))]
        assert copy.recall(ANA, "Benguela")
    assert len(chat.history(ANA)) == 52


def test_the_database_and_its_backup_are_readable_by_their_owner_only(chat, tmp_path):
    chat.process_message(ANA, "olá")
    chat.backup(tmp_path / "copy.db")
    path = chat.engine.services("default").db.path
    files = [tmp_path / "copy.db", path, *(path.with_name(path.name + side) for side in ("-wal", "-shm"))]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_a_backup_overwrites_nothing_and_names_a_bad_folder(chat, tmp_path):
    (tmp_path / "copy.db").write_text("precious")
    with pytest.raises(InputError, match="exists already"):
        chat.backup(tmp_path / "copy.db")
    assert (tmp_path / "copy.db").read_text() == "precious"
    with pytest.raises(StorageError, match="nowhere"):
        chat.backup(tmp_path / "nowhere" / "copy.db")
