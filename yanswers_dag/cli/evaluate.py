"""`yanswers evaluate`"""

import json
import shutil
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from yanswers_dag.cli.options import community_option, json_option, printable
from yanswers_dag.defs.launch import refresh
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.plurals import count
from yanswers_dag.store import builds
from yanswers_dag.store.raw import RawCrawl

SHOWN = ("MRR", "P@1", "hit@5", "R@10", "nDCG@10", "MAP")


@click.command()
@click.option(
    "--method",
    "methods",
    metavar="MODULE:NAME",
    multiple=True,
    help="Also score this Scorer class of your own; repeat for more.",
)
@click.option(
    "--export",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write TREC qrels and runs, each question's ranks and the ranker's examples there.",
)
@json_option
@community_option
def evaluate(methods: tuple[str, ...], folder: Path | None, as_json: bool, home: Home) -> None:
    """Score every routing method on questions later than any it learned from."""
    RawCrawl(home).require_community()
    assets = "post_index", "embeddings", "question_features", "ranker_features", "evaluation"
    refresh(home, {"evaluation": {"methods": list(methods)}}, only=assets)
    evaluation = builds.current(home, "evaluation")
    assert evaluation
    results = json.loads((evaluation.path / home.evaluation.name).read_bytes())
    if not (ranking := results["ranking"]):
        raise YanswersError(
            "There are too few answered questions to evaluate on: it takes ten after the split."
        )
    rows = evaluation.summary["scores"]
    click.echo(json.dumps(rows) if as_json else printable("\n".join(_table(ranking, rows))))
    if folder:
        # It takes over a second to import, and scores that are already built do without it.
        from yanswers_dag.evaluation.export import export

        cut = datetime.fromisoformat(ranking["cut"]).timestamp()
        export(home, cut, folder)
        shutil.copyfile(evaluation.path / home.evaluation.name, folder / home.evaluation.name)
        click.echo(f"Exported to {folder}", err=True)


def _table(ranking: dict[str, Any], rows: list[dict[str, Any]]) -> list[str]:
    width = max(len(row["method"]) for row in rows)
    lines = [
        f"Fitted on the {count(ranking['history_questions'], 'question')} before "
        f"{ranking['cut'][:10]}. p is from a paired t-test of the MRR against the ranker's."
    ]
    for task, scores in groupby(rows, lambda row: row["task"]):
        questions = count(ranking["tasks"][task]["scored_questions"], "question")
        lines += [
            "",
            f"{task}: {questions}",
            " " * width + "".join(f"{m:>9}" for m in (*SHOWN, "p")),
        ]
        for row in scores:
            p = "" if row["p"] is None else "<0.001" if row["p"] < 0.001 else f"{row['p']:.3f}"
            means = "".join(f"{row[measure]:9.3f}" for measure in SHOWN)
            lines.append(f"{row['method']:{width}}{means}{p:>9}".rstrip())
    return lines
