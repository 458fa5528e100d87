"""The steps to the format of release 0.2.0."""

import numpy as np
import sqlalchemy as sa
from alembic import op

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.BigInteger()

_WHO_AND_WHEN = [("key", "<i8"), ("position", "<i4"), ("person", "<i8"), ("sent_at", "<i8")]
_COUNTS = [("traits", "u1"), ("length", "<u2"), ("novelty", "<u2")]
OLD_LINE = np.dtype([*_WHO_AND_WHEN, *_COUNTS])
NEW_LINE = np.dtype([*_WHO_AND_WHEN, *_COUNTS, ("size", "<u2"), ("quoted", "<i8"), ("signals", "u1", 6)])
BYTES_A_TERM = 11
PAGES_AT_ONCE = 1000


def upgrade_context() -> None:
    _create_tables()
    _widen_index_pages()
    # No analyser has an empty version, so each room's card and index are built anew in the background.
    op.execute(
        "INSERT INTO index_states (room, language, version) SELECT key, 'pt', '' FROM rooms WHERE last_position > 0"
    )
    op.execute(
        "INSERT INTO hub_embedders (hub, model) SELECT rooms.hub, min(vector_spaces.model)"
        " FROM vector_spaces JOIN rooms ON rooms.key = vector_spaces.room GROUP BY rooms.hub"
    )


def _widen_index_pages() -> None:
    """The old index goes on serving recall until then, with a guess at each message's size."""
    pages = sa.table("index_pages", sa.column("room"), sa.column("page"), sa.column("data", sa.LargeBinary()))
    place, connection = sa.tuple_(pages.c.room, pages.c.page), op.get_bind()
    rewrite = pages.update().where(pages.c.room == sa.bindparam("in_room"), pages.c.page == sa.bindparam("at_page"))
    batch = pages.select().order_by(pages.c.room, pages.c.page).limit(PAGES_AT_ONCE)
    rows = connection.execute(batch).all()
    while rows:
        connection.execute(
            rewrite, [{"in_room": room, "at_page": page, "data": _widened(data)} for room, page, data in rows]
        )
        rows = connection.execute(batch.where(place > sa.tuple_(*rows[-1][:2]))).all()


def _widened(data: bytes) -> bytes:
    old = np.frombuffer(data, OLD_LINE)
    new = np.zeros(len(old), NEW_LINE)
    for name in OLD_LINE.names or ():
        new[name] = old[name]
    new["size"] = np.minimum(old["length"], 1000) * BYTES_A_TERM
    return new.tobytes()


