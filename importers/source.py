"""The text of an export, as a file or inside a zip, and a walk through a JSON document of any size."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO, Any

import ijson

from akira.importers import records
from akira.importers.records import MIB
from akira.state.errors import InputError
from akira.state.inputs import encoding_of

CHUNK = 65_536
SAMPLE = MIB
"""The encoding is told from this much of the file, so that memory does not grow with its size."""

_UNDECODED = re.compile("[\udc80-\udcff]")
_USUAL_MEMBER = re.compile(r"^_chat\.txt$|^result\.json$|whatsapp.*\.txt$", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


class Source:
    """Text that can be read from its start any number of times, though by one reader at a time."""

    def __init__(self, stream: IO[bytes], saved_at: datetime) -> None:
        self.saved_at = saved_at
        self._stream = stream
        self._encoding = encoding_of(_sample(stream))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line, numbered and without its ending."""
        for number, line in self._pieces(lambda text: text.readline(records.MAX_LINE + 1)):
            if len(line := line.removesuffix("\n")) > records.MAX_LINE:
                raise InputError(f"line {number} is longer than the limit of {records.MAX_LINE:,} characters")
            yield number, line

    def chunks(self) -> Iterator[str]:
        return (chunk for _, chunk in self._pieces(lambda text: text.read(CHUNK)))

    def _pieces(self, read: Callable[[IO[str]], str]) -> Iterator[tuple[int, str]]:
        self._stream.seek(0)
        text = io.TextIOWrapper(_Borrowed(self._stream), self._encoding, errors="surrogateescape")
        number = 1
        try:
            while piece := read(text):
                if not piece.isascii() and (bad := _UNDECODED.search(piece)):
                    raise self._undecodable(number + piece.count("\n", 0, bad.start()))
                yield number, piece
                number += piece.count("\n")
        except UnicodeError:
            raise self._undecodable(number) from None

    def _undecodable(self, number: int) -> InputError:
        encoding = self._encoding.upper().removesuffix("-SIG")
        return InputError(
            f"line {number} is not {encoding} text: if the file is a chat and not binary, save it again as UTF-8"
        )


def _sample(stream: IO[bytes]) -> bytes:
    """The start of the file, up to the end of a character: half of one would pass for another encoding."""
    sample = bytearray(stream.read(SAMPLE))
    while not sample[-1:].isascii() and len(sample) < SAMPLE + CHUNK and (more := stream.read(4)):
        sample += more
    return bytes(sample)


class _Borrowed(io.RawIOBase):
    """A stream that stays open when its wrapper is dropped."""

    name = "export"

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size)


class _Archive(io.BufferedReader):
    """`zipfile` takes the list of files in one read and has no limit for it."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > records.MAX_ARCHIVE_LISTING:
            raise InputError("the zip holds too many files: unzip it and import the chat's text file")
        return super().read(size)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Trouble with reading it, at any time, is an InputError."""
    try:
        with ExitStack() as stack:
            yield Source(_open(path, stack), datetime.fromtimestamp(max(path.stat().st_mtime, 0), UTC))
    except _DAMAGE:
        raise InputError("the zip is damaged or incomplete: export the chat again") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _open(path: Path, stack: ExitStack) -> IO[bytes]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a folder, a pipe or a device: name the export's .txt, .zip or .json file")
    file = stack.enter_context(_Archive(io.FileIO(path)))
    if not file.peek(4).startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _check_size("the file", status.st_size, records.MAX_BYTES)
        return file
    _check_size("the zip", status.st_size, records.MAX_ARCHIVE_BYTES)
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        return stack.enter_context(archive.open(_checked(_chat_in(archive))))
    except ValueError as error:  # a name that is not text, an offset before the start
        raise zipfile.BadZipFile from error


