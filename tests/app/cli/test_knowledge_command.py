import json

from typer.testing import CliRunner

from akira import Conversation
from akira.cli import app


def test_a_loaded_file_is_known_to_its_hub_and_loads_again_unchanged(chat, database, tmp_path):
    (tmp_path / "k.yaml").write_text("Acme:\n  erp: Odoo\n")
    command = ["knowledge", "load", "k.yaml", "--hub", "shop", "--database", str(database)]
    assert CliRunner().invoke(app, command).stdout == "1 added, 0 updated, 0 unchanged, 0 removed\n"
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["unchanged"] == 1
    [item] = chat.recall(Conversation(user="ana", hub="shop"), "Acme")
    assert item.text == "Acme. erp: Odoo"
