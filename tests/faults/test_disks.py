import shutil
from pathlib import Path

import pytest

from akira import StorageError
from tests.support import disks, load

pytestmark = pytest.mark.sqlite_only

ANA = disks.ANA
PAGE = 4096


def in_own_process(work, *arguments):
    with load.processes() as pool:
        return pool.submit(work, *arguments).result()


def assert_holds_turns(database, count):
    with load.open_bot(database) as chat:
        expected = [text for n in range(count) for text in (load.numbered(f"n{n}").text, f"eco-n{n}")]
        assert [each.text for each in chat.history(ANA, limit=1000)] == expected
        with chat.engine.services("default").db.read() as tx:
            assert tx.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


@pytest.fixture
def used(database):
    with load.open_bot(database) as chat:
        chat.process_message(ANA, load.numbered("n0"))
    return database


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_message_can_be_sent_again(database):
    errors, sent = in_own_process(disks.fill_up_and_recover, database, 8)
    assert set(errors) == {f"{database}: the disk failed or is full"}
    assert_holds_turns(database, sent)


def test_a_read_only_file_is_named_and_works_again_once_it_is_writable(used):
    assert "read-only" in in_own_process(disks.turn_read_only_and_recover, used)
    assert_holds_turns(used, 2)


@pytest.mark.parametrize("name", ["akira.db", "."])
def test_a_read_only_file_or_folder_is_refused_and_gets_no_side_files(used, tmp_path, name):
    with pytest.raises(StorageError, match="read-only"):
        in_own_process(disks.open_read_only, used, tmp_path / name)
    assert not Path(f"{used}-wal").exists()
    assert_holds_turns(used, 1)


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 500, lambda data: data[: len(data) // 3]])
def test_a_corrupt_file_is_refused_untouched(used, damage):
    Path(used).write_bytes(damaged := damage(Path(used).read_bytes()))
    with pytest.raises(StorageError, match="corrupt"):
        load.open_bot(used)
    assert Path(used).read_bytes() == damaged


def test_damage_under_a_running_bot_is_named_and_it_goes_on_once_the_file_is_whole(used):
    shutil.copy(used, "whole.db")
    with load.open_bot(used) as chat:
        with chat.engine.services("default").db.read() as tx:
            root = tx.exec_driver_sql("SELECT rootpage FROM sqlite_master WHERE name = 'messages'").scalar()
        with Path(used).open("r+b") as file:
            file.seek((root - 1) * PAGE)
            file.write(b"\xff" * PAGE)
        assert "corrupt; restore a backup" in disks.failure_of(chat, "n1")
        with Path(used).open("r+b") as file:
            file.write(Path("whole.db").read_bytes())
        chat.process_message(ANA, load.numbered("n1"))
    assert_holds_turns(used, 2)
