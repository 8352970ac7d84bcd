"""Whether a thread asks for something, or is an announcement, an advert, a showcase or the like."""

import polars as pl

from yanswers_dag.community import phrases
from yanswers_dag.settings.threads import ThreadSettings

# A post says what it is for at its start or its end. Between them lie logs and code.
OPENING, ENDING = 1000, 300
# Signs of a notice add points and signs of a question take them away. With fewer points than this,
# or in another language, a thread is a question: leaving one waiting is the worse mistake.
NOTICE_POINTS = 2
# With this many points for asking, a post is a question whatever else it says.
PLAINLY_ASKS = 7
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
    ends = text.str.head(OPENING) + " " + text.str.slice(OPENING).str.tail(ENDING)
    title, body, asks, english = map(pl.field, ["title", "body", "asks", "english"])
    both = title + " " + body
    # Each step adds fields to a struct, so that later steps do not work them out again.
    post = pl.struct(phrases.plain(pl.col("title").str.head(OPENING)), body=phrases.plain(ends))
    post = post.struct.with_fields(
        english=both.str.count_matches(phrases.ENGLISH) * ENGLISH_EVERY >= both.str.len_chars(),
        body=body.str.replace_all(phrases.INVITES_FEEDBACK, ""),
    ).struct.with_fields(
        asks=3 * _count(title, phrases.QUESTION_MARK)
        + 2 * _count(body, phrases.QUESTION_MARK, 2)
        + 2 * _count(body, phrases.BODY_ASKS, 3)
    )
    # The remaining patterns skip a null body, which saves time and leaves its points null.
    post = post.struct.with_fields(body=pl.when(english & (asks < PLAINLY_ASKS)).then(body))
    post = post.struct.with_fields(
        points=5 * _count(title, phrases.TITLE_ANNOUNCES)
        + _count(title, phrases.TITLE_HINTS, 3)
        + 3 * _count(body, phrases.BODY_ANNOUNCES)
        + _count(body, phrases.BODY_HINTS, 4)
        + 2 * by_insider
        + (asks == 0)
        - asks
        - 4 * _count(title, phrases.TITLE_ASKS)
        - _count(body, phrases.BODY_DOUBTS, 3)
    )
    return pl.when(text != "").then(post.struct.field("points")).fill_null(0)


def _count(text: pl.Expr, pattern: str, most: int = 1) -> pl.Expr:
    found = text.str.contains(pattern) if most == 1 else text.str.count_matches(pattern)
    return found.cast(pl.Int32).clip(0, most)
