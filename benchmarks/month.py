"""A month of crawls, one every 15 minutes, merged into a made-up community of 3,000 questions."""

import time
from datetime import timedelta
from pathlib import Path
from statistics import median

from yanswers_dag import Answer, Question
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.store import commit
from yanswers_dag.tables import Batch

DAYS, HOURS, CRAWLS_AN_HOUR = 30, 24, 4


def simulate(path: Path) -> list[tuple[int, int, float]]:
    """For each day: the files and bytes of `raw/`, and the median CPU seconds to store a thread.

    Each hour, one crawl finds a new thread and the others only move the watermark. Delta goes by
    the real clock, so replaced files are vacuumed at once instead of an hour later.
    """
    commit.RETENTION_HOURS = 0
    home, history, days = Home(path), demo_batch(), []
    merge(home, [history])
    categories = history.questions["category"].unique().sort()
    start = history.answers["answered_at"].max()
    for day in range(DAYS):
        seconds = []
        for hour in range(day * HOURS, (day + 1) * HOURS):
            at, id_ = start + timedelta(hours=hour + 1), f"new{hour}"
            category = categories[hour % len(categories)]
            question = Question(question_id=id_, asked_at=at, category=category, title="Flat?")
            answer = Answer(answer_id=id_, question_id=id_, user_id=str(hour % 50), answered_at=at)
            began = time.process_time()
            merge(home, [Batch.of([question], [answer], seen_at=at, whole_threads=True)])
            seconds.append(time.process_time() - began)
            for crawl in range(1, CRAWLS_AN_HOUR):
                merge(home, [Batch(checkpoints={"crawl": [hour, crawl]})])
        sizes = [file.stat().st_size for file in home.raw.rglob("*") if file.is_file()]
        days.append((len(sizes), sum(sizes), median(seconds)))
    return days
