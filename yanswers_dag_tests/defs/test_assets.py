import re
import shutil
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from yanswers_dag import Router
from yanswers_dag.defs import launch, steps
from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.defs.assets.results import ranker_beats_baselines
from yanswers_dag.store.builds import current
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.defs.support import (
    CATEGORIES,
    QUESTIONS,
    community,
    execute,
    made,
    metadata,
    write_new_threads,
    write_waiting_questions,
)


def span(first, last):
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}


def partitions(result):
    return sorted(one.partition for one in made(result) if one.partition)


def test_every_asset_has_a_description_a_group_and_a_code_version(home):
    specs = {s.key.to_user_string(): s for s in build_definitions(home).resolve_all_asset_specs()}
    assert set(specs) >= {
        *("sources", "categories", "raw_crawl", "questions", "answers", "question_features"),
        *("user_stats", "user_category_stats", "category_stats", "cascade", "ranker_features"),
        *("post_index", "embeddings", "ranker", "router", "evaluation", "report", "invitations"),
        "topics",
    }
    assert all(spec.description and spec.group_name != "default" for spec in specs.values())
    assert [name for name, spec in specs.items() if not spec.code_version] == ["sources"]
    assert all(specs[name].freshness_policy for name in ("raw_crawl", "ranker", "cascade"))


def test_assets_show_counts_schema_preview_scores_and_charts(built, instance_of):
    result = execute(built, instance_of(built))

    questions = metadata(result, "questions")
    assert questions["dagster/row_count"] == QUESTIONS
    assert questions["dagster/column_schema"].columns[0] == dg.TableColumn("question_id", "VARCHAR")
    shown = {record.data["question_id"] for record in questions["preview"].records}
    assert len(shown) == 5 and shown <= set(community()[0]["question_id"])
    rows = [row.data for row in metadata(result, "evaluation")["scores"].records]
    scores = {row["method"]: row for row in rows if row["task"] == "new"}
    assert scores["ranker"]["MRR"] == pytest.approx(
        metadata(result, "evaluation")["ranker_mrr"], abs=0.001
    )
    report = metadata(result, "report")
    pictures = [value for value in report.values() if "(data:image/png;base64,iVBOR" in str(value)]
    assert len(pictures) == report["charts"] > 0
    checks = {check.check_name: check.passed for check in result.get_asset_check_evaluations()}
    del checks["ranker_beats_baselines"]
    assert checks == {"inbox": True, "ids": True, "references": True, "times": True}
    assert partitions(result) == []
    numbers = [v.value for one in made(result) for v in one.metadata.values()]
    assert all(len(str(number)) < 10 for number in numbers if isinstance(number, float))
    assert not {"community", "posts", "layout", "encoder"} & set(metadata(result, "ranker"))
    [observed] = result.get_asset_observation_events()
    [file] = observed.event_specific_data.asset_observation.metadata["latest_files"].records
    assert file.data["file"].endswith("export")


def test_a_new_instance_is_told_of_every_partition_once(built, instance_of):
    instance_of(built)
    with dg.instance_for_test() as instance:
        assert partitions(execute(built, instance, select=["raw_crawl"])) == sorted(CATEGORIES)
        assert sorted(instance.get_dynamic_partitions("categories")) == sorted(CATEGORIES)
        assert partitions(execute(built, instance, select=["raw_crawl"])) == []


def test_the_ui_marks_no_partition_as_unsynced_after_a_run(built, instance_of):
    instance, graph = instance_of(built), build_definitions(built).resolve_asset_graph()
    ui = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    assert ui.get_status(dg.AssetKey("raw_crawl"), "hops").value == "FRESH"


def test_the_invite_job_makes_new_threads_routable_without_a_refit(built, instance_of):
    ranker = current(built, "ranker")
    write_new_threads(built.inbox, ["hops", "Bière / cidre…"])
    instance = instance_of(built)

    result = execute(built, instance, "invite")

    [odd_key] = set(RawCrawl(built).categories) - set(CATEGORIES)
    assert partitions(result) == [odd_key, "hops"]
    assert instance.has_dynamic_partition("categories", odd_key)
    assert metadata(result, "categories")["with_posts"] == 51
    assert Router.load(built).knows("q-hops") and current(built, "ranker") == ranker


def test_a_backfill_of_every_partition_is_a_whole_run(built, instance_of):
    write_new_threads(built.inbox, ["new"])
    instance = instance_of(built)
    first, *_, last = instance.get_dynamic_partitions("categories")
    result = execute(built, instance, select=["raw_crawl"], tags=span(first, last))
    latest = {one.partition: one.metadata for one in made(result) if one.partition}
    counts = {key: shown["questions"].value for key, shown in latest.items()}
    assert counts == dict.fromkeys(CATEGORIES, 10) | {"new": 1}


