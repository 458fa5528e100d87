"""Loads files, folders and data into a hub's knowledge: all of a source, or none of it."""

import hashlib
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from akira.language.terms import analyser
from akira.memory.knowledge import entities, library, passages, trees
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.inputs import check_id, storable
from akira.state.reports import DocumentInfo, Entity, KnowledgeReport, Progress
from akira.storage import documents
from akira.storage.documents import ENTITIES, Document, Passage

MOST_BYTES = 20_000_000
MOST_FILES = 2000
DOCUMENTS = (".txt", ".md", ".markdown", ".csv", ".tsv", ".xlsx", ".docx", ".pdf")
TREES = (".json", ".yaml", ".yml")
SAVE_AS = {".xls": ".xlsx", ".ods": ".xlsx", ".numbers": ".xlsx"} | dict.fromkeys(
    (".doc", ".odt", ".rtf", ".pages"), ".docx"
)
STEPS_A_FILE = 100


class File(NamedTuple):
    """A file that is not on this machine's disk, such as an upload."""

    name: str
    content: bytes


Source: TypeAlias = str | PathLike[str] | File | Mapping[str, Any] | Sequence[Any]


def load(
    services: Services, hub: str, source: Source, *, replace: bool, progress: Progress | None = None
) -> KnowledgeReport:
    """With `replace`, what the source does not have goes, of each kind that it has: entities, or documents."""
    batch = _batch(services, hub)
    if isinstance(source, File):
        batch.read_all([(check_id("name", source.name), source)], progress)
    elif isinstance(source, str | PathLike):
        batch.read_all(batch.files_in(Path(source)), progress)
    elif isinstance(source, Mapping | list | tuple):
        with _naming("source"):
            batch.entities = entities.entities_in(trees.checked(source))
    else:
        raise InputError(f"source: must be a path, a mapping or a list, not {type(source).__name__}")
    going = set(batch.stored) - batch.names if replace and batch.names else set()
    return _store(services, hub, batch, going, replace_entities=replace)


def load_described(services: Services, hub: str) -> None:
    """Load the `documents` of the hub's description. One that has left them goes, so that no old price list stays."""
    batch = _batch(services, hub, is_described=True)
    batch.read_all([each for path in services.settings.hubs[hub].documents for each in batch.files_in(path)], None)
    going = {name for name, each in batch.stored.items() if each.is_described} - batch.names
    if going or batch.cut or batch.entities:
        _store(services, hub, batch, going)


def listed(services: Services, hub: str) -> list[DocumentInfo]:
    with services.db.read() as tx:
        found = documents.listed(tx, hub)
    return [DocumentInfo(name=each.name, loaded_at=each.loaded_at, passages=each.passages) for each in found]


def remove(services: Services, hub: str, name: str) -> KnowledgeReport:
    batch = _batch(services, hub)
    if name not in batch.stored:
        raise InputError("name: the hub has no such document; `akira knowledge list` shows their names")
    return _store(services, hub, batch, {name})


