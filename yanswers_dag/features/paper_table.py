"""The paper's features of every question, as a Parquet file."""

from pathlib import Path

import numpy as np
import polars as pl

from yanswers_dag.features import paper
from yanswers_dag.index.building import load_index
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import keys_of
from yanswers_dag.store.builds import Build
from yanswers_dag.store.raw import RawCrawl

FILE_NAME = "question_features.parquet"


def write_paper_table(folder: Path, raw: RawCrawl, post_index: Build) -> Path:
    index, ids = load_index(post_index), raw.questions().select("question_id").collect()
    features = paper.of_all_questions(index)[_rows(index, ids)]
    table = ids.hstack(pl.DataFrame(features, paper.FEATURES, orient="row"))
    table.write_parquet(folder / FILE_NAME)
    return folder / FILE_NAME


def read_paper_features(build: Build, index: PostIndex) -> np.ndarray:
    """One row for each question of the index, in its order."""
    table = pl.read_parquet(build.path / FILE_NAME, glob=False)
    return table.drop("question_id").to_numpy()[np.argsort(_rows(index, table))]


def _rows(index: PostIndex, table: pl.DataFrame) -> np.ndarray:
    return index.question_rows.find(keys_of(table["question_id"]))
