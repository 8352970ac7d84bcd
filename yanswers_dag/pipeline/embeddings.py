"""The stage that embeds the questions. It encodes only text that its last build had not seen."""

import logging
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.encoder import Encoder
from yanswers_dag.embeddings.passages import passages_of
from yanswers_dag.home import Home
from yanswers_dag.index.containers import GrowableArray, HashIndex
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import keys_of
from yanswers_dag.models.layout import ENCODER_FOLDER, LAYOUT
from yanswers_dag.pipeline.live_state import whole_state
from yanswers_dag.plurals import count
from yanswers_dag.store import builds
from yanswers_dag.store.builds import Build, Summary, fingerprint_of
from yanswers_dag.store.raw import RawCrawl

log = logging.getLogger(__name__)
EMBEDDINGS_FILE = "embeddings.npz"


def embedded_state(home: Home, raw: RawCrawl, holder: Build) -> PostIndex:
    """The whole state, with embeddings if `holder` has an encoder. Callers must not change it."""
    if not holder.summary["encoder"]:
        return whole_state(home, raw)
    with np.load(_embed(home, raw, holder).path / EMBEDDINGS_FILE) as saved:
        return whole_state(home, raw).with_text_embeddings(saved["questions"], saved["embeddings"])


def _embed(home: Home, raw: RawCrawl, holder: Build) -> Build:
    method = fingerprint_of(LAYOUT, holder.summary["encoder"])

    def make(folder: Path) -> Summary:
        encoder, last = Encoder(holder.path / ENCODER_FOLDER), builds.current(home, "embeddings")
        seen, known = HashIndex(), GrowableArray(np.int8, encoder.width)

        def remember(texts: np.ndarray, embeddings: np.ndarray) -> None:
            rows = seen.add(texts)
            known.grow_to(seen.keys.size)
            known.store[rows] = embeddings

        if last and last.summary["method"] == method:
            with np.load(last.path / EMBEDDINGS_FILE) as saved:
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
        embeddings = known.store[seen.find(texts)]
        np.savez(folder / EMBEDDINGS_FILE, questions=questions, texts=texts, embeddings=embeddings)
        return {"method": method, "encoded": known.size - reused}

    return builds.ensure(home, "embeddings", fingerprint_of(method, raw.fingerprint), make)