class Batch:
    """What a source holds, read and checked before anything is stored."""

    def __init__(self, stored: Mapping[str, Document], now: datetime, *, is_described: bool = False) -> None:
        self.stored, self._now, self._is_described = stored, now, is_described
        self.names: set[str] = set()
        self.cut: dict[str, tuple[Document, list[Passage]]] = {}
        """The documents that are new or have changed."""
        self.entities: dict[str, Entity] = {}
        self.skipped: list[str] = []

    def files_in(self, path: Path) -> list[tuple[str, Path]]:
        """Each with its name: its path from the folder that was given, or else its own."""
        with _naming(path):
            if not path.is_dir():
                return [(path.name, path)]
            inside = ((each.relative_to(path), each) for each in path.rglob("*") if each.is_file())
            shown = [
                (name, each) for name, each in inside if not any(part.startswith((".", "~$")) for part in name.parts)
            ]
            files = sorted((name.as_posix(), each) for name, each in shown if name.suffix.lower() in DOCUMENTS + TREES)
            self.skipped += sorted({name.as_posix() for name, _ in shown} - dict(files).keys())
            if not 0 < len(files) <= MOST_FILES:
                raise InputError(
                    f"must hold from 1 to {MOST_FILES:,} files of these kinds: {' '.join(DOCUMENTS + TREES)}"
                )
        return files

    def read_all(self, files: Sequence[tuple[str, Path | File]], progress: Progress | None) -> None:
        for number, (name, file) in enumerate(files):

            def advance(share: float, done: int = number) -> None:
                if progress:
                    progress(int((done + share) * STEPS_A_FILE), len(files) * STEPS_A_FILE)

            with _naming(file if isinstance(file, Path) else name):
                content = file.content if isinstance(file, File) else _content(file)
                self._read(unicodedata.normalize("NFC", storable(name)), content, advance)
            advance(1)

    def _read(self, name: str, content: bytes, advance: Callable[[float], None]) -> None:
        ending = Path(name).suffix.lower()
        if len(content) > MOST_BYTES:
            raise InputError(f"is over {MOST_BYTES // 1_000_000} MB; split it")
        if ending in SAVE_AS:
            raise InputError(f"this format cannot be read; save it as {SAVE_AS[ending]}")
        if ending not in DOCUMENTS:
            self.entities |= entities.entities_in(trees.read(content, is_json=ending == ".json"))
            return
        if name in self.names:
            raise InputError("another of the hub's documents has the same name")
        self.names.add(name)
        old, digest = self.stored.get(name), hashlib.sha256(content).hexdigest()
        if old and old.digest == digest and old.is_described >= self._is_described:
            return
        from akira.memory.knowledge import readers  # a bot whose documents have not changed needs no parser

        cut, title = passages.cut(readers.read(name, content, advance))
        if not cut:
            raise InputError("holds no text")
        size = sum(len(each.heading) + len(each.text) for each in cut)
        is_described = self._is_described or bool(old and old.is_described)
        self.cut[name] = Document(name, title, self._now, digest, len(cut), size, is_described), cut


def _batch(services: Services, hub: str, *, is_described: bool = False) -> Batch:
    with services.db.read() as tx:
        return Batch({each.name: each for each in documents.listed(tx, hub)}, services.now(), is_described=is_described)


def _store(
    services: Services, hub: str, batch: Batch, going: Collection[str], *, replace_entities: bool = False
) -> KnowledgeReport:
    with services.db.read() as tx:
        language = services.profile(tx, hub, None).language
    wanted = {name: list[Passage]() for name in going} | {name: cut for name, (_, cut) in batch.cut.items()}
    analysed = {each: passages.terms_of(each, analyser(language)) for cut in wanted.values() for each in cut}
    unread = sum(batch.stored[name].passages for name in batch.names - batch.cut.keys())
    report = KnowledgeReport(unchanged=unread, documents=tuple(sorted(batch.names)), skipped=tuple(batch.skipped))
    with services.db.write(alone=True) as tx:
        if batch.entities:
            report += entities.store(tx, hub, batch.entities, replace=replace_entities)
            wanted[ENTITIES] = library.of_entities(tx, hub)
        for name in going:
            documents.remove(tx, hub, name)
        for document, _ in batch.cut.values():
            documents.save(tx, hub, document)
        is_same_language = services.profile(tx, hub, None).language == language
        counts = library.change(services, tx, hub, wanted, analysed if is_same_language else None)
    counts.pop(ENTITIES, None)
    for name, (gained, lost) in counts.items():
        updated, unchanged = min(gained, lost), len(wanted[name]) - gained
        report += KnowledgeReport(added=gained - updated, updated=updated, unchanged=unchanged, removed=lost - updated)
    return report


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


@contextmanager
def _naming(source: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{source}: cannot be read: {getattr(error, 'strerror', error)}") from None