def _chat_in(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """The chat's text, among the documents that people sent in it."""
    names = {member: PurePosixPath(member.filename).name for member in archive.infolist()}
    texts = [m for m, name in names.items() if name.lower().endswith((".txt", ".json", ".jsonl")) and name[0] != "."]
    found = (
        [member for member in texts if names[member] == "_chat.txt"]
        or [member for member in texts if _USUAL_MEMBER.search(names[member][:256])]
        or texts
    )
    if not found:
        raise InputError("the zip holds no chat: there is no .txt, .json or .jsonl file in it")
    if len(found) > 1:
        raise InputError(f"{len(found)} files in the zip could be the chat: unzip it and import the right one")
    return found[0]


def _checked(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """`zipfile` reads no further than the size that a member declares, so that size can be trusted."""
    if member.flag_bits & 1:
        raise InputError("the zip has a password: unzip it and import the chat's text file")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("the zip is compressed in a way that no phone uses: unzip it and import the chat's text file")
    _check_size("unpacked, the chat", member.file_size, records.MAX_BYTES)
    if member.file_size > max(records.PACKING_CHECKED_FROM, member.compress_size * records.MAX_PACKING):
        raise InputError(f"unpacked, the chat is over the limit of {records.MAX_PACKING} times its size in the zip")
    return member


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is {size / MIB:,.0f} MiB, over the size limit of {limit // MIB:,} MiB")


TOO_DEEP = f"the JSON is nested deeper than the limit of {records.MAX_NESTING} levels"
_STEP = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonStream:
    """Always stands at one value, which the caller enters (`members`, `items`), takes (`value`) or passes (`skip`)."""

    def __init__(self, source: Source) -> None:
        self._chunks = source.chunks()
        self._in_hand = 0
        self._line = 1
        self._events = self._parse()
        self._event, self._scalar = next(self._events)

    @property
    def at_scalar(self) -> bool:
        return self._event not in _STEP

    @property
    def at_array(self) -> bool:
        return bool(self._event == "start_array")

    def members(self) -> Iterator[str]:
        """Stands at each member of this object in turn. Anything but an object has none."""
        if self._event != "start_map":
            self.skip()
            return
        while self._advance() != "end_map":
            key = self._scalar
            self._advance()
            yield key

    def items(self) -> Iterator[int]:
        """Stands at each item of this array in turn, counting from 1. Anything but an array has none."""
        if not self.at_array:
            self.skip()
            return
        number = 0
        while self._advance() != "end_array":
            yield (number := number + 1)

    def value(self) -> Any:
        if self.at_scalar:
            return self._scalar
        builder = ijson.ObjectBuilder()
        for event, scalar in self._through():
            builder.event(event, scalar)
        return builder.value

    def skip(self) -> None:
        for _ in self._through():
            self._in_hand = 0

    def finish(self) -> None:
        """Checks that nothing follows the document."""
        next(self._events, None)

    def read(self, size: int) -> bytes:
        """For the parser, which first asks for nothing, to see whether it will be given bytes."""
        chunk = next(self._chunks, "") if size else ""
        self._line += chunk.count("\n")
        self._in_hand += len(chunk)
        if self._in_hand > records.MAX_LINE + CHUNK:
            raise InputError(
                f"a value near line {self._line} is longer than the limit of {records.MAX_LINE:,} characters"
            )
        return chunk.encode()

    def _advance(self) -> str:
        self._in_hand = 0
        self._event, self._scalar = next(self._events)
        return self._event

    def _through(self) -> Iterator[tuple[str, Any]]:
        """The events of this value."""
        yield self._event, self._scalar
        depth = _STEP.get(self._event, 0)
        while depth:
            event = next(self._events)
            if step := _STEP.get(event[0]):
                depth += step
                if depth > records.MAX_NESTING:
                    raise InputError(TOO_DEEP)
            yield event

    def _parse(self) -> Iterator[tuple[str, Any]]:
        try:
            yield from ijson.basic_parse(self, use_float=True)
        except (ijson.JSONError, UnicodeError) as error:
            # Only the first line of the parser's report: the others quote the file.
            report = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            reason = "a broken escape" if isinstance(error, UnicodeError) else report.partition("\n")[0].rstrip(".")
            raise InputError(f"the JSON is damaged or cut short, at or before line {self._line} ({reason})") from None
