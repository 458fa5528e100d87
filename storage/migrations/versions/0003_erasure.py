"""What removals keep track of."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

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
