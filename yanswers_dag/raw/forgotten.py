"""`forgotten.txt`: salted hashes of the ids, names and posts of people who asked to be erased.

Every source is checked against it, so that no crawl or export brings them back.
"""

import hashlib
import secrets
from collections.abc import Iterable
from threading import Lock

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import write_text
from yanswers_dag.store.demo import own_file
from yanswers_dag.store.keys import name_key
from yanswers_dag.store.schemas import PostKind, among

# A question's address goes too, since it often spells out the title.
_TEXTS = ("title", "body", "url")


class Forgotten:
    def __init__(self, home: Home, made_up: bool | None = None) -> None:
        self._path = own_file(home, home.forgotten, made_up)
        lines = self._path.read_text("utf-8-sig").split() if self._path.exists() else []
        self._salt, self._hashes = next(iter(lines), secrets.token_hex(16)), set(lines[1:])
        self._lock = Lock()  # The rounds of a merge add to the list at once.

    def add(self, **values: Iterable[str]) -> None:
        """Lists values of `user_id`, `name`, `question_id` or `answer_id`."""
        hashes = {self._hash(column, value) for column in values for value in values[column]}
        with self._lock:
            if not hashes <= self._hashes:
                self._hashes |= hashes
                write_text(self._path, "\n".join([self._salt, *sorted(self._hashes), ""]))

    def has(self, id_or_name: str) -> bool:
        return any(self._hash(column, id_or_name) in self._hashes for column in ("user_id", "name"))

    def listed(self, column: str, values: pl.Series) -> pl.Series:
        """Those of the values that are on the list."""
        distinct = values.drop_nulls().unique().to_list() if self._hashes else []
        listed = [value for value in distinct if self._hash(column, value) in self._hashes]
        return pl.Series(listed, dtype=pl.String)

    def drop(self, people: pl.DataFrame) -> pl.DataFrame:
        return people.filter(~among("user_id", self.listed("user_id", people["user_id"])))

    def wrote(self, kind: PostKind, posts: pl.DataFrame) -> pl.Expr:
        """Whether a forgotten person wrote the post.

        Once an account is deleted, a site may show its posts with only a name, or with nothing.
        A name alone decides only then, since somebody else may have taken it.
        """
        is_anonymous = pl.col(kind.author).fill_null("") == ""
        names = self.listed("name", posts.filter(is_anonymous)[kind.author_name])
        return (
            among(kind.author, self.listed("user_id", posts[kind.author]))
            | among(kind.id, self.listed(kind.id, posts[kind.id]))
            | (is_anonymous & among(kind.author_name, names))
        ).fill_null(False)

    def erase(self, kind: PostKind, versions: pl.DataFrame, remember: bool = False) -> pl.DataFrame:
        """The versions, with a forgotten person's as wordless posts by an unknown user.

        `remember` lists those posts, for when the site no longer says who wrote them.
        """
        if not self._hashes:
            return versions
        theirs = self.wrote(kind, versions)
        if remember:
            self.add(**{kind.id: versions.filter(theirs)[kind.id]})
        blanks: dict[str, object] = dict.fromkeys((kind.author, kind.author_name, *_TEXTS), "")
        return versions.with_columns(
            pl.when(theirs).then(pl.lit(blank, kind.schema[name])).otherwise(name).alias(name)
            for name, blank in (blanks | {"links": []}).items()
            if name in kind.schema
        )

    def _hash(self, column: str, value: str) -> str:
        value = name_key(value) if column == "name" else value
        return hashlib.sha256(f"{self._salt} {column} {value}".encode()).hexdigest()[:32]
