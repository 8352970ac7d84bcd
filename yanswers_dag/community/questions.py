"""Whether a thread asks for something, or is an announcement, an advert, a showcase or the like."""

import polars as pl

from yanswers_dag.community import phrases
from yanswers_dag.settings.threads import ThreadSettings

# A post says what it is for at its start or its end. Between them lie logs and code.
OPENING, ENDING = 1000, 300
# Signs of a notice add points and signs of a question take them away. With fewer points than this,
# or in another language, a thread is a question: leaving one waiting is the worse mistake.
NOTICE_POINTS = 2
# English has one of its common words in every so many characters, at the least.
ENGLISH_EVERY = 200


def is_question(settings: ThreadSettings, by_insider: pl.Expr) -> pl.Expr:
    """For rows of `questions`. `by_insider` says whether staff or a regular answerer wrote it."""
    labels = pl.concat_list("category", "tags").list.eval(pl.element().str.to_lowercase())

    def is_under(names: tuple[str, ...]) -> pl.Expr:
        return labels.list.eval(pl.element().is_in(names)).list.any() if names else pl.lit(False)

    # Where a site has no categories the first tag stands in, and `jobs` is then only a subject.
    in_notice_category = ~pl.col("tags").list.contains(pl.col("category")) & phrases.plain(
        pl.col("category")
    ).str.contains(phrases.NOTICE_CATEGORY)
    asks_outright = pl.col("title").str.contains(phrases.QUESTION_MARK)
    is_notice = (
        pl.col("pinned")
        | (in_notice_category & ~asks_outright)
        | (notice_points(by_insider) >= NOTICE_POINTS)
    )
    return ~is_under(settings.not_questions) & (is_under(settings.questions) | ~is_notice)


def notice_points(by_insider: pl.Expr) -> pl.Expr:
    """Always 0 without a body in English: a title alone says too little."""
    text = pl.col("body")
    title = phrases.plain(pl.col("title").str.head(OPENING))
    body = phrases.plain(text.str.head(OPENING) + " " + text.str.slice(OPENING).str.tail(ENDING))
    both = title + " " + body
    body = body.str.replace_all(phrases.INVITES_FEEDBACK, "")

    def count(where: pl.Expr, pattern: str, most: int = 1) -> pl.Expr:
        found = where.str.contains(pattern) if most == 1 else where.str.count_matches(pattern)
        return found.cast(pl.Int32).clip(0, most)

    notice = (
        3 * count(title, phrases.TITLE_ANNOUNCES)
        + count(title, phrases.TITLE_HINTS)
        + 2 * count(body, phrases.BODY_ANNOUNCES, 2)
        + count(body, phrases.BODY_HINTS, 2)
    )
    question = (
        3 * count(title, phrases.TITLE_ASKS)
        + 3 * count(title, phrases.QUESTION_MARK)
        + 2 * count(body, phrases.BODY_ASKS, 2)
        + count(body, phrases.QUESTION_MARK)
        + count(body, phrases.BODY_COMPLAINS)
    )
    is_english = both.str.count_matches(phrases.ENGLISH) * ENGLISH_EVERY >= both.str.len_chars()
    # Insiders write most notices. From anyone else, it is a weak sign that nothing is asked.
    notice += pl.when(by_insider).then(2).otherwise(question == 0)
    return pl.when(is_english & (text != "")).then(notice - question).otherwise(0)
