"""The first format."""

import os

from alembic import op

from akira.storage.tables import metadata

revision = "0001"
down_revision = None


def upgrade() -> None:
    metadata.create_all(op.get_bind())
    op.bulk_insert(metadata.tables["secrets"], [{"name": "marks", "value": os.urandom(32)}])
