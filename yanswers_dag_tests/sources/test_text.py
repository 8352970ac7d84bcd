import html

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.sources.text import html_to_text


def plain(markup):
    return pl.DataFrame({"x": [markup]}).select(html_to_text(pl.col("x"))).item()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One</p><p>t<b>w</b>o<br/>three</p>\n", "One\ntwo\nthree"),
        ("<code>&lt;p&gt; &amp;lt; &#39;&eacute;&#x1F37A;</code>", "<p> &lt; 'é🍺"),
        ('<a title="a > b" href="x">link</a>', "link"),
        ("1 < 2 > 0 & more", "1 < 2 > 0 & more"),
        ("a<!-- language: c --><script>x < y</script>b", "ab"),
        (None, None),
    ],
)
def test_markup(markup, text):
    assert plain(markup) == text


@given(st.text("<>&;#\"'!-/ pa3"))
def test_escaped_text_comes_back(text):
    assert plain(f"<p>{html.escape(text)}</p>") == text.strip()
