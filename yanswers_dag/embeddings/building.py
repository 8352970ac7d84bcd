"""Builds the text embeddings of all questions. Only text that is new gets encoded."""

import logging
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.encoder import Encoder
from yanswers_dag.embeddings.encoder_files import ENCODER_FOLDER, Pretrained
from yanswers_dag.embeddings.fetching import fetch_encoder
from yanswers_dag.embeddings.passages import passages_of
from yanswers_dag.index.building import load_index
from yanswers_dag.index.containers import GrowableArray, HashIndex
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import keys_of
from yanswers_dag.plurals import count
from yanswers_dag.store.builds import Build, Summary, fingerprint_of
from yanswers_dag.store.raw import RawCrawl

log = logging.getLogger(__name__)
EMBEDDINGS_FILE = "embeddings.npz"


def build_embeddings(
    folder: Path, raw: RawCrawl, model: Pretrained | None, last: Build | None
) -> Summary:
    if model is None:
        return {"model": "none", "encoder": None}
    encoder = fingerprint_of(model.name, model.stamps)
    earlier = last if last and last.summary.get("encoder") == encoder else None
    if earlier:
        earlier.share(ENCODER_FOLDER, folder)
    else:
        fetch_encoder(model, folder)
    arrays, encoded = encode_questions(raw, Encoder(folder / ENCODER_FOLDER), earlier)
    np.savez(folder / EMBEDDINGS_FILE, allow_pickle=False, **arrays)
    return {"model": model.name, "encoder": encoder, "encoded": encoded}


def encode_questions(
    raw: RawCrawl, encoder: Encoder, earlier: Build | None
) -> tuple[dict[str, np.ndarray], int]:
    """Each question's key, text key and embedding; and how many `earlier` did not have."""
    seen, known = HashIndex(), GrowableArray(np.int8, encoder.width)

    def remember(texts: np.ndarray, embeddings: np.ndarray) -> None:
        rows = seen.add(texts)
        known.grow_to(seen.keys.size)
        known.store[rows] = embeddings

    if earlier:
        with np.load(earlier.path / EMBEDDINGS_FILE) as saved:
            remember(saved["texts"], saved["embeddings"])
    reused, pieces = known.size, []
    left = sum(category.questions for category in raw.categories.values())
    for questions, passages in passages_of(raw.questions()):
        texts = keys_of(passages)
        new = {int(texts[i]): passages[i] for i in np.flatnonzero(seen.find(texts) < 0)}
        left -= len(texts)
        if new:
            rest = f", with up to {left:,} to follow" if left else ""
            log.info(f"Embedding {count(len(new), 'question')}{rest}")
            remember(np.array(list(new), np.uint64), encoder.encode_all(list(new.values())))
        pieces.append((questions, texts))
    questions, texts = np.hstack(pieces)
    arrays = {"questions": questions, "texts": texts, "embeddings": known.store[seen.find(texts)]}
    return arrays, known.size - reused


def load_embedded_index(post_index: Build, embeddings: Build) -> PostIndex:
    """The index, with its questions' text embeddings if a model is set."""
    index = load_index(post_index)
    if not embeddings.summary["encoder"]:
        return index
    with np.load(embeddings.path / EMBEDDINGS_FILE) as saved:
        return index.with_text_embeddings(saved["questions"], saved["embeddings"])
