"""What the sender of a mail wrote: its text without quotations, signature and footer."""

import polars as pl

from yanswers_dag.sources.files.cleaning.addresses import without_addresses
from yanswers_dag.sources.text import html_to_text

QUOTED_LINE = r"(?m)^(?:[ \t]*>|\|(?: |$)).*\n?"
_WROTE = r"(?:wrote|writes|schrieb|a .{1,2}crit|escribi.{1,2}|ha scritto|escreveu|skrev|schreef)"
# "On Monday, Ada wrote:", which a long address may have pushed onto a second line.
_ATTRIBUTION = (
    rf"(?m)^(?:(?:On|Am|Le|El|Il|Em|Op|Den) .*\d.*\n?.*{_WROTE}.*:|.* {_WROTE}.?:)[ \t]*$"
)
# Nothing below one of these is the sender's own.
_ENDS = [
    r"-- ?$",
    r"_{20,}[ \t]*$",
    r"-{2,} ?(?:Original Message|Original-Nachricht|Urspr.{1,2}ngliche Nachricht|next part) ?-{2,}",
    r"\*?(?:From|Von|De)\s?:.*\n(?:.*\n)?\*?(?:Sent|Date|Gesendet|Envoy.{1,2}|Enviado(?: el)?)\s?:",
    r"To unsubscribe\b",
    r"You received this message because\b",
]
_BOILERPLATE = r"(?m)^[ \t]*(?:\[\[alternative HTML version deleted\]\]|Sent from my .*)$"


def own_text(body: pl.Expr, is_html: pl.Expr, is_reply: pl.Expr) -> pl.Expr:
    """In a first mail, a line that starts with > is kept: it is a prompt, or a pasted message."""
    page = pl.when(is_html).then(body).str.replace(r"(?is)<blockquote.*</blockquote>", "")
    text = pl.coalesce(html_to_text(page), body).str.replace_all("\r", "", literal=True)
    text = text.str.replace_all(r"(?m)^>From ", "From ")  # As mbox files escape it.
    unquoted = text.str.replace_all(QUOTED_LINE, "").str.replace_all(_ATTRIBUTION, "")
    text = pl.when(is_reply).then(unquoted).otherwise(text)
    text = text.str.replace(rf"(?m)^[ \t]*(?:{'|'.join(_ENDS)})(?s:.*)", "")
    text = text.str.replace_all(_BOILERPLATE, "").str.replace_all(r"\n\s*\n", "\n\n")
    return without_addresses(text)
