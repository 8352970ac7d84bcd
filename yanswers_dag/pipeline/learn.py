"""The stages that lead from the raw crawl to a published router.

Each imports its libraries only once it has work to do, so a run with nothing new stays quick.
"""

import logging
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from yanswers_dag.community.barred import prepare_barred
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.models.layout import CASCADE_FILE, LAYOUT, RANKER_FILE, SPACE_FILE
from yanswers_dag.pipeline.encoder import copy_encoder, fetch_encoder
from yanswers_dag.pipeline.shards import DIGEST_FILE, shards_of
from yanswers_dag.settings import load_settings
from yanswers_dag.store import builds
from yanswers_dag.store.builds import Build, Summary, fingerprint_of
from yanswers_dag.store.raw import RawCrawl

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger(__name__)
EXAMPLES_FILE = "examples.npz"


def crawl_to_learn_from(home: Home) -> RawCrawl:
    raw = RawCrawl(home)
    if not raw.categories:
        raise YanswersError(
            f"{home.path} holds no questions yet. Add some: {home.command('run SOURCE')}"
        )
    return raw


def digest_shards(home: Home) -> list[int]:
    return [shard.number for shard in shards_of(RawCrawl(home))]


def digest(home: Home, number: int) -> Build | None:
    """Tokenises one shard ahead of the stages that need it. None if it has no categories."""
    raw = RawCrawl(home)
    shard = next((shard for shard in shards_of(raw) if shard.number == number), None)
    if shard is None:
        return None

    def make(folder: Path) -> Summary:
        from yanswers_dag.pipeline.live_state import digest_of

        digest_of(raw, shard.keys).save(folder / DIGEST_FILE)
        return {"categories": len(shard.keys)}

    return builds.ensure(home, shard.stage, shard.fingerprint, make)


def question_features(home: Home, raw: RawCrawl) -> "pl.DataFrame":
    import polars as pl

    from yanswers_dag.features import paper
    from yanswers_dag.index.text import keys_of
    from yanswers_dag.pipeline.live_state import paper_features, whole_state

    index = whole_state(home, raw)
    ids = raw.questions().select("question_id").collect()
    rows = index.question_rows.find(keys_of(ids.to_series().to_list()))
    return ids.hstack(pl.DataFrame(paper_features(index)[rows], paper.FEATURES, orient="row"))


def fit_cascade(home: Home) -> Build:
    raw, clusters = crawl_to_learn_from(home), load_settings(home).cascade.clusters

    def make(folder: Path) -> Summary:
        from yanswers_dag.models.cascade import cascade_of
        from yanswers_dag.pipeline.live_state import paper_features, whole_state

        index = whole_state(home, raw)
        log.info("Clustering the questions")
        cascade = cascade_of(index, paper_features(index), clusters)
        cascade.save(folder / CASCADE_FILE)
        first, end = cascade.tree.children[: len(cascade.pools.sizes)].T
        pools, questions = (
            each[first == end] for each in (cascade.pools.sizes, cascade.pools.questions)
        )
        return {
            "layout": LAYOUT,
            "community": raw.community,
            "clusters": list(clusters),
            "pools": len(pools),
            "mean_pool": round(float(pools @ questions / questions.sum()), 1),
        }

    return builds.ensure(
        home, "cascade", fingerprint_of(LAYOUT, raw.community, raw.fingerprint, clusters), make
    )


def ranker_features(home: Home) -> Build:
    raw, encoder = crawl_to_learn_from(home), fetch_encoder(home)

    def make(folder: Path) -> Summary:
        from yanswers_dag.embeddings.space_fitting import fit_space
        from yanswers_dag.features.examples import examples_of
        from yanswers_dag.pipeline.embeddings import embedded_state

        index = embedded_state(home, raw, encoder)
        log.info("Replaying past questions for the ranker to learn from")
        examples = examples_of(index)
        examples.save(folder / EXAMPLES_FILE)
        fit_space(index).save(folder / SPACE_FILE)
        copy_encoder(encoder, folder)
        rows, features = examples.features.shape
        return {
            "community": raw.community,
            "encoder": encoder.summary["encoder"],
            "questions": len(examples.whole),
            "rows": rows,
            "features": features,
        }

    inputs = raw.community, raw.fingerprint, encoder.fingerprint
    return builds.ensure(home, "ranker_features", fingerprint_of(LAYOUT, *inputs), make)


def fit_ranker(home: Home) -> Build:
    features = ranker_features(home)

    def make(folder: Path) -> Summary:
        from yanswers_dag.features.examples import Examples
        from yanswers_dag.models.training import train_ranker

        log.info("Fitting the ranker")
        ranker = train_ranker(Examples.load(features.path / EXAMPLES_FILE))
        ranker.save(folder / RANKER_FILE)
        shutil.copyfile(features.path / SPACE_FILE, folder / SPACE_FILE)
        copy_encoder(features, folder)
        return {
            "layout": LAYOUT,
            "community": features.summary["community"],
            "encoder": features.summary["encoder"],
            "learned": ranker.learned,
            "questions": features.summary["questions"],
            "fitted_at": datetime.now(UTC).isoformat(timespec="seconds"),
        }

    return builds.ensure(home, "ranker", features.fingerprint, make)


def update_router(home: Home) -> Build:
    """Publishes the index with the latest models. It fits them only if there are none."""
    crawl_to_learn_from(home)
    prepare_barred(home)
    # The snapshot is taken under the lock, so a run that had to wait cannot publish older posts.
    with FileLock(home.builds / "update_router.lock"):
        return _update_router(home, RawCrawl(home), builds.current(home, "router"))


def _update_router(home: Home, raw: RawCrawl, last: Build | None) -> Build:
    def usable(stage: str) -> Build | None:
        """What was learned from the demo says nothing about the community that replaced it."""
        build = builds.current(home, stage)
        fits = (
            build
            and build.summary["layout"] == LAYOUT
            and build.summary["community"] == raw.community
        )
        return build if fits else None

    cascade, ranker = usable("cascade") or fit_cascade(home), usable("ranker") or fit_ranker(home)

    def make(folder: Path) -> Summary:
        from yanswers_dag.embeddings.space import TermSpace, embed_questions
        from yanswers_dag.pipeline.embeddings import embedded_state
        from yanswers_dag.pipeline.live_state import caught_up, save_state

        # After a refit the state is built afresh, which sheds what its updates left behind.
        same_fit = last is not None and last.summary["ranker"] == ranker.fingerprint
        embeddings = (last and same_fit and caught_up(raw, last)) or embed_questions(
            embedded_state(home, raw, ranker), TermSpace.load(ranker.path / SPACE_FILE)
        )
        index = embeddings.index
        for build, name in (cascade, CASCADE_FILE), (ranker, RANKER_FILE), (ranker, SPACE_FILE):
            shutil.copyfile(build.path / name, folder / name)
        copy_encoder(ranker, folder)
        save_state(embeddings, raw, folder)
        return {
            "layout": LAYOUT,
            "community": raw.community,
            "revision": raw.revision,
            "made_up": raw.made_up,
            "ranker": ranker.fingerprint,
            "fitted_at": ranker.summary["fitted_at"],
            "data_ends_at": datetime.fromtimestamp(index.ends_at, UTC).isoformat(
                timespec="seconds"
            ),
            "questions": index.questions.size,
            "answers": index.answers.size,
            "people": index.people.size,
        }

    inputs = raw.fingerprint, cascade.fingerprint, ranker.fingerprint
    return builds.ensure(home, "router", fingerprint_of(LAYOUT, *inputs), make)
