"""The page in a real browser, for communities of awkward shapes."""

import re

import matplotlib
import pytest

from yanswers_dag.invitations.outcomes import Invitee, Outcomes
from yanswers_dag.invitations.trial import Group, Trial
from yanswers_dag.reports.page import write_page
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.reports.browser import check_page
from yanswers_dag_tests.reports.conftest import NOT_EVALUATED, threads

pytestmark = pytest.mark.filterwarnings("error")

AWKWARD = [
    "<img src=x onerror=alert(1)>",
    "</text></svg><h1>big</h1>",
    r"$5 or $\frac{1}{$",
    "{{ 7 * 7 }} &amp; --> ]]>",
    "啤酒花 🍺",
    '<g id="kept">',
]


@pytest.fixture
def show(page, tmp_path, measured):
    def show(*batches, outcomes=None):
        path = tmp_path / "index.html"
        write_page(path, measured(*batches), NOT_EVALUATED, outcomes)
        check_page(page, path)
        return page

    return show


def busy(category, answerer="bob", answers=1):
    return [(category, "ann", day, *[(answerer, 7)] * answers) for day in range(10)] + [
        (category, "ann", 10)
    ]


def test_names_stay_text_in_tables_captions_and_charts(show):
    names = [*AWKWARD, "nul\x00 bell\x07 \u202eflip", "שלום", "LONG" * 50, "長" * 80]
    rows = [row for n, name in enumerate(names) for row in busy(name, name, n + 1)]
    load = [Invitee(str(n), name, 2, 1) for n, name in enumerate(AWKWARD)]
    invited = Outcomes(12, 0, 6, Group(4, 3, 0, ()), load, None)
    with matplotlib.rc_context({"text.usetex": True}):  # A user's own matplotlibrc.
        page = show(threads(rows, body="Yes."), outcomes=invited)
    for chart in "answers-by-category", "unanswered-by-category", "invitation-load":
        assert set(AWKWARD) <= set(page.locator(f"#{chart} svg text").all_text_contents())
    assert set(AWKWARD) <= set(page.locator("#leaders tbody th").all_text_contents())
    assert AWKWARD[0] in page.inner_text("#answers-by-category figcaption")
    assert "nul\ufffd bell\ufffd \ufffdflip" in page.inner_text("#leaders")
    assert (page.locator("h1").count(), page.locator("img").count()) == (1, 0)


def test_a_restricted_category_is_counted_but_never_named(show):
    public = threads([*busy("hops"), *busy("yeast"), *busy("malt", answers=2)])
    page = show(public, threads(busy("layoffs", "whistler", 3), restricted=True))
    assert "4 of 44 questions" in page.inner_text(".headlines")
    assert "1 restricted category" in page.inner_text("#actions")
    assert not re.search("layoffs|whistler", page.content(), re.IGNORECASE)


def test_a_wholly_private_community_is_named_and_marked(show):
    page = show(threads(busy("staff"), restricted=True, url="https://forum.example/t/1"))
    assert "staff" in page.inner_text("#leaders")
    assert "Private." in page.inner_text("header")
    assert page.title() == "Community report: forum.example"


@pytest.mark.parametrize(
    ("rows", "reasons"),
    [
        ([("hops", None, 0)], ["No question has an answer", "does not say who asked"]),
        (busy("hops"), ["takes two categories", "no accepted answer"]),
        ([*busy("a"), *busy("b", answers=2), *busy("c", answers=5)], ["no text of answers"]),
        ([("a", "ann", 0, ("bob", 1440)), ("b", "ann", 1, ("cy", 0))], ["only the day", "has any"]),
    ],
)
def test_what_the_data_cannot_support_is_a_line_saying_why(show, rows, reasons):
    gaps = " ".join(show(threads(rows)).locator(".gap").all_inner_texts())
    assert all(reason in gaps for reason in reasons), gaps


def test_hundreds_of_categories_stay_legible_and_none_is_lost(show):
    batch = demo_batch(6000, categories=653)
    batch.questions = batch.questions.with_columns(closed=True)
    page = show(batch)
    tags = batch.questions["tags"].explode().n_unique()
    assert page.locator("#leaders tbody tr").count() == tags > 653
    assert page.locator("#leaders tbody tr:visible").count() == 8
    assert page.locator("#power-law, #kinds, #overlap").count() == 3
    assert "closed questions" in page.inner_text("#thread-lengths")


def test_invitations(show):
    load = [Invitee("7", None, 3, 1), Invitee("8", "Cy", 1, 0)]
    answered = Group(2, 2, 1, (60, 60))
    invited = Outcomes(4, 1, 1, answered, load, Trial(answered, Group(1, 0, 0, (60,)), 3))
    text = show(threads(busy("hops")), outcomes=invited).inner_text("#invitations")
    assert "1 of 4 invitations (25%)" in text
    assert "1 invitation that may not have arrived" in text
    assert "The typical one got 2, and the most invited got 3" in text
    assert "100% of waiting questions got an answer, against 0%" in text
