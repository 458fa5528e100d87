"""Runs the manual's examples. As a script, it writes their outputs, and the command-line reference, into the pages."""

import io
import os
import re
import shlex
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.main import get_command

from akira.cli import app
from tests.support.processes import ROOT, akira

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^ *```(\w+)(?: title="(.+)")?\n((?s:.*?))^ *```', re.MULTILINE)
REFERENCE = ROOT / "docs/cli.md"
SHARED = ("--user", "--group", "--hub", "--database", "--json")


def with_real_outputs(text):
    """Run a page's blocks in order, in the working folder. A block with a title is a file, or the last one's output."""
    printed = ""

    def run(block):
        nonlocal printed
        kind, title, body = block.groups()
        if kind == "python":
            with redirect_stdout(io.StringIO()) as output:
                exec(compile(body, "example", "exec"), {})
            printed = output.getvalue()
        elif kind == "console":
            return f"```console\n{''.join(map(_session, re.findall(r'(?m)^[$] (.*)', body)))}```"
        elif title == "output":
            return f'```text title="output"\n{printed}```'
        elif title:
            Path(title).write_text(body, "utf-8")
        return block[0]

    Path("examples").symlink_to(ROOT / "examples")
    return BLOCK.sub(run, text)


def _session(line):
    done = akira(*shlex.split(line)[1:])
    assert done.returncode == 0, done.stderr
    return f"$ {line}\n{done.stdout}"


def commands(command=None, name="akira"):
    """Each command, by its whole name."""
    command = command or get_command(app)
    if not hasattr(command, "commands"):
        return {name: command}
    return {
        key: each for part, sub in command.commands.items() for key, each in commands(sub, f"{name} {part}").items()
    }


def reference(opening):
    sections = [opening.partition("\n## `akira")[0]]
    for name, command in commands().items():
        parameters = {"/".join([*each.opts, *each.secondary_opts]): each for each in command.params}
        shown = {key if key.startswith("-") else key.upper(): each for key, each in parameters.items()}
        shared = [f"`{key}`" for key in shown if key in SHARED]
        rows = [f"| `{key}` | {_meaning(each)} |" for key, each in shown.items() if key not in SHARED]
        sections += [f"## `{name}`\n", f"{' '.join(command.help.split())}\n"]
        sections += ["\n".join(["| Argument | Meaning |", "|---|---|", *rows, ""])] * bool(rows)
        sections += [f"It {'also ' * bool(rows)}takes {', '.join(shared)}.\n"] * bool(shared)
    return "\n".join(sections)


def _meaning(parameter):
    meaning, default = (parameter.help or "").replace("|", "\\|"), parameter.default
    return f"{meaning} Default: {default}." if default and default is not True and "Default" not in meaning else meaning


if __name__ == "__main__":
    REFERENCE.write_text(reference(REFERENCE.read_text("utf-8")), "utf-8")
    for page in PAGES:
        if re.search(r'```console|title="output"', before := page.read_text("utf-8")):
            with TemporaryDirectory() as folder, chdir(folder):
                os.environ["AKIRA_DATABASE"] = f"{folder}/default.db"
                page.write_text(with_real_outputs(before), "utf-8")
