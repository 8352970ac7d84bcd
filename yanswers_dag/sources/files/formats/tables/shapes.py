"""Whether a table is one of questions, of answers, of both joined, or of posts in threads."""

from dataclasses import replace

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import ColumnMapping, FileSettings
from yanswers_dag.sources.files.cleaning.columns import (
    ANSWERS,
    POSTS,
    QUESTIONS,
    ColumnMatch,
    match,
    names_in,
)
from yanswers_dag.sources.files.formats.stackexchange import missing_from_posts
from yanswers_dag.sources.files.parsers.lookalikes import NotPosts
from yanswers_dag.sources.files.parsers.table import FileTable, column_key

_AS_IN_POSTS = {
    "question_id": "thread_id",
    "answer_id": "post_id",
    "asked_at": "posted_at",
    "answered_at": "posted_at",
    "asker_id": "user_id",
    "asker_name": "user_name",
}


def shapes_of(table: FileTable, settings: FileSettings) -> tuple[ColumnMatch, ...]:
    """Empty if it is none of these."""
    posts = match(table, POSTS, settings.posts)
    if not posts.missing and any(settings.posts.values()) and posts.mapped >= {*settings.posts}:
        return (posts,)
    questions = match(table, QUESTIONS, settings.questions)
    answers = match(table, ANSWERS, settings.answers)
    if not questions.missing:
        has_one_time = questions.found["asked_at"] == answers.found.get("answered_at")
        if has_one_time and not answers.missing:
            return _of_one_time(table, settings, questions, answers)
        if not has_one_time and (joined := _joined(table, settings)):
            return joined
    if not answers.missing:
        # A forum's table of posts also has the ones that open its threads.
        has_first = table.has("post_number") or (answers.mapped and table.file.is_named("posts"))
        if has_first and not table.file.is_named("answers"):
            return (_as_posts(table, settings.answers),)
        return (answers,)
    # A forum's tables of likes and of views also have a thread, a user and a time.
    has_posts = {"body", "title", "post_number"} & posts.found.keys() or table.has("thread_id")
    is_of_posts = bool(has_posts) and not posts.missing
    if questions.missing or (is_of_posts and table.file.is_named("posts")):
        return (posts,) if is_of_posts else ()
    return () if table.file.is_named("answers") else (questions,)


def _joined(table: FileTable, settings: FileSettings) -> tuple[ColumnMatch, ...]:
    """A name that fits both, such as `user_id`, is the answer's. Flags are the question's."""
    usual: ColumnMapping = {"restricted": "", "deleted": "", "state": ""}
    if table.has("answerer_id"):
        usual["user_id"] = "answerer_id"
    of_question = {column_key(name) for name in names_in(settings.questions)} - {"questionid"}
    answers = match(table, ANSWERS, usual | settings.answers, of_question)
    taken = answers.used - {column_key("question_id")}
    questions = match(table, QUESTIONS, settings.questions, taken)
    has_two_authors = "asker_id" in questions.found and answers.missing == ("answer_id",)
    return (questions, answers) if not answers.missing or has_two_authors else ()


def _of_one_time(
    table: FileTable, settings: FileSettings, questions: ColumnMatch, answers: ColumnMatch
) -> tuple[ColumnMatch, ...]:
    """Mapped names such as `topic_id` and `created_at` can fit both tables."""
    posts = _as_posts(table, settings.questions, settings.answers)
    if "post_number" in posts.found or table.file.is_named("posts"):
        return (posts,)
    if table.file.is_named("questions", "topics", "threads"):
        return (questions,)
    if table.file.is_named("answers", "replies", "comments"):
        return (answers,)
    if "title" in posts.found:
        return (posts,)
    raise YanswersError(
        f"{table.file.name}: it fits both [files.questions] and [files.answers]. If it holds each "
        "thread's first post too, name it posts. If it holds only replies, name it answers."
    )


def _as_posts(table: FileTable, *mappings: ColumnMapping) -> ColumnMatch:
    mapping: ColumnMapping = {
        _AS_IN_POSTS[name]: name for name in ANSWERS.required if name != "user_id"
    }
    for each in mappings:
        mapping |= {_AS_IN_POSTS.get(column, column): name for column, name in each.items()}
    return replace(match(table, POSTS, mapping), missing=())


def no_shape_fits(table: FileTable, settings: FileSettings) -> NotPosts:
    """Says what is missing from the kind of table that it comes closest to being."""

    def closeness(columns: ColumnMatch) -> tuple[int, bool, int]:
        expected = {*columns.shape.required, *columns.mapped} - {"user_id"}
        is_named_so = table.file.is_named(columns.shape.name)
        return len(expected & columns.found.keys()), is_named_so, "title" in columns.found

    shapes = QUESTIONS, ANSWERS, POSTS
    closest = max((match(table, s, getattr(settings, s.name)) for s in shapes), key=closeness)
    for shape in shapes[:2]:
        if table.file.is_named(shape.name):
            closest = match(table, shape, getattr(settings, shape.name))
    if table.has("PostTypeId") or all(map(table.has, ("Id", "OwnerUserId"))):
        remedy = "A table of Stack Exchange posts needs it."
        return NotPosts(table.lacking(missing_from_posts(table), remedy))
    name = closest.shape.name
    remedy = f"Give the file's own names under [files.{name}] in yanswers.toml"
    if name != POSTS.name and not table.file.is_named(name):
        remedy += ", or under [files.posts] if it holds both questions and replies"
    return NotPosts(table.lacking(closest.missing, f"{remedy}."), table=table, closest=name)
