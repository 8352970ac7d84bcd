import pandas as pd
import pytest

from yanswers_dag.reports.kinds import describe_kinds, with_kinds


def categories(*rows):
    frame = pd.DataFrame(rows, columns=["category", "questions", "thread_length", "post_length"])
    return frame.assign(answers=frame.questions * frame.thread_length, overlap=0.5)


def test_kinds_are_named_from_their_centres():
    found = with_kinds(
        categories(
            ("politics", 90, 15, 99),
            ("code", 80, 1, 899),
            ("pets", 70, 4, 300),
            ("sport", 60, 8, 99),
            ("maths", 50, 1, 1599),
            ("too small", 9, 40, 5),
            ("never answered", 30, 0, 0),
        )
    )
    assert dict(zip(found.category, found.kind, strict=True)) == {
        "politics": "discussion",
        "sport": "discussion",
        "pets": "mixed",
        "code": "factual",
        "maths": "factual",
    }
    kinds = describe_kinds(found)
    assert kinds.thread_length["discussion"] == pytest.approx((16 * 9) ** 0.5 - 1)
    assert kinds.post_length["factual"] == pytest.approx((900 * 1600) ** 0.5 - 1)
    assert list(kinds.largest) == ["code", "pets", "politics"]


def test_without_text_the_length_of_threads_decides():
    found = with_kinds(categories(("a", 10, 9, 0), ("b", 10, 1, 0), ("c", 10, 3, 0)))
    assert list(found.kind) == ["discussion", "factual", "mixed"]


def test_categories_that_are_alike_have_no_kinds():
    assert with_kinds(categories(*[(name, 10, 2, 50) for name in "abcd"])) is None
