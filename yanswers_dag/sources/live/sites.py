"""Tells live sources from files."""

KINDS = ("discourse", "stackexchange", "github")


def is_live(source: str) -> bool:
    return source.startswith(tuple(f"{kind}:" for kind in KINDS))
