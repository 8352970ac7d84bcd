"""The project as a stranger meets it: the wheel, the docs and the layout."""

import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import requests

from yanswers_dag.home import Home
from yanswers_dag.settings import Settings
from yanswers_dag_tests.defs.support import free_port, listens, started, wait_for

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = """
settings sources store raw ingest community index embeddings retrieval features models evaluation
warehouse router invitations desk reports service defs forgetting cli
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def installed(tmp_path):
    """The programs of an environment that has the built wheel, and borrows its dependencies."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(tmp_path / "env", with_pip=False)
    programs = tmp_path / "env" / "bin"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run(
        [*pip, "install", "-q", "--no-deps", "--no-index", *tmp_path.glob("*.whl")], check=True
    )
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return programs


def test_the_readme_and_the_python_examples_work_from_a_wheel_outside_the_checkout(
    installed, tmp_path
):
    def run(program, *arguments):
        done = subprocess.run(
            [installed / program, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert str(tmp_path) in run("python", "-c", "import yanswers_dag; print(yanswers_dag.__file__)")
    lines = [
        shlex.split(line, comments=True)
        for block in blocks(README, "sh")
        for line in block.splitlines()
    ]
    commands = {line[1]: line for line in lines if line[0] == "yanswers"}
    assert "made up" in run(*commands.pop("run"))
    assert "answered" in run(*commands.pop("route"))
    assert "Most invited" in run(*commands.pop("rehearse"))
    assert run(*commands.pop("invite"))
    assert len(run("python", "-c", *blocks(README, "python")).splitlines()) == 5
    bench = ROOT / "docs" / "evaluation.md"
    (tmp_path / "mine.py").write_text(blocks(bench, "python")[0])
    (evaluate,) = (block for block in blocks(bench, "sh") if "--export" in block)
    table = run(*shlex.split(evaluate))
    outside = run("python", "-c", blocks(bench, "python")[1])
    assert re.search(r"^TagFans +(\S+)", table, re.MULTILINE)[1] == f"{float(outside):.3f}"
    for example in (example for page in PAGES[1:] for example in blocks(page, "python")):
        run("python", "-c", example)

    for name, path in {"ui": "server_info", "serve": "health"}.items():
        port = free_port()
        command = [installed / "yanswers", *commands.pop(name)[1:], f"--port={port}"]
        with started(Home(tmp_path / "data"), command) as server:
            wait_for(lambda port=port, server=server: listens(port) or server.poll() is not None)
            assert requests.get(f"http://127.0.0.1:{port}/{path}", timeout=120).ok
    assert not commands
    for line in lines:
        if line[0] == "make":
            subprocess.run([*line, "--dry-run"], cwd=ROOT, check=True, capture_output=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text()
    for section, values in Settings().model_dump().items():
        text = page.partition(f"## `[{section}]`")[2].partition("\n## ")[0]
        assert [name for name in values if f"| `{name}" not in text] == []


def test_data_moves_one_way_and_only_defs_imports_dagster():
    layers = LAYERS.split()
    for path in (ROOT / "yanswers_dag").rglob("*.py"):
        layer, text = path.relative_to(ROOT).parts[1].removesuffix(".py"), path.read_text()
        assert layer == "defs" or not re.search(r"^\s*(from|import) dagster", text, re.MULTILINE), (
            path
        )
        if layer in layers:
            imported = set(re.findall(r"from yanswers_dag\.(\w+)", text))
            assert not imported & set(layers[layers.index(layer) + 1 :]), path
