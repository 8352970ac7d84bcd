"""An asset reads what it declares and builds only itself, here and among a host's definitions."""

import re
import shutil

import dagster as dg
import pytest

from yanswers_dag import Router
from yanswers_dag.defs import build_definitions, code_version
from yanswers_dag.defs.assets.results import evaluation
from yanswers_dag.defs.assets.tables import tables
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.store.builds import current
from yanswers_dag_tests.defs.support import execute, made, write_new_threads


def test_a_missing_input_is_a_clear_failure_and_builds_nothing(home, instance_of, tmp_path):
    instance = instance_of(home)
    with pytest.raises(dg.Failure, match="raw_crawl is empty"):
        execute(home, instance, select=["post_index"])
    ingest(home, [str(write_new_threads(tmp_path / "export", ["hops"]))])
    with pytest.raises(
        dg.Failure, match=r"The input (questions|topics|evaluation) has not been built"
    ):
        execute(home, instance, select=["report"])
    assert not list(home.builds.glob("*/current.json")) and not home.warehouse.exists()


def test_an_asset_builds_only_itself_and_refuses_inputs_of_different_ages(
    built, instance_of, tmp_path
):
    instance = instance_of(built)
    ingest(built, [str(write_new_threads(tmp_path / "export", ["hops"]))])
    names = [path.parent.name for path in built.builds.glob("*/current.json")]
    before = {name: current(built, name) for name in names}

    result = execute(built, instance, select=["post_index"])

    assert [one.asset_key.path for one in made(result)] == [["post_index"]]
    assert [name for name in names if current(built, name) != before[name]] == ["post_index"]
    with pytest.raises(dg.Failure, match="built from different posts"):
        execute(built, instance, select=["cascade"])


@pytest.mark.parametrize(
    ("edited", "changed"),
    [("warehouse/sql/user_stats.sql", tables), ("models/baselines.py", evaluation)],
)
def test_editing_a_file_changes_the_code_version_of_what_uses_it(
    tmp_path, monkeypatch, edited, changed
):
    for name in "before", "after":
        shutil.copytree(code_version.PACKAGE, tmp_path / name, ignore=lambda *_: ["__pycache__"])
    with (tmp_path / "after" / edited).open("a") as file:
        file.write("\n")
    monkeypatch.setattr(code_version, "PACKAGE", tmp_path / "before")
    before = {
        stage.name: code_version.code_version(stage.function) for stage in (tables, evaluation)
    }
    monkeypatch.setattr(code_version, "PACKAGE", tmp_path / "after")
    after = {
        stage.name: code_version.code_version(stage.function) for stage in (tables, evaluation)
    }
    assert [name for name in before if before[name] != after[name]] == [changed.name]


def test_a_new_code_version_rebuilds_the_asset(built, instance_of, monkeypatch):
    before = current(built, "tables")
    monkeypatch.setitem(vars(tables), "code_version", "edited")
    execute(built, instance_of(built), select=["questions"])
    assert current(built, "tables").fingerprint != before.fingerprint


def test_two_communities_merge_into_a_host_and_one_runs_alone(tmp_path, monkeypatch):
    a, b, elsewhere = (Home(tmp_path / name) for name in ("a", "b", "elsewhere"))
    monkeypatch.setenv("YANSWERS_HOME", str(elsewhere.path))
    host = dg.Definitions(
        assets=[dg.asset(name=name)(lambda: 1) for name in ("report", "billing_export")],
        resources={"io_manager": dg.FilesystemIOManager(base_dir=str(tmp_path / "host"))},
        executor=dg.multiprocess_executor,
    )
    defs = dg.Definitions.merge(
        host, build_definitions(a.path, prefix="a"), build_definitions(str(b.path), prefix="b")
    )
    dg.Definitions.validate_loadable(defs)
    ingest(a, [str(write_new_threads(tmp_path / "export", ["hops"]))])

    with dg.instance_for_test() as instance:
        result = defs.resolve_job_def("a_refresh").execute_in_process(instance=instance)
        assert instance.get_dynamic_partitions("a_categories") == ["hops"]

    assert {one.asset_key.path[0] for one in made(result)} == {"a"}
    assert dg.AssetKey(["a", "ranker"]) in {one.asset_key for one in made(result)}
    assert Router.load(a).knows("q-hops") and a.report.exists()
    assert not any(path.exists() for path in (b.path, elsewhere.path, tmp_path / "host"))
    assert defs.resolve_job_def("b_invite")


def test_private_parts_of_dagster_are_imported_in_two_files():
    private = re.compile(r"^\s*(from|import) dagster\w*(\.\w+)*\._", re.MULTILINE)
    files = code_version.PACKAGE.rglob("*.py")
    assert {p.name for p in files if private.search(p.read_text())} == {"celery.py", "event_log.py"}
