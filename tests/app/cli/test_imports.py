import json

import pytest
from typer.testing import CliRunner

from akira.cli.loading import commands

EXPORT = "03/04/2024 10:00 - Ana criou o grupo\n03/04/2024 10:01 - Ana: olá\n03/04/2024 10:02 - Aki\x1bra: diz\n"


@pytest.fixture
def run(tmp_path, database):
    export = tmp_path / "chat.txt"
    export.write_text(EXPORT, "utf-8")
    fixed = [str(export), "--group", "g", "--date-order", "dmy", "--database", str(database)]
    return lambda *options: CliRunner().invoke(commands, ["import", *fixed, *options])


def test_json_gives_the_three_counts_and_a_dry_run_stores_nothing(run):
    counts = [json.loads(run("--json", *options).stdout) for options in (["--dry-run"], [], [])]
    first = {"messages": 2, "skipped": 1, "duplicates": 0}
    assert counts == [first, first, {"messages": 0, "skipped": 1, "duplicates": 2}]


def test_the_summary_says_who_was_taken_for_whom_and_prints_no_control_character(run):
    assert run("--name", "Ana=2449", "--bot", "Aki\x1bra").stdout.splitlines() == [
        "Imported 2 messages (0 already known, 1 skipped as notices or deleted).",
        "  Ana -> 2449",
        "  Aki\ufffdra -> the bot",
    ]


def test_a_mapping_without_an_id_is_a_usage_error(run):
    assert run("--name", "Ana").exit_code == 2
