"""Checks each tag's experts against who answers there later: `python -m benchmarks.experts HOME`"""

import sys
from datetime import timedelta

import polars as pl

from yanswers_dag import Router
from yanswers_dag.community.answers import first_replies
from yanswers_dag.home import Home
from yanswers_dag.store.raw import RawCrawl

KNOWN, FEWEST_QUESTIONS, PEOPLE = 0.8, 50, 5


def busiest(answers: pl.DataFrame) -> list[str]:
    counts = answers.group_by("user_id").len().sort("len", "user_id", descending=True)
    return counts["user_id"][:PEOPLE].to_list()


def main(home: Home) -> None:
    raw, router = RawCrawl(home), Router.load(home)
    questions = raw.questions().select("question_id", "asked_at", "tags").sort("asked_at").collect()
    known = questions.head(int(KNOWN * len(questions)))
    cut = known["asked_at"][-1]
    answers = first_replies(raw.questions(), raw.answers()).drop_nulls("user_id").collect()
    answers = answers.join(questions.select("question_id", tag="tags"), on="question_id")
    past, later = (answers.filter((pl.col("answered_at") > cut) == side) for side in (False, True))
    tags = known["tags"].explode().drop_nulls().value_counts()
    tags = tags.filter(pl.col("count") >= FEWEST_QUESTIONS)["tags"]
    overall = busiest(past.filter(pl.col("answered_at") > cut - timedelta(365)))
    past_by_tag = past.explode("tag")
    methods = {
        "`experts`": lambda tag: [each.user_id for each in router.experts(tag, PEOPLE, at=cut)],
        "Most answers with the tag": lambda tag: busiest(past_by_tag.filter(tag=tag)),
        "Most answers in the past year": lambda _tag: overall,
    }
    outcomes = later.explode("tag").group_by("tag", "user_id").agg(pl.col("accepted").any())
    print(f"{len(tags):,} tags. Answered later | had one accepted | among the busiest | people")
    for name, method in methods.items():
        named = pl.DataFrame([{"tag": tag, "user_id": who} for tag in tags for who in method(tag)])
        accepted = named.join(outcomes, on=["tag", "user_id"], how="left")["accepted"]
        shares = accepted.is_not_null(), accepted.fill_null(False), named["user_id"].is_in(overall)
        figures = " | ".join(f"{share.mean():.0%}" for share in shares)
        print(f"| {name} | {figures} | {named['user_id'].n_unique():,} |")


if __name__ == "__main__":
    main(Home.find(sys.argv[1]))
