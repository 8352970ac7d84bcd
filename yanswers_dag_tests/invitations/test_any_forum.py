"""Whatever happens on a forum, a message goes to the right person about a waiting question."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.pauses import PAUSE_FILE
from yanswers_dag_tests.invitations.community import backdate_the_record
from yanswers_dag_tests.invitations.forum import HELPERS

ROUNDS = 12


class History:
    """Changes the forum at random, and judges each message by the forum as it is on arrival."""

    def __init__(self, forum, seed):
        self.forum, self.community, self.random = forum, forum.community, random.Random(seed)
        self.threads, self.invited, self.faults = [], Counter(), []
        self.stopped, self.listed = set(), set()
        forum.on_arrival = self.judge

    def judge(self, arrival):
        user = self.community.user(arrival.user_id)
        wrongs = {
            "a stranger": user.id not in HELPERS,
            "greeted as another": not arrival.text.startswith(f"Hello {user.name},"),
            "suspended": user.suspended,
            "takes no messages": not user.allows_messages,
            "opted out": user.id in self.stopped | self.listed,
            "about nothing": not arrival.question_ids,
        }
        for question_id in arrival.question_ids:
            thread = self.community.threads.get(question_id)
            self.invited[question_id, user.id] += 1
            wrongs[f"{question_id} twice"] = self.invited[question_id, user.id] > 1
            wrongs[f"{question_id} not waiting"] = not thread or thread.closed or thread.answers
            wrongs[f"{question_id} not public"] = thread and (
                thread.private or thread.category.restricted
            )
        self.faults += [f"user {user.id}: {what}" for what, wrong in wrongs.items() if wrong]
        if self.random.random() < 0.3:  # Between two messages of one run.
            self.change()

    def change(self):
        pick, community = self.random.choice, self.community
        thread, user = pick(self.threads[-6:]), community.user(pick(HELPERS))
        malt = community["malt"]
        pick(
            [
                lambda: community.answer(thread, user.id),
                lambda: setattr(thread, "closed", not thread.closed),
                lambda: setattr(thread, "private", True),
                lambda: setattr(thread, "category", community[pick(["staff", "malt"])]),
                lambda: setattr(malt, "restricted", not malt.restricted),
                lambda: community.delete(thread),
                lambda: self.rename(user),
                lambda: setattr(user, "suspended", True),
                lambda: setattr(user, "allows_messages", False),
                lambda: self.reply_stop(user),
                lambda: self.opt_out({user.id}),
            ]
        )()

    def rename(self, user):
        """A stranger takes the old name, or two helpers swap theirs."""
        stranger = 100 + len(self.community.users)
        other = self.community.user(self.random.choice([stranger, stranger, *HELPERS[:2]]))
        user.name, other.name = other.name, user.name

    def reply_stop(self, user):
        if self.forum.messages.find(recipients=[user]):
            self.forum.reply(user.id, "Please stop.")
            self.stopped.add(user.id)

    def opt_out(self, user_ids):
        self.listed = user_ids
        rows = "".join(f"{user_id},yes\n" for user_id in user_ids)
        self.forum.home.people_file.write_text(f"user_id,opted_out\n{rows}")

    def with_faults(self, action):
        """The site may go down, or throttle, after any number of requests."""
        forum, fault = self.forum, self.random.choice(["none"] * 4 + ["outage", "throttle"])
        fails_at = len(forum.requests) + self.random.randrange(12)

        def interfere(_request):
            if len(forum.requests) > fails_at:
                forum.is_down, forum.quota = fault == "outage", 0 if fault == "throttle" else None

        forum.interfere = interfere
        with suppress(YanswersError):
            action()
        forum.is_down, forum.quota = False, None
        (forum.home.path / PAUSE_FILE).unlink(missing_ok=True)

    def play_a_round(self):
        self.threads += [self.community.ask(category) for category in ("hops", "malt")]
        self.with_faults(self.forum.crawl)
        for _ in range(self.random.randrange(5)):
            self.change()
        self.with_faults(self.forum.send)
        # Time passes, and someone comes back, so that there are always people to write to.
        user = self.community.user(self.random.choice(HELPERS))
        user.suspended, user.allows_messages = False, True
        if self.forum.home.invitations.exists():
            backdate_the_record(self.forum.home, days=2)


@pytest.mark.parametrize("seed", range(3))
def test_no_message_is_ever_wrong(forum, seed):
    history = History(forum, seed)
    for _ in range(ROUNDS):
        history.play_a_round()
    assert history.faults == []
    assert len(history.invited) >= ROUNDS
