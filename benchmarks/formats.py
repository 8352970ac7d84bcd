"""Writes the same threads in each file format."""

import json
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
    for name, nested in ("questions", questions), ("answers", answers):
        table = nested.with_columns(pl.col(pl.List(pl.String)).list.join(","))
        table.lazy().sink_csv(folder / "CSV" / f"{name}.csv", mkdir=True)
        table.lazy().sink_ndjson(folder / "JSON Lines" / f"{name}.jsonl", mkdir=True)
    threads_as_xml = _yahoo_threads(questions, answers)
    _write_xml(folder / "Yahoo XML" / "response.xml", "ResultSet", threads_as_xml)

    _write_threads(_posts(questions, answers), folder)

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


def _posts(questions: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """One row a post, numbered in order of time, with its thread's title."""
    opening = questions.select("question_id", "body", user_id="asker_id", posted_at="asked_at")
    replies = answers.select("question_id", "body", "user_id", posted_at="answered_at")
    return (
        pl.concat([opening, replies])
        .with_columns(post_number=pl.int_range(1, pl.len() + 1).over("question_id"))
        .join(questions.select("question_id", "title"), "question_id")
        .sort("posted_at")
        .with_row_index("post_id", offset=1)
        .with_columns(
            thread_id=pl.col("post_id").sort_by("post_number").first().over("question_id"),
            user_id=pl.col("user_id").rank("dense"),
        )
        .drop("question_id")
    )


def _write_threads(posts: pl.DataFrame, folder: Path) -> None:
    """Each in as many files as its tools write: one a month, an issue, a post or a day."""
    posts.lazy().sink_csv(folder / "table of posts" / "posts.csv", mkdir=True)
    mails, days, issues = {}, {}, {}
    seconds = posts.select("post_id", pl.col("posted_at").dt.epoch("s")).rows()
    stamps = {number: f"{second}.{number % 10**6:06}" for number, second in seconds}
    for post in posts.sort(pl.col("post_number") > 1, maintain_order=True).iter_rows(named=True):
        number, thread, at = post["post_id"], post["thread_id"], post["posted_at"]
        user, title, body = post["user_id"] or 1, " ".join(post["title"].split()), post["body"]
        parent = f"In-Reply-To: <{thread}@example.org>\n" if number != thread else ""
        mails.setdefault(f"{at:%Y-%B}", []).append(
            f"From u{user} at example.org  {at.ctime()}\nFrom: u{user} at example.org (U{user})\n"
            f"Subject: {title}\nMessage-ID: <{number}@example.org>\n{parent}\n{body}\n\n"
        )
        message = {"user": f"U{user}", "text": body, "ts": stamps[number]}
        days.setdefault(f"{at:%F}", []).append(message | {"thread_ts": stamps[thread]})
        common = {"id": number, "created_at": at.isoformat()}
        comment = common | {"body": body, "user": {"id": user, "login": f"u{user}"}}
        if number == thread:
            issues[thread] = comment | {"number": thread, "title": title, "comment_data": []}
        else:
            issues[thread]["comment_data"].append(comment)
        saved = common | {"topic_id": thread, "topic_title": title, "cooked": f"<p>{body}</p>"}
        saved |= {"post_number": post["post_number"], "post_type": 1, "user_id": user}
        _write(folder / "Discourse" / f"{at:%Y-%m}" / f"{number}.json", json.dumps(saved))
    for month, texts in mails.items():
        _write(folder / "mbox" / f"{month}.txt", "".join(texts))
    for thread, issue in issues.items():
        _write(folder / "issues" / f"{thread}.json", json.dumps(issue, indent=2))
    for day, messages in days.items():
        _write(folder / "Slack" / "help" / f"{day}.json", json.dumps(messages, indent=4))
    _write(folder / "Slack" / "channels.json", '[{"id": "C1", "name": "help"}]')


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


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
