"""The format of release 0.2.0."""

import sqlalchemy as sa
from alembic import op

from akira.storage.migrations import format_0002

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    format_0002.upgrade_context()
    format_0002.upgrade_erasure()
    format_0002.upgrade_notes()
    format_0002.upgrade_channels()
    # A key may now open one conversation only.
    op.add_column("api_keys", sa.Column("user_id", sa.Text()))
    op.add_column("api_keys", sa.Column("group_id", sa.Text()))
