"""What removals keep track of; and on PostgreSQL, vectors as plain bytes."""

import numpy as np
import sqlalchemy as sa
from alembic import op

VECTORS_A_BATCH = 1000
Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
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
