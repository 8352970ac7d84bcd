"""Points a home at a fake site, and reads back what it holds."""

import json
import re

import polars as pl
import pytest

from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.store.raw import RawCrawl

# For the crawler's own logic, which differs only between sites with categories and with tags.
on_both_kinds = pytest.mark.parametrize("site", ["discourse", "stackexchange"], indirect=True)


def configure(home, site, **settings):
    # Both APIs always point at the fake, so that no test can reach the real ones.
    apis = {"stackexchange_api": site.url, "github_api": site.url, **site.settings}
    settings = {"requests_per_second": 5000, **apis, **settings}
    lines = [
        f"{name} = {json.dumps(value)}" for name, value in settings.items() if value is not None
    ]
    home.path.mkdir(parents=True, exist_ok=True)
    home.settings_file.write_text("\n".join(["[crawl]", *lines]), encoding="utf-8")


def run(home, site, names=None, **settings):
    """Afterwards, `site.requests` holds the requests of this crawl alone."""
    configure(home, site, **settings)
    site.requests.clear()
    return crawl(home, site.source, names)


def topics_read(forum):
    """Their ids, from the last crawl's requests."""
    return [int(i) for request in forum.requests for i in re.findall(r"/t/(\d+)", request.path)]


def public_tables(home):
    raw = RawCrawl(home)
    questions = raw.questions().filter(~pl.col("restricted")).drop("revision")
    answers = raw.answers().join(questions, on="question_id", how="semi").drop("revision")
    return questions.sort("question_id").collect(), answers.sort("answer_id").collect()


def stored_posts(home):
    """The main columns of the posts that are not restricted, by id."""
    questions, answers = public_tables(home)
    questions = questions.select("question_id", "category", "title", "body", "asker_id", "closed")
    answers = answers.select(
        "answer_id", "question_id", "user_id", "answered_at", "body", "accepted"
    )
    return tuple({row[0]: row[1:] for row in table.rows()} for table in (questions, answers))


def stored_people(home):
    return {row["user_id"]: row for row in RawCrawl(home).people().collect().to_dicts()}


def stored_question(home, thread):
    found = RawCrawl(home).questions().filter(question_id=str(thread.id)).collect()
    return found.row(0, named=True) if found.height else None
