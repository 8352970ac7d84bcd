"""Finds the post that opens each thread, in a table whose rows may be in any order."""

from collections.abc import Iterator

import polars as pl

from yanswers_dag.sources.files.cleaning.rows import NOTICE, PRIVATE_REPLY, with_fault
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.on_disk import Spill

# The words of a column such as `post_type`. A post with any other is left out.
_QUESTION_TYPES = ["question", "topic", "thread"]
_ANSWER_TYPES = ["answer", "reply", "comment"]
_POST_TYPES = ["1", "2", "post", "message", "default", "regular", "stream"]
_NOTICE_TYPES = r"^[34]$|notice|system|whisper|join|created|starter|pinned|change|add|remove"


class FirstPosts:
    """Only an outline of each row stays in memory. The rows themselves wait on disk."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._outlines: list[pl.DataFrame] = []

    def add(self, frame: pl.DataFrame, parse: ValueParser, may_open: bool) -> None:
        frame = _identified(frame, parse)
        kind = pl.lit(parse.ids(frame, "type").str.to_lowercase())
        is_notice = ~kind.is_in([*_QUESTION_TYPES, *_ANSWER_TYPES, *_POST_TYPES])
        frame = with_fault(frame, is_notice, NOTICE)
        self._spill.add(frame)
        is_later = kind.is_in(_ANSWER_TYPES) | kind.str.contains(_NOTICE_TYPES)
        outline = frame.select(
            "thread_id",
            "post_id",
            "restricted",
            at=pl.lit(parse.times(frame, "posted_at")),
            number=pl.lit(parse.ids(frame, "post_number")).cast(pl.Int64, strict=False),
            untitled=pl.lit(parse.optional(frame, "title").is_null()),
            chosen=pl.lit(parse.ids(frame, "accepted_answer_id")),
            says_so=kind.is_in(_QUESTION_TYPES).fill_null(False),
            # A first post that is left out still opens its thread: no reply takes its place.
            may_open=~is_later.fill_null(False) & may_open,
        )
        self._outlines.append(outline)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The same frames, with `opens`."""
        if not self._outlines:
            return
        roles, start = _roles(pl.concat(self._outlines)), 0
        for frame in self._spill:
            opens, is_chosen, is_private = roles.slice(start, len(frame))
            start += len(frame)
            frame = frame.with_columns(opens, accepted=pl.max_horizontal("accepted", is_chosen))
            yield with_fault(frame, pl.lit(is_private), PRIVATE_REPLY)


def _identified(frame: pl.DataFrame, parse: ValueParser) -> pl.DataFrame:
    """Without an id, a post is known by its place in the thread, or by its author and time."""
    ids = (parse.ids(frame, name) for name in ("thread_id", "post_id", "post_number", "user_id"))
    frame = frame.with_columns(ids)
    if not frame["post_id"].has_nulls():
        return frame
    time = pl.lit(parse.times(frame, "posted_at")).dt.epoch("ms")
    place = pl.coalesce("post_number", pl.format("{}-{}", pl.col("user_id").fill_null(""), time))
    return frame.with_columns(pl.coalesce("post_id", pl.format("{}-{}", "thread_id", place)))


def _roles(posts: pl.DataFrame) -> pl.DataFrame:
    """The first post is the one with the first number, else the question, else the earliest."""
    first_number = 0 if (posts["number"] == 0).any() else 1
    openings = (
        posts.filter("may_open", pl.col("number").fill_null(first_number) == first_number)
        .sort(
            ~pl.col("says_so"),
            "at",
            "untitled",
            pl.col("post_id").cast(pl.Int64, strict=False),
            nulls_last=True,
            maintain_order=True,
        )
        .unique("thread_id", keep="first")
        .select("thread_id", opening="post_id", in_private="restricted", accepted_id="chosen")
    )
    opens = (pl.col("post_id") == pl.col("opening")).fill_null(False)
    return posts.join(openings, "thread_id", "left", maintain_order="left").select(
        opens=opens,
        is_chosen=pl.col("post_id") == pl.col("accepted_id"),
        is_private=pl.col("restricted") & ~opens & pl.col("in_private").ne_missing(True),
    )
