"""Keys that open one conversation."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("user_id", sa.Text()))
    op.add_column("api_keys", sa.Column("group_id", sa.Text()))
