"""The evaluation's lists and the ranker's examples, in formats that other tools read."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
import polars as pl

from yanswers_dag.embeddings.building import load_embedded_index
from yanswers_dag.evaluation.measures import CUTOFF
from yanswers_dag.evaluation.tasks import Task
from yanswers_dag.features.examples import Examples, examples_of
from yanswers_dag.features.extractor import FEATURES
from yanswers_dag.home import Home
from yanswers_dag.index.records import NOBODY
from yanswers_dag.models.building import read_examples
from yanswers_dag.store import builds
from yanswers_dag.tables import TIME

# In the evaluation's build. They hold rows of the index in place of ids.
NAMED_FILE, RANKS_FILE = "named.parquet", "ranks.parquet"


def save_tasks(tasks: dict[str, Task], folder: Path) -> None:
    named, ranks = [], []
    for name, task in tasks.items():
        truth = task.truth
        for method, people in task.named.items():
            labels = {"task": pl.lit(name), "method": pl.lit(method)}
            lists = pl.DataFrame({"question": truth.questions, "person": people[:, :CUTOFF]})
            named.append(lists.with_columns(**labels))
            answers = {"question": truth.questions[truth.lists], "person": truth.answerers}
            answers |= {"accepted": truth.accepted, "rank": task.ranks[method]}
            ranks.append(pl.DataFrame(answers).with_columns(**labels))
    for frames, file in (named, NAMED_FILE), (ranks, RANKS_FILE):
        pl.concat(frames).write_parquet(folder / file)


def export(home: Home, cut: float, folder: Path) -> None:
    """The task `new` goes in `folder` itself, and each other task in a folder of its name."""
    names = "evaluation", "post_index", "embeddings", "ranker_features"
    evaluation, post_index, embeddings, ranker_features = (builds.current(home, n) for n in names)
    assert evaluation and post_index and embeddings and ranker_features
    build, index = evaluation.path, load_embedded_index(post_index, embeddings)
    question_ids = pl.Series([index.catalogue[row][0] for row in range(index.questions.size)])
    user_ids = pl.Series(index.ids_of(np.arange(index.people.size)))

    def with_ids(table: pl.DataFrame) -> pl.DataFrame:
        ids = {"question_id": question_ids[table["question"]], "user_id": user_ids[table["person"]]}
        return pl.DataFrame(ids).hstack(table.drop("question", "person"))

    ranks = with_ids(pl.read_parquet(build / RANKS_FILE)).with_columns(
        rank=pl.when(pl.col("rank") <= CUTOFF).then("rank").cast(pl.Int32)
    )
    named = pl.read_parquet(build / NAMED_FILE).partition_by("task", "method", as_dict=True)
    for (task, method), lists in named.items():
        within = folder if task == "new" else folder / task
        (within / "runs").mkdir(parents=True, exist_ok=True)
        run = lists.explode("person").with_columns(rank=pl.int_range(pl.len()) % CUTOFF + 1)
        run = with_ids(run.filter(pl.col("person") != NOBODY))
        # Other tools sort by score, so it is made from the rank and has no ties.
        columns = "question_id", pl.lit("Q0"), "user_id", "rank", CUTOFF + 1 - pl.col("rank")
        _write_trec(run, [*columns, "method"], within / "runs" / f"{method}.txt")
        truth = ranks.filter(task=task, method=method)
        _write_trec(truth, ["question_id", 0, "user_id", 1], within / "qrels.txt")
    ranks.write_parquet(folder / RANKS_FILE)
    # Those that the scored ranker learned from, so nothing in them is later than the cut.
    known = read_examples(ranker_features, embeddings).complete_before(cut)
    examples = examples_of(index, cut, known)
    with_ids(_table_of(examples)).write_parquet(folder / "examples.parquet")


def _write_trec(table: pl.DataFrame, columns: list, path: Path) -> None:
    """Spaces separate the columns, so those in an id are written as in a URL."""
    unsafe = ["%", *(chr(point) for point in range(0x3001) if chr(point).isspace())]
    escaped = pl.col(pl.String).str.replace_many(unsafe, [quote(each) for each in unsafe])
    lines = table.with_columns(escaped).select(pl.concat_str(columns, separator=" "))
    lines.write_csv(path, include_header=False, quote_style="never")


def _table_of(examples: Examples) -> pl.DataFrame:
    sizes = np.diff(examples.bounds)
    about = pl.DataFrame(
        {
            "question": np.repeat(examples.questions, sizes),
            "person": examples.people,
            "routed_at": np.repeat(np.rint(examples.moments * 1e6).astype(int), sizes),
            "answered": examples.answered,
            "weight": examples.weights,
        }
    ).cast({"routed_at": TIME})
    of_text = range(examples.features.shape[1] - len(FEATURES))  # Only with sentence embeddings.
    names = [*FEATURES, *(f"text_embedding_{i}" for i in of_text)]
    features = pl.DataFrame(examples.features.astype(np.float32), names, orient="row")
    return about.hstack(features).filter(pl.col("weight") > 0)  # The rest only calibrate.
