"""Small posts to merge, and ways to look at what a home then holds."""

from datetime import UTC, datetime, timedelta

from yanswers_dag import Answer, Question
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import Batch


def day(number):
    return datetime(2021, 3, 1, tzinfo=UTC) + timedelta(days=number)


def question(number, category="hops", **more):
    usual = {"asked_at": day(number), "asker_id": f"asker{number}", "title": f"Title {number}"}
    return Question(question_id=f"q{number}", category=category, **usual | more)


def answer(number, to, **more):
    usual = {"answered_at": day(number + 0.5), "user_id": f"user{number}", "body": "Try it cold."}
    return Answer(answer_id=f"a{number}", question_id=f"q{to}", **usual | more)


def batch(*posts, **more):
    questions = [post for post in posts if isinstance(post, Question)]
    return Batch.of(questions, [post for post in posts if isinstance(post, Answer)], **more)


def crawled(at, *posts, **more):
    return batch(*posts, seen_at=day(at), whole_threads=True, **more)


def stored(home):
    """Every post by its id. Also checks what the raw crawl promises its readers."""
    raw, posts = RawCrawl(home), {}
    for key, category in raw.categories.items():
        questions, answers = raw.questions([key]).collect(), raw.answers([key]).collect()
        assert set(questions["category"]) == {category.name}
        assert set(answers["question_id"]) <= set(questions["question_id"])
        assert (category.questions, category.answers) == (questions.height, answers.height)
        for frame in questions, answers:
            for row in frame.iter_rows(named=True):
                assert posts.setdefault(row[frame.columns[0]], row) is row
    return posts


def contents(folder):
    """Every file and folder below, with each file's bytes; None if there is no such folder."""
    if not folder.exists():
        return None
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def export(folder, *posts, without=()):
    """Writes the posts as a source that users would give."""
    folder.mkdir(exist_ok=True)
    tables = batch(*posts)
    tables.questions.drop(without, strict=False).write_parquet(folder / "questions.parquet")
    tables.answers.drop(without, strict=False).write_parquet(folder / "answers.parquet")
    return str(folder)
