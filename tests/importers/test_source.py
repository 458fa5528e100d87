import io
import zipfile

import pytest

from akira import InputError
from akira.importers import records, source

LINE = "15/03/2024 10:00 - Ana: olá\n"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("name", ["_chat.txt", "Conversa do WhatsApp com Ana.txt"])
def test_a_zip_is_read_without_opening_its_media(read, monkeypatch, name):
    packed = zipped({"IMG-1.jpg": b"\xff\xd8", "lista.txt": "pão", f"__MACOSX/._{name}": b"\0", name: LINE})
    opened, real_open = [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda self, m: opened.append(m.filename) or real_open(self, m))
    assert [message.text for message in read(packed)] == ["olá"]
    assert opened == [name]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("sample", [28, 56, 60, 88, records.MIB])
def test_where_the_sample_of_a_file_ends_does_not_change_its_text(file, monkeypatch, encoding, sample):
    monkeypatch.setattr(source, "SAMPLE", sample)
    with source.open_source(file(*[f"é {LINE.strip()}"] * 3, encoding=encoding)) as opened:
        assert "".join(opened.chunks()) == f"é {LINE}" * 3


REFUSED = {
    "empty": (b"", "empty"),
    "prose": (b"Era uma vez\num gato.\n", "not a chat"),
    "log": (b"2024-03-15 10:00:00 - server - listening\n", "not a chat"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
    "html": (b"<!DOCTYPE html><html>", "Machine-readable JSON"),
    "other json": (b'{\n"name": "package"\n}', "not a chat"),
    "array": (b'[{"text": "x"}]', "message 1: sent_at"),
    "empty array": (b"[]", "no list of messages"),
    "windows-1252": (LINE.encode() + LINE.encode("cp1252"), "line 2 is not UTF-8"),
    "long line": (LINE.encode() + b"a" * 1_000_001, "line 2 is longer"),
    "long message": (LINE.encode() + b"a\n" * 40_000, "line 1: the message is longer"),
    "long value": (b'{"messages": [{"text": "' + b"a" * 1_200_000 + b'"}]}', "longer than the limit"),
    "deep document": (b'{"messages": ' + b"[" * 100_000, "nested"),
    "deep record": (b'{"a": 1}\n{"a": ' + b"[" * 40 + b"]" * 40 + b"}", "line 2: the JSON is nested"),
    "cut json": (b'{"messages": [{"from": "Ana", "date_unixtime": "1710504000", "text": "a"}, {"fr', "cut short"),
    "cut zip": (zipped({"_chat.txt": LINE})[:-30], "damaged"),
    "zip of photos": (zipped({"a.jpg": "x"}), "no chat"),
    "zip of texts": (zipped({"a.txt": LINE, "b.txt": LINE}), "could be the chat"),
    "zip bomb": (zipped({"_chat.txt": b"\n" * 17 * records.MIB}), "200 times"),
    "unknown clock": ((LINE + "15/03/2024 3:00 xyz - Ana: olá\n" * 3).encode(), "line 2: the time cannot be read"),
    "joined exports": ((LINE + "[16/03/24, 10:00:00] Ana: olá\n" * 30).encode(), "another way"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refused_file_names_the_cause_and_changes_nothing(chat, read, case):
    content, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause):
        read(content)
    assert chat.conversations(hub="default") == []


@pytest.mark.parametrize("content", [LINE.encode() * 9, zipped({"_chat.txt": LINE * 90})], ids=["text", "zip"])
def test_size_is_limited_packed_or_not(read, monkeypatch, content):
    monkeypatch.setattr(records, "MAX_BYTES", 200)
    with pytest.raises(InputError, match="size limit"):
        read(content)


def test_a_missing_file_or_a_folder_is_named(chat, tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*nada"):
        chat.import_chat(tmp_path / "nada", group="g")
    with pytest.raises(InputError, match="folder"):
        chat.import_chat(tmp_path, group="g")
