"""The manual's examples run and print what it shows, its links lead somewhere, and it names all that there is."""

import re
import shlex
from pathlib import Path

import pytest

from akira import ChatManager
from akira.channels import ChannelSettings
from akira.state.settings import Hub, Settings, load_settings
from tests.support.manual import BLOCK, PAGES, REFERENCE, commands, reference, with_real_outputs
from tests.support.processes import ROOT

TEXTS = {page: page.read_text("utf-8") for page in PAGES}
TODAY = re.compile(r"\d{1,2} de \w+ de \d{4}|20(?!25|26-0[13])\d\d-\d\d-\d\d(?: \d\d:\d\d)?")
pytestmark = pytest.mark.sqlite_only


def pages(pattern):
    marks = {page: [pytest.mark.slow] * ("```console" in text) for page, text in TEXTS.items()}
    found = [pytest.param(page, id=page.name, marks=marks[page]) for page in PAGES if re.search(pattern, TEXTS[page])]
    return pytest.mark.parametrize("page", found)


@pages(r"```(python|console|\w+ title=)")
def test_the_examples_run_and_print_what_is_shown(page, request):
    if "mistralai:" in TEXTS[page]:
        request.getfixturevalue("mistral")
    assert TODAY.sub("DATE", with_real_outputs(TEXTS[page])) == TODAY.sub("DATE", TEXTS[page])
    if Path("akira.toml").exists():
        assert load_settings().hubs


@pages(r"`akira \w|\nakira \w")
def test_every_command_and_option_that_is_named_exists(page):
    """Commands that need a platform or a server are checked only in this way."""
    blocks = [block[3] for block in BLOCK.finditer(TEXTS[page]) if block[1] in ("sh", "bash")]
    lines = re.findall(r"(?m)^ *(akira [a-z].*)", "".join(blocks)) + re.findall(r"`(akira [a-z][^`]*)`", TEXTS[page])
    for line in lines:
        words = shlex.split(line, comments=True)
        [command] = [each for name, each in commands().items() if words[: name.count(" ") + 1] == name.split()]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def test_the_command_line_reference_is_current():
    assert TEXTS[REFERENCE] == reference(TEXTS[REFERENCE])


@pages(r"\]\(")
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (path, anchor)


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("settings", Settings.model_fields),
        ("channels", ChannelSettings.model_fields),
        ("hubs", Hub.model_fields.keys() - Settings.model_fields.keys()),
    ],
)
def test_every_setting_is_documented(page, names):
    assert [name for name in names if f"`{name}" not in TEXTS[ROOT / f"docs/{page}.md"]] == []


def test_every_method_is_documented():
    public = {name for name in vars(ChatManager) if not name.startswith("_")} - {"engine"}
    plain = {name for name in public if name.removeprefix("a") not in public - {name}}
    assert [name for name in plain if not re.search(rf"[`.]{name}\b", "".join(TEXTS.values()))] == []
