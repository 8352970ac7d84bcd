from dataclasses import replace
from itertools import count, permutations

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.raw.merge import merge
from yanswers_dag.raw.merged import OUTDATED
from yanswers_dag_tests.raw.posts import answer, crawled, export, question, stored


def threads(size):
    return [post for n in range(size) for post in (question(n, tags=["ipa"]), answer(n, to=n))]


@pytest.fixture
def read(home, tmp_path):
    """Merges the posts from a file that the home has not seen."""
    numbers = count()

    def read(*posts, categories=None, correction=False, **options):
        source = export(tmp_path / f"export{next(numbers)}", *posts, **options)
        sources, corrections = ([], [source]) if correction else ([source], [])
        return ingest(home, sources, categories, corrections).merged

    return read


def test_a_correction_outlasts_the_export_it_corrects_but_not_a_newer_one(home, read):
    read(*threads(20))
    merged = read(
        question(3, "malt"),
        question(4, title="Edited"),
        answer(5, to=5, accepted=True),
        question(6, closed=True),
        correction=True,
    )
    assert (merged.updated_questions, merged.updated_answers, merged.skipped) == (3, 1, {})
    corrected = stored(home)
    assert read(*threads(20)).skipped == {OUTDATED: 4}
    assert stored(home) == corrected
    read(*threads(21))
    assert stored(home)["q3"]["category"] == "hops"


@pytest.mark.parametrize(("size", "number"), [(1, 0), (3, 0), (3, 2), (20, 0), (20, 19)])
def test_one_thread_can_be_corrected_again_and_again(home, read, size, number):
    read(*threads(size))
    for category in "malt", "yeast":
        read(question(number, category), answer(number, to=number), correction=True)
        read(*threads(size))
        assert stored(home)[f"q{number}"]["category"] == category


@pytest.mark.parametrize("order", list(permutations([1, 2, 3])))
def test_the_newest_export_of_a_tiny_home_wins_in_any_order(home, read, order):
    for size in order:
        read(*(question(n, title=f"Export {size}") for n in range(size)))
    assert [post["title"] for post in stored(home).values()] == ["Export 3"] * 3


@pytest.mark.parametrize(
    ("older", "options"),
    [
        ([question(n, closed=True) for n in range(10)], {}),
        ([question(n, closed=True) for n in range(30)], {"categories": ["malt"]}),
        ([question(20, closed=True)], {}),
        ([question(20, closed=True), question(21), question(22)], {}),
        ([question(20, closed=True), answer(21.1, to=21), answer(22.1, to=22)], {}),
        ([question(20, closed=True), *(question(n, body="Text") for n in (21, 22))], {}),
        (
            [question(20, closed=True), *(question(n, None, tags=["ipa"]) for n in (21, 22))],
            {"without": ["category"]},
        ),
    ],
    ids=["all differ", "one category", "one post", "a slice", "a late slice", "richer", "poorer"],
)
def test_an_older_export_is_no_correction(home, read, older, options):
    read(*(replace(p, category="malt") if p == threads(26)[50] else p for p in threads(40)))
    read(*older, **options)
    assert not any(post.get("closed") for post in stored(home).values())


def test_a_correction_changes_a_crawled_post_but_brings_back_no_deleted_one(home, read):
    merge(home, [crawled(50, *threads(20)), crawled(51, deleted_question_ids=["q7"])])
    read(*(question(n, "malt") for n in (5, 6, 7)), correction=True)
    posts = stored(home)
    assert (posts["q5"]["category"], "q7" in posts) == ("malt", False)


def test_a_file_that_was_left_out_as_older_can_be_run_as_a_correction(home, read, tmp_path, caplog):
    read(*threads(5))
    source = export(tmp_path / "my fix", question(1, closed=True))
    assert ingest(home, [source]).merged.skipped == {OUTDATED: 1}
    assert f"yanswers run --correction '{source}' --home" in caplog.text
    assert ingest(home, corrections=[source]).merged.updated_questions == 1


def test_only_a_file_can_be_a_correction(home):
    with pytest.raises(YanswersError, match="must be a file"):
        ingest(home, corrections=["discourse:https://forum.example"])


TABLES = {
    "questions.csv": ("question_id,asked_at,asker_id,deleted", "{id},{at},7,{gone}", False),
    "answers.csv": (
        "answer_id,question_id,answered_at,user_id,deleted",
        "{id},{to},{at},7,{gone}",
        True,
    ),
}
POSTS = {
    "posts.csv": ("post_id,thread_id,posted_at,user_id,deleted", "{id},{thread},{at},7,{gone}")
}
DUMP = {"posts.csv": ("Id,ParentId,CreationDate,OwnerUserId,IsDeleted", "{id},{to},{at},7,{gone}")}


@pytest.mark.parametrize("files", [TABLES, POSTS, DUMP])
def test_an_export_that_marks_posts_as_deleted_removes_them(home, tmp_path, files):
    numbers = count()

    def read(last, deleted=()):
        """Odd posts are questions, and each is answered by the next."""
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        for name, (header, row, *of_answers) in files.items():
            lines = [header]
            for n in range(1, last + 1):
                to = "" if n % 2 else n - 1
                if of_answers in ([], [bool(to)]):
                    at = f"2021-03-{3 * n:02}"
                    lines.append(row.format(id=n, to=to, thread=to or n, at=at, gone=n in deleted))
            (folder / name).write_text("\n".join(lines))
        return ingest(home, [str(folder)])

    read(7)
    # The newest post is among them, and the home never held the last.
    ingested = read(8, deleted={1, 2, 4, 7, 8})
    assert sorted(stored(home)) == ["3", "5", "6"]
    assert (ingested.merged.deleted_questions, ingested.merged.deleted_answers) == (2, 2)
    assert not ingested.lacks_questions
    read(6, deleted={5})
    assert sorted(stored(home)) == ["3", "5", "6"]
    read(9)
    assert len(stored(home)) == 9


def test_a_joined_row_that_is_marked_as_deleted_removes_its_thread(home, tmp_path):
    path = tmp_path / "threads.csv"
    header = "question_id,asked_at,answer_id,answered_at,user_id,deleted\n"
    for flag in "no", "yes":
        rows = f"q1,2021-03-01,a1,2021-03-02,7,{flag}\nq2,2021-03-03,a2,2021-03-04,7,no\n"
        path.write_text(header + rows)
        ingest(home, [str(path)])
    assert sorted(stored(home)) == ["a2", "q2"]
