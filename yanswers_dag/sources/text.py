"""HTML as plain text, the same way for every source."""

import html

import polars as pl

_ATTRIBUTES = r"""(?:"[^"<]*"|[^<>])*"""
_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|pre|blockquote|aside|h[1-6]|table|tr|td|th"
_HIDDEN = r"(?is)<!--.*?(?:-->|$)|<(?:script|style)[ >].*?(?:</script>|</style>|$)"
_LINE_BREAKS = rf"(?i)(?:</?(?:{_BLOCKS})(?:[ \n/]{_ATTRIBUTES})?>[ \r\n]*)+"
_TAG = rf"</?[a-zA-Z]{_ATTRIBUTES}>"


def html_to_text(markup: pl.Expr) -> pl.Expr:
    """Strips the tags, with a line break between blocks, and then unescapes. Nulls stay null."""
    return (
        markup.cast(pl.String)
        .str.replace_all(_HIDDEN, "")
        .str.replace_all(_LINE_BREAKS, "\n")
        .str.replace_all(_TAG, "")
        .map_batches(_unescape, return_dtype=pl.String, is_elementwise=True)
        .str.strip_chars()
    )


def _unescape(texts: pl.Series) -> pl.Series:
    """In one pass, so that `&amp;lt;` becomes `&lt;` and no more."""
    found = texts.str.extract_all("&#?[0-9a-zA-Z]{1,32};").explode().drop_nulls().unique()
    if found.is_empty():
        return texts
    return texts.str.replace_many({entity: html.unescape(entity) for entity in found})
