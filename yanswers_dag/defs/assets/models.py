"""From the raw crawl to the router: the index, the features and the models."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import dagster as dg

from yanswers_dag.community.barred import prepare_barred
from yanswers_dag.defs.assets.tables import POSTS, table_metadata
from yanswers_dag.defs.stage import stage
from yanswers_dag.embeddings.encoder_files import Pretrained, find_model
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.warehouse.publish import publish_parquet

# The models are refitted daily by default.
FRESH = {"freshness_policy": dg.FreshnessPolicy.time_window(timedelta(8), warn_window=timedelta(2))}


@stage(group="features", kinds={"numpy"}, after=POSTS)
def post_index(folder: Path, raw_crawl: RawCrawl) -> Summary:
    """Every post, tokenised and listed by person, thread and term in time order, so that anything
    can be read as of any moment. It waits for the checks on `questions` and `answers`."""
    from yanswers_dag.index.building import index_of, save_index

    return save_index(folder, index_of(raw_crawl))


@stage(
    group="features",
    kinds={"onnx"},
    after=POSTS,
    options=lambda home, settings: find_model(home, settings.ranker.embeddings),
)
def embeddings(
    folder: Path, raw_crawl: RawCrawl, options: Pretrained | None, last: Build | None
) -> Summary:
    """Each question's text embedding, if the settings name a pretrained model. Otherwise empty."""
    from yanswers_dag.embeddings.building import build_embeddings

    return build_embeddings(folder, raw_crawl, options, last)


@stage(
    group="features",
    kinds={"duckdb"},
    publish=publish_parquet,
    show=lambda _home, build: table_metadata("question_features", build.summary["preview"]),
)
def question_features(folder: Path, post_index: Build, raw_crawl: RawCrawl) -> Summary:
    """The paper's fifteen features, unscaled, each as of the moment before the question."""
    from yanswers_dag.features.paper_table import write_paper_table
    from yanswers_dag.warehouse.previews import preview_of_file

    return {"preview": preview_of_file(write_paper_table(folder, raw_crawl, post_index))}


@stage(
    group="models",
    kinds={"scikitlearn"},
    options=lambda _home, settings: settings.cascade.clusters,
    more=FRESH,
)
def cascade(
    folder: Path, question_features: Build, post_index: Build, options: Sequence[int]
) -> Summary:
    """The paper's method: k-means within k-means on the fifteen features, with each cluster's
    answerers. Fitted on all the data."""
    from yanswers_dag.models.building import build_cascade

    return build_cascade(folder, post_index, question_features, options)


@stage(group="features", kinds={"numpy"})
def ranker_features(folder: Path, post_index: Build, embeddings: Build) -> Summary:
    """The ranker's examples: the candidates for past questions, each described as of the moment
    that they would have been asked, and whether they answered."""
    from yanswers_dag.models.building import build_ranker_features

    return build_ranker_features(folder, post_index, embeddings)


@stage(group="models", kinds={"numpy"}, more=FRESH)
def ranker(folder: Path, ranker_features: Build) -> Summary:
    """The supervised model that gives each candidate a calibrated chance of answering."""
    from yanswers_dag.models.building import build_ranker

    return build_ranker(folder, ranker_features)


@stage(
    group="models",
    mixes_ages=True,
    publish=lambda home, _build: prepare_barred(home),
    more=FRESH,
)
def router(
    folder: Path,
    raw_crawl: RawCrawl,
    post_index: Build,
    embeddings: Build,
    cascade: Build,
    ranker: Build,
    last: Build | None,
) -> Summary:
    """What `yanswers route` and the service load: the latest models, and everyone's activity up
    to the last post crawled. Brought up to date without a refit."""
    from yanswers_dag.models.router_building import build_router

    return build_router(folder, raw_crawl, post_index, embeddings, cascade, ranker, last)
