"""What categories and people's names are looked up by."""

import difflib
import hashlib
import re
import unicodedata
from collections.abc import Sequence

from yanswers_dag.errors import YanswersError

_LONGEST_SLUG = 60
_PLAIN_SLUG = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")


def name_key(name: str) -> str:
    """The same for `@Ann` and `ann`. Hashes of it are stored, so it must never change."""
    return name.removeprefix("@").lower()


def partition_key(category: str) -> str:
    """Safe in Dagster and in file names: the name if it is a plain slug, else a slug and a hash."""
    if len(category) <= _LONGEST_SLUG and _PLAIN_SLUG.fullmatch(category):
        return category
    letters = unicodedata.normalize("NFKD", category).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters))[:_LONGEST_SLUG].rstrip("-")
    digest = hashlib.sha256(category.encode(errors="surrogatepass")).hexdigest()[:10]
    # No plain slug has two dashes in a row, so no category can be named like another's key.
    return f"{slug or 'category'}--{digest}"


def choose_categories(wanted: Sequence[str], names: set[str], must_exist: bool = True) -> list[str]:
    """The names meant by `wanted`, which holds names or partition keys."""
    known = {partition_key(name): name for name in names} | {name: name for name in names}
    for name in wanted:
        if must_exist and name not in known:
            nearest = difflib.get_close_matches(name, names, n=3, cutoff=0)
            hint = f" The nearest are {', '.join(map(repr, nearest))}." if nearest else ""
            raise YanswersError(f"There is no category {name!r}.{hint}")
    return [known[name] for name in wanted if name in known]
