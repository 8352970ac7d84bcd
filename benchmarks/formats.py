"""Writes the same threads in each file format."""

from pathlib import Path

import polars as pl
import py7zr

from benchmarks.inputs import tables_of, write_parquet


def write_formats(home: Path, threads: int, copies: int, folder: Path) -> tuple[int, int]:
    """One folder a format, and `larger` for a Posts.xml of several copies. Gives the counts."""
    all_questions, all_answers = tables_of(home)
    questions = all_questions.top_k(threads, by="asked_at").sort("asked_at").collect()
    answers = all_answers.join(questions.lazy(), "question_id", "semi").collect()

    write_parquet(folder / "Parquet", questions.lazy(), answers.lazy())
    flat = questions.with_columns(pl.col("tags").list.join(","))
    for name, table in ("questions", flat), ("answers", answers):
        table.lazy().sink_csv(folder / "CSV" / f"{name}.csv", mkdir=True)
        table.lazy().sink_ndjson(folder / "JSON Lines" / f"{name}.jsonl", mkdir=True)
    threads_as_xml = _yahoo_threads(questions, answers)
    _write_xml(folder / "Yahoo XML" / "response.xml", "ResultSet", threads_as_xml)

    posts_xml = folder / "Posts.xml" / "Posts.xml"
    _write_xml(posts_xml, "posts", _dump_rows(questions, answers, 0))
    rows = pl.concat(_dump_rows(questions, answers, copy) for copy in range(copies))
    _write_xml(folder / "larger" / "Posts.xml", "posts", rows)
    (folder / "7z").mkdir()
    # The lightest setting: a heavier one takes minutes to pack.
    quick = [{"id": py7zr.FILTER_LZMA2, "preset": 0}]
    with py7zr.SevenZipFile(folder / "7z" / "site.7z", "w", filters=quick) as archive:
        archive.write(posts_xml, posts_xml.name)
    return len(questions), len(answers)


def _write_xml(path: Path, root: str, records: pl.Series) -> None:
    path.parent.mkdir()
    with path.open("w", encoding="utf-8") as file:
        file.write(f'<?xml version="1.0" encoding="utf-8"?>\n<{root}>\n')
        file.writelines(f"  {record}\n" for record in records)
        file.write(f"</{root}>\n")


def _escaped(value: pl.Expr) -> pl.Expr:
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#xA;"}
    return value.cast(pl.String).str.replace_many(entities)


def _each_in(form: str, values: dict[str, pl.Expr]) -> pl.Expr:
    """`form` for each value, with its name for NAME. A null value is left out."""
    parts = (pl.format(form.replace("NAME", name), _escaped(v)) for name, v in values.items())
    return pl.concat_str(parts, ignore_nulls=True)


def _yahoo_threads(questions: pl.DataFrame, answers: pl.DataFrame) -> pl.Series:
    def elements(user: str, name: str, time: str, **more: pl.Expr) -> pl.Expr:
        common = {
            "Content": pl.col("body"),
            # The reader makes an answer's id from its user and time, so neither may be missing.
            "UserId": pl.col(user).fill_null(pl.format("gone-{}", pl.int_range(pl.len()))),
            "UserNick": pl.col(name),
            "Timestamp": pl.col(time).dt.epoch("s"),
        }
        return _each_in("<NAME>{}</NAME>", more | common)

    answer = pl.format("<Answer>{}</Answer>", elements("user_id", "user_name", "answered_at"))
    threads = answers.with_columns(xml=answer).group_by("question_id").agg(pl.col("xml").str.join())
    subject = {"Subject": pl.col("title"), "Category": pl.col("category")}
    question = pl.format(
        '<Question id="{}" type="Open">{}<Answers>{}</Answers></Question>',
        _escaped(pl.col("question_id")),
        elements("asker_id", "asker_name", "asked_at", **subject),
        pl.col("xml").fill_null(""),
    )
    return questions.join(threads, "question_id", "left").select(question).to_series()


def _dump_rows(questions: pl.DataFrame, answers: pl.DataFrame, copy: int) -> pl.Series:
    """As in a dump: numbered in order of time, with bodies in HTML."""
    common = {"at": "asked_at", "user": "asker_id"}, {"at": "answered_at", "user": "user_id"}
    tables = [
        t.with_columns(**names) for t, names in zip((questions, answers), common, strict=True)
    ]
    posts = pl.concat(tables, how="diagonal").sort("at", maintain_order=True)
    posts = posts.with_row_index("id", offset=1 + copy * len(posts))
    is_question = pl.col("answer_id").is_null()

    def id_in_thread(which: pl.Expr) -> pl.Expr:
        return pl.when(which).then("id").max().over("question_id")

    attributes = {
        "Id": pl.col("id"),
        "PostTypeId": pl.when(is_question).then(1).otherwise(2),
        "ParentId": pl.when(~is_question).then(id_in_thread(is_question)),
        "AcceptedAnswerId": pl.when(is_question).then(id_in_thread(pl.col("accepted"))),
        "CreationDate": pl.col("at").dt.to_string("%FT%T%.3f"),
        "Body": pl.format("<p>{}</p>\n", _escaped(pl.col("body"))),
        "OwnerUserId": pl.col("user").rank("dense"),
        "Title": pl.col("title"),
        "Tags": pl.format("|{}|", pl.col("tags").list.join("|")),
    }
    return posts.select(pl.format("<row{} />", _each_in(' NAME="{}"', attributes))).to_series()
