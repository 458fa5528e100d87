"""The layout: what may import what, and what an install outside the checkout gets."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.support.processes import ROOT

FOLDERS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
LAYERS = list(FOLDERS.values())  # from the top down
pytestmark = [pytest.mark.sqlite_only, pytest.mark.xdist_group("packaging")]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: imports are absolute"
            yield node.module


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
    for name in ("pyproject.toml", "README.md"):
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
