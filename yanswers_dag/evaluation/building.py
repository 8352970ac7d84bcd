"""Writes `evaluation.json` into its build."""

import json
from collections.abc import Sequence
from pathlib import Path

from yanswers_dag.embeddings.building import load_embedded_index
from yanswers_dag.evaluation.results import evaluation_of, headline
from yanswers_dag.features.paper_table import read_paper_features
from yanswers_dag.store.builds import Build, Summary


def build_evaluation(
    path: Path, post_index: Build, embeddings: Build, features: Build, clusters: Sequence[int]
) -> Summary:
    index = load_embedded_index(post_index, embeddings)
    results = evaluation_of(index, read_paper_features(features, index), clusters)
    results = {"made_up": post_index.summary["made_up"], **results}
    path.write_text(json.dumps(results, indent=1, allow_nan=False), encoding="utf-8")
    methods = results["ranking"]["methods"] if results["ranking"] else {}
    return headline(results) | {
        "scores": [
            {"method": name} | {measure: score["mean"] for measure, score in scores["any"].items()}
            for name, scores in methods.items()
        ]
    }
