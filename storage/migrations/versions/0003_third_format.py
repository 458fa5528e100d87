"""The format of release 0.3.0."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from akira.storage.migrations import format_0003

revision = "0003"
down_revision = "0002"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
HASH_SIZE = 6
FIRST_LOCAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def upgrade() -> None:
    _give_each_clue_a_position()
    _name_the_traces_items()
    _make_notes_of_digests_prose()
    _drop_the_first_local_models_vectors()
    format_0003.move_to_one_store()
    _add_what_the_channels_keep()
    _add_what_the_bot_starts()
    _add_libraries()


def _create(name: str, key: Sequence[str], *columns: sa.Column[Any], index: Sequence[str] = ()) -> None:
    """A table whose one key column is called `key` numbers its rows, and never uses a number twice."""
    primary_key = sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{name}"))
    op.create_table(name, *columns, primary_key, sqlite_autoincrement=list(key) == ["key"])
    if index:
        op.create_index(op.f(f"ix_{name}_{'_'.join(index)}"), name, list(index))


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _add_what_the_channels_keep() -> None:
    _create("bots", ["hub", "place", "name"], *_required(sa.Text(), "hub", "place", "name", "tag"))
    _create(
        "hub_turns",
        ["hub"],
        *_required(sa.Text(), "hub"),
        *_required(sa.Date(), "day"),
        *_required(sa.Integer(), "turns", "allowed"),
    )
    _create(
        "failed_deliveries",
        ["key"],
        *_required(KEY, "key", "room", "person"),
        *_required(sa.Text(), "hub", "channel", "reason"),
        *_required(sa.BigInteger(), "at"),
        index=["hub"],
    )
    _create(
        "prompt_replies",
        ["mark", "room"],
        *_required(sa.LargeBinary(), "mark"),
        *_required(KEY, "room"),
        *_required(sa.BigInteger(), "at"),
    )
    _create(
        "tool_calls",
        ["key"],
        *_required(KEY, "key", "room", "person"),
        *_required(sa.BigInteger(), "thread", "made_at"),
        *_required(sa.Integer(), "position"),
        *_required(sa.Text(), "name"),
        *_required(sa.LargeBinary(), "mark"),
        sa.Column("arguments", sa.Text()),
        sa.Column("result", sa.Text()),
        index=["room", "person"],
    )
    for table in ("messages", "pending_replies"):
        op.add_column(table, sa.Column("thread", sa.BigInteger(), nullable=False, server_default="0"))
    for name in ("restarts", "doubts"):
        op.add_column("pending_replies", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.create_index("ix_messages_room_thread_sent_at_position", "messages", ["room", "thread", "sent_at", "position"])


def _add_what_the_bot_starts() -> None:
    op.add_column("pending_replies", sa.Column("errand", sa.Text()))
    _create("reply_windows", ["channel"], *_required(sa.Text(), "channel"), sa.Column("seconds", sa.Integer()))
    _create(
        "addresses",
        ["room", "person", "thread"],
        *_required(KEY, "room", "person"),
        *_required(sa.BigInteger(), "thread", "heard_at"),
        *_required(sa.Text(), "channel"),
        *_required(sa.JSON(), "address"),
    )
    _create(
        "reminders",
        ["key"],
        *_required(KEY, "key", "room", "person"),
        *_required(sa.BigInteger(), "thread", "due_at"),
        *_required(sa.Text(), "text", "first"),
        *_required(sa.JSON(), "messages"),
        *_required(sa.Boolean(), "is_told"),
        sa.Column("repeat", sa.Text()),
        sa.Column("since", sa.BigInteger()),
        index=["room", "person"],
    )
    _create(
        "handovers",
        ["key"],
        *_required(KEY, "key", "room", "person"),
        *_required(sa.Text(), "hub"),
        *_required(sa.BigInteger(), "since"),
        *_required(sa.Integer(), "told_to", "unanswered"),
        *_required(sa.Boolean(), "is_open", "is_due", "is_told"),
        sa.Column("reason", sa.Text()),
        sa.Column("alerted_at", sa.BigInteger()),
        index=["room", "person"],
    )
    _create(
        "alert_ids",
        ["mark"],
        *_required(sa.LargeBinary(), "mark"),
        *_required(KEY, "room", "person", "handover"),
        index=["room", "person"],
    )


def _add_libraries() -> None:
    """The entities that are there already get their passages at the next start."""
    _create(
        "libraries",
        ["hub"],
        *_required(sa.Text(), "hub", "language", "version"),
        *_required(KEY, "room"),
        *_required(sa.Integer(), "last_position", "passages", "size"),
        *_required(sa.Float(), "mean_terms"),
        *_required(sa.JSON(), "names"),
    )
    _create(
        "documents",
        ["hub", "name"],
        *_required(sa.Text(), "hub", "name", "title", "digest"),
        *_required(sa.BigInteger(), "loaded_at"),
        *_required(sa.Integer(), "passages", "size"),
        *_required(sa.Boolean(), "is_described"),
    )
    _create(
        "passages",
        ["hub", "position"],
        *_required(sa.Text(), "hub", "document", "heading", "text"),
        *_required(sa.Integer(), "position", "number", "terms"),
        index=["hub", "document"],
    )


def _give_each_clue_a_position() -> None:
    """A removal had one position for all its clues."""
    connection = op.get_bind()
    removals = sa.table("removals", sa.column("key"), sa.column("first"), sa.column("clues", sa.LargeBinary))
    for key, first, clues in connection.execute(sa.select(removals)).all():
        hashes = (clues[start : start + HASH_SIZE] for start in range(0, len(clues), HASH_SIZE))
        records = b"".join(each + first.to_bytes(4) for each in hashes)
        connection.execute(removals.update().where(removals.c.key == key).values(clues=records))
    op.drop_column("removals", "source")


def _name_the_traces_items() -> None:
    """A trace of 0.1.0 was only the list of what had been recalled."""
    connection = op.get_bind()
    traces = sa.table(
        "traces", sa.column("room"), sa.column("person"), sa.column("message"), sa.column("items", sa.JSON)
    )
    lists = sa.select(traces).where(sa.cast(traces.c["items"], sa.Text).like("[%"))
    for room, person, message, items in connection.execute(lists).all():
        connection.execute(
            traces.update().filter_by(room=room, person=person, message=message).values(items={"named": items})
        )


def _make_notes_of_digests_prose() -> None:
    """Prose of 0.1.0 names no sources. As a condensed note, it rests on every message that it could hold."""
    connection = op.get_bind()
    for room, member, body in connection.execute(sa.text("SELECT room, member, body FROM digests")).all():
        digest = json.loads(body)
        values = {"room": room, "member": member, "seen": digest.get("seen", 0), "text": digest.pop("prose", "")}
        digest.pop("unwritten", None)
        covered = "FROM messages WHERE room = :room AND position <= :seen AND :member IN (0, person)"
        note = f"""
            INSERT INTO notes (room, member, kind, text, words, said_at, since, in_log)
            SELECT :room, :member, 'condensed', :text, '', max(sent_at), min(sent_at), true {covered}
            GROUP BY room RETURNING key
        """
        for key in connection.scalars(sa.text(note), values).all() if values["text"] else ():
            sources = f"INSERT INTO note_sources (room, message, note, cited) SELECT room, key, :note, false {covered}"
            connection.execute(sa.text(sources), {**values, "note": key})
        rewritten = sa.text("UPDATE digests SET body = :body WHERE room = :room AND member = :member")
        connection.execute(rewritten, {**values, "body": json.dumps(digest, ensure_ascii=False)})


def _drop_the_first_local_models_vectors() -> None:
    """`embeddings="local"` means another model now. A job with no due time is taken up at the next start."""
    rooms = "SELECT room FROM vector_spaces WHERE model = :model"
    for statement in (
        f"DELETE FROM jobs WHERE kind = 'vectors' AND room IN ({rooms})",
        f"INSERT INTO jobs (room, person, kind, failures) SELECT room, 0, 'vectors', 0 FROM ({rooms}) AS moved",
        *(f"DELETE FROM {table} WHERE room IN ({rooms})" for table in ("vectors", "vector_sketches", "vector_spaces")),
        "DELETE FROM hub_embedders WHERE model = :model",
    ):
        op.get_bind().execute(sa.text(statement), {"model": FIRST_LOCAL_MODEL})
