from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.reports import wording as say


@pytest.mark.parametrize(
    ("share", "said"),
    [(0, "0%"), (1e-6, "under 0.01%"), (0.0016, "0.16%"), (0.034, "3.4%"), (0.0996, "10%"),
     (0.254, "25%"), (0.999, "over 99%"), (1, "100%")],
)  # fmt: skip
def test_percent(share, said):
    assert say.percent(share) == said


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(1, "1 second"), (5400, "90 minutes"), (7200, "2 hours"), (40 * 86400, "40 days"),
     (400 * 86400, "13 months"), (1100 * 86400, "3 years"), (8640, "2.4 hours")],
)  # fmt: skip
def test_duration(seconds, said):
    assert say.duration(seconds) == said


def test_a_long_name_keeps_both_ends():
    assert say.name("Support and troubleshooting / Email", 19) == "Support … / Email"


def test_a_name_cannot_turn_its_neighbours_around():
    assert say.name("abc\u202edef") == "abc\ufffddef"
    assert say.name("שלום") == "\u2068שלום\u2069"


@given(st.text(), st.integers(10, 80))
def test_any_name_fits_its_width_and_is_fit_for_xml(text, width):
    shown = say.name(text, width)
    assert 0 < say.columns(shown.strip("\u2068\u2069")) <= width
    assert ElementTree.fromstring(f"<text>{escape(shown)}</text>").text == shown
