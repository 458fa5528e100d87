"""The card, corrections, and an index that knows what sort of thing each message says."""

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


def upgrade() -> None:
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