def _create_tables() -> None:
    op.create_table(
        "card_lines",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("said_at", MOMENT, nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("by_bot", sa.Boolean(), nullable=False),
        sa.Column("for_everyone", sa.Boolean(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("closed_by", KEY),
        sa.PrimaryKeyConstraint("key", name="pk_card_lines"),
        sqlite_autoincrement=True,
    )
    for column in ("person", "message", "closed_by", "for_everyone"):
        op.create_index(f"ix_card_lines_room_{column}", "card_lines", ["room", column])
    op.create_table(
        "corrections",
        sa.Column("room", KEY, nullable=False),
        sa.Column("corrected", KEY, nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.PrimaryKeyConstraint("room", "corrected", "message", name="pk_corrections"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_corrections_room_message", "corrections", ["room", "message"])
    op.create_table(
        "index_states",
        sa.Column("room", KEY, nullable=False, autoincrement=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("former_language", sa.Text()),
        sa.Column("next_block", sa.Integer()),
        sa.PrimaryKeyConstraint("room", name="pk_index_states"),
    )
    op.create_table(
        "hub_embedders",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hub", name="pk_hub_embedders"),
    )


VECTORS_A_BATCH = 1000
Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade_erasure() -> None:
    op.create_table(
        "removals",
        sa.Column("key", Key, nullable=False),
        sa.Column("room", Key, nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("unread", sa.Integer(), nullable=False),
        sa.Column("clues", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_removals"),
    )
    op.create_index("ix_removals_room", "removals", ["room"])
    op.create_table(
        "cutoffs",
        sa.Column("mark", sa.LargeBinary(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("mark", name="pk_cutoffs"),
    )
    op.create_table(
        "early_edits",
        sa.Column("room", Key, nullable=False),
        sa.Column("person", Key, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("room", "person", "id", name="pk_early_edits"),
    )
    quotes = sa.text("quoted IS NOT NULL")
    op.create_index("ix_messages_quoted", "messages", ["quoted"], sqlite_where=quotes, postgresql_where=quotes)
    if op.get_bind().dialect.name == "postgresql":
        _vectors_to_bytes(op.get_bind())


def _vectors_to_bytes(tx: sa.Connection) -> None:
    """0.1.0 kept them in a pgvector column. A database that is made now has bytes from the start."""
    stored_as = "SELECT atttypid FROM pg_attribute WHERE attrelid = 'vectors'::regclass AND attname = 'vector'"
    if tx.scalar(sa.text(f"SELECT ({stored_as}) = 'bytea'::regtype")):
        return
    tx.exec_driver_sql("ALTER TABLE vectors ADD COLUMN bytes bytea")
    page = sa.text(
        "SELECT room, kind, item, vector::text FROM vectors WHERE (room, kind, item) > (:room, :kind, :item)"
        f" ORDER BY room, kind, item LIMIT {VECTORS_A_BATCH}"
    )
    store = sa.text("UPDATE vectors SET bytes = :bytes WHERE (room, kind, item) = (:room, :kind, :item)")
    last = {"room": -1, "kind": "", "item": -1}
    while rows := tx.execute(page, last).all():
        changed = [
            {"room": room, "kind": kind, "item": item, "bytes": np.array(text[1:-1].split(","), "<f2").tobytes()}
            for room, kind, item, text in rows
        ]
        tx.execute(store, changed)
        last = {name: changed[-1][name] for name in last}
    tx.exec_driver_sql("ALTER TABLE vectors DROP COLUMN vector, ALTER COLUMN bytes SET NOT NULL")
    tx.exec_driver_sql("ALTER TABLE vectors RENAME COLUMN bytes TO vector; DROP DOMAIN IF EXISTS vector")


def upgrade_notes() -> None:
    op.create_table(
        "notes",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("member", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("author", sa.Text()),
        sa.Column("said_by", KEY),
        sa.Column("said_at", sa.BigInteger(), nullable=False),
        sa.Column("since", sa.BigInteger()),
        sa.Column("replaced_by", KEY),
        sa.Column("in_log", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_notes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_notes_room_member_said_at", "notes", ["room", "member", "said_at"])
    op.create_index("ix_notes_room_member_in_log_said_at", "notes", ["room", "member", "in_log", "said_at"])
    op.create_index("ix_notes_room_replaced_by", "notes", ["room", "replaced_by"])
    op.create_table(
        "note_sources",
        sa.Column("room", KEY, nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.Column("note", KEY, nullable=False),
        sa.Column("cited", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("room", "message", "note", name="pk_note_sources"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_note_sources_note", "note_sources", ["note"])
    op.create_table(
        "note_terms",
        sa.Column("room", KEY, nullable=False),
        sa.Column("member", KEY, nullable=False),
        sa.Column("term", sa.BigInteger(), nullable=False),
        sa.Column("note", KEY, nullable=False),
        sa.PrimaryKeyConstraint("room", "member", "term", "note", name="pk_note_terms"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_note_terms_note", "note_terms", ["note"])
    op.create_table(
        "note_rereads",
        sa.Column("room", KEY, nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.PrimaryKeyConstraint("room", "message", name="pk_note_rereads"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "bad_answers",
        sa.Column("room", KEY, nullable=False),
        sa.Column("member", KEY, nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("room", "member", "job", name="pk_bad_answers"),
    )
    op.create_table(
        "token_use",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cached_tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("hub", "day", "purpose", "model", "shard", name="pk_token_use"),
    )
    # What the pass for facts has read has no notes. It counts as unread, and costs nothing until `akira enrich`.
    op.execute("UPDATE episodes SET for_model = false, mined_to = 0 WHERE mined_to >= last_position")
    op.execute("UPDATE jobs SET kind = 'notes' WHERE kind = 'facts'")


def upgrade_channels() -> None:
    op.create_table(
        "pending_replies",
        sa.Column("key", KEY, nullable=False),
        sa.Column("room", KEY, nullable=False),
        sa.Column("person", KEY, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("message", KEY, nullable=False),
        sa.Column("address", sa.JSON(), nullable=False),
        sa.Column("sent_at", MOMENT, nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.Column("wanted", sa.Boolean(), nullable=False),
        sa.Column("alone", sa.Boolean(), nullable=False),
        sa.Column("media", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("unread", sa.JSON(), nullable=False),
        sa.Column("withheld", sa.Boolean(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("started", sa.Boolean(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=True),
        sa.Column("reply_id", sa.Text(), nullable=True),
        sa.Column("parts_sent", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("sending", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("key", name="pk_pending_replies"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pending_replies_room_person", "pending_replies", ["room", "person"])
    op.create_table(
        "pauses",
        sa.Column("room", KEY, nullable=False),
        sa.Column("until", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("room", name="pk_pauses"),
    )
    op.create_table(
        "turn_counts",
        sa.Column("person", KEY, nullable=False),
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("since", MOMENT, nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("person", name="pk_turn_counts"),
    )
    op.create_table(
        "edit_times",
        sa.Column("room", KEY, nullable=False),
        sa.Column("mark", sa.LargeBinary(), nullable=False),
        sa.Column("edited_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("room", "mark", name="pk_edit_times"),
    )
    op.create_table(
        "id_prefixes",
        sa.Column("hub", sa.Text(), nullable=False),
        sa.Column("prefix", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hub", "prefix", name="pk_id_prefixes"),
    )
