"""The DuckDB tables and their checks. One step writes them all, as they are one file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.partitions import DATA_VERSION
from yanswers_dag.defs.stage import stage
from yanswers_dag.defs.steps import step, table
from yanswers_dag.settings.threads import ThreadSettings
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.warehouse.checks import Finding
from yanswers_dag.warehouse.publish import publish_tables

POSTS = ["questions", "answers"]
# For each table: the other tables that it is made from, and what it holds.
TABLES = {
    "questions": ([], "One row for each question. Ids are text and times are UTC."),
    "answers": ([], "One row for each reply. A null user is deleted or unknown."),
    "people": ([], "Everyone who has posted: their name, their status and whether they are staff."),
    "first_replies": (
        POSTS,
        "The answers proper: each person's first reply to another's question.",
    ),
    "threads": (
        [*POSTS, "people"],
        "Whether each thread is a question, and whether it is still waiting.",
    ),
    "user_stats": (
        [*POSTS, "first_replies"],
        "Each person's counts, z-score, HITS authority and ExpertiseRank on the graph from "
        "askers to those who answered them.",
    ),
    "user_category_stats": (
        ["questions", "first_replies"],
        "Each person's questions and answers in each category.",
    ),
    "category_stats": (
        [*POSTS, "threads", "user_category_stats"],
        "Each category's counts and its signature: thread length, post length, and the overlap "
        "of askers and answerers.",
    ),
}
# For each check: its table, whether it stops the models from being refitted, and what it wants.
CHECKS = {
    "ids": ("questions", True, "Every question and answer has an id of its own."),
    "references": ("answers", True, "Every answer's question is there."),
    # Wrong clocks are in the community's own data, so they stop nothing.
    "times": ("answers", False, "No post comes before its cause, or from the future."),
}


@stage(group="warehouse", options=lambda _home, settings: settings.threads, publish=publish_tables)
def tables(folder: Path, raw_crawl: RawCrawl, options: ThreadSettings) -> Summary:
    from yanswers_dag.warehouse.database import write_warehouse

    return write_warehouse(folder, raw_crawl, options)


def tables_asset(deployment: Deployment) -> dg.AssetsDefinition:
    key = deployment.key
    checks = [
        dg.AssetCheckSpec(name, asset=key(asset), blocking=blocking, description=description)
        for name, (asset, blocking, description) in CHECKS.items()
    ]

    @dg.multi_asset(
        name=key("warehouse").to_python_identifier(),
        ins={"raw_crawl": dg.AssetIn(key("raw_crawl"))},
        outs={
            name: dg.AssetOut(
                key=key(name),
                description=description,
                group_name=deployment.name(tables.group),
                kinds={"duckdb"},
                code_version=tables.code_version,
                io_manager_key=deployment.resource("builds"),
                is_required=False,
            )
            for name, (_, description) in TABLES.items()
        },
        internal_asset_deps={
            name: {key("raw_crawl"), *map(key, others)} for name, (others, _) in TABLES.items()
        },
        check_specs=checks,
        can_subset=True,
        required_resource_keys=deployment.needs_home,
    )
    def warehouse(context: dg.AssetExecutionContext, raw_crawl: RawCrawl) -> Iterator[Any]:
        inputs = {"raw_crawl": raw_crawl}
        with (
            step(context, deployment) as home,
            tables.drafting(home, deployment.settings_of(context), inputs) as build,
        ):
            version = build.fingerprint
            for name in TABLES:
                metadata = table_metadata(name, build.summary[name]) | {"reused": build.reused}
                if key(name) in context.selected_asset_keys:
                    yield dg.Output(build, name, metadata, dg.DataVersion(version))
                elif not build.reused:  # It is in the same file, so it was rebuilt all the same.
                    tags = {DATA_VERSION: version}
                    yield dg.AssetMaterialization(key(name), metadata=metadata, tags=tags)
            if context.selected_asset_keys:
                tables.publish(home, build)
        selected = context.selected_asset_check_keys
        yield from (_result(check, build) for check in checks if check.key in selected)

    return warehouse


def table_metadata(name: str, preview: Summary) -> dict[str, Any]:
    return {
        "dagster/row_count": preview["row_count"],
        "dagster/table_name": name,
        "dagster/column_schema": dg.TableSchema.from_name_type_dict(dict(preview["columns"])),
        "preview": table(preview["rows"]),
    }


def _result(check: dg.AssetCheckSpec, build: Build) -> dg.AssetCheckResult:
    finding = Finding(build.summary["checks"][check.name])
    return dg.AssetCheckResult(
        asset_key=check.asset_key,
        check_name=check.name,
        passed=finding.passed,
        severity=dg.AssetCheckSeverity("ERROR" if check.blocking else "WARN"),
        description=finding.description,
        metadata=finding.faults,
    )
