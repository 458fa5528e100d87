"""The layout: what may import what, and what an install outside the checkout gets."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from akira.channels.configured import KINDS
from akira.models import providers
from akira.state.settings import ServiceSettings, Settings, load_settings
from tests.support.processes import ROOT, Server

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
LAYERS = list(FOLDERS.values())  # from the top down
BUILT_FROM = ["pyproject.toml", "README.md", "LICENSE", "NOTICE"]
pytestmark = [pytest.mark.sqlite_only, pytest.mark.xdist_group("packaging")]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down_and_only_storage_knows_sql(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for module in imported_by(path):
            top = module.partition(".")[0]
            if top == "akira":
                target = FOLDERS.get(".".join(module.split(".")[:2]), "app")
                assert LAYERS.index(target) >= LAYERS.index(layer), f"{path} imports {module}"
            assert layer == "storage" or top not in ("sqlalchemy", "sqlite3", "psycopg"), f"{path} imports {module}"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments):
    """The dependencies, setuptools among them, are those of the running environment: nothing is downloaded."""
    return run(sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation", "--no-index")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, folder / layer, ignore=shutil.ignore_patterns("__pycache__"))
    for name in BUILT_FROM:
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", shutil.copytree(source, folder / "source"), "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(source, tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    repository = shutil.copytree(source, tmp_path / "repository")
    for command in (["init"], ["add", "."], ["commit", "-m", "All", "--no-gpg-sign"]):
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *command, cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.slow
def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(source, wheel):
    wanted = {
        f"{package.replace('.', '/')}/{path.relative_to(source / folder).as_posix()}"
        for package, folder in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.slow
def test_the_wheel_names_and_carries_its_licence(wheel):
    [info] = (folder for folder in zipfile.Path(wheel).iterdir() if folder.name.endswith(".dist-info"))
    assert "License-Expression: MIT" in (info / "METADATA").read_text(encoding="utf-8")
    assert {file.name for file in (info / "licenses").iterdir()} == {"LICENSE", "NOTICE"}


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
@pytest.mark.slow
def test_an_install_runs_beside_an_apps_own_graph_and_state(request, tmp_path, origin):
    target = tmp_path / "site"
    pip("install", request.getfixturevalue(origin), "--target", target, "--no-compile")
    for name in ("graph", "state"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), str(target)])}
    assert str(target) in run(sys.executable, "-c", "import akira.graph; print(akira.graph.__file__)", env=env)
    assert "malária" in run(target / "bin/akira", "ask", "O que é a malária?", env=env)
    assert run(target / "bin/akira", "--version", env=env) == f"akira {PROJECT['project']['version']}\n"

    with Server([target / "bin/akira", "demo", "--no-browser", "--port", "{port}"], tmp_path, env) as demo:
        with httpx.Client(base_url=demo.url, params={"user": "maya"}, timeout=60) as client:
            assert "700x35c" in client.post("/v1/messages", json={"text": "What size are my tyres?"}).json()["text"]
            assert client.get("/inspector/static/main.js").is_success
        demo.process.terminate()
        demo.process.wait(60)


def test_an_image_is_built_from_the_package_and_nothing_else():
    lines = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert lines[0] == "*"
    assert {line[1:] for line in lines if line.startswith("!")} == {*LAYERS, *BUILT_FROM, "constraints.txt"}


def test_the_example_env_file_holds_real_settings_with_valid_values():
    lines = re.findall(r"^#(\w+=.*)", (ROOT / ".env.example").read_text(), re.MULTILINE)
    real = {f"AKIRA_{name}".upper() for name in (*Settings.model_fields, *ServiceSettings.model_fields)}
    real |= {f"AKIRA_{kind.kind}_{name}".upper() for kind in KINDS for name in kind.Settings.model_fields}
    real |= {name for each in providers.PROVIDERS for name in each.variables.values()}
    real |= {"AKIRA_TRANSCRIBE_MODEL", "AKIRA_DESCRIBE_MODEL"}
    real |= set(re.findall(r"\$\{(\w+)", (ROOT / "compose.yaml").read_text()))
    assert {line.partition("=")[0] for line in lines} - real == set()
    Path(".env").write_text("\n".join(lines))
    assert load_settings().bot_names == ["Akira"]


@pytest.mark.local_model  # it runs where every extra is installed
def test_every_extra_is_installed_together_at_the_versions_of_the_constraints_file():
    lines = (line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line)
    pinned = {canonicalize_name(name): pin for name, pin in lines}
    waiting = [("akira-memory", extra) for extra in metadata.metadata("akira-memory").get_all("Provides-Extra")]
    seen = set(waiting)
    while waiting:
        package, extra = waiting.pop()
        for needed in map(Requirement, metadata.requires(package) or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                name, installed = canonicalize_name(needed.name), Version(metadata.version(needed.name))
                assert needed.specifier.contains(installed, prereleases=True), (package, needed)
                assert Version(pinned.get(name, installed.public)) == Version(installed.public), name
                new = {(name, each) for each in ("", *needed.extras)} - seen
                waiting += new
                seen |= new
