"""Writes `evaluation.json` into its build, with the lists that `--export` reads."""

import json
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.building import load_embedded_index
from yanswers_dag.evaluation.export import save_tasks
from yanswers_dag.evaluation.results import evaluate, headline, score_rows
from yanswers_dag.features.paper_table import read_paper_features
from yanswers_dag.models.building import read_examples
from yanswers_dag.models.scorer import Past
from yanswers_dag.settings import Settings
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl


def build_evaluation(
    path: Path,
    raw: RawCrawl,
    post_index: Build,
    embeddings: Build,
    features: Build,
    ranker_features: Build,
    settings: Settings,
) -> Summary:
    index = load_embedded_index(post_index, embeddings)
    whole = Past(index, np.inf, lambda: (raw.questions(), raw.answers()), lambda: settings)
    whole.paper_features = read_paper_features(features, index)
    results, tasks = evaluate(whole, read_examples(ranker_features, embeddings))
    text = json.dumps({"made_up": raw.made_up, **results}, indent=1, allow_nan=False)
    path.write_text(text, encoding="utf-8")
    if tasks:
        save_tasks(tasks, path.parent)
    return headline(results) | {"scores": score_rows(results)}
