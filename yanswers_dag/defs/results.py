"""How well the models do, and the report."""

import base64
import json
from pathlib import Path

import dagster as dg

from yanswers_dag.defs.stage import built, stage, table
from yanswers_dag.store.builds import Summary

BEATS_BASELINES = dg.AssetCheckSpec(
    "ranker_beats_baselines",
    asset="evaluation",
    description="Warns when a simple rule has a higher MRR than the ranker.",
)


def beats_baselines(scores: Summary) -> dg.AssetCheckResult:
    passed, verdict = True, "Too few questions to compare them."
    if "ranker_mrr" in scores:
        passed = scores["ranker_mrr"] >= scores["best_baseline_mrr"]
        verdict = (
            f"The ranker's MRR is {scores['ranker_mrr']:.3f}, and the best baseline's "
            f"({scores['best_baseline']}) is {scores['best_baseline_mrr']:.3f}."
        )
    return dg.AssetCheckResult(
        check_name=BEATS_BASELINES.name,
        passed=passed,
        severity=dg.AssetCheckSeverity.WARN,
        description=verdict,
    )


def _score_table(path: Path) -> dg.MetadataValue:
    ranking = json.loads(path.read_text(encoding="utf-8"))["ranking"] or {"methods": {}}
    return table(
        [
            {"method": name} | {m: round(scores["any"][m]["mean"], 3) for m in scores["any"]}
            for name, scores in ranking["methods"].items()
        ]
    )


@dg.asset(deps=["cascade", "ranker"], check_specs=[BEATS_BASELINES])
def evaluation(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The ranker, the cascade and simple baselines, scored on questions later than any they
    learned from. Written to `reports/evaluation.json`."""
    from yanswers_dag.pipeline.evaluate import evaluate

    with stage(context) as home:
        build = evaluate(home)
        result = built(build, scores=_score_table(build.path / "evaluation.json"))
    return result._replace(check_results=[beats_baselines(build.summary)])


def _picture(path: Path) -> dg.MetadataValue:
    encoded = base64.b64encode(path.read_bytes()).decode()
    return dg.MetadataValue.md(f"![{path.stem}](data:image/png;base64,{encoded})")


@dg.asset(
    deps=[evaluation, "user_stats", "user_category_stats", "category_stats"],
    kinds={"matplotlib"},
)
def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """`reports/index.html`: the community, the routing and what to do, in one file."""
    from yanswers_dag.pipeline.report import write_report

    with stage(context) as home:
        build = write_report(home)
        charts = [build.path / name for name in build.summary["charts"]]
        pictures = {path.stem: _picture(path) for path in charts}
        return built(build, charts=len(charts), path=dg.MetadataValue.path(home.report), **pictures)
