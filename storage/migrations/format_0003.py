"""Moves facts, card lines, notes, corrections, episodes' accounts and key sentences into the one store.

It runs in the upgrade's single transaction, so an interruption leaves the old format as it was.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Any

import sqlalchemy as sa
from alembic import op

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.BigInteger()
ROWS_AT_ONCE = 2000
BLOCK = 10**12
FACTS, CARD, NOTES, NEW = (number * BLOCK for number in range(4))
"""An id is its key modulo BLOCK, so each old table keeps its numbers in a block of its own."""
OLD_TABLES = (
    *("facts", "fact_statements", "fact_terms", "card_lines", "corrections"),
    *("notes", "note_sources", "note_terms", "episode_terms", "vectors"),
)
BLANK: dict[str, Any] = {
    **dict.fromkeys(("kind", "slot", "sense", "text"), ""),
    **dict.fromkeys(("first_said_at", "used_at", "replaced_by", "replaced_at", "vector")),
    "person": 0,
    "member": 0,
    "origin": "rule",
    "weight": 0,
    "pinned": False,
    "details": {},
}

Row = Mapping[Any, Any]


def move_to_one_store() -> None:
    mover = _Mover(*_create_tables())
    for step in (mover.facts, mover.card, mover.notes, mover.corrections, mover.accounts, mover.digests):
        step()
        mover.flush()
    mover.finish()
    op.execute("INSERT INTO message_vectors SELECT room, item, vector FROM vectors WHERE kind = 'message'")
    op.alter_column("offers", "facts", new_column_name="memories")
    op.add_column("episodes", sa.Column("summarised", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE episodes SET summarised = account IS NOT NULL")
    op.drop_index("ix_episodes_unsummarised", "episodes")
    op.drop_column("episodes", "account")
    waiting = sa.text("NOT summarised")
    op.create_index("ix_episodes_unsummarised", "episodes", ["room"], sqlite_where=waiting, postgresql_where=waiting)
    for table in OLD_TABLES:
        op.drop_table(table)


class _Mover:
    def __init__(self, *tables: sa.Table) -> None:
        self._connection = op.get_bind()
        self._is_sqlite = self._connection.dialect.name == "sqlite"
        self._secret = self._connection.scalar(sa.text("SELECT value FROM secrets WHERE name = 'marks'"))
        self._waiting: dict[sa.Table, list[Row]] = {table: [] for table in tables}
        self._items, self._sources, self._terms = self._waiting.values()
        # Past every number ever given, so that a removed item's id never comes to mean another.
        self._last_given = max(map(self._last_key, ("facts", "card_lines", "notes")))
        self._keys = count(NEW + self._last_given + 1)

    def facts(self) -> None:
        for row in self._rows(_with_vector("facts", "fact")):
            self._item(
                row,
                "fact",
                key=FACTS + row["key"],
                **_only(row, "person slot sense text origin first_said_at used_at vector"),
                replaced_by=None if row["superseded_at"] is None else 0,
                replaced_at=row["superseded_at"],
                details={"value": row["value"], "tags": _json(row["tags"]), "permanent": bool(row["permanent"])},
            )
        denials: dict[tuple[Any, ...], int] = {}
        for row in self._rows(
            "SELECT s.*, m.text AS whole, (SELECT min(f.key) FROM facts f WHERE f.room = s.room AND f.person = s.person"
            " AND f.slot = s.slot AND f.sense = s.sense) AS fact"
            " FROM fact_statements s LEFT JOIN messages m ON m.key = s.message ORDER BY s.key"
        ):
            if row["denies"]:
                if (name := tuple(_only(row, "room person slot sense").values())) not in denials:
                    denials[name] = self._item(row, "denial", **_only(row, "person slot sense origin"))
                self._source(denials[name], row["message"], "states", said_at=row["said_at"])
            elif row["fact"]:
                wording = {**_only(row, "text value origin"), "tags": _json(row["tags"]), "adds": bool(row["adds"])}
                span = _span(row["whole"], row["text"], row["value"])
                self._source(FACTS + row["fact"], row["message"], "states", span, row["said_at"], wording)
        for row in self._rows("SELECT t.* FROM fact_terms t JOIN facts f ON f.key = t.fact"):
            self._term(FACTS + row["fact"], row["room"], row["person"], self._hash("fact", row))

    def card(self) -> None:
        for row in self._rows(
            "SELECT c.*, m.text AS whole, e.sent_at AS closed_at, e.person AS closer FROM card_lines c"
            " LEFT JOIN messages m ON m.key = c.message LEFT JOIN messages e ON e.key = c.closed_by"
        ):
            successor = None if row["closed_by"] is None else 0
            if row["closed_at"] is not None:
                successor = self._item(row, "change", person=row["closer"], said_at=row["closed_at"])
                self._source(successor, row["closed_by"], "cites")
            span = _span(row["whole"], row["text"])
            self._item(
                row,
                "card",
                key=CARD + row["key"],
                **_only(row, "person kind text origin"),
                slot=row["kind"],
                weight=_weight(row),
                replaced_by=successor,
                replaced_at=row["closed_at"],
                pinned=bool(row["for_everyone"]),
                details={"message": row["message"], "span": span, "by_bot": bool(row["by_bot"])},
            )
            self._source(CARD + row["key"], row["message"], "cites", span)
        offers = sa.table("offers", sa.column("room"), sa.column("person"), sa.column("facts", sa.JSON))
        for room, person, keys in self._connection.execute(sa.select(offers)).all():
            moved = [FACTS + key if key > 0 else CARD - key for key in keys]  # a card line's key was negated
            self._connection.execute(offers.update().filter_by(room=room, person=person).values(facts=moved))

    def notes(self) -> None:
        for row in self._rows(_with_vector("notes", "note")):
            is_note = row["kind"] != "condensed"
            self._item(
                row,
                "note" if is_note else "condensed",
                key=NOTES + row["key"],
                **_only(row, "member kind text vector" if is_note else "member text"),
                person=row["said_by"] or 0,
                origin="model",
                first_said_at=row["since"],
                replaced_by=row["replaced_by"] and NOTES + row["replaced_by"],
                pinned=bool(row["in_log"]),
                details=_only(row, "author words" if is_note else "author"),
            )
        for row in self._rows("SELECT s.* FROM note_sources s JOIN notes n ON n.key = s.note"):
            self._source(NOTES + row["note"], row["message"], "cites" if row["cited"] else "borrows")
        for row in self._rows("SELECT t.* FROM note_terms t JOIN notes n ON n.key = t.note"):
            self._term(NOTES + row["note"], row["room"], row["member"], row["term"])

    def corrections(self) -> None:
        query = "SELECT c.*, m.person, m.sent_at AS said_at FROM corrections c JOIN messages m ON m.key = c.message"
        for row in self._rows(query):
            change = self._item(row, "change", person=row["person"])
            self._source(change, row["message"], "cites")
            self._source(change, row["corrected"], "corrects")

    def accounts(self) -> None:
        keys = {}
        for row in self._rows("SELECT *, started_at AS said_at FROM episodes WHERE account IS NOT NULL ORDER BY key"):
            told = _json(row["account"])
            fields = {
                "member": row["member"],
                "slot": f"e{row['key']}",
                "kind": told["outcome"],
                "text": told["summary"],
            }
            keys[row["key"]] = self._item(row, "account", **fields, details=_only(told, "participants tags"))
        for row in self._rows("SELECT * FROM episode_terms"):
            if row["episode"] in keys:
                self._term(keys[row["episode"]], row["room"], row["member"], self._hash("account", row))

    def digests(self) -> None:
        rewrite = sa.text("UPDATE digests SET body = :body WHERE room = :room AND member = :member")
        for row in self._connection.execute(sa.text("SELECT * FROM digests")).mappings().all():
            cursor = json.loads(row["body"])
            for each in cursor.pop("sentences", ()):
                said_at = (datetime.fromisoformat(each["at"]) - datetime.fromtimestamp(0, UTC)) // timedelta.resolution
                fields = {
                    "member": row["member"],
                    "person": each.get("person", 0),
                    "text": each["text"],
                    "pinned": True,
                }
                key = self._item(
                    row,
                    "sentence",
                    **fields,
                    said_at=said_at,
                    details=_only(each, "message speaker"),
                    weight=each["weight"],
                )
                self._source(key, each["message"], "cites")
            self._connection.execute(rewrite, {**row, "body": json.dumps(cursor)})

    def flush(self) -> None:
        for table, rows in self._waiting.items():
            if rows:
                self._connection.execute(table.insert(), rows)
                rows.clear()

    def finish(self) -> None:
        """Let new items take their keys from after these. A database that never had any starts from 1."""
        last = next(self._keys) - 1
        if last == NEW:
            return
        if self._is_sqlite:
            op.execute("DELETE FROM sqlite_sequence WHERE name = 'memories'")
            op.execute(f"INSERT INTO sqlite_sequence VALUES ('memories', {last})")
        else:
            op.execute(f"SELECT setval(pg_get_serial_sequence('memories', 'key'), {last})")

    def _rows(self, query: str) -> Iterator[Row]:
        rows = iter(self._connection.execute(sa.text(query)).mappings())
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            yield from batch
            self.flush()

    def _item(self, row: Row, view: str, **fields: Any) -> int:
        key: int = fields.get("key") or next(self._keys)
        self._items.append(
            {**BLANK, "room": row["room"], "said_at": row.get("said_at"), "view": view, **fields, "key": key}
        )
        return key

    def _source(
        self, item: int, message: int | None, role: str, span: Any = None, said_at: Any = None, wording: Any = None
    ) -> None:
        self._sources.append(
            {"memory": item, "message": message, "role": role, "span": span, "said_at": said_at, "wording": wording}
        )

    def _term(self, item: int, room: int, owner: int, term: int) -> None:
        self._terms.append({"room": room, "owner": owner, "term": term, "memory": item})

    def _hash(self, view: str, row: Row) -> int:
        spelt = json.dumps([view, row["room"], row["term"]]).encode()
        return int.from_bytes(hashlib.blake2b(spelt, key=self._secret, digest_size=16).digest()[:7])

    def _last_key(self, table: str) -> int:
        if self._is_sqlite:
            query = f"SELECT seq FROM sqlite_sequence WHERE name = '{table}'"
        else:
            query = f"SELECT pg_sequence_last_value(pg_get_serial_sequence('{table}', 'key')::regclass)"
        return int(self._connection.scalar(sa.text(query)) or 0)


def _weight(line: Row) -> float:
    by_itself = line["said_at"] / 1e6 if line["kind"] in ("promise", "address") else line["confidence"]
    return float(by_itself + 1e12 * (line["origin"] == "operator"))


def _with_vector(table: str, kind: str) -> str:
    same = f"v.room = t.room AND v.kind = '{kind}' AND v.item = t.key"
    return f"SELECT t.*, v.vector FROM {table} t LEFT JOIN vectors v ON {same}"


def _only(row: Row, names: str) -> dict[str, Any]:
    return {name: row[name] for name in names.split()}


def _json(value: Any) -> Any:
    """SQLite gives a JSON column as text."""
    return json.loads(value) if isinstance(value, str) else value


def _span(message: str | None, *parts: str) -> tuple[int, int] | None:
    return next(((at, at + len(part)) for part in parts if part and (at := (message or "").find(part)) >= 0), None)


def _columns(kind: Any, names: str, *, nullable: bool = False) -> Iterable[sa.Column[Any]]:
    return (sa.Column(name, kind, nullable=nullable) for name in names.split())


def _create_tables() -> tuple[sa.Table, sa.Table, sa.Table]:
    def of_item(table: str) -> sa.ForeignKeyConstraint:
        return sa.ForeignKeyConstraint(["memory"], ["memories.key"], name=f"fk_{table}_memory", ondelete="CASCADE")

    items = op.create_table(
        "memories",
        *_columns(KEY, "key room person member"),
        *_columns(sa.Text(), "view kind slot sense text origin"),
        *_columns(MOMENT, "said_at"),
        *_columns(MOMENT, "first_said_at used_at replaced_at", nullable=True),
        sa.Column("replaced_by", KEY),
        sa.Column("weight", sa.Float(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("vector", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("key", name="pk_memories"),
        sqlite_autoincrement=True,
    )
    sources = op.create_table(
        "memory_sources",
        *_columns(KEY, "key memory"),
        sa.Column("message", KEY),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("said_at", MOMENT),
        *_columns(sa.JSON(none_as_null=True), "span wording", nullable=True),
        sa.PrimaryKeyConstraint("key", name="pk_memory_sources"),
        of_item("memory_sources"),
    )
    terms = op.create_table(
        "memory_terms",
        *_columns(KEY, "room owner memory"),
        sa.Column("term", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("room", "owner", "term", "memory", name="pk_memory_terms"),
        of_item("memory_terms"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "message_vectors",
        *_columns(KEY, "room message"),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("room", "message", name="pk_message_vectors"),
    )
    for table, names in (
        ("memories", "room view person slot weight"),
        ("memories", "room view member said_at"),
        ("memories", "room member pinned said_at"),
        ("memory_sources", "message"),
        ("memory_sources", "memory said_at"),
        ("memory_terms", "memory"),
    ):
        op.create_index(f"ix_{table}_{names.replace(' ', '_')}", table, names.split())
    replaced = sa.text("replaced_by IS NOT NULL")
    op.create_index(
        "ix_memories_replaced_by", "memories", ["replaced_by"], sqlite_where=replaced, postgresql_where=replaced
    )
    return items, sources, terms
