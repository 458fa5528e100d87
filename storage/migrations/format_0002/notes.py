"""Notes, and the tokens that models use."""

import sqlalchemy as sa
from alembic import op

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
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
