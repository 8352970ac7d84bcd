"""A made-up community of home brewers, the same for the same seed.

Who answers a question depends on its topic, on the hour and on who is a member at the time, so
that there is something to learn.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from yanswers_dag.sources import demo_topics as words
from yanswers_dag.tables import TIME, Batch, conform_answers, conform_questions

END = datetime(2025, 1, 1, tzinfo=UTC)
HOUR, DAY = 3600, 86400
SPAN = 365 * DAY
SUBJECTS = 5
# Each question is seen by this many people, drawn by how active they are. Some of them answer.
READERS = 40
EXPERT_SHARE = 0.6
FOUNDER = 0


@dataclass(frozen=True)
class _People:
    """One entry a person. Times are in seconds from the community's start."""

    activity: np.ndarray
    category: np.ndarray
    subject: np.ndarray
    peak_hour: np.ndarray
    joins: np.ndarray
    leaves: np.ndarray


def demo_batch(
    questions: int = 3000, seed: int = 0, categories: int = len(words.TOPICS), end: datetime = END
) -> Batch:
    """The year up to `end`. Past twelve, the categories are `hops-2`, `yeast-2` and so on."""
    random = np.random.default_rng(seed)
    start = int(end.timestamp()) - SPAN
    popularity = 1 / np.arange(2, categories + 2)
    popularity /= popularity.sum()
    people = _people(random, max(40, questions // 5), popularity, start)

    hours = random.normal(18, 5, questions) * HOUR
    days = random.integers(0, SPAN // DAY, questions) * DAY
    asked = np.sort((days + hours.astype(np.int64) - start % DAY) % SPAN)
    category = random.choice(categories, questions, p=popularity)
    category[:categories] = np.arange(categories)[:questions]  # None is left empty.
    subject = random.integers(0, SUBJECTS, questions)
    # People mostly ask soon after they join, and they are numbered in the order of joining.
    joined = np.searchsorted(people.joins, asked)
    asker = (np.maximum(joined - 1, 0) * random.random(questions) ** 0.25).astype(np.int64)
    answers = _answers(random, people, asked, category, subject, asker)

    asked_about = pl.DataFrame(
        {"question": np.arange(questions), "category": category, "subject": subject}
    )
    return Batch(
        questions=_question_table(random, asked_about.with_columns(user=asker, at=asked), start),
        answers=_answer_table(
            random, answers.join(asked_about, on="question", maintain_order="left"), start
        ),
    )


def _people(random: np.random.Generator, count: int, popularity: np.ndarray, start: int) -> _People:
    joins = np.sort(random.uniform(-0.4 * SPAN, SPAN, count))
    leaves = joins + (0.1 + random.exponential(0.6, count)) * SPAN
    leaves[FOUNDER] = SPAN
    return _People(
        activity=np.minimum(random.pareto(1.1, count) + 0.05, 40),
        category=random.choice(len(popularity), count, p=popularity),
        subject=random.integers(0, SUBJECTS, count),
        peak_hour=random.normal(18, 5, count) - start % DAY / HOUR,
        joins=joins,
        leaves=leaves,
    )


def _readers(random: np.random.Generator, people: _People, category: np.ndarray) -> np.ndarray:
    """For each question, people drawn by activity: from its own category, or from everyone."""
    by_category = np.argsort(people.category, kind="stable")
    cumulative = np.concatenate([[0], np.cumsum(people.activity[by_category])])
    first = cumulative[np.searchsorted(people.category[by_category], category)][:, None]
    last = cumulative[np.searchsorted(people.category[by_category], category, "right")][:, None]
    shape = (len(category), READERS)
    draw = random.random(shape)
    is_expert = (random.random(shape) < EXPERT_SHARE) & (last > first)
    point = np.where(is_expert, first + draw * (last - first), draw * cumulative[-1])
    return by_category[np.searchsorted(cumulative[1:-1], point, "right")]


def _answers(
    random: np.random.Generator,
    people: _People,
    asked: np.ndarray,
    category: np.ndarray,
    subject: np.ndarray,
    asker: np.ndarray,
) -> pl.DataFrame:
    readers = _readers(random, people, category)
    # The eleventh category rests on one person, and the twelfth has been deserted of late.
    readers[category == 10, 3:] = FOUNDER
    deserted = (category == 11) & (asked > SPAN - 120 * DAY)
    chance = np.where(deserted, 0, np.take(words.CHATTINESS, category, mode="wrap"))
    question, column = np.nonzero(random.random(readers.shape) < chance[:, None])
    user = readers[question, column]
    at = asked[question] + 60 + random.lognormal(8.2, 1.5, len(user))
    awake = (1 + np.cos((at / HOUR - people.peak_hour[user]) * np.pi / 12)) / 2
    knows = people.category[user] == category[question]
    interest = 0.35 + 0.25 * knows + 0.4 * (knows & (people.subject[user] == subject[question]))
    present = (people.joins[user] < at) & (at < np.minimum(people.leaves[user], SPAN))
    writes = present & (user != asker[question]) & (random.random(len(user)) < awake**2 * interest)
    return (
        pl.DataFrame({"question": question, "user": user, "at": at.astype(np.int64)})
        .with_columns(
            merit=interest * random.random(len(user)),
            judged_at=(at + random.uniform(HOUR, 3 * DAY, len(user))).astype(np.int64),
        )
        .filter(writes)
        .sort("at", "question", "user")
        .unique(["question", "user"], keep="first", maintain_order=True)
        .with_columns(
            accepted=(pl.col("merit") == pl.col("merit").max().over("question"))
            & (pl.col("merit") > 0.3)
            & (pl.col("judged_at") < SPAN)
        )
    )


def _question_table(random: np.random.Generator, posts: pl.DataFrame, start: int) -> pl.DataFrame:
    topics = len(words.TOPICS)
    topic, round_ = _pick(list(words.TOPICS), pl.col("category")), pl.col("category") // topics + 1
    name = pl.when(round_ == 1).then(topic).otherwise(pl.format("{}-{}", topic, round_))
    style = _pick(words.STYLES, pl.lit(pl.Series(random.integers(0, 1000, len(posts)))))
    tags = [name, _subject().str.replace("^an? ", ""), style]
    return conform_questions(
        posts.select(
            question_id=pl.format("q{}", pl.col("question") + 1),
            asked_at=_time("at", start),
            asker_id=_user_id(),
            asker_name=_user_name(),
            category=name,
            tags=pl.concat_list(t.str.to_lowercase().str.replace_all(" ", "-") for t in tags),
            title=_sentence(random, len(posts), words.TITLES, style),
            body=_sentence(random, len(posts), words.BODIES, style),
        )
    )


def _answer_table(random: np.random.Generator, posts: pl.DataFrame, start: int) -> pl.DataFrame:
    tips = [tip for _, advice in words.TOPICS.values() for tip in advice]
    each = len(tips) // len(words.TOPICS)
    tip = _pick(tips, pl.col("category") * each + pl.Series(random.integers(0, each, len(posts))))
    # The less chatty the topic, the more an answer explains.
    chattiness = np.take(words.CHATTINESS, posts["category"].to_numpy(), mode="wrap")
    sentences = pl.Series(random.binomial(len(words.DETAILS), 1.05 - chattiness))
    endings = [" ".join(["", *words.DETAILS[:n]]) for n in range(len(words.DETAILS) + 1)]
    details = _pick(endings, pl.lit(sentences))
    return conform_answers(
        posts.select(
            answer_id=pl.format("a{}", pl.int_range(pl.len()) + 1),
            question_id=pl.format("q{}", pl.col("question") + 1),
            user_id=_user_id(),
            user_name=_user_name(),
            answered_at=_time("at", start),
            accepted="accepted",
            accepted_at=pl.when("accepted").then(_time("judged_at", start)),
            body=_sentence(random, len(posts), words.ANSWERS, tip) + details,
        )
    )


def _pick(choices: list[str], number: pl.Expr) -> pl.Expr:
    return (number % len(choices)).replace_strict(dict(enumerate(choices)), return_dtype=pl.String)


def _subject() -> pl.Expr:
    subjects = [subject for subjects, _ in words.TOPICS.values() for subject in subjects]
    return _pick(subjects, pl.col("category") * SUBJECTS + pl.col("subject"))


def _sentence(random: np.random.Generator, count: int, forms: list[str], end: pl.Expr) -> pl.Expr:
    """One of `forms` for each post, with the post's subject and `end` in its two gaps."""
    form = pl.lit(pl.Series(random.integers(0, len(forms), count)))
    before, between, after = (_pick([f.split("{}")[i] for f in forms], form) for i in range(3))
    return pl.concat_str(before, _subject(), between, end, after)


def _time(column: str, start: int) -> pl.Expr:
    return ((pl.col(column) + start) * 1_000_000).cast(TIME)


def _user_id() -> pl.Expr:
    return pl.format("u{}", pl.col("user") + 1)


def _user_name() -> pl.Expr:
    names = [f"{a} {b}" for b in words.LAST_NAMES.split() for a in words.FIRST_NAMES.split()]
    return _pick(names, pl.col("user") * 47)
