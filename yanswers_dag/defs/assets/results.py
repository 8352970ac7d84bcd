"""How well the models do, and the report."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from yanswers_dag.community.barred import barred_ids
from yanswers_dag.defs.assets.tables import TABLES
from yanswers_dag.defs.stage import AFTER_THE_ROUTER, stage
from yanswers_dag.home import Home
from yanswers_dag.invitations.record import record_fingerprint
from yanswers_dag.models.plugins import by_name, code_hash, look_in
from yanswers_dag.reports.serving import URL_VARIABLE
from yanswers_dag.settings import Settings
from yanswers_dag.store.atomic import publish_text
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl

# A browser opens no file from a web page, so `yanswers ui` serves the report at this address.
_URL = os.environ.get(URL_VARIABLE)
LINK = {"open": dg.MetadataValue.url(_URL)} if _URL else {}


def ranker_beats_baselines(scores: Summary) -> dg.AssetCheckResult:
    """Warns when a simple rule has a higher MRR than the ranker."""
    passed, verdict = True, "Too few questions to compare them."
    if "ranker_mrr" in scores:
        passed = scores["ranker_mrr"] >= scores["best_baseline_mrr"]
        verdict = (
            f"The ranker's MRR is {scores['ranker_mrr']:.3f}, and the best baseline's "
            f"({scores['best_baseline']}) is {scores['best_baseline_mrr']:.3f}."
        )
    return dg.AssetCheckResult(
        passed=passed, severity=dg.AssetCheckSeverity.WARN, description=verdict
    )


def _evaluation_options(home: Home, settings: Settings, methods: Sequence[str] = ()) -> Summary:
    """The code of a scorer from outside is among them, so that changing it reruns it."""
    used = settings.model_dump(include={"cascade", "evaluation"})
    used["evaluation"]["methods"] = methods = [
        *dict.fromkeys([*settings.evaluation.methods, *methods])
    ]
    look_in(home.path)
    return {"settings": used, "code": [code_hash(place) for place in by_name(methods).values()]}


@stage(
    group="results",
    options=_evaluation_options,
    publish=lambda home, build: publish_text(build.path / home.evaluation.name, home.evaluation),
    checks=[ranker_beats_baselines],
    more={
        **AFTER_THE_ROUTER,
        "config_schema": {
            "methods": dg.Field([str], [], description="More scorers, each as MODULE:NAME.")
        },
    },
)
def evaluation(
    folder: Path,
    home: Home,
    raw_crawl: RawCrawl,
    post_index: Build,
    embeddings: Build,
    question_features: Build,
    ranker_features: Build,
    options: dict[str, Any],
) -> Summary:
    """The ranker, the cascade and simple baselines, each fitted anew on earlier posts and scored
    on later questions. Written to `reports/evaluation.json`."""
    from yanswers_dag.evaluation.building import build_evaluation

    path = folder / home.evaluation.name
    settings = Settings.model_validate(options["settings"])
    features = question_features, ranker_features
    return build_evaluation(path, raw_crawl, post_index, embeddings, *features, settings)


def _report_metadata(home: Home, build: Build) -> dict[str, Any]:
    metadata: dict[str, Any] = {**LINK, "path": home.report}
    for path in sorted(build.path.glob("*.png")):
        encoded = base64.b64encode(path.read_bytes()).decode()
        metadata[path.stem] = dg.MetadataValue.md(f"![](data:image/png;base64,{encoded})")
    return metadata


@stage(
    group="results",
    kinds={"matplotlib"},
    after=list(TABLES),
    options=lambda home, _settings: (record_fingerprint(home), sorted(barred_ids(home))),
    mixes_ages=True,
    publish=lambda home, build: publish_text(build.path / home.report.name, home.report),
    show=_report_metadata,
    more={"metadata": LINK},
)
def report(folder: Path, home: Home, tables: Build, topics: Build, evaluation: Build) -> Summary:
    """`reports/index.html`: the community, the routing and what to do, in one file."""
    from yanswers_dag.reports.building import build_report

    return build_report(folder, home, tables, topics, evaluation)
