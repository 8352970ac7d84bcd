"""Brings the raw crawl into the index."""

import logging
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from yanswers_dag.embeddings.encoder import encoder_in
from yanswers_dag.embeddings.passages import passages_of
from yanswers_dag.embeddings.space import QuestionEmbeddings, TermSpace
from yanswers_dag.features import paper
from yanswers_dag.home import Home
from yanswers_dag.index.frames import name_people, tokenise_tables
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.models.layout import ENCODER_FOLDER, INDEX_FOLDER, SPACE_FILE
from yanswers_dag.pipeline.shards import DIGEST_FILE, Shard, shards_of
from yanswers_dag.store import builds
from yanswers_dag.store.raw import RawCrawl

log = logging.getLogger(__name__)

CATEGORIES_FILE = "categories.txt"
# A late or edited post may shift every post after it. Past this much, a fresh state is quicker.
MOST_SHIFTING = 5e9
# The stages of one run share the state of their home's raw crawl.
_last: dict[tuple[Home, str], PostIndex] = {}


def digest_of(raw: RawCrawl, keys: list[str]) -> Tokenised:
    return tokenise_tables(raw.questions(keys), raw.answers(keys))


def whole_state(home: Home, raw: RawCrawl) -> PostIndex:
    """From every post. Callers must not change it."""
    index = _last.get((home, raw.fingerprint))
    if index is None:
        _last.clear()
        paper_features.cache_clear()
        index = _last[home, raw.fingerprint] = _build_index(home, raw)
    return index


@lru_cache(maxsize=1)
def paper_features(index: PostIndex) -> np.ndarray:
    """Of a whole state, worked out once for the three stages that need them."""
    return paper.of_all_questions(index)


def _build_index(home: Home, raw: RawCrawl) -> PostIndex:
    log.info("Indexing the posts")
    ready: list[Path] = []
    waiting: list[str] = []
    for shard in shards_of(raw):
        if build := _digested(home, shard):
            ready.append(build.path / DIGEST_FILE)
        else:
            waiting += shard.keys
    index = PostIndex()
    index.add(Tokenised.joined([*map(Tokenised.load, ready), digest_of(raw, waiting)]))
    name_people(index, raw.questions(), raw.answers())
    return index


def _digested(home: Home, shard: Shard) -> builds.Build | None:
    build = builds.current(home, shard.stage)
    return build if build and build.fingerprint == shard.fingerprint else None


def caught_up(raw: RawCrawl, router: builds.Build) -> QuestionEmbeddings | None:
    """The router's state with the posts that changed since; None if it is better built afresh."""
    summary = router.summary
    if summary["revision"] >= raw.revision:
        return None
    known = set((router.path / CATEGORIES_FILE).read_text(encoding="utf-8").split())
    keys = [key for key, category in raw.categories.items() if category.fingerprint not in known]
    changed = pl.col("revision") > summary["revision"]
    questions, answers = (
        table(keys).filter(changed).collect().lazy() for table in (raw.questions, raw.answers)
    )
    index = PostIndex.load(router.path / INDEX_FOLDER)
    digest = tokenise_tables(questions, answers)
    late = sum(
        int((posts["at"] < index.ends_at).sum()) for posts in (digest.questions, digest.answers)
    )
    if late * (index.questions.size + index.answers.size) > MOST_SHIFTING:
        return None
    embeddings = QuestionEmbeddings.load(
        index, TermSpace.load(router.path / SPACE_FILE), router.path
    )
    index.add(digest)
    name_people(index, questions, answers)
    categories = raw.categories.values()
    sizes = sum(each.questions for each in categories), sum(each.answers for each in categories)
    if sizes != (index.questions.size, index.answers.size):  # Posts were deleted.
        return None
    if encoder := encoder_in(router.path / ENCODER_FOLDER):
        for question_keys, passages in passages_of(questions):
            index.set_text_embeddings(question_keys, encoder.encode_all(passages))
    embeddings.embed(index.question_rows.find(digest.questions["key"]))
    return embeddings


def save_state(embeddings: QuestionEmbeddings, raw: RawCrawl, folder: Path) -> None:
    embeddings.index.save(folder / INDEX_FOLDER)
    embeddings.save(folder)
    fingerprints = (category.fingerprint for category in raw.categories.values())
    (folder / CATEGORIES_FILE).write_text("\n".join(fingerprints), encoding="utf-8")
