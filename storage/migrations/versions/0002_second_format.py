"""The format of release 0.2.0."""

import sqlalchemy as sa
from alembic import op

from akira.storage.migrations.format_0002 import channels, context, erasure, notes

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for step in (context, erasure, notes, channels):
        step.upgrade()
    # A key may now open one conversation only.
    op.add_column("api_keys", sa.Column("user_id", sa.Text()))
    op.add_column("api_keys", sa.Column("group_id", sa.Text()))
