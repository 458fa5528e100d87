"""The channels' pending replies, pauses, turn counts, edit times and id prefixes."""

import sqlalchemy as sa
from alembic import op

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.BigInteger()


def upgrade() -> None:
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
