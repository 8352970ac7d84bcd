"""Fits the cascade and the ranker, each into its build."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from threadpoolctl import threadpool_limits

from yanswers_dag.embeddings.building import load_embedded_index
from yanswers_dag.embeddings.space_fitting import fit_space
from yanswers_dag.errors import YanswersError
from yanswers_dag.features.examples import Examples, examples_of
from yanswers_dag.features.paper_table import read_paper_features
from yanswers_dag.index.building import load_index
from yanswers_dag.models.cascade import cascade_of
from yanswers_dag.models.layout import CASCADE_FILE, RANKER_FILE, SPACE_FILE
from yanswers_dag.models.training import train_ranker
from yanswers_dag.store.builds import Build, Summary

log = logging.getLogger(__name__)
EXAMPLES_FILE = "examples.npz"


def build_cascade(
    folder: Path, post_index: Build, question_features: Build, clusters: Sequence[int]
) -> Summary:
    log.info("Clustering the questions")
    index = load_index(post_index)
    cascade = cascade_of(index, read_paper_features(question_features, index), clusters)
    cascade.save(folder / CASCADE_FILE)
    first, end = cascade.tree.children[: len(cascade.pools.sizes)].T
    is_leaf = first == end
    pools, questions = cascade.pools.sizes[is_leaf], cascade.pools.questions[is_leaf]
    return {
        "clusters": list(clusters),
        "pools": len(pools),
        "mean_pool": round(float(pools @ questions / questions.sum()), 1),
    }


def build_ranker_features(folder: Path, post_index: Build, embeddings: Build) -> Summary:
    log.info("Replaying past questions for the ranker to learn from")
    index = load_embedded_index(post_index, embeddings)
    with threadpool_limits(1), ThreadPoolExecutor(1) as beside:
        space = beside.submit(fit_space, index)
        examples = examples_of(index)
    examples.save(folder / EXAMPLES_FILE)
    space.result().save(folder / SPACE_FILE)
    rows, features = examples.features.shape
    return {
        "encoder": embeddings.summary["encoder"],
        "questions": len(set(examples.questions.tolist())),
        "lists": len(examples.questions),
        "rows": rows,
        "features": features,
    }


def read_examples(ranker_features: Build, embeddings: Build) -> Examples:
    if ranker_features.summary["encoder"] != embeddings.summary["encoder"]:
        raise YanswersError("ranker_features was built on other embeddings. Materialize it first.")
    return Examples.load(ranker_features.path / EXAMPLES_FILE)


def build_ranker(folder: Path, ranker_features: Build) -> Summary:
    log.info("Fitting the ranker")
    ranker = train_ranker(Examples.load(ranker_features.path / EXAMPLES_FILE))
    ranker.save(folder / RANKER_FILE)
    ranker_features.share(SPACE_FILE, folder)
    return {
        "encoder": ranker_features.summary["encoder"],
        "learned": ranker.learned,
        "held_out_mrr": ranker.held_out_mrr,
        "questions": ranker_features.summary["questions"],
        "fitted_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
