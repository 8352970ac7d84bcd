"""The made-up community behind every fake site."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

DAY = 86_400
BOT = -1


def moment(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def iso(seconds):
    return moment(seconds).strftime("%Y-%m-%dT%H:%M:%S.000Z")


@dataclass(eq=False)
class Category:
    id: int
    name: str
    parent: "Category | None" = None
    restricted: bool = False
    muted: bool = False
    # Left out of the list of categories, like a disabled Uncategorized on Discourse.
    disabled: bool = False

    @property
    def slug(self):
        return self.name.lower().replace(" ", "-")


@dataclass(eq=False)
class User:
    id: int
    name: str
    staff: bool = False
    suspended: bool = False
    allows_messages: bool = True
    # Usernames.
    muted: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Post:
    id: int
    user: int | None
    at: int
    body: str
    accepted: bool = False
    hidden: bool = False
    whisper: bool = False
    staff_colour: bool = False
    reply_to: "Post | None" = None
    links_to: "Thread | None" = None


@dataclass(eq=False)
class Thread:
    id: int
    category: Category
    title: str
    question: Post
    active_at: int
    answers: list[Post] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    closed: bool = False
    pinned: bool = False
    private: bool = False


class Community:
    """Only asking and answering lift a thread. Every other change is made on it directly."""

    def __init__(self, *categories):
        self.categories = [Category(i, name) for i, name in enumerate(categories, 1)]
        self.threads = {}
        # An issue tracker has no accepted answers.
        self.shows_accepted = True
        self.users = {BOT: User(BOT, "system", staff=True)}
        self.now = int(time.time()) - 1000 * DAY
        self._ids = count(100)

    def __getitem__(self, name):
        return next(category for category in self.categories if category.name == name)

    def user(self, user_id):
        """The account, to rename or suspend. It is made when it is first used."""
        return self.users.setdefault(user_id, User(user_id, f"user{user_id}"))

    def user_named(self, name):
        return next((u for u in self.users.values() if u.name.lower() == name.lower()), None)

    def anonymise(self, user_id):
        self.user(user_id).name = f"anon{48_000_000 + user_id}"

    def delete_user(self, user_id):
        """With all their posts, and the threads that they opened."""
        self.users.pop(user_id, None)
        self.threads = {i: t for i, t in self.threads.items() if t.question.user != user_id}
        for thread in self.threads.values():
            thread.answers = [post for post in thread.answers if post.user != user_id]

    def _post(self, user, after, **details):
        if user:
            self.user(user)
        self.now += after
        post_id = next(self._ids)
        return Post(post_id, user, self.now, f"Text {post_id} & <more>", **details)

    def ask(self, category, user=1, after=60, **details):
        post = self._post(user, after)
        category = self[category] if isinstance(category, str) else category
        thread = Thread(post.id, category, f"Why isn't {post.id} < 1?", post, self.now, **details)
        self.threads[thread.id] = thread
        return thread

    def answer(self, thread, user=2, after=60, **details):
        thread.answers.append(self._post(user, after, **details))
        thread.active_at = self.now
        return thread.answers[-1]

    def grow(self, threads, after=DAY):
        """Threads in each category in turn, with up to two answers."""
        for i in range(threads):
            thread = self.ask(self.categories[i % len(self.categories)], 1 + i % 7, after)
            for j in range(i % 3):
                self.answer(thread, 8 + (i + j) % 5, accepted=j == 1)
        return list(self.threads.values())

    def delete(self, thread):
        self.threads.pop(thread.id, None)

    def by_activity(self):
        threads = [thread for thread in self.threads.values() if not thread.private]
        return sorted(threads, key=lambda thread: (thread.active_at, thread.id), reverse=True)

    def public_posts(self):
        """What a complete crawl must hold, in the form of `stored_posts`."""

        def user(post):
            return str(post.user) if post.user not in (None, BOT) else None

        def accepted(post):
            return post.accepted and self.shows_accepted

        threads = [thread for thread in self.by_activity() if not thread.category.restricted]
        questions = {
            str(t.id): (t.category.name, t.title, t.question.body, user(t.question), t.closed)
            for t in threads
        }
        answers = {
            str(post.id): (str(thread.id), user(post), moment(post.at), post.body, accepted(post))
            for thread in threads
            for post in thread.answers
            if post.user != BOT and not post.hidden and not post.whisper
        }
        return questions, answers
