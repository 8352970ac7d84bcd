"""Works out the topics from the warehouse, and writes the files that `topics.py` reads."""

from datetime import timedelta
from importlib.resources import files
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from yanswers_dag.community.answers import CORE_DAYS, core
from yanswers_dag.desk.keyphrases import keyphrases
from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.warehouse.database import connect

# How many people are kept for a topic, and topics for a person.
MOST = 10
# A label on more than this share of the questions does not tell them apart.
BROAD = 1 / 3
# A report on a public community gets forwarded, so it keeps its private corners out.
_PUBLIC = """
    FROM questions
    WHERE category NOT IN (SELECT category FROM questions WHERE restricted)
        OR (SELECT bool_and(restricted) FROM questions)
"""


def write_topics(folder: Path, tables: Build) -> Summary:
    with connect(tables) as warehouse:
        (end,) = warehouse.sql("SELECT max(asked_at) FROM questions").pl().row(0)
        warehouse.execute("SET VARIABLE lately = ?", [end - timedelta(CORE_DAYS)])
        warehouse.execute("SET VARIABLE past_year = ?", [end - timedelta(365)])
        warehouse.execute("SET VARIABLE most = ?", [MOST])
        lately = warehouse.table("first_replies").filter("answered_at >= getvariable('lately')")
        busiest = core(lately.select("user_id", "answered_at").pl().lazy(), end)
        warehouse.register("core", pl.DataFrame({"user_id": busiest}, {"user_id": pl.String}))
        warehouse.register("thread_topics", _thread_topics(warehouse))
        warehouse.execute((files(__package__) / "topics.sql").read_text(encoding="utf-8"))
        topics, subjects = warehouse.table("topic_stats").pl(), warehouse.table("subjects").pl()
    topics.write_parquet(folder / "topics.parquet")
    subjects.write_parquet(folder / "subjects.parquet", row_group_size=20_000)
    return {"topics": len(topics), "found_in_text": int((topics["kind"] == "text").sum())}


def _thread_topics(warehouse: DuckDBPyConnection) -> pl.DataFrame:
    questions = warehouse.sql(f"SELECT question_id, category, tags {_PUBLIC}").pl()
    tags = questions.select("question_id", topic="tags", kind=pl.lit("tag")).explode("topic")
    categories = questions.select("question_id", topic="category", kind=pl.lit("category"))
    labels = (
        pl.concat([tags, categories.filter(pl.col("topic") != UNCATEGORISED)])
        .drop_nulls()
        .unique(["question_id", "topic"], keep="first")
    )
    share = pl.len().over("topic") / len(questions)
    if 2 * labels.filter(share <= BROAD)["question_id"].n_unique() >= len(questions):
        return labels
    texts = f"""
        SELECT question_id, asked_at, title, body[:1000] AS body
        FROM ({_PUBLIC}) JOIN threads USING (question_id) WHERE is_question
    """
    in_text = keyphrases(warehouse.sql(texts).pl().lazy()).with_columns(kind=pl.lit("text"))
    if in_text.is_empty():
        return labels
    return pl.concat([labels.filter(share < 1), in_text]).unique(
        ["question_id", "topic"], keep="first"
    )
