"""Makes what the benchmarks feed to yanswers. None of this is timed."""

from datetime import datetime
from pathlib import Path

import polars as pl

from yanswers_dag import Question
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.store.raw import RawCrawl


def tables_of(home: Path) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    raw = RawCrawl(Home(home))
    return raw.questions().drop("revision"), raw.answers().drop("revision")


def write_parquet(folder: Path, questions: pl.LazyFrame, answers: pl.LazyFrame) -> Path:
    questions.sink_parquet(folder / "questions.parquet", mkdir=True)
    answers.sink_parquet(folder / "answers.parquet")
    return folder


def write_demo(folder: Path, questions: int) -> None:
    batch = demo_batch(questions)
    write_parquet(folder, batch.questions.lazy(), batch.answers.lazy())


def recategorise(source: Path, categories: int, folder: Path) -> Path:
    """Categories of equal size, cut from the source's own so that each keeps a topic."""
    ingest(Home(folder / "original"), [str(source)])
    questions, answers = tables_of(folder / "original")
    number = pl.int_range(pl.len()) * categories // pl.len()
    questions = questions.sort("category", pl.col("question_id").hash())
    questions = questions.with_columns(category=pl.format("category-{}", number))
    return write_parquet(folder / "reshaped", questions.sort("asked_at"), answers)


def late_questions(home: Path, count: int) -> list[Question]:
    """The last questions, asked anew at the end of the data."""
    questions, _ = tables_of(home)
    late = questions.top_k(count, by="asked_at").sort("asked_at")
    late = late.with_columns(question_id="late-" + pl.col("question_id"), asked_at=_end(home))
    return [Question(**row) for row in late.collect().iter_rows(named=True)]


def write_new_threads(home: Path, count: int, folder: Path) -> list[str]:
    """Copies of late threads, in the largest category at the end of the data. Gives their ids."""
    questions, answers = tables_of(home)
    largest = questions.select(pl.col("category").mode().min()).collect().item()
    last = questions.top_k(count, by=[pl.col("category") == largest, "asked_at"]).collect()
    prefix, end = f"{folder.name}-", _end(home)
    answers = answers.join(last.lazy(), "question_id", "semi").with_columns(
        pl.col("question_id", "answer_id").str.replace("^", prefix),
        answered_at=end,
        accepted=False,
        accepted_at=None,
    )
    last = last.with_columns(
        question_id=prefix + pl.col("question_id"), asked_at=end, category=pl.lit(largest)
    )
    write_parquet(folder, last.lazy(), answers)
    return last["question_id"].to_list()


def last_asked_at(home: Path) -> datetime:
    return tables_of(home)[0].select(pl.max("asked_at")).collect().item()


def _end(home: Path) -> datetime:
    questions, answers = tables_of(home)
    times = pl.concat([questions.select(at="asked_at"), answers.select(at="answered_at")])
    return times.max().collect().item()
