import pytest

from akira import ChatManager, StorageError
from akira.storage.sqlite import version_warning


def test_a_sqlite_without_returning_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"SQLite 3\.34\.1; Akira needs 3\.35"):
        ChatManager(database=str(tmp_path / "old.db"), model="none")
    assert not (tmp_path / "old.db").exists()


@pytest.mark.parametrize(
    ("version", "warns"),
    [((3, 40, 1), True), ((3, 44, 5), True), ((3, 44, 6), False), ((3, 51, 2), True), ((3, 51, 3), False)],
)
def test_versions_with_the_wal_reset_bug_get_a_warning(monkeypatch, version, warns):
    monkeypatch.setattr("sqlite3.sqlite_version_info", version)
    assert (version_warning() is not None) == warns
