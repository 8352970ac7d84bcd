"""The posts that a router has observed, so that a later version need say only what changed."""

from collections import Counter
from collections.abc import Callable, Sequence

from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Post, key_of, tidied
from yanswers_dag.store.demo import demo_file


class Observed:
    def __init__(self, home: Home, is_indexed: Callable[[Post], bool]) -> None:
        self._home, self._is_indexed = home, is_indexed
        self._posts: dict[tuple[type, str], Post] = {}

    @property
    def posts(self) -> list[Post]:
        return list(self._posts.values())

    def keep(self, post: Post) -> None:
        self._posts[key_of(post)] = post

    def complete(self, posts: Sequence[Post]) -> list[Post]:
        """Each post once, questions first, with what its earlier versions add. Changes nothing."""
        posts = list(map(tidied, unless_forgotten(self._home, posts)))
        counts = Counter(map(key_of, posts))
        updated = {key_of(p) for p in posts if counts[key_of(p)] > 1 or self._is_indexed(p)}
        whole = [post for post in posts if key_of(post) not in updated]
        if updated:  # Most posts are new, and need neither Polars nor the raw crawl.
            from yanswers_dag.raw.posted import completed

            earlier = [self._posts[key] for key in updated if key in self._posts]
            whole += completed(self._home, earlier, [p for p in posts if key_of(p) in updated])
        return sorted(whole, key=lambda post: isinstance(post, Answer))


def unless_forgotten(home: Home, posts: Sequence[Post]) -> Sequence[Post]:
    """The posts, with forgotten people's erased. A home that has none needs no Polars for it."""
    if not (home.forgotten.exists() or demo_file(home.forgotten).exists()):
        return posts
    from yanswers_dag.raw.posted import without_forgotten

    return without_forgotten(home, posts)
