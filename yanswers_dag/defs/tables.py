"""The DuckDB tables and their checks. One step writes them all, as they are one file."""

from collections.abc import Iterator

import dagster as dg

from yanswers_dag.defs.stage import stage, table
from yanswers_dag.pipeline.previews import previews
from yanswers_dag.pipeline.tables import build_tables
from yanswers_dag.warehouse.checks import findings

POSTS = ["questions", "answers"]
TABLES = {
    "questions": (["raw_crawl"], "One row for each question. Ids are text and times are UTC."),
    "answers": (["raw_crawl"], "One row for each answer. A null user is deleted or unknown."),
    "user_stats": (
        POSTS,
        "Each person's counts, z-score, HITS authority and ExpertiseRank on the graph from "
        "askers to those who answered them.",
    ),
    "user_category_stats": (POSTS, "Each person's questions and answers in each category."),
    "category_stats": (
        POSTS,
        "Each category's counts and its signature: thread length, post length, and the overlap "
        "of askers and answerers.",
    ),
    "question_features": (
        POSTS,
        "The paper's fifteen features, unscaled, each as of the moment before the question.",
    ),
}
CHECKS = [
    dg.AssetCheckSpec(name, asset=asset, blocking=blocking, description=description)
    for name, asset, blocking, description in [
        ("ids", "questions", True, "Every question and answer has an id of its own."),
        ("references", "answers", True, "Every answer's question is there."),
        # Wrong clocks are in the community's own data, so they stop nothing.
        ("times", "answers", False, "No post comes before its cause, or from the future."),
    ]
]


@dg.multi_asset(
    specs=[
        dg.AssetSpec(name, deps=deps, description=text, kinds={"duckdb"})
        for name, (deps, text) in TABLES.items()
    ],
    check_specs=CHECKS,
    can_subset=True,
)
def warehouse(
    context: dg.AssetExecutionContext,
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    with stage(context) as home:
        build = build_tables(home)
        shown, found = previews(home, build), findings(build)
    for name in TABLES:
        if dg.AssetKey(name) in context.selected_asset_keys:
            yield dg.MaterializeResult(
                asset_key=name,
                data_version=dg.DataVersion(build.fingerprint),
                metadata={
                    "dagster/row_count": build.summary[name],
                    "dagster/table_name": name,
                    "dagster/column_schema": dg.TableSchema.from_name_type_dict(
                        dict(shown[name]["columns"])
                    ),
                    "preview": table(shown[name]["rows"]),
                    "made_up": build.summary["made_up"],
                    "reused": build.reused,
                },
            )
    for check in CHECKS:
        if check.key in context.selected_asset_check_keys:
            finding = found[check.name]
            yield dg.AssetCheckResult(
                asset_key=check.asset_key,
                check_name=check.name,
                passed=finding.passed,
                severity=dg.AssetCheckSeverity("ERROR" if check.blocking else "WARN"),
                description=finding.description,
                metadata=finding.faults,
            )