def test_all_partitions_read_a_source_file_that_has_changed(home, instance_of, tmp_path):
    instance, export = instance_of(home), write_new_threads(tmp_path / "export", ["hops", "malt"])
    execute(home, instance, select=["raw_crawl"], sources=[str(export)])
    write_new_threads(export, ["hops", "malt", "tea"])
    execute(home, instance, select=["raw_crawl"], tags=span("hops", "malt"))
    assert set(RawCrawl(home).categories) == {"hops", "malt", "tea"}


def test_the_demos_partitions_go_with_it(home, instance_of, tmp_path):
    instance = instance_of(home)
    demo = partitions(execute(home, instance, select=["raw_crawl"]))
    real = str(write_new_threads(tmp_path / "real", ["tea"]))
    job = dg.build_reconstructable_job(launch.__name__, "refresh_job", (str(home.path),))
    config = {"ops": {"raw_crawl": {"config": {"sources": [real]}}}}
    everything = span(demo[0], demo[-1])
    assert dg.execute_job(job, instance, config, everything).success
    assert instance.get_dynamic_partitions("categories") == ["tea"]


def test_a_rejected_drop_fails_a_check_until_it_is_cleared_away(home, instance_of):
    home.inbox.mkdir(parents=True)
    home.settings_file.write_text("[pipeline]\ninbox_quiet_seconds = 0")
    (home.inbox / "cut.xml").write_text("<posts><row Id=")
    instance = instance_of(home)
    for _ in range(2):
        result = execute(home, instance, recrawl=False)
        assert result.success and [one.asset_key.path for one in made(result)] == [["categories"]]
        [check] = result.get_asset_check_evaluations()
        assert not check.passed and re.search(r"cut\.xml.*XML", check.description)
    shutil.rmtree(home.inbox / "rejected")
    assert execute(home, instance, recrawl=False).get_asset_check_evaluations()[0].passed


def test_invitations_can_be_planned_as_of_a_time_with_their_reasons(built, instance_of):
    end = community()[1]["answered_at"].max()
    write_waiting_questions(built.inbox, end, 12)
    built.settings_file.write_text(
        "[pipeline]\ninbox_quiet_seconds = 0\n[invitations]\nsend = true\nchannel = 'team'"
    )
    config = {"invitations": {"as_of": (end + timedelta(days=2)).isoformat()}}
    shown = metadata(execute(built, instance_of(built), "invite", configs=config), "invitations")
    assert len(shown["plan"].records) == shown["planned"] > 0
    assert all(row.data["reasons"] for row in shown["plan"].records)


def test_a_table_that_is_cut_says_so():
    metadata = steps.shown({"plan": [{"n": n} for n in range(steps.TABLE_ROWS + 3)]})
    assert len(metadata["plan"].records) == steps.TABLE_ROWS
    assert metadata["plan_rows_not_shown"] == 3


def test_one_thread_with_a_wrong_clock_is_built_with_a_warning(home, instance_of, tmp_path):
    (tmp_path / "questions.csv").write_text("question_id,asked_at\n1,2024-05-02T10:00Z\n")
    (tmp_path / "answers.csv").write_text(
        "answer_id,question_id,user_id,answered_at\n"
        + "".join(f"{n},1,user{n},2024-05-02T0{n}:00Z\n" for n in (2, 3, 4))
    )
    result = execute(home, instance_of(home), sources=[str(tmp_path)])
    [warning] = (check for check in result.get_asset_check_evaluations() if not check.passed)
    assert (warning.check_name, warning.severity) == ("times", dg.AssetCheckSeverity.WARN)
    assert home.report.exists()


@pytest.mark.parametrize(("ranker_mrr", "passed"), [(0.31, True), (0.29, False)])
def test_a_ranker_that_loses_to_a_baseline_is_warned_of(ranker_mrr, passed):
    scores = {"ranker_mrr": ranker_mrr, "best_baseline": "HITS", "best_baseline_mrr": 0.3}
    check = ranker_beats_baselines(scores)
    assert (check.passed, check.severity) == (passed, dg.AssetCheckSeverity.WARN)
    assert "(HITS) is 0.300" in check.description


def test_one_partition_of_a_live_site_crawls_that_category_alone(home, forum, instance_of):
    instance = instance_of(home)
    execute(home, instance, select=["raw_crawl"], sources=[forum.source], categories=["hops"])
    execute(home, instance, select=["categories"])
    assert instance.get_dynamic_partitions("categories") == ["hops", "malt", "yeast"]
    forum.community.ask("hops")

    result = execute(home, instance, select=["raw_crawl"], tags={"dagster/partition": "malt"})

    assert partitions(result) == ["malt"] and metadata(result, "raw_crawl")["questions"] == 15
    stored = RawCrawl(home).categories
    assert {key: stored[key].questions for key in stored} == {"hops": 15, "malt": 15}
    assert partitions(execute(home, instance, select=["raw_crawl"])) == ["hops", "yeast"]
